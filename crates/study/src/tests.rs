//! Studies whose answers are known beforehand.

use std::fs;
use std::path::Path;

use parking_lot::Mutex;
use swarmfloor_base::progress::{Cancelled, Progress};
use swarmfloor_compute::Device;
use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};
use swarmfloor_sim::testing::{setup, start};
use swarmfloor_sim::{Setup, Source, fleet};
use tempfile::TempDir;

use super::answers::Limit;
use super::*;

/// 28 cells round, with the stations in opposite corners.
const LOOP: &[&str] = &[
    "S.........",
    ".@@@@@@@@.",
    ".@@@@@@@@.",
    ".@@@@@@@@.",
    ".@@@@@@@@.",
    ".........E",
];
/// One bay for every drop-off.
const HALL: &[&str] = &[
    "................",
    ".S..............",
    "................",
    ".S..............",
    "............E...",
    ".S..............",
    "................",
    ".S..............",
    "................",
];
/// Stations to spare, and one door.
const DOOR: &[&str] = &[
    "S.......@@@.......E",
    "S.......@@@.......E",
    "S.......@@@.......E",
    "S.................E",
    "S.......@@@.......E",
    "S.......@@@.......E",
    "S.......@@@.......E",
];

/// Cells of 1 m, and steps of 1 s.
fn layout(folder: &Path, rows: &[&str], settings: &[(&str, &str)]) -> Setup {
    let file = folder.join("floor.map");
    let header = format!(
        "type octile\nheight {}\nwidth {}\nmap\n",
        rows.len(),
        rows[0].len()
    );
    fs::write(&file, header + &rows.join("\n")).unwrap();
    Setup {
        source: Source::File(file),
        ..setup(&fleet::KIND, 1, settings)
    }
}

fn design(layout: Setup, sizes: &str, seeds: u32, warm_up: u32, steps: u32) -> Design {
    Design {
        layouts: vec![layout],
        inputs: Vec::new(),
        varied: Vec::new(),
        sizes: sizes.parse().unwrap(),
        first_seed: 1,
        seeds,
        length: Length::Steps(steps),
        warm_up: Some(Length::Steps(warm_up)),
        question: Question::default(),
    }
}

fn study(device: &Device, design: &Design, path: &Path) -> (Folder, Vec<Outcome>, Answers) {
    let progress = Progress::default();
    let sweep = Sweep::prepare(design, &progress).unwrap();
    let (folder, _) = sweep.claim(&path.join("study"), &progress).unwrap();
    sweep
        .run(device, &folder, folder.manifest.runs(), &progress, &drop)
        .unwrap();
    let outcomes = folder.outcomes(&progress).unwrap();
    let answers = folder.report(&outcomes).unwrap();
    (folder, outcomes, answers)
}

#[track_caller]
fn assert_near(value: f64, expected: f64) {
    assert!((value - expected).abs() < 1e-9, "{value} is not {expected}");
}

fn one_robot_on_a_loop_does_a_task_each_lap(device: &Device) {
    let path = TempDir::new().unwrap();
    let settings = [
        ("turns", "false"),
        ("lane_cost", "1"),
        ("pick_up_time", "1"),
        ("drop_off_time", "3"),
    ];
    let design = design(
        layout(path.path(), LOOP, &settings),
        "1",
        3,
        64,
        64 + 20 * 32,
    );
    let (_, _, answers) = study(device, &design, path.path());
    let point = answers.curves[0].largest();
    assert_near(point.tasks_per_hour.mean, 3600.0 / 32.0);
    assert_near(point.tasks_per_hour.margin.unwrap(), 0.0);
    assert_near(point.bound, 3600.0 / 32.0);
    assert_eq!(
        [point.task_median_seconds, point.task_p95_seconds],
        [Some(32.0); 2]
    );
    assert_eq!(
        point.time_shares.map(|share| share * 32.0),
        [14.0, 14.0, 0.0, 4.0, 0.0, 0.0, 0.0]
    );
    assert_eq!(point.station_use, [2.0 / 32.0, 4.0 / 32.0]);
    assert_eq!(point.limit(), Limit::Robots);
}

fn a_batched_run_is_the_same_run_alone(device: &Device) {
    let path = TempDir::new().unwrap();
    let mut design = design(
        setup(&fleet::KIND, 1, &[("warehouse", "generated")]),
        "7,40,90",
        3,
        30,
        133,
    );
    design.varied = vec![
        "turns=true,false".parse().unwrap(),
        "pick_up_time=0,3".parse().unwrap(),
    ];
    let (folder, outcomes, _) = study(device, &design, path.path());
    assert_eq!(outcomes.len(), 36);
    for run in outcomes.iter().step_by(5) {
        let mut alone = start(&cpu(), folder.setup_of(run.key, None).unwrap());
        alone.advance(133).unwrap();
        let report = alone.report().unwrap();
        assert_eq!(
            (report.agents, &report.state_hash),
            (run.key.agents, &run.state_hash)
        );
        assert_eq!(report.results["tasks_finished"], run.tasks_finished);
        assert_eq!(report.results["oldest_task"], run.oldest_task);
        assert_eq!(
            run.activity.iter().sum::<u64>(),
            103 * u64::from(run.key.agents)
        );
    }
}

on_cpu_and_gpu!(
    one_robot_on_a_loop_does_a_task_each_lap,
    a_batched_run_is_the_same_run_alone
);

#[test]
fn the_bound_counts_the_turns_that_no_robot_can_avoid() {
    let path = TempDir::new().unwrap();
    let design = design(layout(path.path(), LOOP, &[]), "1", 1, 100, 1100);
    let (_, _, answers) = study(&cpu(), &design, path.path());
    let point = answers.curves[0].largest();
    assert_near(point.bound, 3600.0 / (28.0 + 2.0 + 8.0));
    assert!((0.85..=1.0).contains(&(point.tasks_per_hour.mean / point.bound)));
}

#[test]
fn one_slow_station_caps_throughput_and_is_named() {
    let path = TempDir::new().unwrap();
    let settings = [
        ("turns", "false"),
        ("pick_up_time", "0"),
        ("drop_off_time", "19"),
    ];
    let design = design(layout(path.path(), HALL, &settings), "1..6", 3, 200, 2200);
    let (folder, _, answers) = study(&cpu(), &design, path.path());
    let (curve, variant) = (&answers.curves[0], &folder.manifest.variants[0]);
    // A task holds the bay for 20 s, and takes a lone robot about 45.
    assert_near(variant.per_hour(variant.station_limit.unwrap()), 180.0);
    let largest = curve.largest();
    assert!(
        (165.0..=181.8).contains(&largest.tasks_per_hour.mean),
        "{:?}",
        largest.tasks_per_hour
    );
    assert!((2..=3).contains(&curve.knee().unwrap().agents));
    assert_eq!(
        (curve.points[0].limit(), largest.limit()),
        (Limit::Robots, Limit::Stations)
    );
    assert_eq!(curve.meeting(100.0).unwrap().agents, 2);
    assert!(wording::demand(curve, 200.0).starts_with("No fleet tried meets 200 "));

    // Little's law: the fleet is its rate times the time that a task takes.
    let fleet = largest.tasks_per_hour.mean / 3600.0 * largest.task_median_seconds.unwrap();
    assert!((fleet - 6.0).abs() < 0.6, "{fleet}");
    let busiest = &variant.stations[largest.busiest_station().unwrap()];
    let jam = &folder.hotspots(0, &largest.runs(0)).unwrap().jams[0];
    assert_eq!(
        (busiest.centre, jam.station.as_ref()),
        ([12.5, 4.5], Some(&busiest.name))
    );
    assert!(
        jam.share > 0.9 && (jam.robots - 6.0 * largest.time_shares[2] * jam.share).abs() < 1e-9
    );
}

#[test]
fn one_door_is_an_aisle_limit_and_the_worst_jam() {
    let path = TempDir::new().unwrap();
    let settings = [
        ("turns", "false"),
        ("pick_up_time", "0"),
        ("drop_off_time", "0"),
        ("effort", "fast"),
    ];
    let design = design(layout(path.path(), DOOR, &settings), "30", 2, 100, 600);
    let (folder, _, answers) = study(&cpu(), &design, path.path());
    let point = answers.curves[0].largest();
    assert_eq!(point.limit(), Limit::Aisles);
    let [x, y] = folder.hotspots(0, &point.runs(0)).unwrap().jams[0].place;
    assert!((x - 9.5).abs() < 5.0 && (y - 3.5).abs() < 3.0, "{x}, {y}");
}

#[test]
fn waiting_beside_a_station_that_is_seldom_used_is_the_aisles_fault() {
    let path = TempDir::new().unwrap();
    let settings = [
        ("pick_up_time", "0"),
        ("drop_off_time", "0"),
        ("effort", "fast"),
    ];
    let comb = ["S@S@S@E@E", ".@.@.@.@.", ".@.@.@.@.", "........."];
    let design = design(layout(path.path(), &comb, &settings), "5", 3, 300, 1200);
    let (_, _, answers) = study(&cpu(), &design, path.path());
    let point = answers.curves[0].largest();
    assert!(point.waiting_at_stations > 0.5 && point.station_use.iter().all(|&share| share < 0.2));
    assert_eq!(point.limit(), Limit::Aisles);
}

#[test]
fn a_service_level_finds_the_smallest_fleet_and_a_growing_backlog_is_named() {
    let path = TempDir::new().unwrap();
    // An order takes about 50 s, so two robots are busy all the time.
    let settings = [
        ("order_rate", "144"),
        ("pick_up_time", "25"),
        ("drop_off_time", "0"),
    ];
    let design = design(
        layout(path.path(), HALL, &settings),
        "1,3,6",
        3,
        2000,
        20_000,
    );
    let (_, _, answers) = study(&cpu(), &design, path.path());
    let curve = &answers.curves[0];
    let orders = curve
        .points
        .iter()
        .map(|point| point.orders.as_ref().unwrap());
    assert_eq!(
        Vec::from_iter(orders.map(|orders| orders.backlog_grows)),
        [true, false, false]
    );
    let fleets =
        [30.0, 100.0, 1000.0].map(|seconds| curve.within(seconds).map(|point| point.agents));
    assert_eq!(fleets, [None, Some(6), Some(3)]);
    assert_eq!(
        [curve.points[0].limit(), curve.largest().limit()],
        [Limit::Robots, Limit::Orders]
    );
}

#[test]
fn a_lock_is_named_and_gives_no_knee_no_limit_and_no_fleet() {
    let folder = TempDir::new().unwrap();
    // To pass at the siding, robots need five of the ten cells free.
    let siding = layout(folder.path(), &["S.......E", "@@@@.@@@@"], &[]);
    // Shorter than it takes to count as stuck.
    let design = design(siding, "1,7,8", 2, 50, 400);
    let (folder, _, answers) = study(&cpu(), &design, folder.path());
    let curve = &answers.curves[0];
    let limits: Vec<_> = curve.points.iter().map(Point::limit).collect();
    assert_eq!(limits, [Limit::Robots, Limit::Lock, Limit::Lock]);
    assert!(curve.knee().is_none());
    assert!(
        curve
            .meeting(1.1 * curve.points[0].tasks_per_hour.mean)
            .is_none()
    );
    let findings = wording::findings(&folder.manifest, curve).join(" ");
    assert!(
        findings.contains("With 8 robots, the fleet locks: in 2 of 2 runs"),
        "{findings}"
    );
    assert!(
        findings.contains("No knee can be given") && !findings.contains("the limit"),
        "{findings}"
    );
}

#[test]
fn a_long_queue_at_a_busy_station_is_no_lock() {
    let folder = TempDir::new().unwrap();
    let slow = layout(folder.path(), HALL, &[("drop_off_time", "100")]);
    let (_, outcomes, answers) = study(&cpu(), &design(slow, "20", 1, 500, 2500), folder.path());
    assert!(outcomes[0].stuck > 0);
    assert_eq!(answers.curves[0].largest().limit(), Limit::Stations);
}

#[test]
fn curves_are_compared_seed_by_seed() {
    let path = TempDir::new().unwrap();
    let hall = layout(path.path(), HALL, &[]);
    let mut design = design(hall.clone(), "3", 4, 100, 700);
    design.layouts.push(hall);
    design.varied = vec![
        "speed=1,2".parse().unwrap(),
        "drop_off_time=0".parse().unwrap(),
        "pick_up_time=0".parse().unwrap(),
    ];
    let (_, _, answers) = study(&cpu(), &design, path.path());
    let [first, faster, same, _] = [0, 1, 2, 3].map(|curve| answers.curves[curve].largest());
    assert!(first.tasks_per_hour.margin.unwrap() > 0.0 && first.difference.is_none());
    assert_eq!(
        same.difference,
        Some(Estimate {
            mean: 0.0,
            margin: Some(0.0)
        })
    );
    // With no dwell, twice the speed is the same steps in half the time.
    assert_near(faster.difference.unwrap().mean, first.tasks_per_hour.mean);
    assert_near(
        faster.difference.unwrap().margin.unwrap(),
        first.tasks_per_hour.margin.unwrap(),
    );
}

#[test]
fn a_cancelled_sweep_keeps_what_it_finished() {
    let (path, progress) = (TempDir::new().unwrap(), Progress::default());
    let design = design(layout(path.path(), HALL, &[]), "1..10", 100, 10, 200);
    let sweep = Sweep::prepare(&design, &progress).unwrap();
    let (folder, _) = sweep.claim(path.path(), &progress).unwrap();
    let finished = Mutex::new(Vec::new());
    let ran = sweep.run(
        &cpu(),
        &folder,
        folder.manifest.runs(),
        &progress,
        &|outcome| {
            finished.lock().push(outcome);
            progress.cancel();
        },
    );
    assert!(ran.unwrap_err().is::<Cancelled>());
    let mut finished = finished.into_inner();
    finished.sort_by_key(|outcome| outcome.key);
    assert!((1..1000).contains(&finished.len()));
    assert_eq!(folder.outcomes(&Progress::default()).unwrap(), finished);
}

#[test]
fn shards_take_every_run_once_and_about_as_many_robots_each() {
    let keys = (1..=20).flat_map(|size| {
        (1..=5).map(move |seed| RunKey {
            variant: 0,
            agents: 50 * size,
            seed,
        })
    });
    let runs: Vec<_> = keys.collect();
    for count in [1, 2, 3, 7, 10, 150] {
        let shares: Vec<_> = (0..count)
            .map(|index| Shard { index, count }.share(runs.clone()))
            .collect();
        let mut all = shares.concat();
        all.sort();
        assert_eq!(all, runs);
        for share in shares {
            let robots: u32 = share.iter().map(|run| run.agents).sum();
            assert!(share.len().abs_diff(100 / count) <= 1);
            assert!(count > 10 || (f64::from(robots) * count as f64 / 52_500.0 - 1.0).abs() < 0.03);
        }
    }
}

#[test]
fn sizes_are_read_as_people_type_them() {
    for (text, sizes) in [
        ("10..30:10", &[10, 20, 30][..]),
        ("10..25:10", &[10, 20, 25]),
        (" 8 , 2..4, 3", &[2, 3, 4, 8]),
        ("5..5:9", &[5]),
    ] {
        assert_eq!(text.parse::<Sizes>().unwrap().counts, sizes);
    }
    for text in [
        "",
        "0..5",
        "9..1",
        "1..9:0",
        "1..9:-1",
        "1..2:0.5",
        "1..",
        "many",
        "1..4000000000",
        "1..inf",
    ] {
        assert!(text.parse::<Sizes>().is_err(), "{text}");
    }
}

#[test]
fn percentiles_are_the_nearest_rank() {
    let mut bins = vec![0; 2048];
    assert_eq!(outcome::percentile(&bins, 50), None);
    (bins[10], bins[20], bins[1025]) = (50, 44, 6);
    let found = [50, 51, 94, 95].map(|percent| outcome::percentile(&bins, percent).unwrap());
    assert_eq!(found, [10, 20, 20, 1024 + 16 + 8]);
}
