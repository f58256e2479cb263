//! The coarse grid that the fields live on.

use glam::Vec2;
use rayon::prelude::*;
use swarmfloor_map::FULL_SPEED;
use swarmfloor_map::raster::regions;

use crate::swarm::direction::{EAST, NORTH, WEST, neighbours};
use crate::swarm::ground::{Ground, PASSING_WIDTH};

/// Walls are felt from this many radii, or from two cells if that is further.
const WALL_REACH_RADII: f32 = 5.0;
/// How much longer a route would go to stay clear of a wall, so that traffic rounds corners.
const WALL_COST: f32 = 0.6;

/// How many times longer a route would go to stay out of a passage where two cannot pass.
const SINGLE_FILE_COST: f32 = 30.0;

pub(crate) struct CoarseGrid {
    /// Pixels along a cell's side.
    pub side: usize,
    pub columns: usize,
    /// The largest connected set of cells where an agent can stand in every pixel. None is on the rim.
    pub open: Vec<bool>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    /// The time that crossing the cell takes, 1 on a clear floor.
    pub(crate) crossing: f32,
    /// The ways that some lane in the cell forbids.
    pub(crate) forbidden: u8,
}

impl CoarseGrid {
    pub(crate) fn cells_for(ground: &Ground, side: usize) -> usize {
        ground.width.div_ceil(side) * ground.height.div_ceil(side)
    }

    pub(crate) fn new(ground: &Ground, side: usize) -> Self {
        let (columns, rows) = (ground.width.div_ceil(side), ground.height.div_ceil(side));
        let mut open = vec![true; columns * rows];
        open.par_chunks_mut(columns)
            .zip(ground.home.par_chunks(side * ground.width))
            .for_each(|(open, band)| {
                let mut whole = vec![true; ground.width];
                for row in band.chunks(ground.width) {
                    whole
                        .iter_mut()
                        .zip(row)
                        .for_each(|(whole, &home)| *whole &= home);
                }
                open.iter_mut()
                    .zip(whole.chunks(side))
                    .for_each(|(open, pixels)| *open = !pixels.contains(&false));
            });
        let regions = regions(&open, columns as u32, rows as u32);
        let largest = regions.largest();
        Self {
            side,
            columns,
            open: regions
                .labels
                .into_iter()
                .map(|label| Some(label) == largest)
                .collect(),
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.open.len() / self.columns
    }

    pub(crate) fn row(&self, row: usize) -> &[bool] {
        &self.open[row * self.columns..][..self.columns]
    }

    pub(crate) fn cell_of(&self, ground: &Ground, pixel: u32) -> usize {
        let (width, side) = (ground.width as u32, self.side as u32);
        (pixel / width / side) as usize * self.columns + (pixel % width / side) as usize
    }

    /// The share of the floor that lies in open cells.
    pub(crate) fn cover(&self, ground: &Ground) -> f32 {
        let open = self.open.iter().filter(|&&open| open).count();
        (open * self.side * self.side) as f32 / ground.home_pixels as f32
    }

    /// The cell itself if it is open or has no open neighbour; else that neighbour.
    pub(crate) fn open_cell_by(&self, cell: usize) -> usize {
        let row = self.columns as isize;
        let around = [0, 1, -1, row, -row, row + 1, row - 1, 1 - row, -1 - row];
        let mut cells = around
            .into_iter()
            .filter_map(|offset| cell.checked_add_signed(offset));
        cells
            .find(|&cell| self.open.get(cell) == Some(&true))
            .unwrap_or(cell)
    }

    /// The pixels of open cells that lie beside a cell that is not open.
    pub(crate) fn rim_pixels(&self, ground: &Ground) -> impl Iterator<Item = u32> {
        let (side, width) = (self.side, ground.width);
        let open = (0..self.open.len()).filter(|&cell| self.open[cell]);
        open.flat_map(move |cell| {
            let corner = self.corner(ground, cell);
            let edges = neighbours(cell, self.columns)
                .into_iter()
                .filter(|&(_, next)| !self.open[next]);
            edges.flat_map(move |(way, _)| {
                let (first, stride) = match way {
                    EAST => (corner + side - 1, width),
                    NORTH => (corner + (side - 1) * width, 1),
                    WEST => (corner, width),
                    _ => (corner, 1),
                };
                (0..side).map(move |along| (first + along * stride) as u32)
            })
        })
    }

    /// The potential field's slope at a cell: its strength from 0 to 1, and the way down it.
    pub(crate) fn wall_push(&self, ground: &Ground, cell: usize) -> (f32, Vec2) {
        let (column, row) = (
            cell % self.columns * self.side,
            cell / self.columns * self.side,
        );
        let clearance = |right: usize, up: usize| {
            let (column, row) = (
                (column + right).min(ground.width - 1),
                (row + up).min(ground.height - 1),
            );
            (ground.clearance[row * ground.width + column] as f32).sqrt()
        };
        let (middle, far) = (self.side / 2, self.side);
        let slope = Vec2::new(
            clearance(far, middle) - clearance(0, middle),
            clearance(middle, far) - clearance(middle, 0),
        ) / far as f32;
        let radius = ground.radius * ground.pixels_per_metre();
        let reach = (WALL_REACH_RADII * radius).max(2.0 * far as f32);
        let closeness = (1.0 - (clearance(middle, middle) - radius) / reach).clamp(0.0, 1.0);
        (closeness * closeness * slope.length().min(1.0), slope)
    }

    pub(crate) fn costs(&self, ground: &Ground) -> Vec<Cost> {
        let two_way = self.two_way_cells(ground);
        let has_layers = ground.floor.lanes.is_some() || ground.floor.speed.is_some();
        let cost = |cell: usize| {
            let mut cost = Cost {
                crossing: 1.0 + WALL_COST * self.wall_push(ground, cell).0,
                forbidden: 0,
            };
            if !two_way[cell] {
                cost.crossing *= SINGLE_FILE_COST;
            }
            if has_layers {
                let (corner, side) = (self.corner(ground, cell), self.side);
                let mut time = 0.0;
                for pixel in (0..side).flat_map(|row| {
                    (0..side).map(move |column| corner + row * ground.width + column)
                }) {
                    time += f32::from(FULL_SPEED) / f32::from(ground.speed(pixel));
                    cost.forbidden |= ground.forbidden(pixel);
                }
                cost.crossing *= time / (side * side) as f32;
            }
            cost
        };
        let cells = self.open.par_iter().enumerate().with_min_len(1024);
        cells
            .map(|(cell, &open)| if open { cost(cell) } else { Cost::default() })
            .collect()
    }

    /// The open cells with room for two agents abreast, and those between them and the walls.
    fn two_way_cells(&self, ground: &Ground) -> Vec<bool> {
        let (half_width, side) = (
            PASSING_WIDTH * ground.radius * ground.pixels_per_metre(),
            self.side as f32,
        );
        // The middle of a passage may lie half a cell from a cell's centre.
        let needed = (half_width - side / 2.0).max(0.0).powi(2) as u32;
        let centre = |cell| self.corner(ground, cell) + self.side / 2 * (ground.width + 1);
        let is_wide = |cell: usize| self.open[cell] && ground.clearance[centre(cell)] >= needed;
        let mut two_way: Vec<bool> = (0..self.open.len()).map(is_wide).collect();
        let mut front: Vec<usize> = (0..two_way.len()).filter(|&cell| two_way[cell]).collect();
        for _ in 0..(half_width / side).ceil() as usize {
            let around = front
                .iter()
                .flat_map(|&cell| neighbours(cell, self.columns))
                .map(|(_, next)| next);
            front = around
                .filter(|&next| self.open[next] && !std::mem::replace(&mut two_way[next], true))
                .collect();
        }
        two_way
    }

    /// A cell's lower left pixel.
    fn corner(&self, ground: &Ground, cell: usize) -> usize {
        (cell / self.columns * ground.width + cell % self.columns) * self.side
    }
}
