//! The fast search: priority inheritance with backtracking, over plans of up to three steps.

use anyhow::Result;
use swarmfloor_compute::Device;
use swarmfloor_kernels::abi::fleet::{
    Commit, Extend, Follow, Planner, Propose, ProposeByWarp, Rank,
};

const WARPS_PER_PROCESSOR: u32 = 64;

/// Queues the search, which leaves each robot's plan in its intent.
///
/// # Safety
/// `planner` must hold this step's reservations.
pub(crate) unsafe fn search(device: &Device, planner: Planner<'_>, rounds: u32) -> Result<()> {
    let lists_all = device.info().warp_size.is_some().into();
    // SAFETY: passed on from the caller.
    unsafe {
        device.launch(planner.state.count, Rank { planner, lists_all })?;
        settle(device, planner, rounds)
    }
}

/// The part of that in which robots push each other.
///
/// # Safety
/// `planner` must also hold each robot's intent, bearing and options.
pub(crate) unsafe fn settle(device: &Device, planner: Planner<'_>, rounds: u32) -> Result<()> {
    let count = planner.state.count;
    // As few robots to a warp as leave the device no more warps than it can hold a few times over.
    let robots_per_warp = (count / (device.info().processors * WARPS_PER_PROCESSOR)).clamp(1, 32);
    // SAFETY: passed on from the caller.
    unsafe {
        device.launch(count, Follow { planner })?;
        device.launch(count, Extend { planner })?;
        for round in 1..=rounds {
            match device.info().warp_size {
                None => device.launch(count, Propose { planner, round })?,
                Some(lanes) => device.launch(
                    count.div_ceil(robots_per_warp) * lanes,
                    ProposeByWarp {
                        planner,
                        round,
                        robots_per_warp,
                    },
                )?,
            }
            device.launch(count, Commit { planner, round })?;
        }
    }
    Ok(())
}
