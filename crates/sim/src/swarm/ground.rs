//! The configuration space of a disc (Lozano-Pérez, 1983): where it can stand and go, pixel by pixel.

use std::sync::Arc;

use glam::Vec2;
use rayon::prelude::*;
use swarmfloor_map::raster::{RunRegions, spare, squared_distances};
use swarmfloor_map::{Cell, FULL_SPEED, Floor, StationKind};

use super::direction;

/// Pixels are split until a radius spans this many, as standing room is judged by whole pixels,
const PIXELS_PER_RADIUS: f64 = 7.0;
/// but not into more than this many.
const MAX_SPLIT_PIXELS: f64 = 3e6;

/// A station with less standing room than this, in square diameters, serves agents from further
/// away, as those that it has served could otherwise not get out past the queue,
const MIN_STATION_ROOM: f32 = 9.0;
/// but from no further than this many times an agent's reach.
const MAX_REACHES: usize = 10;

/// Agents pass each other in a passage this many diameters wide, and take turns in a narrower one.
pub(crate) const PASSING_WIDTH: f32 = 2.6;

/// A raster from the bottom row up, as fine as the plan or finer. Nobody can stand on its rim.
pub(crate) struct Ground {
    pub floor: Arc<Floor>,
    pub radius: f32,
    pub width: usize,
    pub height: usize,
    /// Pixels along the side of one of the plan's.
    split: usize,
    /// The squared distance in pixels from anywhere in a pixel to the nearest wall.
    pub clearance: Vec<u32>,
    /// The largest region that has stations of both kinds, where agents start. It may be empty.
    pub home: Vec<bool>,
    pub home_pixels: usize,
    /// For each station, the pixels of `home` from which an agent touches it.
    pub arrivals: Vec<Vec<u32>>,
}

/// The free area that holds stations of both kinds, in m².
pub(crate) fn reachable_area(floor: &Floor) -> f64 {
    let free: Vec<bool> = floor.cells.iter().map(|&cell| cell == Cell::Free).collect();
    let regions = RunRegions::new(&free, floor.width, floor.height);
    let pixels: Vec<&[u32]> = floor
        .stations
        .iter()
        .map(|station| station.pixels.as_slice())
        .collect();
    let home = working_region(floor, &regions, &pixels);
    home.map_or(0.0, |home| {
        f64::from(regions.sizes[home as usize]) * floor.resolution.powi(2)
    })
}

/// The largest region that has some of the `pixels` of a station of each kind.
fn working_region(
    floor: &Floor,
    regions: &RunRegions,
    pixels: &[impl AsRef<[u32]> + Sync],
) -> Option<u32> {
    let stations = floor.stations.par_iter().zip(pixels);
    let touched: Vec<(StationKind, u32)> = stations
        .filter(|(station, _)| StationKind::ALL.contains(&station.kind))
        .flat_map_iter(|(station, pixels)| {
            let labels = pixels
                .as_ref()
                .iter()
                .filter_map(|&pixel| regions.label(pixel));
            let mut labels: Vec<u32> = labels.collect();
            labels.dedup();
            labels.into_iter().map(|region| (station.kind, region))
        })
        .collect();
    let mut served = vec![[false; 2]; regions.sizes.len()];
    for (kind, region) in touched {
        served[region as usize][kind as usize] = true;
    }
    let working = (0..served.len()).filter(|&region| served[region] == [true; 2]);
    working
        .max_by_key(|&region| regions.sizes[region])
        .map(|region| region as u32)
}

impl Ground {
    pub(crate) fn new(floor: Arc<Floor>, radius: f32) -> Self {
        Self::with_stations_within(floor, radius, MAX_REACHES)
    }

    /// Where two agents of this radius can pass each other.
    pub(crate) fn for_passing(floor: Arc<Floor>, radius: f32) -> Self {
        // In steps along the axes, the nearest standing room to a corner is two reaches away.
        Self::with_stations_within(floor, PASSING_WIDTH * radius, 2)
    }

    fn with_stations_within(floor: Arc<Floor>, radius: f32, reaches: usize) -> Self {
        let wanted = (PIXELS_PER_RADIUS * floor.resolution / f64::from(radius)).ceil();
        let split = wanted
            .min((MAX_SPLIT_PIXELS / floor.cells.len() as f64).sqrt())
            .max(1.0) as usize;
        let (width, height) = (floor.width as usize * split, floor.height as usize * split);
        let mut ground = Self {
            floor,
            radius,
            width,
            height,
            split,
            clearance: Vec::new(),
            home: Vec::new(),
            home_pixels: 0,
            arrivals: Vec::new(),
        };

        let free = ground.free_mask();
        // Between pixel centres, the distance to a wall's neighbours is the gap between the
        // nearest corners of the pixel and the wall.
        let beside = beside_walls(&free, width);
        let areas;
        (ground.clearance, areas) = rayon::join(
            || squared_distances(&beside, width as u32, height as u32),
            || ground.station_areas(free),
        );
        let needed = ground.needed_clearance();
        let mut standing = beside;
        (ground.clearance.par_iter().with_min_len(1 << 16))
            .map(|&clearance| clearance >= needed)
            .collect_into_vec(&mut standing);
        let regions;
        (regions, ground.arrivals) = rayon::join(
            || RunRegions::new(&standing, width as u32, height as u32),
            || ground.find_arrivals(areas, &standing, reaches),
        );

        let home = working_region(&ground.floor, &regions, &ground.arrivals);
        regions.keep_only(home, &mut standing);
        (ground.arrivals.par_iter_mut())
            .for_each(|pixels| pixels.retain(|&pixel| standing[pixel as usize]));
        ground.home = standing;
        ground.home_pixels = home.map_or(0, |home| regions.sizes[home as usize] as usize);
        ground
    }

    /// Leaves its rasters for the next edit.
    pub(crate) fn into_floor(self) -> Arc<Floor> {
        spare::WORDS.keep(self.clearance);
        spare::MASKS.keep(self.home);
        self.floor
    }

    /// Whether some station lies mostly in a passage where two agents cannot pass.
    pub(crate) fn has_a_single_file_station(&self) -> bool {
        let radius = self.radius_in_pixels();
        let needed = (PASSING_WIDTH * radius).powi(2) as u32;
        let wide: Vec<bool> = self.clearance.iter().map(|&room| room >= needed).collect();
        let from_wide = squared_distances(&wide, self.width as u32, self.height as u32);
        // As far as the corner of a wide room is from its wide part.
        let furthest = (2.0 * ((PASSING_WIDTH - 1.0) * radius + 1.0).powi(2)) as u32;
        self.arrivals.iter().any(|pixels| {
            let narrow = pixels
                .iter()
                .filter(|&&pixel| from_wide[pixel as usize] > furthest);
            2 * narrow.count() > pixels.len()
        })
    }

    pub(crate) fn pixels_per_metre(&self) -> f32 {
        (self.split as f64 / self.floor.resolution) as f32
    }

    pub(crate) fn radius_in_pixels(&self) -> f32 {
        self.radius * self.pixels_per_metre()
    }

    pub(crate) fn extent(&self) -> [f32; 2] {
        self.floor.size().map(|side| side as f32)
    }

    /// The least `clearance` of a pixel that an agent can stand in.
    pub(crate) fn needed_clearance(&self) -> u32 {
        self.radius_in_pixels().powi(2).ceil().max(1.0) as u32
    }

    /// The pixel under a point, found as the kernels find it.
    pub(crate) fn pixel_at(&self, point: Vec2) -> usize {
        let pixel = point * self.pixels_per_metre();
        (pixel.y as usize).min(self.height - 1) * self.width
            + (pixel.x as usize).min(self.width - 1)
    }

    pub(crate) fn is_home(&self, point: Vec2) -> bool {
        self.home[self.pixel_at(point)]
    }

    pub(crate) fn can_stand(&self, point: Vec2) -> bool {
        self.clearance[self.pixel_at(point)] >= self.needed_clearance()
    }

    /// The way that a lane forbids here, or none.
    pub(crate) fn forbidden(&self, pixel: usize) -> u8 {
        self.floor.lanes.as_ref().map_or(0, |lanes| {
            direction::forbidden_by(lanes[self.in_plan(pixel)])
        })
    }

    /// In percent of full speed.
    pub(crate) fn speed(&self, pixel: usize) -> u8 {
        self.floor.speed.as_ref().map_or(FULL_SPEED, |speed| {
            speed[self.in_plan(pixel)].clamp(1, FULL_SPEED)
        })
    }

    /// The stations of one kind that can be reached, by their index on the floor.
    pub(crate) fn stations(&self, kind: StationKind) -> impl Iterator<Item = usize> {
        (0..self.arrivals.len()).filter(move |&index| {
            self.floor.stations[index].kind == kind && !self.arrivals[index].is_empty()
        })
    }

    fn in_plan(&self, pixel: usize) -> usize {
        let (column, row) = (pixel % self.width, self.height - 1 - pixel / self.width);
        row / self.split * self.floor.width as usize + column / self.split
    }

    fn free_mask(&self) -> Vec<bool> {
        let mut free = spare::MASKS.take(self.width * self.height);
        free.par_chunks_mut(self.width)
            .enumerate()
            .for_each(|(row, free)| {
                let cells = &self.floor.cells[self.in_plan(row * self.width)..]
                    [..self.floor.width as usize];
                if self.split == 1 {
                    free.iter_mut()
                        .zip(cells)
                        .for_each(|(free, &cell)| *free = cell == Cell::Free);
                } else {
                    free.chunks_mut(self.split)
                        .zip(cells)
                        .for_each(|(free, &cell)| free.fill(cell == Cell::Free));
                }
            });
        free
    }

    /// The free pixels of each station, and those that are left.
    fn station_areas(&self, mut unclaimed: Vec<bool>) -> (Vec<Vec<u32>>, Vec<bool>) {
        let (width, height, split) = (self.width, self.height, self.split);
        let plan_width = self.floor.width;
        let mut areas: Vec<Vec<u32>> = vec![Vec::new(); self.floor.stations.len()];
        for (station, area) in self
            .floor
            .stations
            .iter()
            .zip(&mut areas)
            .filter(|(station, _)| StationKind::ALL.contains(&station.kind))
        {
            for &pixel in &station.pixels {
                let [left, top] =
                    [pixel % plan_width, pixel / plan_width].map(|at| at as usize * split);
                for row in top..top + split {
                    let first = (height - 1 - row) * width + left;
                    for (pixel, free) in (first as u32..).zip(&mut unclaimed[first..][..split]) {
                        if std::mem::take(free) {
                            area.push(pixel);
                        }
                    }
                }
            }
        }
        // With the side columns closed, no step along a row wraps round to the next.
        for row in unclaimed.chunks_mut(width) {
            (row[0], row[width - 1]) = (false, false);
        }

        (areas, unclaimed)
    }

    /// Grows all stations at once through free pixels, by an agent's reach, so that one painted
    /// against a wall can be touched and none is touched through a wall.
    fn find_arrivals(
        &self,
        (mut areas, mut unclaimed): (Vec<Vec<u32>>, Vec<bool>),
        standing: &[bool],
        reaches: usize,
    ) -> Vec<Vec<u32>> {
        let width = self.width;
        let radius = self.radius_in_pixels();
        let reach = radius.ceil() as usize + 1;
        let least_room = (MIN_STATION_ROOM * (2.0 * radius).powi(2)) as usize;
        let mut fronts = vec![0; areas.len()];
        let mut rooms = vec![0; areas.len()];
        for round in 0..reaches * reach {
            for ((area, front), room) in areas.iter_mut().zip(&mut fronts).zip(&mut rooms) {
                if *room > least_room && round >= reach {
                    continue;
                }
                *room += area[*front..]
                    .iter()
                    .filter(|&&pixel| standing[pixel as usize])
                    .count();
                for index in std::mem::replace(front, area.len())..area.len() {
                    let pixel = area[index] as usize;
                    for step in [1, width as isize, -1, -(width as isize)] {
                        let next = pixel.wrapping_add_signed(step);
                        if unclaimed.get_mut(next).is_some_and(std::mem::take) {
                            area.push(next as u32);
                        }
                    }
                }
            }
        }
        spare::MASKS.keep(unclaimed);
        areas
            .par_iter_mut()
            .for_each(|area| area.retain(|&pixel| standing[pixel as usize]));
        areas
    }
}

/// Walls, the rim, and every pixel that touches a wall.
fn beside_walls(free: &[bool], width: usize) -> Vec<bool> {
    let mut beside = spare::MASKS.take(free.len());
    beside[..width].fill(true);
    beside[free.len() - width..].fill(true);
    let rows = beside
        .par_chunks_mut(width)
        .skip(1)
        .zip(free.par_windows(3 * width).step_by(width));
    rows.for_each_init(Vec::new, |columns: &mut Vec<bool>, (beside, three)| {
        let (below, level, above) = (
            &three[..width],
            &three[width..2 * width],
            &three[2 * width..],
        );
        (beside[0], beside[width - 1]) = (true, true);
        columns.clear();
        columns.extend(
            below
                .iter()
                .zip(level)
                .zip(above)
                .map(|((&below, &level), &above)| below & level & above),
        );
        for (beside, three) in beside.iter_mut().skip(1).zip(columns.windows(3)) {
            *beside = !(three[0] & three[1] & three[2]);
        }
    });
    beside
}
