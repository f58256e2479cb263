//! The reference for the device's eikonal solver: the fast marching method (Sethian, 1996).

use std::any::Any;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::{Context, Result};
use swarmfloor_kernels::abi::Float4;
use swarmfloor_kernels::abi::swarm::UNREACHED;

use super::Swarm;
use crate::Simulation;

/// Has the device solve for the traffic so far, and returns the root mean square of the relative
/// differences of its travel times from those of fast marching over the same costs.
pub fn field_error(simulation: &Simulation) -> Result<f64> {
    let swarm: &Swarm = (&*simulation.scene as &dyn Any)
        .downcast_ref()
        .context("the scene is no swarm")?;
    let (fields, routing) = (&swarm.routes.fields, &swarm.routes.routing);
    fields.solve(&swarm.routes.traffic, swarm.congestion)?;
    let (costs, times) = (fields.costs.to_vec()?, fields.times.to_vec()?);
    let (mut squares, mut count) = (0.0, 0.0);
    for field in 0..routing.field_count() {
        let cells = routing.terrain.iter().enumerate();
        let seeds = cells.filter(|(_, cell)| usize::from(cell.seed_of) == field + 1);
        let seeds = seeds.map(|(index, cell)| (index, f64::from(cell.seed_time)));
        let expected = fast_marching(&costs, routing.coarse.columns, seeds);
        let found = times[field..].iter().step_by(routing.field_count());
        for (&found, expected) in found.zip(expected) {
            if found < UNREACHED || expected.is_finite() {
                let expected = expected.min(UNREACHED.into());
                squares += ((f64::from(found) - expected) / expected.max(1.0)).powi(2);
                count += 1.0f64;
            }
        }
    }
    Ok((squares / count).sqrt())
}

/// `costs` are those of leaving a cell to the east, north, west and south. The rim is closed.
fn fast_marching(
    costs: &[Float4],
    columns: usize,
    seeds: impl Iterator<Item = (usize, f64)>,
) -> Vec<f64> {
    let mut settled = vec![f64::INFINITY; costs.len()];
    // The bits of a positive float sort as the float does.
    let entry = |(cell, time): (usize, f64)| Reverse((time.to_bits(), cell));
    let around = |cell: usize| [cell + 1, cell + columns, cell - 1, cell - columns];
    let mut queue: BinaryHeap<_> = seeds.map(entry).collect();
    while let Some(Reverse((bits, cell))) = queue.pop() {
        if settled[cell].is_finite() {
            continue;
        }
        settled[cell] = f64::from_bits(bits);
        for next in around(cell) {
            let Float4 { x, y, z, w } = costs[next];
            if x < UNREACHED && settled[next].is_infinite() {
                let times = around(next).map(|neighbour| settled[neighbour]);
                let time = godunov_update(times, [x, y, z, w].map(f64::from));
                queue.push(entry((next, time)));
            }
        }
    }
    settled
}

/// The earliest time by way of any quadrant, from upwind differences (Rouy and Tourin, 1992).
fn godunov_update(times: [f64; 4], costs: [f64; 4]) -> f64 {
    let by_quadrant = |first: usize| {
        let second = (first + 1) % 4;
        let ([a, b], [p, q]) = ([times[first], times[second]], [costs[first], costs[second]]);
        let along_an_axis = (a + p).min(b + q);
        if along_an_axis <= a.max(b) {
            return along_an_axis;
        }
        let squares = p * p + q * q;
        (a * q * q + b * p * p + p * q * (squares - (a - b).powi(2)).sqrt()) / squares
    };
    (0..4).map(by_quadrant).fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fronts_are_ellipses_where_one_axis_costs_double() {
        let cost = |cell: usize| {
            let is_inside = [cell % 201, cell / 201].iter().all(|at| at % 200 != 0);
            let x = if is_inside { 1.0 } else { UNREACHED };
            let (y, z, w) = (2.0 * x, x, 2.0 * x);
            Float4 { x, y, z, w }
        };
        let costs: Vec<Float4> = (0..201 * 201).map(cost).collect();
        let times = fast_marching(&costs, 201, [(100 * 201 + 100, 0.0)].into_iter());
        for (right, up) in [(90, 0), (0, 90), (80, 40), (60, 90)] {
            let exact = f64::from(right).hypot(2.0 * f64::from(up));
            let time = times[((100 + up) * 201 + 100 + right) as usize];
            assert!((time / exact - 1.0).abs() < 0.025, "{time} for {exact}");
        }
    }
}
