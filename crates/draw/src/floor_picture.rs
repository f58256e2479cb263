//! A floor as the codes that its shader paints, at its own size and at each half of that.

use rayon::prelude::*;
use swarmfloor_map::raster::{Regions, regions};
use swarmfloor_map::{Cell, FULL_SPEED, Floor, StationKind};

/// The top three bits of a code. Where pixels merge the highest wins, so thin walls stay in view.
#[derive(Clone, Copy)]
enum Surface {
    Free,
    /// Free, but cut off from every station, as the inside of a rack is.
    Pocket,
    Unknown,
    KeepOut,
    Wall,
    PickUp,
    DropOff,
    /// A charger, a parking place or a lift.
    Standby,
}

pub(crate) const SURFACE_SHIFT: u8 = 5;
/// Under the surface come two bits of slowness, and then the lane.
const SLOWNESS_SHIFT: u8 = 3;
/// In place of a lane.
const UNDER_SHELVES: u8 = 5;
const CHARGER: u8 = 6;
const LIFT: u8 = 7;

/// A floor at one scale.
pub struct Level {
    /// In texels.
    pub width: usize,
    /// In texels.
    pub height: usize,
    /// Row-major from the top left.
    pub codes: Vec<u8>,
}

/// From the floor's own size down to one that any canvas holds.
pub fn levels(floor: &Floor) -> Vec<Level> {
    let full = Level {
        width: floor.width as usize,
        height: floor.height as usize,
        codes: codes(floor),
    };
    std::iter::successors(Some(full), |level| {
        (level.width.max(level.height) > 128).then(|| level.halved())
    })
    .collect()
}

fn codes(floor: &Floor) -> Vec<u8> {
    let regions = regions(&floor.free_mask(), floor.width, floor.height);
    let mut worked = vec![floor.stations.is_empty(); regions.sizes.len()];
    let stations = floor.stations.iter().flat_map(|station| &station.pixels);
    let labels = stations
        .map(|&pixel| regions.labels[pixel as usize])
        .chain(regions.largest());
    labels
        .filter(|&label| label != Regions::NONE)
        .for_each(|label| worked[label as usize] = true);

    let code = |(pixel, cell): (usize, &Cell)| {
        let surface = match cell {
            Cell::Free if worked[regions.labels[pixel] as usize] => Surface::Free,
            Cell::Free => Surface::Pocket,
            Cell::Unknown => Surface::Unknown,
            Cell::KeepOut => Surface::KeepOut,
            Cell::Wall => Surface::Wall,
        };
        let lost_speed = floor
            .speed
            .as_ref()
            .map_or(0, |speed| FULL_SPEED.saturating_sub(speed[pixel]));
        let lane = floor.lanes.as_ref().map_or(0, |lanes| lanes[pixel] as u8);
        let is_shelved = floor.empty_only.as_ref().is_some_and(|zone| zone[pixel]);
        let lane = if lane == 0 && is_shelved {
            UNDER_SHELVES
        } else {
            lane
        };
        (surface as u8) << SURFACE_SHIFT | lost_speed.div_ceil(34) << SLOWNESS_SHIFT | lane
    };
    let mut codes: Vec<u8> = floor.cells.par_iter().enumerate().map(code).collect();
    for station in &floor.stations {
        let surface = match station.kind {
            StationKind::PickUp => Surface::PickUp,
            StationKind::DropOff => Surface::DropOff,
            StationKind::Charger | StationKind::Parking | StationKind::Lift => Surface::Standby,
        };
        let mark = match station.kind {
            StationKind::Charger => Some(CHARGER),
            StationKind::Lift => Some(LIFT),
            _ => None,
        };
        for &pixel in &station.pixels {
            let code = &mut codes[pixel as usize];
            *code = *code % (1 << SURFACE_SHIFT) + ((surface as u8) << SURFACE_SHIFT);
            if let Some(mark) = mark {
                *code = *code >> SLOWNESS_SHIFT << SLOWNESS_SHIFT | mark;
            }
        }
    }
    codes
}

impl Level {
    fn halved(&self) -> Self {
        let (width, height) = (self.width.div_ceil(2), self.height.div_ceil(2));
        let mut codes = vec![0; width * height];
        let pairs = self.codes.par_chunks(2 * self.width);
        codes
            .par_chunks_mut(width)
            .zip(pairs)
            .for_each(|(merged, rows)| {
                for row in rows.chunks(self.width) {
                    for (merged, pair) in merged.iter_mut().zip(row.chunks(2)) {
                        *merged = pair[0].max(pair[pair.len() - 1]).max(*merged);
                    }
                }
            });
        Self {
            width,
            height,
            codes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sealed_room_is_told_from_the_floor() {
        let floor = Floor::from_text(&["P.#.#?xD"], 1.0);
        let surfaces: Vec<u8> = codes(&floor)
            .iter()
            .map(|code| code >> SURFACE_SHIFT)
            .collect();
        assert_eq!(surfaces, [5, 0, 4, 1, 4, 2, 3, 6]);
    }

    #[test]
    fn a_wall_one_pixel_thick_shows_at_every_size() {
        let row = format!("{}#{}", ".".repeat(700), ".".repeat(300));
        let levels = levels(&Floor::from_text(&[&row, &row, &row], 1.0));
        assert_eq!(levels.len(), 4);
        for (halvings, level) in levels.iter().enumerate() {
            let walls = level
                .codes
                .iter()
                .enumerate()
                .filter(|(_, code)| *code >> SURFACE_SHIFT == Surface::Wall as u8);
            let columns: Vec<usize> = walls.map(|(index, _)| index % level.width).collect();
            assert_eq!(columns, vec![700 >> halvings; level.height]);
        }
    }
}
