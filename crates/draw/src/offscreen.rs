//! A picture of a whole scene with no display and no GL: the splat kernels over a painted floor.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec2, Vec3};
use image::{Rgb, RgbImage};
use swarmfloor_base::cache::kept;
use swarmfloor_compute::Buffer;
use swarmfloor_map::Floor;
use swarmfloor_sim::view::{Scale, Space};
use swarmfloor_sim::{Appearance, Simulation};

use super::palette::{self, IN_SHADERS, Palette};
use super::splat::{Exposure, Splat};
use super::{OrbitCamera, Projection, Viewport, floor_picture};

/// The share of the picture that a plane fills.
const FILL: f64 = 0.96;
/// Bodies in space are read back this many at a time.
const BODIES_PER_READ: u32 = 1 << 16;

/// Draws whole scenes into images, and keeps what the next frame can use.
pub struct Offscreen {
    size: [u32; 2],
    /// On the stream of the simulation that was drawn last.
    splat: Option<(Splat, Buffer<u32>)>,
    backdrop: Option<(Option<Arc<Floor>>, RgbImage)>,
}

impl Offscreen {
    /// `size` is the images' width and height.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            splat: None,
            backdrop: None,
        }
    }

    /// Waits for the device.
    pub fn draw(&mut self, simulation: &Simulation) -> Result<RgbImage> {
        let (scene, device) = (&simulation.scene, simulation.device());
        let (stage, colourings) = (scene.stage(), scene.colourings());
        let palette = Palette::of(
            colourings
                .first()
                .map_or(&Scale::Compass, |colouring| &colouring.scale),
            stage.glyph,
        );
        let extent = match stage.space {
            Space::Plane { width, height } => DVec2::new(width.into(), height.into()),
            Space::Volume { radius } => return self.stars(simulation, radius, &palette),
        };
        let ([width, height], size) = (self.size, DVec2::from(self.size.map(f64::from)));
        let scale = FILL * (size / extent).min_element();
        let view = Projection {
            viewport: Viewport::whole((width, height)),
            origin: (size - extent * scale) / 2.0,
            scale,
            pixels_per_point: 1.0,
        };

        let pixels = (width * height) as usize;
        let make = || {
            Ok((
                Splat::new(device, pixels)?,
                device.zeros(pixels, "drawing")?,
            ))
        };
        let (splat, agents) = kept(
            &mut self.splat,
            |(_, image)| image.device().is_same_stream(device),
            make,
        )?;
        splat.set_palette(&palette)?;
        let exposure = Exposure::new(&view, &stage, scene.agents(), &palette);
        splat.expose(&exposure, agents.lend(), |out, agents| {
            simulation.draw_agents(out, agents, Appearance::default())
        })?;

        let address = |floor: &Option<Arc<Floor>>| floor.as_ref().map(Arc::as_ptr);
        let paint = || {
            Ok((
                stage.floor.clone(),
                backdrop(&view, extent, stage.floor.as_deref()),
            ))
        };
        let mut image = kept(
            &mut self.backdrop,
            |(floor, _)| address(floor) == address(&stage.floor),
            paint,
        )?
        .1
        .clone();
        let agents = agents.to_vec()?;
        // The splat is premultiplied, and starts at the bottom.
        for (pixel, agent) in image
            .pixels_mut()
            .zip(agents.rchunks(width as usize).flatten())
        {
            let [over @ .., opacity] = agent.to_le_bytes();
            for (under, over) in pixel.0.iter_mut().zip(over) {
                *under =
                    over.saturating_add((u32::from(*under) * u32::from(255 - opacity) / 255) as u8);
            }
        }
        Ok(image)
    }

    /// Each body adds its light to the four pixels around it.
    fn stars(&self, simulation: &Simulation, radius: f32, palette: &Palette) -> Result<RgbImage> {
        let ([width, height], bodies) = (self.size, simulation.scene.agents());
        let projection = OrbitCamera::default().projection(radius, width as f32 / height as f32);
        let brightness = (0.02 * (height * height) as f32 / bodies as f32)
            .powf(0.7)
            .min(4.0);
        let mut light = vec![Vec3::ZERO; (width * height) as usize];
        let instances = simulation
            .device()
            .zeros(bodies.min(BODIES_PER_READ) as usize, "drawing")?;
        for first in (0..bodies).step_by(BODIES_PER_READ as usize) {
            let count = BODIES_PER_READ.min(bodies - first);
            simulation.draw_agents(
                instances.lend(),
                first..first + count,
                Appearance::default(),
            )?;
            for body in &instances.to_vec()?[..count as usize] {
                let at = projection.project_point3(Vec3::new(body.x, body.y, body.heading_or_z));
                let (x, y) = (
                    (1.0 + at.x) / 2.0 * (width - 1) as f32,
                    (1.0 - at.y) / 2.0 * (height - 1) as f32,
                );
                if !at.abs().cmplt(Vec3::ONE).all() {
                    continue;
                }
                let tint = Vec3::from(palette.colour(body.shade).map(f32::from)) / 255.0;
                for (column, across) in [(x as u32, 1.0 - x.fract()), (x as u32 + 1, x.fract())] {
                    for (row, down) in [(y as u32, 1.0 - y.fract()), (y as u32 + 1, y.fract())] {
                        light[(row.min(height - 1) * width + column.min(width - 1)) as usize] +=
                            tint * tint * brightness * across * down;
                    }
                }
            }
        }
        Ok(RgbImage::from_fn(width, height, |x, y| {
            let light = light[(y * width + x) as usize];
            Rgb((light / (1.0 + light.max_element()))
                .to_array()
                .map(|level| (255.0 * level.sqrt()) as u8))
        }))
    }
}

/// The flat colours of `floor.frag`.
fn backdrop(view: &Projection, extent: DVec2, floor: Option<&Floor>) -> RgbImage {
    let named = |name| {
        IN_SHADERS
            .iter()
            .find(|(known, _)| *known == name)
            .map_or([0; 3], |(_, colour)| *colour)
    };
    let ground = named("GROUND");
    let surfaces = [
        ("GROUND", 1.0),
        ("WALL", 0.4),
        ("WALL", 0.3),
        ("FORBIDDEN", 0.2),
        ("WALL", 1.0),
        ("PICK_UP_COLOUR", 0.35),
        ("DROP_OFF_COLOUR", 0.35),
        ("PARKING_COLOUR", 0.35),
    ];
    let colours = surfaces.map(|(name, share)| palette::between(&[ground, named(name)], share));
    let levels = floor.map(floor_picture::levels).unwrap_or_default();
    // The finest level whose texels no pixel skips, so that thin walls stay in view.
    let level = levels
        .iter()
        .find(|level| level.width as f64 <= extent.x * view.scale)
        .or(levels.last());
    RgbImage::from_fn(view.viewport.width, view.viewport.height, |x, y| {
        // The plane is centred, so the origin is as far from the top as from the bottom.
        let share = (DVec2::new(x.into(), y.into()) + 0.5 - view.origin) / (extent * view.scale);
        Rgb(match level {
            _ if share.min_element() < 0.0 || share.max_element() >= 1.0 => palette::BACKGROUND,
            None => ground,
            Some(level) => {
                let [column, row] = [share.x * level.width as f64, share.y * level.height as f64]
                    .map(|at| at as usize);
                colours[usize::from(
                    level.codes[row * level.width + column] >> floor_picture::SURFACE_SHIFT,
                )]
            }
        })
    })
}
