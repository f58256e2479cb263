//! The scenes in floating point. They are chaotic, so two back ends are compared over one step from
//! the same state.

use std::ops::Range;

use anyhow::{Context, Result};
use swarmfloor_compute::Device;
use swarmfloor_sim::state::State;
use swarmfloor_sim::{SceneKind, Setup, Simulation, boids, nbody, swarm};

use super::{Against, Trial};

const TOLERANCE: f64 = 1e-4;
/// The N-body tree's, at its default opening angle.
const TREE_TOLERANCE: f64 = 3e-3;
/// The swarm's solver passes over small gains, and tries one quadrant of a cell's four.
const FIELD_TOLERANCE: f64 = 0.005;
/// Rounding decides whether a pair at the very edge of sight counts, so one agent in this many may differ.
const UNDECIDED_ONE_IN: usize = 1000;
/// The oracles look at every other agent for each that they check.
const ORACLE_SAMPLE: usize = 1000;

const PLANAR_VELOCITY: Range<usize> = 2..4;
const SPATIAL_VELOCITY: Range<usize> = 3..6;

pub fn swarm(trial: &mut Trial<'_>) -> Result<()> {
    let name = "flow_memory";
    for memory in ["constant", "global"] {
        trial.begin(format!("{name}={memory}"))?;
        let setup = Trial::setup(&swarm::KIND, trial.scale.particles, (name, memory))?;
        let simulation = trial.run_twice(setup)?;
        let (state, stage) = (simulation.scene.state()?, simulation.scene.stage());
        let floor = stage.floor.context("the swarm has no floor")?;
        let is_sound = swarm::checks::are_clear_of_walls(&floor, &state, stage.agent_radius)
            && swarm::checks::keep_apart(&state, stage.agent_radius);
        trial.exactly(
            Against::Rules,
            is_sound,
            "no agent overlaps a wall or another agent",
        );
        let error = swarm::oracle::field_error(&simulation)?;
        let note = "RMS of travel times in traffic, against fast marching";
        trial.within(Against::Oracle, error, FIELD_TOLERANCE, note);
        let found = step_from(trial, trial.device, simulation.setup(), &state)?;
        let expected = step_from(trial, trial.cpu, simulation.setup(), &state)?;
        compare_planar(trial, &found, &expected);
    }
    Ok(())
}

pub fn boids(trial: &mut Trial<'_>) -> Result<()> {
    let (name, count) = (boids::params::VARIANT.name, trial.scale.particles);
    let plain = Setup::new(&boids::KIND, Default::default());
    for variant in boids::VARIANTS.available(trial.device) {
        trial.begin(format!("{name}={variant}"))?;
        let mut simulation =
            trial.run_twice(Trial::setup(&boids::KIND, count, (name, variant))?)?;
        let before = simulation.scene.state()?;
        simulation.advance(1)?;
        let found = simulation.scene.state()?;
        let rule = boids::params::rule(&plain.params, count);
        let error = boids::oracle::largest_error(&rule, &before, &found, ORACLE_SAMPLE);
        trial.within(
            Against::Oracle,
            error,
            TOLERANCE,
            "position and velocity after a step",
        );
        let expected = step_from(trial, trial.cpu, &plain, &before)?;
        compare_planar(trial, &found, &expected);
    }
    Ok(())
}

pub fn nbody(trial: &mut Trial<'_>) -> Result<()> {
    const NOTE: &str = "acceleration, as a share of its RMS";
    let name = nbody::params::VARIANT.name;
    let plain = Trial::setup(&nbody::KIND, trial.scale.particles, (name, "vector"))?;
    let [softening, dt] =
        [&nbody::params::SOFTENING, &nbody::params::DT].map(|param| plain.params.number(param));
    let start = Simulation::start(trial.cpu, plain.clone(), trial.progress)?;
    let at_rest = nbody::oracle::at_rest(start.scene.state()?);
    let expected = step_from(trial, trial.cpu, &plain, &at_rest)?;
    let speeds = distances(&expected, &at_rest, SPATIAL_VELOCITY);
    let rms = nbody::oracle::rms(&speeds);
    for variant in nbody::VARIANTS.available(trial.device) {
        trial.begin(format!("{name}={variant}"))?;
        let setup = Trial::setup(&nbody::KIND, trial.scale.particles, (name, variant))?;
        let found = step_from(trial, trial.device, &setup, &at_rest)?;
        let again = step_from(trial, trial.device, &setup, &at_rest)?;
        let note = format!("{} agents, 1 step", speeds.len());
        trial.exactly(Against::Rerun, found.hash() == again.hash(), note);
        if variant == nbody::TREE {
            const NOTE: &str = "RMS of the error in acceleration, as a share of its RMS";
            let error = nbody::oracle::rms_error(&at_rest, &found, softening, dt, ORACLE_SAMPLE);
            trial.within(Against::Oracle, error, TREE_TOLERANCE, NOTE);
            let on_cpu = step_from(trial, trial.cpu, &setup, &at_rest)?;
            let error = nbody::oracle::rms(&distances(&found, &on_cpu, SPATIAL_VELOCITY));
            trial.within(Against::Cpu, error / rms, TOLERANCE, NOTE);
            continue;
        }
        let error = nbody::oracle::largest_error(&at_rest, &found, softening, dt, ORACLE_SAMPLE);
        trial.within(Against::Oracle, error, TOLERANCE, NOTE);
        let error = largest_but(0, distances(&found, &expected, SPATIAL_VELOCITY));
        trial.within(Against::Cpu, error / rms, TOLERANCE, NOTE);
    }
    Ok(())
}

/// What can be asked of a scene without knowing its rule.
pub fn any_scene(trial: &mut Trial<'_>, kind: &'static SceneKind) -> Result<()> {
    trial.begin("defaults")?;
    let simulation = trial.run_twice(Setup {
        agents: Some(trial.scale.particles),
        ..Setup::new(kind, Default::default())
    })?;
    if kind.state_columns.is_empty() {
        return Ok(());
    }
    let state = simulation.scene.state()?;
    let found = step_from(trial, trial.device, simulation.setup(), &state)?;
    let expected = step_from(trial, trial.cpu, simulation.setup(), &state)?;
    let errors = distances(&found, &expected, 0..kind.state_columns.len());
    let error = largest_but(errors.len() / UNDECIDED_ONE_IN, errors);
    let note = "state after a step, for 99.9% of agents";
    trial.within(Against::Cpu, error, TOLERANCE, note);
    Ok(())
}

fn step_from(trial: &Trial<'_>, device: &Device, setup: &Setup, state: &State) -> Result<State> {
    let mut simulation = Simulation::resume(device, setup.clone(), state, trial.progress)?;
    simulation.advance(1)?;
    simulation.scene.state()
}

fn compare_planar(trial: &mut Trial<'_>, found: &State, expected: &State) {
    let errors = distances(found, expected, PLANAR_VELOCITY);
    let error = largest_but(errors.len() / UNDECIDED_ONE_IN, errors);
    trial.within(
        Against::Cpu,
        error,
        TOLERANCE,
        "velocity after a step, for 99.9% of agents",
    );
}

/// How far apart each agent's vectors in these columns are.
fn distances(first: &State, second: &State, columns: Range<usize>) -> Vec<f64> {
    let apart = |(first, second): (&[f64], &[f64])| {
        columns
            .clone()
            .map(|column| first[column] - second[column])
            .fold(0.0, f64::hypot)
    };
    first.rows().zip(second.rows()).map(apart).collect()
}

/// The largest error once the worst few are excused. A NaN or an infinity never is.
pub(super) fn largest_but(excused: usize, mut errors: Vec<f64>) -> f64 {
    if errors.iter().any(|error| !error.is_finite()) {
        return f64::INFINITY;
    }
    errors.sort_unstable_by(|a, b| b.total_cmp(a));
    errors.get(excused).copied().unwrap_or(f64::INFINITY)
}
