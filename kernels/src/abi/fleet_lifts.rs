//! Lifts, as a layer between dispatch and planning.
//!
//! Dispatch sends a robot to a berth on any level. While that is out of its reach, planning is given
//! a lift in its place. Times are milliseconds.

use bytemuck::{Pod, Zeroable};

use super::fleet::Span32;
use super::fleet_work::{Line, Works};
use super::{In, Out, Work};

kernel_module! {
    module fleet_lifts("fleet/lifts/lifts.cu", architecture 61, uses fleet, uses fleet_pool, uses fleet_timed, uses fleet_work);
    constants {
        /// A robot's way to another level. One that is quitting is still in its landing's line.
        TRANSIT_NONE: u32 = 0;
        TRANSIT_CHOOSING: u32 = 1;
        TRANSIT_APPROACHING: u32 = 2;
        TRANSIT_WAITING: u32 = 3;
        TRANSIT_BOARDING: u32 = 4;
        TRANSIT_ABOARD: u32 = 5;
        TRANSIT_QUITTING: u32 = 6;

        /// A cabin's round. It is idle with its doors shut, and they open at the end of a journey.
        CABIN_IDLE: u32 = 0;
        CABIN_COMING: u32 = 1;
        CABIN_LOADING: u32 = 2;
        CABIN_CARRYING: u32 = 3;
        CABIN_UNLOADING: u32 = 4;
        CABIN_CLOSING: u32 = 5;
    }
    records {
        /// A lift.
        #[derive(Pod, Zeroable)]
        Shaft {
            /// From the lowest up.
            landings: Span32,
            capacity: u32,
            door_time: u32,
            /// From one level to the next.
            travel_time: u32,
            /// What each robot that waits for it adds to another's way, in parts of a step.
            wait: u32,
        }

        /// A lift's state.
        #[derive(Pod, Zeroable)]
        Cabin {
            /// When its journey ends, or its doors will wait no longer.
            until: u64,
            phase: u32,
            /// Where it is or is going for robots, and where it takes them, among its own landings.
            landing: u32,
            exit: u32,
            /// Those aboard, linked as a line is, with the last to come first.
            first_rider: u32,
            riders: u32,
            /// The loads that it has taken out of turn since the longest wait was last served.
            favours: u32,
        }

        /// What a lift has counted.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        LiftTally {
            /// In which it was not idle.
            busy_steps: u64,
            /// With robots aboard.
            trips: u64,
            riders: u64,
            /// From their joining its line to their boarding.
            waited_steps: u64,
        }

        /// A robot's state.
        #[derive(Pod, Zeroable)]
        Transit {
            stage: u32,
            /// Dispatch's goal, and the one that planning has in its place.
            aim: u32,
            goal: u32,
            /// Where it gets in and out.
            landing: u32,
            exit: u32,
            /// Its place in the queue, plus one.
            spot: u32,
            next_in_line: u32,
            /// The step at which it joined the line.
            since: u32,
            /// It has looked at the lines again from close by.
            is_decided: u32,
        }

        Lifts<'a> {
            works: Works<'a>,
            shaft_count: u32,
            /// For each landing from this one on, a berth outside its door.
            first_way_out: u32,
            shafts: In<'a, Shaft>,
            /// What the landings' `cells` are spans of.
            cabin_places: In<'a, u32>,
            transits: Out<'a, Transit>,
            /// For each run: one of these two for each lift, and a line for each landing.
            cabins: Out<'a, Cabin>,
            tallies: Out<'a, LiftTally>,
            lines: Out<'a, Line>,
        }
    }
    kernels {
        /// Before dispatch: gives each robot that is changing levels its own goal back.
        lifts_restore(block 128, independent) RestoreAims<'a> {
            lifts: Lifts<'a>,
        } => does |restore| Work::each(restore.lifts.works.timed.state.count, 8, 0);

        /// After dispatch: each robot whose goal is on another level makes for a lift.
        lifts_steer(block 64, independent) SteerToLifts<'a> {
            lifts: Lifts<'a>,
        } => does |steer| Work::each(steer.lifts.works.timed.state.count, 32, 0);

        /// One thread for each lift of each run tends its lines, and moves its cabin.
        lifts_operate(block 32, independent) OperateLifts<'a> {
            lifts: Lifts<'a>,
            count: u32,
        } => does |operate| Work::each(operate.count, 256, 0);
    }
}
