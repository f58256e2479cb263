//! A scene's state as a table of doubles, with a row for each agent in the order of their ids.

use bytemuck::{Pod, Zeroable};

use super::common::Instance;
use super::{Float4, In, Out, Work};

kernel_module! {
    module state("state/state.cu", architecture 61, uses common);
    records {
        /// Where a level lies in the ROS map frame.
        #[derive(Pod, Zeroable)]
        MapFrame {
            /// Its left edge, in floor metres.
            left: f64,
            x: f64,
            y: f64,
            yaw: f64,
            cos: f64,
            sin: f64,
        }
    }
    kernels {
        /// Rows of x, y, vx and vy. A key holds its agent's id above `id_shift` bits.
        state_of_particles(block 256, independent) StateOfParticles<'a> {
            states: In<'a, Float4>,
            keys: In<'a, u32>,
            count: u32,
            id_shift: u32,
            frame: MapFrame,
            rows: Out<'a, f64>,
        } => does |state| Work::each(state.count, 52, 14);

        /// Rows of x, y, z, vx, vy, vz and mass.
        state_of_bodies(block 256, independent) StateOfBodies<'a> {
            positions: In<'a, Float4>,
            velocities: In<'a, Float4>,
            count: u32,
            mass_unit: f64,
            rows: Out<'a, f64>,
        } => does |state| Work::each(state.count, 88, 1);

        /// Rows of x, y, heading and state, and then the battery and the level where there are such.
        state_of_robots(block 256, independent) StateOfRobots<'a> {
            /// The robots as they are drawn in two colourings.
            by_activity: In<'a, Instance>,
            by_battery: In<'a, Instance>,
            count: u32,
            has_batteries: u32,
            level_count: u32,
            columns: u32,
            levels: In<'a, MapFrame>,
            rows: Out<'a, f64>,
        } => does |state| Work::each(state.count, 16 + 8 * state.columns, 14);
    }
}

impl MapFrame {
    /// From the x, y and yaw of a floor's corner.
    pub fn at([x, y, yaw]: [f64; 3]) -> Self {
        let (sin, cos) = yaw.sin_cos();
        Self {
            left: 0.0,
            x,
            y,
            yaw,
            cos,
            sin,
        }
    }
}
