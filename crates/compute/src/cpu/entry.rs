//! Calling the host build of a kernel.

use std::ffi::c_void;
use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_kernels::{HostWork, host_entry};

use crate::batch::Launch;

/// Runs some threads of some blocks.
///
/// # Safety
/// The launch's addresses must be alive, and a cooperative kernel needs a `fiber`.
pub(crate) unsafe fn call(
    launch: Launch<'_>,
    blocks: Range<u32>,
    threads: Range<u32>,
    fiber: *const c_void,
) {
    let work = HostWork {
        arguments: launch.arguments.as_ptr(),
        fiber,
        blocks: launch.shape.blocks,
        block_range: [blocks.start, blocks.end],
        thread_range: [threads.start, threads.end],
    };
    // SAFETY: the entry was built from the declaration that laid out these arguments.
    unsafe { host_entry(launch.kernel)(&work) }
}

/// Runs an independent kernel as plain loops.
///
/// # Safety
/// The launch's addresses must be alive.
pub(crate) unsafe fn run_in_loops(launch: Launch<'_>, _warp_size: u32) -> Result<()> {
    // Several tasks a thread even out blocks of unequal cost.
    const TASKS_PER_THREAD: u32 = 8;
    let blocks = launch.shape.blocks[0] * launch.shape.blocks[1];
    // SAFETY: passed on from the caller; `Device` refuses cooperative kernels here.
    let run = |blocks| unsafe { call(launch, blocks, 0..launch.kernel.block, std::ptr::null()) };
    if blocks == 1 {
        run(0..1);
        return Ok(());
    }
    let per_task = blocks.div_ceil(rayon::current_num_threads() as u32 * TASKS_PER_THREAD);
    (0..blocks.div_ceil(per_task))
        .into_par_iter()
        .for_each(|task| run(task * per_task..blocks.min((task + 1) * per_task)));
    Ok(())
}
