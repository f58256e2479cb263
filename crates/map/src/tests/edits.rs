use glam::DVec2;
use proptest::prelude::*;

use super::*;
use crate::edit::{Paint, Racks};
use crate::raster::{regions, seeded};

fn hall() -> Floor {
    let mut rows = vec!["............"; 8];
    rows[0] = "PP........DD";
    Floor::from_text(&rows, 1.0)
}

fn rectangle(paint: Paint, from: [f64; 2], to: [f64; 2]) -> Edit {
    Edit::Rectangle { paint, from, to }
}

#[test]
fn each_paint_changes_only_its_own_layer() {
    let mut floor = Floor::from_text(&["P#?x..D"], 1.0);
    let mut paint = |paint| {
        floor = floor
            .edited(&rectangle(paint, [5.0, 1.0], [1.0, 0.0]))
            .unwrap();
        (
            text(&floor).remove(0),
            floor.speed.clone(),
            floor.lanes.clone().map(|lanes| lanes[4]),
        )
    };
    let (slow, full) = (
        Some(vec![100, 40, 40, 40, 40, 100, 100]),
        Some(vec![100; 7]),
    );
    assert_eq!(paint(Paint::KeepOut), (".#?xx..".into(), None, None));
    assert_eq!(
        paint(Paint::Slow(40)),
        (".#?xx..".into(), slow.clone(), None)
    );
    assert_eq!(
        paint(Paint::OneWay(Lane::West)),
        (".#?xx..".into(), slow, Some(Lane::West))
    );
    assert_eq!(
        paint(Paint::ClearZones),
        (".#?....".into(), full, Some(Lane::Any))
    );
    assert_eq!(paint(Paint::Erase).0, ".......");
    assert_eq!(paint(Paint::Wall).0, ".####..");
}

#[test]
fn racks_stand_in_rows_with_aisles_between_them() {
    let racks = Racks {
        from: [1.0, 1.0],
        to: [11.0, 6.5],
        vertical: false,
        depth: 2.0,
        aisle: 1.0,
        length: 6.0,
    };
    let (rack, aisle) = (".######.###.", "............");
    let floor = hall().edited(&Edit::Racks(racks)).unwrap();
    assert_eq!(
        text(&floor),
        [aisle, aisle, rack, rack, aisle, rack, rack, aisle]
    );
    let upright = hall()
        .edited(&Edit::Racks(Racks {
            vertical: true,
            ..racks
        }))
        .unwrap();
    assert_eq!(text(&upright)[3], ".##.##.##...");
}

#[test]
fn a_moved_station_keeps_its_area_and_stays_on_one_side_of_a_wall() {
    let walled = hall()
        .edited(&rectangle(Paint::Wall, [6.0, 0.0], [7.0, 8.0]))
        .unwrap();
    let name = "Dock A".to_owned();
    let add = Edit::AddStation {
        name: name.clone(),
        kind: StationKind::DropOff,
        at: [2.0, 3.0],
        size: [2.0, 4.0],
    };
    let added = walled.edited(&add).unwrap();
    assert_eq!(
        added.station_bounds(&added.stations[2]),
        [[1.0, 1.0], [3.0, 5.0]]
    );
    let moved = |to| {
        added
            .edited(&Edit::MoveStation {
                name: name.clone(),
                to,
            })
            .unwrap()
    };
    let open = moved([9.0, 4.0]);
    assert_eq!(
        open.station_bounds(&open.stations[2]),
        [[8.0, 2.0], [10.0, 6.0]]
    );
    let squeezed = moved([5.7, 4.0]).stations.remove(2).pixels;
    assert!(squeezed.len() == 8 && squeezed.iter().all(|pixel| pixel % 12 < 6));
}

#[test]
fn an_impossible_edit_says_why() {
    let name = "pick-up 1".to_owned();
    let tiny = Racks {
        from: [0.0; 2],
        to: [9.0; 2],
        vertical: false,
        depth: 1e-6,
        aisle: 1e-6,
        length: 1.0,
    };
    for (edit, cause) in [
        (rectangle(Paint::Wall, [0.0, 0.0], [3.0, 8.0]), "no pick-up"),
        (Edit::RemoveStation { name: name.clone() }, "no pick-up"),
        (
            Edit::RemoveStation {
                name: "gate".into(),
            },
            "no station named \"gate\"",
        ),
        (
            Edit::MoveStation {
                name: name.clone(),
                to: [-50.0, 90.0],
            },
            "no free floor",
        ),
        (
            Edit::RenameStation {
                name,
                to: "drop-off 1".into(),
            },
            "already",
        ),
        (rectangle(Paint::Slow(0), [0.0; 2], [1.0; 2]), "1 to 100"),
        (
            rectangle(Paint::Wall, [f64::NAN; 2], [1.0; 2]),
            "not on any floor",
        ),
        (Edit::Racks(tiny), "limit"),
    ] {
        let message = hall().edited(&edit).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn a_line_covers_the_pixels_within_half_its_width(
        points in prop::collection::vec([-5.0..25.0, -5.0..25.0], 1..4),
        width in 1.5..6.0,
    ) {
        let empty = Floor::new(20, 20, 1.0, vec![Cell::Free; 400]);
        let line = Edit::Line { paint: Paint::Wall, points: points.clone(), width };
        let floor = empty.edited(&line).unwrap();
        for (pixel, cell) in (0..).zip(&floor.cells) {
            let centre = DVec2::from(floor.pixel_centre(pixel));
            let near = (0..points.len()).any(|index| {
                let [a, b] = [index.saturating_sub(1), index].map(|end| DVec2::from(points[end]));
                let part = (centre - a).dot(b - a) / (b - a).length_squared().max(1e-30);
                a.lerp(b, part.clamp(0.0, 1.0)).distance(centre) < width / 2.0
            });
            assert_eq!(*cell == Cell::Wall, near);
        }
    }

    #[test]
    fn the_thinnest_wall_has_no_holes(left in 3.0..17.0, right in 3.0..17.0) {
        let points = vec![[0.0, left], [20.0, right]];
        let line = Edit::Line { paint: Paint::Wall, points, width: 1e-3 };
        let floor = Floor::new(20, 20, 1.0, vec![Cell::Free; 400]).edited(&line).unwrap();
        assert_eq!(regions(&floor.free_mask(), 20, 20).sizes.len(), 2);
    }
}
