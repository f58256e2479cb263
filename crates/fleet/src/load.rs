//! How heavily a fleet loads its floor, and the settings that follow from that.

use anyhow::Result;
use swarmfloor_base::progress::Progress;
use swarmfloor_kernels::abi::fleet::{Habits, MAX_ESCORTS};

use super::site::Site;
use super::traffic::Network;

/// A floor has bottlenecks if robots meet this many times as many others as its fill would suggest.
const BOTTLENECKS: f64 = 2.0;
/// The steps that a cell with the mean traffic costs more while concentration is measured. Trips
/// then spread wherever they can, and what is left is due to the floor.
const SPREADING_COST: f64 = 0.5;
const SPREADING_ROUNDS: usize = 12;
/// From this many robots, the queues at a bottleneck set solid unless they keep turning over.
const DEEP_QUEUES: u32 = 1000;
/// The crowding that a floor with bottlenecks can bear.
const BEARABLE_CROWDING: f64 = 0.155;

/// Fleets of one load can share a `World`. The fill is the share of cells that hold a robot, and the
/// crowding is that share as robots meet it, who gather where routes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Load {
    /// Crowding under 5%.
    Sparse,
    /// Crowding under 22%.
    Light,
    /// More, on a floor where routes can spread.
    Busy,
    /// The same, with a fill from 30%.
    Dense,
    /// More, on a floor with bottlenecks.
    Congested,
    /// A fill from 45%.
    Crowded,
    /// A fill from 65%.
    Thronged,
    /// A fill from 85%.
    Packed,
}

impl Load {
    /// That of a fleet on a site.
    pub(crate) fn of(site: &Site, robots: u32, progress: &Progress) -> Result<Self> {
        let fill = fill(site, robots);
        if fill >= 0.45 {
            return Ok(match fill {
                ..0.65 => Self::Crowded,
                ..0.85 => Self::Thronged,
                _ => Self::Packed,
            });
        }
        let concentration = match site.concentration.get() {
            Some(&known) => known,
            None => concentration(site, progress)?,
        };
        _ = site.concentration.set(concentration);
        Ok(match fill * concentration {
            ..0.05 => Self::Sparse,
            ..0.22 => Self::Light,
            _ if concentration >= BOTTLENECKS => Self::Congested,
            _ if fill < 0.3 => Self::Busy,
            _ => Self::Dense,
        })
    }

    /// The heavier the load, the more it pays to keep moving, and the more an escort holds others up.
    pub(crate) fn habits(self, site: &Site, robots: u32) -> Habits {
        let usual = Habits {
            wait_cost: 6,
            delay_before_loops: 30,
            stall_before_escort: [40, 300],
            escorts: MAX_ESCORTS,
            escorts_to_goal: 0,
            escorts_only_if_fair: 0,
            working: 1000,
        };
        match self {
            Self::Sparse | Self::Light => usual,
            Self::Busy | Self::Dense => Habits {
                wait_cost: 10,
                ..usual
            },
            Self::Congested => {
                let crowding = fill(site, robots) * site.concentration.get().unwrap_or(&1.0);
                let working = (1000.0 * BEARABLE_CROWDING / crowding).ceil() as u32;
                let mut habits = Habits {
                    wait_cost: 12,
                    working,
                    ..usual
                };
                if robots >= DEEP_QUEUES {
                    (habits.wait_cost, habits.delay_before_loops, habits.escorts) = (24, 4, 2);
                }
                habits
            }
            Self::Crowded | Self::Thronged => Habits {
                wait_cost: 20,
                stall_before_escort: [150, 300],
                escorts_only_if_fair: 1,
                working: 900,
                ..usual
            },
            Self::Packed => Habits {
                wait_cost: 12,
                delay_before_loops: 0,
                stall_before_escort: [300, 300],
                escorts: 4,
                escorts_to_goal: 1,
                escorts_only_if_fair: 1,
                working: 850,
            },
        }
    }
}

fn fill(site: &Site, robots: u32) -> f64 {
    f64::from(robots) / site.start_cells.len().max(1) as f64
}

/// The traffic of the cell that a robot is on, over that of the mean cell: its root mean square.
fn concentration(site: &Site, progress: &Progress) -> Result<f64> {
    let mut network = Network::in_blocks(site, None, 0);
    let densities = network.densities(
        SPREADING_ROUNDS,
        |density| SPREADING_COST * density,
        progress,
    )?;
    let cubes = site.start_cells.iter().map(|&cell| {
        let density = densities[network.node_of(cell) as usize];
        density * density * density
    });
    Ok((cubes.sum::<f64>() / site.start_cells.len().max(1) as f64).sqrt())
}
