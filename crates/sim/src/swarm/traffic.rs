//! Running means of how many agents are where, and which way they go.

use std::f32::consts::PI;

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::Float4;
use swarmfloor_kernels::abi::swarm::{SwarmTraffic, TrafficGrid, TrafficSample};

use super::ground::Ground;
use super::params::STRIDE;
use super::routing::Routing;

/// The time constants of the means, in crossings of the floor. The long one, which grows from the
/// first, keeps streams from flipping between aisles, and
/// the short one finds a jam as it forms.
const MEMORY: f32 = 2.5;
const FIRST_MEMORY: f32 = 0.4;
const JAM_MEMORY: f32 = 0.07;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TrafficShape {
    /// Columns and rows.
    pub size: [u32; 2],
    /// Coarse cells along a cell's side, which is about a diameter or more.
    pub side: u32,
    metres: f32,
}

pub(crate) struct Traffic {
    pub shape: TrafficShape,
    radius: f32,
    samples: Buffer<TrafficSample>,
    pub means: Buffer<Float4>,
}

impl Traffic {
    pub(crate) fn new(device: &Device, ground: &Ground, routing: &Routing) -> Result<Self> {
        let coarse = &routing.coarse;
        let cell = coarse.side as f32 / ground.pixels_per_metre();
        let side = (2.0 * ground.radius / cell).round().max(1.0) as u32;
        let size = [coarse.columns, coarse.rows()].map(|cells| (cells as u32).div_ceil(side));
        let cells = (size[0] * size[1]) as usize;
        Ok(Self {
            shape: TrafficShape {
                size,
                side,
                metres: cell * side as f32,
            },
            radius: ground.radius,
            samples: device.zeros(cells, "the traffic")?,
            means: device.zeros(cells, "the traffic")?,
        })
    }

    pub(crate) fn grid(&self) -> TrafficGrid<'_> {
        // At least twice in each cell that an agent crosses.
        let steps_across = self.shape.metres / (STRIDE * self.radius);
        TrafficGrid {
            samples: self.samples.output(),
            cells_per_metre: self.shape.metres.recip(),
            columns: self.shape.size[0],
            rows: self.shape.size[1],
            interval: 1 << ((steps_across / 2.0) as u32).max(1).ilog2(),
        }
    }

    /// Takes in the samples of the last `steps`, on a floor that takes `crossing` steps to cross,
    /// `periods` times as many steps into the run.
    pub(crate) fn average(&self, steps: u32, periods: u64, crossing: f32) -> Result<()> {
        let grid = self.grid();
        let cover = PI * (self.radius / self.shape.metres).powi(2);
        let weight = |memory: f32| steps as f32 / (steps as f32 + memory * crossing);
        let average = SwarmTraffic {
            grid,
            means: self.means.output(),
            cover: cover * grid.interval as f32 / steps as f32,
            // A young run has no past to remember.
            weight: weight(MEMORY.min(FIRST_MEMORY + periods as f32 * steps as f32 / crossing)),
            jam_weight: weight(JAM_MEMORY),
        };
        // SAFETY: both buffers hold every cell.
        unsafe { (self.means.device()).launch(grid.columns * grid.rows, average) }
    }
}
