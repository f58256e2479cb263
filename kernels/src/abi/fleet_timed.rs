//! Timed motion: planning that counts stops and turns, and the execution that drives its moves.
//!
//! The planner runs a little ahead of the robots. Each of its moves becomes a leg in the robot's
//! queue, with a ticket for the cell that it enters. Lengths are metres and times are seconds,
//! but for the clock's, which are milliseconds.

use bytemuck::{Pod, Zeroable};

use super::common::Drawing;
use super::fleet::{FleetGrid, FleetState, FleetTallies, Planner};
use super::{In, Out, Work};

kernel_module! {
    module fleet_timed("fleet/timed/timed.cu", architecture 61, uses fleet);
    constants {
        /// How often in a step each robot looks ahead.
        TICKS: u32 = 4;
        /// The room in a robot's queue.
        MAX_LEGS: u32 = 32;
        /// What planning can add to a queue before it is held back.
        SPARE_LEGS: u32 = 4;

        /// From one cell to the next; within a cell, between lanes that are out of line; a stay.
        LEG_MOVE: u32 = 0;
        LEG_JOG: u32 = 1;
        LEG_SERVICE: u32 = 2;

        EVENT_NONE: u32 = 0;
        EVENT_RELEASED: u32 = 1;
        EVENT_ASSIGNED: u32 = 2;
        EVENT_PICKED: u32 = 3;
        EVENT_FINISHED: u32 = 4;

        /// What a robot waits for. In a cycle of waits, the last of these gives first.
        WAITS_NOT: u32 = 0;
        WAITS_FOR_TURN: u32 = 1;
        WAITS_BEHIND: u32 = 2;
        WAITS_FOR_GAP: u32 = 3;

        /// Lead times have 2^this bins for each doubling.
        LEAD_BIN_BITS: u32 = 8;
        LEAD_BINS: u32 = 32 << 8;
        NO_STATION: u32 = 0xFFFF_FFFF;

        /// The reasons that a robot has to be in a cabin.
        BOARDS_LIFT: u32 = 1;
        RIDES_LIFT: u32 = 2;
    }
    records {
        /// A cell's part of the roadmap.
        #[derive(Pod, Zeroable)]
        Road {
            /// Where its lane in each direction begins, in floor metres.
            ports: [[f64; 2]; 4],
            /// For each of those lanes, the percent of full speed before and after its split.
            splits: [f32; 4],
            percents: [[u8; 2]; 4],
            can_turn: u32,
            /// Robots get from one wing to another only by lift. Zero where none stops.
            wing: u16,
            /// In a lift's cabin, its landing plus one.
            cabin: u16,
        }

        /// What a type of robot can do.
        #[derive(Pod, Zeroable, PartialEq)]
        Limits {
            /// Empty, and loaded.
            speeds: [f64; 2],
            acceleration: f64,
            quarter_turn: f64,
            /// A robot with this much in its queue gets no more.
            lead: f64,
            /// Shares of a battery: used in a second of work, and gained in one at a charger.
            drain: f64,
            gain: f64,
            charge_at: f64,
            charge_to: f64,
        }

        #[derive(Pod, Zeroable)]
        Leg {
            /// For a service, its seconds.
            length: f64,
            /// For a service that finishes an order, that order's times.
            released: u64,
            due: u64,
            split: f32,
            /// The cell that a move enters, or a service's station.
            place: u32,
            /// The visits to that cell that come before this one, or a service's order.
            ticket: u32,
            /// For a service that finishes an order, the steps that the robot has had it.
            age: u32,
            kind: u8,
            /// The direction that it goes in, and the one that the robot faces.
            way: u8,
            facing: u8,
            activity: u8,
            percents: [u8; 2],
            is_loaded: u8,
            /// What the end of a service is.
            event: u8,
        }

        /// Execution's state: where a robot really is.
        #[derive(Pod, Zeroable, PartialEq)]
        Drive {
            /// Where its first leg begins, and how far along that it is.
            corner: [f64; 2],
            along: f64,
            speed: f64,
            /// On the turn before that leg, or on a service.
            spent: f64,
            /// How far it may go on the leg after those that are cleared.
            leeway: f64,
            /// Where its last leg ends.
            last_corner: [f64; 2],
            /// From 0 to 1.
            battery: f64,
            /// The least time that its legs take, as of the last step.
            backlog: f64,
            /// x, y and heading at the start of the last step and after each of its ticks.
            trail: [[f32; 3]; 5],
            /// Legs are numbered as they are queued: its first, the first that it is not cleared
            /// for, and the one after its last.
            first_leg: u32,
            uncleared: u32,
            end_leg: u32,
            /// The cell that its first leg leaves.
            place: u32,
            facing: u8,
            /// Of its last leg.
            last_facing: u8,
            last_way: u8,
            /// An index into the limits.
            kind: u8,
            activity: u8,
            /// The next visitor may have `place`.
            has_left: u8,
            is_flat: u8,
            is_broken: u8,
            /// What dispatch says of it: it is at a charger, or has nothing to do.
            is_charging: u8,
            is_idle: u8,
            /// It has come to wait at its goal, and gives way to others.
            is_resting: u8,
            /// For so many steps it counts as queueing for a passage that has no way round.
            patience: u8,
            /// Zero, or `BOARDS_LIFT` or `RIDES_LIFT`.
            in_lift: u32,
            unused: u32,
        }

        /// A cell's order of visits (Hönig et al. 2019).
        #[derive(Pod, Zeroable)]
        Visits {
            /// How far its present visitor has gone toward the next cell.
            progress: f64,
            planned: u32,
            over: u32,
            /// The direction of that, plus one; zero while it stays.
            leaving: u32,
            unused: u32,
        }

        /// What a run has counted of its orders and batteries.
        #[derive(Pod, Zeroable)]
        Ledger {
            lead_time_sum: u64,
            released: u64,
            late: u64,
            flat_batteries: u64,
        }

        /// Something that happened to an order.
        #[derive(Pod, Zeroable)]
        Event {
            time: u64,
            kind: u32,
            order: u32,
            /// The robot, or for a generated order's release its two stations.
            subjects: [u32; 2],
        }

        #[derive(Pod, Zeroable)]
        Pose {
            x: f64,
            y: f64,
            /// In radians, anticlockwise from +x.
            heading: f64,
            activity: u64,
        }

        /// Where a robot wants to go in this step.
        #[derive(Pod, Zeroable)]
        Aim {
            /// The robot in its way, plus one.
            blocker: u32,
            priority: u32,
            /// The passage that it is about to enter, the same from its other end, and the one that it is in.
            passage: u32,
            entrance: u32,
            within: u32,
            /// A direction plus one, and the direction after that.
            step: u8,
            onward: u8,
            wait: u8,
            is_at_rest: u8,
            /// What its patience will be, and whether it stands in a queue that will move.
            patience: u16,
            is_queueing: u16,
        }

        /// The loudest requests for a passage in one direction. Zero between steps.
        #[derive(Pod, Zeroable)]
        Convoy {
            inside: u32,
            waiting: u32,
        }

        Queues<'a> {
            planner: Planner<'a>,
            drives: In<'a, Drive>,
            /// Read only where there are lifts.
            roads: In<'a, Road>,
            has_lifts: u32,
            aims: Out<'a, Aim>,
            /// Four for each cell of each run.
            convoys: Out<'a, Convoy>,
            /// What a quarter turn costs with its stop, and a second of waiting, in a plan's units.
            turn_cost: u32,
            second_cost: u32,
        }

        Timed<'a> {
            state: FleetState<'a>,
            grid: FleetGrid<'a>,
            roads: In<'a, Road>,
            limits: In<'a, Limits>,
            drives: Out<'a, Drive>,
            /// `MAX_LEGS` for each robot, as a ring.
            legs: Out<'a, Leg>,
            /// For each cell of each run.
            visits: Out<'a, Visits>,
            ledgers: Out<'a, Ledger>,
            /// The time at the end of the step that is being driven.
            now: Out<'a, u64>,
            /// The least distance between robots' centres.
            pitch: f64,
            step_time: u32,
            /// The log has room for so many events, which is none unless it is wanted.
            event_room: u32,
            event_count: Out<'a, u32>,
            events: Out<'a, Event>,
        }
    }
    kernels {
        /// Planning: ranks each robot's moves, with the stops and turns that they need.
        timed_aim(block 64, independent) TakeAim<'a> {
            queues: Queues<'a>,
        } => does |aim| Work::each(aim.queues.planner.state.count, 300, 0);

        /// Planning: decides which robots drive on, wait and push.
        timed_rank(block 64, independent) RankTimed<'a> {
            queues: Queues<'a>,
        } => does |rank| Work::each(rank.queues.planner.state.count, 120, 0);

        /// Planning: finds robots that would have to move round a full loop all at once.
        timed_find_loops(block 128, independent) FindLoops<'a> {
            planner: Planner<'a>,
        } => does |find| Work::each(find.planner.state.count, 24, 0);

        /// Planning: adds each robot's move to its queue.
        timed_issue(block 128, independent) Issue<'a> {
            queues: Queues<'a>,
            timed: Timed<'a>,
        } => does |issue| Work::each(issue.timed.state.count, 256, 0);

        /// Execution: finds how far each robot is cleared to go. The first tick moves the clocks on.
        timed_look(block 128, independent) Look<'a> {
            timed: Timed<'a>,
            tick: u32,
        } => does |look| Work::each(look.timed.state.count, 128, 0);

        /// Execution: where each robot will be some time into the tick that it has looked ahead for.
        timed_sample(block 64, independent) Sample<'a> {
            timed: Timed<'a>,
            after: f64,
            poses: Out<'a, Pose>,
            first_pose: u32,
        } => does |sample| Work::each(sample.timed.state.count, 400, 60);

        /// Execution: drives each robot for a tick.
        timed_drive(block 64, independent) DriveOn<'a> {
            timed: Timed<'a>,
            tick: u32,
            tallies: FleetTallies<'a>,
            /// `LEAD_BINS` for each run.
            lead_times: Out<'a, u32>,
        } => does |drive| Work::each(drive.timed.state.count, 500, 60);

        timed_draw(block 256, independent) DrawTimed<'a> {
            state: FleetState<'a>,
            drives: In<'a, Drive>,
            drawing: Drawing<'a>,
            /// The age at the top of the colour scale.
            oldest: f32,
        } => does |draw| Work::each(draw.drawing.count, 48, 15);
    }
}
