//! What can be tuned in the swarm.

use swarmfloor_base::params::{Param, Params};
use swarmfloor_kernels::abi::swarm::SwarmRule;

const SPEED: Param = Param::number("speed", 1.5, 0.1..=10.0)
    .unit("m/s")
    .help("The top speed of an agent.");
const SEPARATION: Param = Param::number("separation", 1.9, 0.0..=4.0).help(
    "How hard an agent keeps its distance. Even at 0, agents do not pass through each other.",
);
const ALIGNMENT: Param = Param::number("alignment", 0.25, 0.0..=1.0)
    .help("How much an agent matches the velocity of neighbours with the same goal.");
const COHESION: Param = Param::number("cohesion", 0.1, 0.0..=1.5)
    .help("How hard an agent steers toward neighbours with the same goal.");
const AVOIDANCE: Param = Param::number("avoidance", 2.6, 0.0..=5.0)
    .help("How hard an agent swerves from those that come toward it or cross its way.");
const WALL_PUSH: Param = Param::number("wall_push", 0.15, 0.0..=2.0)
    .help("How hard the potential field pushes agents away from walls.");
const JITTER: Param = Param::number("jitter", 0.45, 0.0..=2.0)
    .help("How much a blocked agent fidgets, which frees jams.");
const PATIENCE: Param = Param::number("patience", 400.0, 10.0..=1e6)
    .logarithmic()
    .unit("steps")
    .help("How long a blocked agent waits, on average, before it tries another station.");
pub(crate) const CONGESTION: Param = Param::number("congestion", 1.0, 0.0..=4.0)
    .help("How much crowds and oncoming traffic count in routes. At 0, routes are the shortest.");
pub(crate) const RADIUS: Param = Param::number("radius", 0.0, 0.0005..=5.0)
    .automatic()
    .logarithmic()
    .restarts()
    .unit("m")
    .help("The size of an agent. On auto, the agents cover 10% of the reachable floor.");
pub(crate) const FLOW_MEMORY: Param = Param::choice("flow_memory", &["auto", "constant", "global"])
    .help("Where the kernel reads the fields. Fields too large for constant memory are always in global memory.");

pub(crate) const PARAMS: &[Param] = &[
    SPEED,
    CONGESTION,
    SEPARATION,
    ALIGNMENT,
    COHESION,
    AVOIDANCE,
    WALL_PUSH,
    JITTER,
    PATIENCE,
    RADIUS,
    FLOW_MEMORY,
];

/// The longest step, in radii. Below 1 no agent can cross a wall, and well below it none meets
/// another that it has not seen.
pub(crate) const STRIDE: f32 = 0.5;

pub(crate) fn rule(params: &Params, radius: f32, seed: u64) -> SwarmRule {
    let speed = params.float(&SPEED);
    SwarmRule {
        seed,
        diameter: 2.0 * radius,
        speed,
        dt: STRIDE * radius / speed,
        separation: params.float(&SEPARATION),
        alignment: params.float(&ALIGNMENT),
        cohesion: params.float(&COHESION),
        avoidance: params.float(&AVOIDANCE),
        wall_push: params.float(&WALL_PUSH),
        jitter: params.float(&JITTER),
        impatience: params.float(&PATIENCE).recip(),
    }
}
