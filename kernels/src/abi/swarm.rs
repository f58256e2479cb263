//! Agents that shuttle between stations on a floor.

use bytemuck::{Pod, Zeroable};

use super::common::Drawing;
use super::grid::{MovedAgents, SortedAgents};
use super::{Float4, In, Out, Work};

kernel_module! {
    module swarm("swarm/swarm.cu", architecture 61, uses common, uses grid);
    constants {
        SWARM_CONSTANT_BYTES: u32 = 65536;
        /// How far an agent sees, in diameters.
        SIGHT: f32 = 2.0;

        /// An agent's key is its id, then the way it wants to go, then its goal.
        KEY_ID_SHIFT: u32 = 8;
        KEY_HEADING_SHIFT: u32 = 4;
        KEY_HEADINGS: u32 = 16;
        /// Set from a pick-up to the drop-off that then counts as a delivery.
        KEY_LOADED: u32 = 8;
        /// The bits below this one pick a group of stations.
        KEY_TO_DROP_OFF: u32 = 4;
        KEY_GOAL: u32 = 2 * KEY_TO_DROP_OFF - 1;

        /// Directions in the fields are nibbles.
        FIELD_DIRECTIONS: u32 = 16;

        /// A pixel of the ground is one word. Its lowest three bits are one of these kinds.
        GROUND_BLOCKED: u32 = 0;
        /// No station can be reached from here.
        GROUND_STRANDED: u32 = 1;
        /// In a coarse cell that is free all over, where the flow field holds.
        GROUND_OPEN: u32 = 2;
        /// Beside open cells.
        GROUND_MARGIN: u32 = 3;
        /// Far from open cells, where the only way is the way out.
        GROUND_NOOK: u32 = 4;
        /// The way to the open cells, as four bits: east, north, west, south.
        GROUND_WAY_OUT_SHIFT: u32 = 3;
        /// Near a station: the way to it, in the same four bits, which are all set once there.
        GROUND_WAY_IN_SHIFT: u32 = 7;
        GROUND_ARRIVED: u32 = 15;
        /// The flow field of that station, in three bits.
        GROUND_FIELD_SHIFT: u32 = 11;
        /// The one way that a lane forbids, in the same four bits.
        GROUND_FORBIDDEN_SHIFT: u32 = 14;
        /// Percent taken off the speed.
        GROUND_SLOWING_SHIFT: u32 = 25;
        /// In a passage where two agents cannot pass, and within `PASSAGE_LOOK_AHEAD` of one.
        GROUND_IN_PASSAGE: u32 = 1 << 18;
        GROUND_NEAR_PASSAGE: u32 = 1 << 19;

        /// How far along its route an agent looks for a passage, in radii.
        PASSAGE_LOOK_AHEAD: u32 = 12;
        /// A mouth's number is its passage's, then this many bits that count from 1.
        MOUTH_BITS: u32 = 8;
        /// A mouth and a rank fit in a ticket.
        MAX_PASSAGES: u32 = 1 << 17;

        /// The eikonal solver relaxes square tiles of this many cells a side.
        EIKONAL_TILE: u32 = 4;
        /// The travel time of a cell that no route has reached, and the cost of a closed one.
        UNREACHED: f32 = 1e15;
        /// The cost of going against a lane, which is not infinite, as a lane may cover only part
        /// of a cell.
        AGAINST_A_LANE: f32 = 1000.0;
        /// Sampled velocities are integers, with this for the top speed.
        SAMPLED_SPEED: f32 = 64.0;

        SWARM_BY_GOAL: u32 = 0;
        SWARM_BY_SPEED: u32 = 1;
    }
    records {
        /// Walls at full resolution and fields on a coarse grid, both from the bottom row up.
        SwarmFloor<'a> {
            ground: In<'a, u32>,
            /// Per coarse cell, a byte for the push away from walls and a nibble per flow field.
            fields: In<'a, u8>,
            /// For each pixel of a passage, the nearest mouth.
            mouths: In<'a, u32>,
            pixels_per_metre: f32,
            width: u32,
            height: u32,
            cells_per_pixel: f32,
            columns: u32,
            rows: u32,
            bytes_per_cell: u32,
            /// Flow fields to pick-ups, then to drop-offs.
            groups: [u32; 2],
        }

        SwarmRule {
            seed: u64,
            diameter: f32,
            speed: f32,
            dt: f32,
            separation: f32,
            alignment: f32,
            cohesion: f32,
            avoidance: f32,
            wall_push: f32,
            jitter: f32,
            /// The chance that a blocked agent picks another group of stations in one step.
            impatience: f32,
        }

        /// What the agents in one cell of the traffic grid have reported since it was last read.
        #[derive(Pod, Zeroable)]
        TrafficSample {
            agents: u32,
            /// The sum of their velocities, in two's complement.
            velocity: [u32; 2],
        }

        /// A grid whose cells are whole numbers of the fields' cells, and wider than an agent.
        TrafficGrid<'a> {
            samples: Out<'a, TrafficSample>,
            cells_per_metre: f32,
            columns: u32,
            rows: u32,
            /// An agent reports once in this many steps, a power of two.
            interval: u32,
        }

        /// A narrow passage: whose turn it is, and what the agents report in one step.
        #[derive(Default, Pod, Zeroable)]
        Passage {
            /// The best claim to the next turn, and the best applicant for this one, or 0.
            claim: u64,
            applicant: u64,
            /// The agents that have this turn, those of them still outside, and those that move.
            convoy: u32,
            entering: u32,
            moving: u32,
            /// The most agents in a convoy.
            capacity: u32,
            /// The steps for which a mouth stays open while others wait.
            green_time: u32,
            /// The mouth whose turn it is, or 0 for the agents inside that follow `field`.
            mouth: u32,
            /// The flow field that any other agent inside has to follow.
            field: u32,
            /// The id, plus 1, of the agent that may join the convoy in this step.
            invited: u32,
            /// Steps since the turn began, and since its convoy last moved.
            age: u32,
            stalled: u32,
        }

        SwarmPassages<'a> {
            list: Out<'a, Passage>,
            count: u32,
            /// Two words for each agent, by id. A step reads one and writes the other.
            tickets: Out<'a, u32>,
        }

        /// An agent's way to its next station.
        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        Trip {
            /// The steps at which it began, and at which it last came nearer to its goal.
            began: u32,
            progressed: u32,
            /// The least distance to the goal so far, in this flow field, counted from 1.
            nearest: f32,
            field: u32,
        }

        /// Sums over all agents.
        #[derive(Default, Pod, Zeroable)]
        SwarmStats {
            /// Of their speeds along their routes, as shares of `SAMPLED_SPEED`, in two's complement.
            speed: u64,
            /// The steps for which the longest stuck has been, above its pixel.
            longest_stuck: u64,
            stuck: u64,
        }

        /// The eikonal equation of every flow field, on the coarse grid.
        Eikonal<'a> {
            columns: u32,
            rows: u32,
            tile_columns: u32,
            tile_rows: u32,
            fields: u32,
            /// Of leaving each cell to the east, north, west and south.
            costs: Out<'a, Float4>,
            /// Travel times, by cell and then by field.
            times: Out<'a, f32>,
            /// The tiles that have to be relaxed, by tile and then by field.
            active: Out<'a, u32>,
            /// Set by every relaxation that changes a time.
            unsettled: Out<'a, u32>,
        }

        /// What the floor itself says of a coarse cell.
        #[derive(Default, Pod, Zeroable)]
        Terrain {
            /// The time that crossing it takes, 1 on a clear floor; 0 where it is not open.
            crossing: f32,
            /// The travel time that it starts from, if it is a seed of the field `seed_of` - 1.
            seed_time: f32,
            seed_of: u8,
            /// The ways that some lane in it forbids.
            forbidden: u8,
            /// The push away from walls, as in the fields.
            wall: u8,
            /// Which cell of the three by three round it, row by row, has the flow that it follows.
            guide: u8,
        }

        SwarmStep<'a> {
            rule: SwarmRule,
            floor: SwarmFloor<'a>,
            agents: SortedAgents<'a>,
            moved: MovedAgents<'a>,
            /// Then the arrivals at drop-offs of agents that started on their way to one.
            deliveries: Out<'a, u64>,
            traffic: TrafficGrid<'a>,
            passages: SwarmPassages<'a>,
            /// By id.
            trips: Out<'a, Trip>,
        }
    }
    kernels {
        /// A step that reads the fields from constant memory.
        swarm_step_constant(block 128, independent) SwarmStepConstant<'a> {
            step: SwarmStep<'a>,
        } => does |swarm| swarm.step.work();

        /// The same step, reading them from global memory.
        swarm_step_global(block 128, independent) SwarmStepGlobal<'a> {
            step: SwarmStep<'a>,
        } => does |swarm| swarm.step.work();

        /// Decides whose turn it is at each narrow passage.
        swarm_signal(block 128, independent) SwarmSignal<'a> {
            passages: SwarmPassages<'a>,
        } => does |signal| Work::each(signal.passages.count, 112, 0);

        /// Folds the samples into each cell's running mean of density and flux.
        swarm_traffic(block 128, independent) SwarmTraffic<'a> {
            grid: TrafficGrid<'a>,
            /// The share of the cell that agents cover, that times their velocity (the flux), and
            /// the share that they have lately covered without getting anywhere.
            means: Out<'a, Float4>,
            /// The cover that one sample stands for.
            cover: f32,
            /// The weight of the new samples in the first three means, and in the last.
            weight: f32,
            jam_weight: f32,
        } => does |traffic| Work::each(traffic.grid.columns * traffic.grid.rows, 56, 12);

        /// Once the last solution has settled, starts the next from the latest traffic.
        swarm_price(block 128, independent) SwarmPrice<'a> {
            eikonal: Eikonal<'a>,
            terrain: In<'a, Terrain>,
            means: In<'a, Float4>,
            traffic_columns: u32,
            /// Coarse cells along the side of a traffic cell.
            traffic_side: u32,
            congestion: f32,
        } => does |price| Work::each(price.eikonal.cells(), 44 + 4 * price.eikonal.fields, 24);

        /// Relaxes the active tiles of one colour of a chequerboard.
        swarm_relax(block 64, independent) SwarmRelax<'a> {
            eikonal: Eikonal<'a>,
            colour: u32,
        } => does |_, threads| Work::each(threads, 4, 0);

        /// Once a solution has settled, turns it into the bytes that agents read.
        swarm_publish(block 128, independent) SwarmPublish<'a> {
            eikonal: Eikonal<'a>,
            terrain: In<'a, Terrain>,
            fields: Out<'a, u8>,
            bytes_per_cell: u32,
        } => does |publish| {
            let fields = publish.eikonal.fields;
            Work::each(publish.eikonal.cells(), 33 + 4 * fields, 20 * fields)
        };

        /// Follows each agent's progress, and sums up the swarm.
        swarm_stats(block 128, independent) SwarmTally<'a> {
            rule: SwarmRule,
            floor: SwarmFloor<'a>,
            agents: SortedAgents<'a>,
            trips: Out<'a, Trip>,
            terrain: In<'a, Terrain>,
            /// The travel times on an empty floor.
            distances: In<'a, f32>,
            /// An agent that has come no nearer to its goal for this many steps is stuck.
            stuck_after: u32,
            stats: Out<'a, SwarmStats>,
        } => does |tally| Work::each(tally.agents.count, 60, 20);

        swarm_draw(block 256, independent) SwarmDraw<'a> {
            rule: SwarmRule,
            agents: SortedAgents<'a>,
            drawing: Drawing<'a>,
        } => does |draw| Work::each(draw.drawing.count, 36, 35);
    }
}

impl SwarmStep<'_> {
    /// With the agents spread over the whole plan; in a queue they have more neighbours.
    fn work(&self) -> Work {
        let (agents, floor) = (f64::from(self.agents.count), self.floor);
        let sight = f64::from(SIGHT * self.rule.diameter * floor.pixels_per_metre);
        let neighbours =
            agents * std::f64::consts::PI * sight * sight / f64::from(floor.width * floor.height);
        Work::each(agents, 52, 140.0 + 50.0 * neighbours)
    }
}

impl Eikonal<'_> {
    /// Of the coarse grid.
    pub fn cells(&self) -> u32 {
        self.columns * self.rows
    }
}
