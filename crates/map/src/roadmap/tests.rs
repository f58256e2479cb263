use swarmfloor_base::random::Random;

use super::*;
use crate::{Station, StationKind};

const PIXEL: f64 = 0.05;

/// All wall, with boxes of floor cut out: left, top, right and bottom, in pixels.
fn carved(size: [u32; 2], rooms: &[[u32; 4]], stations: &[[u32; 4]]) -> Floor {
    let mut floor = Floor::new(
        size[0],
        size[1],
        PIXEL,
        vec![Cell::Wall; (size[0] * size[1]) as usize],
    );
    let pixels = |&[left, top, right, bottom]: &[u32; 4]| {
        (top..bottom).flat_map(move |y| (left..right).map(move |x| y * size[0] + x))
    };
    rooms
        .iter()
        .flat_map(pixels)
        .for_each(|pixel| floor.cells[pixel as usize] = Cell::Free);
    for (area, kind) in stations.iter().zip(StationKind::ALL.into_iter().cycle()) {
        floor.stations.push(Station::new(
            floor.unused_station_name(kind),
            kind,
            pixels(area).collect(),
        ));
    }
    floor
}

fn bodies() -> [Body; 4] {
    [
        Body::disc(0.5),
        Body::rectangle(0.6, 0.9),
        Body::rectangle(0.58, 0.8),
        Body::rectangle(0.82, 1.9),
    ]
}

/// Rooms in rows and columns, each with a station, joined by doors 1.3 robots wide at any place.
fn building(random: &mut Random, body: Body) -> Floor {
    let (door, pitch) = (
        (1.3 * body.width / PIXEL).ceil() as u32,
        (body.diameter / PIXEL).ceil() as u32,
    );
    let edges = |random: &mut Random| {
        let mut edges = vec![3];
        for _ in 0..1 + random.below(4) {
            edges.push(edges[edges.len() - 1] + 3 * pitch + random.below(4 * pitch));
        }
        edges
    };
    let (xs, ys) = (edges(random), edges(random));
    let (mut rooms, mut stations) = (Vec::new(), Vec::new());
    for (row, y) in ys.windows(2).enumerate() {
        for (column, x) in xs.windows(2).enumerate() {
            let room = [x[0], y[0], x[1] - 3, y[1] - 3];
            // A robot must be able to turn in front of a door.
            let mut place = |from: u32, to: u32| {
                from + (pitch - door.min(pitch)) / 2
                    + 1
                    + random.below(to - from - pitch.max(door) - 2)
            };
            let (across, down) = (place(room[0], room[2]), place(room[1], room[3]));
            rooms.push(room);
            rooms.extend((column > 0).then(|| [x[0] - 3, down, x[0], down + door]));
            rooms.extend((column == 0 && row > 0).then(|| [across, y[0] - 3, across + door, y[0]]));
            let [left, top] = [place(room[0], room[2]), place(room[1], room[3])];
            stations.push([left, top, left + 8, top + 8]);
        }
    }
    carved(
        [xs[xs.len() - 1] + 1, ys[ys.len() - 1] + 1],
        &rooms,
        &stations,
    )
}

/// Every node and every edge as a box, with the nodes that it belongs to.
fn boxes(roadmap: &Roadmap) -> Vec<(Vec<[f64; 2]>, [u32; 2])> {
    let mut boxes = Vec::new();
    for (index, node) in (0..).zip(&roadmap.nodes) {
        boxes.push((node.ports.to_vec(), [index; 2]));
        for way in (0..4).filter(|&way| node.links[way] != NO_NODE) {
            let other = &roadmap.nodes[node.links[way] as usize];
            assert_eq!(other.links[way ^ 2], index);
            assert_eq!(
                node.ports[way][1 - way % 2],
                other.ports[way ^ 2][1 - way % 2]
            );
            assert!(
                node.can_turn
                    || (node.links[(way + 1) % 4] == NO_NODE && node.ports == [node.ports[0]; 4])
            );
            boxes.extend((way < 2).then(|| {
                (
                    vec![node.ports[way], other.ports[way ^ 2]],
                    [index, node.links[way]],
                )
            }));
        }
    }
    boxes
}

fn assert_safe(roadmap: &Roadmap, body: Body) {
    let span = |points: &[[f64; 2]], axis: usize| {
        points.iter().fold([f64::MAX, f64::MIN], |[low, high], at| {
            [low.min(at[axis]), high.max(at[axis])]
        })
    };
    let boxes: Vec<_> = boxes(roadmap)
        .into_iter()
        .map(|(points, nodes)| ([span(&points, 0), span(&points, 1)], nodes))
        .collect();
    for (index, (a, of_a)) in boxes.iter().enumerate() {
        for (b, _) in boxes[..index]
            .iter()
            .filter(|(_, of_b)| !of_b.iter().any(|node| of_a.contains(node)))
        {
            let gap = |axis: usize| (a[axis][0] - b[axis][1]).max(b[axis][0] - a[axis][1]);
            assert!(gap(0).max(gap(1)) > body.diameter - 1e-6, "{a:?} {b:?}");
        }
    }
}

#[test]
fn every_door_of_a_building_is_passed_wherever_it_lies() {
    let mut missed = Vec::new();
    for seed in 0..120 {
        let body = bodies()[seed as usize % 4];
        let floor = building(&mut Random::new(seed), body);
        let roadmap = Roadmap::new(&floor, body).unwrap();
        assert_safe(&roadmap, body);
        missed.extend((!roadmap.cut_off().is_empty()).then_some(seed));
    }
    assert_eq!(missed, [0; 0]);
}

#[test]
fn a_shifted_plan_gets_the_same_roadmap() {
    for (seed, body) in (0..).zip(bodies()) {
        let floor = building(&mut Random::new(seed), body);
        let [right, down] = [7, 4];
        let width = floor.width + right;
        let moved = |pixel: u32| (pixel / floor.width + down) * width + pixel % floor.width + right;
        let mut shifted = Floor::new(
            width,
            floor.height + down,
            PIXEL,
            vec![Cell::Wall; (width * (floor.height + down)) as usize],
        );
        (0..)
            .zip(&floor.cells)
            .for_each(|(pixel, &cell)| shifted.cells[moved(pixel) as usize] = cell);
        shifted.stations.clone_from(&floor.stations);
        shifted
            .stations
            .iter_mut()
            .flat_map(|station| &mut station.pixels)
            .for_each(|pixel| *pixel = moved(*pixel));
        let [before, after] = [&floor, &shifted].map(|floor| Roadmap::new(floor, body).unwrap());
        let links = |roadmap: &Roadmap| {
            roadmap
                .nodes
                .iter()
                .map(|node| node.links)
                .collect::<Vec<_>>()
        };
        assert_eq!((links(&before), &before.bays), (links(&after), &after.bays));
    }
}

#[test]
fn a_station_at_the_end_of_a_narrow_dock_is_served_from_within() {
    let body = Body::rectangle(0.6, 0.9);
    for offset in 0..22 {
        let docks = [20, 57 + offset, 120].map(|x| [x, 80, x + 16, 150]);
        let stations = docks.map(|[left, _, right, _]| [left, 130, right, 150]);
        let floor = carved(
            [170, 155],
            &[&[[2, 2, 165, 80]][..], &docks].concat(),
            &stations,
        );
        let roadmap = Roadmap::new(&floor, body).unwrap();
        assert_safe(&roadmap, body);
        assert!(roadmap.cut_off().is_empty(), "{offset}");
        for (station, bays) in floor.stations.iter().zip(&roadmap.bays) {
            let bay = roadmap.nodes[bays[0] as usize];
            assert!(
                floor.is_on(station, bay.ports[0]) && !bay.can_turn,
                "{offset}"
            );
        }
    }
}

#[test]
fn a_refusal_names_the_gap_and_a_bend_too_tight_to_turn_in() {
    let stations = [[10, 10, 20, 20], [130, 60, 140, 70]];
    let halls = [[2, 2, 60, 80], [90, 2, 150, 80]];
    let explain = |passage: &[[u32; 4]], body: Body| {
        let floor = carved([155, 85], &[&halls[..], passage].concat(), &stations);
        assert_eq!(Roadmap::new(&floor, body).unwrap().cut_off().len(), 1);
        explain_gap(&floor, body, [&floor.stations[0], &floor.stations[1]])
    };
    let text = explain(&[[60, 30, 90, 40]], Body::disc(0.7));
    assert!(
        text.contains("narrows to about 0.50 m at x 3.0 m, y 2.5 m"),
        "{text}"
    );
    let bend = [[60, 10, 83, 26], [67, 10, 83, 70], [67, 54, 90, 70]];
    let text = explain(&bend, Body::rectangle(0.6, 0.9));
    assert!(
        text.contains("0.80 m") && text.contains("needs 1.08 m to turn"),
        "{text}"
    );
    assert!(explain(&[], Body::disc(0.5)).contains("no opening"));
}
