//! Tasks on generated problems, held to 3% under what the planner does today.

use swarmfloor_compute::testing::cpu;
use swarmfloor_map::raster::regions;

use super::super::warehouse;
use super::shapes::drawn;
use super::*;

/// Every quarter after the first must also do its share.
#[track_caller]
fn assert_steady(mut engine: Engine, steps: u32, today: u64) {
    let quarters = [0; 4].map(|_| {
        (0..steps / 4).try_for_each(|_| engine.step()).unwrap();
        engine.stats().unwrap().tasks_finished
    });
    let (tasks, robots) = (quarters[3], engine.robots().unwrap());
    assert!(tasks * 100 >= today * 97, "{tasks} tasks, and not {today}");
    assert!(
        quarters
            .windows(2)
            .all(|pair| (pair[1] - pair[0]) * 6 > tasks),
        "{quarters:?}"
    );
    assert!(
        robots
            .iter()
            .filter(|robot| robot.job.order.number == 0)
            .count()
            <= robots.len() / 20
    );
}

pub(super) fn cluttered(side: u32, walls_in_100: u32) -> Floor {
    let mut floor = random_floor(&mut Random::new(9), side, walls_in_100);
    let parts = regions(&floor.free_mask(), floor.width, floor.height);
    for (cell, &label) in floor.cells.iter_mut().zip(&parts.labels) {
        if Some(label) != parts.largest() {
            *cell = Cell::Wall;
        }
    }
    floor
}

fn filled(floor: &Floor, percent: usize, settings: &[(&str, &str)]) -> Engine {
    let robots = floor.free_area() as usize * percent / 100;
    solving(&cpu(), &lifelong(floor, robots, 1), settings)
}

#[test]
fn a_cluttered_floor_that_is_nearly_empty() {
    assert_steady(filled(&cluttered(24, 20), 12, &[]), 1000, 2371);
}

#[test]
fn a_cluttered_floor_that_is_crowded() {
    assert_steady(filled(&cluttered(16, 20), 70, &[]), 800, 2194);
}

#[test]
fn a_cluttered_floor_that_is_packed() {
    assert_steady(filled(&cluttered(16, 15), 97, &[]), 1200, 1979);
}

#[test]
fn a_warehouse_with_turns() {
    let floor = warehouse::generate(600, &params(&[("aisle_width", "1")])).unwrap();
    assert_steady(filled(&floor, 25, &[]), 600, 1594);
}

#[test]
fn a_warehouse_without_turns_steered_by_zones() {
    let floor = warehouse::generate(1000, &params(&[])).unwrap();
    let settings = [("turns", "false"), ("table_memory", "16")];
    assert_steady(filled(&floor, 25, &settings), 600, 3005);
}

#[test]
fn a_comb_with_one_lane() {
    let comb = drawn(15, 10, |x, y| y == 0 || x % 2 == 0);
    assert_steady(filled(&comb, 12, &[]), 4000, 730);
}

#[test]
fn a_comb_with_two_lanes() {
    let comb = drawn(15, 11, |x, y| y < 2 || x % 2 == 0);
    assert_steady(filled(&comb, 25, &[("turns", "false")]), 4000, 4024);
}

#[test]
fn long_aisles_that_are_packed() {
    let aisles = drawn(24, 7, |x, y| y % 2 == 0 || x % 23 == 0);
    assert_steady(filled(&aisles, 89, &[]), 4000, 1368);
}

#[test]
fn a_hall_with_a_station_up_a_spur() {
    let mut rows = vec!["..........#####"; 7];
    rows[3] = "P.............D";
    assert_steady(serving(&cpu(), &floor(&rows), 10, &[]), 4000, 193);
}

const LIGHT: [(&str, &str); 1] = [("effort", "auto")];

#[test]
fn windows_on_a_cluttered_floor_that_is_nearly_empty() {
    assert_steady(filled(&cluttered(24, 20), 12, &LIGHT), 1000, 2604);
}

#[test]
fn windows_on_a_cluttered_floor_that_is_half_full() {
    assert_steady(filled(&cluttered(16, 20), 50, &LIGHT), 600, 2776);
}

#[test]
fn windows_in_a_warehouse_steered_by_zones() {
    let floor = warehouse::generate(600, &params(&[("aisle_width", "1")])).unwrap();
    let settings = [
        ("effort", "best"),
        ("best_rounds", "4"),
        ("table_memory", "8"),
    ];
    assert_steady(filled(&floor, 25, &settings), 400, 1118);
}

#[test]
fn windows_on_a_comb_with_one_lane() {
    let comb = drawn(15, 10, |x, y| y == 0 || x % 2 == 0);
    assert_steady(filled(&comb, 12, &LIGHT), 4000, 1110);
}

#[test]
fn rollouts_on_a_cluttered_floor_that_is_crowded() {
    assert_steady(filled(&cluttered(16, 20), 70, &LIGHT), 800, 2996);
}

#[test]
fn rollouts_on_a_cluttered_floor_that_is_packed() {
    assert_steady(filled(&cluttered(16, 15), 97, &LIGHT), 1200, 3329);
}
