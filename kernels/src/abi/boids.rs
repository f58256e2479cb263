//! Boids in a box with reflecting walls.

use super::Work;
use super::common::Drawing;
use super::grid::{MovedAgents, SortedAgents};

kernel_module! {
    module boids("boids/boids.cu", architecture 61, uses common, uses grid);
    constants {
        BOIDS_TEAM: u32 = 4;
        BOIDS_LANES: u32 = 8;
        /// Rows are higher than the radius of sight by this share, more than any rounding of a
        /// row's number, so that three rows hold every neighbour.
        BOIDS_ROW_SLACK: f32 = 0.004;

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

        BoidsStep<'a> {
            rule: BoidsRule,
            agents: SortedAgents<'a>,
            moved: MovedAgents<'a>,
        }
    }
    kernels {
        /// A thread per boid, reading every cell around it: the reference.
        boids_simple(block 128, independent) BoidsSimple<'a> {
            step: BoidsStep<'a>,
        } => does |boids| boids.step.work();

        /// A thread per boid, reading only the chords of its circle of sight, four boids at a time.
        boids_chords(block 256, independent) BoidsChords<'a> {
            step: BoidsStep<'a>,
        } => does |boids| boids.step.work();

        /// The same for two boids to a thread, which share their loads and part of their sums.
        boids_pairs(block 128, independent) BoidsPairs<'a> {
            step: BoidsStep<'a>,
        } => does |boids| boids.step.work();

        /// The same for `BOIDS_LANES` boids, in the lanes of the CPU's vector registers.
        boids_vector(block 16, independent) BoidsVector<'a> {
            step: BoidsStep<'a>,
        } => does |boids| boids.step.work();

        /// The chords with several threads to a boid, for counts that would leave a GPU idle.
        boids_teams(block 128, cooperative) BoidsTeams<'a> {
            step: BoidsStep<'a>,
        } => does |boids| boids.step.work();

        boids_draw(block 256, independent) BoidsDraw<'a> {
            rule: BoidsRule,
            agents: SortedAgents<'a>,
            drawing: Drawing<'a>,
            /// The density at the top of the colour scale.
            densest: f32,
        } => does |draw| Work::each(draw.drawing.count, 32, 25);
    }
}

impl BoidsStep<'_> {
    /// At the mean density; flocks that have formed have more neighbours.
    fn work(&self) -> Work {
        let (boids, sight) = (
            f64::from(self.agents.count),
            f64::from(self.rule.radius / self.rule.side),
        );
        let neighbours = boids * std::f64::consts::PI * sight * sight;
        Work::each(boids, 40, 30.0 + 16.0 * neighbours)
    }
}
