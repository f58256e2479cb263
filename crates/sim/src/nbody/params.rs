//! What can be tuned in the N-body scene. G is 1.

use swarmfloor_base::params::Param;

pub(crate) const PRESET: Param = Param::choice("preset", &["collision", "disc", "plummer"])
    .restarts()
    .help("How the bodies start: two galaxies colliding, one disc galaxy, or a Plummer sphere.");
/// Which kernel sums the forces.
pub const VARIANT: Param = Param::choice(
    "variant",
    &["auto", "naive", "tiled", "coarsened", "symmetric", "vector"],
)
.help("The force kernel. On auto, the fastest for the count. The CPU runs naive and vector.");
/// The Plummer softening length.
pub const SOFTENING: Param = Param::number("softening", 0.1, 0.0..=1.0)
    .help("The distance within which gravity stops growing.");
/// The time step.
pub const DT: Param = Param::number("dt", 0.001, 0.000_001..=0.1)
    .logarithmic()
    .help("The time that one step covers.");

/// All of N-body's parameters.
pub const PARAMS: &[Param] = &[PRESET, VARIANT, SOFTENING, DT];
