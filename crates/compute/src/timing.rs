//! Measuring time on the device, with events that are collected once they have passed.

use std::collections::VecDeque;

use anyhow::Result;
use serde::Serialize;
use swarmfloor_kernels::abi::{Kernel, Work};

use super::Device;
use super::backend::Handle;

/// A point in a device's stream.
pub struct Mark {
    device: Device,
    event: Handle,
}

impl Device {
    /// Records an event at the end of the stream.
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

    /// Does not wait.
    pub fn is_reached(&self) -> Result<bool> {
        self.device.backend_now().reached(self.event)
    }

    /// Waits until the stream has reached it.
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
    /// The values that are kept.
    pub const CAPACITY: usize = 512;

    /// Forgets the oldest when it is full.
    pub fn push(&mut self, value: f32) {
        if self.0.len() == Self::CAPACITY {
            self.0.pop_front();
        }
        self.0.push_back(value);
    }

    /// Oldest first.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f32> + DoubleEndedIterator + '_ {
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

    /// Of the values that are kept.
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

/// One kernel's row in a report.
#[derive(Clone, Debug, Serialize)]
pub struct KernelTiming {
    /// The kernel's.
    pub name: &'static str,
    /// Over its sampled steps.
    pub median_ms: f32,
    /// The 95th percentile of the same.
    pub p95_ms: f32,
}

/// One launch, with the points in its stream before and after it.
pub(super) struct TimedLaunch<Point> {
    pub kernel: &'static Kernel,
    pub work: Option<Work>,
    pub shared_bytes: u32,
    pub ends: [Point; 2],
}

/// One kernel, over the samples that launched it.
pub struct KernelTimes {
    /// Whose times these are.
    pub kernel: &'static Kernel,
    /// Its time in each sample.
    pub ms: Series,
    /// In the latest sample.
    pub work: Option<Work>,
    /// The dynamic shared memory that it was launched with.
    pub shared_bytes: u32,
}

/// Milliseconds per kernel, over the work that was sampled.
#[derive(Default)]
pub struct Timings {
    kernels: Vec<KernelTimes>,
    on_their_way: VecDeque<Vec<TimedLaunch<Mark>>>,
}

impl Timings {
    /// Past this many uncollected samples, work runs untimed.
    const BACKLOG: usize = 64;

    /// Runs `work` with its kernels timed one by one, which is slower than running them as a batch.
    /// A kernel that it launches several times counts once, with their sum.
    pub fn sample<T>(&mut self, device: &Device, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.collect()?;
        if self.on_their_way.len() >= Self::BACKLOG {
            return work();
        }
        let (result, launches) = device.profile(work)?;
        self.on_their_way.push_back(launches);
        Ok(result)
    }

    /// Takes in the samples that have finished, without waiting for the others.
    pub fn collect(&mut self) -> Result<()> {
        while let Some(mut launches) = self.take_finished()? {
            while let Some(&TimedLaunch {
                kernel,
                shared_bytes,
                ..
            }) = launches.first()
            {
                let (mut ms, mut work) = (0.0, Some(Work::default()));
                for launch in launches.extract_if(.., |launch| launch.kernel == kernel) {
                    ms += launch.ends[1].milliseconds_since(&launch.ends[0])?;
                    work = work.zip(launch.work).map(|(sum, work)| sum + work);
                }
                match self.kernels.iter_mut().find(|known| known.kernel == kernel) {
                    Some(known) => {
                        known.ms.push(ms);
                        (known.work, known.shared_bytes) = (work, shared_bytes);
                    }
                    None => self.kernels.push(KernelTimes {
                        kernel,
                        ms: Series::from_iter([ms]),
                        work,
                        shared_bytes,
                    }),
                }
            }
        }
        Ok(())
    }

    fn take_finished(&mut self) -> Result<Option<Vec<TimedLaunch<Mark>>>> {
        match self.on_their_way.front().and_then(|oldest| oldest.last()) {
            Some(last) if !last.ends[1].is_reached()? => Ok(None),
            _ => Ok(self.on_their_way.pop_front()),
        }
    }

    /// In the order of their first launch.
    pub fn kernels(&self) -> &[KernelTimes] {
        &self.kernels
    }

    /// What all the kernels did in their latest samples, if that is known of each.
    pub fn work(&self) -> Option<Work> {
        self.kernels
            .iter()
            .try_fold(Work::default(), |sum, times| Some(sum + times.work?))
    }

    /// A row for each kernel.
    pub fn summary(&self) -> Vec<KernelTiming> {
        let summarise = |times: &KernelTimes| KernelTiming {
            name: times.kernel.name,
            median_ms: times.ms.median(),
            p95_ms: times.ms.percentile(0.95),
        };
        self.kernels.iter().map(summarise).collect()
    }
}
