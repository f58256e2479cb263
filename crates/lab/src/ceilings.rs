//! The roofline's ceilings, measured on the device in hand.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use swarmfloor_compute::{Buffer, Device, Work};
use swarmfloor_kernels::abi::lab_common::{CeilingArithmetic, CeilingCopy};
use swarmfloor_kernels::abi::{Arguments, Float4};

use super::stopwatch::Stopwatch;

/// The most that a device can copy and compute.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ceilings {
    /// Of a copy, counting what it reads and what it writes.
    pub gigabytes_per_second: f64,
    /// Of single-precision multiply-adds.
    pub gigaflops: f64,
}

impl Ceilings {
    /// Runs the probes.
    pub fn measure(device: &Device) -> Result<Self> {
        let probes = Probes::new(device)?;
        let per_second = |probe: fn(&Probes) -> Result<Work>, amount: fn(Work) -> f64| {
            let work = probe(&probes)?;
            let ms = Stopwatch::new(device).median_ms(None, || probe(&probes).map(drop))?;
            anyhow::Ok(amount(work) / f64::from(ms) / 1e6)
        };
        Ok(Self {
            gigabytes_per_second: per_second(Probes::copy, |work| work.bytes)?,
            gigaflops: per_second(Probes::compute, |work| work.flops)?,
        })
    }

    /// The least time that `work` can take.
    pub fn least_ms(self, work: Work) -> f64 {
        (work.bytes / self.gigabytes_per_second).max(work.flops / self.gigaflops) / 1e6
    }

    /// The most GFLOP/s that a kernel with this many operations per byte can reach.
    pub fn roof(self, flops_per_byte: f64) -> f64 {
        self.gigaflops
            .min(flops_per_byte * self.gigabytes_per_second)
    }
}

/// The two kernels that nothing holds back but the memory, and nothing but the arithmetic units.
pub struct Probes {
    from: Buffer<Float4>,
    to: Buffer<Float4>,
    sums: Buffer<f32>,
}

impl Probes {
    /// Allocates what they copy and sum.
    pub fn new(device: &Device) -> Result<Self> {
        // Well past any cache.
        let wanted: u64 = if device.is_gpu() { 1 << 30 } else { 1 << 27 };
        let count = wanted.min(device.free_bytes()? / 4) as usize / size_of::<Float4>();
        let from = device.zeros(count, "a copy")?;
        // Pages that were never written can all be one page.
        from.fill(1.0f32.to_bits())?;
        Ok(Self {
            from,
            to: device.zeros(count, "a copy")?,
            sums: device.zeros(device.info().processors as usize * 2048, "the sums")?,
        })
    }

    /// Queues a copy, and returns its work.
    pub fn copy(&self) -> Result<Work> {
        let (from, to, count) = (self.from.input(), self.to.output(), self.to.len() as u32);
        self.launch(count, CeilingCopy { from, to, count })
    }

    pub(crate) fn compute(&self) -> Result<Work> {
        let (out, threads) = (self.sums.output(), self.sums.len() as u32);
        self.launch(
            threads,
            CeilingArithmetic {
                out,
                factor: -0.999,
                rounds: 2048,
            },
        )
    }

    fn launch(&self, threads: u32, probe: impl Arguments) -> Result<Work> {
        let work = probe.work(threads.into()).unwrap_or_default();
        // SAFETY: both probes have a thread for each item of their buffers.
        unsafe { self.sums.device().launch(threads, probe) }.map(|()| work)
    }
}
