//! What can be tuned in the N-body scene. G is 1.

use swarmfloor_base::params::Param;

/// How the bodies start.
pub const PRESET: Param = Param::choice("preset", &["collision", "disc", "plummer"])
    .restarts()
    .help("How the bodies start: two galaxies colliding, one disc galaxy, or a Plummer sphere.");
/// Which kernel sums the forces.
pub const VARIANT: Param = Param::choice(
    "variant",
    &["auto", "naive", "tiled", "coarsened", "symmetric", "vector", "tree"],
)
.help("The force kernel. All but tree are exact. On auto, the fastest exact one up to 262,144 bodies on a GPU and 16,384 on the CPU, and then tree. The CPU runs naive, vector and tree.");
/// The tree's trade of accuracy for time.
pub const OPENING_ANGLE: Param = Param::number("opening_angle", 0.33, 0.1..=0.6).help(
    "How large a cell of the tree may look and still pull as one. Smaller is more accurate and slower.",
);
/// The Plummer softening length.
pub const SOFTENING: Param = Param::number("softening", 0.1, 0.0..=1.0)
    .help("The distance within which gravity stops growing.");
/// The time step.
pub const DT: Param = Param::number("dt", 0.001, 0.000_001..=0.1)
    .logarithmic()
    .help("The time that one step covers.");

/// All of N-body's parameters.
pub const PARAMS: &[Param] = &[PRESET, VARIANT, OPENING_ANGLE, SOFTENING, DT];
