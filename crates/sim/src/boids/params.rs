//! The constants of the boids rule. The defaults are the benchmark workload.

use std::f64::consts::PI;

use swarmfloor_base::params::{Param, Params};
use swarmfloor_kernels::abi::boids::BoidsRule;

const SEPARATION: Param = Param::number("separation", 0.1, 0.0..=0.5)
    .help("How hard a boid steers away from close neighbours.");
const ALIGNMENT: Param = Param::number("alignment", 1.0, 0.0..=5.0)
    .help("How quickly a boid matches its neighbours' mean velocity.");
const COHESION: Param = Param::number("cohesion", 0.5, 0.0..=5.0)
    .help("How hard a boid steers toward its neighbours' centre.");
const RADIUS: Param = Param::number("radius", 1.0, 0.1..=4.0)
    .help("How far a boid sees. Every boid within it counts.");
const NEIGHBOURS: Param = Param::number("neighbours", 30.0, 1.0..=300.0)
    .logarithmic()
    .help("Boids within a distance of 1 of each, when spread evenly. It sets the size of the box.");
const SOFTENING: Param = Param::number("softening", 0.01, 0.0001..=1.0)
    .logarithmic()
    .help("Added to the squared distance, so that separation stays finite.");
const MIN_SPEED: Param = Param::number("min_speed", 0.5, 0.0..=10.0)
    .help("The slowest that a boid flies, unless max_speed is lower.");
const MAX_SPEED: Param =
    Param::number("max_speed", 2.0, 0.1..=10.0).help("The fastest that a boid flies.");
const DT: Param = Param::number("dt", 0.05, 0.001..=0.2)
    .logarithmic()
    .unit("s")
    .help("The time that one step covers.");
pub(crate) const POINTER_FORCE: Param = Param::number("pointer_force", 12.0, 0.0..=50.0)
    .help("How hard the pointer attracts or repels.");

/// Which kernel steps them.
pub const VARIANT: Param = Param::choice(
    "variant",
    &["auto", "simple", "chords", "teams", "pairs", "vector"],
)
.help("The step kernel. On auto, the fastest for the count. The CPU runs all but teams.");

/// All of the boids' parameters.
pub const PARAMS: &[Param] = &[
    SEPARATION,
    ALIGNMENT,
    COHESION,
    RADIUS,
    NEIGHBOURS,
    MIN_SPEED,
    MAX_SPEED,
    SOFTENING,
    DT,
    POINTER_FORCE,
    VARIANT,
];

/// The parameters in the kernels' terms.
pub fn rule(params: &Params, boids: u32) -> BoidsRule {
    BoidsRule {
        side: (f64::from(boids) * PI / params.number(&NEIGHBOURS)).sqrt() as f32,
        radius: params.float(&RADIUS),
        softening: params.float(&SOFTENING),
        separation: params.float(&SEPARATION),
        alignment: params.float(&ALIGNMENT),
        cohesion: params.float(&COHESION),
        dt: params.float(&DT),
        min_speed: params.float(&MIN_SPEED),
        max_speed: params.float(&MAX_SPEED),
        pointer: [0.0; 2],
        pointer_reach: 1.0,
        pointer_pull: 0.0,
    }
}
