//! The CPU back end: the kernels' host build, a range of blocks to each rayon task.

mod entry;
mod extensions;
#[cfg(any(test, feature = "testing"))]
pub(crate) mod fibers;

use std::alloc::{self, Layout};
use std::ptr;
use std::time::Instant;

use anyhow::{Result, ensure};
use swarmfloor_base::host_room;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::backend::{Backend, DeviceInfo, Handle};
use super::batch::{Batch, Launch};
use super::{BackendName, Device};

/// How a launch's threads are run.
type Runner = unsafe fn(Launch<'_>, warp_size: u32) -> Result<()>;

#[derive(Clone)]
struct Cpu {
    runner: Runner,
    warp_size: u32,
    epoch: Instant,
}

/// The CPU as a device.
pub(crate) fn open() -> Device {
    open_with(entry::run_in_loops, describe())
}

fn describe() -> DeviceInfo {
    let system = System::new_with_specifics(
        RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let brand = system
        .cpus()
        .first()
        .map_or("CPU", |cpu| cpu.brand().trim());
    let processors = rayon::current_num_threads() as u32;
    DeviceInfo {
        backend: BackendName::Cpu,
        name: format!("{brand}, {processors} threads"),
        memory_bytes: system.total_memory(),
        processors,
        architecture: 0,
        block_threads: u32::MAX,
        shared_bytes: u32::MAX,
        warp_size: None,
    }
}

fn open_with(runner: Runner, info: DeviceInfo) -> Device {
    let cpu = Cpu {
        runner,
        warp_size: info.warp_size.unwrap_or(1),
        epoch: Instant::now(),
    };
    Device::new(info, Box::new(cpu))
}

/// The widest record needs 16 bytes, which is also the most for which the allocator hands out
/// zeroed pages without touching them.
fn layout(bytes: usize) -> Result<Layout> {
    Ok(Layout::from_size_align(bytes, 16)?)
}

impl Backend for Cpu {
    fn fork(&self) -> Result<Box<dyn Backend>> {
        Ok(Box::new(self.clone()))
    }

    fn free_bytes(&self) -> Result<u64> {
        Ok(host_room::free_bytes())
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        // SAFETY: callers never ask for zero bytes.
        let memory = unsafe { alloc::alloc_zeroed(layout(bytes)?) };
        ensure!(!memory.is_null(), "out of memory");
        Ok(memory as u64)
    }

    unsafe fn free(&self, address: u64, bytes: usize) {
        if let Ok(layout) = layout(bytes) {
            // SAFETY: `allocate` returned the address for this layout.
            unsafe { alloc::dealloc(address as *mut u8, layout) }
        }
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        self.allocate(bytes)
    }

    unsafe fn free_pinned(&self, address: u64, bytes: usize) {
        // SAFETY: pinned memory is ordinary memory here.
        unsafe { self.free(address, bytes) }
    }

    unsafe fn upload(&self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for the destination.
        unsafe { self.copy(bytes.as_ptr() as u64, address, bytes.len()) }
    }

    unsafe fn download(&self, address: u64, host: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.copy(address, host as u64, bytes) }
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { ptr::copy(from as *const u8, to as *mut u8, bytes) };
        Ok(())
    }

    fn set_constant(&mut self, _module: &'static str, _symbol: &str, _bytes: &[u8]) -> Result<()> {
        Ok(())
    }

    fn load(&mut self, _module: &'static str) -> Result<()> {
        Ok(())
    }

    unsafe fn run(&mut self, batch: &Batch) -> Result<()> {
        let run = || {
            // SAFETY: the caller vouches for the addresses in the arguments.
            batch
                .launches()
                .try_for_each(|launch| unsafe { (self.runner)(launch, self.warp_size) })
        };
        if batch.launches().all(|launch| launch.shape.blocks == [1, 1]) {
            return run();
        }
        // Inside the pool, one launch follows another without waking a sleeping thread.
        rayon::scope(|_| run())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    /// Work is done by the time it is submitted, so an event is just the time.
    fn record(&mut self) -> Result<Handle> {
        Ok(self.epoch.elapsed().as_nanos() as u64)
    }

    fn reached(&self, _event: Handle) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self, _event: Handle) -> Result<()> {
        Ok(())
    }

    fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f32> {
        Ok((end as f64 - start as f64) as f32 / 1e6)
    }

    fn release(&mut self, _event: Handle) {}
}
