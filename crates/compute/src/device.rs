//! A handle to one stream of work on one device.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, bail, ensure};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use swarmfloor_kernels::abi::{Arguments, Kernel, Module};

use super::backend::{Backend, DeviceInfo, Handle};
use super::batch::{Batch, Shape};
use super::timing::{Mark, TimedLaunch};
use super::{BackendName, TraceRange};

/// Longer batches are submitted in parts, which bounds the memory that they and their graphs take.
const MAX_BATCH_LAUNCHES: usize = 2048;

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
    /// The launches so far, while work is being profiled.
    profile: Option<Vec<TimedLaunch<Handle>>>,
    is_lost: bool,
}

impl Stream {
    fn flush(&mut self) -> Result<()> {
        if self.is_lost {
            self.queued.clear();
            anyhow::bail!("the device was lost");
        }
        if self.queued.len() == 0 {
            return Ok(());
        }
        // SAFETY: the buffers were borrowed when the launches were queued, and a buffer flushes
        // before it frees its memory.
        let result = unsafe { self.backend.run(&self.queued) };
        self.queued.clear();
        result
    }

    fn flush_between_events(&mut self, kernel: &'static Kernel) -> Result<[Handle; 2]> {
        // Asking about a kernel loads it, which would otherwise count as its first launch.
        let start = self
            .backend
            .resources(kernel)
            .and_then(|_| self.backend.record());
        // Nothing may stay queued once its buffers are no longer borrowed.
        self.flush()?;
        Ok([start?, self.backend.record()?])
    }
}

/// The bytes that one agent takes.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// In the scene's buffers.
    pub on_device: u64,
    /// For the copies that start and end a run.
    pub on_host: u64,
}

impl Device {
    pub(super) fn new(info: DeviceInfo, backend: Box<dyn Backend>) -> Self {
        let stream = Mutex::new(Stream {
            backend,
            queued: Batch::default(),
            profile: None,
            is_lost: false,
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

    /// Makes all later work on this stream fail, as it does once a GPU's context is lost.
    pub fn lose(&self) {
        self.0.stream.lock().is_lost = true;
    }

    /// Whether one is a clone of the other.
    pub fn is_same_stream(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// What it is, and its limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// False on the CPU back end.
    pub fn is_gpu(&self) -> bool {
        self.info().backend != BackendName::Cpu
    }

    /// Why the device cannot run a kernel with this much shared memory.
    pub fn unsupported_reason(&self, kernel: &Kernel, shared_bytes: u32) -> Option<String> {
        let (info, block) = (self.info(), kernel.block);
        if kernel.cooperative && info.warp_size.is_none() {
            Some("its threads cooperate, which needs a GPU".to_owned())
        } else if block > info.block_threads {
            Some(format!(
                "it needs blocks of {block} threads, and this GPU gives a block {}",
                info.block_threads
            ))
        } else if shared_bytes > info.shared_bytes {
            Some(format!(
                "it needs {shared_bytes} bytes of shared memory, and this GPU gives a block {}",
                info.shared_bytes
            ))
        } else {
            None
        }
    }

    /// Whether the kernel fits its limits, with no dynamic shared memory.
    pub fn can_run(&self, kernel: &Kernel) -> bool {
        self.unsupported_reason(kernel, 0).is_none()
    }

    /// Loads modules now, so that their first launch does not stall a frame or a measurement.
    pub fn load(&self, modules: &[&Module]) -> Result<()> {
        modules
            .iter()
            .try_for_each(|module| self.backend()?.load(module.name))
    }

    /// Queues a kernel with at least `threads` threads.
    ///
    /// # Safety
    /// The buffers must be on this device, and every index that the kernel forms from the
    /// arguments, its thread's number or what the buffers hold must lie within them.
    pub unsafe fn launch<A: Arguments>(&self, threads: u32, arguments: A) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe {
            self.launch_blocks(
                Shape::blocks(threads.div_ceil(A::KERNEL.block), 1),
                arguments,
            )
        }
    }

    /// Queues a kernel with exactly these blocks.
    ///
    /// # Safety
    /// As for `launch`.
    pub unsafe fn launch_blocks<A: Arguments>(&self, shape: Shape, arguments: A) -> Result<()> {
        let kernel = A::KERNEL;
        if let Some(reason) = self.unsupported_reason(kernel, shape.shared_bytes) {
            bail!("{} cannot run: {reason}", kernel.name);
        }
        if shape.blocks.contains(&0) {
            return Ok(());
        }
        let stream = &mut *self.0.stream.lock();
        stream.queued.push(shape, &arguments);
        if stream.profile.is_some() {
            let _range = TraceRange::new(kernel.name);
            let ends = stream.flush_between_events(kernel)?;
            stream.profile.get_or_insert_default().push(TimedLaunch {
                kernel,
                work: arguments.work(
                    shape.blocks.map(f64::from).iter().product::<f64>() * f64::from(kernel.block),
                ),
                shared_bytes: shape.shared_bytes,
                ends,
            });
        } else if stream.queued.len() >= MAX_BATCH_LAUNCHES {
            stream.flush()?;
        }
        Ok(())
    }

    /// Submits what is queued, without waiting for it.
    pub fn flush(&self) -> Result<()> {
        self.0.stream.lock().flush()
    }

    /// Submits what is queued, and waits for it.
    pub fn synchronize(&self) -> Result<()> {
        self.backend()?.synchronize()
    }

    /// Fills a module's `__constant__` array, in stream order. The CPU has none, and its kernels
    /// read the same data from a buffer.
    pub fn set_constant(&self, module: &Module, symbol: &str, bytes: &[u8]) -> Result<()> {
        self.backend()?.set_constant(module.name, symbol, bytes)
    }

    /// The device's memory that can still be allocated.
    pub fn free_bytes(&self) -> Result<u64> {
        self.0.stream.lock().backend.free_bytes()
    }

    /// The size of this stream's buffers.
    pub fn used_bytes(&self) -> u64 {
        self.0.used_bytes.load(Ordering::Relaxed)
    }

    /// Refuses a count whose memory is not free, before any of it is allocated.
    pub fn ensure_room(&self, agents: u32, each: Footprint) -> Result<()> {
        let (free, name) = (self.free_bytes()?, self.info().name.as_str());
        let (room, tighter) = if self.is_gpu() {
            let on_host = swarmfloor_base::host_room::free_bytes() / each.on_host;
            (free / each.on_device, name).min((on_host, "the host"))
        } else {
            (free / (each.on_device + each.on_host), name)
        };
        // The driver, the window and a scene's fixed buffers need some too.
        // Kernels number their threads in 32 bits.
        let fit = (room / 10 * 9).min(1 << 31);
        ensure!(
            u64::from(agents) <= fit,
            "{agents} agents do not fit in the free memory of {tighter}; {fit} would"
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

    /// Runs `work` with each launch submitted alone, between two marks.
    pub(super) fn profile<T>(
        &self,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Vec<TimedLaunch<Mark>>)> {
        self.flush()?;
        self.0.stream.lock().profile = Some(Vec::new());
        let result = work();
        let launches = self.0.stream.lock().profile.take().unwrap_or_default();
        let adopt = |launch: TimedLaunch<Handle>| TimedLaunch {
            kernel: launch.kernel,
            work: launch.work,
            shared_bytes: launch.shared_bytes,
            ends: launch.ends.map(|event| Mark::adopt(self, event)),
        };
        let launches = launches.into_iter().map(adopt).collect();
        Ok((result?, launches))
    }
}
