//! Measuring time on the device, with events that are collected once they have passed.

use std::collections::VecDeque;

use anyhow::Result;
use serde::Serialize;

use super::Device;
use super::backend::Handle;

/// A point in a device's stream.
pub struct Mark {
    device: Device,
    event: Handle,
}

impl Device {
    pub fn mark(&self) -> Result<Mark> {
        let event = self.backend()?.record()?;
        Ok(Mark::adopt(self, event))
    }
}

impl Mark {
    pub(super) fn adopt(device: &Device, event: Handle) -> Self {
        Self {
            device: device.clone(),
            event,
        }
    }

    pub fn is_reached(&self) -> Result<bool> {
        self.device.backend_now().reached(self.event)
    }

    pub fn wait(&self) -> Result<()> {
        self.device.backend_now().wait(self.event)
    }

    /// Waits for this mark if it has not been reached.
    pub fn milliseconds_since(&self, earlier: &Mark) -> Result<f32> {
        self.wait()?;
        self.device
            .backend_now()
            .milliseconds_between(earlier.event, self.event)
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        self.device.backend_now().release(self.event);
    }
}

/// The latest measurements of one thing, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Series(VecDeque<f32>);

impl Series {
    pub const CAPACITY: usize = 512;

    pub fn push(&mut self, value: f32) {
        if self.0.len() == Self::CAPACITY {
            self.0.pop_front();
        }
        self.0.push_back(value);
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = f32> + '_ {
        self.0.iter().copied()
    }

    /// The value that `share` of the measurements do not exceed; 0 while there are none.
    pub fn percentile(&self, share: f32) -> f32 {
        let mut sorted = [0.0; Self::CAPACITY];
        sorted
            .iter_mut()
            .zip(self.values())
            .for_each(|(slot, value)| *slot = value);
        let count = self.0.len().max(1);
        let rank = ((share * count as f32).ceil() as usize).clamp(1, count) - 1;
        *sorted[..count]
            .select_nth_unstable_by(rank, f32::total_cmp)
            .1
    }

    pub fn median(&self) -> f32 {
        self.percentile(0.5)
    }
}

impl FromIterator<f32> for Series {
    fn from_iter<I: IntoIterator<Item = f32>>(values: I) -> Self {
        let mut series = Self::default();
        values.into_iter().for_each(|value| series.push(value));
        series
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct KernelTiming {
    pub name: &'static str,
    pub median_ms: f32,
    pub p95_ms: f32,
}

/// Milliseconds per kernel, over the work that was sampled.
#[derive(Default)]
pub struct Timings {
    kernels: Vec<(&'static str, Series)>,
    on_their_way: VecDeque<(Mark, Vec<(&'static str, Mark)>)>,
}

impl Timings {
    /// Past this many uncollected samples, work runs untimed.
    const BACKLOG: usize = 64;

    /// Runs `work` with its kernels timed one by one, which is slower than running them as a batch.
    /// A kernel that it launches several times counts once, with their sum.
    pub fn sample(&mut self, device: &Device, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.collect()?;
        if self.on_their_way.len() >= Self::BACKLOG {
            return work();
        }
        let start = device.mark()?;
        self.on_their_way.push_back((start, device.profile(work)?));
        Ok(())
    }

    /// Takes in the samples that have finished, without waiting for the others.
    pub fn collect(&mut self) -> Result<()> {
        while let Some((start, marks)) = self.on_their_way.front() {
            if !marks.last().map_or(start, |(_, mark)| mark).is_reached()? {
                break;
            }
            let mut sums: Vec<(&'static str, f32)> = Vec::new();
            let mut before = start;
            for (name, mark) in marks {
                *entry(&mut sums, name) += mark.milliseconds_since(before)?;
                before = mark;
            }
            for (name, milliseconds) in sums {
                entry(&mut self.kernels, name).push(milliseconds);
            }
            self.on_their_way.pop_front();
        }
        Ok(())
    }

    /// In the order of their first launch.
    pub fn kernels(&self) -> &[(&'static str, Series)] {
        &self.kernels
    }

    pub fn summary(&self) -> Vec<KernelTiming> {
        let summarise = |(name, series): &(&'static str, Series)| KernelTiming {
            name,
            median_ms: series.median(),
            p95_ms: series.percentile(0.95),
        };
        self.kernels.iter().map(summarise).collect()
    }
}

fn entry<'a, T: Default>(entries: &'a mut Vec<(&'static str, T)>, name: &'static str) -> &'a mut T {
    let index = entries
        .iter()
        .position(|(known, _)| *known == name)
        .unwrap_or_else(|| {
            entries.push((name, T::default()));
            entries.len() - 1
        });
    &mut entries[index].1
}
