//! The fleet: every back end must drive every robot along the same path.

use std::collections::HashMap;
use std::fs;

use anyhow::{Result, ensure};
use swarmfloor_compute::Device;
use swarmfloor_fleet::params;
use swarmfloor_sim::Setup;
use swarmfloor_sim::fleet::KIND;

use super::{Against, Trial};

/// The CPU repeats every search of the best effort.
const MAX_SEARCHED_ROBOTS: u32 = 100;

pub fn check(trial: &mut Trial<'_>) -> Result<()> {
    let name = params::TURNS.name;
    // The last floor is so full that it is planned by rollouts.
    let cases = [
        ("true", "fast", None),
        ("false", "fast", None),
        ("true", "best", Some("20")),
        ("true", "best", Some("80")),
    ];
    for (turns, effort, fill) in cases {
        let of_best = fill.map(|fill| format!(", effort=best, {fill}% full"));
        trial.begin(format!("{name}={turns}{}", of_best.unwrap_or_default()))?;
        let mut setup = Trial::setup(&KIND, trial.scale.robots, (name, turns))?;
        setup.params.set_text("warehouse", trial.scale.warehouse)?;
        setup.params.set_text(params::EFFORT.name, effort)?;
        if let Some(fill) = fill {
            setup.agents = Some(trial.scale.robots.min(MAX_SEARCHED_ROBOTS));
            for (name, value) in [
                ("warehouse", "generated"),
                ("floor_fill", fill),
                ("best_rounds", "3"),
            ] {
                setup.params.set_text(name, value)?;
            }
        }
        // Writing paths waits for every step, so the usual run, in graphs, is compared as well.
        let usual = trial.run_twice(setup)?;
        let (found, _) = paths(trial, trial.device, usual.setup())?;
        let (expected, expected_hash) = paths(trial, trial.cpu, usual.setup())?;
        let (hash, tasks) = (
            usual.scene.state_hash()?,
            &usual.scene.results()?["tasks_finished"],
        );
        let note = format!("every path; {tasks} tasks, state {hash:016x}");
        trial.exactly(
            Against::Cpu,
            found == expected && hash == expected_hash,
            note,
        );
        match judge(&found) {
            Ok(()) => trial.exactly(
                Against::Rules,
                true,
                "no robot jumps, collides or swaps places",
            ),
            Err(broken) => trial.exactly(Against::Rules, false, broken.to_string()),
        }
    }
    check_timed(trial)
}

/// Timed motion has doubles, which no back end may fuse.
fn check_timed(trial: &mut Trial<'_>) -> Result<()> {
    for order_rate in ["0", "20000"] {
        trial.begin(format!("motion=timed, order_rate={order_rate}"))?;
        let mut setup = Trial::setup(&KIND, trial.scale.robots, (params::ROBOT.name, "tote"))?;
        setup.params.set_text("warehouse", trial.scale.warehouse)?;
        setup.params.set_text(params::ORDER_RATE.name, order_rate)?;
        let found = trial.run_twice(setup)?;
        let expected = trial.run_on(trial.cpu, found.setup().clone())?;
        let hash = found.scene.state_hash()?;
        trial.exactly(
            Against::Cpu,
            hash == expected.scene.state_hash()?,
            format!("state {hash:016x}"),
        );
    }
    Ok(())
}

/// What `--paths F.txt` writes, and the final state's hash.
fn paths(trial: &Trial<'_>, device: &Device, setup: &Setup) -> Result<(String, u64)> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("paths.txt");
    let mut simulation = trial.run_on(
        device,
        Setup {
            paths: Some(file.clone()),
            ..setup.clone()
        },
    )?;
    simulation.scene.finish()?;
    Ok((fs::read_to_string(file)?, simulation.scene.state_hash()?))
}

/// The error is the first rule that the paths break.
pub(super) fn judge(paths: &str) -> Result<()> {
    let mut before: Vec<[u32; 2]> = Vec::new();
    for (step, line) in paths.lines().enumerate() {
        let numbers = line
            .split([':', '(', ',', ')'])
            .skip(1)
            .filter(|word| !word.is_empty());
        let numbers = numbers.map(str::parse).collect::<Result<Vec<u32>, _>>()?;
        let now = numbers.as_chunks().0;
        let owners: HashMap<[u32; 2], usize> = now.iter().copied().zip(0..).collect();
        ensure!(
            owners.len() == now.len(),
            "two robots share a cell at step {step}"
        );
        for (robot, (from, to)) in before.iter().zip(now).enumerate() {
            ensure!(
                from[0].abs_diff(to[0]) + from[1].abs_diff(to[1]) <= 1,
                "robot {robot} jumps at step {step}"
            );
            let swaps = owners
                .get(from)
                .is_some_and(|&other| other != robot && before[other] == *to);
            ensure!(!swaps, "robot {robot} swaps places at step {step}");
        }
        before = now.to_vec();
    }
    ensure!(!before.is_empty(), "there are no paths");
    Ok(())
}
