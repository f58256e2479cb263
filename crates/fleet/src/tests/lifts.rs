//! Robots that ride lifts, judged by where they really are after each step.

use swarmfloor_compute::{on_cpu_and_gpu, testing};
use swarmfloor_map::building::Lift;
use swarmfloor_map::{Edit, StationKind};

use super::*;
use crate::operations::{Closure, Operations};
use crate::robots::{PRESETS, RobotType};
use crate::{hash_of, is_lost, is_stuck};

const PICKING: [&str; 5] = [
    "##########",
    "###......P",
    ".........P",
    "###......P",
    ".........P",
];
const PACKING: [&str; 5] = [
    "##########",
    "###......D",
    ".........D",
    "###......D",
    ".........D",
];
const EMPTY: [&str; 5] = [
    "##########",
    "###.......",
    "..........",
    "###.......",
    "..........",
];
/// In those: a dead end of three cells, and another.
const NORTH: [[f64; 2]; 2] = [[0.0, 2.0], [3.0, 3.0]];
const SOUTH: [[f64; 2]; 2] = [[0.0, 0.0], [3.0, 1.0]];
const SETTINGS: [(&str, &str); 4] = [
    ("speed", "1"),
    ("turns", "false"),
    ("pick_up_time", "1"),
    ("drop_off_time", "1"),
];

fn lift(name: &str, area: [[f64; 2]; 2], capacity: u32, travel_time: f64) -> Lift {
    Lift {
        name: name.into(),
        area: Some(area),
        capacity: Some(capacity),
        door_time: Some(2.0),
        travel_time: Some(travel_time),
        ..Lift::default()
    }
}

fn building(levels: &[&[&str]], lifts: &[Lift]) -> Floor {
    let floor = Floor::from_levels(levels.iter().map(|rows| floor(rows)));
    let add = |floor: Floor, lift: &Lift| floor.edited(&Edit::SetLift(lift.clone())).unwrap();
    lifts.iter().fold(floor, add)
}

fn fleets(
    device: &Device,
    floor: &Floor,
    operations: &Operations,
    settings: &[(&str, &str)],
    runs: &[RunSpec],
) -> Engine {
    let (params, progress) = (
        params(&[&SETTINGS[..], settings].concat()),
        Progress::default(),
    );
    let site = Site::timed(floor.clone().into(), operations, &params).unwrap();
    let approach = Approach::of(&site, 2, &params, &progress).unwrap();
    let world = World::new(device, site.into(), approach, &params, &progress).unwrap();
    Engine::new(device, world.into(), runs, &params).unwrap()
}

fn fleet(device: &Device, floor: &Floor, robots: u32) -> Engine {
    fleets(
        device,
        floor,
        &Operations::default(),
        &[],
        &[RunSpec { robots, seed: 1 }],
    )
}

/// Runs for some seconds, and returns the rides that each lift has given. No two robots may come
/// closer than their size, and none may change levels but from a cabin to one of the same lift, with
/// no more others than that takes, after standing still for as long as its doors and its journey last.
fn watched(engine: &mut Engine, seconds: f64) -> Vec<u64> {
    let world = engine.world().clone();
    let (floor, step) = (&world.site().floor, engine.tuning().step_seconds);
    let lift_at = |at: [f64; 2]| {
        let lift = floor
            .station_at(at)
            .and_then(|station| floor.lift_of(station));
        floor
            .lifts
            .iter()
            .position(|it| Some(it) == lift)
            .expect("only a lift leads to another level")
    };
    let (mut rides, mut last) = (vec![0; floor.lifts.len()], Vec::<([f64; 2], f64)>::new());
    for _ in 0..(seconds / step) as u32 {
        let poses = engine.step_and_sample(&[step]).unwrap();
        let places: Vec<_> = poses.iter().map(|pose| [pose.x, pose.y]).collect();
        let (now, mut riders) = (engine.seconds().unwrap(), vec![0; rides.len()]);
        for (robot, &at) in places.iter().enumerate() {
            let gap = |other: &[f64; 2]| (other[0] - at[0]).abs() + (other[1] - at[1]).abs();
            assert!(
                places[..robot]
                    .iter()
                    .all(|other| gap(other) > 0.99 * world.site().grid.cell_size)
            );
            let Some((before, since)) = last.get_mut(robot) else {
                last.push((at, 0.0));
                continue;
            };
            let levels = floor.level_at(*before).abs_diff(floor.level_at(at));
            if levels > 0 {
                let (index, lift) = (lift_at(at), &floor.lifts[lift_at(at)]);
                assert_eq!(lift_at(*before), index);
                assert!(
                    now - *since >= 2.0 * lift.door_time() + levels as f64 * lift.travel_time()
                );
                (riders[index], rides[index]) = (riders[index] + 1, rides[index] + 1);
                assert!(riders[index] <= lift.capacity());
            }
            if *before != at {
                (*before, *since) = (at, now);
            }
        }
    }
    rides
}

fn finished(engine: &Engine) -> u64 {
    engine.runs().unwrap()[0].tasks_finished
}

fn a_lone_robot_takes_as_long_as_its_drives_and_its_rides(device: &Device) {
    let levels: [&[&str]; 3] = [&["......P"], &["......."], &["......D"]];
    let floor = building(&levels, &[lift("a", [[0.0, 0.0], [1.0, 1.0]], 1, 10.0)]);
    let mut engine = fleet(device, &floor, 1);
    let rides = watched(&mut engine, 4000.0);
    // Each way: 12 m, a second's service, three movements of the doors and two levels.
    let cycle = 4000.0 / finished(&engine) as f64;
    let least = 2.0 * (12.0 + 1.0 + 3.0 * 2.0 + 20.0);
    assert!((least - 4.0..least + 8.0).contains(&cycle), "{cycle}");
    let figures = &engine.lift_figures().unwrap()[0];
    assert_eq!([figures.rides, figures.trips], [rides[0]; 2]);
    let [alone, _] =
        crate::throughput_bound::timed_rates(engine.world().site(), &params(&SETTINGS)).unwrap();
    assert!((alone * least - 1.0).abs() < 0.02, "{alone}");
}

fn a_busy_lift_carries_what_its_cabin_and_its_times_allow(device: &Device) {
    for capacity in [1, 3] {
        let floor = building(&[&PICKING, &PACKING], &[lift("a", NORTH, capacity, 200.0)]);
        let mut engine = fleet(device, &floor, 14);
        let rides = watched(&mut engine, 6000.0)[0] as f64;
        let most = f64::from(capacity) * 6000.0 / 204.0;
        assert!((0.8 * most..=most).contains(&rides), "{rides} of {most}");
        assert!(engine.lift_figures().unwrap()[0].share_busy > 0.98);
        let robots = engine.robots().unwrap();
        assert!(!robots.iter().any(|robot| is_stuck(robot, engine.steps())));
    }
}

fn robots_take_the_quicker_lift_until_it_has_a_line_or_is_closed(device: &Device) {
    let floor = building(
        &[&PICKING, &PACKING],
        &[lift("fast", NORTH, 1, 10.0), lift("slow", SOUTH, 1, 30.0)],
    );
    let rides = watched(&mut fleet(device, &floor, 1), 1000.0);
    assert!(rides[0] > 20 && rides[1] == 0, "{rides:?}");
    let rides = watched(&mut fleet(device, &floor, 10), 1000.0);
    assert!(rides[0] > rides[1] && rides[1] > 10, "{rides:?}");

    let closure = Closure {
        area: Vec::new(),
        level: None,
        station: Some("fast on 2".into()),
        from: 0.0,
        to: Some(500.0),
    };
    let operations = Operations {
        closures: vec![closure],
        ..Operations::default()
    };
    let mut engine = fleets(
        device,
        &floor,
        &operations,
        &[],
        &[RunSpec { robots: 3, seed: 1 }],
    );
    let [closed, open] = [(); 2].map(|()| watched(&mut engine, 500.0));
    assert!(
        closed[0] == 0 && closed[1] > 5 && open[0] > 5,
        "{closed:?} {open:?}"
    );
}

fn robots_change_lifts_and_charge_on_another_level(device: &Device) {
    let between = |name, area, levels: [&str; 2]| Lift {
        levels: levels.map(String::from).into(),
        ..lift(name, area, 1, 5.0)
    };
    let lifts = [
        between("lower", NORTH, ["1", "2"]),
        between("upper", SOUTH, ["2", "3"]),
    ];
    let charger = Edit::AddStation {
        name: "c".into(),
        kind: StationKind::Charger,
        at: [9.5, 3.5],
        size: [1.0; 2],
    };
    let floor = building(&[&EMPTY, &PICKING, &PACKING], &lifts)
        .edited(&charger)
        .unwrap();
    let robot = RobotType {
        width: 0.6,
        length: 0.6,
        run_time: Some(1500.0),
        charge_time: Some(60.0),
        ..PRESETS[0].robot()
    };
    let operations = Operations {
        robots: vec![robot],
        ..Operations::default()
    };
    let mut engine = fleets(
        device,
        &floor,
        &operations,
        &[("order_rate", "30")],
        &[RunSpec { robots: 3, seed: 1 }],
    );
    let rides = watched(&mut engine, 6000.0);
    let orders = engine.order_counts().unwrap()[0];
    assert!(
        rides[0] > 6 && orders.flat_batteries == 0,
        "{rides:?} {orders:?}"
    );
    assert!(
        orders.finished > 30 && orders.released - orders.finished < 6,
        "{orders:?}"
    );
}

/// With cabins in the open and in dead ends, crowds, breakdowns, and orders or endless work.
fn no_robot_locks_at_a_lift_in_any_building(device: &Device) {
    for seed in 0..24 {
        let mut random = Random::new(seed);
        let mut levels: Vec<&[&str]> = vec![&PICKING, &PACKING];
        levels.extend(
            (0..random.below(3))
                .map(|_| [&PICKING[..], &PACKING, &EMPTY][random.below(3) as usize]),
        );
        let areas = [NORTH, SOUTH, [[5.0, 2.0], [7.0, 4.0]]];
        let first = random.below(3) as usize;
        let lifts: Vec<_> = (0..=random.below(2) as usize)
            .map(|index| {
                lift(
                    ["a", "b"][index],
                    areas[(first + index) % 3],
                    1 + random.below(4),
                    random.below(6).into(),
                )
            })
            .collect();
        let settings = [
            [("turns", "true")],
            [("order_rate", "2000")],
            [("breakdown_every", "0.5")],
        ][seed as usize % 3];
        let runs = [RunSpec {
            robots: 2 + random.below(14),
            seed,
        }];
        let settings = [settings[0], ("repair_time", "20")];
        let mut engine = fleets(
            device,
            &building(&levels, &lifts),
            &Operations::default(),
            &settings,
            &runs,
        );
        watched(&mut engine, 500.0);
        let before = engine.robots().unwrap();
        watched(&mut engine, 2000.0);
        for (before, robot) in before.iter().zip(engine.robots().unwrap()) {
            // One that has broken down can cut others off for a while.
            let is_cut_off = is_lost(&robot) && settings[0].0 != "breakdown_every";
            assert!(
                robot.job.order.number > before.job.order.number && !is_cut_off,
                "seed {seed}: {robot:?}"
            );
        }
    }
}

fn a_run_with_lifts_has_the_same_bits_alone_in_a_batch_and_after_a_rewind(device: &Device) {
    let floor = building(
        &[&PICKING, &EMPTY, &PACKING],
        &[lift("a", NORTH, 2, 3.0), lift("b", SOUTH, 3, 4.0)],
    );
    let runs = [
        RunSpec { robots: 5, seed: 1 },
        RunSpec {
            robots: 12,
            seed: 2,
        },
    ];
    let start = |device: &Device, runs: &[RunSpec]| {
        fleets(
            device,
            &floor,
            &Operations::default(),
            &[("order_rate", "400")],
            runs,
        )
    };
    let after = |engine: &mut Engine, steps: u32| {
        (0..steps).for_each(|_| engine.step().unwrap());
        hash_of(
            &engine.robots().unwrap()[engine.count() as usize - 12..]
                .iter()
                .map(|robot| {
                    let mut robot = *robot;
                    robot.motion.run = 0;
                    robot
                })
                .collect::<Vec<_>>(),
        )
    };
    let mut alone = start(&testing::cpu(), &runs[1..]);
    let wanted = after(&mut alone, 600);
    assert!(finished(&alone) > 10);
    let mut batch = start(device, &runs);
    after(&mut batch, 250);
    let snapshot = batch.snapshot(None).unwrap();
    assert_eq!(after(&mut batch, 350), wanted);
    batch.restore(&snapshot).unwrap();
    assert_eq!(after(&mut batch, 350), wanted);
}

on_cpu_and_gpu!(
    a_lone_robot_takes_as_long_as_its_drives_and_its_rides,
    a_busy_lift_carries_what_its_cabin_and_its_times_allow,
    robots_take_the_quicker_lift_until_it_has_a_line_or_is_closed,
    robots_change_lifts_and_charge_on_another_level,
    no_robot_locks_at_a_lift_in_any_building,
    a_run_with_lifts_has_the_same_bits_alone_in_a_batch_and_after_a_rewind,
);

#[test]
fn work_goes_on_when_a_lift_is_taken_away_and_put_back_at_any_moment() {
    let device = testing::cpu();
    let lifts = [lift("a", NORTH, 2, 5.0), lift("b", SOUTH, 1, 5.0)];
    let [both, one] = [&lifts[..], &lifts[1..]].map(|lifts| {
        let floor = building(&[&PICKING, &PACKING], lifts);
        fleet(&device, &floor, 8)
    });
    let worlds = [one.world().clone(), both.world().clone()];
    let mut engine = both;
    for round in 0..40 {
        let world = worlds[round % 2].clone();
        engine = engine.rearranged(world, 8).unwrap();
        watched(&mut engine, round as f64);
    }
    let before = finished(&engine);
    watched(&mut engine, 600.0);
    let robots = engine.robots().unwrap();
    assert!(before > 0 && finished(&engine) > before + 8);
    assert!(!robots.iter().any(|robot| is_stuck(robot, engine.steps())));
}
