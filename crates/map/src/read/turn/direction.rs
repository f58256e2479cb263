//! The direction of a plan's walls: the one along which their edges project most sharply.
//!
//! Postl, "Detection of linear oblique structures and skew scan in digitized documents", ICPR 1986.

use glam::DVec2;
use rayon::prelude::*;

use crate::read::{Shade, ShadeImage};

const MAX_POINTS: usize = 60_000;
/// In degrees: the first search goes all round in the first step, and each other one refines it.
const STEPS: [f64; 3] = [0.25, 0.05, 0.01];
/// Walls have a direction if it is this many times as sharp as the median one.
const MIN_CONTRAST: f64 = 2.0;
/// A skew of fewer degrees is not worth resampling for.
const SQUARE: f64 = 0.15;

/// The degrees, within 45 of zero, by which to turn a picture anticlockwise to square its walls.
pub(super) fn squaring_angle(picture: &ShadeImage, is_wall: impl Fn(Shade) -> bool) -> Option<f64> {
    let points = edge_points(picture, is_wall);
    let reach = points
        .iter()
        .map(|point| point.length())
        .fold(1.0, f64::max);
    let (mut best, mut span) = (0.0, 45.0);
    for step in STEPS {
        let bin = (reach * step.to_radians()).max(1.0);
        let count = (span / step).round() as i32;
        let mut tried: Vec<(f64, f64)> = (-count..=count)
            .into_par_iter()
            .map(|index| best + f64::from(index) * step)
            .map(|degrees| (sharpness(&points, degrees, reach, bin), degrees))
            .collect();
        tried.sort_by(|a, b| b.0.total_cmp(&a.0));
        if step == STEPS[0] && tried[0].0 <= MIN_CONTRAST * tried[tried.len() / 2].0 {
            return None;
        }
        (best, span) = (tried[0].1, 2.0 * step);
    }
    let best = best - 90.0 * (best / 90.0).round();
    let is_square = best.abs() < SQUARE || best.abs().to_radians() * reach < 0.5;
    Some(if is_square {
        0.0
    } else {
        (best * 100.0).round() / 100.0
    })
}

/// Wall pixels beside others, from their own middle. Each is moved a little within its pixel, or
/// the rows and diagonals of the pixels themselves would look like walls.
fn edge_points(picture: &ShadeImage, is_wall: impl Fn(Shade) -> bool) -> Vec<DVec2> {
    let (shades, width) = (&picture.shades, picture.width as usize);
    let is_edge = |&pixel: &usize| {
        let beside = [1, width].map(|step| [pixel.wrapping_sub(step), pixel + step]);
        let mut beside = beside
            .as_flattened()
            .iter()
            .filter_map(|&at| shades.get(at));
        is_wall(shades[pixel]) && beside.any(|&shade| !is_wall(shade))
    };
    let edges = || (0..shades.len()).filter(is_edge);
    let share = MAX_POINTS as f64 / edges().count() as f64;
    let mut random = fastrand::Rng::with_seed(1);
    let mut points: Vec<DVec2> = edges()
        .filter_map(|pixel| {
            let corner = DVec2::new((pixel % width) as f64, (pixel / width) as f64);
            (random.f64() < share).then(|| corner + DVec2::new(random.f64(), random.f64()))
        })
        .collect();
    let middle = points.iter().sum::<DVec2>() / points.len() as f64;
    points.iter_mut().for_each(|point| *point -= middle);
    points
}

/// How steeply the counts of points change from row to row, and from column to column, once turned.
fn sharpness(points: &[DVec2], degrees: f64, reach: f64, bin: f64) -> f64 {
    // Bins in quarters, smoothed below, so that it does not matter where a wall falls in its bin.
    const PARTS: usize = 4;
    let part = bin / PARTS as f64;
    let along = DVec2::from_angle(degrees.to_radians());
    let of_axis = |axis: DVec2| {
        let mut counts = vec![0.0; (2.0 * reach / part) as usize + 8 * PARTS];
        for point in points {
            let at = (point.dot(axis) + reach) / part + 3.0 * PARTS as f64;
            counts[at as usize] += 1.0 - at.fract();
            counts[at as usize + 1] += at.fract();
        }
        let step = |window: &[f64]| {
            let (before, after) = window.split_at(window.len() / 2);
            (after.iter().sum::<f64>() - before.iter().sum::<f64>()).powi(2)
        };
        counts.windows(3 * PARTS).map(step).sum::<f64>()
    };
    of_axis(along) + of_axis(along.perp())
}
