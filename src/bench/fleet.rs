//! The fleet's step, in lockstep with and without turns and in timed motion, and the time that its routing tables take.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use swarmfloor_base::files::MIB;
use swarmfloor_base::params::Value;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{Device, Timings};
use swarmfloor_fleet::engine::{Engine, RunSpec};
use swarmfloor_fleet::site::Site;
use swarmfloor_fleet::world::World;
use swarmfloor_fleet::{Approach, checks, params};
use swarmfloor_sim::fleet::KIND;
use swarmfloor_sim::{Setup, Simulation, Source};

use super::{Row, Suite, Workload, median_ms};

pub const SUITE: Suite = Suite { name: "fleet", run };

const HEADLINE_COUNT: u32 = 10_000;
const TIMED_COUNT: u32 = 1000;
/// Robots' moves that are checked on the host before a fleet is timed.
const CHECKED_MOVES: u32 = 5_000_000;
const MIN_CHECKED_STEPS: u32 = 10;

fn run(device: &Device, workload: &Workload, progress: &Progress) -> Result<Vec<Row>> {
    // A file sets its own fleet's size, unless one is asked for.
    let counts = if workload.source != Source::Default && workload.agents.is_empty() {
        vec![None]
    } else {
        let counts = workload.counts(device, &[HEADLINE_COUNT, 1_000_000], &[HEADLINE_COUNT], 100);
        let checked = |count: u32| KIND.check_count(count.into()).map(Some);
        counts.into_iter().map(checked).collect::<Result<_>>()?
    };
    let mut rows = Vec::new();
    for agents in counts {
        for (variant, turns) in [("no turns", false), ("turns", true)] {
            let mut setup = Setup {
                agents,
                ..Setup::new(&KIND, workload.source.clone())
            };
            setup.params.set(params::TURNS.name, Value::Flag(turns))?;
            setup.params.set_text(params::EFFORT.name, "fast")?;
            rows.extend(measure(
                &device.fork()?,
                &setup,
                variant,
                workload,
                progress,
            )?);
        }
    }
    if workload.source == Source::Default && workload.agents.is_empty() {
        let mut setup = Setup {
            agents: Some(if workload.quick { 100 } else { TIMED_COUNT }),
            ..Setup::new(&KIND, Source::Default)
        };
        for (name, value) in [
            ("robot", "tote"),
            ("warehouse", "generated"),
            ("floor_fill", "5"),
        ] {
            setup.params.set_text(name, value)?;
        }
        rows.extend(measure(
            &device.fork()?,
            &setup,
            "timed",
            workload,
            progress,
        )?);
    }
    Ok(rows)
}

/// For a setup's fleet on a site, with its size and the approach that suits it.
pub(super) fn world_for(
    device: &Device,
    site: Site,
    setup: &Setup,
    progress: &Progress,
) -> Result<(Arc<World>, u32, Approach)> {
    let robots = setup.agents.unwrap_or_else(|| site.usual_robots());
    site.ensure_room(robots)?;
    let approach = Approach::of(&site, robots, &setup.params, progress)?;
    let world = World::new(device, site.into(), approach, &setup.params, progress)?;
    Ok((world.into(), robots, approach))
}

fn measure(
    device: &Device,
    setup: &Setup,
    variant: &str,
    workload: &Workload,
    progress: &Progress,
) -> Result<[Row; 2]> {
    let site = swarmfloor_sim::fleet::open_site(setup, progress)?;
    let size = format!("{}×{} cells", site.grid.width, site.grid.height);
    let started = Instant::now();
    let (world, robots, _) = world_for(device, site, setup, progress)?;
    let tables_ms = started.elapsed().as_secs_f64() * 1e3;

    progress.stage(format!("fleet: {robots}, {variant}"))?;
    let spec = RunSpec {
        robots,
        seed: setup.seed,
    };
    let mut engine = Engine::new(device, world.clone(), &[spec], &setup.params)?;
    // Crowds take a while to form, and steps are slower in them.
    let warm_up = if workload.quick { 50 } else { 500 };
    let checked = (CHECKED_MOVES / robots).clamp(MIN_CHECKED_STEPS, warm_up);
    (checked..warm_up).try_for_each(|_| engine.step())?;
    let illegal = checks::checked_steps(&mut engine, checked).err();
    let before = engine.stats()?;
    let batch = Simulation::STEPS_PER_BATCH;
    let batch_ms = median_ms(device, if workload.quick { 3 } else { 20 }, || {
        (0..batch).try_for_each(|_| engine.step())
    })?;
    let after = engine.stats()?;
    let throughput =
        (after.tasks_finished - before.tasks_finished) as f64 / f64::from(after.step - before.step);

    let mut timings = Timings::default();
    timings.sample(device, || engine.step())?;
    device.synchronize()?;
    timings.collect()?;

    let row = |case, note| Row {
        verified: illegal.is_none() && after.lost == 0,
        floor_workload: robots == HEADLINE_COUNT,
        agents: Some(robots),
        workload: Some(workload.floor_name()),
        note: illegal
            .as_ref()
            .map_or(note, |error| format!("wrong: {error:#}")),
        ..Row::new(device, SUITE.name, case, variant)
    };
    let step = Row {
        work: timings.work(),
        ..row("step", format!("{size}, {throughput:.1} tasks a step"))
    };
    let tables = row(
        "routing_tables",
        format!(
            "{} goals, {} MiB",
            world.site().goals.len(),
            world.table_bytes().div_ceil(MIB)
        ),
    );
    Ok([
        step.timed(
            batch_ms / batch as f64,
            f64::from(robots) / 1e6,
            "M agent steps/s",
        ),
        Row {
            ms: Some(tables_ms),
            ..tables
        },
    ])
}
