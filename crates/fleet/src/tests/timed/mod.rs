//! Fleets under timed motion, and their work.

mod driving;
mod queueing;
mod safety;

use std::sync::Arc;

use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_kernels::abi::fleet_timed::{EVENT_FINISHED, Event};
use swarmfloor_map::{Floor, Station, StationKind};
use swarmfloor_orders::{OrderFile, OrderList};

use super::params;
use crate::effort::Approach;
use crate::engine::{Engine, RunSpec};
use crate::motion::Wish;
use crate::operations::Operations;
use crate::robots::RobotType;
use crate::site::Site;
use crate::world::World;

const HALL: &[&str] = &[
    "..........",
    "..........",
    "..PP..DD..",
    "..PP..DD..",
    "..PP..DD..",
    "..........",
    "..........",
];

/// Its diagonal is a metre, so on a floor of metre cells each cell is a place.
fn robot(speed: f64, acceleration: f64, turn_rate: f64) -> RobotType {
    RobotType {
        name: "test".to_owned(),
        count: None,
        width: 0.6,
        length: 0.8,
        speed,
        loaded_speed: None,
        acceleration,
        turn_rate,
        run_time: None,
        charge_time: None,
        charge_at: None,
        charge_to: None,
    }
}

/// It takes about a second for each cell, whatever its turns.
fn nimble() -> RobotType {
    robot(1.0, 1000.0, 1e5)
}

fn fleet_of(robot: RobotType) -> Operations {
    Operations {
        robots: vec![robot],
        ..Operations::default()
    }
}

fn orders(table: &str) -> Option<Arc<OrderList>> {
    let folder = tempfile::tempdir().unwrap();
    let file = OrderFile {
        path: folder.path().join("orders.csv"),
        ..OrderFile::default()
    };
    std::fs::write(&file.path, table).unwrap();
    Some(file.read(&Progress::default()).unwrap().into())
}

/// As `floor`, and each other letter is a station of that name: a charger for C, else a pick-up.
fn furnished(rows: &[&str]) -> Floor {
    let (mut floor, marks) = (super::floor(rows), rows.concat());
    for station in &mut floor.stations {
        station.name.truncate(1);
    }
    for name in ('A'..='Z').filter(|&name| marks.contains(name) && !"PD".contains(name)) {
        let kind = if name == 'C' {
            StationKind::Charger
        } else {
            StationKind::PickUp
        };
        let pixels = marks
            .match_indices(name)
            .map(|(pixel, _)| pixel as u32)
            .collect();
        floor
            .stations
            .push(Station::new(name.to_string(), kind, pixels));
    }
    floor
}

fn batch(
    device: &Device,
    floor: &Floor,
    operations: &Operations,
    specs: &[RunSpec],
    settings: &[(&str, &str)],
) -> anyhow::Result<Engine> {
    let (params, progress) = (params(settings), Progress::default());
    let site = Site::suited(Arc::new(floor.clone()), operations, &params, Wish::Timed)?;
    let approach = Approach::of(&site, specs[0].robots, &params, &progress)?;
    let world = World::new(device, site.into(), approach, &params, &progress)?;
    Engine::new(device, world.into(), specs, &params)
}

fn working(
    device: &Device,
    floor: &Floor,
    operations: &Operations,
    robots: u32,
    settings: &[(&str, &str)],
) -> Engine {
    let mut engine = batch(
        device,
        floor,
        operations,
        &[RunSpec { robots, seed: 1 }],
        settings,
    )
    .unwrap();
    engine.log_events().unwrap();
    engine
}

fn events_until(engine: &mut Engine, seconds: f64) -> Vec<Event> {
    let mut events = Vec::new();
    while engine.seconds().unwrap() < seconds {
        engine.step().unwrap();
        events.extend(engine.take_events().unwrap());
    }
    events
}

fn times_of(events: &[Event], kind: u32) -> Vec<f64> {
    let of_kind = events.iter().filter(|event| event.kind == kind);
    of_kind.map(|event| event.time as f64 / 1000.0).collect()
}

/// The mean seconds from one finished order to the next, after the first few.
fn period(engine: &mut Engine, seconds: f64) -> f64 {
    let times = times_of(&events_until(engine, seconds), EVENT_FINISHED).split_off(2);
    (times[times.len() - 1] - times[0]) / (times.len() - 1) as f64
}

#[track_caller]
fn assert_within(share: f64, value: f64, expected: f64) {
    assert!(
        (value / expected - 1.0).abs() <= share,
        "{value} is not within {share} of {expected}"
    );
}
