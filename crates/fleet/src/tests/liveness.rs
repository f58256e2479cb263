//! Every robot keeps finishing tasks wherever that is possible, and the rest is reported.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};

use super::super::engine::PATIENCE;
use super::super::{is_locked_in, is_stuck};
use super::shapes::{SHAPES, grown, paint_lanes, serve_everywhere};
use super::*;

on_cpu_and_gpu!(escorts_are_the_same_on_every_device);

/// The manual's longer run sets the variable.
pub(super) fn cases(usual: u64) -> std::ops::Range<u64> {
    let times = std::env::var("SWARMFLOOR_TEST_TIMES").map_or(1, |times| times.parse().unwrap());
    0..usual * times
}

fn site(floor: &Floor) -> Site {
    Site::new(Arc::new(floor.clone()), None, &params(&[])).unwrap()
}

fn can_pass(site: &Site, robots: usize) -> bool {
    let cells = site.start_cells[..robots].iter().copied();
    site.impasse(cells).is_none()
}

/// A fleet that the floor has room to reorder, and half the time the largest.
fn random_case(device: &Device, seed: u64) -> (String, Engine) {
    let random = &mut Random::new(seed);
    let (name, shape) = SHAPES[seed as usize % SHAPES.len()];
    let mut floor = shape(random, 6);
    if random.below(2) == 0 {
        paint_lanes(&mut floor, random);
    }
    if random.below(4) == 0 {
        let speed = |_| [100, 100, 100, 100, 50, 33][random.below(6) as usize];
        floor.speed = Some((0..floor.cells.len()).map(speed).collect());
    }
    serve_everywhere(&mut floor);
    let site = site(&floor);
    let counts = 1..=site.start_cells.len();
    let most = counts.take_while(|&robots| can_pass(&site, robots)).count() as u32;
    let robots = [most, 1 + random.below(most)][random.below(2) as usize];
    let mut one_of = |values: &[&'static str]| values[random.below(values.len() as u32) as usize];
    let settings = [
        ("turns", one_of(&["true", "false"])),
        ("lookahead", one_of(&["1", "2", "2"])),
        ("pick_up_time", one_of(&["0", "0", "1", "5"])),
        ("drop_off_time", one_of(&["0", "3"])),
        ("lane_cost", one_of(&["1", "1", "auto"])),
        ("effort", one_of(&["fast", "auto"])),
    ];
    let mut engine = serving(device, &floor, robots, &settings);
    // The argument rests on escorts with all else frozen, which a run seldom comes to by itself.
    if random.below(3) == 0 {
        engine.tuning.escort_patience = Some(0);
    }
    let case = format!("seed {seed}: {name}, {robots} robots, {settings:?}");
    (case, engine)
}

#[test]
fn every_robot_keeps_finishing_tasks_where_robots_can_pass() {
    cases(300).into_par_iter().for_each(|seed| {
        let (case, mut engine) = random_case(&cpu(), seed);
        // Far more than escorting the robots one by one takes.
        let cells = engine.world().site().start_cells.len() as u32;
        let limit = 2000 + 100 * cells * engine.count();
        loop {
            checked_steps(&mut engine, 100).expect(&case);
            let robots = engine.robots().unwrap();
            assert!(
                robots.iter().all(|robot| robot.course.failed_at == 0),
                "{case}"
            );
            if robots.iter().all(|robot| robot.job.order.number >= 3) {
                break;
            }
            assert!(engine.steps() < limit, "{case}");
        }
    });
}

fn escorts_are_the_same_on_every_device(device: &Device) {
    let mut escorted = 0;
    for seed in 0..18 {
        let [(case, mut here), (_, mut there)] = [device, &cpu()].map(|on| random_case(on, seed));
        for _ in 0..10 {
            (0..50)
                .try_for_each(|_| here.step().and(there.step()))
                .unwrap();
            let robots = here.robots().unwrap();
            assert!(robots == there.robots().unwrap(), "{case}");
            escorted += robots
                .iter()
                .filter(|robot| robot.course.escorted_since != 0)
                .count();
        }
    }
    assert!(escorted > 100, "{escorted}");
}

/// Every way in which robots can move on a tiny grid: one into a free cell, or a full cycle by one.
struct Exhaustive {
    /// The cells that robots leave, and those that they enter.
    moves: Vec<(Vec<u32>, Vec<u32>)>,
}

impl Exhaustive {
    fn new(grid: &Grid) -> Self {
        let mut moves = Vec::new();
        let mut paths: Vec<_> = (0..grid.cells()).map(|cell| vec![cell]).collect();
        while let Some(path) = paths.pop() {
            for next in (0..4).filter_map(|way| grid.drive(path[path.len() - 1], way)) {
                if path.len() == 1 {
                    moves.push((path.clone(), vec![next]));
                }
                if next == path[0] && path.len() > 2 {
                    moves.push((path.clone(), [&path[1..], &[next]].concat()));
                } else if next > path[0] && !path.contains(&next) {
                    paths.push([&path[..], &[next]].concat());
                }
            }
        }
        Self { moves }
    }

    /// The cells that the robot on `start` can get to. `taken` has a bit for each robot's cell.
    fn reach(&self, start: u32, taken: u64) -> HashSet<u32> {
        let (mut seen, mut open) = (HashSet::from([(start, taken)]), vec![(start, taken)]);
        while let Some((cell, taken)) = open.pop() {
            for (from, to) in &self.moves {
                let [left, entered] = [from, to].map(|cells| bits(cells.iter().copied()));
                if taken & left == left && taken & !left & entered == 0 {
                    let own = from.iter().position(|&other| other == cell);
                    let next = (own.map_or(cell, |index| to[index]), taken & !left | entered);
                    open.extend(seen.insert(next).then_some(next));
                }
            }
        }
        seen.into_iter().map(|(cell, _)| cell).collect()
    }
}

fn bits(cells: impl Iterator<Item = u32>) -> u64 {
    cells.map(|cell| 1 << cell).sum()
}

fn tiny_floor(random: &mut Random) -> Floor {
    let floors = std::iter::repeat_with(|| grown(random, 3, 10));
    let is_tiny = |floor: &Floor| (4.0..=10.0).contains(&floor.free_area());
    let mut floor = { floors }.find(is_tiny).unwrap();
    if random.below(2) == 0 {
        paint_lanes(&mut floor, random);
    }
    serve_everywhere(&mut floor);
    floor
}

#[test]
fn the_warning_before_a_run_agrees_with_an_exhaustive_search() {
    let possible = cases(150).into_par_iter().flat_map_iter(|seed| {
        let random = &mut Random::new(seed);
        let floor = tiny_floor(random);
        let (site, cells) = (site(&floor), shuffled_free_cells(&floor, random));
        let search = Exhaustive::new(&site.grid);
        (1..=cells.len()).map(move |robots| {
            let taken = bits(cells[..robots].iter().copied());
            let gets_everywhere = |&cell: &u32| search.reach(cell, taken).len() == cells.len();
            let is_possible = cells[..robots].iter().all(gets_everywhere);
            assert_eq!(
                can_pass(&site, robots),
                is_possible,
                "seed {seed}, {robots} robots"
            );
            is_possible
        })
    });
    let (yes, no): (Vec<bool>, Vec<bool>) = possible.partition(|&is_possible| is_possible);
    assert!(yes.len().min(no.len()) > 200, "{} {}", yes.len(), no.len());
}

#[test]
fn on_too_full_a_floor_a_robot_is_locked_in_just_if_an_exhaustive_search_says_so() {
    let locked = cases(100).into_par_iter().map(|seed| {
        let random = &mut Random::new(seed);
        let floor = tiny_floor(random);
        let robots = floor.free_area() as u32 - random.below(3);
        let turns = WITH_AND_WITHOUT_TURNS[seed as usize % 2];
        let mut engine = serving(&cpu(), &floor, robots, &[turns, ("lane_cost", "1")]);
        checked_steps(&mut engine, 1500).unwrap();
        let before = engine.robots().unwrap();
        checked_steps(&mut engine, 3000).unwrap();
        let (grid, after) = (&engine.world().site().grid, engine.robots().unwrap());
        let taken = bits(after.iter().map(|robot| grid.cell(robot.motion.place)));
        let search = Exhaustive::new(grid);
        let mut locked = 0;
        for (before, robot) in before.iter().zip(&after) {
            let reach = search.reach(grid.cell(robot.motion.place), taken);
            let is_possible = reach.contains(&grid.cell(robot.job.goal_place));
            let has_waited = robot.job.goal_since == before.job.goal_since;
            assert!(
                !(is_possible && (has_waited || is_locked_in(robot))),
                "seed {seed}"
            );
            locked += usize::from(is_locked_in(robot));
        }
        let stuck = after.iter().filter(|robot| is_stuck(robot, engine.steps()));
        assert_eq!(stuck.count(), engine.stats().unwrap().stuck as usize);
        locked
    });
    assert!(locked.sum::<usize>() > 100);
}

#[test]
fn progress_is_coming_nearer_than_ever_however_a_robot_circles() {
    let mut floor = floor(&[
        ".........",
        ".#######.",
        ".........",
        ".#######.",
        ".........",
    ]);
    serve_everywhere(&mut floor);
    let mut engine = serving(
        &cpu(),
        &floor,
        29,
        &[
            ("turns", "false"),
            ("lane_cost", "1"),
            ("pick_up_time", "0"),
            ("drop_off_time", "0"),
        ],
    );
    let grid = engine.world().site().grid.clone();
    // For each robot and goal: the least distance, and when it had that.
    let (mut records, mut circled) = (HashMap::new(), 0);
    for step in 0..600 {
        let before = engine.robots().unwrap();
        engine.step().unwrap();
        for (id, (was, now)) in before.iter().zip(engine.robots().unwrap()).enumerate() {
            let [cell, goal] = [was.motion.place, was.job.goal_place].map(|place| grid.cell(place));
            let distance = routing::fewest_steps(&floor, cell, goal, false).unwrap();
            let record = records
                .entry((id, was.job.goal_since))
                .or_insert((u32::MAX, 0));
            *record = (distance, step).min(*record);
            assert_eq!(now.course.advanced_at, record.1, "step {step}, robot {id}");
            circled += u32::from(step - record.1 > 30 && now.motion.place != was.motion.place);
        }
    }
    assert!(circled > 100, "{circled}");
}

#[test]
fn a_floor_with_no_room_to_pass_is_named_before_the_run_and_in_it() {
    let line = floor(&["P.....D"]);
    let mut engine = serving(&cpu(), &line, 2, &[]);
    let (text, place) = engine.world().site().impasse([0, 1]).unwrap();
    assert!(
        text.contains("column 3, row 0") && text.contains("room for 1 "),
        "{text}"
    );
    assert_eq!(place, [3.5, 0.5]);
    checked_steps(&mut engine, PATIENCE + 100).unwrap();
    assert_eq!(engine.stats().unwrap().stuck, 2);
    assert!(engine.robots().unwrap().iter().all(is_locked_in));
}
