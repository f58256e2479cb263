//! The last leg of a route, from the open cells into a station.

use rayon::prelude::*;

use super::coarse::CoarseGrid;
use super::wavefront::{Reached, Wavefront};
use crate::swarm::ground::Ground;

/// A station's way in reaches at most this many cells out, enough to hold a whole cell even from a
/// corner.
const MAX_CELLS: usize = 4;

/// An open cell that lies wholly within an approach, where a flow field starts.
pub(crate) struct Seed {
    pub cell: usize,
    pub field: usize,
    /// To the station, in cells.
    pub distance: f32,
}

/// Approaches take no notice of traffic, so each reaches no further than it takes to hold a seed.
/// A station that holds one itself has none: the flow leads in over all of its width.
pub(crate) struct Approaches {
    /// The pixels round stations, labelled with them.
    pub pixels: Vec<Reached>,
    pub seeds: Vec<Seed>,
    /// Whether every station's approach touches the open cells.
    pub are_connected: bool,
}

impl Approaches {
    pub(crate) fn new(ground: &Ground, coarse: &CoarseGrid, field_of_station: &[usize]) -> Self {
        if let Some(seeds) = seeds_in_stations(ground, coarse, field_of_station) {
            return Self {
                pixels: Vec::new(),
                seeds,
                are_connected: true,
            };
        }
        let stations = ground.arrivals.iter().zip(0..);
        let arrivals = stations
            .flat_map(|(pixels, station)| pixels.iter().map(move |&pixel| (pixel, station)));
        let depth = MAX_CELLS * coarse.side;
        let around = Wavefront::new(ground, ground.home.clone(), arrivals, depth).reached;
        Self::within(ground, coarse, field_of_station, around)
    }

    /// As much of `pixels`, which are nearest first, as is needed.
    fn within(
        ground: &Ground,
        coarse: &CoarseGrid,
        field_of_station: &[usize],
        mut pixels: Vec<Reached>,
    ) -> Self {
        const MIXED: u8 = u8::MAX;
        let mut is_connected: Vec<bool> = ground.arrivals.iter().map(Vec::is_empty).collect();
        let mut depths: Vec<Option<u32>> = vec![None; is_connected.len()];
        let mut tallies = vec![(0u8, 0u32, 0u32); coarse.open.len()];
        let mut seeds = Vec::new();
        pixels.retain(|reached| {
            let station = reached.label as usize;
            if depths[station].is_some_and(|depth| reached.distance > depth) {
                return false;
            }
            let (cell, own) = (
                coarse.cell_of(ground, reached.pixel),
                field_of_station[station],
            );
            is_connected[station] |= coarse.open[cell];
            let (field, count, distance) = &mut tallies[cell];
            let is_own = *count == 0 || usize::from(*field) == own;
            *field = if is_own { own as u8 } else { MIXED };
            *count += 1;
            *distance += reached.distance;
            if is_own && coarse.open[cell] && *count as usize == coarse.side.pow(2) {
                seeds.push(Seed {
                    cell,
                    field: own,
                    distance: *distance as f32 / coarse.side.pow(3) as f32,
                });
                // A cell further, so that there are seeds all along the station.
                depths[station].get_or_insert(match reached.distance {
                    0 => 0,
                    first => first + coarse.side as u32,
                });
            }
            reached.distance > 0
        });
        Self {
            pixels,
            seeds,
            are_connected: !is_connected.contains(&false),
        }
    }
}

/// The open cells that lie wholly in a station, if every station that can be reached has one.
fn seeds_in_stations(
    ground: &Ground,
    coarse: &CoarseGrid,
    field_of_station: &[usize],
) -> Option<Vec<Seed>> {
    let seeds_of = |(pixels, &field): (&Vec<u32>, &usize)| {
        let mut cells: Vec<usize> = pixels
            .iter()
            .map(|&pixel| coarse.cell_of(ground, pixel))
            .collect();
        cells.sort_unstable();
        let whole = cells
            .chunk_by(|a, b| a == b)
            .filter(|same| same.len() == coarse.side.pow(2) && coarse.open[same[0]]);
        let seeds: Vec<Seed> = whole
            .map(|same| Seed {
                cell: same[0],
                field,
                distance: 0.0,
            })
            .collect();
        (pixels.is_empty() || !seeds.is_empty()).then_some(seeds)
    };
    let stations = ground.arrivals.par_iter().zip(field_of_station);
    let seeds: Option<Vec<Vec<Seed>>> = stations.map(seeds_of).collect();
    Some(seeds?.into_iter().flatten().collect())
}
