//! Routes to the stations: flow fields on a coarse grid, joined to the full-resolution ground.
//!
//! The fields hold only in coarse cells that are free all over, so no wall can mislead them. Every
//! other pixel stores the way out to those cells, and pixels near a station store the way in to it.
//! Each leg is a shortest path on its own grid, so an agent alone always arrives.

mod coarse;
mod fast_marching;
mod overlays;
#[cfg(test)]
mod tests;
mod wavefront;

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_base::progress::Progress;
use swarmfloor_kernels::abi::swarm::*;
use swarmfloor_map::{FULL_SPEED, StationKind};

use self::coarse::CoarseGrid;
use self::wavefront::Wavefront;
use super::direction::number_of;
use super::ground::Ground;

/// The most groups of stations, each with a flow field, of one kind. Fewer leave room for finer cells.
const GROUP_LIMITS: [usize; 3] = [KEY_TO_DROP_OFF as usize, 2, 1];
/// Open cells should cover this share of the floor, or too many aisles would go unused.
const GOOD_COVER: f32 = 0.6;
/// A station's way in reaches this many cells out, enough to hold a whole cell even from a corner.
const APPROACH_CELLS: usize = 4;
/// Past this many cells in global memory, there is one field of each kind.
const MAX_CELLS_WITH_GROUPS: usize = 4 << 20;

pub(crate) struct Routing {
    /// A word for each pixel of the ground, as in `abi::swarm`.
    pub pixels: Vec<u32>,
    pub fields: Vec<u8>,
    pub(crate) coarse: CoarseGrid,
    /// Flow fields to pick-ups, and to drop-offs.
    pub(crate) groups: [usize; 2],
}

/// One way to lay the fields over the ground.
struct FieldLayout {
    coarse: CoarseGrid,
    groups: [usize; 2],
    /// Labelled with stations.
    approaches: Wavefront,
    field_of_station: Vec<usize>,
    /// Where each field starts: the open cells wholly within its stations' approaches, with their
    /// distances in cells.
    seeds: Vec<Vec<(usize, f32)>>,
    leads_to_every_station: bool,
}

fn bytes_per_cell(groups: [usize; 2]) -> usize {
    1 + (groups[0] + groups[1]).div_ceil(2)
}

impl Routing {
    pub(crate) fn new(ground: &Ground, progress: &Progress) -> Result<Self> {
        progress.stage("Routing")?;
        let layout = FieldLayout::choose(ground, progress)?;
        let (pixels, fields) = rayon::join(|| layout.pixels(ground), || layout.fields(ground));
        Ok(Self {
            pixels,
            fields,
            coarse: layout.coarse,
            groups: layout.groups,
        })
    }

    pub(crate) fn bytes_per_cell(&self) -> usize {
        bytes_per_cell(self.groups)
    }

    pub(crate) fn fits_constant_memory(&self) -> bool {
        self.fields.len() <= SWARM_CONSTANT_BYTES as usize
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
        let arrivals = ground.arrivals.iter().zip(0..);
        let sources = arrivals
            .flat_map(|(pixels, station)| pixels.iter().map(move |&pixel| (pixel, station)));
        let (coarse, approaches) = rayon::join(
            || CoarseGrid::new(ground, side),
            || Wavefront::new(ground, ground.home.clone(), sources, APPROACH_CELLS * side),
        );
        let mut layout = Self {
            coarse,
            groups,
            approaches,
            field_of_station,
            seeds: Vec::new(),
            leads_to_every_station: false,
        };
        layout.join_approaches(ground);
        layout
    }

    /// Finds where the approaches meet the open cells.
    fn join_approaches(&mut self, ground: &Ground) {
        const MIXED: u8 = u8::MAX;
        let coarse = &self.coarse;
        let mut served: Vec<bool> = ground.arrivals.iter().map(Vec::is_empty).collect();
        let mut tallies = vec![(0u8, 0u32, 0u32); coarse.open.len()];
        for reached in &self.approaches.reached {
            let cell = coarse.cell_of(ground, reached.pixel);
            served[reached.label as usize] |= coarse.open[cell];
            let (field, pixels, distance) = &mut tallies[cell];
            let own = self.field_of_station[reached.label as usize] as u8;
            *field = if *pixels == 0 || *field == own {
                own
            } else {
                MIXED
            };
            *pixels += 1;
            *distance += reached.distance;
        }
        self.seeds = vec![Vec::new(); self.groups[0] + self.groups[1]];
        for (cell, (field, pixels, distance)) in tallies.into_iter().enumerate() {
            if coarse.open[cell] && field != MIXED && pixels as usize == coarse.side.pow(2) {
                self.seeds[usize::from(field)]
                    .push((cell, distance as f32 / coarse.side.pow(3) as f32));
            }
        }
        let is_joined = !served.contains(&false) && !self.seeds.iter().any(Vec::is_empty);
        self.leads_to_every_station = is_joined || ground.home_pixels == 0;
    }

    fn fields(&self, ground: &Ground) -> Vec<u8> {
        let costs = self.coarse.costs(ground);
        let flows: Vec<Vec<u8>> = self
            .seeds
            .par_iter()
            .map(|seeds| fast_marching::flow_field(&self.coarse, &costs, seeds))
            .collect();
        let stride = bytes_per_cell(self.groups);
        let mut fields = vec![0; self.coarse.open.len() * stride];
        fields
            .par_chunks_mut(stride)
            .enumerate()
            .with_min_len(4096)
            .for_each(|(cell, bytes)| {
                let (strength, away) = self.coarse.wall_push(ground, cell);
                bytes[0] = ((strength * 15.0).round() as u8) << 4 | number_of(away);
                // A margin follows the flow of the open cell beside it.
                let guide = self.coarse.open_cell_by(cell);
                for (field, flow) in flows.iter().enumerate() {
                    bytes[1 + field / 2] |= flow[guide] << (field % 2 * 4);
                }
            });
        fields
    }

    fn pixels(&self, ground: &Ground) -> Vec<u32> {
        let (coarse, needed) = (&self.coarse, ground.needed_clearance());
        let mut pixels: Vec<u32> = ground
            .clearance
            .par_iter()
            .map(|&room| u32::from(room >= needed) * GROUND_STRANDED)
            .collect();
        let mut closed = ground.home.clone();
        let rows = pixels
            .par_chunks_mut(ground.width)
            .zip(closed.par_chunks_mut(ground.width));
        rows.enumerate().for_each(|(row, (pixels, closed))| {
            let cells = pixels
                .chunks_mut(coarse.side)
                .zip(closed.chunks_mut(coarse.side));
            for ((pixels, closed), _) in cells
                .zip(coarse.row(row / coarse.side))
                .filter(|(_, open)| **open)
            {
                pixels.fill(GROUND_OPEN);
                closed.fill(false);
            }
        });

        let exits = coarse.rim_pixels(ground).map(|pixel| (pixel, 0));
        for reached in Wavefront::new(ground, closed, exits, usize::MAX).reached {
            if reached.distance > 0 {
                let kind = if reached.distance as usize <= coarse.side {
                    GROUND_MARGIN
                } else {
                    GROUND_NOOK
                };
                pixels[reached.pixel as usize] =
                    kind | u32::from(reached.way) << GROUND_WAY_OUT_SHIFT;
            }
        }
        for reached in &self.approaches.reached {
            let way = if reached.distance == 0 {
                GROUND_ARRIVED
            } else {
                reached.way.into()
            };
            let field = self.field_of_station[reached.label as usize] as u32;
            pixels[reached.pixel as usize] |=
                way << GROUND_WAY_IN_SHIFT | field << GROUND_FIELD_SHIFT;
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
