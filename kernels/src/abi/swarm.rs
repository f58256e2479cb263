//! Agents that shuttle between stations on a floor.

use super::common::Drawing;
use super::grid::{MovedAgents, SortedAgents};
use super::{In, Out, Work};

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
        GROUND_SLOWING_SHIFT: u32 = 18;

        SWARM_BY_GOAL: u32 = 0;
        SWARM_BY_SPEED: u32 = 1;
    }
    records {
        /// Walls at full resolution and fields on a coarse grid, both from the bottom row up.
        SwarmFloor<'a> {
            ground: In<'a, u32>,
            /// Per coarse cell, a byte for the push away from walls and a nibble per flow field.
            fields: In<'a, u8>,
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

        SwarmStep<'a> {
            rule: SwarmRule,
            floor: SwarmFloor<'a>,
            agents: SortedAgents<'a>,
            moved: MovedAgents<'a>,
            deliveries: Out<'a, u64>,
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
