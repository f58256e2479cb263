//! Small floors drawn in text, and fleets on them.

mod effort;
mod guarantees;
mod layers;
mod lifts;
mod liveness;
mod model;
mod pool;
mod routing;
mod shapes;
mod throughput;
mod timed;

use std::sync::Arc;

use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_base::random::Random;
use swarmfloor_compute::Device;
use swarmfloor_map::mapf::Problem;
use swarmfloor_map::{Cell, Floor};

use super::checks::checked_steps;
use super::effort::{Approach, Search};
use super::engine::{Engine, RunSpec};
use super::grid::Grid;
use super::site::Site;
use super::world::World;

const WITH_AND_WITHOUT_TURNS: [(&str, &str); 2] = [("turns", "true"), ("turns", "false")];

/// The effort is fast, unless the settings have another.
fn params(settings: &[(&str, &str)]) -> Params {
    let mut params = Params::defaults(&[crate::params::PARAMS, swarmfloor_map::PARAMS]);
    for (name, value) in [("effort", "fast")].iter().chain(settings) {
        params.set_text(name, value).unwrap();
    }
    params
}

fn floor(rows: &[impl AsRef<str>]) -> Floor {
    Floor::from_text(&rows.iter().map(AsRef::as_ref).collect::<Vec<_>>(), 1.0)
}

fn random_floor(random: &mut Random, side: u32, walls_in_100: u32) -> Floor {
    let cell = |_| {
        if random.below(100) < walls_in_100 {
            Cell::Wall
        } else {
            Cell::Free
        }
    };
    Floor::new(
        side + 3,
        side,
        1.0,
        (0..(side + 3) * side).map(cell).collect(),
    )
}

fn shuffled_free_cells(floor: &Floor, random: &mut Random) -> Vec<u32> {
    let mut cells: Vec<u32> = (0..)
        .zip(&floor.cells)
        .filter(|(_, cell)| **cell == Cell::Free)
        .map(|(index, _)| index)
        .collect();
    cells.sort_by_cached_key(|_| random.bits());
    cells
}

fn problem(floor: &Floor, starts: &[u32], goals: &[u32], one_shot: bool) -> Problem {
    Problem {
        floor: floor.clone(),
        starts: starts.to_vec(),
        errands: goals.to_vec(),
        task_ends: (1..=goals.len() as u32).collect(),
        one_shot,
        pool_per_robot: None,
    }
}

/// Starts and goals anywhere on the floor.
fn lifelong(floor: &Floor, robots: usize, seed: u64) -> Problem {
    let random = &mut Random::new(seed);
    let cells = shuffled_free_cells(floor, random);
    let goals: Vec<_> = (0..4999)
        .map(|_| cells[random.below(cells.len() as u32) as usize])
        .collect();
    problem(floor, &cells[..robots], &goals, false)
}

fn world(
    device: &Device,
    floor: &Floor,
    problem: Option<&Problem>,
    robots: u32,
    params: &Params,
) -> Arc<World> {
    let site = Site::new(
        Arc::new(floor.clone()),
        problem.cloned().map(Arc::new),
        params,
    )
    .unwrap();
    let approach = Approach::of(&site, robots, params, &Progress::default()).unwrap();
    Arc::new(World::new(device, site.into(), approach, params, &Progress::default()).unwrap())
}

fn solving(device: &Device, problem: &Problem, settings: &[(&str, &str)]) -> Engine {
    let params = params(settings);
    let world = world(
        device,
        &problem.floor,
        Some(problem),
        problem.starts.len() as u32,
        &params,
    );
    let spec = RunSpec {
        robots: problem.starts.len() as u32,
        seed: 1,
    };
    Engine::new(device, world, &[spec], &params).unwrap()
}

fn serving(device: &Device, floor: &Floor, robots: u32, settings: &[(&str, &str)]) -> Engine {
    let params = params(settings);
    let world = world(device, floor, None, robots, &params);
    Engine::new(device, world, &[RunSpec { robots, seed: 1 }], &params).unwrap()
}

/// The tasks that each robot finishes in the next steps, all of which are checked.
fn tasks_in(engine: &mut Engine, steps: u32) -> Vec<u32> {
    let before = engine.robots().unwrap();
    checked_steps(engine, steps).unwrap();
    let after = engine.robots().unwrap();
    after
        .iter()
        .zip(before)
        .map(|(after, before)| after.job.order.number - before.job.order.number)
        .collect()
}
