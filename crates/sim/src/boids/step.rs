//! Choosing a step kernel, and the grid that it reads.

use anyhow::Result;
use swarmfloor_compute::{Device, Shape};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::boids::*;
use swarmfloor_kernels::abi::grid::GridShape;

use crate::particles::PAIRS_FROM;
use crate::variants::Variants;

/// A cell's width as a share of the radius of sight. Narrow cells fit the circle's chords closely.
const CELL_WIDTH: f32 = 0.25;
/// Below this many boids to a multiprocessor, a thread for each leaves it waiting on memory.
const TEAMS_BELOW: u32 = 320;

#[derive(Clone, Copy)]
pub enum Variant {
    Simple,
    Chords,
    Pairs,
    Vector,
    Teams,
}

/// By the names that `variant` takes.
pub const VARIANTS: Variants<Variant> = Variants(&[
    ("simple", Variant::Simple, BoidsSimple::KERNEL),
    ("chords", Variant::Chords, BoidsChords::KERNEL),
    ("pairs", Variant::Pairs, BoidsPairs::KERNEL),
    ("vector", Variant::Vector, BoidsVector::KERNEL),
    ("teams", Variant::Teams, BoidsTeams::KERNEL),
]);

impl Variant {
    pub(crate) fn fastest(device: &Device, boids: u32) -> Self {
        match boids / device.info().processors {
            _ if !device.is_gpu() => Self::Vector,
            ..TEAMS_BELOW => Self::Teams,
            PAIRS_FROM.. => Self::Pairs,
            _ => Self::Chords,
        }
    }

    pub fn launch(self, device: &Device, step: BoidsStep<'_>) -> Result<()> {
        let boids = step.agents.count;
        // SAFETY: the step is made from one `Particles`, whose buffers hold its count and cells.
        unsafe {
            match self {
                Self::Simple => device.launch(boids, BoidsSimple { step }),
                Self::Chords => device.launch(boids, BoidsChords { step }),
                Self::Pairs => device.launch(boids.div_ceil(2), BoidsPairs { step }),
                Self::Vector => device.launch(boids.div_ceil(BOIDS_LANES), BoidsVector { step }),
                Self::Teams => {
                    let blocks = boids.div_ceil(BoidsTeams::KERNEL.block / BOIDS_TEAM);
                    device.launch_blocks(Shape::blocks(blocks, 1), BoidsTeams { step })
                }
            }
        }
    }
}

pub(crate) fn grid_shape(rule: &BoidsRule, boids: u32) -> GridShape {
    let cell = [CELL_WIDTH, 1.0 + BOIDS_ROW_SLACK].map(|share| share * rule.radius);
    crate::particles::grid_covering([rule.side; 2], cell, boids)
}
