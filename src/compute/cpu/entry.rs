//! Calling the host build of a kernel.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use rayon::prelude::*;

use crate::compute::batch::Launch;

/// `HostWork` in `kernels/host/host.h`.
#[repr(C)]
pub struct Work {
    arguments: *const u8,
    fiber: *const c_void,
    blocks: [u32; 2],
    block_range: [u32; 2],
    thread_range: [u32; 2],
}

type Entry = unsafe extern "C" fn(&Work);

/// Each kernel for the baseline instruction set and for the widest that it was built for.
const BUILDS: &[(&str, [Entry; 2])] = include!(concat!(env!("OUT_DIR"), "/host_entries.rs"));

static ENTRIES: LazyLock<HashMap<&str, Entry>> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    let wide = std::arch::is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    let wide = false;
    BUILDS
        .iter()
        .map(|(name, builds)| (*name, builds[usize::from(wide)]))
        .collect()
});

/// Runs some threads of some blocks.
///
/// # Safety
/// The launch's addresses must be alive, and a cooperative kernel needs a `fiber`.
pub unsafe fn call(
    launch: Launch<'_>,
    blocks: Range<u32>,
    threads: Range<u32>,
    fiber: *const c_void,
) {
    let work = Work {
        arguments: launch.arguments.as_ptr(),
        fiber,
        blocks: launch.shape.blocks,
        block_range: [blocks.start, blocks.end],
        thread_range: [threads.start, threads.end],
    };
    // SAFETY: the entry was built from the declaration that laid out these arguments.
    unsafe { ENTRIES[launch.kernel.name](&work) }
}

/// Runs an independent kernel as plain loops.
///
/// # Safety
/// The launch's addresses must be alive.
pub unsafe fn run_in_loops(launch: Launch<'_>, _warp_size: u32) -> Result<()> {
    // Several tasks a thread even out blocks of unequal cost.
    const TASKS_PER_THREAD: u32 = 8;
    let blocks = launch.shape.blocks[0] * launch.shape.blocks[1];
    let per_task = blocks.div_ceil(rayon::current_num_threads() as u32 * TASKS_PER_THREAD);
    (0..blocks.div_ceil(per_task))
        .into_par_iter()
        .for_each(|task| {
            let first = task * per_task;
            // SAFETY: passed on from the caller; `Device` refuses cooperative kernels here.
            unsafe {
                call(
                    launch,
                    first..blocks.min(first + per_task),
                    0..launch.kernel.block,
                    std::ptr::null(),
                )
            }
        });
    Ok(())
}
