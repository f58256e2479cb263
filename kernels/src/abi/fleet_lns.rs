//! The fleet's large-neighbourhood search, which improves plans that span a window of many steps.

use bytemuck::{Pod, Zeroable};

use super::fleet::{FleetTasks, Planner, Trip};
use super::{Out, Work};

kernel_module! {
    module fleet_lns("fleet/lns/lns.cu", architecture 61, uses fleet);
    constants {
        /// The most steps that fit a plan's 64 bits.
        MAX_WINDOW: u32 = 21;
        /// The options that a robot has for its plan's last step, and the mark at their end.
        LAST_MOVES: u32 = 6;
        /// The most robots that are planned again together.
        MAX_GROUP: u32 = 16;
        /// A bid holds this many bits of the round, and of its group's number within its run.
        ROUND_BITS: u32 = 10;
        GROUP_BITS: u32 = 24;
    }
    records {
        /// A new plan for one robot of a group.
        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        Replan {
            plan: u64,
            robot: u32,
            loss: i32,
        }

        #[derive(Pod, Zeroable)]
        Proposal {
            /// Zero if it has found nothing.
            members: u32,
            /// How much it lowers the sum, as a bid holds that.
            merit: u32,
        }

        LnsRule {
            /// How many groups can form round each robot in a round.
            attempts: u32,
            /// The most robots in one.
            group: u32,
            /// Of 256 attempts on a delayed robot, those that are made.
            keenness: u32,
            /// What standing still costs besides its time. Without it a crowd sets solid.
            wait_surcharge: u32,
            /// If robots near their goals are to count more: the steps at which one counts a quarter.
            nearness: u32,
        }

        Lns<'a> {
            planner: Planner<'a>,
            rule: LnsRule,
            trips: Out<'a, Trip>,
            /// For each attempt of each robot, with room for `group` new plans.
            proposals: Out<'a, Proposal>,
            replans: Out<'a, Replan>,
            /// The strongest bid for each robot.
            robot_claims: Out<'a, u64>,
            /// For each reservation, the strongest bids to take it and to drive an edge from it.
            step_claims: Out<'a, u64>,
        }
    }
    kernels {
        /// Measures progress, and lists the moves that could end each plan.
        lns_prepare(block 64, independent) PrepareTrips<'a> {
            lns: Lns<'a>,
            tasks: FleetTasks<'a>,
        } => does |prepare| Work::each(prepare.lns.planner.state.count, 164, 0);

        /// Adds those that the fast search has chosen, and prices every plan.
        lns_extend(block 64, independent) ExtendTrips<'a> {
            lns: Lns<'a>,
        } => does |extend| Work::each(extend.lns.planner.state.count, 64, 0);

        /// Plans a delayed robot again, then those whom it displaces, and bids for the result.
        lns_search(block 1, independent) SearchGroups<'a> {
            lns: Lns<'a>,
            round: u32,
        } => does |_, groups| Work::each(groups, 40, 0);

        /// Groups that won all their bids replace their robots' plans.
        lns_commit(block 64, independent) CommitGroups<'a> {
            lns: Lns<'a>,
            round: u32,
        } => does |_, groups| Work::each(groups, 8, 0);
    }
}
