//! A handle to one stream of work on one device.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::backend::{Backend, DeviceInfo};
use super::batch::{Batch, Shape};
use super::timing::Mark;
use super::{BackendName, TraceRange};
use crate::abi::{Arguments, Module};

/// Longer batches are submitted in parts, which bounds the memory that they and their graphs take.
const LONGEST_BATCH: usize = 2048;

/// Clones share the stream; `fork` makes another.
///
/// Launches are queued, and submitted together by `flush` or by any other operation. A batch that
/// recurs with the same arguments is replayed as a graph, so a step that keeps its counters on the
/// device costs one launch.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    info: DeviceInfo,
    stream: Mutex<Stream>,
    used_bytes: AtomicU64,
}

struct Stream {
    backend: Box<dyn Backend>,
    queued: Batch,
    /// While a step is being profiled, each launch's name and the event after it.
    profile: Option<Vec<(&'static str, u64)>>,
    /// The latest shape of each kernel that was profiled.
    shapes: HashMap<&'static str, Shape>,
}

impl Stream {
    fn flush(&mut self) -> Result<()> {
        if self.queued.len() == 0 {
            return Ok(());
        }
        // SAFETY: the buffers were borrowed when the launches were queued, and a buffer flushes
        // before it frees its memory.
        let result = unsafe { self.backend.run(&self.queued) };
        self.queued.clear();
        result
    }
}

impl Device {
    pub(super) fn new(info: DeviceInfo, backend: Box<dyn Backend>) -> Self {
        let stream = Mutex::new(Stream {
            backend,
            queued: Batch::default(),
            profile: None,
            shapes: HashMap::new(),
        });
        Self(Arc::new(Shared {
            info,
            stream,
            used_bytes: AtomicU64::new(0),
        }))
    }

    /// Another stream on the same device, with its own constant memory and memory count.
    /// A buffer belongs to the stream that made it.
    pub fn fork(&self) -> Result<Self> {
        Ok(Self::new(
            self.info().clone(),
            self.0.stream.lock().backend.fork()?,
        ))
    }

    pub fn is_same_stream(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    pub fn is_gpu(&self) -> bool {
        self.info().backend != BackendName::Cpu
    }

    pub fn runs_cooperative_kernels(&self) -> bool {
        self.info().warp_size.is_some()
    }

    /// Loads modules now, so that their first launch does not stall a frame or a measurement.
    pub fn load(&self, modules: &[&Module]) -> Result<()> {
        modules
            .iter()
            .try_for_each(|module| self.backend()?.load(module.name))
    }

    /// Queues a kernel with at least `threads` threads.
    pub fn launch<A: Arguments>(&self, threads: u32, arguments: A) -> Result<()> {
        self.launch_blocks(
            Shape::blocks(threads.div_ceil(A::KERNEL.block), 1),
            arguments,
        )
    }

    pub fn launch_blocks<A: Arguments>(&self, shape: Shape, arguments: A) -> Result<()> {
        let name = A::KERNEL.name;
        ensure!(
            !A::KERNEL.cooperative || self.runs_cooperative_kernels(),
            "{name} needs threads that cooperate, which the CPU back end does not have"
        );
        let (wanted, limit) = (shape.shared_bytes, self.info().shared_bytes);
        ensure!(
            wanted <= limit || !self.is_gpu(),
            "{name} needs {wanted} bytes of shared memory, and this GPU gives a block {limit}"
        );
        if shape.blocks.contains(&0) {
            return Ok(());
        }
        let stream = &mut *self.0.stream.lock();
        stream.queued.push(shape, &arguments);
        if stream.profile.is_some() {
            let _range = TraceRange::new(name);
            stream.shapes.insert(name, shape);
            stream.flush()?;
            let event = stream.backend.record()?;
            stream.profile.get_or_insert_default().push((name, event));
        } else if stream.queued.len() >= LONGEST_BATCH {
            stream.flush()?;
        }
        Ok(())
    }

    /// How a kernel was last launched under `Timings::sample`.
    pub fn sampled_shape(&self, kernel: &str) -> Option<Shape> {
        self.0.stream.lock().shapes.get(kernel).copied()
    }

    /// Submits what is queued, without waiting for it.
    pub fn flush(&self) -> Result<()> {
        self.0.stream.lock().flush()
    }

    pub fn synchronize(&self) -> Result<()> {
        self.backend()?.synchronize()
    }

    /// Fills a module's `__constant__` array, in stream order. The CPU has none, and its kernels
    /// read the same data from a buffer.
    pub fn set_constant(&self, module: &Module, symbol: &str, bytes: &[u8]) -> Result<()> {
        self.backend()?.set_constant(module.name, symbol, bytes)
    }

    pub fn free_bytes(&self) -> Result<u64> {
        self.0.stream.lock().backend.free_bytes()
    }

    /// The size of this stream's buffers.
    pub fn used_bytes(&self) -> u64 {
        self.0.used_bytes.load(Ordering::Relaxed)
    }

    /// Refuses a count whose memory is not free, before any of it is allocated.
    pub fn ensure_room(&self, agents: u32, bytes_per_agent: u64) -> Result<()> {
        // The driver, the window and a scene's fixed buffers need some too.
        let room = self.free_bytes()? / 10 * 9 / bytes_per_agent;
        // Kernels number their threads in 32 bits.
        let fit = room.min(1 << 31);
        ensure!(
            u64::from(agents) <= fit,
            "{agents} agents do not fit in the free memory of {}; {fit} would",
            self.info().name
        );
        Ok(())
    }

    /// The back end, with everything queued already submitted to it.
    pub(super) fn backend(&self) -> Result<MappedMutexGuard<'_, dyn Backend>> {
        self.flush()?;
        Ok(self.backend_now())
    }

    /// The back end, for what does not depend on the order of the stream.
    pub(super) fn backend_now(&self) -> MappedMutexGuard<'_, dyn Backend> {
        MutexGuard::map(self.0.stream.lock(), |stream| &mut *stream.backend)
    }

    pub(super) fn count_bytes(&self, change: i64) {
        self.0
            .used_bytes
            .fetch_add(change as u64, Ordering::Relaxed);
    }

    /// Runs `work` with each launch submitted alone and followed by a mark.
    pub(super) fn profile(
        &self,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<(&'static str, Mark)>> {
        self.flush()?;
        self.0.stream.lock().profile = Some(Vec::new());
        let result = work();
        let events = self.0.stream.lock().profile.take().unwrap_or_default();
        let marks = events
            .into_iter()
            .map(|(name, event)| (name, Mark::adopt(self, event)))
            .collect();
        result.map(|()| marks)
    }
}
