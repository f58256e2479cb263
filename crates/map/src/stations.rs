//! Where stations come from: a plan's colours, or places chosen for a plan that has none.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use glam::DVec2;

use super::raster::{Regions, regions, squared_distances};
use super::{Cell, Floor, Station, StationKind};

const GENERATED_PER_KIND: usize = 4;
/// The share of the reachable floor that one generated station covers.
const GENERATED_SHARE: f64 = 0.01;
/// A robot that can get round less of the floor than this is worth a warning.
const MIN_DRIVABLE_SHARE: f64 = 0.5;
/// The same for the largest room, of all that is free.
const MIN_JOINED_SHARE: f64 = 0.1;
/// About how many places are weighed for generated stations.
const PLACES: usize = 4000;

impl Floor {
    /// A side, in metres, that suits a new station on this floor.
    pub fn station_side(&self) -> f64 {
        (self.free_area() * GENERATED_SHARE)
            .sqrt()
            .max(self.resolution)
    }

    /// Takes from each station the pixels that are no longer free, and removes those left empty.
    pub(crate) fn trim_stations(&mut self) {
        let cells = &self.cells;
        self.stations.retain_mut(|station| {
            (station.pixels).retain(|&pixel| cells[pixel as usize] == Cell::Free);
            !station.pixels.is_empty()
        });
    }

    /// Whether it has at least one.
    pub fn has_station(&self, kind: StationKind) -> bool {
        self.stations.iter().any(|station| station.kind == kind)
    }

    /// Up to `limit` connected free pixels of no station, within `reach` pixels of `centre` along
    /// each axis, nearest first: a rectangle, where nothing is in the way.
    pub(super) fn area_around(&self, centre: DVec2, reach: DVec2, limit: usize) -> Vec<u32> {
        let reach = reach.max(DVec2::splat(0.5));
        let (low, high) = ((centre - reach).round(), (centre + reach).round());
        let low = low.max(DVec2::ZERO).as_uvec2();
        let high = high.min(DVec2::new(self.width.into(), self.height.into()));
        let size = high.as_uvec2().saturating_sub(low);
        let pixel_of = |at: u32| (low.y + at / size.x) * self.width + low.x + at % size.x;
        let distance = |at: u32| {
            let offset = DVec2::new((at % size.x).into(), (at / size.x).into());
            let scaled = (low.as_dvec2() + offset + 0.5 - centre).abs() / reach;
            // Floats that are not negative sort as their bits do.
            Reverse((scaled.max_element().to_bits(), at))
        };

        let mut open: Vec<bool> = (0..size.x * size.y)
            .map(|at| self.cells[pixel_of(at) as usize] == Cell::Free)
            .collect();
        for pixel in self.stations.iter().flat_map(|station| &station.pixels) {
            let x = (pixel % self.width).wrapping_sub(low.x);
            let y = (pixel / self.width).wrapping_sub(low.y);
            if x < size.x && y < size.y {
                open[(y * size.x + x) as usize] = false;
            }
        }
        let candidates = (0..size.x * size.y).filter(|&at| open[at as usize]);
        let mut queue: BinaryHeap<_> = candidates.map(distance).max().into_iter().collect();
        let mut pixels = Vec::new();
        while pixels.len() < limit
            && let Some(Reverse((_, at))) = queue.pop()
        {
            open[at as usize] = false;
            pixels.push(pixel_of(at));
            let (x, y) = (at % size.x, at / size.x);
            for (x, y) in [
                (x + 1, y),
                (x, y + 1),
                (x.wrapping_sub(1), y),
                (x, y.wrapping_sub(1)),
            ] {
                if x < size.x && y < size.y && std::mem::take(&mut open[(y * size.x + x) as usize])
                {
                    queue.push(distance(y * size.x + x));
                }
            }
        }
        pixels.sort_unstable();
        pixels
    }
}

/// Adds a station for each connected area of `painted`, numbered from the top left.
pub(crate) fn add_painted(floor: &mut Floor, kind: StationKind, mut painted: Vec<bool>) {
    for (painted, &cell) in painted.iter_mut().zip(&floor.cells) {
        *painted &= cell == Cell::Free;
    }
    let areas = regions(&painted, floor.width, floor.height);
    let first = floor.stations.len();
    let numbered = (1..).zip(&areas.sizes);
    floor
        .stations
        .extend(numbered.map(|(number, &size)| Station {
            service: Default::default(),
            name: format!("{} {number}", kind.label()),
            kind,
            pixels: Vec::with_capacity(size as usize),
        }));
    for (pixel, label) in (0..).zip(areas.labels) {
        if label != Regions::NONE {
            floor.stations[first + label as usize].pixels.push(pixel);
        }
    }
}

/// Gives the floor a few stations of each kind that it lacks, where there is room. Returns a warning
/// if the robot is shut out of most of the floor.
pub(crate) fn add_missing(floor: &mut Floor, robot_width: f64) -> Option<String> {
    let mut kinds = StationKind::ALL.to_vec();
    kinds.retain(|&kind| !floor.has_station(kind));
    if kinds.is_empty() {
        return None;
    }
    let region = working_region(floor)?;
    let area = region.iter().filter(|&&inside| inside).count() as f64;
    let blocked: Vec<bool> = region.into_iter().map(|inside| !inside).collect();
    let clearances = squared_distances(&blocked, floor.width, floor.height);
    drop(blocked);
    let (drivable, share) = drivable_area(floor, &clearances, robot_width).unzip();
    // Lines that should not be walls can cut a floor into small closed cells.
    let free = floor.free_area() / floor.resolution.powi(2);
    let is_cut_up = area < MIN_JOINED_SHARE * free;
    let small_share = share.filter(|&share| share < MIN_DRIVABLE_SHARE);
    let reach = (area * small_share.unwrap_or(1.0) * GENERATED_SHARE).sqrt() / 2.0;
    let places = roomy_places(floor, &clearances, drivable, area, reach, robot_width);
    let centres = spread(&places, kinds.len() * GENERATED_PER_KIND);
    let mut kinds = kinds.iter().copied().cycle().peekable();
    for centre in centres {
        let pixels = floor.area_around(centre, DVec2::splat(reach), usize::MAX);
        if let Some(kind) = kinds.next_if(|_| !pixels.is_empty()) {
            let name = floor.unused_station_name(kind);
            let station = Station::new(name, kind, pixels);
            floor.provenance.generated.push(station.clone());
            floor.stations.push(station);
        }
    }
    if is_cut_up {
        return Some(format!(
            "its largest room is only {:.1}% of the floor, and the generated stations are all there; \
             if a grid or hatching is read as walls, set drop_lines, or for an SVG hairlines=false",
            100.0 * area / free
        ));
    }
    small_share.map(|share| {
        format!(
            "a robot {robot_width} m wide can get round only {:.0}% of the floor, past which the \
         passages are too narrow, and the generated stations are all there; check resolution and \
         robot_width",
            100.0 * share
        )
    })
}

/// The largest free region, among those with a station if the floor has any.
fn working_region(floor: &Floor) -> Option<Vec<bool>> {
    let found = regions(&floor.free_mask(), floor.width, floor.height);
    let with_station =
        (floor.stations.iter()).map(|station| found.labels[station.pixels[0] as usize]);
    let label = with_station
        .max_by_key(|&label| found.sizes[label as usize])
        .or(found.largest())?;
    Some(found.labels.iter().map(|&other| other == label).collect())
}

/// Where the robot's centre can be: the largest such region, among those at a station if any is,
/// and its share of them all. None if it has no room for stations, as when the robot fits nowhere.
fn drivable_area(floor: &Floor, clearances: &[u32], robot_width: f64) -> Option<(Vec<bool>, f64)> {
    // Clearances are to the centre of a wall's pixel, half a pixel past its edge.
    let fits = (robot_width / floor.resolution / 2.0 + 0.5)
        .powi(2)
        .ceil()
        .max(1.0) as u32;
    let centres: Vec<bool> = clearances.iter().map(|&squared| squared >= fits).collect();
    let found = regions(&centres, floor.width, floor.height);
    let at_stations = floor
        .stations
        .iter()
        .flat_map(|station| &station.pixels)
        .map(|&pixel| found.labels[pixel as usize]);
    let label = at_stations
        .filter(|&label| label != Regions::NONE)
        .max_by_key(|&label| found.sizes[label as usize])
        .or(found.largest())?;
    let size = found.sizes[label as usize];
    let share = f64::from(size) / found.sizes.iter().copied().map(f64::from).sum::<f64>();
    (size as usize > 2 * GENERATED_PER_KIND).then(|| {
        (
            found.labels.iter().map(|&other| other == label).collect(),
            share,
        )
    })
}

/// Pixel centres spread evenly over the part of the working region that wide passages join, leaving out
/// stations and the half that is nearest to the walls.
fn roomy_places(
    floor: &Floor,
    clearances: &[u32],
    drivable: Option<Vec<bool>>,
    area: f64,
    reach: f64,
    robot_width: f64,
) -> Vec<DVec2> {
    let taken: HashSet<u32> = (floor.stations.iter())
        .flat_map(|station| station.pixels.iter().copied())
        .collect();
    let robot_radius = (robot_width / floor.resolution / 2.0)
        .min(area.sqrt())
        .ceil() as u32;
    let mut clearance = ((area.sqrt() / 64.0) as u32).max(robot_radius).max(1);
    let mut places = loop {
        // Samples no further apart than their clearance have no wall between them.
        let stride = (clearance / 2).max(1);
        let [columns, rows] = [floor.width, floor.height].map(|side| side.div_ceil(stride));
        let pixel_of = |at: u32| (at / columns * floor.width + at % columns) * stride;
        let open: Vec<bool> = (0..columns * rows)
            .map(|at| pixel_of(at) as usize)
            .map(|pixel| {
                clearances[pixel] >= clearance * clearance
                    && drivable.as_ref().is_none_or(|drivable| drivable[pixel])
            })
            .collect();
        let found = regions(&open, columns, rows);
        let largest = found.largest();
        let size = largest.map_or(0, |label| found.sizes[label as usize]);
        // A smaller part is better than one joined by gaps too narrow for the robot, or so fine
        // that they are more likely those of a dashed line than aisles.
        let is_least = clearance == robot_radius || f64::from(clearance) <= area.sqrt() / 128.0;
        let share = if is_least { 0.25 } else { 0.5 };
        if clearance == 1 || f64::from(size * stride * stride) >= share * area {
            let joined =
                (0..columns * rows).filter(|&at| Some(found.labels[at as usize]) == largest);
            let untaken = joined.map(pixel_of).filter(|pixel| !taken.contains(pixel));
            break untaken.collect::<Vec<u32>>();
        }
        if let Some(drivable) = drivable.as_ref().filter(|_| clearance <= robot_radius) {
            // Narrower passages would lead to more floor, but not for this robot.
            let all = (0..)
                .zip(drivable)
                .filter(|(_, drivable)| **drivable)
                .map(|(pixel, _)| pixel);
            break all.filter(|pixel| !taken.contains(pixel)).collect();
        }
        let least = if clearance > robot_radius {
            robot_radius
        } else {
            1
        };
        clearance = (clearance / 2).max(least);
    };
    let mut sorted: Vec<u32> = places
        .iter()
        .map(|&pixel| clearances[pixel as usize])
        .collect();
    sorted.sort_unstable();
    // The corners of a station need more room than its sides.
    let ample = (2.0 * reach * reach) as u32;
    let enough = sorted
        .get(sorted.len() / 2)
        .map_or(0, |&median| median.min(ample));
    places.retain(|&pixel| clearances[pixel as usize] >= enough);
    let thinned = places.iter().step_by(places.len().div_ceil(PLACES).max(1));
    thinned
        .map(|pixel| DVec2::new((pixel % floor.width).into(), (pixel / floor.width).into()) + 0.5)
        .collect()
}

/// Up to `count` of the places, each central to an equal part of them (k-means), in an order in
/// which every other one is also well spread.
fn spread(places: &[DVec2], count: usize) -> Vec<DVec2> {
    let nearest = |to: DVec2, among: &[DVec2]| {
        (0..among.len()).min_by_key(|&index| among[index].distance_squared(to).to_bits())
    };
    let mut centres: Vec<DVec2> = places.first().copied().into_iter().collect();
    while centres.len() < count.min(places.len()) {
        let gap = |place: &&DVec2| {
            let gaps = centres
                .iter()
                .map(|centre| centre.distance_squared(**place));
            gaps.fold(f64::MAX, f64::min).to_bits()
        };
        centres.extend(places.iter().max_by_key(gap).copied());
    }
    for _ in 0..12 {
        let mut sums = vec![(DVec2::ZERO, 0.0); centres.len()];
        for &place in places {
            if let Some(index) = nearest(place, &centres) {
                sums[index] = (sums[index].0 + place, sums[index].1 + 1.0);
            }
        }
        for (centre, (sum, members)) in centres.iter_mut().zip(sums) {
            if members > 0.0 {
                *centre = sum / members;
            }
        }
    }
    // A walk to the nearest centre not yet visited puts neighbours next to each other.
    let mut walk = Vec::new();
    while let Some(next) = nearest(walk.last().copied().unwrap_or_default(), &centres) {
        walk.extend(nearest(centres.swap_remove(next), places).map(|index| places[index]));
    }
    walk
}
