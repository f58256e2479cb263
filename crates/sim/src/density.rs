//! How thickly the agents of any scene stand, as an image smoothed by the lab's blur.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device, Pitched, Readback};
use swarmfloor_kernels::abi::common::{Drawing, Instance};
use swarmfloor_kernels::abi::lab_preview::{DensityCount, DensityImage};
use swarmfloor_lab::blur::{Blur, Filter, Variant};
use swarmfloor_lab::grey_image::GreyImage;

use crate::Scene;
use crate::view::{Heat, Overlay, OverlayKind, Space};

/// As the window lists it.
pub const OVERLAY: OverlayKind = OverlayKind {
    name: "Density",
    help: "Agents per unit of area, smoothed by the lab's Gaussian blur.",
};

const LONG_SIDE_PIXELS: f32 = 384.0;
const SMOOTHING: Filter = Filter {
    radius: 8,
    sigma: 2.5,
};
/// Agents are counted this many at a time.
const CHUNK: u32 = 1 << 18;

/// Its results arrive a frame or two after they are asked for.
pub struct Density {
    device: Device,
    space: Space,
    pixels_per_unit: f32,
    agents: Buffer<Instance>,
    counts: Buffer<u32>,
    image: Arc<Pitched<f32>>,
    /// None where the counts are wanted as they are.
    blur: Option<Blur>,
    readback: Readback<f32>,
    latest: Option<Arc<Overlay>>,
}

impl Density {
    /// The one in `slot`, made anew if it is not for this stream and this space.
    pub fn kept<'a>(
        slot: &'a mut Option<Self>,
        device: &Device,
        space: Space,
        smoothed: bool,
    ) -> Result<&'a mut Self> {
        let known = slot
            .take()
            .filter(|known| known.device.is_same_stream(device) && known.space == space);
        Ok(slot.insert(known.map_or_else(|| Self::new(device, space, smoothed), Ok)?))
    }

    fn new(device: &Device, space: Space, smoothed: bool) -> Result<Self> {
        let [width, height] = area(space).1;
        let pixels_per_unit = LONG_SIDE_PIXELS / width.max(height);
        let [columns, rows] =
            [width, height].map(|side| ((side * pixels_per_unit - 1e-3).ceil() as u32).max(1));
        let image = Arc::new(device.pitched(columns, rows, "the density")?);
        let blur = || {
            Blur::new(
                Variant::fastest(device, SMOOTHING),
                SMOOTHING,
                image.clone(),
            )
        };
        Ok(Self {
            device: device.clone(),
            space,
            pixels_per_unit,
            agents: device.zeros(CHUNK as usize, "the density")?,
            counts: device.zeros(image.buffer().len(), "the density")?,
            blur: smoothed.then(blur).transpose()?,
            readback: Readback::new(device, image.buffer().len())?,
            image,
            latest: None,
        })
    }

    /// Agents per unit of area from the bottom row up, when a new count has arrived.
    fn poll(&mut self, scene: &dyn Scene) -> Result<Option<Vec<f32>>> {
        if self.readback.is_idle() {
            self.count(scene)?;
        }
        let (width, pitch) = (self.image.width() as usize, self.image.pitch() as usize);
        let rows = |values: &[f32]| {
            values
                .chunks(pitch)
                .flat_map(|row| &row[..width])
                .copied()
                .collect()
        };
        Ok(self.readback.poll()?.map(rows))
    }

    fn count(&mut self, scene: &dyn Scene) -> Result<()> {
        let (device, plane, pixels_per_unit) =
            (&self.device, self.image.plane(), self.pixels_per_unit);
        self.counts.fill(0)?;
        for first in (0..scene.agents()).step_by(CHUNK as usize) {
            let count = CHUNK.min(scene.agents() - first);
            // SAFETY: these agents exist, and no more than a chunk of them.
            unsafe {
                scene.draw(Drawing {
                    out: self.agents.output(),
                    first,
                    count,
                    colouring: 0,
                    blend: 1.0,
                })?
            };
            let (agents, counts, corner) = (
                self.agents.input(),
                self.counts.output(),
                area(self.space).0,
            );
            // SAFETY: the chunk holds `count` agents, and those off the plane are skipped.
            unsafe {
                device.launch(
                    count,
                    DensityCount {
                        agents,
                        count,
                        corner,
                        pixels_per_unit,
                        counts,
                        plane,
                    },
                )
            }?;
        }
        let (counts, image, count) = (
            self.counts.input(),
            self.image.buffer().output(),
            self.counts.len() as u32,
        );
        // SAFETY: the counts and the image have the same length.
        unsafe {
            device.launch(
                count,
                DensityImage {
                    counts,
                    image,
                    count,
                    scale: pixels_per_unit.powi(2),
                },
            )
        }?;
        let image = match &self.blur {
            Some(blur) => blur.run().and_then(|()| blur.result())?,
            None => &self.image,
        };
        self.readback.request(image.buffer())
    }

    /// The latest picture; None until the first has arrived.
    pub fn overlay(&mut self, scene: &dyn Scene) -> Result<Option<Arc<Overlay>>> {
        let (columns, rows) = (self.image.width(), self.image.height());
        if let Some(values) = self.poll(scene)? {
            self.latest = Some(Arc::new(Overlay::Heat(Heat {
                extent: [columns, rows].map(|pixels| pixels as f32 / self.pixels_per_unit),
                columns,
                high: scale_top(&values),
                values,
                unit: if scene.stage().unit == "m" {
                    "agents per m²"
                } else {
                    "agents per unit area"
                },
            })));
        }
        Ok(self.latest.clone())
    }

    /// A lone agent may be far brighter than white, so that it still shows once it is blurred.
    pub fn picture(&mut self, scene: &dyn Scene) -> Result<Option<GreyImage>> {
        let (width, height) = (self.image.width(), self.image.height());
        Ok(self.poll(scene)?.map(|values| {
            let white = scale_top(&values);
            let top_down = values.chunks(width as usize).rev().flatten();
            GreyImage {
                width,
                height,
                pixels: top_down.map(|value| value / white).collect(),
            }
        }))
    }
}

/// The corner and the size of the rectangle that is counted. A volume is seen from above.
fn area(space: Space) -> ([f32; 2], [f32; 2]) {
    match space {
        Space::Plane { width, height } => ([0.0; 2], [width, height]),
        Space::Volume { radius } => ([-radius; 2], [2.0 * radius; 2]),
    }
}

/// A few times the mean, since a single jam would darken all the rest. It is a power of two, which
/// keeps a legend from flickering.
fn scale_top(values: &[f32]) -> f32 {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    // What the average agent has around it, which is far more where the floor is mostly empty.
    let felt = values.iter().map(|value| value * value).sum::<f32>() / (mean * values.len() as f32);
    (3.0 * mean)
        .max(felt)
        .max(f32::MIN_POSITIVE)
        .log2()
        .ceil()
        .exp2()
}

#[cfg(test)]
mod tests {
    use swarmfloor_base::progress::Progress;
    use swarmfloor_compute::testing::on_cpu_and_gpu;

    use super::*;
    use crate::{Setup, Simulation, Source, boids};

    fn the_overlay_is_the_blurred_count_of_the_agents(device: &Device) {
        let setup = Setup {
            agents: Some(CHUNK + 1031),
            ..Setup::new(&boids::KIND, Source::Default)
        };
        let mut simulation = Simulation::start(device, setup, &Progress::default()).unwrap();
        let index = simulation
            .overlays()
            .iter()
            .position(|&kind| kind == OVERLAY)
            .unwrap();
        let overlay = std::iter::repeat_with(|| simulation.overlay(index).unwrap())
            .flatten()
            .next()
            .unwrap();
        let Overlay::Heat(heat) = &*overlay else {
            panic!("it is not a heat map")
        };

        let (side, pixels_per_unit) = (heat.columns, heat.columns as f32 / heat.extent[0]);
        let mut pixels = vec![0.0; heat.values.len()];
        for agent in simulation.scene.state().unwrap().rows() {
            let [x, y] =
                [0, 1].map(|axis| ((agent[axis] as f32 * pixels_per_unit) as u32).min(side - 1));
            pixels[(y * side + x) as usize] += pixels_per_unit.powi(2);
        }
        let errors = GreyImage {
            width: side,
            height: side,
            pixels,
        }
        .errors(SMOOTHING, heat.values.clone());
        // An agent on the line between two pixels may be counted in either.
        let mean_error = errors.pixels.iter().sum::<f32>() / errors.pixels.len() as f32;
        assert!(
            mean_error < 1e-3 && heat.high >= 30.0 / std::f32::consts::PI,
            "{mean_error}"
        );
    }

    on_cpu_and_gpu!(the_overlay_is_the_blurred_count_of_the_agents);
}
