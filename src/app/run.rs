//! `swarmfloor run`: a simulation with no window.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use swarmfloor_base::duration;
use swarmfloor_base::progress::Progress;
use swarmfloor_control::Action;

use super::control::say_notes;
use super::outputs::Outputs;
use super::record::Film;
use super::simulation_options::SimulationOptions;
use super::{interrupt, terminal};
use crate::Simulation;
use crate::api::simulation::SLICE;
use crate::nsight::capture::Capture;

/// While input can arrive, which is read between slices.
const LIVE_SLICE: Duration = Duration::from_millis(4);

#[derive(Args)]
#[command(group(clap::ArgGroup::new("length").args(["steps", "duration", "replay"]).required(true).multiple(true)))]
pub struct RunOptions {
    #[command(flatten)]
    pub simulation: SimulationOptions,
    /// How many steps to run; a replay runs to its end unless told
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    /// How much time to simulate, such as 90s, 30m, 8h or 14d
    #[arg(long, value_name = "TIME", conflicts_with = "steps", value_parser = duration::parse)]
    pub duration: Option<f64>,
    /// Pace the steps to the wall clock
    #[arg(long)]
    pub realtime: bool,
}

pub fn run(options: &RunOptions) -> Result<()> {
    let setup = options.simulation.setup()?;
    let mut guard = setup.guard();
    let outputs = Outputs::open(&options.simulation, &mut guard)?;
    let mut film = options.simulation.film.open(&mut guard)?;
    let remote = options.simulation.control.open()?;
    let recorded = setup.replay.as_ref().map(|recording| recording.steps);
    let chosen = options.simulation.backend.open()?;
    let mut simulation = terminal::with_progress(|progress| {
        Simulation::on(&chosen.device, setup, remote, progress)
    })?;
    let timed = options.duration.map(|seconds| simulation.steps_in(seconds));
    let timed = timed.transpose()?;
    let last_step = options.steps.or(timed).or(recorded).unwrap_or_default();
    terminal::say(&chosen);
    let invented = simulation.running.setup().invented();
    invented.into_iter().for_each(terminal::say);
    say_notes(&mut simulation.remote);
    let ran = terminal::with_progress(|progress| {
        step_to_the_end(
            &mut simulation,
            &mut film,
            last_step,
            options.realtime,
            options.simulation.capture.plan(),
            progress,
        )
    });
    ensure!(
        !interrupt::has_come(),
        "interrupted at step {} of {last_step}; unfinished files were not saved",
        simulation.steps()
    );
    ran?;
    let filmed = film.map_or(Ok(()), |mut film| {
        film.observe(&simulation.running)?;
        film.finish().map(terminal::say)
    });
    outputs
        .finish(&mut simulation.running, simulation.remote.results())
        .and(filmed)
}

fn step_to_the_end(
    simulation: &mut Simulation,
    film: &mut Option<Film>,
    last_step: u64,
    realtime: bool,
    mut capture: Capture,
    progress: &Progress,
) -> Result<()> {
    progress.stage("Running")?;
    let slice = if simulation.remote.is_listening() {
        LIVE_SLICE
    } else {
        SLICE
    };
    let (mut due, mut paused) = (Instant::now(), false);
    loop {
        let replaying = simulation.running.journal.replay.is_some();
        for action in simulation
            .remote
            .poll(simulation.running.setup(), replaying)
        {
            match action {
                Action::Set(name, value) => {
                    if let Err(error) = simulation.running.set(name, value) {
                        simulation.remote.refuse(name, &error);
                    }
                }
                Action::Pause(pause) => {
                    paused = pause;
                    progress.stage(if paused { "Paused" } else { "Running" })?;
                }
                Action::Reset => {
                    simulation.restart(None, &crate::Progress::default())?;
                    due = Instant::now();
                }
            }
        }
        let steps = match (paused, realtime) {
            (true, _) => 0,
            (_, true) => 1,
            _ => simulation.steps_per_slice(slice),
        };
        let Simulation {
            running, remote, ..
        } = simulation;
        let steps = steps.min(capture.reach(running.device(), running.steps())?);
        let steps = match film {
            Some(film) => steps.min(film.observe(running)?),
            None => steps,
        };
        remote.advance(running, steps.min(last_step - running.steps()))?;
        say_notes(remote);
        progress.advance(running.steps(), last_step)?;
        if paused {
            remote.rest();
            thread::sleep(LIVE_SLICE);
            due = Instant::now();
            continue;
        }
        if realtime && last_step > 0 {
            due += Duration::from_secs_f64(simulation.step_seconds());
            thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        if simulation.steps() == last_step || simulation.is_finished() {
            return capture.stop(simulation.running.device());
        }
    }
}
