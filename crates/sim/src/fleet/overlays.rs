//! The pictures that can be laid over a fleet's floor.

use swarmfloor_fleet::grid::Grid;
use swarmfloor_fleet::site::Site;
use swarmfloor_fleet::world::World;

use crate::view::{Arrow, Heat, Overlay, OverlayKind};

pub(crate) const OVERLAYS: &[OverlayKind] = &[
    OverlayKind {
        name: "Stations",
        help: "The cells that robots are sent to, by how much of the time their station is in use.",
    },
    OverlayKind {
        name: "Lanes",
        help: "The directions that routes prefer.",
    },
    OverlayKind {
        name: "Waiting",
        help: "The share of the time that a robot has stood waiting on each cell.",
    },
    OverlayKind {
        name: "Traffic",
        help: "How often a robot has entered each cell.",
    },
    OverlayKind {
        name: "Guidance",
        help: "What routes count for driving through each cell along its lane, beyond the time that it takes. \
               Busy cells cost more, which spreads the traffic.",
    },
];
pub(super) const STATIONS: usize = 0;
pub(super) const LANES: usize = 1;
const WAITING_MAP: usize = 2;
pub(super) const GUIDANCE: usize = 4;

const MAX_ARROWS: usize = 200_000;

pub(super) fn heat(site: &Site, overlay: usize, counters: &[u32], steps: f32) -> Heat {
    let grid = &site.grid;
    let mut by_cell = vec![0.0; grid.free.len()];
    if overlay == STATIONS {
        for goal in &site.goals {
            let station = goal.station as usize;
            let in_use = site.stations.get(station).map_or(0.0, |bays| {
                counters[2 * station + 1] as f32 / bays.count as f32
            });
            // Zero would be drawn clear.
            by_cell[grid.cell(goal.place) as usize] = (100.0 * in_use / steps).max(0.01);
        }
    } else {
        for (value, pair) in by_cell.iter_mut().zip(counters.chunks(2)) {
            *value = 100.0 * pair[usize::from(overlay == WAITING_MAP)] as f32 / steps;
        }
    }
    let high = match overlay {
        STATIONS => 100.0,
        _ => by_cell.iter().copied().fold(1.0, f32::max),
    };
    heat_of_cells(grid, by_cell, high, "% of steps")
}

pub(super) fn surcharges(world: &World) -> Overlay {
    let grid = &world.site().grid;
    let surcharge = |cell: u32| {
        let extra = |way| {
            let from = grid.come_from(cell, way)?;
            Some(world.cost(from, way ^ 2)? - grid.steps_to_leave(from, way ^ 2)?)
        };
        // Zero would be drawn clear.
        (0..4)
            .filter_map(extra)
            .reduce(f64::min)
            .map_or(0.0, |extra| (100.0 * extra as f32).max(0.01))
    };
    let by_cell: Vec<f32> = (0..grid.cells()).map(surcharge).collect();
    let high = by_cell.iter().copied().fold(2.0, f32::max);
    Overlay::Heat(heat_of_cells(grid, by_cell, high, "% of a step"))
}

fn heat_of_cells(grid: &Grid, mut by_cell: Vec<f32>, high: f32, unit: &'static str) -> Heat {
    // A heat map starts at the bottom of the floor and the grid at its top, so where the cells do
    // not fill the floor's height, it gets a clear row and each is a little flatter than a cell.
    let rows = (grid.top / grid.cell_size).round().max(grid.height.into()) as usize;
    by_cell.resize(rows * grid.width as usize, 0.0);
    Heat {
        extent: [
            (f64::from(grid.width) * grid.cell_size) as f32,
            grid.top as f32,
        ],
        columns: grid.width,
        high,
        values: by_cell
            .rchunks(grid.width as usize)
            .flatten()
            .copied()
            .collect(),
        unit,
    }
}

pub(super) fn lane_arrows(world: &World) -> Overlay {
    let grid = &world.site().grid;
    let is_preferred = |cell: u32, way: u8| {
        grid.drive(cell, way).is_some_and(|next| {
            let [with, against] = [world.cost(cell, way), world.cost(next, way ^ 2)];
            with.zip(against).is_none_or(|(with, against)| {
                against > with * (1.0 + (world.lane_cost() - 1.0).clamp(0.05, 1.0) / 5.0)
            })
        })
    };
    // Every lane is drawn, with its arrows farther apart on a larger floor.
    let spacing = (2 * world.site().start_cells.len())
        .div_ceil(MAX_ARROWS)
        .max(3) as u32;
    let length = (grid.cell_size * 0.8) as f32;
    let arrows = world.site().start_cells.iter().flat_map(|&cell| {
        let along = [cell % grid.width, cell / grid.width + 1];
        let is_drawn = move |&way: &u8| {
            along[usize::from(way & 1)].is_multiple_of(spacing) && is_preferred(cell, way)
        };
        (0..4).filter(is_drawn).map(move |way| Arrow {
            centre: grid.centre(cell),
            span: [[length, 0.0], [0.0, -length], [-length, 0.0], [0.0, length]][usize::from(way)],
            category: way.into(),
        })
    });
    Overlay::Arrows(arrows.collect())
}
