//! One flow field: the eikonal equation, solved by the fast marching method (Sethian, 1996).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;

use super::coarse::{CoarseGrid, Cost};
use crate::swarm::direction::{EAST, NORTH, SOUTH, WEST, neighbours, number_of};

/// Going against a lane is dear instead of impossible, as the lane may cover only part of the cell.
const AGAINST_A_LANE: f32 = 1000.0;

/// Each open cell's direction, which leads only into cells that are nearer to a seed.
pub(crate) fn flow_field(coarse: &CoarseGrid, costs: &[Cost], seeds: &[(usize, f32)]) -> Vec<u8> {
    let cells = coarse.open.len();
    let mut settled = vec![f32::INFINITY; cells];
    let mut offered = settled.clone();
    let mut directions = vec![0; cells];
    // The bits of a positive float sort as the float does.
    let entry = |cell: usize, time: f32| Reverse(u64::from(time.to_bits()) << 32 | cell as u64);
    let mut queue: BinaryHeap<_> = seeds
        .iter()
        .map(|&(cell, time)| entry(cell, time))
        .collect();
    while let Some(Reverse(bits)) = queue.pop() {
        let cell = bits as u32 as usize;
        if settled[cell].is_finite() {
            continue;
        }
        settled[cell] = f32::from_bits((bits >> 32) as u32);
        for (_, next) in neighbours(cell, coarse.columns) {
            if coarse.open[next] && settled[next].is_infinite() {
                let (time, direction) = godunov_update(&settled, next, coarse.columns, costs[next]);
                if time < offered[next] {
                    (offered[next], directions[next]) = (time, number_of(direction));
                    queue.push(entry(next, time));
                }
            }
        }
    }
    directions
}

/// A cell's travel time and the way down it, by upwind differences (Rouy and Tourin, 1992) of its settled neighbours.
fn godunov_update(settled: &[f32], cell: usize, columns: usize, cost: Cost) -> (f32, Vec2) {
    let time = |way: u8, next: usize| {
        settled[next]
            + if cost.forbidden & way == 0 {
                0.0
            } else {
                AGAINST_A_LANE
            }
    };
    let earlier = |forward: f32, back: f32| {
        if forward <= back {
            (forward, 1.0)
        } else {
            (back, -1.0)
        }
    };
    let (across, x) = earlier(time(EAST, cell + 1), time(WEST, cell - 1));
    let (up, y) = earlier(time(NORTH, cell + columns), time(SOUTH, cell - columns));
    let difference = (across - up).abs();
    if difference >= cost.crossing {
        let direction = if across < up {
            Vec2::X * x
        } else {
            Vec2::Y * y
        };
        return (across.min(up) + cost.crossing, direction);
    }
    let time = (across + up + (2.0 * cost.crossing.powi(2) - difference.powi(2)).sqrt()) / 2.0;
    (time, Vec2::new(x * (time - across), y * (time - up)))
}
