//! How much a kernel has to do, from which its time gives its rates.

use std::ops::Add;

/// What a job has to do at the least, counted from its rule: each input read once and each output
/// written once, and a multiply-add as two operations.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    /// Read and written.
    pub bytes: f64,
    /// Floating-point operations.
    pub flops: f64,
}

impl Work {
    /// For `count` items, each of which takes this much.
    pub fn each(count: impl Into<f64>, bytes: impl Into<f64>, flops: impl Into<f64>) -> Self {
        let count = count.into();
        Self {
            bytes: count * bytes.into(),
            flops: count * flops.into(),
        }
    }
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            flops: self.flops + other.flops,
        }
    }
}
