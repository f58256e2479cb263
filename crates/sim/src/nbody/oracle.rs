//! Gravity in doubles over all pairs: the reference that shares no code with the kernels.

use glam::DVec3;
use rayon::prelude::*;

use crate::state::State;

fn acceleration(state: &State, at: DVec3, softening: f64) -> DVec3 {
    let pull = |row: &[f64]| {
        let offset = DVec3::from_slice(row) - at;
        if offset == DVec3::ZERO {
            offset
        } else {
            row[6] * offset / (offset.length_squared() + softening * softening).powf(1.5)
        }
    };
    state.rows().map(pull).sum()
}

/// The largest error in the accelerations that one step of `dt` gave bodies at rest, as a share of
/// their RMS, among up to `most` evenly spread bodies. Infinite if any is NaN.
pub fn largest_error(at_rest: &State, after: &State, softening: f64, dt: f64, most: usize) -> f64 {
    let stride = at_rest.rows().len().div_ceil(most);
    let sample: Vec<_> = at_rest.rows().zip(after.rows()).step_by(stride).collect();
    let compare = |(before, after): &(&[f64], &[f64])| {
        let expected = acceleration(at_rest, DVec3::from_slice(before), softening);
        (
            expected.length_squared(),
            expected.distance(DVec3::from_slice(&after[3..]) / dt),
        )
    };
    let (squares, errors): (Vec<f64>, Vec<f64>) = sample.par_iter().map(compare).unzip();
    let rms = (squares.iter().sum::<f64>() / squares.len() as f64)
        .sqrt()
        .max(f64::MIN_POSITIVE);
    errors
        .into_iter()
        .map(|error| {
            if error.is_nan() {
                f64::INFINITY
            } else {
                error / rms
            }
        })
        .fold(0.0, f64::max)
}

/// The same bodies with no velocity, so that a step's change of velocity shows their acceleration.
pub fn at_rest(mut state: State) -> State {
    state
        .values
        .chunks_mut(state.columns.len())
        .for_each(|row| row[3..6].fill(0.0));
    state
}
