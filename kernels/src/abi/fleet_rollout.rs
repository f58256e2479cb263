//! The fleet's search for crowds, which tries many futures and follows the best.

use bytemuck::{Pod, Zeroable};

use super::fleet::{FleetTasks, Planner, Trip};
use super::{Out, Work};

kernel_module! {
    module fleet_rollout("fleet/rollout/rollout.cu", architecture 61, uses fleet);
    constants {
        /// The steps of a rollout.
        ROLLOUT_STEPS: u32 = 8;
        /// A robot has an outlook on each cell of a square that it cannot leave in those.
        VIEW_SIDE: u32 = 2 * ROLLOUT_STEPS + 1;
        /// Rollouts are compared patch by patch. These are squares of this side.
        PATCH_SIDE: u32 = 4;
        PRIORITY_LEVELS: u32 = 512;
    }
    records {
        /// What a cell holds for one robot, on its way to one goal. All in parts of a step.
        #[derive(Pod, Zeroable)]
        #[repr(align(8))]
        Outlook {
            /// A byte for what leaving in each direction loses against the best way; all ones where
            /// none leads.
            regrets: u32,
            /// How much farther its goals are than at the start of the rollout.
            distance: i16,
            /// The steps that it must stand for once it has entered.
            hold: u8,
            /// A bit for each direction that leads into a dead end, and one if this is the goal.
            marks: u8,
        }

        /// A robot within a rollout.
        #[derive(Pod, Zeroable)]
        #[repr(align(8))]
        Walker {
            outlook: Outlook,
            cell: u16,
            /// The index of that outlook among its own.
            view: u16,
            heading: u8,
            /// It has stood still for a step, and so could turn.
            has_stood: u8,
            hold: u8,
            unused: u8,
        }

        /// A robot at the start of all rollouts: after the move that it is committed to.
        #[derive(Pod, Zeroable)]
        #[repr(align(8))]
        Outset {
            walker: Walker,
            /// The lowest goes first.
            priority: u16,
            patch: u16,
            /// If an escort has fixed its plan, the other cells that must be kept for it.
            kept_cells: [u16; 2],
        }

        Rollouts<'a> {
            planner: Planner<'a>,
            /// Of each run, in a generation.
            width: u32,
            generations: u32,
            /// How many patches there are in a row, and in all.
            patch_columns: u32,
            patches: u32,
            trips: Out<'a, Trip>,
            outsets: Out<'a, Outset>,
            /// For each robot, a square for its goal and one for what follows.
            outlooks: Out<'a, Outlook>,
            /// For even and odd generations, each rollout and each robot.
            genes: Out<'a, u16>,
            /// For each rollout and robot: its first move, or 4 plus the heading that it stays with.
            first_moves: Out<'a, u8>,
            /// For each run and generation, the best rollout of each patch and then of the whole
            /// floor, below its score.
            winners: Out<'a, u64>,
            /// The bytes that a rollout works in, and room for them unless they are shared memory.
            room_bytes: u32,
            has_shared_room: u32,
            rooms: Out<'a, u64>,
            /// The most robots of a run.
            max_robots: u32,
        }
    }
    kernels {
        /// Measures progress, and carries out the move that each robot is committed to.
        rollout_prepare(block 64, independent) PrepareRollouts<'a> {
            rollouts: Rollouts<'a>,
            tasks: FleetTasks<'a>,
        } => does |prepare| Work::each(prepare.rollouts.planner.state.count, 180, 0);

        /// A thread works out a row of a robot's outlooks.
        rollout_survey(block 128, independent) Survey<'a> {
            rollouts: Rollouts<'a>,
        } => does |_, rows| Work::each(rows, 4 * VIEW_SIDE, 0);

        /// A thread plays one rollout.
        rollout_play_serial(block 1, independent) PlaySerial<'a> {
            rollouts: Rollouts<'a>,
            generation: u32,
        } => does |play| play.rollouts.generation_work();

        /// A block plays one rollout.
        rollout_play(block 256, cooperative) PlayByBlock<'a> {
            rollouts: Rollouts<'a>,
            generation: u32,
        } => does |play| play.rollouts.generation_work();

        /// Each robot plans the first move of the best rollout.
        rollout_adopt(block 128, independent) AdoptRollout<'a> {
            rollouts: Rollouts<'a>,
        } => does |adopt| Work::each(adopt.rollouts.planner.state.count, 64, 0);
    }
}

impl Rollouts<'_> {
    fn generation_work(&self) -> Work {
        let robots = f64::from(self.planner.state.count) * f64::from(self.width);
        Work::each(robots, 29 + 4 * ROLLOUT_STEPS, 0)
    }
}
