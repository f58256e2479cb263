//! The tables, against searches that share no code with them.

use std::collections::{HashSet, VecDeque};

use swarmfloor_kernels::abi::fleet::HEADING_BITS;

use super::super::guidance::optimise_guidance;
use super::super::load::Load;
use super::super::world::ranks;

use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};

use super::super::zones::TableLayout;
use super::*;

on_cpu_and_gpu!(
    a_lone_robot_takes_a_shortest_path,
    zones_lead_to_every_goal,
    tables_hold_the_distances_of_the_guidance
);

/// Breadth first, over cells and headings.
pub(super) fn fewest_steps(floor: &Floor, start: u32, goal: u32, turns: bool) -> Option<u32> {
    let at = |cell: u32| [cell % floor.width, cell / floor.width].map(i64::from);
    let mut seen = HashSet::new();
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
        let robot = engine.robots().unwrap()[0];
        let steps = (!crate::is_lost(&robot)).then_some(robot.job.home_since);
        assert_eq!(
            steps,
            fewest_steps(&floor, cells[0], cells[1], seed % 2 == 0),
            "seed {seed}"
        );
    }
}

fn zones_lead_to_every_goal(device: &Device) {
    let floor = throughput::cluttered(70, 28);
    let problem = lifelong(&floor, 10, 9);
    let tasks_within = |budget, levels: std::ops::Range<u32>| {
        let mut engine = solving(
            device,
            &problem,
            &[("table_memory", budget), ("lane_cost", "1")],
        );
        let world = engine.world();
        assert!(
            levels.contains(&world.top_level())
                && world.table_bytes() <= budget.parse::<u64>().unwrap() << 20
        );
        let tasks = tasks_in(&mut engine, 1000);
        assert!(tasks.iter().all(|&tasks| tasks >= 4), "{tasks:?}");
        tasks.iter().sum::<u32>()
    };
    let (exact, zoned) = (tasks_within("64", 0..1), tasks_within("4", 2..8));
    assert!(zoned * 10 >= exact * 8, "{zoned} against {exact}");
}

#[test]
fn a_budget_that_nothing_fits_names_what_would() {
    let floor = floor(&["P..D"]);
    let site = Site::new(Arc::new(floor), None, &params(&[])).unwrap();
    let targets = crate::zones::Targets {
        grid: &site.grid,
        goals: &site.goals,
        first_loaded: site.goals.len(),
    };
    let error = TableLayout::choose(targets, 1).err().unwrap();
    assert!(error.to_string().contains("table_memory of at least 1 MiB"));
}

#[test]
fn exits_point_back_across_bridges() {
    let floor = floor(&["P..#..", "......", "D..###"]);
    let site = Site::new(Arc::new(floor), None, &params(&[])).unwrap();
    let west = 3;
    assert_eq!(
        site.topology().exits,
        [[0; 6], [0, 0, 0, west, west, 0], [0; 6]].concat()
    );
}

#[test]
fn long_aisles_alternate_however_they_are_spaced() {
    let (aisle, rack) = (".".repeat(40), format!(".{}.", "#".repeat(38)));
    let floor = floor(&[&aisle, &rack, &aisle, &rack, &rack, &aisle, &rack, &aisle]);
    let engine = solving(&cpu(), &lifelong(&floor, 1, 1), &[]);
    let is_eastward = |row: usize| {
        let [east, west] = [0, 2].map(|way| engine.world().cost(row as u32 * 40 + 20, way));
        east < west
    };
    assert_eq!([0, 2, 5, 7].map(is_eastward), [false, true, false, true]);
}

fn tables_hold_the_distances_of_the_guidance(device: &Device) {
    let floor = throughput::cluttered(12, 20);
    let cells = shuffled_free_cells(&floor, &mut Random::new(1));
    let engine = solving(
        device,
        &problem(&floor, &cells[..60], &cells[..9], false),
        &[],
    );
    let (world, grid) = (engine.world(), &engine.world().site().grid);
    let (entries, ranks) = (world.entries.to_vec().unwrap(), ranks(grid));
    let costs = cells.iter().filter_map(|&cell| world.cost(cell, 0));
    let hundredths: HashSet<_> = costs.map(|cost| (cost * 100.0) as u32 % 100).collect();
    assert!(hundredths.len() > 40, "costs are not fine: {hundredths:?}");
    for (field, &goal) in entries.chunks(cells.len()).zip(&cells) {
        // Bellman and Ford's method, with a turn as a move of its own.
        let mut steps = vec![[f64::INFINITY; 4]; grid.free.len()];
        steps[goal as usize] = [0.0; 4];
        for &cell in cells.iter().cycle().take(cells.len() * cells.len()) {
            for way in 0..4 {
                let ahead = grid.drive(cell, way).zip(world.cost(cell, way));
                let (own, way) = (steps[cell as usize], usize::from(way));
                let turned = 1.0 + own[(way + 1) % 4].min(own[(way + 3) % 4]);
                let driven = ahead.map_or(turned, |(next, cost)| cost + steps[next as usize][way]);
                steps[cell as usize][way] = own[way].min(turned).min(driven);
            }
        }
        for (&cell, heading) in cells.iter().zip((0..4).cycle()) {
            let entry = field[ranks[cell as usize] as usize];
            let code = entry >> (3 * heading) & 7;
            let parts = (entry >> HEADING_BITS) + code + u32::from(code == 7);
            let error = f64::from(parts) / 4.0 - steps[cell as usize][heading];
            assert!(error.abs() <= 0.25, "goal {goal}, cell {cell}: {error}");
        }
    }
}

#[test]
fn lanes_are_stronger_on_a_fuller_floor() {
    let hall = floor(&vec![".".repeat(40); 4]);
    let against = |robots| {
        let engine = solving(&cpu(), &lifelong(&hall, robots, 1), &[]);
        let [east, west] = [0, 2].map(|way| engine.world().cost(60, way).unwrap());
        (east / west).max(west / east)
    };
    let strengths = [2, 16, 48, 120].map(against);
    assert!(
        strengths.is_sorted_by(|a, b| a < b) && strengths[0] > 1.0,
        "{strengths:?}"
    );
}

#[test]
fn a_floor_of_any_size_costs_more_where_routes_meet() {
    for side in [90, 600] {
        // Two halls, with a wide door in the middle of the wall between them.
        let is_door = |y: u32| y.abs_diff(side / 2) < side / 20;
        let floor = shapes::drawn(side, side, |x, y| {
            x.abs_diff(side / 2) > side / 10 || is_door(y)
        });
        let problem = Some(Arc::new(lifelong(&floor, 1, 1)));
        let site = Site::new(Arc::new(floor), problem, &params(&[])).unwrap();
        let approach = Approach {
            load: Load::Busy,
            search: Search::Pibt,
            is_alone: false,
        };
        let costs = optimise_guidance(&site, approach, Some(3.0), 0, &Progress::default())
            .unwrap()
            .costs;
        let along = |x: u32, y: u32| {
            let [east, _, west, _] = costs[(y * side + x) as usize];
            f64::from(east.min(west))
        };
        let (door, corner) = (along(side / 2, side / 2), along(2, 2));
        assert!(
            door > 1.02 * corner && door < 2.0 * corner,
            "{side}: {door} and {corner}"
        );
    }
}

#[test]
fn far_routes_do_not_gather_in_the_aisles_of_pivots() {
    let floor = shapes::drawn(200, 200, |x, y| x % 5 < 2 || y % 5 < 2);
    let mut engine = solving(
        &cpu(),
        &lifelong(&floor, 1500, 1),
        &[("table_memory", "10")],
    );
    assert!(engine.world().top_level() >= 4);
    (0..400).try_for_each(|_| engine.step()).unwrap();
    let counts = engine.tallies().cells.to_vec().unwrap();
    for [along, across] in [[1, 200], [200, 1]] {
        let entries = |aisle: usize| -> u32 {
            let cells = (0..400).map(|index| (5 * aisle + index % 2) * across + index / 2 * along);
            cells.map(|cell| counts[2 * cell]).sum()
        };
        let mut middle: Vec<_> = (8..32).map(entries).collect();
        middle.sort_unstable();
        assert!(middle[23] * 2 < middle[12] * 3, "{middle:?}");
    }
}
