//! Floors made of rectangles.

use swarmfloor_map::{Cell, Floor, Station, StationKind};

/// Left, top, width and height in pixels.
pub(super) type Rect = [u32; 4];

pub(super) fn pixels(
    floor_width: u32,
    [left, top, width, height]: Rect,
) -> impl Iterator<Item = u32> {
    (top..top + height)
        .flat_map(move |row| (left..left + width).map(move |column| row * floor_width + column))
}

pub(crate) fn floor(
    [width, height]: [u32; 2],
    walls: &[Rect],
    pick_up: Rect,
    drop_off: Rect,
) -> Floor {
    let mut floor = Floor::new(
        width,
        height,
        0.05,
        vec![Cell::Free; (width * height) as usize],
    );
    for pixel in walls.iter().flat_map(|&wall| pixels(width, wall)) {
        floor.cells[pixel as usize] = Cell::Wall;
    }
    for (kind, area) in StationKind::ALL.into_iter().zip([pick_up, drop_off]) {
        let pixels = pixels(width, area)
            .filter(|&pixel| floor.cells[pixel as usize] == Cell::Free)
            .collect();
        floor.stations.push(Station {
            name: kind.label().to_owned(),
            kind,
            pixels,
            service: Default::default(),
        });
    }
    floor
}

/// Solid but for `rooms`.
pub(super) fn carved(size: [u32; 2], rooms: &[Rect], pick_up: Rect, drop_offs: &[Rect]) -> Floor {
    let mut plan = floor(size, &[], pick_up, drop_offs[0]);
    plan.cells.fill(Cell::Wall);
    for pixel in rooms.iter().flat_map(|&room| pixels(size[0], room)) {
        plan.cells[pixel as usize] = Cell::Free;
    }
    for (number, &area) in (2..).zip(&drop_offs[1..]) {
        plan.stations.push(Station {
            name: format!("Drop-off {number}"),
            pixels: pixels(size[0], area).collect(),
            ..plan.stations[1].clone()
        });
    }
    plan
}

/// Two halls joined by a corridor as long as a fifth of the floor.
pub(crate) fn two_halls([width, height]: [u32; 2], corridor: u32) -> Floor {
    let (left, length, top) = (width * 2 / 5, width / 5, (height - corridor) / 2);
    let walls = [
        [left, 0, length, top],
        [left, top + corridor, length, height - top - corridor],
    ];
    let station = |left| [left, height * 2 / 5, width / 20, height / 5];
    floor(
        [width, height],
        &walls,
        station(width / 20),
        station(width * 18 / 20),
    )
}
