//! Agents added into an image on the device, at a cost that does not depend on the rasteriser.

use std::ops::Range;

use anyhow::Result;
use glam::DVec2;
use swarmfloor_compute::{Buffer, Device, Output};
use swarmfloor_kernels::abi::common::Instance;
use swarmfloor_kernels::abi::render::{
    self, SPLAT_BOX, SPLAT_DART, SPLAT_DISC, SPLAT_DOT, SPLAT_WHOLE, SplatAdd, SplatResolve,
    SplatView,
};
use swarmfloor_sim::view::{Glyph, Space, Stage};
use swarmfloor_sim::{Appearance, Simulation};

use super::palette::Palette;
use super::{Projection, Viewport};

/// Agents are packed this many at a time, so that they are still in the cache when they are added.
const GPU_CHUNK: u32 = 1 << 20;
const CPU_CHUNK: u32 = 1 << 16;

/// The radius in pixels from which an agent has a shape.
const MIN_SHAPE: f32 = 0.7;

/// The buffers into which agents are added up.
pub struct Splat {
    device: Device,
    instances: Buffer<Instance>,
    sums: Buffer<u64>,
    colours: Buffer<u32>,
    palette: Option<Palette>,
}

/// How one frame's agents land on the image.
pub struct Exposure {
    view: SplatView,
    agents: u32,
    opaque_weight: f32,
}

impl Exposure {
    /// For this many agents of a stage, in this view.
    pub fn new(projection: &Projection, stage: &Stage, agents: u32, palette: &Palette) -> Self {
        let pixels_per_unit = projection.scale as f32;
        let radius = stage.agent_radius * pixels_per_unit;
        let shape = match stage.glyph {
            _ if radius < MIN_SHAPE => SPLAT_DOT,
            Glyph::Dart => SPLAT_DART,
            Glyph::Boxes(_) => SPLAT_BOX,
            Glyph::Disc | Glyph::Star => SPLAT_DISC,
        };
        // Tied to the mean, the scale of density is the same at any zoom.
        let agents_when_opaque = match stage.space {
            Space::Plane { width, height } if shape == SPLAT_DOT => {
                (1.75 * agents as f32 / (width * height * pixels_per_unit.powi(2))).max(1.5)
            }
            _ => 1.0,
        };
        let view = SplatView {
            width: projection.viewport.width,
            height: projection.viewport.height,
            origin: projection.origin(),
            pixels_per_unit,
            radius,
            shape,
            palette_stretch: palette.stretch,
            outlines: stage.glyph.outlines(),
        };
        Self {
            view,
            agents,
            opaque_weight: agents_when_opaque * SPLAT_WHOLE as f32,
        }
    }
}

impl Splat {
    /// For images of up to `pixels`.
    pub fn new(device: &Device, pixels: usize) -> Result<Self> {
        device.load(&[&render::MODULE])?;
        let chunk = if device.is_gpu() {
            GPU_CHUNK
        } else {
            CPU_CHUNK
        };
        Ok(Self {
            device: device.clone(),
            instances: device.zeros(chunk as usize, "drawing")?,
            sums: device.zeros(2 * pixels, "drawing")?,
            colours: device.zeros(256, "drawing")?,
            palette: None,
        })
    }

    /// Uploads it if it has changed.
    pub fn set_palette(&mut self, palette: &Palette) -> Result<()> {
        if self.palette.as_ref() != Some(palette) {
            self.colours
                .write(0, &palette.colours.map(u32::from_le_bytes))?;
            self.palette = Some(palette.clone());
        }
        Ok(())
    }

    /// Queues the kernels that fill `image`. `pack` writes a range of agents.
    pub fn expose(
        &self,
        exposure: &Exposure,
        image: Output<'_, u32>,
        pack: impl Fn(Output<'_, Instance>, Range<u32>) -> Result<()>,
    ) -> Result<()> {
        let Exposure {
            view,
            agents,
            opaque_weight,
        } = *exposure;
        let (chunk, sums) = (self.instances.len(), self.sums.output());
        let pixels = view
            .width
            .checked_mul(view.height)
            .expect("the canvas is too large");
        let image = image.holding(&self.device, pixels as usize);
        assert!(2 * pixels as usize <= self.sums.len());
        for first in (0..agents).step_by(chunk) {
            let count = (agents - first).min(chunk as u32);
            pack(self.instances.lend(), first..first + count)?;
            let (instances, palette) = (self.instances.input(), self.colours.input());
            // SAFETY: the chunk holds `count` agents, and the sums hold every pixel of the view.
            unsafe {
                self.device.launch(
                    count,
                    SplatAdd {
                        view,
                        instances,
                        count,
                        palette,
                        sums,
                    },
                )
            }?;
        }
        // SAFETY: the sums and the image were checked to hold `pixels`.
        unsafe {
            self.device.launch(
                pixels,
                SplatResolve {
                    sums,
                    pixels,
                    opaque_weight,
                    image,
                },
            )
        }
    }
}

/// Launches the kernels that would draw all of a scene in a window of the usual size, without GL.
pub fn rehearse(simulation: &Simulation) -> Result<()> {
    const CANVAS: (u32, u32) = (1600, 900);
    let (device, scene, stage) = (
        simulation.device(),
        &simulation.scene,
        simulation.scene.stage(),
    );
    let pack = |out: Output<'_, Instance>, agents| {
        simulation.draw_agents(out, agents, Appearance::default())
    };
    let agents = scene.agents();
    let Space::Plane { width, height } = stage.space else {
        return pack(device.zeros(agents as usize, "drawing")?.lend(), 0..agents);
    };
    let projection = Projection {
        viewport: Viewport::whole(CANVAS),
        origin: DVec2::ZERO,
        scale: (CANVAS.0 as f32 / width)
            .min(CANVAS.1 as f32 / height)
            .into(),
        pixels_per_point: 1.0,
    };
    let pixels = (CANVAS.0 * CANVAS.1) as usize;
    let exposure = Exposure::new(&projection, &stage, agents, &Palette::categories());
    let image = device.zeros(pixels, "drawing")?;
    Splat::new(device, pixels)?.expose(&exposure, image.lend(), pack)
}

#[cfg(test)]
mod tests {
    use swarmfloor_compute::testing::on_cpu_and_gpu;

    use super::*;
    use crate::palette::CATEGORIES;

    const SIDE: usize = 64;

    /// Premultiplied pixels of a plane 64 units square, at a pixel to the unit.
    fn picture(
        device: &Device,
        glyph: Glyph,
        agent_radius: f32,
        agents: &[[f32; 4]],
    ) -> Vec<[u8; 4]> {
        let side = SIDE as f32;
        let space = Space::Plane {
            width: side,
            height: side,
        };
        let stage = Stage {
            space,
            floor: None,
            unit: "",
            glyph,
            agent_radius,
            pointable: false,
        };
        let viewport = Viewport::whole((SIDE as u32, SIDE as u32));
        let projection = Projection {
            viewport,
            origin: DVec2::ZERO,
            scale: 1.0,
            pixels_per_point: 1.0,
        };
        let palette = Palette::categories();
        let exposure = Exposure::new(&projection, &stage, agents.len() as u32, &palette);
        let mut splat = Splat::new(device, SIDE * SIDE).unwrap();
        splat.set_palette(&palette).unwrap();
        let agents: Vec<Instance> = bytemuck::pod_collect_to_vec(agents);
        let image = device.zeros::<u32>(SIDE * SIDE, "a test").unwrap();
        // Twice, since a frame must leave nothing behind for the next.
        for _ in 0..2 {
            let pack = |_: Output<'_, Instance>, range: Range<u32>| {
                splat
                    .instances
                    .write(0, &agents[range.start as usize..range.end as usize])
            };
            splat.expose(&exposure, image.lend(), pack).unwrap();
        }
        image
            .to_vec()
            .unwrap()
            .into_iter()
            .map(u32::to_le_bytes)
            .collect()
    }

    fn dots_land_on_their_pixels_and_strays_on_none(device: &Device) {
        let mut agents = vec![
            [-0.5, 3.0, 0.0, 0.0],
            [64.0, 3.0, 0.0, 0.0],
            [f32::NAN, 1.0, 0.0, 0.0],
            [3.0, 1e30, 0.0, 0.0],
        ];
        agents.extend([
            [0.0, 0.0, 0.0, 1.0],
            [63.9, 63.9, 0.0, 0.0],
            [63.1, 63.1, 0.0, 1.0],
        ]);
        let image = picture(device, Glyph::Dart, 0.1, &agents);
        let lit: Vec<usize> = (0..image.len())
            .filter(|&pixel| image[pixel] != [0; 4])
            .collect();
        assert_eq!(lit, [0, SIDE * SIDE - 1]);
        let opacity = (1.0_f64 / 1.5).powf(0.75);
        let paleness = 1.0 - (2.0_f64 / 1.5).powf(-0.25);
        for channel in 0..3 {
            let [blue, orange] = [0, 1].map(|category| f64::from(CATEGORIES[category][channel]));
            let mean = blue.midpoint(orange);
            assert!((f64::from(image[0][channel]) - orange * opacity).abs() < 1.0);
            assert!(
                (f64::from(image[lit[1]][channel]) - mean - paleness * (255.0 - mean)).abs() < 1.0
            );
        }
    }

    fn density_shows_over_three_orders_of_magnitude_and_several_chunks(device: &Device) {
        let counts = [1_100_000, 100_000, 10_000, 1_000, 100];
        let heaps = (0..5).flat_map(|heap| vec![[heap as f32, 0.0, 0.0, 0.0]; counts[heap]]);
        let image = picture(device, Glyph::Dart, 0.1, &heaps.collect::<Vec<_>>());
        assert!(
            image[..6].is_sorted_by(|denser, thinner| denser[0] > thinner[0]),
            "{:?}",
            &image[..6]
        );
    }

    fn a_large_agent_has_its_area_and_points_where_it_goes(device: &Device) {
        let north = std::f32::consts::FRAC_PI_2;
        let image = picture(device, Glyph::Dart, 16.0, &[[32.0, 32.0, north, 0.0]]);
        let area: f32 = image.iter().map(|pixel| f32::from(pixel[3]) / 255.0).sum();
        // Two triangles on an axis of two radii, reaching 0.875 radii to each side.
        assert!((area / (1.75 * 16.0 * 16.0) - 1.0).abs() < 0.05, "{area}");
        assert_eq!(
            [image[50 * SIDE + 32][3], image[14 * SIDE + 32][3]],
            [255, 0]
        );

        let image = picture(device, Glyph::Disc, 16.0, &[[0.0, 64.0, north + 0.8, 0.0]]);
        let area: f32 = image.iter().map(|pixel| f32::from(pixel[3]) / 255.0).sum();
        assert!(
            (area / (std::f32::consts::PI * 64.0) - 1.0).abs() < 0.05,
            "{area}"
        );
    }

    on_cpu_and_gpu!(
        dots_land_on_their_pixels_and_strays_on_none,
        density_shows_over_three_orders_of_magnitude_and_several_chunks,
        a_large_agent_has_its_area_and_points_where_it_goes,
    );
}
