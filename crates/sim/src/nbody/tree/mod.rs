//! Gravity by a tree of cells (Barnes and Hut 1986), built on the device at every step.

mod inspect;
mod sort;
#[cfg(test)]
mod tests;

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device, Shape};
use swarmfloor_kernels::abi::nbody_tree::{
    self, Cell, Run, TALLY_TAKEN, TreeCells, TreeForces, TreeForcesSerial, TreeGather, TreeLeaves,
    TreePotentials, TreePotentialsSerial, WALK_RESIDENT, Walk,
};
use swarmfloor_kernels::abi::{Arguments, Float4, common, grid};

pub(super) use self::inspect::{CellPicture, ForceError};
use self::sort::MortonSort;

const WHAT: &str = "the tree";
/// Leaves have five or six bodies on average, and a thread builds more than one if need be.
const BODIES_PER_BUILDER: u32 = 4;
const MAX_SLICES: u32 = 1024;

pub(super) struct Tree {
    pub(super) opening_angle: f32,
    /// By id, from the last walk.
    pub(super) accelerations: Buffer<Float4>,
    device: Device,
    count: u32,
    total_mass: f32,
    sort: MortonSort,
    bodies: Buffer<Float4>,
    levels: Buffer<u16>,
    cells: Buffer<Cell>,
    arrivals: Buffer<u32>,
    leaves: Buffer<Run>,
    groups: Buffer<Run>,
    tallies: Buffer<u32>,
}

/// About how many pairs of the exact kernels take as long as one body's walk, as measured.
pub(super) fn pairs_per_body(opening_angle: f32) -> u64 {
    (3500.0 + 100.0 / opening_angle.powi(3)) as u64
}

impl Tree {
    pub(super) const BYTES_PER_BODY: u64 = 164;

    /// Every buffer has room for the worst arrangement, so no walk or build can overflow.
    pub(super) fn new(device: &Device, count: u32, total_mass: f32, angle: f32) -> Result<Self> {
        device.load(&[&common::MODULE, &grid::MODULE, &nbody_tree::MODULE])?;
        let each = count as usize;
        Ok(Self {
            opening_angle: angle,
            accelerations: device.zeros(each, WHAT)?,
            device: device.clone(),
            count,
            total_mass: total_mass.max(f32::MIN_POSITIVE),
            sort: MortonSort::new(device, count)?,
            bodies: device.zeros(each, WHAT)?,
            levels: device.zeros(each + 1, WHAT)?,
            cells: device.zeros(each, WHAT)?,
            arrivals: device.zeros(each, WHAT)?,
            leaves: device.zeros(each, WHAT)?,
            groups: device.zeros(each, WHAT)?,
            tallies: device.zeros((TALLY_TAKEN + MAX_SLICES) as usize, WHAT)?,
        })
    }

    fn view(&self) -> nbody_tree::Tree<'_> {
        nbody_tree::Tree {
            count: self.count,
            keys: self.sort.keys().input(),
            bodies: self.bodies.output(),
            levels: self.levels.output(),
            cells: self.cells.output(),
            leaves: self.leaves.output(),
            groups: self.groups.output(),
            tallies: self.tallies.output(),
        }
    }

    fn build(&self, bodies: &Buffer<Float4>) -> Result<()> {
        self.tallies.fill(0)?;
        self.sort.sort(bodies)?;
        let (tree, bodies) = (self.view(), bodies.input());
        let cells = TreeCells {
            tree,
            arrivals: self.arrivals.output(),
            opening_angle: self.opening_angle,
            total_mass: self.total_mass,
        };
        let (device, count) = (&self.device, self.count);
        // SAFETY: the sort checked the bodies. Its keys are in order and all differ, so cells,
        // leaves and groups each number at most `count`.
        unsafe {
            device.launch(count, TreeGather { tree, bodies })?;
            device.launch(count, TreeLeaves { tree })?;
            device.launch(count.div_ceil(BODIES_PER_BUILDER), cells)
        }
    }

    /// Fills `accelerations`, and any `potentials`, in launches worth about `max_pairs`.
    pub(super) fn solve(
        &self,
        bodies: &Buffer<Float4>,
        softening_squared: f32,
        max_pairs: u64,
        potentials: Option<&Buffer<f64>>,
    ) -> Result<()> {
        assert!(potentials.is_none_or(|all| all.len() >= self.count as usize));
        self.build(bodies)?;
        let device = &self.device;
        let pairs = u64::from(self.count) * pairs_per_body(self.opening_angle);
        let slices = pairs.div_ceil(max_pairs).min(MAX_SLICES.into()) as u32;
        let shape = Shape::blocks(device.info().processors * WALK_RESIDENT, 1);
        for slice in 0..slices {
            if slice > 0 {
                // Submitted apart, since Windows times a whole submission.
                device.flush()?;
            }
            let walk = Walk {
                tree: self.view(),
                softening_squared,
                slice,
                slices,
                accelerations: self.accelerations.output(),
            };
            let in_warps = device.can_run(TreeForces::KERNEL);
            // SAFETY: the tree has just been built, and each slice has a tally.
            unsafe {
                match (potentials.map(Buffer::output), in_warps) {
                    (None, true) => device.launch_blocks(shape, TreeForces { walk }),
                    (None, false) => device.launch_blocks(shape, TreeForcesSerial { walk }),
                    (Some(potentials), true) => {
                        device.launch_blocks(shape, TreePotentials { walk, potentials })
                    }
                    (Some(potentials), false) => {
                        device.launch_blocks(shape, TreePotentialsSerial { walk, potentials })
                    }
                }
            }?;
        }
        Ok(())
    }
}
