//! The library, used as another program uses it. The Python package's tests cover it in breadth.

use std::collections::HashSet;

use swarmfloor::{
    Backend, Cell, Config, Length, Planner, PlannerConfig, Progress, SceneName, Simulation, Study,
    StudyConfig,
};

use crate::program::{json, refusal};

#[test]
fn a_simulation_has_the_command_lines_hash_and_state() {
    let folder = tempfile::tempdir().unwrap();
    for scene in ["swarm", "fleet", "boids", "nbody"] {
        let mut config = Config::new(scene.parse().unwrap());
        (config.agents, config.seed, config.backend) = (Some(300), Some(4), Backend::Cpu);
        let mut simulation = Simulation::start(&config).unwrap();
        simulation.step(7).unwrap();
        let (kept, early) = (simulation.device_state(), simulation.state().unwrap());
        simulation.step(18).unwrap();
        let (state, report) = (simulation.state().unwrap(), simulation.report().unwrap());
        drop(simulation);
        assert_eq!(kept.unwrap().to_host().unwrap(), early);

        let mut line =
            format!("run --scene {scene} --agents 300 --seed 4 --steps 25 --backend cpu");
        let saves_state = config.scene != Some(SceneName::Fleet);
        line.extend(saves_state.then_some(" --state-out s.csv"));
        assert_eq!(
            json(folder.path(), &line)["state_hash"],
            report.state_hash()
        );
        if saves_state {
            let mut saved = csv::Reader::from_path(folder.path().join("s.csv")).unwrap();
            let rows: Vec<Vec<f64>> = saved.deserialize().map(Result::unwrap).collect();
            assert_eq!(rows.concat(), state.values(), "{scene}");
        }
    }
}

#[test]
fn an_error_has_the_command_lines_message() {
    let error = Simulation::start(&Config::default().with("cohesoin", 1)).unwrap_err();
    let said = refusal(&std::env::temp_dir(), "run --steps 1 --set cohesoin=1");
    assert_eq!(said, format!("swarmfloor: error: {error}\n"));
}

#[test]
fn a_study_has_the_command_lines_answers() {
    let folder = tempfile::tempdir().unwrap();
    let base = Config::default().with("effort", "fast");
    let mut config = StudyConfig::new(base, [3, 9], Length::Steps(200)).unwrap();
    config.seeds = 2;
    config.vary("turns", [true, false]).unwrap();
    let study = Study::run(&config, folder.path().join("ours"), &Progress::default()).unwrap();
    let line = "sweep --agents 3,9 --steps 200 --seeds 2 --set effort=fast --vary turns=true,false --out theirs";
    let (ours, theirs) = (serde_json::json!(study), json(folder.path(), line));
    assert_eq!(ours["curves"], theirs["curves"]);
    assert_eq!(
        theirs["curves"][1]["points"][1]["tasks_per_hour"]["mean"],
        study.curves()[1].points[1].tasks_per_hour
    );
}

#[test]
fn planned_moves_never_collide_and_serve_every_robot() {
    const SIDE: i64 = 13;
    let is_wall = |[row, column]: Cell| row % 3 == 1 && column % 4 != 0;
    let all = || (0..SIDE * SIDE).map(|cell| [cell / SIDE, cell % SIDE]);
    let blocked: Vec<bool> = all().map(is_wall).collect();
    let mut free: Vec<Cell> = all().filter(|&cell| !is_wall(cell)).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for turns in [false, true] {
        random.shuffle(&mut free);
        let (mut at, mut goals) = (free[..50].to_vec(), free[50..100].to_vec());
        let mut config = PlannerConfig::default();
        config.turns = turns;
        let mut planner = Planner::new(&blocked, SIDE as usize, &at, &config).unwrap();
        let mut served = HashSet::new();
        for _ in 0..600 {
            let next = planner.step(&goals).unwrap();
            let moves: HashSet<_> = at.iter().zip(&next).collect();
            assert_eq!(HashSet::<&Cell>::from_iter(&next).len(), next.len());
            for (robot, (from, to)) in at.iter().zip(&next).enumerate() {
                assert!(
                    free.contains(to) && (from[0] - to[0]).abs() + (from[1] - to[1]).abs() <= 1
                );
                assert!(from == to || !moves.contains(&(to, from)));
                if *to == goals[robot] {
                    served.insert(robot);
                    goals[robot] = free[random.usize(..free.len())];
                }
            }
            at = next;
        }
        assert_eq!(served.len(), at.len());
    }
}
