//! Gravity in doubles over all pairs: the reference that shares no code with the kernels.

use glam::{DVec3, DVec4};
use rayon::prelude::*;

use crate::state::State;

/// The acceleration at a place, from bodies given as a position and a mass.
fn acceleration(bodies: &[DVec4], at: DVec3, softening: f64) -> DVec3 {
    let pull = |body: &DVec4| {
        let offset = body.truncate() - at;
        let square = offset.length_squared() + softening * softening;
        if offset == DVec3::ZERO {
            offset
        } else {
            offset * (body.w / (square * square.sqrt()))
        }
    };
    bodies.iter().map(pull).sum()
}

/// The errors in the accelerations that one step of `dt` gave up to `most` evenly spread bodies,
/// as shares of the RMS of the right ones. Infinite for a NaN.
fn errors(before: &State, after: &State, softening: f64, dt: f64, most: usize) -> Vec<f64> {
    let velocity = |row: &[f64]| DVec3::from_slice(&row[3..]);
    let midway = |row: &[f64]| DVec3::from_slice(row) + velocity(row) * dt / 2.0;
    let bodies: Vec<_> = before
        .rows()
        .map(|row| midway(row).extend(row[6]))
        .collect();
    let stride = bodies.len().div_ceil(most);
    let sample: Vec<_> = before.rows().zip(after.rows()).step_by(stride).collect();
    let compare = |(before, after): &(&[f64], &[f64])| {
        let expected = acceleration(&bodies, midway(before), softening);
        let found = (velocity(after) - velocity(before)) / dt;
        (expected.length(), expected.distance(found))
    };
    let (sizes, errors): (Vec<f64>, Vec<f64>) = sample.par_iter().map(compare).unzip();
    let scale = rms(&sizes).max(f64::MIN_POSITIVE);
    let share = |error: f64| {
        if error.is_nan() {
            f64::INFINITY
        } else {
            error / scale
        }
    };
    errors.into_iter().map(share).collect()
}

/// The root of the mean square.
pub fn rms(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

/// The largest error in the accelerations of one step of `dt`, as a share of their RMS, among up to
/// `most` bodies. Only from rest is it free of the velocities' rounding.
pub fn largest_error(before: &State, after: &State, softening: f64, dt: f64, most: usize) -> f64 {
    let errors = errors(before, after, softening, dt, most);
    errors.into_iter().fold(0.0, f64::max)
}

/// The RMS of the same errors, by which a tree is judged.
pub fn rms_error(before: &State, after: &State, softening: f64, dt: f64, most: usize) -> f64 {
    rms(&errors(before, after, softening, dt, most))
}

/// The same bodies with no velocity, so that a step's change of velocity shows their acceleration.
pub fn at_rest(mut state: State) -> State {
    state
        .values
        .chunks_mut(state.columns.len())
        .for_each(|row| row[3..6].fill(0.0));
    state
}
