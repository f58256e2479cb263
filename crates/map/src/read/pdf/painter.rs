//! Painting a page as a plan: without its text, by layer, and with no line too thin to be a wall.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use hayro_interpret::font::GlyphRun;
use hayro_interpret::hayro_syntax::object::dict::keys::NAME;
use hayro_interpret::hayro_syntax::object::{self, Dict};
use hayro_interpret::kurbo::{Affine, BezPath, Cap, Join, PathEl, Rect, Shape};
use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps, Paint,
    SoftMask, StrokeProps,
};
use resvg::tiny_skia::{self as skia, Mask, Pixmap, Transform};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::images;
use crate::read::Layer;
use crate::read::layers::{Asked, Meaning, listable};
use crate::settings::{HAIRLINES, INVERT};

/// In pixels: no step from one pixel to the next crosses a line this wide without landing on it.
const LEAST_WIDTH: f64 = 1.1;

pub(super) struct Painter<'p> {
    canvas: Pixmap,
    clips: Vec<Clip>,
    /// Of all the clips, made when it is first needed.
    mask: Option<Mask>,
    opacities: Vec<f32>,
    /// For each open span of marked content, the layer that it begins.
    marks: Vec<Option<String>>,
    layers: BTreeMap<String, Layer>,
    asked: Option<Asked>,
    has_hairlines: bool,
    is_inverted: bool,
    progress: &'p Progress,
}

struct Clip {
    path: ClipPath,
    /// What it surely leaves alone.
    inside: Rect,
}

impl<'p> Painter<'p> {
    pub(super) fn new(size: [u32; 2], params: &Params, progress: &'p Progress) -> Result<Self> {
        let mut canvas = Pixmap::new(size[0], size[1]).context("it is too large")?;
        canvas.fill(skia::Color::WHITE);
        Ok(Self {
            canvas,
            clips: Vec::new(),
            mask: None,
            opacities: Vec::new(),
            marks: Vec::new(),
            layers: BTreeMap::new(),
            asked: Asked::of(params),
            has_hairlines: params.flag(&HAIRLINES),
            is_inverted: params.flag(&INVERT),
            progress,
        })
    }

    pub(super) fn finish(self) -> (Pixmap, Vec<Layer>) {
        (self.canvas, self.layers.into_values().collect())
    }

    /// Counts a shape on the open layer, and says whether that is drawn.
    fn takes_shape(&mut self) -> bool {
        let Some(name) = self.marks.iter().flatten().next_back() else {
            return true;
        };
        let layer = self
            .layers
            .entry(name.to_lowercase())
            .or_insert_with(|| Layer {
                name: name.clone(),
                shapes: 0,
                hidden: false,
                wall: match &self.asked {
                    Some(asked) => asked.has(name),
                    None => Meaning::of(name) != Meaning::NoObstacle,
                },
            });
        layer.shapes += 1;
        layer.wall
    }

    /// The canvas, and the mask for what lies within `bounds` if any clip may cut that.
    fn target(&mut self, bounds: Rect) -> (&mut Pixmap, Option<&Mask>) {
        let is_whole = |clip: &Clip| clip.inside.contains_rect(bounds);
        if self.clips.iter().all(is_whole) {
            return (&mut self.canvas, None);
        }
        if self.mask.is_none() {
            self.mask = Mask::new(self.canvas.width(), self.canvas.height());
            let mask = self.mask.as_mut().expect("the canvas has that size");
            for (index, Clip { path: clip, .. }) in self.clips.iter().enumerate() {
                let add = if index == 0 {
                    Mask::fill_path
                } else {
                    Mask::intersect_path
                };
                match path_of(&clip.path) {
                    Some(path) => add(mask, &path, rule(clip.fill), false, Transform::identity()),
                    None => mask.clear(),
                }
            }
        }
        (&mut self.canvas, self.mask.as_ref())
    }

    fn paint(&self, props: &DrawProps) -> Option<skia::Paint<'static>> {
        let Paint::Color(colour) = &props.paint else {
            self.progress
                .warn("its patterns and gradients are left out; export it as a PNG to keep them");
            return None;
        };
        let [red, green, blue, alpha] = colour.to_rgba().to_rgba8();
        let mut colour = skia::Color::from_rgba8(red, green, blue, alpha);
        colour.apply_opacity(self.opacities.iter().product());
        Some(skia::Paint {
            shader: skia::Shader::SolidColor(colour),
            anti_alias: false,
            blend_mode: match props.blend_mode {
                BlendMode::Multiply | BlendMode::Darken => skia::BlendMode::Darken,
                _ => skia::BlendMode::SourceOver,
            },
            ..skia::Paint::default()
        })
    }

    /// `path` is in pixels, and `zoom` the pixels in one of the pen's units.
    fn stroke(&mut self, path: &BezPath, paint: &skia::Paint, pen: &StrokeProps, zoom: f64) {
        let width = f64::from(pen.line_width) * zoom;
        let is_faint = width < LEAST_WIDTH && !self.has_hairlines;
        let Some(line) = path_of(path).filter(|_| !is_faint) else {
            return;
        };
        let width = width.max(LEAST_WIDTH);
        let mut dashes: Vec<f32> = pen.dash_array.iter().map(|it| it * zoom as f32).collect();
        dashes.extend_from_within(..);
        let is_broken = dashes.iter().sum::<f32>() >= 4.0;
        let stroke = skia::Stroke {
            width: width as f32,
            miter_limit: pen.miter_limit,
            line_cap: match pen.line_cap {
                Cap::Round if width > LEAST_WIDTH => skia::LineCap::Round,
                Cap::Butt if width > 2.0 * LEAST_WIDTH => skia::LineCap::Butt,
                // Thin lines that only touch must still close their corner.
                _ => skia::LineCap::Square,
            },
            line_join: match pen.line_join {
                Join::Miter => skia::LineJoin::Miter,
                Join::Round | Join::Bevel => skia::LineJoin::Round,
            },
            dash: skia::StrokeDash::new(dashes, pen.dash_offset * zoom as f32)
                .filter(|_| is_broken),
        };
        let (canvas, mask) = self.target(path.bounding_box().inflate(width, width));
        canvas.stroke_path(&line, paint, &stroke, Transform::identity(), mask);
    }

    fn fill(&mut self, path: &BezPath, paint: &skia::Paint, fill: FillRule) {
        if let Some(area) = path_of(path) {
            let (canvas, mask) = self.target(path.bounding_box());
            canvas.fill_path(&area, paint, rule(fill), Transform::identity(), mask);
        }
        // Many programs draw a line as a thin area.
        if 2.0 * path.area().abs() < LEAST_WIDTH * path.perimeter(0.1) {
            self.stroke(path, paint, &StrokeProps::default(), 0.0);
        }
    }
}

impl<'a> Device<'a> for Painter<'_> {
    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let Some(paint) = self.takes_shape().then(|| self.paint(&props)).flatten() else {
            return;
        };
        let path = props.transform * path;
        if let DrawMode::Fill(fill) | DrawMode::FillAndStroke(fill, _) = mode {
            self.fill(&path, &paint, *fill);
        }
        if let DrawMode::Stroke(pen) | DrawMode::FillAndStroke(_, pen) = mode {
            self.stroke(
                &path,
                &paint,
                pen,
                props.transform.determinant().abs().sqrt(),
            );
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        if !self.takes_shape() {
            return;
        }
        let Some((pixels, to_canvas)) = images::decode(&image, props.transform, self.is_inverted)
        else {
            return;
        };
        let paint = skia::PixmapPaint {
            opacity: self.opacities.iter().product(),
            ..skia::PixmapPaint::default()
        };
        let whole = Rect::new(0.0, 0.0, pixels.width().into(), pixels.height().into());
        let (canvas, mask) = self.target(to_canvas.transform_rect_bbox(whole));
        canvas.draw_pixmap(0, 0, pixels.as_ref(), &paint, transform(to_canvas), mask);
    }

    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}

    fn push_clip_path(&mut self, path: &ClipPath) {
        let bounds = path.path.bounding_box();
        let is_rectangle = path.path.elements().len() <= 6
            && (path.path.area().abs() - bounds.area()).abs() <= 1e-6 * bounds.area();
        self.clips.push(Clip {
            path: path.clone(),
            inside: if is_rectangle { bounds } else { Rect::ZERO },
        });
        self.mask = None;
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
        self.mask = None;
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.opacities.push(opacity);
    }

    fn pop_transparency_group(&mut self) {
        self.opacities.pop();
    }

    fn begin_marked_content(&mut self, tag: &[u8], properties: Option<&Dict<'_>>) {
        let name = properties.and_then(|it| it.get::<object::String>(NAME));
        let name = name.filter(|_| tag == b"OC");
        self.marks
            .push(name.map(|name| listable(&text_of(name.as_bytes()))));
    }

    fn end_marked_content(&mut self) {
        self.marks.pop();
    }
}

/// A PDF's text has a byte order mark, or else is nearly Latin-1.
fn text_of(bytes: &[u8]) -> String {
    encoding_rs::WINDOWS_1252.decode(bytes).0.into_owned()
}

fn rule(fill: FillRule) -> skia::FillRule {
    match fill {
        FillRule::NonZero => skia::FillRule::Winding,
        FillRule::EvenOdd => skia::FillRule::EvenOdd,
    }
}

fn transform(affine: Affine) -> Transform {
    let [a, b, c, d, e, f] = affine.as_coeffs().map(|value| value as f32);
    Transform::from_row(a, b, c, d, e, f)
}

fn path_of(path: &BezPath) -> Option<skia::Path> {
    let mut out = skia::PathBuilder::new();
    hayro_interpret::kurbo::flatten(path, 0.1, |element| match element {
        PathEl::MoveTo(to) => out.move_to(to.x as f32, to.y as f32),
        PathEl::LineTo(to) => out.line_to(to.x as f32, to.y as f32),
        _ => out.close(),
    });
    out.finish()
}
