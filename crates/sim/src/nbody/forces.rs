//! Choosing a force kernel and shaping its launch.

use anyhow::Result;
use swarmfloor_compute::{Device, Shape};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::nbody::*;

use crate::variants::Variants;

/// A float sum over more bodies than this would lose accuracy.
const MAX_SUM: u32 = 4096;
/// Blocks per multiprocessor at which a launch ends evenly.
const BLOCKS_PER_PROCESSOR: u32 = 16;
/// Below this count, the symmetric kernel's large tiles leave most of a GPU idle.
const SYMMETRIC_FROM: u32 = 7000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Naive,
    Tiled,
    Coarsened,
    Symmetric,
    Vector,
}

/// By the names that `variant` takes.
pub const VARIANTS: Variants<Variant> = Variants(&[
    ("naive", Variant::Naive, NbodyNaive::KERNEL),
    ("tiled", Variant::Tiled, NbodyTiled::KERNEL),
    ("coarsened", Variant::Coarsened, NbodyCoarsened::KERNEL),
    ("symmetric", Variant::Symmetric, NbodySymmetric::KERNEL),
    ("vector", Variant::Vector, NbodyVector::KERNEL),
]);

impl Variant {
    pub(crate) fn fastest(device: &Device, bodies: u32) -> Self {
        match (device.is_gpu(), bodies >= SYMMETRIC_FROM) {
            (false, _) => Self::Vector,
            (true, false) => Self::Tiled,
            (true, true) => Self::Symmetric,
        }
    }

    pub fn launch(self, device: &Device, gravity: Gravity<'_>) -> Result<()> {
        let padded = gravity.padded;
        let shape = |bodies_per_block: u32| {
            let across = padded / bodies_per_block;
            let to_fill = (device.info().processors * BLOCKS_PER_PROCESSOR).div_ceil(across);
            // The CPU's sums must not depend on how many threads it has.
            let down = padded
                .div_ceil(MAX_SUM)
                .max(if device.is_gpu() { to_fill } else { 1 });
            Shape::blocks(across, down.next_power_of_two().min(padded / NBODY_BLOCK))
        };
        // SAFETY: the buffers of `Bodies` are padded to whole tiles of every variant.
        unsafe {
            match self {
                Self::Naive => device.launch_blocks(shape(NBODY_BLOCK), NbodyNaive { gravity }),
                Self::Tiled => device.launch_blocks(shape(NBODY_BLOCK), NbodyTiled { gravity }),
                Self::Coarsened => device.launch_blocks(
                    shape(NBODY_BLOCK * COARSENED_BODIES),
                    NbodyCoarsened { gravity },
                ),
                Self::Vector => device.launch_blocks(shape(NBODY_PADDING), NbodyVector { gravity }),
                Self::Symmetric => {
                    // Whole waves of blocks, as many as keep each sum short.
                    let wave = device.info().processors * SYMMETRIC_RESIDENT;
                    let pairs_per_block = u64::from(NBODY_BLOCK * SYMMETRIC_BODIES * MAX_SUM);
                    let waves =
                        (u64::from(padded).pow(2) / 2).div_ceil(pairs_per_block * u64::from(wave));
                    device.launch_blocks(
                        Shape::blocks(wave * waves as u32, 1),
                        NbodySymmetric { gravity },
                    )
                }
            }
        }
    }
}
