//! Demand and dispatch under timed motion: orders, the lines at stations, parking and charging.
//!
//! A berth is a goal that one robot holds at a time: a bay, a place in a queue or a parking place.
//! Times are milliseconds unless they say otherwise.

use bytemuck::{Pod, Zeroable};

use super::fleet::{FleetTallies, FleetTasks, Heuristic, Span32};
use super::fleet_timed::Timed;
use super::{In, Out, Work};

kernel_module! {
    module fleet_work("fleet/work/work.cu", architecture 61, uses fleet, uses fleet_pool, uses fleet_timed);
    constants {
        /// Each robot always has an order of its own; orders arrive at random; they are listed.
        DEMAND_ENDLESS: u32 = 0;
        DEMAND_POISSON: u32 = 1;
        DEMAND_LISTED: u32 = 2;
        /// Dispatch chooses among this many waiting orders of each priority.
        WINDOW: u32 = 64;
        MAX_PRIORITIES: u32 = 16;
        /// More generated orders than this in one step are released in the next.
        MAX_RELEASES: u32 = 4096;
        /// Of bidding for orders, in a step.
        BIDDING_ROUNDS: u32 = 2;
        /// The places in a station's queue.
        MAX_SPOTS: u32 = 32;
        /// A distribution is this many equally likely values, with a mean of 1.
        QUANTILES: u32 = 4096;
        NEVER: u64 = 0x7FFF_FFFF_FFFF_FFFF;
        NO_BERTH: u32 = 0xFFFF_FFFF;
        NO_LANDING: u32 = 0xFFFF_FFFF;

        /// A stop is a station above these bits: what is done there, and whether that finishes the order.
        STOP_BITS: u32 = 3;
        STOP_PICK: u32 = 0;
        STOP_DROP: u32 = 1;
        STOP_RETURN: u32 = 2;
        STOP_FINISHES: u32 = 4;

        /// Without an order or a charger. It may have a parking place.
        STAGE_IDLE: u32 = 0;
        /// To a station, where it has no bay yet.
        STAGE_TRAVELLING: u32 = 1;
        STAGE_JOINING: u32 = 2;
        STAGE_IN_LINE: u32 = 3;
        /// To the bay that it holds.
        STAGE_CALLED: u32 = 4;
        /// Its service is in its queue of legs.
        STAGE_SERVED: u32 = 5;
        STAGE_CHARGING: u32 = 6;
        /// It has kept its order through a change of the floor or of the fleet.
        STAGE_RESUMING: u32 = 7;

        /// Why it goes to a station. A top-up gives way to any order.
        FOR_ORDER: u32 = 0;
        FOR_CHARGE: u32 = 1;
        FOR_TOP_UP: u32 = 2;
        /// It has found no way to its parking place, and stays where it is.
        FOR_REST: u32 = 3;
    }
    records {
        /// A station, or all chargers of a district, as the robots queue for it.
        #[derive(Pod, Zeroable)]
        Desk {
            bays: Span32,
            /// The nearest first.
            spots: Span32,
            /// In seconds, for each kind of stop.
            service_times: [f64; 3],
            /// For each kind of stop, where its distribution begins, plus one; zero if it is fixed.
            distributions: [u32; 3],
            unused: u32,
        }

        /// Dispatch's state: who waits for a desk. Robots are linked by their number plus one.
        #[derive(Pod, Zeroable)]
        Line {
            first: u32,
            length: u32,
            /// Those that have come in this step, in no order.
            joiners: u32,
            /// A bit for each place in the queue that is taken.
            spots: u32,
            held_bays: u32,
            /// All bays were held after the last call. Robots read this, since the count changes under them.
            is_full: u32,
        }

        /// An order of a list, or what is kept of any order while it waits or is carried out.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        Consignment {
            released: u64,
            due: u64,
            number: u32,
            /// Zero if there is no order.
            stop_count: u32,
        }

        /// An order that dispatch can choose.
        #[derive(Pod, Zeroable)]
        Offer {
            order: Consignment,
            /// The best bid for it in this round.
            bid: u64,
            /// The seconds of its services.
            service_time: f64,
            /// From its first stop to its last and on to a charger, in parts of a step.
            length: u32,
            /// The step at which it was first offered.
            since: u32,
        }

        /// A point in a run's stream of generated orders.
        #[derive(Pod, Zeroable)]
        Arrival {
            /// In seconds.
            time: f64,
            /// The orders that come before this one, plus one; zero before the first is drawn.
            count: u64,
        }

        /// Demand's state.
        #[derive(Pod, Zeroable)]
        Backlog {
            /// The next generated order to be released, and to be offered.
            unreleased: Arrival,
            unoffered: Arrival,
            /// For each priority, the listed orders that have been released and offered.
            released: [u32; 16],
            offered: [u32; 16],
            /// For each priority, the offers in its window.
            offers: [u32; 16],
            /// The robots that are free for an order.
            seekers: u32,
            /// A robot with a full battery has had to pass an order over.
            is_beyond_range: u32,
        }

        /// Dispatch's state: what a robot is doing.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        Duty {
            order: Consignment,
            /// What it has bid in this round, and for which offer or parking place.
            bid: u64,
            wish: u32,
            stop: u32,
            desk: u32,
            /// Its bay or parking place, the bay that it is leaving, and its load's own bay.
            berth: u32,
            last_bay: u32,
            home_bay: u32,
            /// Its place in the queue, plus one.
            spot: u32,
            next_in_line: u32,
            idle_since: u32,
            stage: u8,
            purpose: u8,
            seeks_order: u8,
            wishes_to_park: u8,
        }

        /// Where a lift stops.
        #[derive(Pod, Zeroable)]
        Landing {
            lift: u32,
            level: u32,
            wing: u32,
            /// Its bays are the places in the cabin, the deepest first.
            desk: u32,
            /// All of the cabin's.
            cells: Span32,
        }

        /// The way from a landing to a berth in another wing.
        #[derive(Pod, Zeroable)]
        Onward {
            /// In parts of a step, with the time of its rides.
            distance: u32,
            /// Where the first ride ends, or `NO_LANDING` if it would bring the berth no nearer.
            exit: u32,
        }

        WorkRule {
            demand: u32,
            dispatch: u32,
            is_fair: u32,
            /// A load goes back to where it came from.
            loads_return: u32,
            /// Some cells are closed just now.
            has_closures: u32,
            priorities: u32,
            /// What is added to a goal for the routes of a loaded robot.
            loaded_goals: u32,
            desk_count: u32,
            berth_count: u32,
            landing_count: u32,
            parking: Span32,
            /// The first of those are the plan's own, and are preferred.
            marked_parking: u32,
            /// In a cycle of the arrival rates.
            hours: u32,
            /// From a generated order's release to when it is due.
            allowance: u64,
        }

        Works<'a> {
            timed: Timed<'a>,
            rule: WorkRule,
            heuristic: Heuristic<'a>,
            tasks: FleetTasks<'a>,
            tallies: FleetTallies<'a>,
            desks: In<'a, Desk>,
            landings: In<'a, Landing>,
            /// For each landing, one for each berth.
            onward: In<'a, Onward>,
            /// For each berth, its desk.
            berth_desks: In<'a, u32>,
            /// For each district, the desk of its chargers.
            charger_desks: In<'a, u32>,
            /// For each of `tasks.items`, the draws below which it or an earlier one is chosen.
            thresholds: In<'a, u32>,
            /// The exponential distribution, and then the stations'.
            quantiles: In<'a, f32>,
            /// Orders a second, hour by hour.
            rates: In<'a, f64>,
            /// By priority and then by time, and each priority's part of them.
            listed: In<'a, Consignment>,
            priorities: In<'a, Span32>,
            /// For each listed order by its number, where its stops begin.
            first_stops: In<'a, u32>,
            stops: In<'a, u32>,
            duties: Out<'a, Duty>,
            backlogs: Out<'a, Backlog>,
            /// For each run: a window for each priority, a line for each desk, and for each berth
            /// its robot plus one, and the best bid for it.
            offers: Out<'a, Offer>,
            lines: Out<'a, Line>,
            holders: Out<'a, u32>,
            berth_bids: Out<'a, u64>,
        }
    }
    kernels {
        /// Dispatch: takes each robot on to the next stage of its duty.
        work_advance(block 64, independent) Advance<'a> {
            works: Works<'a>,
        } => does |advance| Work::each(advance.works.timed.state.count, 300, 20);

        /// Demand: one thread for each run releases its orders, and refills its windows.
        work_release(block 1, independent) ReleaseOrders<'a> {
            works: Works<'a>,
        } => does |_, runs| Work::each(runs, 256, 0);

        /// Dispatch: each robot that is free bids for an order, or else for a parking place.
        work_bid(block 64, independent) Bid<'a> {
            works: Works<'a>,
        } => does |bid| Work::each(bid.works.timed.state.count, 8, 0);

        /// Dispatch: the best bids win.
        work_award(block 128, independent) AwardBids<'a> {
            works: Works<'a>,
        } => does |award| Work::each(award.works.timed.state.count, 8, 0);

        /// Dispatch: each desk lines up the robots that have come, and calls them to its free bays.
        work_call(block 64, independent) Call<'a> {
            works: Works<'a>,
            count: u32,
        } => does |call| Work::each(call.count, 20, 0);
    }
}
