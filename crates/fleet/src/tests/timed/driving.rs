//! One robot's trips against closed forms, and what the lanes must not decide.

use swarmfloor_base::random::Random;
use swarmfloor_compute::testing::{cpu, on_cpu_and_gpu};
use swarmfloor_map::Cell;

use super::*;

const DWELLS: [(&str, &str); 2] = [("pick_up_time", "3.3"), ("drop_off_time", "1.1")];

/// From rest to rest: a trapezoid, or a triangle if there is no room to reach the speed.
fn run(metres: f64, speed: f64, acceleration: f64) -> f64 {
    let peak = speed.min((metres * acceleration).sqrt());
    metres / peak + peak / acceleration
}

fn trips_take_the_time_of_their_runs_and_turns(device: &Device) {
    let random = &mut Random::new(1);
    for trial in 0..16 {
        let mut between =
            |low: f64, high: f64| low + (high - low) * f64::from(random.below(1000)) / 1000.0;
        let [speed, loaded, acceleration, turn_rate] = [
            between(0.5, 2.5),
            between(0.4, 1.5),
            between(0.3, 2.0),
            between(30.0, 180.0),
        ];
        let (across, down) = (
            2 + random.below(25) as usize,
            trial % 2 * (2 + random.below(9) as usize),
        );
        let mut rows = vec![format!("P{}", ".".repeat(across))];
        rows.extend(vec![format!("{}.", "#".repeat(across)); down]);
        rows[down].replace_range(across.., "D");
        let robot = RobotType {
            loaded_speed: Some(loaded),
            ..robot(speed, acceleration, turn_rate)
        };
        let mut engine = working(
            device,
            &super::super::floor(&rows),
            &fleet_of(robot),
            1,
            &DWELLS,
        );
        let turns = if down == 0 { 180.0 } else { 270.0 } / turn_rate;
        let legs = [across, down].into_iter().filter(|&cells| cells > 0);
        let trip = |speed| {
            turns
                + legs
                    .clone()
                    .map(|cells| run(cells as f64, speed, acceleration))
                    .sum::<f64>()
        };
        let expected = 4.4 + trip(speed) + trip(loaded);
        assert_within(0.002, period(&mut engine, 7.0 * expected), expected);
    }
}

fn a_slow_zone_costs_in_proportion(device: &Device) {
    let (speed, acceleration) = (1.5, 0.8);
    for percent in [15, 66, 70, 95] {
        let mut floor = furnished(&[&format!("P{}D", ".".repeat(39))]);
        floor.speed = Some(
            (0..41)
                .map(|x| if (10..30).contains(&x) { percent } else { 100 })
                .collect(),
        );
        let mut engine = working(
            device,
            &floor,
            &fleet_of(robot(speed, acceleration, 90.0)),
            1,
            &DWELLS,
        );
        let slow = speed * f64::from(percent) / 100.0;
        let lost = 20.0 / slow - 20.0 / speed + (speed - slow).powi(2) / (acceleration * speed);
        let expected = 4.4 + 2.0 * (2.0 + run(40.0, speed, acceleration) + lost);
        assert_within(0.002, period(&mut engine, 6.0 * expected), expected);
    }
}

/// Two rooms of 6 m by 6 m at 5 cm a pixel, with a door between them, all moved by some pixels.
fn rooms(shift: [u32; 2], door: std::ops::Range<u32>) -> Floor {
    let mark = |x: u32, y: u32| match [x.wrapping_sub(shift[0] + 2), y.wrapping_sub(shift[1] + 2)] {
        [x, y] if x >= 244 || y >= 120 => '#',
        [120..124, y] if !door.contains(&y) => '#',
        [10..28, 10..28] => 'P',
        [214..232, 90..108] => 'D',
        _ => '.',
    };
    let rows: Vec<String> = (0..144)
        .map(|y| (0..268).map(|x| mark(x, y)).collect())
        .collect();
    Floor::from_text(&rows.iter().map(String::as_str).collect::<Vec<_>>(), 0.05)
}

#[test]
fn where_a_plan_lies_does_not_change_its_throughput() {
    let (random, fleet) = (&mut Random::new(2), fleet_of(robot(1.5, 1.0, 90.0)));
    let period_at = |shift| {
        period(
            &mut working(&cpu(), &rooms(shift, 50..66), &fleet, 3, &DWELLS),
            3000.0,
        )
    };
    let expected = period_at([0, 0]);
    for _ in 0..6 {
        assert_within(
            0.02,
            period_at([random.below(20), random.below(20)]),
            expected,
        );
    }
}

#[test]
fn robots_pass_a_door_of_1_3_widths_wherever_it_is() {
    for first in (30..50).step_by(3) {
        let mut engine = working(
            &cpu(),
            &rooms([0, 0], first..first + 16),
            &fleet_of(robot(1.5, 1.0, 90.0)),
            2,
            &DWELLS,
        );
        crate::checks::checked_steps(&mut engine, 400).unwrap();
        assert!(engine.stats().unwrap().tasks_finished >= 6, "{first}");
    }
}

#[test]
fn a_robot_that_is_wider_than_the_door_is_refused_with_the_gap() {
    let floor = rooms([0, 0], 50..61);
    assert_eq!(floor.cells[0], Cell::Wall);
    let specs = [RunSpec { robots: 1, seed: 1 }];
    let error = batch(&cpu(), &floor, &fleet_of(nimble()), &specs, &[])
        .err()
        .unwrap();
    assert!(
        format!("{error:#}").contains("narrows to about 0.5"),
        "{error:#}"
    );
}

on_cpu_and_gpu!(
    trips_take_the_time_of_their_runs_and_turns,
    a_slow_zone_costs_in_proportion
);
