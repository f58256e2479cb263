//! Pictures of rasters that may be too large to show whole.

use image::RgbImage;
use rayon::prelude::*;

/// A picture of at most `max_side` pixels a side. Each shows the value that `pick` prefers in its
/// square of the raster, so that what is thin and matters is not averaged away.
pub fn shrunk<T: Copy + Sync>(
    values: &[T],
    width: u32,
    max_side: u32,
    pick: impl Fn(T, T) -> T + Sync,
    colour: impl Fn(T) -> [u8; 3] + Sync,
) -> RgbImage {
    let height = (values.len() / width as usize) as u32;
    let step = width.max(height).div_ceil(max_side);
    let mut picture = RgbImage::new(width.div_ceil(step), height.div_ceil(step));
    let (width, step, columns) = (width as usize, step as usize, picture.width() as usize);
    let rows = picture.par_chunks_mut(columns * 3);
    rows.zip(values.par_chunks(width * step))
        .for_each(|(colours, band)| {
            let mut shown: Vec<T> = band[..width].iter().copied().step_by(step).collect();
            for row in band.chunks(width) {
                for (shown, group) in shown.iter_mut().zip(row.chunks(step)) {
                    *shown = group.iter().copied().fold(*shown, &pick);
                }
            }
            for (out, value) in colours.chunks_mut(3).zip(shown) {
                out.copy_from_slice(&colour(value));
            }
        });
    picture
}
