//! The agents: as triangles or stars while those are cheap, and as a splatted image past that.

use anyhow::Result;
use glium::{Frame, uniform};
use swarmfloor_base::cache::kept;
use swarmfloor_compute::{Device, Output, Timings};
use swarmfloor_draw::palette::Palette;
use swarmfloor_draw::{Exposure, Splat, star_view};
use swarmfloor_kernels::abi::Float4;
use swarmfloor_kernels::abi::common::Instance;
use swarmfloor_sim::Appearance;
use swarmfloor_sim::view::{Glyph, Space};

use super::feed::Feed;
use super::gl::{PaletteTexture, Pass, shader};
use super::stars::{Source, Stars, layer_sizes};
use super::{Display, Drawn, FrameContents, Interop};

/// The most agents drawn as triangles. Past it they are also smaller than a pixel when all are in
/// view, where only the splat shows how dense they are.
const MAX_TRIANGLES: u32 = 1 << 17;
const MAX_TRIANGLES_IN_SOFTWARE: u32 = 1 << 15;

/// No glyph is drawn with a smaller radius, in points.
const MIN_GLYPH: f32 = 1.0;

/// Image buffers grow in steps of this many pixels, so that resizing seldom registers a new one.
const PIXELS_PER_STEP: usize = 1 << 17;

/// Kernels that are timed one by one run more slowly, so they are in only one frame of this many.
const FRAMES_PER_SAMPLE: u64 = 16;

struct Starlight {
    feed: Feed<Float4, [f32; 4]>,
    splat: Splat,
    sizes: [[u32; 2]; 3],
}

pub struct Agents {
    pub drawn: Drawn,
    max_triangles: u32,
    /// The stream of the scene that is being drawn, and how many frames it has had.
    stream: Option<Device>,
    frames: u64,
    instances: Option<Feed<Instance, [f32; 4]>>,
    image: Option<(Feed<u32, [u8; 4]>, Splat, u32)>,
    starlight: Option<Starlight>,
    palette: Option<PaletteTexture>,
    glyphs: Pass,
    image_pass: Pass,
    stars: Stars,
}

impl Agents {
    pub fn new(display: &Display, interop: Interop) -> Self {
        let renderer = display.get_opengl_renderer_string().to_lowercase();
        let in_software = ["llvmpipe", "softpipe", "swiftshader", "basic render"]
            .iter()
            .any(|name| renderer.contains(name));
        Self {
            drawn: Drawn {
                interop,
                splatted: false,
                timings: Timings::default(),
            },
            max_triangles: if in_software {
                MAX_TRIANGLES_IN_SOFTWARE
            } else {
                MAX_TRIANGLES
            },
            stream: None,
            frames: 0,
            instances: None,
            image: None,
            starlight: None,
            palette: None,
            glyphs: Pass::triangles(shader!("glyphs.vert"), shader!("glyphs.frag")),
            image_pass: Pass::cover(shader!("image.frag")),
            stars: Stars::new(),
        }
    }

    /// Has the scene's kernels fill the buffer that `draw` reads.
    pub fn pack(&mut self, display: &Display, picture: &FrameContents) -> Result<()> {
        let (scene, device) = (&picture.simulation.scene, picture.simulation.device());
        let (agents, stage) = (scene.agents(), picture.stage);
        let appearance = Appearance {
            colouring: picture.look.colouring as u32,
            blend: picture.blend,
        };
        let pack = |out: Output<'_, Instance>, agents| {
            picture.simulation.draw_agents(out, agents, appearance)
        };
        let palette = Palette::of(picture.scale, stage.glyph);
        kept(
            &mut self.palette,
            |kept| kept.palette == palette,
            || PaletteTexture::new(display, palette.clone()),
        )?;

        let Drawn {
            interop,
            splatted,
            timings,
        } = &mut self.drawn;
        if self
            .stream
            .replace(device.clone())
            .is_none_or(|last| !last.is_same_stream(device))
        {
            (*timings, self.frames) = (Timings::default(), 0);
        }
        self.frames += 1;
        timings.collect()?;
        let sampled = self.frames % FRAMES_PER_SAMPLE == 2;
        let mut timed = |work: &dyn Fn() -> Result<()>| {
            if sampled {
                timings.sample(device, work)
            } else {
                work()
            }
        };
        *splatted = agents > self.max_triangles;
        if let (true, Space::Volume { radius }) = (*splatted, stage.space) {
            (self.instances, self.image) = (None, None);
            let sizes = layer_sizes(picture);
            let texels = sizes.map(|[columns, rows]| (columns * rows) as usize);
            let len = texels.iter().sum();
            let suits = |kept: &Starlight| kept.feed.suits(device, len) && kept.sizes == sizes;
            let make = || {
                Ok(Starlight {
                    feed: Feed::new(display, device, len, interop)?,
                    splat: Splat::new(device, texels[0])?,
                    sizes,
                })
            };
            let Starlight { feed, splat, .. } = kept(&mut self.starlight, suits, make)?;
            splat.set_palette(&palette)?;
            let view = star_view(&picture.look.orbit, radius, sizes[0], &palette);
            return feed.write(|light| {
                timed(&|| splat.expose_stars(view, agents, &sizes[1..], light, pack))
            });
        }
        self.starlight = None;
        if agents == 0 {
            (self.instances, self.image) = (None, None);
            Ok(())
        } else if *splatted {
            self.instances = None;
            let width = picture.viewport.width;
            let pixels =
                ((width * picture.viewport.height) as usize).next_multiple_of(PIXELS_PER_STEP);
            // A copy arrives late, and must have the rows of the frame that shows it.
            let any_width = *interop == Interop::On;
            let suits = |(feed, _, made_for): &(Feed<_, _>, _, u32)| {
                feed.suits(device, pixels) && (any_width || *made_for == width)
            };
            let make = || {
                Ok((
                    Feed::new(display, device, pixels, interop)?,
                    Splat::new(device, pixels)?,
                    width,
                ))
            };
            let (feed, splat, _) = kept(&mut self.image, suits, make)?;
            splat.set_palette(&palette)?;
            let exposure = Exposure::new(&picture.projection(), stage, agents, &palette);
            feed.write(|image| timed(&|| splat.expose(&exposure, image, pack)))
        } else {
            self.image = None;
            let len = agents as usize;
            let feed = kept(
                &mut self.instances,
                |feed| feed.suits(device, len),
                || Feed::new(display, device, len, interop),
            )?;
            feed.write(|out| timed(&|| pack(out, 0..agents)))
        }
    }

    pub fn draw(
        &mut self,
        display: &Display,
        target: &mut Frame,
        picture: &FrameContents,
    ) -> Result<()> {
        let (viewport, stage) = (picture.viewport, picture.stage);
        if let Some((feed, ..)) = &self.image {
            let uniforms = uniform! {
                pixels: &feed.texture,
                corner: [viewport.left as i32, viewport.bottom as i32],
                width: viewport.width as i32,
            };
            return self
                .image_pass
                .draw(display, target, viewport, 3, &uniforms);
        }
        let Some(palette) = &self.palette else {
            return Ok(());
        };
        if let Space::Volume { radius } = stage.space {
            let source = match (&self.starlight, &self.instances) {
                (Some(light), _) => Source::Summed(&light.feed.texture),
                (_, Some(bodies)) => Source::Bodies(&bodies.texture),
                _ => return Ok(()),
            };
            return self
                .stars
                .draw(display, target, picture, radius, source, palette);
        }
        let Some(feed) = &self.instances else {
            return Ok(());
        };
        let view = picture.projection();
        let uniforms = uniform! {
            instances: &feed.texture,
            palette: &palette.texture,
            palette_stretch: palette.palette.stretch,
            origin: view.origin(),
            viewport: view.size().as_vec2().to_array(),
            pixels_per_unit: view.scale as f32,
            radius: (stage.agent_radius * view.scale as f32)
                .max(MIN_GLYPH * view.pixels_per_point),
            outlines: bytemuck::cast::<_, [[f32; 4]; 4]>(stage.glyph.outlines()),
            dart: stage.glyph == Glyph::Dart,
        };
        self.glyphs
            .draw(display, target, viewport, 3 * feed.texture.len(), &uniforms)
    }
}
