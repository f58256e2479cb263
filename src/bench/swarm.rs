//! The swarm once its traffic has built up, and the time that routing a floor takes.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use swarmfloor_base::params::Value;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{Device, Series, heap};
use swarmfloor_map::edit::{Edit, Paint};
use swarmfloor_sim::swarm::{KIND, checks};
use swarmfloor_sim::{Setup, Simulation};

use super::measure::{median_ms, step_work};
use super::{Row, Suite, Workload};

pub const SUITE: Suite = Suite { name: "swarm", run };

const HEADLINE_COUNT: u32 = 16_384;

/// The steps over which deliveries are counted: late, as a jam can take long to form.
const FLOW_STEPS: Range<u64> = 80_000..120_000;
/// So few agents hardly meet, and give the free flow.
const FREE_COUNT: u32 = 24;
/// The most agents that the CPU and a GPU take through `FLOW_STEPS` in about a minute.
const MAX_FLOW_COUNTS: [u32; 2] = [1000, 1 << 17];

fn run(device: &Device, workload: &Workload, progress: &Progress) -> Result<Vec<Row>> {
    // Edits are made in the window, so they are timed with its heap.
    heap::return_large_blocks();
    let mut rows = Vec::new();
    let counts = workload.counts(device, &[HEADLINE_COUNT, 1 << 20], &[HEADLINE_COUNT], 1000);
    for (index, count) in counts.into_iter().enumerate() {
        let setup = Setup {
            agents: Some(count),
            ..Setup::new(&KIND, workload.source.clone())
        };
        let mut simulation = Simulation::start(device, setup.clone(), progress)?;
        let row = |case, variant| Row {
            floor_workload: count == HEADLINE_COUNT,
            agents: Some(count),
            note: workload.source.to_string(),
            workload: Some(workload.floor_name()),
            ..Row::new(device, SUITE.name, case, variant)
        };
        let routing_ms = if index == 0 {
            Some(routing_ms(&mut simulation, progress)?)
        } else {
            None
        };

        progress.stage(format!("swarm: {count}"))?;
        simulation.advance(if workload.quick { 100 } else { 2000 })?;
        let verified = is_sound(&simulation)?;
        for memory in ["constant", "global"] {
            simulation.set("flow_memory", Value::Choice(memory))?;
            rows.push(if simulation.scene.results()?["flow_memory"] == memory {
                let ms = step_ms(&mut simulation, if workload.quick { 10 } else { 300 })?;
                let speed = figure(&simulation, "speed_share")?;
                Row {
                    verified,
                    work: step_work(&mut simulation)?,
                    share_of_free_flow: Some(speed),
                    note: format!("{}; speed {speed:.2} of free flow", workload.source),
                    ..row("step", memory)
                }
                .timed(ms, f64::from(count) / 1e6, "M agent steps/s")
            } else {
                Row {
                    note: "these fields do not fit constant memory".to_owned(),
                    ..row("step", memory)
                }
            });
        }
        if let Some(ms) = routing_ms {
            let delivers = workload.quick || delivers_in_time(&mut simulation)?;
            rows.push(Row {
                ms: Some(ms),
                verified: verified && delivers,
                ..row("flow_field", "all fields")
            });
            let (ms, verified) = edit_ms(&mut simulation, progress)?;
            rows.push(Row {
                ms: Some(ms),
                verified,
                ..row("edit", "new wall")
            });
        }
        if !workload.quick && count <= MAX_FLOW_COUNTS[usize::from(device.is_gpu())] {
            progress.stage(format!("swarm: the flow of {count}"))?;
            let (rate, ms, radius, verified) = late_flow(device, setup.clone(), progress)?;
            let mut few = Setup {
                agents: Some(FREE_COUNT),
                ..setup
            };
            few.params.set("radius", Value::Number(radius))?;
            let (free, ..) = late_flow(device, few, progress)?;
            let share = rate / free;
            rows.push(Row {
                ms: Some(ms),
                verified,
                rate: Some(rate),
                rate_unit: "deliveries/agent/h",
                share_of_free_flow: Some(share),
                note: format!("{}; {share:.2} of free flow, {free:.1}", workload.source),
                ..row("flow", "late in a run")
            });
        }
    }
    Ok(rows)
}

fn figure(simulation: &Simulation, key: &str) -> Result<f64> {
    let results = simulation.scene.results()?;
    (results[key].as_f64()).with_context(|| format!("{key} is no number"))
}

/// The median over three runs of `steps` steps, which include their share of the fields' updates.
fn step_ms(simulation: &mut Simulation, steps: u64) -> Result<f64> {
    let device = simulation.device().clone();
    Ok(median_ms(&device, 3, || simulation.advance(steps))? / steps as f64)
}

/// Over `FLOW_STEPS`: deliveries per agent and hour, and milliseconds per step. Then the agents'
/// radius, and whether they end clear of walls and of each other.
fn late_flow(device: &Device, setup: Setup, progress: &Progress) -> Result<(f64, f64, f64, bool)> {
    let mut simulation = Simulation::start(device, setup, progress)?;
    let advance = |simulation: &mut Simulation, to: u64| {
        while simulation.steps() < to {
            progress.advance(simulation.steps(), FLOW_STEPS.end)?;
            simulation.advance(1000)?;
        }
        figure(simulation, "deliveries")
    };
    let before = advance(&mut simulation, FLOW_STEPS.start)?;
    let started = Instant::now();
    let delivered = advance(&mut simulation, FLOW_STEPS.end)? - before;
    let steps = (FLOW_STEPS.end - FLOW_STEPS.start) as f64;
    let ms = started.elapsed().as_secs_f64() * 1e3 / steps;
    let hours = steps * simulation.scene.step_seconds() / 3600.0;
    let rate = delivered / hours / f64::from(simulation.scene.agents());
    Ok((
        rate,
        ms,
        figure(&simulation, "radius")?,
        is_sound(&simulation)?,
    ))
}

/// From the floor's pixels to every field being on the device, by the wall clock.
fn routing_ms(simulation: &mut Simulation, progress: &Progress) -> Result<f64> {
    let floor = simulation.setup().floor(progress)?;
    let once = |_| {
        let started = Instant::now();
        let job = simulation
            .scene
            .floor_job(floor.clone())
            .context("the swarm has no floor")?;
        simulation.adopt_floor(job(progress)?)?;
        simulation.device().synchronize()?;
        Ok(started.elapsed().as_secs_f32() * 1e3)
    };
    Ok((0..9)
        .map(once)
        .collect::<Result<Series>>()?
        .median()
        .into())
}

/// From drawing a wall to the end of the first step that goes round it, by the wall clock, and
/// whether every agent is still there and clear of it.
fn edit_ms(simulation: &mut Simulation, progress: &Progress) -> Result<(f64, bool)> {
    let floor = simulation.setup().floor(progress)?;
    let ([width, height], agents) = (floor.size(), simulation.scene.agents());
    let (mut times, mut verified) = (Series::default(), true);
    for tenths in 1..=9 {
        let y = height * f64::from(tenths) / 10.0;
        let wall = Edit::Line {
            paint: Paint::Wall,
            points: vec![[0.4 * width, y], [0.6 * width, y]],
            width: height / 100.0,
        };
        let started = Instant::now();
        // On some plan a wall may cover the only station of a kind.
        let Ok(edited) = floor.edited(&wall).map(Arc::new) else {
            continue;
        };
        let job = simulation
            .scene
            .floor_job(edited.clone())
            .context("the swarm has no floor")?;
        simulation.adopt_floor(job(progress)?)?;
        simulation.advance(1)?;
        simulation.device().synchronize()?;
        times.push(started.elapsed().as_secs_f32() * 1e3);
        let (state, radius) = (
            simulation.scene.state()?,
            simulation.scene.stage().agent_radius,
        );
        verified &= state.rows().len() == agents as usize
            && checks::are_clear_of_walls(&edited, &state, radius);
    }
    Ok((times.median().into(), verified))
}

/// Runs on until the first delivery. Smaller agents need more steps for it, but no more time.
fn delivers_in_time(simulation: &mut Simulation) -> Result<bool> {
    const PATIENCE_SECONDS: f64 = 900.0;
    while simulation.scene.results()?["deliveries"] == 0 {
        if simulation.steps() as f64 * simulation.scene.step_seconds() > PATIENCE_SECONDS {
            return Ok(false);
        }
        simulation.advance(100)?;
    }
    Ok(true)
}

fn is_sound(simulation: &Simulation) -> Result<bool> {
    let (state, stage) = (simulation.scene.state()?, simulation.scene.stage());
    let floor = stage.floor.context("the swarm has no floor")?;
    Ok(
        checks::are_clear_of_walls(&floor, &state, stage.agent_radius)
            && checks::keep_apart(&state, stage.agent_radius),
    )
}

#[cfg(test)]
mod tests {
    use swarmfloor_compute::testing;
    use swarmfloor_sim::Source;

    use super::*;

    #[test]
    fn small_agents_are_given_the_steps_that_a_delivery_takes() {
        let mut setup = Setup {
            agents: Some(50),
            ..Setup::new(&KIND, Source::Default)
        };
        setup.params.set_text("radius", "0.03").unwrap();
        let mut simulation =
            Simulation::start(&testing::cpu(), setup, &Progress::default()).unwrap();
        assert!(delivers_in_time(&mut simulation).unwrap());
        assert!(simulation.steps() > 2100, "{}", simulation.steps());
    }
}
