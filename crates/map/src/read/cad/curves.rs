//! Curves as runs of points.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, DVec4, Vec4Swizzles};

/// A chord then strays by three ten-thousandths of the radius.
const STEPS_PER_TURN: f64 = 128.0;
const STEPS_PER_SPAN: usize = 16;
const MAX_DEGREE: usize = 25;

/// The anticlockwise angle from one to the other; a whole turn if they are the same.
pub(super) fn sweep(start: f64, end: f64) -> f64 {
    Some((end - start).rem_euclid(TAU))
        .filter(|&angle| angle > 1e-6)
        .unwrap_or(TAU)
}

pub(super) fn ellipse(centre: DVec3, axes: [DVec3; 2], start: f64, sweep: f64) -> Vec<DVec3> {
    let steps = (sweep.abs() / TAU * STEPS_PER_TURN).ceil().max(1.0);
    let at = |step: u32| {
        let (sin, cos) = (start + sweep * f64::from(step) / steps).sin_cos();
        centre + axes[0] * cos + axes[1] * sin
    };
    (0..=(steps as u32)).map(at).collect()
}

/// A polyline's segment. `bulge` is the tangent of a quarter of the angle that it turns through.
pub(super) fn bulged(from: DVec2, to: DVec2, bulge: f64) -> Vec<DVec3> {
    if bulge.abs() < 1e-6 || from == to {
        return vec![from.extend(0.0), to.extend(0.0)];
    }
    let centre = from.midpoint(to) + (to - from).perp() * (1.0 / bulge - bulge) / 4.0;
    let axes = [from - centre, (from - centre).perp()].map(|axis| axis.extend(0.0));
    ellipse(centre.extend(0.0), axes, 0.0, 4.0 * bulge.atan())
}

/// A NURBS curve, if its knots suit its points.
///
/// de Boor, "On calculating with B-splines", Journal of Approximation Theory 6, 1972.
pub(super) fn spline(
    degree: i32,
    knots: &[f64],
    points: &[DVec3],
    weights: &[f64],
) -> Option<Vec<DVec3>> {
    let degree = usize::try_from(degree).ok()?;
    let is_sound = (1..=MAX_DEGREE).contains(&degree)
        && points.len() > degree
        && knots.len() == points.len() + degree + 1
        && knots.is_sorted();
    is_sound.then_some(())?;
    let weighted = |index: usize| {
        let weight = weights.get(index).filter(|&&weight| weight > 0.0);
        points[index].extend(1.0) * *weight.unwrap_or(&1.0)
    };
    let at = |span: usize, knot: f64| {
        let first = span - degree;
        let mut row: Vec<DVec4> = (first..=span).map(weighted).collect();
        for level in 1..=degree {
            for index in (level..=degree).rev() {
                let (low, high) = (knots[first + index], knots[span + 1 + index - level]);
                row[index] = row[index - 1].lerp(row[index], (knot - low) / (high - low));
            }
        }
        row[degree].xyz() / row[degree].w
    };
    let spans = (degree..points.len()).filter(|&span| knots[span] < knots[span + 1]);
    let of_span = |span: usize| {
        let (low, high) = (knots[span], knots[span + 1]);
        shares().map(move |share| at(span, low + (high - low) * share))
    };
    Some(spans.flat_map(of_span).collect())
}

/// The natural cubic spline through the points, by the lengths of its chords, as CAD programs fit it.
pub(super) fn through(points: &[DVec3]) -> Vec<DVec3> {
    let mut points = points.to_vec();
    points.dedup();
    let chords: Vec<f64> = points.windows(2).map(|it| it[0].distance(it[1])).collect();
    let slope = |index: usize| (points[index + 1] - points[index]) / chords[index];
    // The second derivatives solve a tridiagonal system: down it, and then back up.
    let (mut bends, mut factors) = (vec![DVec3::ZERO; points.len()], vec![0.0; points.len()]);
    for index in 1..chords.len() {
        let (before, after) = (chords[index - 1], chords[index]);
        let pivot = 2.0 * (before + after) - before * factors[index - 1];
        factors[index] = after / pivot;
        bends[index] =
            (6.0 * (slope(index) - slope(index - 1)) - before * bends[index - 1]) / pivot;
    }
    for index in (1..chords.len()).rev() {
        bends[index] = bends[index] - factors[index] * bends[index + 1];
    }
    let at = |index: usize, share: f64| {
        let cubic = |share: f64| (share.powi(3) - share) * chords[index].powi(2) / 6.0;
        points[index].lerp(points[index + 1], share)
            + bends[index] * cubic(1.0 - share)
            + bends[index + 1] * cubic(share)
    };
    let of_span = |index: usize| shares().map(move |share| at(index, share));
    (0..chords.len()).flat_map(of_span).collect()
}

fn shares() -> impl Iterator<Item = f64> {
    (0..=STEPS_PER_SPAN).map(|step| step as f64 / STEPS_PER_SPAN as f64)
}
