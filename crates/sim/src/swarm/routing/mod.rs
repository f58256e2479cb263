//! What routes are made from: a coarse grid for the flow fields, joined to the full-resolution ground.
//!
//! The fields hold only in coarse cells that are free all over, so no wall can mislead them. Every
//! other pixel stores the way out to those cells, and pixels near a station store the way in to it.
//! Each leg is a shortest path on its own grid, so an agent alone always arrives.

mod approaches;
mod coarse;
mod passages;
#[cfg(test)]
mod tests;
mod wavefront;
mod ways_out;

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_base::progress::Progress;
use swarmfloor_kernels::abi::swarm::*;
use swarmfloor_map::{FULL_SPEED, StationKind};

use self::approaches::Approaches;
use self::coarse::CoarseGrid;
use self::passages::Passages;
use super::ground::Ground;

/// The most groups of stations, each with a flow field, of one kind. Fewer leave room for finer cells.
const GROUP_LIMITS: [usize; 3] = [KEY_TO_DROP_OFF as usize, 2, 1];
/// Open cells should cover this share of the floor, or too many aisles would go unused.
const GOOD_COVER: f32 = 0.6;
/// Past this many cells in global memory, there is one field of each kind.
const MAX_CELLS_WITH_GROUPS: usize = 4 << 20;

pub(crate) struct Routing {
    /// A word for each pixel of the ground, as in `abi::swarm`.
    pub pixels: Vec<u32>,
    pub terrain: Vec<Terrain>,
    pub passages: Passages,
    pub field_of_station: Vec<usize>,
    pub coarse: CoarseGrid,
    /// Flow fields to pick-ups, and to drop-offs.
    pub groups: [usize; 2],
}

/// One way to lay the fields over the ground.
struct FieldLayout {
    coarse: CoarseGrid,
    groups: [usize; 2],
    approaches: Approaches,
    field_of_station: Vec<usize>,
    leads_to_every_station: bool,
}

fn bytes_per_cell(groups: [usize; 2]) -> usize {
    1 + (groups[0] + groups[1]).div_ceil(2)
}

impl Routing {
    pub(crate) fn new(ground: &Ground, progress: &Progress) -> Result<Self> {
        progress.stage("Routing")?;
        let layout = FieldLayout::choose(ground, progress)?;
        let mut pixels = layout.pixels(ground);
        let passages = Passages::find(ground, &mut pixels, |word| {
            let way_in = word >> GROUND_WAY_IN_SHIFT & 15;
            word & 7 == GROUND_OPEN || (way_in != 0 && way_in != GROUND_ARRIVED)
        });
        let mut terrain = layout.coarse.terrain(ground, &passages);
        for seed in &layout.approaches.seeds {
            let cell = &mut terrain[seed.cell];
            (cell.seed_of, cell.seed_time) = (seed.field as u8 + 1, seed.distance);
        }
        Ok(Self {
            pixels,
            terrain,
            passages,
            field_of_station: layout.field_of_station,
            coarse: layout.coarse,
            groups: layout.groups,
        })
    }

    pub(crate) fn field_count(&self) -> usize {
        self.groups[0] + self.groups[1]
    }

    pub(crate) fn bytes_per_cell(&self) -> usize {
        bytes_per_cell(self.groups)
    }

    pub(crate) fn fits_constant_memory(&self) -> bool {
        self.terrain.len() * self.bytes_per_cell() <= SWARM_CONSTANT_BYTES as usize
    }
}

impl FieldLayout {
    /// The first that fits constant memory and leads to every station; failing that, finer ones.
    fn choose(ground: &Ground, progress: &Progress) -> Result<Self> {
        let stations = StationKind::ALL.map(|kind| ground.stations(kind).count().max(1));
        let groups_within = |limit: usize| stations.map(|stations| stations.min(limit));
        let mut options = GROUP_LIMITS.map(groups_within).to_vec();
        options.dedup();

        let (mut side, mut workable) = (1, None);
        for groups in options {
            let max_cells = SWARM_CONSTANT_BYTES as usize / bytes_per_cell(groups);
            side = (1..)
                .find(|&side| CoarseGrid::cells_for(ground, side) <= max_cells)
                .unwrap_or(1);
            let layout = Self::new(ground, side, groups);
            if layout.leads_to_every_station {
                if layout.coarse.cover(ground) >= GOOD_COVER {
                    return Ok(layout);
                }
                workable = Some(layout);
            }
        }
        loop {
            if let Some(layout) = workable {
                return Ok(layout);
            }
            progress.stage("Routing through narrow passages")?;
            side = (side * 2 / 3).max(1);
            let limit = if CoarseGrid::cells_for(ground, side) > MAX_CELLS_WITH_GROUPS {
                1
            } else {
                GROUP_LIMITS[0]
            };
            let layout = Self::new(ground, side, groups_within(limit));
            workable = (side == 1 || layout.leads_to_every_station).then_some(layout);
        }
    }

    fn new(ground: &Ground, side: usize, groups: [usize; 2]) -> Self {
        // Neighbouring stations go to different groups, so that traffic spreads over all of them.
        let mut field_of_station = vec![0; ground.arrivals.len()];
        for (kind, first) in StationKind::ALL.into_iter().zip([0, groups[0]]) {
            for (place, station) in ground.stations(kind).enumerate() {
                field_of_station[station] = first + place % groups[kind as usize];
            }
        }
        let coarse = CoarseGrid::new(ground, side);
        let approaches = Approaches::new(ground, &coarse, &field_of_station);
        let has_seeds = |field| approaches.seeds.iter().any(|seed| seed.field == field);
        let is_connected = approaches.are_connected && (0..groups[0] + groups[1]).all(has_seeds);
        Self {
            coarse,
            groups,
            approaches,
            field_of_station,
            leads_to_every_station: is_connected || ground.home_pixels == 0,
        }
    }

    fn pixels(&self, ground: &Ground) -> Vec<u32> {
        let mut pixels = ways_out::words(ground, &self.coarse);
        let mut lead_in = |pixel: u32, way: u32, station: usize| {
            let field = self.field_of_station[station] as u32;
            pixels[pixel as usize] |= way << GROUND_WAY_IN_SHIFT | field << GROUND_FIELD_SHIFT;
        };
        for (station, arrivals) in ground.arrivals.iter().enumerate() {
            arrivals
                .iter()
                .for_each(|&pixel| lead_in(pixel, GROUND_ARRIVED, station));
        }
        for reached in &self.approaches.pixels {
            lead_in(reached.pixel, reached.way.into(), reached.label as usize);
        }
        if ground.floor.lanes.is_some() || ground.floor.speed.is_some() {
            pixels.par_iter_mut().enumerate().for_each(|(pixel, word)| {
                *word |= u32::from(ground.forbidden(pixel)) << GROUND_FORBIDDEN_SHIFT
                    | u32::from(FULL_SPEED - ground.speed(pixel)) << GROUND_SLOWING_SHIFT;
            });
        }
        pixels
    }
}
