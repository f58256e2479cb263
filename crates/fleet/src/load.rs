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
/// Width and height together, in cells. On routes so long, going round a block costs next to nothing.
const VAST_SIDES: u32 = 2000;

/// Fleets of one load can share a `World`. The fill is the share of cells that hold a robot, and the
/// crowding is that share as robots meet it, who gather where routes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Load {
    /// Crowding under 5%.
    Sparse,
    /// Crowding under 22%.
    Light,
    /// More, on a floor where routes can spread.
    Busy,
    /// More, on a floor with bottlenecks.
    Congested,
    /// A fill from 45%.
    Crowded,
    /// A fill from 85%.
    Packed,
}

impl Load {
    /// That of a fleet on a site.
    pub fn of(site: &Site, robots: u32, progress: &Progress) -> Result<Self> {
        let fill = f64::from(robots) / site.start_cells.len().max(1) as f64;
        if fill >= 0.45 {
            return Ok(if fill < 0.85 {
                Self::Crowded
            } else {
                Self::Packed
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
            _ if concentration < BOTTLENECKS => Self::Busy,
            _ => Self::Congested,
        })
    }

    /// A detour to keep to the lanes pays only where robots often meet.
    pub(crate) fn lane_cost(self, site: &Site) -> f64 {
        let is_vast = site.grid.width + site.grid.height >= VAST_SIDES;
        match self {
            Self::Sparse => 1.5,
            Self::Light => 2.0,
            Self::Busy if !is_vast => 3.0,
            Self::Busy | Self::Congested | Self::Crowded | Self::Packed => 8.0,
        }
    }

    /// The heavier the load, the more it pays to keep moving, and the more an escort holds others up.
    pub(crate) fn habits(self) -> Habits {
        let usual = Habits {
            wait_cost: 6,
            delay_before_loops: 30,
            stall_before_escort: [40, 300],
            escorts: MAX_ESCORTS,
            escorts_to_goal: 0,
        };
        match self {
            Self::Sparse | Self::Light | Self::Busy => usual,
            Self::Congested => Habits {
                wait_cost: 12,
                ..usual
            },
            Self::Crowded => Habits {
                wait_cost: 20,
                stall_before_escort: [150, 300],
                ..usual
            },
            Self::Packed => Habits {
                wait_cost: 12,
                delay_before_loops: 0,
                stall_before_escort: [300, 300],
                escorts: 4,
                escorts_to_goal: 1,
            },
        }
    }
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
