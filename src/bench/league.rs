//! Whole runs of League of Robot Runners problems: their tasks, against records that the user gives.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_fleet::checks;
use swarmfloor_fleet::engine::{Engine, RunSpec};
use swarmfloor_fleet::params::{EFFORT, FAIR};
use swarmfloor_sim::fleet::{KIND, open_site};
use swarmfloor_sim::{Setup, Simulation, Source};

use super::{Row, Suite, Workload};

pub const SUITE: Suite = Suite {
    name: "league",
    run,
};

/// These steps are checked on the host, and so are not timed.
const CHECKED_STEPS: u32 = 10;

/// The problems to run, and how.
#[derive(Default)]
pub struct Contest {
    pub entries: Vec<Entry>,
    pub seeds: u64,
    /// With `effort` on auto, both fast and best are run.
    pub params: Option<Params>,
}

pub struct Entry {
    pub problem: PathBuf,
    pub steps: u32,
    pub record: Option<u64>,
}

/// What one seed came to.
struct Score {
    tasks: u64,
    oldest_task: u32,
    ms: f64,
    illegal: Option<anyhow::Error>,
}

fn run(device: &Device, workload: &Workload, progress: &Progress) -> Result<Vec<Row>> {
    let (contest, mut rows) = (&workload.contest, Vec::new());
    let counts: Vec<_> = match workload.agents.is_empty() {
        true => vec![None],
        false => workload
            .agents
            .iter()
            .map(|&count| KIND.check_count(count.into()).map(Some))
            .collect::<Result<_>>()?,
    };
    for (entry, &agents) in contest
        .entries
        .iter()
        .flat_map(|entry| counts.iter().map(move |count| (entry, count)))
    {
        let mut setup = Setup {
            agents,
            ..Setup::new(&KIND, Source::File(entry.problem.clone()))
        };
        setup.params = contest.params.clone().unwrap_or(setup.params);
        let efforts = match setup.params.choice(&EFFORT) {
            "auto" => vec!["fast", "best"],
            effort => vec![effort],
        };
        for effort in efforts {
            setup.params.set_text(EFFORT.name, effort)?;
            rows.push(measure(
                &device.fork()?,
                &setup,
                entry,
                contest.seeds,
                progress,
            )?);
        }
    }
    Ok(rows)
}

fn measure(
    device: &Device,
    setup: &Setup,
    entry: &Entry,
    seeds: u64,
    progress: &Progress,
) -> Result<Row> {
    let (site, params) = (open_site(setup, progress)?, &setup.params);
    let (world, robots, approach) = super::fleet::world_for(device, site, setup, progress)?;
    for warning in approach.ignored_settings(world.site(), params) {
        progress.warn(warning);
    }
    let name = entry
        .problem
        .file_stem()
        .unwrap_or_default()
        .display()
        .to_string();
    let variant = approach.search.effort().to_owned()
        + if params.flag(&FAIR) {
            ""
        } else {
            ", fair=false"
        };
    let score = |seed| {
        progress.stage(format!("league: {name}, {variant}, seed {seed}"))?;
        let engine = Engine::new(device, world.clone(), &[RunSpec { robots, seed }], params)?;
        play(device, engine, entry.steps, progress)
    };
    let scores = (1..=seeds).map(score).collect::<Result<Vec<_>>>()?;

    let mean = |of: fn(&Score) -> f64| scores.iter().map(of).sum::<f64>() / scores.len() as f64;
    let tasks = mean(|score| score.tasks as f64);
    let share = entry.record.map(|record| tasks / record as f64);
    let oldest = scores.iter().map(|score| score.oldest_task).max();
    let illegal = scores.iter().find_map(|score| score.illegal.as_ref());
    let of_record = share.map(|share| format!(", {:.1}% of the record", 100.0 * share));
    let note = format!(
        "{tasks:.0} tasks in {} steps{}; the oldest took {} steps",
        entry.steps,
        of_record.unwrap_or_default(),
        oldest.unwrap_or(0)
    );
    let row = Row {
        verified: illegal.is_none(),
        agents: Some(robots),
        workload: Some(format!("{} steps", entry.steps)),
        tasks_finished: Some(tasks),
        share_of_record: share,
        oldest_task: oldest,
        note: illegal.map_or(note, |error| format!("wrong: {error:#}")),
        ..Row::new(device, SUITE.name, &name, &variant)
    };
    Ok(row.timed(
        mean(|score| score.ms),
        f64::from(robots) / 1e6,
        "M agent steps/s",
    ))
}

fn play(device: &Device, mut engine: Engine, steps: u32, progress: &Progress) -> Result<Score> {
    let illegal = checks::checked_steps(&mut engine, CHECKED_STEPS.min(steps - 1)).err();
    let (first, started) = (engine.steps(), Instant::now());
    while engine.steps() < steps {
        let batch = (steps - engine.steps()).min(Simulation::STEPS_PER_BATCH as u32);
        (0..batch).try_for_each(|_| engine.step())?;
        device.synchronize()?;
        progress.advance(engine.steps().into(), steps.into())?;
    }
    let ms = started.elapsed().as_secs_f64() * 1e3 / f64::from(steps - first);
    let stats = engine.stats()?;
    Ok(Score {
        tasks: stats.tasks_finished,
        oldest_task: stats.oldest_ever,
        ms,
        illegal,
    })
}
