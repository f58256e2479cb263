//! The coarse grid that the fields live on.

use std::ops::Range;

use glam::Vec2;
use rayon::prelude::*;
use swarmfloor_kernels::abi::swarm::Terrain;
use swarmfloor_map::FULL_SPEED;
use swarmfloor_map::raster::regions;

use super::passages::Passages;
use crate::swarm::direction::{EAST, NORTH, WEST, neighbours, number_of};
use crate::swarm::ground::Ground;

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

    /// Sets those of a row of `pixels` that lie in open cells.
    pub(crate) fn fill_open<T: Copy>(&self, row: usize, pixels: &mut [T], value: T) {
        let cells = pixels.chunks_mut(self.side).zip(self.row(row / self.side));
        cells
            .filter(|(_, open)| **open)
            .for_each(|(pixels, _)| pixels.fill(value));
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

    /// The cell itself if it is open or has no open neighbour; else that neighbour, as in
    /// `Terrain::guide`.
    fn guide(&self, cell: usize) -> u8 {
        const ITSELF: u8 = 4;
        let is_open = |&guide: &u8| {
            let column = (cell % self.columns + usize::from(guide % 3)).wrapping_sub(1);
            let row = (cell / self.columns + usize::from(guide / 3)).wrapping_sub(1);
            column < self.columns && row < self.rows() && self.row(row)[column]
        };
        let nearest_first = [ITSELF, 5, 3, 7, 1, 8, 6, 2, 0];
        nearest_first.into_iter().find(is_open).unwrap_or(ITSELF)
    }

    /// The pixels of open cells that lie beside a cell that is not open, in the cells that
    /// `rows` of pixels cross.
    pub(crate) fn rim_pixels(
        &self,
        ground: &Ground,
        rows: Range<usize>,
    ) -> impl Iterator<Item = u32> {
        let (side, width) = (self.side, ground.width);
        let cells = rows.start / side * self.columns..rows.end.div_ceil(side) * self.columns;
        let open = cells.filter(|&cell| self.open[cell]);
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
    fn wall_push(&self, ground: &Ground, cell: usize) -> (f32, Vec2) {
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
        let radius = ground.radius_in_pixels();
        let reach = (WALL_REACH_RADII * radius).max(2.0 * far as f32);
        let closeness = (1.0 - (clearance(middle, middle) - radius) / reach).clamp(0.0, 1.0);
        (closeness * closeness * slope.length().min(1.0), slope)
    }

    /// Without the seeds.
    pub(crate) fn terrain(&self, ground: &Ground, passages: &Passages) -> Vec<Terrain> {
        let has_layers = ground.floor.lanes.is_some() || ground.floor.speed.is_some();
        let terrain = |cell: usize| {
            let (strength, away) = self.wall_push(ground, cell);
            let mut terrain = Terrain {
                wall: ((strength * 15.0).round() as u8) << 4 | number_of(away),
                guide: self.guide(cell),
                ..Terrain::default()
            };
            if !self.open[cell] {
                return terrain;
            }
            let (corner, side) = (self.corner(ground, cell), self.side);
            terrain.crossing = 1.0 + WALL_COST * strength;
            if passages.contains(corner + side / 2 * (ground.width + 1)) {
                terrain.crossing *= SINGLE_FILE_COST;
            }
            if has_layers {
                let mut time = 0.0;
                for pixel in (0..side).flat_map(|row| {
                    (0..side).map(move |column| corner + row * ground.width + column)
                }) {
                    time += f32::from(FULL_SPEED) / f32::from(ground.speed(pixel));
                    terrain.forbidden |= ground.forbidden(pixel);
                }
                terrain.crossing *= time / (side * side) as f32;
            }
            terrain
        };
        let cells = (0..self.open.len()).into_par_iter().with_min_len(1024);
        cells.map(terrain).collect()
    }

    /// A cell's lower left pixel.
    fn corner(&self, ground: &Ground, cell: usize) -> usize {
        (cell / self.columns * ground.width + cell % self.columns) * self.side
    }
}
