//! Asking the driver about kernels, and talking to a profiler.

use anyhow::Result;
use swarmfloor_kernels::abi::Kernel;

use super::{Device, Resources};

impl Device {
    /// With `shared_bytes` asked for at launch. None on the CPU.
    pub fn resources(
        &self,
        kernel: &'static Kernel,
        shared_bytes: u32,
    ) -> Result<Option<Resources>> {
        let compiled = self.backend_now().resources(kernel)?;
        Ok(compiled.map(|compiled| Resources {
            shared_bytes: compiled.shared_bytes + shared_bytes,
            ..compiled
        }))
    }

    /// The share of a multiprocessor's thread slots that blocks of this size would fill.
    pub fn occupancy(&self, kernel: &'static Kernel, block: u32, shared_bytes: u32) -> Result<f32> {
        self.backend_now().occupancy(kernel, block, shared_bytes)
    }

    /// Starts or stops the recording of a profiler, on all streams. Without one it does nothing.
    pub fn set_profiling(&self, on: bool) -> Result<()> {
        self.backend()?.set_profiling(on)
    }

    /// A `fork` that has this name on a profiler's timeline.
    pub fn fork_named(&self, name: &str) -> Result<Self> {
        let fork = self.fork()?;
        fork.backend_now().name_stream(name);
        Ok(fork)
    }
}
