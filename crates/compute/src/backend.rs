//! What a back end implements: one ordered stream of work on one device, in raw addresses.

use std::any::Any;

use anyhow::{Result, bail};
use serde::Serialize;

use super::BackendName;
use super::batch::Batch;
use super::extensions::Extensions;

/// What a device is, and its limits.
#[derive(Clone, Debug, Serialize)]
pub struct DeviceInfo {
    /// What drives it.
    pub backend: BackendName,
    /// Such as "NVIDIA H100 80GB HBM3".
    pub name: String,
    /// All of its memory, free or not.
    pub memory_bytes: u64,
    /// Multiprocessors on a GPU, threads on the CPU.
    pub processors: u32,
    /// NVIDIA's compute capability as in `Module::architecture`, or 0.
    pub architecture: u32,
    /// The most threads that a block can have.
    pub block_threads: u32,
    /// The most shared memory that a block can ask for.
    pub shared_bytes: u32,
    /// Lanes per warp, or None where cooperative kernels cannot run.
    pub warp_size: Option<u32>,
}

/// A back end's own name for an event or a registered GL buffer.
pub(crate) type Handle = u64;

/// Methods that take an address need it to come from this back end and to span the bytes used.
pub(crate) trait Backend: Extensions + Any + Send {
    /// Another stream on the same device, with constant memory of its own.
    fn fork(&self) -> Result<Box<dyn Backend>>;
    fn free_bytes(&self) -> Result<u64>;

    /// Zeroed memory, aligned for any record.
    fn allocate(&self, bytes: usize) -> Result<u64>;
    /// Waits for the work that may still use the memory.
    unsafe fn free(&self, address: u64, bytes: usize);
    /// Host memory that `download` fills without waiting.
    fn allocate_pinned(&self, bytes: usize) -> Result<u64>;
    unsafe fn free_pinned(&self, address: u64, bytes: usize);

    unsafe fn upload(&self, address: u64, bytes: &[u8]) -> Result<()>;
    /// Queues a copy to `host`, which must stay valid until the stream has reached it.
    unsafe fn download(&self, address: u64, host: *mut u8, bytes: usize) -> Result<()>;
    unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()>;
    fn set_constant(&mut self, module: &'static str, symbol: &str, bytes: &[u8]) -> Result<()>;
    /// The address of a module's `__constant__` array of at least `bytes`; None on the CPU.
    fn constant(
        &mut self,
        _module: &'static str,
        _symbol: &str,
        _bytes: usize,
    ) -> Result<Option<u64>> {
        Ok(None)
    }

    /// Makes a module's kernels ready, which can take a while the first time.
    fn load(&mut self, module: &'static str) -> Result<()>;
    /// Runs the launches in order. The addresses in their arguments must be alive.
    unsafe fn run(&mut self, batch: &Batch) -> Result<()>;
    fn synchronize(&self) -> Result<()>;

    /// Records an event at the end of the stream.
    fn record(&mut self) -> Result<Handle>;
    fn reached(&self, event: Handle) -> Result<bool>;
    fn wait(&self, event: Handle) -> Result<()>;
    /// Both events must have been reached.
    fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f32>;
    fn release(&mut self, event: Handle);

    /// Needs the buffer's GL context to be current, as do the three below.
    fn register_gl_buffer(&self, _buffer: u32) -> Result<Handle> {
        bail!("the CPU back end has no GPU memory to share")
    }
    /// The address and the size in bytes of a registered buffer, until `unmap`.
    fn map(&self, _resource: Handle) -> Result<(u64, usize)> {
        unreachable!("no buffer was registered")
    }
    fn unmap(&self, _resource: Handle) -> Result<()> {
        unreachable!("no buffer was registered")
    }
    fn unregister(&self, _resource: Handle) {}
}
