//! The fleet as a scene: edits, a live size, and following a robot.

use swarmfloor_base::params::Value;
use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};
use swarmfloor_fleet::checks::checked_steps;
use swarmfloor_kernels::abi::fleet::WAITING;

use super::*;
use crate::Source;
use crate::testing::{setup, start};

#[test]
fn edits_and_a_live_fleet_size_lose_no_robot() {
    let floor = |rows: &[&str]| Floor::from_text(rows, 1.0);
    let open = floor(&["P........D"; 6]);
    let walled = floor(&[
        "P...##...D",
        "P...##...D",
        "P...##...D",
        "P...##...D",
        "P........D",
        "P........D",
    ]);
    let setup = Setup {
        source: Source::BuiltIn(0),
        floor: Some(Arc::new(open)),
        ..setup(&KIND, 30, &[])
    };
    let mut simulation = start(&cpu(), setup);
    simulation.advance(20).unwrap();
    let mut edit = |floor: Floor| {
        let job = simulation.scene.floor_job(Arc::new(floor)).unwrap();
        simulation.adopt_floor(job(&Progress::default())?)
    };
    edit(walled).unwrap();
    assert!(format!("{:#}", edit(floor(&["P........D"])).unwrap_err()).contains("too little room"));
    for robots in [36, 5, 0] {
        simulation
            .set("fleet_size", Value::Integer(robots))
            .unwrap();
        assert_eq!(
            i64::from(simulation.scene.agents()),
            if robots == 0 { 30 } else { robots }
        );
        let scene: &mut dyn std::any::Any = &mut *simulation.scene;
        let engine = &mut scene.downcast_mut::<Fleet>().unwrap().engine;
        let places = engine
            .robots()
            .unwrap()
            .into_iter()
            .map(|robot| column_and_row(robot.motion.place));
        assert_eq!(
            places
                .filter(|&[x, y]| (4..6).contains(&x) && y < 4)
                .count(),
            0
        );
        let before = engine.stats().unwrap().tasks_finished;
        checked_steps(engine, 150).unwrap();
        assert!(engine.stats().unwrap().tasks_finished > before);
    }
    assert!(simulation.set("fleet_size", Value::Integer(53)).is_err());
}

fn routes_end_at_goals_and_blockers_stand_on_them(device: &Device) {
    let mut simulation = start(
        device,
        setup(
            &KIND,
            80,
            &[("warehouse", "generated"), ("floor_fill", "40")],
        ),
    );
    simulation.advance(60).unwrap();
    let fleet = Fleet::of(&simulation).unwrap();
    let (grid, robots) = (&fleet.site().grid, fleet.engine.robots().unwrap());
    let centre = |robot: &Robot| grid.centre(grid.cell(robot.motion.place)).map(f64::from);
    let (mut kept, mut blocked) = (None, 0);
    for (id, robot) in (0..).zip(&robots) {
        let [x, y] = centre(robot);
        let pointer = Some(([x + 0.3 * grid.cell_size, y], 2.0 * grid.cell_size));
        let found = fleet
            .inspect(
                &mut kept,
                Question {
                    pointer,
                    followed: Some(id),
                    blend: 1.0,
                },
            )
            .unwrap();
        assert_eq!(found.hovered.unwrap().id, id);
        let path: Vec<_> = [[x, y]].into_iter().chain(found.route).collect();
        assert_eq!(path.last(), Some(&found.queue[0].goal));
        for pair in path.windows(2) {
            let length = (pair[0][0] - pair[1][0]).abs() + (pair[0][1] - pair[1][1]).abs();
            assert!((length - grid.cell_size).abs() < 1e-4);
        }
        let ahead = robots
            .iter()
            .position(|other| path.get(1) == Some(&centre(other)));
        let blocker = ahead.filter(|_| u32::from(robot.motion.activity) == WAITING);
        assert_eq!(found.queue.get(1).map(|other| other.id as usize), blocker);
        blocked += usize::from(blocker.is_some());
    }
    assert!(blocked > 0);
}

on_cpu_and_gpu!(routes_end_at_goals_and_blockers_stand_on_them);

#[test]
fn the_hourly_rate_counts_each_step_at_its_own_length() {
    let settings = [
        ("warehouse", "generated"),
        ("turns", "false"),
        ("robot_width", "1"),
    ];
    let mut simulation = start(&cpu(), setup(&KIND, 20, &settings));
    simulation.advance(200).unwrap();
    simulation.set("speed", Value::Number(0.25)).unwrap();
    simulation.advance(100).unwrap();
    let results = simulation.report().unwrap().results;
    let tasks = results["tasks_finished"].as_f64().unwrap();
    assert!(tasks > 0.0);
    // 200 steps of a second and 100 of four are a sixth of an hour.
    assert_eq!(results["tasks_per_hour"], 6.0 * tasks);
}

#[test]
fn the_throughput_readout_carries_on_across_an_edit() {
    let mut simulation = start(&cpu(), setup(&KIND, 100, &[("warehouse", "generated")]));
    let throughput = |simulation: &mut Simulation| {
        let value = |readout| match readout {
            Readout::Number {
                label: "Throughput",
                value,
                ..
            } => Some(value),
            _ => None,
        };
        simulation
            .readouts()
            .unwrap()
            .into_iter()
            .find_map(value)
            .unwrap()
    };
    let mut before = 0.0;
    for _ in 0..60 {
        simulation.advance(5).unwrap();
        before = throughput(&mut simulation);
    }
    let floor = simulation.scene.stage().floor.unwrap();
    let job = simulation.scene.floor_job(floor).unwrap();
    simulation
        .adopt_floor(job(&Progress::default()).unwrap())
        .unwrap();
    let after = throughput(&mut simulation);
    assert!(
        before > 0.0 && (after / before - 1.0).abs() < 0.1,
        "{before} and {after}"
    );
}
