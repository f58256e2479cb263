//! The roofline's ceilings, measured on the device in hand.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::ladder::Stopwatch;
use crate::abi::Float4;
use crate::abi::lab_common::{CEILING_CHAINS, CeilingArithmetic, CeilingCopy};
use crate::compute::{Device, Work};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ceilings {
    /// Of a copy, counting what it reads and what it writes.
    pub gigabytes_per_second: f64,
    /// Of single-precision multiply-adds.
    pub gigaflops: f64,
}

impl Ceilings {
    pub fn measure(device: &Device) -> Result<Self> {
        Ok(Self {
            gigabytes_per_second: bandwidth(device)?,
            gigaflops: arithmetic(device)?,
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

fn bandwidth(device: &Device) -> Result<f64> {
    // Well past any cache.
    let wanted: u64 = if device.is_gpu() { 1 << 30 } else { 1 << 27 };
    let count = (wanted.min(device.free_bytes()? / 4) / size_of::<Float4>() as u64) as u32;
    let (from, to) = (
        device.zeros(count as usize, "a copy")?,
        device.zeros(count as usize, "a copy")?,
    );
    // Pages that were never written can all be one page.
    from.fill(1.0f32.to_bits())?;
    let copy = || {
        device.launch(
            count,
            CeilingCopy {
                from: from.input(),
                to: to.output(),
                count,
            },
        )
    };
    copy()?;
    let ms = Stopwatch::new(device).median_ms(None, copy)?;
    Ok(2.0 * f64::from(count) * size_of::<Float4>() as f64 / f64::from(ms) / 1e6)
}

fn arithmetic(device: &Device) -> Result<f64> {
    let (threads, rounds) = (device.info().processors * 2048, 2048);
    let out = device.zeros(threads as usize, "the sums")?;
    let run = || {
        device.launch(
            threads,
            CeilingArithmetic {
                out: out.output(),
                factor: -0.999,
                rounds,
            },
        )
    };
    run()?;
    let ms = Stopwatch::new(device).median_ms(None, run)?;
    Ok(2.0 * f64::from(threads) * f64::from(rounds * CEILING_CHAINS) / f64::from(ms) / 1e6)
}
