//! Timing the kernels with which the lab itself makes inputs, checks results and paints previews.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_compute::{Device, Pitched, Timings};
use swarmfloor_kernels::abi::lab_common::Noise;

use super::analysis::Entry;
use super::blur::{Blur, Filter, Variant};
use super::ceilings::Probes;
use super::check::Item;
use super::preview::{Image, Pane};

/// They are listed with the kernels of the lab's scene.
pub const GROUP: &str = "lab";
const SAMPLES: u32 = 3;

/// An entry for each such kernel.
pub fn measure(device: &Device) -> Result<Vec<Entry>> {
    let side = if device.is_gpu() { 4096 } else { 512 };
    let (image, halves) = (
        Arc::new(device.pitched::<f32>(side, side, "an image")?),
        device.pitched::<u16>(side, side, "an image")?,
    );
    let (palette, screen) = (
        device.zeros(256, "colours")?,
        device.zeros((side * side) as usize, "a screen")?,
    );
    let pane = Pane {
        image: Image(image.clone()),
        size: [side; 2],
        corner: [0.0; 2],
        step: 1.0,
        heat: None,
    };
    let probes = Probes::new(device)?;
    let mut timings = Timings::default();
    for _ in 0..SAMPLES {
        timings.sample(device, || {
            fill_and_search(&image)?;
            fill_and_search(&halves)?;
            Blur::new(
                Variant::Half,
                Filter {
                    radius: 1,
                    sigma: 1.0,
                },
                image.clone(),
            )?
            .result()?;
            pane.paint(&palette, screen.lend())?;
            probes.copy()?;
            probes.compute().map(drop)
        })?;
    }
    device.synchronize()?;
    timings.collect()?;
    Entry::of_timings(GROUP, "", device, &timings)
}

fn fill_and_search<T: Item>(image: &Pitched<T>) -> Result<()> {
    let found = image.buffer().device().zeros(1, "a flag")?;
    T::fill(image.buffer(), image.plane(), Noise { seed: 1, low: 0.0 })?;
    T::find_nan(image.buffer(), image.plane(), &found)
}
