//! A page's images, shrunk so that a scan's thinnest lines are kept.

use hayro_interpret::kurbo::Affine;
use hayro_interpret::{Image, ImageData, LumaData, Paint};
use resvg::tiny_skia::{ColorU8, Pixmap};

use crate::read::luma;

/// The pixels, and their way to the canvas. `to_canvas` is that of the image as it is declared.
pub(super) fn decode(
    image: &Image,
    to_canvas: Affine,
    is_inverted: bool,
) -> Option<(Pixmap, Affine)> {
    let mut decoded = None;
    let mut keep = |size: [u32; 2], scale: (f32, f32), at: &dyn Fn(u32, u32) -> [u8; 4]| {
        let to_canvas = to_canvas * Affine::scale_non_uniform(scale.0.into(), scale.1.into());
        decoded = shrunk(size, to_canvas, is_inverted, at);
    };
    match image {
        Image::Stencil(stencil) => stencil.with_stencil(
            |mask, paint| {
                let [red, green, blue, _] = match paint {
                    Paint::Color(colour) => colour.to_rgba().to_rgba8(),
                    Paint::Pattern(_) => [0; 4],
                };
                let at = |x, y| [red, green, blue, grey(&mask, x, y)];
                keep([mask.width, mask.height], mask.scale_factors, &at);
            },
            None,
        ),
        Image::Raster(raster) => raster.with_rgba(
            |colours, alpha| {
                // The two may differ in size, as where a sharp mask shows a coarse colour.
                let own = [colours.width(), colours.height()];
                let other = alpha.as_ref().map_or(own, |it| [it.width, it.height]);
                let size = [0, 1].map(|axis| own[axis].max(other[axis]));
                let within = |at: [u32; 2], part: [u32; 2]| match part == size {
                    true => at,
                    false => [0, 1].map(|axis| {
                        (u64::from(at[axis]) * u64::from(part[axis]) / u64::from(size[axis])) as u32
                    }),
                };
                let at = |x, y| {
                    let ([x, y], [u, v]) = (within([x, y], own), within([x, y], other));
                    let alpha = alpha.as_ref().map_or(u8::MAX, |alpha| grey(alpha, u, v));
                    let [red, green, blue] = match &colours {
                        ImageData::Luma(greys) => [grey(greys, x, y); 3],
                        ImageData::Rgb(it) => it.data.as_chunks().0[(y * it.width + x) as usize],
                    };
                    [red, green, blue, alpha]
                };
                let finer = |axis: usize| own[axis] as f32 / size[axis] as f32;
                let (across, down) = colours.scale_factors();
                keep(size, (across * finer(0), down * finer(1)), &at);
            },
            None,
        ),
    }
    decoded
}

fn grey(image: &LumaData, x: u32, y: u32) -> u8 {
    image.data[(y * image.width + x) as usize]
}

/// No finer than the canvas, with each pixel the most wall-like of those whose middles it holds.
fn shrunk(
    size: [u32; 2],
    to_canvas: Affine,
    is_inverted: bool,
    at: &dyn Fn(u32, u32) -> [u8; 4],
) -> Option<(Pixmap, Affine)> {
    let [a, b, c, d, ..] = to_canvas.as_coeffs();
    let zooms = [a.hypot(b), c.hypot(d)].map(|zoom| zoom.min(1.0));
    let [width, height] = [0, 1].map(|axis| (f64::from(size[axis]) * zooms[axis]).max(1.0) as u32);
    let factors = [size[0], size[1]].map(f64::from);
    let factors = [
        factors[0] / f64::from(width),
        factors[1] / f64::from(height),
    ];
    let span = |index: u32, axis: usize| {
        let [low, high] = [index, index + 1].map(|at| (f64::from(at) * factors[axis]).round());
        low as u32..(high as u32).min(size[axis])
    };
    let ink = |&[red, green, blue, alpha]: &[u8; 4]| {
        let light = u32::from(luma([red, green, blue]));
        u32::from(alpha) * if is_inverted { light + 1 } else { 256 - light }
    };
    let mut pixels = Pixmap::new(width, height)?;
    for (index, pixel) in (0..).zip(pixels.pixels_mut()) {
        let (columns, rows) = (span(index % width, 0), span(index / width, 1));
        let under = rows.flat_map(|y| columns.clone().map(move |x| at(x, y)));
        let [red, green, blue, alpha] = under.max_by_key(ink).unwrap_or_default();
        *pixel = ColorU8::from_rgba(red, green, blue, alpha).premultiply();
    }
    Some((
        pixels,
        to_canvas * Affine::scale_non_uniform(factors[0], factors[1]),
    ))
}
