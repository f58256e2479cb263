//! Agents added into an image on the device, at a cost that does not depend on the rasteriser.

use std::ops::Range;

use anyhow::Result;
use glam::DVec2;
use swarmfloor_compute::{Buffer, Device, Output};
use swarmfloor_kernels::abi::Float4;
use swarmfloor_kernels::abi::common::Instance;
use swarmfloor_kernels::abi::render::{
    self, SPLAT_BOX, SPLAT_DART, SPLAT_DISC, SPLAT_DOT, SPLAT_WHOLE, SplatAdd, SplatResolve,
    SplatView, StarView, StarsAdd, StarsBin, StarsResolve,
};
use swarmfloor_sim::view::{Glyph, Space, Stage};
use swarmfloor_sim::{Appearance, Simulation};

use super::palette::Palette;
use super::{OrbitCamera, Projection, Viewport};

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
        let (sums, pixels) = (self.sums.output(), self.pixels([view.width, view.height]));
        let image = image.holding(&self.device, pixels as usize);
        for (first, count) in self.chunks(agents) {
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

    /// Queues the kernels that fill `light` with the starlight on each pixel, and after it with the
    /// same in coarser images of the sizes in `bins`. `pack` writes a range of bodies.
    pub fn expose_stars(
        &self,
        view: StarView,
        bodies: u32,
        bins: &[[u32; 2]],
        light: Output<'_, Float4>,
        pack: impl Fn(Output<'_, Instance>, Range<u32>) -> Result<()>,
    ) -> Result<()> {
        let (device, sums, size) = (&self.device, self.sums.output(), [view.width, view.height]);
        let pixels = self.pixels(size);
        let binned: u32 = bins.iter().map(|&bins| self.pixels(bins)).sum();
        let light = light.holding(device, pixels as usize + binned as usize);
        for (first, count) in self.chunks(bodies) {
            pack(self.instances.lend(), first..first + count)?;
            let (instances, palette) = (self.instances.input(), self.colours.input());
            let add = StarsAdd {
                view,
                instances,
                first,
                count,
                palette,
                sums,
            };
            // SAFETY: the chunk holds `count` bodies, and the sums hold every pixel of the view.
            unsafe { device.launch(count, add) }?;
        }
        // SAFETY: the sums and the light were checked to hold `pixels`.
        unsafe {
            device.launch(
                pixels,
                StarsResolve {
                    sums,
                    pixels,
                    light,
                },
            )
        }?;
        let mut first = pixels;
        for &bins in bins {
            // SAFETY: the light was checked to hold every image, and bins divide up the first.
            unsafe {
                device.launch(
                    self.pixels(bins),
                    StarsBin {
                        light,
                        size,
                        bins,
                        first,
                    },
                )
            }?;
            first += self.pixels(bins);
        }
        Ok(())
    }

    /// Of an image that the sums must have room for.
    fn pixels(&self, [width, height]: [u32; 2]) -> u32 {
        let pixels = width.checked_mul(height).expect("the canvas is too large");
        assert!(2 * pixels as usize <= self.sums.len());
        pixels
    }

    /// The first agent of each, and how many it has.
    fn chunks(&self, agents: u32) -> impl Iterator<Item = (u32, u32)> {
        let chunk = self.instances.len();
        let firsts = (0..agents).step_by(chunk);
        firsts.map(move |first| (first, (agents - first).min(chunk as u32)))
    }
}

/// How a camera sees a volume of this radius, on an image of this size.
pub fn star_view(
    camera: &OrbitCamera,
    radius: f32,
    [width, height]: [u32; 2],
    palette: &Palette,
) -> StarView {
    let projection = camera.projection(radius, width as f32 / height as f32);
    StarView {
        projection: projection.to_cols_array(),
        width,
        height,
        focus: camera.distance(),
        palette_stretch: palette.stretch,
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
    let (pixels, palette) = ((CANVAS.0 * CANVAS.1) as usize, Palette::categories());
    let splat = Splat::new(device, pixels)?;
    let (width, height) = match stage.space {
        Space::Plane { width, height } => (width, height),
        Space::Volume { radius } => {
            let view = star_view(&OrbitCamera::default(), radius, CANVAS.into(), &palette);
            let light = device.zeros(pixels + pixels / 16, "drawing")?;
            let bins = [CANVAS.0 / 4, CANVAS.1 / 4];
            return splat.expose_stars(view, agents, &[bins], light.lend(), pack);
        }
    };
    let projection = Projection {
        viewport: Viewport::whole(CANVAS),
        origin: DVec2::ZERO,
        scale: (CANVAS.0 as f32 / width)
            .min(CANVAS.1 as f32 / height)
            .into(),
        pixels_per_point: 1.0,
    };
    let exposure = Exposure::new(&projection, &stage, agents, &palette);
    let image = device.zeros(pixels, "drawing")?;
    splat.expose(&exposure, image.lend(), pack)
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

    fn starlight_lands_where_the_camera_puts_it_and_bins_keep_it(device: &Device) {
        const STARS: u32 = 100_000;
        let (camera, palette) = (OrbitCamera::default(), Palette::categories());
        let view = star_view(&camera, 1.0, [64, 48], &palette);
        let mut splat = Splat::new(device, 64 * 48).unwrap();
        splat.set_palette(&palette).unwrap();
        let light = device.zeros::<Float4>(64 * 48 + 16 * 12, "a test").unwrap();
        let place = glam::Vec3::new(0.03, -0.4, 0.21);
        let clip = camera.projection(1.0, 64.0 / 48.0) * place.extend(1.0);
        let pack = |_: Output<'_, Instance>, range: Range<u32>| {
            let star = |id: u32| {
                [
                    place.x,
                    [place.y, f32::NAN, 1e30, place.y][id as usize % 4],
                    place.z,
                    0.0,
                ]
            };
            let stars: Vec<_> = range.map(star).collect();
            splat
                .instances
                .write(0, &bytemuck::pod_collect_to_vec(&stars))
        };
        for _ in 0..2 {
            splat
                .expose_stars(view, STARS, &[[16, 12]], light.lend(), pack)
                .unwrap();
        }
        let light = light.to_vec().unwrap();
        let lit: Vec<_> = (0..light.len()).filter(|&at| light[at].z > 0.0).collect();
        let [x, y] = [(clip.x, 32.0), (clip.y, 24.0)]
            .map(|(at, half)| ((at / clip.w + 1.0) * half) as usize);
        assert_eq!(lit, [y * 64 + x, 64 * 48 + y / 4 * 16 + x / 4]);
        // The mean magnitude is 0.55 + 7 / 16.
        let blue = f32::from(CATEGORIES[0][2]) / 255.0;
        let expected = (STARS / 2) as f32 * 0.9875 * blue * blue * camera.distance() / clip.w;
        for at in lit {
            assert!(
                (light[at].z / expected - 1.0).abs() < 0.03,
                "{:?} {expected}",
                light[at]
            );
        }
    }

    on_cpu_and_gpu!(
        starlight_lands_where_the_camera_puts_it_and_bins_keep_it,
        dots_land_on_their_pixels_and_strays_on_none,
        density_shows_over_three_orders_of_magnitude_and_several_chunks,
        a_large_agent_has_its_area_and_points_where_it_goes,
    );
}
