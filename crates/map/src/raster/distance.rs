//! The exact Euclidean distance transform, by columns and then by rows (Meijster, Roerdink and
//! Hesselink 2000).

use rayon::prelude::*;

use super::spare;

/// The squared distance from each pixel's centre to the nearest blocked pixel's centre.
/// Everything outside the image counts as blocked.
pub fn squared_distances(blocked: &[bool], width: u32, height: u32) -> Vec<u32> {
    let width = width as usize;
    assert_eq!(blocked.len(), width * height as usize);
    if blocked.is_empty() {
        return Vec::new();
    }
    let mut distances = column_distances(blocked, width);
    distances
        .par_chunks_mut(width)
        .for_each_init(Vec::new, |hull, row| {
            // A blocked pixel is nearer than all that lies beyond it, so open runs are independent.
            for run in row.split_mut(|&distance| distance == 0) {
                if !run.is_empty() {
                    lower_envelope(run, hull);
                }
            }
        });
    distances
}

/// Dilation by a disc: all that is within `reach` pixels of the mask.
pub(crate) fn dilate(mask: &[bool], width: u32, reach: f64) -> Vec<bool> {
    if !mask.contains(&true) {
        return mask.to_vec();
    }
    // The distances take the outside for a part of the mask; a margin keeps it away.
    let margin = reach as u32 + 1;
    let (padded, wide, tall) = padded(mask, width, margin);
    let distances = squared_distances(&padded, wide, tall);
    let within = |squared: &u32| f64::from(*squared) <= reach * reach;
    unpadded(&distances, wide, margin).map(within).collect()
}

/// The mask with a clear margin round it, and its new width and height.
pub fn padded(mask: &[bool], width: u32, margin: u32) -> (Vec<bool>, u32, u32) {
    let (width, margin) = (width as usize, margin as usize);
    let (wide, tall) = (width + 2 * margin, mask.len() / width + 2 * margin);
    let mut padded = vec![false; wide * tall];
    for (padded, row) in padded.chunks_mut(wide).skip(margin).zip(mask.chunks(width)) {
        padded[margin..][..width].copy_from_slice(row);
    }
    (padded, wide as u32, tall as u32)
}

/// The values inside a margin.
pub(crate) fn unpadded<T>(values: &[T], wide: u32, margin: u32) -> impl Iterator<Item = &T> {
    let (wide, margin) = (wide as usize, margin as usize);
    let rows = values[margin * wide..values.len() - margin * wide].chunks(wide);
    rows.flat_map(move |row| &row[margin..wide - margin])
}

/// Rows to the nearest blocked pixel above or below, in strips of columns, which vectorise.
fn column_distances(blocked: &[bool], width: usize) -> Vec<u32> {
    const STRIP: usize = 64;
    // Written row by row first, so that strips do not wait for each other's page faults.
    let mut distances = spare::WORDS.take(blocked.len());
    (blocked.par_iter().with_min_len(1 << 16))
        .map(|&blocked| u32::from(!blocked))
        .collect_into_vec(&mut distances);
    let mut strips: Vec<Vec<&mut [u32]>> = (0..width.div_ceil(STRIP)).map(|_| Vec::new()).collect();
    for row in distances.chunks_mut(width) {
        for (strip, part) in strips.iter_mut().zip(row.chunks_mut(STRIP)) {
            strip.push(part);
        }
    }
    strips.into_par_iter().for_each(|mut rows| {
        let mut above: &[u32] = &[0; STRIP];
        for row in &mut rows {
            for (distance, &above) in row.iter_mut().zip(above) {
                *distance = if *distance == 0 { 0 } else { above + 1 };
            }
            above = row;
        }
        let mut below: &[u32] = &[0; STRIP];
        for row in rows.iter_mut().rev() {
            for (distance, &below) in row.iter_mut().zip(below) {
                *distance = (*distance).min(below + 1);
            }
            below = row;
        }
    });
    distances
}

/// Turns column distances g into min over u of (x − u)² + g(u)², with a zero at either end.
///
/// That is x² + min(u² + g(u)² − 2xu), which the lower convex hull of the points (u, u² + g(u)²)
/// gives with no division.
fn lower_envelope(run: &mut [u32], hull: &mut Vec<(i64, i64)>) {
    hull.clear();
    hull.push((-1, 1));
    let length = run.len() as i64;
    for (u, &g) in (0..).zip(run.iter().chain(&[0])) {
        // An end of the run is always nearer than its length; the cap keeps products in range.
        let g = i64::from(g).min(length);
        let lifted = u * u + g * g;
        while let [.., (u0, lifted0), (u1, lifted1)] = hull[..]
            && (lifted1 - lifted0) * (u - u1) >= (lifted - lifted1) * (u1 - u0)
        {
            hull.pop();
        }
        hull.push((u, lifted));
    }
    let mut nearest = 0;
    for (x, distance) in (0..).zip(run) {
        let cost = |&(u, lifted): &(i64, i64)| lifted - 2 * x * u;
        let mut least = cost(&hull[nearest]);
        while let Some(next) = hull.get(nearest + 1).map(cost)
            && next <= least
        {
            least = next;
            nearest += 1;
        }
        *distance = (x * x + least) as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::super::{masks, seeded};
    use super::*;

    proptest::proptest! {
        #![proptest_config(seeded(100))]
        #[test]
        fn equals_a_search_of_every_pixel((blocked, width, height) in masks()) {
            let (w, h) = (width as i32, height as i32);
            let expected: Vec<u32> = (0..w * h).map(|at| {
                let (x, y) = (at % w, at / w);
                let edge = (x + 1).min(y + 1).min(w - x).min(h - y).pow(2);
                (0..w * h)
                    .filter(|&other| blocked[other as usize])
                    .map(|other| (other % w - x).pow(2) + (other / w - y).pow(2))
                    .fold(edge, i32::min) as u32
            }).collect();
            assert_eq!(squared_distances(&blocked, width, height), expected);
        }
    }
}
