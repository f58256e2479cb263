//! Choosing the fields that lead to a site's goals within a memory budget.
//!
//! A zone is a connected part of a square tile, and its field leads to one of its cells, the pivot.
//! On level 0 a tile is one cell, on level 1 it is four wide, and from there each level's tiles are
//! twice as wide as the last. A field covers the next larger tile and a margin, so a robot that has
//! reached one pivot is always within the field of the next smaller zone.

use anyhow::{Result, bail};
use rayon::prelude::*;
use swarmfloor_base::files::MIB;
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::fleet::{Field, Goal};

use super::grid::Grid;
use super::topology::{NONE, flood};

/// In cells, or for larger tiles in as many parts of a tile. Wider ones no longer shorten routes.
const MAX_MARGIN: u32 = 24;
/// Levels are added until this margin fits: with less, lanes lead out of the small windows.
const USEFUL_MARGIN: u32 = 8;

/// What tables lead to.
#[derive(Clone, Copy)]
pub(crate) struct Targets<'a> {
    pub(crate) grid: &'a Grid,
    pub(crate) goals: &'a [Goal],
    /// The goals from this one on are for loaded robots, which keep out from under shelves.
    pub(crate) first_loaded: usize,
}

#[derive(Clone)]
pub(crate) struct TableLayout {
    /// Level by level.
    pub(crate) fields: Vec<Field>,
    pub(crate) level_ends: Vec<u32>,
    /// For each goal, its field on each level.
    pub(crate) goal_fields: Vec<u32>,
    /// For each level, how far outside its tile the level below takes over.
    pub(crate) reaches: Vec<u32>,
    pub(crate) entries: u64,
}

/// The zones of one level that hold goals.
struct Level {
    index: u32,
    pivots: Vec<u32>,
    /// The zones from this one on are for loaded robots.
    first_loaded: usize,
    zone_of_goal: Vec<u32>,
}

/// As in the kernels.
fn tile_shift(level: u32) -> u32 {
    if level == 0 { 0 } else { level + 1 }
}

impl Level {
    fn new(targets: Targets, index: u32) -> Self {
        let (grid, shift) = (targets.grid, tile_shift(index));
        let tile_of = |cell: u32| grid.column_and_row(cell).map(|at| at >> shift);
        let mut labels = vec![NONE; grid.cells() as usize];
        let mut pivots = Vec::new();
        let mut first_loaded = usize::MAX;
        let zone_of_goal = targets.goals.iter().enumerate().map(|(number, goal)| {
            if number == targets.first_loaded {
                labels.fill(NONE);
                first_loaded = pivots.len();
            }
            let is_barred = |cell| number >= targets.first_loaded && grid.is_shelved(cell);
            let cell = grid.cell(goal.place);
            if labels[cell as usize] == NONE {
                let tile = tile_of(cell);
                let both_ways = |cell, way| {
                    grid.drive(cell, way).filter(|&next| {
                        grid.drive(next, way ^ 2).is_some()
                            && tile_of(next) == tile
                            && !is_barred(cell)
                            && !is_barred(next)
                    })
                };
                let zone = flood(cell, &mut labels, pivots.len() as u32, both_ways);
                pivots.push(if index <= 1 {
                    cell
                } else {
                    pivot(grid, &zone, tile, shift)
                });
            }
            labels[cell as usize]
        });
        Self {
            index,
            zone_of_goal: zone_of_goal.collect(),
            first_loaded,
            pivots,
        }
    }

    fn margin(&self, margin: u32) -> u32 {
        margin.max((margin << tile_shift(self.index)) / MAX_MARGIN)
    }

    /// Left, top, width and height.
    fn window(&self, grid: &Grid, pivot: u32, margin: u32) -> [u32; 4] {
        let (shift, margin) = (tile_shift(self.index + 1), self.margin(margin));
        let [x, y] = grid.column_and_row(pivot).map(|at| at >> shift << shift);
        let [left, top] = [x, y].map(|at| at.saturating_sub(margin));
        let end = |at: u32, side: u32| (at + (1 << shift) + margin).min(side);
        let [right, bottom] = [end(x, grid.width), end(y, grid.height)];
        [left, top, right - left, bottom - top]
    }

    fn entries(&self, grid: &Grid, margin: u32) -> u64 {
        let area = |&pivot: &u32| {
            let [_, _, width, height] = self.window(grid, pivot, margin);
            u64::from(width * height)
        };
        self.pivots.iter().map(area).sum()
    }
}

/// A cell near the middle of a tile. It is off by chance, so that the pivots of a row or a column of
/// tiles do not share an aisle.
fn pivot(grid: &Grid, zone: &[u32], tile: [u32; 2], shift: u32) -> u32 {
    let mut random = Random::new(u64::from(zone[0]) << 8 | u64::from(shift));
    let aim = [(tile[0], grid.width), (tile[1], grid.height)].map(|(tile, side)| {
        let first = tile << shift;
        let length = (side - first).min(1 << shift);
        first + length * 3 / 8 + random.below(length / 4 + 1)
    });
    let distance = |&cell: &u32| {
        let [x, y] = grid.column_and_row(cell);
        x.abs_diff(aim[0]) + y.abs_diff(aim[1])
    };
    zone.iter().copied().min_by_key(distance).unwrap_or(zone[0])
}

impl TableLayout {
    /// The fewest levels that fit with a useful margin, and then the widest margin.
    pub(crate) fn choose(targets: Targets, budget: u64) -> Result<Self> {
        let grid = targets.grid;
        let free_cells = grid.free.iter().filter(|&&free| free).count() as u64;
        let bytes = |levels: &[Level], top: usize, margin: u32| {
            let below = levels[..top]
                .iter()
                .map(|level| level.entries(grid, margin));
            let entries = below.sum::<u64>() + levels[top].pivots.len() as u64 * free_cells;
            entries * size_of::<u32>() as u64
        };
        let mut levels = vec![Level::new(targets, 0)];
        if bytes(&levels, 0, 0) > budget {
            let longer_side = grid.width.max(grid.height);
            let last = (1..).find(|&level| 1 << tile_shift(level) >= longer_side);
            let indices = (1..=last.unwrap_or(1)).into_par_iter();
            levels.par_extend(indices.map(|index| Level::new(targets, index)));
        }
        let mut least = u64::MAX;
        for wanted in (0..=USEFUL_MARGIN).rev() {
            for top in 0..levels.len() {
                least = least.min(bytes(&levels, top, wanted));
                if least <= budget {
                    let fits = |&margin: &u32| bytes(&levels, top, margin) <= budget;
                    let margin = (wanted..=MAX_MARGIN).rfind(fits).unwrap_or(wanted);
                    return Ok(Self::new(targets, &levels[..=top], margin, free_cells));
                }
            }
        }
        bail!(
            "the routing tables of this floor need a table_memory of at least {} MiB",
            least.div_ceil(MIB)
        );
    }

    fn new(targets: Targets, levels: &[Level], margin: u32, free_cells: u64) -> Self {
        let grid = targets.grid;
        let mut layout = Self {
            fields: Vec::new(),
            level_ends: Vec::new(),
            goal_fields: vec![0; targets.goals.len() * levels.len()],
            reaches: vec![0],
            entries: 0,
        };
        for (index, level) in levels.iter().enumerate() {
            let is_top = index + 1 == levels.len();
            for (goal, zone) in level.zone_of_goal.iter().enumerate() {
                layout.goal_fields[goal * levels.len() + index] = layout.fields.len() as u32 + zone;
            }
            for (zone, &pivot) in level.pivots.iter().enumerate() {
                let window = match is_top {
                    true => [0, 0, grid.width, grid.height],
                    false => level.window(grid, pivot, margin),
                };
                let [left, top, width, height] = window.map(|cells| cells as u16);
                layout.fields.push(Field {
                    first_entry: layout.entries,
                    left,
                    top,
                    width,
                    height,
                    target: grid.place(pivot),
                    tile: 1 << tile_shift(level.index),
                    is_loaded: (zone >= level.first_loaded).into(),
                });
                layout.entries += match is_top {
                    true => free_cells,
                    false => u64::from(window[2] * window[3]),
                };
            }
            layout.level_ends.push(layout.fields.len() as u32);
            layout.reaches.push(level.margin(margin) * 2 / 3);
        }
        layout
    }
}
