//! Seeded floors of the kinds on which robots lock.

use swarmfloor_map::{Lane, Station, StationKind};

use super::super::topology::strong_components;
use super::*;

pub(super) type Shape = fn(&mut Random, u32) -> Floor;

pub(super) const SHAPES: [(&str, Shape); 6] = [
    ("tree", |random, size| grown(random, size, 0)),
    ("tree with loops", |random, size| grown(random, size, 8)),
    ("comb", comb),
    ("maze", maze),
    ("rooms", rooms),
    ("cycles", cycles),
];

pub(super) fn drawn(width: u32, height: u32, mut is_free: impl FnMut(u32, u32) -> bool) -> Floor {
    let cell = |index| match is_free(index % width, index / width) {
        true => Cell::Free,
        false => Cell::Wall,
    };
    Floor::new(width, height, 1.0, (0..width * height).map(cell).collect())
}

/// Cell by cell. One that would close a loop is added by a chance of `loops` in 200.
pub(super) fn grown(random: &mut Random, size: u32, loops: u32) -> Floor {
    let (width, height) = (3 + random.below(size), 2 + random.below(size));
    let first = (random.below(width), random.below(height));
    let mut floor = drawn(width, height, |x, y| (x, y) == first);
    for _ in 0..width * height * (8 + random.below(24)) {
        let [x, y] = [width, height].map(|side| i64::from(random.below(side)));
        let around = [[1, 0], [0, 1], [-1, 0], [0, -1]].into_iter();
        let joins = around
            .filter(|[dx, dy]| floor.is_free(x + dx, y + dy))
            .count();
        if joins == 1 || (joins > 1 && random.below(200) < loops) {
            floor.cells[(y * i64::from(width) + x) as usize] = Cell::Free;
        }
    }
    floor
}

fn comb(random: &mut Random, size: u32) -> Floor {
    let (spine, pitch) = (1 + random.below(2), 2 + random.below(2));
    let teeth: Vec<_> = (0..3 + random.below(size / 2))
        .map(|_| 1 + random.below(size))
        .collect();
    let width = (teeth.len() as u32 - 1) * pitch + 1;
    drawn(width, spine + size, |x, y| {
        y < spine || (x % pitch == 0 && y < spine + teeth[(x / pitch) as usize])
    })
}

/// A binary-tree maze, with a few walls knocked through.
fn maze(random: &mut Random, size: u32) -> Floor {
    let [across, down] = [0; 2].map(|_| 2 + random.below(size / 2 + 1));
    let doors: Vec<_> = (0..across * down).map(|_| random.below(13)).collect();
    drawn(2 * across - 1, 2 * down - 1, |x, y| {
        let door = doors[(y.div_ceil(2) * across + x.div_ceil(2)) as usize];
        match (x % 2, y % 2) {
            (0, 0) => true,
            (1, 0) => y == 0 || door % 2 == 0,
            (0, _) => x == 0 || door % 2 == 1 || door == 12,
            _ => false,
        }
    })
}

/// Each has one door, onto a corridor.
fn rooms(random: &mut Random, size: u32) -> Floor {
    let (side, corridor, neck) = (
        2 + random.below(2),
        1 + random.below(2),
        1 + random.below(3),
    );
    let doors: Vec<_> = (0..2 + random.below(size / 3))
        .map(|_| random.below(side))
        .collect();
    let width = doors.len() as u32 * (side + 1) - 1;
    drawn(width, corridor + neck + side, |x, y| {
        let (room, within) = (x / (side + 1), x % (side + 1));
        y < corridor || within == doors[room as usize] || (y >= corridor + neck && within < side)
    })
}

/// One-lane aisles round racks, at times with a spur.
fn cycles(random: &mut Random, size: u32) -> Floor {
    let (length, racks, spur) = (
        3 + random.below(2 * size),
        1 + random.below(3),
        random.below(3),
    );
    drawn(length + spur, 2 * racks + 1, |x, y| {
        y == 0 || (x < length && (y % 2 == 0 || x == 0 || x + 1 == length))
    })
}

/// Paints one-way lanes at random, but none that would leave a cell with no way back.
pub(super) fn paint_lanes(floor: &mut Floor, random: &mut Random) {
    let mut lanes = vec![Lane::Any; floor.cells.len()];
    let cells = shuffled_free_cells(floor, random);
    for &cell in &cells[..cells.len() / 2] {
        let lane = [Lane::East, Lane::South, Lane::West, Lane::North][random.below(4) as usize];
        lanes[cell as usize] = lane;
        floor.lanes = Some(lanes.clone());
        let components = strong_components(&Grid::new(floor, 0.0).unwrap(), [cell]);
        if cells.iter().any(|&cell| components[cell as usize] != 0) {
            lanes[cell as usize] = Lane::Any;
        }
    }
    floor.lanes = Some(lanes);
}

/// Makes every free cell both a pick-up and a drop-off.
pub(super) fn serve_everywhere(floor: &mut Floor) {
    let mut pixels = shuffled_free_cells(floor, &mut Random::new(0));
    pixels.sort_unstable();
    let station = |kind: StationKind| Station {
        name: kind.label().to_owned(),
        kind,
        pixels: pixels.clone(),
        service: Default::default(),
    };
    floor.stations = StationKind::ALL.map(station).into();
}
