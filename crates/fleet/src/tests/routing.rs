//! The tables, against searches that share no code with them.

use std::collections::VecDeque;

use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};

use super::super::grid::Grid;
use super::super::topology;
use super::super::zones::TableLayout;
use super::*;

on_cpu_and_gpu!(a_lone_robot_takes_a_shortest_path, zones_lead_to_every_goal);

/// Breadth first, over cells and headings.
fn fewest_steps(floor: &Floor, start: u32, goal: u32, turns: bool) -> Option<u32> {
    let at = |cell: u32| [cell % floor.width, cell / floor.width].map(i64::from);
    let mut seen = std::collections::HashSet::new();
    let mut queue = VecDeque::from([(at(start), 0usize, 0)]);
    while let Some(([x, y], heading, steps)) = queue.pop_front() {
        if [x, y] == at(goal) {
            return Some(steps);
        }
        if floor.is_free(x, y) && seen.insert((x, y, heading)) {
            for (way, [dx, dy]) in [[1, 0], [0, 1], [-1, 0], [0, -1]].into_iter().enumerate() {
                if !turns || way == heading {
                    queue.push_back(([x + dx, y + dy], way, steps + 1));
                } else if way != heading ^ 2 {
                    queue.push_back(([x, y], way, steps + 1));
                }
            }
        }
    }
    None
}

fn a_lone_robot_takes_a_shortest_path(device: &Device) {
    for seed in 0..40 {
        let random = &mut Random::new(seed);
        let floor = random_floor(random, 12, 30);
        let cells = shuffled_free_cells(&floor, random);
        let turns = WITH_AND_WITHOUT_TURNS[seed as usize % 2];
        let mut engine = solving(
            device,
            &problem(&floor, &cells[..1], &cells[1..2], true),
            &[turns, ("lane_cost", "1")],
        );
        checked_steps(&mut engine, 80).unwrap();
        let robot = engine.robots.to_vec().unwrap()[0];
        let steps = (robot.lost == 0).then_some(robot.home_since);
        assert_eq!(
            steps,
            fewest_steps(&floor, cells[0], cells[1], seed % 2 == 0),
            "seed {seed}"
        );
    }
}

fn zones_lead_to_every_goal(device: &Device) {
    let mut floor = random_floor(&mut Random::new(9), 70, 28);
    let parts = swarmfloor_map::raster::regions(&floor.free_mask(), floor.width, floor.height);
    let largest = parts.largest();
    let cut_off = floor
        .cells
        .iter_mut()
        .zip(&parts.labels)
        .filter(|(_, label)| Some(**label) != largest);
    cut_off.for_each(|(cell, _)| *cell = Cell::Wall);
    let problem = lifelong(&floor, 10, 9);
    let tasks_within = |budget, levels: std::ops::Range<u32>| {
        let mut engine = solving(
            device,
            &problem,
            &[("table_memory", budget), ("lane_cost", "1")],
        );
        let world = engine.world();
        assert!(
            levels.contains(&world.top_level)
                && world.table_bytes() <= budget.parse::<u64>().unwrap() << 20
        );
        let tasks = tasks_in(&mut engine, 1000);
        assert!(tasks.iter().all(|&tasks| tasks >= 4), "{tasks:?}");
        tasks.iter().sum::<u32>()
    };
    let (exact, zoned) = (tasks_within("64", 0..1), tasks_within("2", 2..5));
    assert!(zoned * 10 >= exact * 8, "{zoned} against {exact}");
}

#[test]
fn a_budget_that_nothing_fits_names_what_would() {
    let floor = floor(&["P..D"]);
    let site = Site::new(Arc::new(floor), None, &params(&[])).unwrap();
    let error = TableLayout::choose(&site, 1).err().unwrap();
    assert!(error.to_string().contains("table_memory of at least 1 MiB"));
}

#[test]
fn exits_point_back_across_bridges() {
    let grid = Grid::new(&floor(&["...#..", "......", "...###"]), 0.0).unwrap();
    let west = 3;
    assert_eq!(
        topology::exits(&grid),
        [[0; 6], [0, 0, 0, west, west, 0], [0; 6]].concat()
    );
}

#[test]
fn long_aisles_alternate_however_they_are_spaced() {
    let (aisle, rack) = (".".repeat(40), format!(".{}.", "#".repeat(38)));
    let floor = floor(&[&aisle, &rack, &aisle, &rack, &rack, &aisle, &rack, &aisle]);
    let engine = solving(&cpu(), &lifelong(&floor, 1, 1), &[]);
    let is_eastward = |row: usize| {
        let [east, _, west, _] = engine.world().costs[row * 40 + 20];
        east < west
    };
    assert_eq!([0, 2, 5, 7].map(is_eastward), [false, true, false, true]);
}
