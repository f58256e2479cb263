//! A scene's overlay: a heat map, a field of arrows, or boxes in a volume.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use glium::texture::buffer_texture::{BufferTexture, BufferTextureType};
use glium::texture::{ClientFormat, MipmapsOption, RawImage2d, UncompressedFloatFormat};
use glium::uniforms::{MagnifySamplerFilter, MinifySamplerFilter, SamplerWrapFunction};
use glium::{Frame, Texture2d, uniform};
use swarmfloor_base::cache::kept;
use swarmfloor_draw::palette::Palette;
use swarmfloor_sim::view::{Arrow, Heat, Overlay};

use super::gl::{self, PaletteTexture, Pass, shader};
use super::{Display, FrameContents, Projection};

pub struct Overlays {
    heat: Pass,
    arrows: Pass,
    boxes: Pass,
    heat_palette: PaletteTexture,
    arrow_palette: PaletteTexture,
    /// Each with the overlay that it was made from.
    values: Option<(Arc<Overlay>, Texture2d)>,
    records: Option<(Arc<Overlay>, BufferTexture<[f32; 4]>)>,
}

impl Overlays {
    pub fn new(display: &Display) -> Result<Self> {
        Ok(Self {
            heat: Pass::cover(shader!("heat.frag")),
            arrows: Pass::triangles(shader!("arrows.vert"), shader!("arrows.frag")),
            boxes: Pass::lines(shader!("boxes.vert"), shader!("boxes.frag")),
            heat_palette: PaletteTexture::new(display, Palette::heat())?,
            arrow_palette: PaletteTexture::new(display, Palette::categories())?,
            values: None,
            records: None,
        })
    }

    pub fn draw(
        &mut self,
        display: &Display,
        target: &mut Frame,
        view: &Projection,
        overlay: &Arc<Overlay>,
    ) -> Result<()> {
        match &**overlay {
            Overlay::Heat(heat) if !heat.values.is_empty() => {
                let make = || Ok((overlay.clone(), heat_texture(display, heat)?));
                let (_, values) = kept(
                    &mut self.values,
                    |(from, _)| Arc::ptr_eq(from, overlay),
                    make,
                )?;
                let values = values.sampled().wrap_function(SamplerWrapFunction::Clamp);
                let values = values.minify_filter(MinifySamplerFilter::Linear);
                let ([x, y], corner) = (view.origin(), view.viewport);
                let uniforms = uniform! {
                    values: values.magnify_filter(MagnifySamplerFilter::Nearest),
                    palette: &self.heat_palette.texture,
                    origin: [x + corner.left as f32, y + corner.bottom as f32],
                    size: heat.extent.map(|side| side * view.scale as f32),
                    high: heat.high,
                };
                self.heat
                    .draw(display, target, gl::rect(view.viewport), 3, &uniforms)
            }
            Overlay::Arrows(arrows) if !arrows.is_empty() => {
                let make = || Ok((overlay.clone(), arrow_records(display, arrows)?));
                let (_, records) = kept(
                    &mut self.records,
                    |(from, _)| Arc::ptr_eq(from, overlay),
                    make,
                )?;
                let uniforms = uniform! {
                    arrows: &*records,
                    palette: &self.arrow_palette.texture,
                    origin: view.origin(),
                    viewport: view.size().as_vec2().to_array(),
                    pixels_per_unit: view.scale as f32,
                    pixels_per_point: view.pixels_per_point,
                };
                self.arrows.draw(
                    display,
                    target,
                    gl::rect(view.viewport),
                    9 * arrows.len(),
                    &uniforms,
                )
            }
            _ => Ok(()),
        }
    }

    pub fn draw_in_volume(
        &mut self,
        display: &Display,
        target: &mut Frame,
        picture: &FrameContents,
        radius: f32,
        overlay: &Arc<Overlay>,
    ) -> Result<()> {
        let boxes = match &**overlay {
            Overlay::Boxes(boxes) if !boxes.is_empty() => boxes,
            _ => return Ok(()),
        };
        let make = || {
            let corners = boxes.as_flattened().iter();
            let corners: Vec<_> = corners.map(|&[x, y, z]| [x, y, z, 1.0]).collect();
            let texture = BufferTexture::new(display, &corners, BufferTextureType::Float)?;
            Ok((overlay.clone(), texture))
        };
        let (_, corners) = kept(
            &mut self.records,
            |(from, _)| Arc::ptr_eq(from, overlay),
            make,
        )?;
        let viewport = picture.viewport;
        let aspect = viewport.width as f32 / viewport.height as f32;
        let uniforms = uniform! {
            corners: &*corners,
            projection: picture.look.orbit.projection(radius, aspect).to_cols_array_2d(),
            radius: radius,
        };
        self.boxes
            .draw(display, target, viewport, 24 * boxes.len(), &uniforms)
    }
}

/// A field past OpenGL's limit keeps the highest value of each block.
fn heat_texture(display: &Display, heat: &Heat) -> Result<Texture2d> {
    use glium::CapabilitiesSource;
    let limit = display.get_capabilities().max_texture_size as usize;
    let (columns, rows) = (
        heat.columns as usize,
        heat.values.len() / heat.columns as usize,
    );
    let (width, height) = (columns.min(limit), rows.min(limit));
    let mut data = Cow::Borrowed(heat.values.as_slice());
    if (width, height) != (columns, rows) {
        let mut merged = vec![0.0_f32; width * height];
        for (index, &value) in heat.values.iter().enumerate() {
            let texel = &mut merged
                [index / columns * height / rows * width + index % columns * width / columns];
            *texel = texel.max(value);
        }
        data = Cow::Owned(merged);
    }
    let image = RawImage2d {
        data,
        width: width as u32,
        height: height as u32,
        format: ClientFormat::F32,
    };
    Ok(Texture2d::with_format(
        display,
        image,
        UncompressedFloatFormat::F32,
        MipmapsOption::NoMipmap,
    )?)
}

fn arrow_records(display: &Display, arrows: &[Arrow]) -> Result<BufferTexture<[f32; 4]>> {
    let record = |&Arrow {
                      centre,
                      span,
                      category,
                  }: &Arrow| {
        [
            [centre[0], centre[1], span[0], span[1]],
            [category as f32; 4],
        ]
    };
    let records: Vec<[f32; 4]> = arrows.iter().flat_map(record).collect();
    Ok(BufferTexture::new(
        display,
        &records,
        BufferTextureType::Float,
    )?)
}
