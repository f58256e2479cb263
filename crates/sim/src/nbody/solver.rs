//! The chosen way of summing gravity, with the memory that it needs.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_compute::{Buffer, Footprint};
use swarmfloor_kernels::abi::nbody::{NBODY_BLOCK, NbodyPotential, VECTOR_BODIES};

use super::bodies::Bodies;
use super::forces::{AllPairs, Variant};
use super::tree::{CellPicture, ForceError, Tree};
use crate::view::Overlay;

pub(super) enum Solver {
    AllPairs(AllPairs),
    Tree(Box<WatchedTree>),
}

pub(super) struct WatchedTree {
    tree: Tree,
    /// Measured along with the potentials.
    pub(super) error: ForceError,
    picture: CellPicture,
}

impl WatchedTree {
    pub(super) fn picture(&mut self) -> Result<Option<Arc<Overlay>>> {
        self.picture.latest(&self.tree)
    }
}

impl Solver {
    /// With that of the bodies.
    pub(super) fn footprint(variant: Variant) -> Footprint {
        let mut footprint = Bodies::FOOTPRINT;
        if variant == Variant::Tree {
            footprint.on_device += Tree::BYTES_PER_BODY;
        }
        footprint
    }

    pub(super) fn variant(&self) -> Variant {
        match self {
            Self::AllPairs(kernel) => Variant::AllPairs(*kernel),
            Self::Tree(_) => Variant::Tree,
        }
    }

    /// None where the sums are exact.
    pub(super) fn opening_angle(&self) -> Option<f32> {
        match self {
            Self::AllPairs(_) => None,
            Self::Tree(watched) => Some(watched.tree.opening_angle),
        }
    }

    /// After an error it is as it was.
    pub(super) fn tune(&mut self, bodies: &Bodies, variant: Variant, angle: f32) -> Result<()> {
        let device = &bodies.device;
        match (variant, &mut *self) {
            (Variant::AllPairs(kernel), _) => *self = Self::AllPairs(kernel),
            (Variant::Tree, Self::Tree(watched)) => watched.tree.opening_angle = angle,
            (Variant::Tree, _) => {
                *self = Self::Tree(Box::new(WatchedTree {
                    tree: Tree::new(device, bodies.count, bodies.total_mass, angle)?,
                    error: ForceError::new(device)?,
                    picture: CellPicture::new(device)?,
                }));
            }
        }
        Ok(())
    }

    pub(super) fn step(&self, bodies: &Bodies) -> Result<()> {
        match self {
            Self::AllPairs(kernel) => bodies.step_all_pairs(*kernel),
            Self::Tree(watched) => bodies.step_by_tree(&watched.tree),
        }
    }

    /// Fills each body's potential, per unit of its own mass.
    pub(super) fn potentials(&self, bodies: &Bodies, potentials: &Buffer<f64>) -> Result<()> {
        let Self::Tree(watched) = self else {
            return exact_potentials(bodies, potentials);
        };
        let WatchedTree { tree, error, .. } = &**watched;
        let (positions, softening_squared) = (&bodies.positions, bodies.softening_squared);
        tree.solve(
            positions,
            softening_squared,
            bodies.max_pairs,
            Some(potentials),
        )?;
        error.measure(tree, positions, softening_squared)
    }
}

fn exact_potentials(bodies: &Bodies, potentials: &Buffer<f64>) -> Result<()> {
    let (device, positions, padded) = (&bodies.device, bodies.positions.input(), bodies.padded());
    let threads = if device.is_gpu() {
        padded
    } else {
        padded / VECTOR_BODIES
    };
    let softening_squared = bodies.softening_squared;
    let tiles = (bodies.max_pairs / u64::from(padded)).min(padded.into()) as u32 / NBODY_BLOCK;
    let slice = tiles.max(1) * NBODY_BLOCK;
    for begin in (0..padded).step_by(slice as usize) {
        if begin > 0 {
            device.flush()?;
        }
        let (potentials, end) = (potentials.output(), padded.min(begin + slice));
        let sum = NbodyPotential {
            positions,
            potentials,
            padded,
            softening_squared,
            begin,
            end,
        };
        // SAFETY: there is a potential for each body, and the sources are among them.
        unsafe { device.launch(threads, sum) }?;
    }
    Ok(())
}
