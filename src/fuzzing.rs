//! What `.fuzz/run` does with each of `tests/samples/`: read it, and use what was read.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use swarmfloor_base::files;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::BackendName;
use swarmfloor_control::{Action, Remote};
use swarmfloor_fleet::params::{FLEET_SIZE, LANE_COST, WAREHOUSE};
use swarmfloor_map::mapf;
use swarmfloor_map::survey::Survey;
use swarmfloor_orders::{LocationFile, OrderFile};
use swarmfloor_scenario as scenario;
use swarmfloor_sim::state::State;
use swarmfloor_sim::{SceneKind, Setup, Simulation, Source, boids, fleet, lab, nbody, swarm};
use swarmfloor_study::{Folder, Shard, Sizes, Varied};

use crate::bench::compare::Comparison;
use crate::nsight;

/// More would only make each try slower.
const AGENTS: u32 = 4;
const STEPS: u64 = 2;

/// `folder` is a copy of the samples, in which `sample` may hold anything. Only a panic is a fault.
pub fn exercise(folder: &Path, sample: &str) -> Result<()> {
    let (path, progress) = (folder.join(sample), Progress::default());
    let text = || files::read_text(&path, files::MIB);
    let on = |kind: &'static SceneKind, file: &str| {
        let source = kind.uses_floor.then(|| Source::File(folder.join(file)));
        Setup::new(kind, source.unwrap_or_default())
    };
    // A scene takes a thousand times as long as these readers, so only some of their inputs get one.
    let seldom = || {
        let is_chosen = xxhash_rust::xxh3::xxh3_64(&fs::read(&path)?).is_multiple_of(64);
        ensure!(is_chosen || cfg!(test), "it was only read");
        Ok(())
    };
    let from_state = |kind| Setup {
        state_in: Some(path.clone()),
        ..on(kind, "hall.png")
    };
    match sample.split(['.', '/']).next().unwrap_or_default() {
        "hall" => {
            if mapf::is_problem(&path) {
                mapf::read_problem(&path, None, &progress)?;
                seldom()?;
            }
            let plan = on(&swarm::KIND, sample);
            let floor = plan.floor(&progress)?;
            Survey::new(&floor, plan.body())?.warning();
            // Once it is a floor its format no longer matters, and scenes slow the search down.
            if floor.provenance.is_building {
                let floor = Some(floor);
                return run(Setup { floor, ..plan }.in_scene(&fleet::KIND)).map(drop);
            }
            if !matches!(sample, "hall.png" | "hall.yaml" | "hall.map" | "hall.scen") {
                return Ok(());
            }
            let floor = Some(floor);
            let plan = Setup { floor, ..plan };
            run(plan.clone().in_scene(&fleet::KIND)).and(run(plan).map(drop))
        }
        "league" => {
            mapf::read_problem(&folder.join("league.json"), None, &progress)?;
            seldom()?;
            run(on(&fleet::KIND, "league.json")).map(drop)
        }
        "scenario" | "recording" => {
            let simulation = run(scenario::open(&path, |_| &swarm::KIND)?)?;
            let saved = folder.join("saved.toml");
            scenario::save(&saved, simulation.setup())?;
            scenario::open(&saved, |_| &swarm::KIND).expect("what was saved opens");
            Ok(())
        }
        "orders" | "locations" => {
            let file = OrderFile {
                path: folder.join("orders.csv"),
                locations: Some(LocationFile {
                    path: folder.join("locations.csv"),
                    ..LocationFile::default()
                }),
                ..OrderFile::default()
            };
            file.read(&progress)?;
            seldom()?;
            run(Setup {
                order_file: Some(file),
                ..scenario::open(&folder.join("scenario.work.toml"), |_| &fleet::KIND)?
            })
            .map(drop)
        }
        "state" => {
            State::read(&path, boids::KIND.state_columns, boids::KIND.max_agents)?;
            seldom()?;
            let runs = [&swarm::KIND, &boids::KIND, &nbody::KIND].map(|kind| run(from_state(kind)));
            runs.into_iter().try_for_each(|run| run.map(drop))
        }
        "settings" => {
            let text = text()?;
            let mut words = text.split_whitespace();
            let kind = SceneKind::named(words.next().unwrap_or_default())?;
            let mut setup = on(kind, "hall.png");
            for (name, value) in words.filter_map(|word| word.split_once('=')) {
                setup.params.set_text(name, value)?;
            }
            run(setup).map(drop)
        }
        "options" => text()?.lines().try_for_each(|line| {
            let (option, value) = line.split_once(' ').context("it has no value")?;
            match option {
                "--agents" => value.parse::<Sizes>().map(drop),
                "--vary" => value.parse::<Varied>().map(drop),
                "--shard" => value.parse::<Shard>().map(drop),
                _ => swarmfloor_control::parse_address(value).map(drop),
            }
        }),
        "lines" => {
            let setup = Setup::new(&boids::KIND, Source::Default);
            let actions = Remote::default().hear(&fs::read(&path)?, &setup);
            seldom()?;
            let mut simulation = run(setup)?;
            for action in actions {
                if let Action::Set(name, value) = action {
                    simulation.set(name, value)?;
                }
            }
            step(&mut simulation)
        }
        "study" => {
            let study = Folder::open(&folder.join("study"))?;
            let outcomes = study.outcomes(&progress)?;
            study.report(&outcomes)?;
            let first = outcomes.first().context("it has no run")?;
            study.setup_of(first.key, None).map(drop)
        }
        "bench" => {
            let comparison = Comparison::read(&[path.clone(), path])?;
            comparison.mean_speedup(1).map(drop).context("no time")
        }
        "ncu" => {
            let report = nsight::ncu::read_report("kernel", &text()?, "")?;
            report
                .map(|report| drop(report.lines()))
                .context("it has no table")
        }
        _ => bail!("{sample} is not a sample"),
    }
}

fn run(mut setup: Setup) -> Result<Simulation> {
    let is_large = setup.kind.name == lab::KIND.name
        || setup.params.integer(&FLEET_SIZE) > 100
        || setup.params.choice(&WAREHOUSE) == "generated";
    ensure!(!is_large, "it asks for too much work");
    if setup.kind.name == fleet::KIND.name {
        // Wearing lanes in takes a hundred times as long as all the rest.
        setup.params.set_text(LANE_COST.name, "1")?;
    } else if setup.state_in.is_none() {
        setup.agents.get_or_insert(AGENTS);
    }
    setup.agents = setup.agents.map(|agents| agents.min(AGENTS));
    let device = BackendName::Cpu.open()?;
    let mut simulation = Simulation::start(&device, setup, &Progress::default())?;
    step(&mut simulation)?;
    Ok(simulation)
}

fn step(simulation: &mut Simulation) -> Result<()> {
    Remote::default().advance(simulation, STEPS)?;
    simulation.report()?;
    if !simulation.setup().kind.state_columns.is_empty() {
        let values = simulation.scene.state()?.values;
        assert!(values.iter().all(|value| value.is_finite()), "{values:?}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One that is refused would leave the fuzzer with only the refusal to explore.
    #[test]
    fn every_sample_is_read_and_used() {
        let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
        let copy = tempfile::tempdir().unwrap();
        let mut names = Vec::new();
        for folder in ["", "study/", "study/runs/"] {
            fs::create_dir_all(copy.path().join(folder)).unwrap();
            for entry in fs::read_dir(samples.join(folder)).unwrap() {
                let name = format!("{folder}{}", entry.unwrap().file_name().display());
                if samples.join(&name).is_file() {
                    fs::copy(samples.join(&name), copy.path().join(&name)).unwrap();
                    names.push(name);
                }
            }
        }
        names.retain(|name| {
            !name.contains('/') && name != "README.md" || name == "study/study.json"
        });
        assert!(names.len() > 20);
        for name in names {
            exercise(copy.path(), &name).unwrap_or_else(|error| panic!("{name}: {error:#}"));
        }
    }
}
