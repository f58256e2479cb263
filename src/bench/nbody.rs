//! Each N-body force kernel, in interactions per second.

use anyhow::Result;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_sim::nbody::{KIND, VARIANTS, oracle, params};
use swarmfloor_sim::{Setup, Simulation, Source};

use super::measure::{step_ms, step_work};
use super::{Row, Suite, Workload, median_ms};

pub const SUITE: Suite = Suite { name: "nbody", run };

const HEADLINE_COUNT: u32 = 16_384;
const TOLERANCE: f64 = 1e-4;
/// Past this many interactions a step is long enough to be timed alone.
const LONG_STEP: f64 = 1e10;

fn run(device: &Device, workload: &Workload, progress: &Progress) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for count in workload.counts(
        device,
        &[HEADLINE_COUNT, 1 << 16, 1 << 18],
        &[HEADLINE_COUNT],
        1009,
    ) {
        let setup = Setup {
            agents: Some(count),
            ..Setup::new(&KIND, Source::Default)
        };
        let (softening, dt) = (
            setup.params.number(&params::SOFTENING),
            setup.params.number(&params::DT),
        );
        let at_rest = oracle::at_rest(
            Simulation::start(device, setup.clone(), progress)?
                .scene
                .state()?,
        );
        let interactions = f64::from(count).powi(2);
        // The vector variant is the CPU's, and would only waste a GPU's time.
        for variant in VARIANTS
            .available(device)
            .into_iter()
            .filter(|&variant| !device.is_gpu() || variant != "vector")
        {
            progress.stage(format!("nbody: {count}, {variant}"))?;
            let mut setup = setup.clone();
            setup.params.set_text(params::VARIANT.name, variant)?;
            let mut simulation = Simulation::resume(device, setup, &at_rest, progress)?;
            simulation.advance(1)?;
            let row = Row {
                verified: oracle::largest_error(
                    &at_rest,
                    &simulation.scene.state()?,
                    softening,
                    dt,
                    64,
                ) < TOLERANCE,
                floor_workload: count == HEADLINE_COUNT,
                agents: Some(count),
                work: step_work(&mut simulation)?,
                ..Row::new(device, SUITE.name, "all_pairs", variant)
            };
            let ms = if interactions > LONG_STEP || !device.is_gpu() {
                median_ms(&simulation.device().clone(), 5, || simulation.advance(1))?
            } else {
                simulation.advance(3 * Simulation::STEPS_PER_BATCH - 1)?;
                step_ms(&mut simulation, 5)?
            };
            rows.push(row.timed(ms, interactions / 1e9, "G interactions/s"));
        }
    }
    Ok(rows)
}
