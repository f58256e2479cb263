//! Choosing a force kernel and shaping its launch.

use anyhow::Result;
use swarmfloor_base::params::Params;
use swarmfloor_compute::{Device, Shape};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::nbody::*;
use swarmfloor_kernels::abi::nbody_tree::TreeForcesSerial;

use super::params::VARIANT;
use crate::variants::Variants;

/// A float sum over more bodies than this would lose accuracy.
const MAX_SUM: u32 = 4096;
/// Blocks per multiprocessor at which a launch ends evenly.
const BLOCKS_PER_PROCESSOR: u32 = 16;
/// Below this count, the symmetric kernel's large tiles leave most of a GPU idle.
const SYMMETRIC_FROM: u32 = 7000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    AllPairs(AllPairs),
    Tree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllPairs {
    Naive,
    Tiled,
    Coarsened,
    Symmetric,
    Vector,
}

/// The name of the one variant that is not exact.
pub const TREE: &str = "tree";

/// By the names that `variant` takes.
pub const VARIANTS: Variants<Variant> = Variants(&[
    (
        "naive",
        Variant::AllPairs(AllPairs::Naive),
        NbodyNaive::KERNEL,
    ),
    (
        "tiled",
        Variant::AllPairs(AllPairs::Tiled),
        NbodyTiled::KERNEL,
    ),
    (
        "coarsened",
        Variant::AllPairs(AllPairs::Coarsened),
        NbodyCoarsened::KERNEL,
    ),
    (
        "symmetric",
        Variant::AllPairs(AllPairs::Symmetric),
        NbodySymmetric::KERNEL,
    ),
    (
        "vector",
        Variant::AllPairs(AllPairs::Vector),
        NbodyVector::KERNEL,
    ),
    (TREE, Variant::Tree, TreeForcesSerial::KERNEL),
]);

/// The most bodies for which `auto` computes every pair.
pub(super) fn max_exact_bodies(device: &Device) -> u32 {
    if device.is_gpu() { 262_144 } else { 16_384 }
}

impl Variant {
    pub(super) fn chosen(device: &Device, params: &Params, bodies: u32) -> Result<Self> {
        let auto = if bodies > max_exact_bodies(device) {
            Self::Tree
        } else {
            Self::AllPairs(AllPairs::fastest(device, bodies))
        };
        VARIANTS.choose(params.choice(&VARIANT), device, auto)
    }

    pub(super) fn name(self) -> &'static str {
        let listed = VARIANTS.0.iter().find(|(_, variant, _)| *variant == self);
        listed.expect("every variant is listed").0
    }
}

impl AllPairs {
    fn fastest(device: &Device, bodies: u32) -> Self {
        match (device.is_gpu(), bodies >= SYMMETRIC_FROM) {
            (false, _) => Self::Vector,
            (true, false) => Self::Tiled,
            (true, true) => Self::Symmetric,
        }
    }

    fn shape(self, device: &Device, padded: u32) -> Shape {
        let bodies_per_block = match self {
            Self::Naive | Self::Tiled => NBODY_BLOCK,
            Self::Coarsened => NBODY_BLOCK * COARSENED_BODIES,
            Self::Vector => NBODY_PADDING,
            Self::Symmetric => {
                // Whole waves of blocks, as many as keep each sum short.
                let wave = device.info().processors * SYMMETRIC_RESIDENT;
                let pairs_per_block = u64::from(NBODY_BLOCK * SYMMETRIC_BODIES * MAX_SUM);
                let waves =
                    (u64::from(padded).pow(2) / 2).div_ceil(pairs_per_block * u64::from(wave));
                return Shape::blocks(wave * waves as u32, 1);
            }
        };
        let across = padded / bodies_per_block;
        let to_fill = (device.info().processors * BLOCKS_PER_PROCESSOR).div_ceil(across);
        // The CPU's sums must not depend on how many threads it has.
        let down = padded
            .div_ceil(MAX_SUM)
            .max(if device.is_gpu() { to_fill } else { 1 });
        Shape::blocks(across, down.next_power_of_two().min(padded / NBODY_BLOCK))
    }

    /// Adds up the forces in launches of about `max_pairs`. A block does the same work in whichever
    /// launch it runs, and the sums are integers, so the bits do not depend on the slices.
    pub(super) fn launch(
        self,
        device: &Device,
        gravity: Gravity<'_>,
        max_pairs: u64,
    ) -> Result<()> {
        let [all_blocks, down] = self.shape(device, gravity.padded).blocks;
        let pairs = u64::from(gravity.padded).pow(2) / if self == Self::Symmetric { 2 } else { 1 };
        let slice = all_blocks.div_ceil(pairs.div_ceil(max_pairs).min(all_blocks.into()) as u32);
        for first_block in (0..all_blocks).step_by(slice as usize) {
            if first_block > 0 {
                // Submitted apart, since Windows times a whole submission.
                device.flush()?;
            }
            let launched_blocks = slice.min(all_blocks - first_block);
            let shape = Shape::blocks(launched_blocks, down);
            let gravity = Gravity {
                first_block,
                launched_blocks,
                all_blocks,
                ..gravity
            };
            // SAFETY: the buffers of `Bodies` are padded to whole tiles of every variant.
            unsafe {
                match self {
                    Self::Naive => device.launch_blocks(shape, NbodyNaive { gravity }),
                    Self::Tiled => device.launch_blocks(shape, NbodyTiled { gravity }),
                    Self::Coarsened => device.launch_blocks(shape, NbodyCoarsened { gravity }),
                    Self::Vector => device.launch_blocks(shape, NbodyVector { gravity }),
                    Self::Symmetric => device.launch_blocks(shape, NbodySymmetric { gravity }),
                }
            }?;
        }
        Ok(())
    }
}
