//! No collisions, no gridlock, no starvation, and the same bits everywhere.

use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu, on_every_device};

use super::super::engine::PATIENCE;
use super::super::{hash_of, troubles};
use super::*;

on_cpu_and_gpu!(
    moves_are_legal_from_one_robot_to_a_full_floor,
    narrow_floors_keep_working,
    no_robot_is_swept_down_an_aisle,
    one_shot_robots_sort_themselves_in_passages,
    a_run_in_a_batch_is_the_run_alone,
);
on_every_device!(every_device_gives_the_same_paths);

fn moves_are_legal_from_one_robot_to_a_full_floor(device: &Device) {
    let modes = [
        WITH_AND_WITHOUT_TURNS[0],
        WITH_AND_WITHOUT_TURNS[1],
        ("turns", "false"),
    ];
    for seed in 0..24 {
        let random = &mut Random::new(seed);
        let floor = random_floor(random, 4 + seed as u32 % 7, seed as u32 * 7 % 40);
        let free = shuffled_free_cells(&floor, random).len();
        let robots = [1, free / 2, free - 1, free][seed as usize % 4];
        let lookahead = if seed % 3 == 2 { "1" } else { "2" };
        let settings = [
            modes[seed as usize % 3],
            ("lookahead", lookahead),
            ("lane_cost", "1"),
        ];
        tasks_in(
            &mut solving(device, &lifelong(&floor, robots, seed), &settings),
            80,
        );
    }
}

/// Two robots start nose to tail, and the goal of the one in front is behind it.
fn no_robot_is_swept_down_an_aisle(device: &Device) {
    const LENGTH: u32 = 200;
    let aisle = floor(&[".".repeat(LENGTH as usize), ".".repeat(LENGTH as usize)]);
    for (row, leader) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let (mut starts, mut goals) = ([11, 10], [0, LENGTH - 1]);
        starts.swap(0, leader);
        goals.swap(0, leader);
        let [starts, goals] = [starts, goals].map(|cells| cells.map(|x| row * LENGTH + x));
        let mut engine = solving(device, &problem(&aisle, &starts, &goals, false), &[]);
        assert!(
            tasks_in(&mut engine, 40)[leader] > 0,
            "row {row}, robot {leader}"
        );
    }
}

fn narrow_floors_keep_working(device: &Device) {
    let mut comb = vec![".#.#.#.#.#.#."; 6];
    comb.extend(["............."; 2]);
    let rooms = [
        "...#...#...",
        "...#...#...",
        "...#...#...",
        "#.###.###.#",
        "...........",
        "...........",
    ];
    let halls = |length, side: usize| -> Vec<String> {
        let between = |row| if row == 1 { "." } else { "#" }.repeat(length);
        (0..side)
            .map(|row| format!("{0}{1}{0}", ".".repeat(side), between(row)))
            .collect()
    };
    let cases = [
        ("dead ends", floor(&comb), 16, 500),
        ("rooms with one door", floor(&rooms), 20, 500),
        ("a corridor", floor(&halls(8, 4)), 10, 500),
        (
            "a corridor longer than a chain",
            floor(&halls(45, 8)),
            56,
            1500,
        ),
    ];
    for (name, floor, robots, steps) in cases {
        for turns in WITH_AND_WITHOUT_TURNS {
            let mut engine = solving(device, &lifelong(&floor, robots, 1), &[turns]);
            tasks_in(&mut engine, 1500);
            let tasks = tasks_in(&mut engine, steps);
            assert!(!tasks.contains(&0), "{name}, {turns:?}: {tasks:?}");
        }
    }
}

fn one_shot_robots_sort_themselves_in_passages(device: &Device) {
    let floor = floor(&["...#####", "........", "...#####"]);
    // The robot that is first into the dead end has the goal nearest to its mouth.
    let problem = problem(&floor, &[11, 10, 9], &[13, 14, 15], true);
    for turns in WITH_AND_WITHOUT_TURNS {
        let mut engine = solving(device, &problem, &[turns]);
        checked_steps(&mut engine, 600).unwrap();
        assert_eq!(engine.stats().unwrap().away, 0, "{turns:?}");
    }
}

#[test]
fn problems_without_a_solution_are_reported() {
    let floor = floor(&["....#.."]);
    let mut engine = solving(&cpu(), &problem(&floor, &[0, 3, 5], &[3, 0, 1], true), &[]);
    checked_steps(&mut engine, 3 * PATIENCE).unwrap();
    let stats = engine.stats().unwrap();
    assert_eq!(stats.lost, 1);
    let troubles = troubles(engine.world().site(), &stats);
    assert_eq!(
        troubles[0],
        (
            "1 robot has an unreachable goal; one such goal is at column 1, row 0 (x 1.5 m, y 0.5 m)".to_owned(),
            [1.5, 0.5]
        )
    );
    assert!(
        troubles[1].0.contains("no progress") && troubles[1].1[0] < 4.0,
        "{troubles:?}"
    );
}

fn every_device_gives_the_same_paths(device: &Device) {
    // A warp on fibers is slow, so the GPU gets the larger problem.
    let (side, robots, steps) = if device.is_gpu() {
        (24, 450, 300)
    } else {
        (3, 12, 24)
    };
    let floor = random_floor(&mut Random::new(5), side, 10);
    let problem = lifelong(&floor, robots, 5);
    for turns in WITH_AND_WITHOUT_TURNS {
        let settings = [turns, ("rounds", "3"), ("lane_cost", "1")];
        let [mut here, mut reference] =
            [device, &cpu()].map(|device| solving(device, &problem, &settings));
        for step in 0..steps {
            here.step().unwrap();
            reference.step().unwrap();
            assert!(
                here.robots().unwrap() == reference.robots().unwrap(),
                "step {step}"
            );
        }
    }
}

fn a_run_in_a_batch_is_the_run_alone(device: &Device) {
    let floor = floor(&["P.......D", "P.##.##.D", "P.......D", "........."]);
    let params = params(&[]);
    let world = world(device, &floor, None, 20, &params);
    let specs = [(20, 1), (3, 2), (20, 3)].map(|(robots, seed)| RunSpec { robots, seed });
    let after = |specs: &[RunSpec]| {
        let mut engine = Engine::new(device, world.clone(), specs, &params).unwrap();
        (0..200).for_each(|_| engine.step().unwrap());
        (engine.runs().unwrap(), engine.robots().unwrap())
    };
    let (runs, robots) = after(&specs);
    for (run, spec) in runs.iter().zip(specs) {
        let (alone, its_robots) = after(&[spec]);
        assert!(run.tasks_finished > 0 && run.tasks_finished == alone[0].tasks_finished);
        assert_eq!(
            hash_of(&robots[run.first_robot as usize..][..run.robots as usize]),
            hash_of(&its_robots)
        );
    }
    assert_ne!(hash_of(&robots[..20]), hash_of(&robots[23..]));
}

#[test]
fn claims_do_not_outlive_the_wrap_of_their_step() {
    let (device, floor) = (cpu(), floor(&["P...D", "....."]));
    for effort in ["fast", "auto"] {
        let first = serving(&device, &floor, 3, &[("effort", effort)]);
        let mut parts = first.state.parts().unwrap();
        parts.steps = (1 << swarmfloor_kernels::abi::fleet::CLAIM_STEP_BITS) - 50;
        let mut engine = Engine::from_parts(
            &device,
            first.world().clone(),
            *first.tuning(),
            &parts,
            None,
        )
        .unwrap();
        tasks_in(&mut engine, 100);
        assert!(!tasks_in(&mut engine, 200).contains(&0), "{effort}");
    }
}
