//! The fleet: distance tables, and the layers that step robots on a grid.
//!
//! A cell is `row * width + column`, and a place is `row << 16 | column`. Directions and headings
//! count clockwise from east, as seen on the map. A plan holds three bits for each step ahead:
//! 0 to stay, or a direction plus one.

use bytemuck::{Pod, Zeroable};

use super::common::Drawing;
use super::{In, Out, Work};

kernel_module! {
    module fleet("fleet/fleet.cu", architecture 61, uses common);
    constants {
        /// What the guidance charges for a step's drive along an empty lane, or for a quarter turn.
        STEP_COST: u32 = 128;
        /// Distances are summed in full, and then stored in this many parts of a step.
        PARTS_OF_A_STEP: u32 = 4;
        /// An entry is a distance above this many bits, which hold three for each heading: how
        /// much farther it is for a robot that faces that way.
        HEADING_BITS: u32 = 12;
        /// The entry of a cell that cannot reach the target.
        NO_ROUTE: u32 = 0xFFFF_FFFF;
        /// The most robots that one robot can push at once, itself included.
        MAX_CHAIN: u32 = 32;
        /// A claim holds this many bits of the step, so claims are cleared when those wrap.
        CLAIM_STEP_BITS: u32 = 14;
        ROBOT_BITS: u32 = 22;
        /// The most robots of a run that are escorted at once.
        MAX_ESCORTS: u32 = 32;
        LOST: u32 = 0xFE;
        /// The goal, and the goal's place, of a robot that has no task.
        NO_GOAL: u32 = 0xFFFF_FFFF;

        /// A cell's flags: a bit for each direction that may be driven, then these fields.
        /// A bit for each direction whose edge is a bridge: one that lies on no cycle.
        BRIDGE_SHIFT: u32 = 4;
        /// Where the cell is behind a bridge, the way back across it, plus one.
        EXIT_SHIFT: u32 = 8;
        /// Set while no robot may enter the cell.
        CLOSED_SHIFT: u32 = 11;
        /// A bit for each direction from which the cell may be entered.
        ENTRANCE_SHIFT: u32 = 12;
        /// The steps that a robot loses on entering it.
        DELAY_SHIFT: u32 = 16;
        /// A bit for each direction that leads under shelves, where a load may go only to its own place.
        SHELF_SHIFT: u32 = 24;

        TASKS_FROM_STATIONS: u32 = 0;
        TASKS_FROM_LIST: u32 = 1;
        TASKS_ONE_SHOT: u32 = 2;
        TASKS_FROM_POOL: u32 = 3;

        /// What a robot spent its last step on. Turning toward its route counts as driving, and
        /// leaving its route as waiting.
        DRIVING_EMPTY: u32 = 0;
        DRIVING_LOADED: u32 = 1;
        WAITING: u32 = 2;
        DWELLING: u32 = 3;
        /// At home in a one-shot problem, or with no task or no route to its goal.
        PARKED: u32 = 4;
        CHARGING: u32 = 5;
        BROKEN: u32 = 6;
        ACTIVITIES: u32 = 7;

        /// Task times have a bin each up to this many steps; as many wider bins follow.
        EXACT_TASK_BINS: u32 = 1024;
        WIDE_TASK_BIN: u32 = 16;

        /// The most cells of a route, and robots of a queue, that the window is told of.
        MAX_ROUTE: u32 = 2048;
        MAX_QUEUE: u32 = 32;
        NO_ROBOT: u32 = 0xFFFF_FFFF;

        FLEET_BY_ACTIVITY: u32 = 0;
        FLEET_BY_TASK_AGE: u32 = 1;
        FLEET_BY_BATTERY: u32 = 2;
    }
    records {
        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        GridCell {
            flags: u32,
            /// Its index among the free cells.
            rank: u32,
            /// The guidance: what it costs to leave in each direction, or zero where none may.
            costs: [u16; 4],
        }

        FleetGrid<'a> {
            width: u32,
            count: u32,
            cells: In<'a, GridCell>,
            /// On a roadmap a cell's neighbours need not be next to it. These are their places, four to a cell.
            links: In<'a, u32>,
            is_roadmap: u32,
        }

        /// The distances to one target from the cells of a window.
        #[derive(Pod, Zeroable)]
        Field {
            first_entry: u64,
            left: u16,
            top: u16,
            width: u16,
            height: u16,
            target: u32,
            /// The side of the tile whose goals share it.
            tile: u16,
            /// Its routes keep out from under shelves.
            is_loaded: u16,
        }

        /// Level 0 leads to single goals, and each level above to the pivots of larger zones from
        /// farther away. The top level's fields cover the floor and are indexed by rank.
        Heuristic<'a> {
            fields: In<'a, Field>,
            entries: In<'a, u32>,
            /// For each goal, its field on each level.
            goal_fields: In<'a, u32>,
            top_level: u32,
            /// For each level, how many cells outside its tile the level below takes over.
            reaches: In<'a, u32>,
            /// On a roadmap, where turns cost too much for an entry's bits: beside each entry, a
            /// byte for each heading, in units of this cost.
            turnings: In<'a, u32>,
            turn_unit: u32,
        }

        FieldWork<'a> {
            grid: FleetGrid<'a>,
            fields: In<'a, Field>,
            entries: Out<'a, u32>,
            /// Eight words for each cell of a window, for each block.
            scratch: Out<'a, u32>,
            window_cells: u32,
            first_field: u32,
            end_field: u32,
            by_rank: u32,
            turn_cost: u32,
            turnings: Out<'a, u32>,
            turn_unit: u32,
        }

        #[derive(Pod, Zeroable)]
        Span32 {
            first: u32,
            count: u32,
        }

        #[derive(Pod, Zeroable)]
        Goal {
            place: u32,
            station: u32,
        }

        FleetTasks<'a> {
            source: u32,
            /// Of listed tasks.
            count: u32,
            goals: In<'a, Goal>,
            /// Into `items`: each listed task's errands, or each district's pick-ups and drop-offs.
            lists: In<'a, Span32>,
            /// Goals for listed tasks, stations for districts.
            items: In<'a, u32>,
            /// Each station's goals.
            stations: In<'a, Span32>,
            /// For each cell, the district whose stations serve it.
            districts: In<'a, u16>,
            /// In steps, at a pick-up and at a drop-off.
            dwell: [u32; 2],
        }

        /// Demand's state: a task that waits for a robot.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        #[repr(align(16))]
        Order {
            /// How many orders its robot has had before it.
            number: u32,
            /// Zero once it has been taken.
            errands: u32,
            /// Its pick-up and its drop-off, or for a listed task where its errands begin and, if
            /// it is from a pool, its number there.
            stops: [u32; 2],
        }

        /// Dispatch's state: what a robot is working on.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        #[repr(align(16))]
        Job {
            goal: u32,
            goal_place: u32,
            /// The step after which it was given that goal.
            goal_since: u32,
            /// Steps since its task began; in a one-shot problem, since it was last at home.
            age: u32,
            /// The index of its goal within its task.
            errand: u16,
            /// It has reached its goal and is dwelling there.
            served: u8,
            /// Kept only under timed motion.
            is_loaded: u8,
            /// The greatest age that any of its tasks has reached.
            oldest: u32,
            /// The step after the last one that it ended away from its goal.
            home_since: u32,
            /// Makes its far route differ from those of others.
            salt: u32,
            /// Its number is that of the tasks which the robot has finished.
            order: Order,
        }

        /// Planning's state: a robot's next moves, and how it has been getting on.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        #[repr(align(16))]
        Course {
            plan: u64,
            /// Grows by one with each step that does not take it along its route, and else halves.
            delay: u8,
            /// Steps for which it still makes way, and the direction that it must not go back in.
            yielding: u8,
            came_from: u8,
            /// The level of the field that it steers by, or `LOST` if none has a route.
            level: u8,
            /// Its moves off the route since it last stood still or made progress.
            swept: u8,
            /// Steps for which an escort has fixed its plan.
            pinned: u8,
            /// What rollouts have found to suit it: a shift of its priority, and how it breaks ties.
            gene: u16,
            /// A heading to turn to while it has no move planned, plus one. It lasts for a step.
            facing: u8,
            unused: [u8; 7],
            /// The least distance that it has had to its goal, below the level that gave it.
            nearest: u32,
            /// The step at which it came that near.
            advanced_at: u32,
            /// If it is escorted, one more than the step since which it has needed that.
            escorted_since: u32,
            /// The last step at which an escort found no way for it.
            failed_at: u32,
            /// While it is escorted, a place that others must keep off, plus one.
            guarded: u32,
            /// While it is escorted round an edge that no cycle follows: that edge's cell, above
            /// its direction, plus one.
            bypassed: u32,
        }

        /// Execution's state: where a robot is.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        #[repr(align(16))]
        Motion {
            place: u32,
            previous_place: u32,
            run: u16,
            /// Steps for which it must stand still.
            hold: u16,
            heading: u8,
            previous_heading: u8,
            activity: u8,
            /// It may begin to dwell, since no other robot has been promised its cell.
            may_stay: u8,
        }

        /// What planning asks of execution for one step.
        #[derive(Pod, Zeroable)]
        #[repr(align(4))]
        Action {
            /// The heading to have after the step, and whether to drive that way.
            heading: u8,
            drives: u8,
            /// What the step counts as, unless the robot is held.
            activity: u8,
            may_stay: u8,
        }

        /// What other robots need to know of one while a step is planned.
        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        Intent {
            place: u32,
            /// Robots of lower priority than this may not change its plan.
            lock: u32,
            priority: u32,
            plan: u32,
        }

        /// What ranking finds out about a robot's route, for the rest of the step.
        #[derive(Pod, Zeroable)]
        #[repr(align(4))]
        Bearing {
            /// Its plan loses nothing and needs only a last move, so it need not rank the others.
            is_cruising: u8,
            /// The first move of that plan.
            first_move: u8,
            /// The last move of its best plan, if it holds all of that plan but this move.
            extension: u8,
            /// Nothing is in the way of that move.
            is_extended: u8,
        }

        /// What a search of the best effort needs to know of a robot during one step.
        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        Trip {
            place: u32,
            /// What its plan loses against having the floor to itself.
            loss: i32,
            /// What that loss counts in the sum. Zero if its plan is fixed.
            weight: u16,
            heading: u8,
            /// Steps for which it must stand still.
            hold: u8,
            /// How many of its next goals are known, and a bit for each that it dwells at.
            legs: u8,
            dwells: u8,
            /// Those goals, and the levels of the fields that lead there.
            levels: [u8; 2],
            goals: [u32; 2],
            goal_places: [u32; 2],
        }

        /// The planner's settings that follow from how crowded the floor is.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        Habits {
            /// Unless the rule has one.
            wait_cost: u32,
            /// A robot that has been delayed this much looks for a loop that can rotate.
            delay_before_loops: u32,
            /// The steps without progress that earn an escort: at a bridge, and elsewhere.
            stall_before_escort: [u32; 2],
            /// The most robots that are escorted at once.
            escorts: u32,
            /// An escort lasts to the goal, and not just until progress away from a bridge.
            escorts_to_goal: u32,
            /// Robots that stall are left to themselves, unless the rule is to be fair.
            escorts_only_if_fair: u32,
            /// Of every thousand robots, those that get tasks of a pool unless the rule is to be fair.
            working: u32,
        }

        /// One of the independent runs in a batch.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        Run {
            seed: u64,
            tasks_finished: u64,
            first_robot: u32,
            robots: u32,
            /// The number of the robot that has needed an escort for longest, plus one, and the
            /// step at which it became that.
            first_escorted: u32,
            first_since: u32,
            /// Only that robot's escort may plan moves.
            is_frozen: u32,
            habits: Habits,
            /// Its part of the pool, and how many tasks have been revealed.
            first_slot: u32,
            slots: u32,
            revealed: u32,
        }

        /// All that a step hands to the next.
        FleetState<'a> {
            count: u32,
            clock: Out<'a, u32>,
            runs: Out<'a, Run>,
            orders: Out<'a, Order>,
            jobs: Out<'a, Job>,
            courses: Out<'a, Course>,
            motions: Out<'a, Motion>,
        }

        FleetRule {
            /// How many steps a plan covers.
            horizon: u32,
            /// The reservations that a cell has room for: more than `horizon`.
            reservation_steps: u32,
            /// The step ahead at which plans begin: zero, unless only a window's end is planned.
            first_step: u32,
            /// No robot may starve.
            is_fair: u32,
            turns: u32,
            /// The room for each robot's options.
            options: u32,
            /// In quarter steps; zero leaves it to each run's habits.
            wait_cost: u32,
            /// How many robots one search may visit.
            search: u32,
            /// The steps that the first escort may go without progress before its run is frozen.
            escort_patience: u32,
            /// Goals are homes to stay at.
            one_shot: u32,
            /// In steps, at a task's first errand and at its others.
            dwell: [u32; 2],
        }

        /// Planning's view of a step. Its own arrays are worked out afresh from the state.
        Planner<'a> {
            state: FleetState<'a>,
            rule: FleetRule,
            grid: FleetGrid<'a>,
            heuristic: Heuristic<'a>,
            intents: Out<'a, Intent>,
            bearings: Out<'a, Bearing>,
            /// Each robot's plans, best first: the cost above the plan. All ones ends the list.
            options: Out<'a, u32>,
            /// For each cell of each run, who is there now and after each step ahead, plus one.
            reservations: Out<'a, u32>,
            /// For each cell of each run, the strongest bid to change who passes through it.
            claims: Out<'a, u64>,
            /// The plans that each robot proposes to change, link by link: robot, then plan.
            chains: Out<'a, u32>,
            /// The length of each robot's proposal, or a mark that it has none to make.
            proposals: Out<'a, u8>,
            /// For each run, `MAX_ESCORTS` bids for an escort.
            nominees: Out<'a, u64>,
        }

        /// Counters for studies.
        FleetTallies<'a> {
            /// Steps by activity, then by robot.
            activity: Out<'a, u32>,
            /// For each cell of each run: entries, and steps spent waiting.
            cells: Out<'a, u32>,
            /// For each station of each run: visits, and steps spent dwelling.
            stations: Out<'a, u32>,
            station_count: u32,
            task_times: Out<'a, u32>,
        }

        /// Every layer's state of one robot.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        Robot {
            job: Job,
            course: Course,
            motion: Motion,
        }

        /// The robot under the pointer, and the lengths of the followed one's route and queue.
        #[derive(Pod, Zeroable)]
        Inspection {
            hovered: u32,
            route: u32,
            queue: u32,
        }

        /// The whole fleet at one moment.
        #[derive(Pod, Zeroable)]
        FleetStats {
            tasks_finished: u64,
            /// The longest time without progress, above the place of the robot that has had it.
            most_stuck: u64,
            step: u32,
            by_activity: [u32; 7],
            oldest_open: u32,
            oldest_ever: u32,
            away: u32,
            lost: u32,
            lost_place: u32,
            stuck: u32,
        }
    }
    kernels {
        /// One thread solves one field after another.
        fleet_fields_serial(block 1, independent) FieldsSerial<'a> {
            work: FieldWork<'a>,
        } => does |fields| fields.work.work();

        /// One block solves one field after another.
        fleet_fields(block 128, cooperative) FieldsByBlock<'a> {
            work: FieldWork<'a>,
        } => does |fields| fields.work.work();

        /// The same for large windows, of which there are few.
        fleet_fields_wide(block 1024, cooperative) FieldsByWideBlock<'a> {
            work: FieldWork<'a>,
        } => does |fields| fields.work.work();

        /// Demand: releases an order in place of each that has been taken.
        fleet_release(block 256, independent) Release<'a> {
            state: FleetState<'a>,
            grid: FleetGrid<'a>,
            tasks: FleetTasks<'a>,
        } => does |release| Work::each(release.state.count, 4, 0);

        /// Dispatch: gives each robot that has no job its waiting order.
        fleet_employ(block 256, independent) Employ<'a> {
            state: FleetState<'a>,
            tasks: FleetTasks<'a>,
        } => does |employ| Work::each(employ.state.count, 4, 0);

        /// Dispatch: starts dwells, counts what is finished and gives out the next goals.
        fleet_assign(block 256, independent) Assign<'a> {
            state: FleetState<'a>,
            tasks: FleetTasks<'a>,
            tallies: FleetTallies<'a>,
        } => does |assign| Work::each(assign.state.count, 36, 0);

        /// Planning: reserves the plans that robots take into a step, and measures their progress.
        fleet_book(block 256, independent) Book<'a> {
            planner: Planner<'a>,
        } => does |book| Work::each(book.planner.state.count, 104 + 4 * book.planner.rule.horizon, 0);

        /// Planning: one thread for each run clears the way for robots that make no progress.
        fleet_escort(block 1, independent) Escort<'a> {
            planner: Planner<'a>,
            /// For each cell of each run, a byte that is zero between launches, and two words.
            marks: Out<'a, u8>,
            lists: Out<'a, u32>,
        } => does |_, runs| Work::each(runs, 8 * MAX_ESCORTS, 0);

        /// Planning: ranks the plans that each robot could have.
        fleet_rank(block 64, independent) Rank<'a> {
            planner: Planner<'a>,
            /// Also those of cruising robots, which a search by one thread ranks if it needs them.
            lists_all: u32,
        } => does |rank| Work::each(rank.planner.state.count, 105 + 4 * rank.planner.rule.options, 0);

        /// Planning: finds the robots that can add a last move to their plans, pushing nobody.
        fleet_follow(block 128, independent) Follow<'a> {
            planner: Planner<'a>,
        } => does |follow| Work::each(follow.planner.state.count, 32, 0);

        /// Planning: adds those moves.
        fleet_extend(block 128, independent) Extend<'a> {
            planner: Planner<'a>,
        } => does |extend| Work::each(extend.planner.state.count, 40, 0);

        /// Planning: each unsatisfied robot looks for a chain of pushes, and claims its cells.
        fleet_propose_serial(block 64, independent) Propose<'a> {
            planner: Planner<'a>,
            round: u32,
        } => does |round| round.planner.round_work();

        /// The same, with a warp for each search.
        fleet_propose(block 128, cooperative) ProposeByWarp<'a> {
            planner: Planner<'a>,
            round: u32,
            robots_per_warp: u32,
        } => does |round| round.planner.round_work();

        /// Planning: chains that won all their cells replace their robots' plans.
        fleet_commit(block 128, independent) Commit<'a> {
            planner: Planner<'a>,
            round: u32,
        } => does |round| round.planner.round_work();

        /// Planning: takes the first action off each plan.
        fleet_decide(block 256, independent) Decide<'a> {
            planner: Planner<'a>,
            /// The search has left each plan in its robot's course, and not in its intent.
            is_in_course: u32,
            actions: Out<'a, Action>,
        } => does |decide| Work::each(decide.planner.state.count, 64 + 4 * decide.planner.rule.horizon, 0);

        /// Execution: carries out all actions in lockstep, and moves the clock on.
        fleet_move(block 256, independent) Move<'a> {
            state: FleetState<'a>,
            grid: FleetGrid<'a>,
            actions: In<'a, Action>,
            tallies: FleetTallies<'a>,
        } => does |step| Work::each(step.state.count, 56, 0);

        fleet_census(block 64, independent) CountFleet<'a> {
            state: FleetState<'a>,
            stats: Out<'a, FleetStats>,
            threads: u32,
            /// A robot that has made no progress for this many steps is stuck.
            patience: u32,
        } => does |count| Work::each(count.state.count, 22, 0);

        /// Writes each robot's number on its cell.
        fleet_locate(block 256, independent) Locate<'a> {
            grid: FleetGrid<'a>,
            state: FleetState<'a>,
            occupants: Out<'a, u32>,
        } => does |locate| Work::each(locate.state.count, 8, 0);

        fleet_inspect(block 1, independent) Inspect<'a> {
            grid: FleetGrid<'a>,
            heuristic: Heuristic<'a>,
            state: FleetState<'a>,
            occupants: In<'a, u32>,
            turns: u32,
            followed: u32,
            /// In cells from the top left, and how far from there to look.
            pointer: [f32; 2],
            reach: f32,
            blend: f32,
            found: Out<'a, Inspection>,
            route: Out<'a, u32>,
            queue: Out<'a, u32>,
            /// The robots of the queue, and after room for them all, the one under the pointer.
            seen: Out<'a, Robot>,
        } => does |_| Work::each(1, 2 * size_of::<Robot>() as u32, 0);

        fleet_draw(block 256, independent) FleetDraw<'a> {
            motions: In<'a, Motion>,
            jobs: In<'a, Job>,
            drawing: Drawing<'a>,
            cell_size: f32,
            /// The grid's top left corner, in floor metres.
            left: f32,
            top: f32,
            /// The age at the top of the colour scale.
            oldest: f32,
        } => does |draw| Work::each(draw.drawing.count, 28, 15);
    }
}

impl FieldWork<'_> {
    fn work(&self) -> Work {
        let fields = f64::from(self.end_field - self.first_field);
        Work::each(fields * f64::from(self.window_cells), 12, 0)
    }
}

impl Planner<'_> {
    /// A round in which every robot is content with its plan only reads that it is.
    fn round_work(&self) -> Work {
        Work::each(self.state.count, 1, 0)
    }
}
