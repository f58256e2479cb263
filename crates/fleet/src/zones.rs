//! Choosing the fields that lead to a site's goals within a memory budget.
//!
//! A zone is a connected part of a square tile. On level 0 a tile is one cell, and each
//! level's tiles are four times as wide as the last. A zone's field covers the next larger tile and
//! a margin, so a robot that has reached one zone is always within the field of the next smaller.

use anyhow::{Result, bail};
use swarmfloor_base::files::MIB;
use swarmfloor_kernels::abi::fleet::{Field, LEVEL_SHIFT};

use super::site::Site;
use super::topology::{NONE, flood};

/// In tiles. Wider ones cost time to build, and no longer shorten routes.
const MAX_MARGIN: u32 = 6;

pub(crate) struct TableLayout {
    /// Level by level.
    pub fields: Vec<Field>,
    pub(crate) level_ends: Vec<u32>,
    /// The places of each field's zone.
    pub(crate) targets: Vec<u32>,
    /// For each goal, its field on each level.
    pub(crate) goal_fields: Vec<u32>,
    pub margin: u32,
    pub entries: u64,
}

/// The zones of one level that hold goals.
struct Level {
    shift: u32,
    /// Each zone's tile, as column and row, and its places. A goal under a wall has no places.
    zones: Vec<([u32; 2], Vec<u32>)>,
    zone_of_goal: Vec<u32>,
}

impl Level {
    fn new(site: &Site, shift: u32) -> Self {
        let grid = &site.grid;
        let tile_of = |cell: u32| [(cell % grid.width) >> shift, (cell / grid.width) >> shift];
        let mut labels = vec![NONE; grid.cells() as usize];
        let mut zones = Vec::new();
        let zone_of_goal = site.goals.iter().map(|goal| {
            let cell = grid.cell(goal.place);
            if labels[cell as usize] == NONE {
                let tile = tile_of(cell);
                let both_ways = |cell, way| {
                    grid.drive(cell, way).filter(|&next| {
                        tile_of(next) == tile && grid.drive(next, way ^ 2).is_some()
                    })
                };
                let mut cells = flood(cell, &mut labels, zones.len() as u32, both_ways);
                cells.retain(|&cell| grid.free[cell as usize]);
                zones.push((
                    tile,
                    cells.into_iter().map(|cell| grid.place(cell)).collect(),
                ));
            }
            labels[cell as usize]
        });
        Self {
            shift,
            zone_of_goal: zone_of_goal.collect(),
            zones,
        }
    }

    /// Left, top, width and height. With no margin given, the whole floor.
    fn window(&self, site: &Site, tile: [u32; 2], margin: Option<u32>) -> [u32; 4] {
        let span = |tile: u32, side: u32| {
            let Some(margin) = margin else {
                return (0, side);
            };
            let larger = tile >> LEVEL_SHIFT << LEVEL_SHIFT;
            let first = larger.saturating_sub(margin) << self.shift;
            (
                first,
                ((larger + (1 << LEVEL_SHIFT) + margin) << self.shift).min(side) - first,
            )
        };
        let ((left, width), (top, height)) = (
            span(tile[0], site.grid.width),
            span(tile[1], site.grid.height),
        );
        [left, top, width, height]
    }

    fn entries(&self, site: &Site, margin: u32) -> u64 {
        let windows = self
            .zones
            .iter()
            .map(|&(tile, _)| self.window(site, tile, Some(margin)));
        windows
            .map(|[_, _, width, height]| u64::from(width * height))
            .sum()
    }
}

impl TableLayout {
    /// The fewest levels that fit, and then the widest margin.
    pub(crate) fn choose(site: &Site, budget: u64) -> Result<Self> {
        let grid = &site.grid;
        let free_cells = grid.free.iter().filter(|&&free| free).count() as u64;
        let mut levels: Vec<Level> = Vec::new();
        let mut least = u64::MAX;
        loop {
            let top = Level::new(site, levels.len() as u32 * LEVEL_SHIFT);
            for margin in (0..=MAX_MARGIN).rev() {
                let below: u64 = levels.iter().map(|level| level.entries(site, margin)).sum();
                let bytes = (below + top.zones.len() as u64 * free_cells) * size_of::<u16>() as u64;
                if bytes <= budget {
                    levels.push(top);
                    return Ok(Self::new(site, &levels, margin, free_cells));
                }
                least = least.min(bytes);
            }
            if 1 << top.shift >= grid.width.max(grid.height) {
                bail!(
                    "the routing tables of this floor need a table_memory of at least {} MiB",
                    least.div_ceil(MIB)
                );
            }
            levels.push(top);
        }
    }

    fn new(site: &Site, levels: &[Level], margin: u32, free_cells: u64) -> Self {
        let mut layout = Self {
            fields: Vec::new(),
            level_ends: Vec::new(),
            targets: Vec::new(),
            goal_fields: vec![0; site.goals.len() * levels.len()],
            margin,
            entries: 0,
        };
        for (index, level) in levels.iter().enumerate() {
            let is_top = index + 1 == levels.len();
            for (goal, zone) in level.zone_of_goal.iter().enumerate() {
                layout.goal_fields[goal * levels.len() + index] = layout.fields.len() as u32 + zone;
            }
            for (tile, places) in &level.zones {
                let window = level.window(site, *tile, (!is_top).then_some(margin));
                let [left, top, width, height] = window.map(|cells| cells as u16);
                layout.fields.push(Field {
                    first_entry: layout.entries,
                    left,
                    top,
                    width,
                    height,
                    first_target: layout.targets.len() as u32,
                    targets: places.len() as u32,
                });
                layout.targets.extend(places);
                layout.entries += if is_top {
                    free_cells
                } else {
                    u64::from(window[2] * window[3])
                };
            }
            layout.level_ends.push(layout.fields.len() as u32);
        }
        layout
    }
}
