//! Bodies in space as starlight: added up without limit, haloed, and then fitted to the screen.

use anyhow::Result;
use glium::texture::UncompressedFloatFormat;
use glium::texture::buffer_texture::BufferTexture;
use glium::uniforms::{MagnifySamplerFilter, MinifySamplerFilter, Sampler, SamplerWrapFunction};
use glium::{Frame, Surface, Texture2d, uniform};

use super::gl::{self, PaletteTexture, Pass, shader};
use super::{Display, FrameContents};

/// One drawing of every star. A wide halo is a small spot in a small texture, which is cheap.
struct Layer {
    /// Points on screen for each of its texels; zero for a texel to a pixel.
    coarseness: f32,
    /// The standard deviation of a spot in texels.
    width: f32,
    brightness: f32,
}

const LAYERS: [Layer; 3] = [
    Layer {
        coarseness: 0.0,
        width: 0.62,
        brightness: 0.62,
    },
    Layer {
        coarseness: 4.0,
        width: 1.3,
        brightness: 0.0048,
    },
    Layer {
        coarseness: 14.0,
        width: 1.8,
        brightness: 0.00024,
    },
];

/// The count and the height in points for which the brightnesses are chosen.
const USUAL_BODIES: f32 = 16_384.0;
const USUAL_HEIGHT: f32 = 800.0;

impl Layer {
    fn size(&self, picture: &FrameContents) -> [u32; 2] {
        let pixels_per_texel = (self.coarseness * picture.pixels_per_point).max(1.0);
        [picture.viewport.width, picture.viewport.height]
            .map(|side| (side as f32 / pixels_per_texel).ceil() as u32)
    }
}

/// The sizes of the images that `Source::Summed` holds one after another.
pub fn layer_sizes(picture: &FrameContents) -> [[u32; 2]; 3] {
    LAYERS.each_ref().map(|layer| layer.size(picture))
}

/// What the light comes from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// Each is drawn as a point.
    Bodies(&'a BufferTexture<[f32; 4]>),
    /// What kernels added up for each texel of each layer.
    Summed(&'a BufferTexture<[f32; 4]>),
}

pub struct Stars {
    spots: Pass,
    spread: Pass,
    glow: Pass,
    layers: [Option<Texture2d>; 3],
}

impl Stars {
    pub fn new() -> Self {
        Self {
            spots: Pass::additive_points(shader!("stars.vert"), shader!("stars.frag")),
            spread: Pass::cover(shader!("starlight.frag")).opaque(),
            glow: Pass::cover(shader!("glow.frag")).opaque(),
            layers: Default::default(),
        }
    }

    pub fn draw(
        &mut self,
        display: &Display,
        target: &mut Frame,
        picture: &FrameContents,
        radius: f32,
        source: Source,
        palette: &PaletteTexture,
    ) -> Result<()> {
        let FrameContents {
            viewport,
            pixels_per_point,
            look,
            ..
        } = *picture;
        let [width, height] = [viewport.width, viewport.height].map(|side| side as f32);
        let count = picture.simulation.scene.agents() as usize;
        // Where stars crowd on screen each is dimmer, though not by so much that a crowd looks no brighter.
        let spread = look.orbit.magnification() * height / pixels_per_point / USUAL_HEIGHT;
        let room = USUAL_BODIES / count as f32 * spread * spread;
        let few = (USUAL_BODIES / count as f32).powf(0.15).clamp(1.0, 4.0);
        let exposure = room.powf(0.7).min(2.0 * few * few);

        let mut drawn = Vec::with_capacity(LAYERS.len());
        let mut first = 0;
        for (layer, slot) in LAYERS.iter().zip(&mut self.layers) {
            let sharp = layer.coarseness == 0.0;
            let [columns, rows] = layer.size(picture);
            let size = (columns, rows);
            // Half floats would stop counting the faint haloes of many stars.
            let format = if sharp {
                UncompressedFloatFormat::F16F16F16F16
            } else {
                UncompressedFloatFormat::F32F32F32F32
            };
            let texture = &*gl::canvas(slot, display, format, size)?;
            let mut surface = texture.as_surface();
            let spot = layer.width * if sharp { pixels_per_point * few } else { 1.0 };
            let (brightness, whole) = (layer.brightness * exposure, gl::whole(size));
            match source {
                Source::Bodies(bodies) => {
                    surface.clear_color_srgb(0.0, 0.0, 0.0, 0.0);
                    let uniforms = uniform! {
                        instances: bodies,
                        palette: &palette.texture,
                        palette_stretch: palette.palette.stretch,
                        projection: look.orbit.projection(radius, width / height).to_cols_array_2d(),
                        viewport: [columns as f32, rows as f32],
                        focus: look.orbit.distance(),
                        width: spot,
                        brightness: brightness,
                    };
                    self.spots
                        .draw(display, &mut surface, whole, count, &uniforms)?;
                }
                Source::Summed(light) => {
                    let uniforms = uniform! {
                        light: light,
                        first: first as i32,
                        size: [columns as i32, rows as i32],
                        width: spot,
                        brightness: brightness,
                    };
                    self.spread
                        .draw(display, &mut surface, whole, 3, &uniforms)?;
                }
            }
            first += columns * rows;
            drawn.push(smooth(texture));
        }
        let uniforms = uniform! { stars: drawn[0], near_halo: drawn[1], far_halo: drawn[2] };
        self.glow.draw(display, target, viewport, 3, &uniforms)
    }
}

fn smooth(texture: &Texture2d) -> Sampler<'_, Texture2d> {
    let sampler = texture.sampled().wrap_function(SamplerWrapFunction::Clamp);
    sampler
        .minify_filter(MinifySamplerFilter::Nearest)
        .magnify_filter(MagnifySamplerFilter::Linear)
}
