//! The fleet: routing tables, and robots that plan a few steps ahead on a grid.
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
        /// What a move along a lane costs in the tables, and so does a quarter turn.
        STEP_COST: u32 = 4;
        /// A field's entry for a cell that cannot reach its target.
        NO_ROUTE: u32 = 0xFFFF;
        /// Each level's tiles are this power of two wider than those of the level below.
        LEVEL_SHIFT: u32 = 2;
        /// The most robots that one robot can push at once, itself included.
        MAX_CHAIN: u32 = 32;
        /// A claim holds this many bits of the step, so claims are cleared when those wrap.
        CLAIM_STEP_BITS: u32 = 15;
        ROBOT_BITS: u32 = 22;

        /// A cell's cell_flags: a bit for each direction that may be driven, then these fields.
        /// Where the cell is behind a bridge of the grid, the way back across it, plus one.
        EXIT_SHIFT: u32 = 4;
        /// The steps that a robot loses on entering it.
        DELAY_SHIFT: u32 = 8;
        /// The district whose stations serve it.
        DISTRICT_SHIFT: u32 = 16;

        TASKS_FROM_STATIONS: u32 = 0;
        TASKS_FROM_LIST: u32 = 1;
        TASKS_ONE_SHOT: u32 = 2;

        /// What a robot spent its last step on. Turning toward its route counts as driving, and
        /// leaving its route as waiting.
        DRIVING_EMPTY: u32 = 0;
        DRIVING_LOADED: u32 = 1;
        WAITING: u32 = 2;
        DWELLING: u32 = 3;
        /// At home in a one-shot problem, or with no route to its goal.
        PARKED: u32 = 4;
        ACTIVITIES: u32 = 5;

        /// Task times have a bin each up to this many steps; as many wider bins follow.
        EXACT_TASK_BINS: u32 = 1024;
        WIDE_TASK_BIN: u32 = 16;

        /// The most cells of a route, and robots of a queue, that the window is told of.
        MAX_ROUTE: u32 = 2048;
        MAX_QUEUE: u32 = 32;
        NO_ROBOT: u32 = 0xFFFF_FFFF;

        FLEET_BY_ACTIVITY: u32 = 0;
        FLEET_BY_TASK_AGE: u32 = 1;
    }
    records {
        FleetGrid<'a> {
            width: u32,
            cells: u32,
            cell_flags: In<'a, u32>,
            /// Each free cell's index among the free cells.
            ranks: In<'a, u32>,
        }

        /// The way to one zone from the cells of a window. An entry holds four bits for each
        /// direction: how much worse it is to leave that way than the best way.
        #[derive(Pod, Zeroable)]
        Field {
            first_entry: u64,
            left: u16,
            top: u16,
            width: u16,
            height: u16,
            first_target: u32,
            targets: u32,
        }

        /// Level 0 leads to single goals, and each level above to larger zones from farther away.
        /// The top level's fields cover the floor and are indexed by rank.
        Heuristic<'a> {
            fields: In<'a, Field>,
            entries: In<'a, u16>,
            /// For each goal, its field on each level.
            goal_fields: In<'a, u32>,
            top_level: u32,
            /// A level takes over this many of its tiles outside the tile of the level above.
            reach: u32,
        }

        FieldWork<'a> {
            grid: FleetGrid<'a>,
            /// A byte for each direction out of a cell; zero where there is no way.
            costs: In<'a, u32>,
            fields: In<'a, Field>,
            targets: In<'a, u32>,
            entries: Out<'a, u16>,
            /// Eight words for each cell of a window, for each block.
            scratch: Out<'a, u32>,
            window_cells: u32,
            first_field: u32,
            end_field: u32,
            by_rank: u32,
            turn_cost: u32,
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
            /// In steps, at a pick-up and at a drop-off.
            dwell: [u32; 2],
        }

        #[derive(Pod, Zeroable, PartialEq, Eq)]
        #[repr(align(16))]
        Robot {
            place: u32,
            goal: u32,
            goal_place: u32,
            run: u32,
            /// Steps since its task began; in a one-shot problem, since it was last at home.
            age: u32,
            plan: u16,
            /// Steps for which it must stand still.
            hold: u16,
            heading: u8,
            level: u8,
            activity: u8,
            /// It has reached its goal and is dwelling there.
            served: u8,
            /// Grows by one with each step that does not take it along its route, and else halves.
            delay: u16,
            /// Steps for which it still has to make way.
            yielding: u8,
            /// How often it has been pushed off its one-shot goal since it last made way.
            displaced: u8,
            previous_place: u32,
            previous_heading: u8,
            /// There is no route from where it is to its goal.
            lost: u8,
            /// The index of its goal within its task.
            errand: u16,
            tasks_done: u32,
            /// The greatest age that any of its tasks has reached.
            oldest: u32,
            /// The step after the last one that it ended away from its goal.
            home_since: u32,
            /// The step at which it was last nearer its goal than ever before.
            advanced_at: u32,
            /// How much farther from its goal it is than it was then.
            setback: u16,
            /// Its moves off the route since it last stood still or made up its setback.
            swept: u16,
            /// While it makes way, the priority that it has borrowed and the direction to go in.
            yield_request: u32,
        }

        /// What other robots need to know of one while a step is planned.
        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        Intent {
            place: u32,
            /// Robots of lower priority than this may not change its plan.
            lock: u32,
            priority: u32,
            /// Its current option: the cost above the plan.
            choice: u32,
        }

        /// One of the independent runs in a batch.
        #[derive(Pod, Zeroable, PartialEq, Eq)]
        Run {
            seed: u64,
            tasks_finished: u64,
            first_robot: u32,
            robots: u32,
        }

        FleetRule {
            /// How many steps a plan covers.
            horizon: u32,
            turns: u32,
            /// The room for each robot's options.
            options: u32,
            wait_cost: u32,
            /// How many robots one search may visit.
            search: u32,

        }

        FleetState<'a> {
            count: u32,
            rule: FleetRule,
            grid: FleetGrid<'a>,
            clock: Out<'a, u32>,
            runs: Out<'a, Run>,
            robots: Out<'a, Robot>,
            intents: Out<'a, Intent>,
            /// Each robot's plans, best first: the cost above the plan. All ones ends the list.
            options: Out<'a, u32>,
            /// For each cell of each run, who is there now and after each of three steps, plus one.
            reservations: Out<'a, u32>,
            /// For each cell of each run, the strongest bid to change who passes through it.
            claims: Out<'a, u64>,
            /// The plans that each robot proposes to change, link by link: robot, then option.
            chains: Out<'a, u32>,
            /// The length of each robot's proposal, or a mark that it has none to make.
            proposals: Out<'a, u8>,
            /// For each robot, the strongest demand in this step that it make way.
            yield_requests: Out<'a, u32>,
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
            by_activity: [u32; 5],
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

        /// Gives robots from `first` on the goal of the errand that they are on.
        fleet_assign(block 128, independent) Assign<'a> {
            state: FleetState<'a>,
            tasks: FleetTasks<'a>,
            first: u32,
        } => does |assign| Work::each(assign.state.count - assign.first, 32, 0);

        /// Ranks the plans that each robot could have.
        fleet_rank(block 64, independent) Rank<'a> {
            state: FleetState<'a>,
            heuristic: Heuristic<'a>,
            tasks: FleetTasks<'a>,
        } => does |rank| Work::each(rank.state.count, ROBOT_BYTES + 23 + 4 * rank.state.rule.options, 0);

        /// Each unsatisfied robot looks for a chain of pushes, and claims its cells.
        fleet_propose_serial(block 64, independent) Propose<'a> {
            state: FleetState<'a>,
            round: u32,
        } => does |round| round.state.round_work();

        /// The same, with a warp for each search.
        fleet_propose(block 128, cooperative) ProposeByWarp<'a> {
            state: FleetState<'a>,
            round: u32,
            robots_per_warp: u32,
        } => does |round| round.state.round_work();

        /// Chains that won all their cells replace their robots' plans.
        fleet_commit(block 128, independent) Commit<'a> {
            state: FleetState<'a>,
            round: u32,
        } => does |round| round.state.round_work();

        /// Takes the first step of each plan, and keeps the books.
        fleet_move(block 128, independent) Move<'a> {
            state: FleetState<'a>,
            heuristic: Heuristic<'a>,
            tasks: FleetTasks<'a>,
            tallies: FleetTallies<'a>,
        } => does |step| Work::each(step.state.count, 2 * ROBOT_BYTES + 22 + 4 * step.state.rule.horizon, 0);

        /// Books the plans that robots take into the next step, and moves the clock on.
        fleet_book(block 256, independent) Book<'a> {
            state: FleetState<'a>,
            steps: u32,
        } => does |book| Work::each(book.state.count, 14 + 4 * book.state.rule.horizon, 0);

        fleet_census(block 64, independent) CountFleet<'a> {
            state: FleetState<'a>,
            stats: Out<'a, FleetStats>,
            threads: u32,
            /// A robot that has made no progress for this many steps is stuck.
            patience: u32,
        } => does |stats| Work::each(stats.state.count, 22, 0);

        /// Writes each robot's number on its cell.
        fleet_locate(block 256, independent) Locate<'a> {
            grid: FleetGrid<'a>,
            robots: In<'a, Robot>,
            count: u32,
            occupants: Out<'a, u32>,
        } => does |locate| Work::each(locate.count, 8, 0);

        fleet_inspect(block 1, independent) Inspect<'a> {
            grid: FleetGrid<'a>,
            heuristic: Heuristic<'a>,
            robots: In<'a, Robot>,
            count: u32,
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
        } => does |_| Work::each(1, 2 * ROBOT_BYTES, 0);

        fleet_draw(block 256, independent) FleetDraw<'a> {
            robots: In<'a, Robot>,
            drawing: Drawing<'a>,
            cell_size: f32,
            /// The floor's height in metres.
            top: f32,
            /// The age at the top of the colour scale.
            oldest: f32,
        } => does |draw| Work::each(draw.drawing.count, 28, 15);
    }
}

const ROBOT_BYTES: u32 = size_of::<Robot>() as u32;

impl FieldWork<'_> {
    fn work(&self) -> Work {
        let fields = f64::from(self.end_field - self.first_field);
        Work::each(fields * f64::from(self.window_cells), 6, 0)
    }
}

impl FleetState<'_> {
    /// A round in which every robot is content with its plan only reads that it is.
    fn round_work(&self) -> Work {
        Work::each(self.count, 1, 0)
    }
}
