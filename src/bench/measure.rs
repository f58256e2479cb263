//! Timing work on a device.

use anyhow::Result;
use swarmfloor_compute::{Device, Series, Work};
use swarmfloor_sim::Simulation;

/// The median time of `work` on the device over `repeats` runs, all queued before any is read.
pub fn median_ms(
    device: &Device,
    repeats: u32,
    mut work: impl FnMut() -> Result<()>,
) -> Result<f64> {
    let mut marks = vec![device.mark()?];
    for _ in 0..repeats {
        work()?;
        marks.push(device.mark()?);
    }
    let times = marks
        .windows(2)
        .map(|pair| pair[1].milliseconds_since(&pair[0]));
    Ok(times.collect::<Result<Series>>()?.median().into())
}

/// The median time of a whole step over the next `batches` batches of steps, submitted as `run` does.
pub fn step_ms(simulation: &mut Simulation, batches: u32) -> Result<f64> {
    let (device, steps) = (simulation.device().clone(), Simulation::STEPS_PER_BATCH);
    Ok(median_ms(&device, batches, || simulation.advance(steps))? / steps as f64)
}

/// What a step has to do at the least.
pub fn step_work(simulation: &mut Simulation) -> Result<Option<Work>> {
    simulation.device().synchronize()?;
    simulation.collect()?;
    Ok(simulation.timings().work())
}

/// A scene's vector variant is the CPU's, and would only waste a GPU's time.
pub fn worth_timing(
    device: &Device,
    variants: Vec<&'static str>,
) -> impl Iterator<Item = &'static str> {
    let is_gpu = device.is_gpu();
    variants
        .into_iter()
        .filter(move |&name| !is_gpu || name != "vector")
}
