//! What a back end implements beyond what the simulations need: for the lab and for profilers.

use anyhow::Result;
use serde::Serialize;
use swarmfloor_kernels::abi::Kernel;

use super::backend::Handle;

/// The size of an image, and the distance from one row to the next, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub width: u32,
    pub height: u32,
    pub pitch: u32,
}

/// Where the pages of unified memory are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the host's memory.
    Host,
    /// In the device's.
    Device,
}

/// What the compiled kernel needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Resources {
    /// Per thread.
    pub registers: u32,
    /// Per block.
    pub shared_bytes: u32,
    /// Per thread: arrays and spilled registers, which live in device memory.
    pub local_bytes: u32,
}

/// As in `Backend`, an address must come from this back end and span the bytes used.
pub(crate) trait Extensions {
    /// A texture over rows of `f32`: the value that `texture_pixel` takes in a kernel.
    /// It reads the nearest pixel, at unnormalised coordinates that are clamped to the edges.
    unsafe fn create_texture(&self, address: u64, extent: Extent) -> Result<Handle>;
    /// Waits for the work that may still use the texture.
    unsafe fn destroy_texture(&self, texture: Handle);

    /// Zeroed memory that migrates between host and device on demand. `free` releases it.
    fn allocate_unified(&self, bytes: usize) -> Result<u64>;
    /// Queues the migration of unified memory.
    unsafe fn prefetch(&self, address: u64, bytes: usize, to: Place) -> Result<()>;

    /// Without the shared memory that is asked for at launch. None on the CPU.
    fn resources(&mut self, kernel: &'static Kernel) -> Result<Option<Resources>>;
    /// The share of a multiprocessor's thread slots that blocks of this size would fill, by the
    /// driver's calculator, given `shared_bytes` at launch.
    fn occupancy(&mut self, kernel: &'static Kernel, block: u32, shared_bytes: u32) -> Result<f32>;

    /// Starts or stops the recording of a profiler that waits for the program's word.
    fn set_profiling(&self, _on: bool) -> Result<()> {
        Ok(())
    }
    /// Names the stream on a profiler's timeline.
    fn name_stream(&self, _name: &str) {}
}
