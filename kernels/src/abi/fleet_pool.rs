//! A pool of revealed tasks, and the dispatch that shares them out among a fleet's robots.

use bytemuck::{Pod, Zeroable};

use super::fleet::{FleetGrid, FleetState, FleetStats, FleetTasks, Heuristic};
use super::{Out, Work};

kernel_module! {
    module fleet_pool("fleet/pool/pool.cu", architecture 61, uses fleet);
    constants {
        DISPATCH_ROUND_ROBIN: u32 = 0;
        DISPATCH_RANDOM: u32 = 1;
        DISPATCH_NEAREST: u32 = 2;
        DISPATCH_MATCHING: u32 = 3;
        /// Of asking for tasks, in a step. A robot that is left without one asks again in the next.
        DISPATCH_ROUNDS: u32 = 4;
        NO_SLOT: u32 = 0xFFFF_FFFF;
        /// The number of a task that is finished, until another takes its slot.
        FINISHED: u32 = 0xFFFF_FFFF;
    }
    records {
        /// Demand's state: a task that has been revealed and is not finished.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        #[repr(align(16))]
        PoolTask {
            /// Of its first errand; `NO_GOAL` until it has been looked up.
            goal: u32,
            place: u32,
            /// From its first errand to its last, in parts of a step.
            length: u32,
            revealed_at: u32,
            number: u32,
            /// The number of the robot that has it, plus one.
            holder: u32,
            /// Another robot must be nearer than this to take it over.
            to_beat: u32,
            run: u32,
        }

        /// Dispatch's state: which task of the pool a robot has.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        Holding {
            slot: u32,
            /// The step after which it last had a task open.
            empty_since: u32,
        }

        PoolRule {
            /// One of the `DISPATCH_` constants.
            dispatch: u32,
            /// No task may wait for ever.
            is_fair: u32,
            /// In steps. An older task gains on the others; at twice that it is no longer handed on.
            overdue: u32,
        }

        Pool<'a> {
            state: FleetState<'a>,
            grid: FleetGrid<'a>,
            heuristic: Heuristic<'a>,
            lists: FleetTasks<'a>,
            rule: PoolRule,
            /// Of all runs.
            slots: u32,
            tasks: Out<'a, PoolTask>,
            holdings: Out<'a, Holding>,
            /// For each run the number of tasks just finished, and among its slots, which.
            finished_counts: Out<'a, u32>,
            finished: Out<'a, u32>,
            /// For each robot, the price and the slot of the best task for it; zero if it seeks none.
            choices: Out<'a, u64>,
            /// For each slot, the best bid.
            bids: Out<'a, u64>,
        }
    }
    kernels {
        /// Demand: lists the tasks that have just been finished.
        pool_retire(block 128, independent) RetireTasks<'a> {
            pool: Pool<'a>,
        } => does |retire| Work::each(retire.pool.state.count, 12, 0);

        /// Demand: reveals a task in place of each.
        pool_reveal(block 128, independent) RevealTasks<'a> {
            pool: Pool<'a>,
        } => does |reveal| Work::each(reveal.pool.slots, 8, 0);

        /// Dispatch: finds the robots that seek a task in a round. After the last, sets their jobs.
        pool_review(block 128, independent) Review<'a> {
            pool: Pool<'a>,
            round: u32,
        } => does |review| Work::each(review.pool.state.count, 64, 0);

        /// Dispatch: each of them finds its best task, with this many threads.
        pool_choose(block 128, independent) Choose<'a> {
            pool: Pool<'a>,
            lanes: u32,
            round: u32,
        } => does |choose| Work::each(choose.pool.state.count, 8, 0);

        pool_bid(block 128, independent) BidForTasks<'a> {
            pool: Pool<'a>,
        } => does |bid| Work::each(bid.pool.state.count, 8, 0);

        /// Dispatch: each task goes to its best bidder.
        pool_award(block 128, independent) Award<'a> {
            pool: Pool<'a>,
        } => does |award| Work::each(award.pool.state.count, 8, 0);

        /// Adds the tasks that wait to the fleet's census.
        pool_census(block 128, independent) CountPool<'a> {
            pool: Pool<'a>,
            stats: Out<'a, FleetStats>,
        } => does |count| Work::each(count.pool.slots, 4, 0);
    }
}
