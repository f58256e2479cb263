//! How a swarm starts: the size of its agents and where they stand.

use std::cell::LazyCell;
use std::f64::consts::PI;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::DVec2;
use swarmfloor_base::progress::Progress;
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::Float4;
use swarmfloor_map::Floor;

use super::checks::keep_apart;
use super::ground::{Ground, reachable_area};
use super::params::RADIUS;
use super::placement::{lattice_for, place_of, scatter};
use crate::Setup;
use crate::state::State;

/// The share of the reachable floor that agents of the automatic radius cover.
const COVER: f64 = 0.1;
/// How an automatic radius shrinks while it leaves no two-way route to a station.
const SHRINK: f32 = 0.8;

pub(crate) fn start(
    setup: &Setup,
    count: u32,
    given: Option<State>,
    progress: &Progress,
) -> Result<(Ground, Vec<Float4>)> {
    let floor = setup.floor(progress)?;
    progress.stage("Measuring the floor")?;
    let on_the_plan = || format!("cannot start on {}", setup.source);
    let ground = sized_ground(floor, count, setup.params.float(&RADIUS), progress)
        .with_context(on_the_plan)?;
    progress.stage("Placing agents")?;
    let agents = match given {
        Some(state) => {
            let agents = from_state(&ground, &state).with_context(|| setup.cannot_resume())?;
            if let Some(id) = agents
                .iter()
                .position(|agent| !ground.is_home(place_of(agent)))
            {
                progress.warn(format!(
                    "the agent of row {} starts where it cannot get to the stations",
                    id + 1
                ));
            }
            if !keep_apart(&state, ground.radius) {
                progress.warn(format!(
                    "agents of radius {} m overlap in the starting state",
                    ground.radius
                ));
            }
            agents
        }
        None => {
            let too_many = |fit| {
                anyhow!(
                    "{count} agents of radius {} m do not fit; {fit} would",
                    ground.radius
                )
            };
            let lattice = lattice_for(&ground, count)
                .map_err(too_many)
                .with_context(on_the_plan)?;
            scatter(&ground, count, lattice, &mut Random::new(setup.seed))
        }
    };
    Ok((ground, agents))
}

/// The ground for agents of the radius asked for, or of the automatic one if that is 0.
fn sized_ground(floor: Arc<Floor>, count: u32, asked: f32, progress: &Progress) -> Result<Ground> {
    const WALLED_OFF: &str = "walls part every pick-up from every drop-off";
    if asked > 0.0 {
        let ground = Ground::new(floor, asked);
        if ground.home_pixels == 0 {
            ensure!(reachable_area(&ground.floor) > 0.0, WALLED_OFF);
            bail!(
                "agents of radius {asked} m are too large to get from a pick-up to a drop-off; 0 would fit"
            );
        }
        return Ok(ground);
    }

    let area = reachable_area(&floor);
    ensure!(area > 0.0, WALLED_OFF);
    let covering = (COVER * area / (PI * f64::from(count))).sqrt() as f32;
    let mut radius = covering;
    // Only a floor that leaves a station unserved has to be measured for the smallest agents.
    let smallest = LazyCell::new(|| Ground::new(floor.clone(), f32::MIN_POSITIVE));
    let mut reason = None;
    loop {
        let (ground, for_two) = rayon::join(
            || Ground::new(floor.clone(), radius),
            || Ground::for_passing(floor.clone(), radius),
        );
        // Twice the area that the agents cover is room to move.
        let roomy = ground.home_pixels as f32
            >= 2.0 * count as f32 * PI as f32 * ground.radius_in_pixels().powi(2);
        let left_out = (0..floor.stations.len()).find(|&station| {
            ground.arrivals[station].is_empty() && !smallest.arrivals[station].is_empty()
        });
        let mut stations = ground.arrivals.iter().zip(&for_two.arrivals);
        let is_two_way = stations.all(|(alone, passing)| alone.is_empty() || !passing.is_empty())
            && !ground.has_a_single_file_station();
        let is_smallest = for_two.needed_clearance() == 1;
        if roomy && (is_smallest || is_two_way && left_out.is_none()) {
            if let Some(reason) = reason {
                progress.warn(format!("agents that cover 10% of the floor could not {reason}, so their radius is {radius:.3} m, not {covering:.3} m"));
            }
            return Ok(ground);
        }
        ensure!(
            ground.home_pixels > 0 || ground.needed_clearance() > 1,
            "the only ways from a pick-up to a drop-off are under three pixels wide"
        );
        reason.get_or_insert_with(|| match left_out {
            Some(station) if roomy => format!("get to {}", floor.stations[station].name),
            _ => "pass each other".to_owned(),
        });
        progress.stage("Finding a radius that gets through")?;
        radius *= SHRINK;
    }
}

fn from_state(ground: &Ground, state: &State) -> Result<Vec<Float4>> {
    let unturn = DVec2::from_angle(-ground.floor.origin[2]);
    let agents = state.rows().enumerate().map(|(id, row)| {
        let [x, y] = ground.floor.from_world([row[0], row[1]]);
        let velocity = unturn.rotate(DVec2::new(row[2], row[3]));
        let agent = Float4 {
            x: x as f32,
            y: y as f32,
            z: velocity.x as f32,
            w: velocity.y as f32,
        };
        ensure!(
            ground.can_stand(place_of(&agent)),
            "row {}: an agent of radius {} m at {}, {} would be in a wall or off the plan",
            id + 1,
            ground.radius,
            row[0],
            row[1]
        );
        Ok(agent)
    });
    agents.collect()
}

/// Agents in the ROS map frame.
pub(crate) fn to_state(floor: &Floor, agents: &[Float4]) -> Vec<f64> {
    let turn = DVec2::from_angle(floor.origin[2]);
    let row = |agent: &Float4| {
        let [x, y] = floor.to_world([agent.x.into(), agent.y.into()]);
        let velocity = turn.rotate(DVec2::new(agent.z.into(), agent.w.into()));
        [x, y, velocity.x, velocity.y]
    };
    agents.iter().flat_map(row).collect()
}
