//! The search by rollouts: its working memory and its generations.

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device, Shape};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::fleet::{FleetTasks, Planner, Run, Trip};
use swarmfloor_kernels::abi::fleet_rollout::{
    AdoptRollout, MODULE, Outlook, Outset, PATCH_SIDE, PRIORITY_LEVELS, PlayByBlock, PlaySerial,
    PrepareRollouts, Rollouts, Survey, VIEW_SIDE, Walker,
};

use super::effort::RolloutBudget;
use super::grid::Grid;

/// Rollouts count cells in sixteen bits.
pub(crate) const MAX_CELLS: u32 = u16::MAX as u32;
/// What every GPU gives a block without being asked for more.
const MAX_SHARED_BYTES: u32 = 48 << 10;

/// `Rollouts` describes it.
pub(crate) struct RolloutSearch {
    budget: RolloutBudget,
    runs: u32,
    max_robots: u32,
    patch_columns: u32,
    patches: u32,
    room_bytes: u32,
    has_shared_room: bool,
    trips: Buffer<Trip>,
    outsets: Buffer<Outset>,
    outlooks: Buffer<Outlook>,
    genes: Buffer<u16>,
    first_moves: Buffer<u8>,
    winners: Buffer<u64>,
    rooms: Buffer<u64>,
}

/// As `Room` lays them out.
fn room_bytes(robots: u32, cells: u32, patches: u32) -> u32 {
    let per_robot = size_of::<Walker>() as u32 + 8 + 2 + 2;
    (robots * per_robot + 4 * (cells + patches + 1) + 2 * PRIORITY_LEVELS).next_multiple_of(8)
}

/// What `RolloutSearch::new` takes for one run at most.
pub(crate) fn bytes(budget: RolloutBudget, cells: u64, robots: u64) -> u64 {
    let view = (2 * VIEW_SIDE * VIEW_SIDE) as usize * size_of::<Outlook>();
    let robot = size_of::<Trip>() + size_of::<Outset>() + view;
    let patches = cells as u32 / PATCH_SIDE + 1;
    let genes = robots * (2 * size_of::<u16>() + size_of::<u8>()) as u64;
    let rollout = genes + u64::from(room_bytes(robots as u32, cells as u32, patches));
    let winners = u64::from(budget.generations * (patches + 1)) * size_of::<u64>() as u64;
    robots * robot as u64 + u64::from(budget.width) * rollout + winners
}

impl RolloutSearch {
    pub(crate) fn new(
        device: &Device,
        budget: RolloutBudget,
        grid: &Grid,
        runs: &[Run],
    ) -> Result<Self> {
        assert!(grid.cells() <= MAX_CELLS);
        device.load(&[&MODULE])?;
        let robots: usize = runs.iter().map(|run| run.robots as usize).sum();
        let max_robots = runs.iter().map(|run| run.robots).max().unwrap_or(0);
        let patch_columns = grid.width.div_ceil(PATCH_SIDE);
        let patches = patch_columns * grid.height.div_ceil(PATCH_SIDE);
        let room_bytes = room_bytes(max_robots, grid.cells(), patches);
        let has_shared_room = device.can_run(PlayByBlock::KERNEL) && room_bytes <= MAX_SHARED_BYTES;
        let (width, what) = (budget.width as usize, "the search of effort=best");
        let rooms = if has_shared_room {
            0
        } else {
            runs.len() * width
        };
        let contests = runs.len() * (budget.generations * (patches + 1)) as usize;
        Ok(Self {
            budget,
            runs: runs.len() as u32,
            max_robots,
            patch_columns,
            patches,
            room_bytes,
            has_shared_room,
            trips: device.zeros(robots, what)?,
            outsets: device.zeros(robots, what)?,
            outlooks: device.zeros(robots * (2 * VIEW_SIDE * VIEW_SIDE) as usize, what)?,
            genes: device.zeros(2 * width * robots, what)?,
            first_moves: device.zeros(width * robots, what)?,
            winners: device.zeros(contests, what)?,
            rooms: device.zeros(rooms * room_bytes as usize / size_of::<u64>(), what)?,
        })
    }

    /// Queues the search, which leaves each robot's plan in its course.
    ///
    /// # Safety
    /// `planner` must have the runs and the grid that this was made for, and its jobs must be of
    /// `tasks`.
    pub(crate) unsafe fn search(&self, planner: Planner<'_>, tasks: FleetTasks<'_>) -> Result<()> {
        let rollouts = Rollouts {
            planner,
            width: self.budget.width,
            generations: self.budget.generations,
            patch_columns: self.patch_columns,
            patches: self.patches,
            trips: self.trips.output(),
            outsets: self.outsets.output(),
            outlooks: self.outlooks.output(),
            genes: self.genes.output(),
            first_moves: self.first_moves.output(),
            winners: self.winners.output(),
            room_bytes: self.room_bytes,
            has_shared_room: self.has_shared_room.into(),
            rooms: self.rooms.output(),
            max_robots: self.max_robots,
        };
        let (device, count) = (self.trips.device(), planner.state.count);
        let shape = Shape {
            shared_bytes: self.room_bytes * u32::from(self.has_shared_room),
            ..Shape::blocks(self.runs * self.budget.width, 1)
        };
        self.winners.fill(0)?;
        // SAFETY: passed on from the caller.
        unsafe {
            device.launch(count, PrepareRollouts { rollouts, tasks })?;
            device.launch(count * 2 * VIEW_SIDE, Survey { rollouts })?;
            for generation in 0..self.budget.generations {
                match device.can_run(PlayByBlock::KERNEL) {
                    true => device.launch_blocks(
                        shape,
                        PlayByBlock {
                            rollouts,
                            generation,
                        },
                    )?,
                    false => device.launch_blocks(
                        shape,
                        PlaySerial {
                            rollouts,
                            generation,
                        },
                    )?,
                }
            }
            device.launch(count, AdoptRollout { rollouts })
        }
    }
}
