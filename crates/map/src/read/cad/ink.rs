//! Drawing shapes in black on white, with lines that have no gaps.

use anyhow::{Context, Result};
use glam::{DVec2, IVec2};
use resvg::tiny_skia::{FillRule, Mask, PathBuilder, Transform};

use super::entities::Form;
use super::model::Shape;
use crate::read::{Shade, ShadeImage};

/// `to_pixels` gives a place within the picture, from its lower left corner.
pub(super) fn draw(
    shapes: &[Shape],
    [width, height]: [u32; 2],
    to_pixels: impl Fn(DVec2) -> DVec2,
) -> Result<ShadeImage> {
    let mut ink = Mask::new(width, height).context("it is too large")?;
    let place = |at: DVec2| to_pixels(at) * DVec2::new(1.0, -1.0) + DVec2::Y * f64::from(height);
    for shape in shapes {
        if shape.form == Form::Area {
            let mut outline = PathBuilder::new();
            for path in &shape.paths {
                let mut points = path.iter().map(|&at| place(at).as_vec2());
                points.next().inspect(|at| outline.move_to(at.x, at.y));
                points.for_each(|at| outline.line_to(at.x, at.y));
            }
            if let Some(outline) = outline.finish() {
                ink.fill_path(&outline, FillRule::EvenOdd, false, Transform::identity());
            }
        }
        let pixels = ink.data_mut();
        for segment in shape.segments() {
            let last = IVec2::new(width as i32, height as i32) - 1;
            trace(segment.map(place), |pixel| {
                let pixel = pixel.clamp(IVec2::ZERO, last).as_uvec2();
                pixels[(pixel.y * width + pixel.x) as usize] = u8::MAX;
            });
        }
    }
    Ok(ShadeImage {
        width,
        height,
        shades: ink.data().iter().map(|&ink| Shade::from(!ink)).collect(),
    })
}

/// Visits each pixel that a segment passes through.
///
/// Amanatides and Woo, "A fast voxel traversal algorithm for ray tracing", Eurographics 1987.
fn trace([from, to]: [DVec2; 2], mut visit: impl FnMut(IVec2)) {
    let [mut pixel, end] = [from, to].map(|at| at.floor().as_ivec2());
    let step = (end - pixel).signum();
    visit(pixel);
    while pixel != end {
        let leaves_at = ((pixel + step.max(IVec2::ZERO)).as_dvec2() - from) / (to - from);
        let is_across = pixel.y == end.y || pixel.x != end.x && leaves_at.x < leaves_at.y;
        pixel += step * if is_across { IVec2::X } else { IVec2::Y };
        visit(pixel);
    }
}
