//! The searches of the best effort keep the fast one's promises.

use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu, on_every_device};

use super::super::hash_of;
use super::super::inspect::Question;
use super::shapes::{paint_lanes, serve_everywhere};
use super::throughput::cluttered;
use super::*;

on_cpu_and_gpu!(
    any_number_of_rounds_gives_legal_moves,
    a_searched_run_in_a_batch_is_the_run_alone,
    effort_can_change_at_any_step,
);
on_every_device!(every_device_searches_to_the_same_bits);

const BEST: (&str, &str) = ("effort", "best");

fn open_floor(side: u32) -> Floor {
    let mut floor = cluttered(side, 15);
    serve_everywhere(&mut floor);
    floor
}

fn percent_of(floor: &Floor, percent: u32) -> u32 {
    floor.free_area() as u32 * percent / 100
}

fn any_number_of_rounds_gives_legal_moves(device: &Device) {
    let mut rollouts = 0;
    for seed in 0..40 {
        let random = &mut Random::new(seed);
        let mut floor = cluttered(5 + seed as u32 % 6, seed as u32 * 7 % 25);
        paint_lanes(&mut floor, random);
        let speed = |_| [100, 100, 100, 100, 100, 50, 33, 4][random.below(8) as usize];
        floor.speed = (seed % 3 == 0).then(|| (0..floor.cells.len()).map(speed).collect());
        serve_everywhere(&mut floor);
        let mut one_of =
            |values: &[&'static str]| values[random.below(values.len() as u32) as usize];
        let settings = [
            BEST,
            ("best_rounds", one_of(&["1", "2", "5"])),
            ("turns", one_of(&["true", "true", "false"])),
            ("pick_up_time", one_of(&["0", "1", "30"])),
            ("drop_off_time", one_of(&["0", "2"])),
            ("fair", one_of(&["true", "false"])),
            ("lane_cost", "1"),
        ];
        let robots = percent_of(&floor, [15, 40, 60, 80, 100][seed as usize % 5]);
        let mut engine = serving(device, &floor, robots, &settings);
        rollouts += u32::from(matches!(engine.tuning().search, Search::Rollouts(_)));
        checked_steps(&mut engine, 80).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    assert_eq!(rollouts, 16);
}

fn every_device_searches_to_the_same_bits(device: &Device) {
    // A block on fibers is slow, so the GPU gets the larger problems. The last has no room in shared memory.
    let cases: &[_] = match device.is_gpu() {
        true => &[(24, 25, 60), (24, 55, 40), (24, 90, 40), (48, 70, 6)],
        false => &[(4, 40, 12), (3, 80, 2)],
    };
    for &(side, percent, steps) in cases {
        let floor = open_floor(side);
        for turns in WITH_AND_WITHOUT_TURNS {
            let effort = if device.is_gpu() { "best" } else { "auto" };
            let settings = [
                ("effort", effort),
                turns,
                ("best_rounds", "2"),
                ("rounds", "2"),
            ];
            let [mut here, mut reference] = [device, &cpu()]
                .map(|device| serving(device, &floor, percent_of(&floor, percent), &settings));
            for step in 0..steps {
                here.step().and(reference.step()).unwrap();
                assert!(
                    here.robots().unwrap() == reference.robots().unwrap(),
                    "{percent}%, step {step}"
                );
            }
        }
    }
}

fn a_searched_run_in_a_batch_is_the_run_alone(device: &Device) {
    let (floor, params) = (open_floor(8), params(&[("effort", "auto")]));
    for percents in [[50, 60, 50], [70, 80, 75]] {
        let specs = [1, 2, 3].map(|seed| RunSpec {
            robots: percent_of(&floor, percents[seed as usize - 1]),
            seed,
        });
        let world = world(device, &floor, None, specs[0].robots, &params);
        let after = |specs: &[RunSpec]| {
            let mut engine = Engine::new(device, world.clone(), specs, &params).unwrap();
            (0..80).try_for_each(|_| engine.step()).unwrap();
            (engine.runs().unwrap(), engine.robots().unwrap())
        };
        let (runs, robots) = after(&specs);
        for (run, spec) in runs.iter().zip(specs) {
            let own = &robots[run.first_robot as usize..][..run.robots as usize];
            assert!(run.tasks_finished > 0);
            assert_eq!(hash_of(own), hash_of(&after(&[spec]).1));
        }
    }
}

fn effort_can_change_at_any_step(device: &Device) {
    let floor = open_floor(8);
    for percent in [30, 85] {
        let mut engine = serving(device, &floor, percent_of(&floor, percent), &[]);
        for (index, effort) in (0..12).zip(["auto", "fast"].into_iter().cycle()) {
            engine.tune(&params(&[("effort", effort)])).unwrap();
            assert_eq!(engine.tuning().search == Search::Pibt, effort == "fast");
            let snapshot = engine.snapshot(None).unwrap();
            checked_steps(&mut engine, 1 + 3 * index).unwrap();
            let first = engine.robots().unwrap();
            engine.restore(&snapshot).unwrap();
            checked_steps(&mut engine, 1 + 3 * index).unwrap();
            assert!(engine.robots().unwrap() == first);
        }
        assert!(engine.stats().unwrap().tasks_finished > 20);
    }
}

#[test]
fn auto_goes_by_the_floor_and_the_count() {
    let floor = shapes::drawn(40, 40, |_, _| true);
    let search = |robots: u32, effort, one_shot| {
        let cells: Vec<u32> = (0..robots).collect();
        let (problem, params) = (
            problem(&floor, &cells, &cells, one_shot),
            params(&[("effort", effort)]),
        );
        let site = Site::new(Arc::new(floor.clone()), Some(problem.into()), &params).unwrap();
        let approach = Approach::of(&site, robots, &params, &Progress::default()).unwrap();
        (approach.search, approach.ignored_settings(&site, &params))
    };
    assert!(matches!(search(20, "auto", false).0, Search::Lns(_)));
    assert!(matches!(search(300, "auto", false).0, Search::Pibt));
    assert!(matches!(search(300, "best", false).0, Search::Lns(_)));
    assert!(matches!(search(1500, "best", false).0, Search::Rollouts(_)));
    let (one_shot, warnings) = search(20, "best", true);
    assert_eq!(one_shot, Search::Pibt);
    assert!(
        warnings[0].starts_with("effort=best has no effect"),
        "{warnings:?}"
    );
}

#[test]
fn a_lone_robot_shows_its_window_and_loses_no_step() {
    let floor = cluttered(30, 15);
    let cells = shuffled_free_cells(&floor, &mut Random::new(3));
    let far = |&goal: &u32| {
        routing::fewest_steps(&floor, cells[0], goal, true).filter(|&steps| steps > 30)
    };
    let (goal, fewest) = cells
        .iter()
        .find_map(|goal| Some((*goal, far(goal)?)))
        .unwrap();
    let mut engine = solving(
        &cpu(),
        &problem(&floor, &cells[..1], &[goal], false),
        &[BEST, ("lane_cost", "1")],
    );
    engine.step().unwrap();
    let question = Question {
        followed: Some(0),
        blend: 1.0,
        ..Question::default()
    };
    let plan = engine.inspect(&mut None, question).unwrap().plan;
    assert_eq!(plan.len(), 19);
    let grid = engine.world().site().grid.clone();
    assert!(
        plan[0] != plan[18]
            && plan.windows(2).all(|pair| (pair[0][0] - pair[1][0]).abs()
                + (pair[0][1] - pair[1][1]).abs()
                <= grid.cell_size)
    );
    assert_eq!(tasks_in(&mut engine, fewest - 2), [0]);
    assert_eq!(tasks_in(&mut engine, 1), [1]);
}
