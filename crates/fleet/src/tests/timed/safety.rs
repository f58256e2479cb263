//! Generated floors, fleets and troubles, on which nothing may collide, lock or be lost.

use std::collections::BTreeSet;

use swarmfloor_base::random::Random;
use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};
use swarmfloor_kernels::abi::fleet::{BROKEN, DRIVING_LOADED};
use swarmfloor_map::Cell;

use super::super::liveness::cases;
use super::*;
use crate::operations::Closure;
use crate::timed::checks::checked_driving;

const ORDERS: u32 = 40;

/// A hall with blocks in it, and stations and a charger wherever there is room.
fn cluttered(random: &mut Random) -> Floor {
    let [width, height] = [50 + random.below(30), 40 + random.below(20)];
    let mut floor = Floor::new(
        width,
        height,
        0.2,
        vec![Cell::Free; (width * height) as usize],
    );
    let block = |random: &mut Random, [across, down]: [u32; 2]| -> Vec<u32> {
        let [left, top] = [random.below(width - across), random.below(height - down)];
        (top..top + down)
            .flat_map(|y| (left..left + across).map(move |x| y * width + x))
            .collect()
    };
    for _ in 0..random.below(8) {
        let size = [[2, 25], [25, 2], [6, 6]][random.below(3) as usize];
        block(random, size)
            .into_iter()
            .for_each(|pixel| floor.cells[pixel as usize] = Cell::Wall);
    }
    let mut taken = BTreeSet::new();
    let kinds = [
        StationKind::PickUp,
        StationKind::PickUp,
        StationKind::DropOff,
        StationKind::DropOff,
        StationKind::Charger,
    ];
    for (name, kind) in "ABDEC".chars().zip(kinds) {
        let is_spare =
            |pixel: &u32| floor.cells[*pixel as usize] == Cell::Free && !taken.contains(pixel);
        let pixels = std::iter::repeat_with(|| block(random, [6, 6]))
            .find(|pixels| pixels.iter().all(is_spare))
            .unwrap();
        taken.extend(pixels.iter().copied());
        floor
            .stations
            .push(Station::new(name.to_string(), kind, pixels));
    }
    floor
}

struct Trial {
    floor: Floor,
    operations: Operations,
    robots: u32,
    settings: Vec<(&'static str, &'static str)>,
}

fn trial(seed: u64, with_breakdowns: bool) -> Trial {
    let random = &mut Random::new(seed);
    let floor = cluttered(random);
    let mut pick = |values: &[&'static str]| values[random.below(values.len() as u32) as usize];
    let rows: String = (0..ORDERS * 2)
        .map(|row| {
            format!(
                "{},{},{},{}\n",
                row / 2,
                row / 2 * 9,
                pick(&["A", "B"]),
                pick(&["D", "E"])
            )
        })
        .collect();
    let settings = vec![
        (
            "dispatch",
            pick(&["matching", "nearest", "random", "round_robin"]),
        ),
        ("loads_return", pick(&["false", "false", "true"])),
        (
            "breakdown_every",
            if with_breakdowns {
                pick(&["0", "0.4"])
            } else {
                "0"
            },
        ),
        ("repair_time", "60"),
    ];
    let small = RobotType {
        name: "small".to_owned(),
        width: 0.4,
        length: 0.5,
        run_time: Some(900.0),
        charge_time: Some(100.0),
        ..robot(2.0, 0.7, 120.0)
    };
    let corner = [f64::from(random.below(8)), f64::from(random.below(6))];
    let closures = vec![
        Closure {
            area: vec![[corner, corner.map(|at| at + 2.5)]],
            level: None,
            station: None,
            from: 60.0,
            to: Some(200.0),
        },
        Closure {
            area: Vec::new(),
            level: None,
            station: Some("D".to_owned()),
            from: 150.0,
            to: Some(300.0),
        },
    ];
    let operations = Operations {
        robots: vec![robot(1.0, 0.5, 60.0), small],
        orders: orders(&format!("order,time,from,to\n{rows}")),
        closures,
        ..Operations::default()
    };
    Trial {
        floor,
        operations,
        robots: 1 + random.below(14),
        settings,
    }
}

impl Trial {
    /// None where its blocks have shut a station in.
    fn start(&self, device: &Device, seeds: &[u64]) -> Option<Engine> {
        let specs: Vec<_> = seeds
            .iter()
            .map(|&seed| RunSpec {
                robots: self.robots,
                seed,
            })
            .collect();
        batch(
            device,
            &self.floor,
            &self.operations,
            &specs,
            &self.settings,
        )
        .ok()
    }
}

fn every_order_is_finished_once_and_no_robot_breaks_a_limit(device: &Device) {
    let seeds = cases(16).end;
    let mut started = 0;
    // On the floor of the last, idle robots fill a room behind a one-lane passage.
    for seed in (0..seeds).chain([62]) {
        let Some(mut engine) = trial(seed, true).start(device, &[seed]) else {
            continue;
        };
        started += 1;
        engine.log_events().unwrap();
        let mut finished = Vec::new();
        while finished.len() < ORDERS as usize {
            assert!(
                engine.seconds().unwrap() < 15_000.0,
                "seed {seed} has finished {}",
                finished.len()
            );
            let watch = |engine: &Engine, _: &[_]| {
                finished.extend(
                    engine
                        .take_events()?
                        .iter()
                        .filter(|event| event.kind == EVENT_FINISHED)
                        .map(|event| event.order),
                );
                Ok(())
            };
            checked_driving(&mut engine, 97, watch)
                .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let crate::timed::OpenOrders { known, behind, .. } =
                engine.open_orders().unwrap().remove(0);
            let mut all = [finished.clone(), known].concat();
            all.sort_unstable();
            let released = engine.order_counts().unwrap()[0].released;
            assert_eq!(
                all,
                Vec::from_iter(0..(released - behind) as u32),
                "seed {seed}"
            );
        }
    }
    assert!(started * 2 > seeds);
}

fn a_run_is_the_same_alone_in_a_batch_and_after_a_rewind(device: &Device) {
    let advance = |engine: &mut Engine| {
        (0..500).try_for_each(|_| engine.step()).unwrap();
        engine.drives().unwrap().to_vec().unwrap()
    };
    let mut compared = 0;
    for seed in 0..6 {
        let (plain, troubled) = (trial(seed, false), trial(seed, true));
        let Some(mut together) = plain.start(device, &[7, 8, 9]) else {
            continue;
        };
        let alone = advance(&mut plain.start(&cpu(), &[8]).unwrap());
        assert!(
            advance(&mut together)[alone.len()..][..alone.len()] == alone,
            "seed {seed}"
        );

        let mut engine = troubled.start(device, &[seed]).unwrap();
        advance(&mut engine);
        let snapshot = engine.snapshot(None).unwrap();
        let first = [advance(&mut engine), advance(&mut engine)];
        engine.restore(&snapshot).unwrap();
        assert!(
            [advance(&mut engine), advance(&mut engine)] == first,
            "seed {seed}"
        );
        compared += 1;
    }
    assert!(compared >= 3);
}

#[test]
fn every_robot_keeps_working_in_corridors_and_dead_ends() {
    let floors: [(&[&str], u32); 5] = [
        (&["P.......####", "....###...##", "....###..D##"], 9),
        (&["P...#####...D", ".............", "P...#####...D"], 8),
        (&["P#P#.#D#D", ".#.#.#.#.", ".#.#.#.#.", "........."], 4),
        (&["P.......", ".######.", ".######.", ".......D"], 6),
        (&["P..#...", "...#...", ".......", "...#..D", "...#..."], 12),
    ];
    for (rows, most) in floors {
        for robots in [2, most] {
            let mut engine = working(
                &cpu(),
                &furnished(rows),
                &fleet_of(robot(1.5, 1.0, 90.0)),
                robots,
                &[],
            );
            for period in 1..=3 {
                let events = events_until(&mut engine, 3000.0 * f64::from(period));
                let finishers: BTreeSet<_> = events
                    .iter()
                    .filter(|event| event.kind == EVENT_FINISHED)
                    .map(|event| event.subjects[0])
                    .collect();
                assert_eq!(
                    finishers.len(),
                    robots as usize,
                    "{rows:?}, period {period}"
                );
            }
        }
    }
}

const TWO_WAYS: &[&str] = &[
    "P..........D",
    "..########..",
    "..########..",
    "............",
];

#[test]
fn robots_go_round_a_closed_aisle_and_come_back_to_it() {
    let closure = Closure {
        area: vec![[[4.0, 3.0], [8.0, 4.0]]],
        level: None,
        station: None,
        from: 300.0,
        to: Some(900.0),
    };
    let operations = Operations {
        closures: vec![closure],
        ..fleet_of(nimble())
    };
    let mut engine = working(&cpu(), &furnished(TWO_WAYS), &operations, 3, &[]);
    let (mut inside, mut finished) = (Vec::new(), Vec::new());
    let watch = |engine: &Engine, poses: &[swarmfloor_kernels::abi::fleet_timed::Pose]| {
        inside.extend(engine.seconds().filter(|_| {
            poses
                .iter()
                .any(|pose| pose.y > 3.0 && (4.0..8.0).contains(&pose.x))
        }));
        finished.extend(times_of(&engine.take_events()?, EVENT_FINISHED));
        Ok(())
    };
    checked_driving(&mut engine, 1200, watch).unwrap();
    let count = |times: &[f64], from, to| {
        times
            .iter()
            .filter(|time| (from..to).contains(*time))
            .count()
    };
    assert_eq!(count(&inside, 315.0, 900.0), 0);
    assert!(count(&inside, 900.0, 1200.0) > 0 && count(&finished, 400.0, 900.0) > 10);
}

#[test]
fn robots_are_broken_down_for_their_share_and_the_others_work_on() {
    let settings = [("breakdown_every", "0.1"), ("repair_time", "120")];
    let mut engine = working(&cpu(), &furnished(HALL), &fleet_of(nimble()), 4, &settings);
    let finished = times_of(&events_until(&mut engine, 20_000.0), EVENT_FINISHED);
    let steps = engine.tallies().activity_sums().unwrap();
    assert_within(
        0.15,
        steps[BROKEN as usize] as f64 / f64::from(4 * engine.steps()),
        0.25,
    );
    assert!(finished.len() > 1000, "{}", finished.len());
}

#[test]
fn loads_go_round_the_shelves_that_empty_robots_drive_under() {
    let mut floor = furnished(&["........", ".P.....D", "........", "........"]);
    let is_shelved = |x: u32, y: u32| (1..6).contains(&x) && y < 3 && (x > 2 || [x, y] == [1, 1]);
    floor.empty_only = Some(
        (0..32)
            .map(|pixel| is_shelved(pixel % 8, pixel / 8))
            .collect(),
    );
    let mut engine = working(&cpu(), &floor, &fleet_of(nimble()), 2, &[]);
    let mut under = [0; 2];
    let watch = |engine: &Engine, poses: &[swarmfloor_kernels::abi::fleet_timed::Pose]| {
        for pose in poses
            .iter()
            .filter(|pose| (3.0..6.0).contains(&pose.x) && pose.y > 1.0)
        {
            under[usize::from(pose.activity == u64::from(DRIVING_LOADED))] += 1;
        }
        engine.take_events().map(drop)
    };
    checked_driving(&mut engine, 1000, watch).unwrap();
    assert!(
        under[0] > 20 && under[1] == 0 && engine.stats().unwrap().tasks_finished > 20,
        "{under:?}"
    );
}

#[test]
fn shelves_that_cut_the_floor_in_two_are_refused() {
    let mut floor = furnished(&["P.....D", "......."]);
    floor.empty_only = Some((0..14).map(|pixel| pixel % 7 == 3).collect());
    let specs = [RunSpec { robots: 1, seed: 1 }];
    let error = batch(&cpu(), &floor, &fleet_of(nimble()), &specs, &[])
        .err()
        .unwrap();
    assert!(
        format!("{error:#}").contains("zone for empty robots"),
        "{error:#}"
    );
}

#[test]
fn idle_robots_come_to_rest_in_a_dead_end_of_parking_places() {
    let mut floor = furnished(&["P....#####", "..........", "D....#####"]);
    floor.stations.push(Station::new(
        "Park".to_owned(),
        StationKind::Parking,
        (15..20).collect(),
    ));
    let operations = Operations {
        orders: orders("time,from,to\n9000,P,D\n"),
        ..fleet_of(robot(1.5, 1.0, 90.0))
    };
    let mut engine = working(&cpu(), &floor, &operations, 6, &[]);
    events_until(&mut engine, 300.0);
    let before = engine.drives().unwrap().to_vec().unwrap();
    events_until(&mut engine, 600.0);
    let after = engine.drives().unwrap().to_vec().unwrap();
    assert!(
        before
            .iter()
            .zip(after)
            .all(|(before, after)| before.end_leg == after.end_leg)
    );
}

on_cpu_and_gpu!(
    every_order_is_finished_once_and_no_robot_breaks_a_limit,
    a_run_is_the_same_alone_in_a_batch_and_after_a_rewind
);
