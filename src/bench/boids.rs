//! Boids from a uniform start, and again once flocks have formed.

use anyhow::Result;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_sim::boids::{KIND, VARIANTS, oracle, params};
use swarmfloor_sim::{Setup, Simulation, Source};

use super::measure::{step_ms, step_work, worth_timing};
use super::{Row, Suite, Workload};

pub const SUITE: Suite = Suite { name: "boids", run };

const HEADLINE_COUNT: u32 = 16_384;
/// The oracle looks at all other boids for each that it checks.
const ORACLE_PAIRS: usize = 200_000_000;
const TOLERANCE: f64 = 1e-4;

fn run(device: &Device, workload: &Workload, progress: &Progress) -> Result<Vec<Row>> {
    let flocked_at = if workload.quick { 100 } else { 2000 };
    let mut rows = Vec::new();
    for count in workload.counts(
        device,
        &[HEADLINE_COUNT, 1 << 20, 1 << 24],
        &[HEADLINE_COUNT],
        1000,
    ) {
        for variant in worth_timing(device, VARIANTS.available(device)) {
            let mut setup = Setup {
                agents: Some(count),
                ..Setup::new(&KIND, Source::Default)
            };
            setup.params.set_text(params::VARIANT.name, variant)?;
            let mut simulation = Simulation::start(device, setup, progress)?;
            for (case, first_timed) in [("uniform", 10), ("flocked", flocked_at)] {
                progress.stage(format!("boids: {count}, {case}, {variant}"))?;
                simulation.advance(first_timed - 1 - simulation.steps())?;
                let row = Row {
                    verified: next_step_is_right(&mut simulation)?,
                    floor_workload: count == HEADLINE_COUNT && case == "uniform",
                    agents: Some(count),
                    work: step_work(&mut simulation)?,
                    ..Row::new(device, SUITE.name, case, variant)
                };
                rows.push(row.timed(
                    step_ms(&mut simulation, 5)?,
                    f64::from(count) / 1e6,
                    "M boid steps/s",
                ));
            }
        }
    }
    Ok(rows)
}

fn next_step_is_right(simulation: &mut Simulation) -> Result<bool> {
    let count = simulation.scene.agents();
    let before = simulation.scene.state()?;
    simulation.advance(1)?;
    let rule = params::rule(&simulation.setup().params, count);
    let sample = (ORACLE_PAIRS / count as usize).clamp(8, 1000);
    Ok(oracle::largest_error(&rule, &before, &simulation.scene.state()?, sample) < TOLERANCE)
}
