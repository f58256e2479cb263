//! The boids rule in doubles over all pairs: the reference that shares no code with the kernels.

use glam::DVec2;
use swarmfloor_kernels::abi::boids::BoidsRule;

use crate::state::State;

/// A pair this close to the edge of sight may count in one precision and not in the other.
const UNDECIDED: f64 = 1e-6;

/// One boid's next row, or None if rounding could decide who its neighbours are or whether it
/// meets a wall.
pub fn step(rule: &BoidsRule, before: &State, boid: usize) -> Option<[f64; 4]> {
    let [side, radius, softening, dt] =
        [rule.side, rule.radius, rule.softening, rule.dt].map(f64::from);
    let split = |row: &[f64]| (DVec2::from_slice(row), DVec2::from_slice(&row[2..]));
    let (position, mut velocity) = split(before.rows().nth(boid)?);

    let (mut push, mut offsets, mut velocities, mut count) =
        (DVec2::ZERO, DVec2::ZERO, DVec2::ZERO, 0.0);
    for (other_position, other_velocity) in before.rows().map(split) {
        let offset = other_position - position;
        let squared = offset.length_squared();
        if ((squared + softening) / (radius * radius + softening) - 1.0).abs() < UNDECIDED {
            return None;
        }
        if squared > 0.0 && squared < radius * radius {
            push += offset / (squared + softening);
            offsets += offset;
            velocities += other_velocity;
            count += 1.0;
        }
    }
    if count > 0.0 {
        velocity += dt
            * (f64::from(rule.alignment) * (velocities / count - velocity)
                + f64::from(rule.cohesion) * offsets / count
                - f64::from(rule.separation) * push);
    }
    let speed = velocity
        .length()
        .max(rule.min_speed.into())
        .min(rule.max_speed.into());
    velocity = velocity.normalize_or_zero() * speed;

    let mut position = position + dt * velocity;
    for axis in 0..2 {
        if (position[axis] / side)
            .abs()
            .min((position[axis] / side - 1.0).abs())
            < UNDECIDED
        {
            return None;
        }
        if !(0.0..=side).contains(&position[axis]) {
            position[axis] = 2.0 * position[axis].clamp(0.0, side) - position[axis];
            velocity[axis] = -velocity[axis];
        }
    }
    Some([position.x, position.y, velocity.x, velocity.y])
}

/// The largest error of `after` among up to `most` evenly spread boids: in velocity, or in position
/// beyond its rounding. Infinite if a value is NaN or most could not be judged.
pub fn largest_error(rule: &BoidsRule, before: &State, after: &State, most: usize) -> f64 {
    let rounding = f64::from(rule.side * f32::EPSILON);
    let sample = after
        .rows()
        .enumerate()
        .step_by(after.rows().len().div_ceil(most));
    let (mut sampled, mut judged, mut largest) = (0, 0, 0.0f64);
    for (boid, row) in sample {
        sampled += 1;
        let Some(expected) = step(rule, before, boid) else {
            continue;
        };
        judged += 1;
        for (column, (found, expected)) in row.iter().zip(expected).enumerate() {
            let error = (found - expected).abs() - if column < 2 { rounding } else { 0.0 };
            largest = if error.is_nan() {
                f64::INFINITY
            } else {
                largest.max(error)
            };
        }
    }
    if judged * 2 > sampled {
        largest
    } else {
        f64::INFINITY
    }
}
