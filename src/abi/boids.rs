//! Boids in a box with reflecting walls.

use super::common::Drawing;
use super::grid::{MovedAgents, SortedAgents};

kernel_module! {
    module boids("boids/boids.cu", architecture 61, uses common, uses grid);
    constants {
        BOIDS_BY_HEADING: u32 = 0;
        BOIDS_BY_SPEED: u32 = 1;
    }
    records {
        BoidsRule {
            side: f32,
            radius: f32,
            softening: f32,
            separation: f32,
            alignment: f32,
            cohesion: f32,
            dt: f32,
            min_speed: f32,
            max_speed: f32,
            pointer: [f32; 2],
            pointer_reach: f32,
            /// Toward the pointer; negative repels.
            pointer_pull: f32,
        }
    }
    kernels {
        /// One thread per boid, reading the rows of cells around it.
        boids_step(block 128, independent) BoidsStep<'a> {
            rule: BoidsRule,
            agents: SortedAgents<'a>,
            moved: MovedAgents<'a>,
        }

        boids_draw(block 256, independent) BoidsDraw<'a> {
            rule: BoidsRule,
            agents: SortedAgents<'a>,
            drawing: Drawing<'a>,
            /// The density at the top of the colour scale.
            densest: f32,
        }
    }
}
