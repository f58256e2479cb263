//! A warehouse of any size: rows of racks, with stations spread evenly among them.

use anyhow::{Context, Result};
use swarmfloor_base::params::Params;
use swarmfloor_map::settings::ROBOT_WIDTH;
use swarmfloor_map::{Cell, Floor, Station, StationKind};

use super::grid::ensure_within_limits;
use super::params::{AISLE_WIDTH, FLOOR_FILL, RACK_LENGTH};

/// Two shelves, back to back.
const RACK_DEPTH: u32 = 2;
/// Racks across and down a block. Each block has one station of each kind.
const BLOCK: [u32; 2] = [4, 10];
const ASPECT: f64 = 1.6;

/// A floor with a pixel for each cell, of the size that `robots` fill to `floor_fill`.
pub fn generate(robots: u32, params: &Params) -> Result<Floor> {
    let (rack, aisle) = (
        params.integer(&RACK_LENGTH) as u32,
        params.integer(&AISLE_WIDTH) as u32,
    );
    let pitch = [rack + aisle, RACK_DEPTH + aisle];
    let free_per_rack = f64::from(pitch[0] * pitch[1] - rack * RACK_DEPTH);
    let racks = f64::from(robots) * 100.0 / params.number(&FLOOR_FILL) / free_per_rack;
    let across = (racks * ASPECT * f64::from(pitch[1]) / f64::from(pitch[0]))
        .sqrt()
        .ceil()
        .max(2.0);
    let [across, down] = [across, (racks / across).ceil().max(2.0)].map(|count| count as u32);
    let [width, height] = [across * pitch[0] + aisle, down * pitch[1] + aisle];
    let cell_size = params.number(&ROBOT_WIDTH);
    ensure_within_limits([width, height], cell_size)
        .with_context(|| format!("a warehouse for {robots} robots needs a higher floor_fill"))?;

    let is_rack = |x: u32, y: u32| x % pitch[0] >= aisle && y % pitch[1] >= aisle;
    let cells = (0..height).flat_map(|y| {
        (0..width).map(move |x| {
            if is_rack(x, y) {
                Cell::Wall
            } else {
                Cell::Free
            }
        })
    });
    let mut floor = Floor::new(width, height, cell_size, cells.collect());

    // A station takes the place of a rack, so that robots dwell out of the traffic.
    let mut number = 0;
    for top in (0..down - 1).step_by(BLOCK[1] as usize) {
        for left in (0..across - 1).step_by(BLOCK[0] as usize) {
            number += 1;
            let opposite = [
                (left + BLOCK[0] / 2).min(across - 1),
                (top + BLOCK[1] / 2).min(down - 1),
            ];
            for (kind, [column, row]) in StationKind::ALL.into_iter().zip([[left, top], opposite]) {
                let [x, y] = [column * pitch[0] + aisle, row * pitch[1] + aisle];
                let rows = (y..y + RACK_DEPTH).map(|y| y * width + x);
                let pixels: Vec<u32> = rows.flat_map(|first| first..first + rack).collect();
                pixels
                    .iter()
                    .for_each(|&pixel| floor.cells[pixel as usize] = Cell::Free);
                floor.stations.push(Station {
                    service: Default::default(),
                    name: format!("{} {number}", kind.label()),
                    kind,
                    pixels,
                });
            }
        }
    }
    Ok(floor)
}
