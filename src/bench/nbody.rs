//! Each exact N-body kernel in interactions per second, and the tree at a stated error.

use anyhow::Result;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_sim::nbody::{KIND, TREE, VARIANTS, max_interactive_bodies, oracle, params};
use swarmfloor_sim::{Setup, Simulation, Source};

use super::measure::{step_ms, step_work, worth_timing};
use super::{Row, Suite, Workload, median_ms};

pub const SUITE: Suite = Suite { name: "nbody", run };

const HEADLINE_COUNT: u32 = 16_384;
const TOLERANCE: f64 = 1e-4;
/// Past this many interactions a step is long enough to be timed alone.
const LONG_STEP: f64 = 1e10;

/// The tree's RMS error on this many bodies must stay within this.
const TREE_SAMPLE: usize = 4096;
const TREE_TOLERANCE: f64 = 1e-3;
const TREE_SOFTENING: &str = "0.01";

fn run(device: &Device, workload: &Workload, progress: &Progress) -> Result<Vec<Row>> {
    let mut rows = all_pairs(device, workload, progress)?;
    let headline: &[u32] = if device.is_gpu() {
        &[1 << 20, 1 << 23]
    } else {
        &[1 << 16]
    };
    for count in workload.counts(device, headline, headline, 1009) {
        rows.push(Row {
            floor_workload: count == headline[0],
            ..tree(device, count, progress)?
        });
    }
    Ok(rows)
}

fn tree(device: &Device, count: u32, progress: &Progress) -> Result<Row> {
    progress.stage(format!("nbody: {count}, {TREE}"))?;
    let mut setup = Setup {
        agents: Some(count),
        ..Setup::new(&KIND, Source::Default)
    };
    setup.params.set_text(params::PRESET.name, "plummer")?;
    setup.params.set_text(params::VARIANT.name, TREE)?;
    setup
        .params
        .set_text(params::SOFTENING.name, TREE_SOFTENING)?;
    let [softening, dt] = [&params::SOFTENING, &params::DT].map(|param| setup.params.number(param));
    let mut simulation = Simulation::start(device, setup, progress)?;
    let before = simulation.scene.state()?;
    simulation.advance(1)?;
    let error = oracle::rms_error(
        &before,
        &simulation.scene.state()?,
        softening,
        dt,
        TREE_SAMPLE,
    );
    let bytes = simulation.device().used_bytes() / u64::from(count);
    let row = Row {
        verified: error <= TREE_TOLERANCE,
        agents: Some(count),
        work: step_work(&mut simulation)?,
        note: format!("force error {error:.1e}, {bytes} bytes a body"),
        ..Row::new(device, SUITE.name, "plummer", TREE)
    };
    simulation.advance(Simulation::STEPS_PER_BATCH - 1)?;
    Ok(row.timed(
        step_ms(&mut simulation, 3)?,
        f64::from(count) / 1e6,
        "M body steps/s",
    ))
}

fn all_pairs(device: &Device, workload: &Workload, progress: &Progress) -> Result<Vec<Row>> {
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
        let mut exact = setup.params.clone();
        exact.set_text(params::VARIANT.name, "naive")?;
        if count > max_interactive_bodies(device, &exact) {
            rows.push(Row {
                agents: Some(count),
                note: "a step would take over 20 s".to_owned(),
                ..Row::new(device, SUITE.name, "all_pairs", "any")
            });
            continue;
        }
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
        for variant in worth_timing(device, VARIANTS.available(device)).filter(|&name| name != TREE)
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
