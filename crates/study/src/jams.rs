//! Where robots drive and wait, and the worst places.

use serde::Serialize;

use super::ground::Ground;
use super::manifest::Variant;
use super::outcome::Maps;
use super::statistics::greatest;

const MAX_JAMS: usize = 8;
/// A place is no jam if it has less of all waiting, or fewer robots on average.
const MIN_SHARE: f64 = 0.02;
const MIN_ROBOTS: f64 = 0.01;
/// A jam is the waiting within this many cells of a place, each way.
const JAM_REACH: u32 = 4;
/// A robot that waits within this many cells of a bay is taken to queue for it.
const QUEUE_REACH: u32 = 3;
/// A jam is named after a station within this many cells.
const STATION_REACH: f64 = 12.0;

/// Where robots drove and waited.
pub struct Hotspots {
    /// For each tile of the variant's ground: robots entering a cell in an hour.
    pub traffic: Vec<f64>,
    /// The same for the percentage of the time that a robot waits on a cell.
    pub waiting: Vec<f64>,
    /// The worst first.
    pub jams: Vec<Jam>,
}

#[derive(Serialize)]
pub struct Jam {
    /// Its worst tile, in floor metres.
    #[serde(rename = "on_floor")]
    pub place: [f64; 2],
    /// The same in the ROS map frame.
    #[serde(rename = "place")]
    pub position: [f64; 2],
    /// In a building of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// How many wait there, on average.
    pub robots: f64,
    /// Of all waiting.
    pub share: f64,
    pub station: Option<String>,
}

impl Hotspots {
    /// `maps` were counted over `steps` steps.
    pub fn new(variant: &Variant, maps: &Maps, steps: f64) -> Self {
        let ground = &variant.ground;
        let cell_steps = steps * f64::from(ground.cells_per_tile).powi(2);
        let mut left: Vec<f64> = maps.waiting.iter().map(|&steps| steps as f64).collect();
        let all: f64 = left.iter().sum();
        let waiting = left
            .iter()
            .map(|steps| 100.0 * steps / cell_steps)
            .collect();
        let reach = JAM_REACH.div_ceil(ground.cells_per_tile.max(1)) as usize;
        let near = |left: &[f64], tile| {
            around(ground, tile, reach)
                .map(|tile| left[tile])
                .sum::<f64>()
        };
        let mut sums: Vec<f64> = (0..left.len()).map(|tile| near(&left, tile)).collect();
        let jams = std::iter::from_fn(|| {
            let middle = greatest(sums.iter().copied()).filter(|&tile| sums[tile] > 0.0)?;
            let (sum, tiles) = (
                sums[middle],
                around(ground, middle, reach).collect::<Vec<_>>(),
            );
            let place = ground.centre(tiles[greatest(tiles.iter().map(|&tile| left[tile]))?]);
            // Its fringe would otherwise be listed as the next jam.
            around(ground, middle, 2 * reach).for_each(|tile| left[tile] = 0.0);
            around(ground, middle, 3 * reach).for_each(|tile| sums[tile] = near(&left, tile));
            Some(Jam {
                place,
                position: ground.to_world(place),
                level: ground.level_at(place).map(|level| level.name.clone()),
                robots: sum / steps,
                share: sum / all,
                station: station_near(variant, place),
            })
        });
        Self {
            jams: jams
                .take_while(|jam| jam.share >= MIN_SHARE && jam.robots >= MIN_ROBOTS)
                .take(MAX_JAMS)
                .collect(),
            traffic: maps
                .traffic
                .iter()
                .map(|&entries| variant.per_hour(entries as f64 / cell_steps))
                .collect(),
            waiting,
        }
    }

    /// The top of a map's colour scale, which a few extreme cells do not set.
    pub fn scale_top(values: &[f64]) -> f64 {
        let mut used: Vec<f64> = values
            .iter()
            .copied()
            .filter(|&value| value > 0.0)
            .collect();
        used.sort_by(f64::total_cmp);
        used.get(used.len() * 998 / 1000).copied().unwrap_or(1.0)
    }
}

impl Jam {
    pub fn name(&self) -> String {
        let [x, y] = self.position;
        let level = self
            .level
            .as_ref()
            .map_or(String::new(), |level| format!(" on level {level}"));
        match &self.station {
            Some(station) => format!("Near {station}, at {x:.1}, {y:.1} m{level}"),
            None => format!("Aisle at {x:.1}, {y:.1} m{level}"),
        }
    }
}

/// The robot-steps of waiting on a bay or within `QUEUE_REACH` of one.
pub(crate) fn waiting_at_stations(ground: &Ground, maps: &Maps) -> u64 {
    let reach = (QUEUE_REACH / ground.cells_per_tile) as usize;
    let mut is_near = vec![false; ground.tiles.len()];
    for (bay, _) in ground.tiles.match_indices('S') {
        around(ground, bay, reach).for_each(|tile| is_near[tile] = true);
    }
    let tiles = maps.waiting.iter().zip(is_near);
    tiles
        .filter_map(|(steps, is_near)| is_near.then_some(steps))
        .sum()
}

fn around(ground: &Ground, tile: usize, reach: usize) -> impl Iterator<Item = usize> + use<> {
    let (columns, rows) = (ground.columns as usize, ground.rows as usize);
    let span = move |at: usize, len: usize| at.saturating_sub(reach)..(at + reach + 1).min(len);
    span(tile / columns, rows).flat_map(move |row| {
        span(tile % columns, columns).map(move |column| row * columns + column)
    })
}

fn station_near(variant: &Variant, [x, y]: [f64; 2]) -> Option<String> {
    let distances = variant.stations.iter().map(|station| {
        (
            (station.centre[0] - x).hypot(station.centre[1] - y),
            station,
        )
    });
    let (distance, station) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
    (distance <= STATION_REACH * variant.ground.cell_size).then(|| station.name.clone())
}
