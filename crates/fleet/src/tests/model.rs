//! Dwelling, layers and edits, on floors whose answers can be worked out on paper.

use swarmfloor_compute::testing::cpu;
use swarmfloor_kernels::abi::fleet::DWELLING;
use swarmfloor_map::{Lane, StationKind};

use super::super::grid::Grid;
use super::super::warehouse;
use super::*;

/// The steps between one robot's tasks, once it is under way.
fn steps_per_task(floor: &Floor, settings: &[(&str, &str)]) -> u32 {
    let mut engine = serving(&cpu(), floor, 1, settings);
    let mut until_a_task = || (1..200).find(|_| tasks_in(&mut engine, 1) == [1]).unwrap();
    until_a_task();
    until_a_task()
}

#[test]
fn a_task_takes_its_drives_turns_and_dwells() {
    let line = floor(&["P....D"]);
    let dwell = [("pick_up_time", "3"), ("drop_off_time", "6")];
    assert_eq!(
        steps_per_task(&line, &[dwell[0], dwell[1], ("turns", "false")]),
        10 + 9
    );
    assert_eq!(steps_per_task(&line, &dwell), 10 + 4 + 9);
    assert_eq!(
        steps_per_task(&line, &[dwell[0], dwell[1], ("turn_time", "3")]),
        10 + 4 + 3
    );
    assert_eq!(
        steps_per_task(
            &line,
            &[
                ("pick_up_time", "0"),
                ("drop_off_time", "0"),
                ("turns", "false")
            ]
        ),
        10
    );
}

#[test]
fn slow_zones_and_painted_lanes_are_obeyed() {
    let settings = [
        ("pick_up_time", "0"),
        ("drop_off_time", "0"),
        ("turns", "false"),
    ];
    let mut slow = floor(&["P....D"]);
    slow.speed = Some(vec![100, 100, 25, 50, 100, 100]);
    assert_eq!(steps_per_task(&slow, &settings), 10 + 2 * (3 + 1));

    let mut ring = floor(&["P..D", ".##.", "...."]);
    let mut lanes = vec![Lane::Any; 12];
    lanes[1] = Lane::West;
    ring.lanes = Some(lanes);
    assert_eq!(steps_per_task(&ring, &settings), 7 + 3);
}

#[test]
fn one_bay_caps_throughput_and_is_counted() {
    let floor = floor(&["PPP....", "PPP..D.", "PPP...."]);
    let mut engine = serving(
        &cpu(),
        &floor,
        8,
        &[
            ("pick_up_time", "0"),
            ("drop_off_time", "19"),
            ("turns", "false"),
        ],
    );
    let tasks: u32 = tasks_in(&mut engine, 1000).iter().sum();
    assert!((44..=50).contains(&tasks), "{tasks}");
    let stations = engine.tallies().stations.to_vec().unwrap();
    let dwelling: u32 = engine.tallies().activity.to_vec().unwrap()[DWELLING as usize * 8..][..8]
        .iter()
        .sum();
    assert!(stations[2] - tasks <= 1 && stations[3] == dwelling && dwelling / 19 == tasks);
    assert_eq!(
        engine
            .tallies()
            .task_times
            .to_vec()
            .unwrap()
            .iter()
            .sum::<u32>(),
        tasks
    );
}

#[test]
fn a_cell_is_free_only_if_all_of_it_is() {
    let floor = Floor::from_text(&["P..x..", "......", "....?.", ".....D"], 0.25);
    let grid = Grid::new(&floor, 0.5).unwrap();
    assert_eq!(grid.free, [true, false, true, true, true, false]);
    assert_eq!(grid.centre(0), [0.25, 0.75]);
    assert_eq!(grid.bays(&floor, &floor.stations[0]), [0]);
}

#[test]
fn each_walled_off_half_serves_its_own_stations() {
    let floor = floor(&["P..#..P", "D..#..D"]);
    let mut split = floor.clone();
    split.stations = floor
        .stations
        .iter()
        .flat_map(|station| {
            station.pixels.iter().map(|&pixel| swarmfloor_map::Station {
                pixels: vec![pixel],
                ..station.clone()
            })
        })
        .collect();
    assert!(!tasks_in(&mut serving(&cpu(), &split, 4, &[]), 300).contains(&0));
}

#[test]
fn a_generated_warehouse_fits_its_fleet() {
    for (robots, aisle) in [(1, "1"), (3000, "1"), (20_000, "3")] {
        let params = params(&[("aisle_width", aisle)]);
        let site = Site::new(
            Arc::new(warehouse::generate(robots, &params).unwrap()),
            None,
            &params,
        )
        .unwrap();
        let room = site.start_cells.len() as u32;
        assert!(
            (5 * robots..6 * robots + 100).contains(&room),
            "{robots}: {room}"
        );
        assert!(
            site.unserved_stations().is_none()
                && StationKind::ALL
                    .iter()
                    .all(|&kind| site.floor.has_station(kind))
        );
    }
}

#[test]
fn a_lane_that_leaves_no_way_back_is_named() {
    let site = |rows: &[&str], lane: usize| {
        let mut floor = floor(rows);
        let mut lanes = vec![Lane::Any; floor.cells.len()];
        lanes[lane] = Lane::East;
        floor.lanes = Some(lanes);
        if floor.stations[1].pixels.len() > 1 {
            let mut far = floor.stations[1].clone();
            far.pixels = floor.stations[1].pixels.split_off(1);
            floor.stations.push(far);
        }
        Site::new(Arc::new(floor), None, &params(&[]))
    };
    let refusal = |row| site(&[row], 2).err().unwrap().to_string();
    assert!(refusal("P....D").contains("one-way lane at column 2, row 0"));
    assert!(refusal("D....P").contains("one-way lane at column 2, row 0"));
    assert!(refusal("P...#D").contains("robot_width"));
    let (warning, _) = site(&["P.D...D"], 4).unwrap().unserved_stations().unwrap();
    assert!(
        warning.contains("one-way lane at column 4, row 0"),
        "{warning}"
    );
}
