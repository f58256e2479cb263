//! The way from every other pixel to the open cells.

use rayon::prelude::*;
use swarmfloor_kernels::abi::swarm::{
    GROUND_BLOCKED, GROUND_MARGIN, GROUND_NOOK, GROUND_OPEN, GROUND_STRANDED, GROUND_WAY_OUT_SHIFT,
};
use swarmfloor_map::raster::spare;

use super::coarse::CoarseGrid;
use super::wavefront::{Reached, Wavefront};
use crate::swarm::ground::Ground;

/// Nearly all pixels are within this many cells of an open one. Those are found in bands of rows
/// side by side, each of which looks that far into its neighbours.
const NEAR_CELLS: usize = 2;
const MIN_BAND_ROWS: usize = 64;

/// A word for each pixel, with its kind and its way out.
pub(crate) fn words(ground: &Ground, coarse: &CoarseGrid) -> Vec<u32> {
    let (width, depth) = (ground.width, NEAR_CELLS * coarse.side);
    let rows = MIN_BAND_ROWS.max(3 * depth);
    let mut words = spare::WORDS.take(ground.home.len());
    let bands = words.par_chunks_mut(rows * width).enumerate();
    let front: Vec<(u32, u32)> = bands
        .flat_map_iter(|(band, words)| fill_band(ground, coarse, band * rows, words))
        .collect();
    if !front.is_empty() {
        let pixels = words.par_iter().zip(&ground.home).with_min_len(1 << 16);
        let rest = pixels.map(|(&word, &home)| home && word == GROUND_STRANDED);
        let deeper = Wavefront::new(ground, rest.collect(), front.into_iter(), usize::MAX).reached;
        for reached in deeper.iter().filter(|reached| reached.distance > 0) {
            words[reached.pixel as usize] = word(GROUND_NOOK, reached);
        }
    }
    words
}

fn word(kind: u32, reached: &Reached) -> u32 {
    kind | u32::from(reached.way) << GROUND_WAY_OUT_SHIFT
}

/// Fills the rows from `first_row`, and returns the pixels at which the wavefront stopped.
fn fill_band(
    ground: &Ground,
    coarse: &CoarseGrid,
    first_row: usize,
    words: &mut [u32],
) -> Vec<(u32, u32)> {
    let (width, depth, needed) = (
        ground.width,
        NEAR_CELLS * coarse.side,
        ground.needed_clearance(),
    );
    let own = first_row * width..first_row * width + words.len();
    for (word, &room) in words.iter_mut().zip(&ground.clearance[own.clone()]) {
        *word = if room >= needed {
            GROUND_STRANDED
        } else {
            GROUND_BLOCKED
        };
    }
    for (row, words) in (first_row..).zip(words.chunks_mut(width)) {
        coarse.fill_open(row, words, GROUND_OPEN);
    }

    // The outermost rows are its rim.
    let rows = first_row.saturating_sub(depth + 1)..ground.height.min(own.end / width + depth + 1);
    let (offset, inner) = (
        rows.start * width,
        (rows.start + 1) * width..(rows.end - 1) * width,
    );
    let mut closed = vec![false; rows.len() * width];
    closed[width..][..inner.len()].copy_from_slice(&ground.home[inner.clone()]);
    for (row, closed) in rows.clone().zip(closed.chunks_mut(width)) {
        coarse.fill_open(row, closed, false);
    }
    let exits = coarse
        .rim_pixels(ground, rows)
        .filter(|&pixel| inner.contains(&(pixel as usize)));
    let exits = exits.map(|pixel| (pixel - offset as u32, 0));
    let forbidden = |pixel| ground.forbidden(pixel + offset);
    let mut front = Vec::new();
    for reached in Wavefront::spread(width, closed, exits, depth, forbidden).reached {
        let (pixel, distance) = (reached.pixel as usize + offset, reached.distance as usize);
        if distance > 0 && own.contains(&pixel) {
            let kind = if distance <= coarse.side {
                GROUND_MARGIN
            } else {
                GROUND_NOOK
            };
            words[pixel - own.start] = word(kind, &reached);
            front.extend((distance == depth).then_some((pixel as u32, 0)));
        }
    }
    front
}
