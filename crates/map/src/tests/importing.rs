use super::*;
use crate::raster::{masks, regions, seeded};
use crate::survey::{Class, Survey};

#[test]
fn invert_and_crop_leave_what_remains_in_its_place() {
    let folder = Folder::new();
    let image = picture(&["....", ".#..", ".##.", "...."]);
    let path = folder.ros("map", &image, "resolution: 0.5\norigin: [3, 4, 0.7]");
    let whole = import(&path, &[]).floor;
    let crop = [
        ("crop_left", "1"),
        ("crop_bottom", "1"),
        ("crop_top", "1"),
        ("invert", "true"),
    ];
    let cropped = import(&path, &crop).floor;
    assert_eq!(text(&cropped), [".##", "..#"]);
    let before = whole.to_world(whole.pixel_centre(5));
    let after = cropped.to_world(cropped.pixel_centre(0));
    assert!((before[0] - after[0]).hypot(before[1] - after[1]) < 1e-12);
    assert!(refusal(&path, &[("crop_left", "2"), ("crop_right", "2")]).contains("leaves nothing"));
}

#[test]
fn cleaning_keeps_a_hollow_wall_and_drops_a_door_line_and_a_label() {
    let hollow_wall = [[20, 0, 1, 20], [23, 0, 1, 20]];
    let (door_line, label) = ([21, 20, 1, 20], [40, 10, 5, 5]);
    let image = drawing(60, 40, &[hollow_wall[0], hollow_wall[1], door_line, label]);
    let folder = Folder::new();
    let values = [
        ("remove_specks", "5"),
        ("close_gaps", "2"),
        ("drop_lines", "2"),
    ];
    let cleaned = import(&folder.image("plan.png", &image), &values).floor;
    let expected = import(
        &folder.image("clean.png", &drawing(60, 40, &[[20, 0, 4, 20]])),
        &[],
    );
    assert_eq!(text(&cleaned), text(&expected.floor));
}

#[test]
fn the_page_round_a_building_is_outside_but_the_floor_round_a_rack_is_not() {
    let folder = Folder::new();
    let outline = |at, side| {
        [
            [at, at, side, 1],
            [at, at, 1, side],
            [at + side, at, 1, side],
            [at, at + side, side + 1, 1],
        ]
    };
    let building = folder.image("building.png", &drawing(100, 100, &outline(20, 60)));
    let mut with_door = outline(20, 60);
    with_door[0] = [27, 20, 53, 1];
    let open = folder.image("open.png", &drawing(100, 100, &with_door));
    let rows: Vec<_> = (0..12).map(|row| [15, 15 + 6 * row, 70, 2]).collect();
    let aisles = folder.image("aisles.png", &drawing(100, 100, &rows));
    let rack = folder.image("rack.png", &drawing(100, 100, &outline(35, 30)));
    for (path, outside, page_is_free) in [
        (&building, "auto", false),
        (&building, "free", true),
        (&open, "auto", false),
        (&aisles, "auto", true),
        (&rack, "auto", true),
        (&rack, "blocked", false),
    ] {
        let floor = import(path, &[("outside", outside)]).floor;
        assert_eq!(
            (floor.is_free(0, 0), floor.is_free(50, 50)),
            (page_is_free, true)
        );
    }
}

#[test]
fn masks_are_placed_by_their_own_origin_and_resolution() {
    let folder = Folder::new();
    let plan = folder.ros("plan", &picture(&["#.....", "......"]), AT_ORIGIN);
    let keep_out = folder.ros(
        "zones",
        &picture(&["#."]),
        "resolution: 2\norigin: [-1, 0, 0]",
    );
    let greys = image::GrayImage::from_fn(6, 2, |x, _| {
        [[255, 0, 191, 127, 255, 255][x as usize]].into()
    });
    let speed = folder.image("speed.png", &greys.into());
    let masks = [
        ("keep_out_mask", keep_out.to_str().unwrap()),
        ("speed_mask", speed.to_str().unwrap()),
    ];
    let floor = import(&plan, &masks).floor;
    assert_eq!(text(&floor), ["#.....", "x....."]);
    assert_eq!(floor.speed.unwrap()[..6], [100, 100, 75, 50, 100, 100]);
    let limits = import(&plan, &[masks[1], ("speed_mask_gives", "limit")]).floor;
    assert_eq!(limits.speed.unwrap()[2], 25);

    let elsewhere = folder.ros("far", &picture(&["#"]), "resolution: 1\norigin: [50, 0, 0]");
    for (mask, cause) in [
        (elsewhere, "wholly outside"),
        (folder.path("far.png"), "must match"),
    ] {
        assert!(refusal(&plan, &[("keep_out_mask", mask.to_str().unwrap())]).contains(cause));
    }
}

#[test]
fn generated_stations_are_generous_spread_and_never_behind_a_crack() {
    // The right fifth is joined to the hall by a gap of two pixels.
    let image = drawing(500, 300, &[[400, 0, 4, 150], [400, 152, 4, 148]]);
    let floor = import(&Folder::new().image("plan.png", &image), &[]).floor;
    for kind in StationKind::ALL {
        let stations = floor.stations.iter().filter(|station| station.kind == kind);
        let across: Vec<f64> = stations
            .map(|station| floor.station_centre(station)[0])
            .collect();
        assert_eq!(across.len(), 4);
        assert!(
            across.iter().any(|&x| x < 9.0) && across.iter().any(|&x| x > 11.0),
            "{across:?}"
        );
        assert!(across.iter().all(|&x| x < 20.0), "{across:?}");
    }
    assert!(
        floor
            .stations
            .iter()
            .all(|station| station.pixels.len() > 1400)
    );
}

proptest::proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn a_floor_with_room_gets_both_kinds_in_its_largest_region((walls, width, height) in masks()) {
        let cells = walls.iter().map(|&wall| if wall { Cell::Wall } else { Cell::Free });
        let mut floor = Floor::new(width, height, 1.0, cells.collect());
        stations::add_missing(&mut floor, 3.0);
        let found = regions(&floor.free_mask(), width, height);
        let room = found.sizes.iter().any(|&size| size >= 2);
        assert_eq!(StationKind::ALL.into_iter().all(|kind| floor.has_station(kind)), room);
        let mut taken = std::collections::HashSet::new();
        for &pixel in floor.stations.iter().flat_map(|station| &station.pixels) {
            assert!(taken.insert(pixel) && Some(found.labels[pixel as usize]) == found.largest());
        }
    }
}

#[test]
fn the_survey_finds_the_door_that_is_too_narrow_and_who_is_behind_it() {
    // A door of 0.4 m in a wall, and a sealed box.
    let boxes = [
        [60, 0, 2, 26],
        [60, 34, 2, 26],
        [0, 10, 11, 1],
        [10, 0, 1, 10],
    ];
    let mut floor = import(
        &Folder::new().image("plan.png", &drawing(100, 60, &boxes)),
        &[],
    )
    .floor;
    floor.stations.clear();
    for (kind, x) in [
        (StationKind::PickUp, 1.0),
        (StationKind::DropOff, 2.0),
        (StationKind::DropOff, 4.0),
    ] {
        floor = floor
            .edited(&Edit::add_station(&floor, kind, [x, 1.0]))
            .unwrap();
    }
    let slim = Survey::new(&floor, crate::roadmap::Body::disc(0.4)).unwrap();
    assert_eq!((slim.warning(), slim.count(&[Class::TooNarrow])), (None, 0));
    assert_eq!(slim.count(&[Class::Unreachable]), 100);
    let wide = Survey::new(&floor, crate::roadmap::Body::disc(0.5)).unwrap();
    assert_eq!(wide.cut_off, ["drop-off 2"]);
    let colours = wide.picture(100);
    assert_eq!(colours[(90, 10)].0, Class::TooNarrow.colour());
    assert_eq!(colours[(30, 10)].0, Class::Free.colour());
    assert_eq!(wide.picture(30)[(15, 0)].0, Class::Wall.colour());
}

#[test]
fn built_in_plans_have_wide_passages_to_all_their_stations() {
    for plan in BUILT_IN {
        let floor = Plan::built_in(plan, &Progress::default())
            .unwrap()
            .floor(&settings(&[]), &Progress::default())
            .unwrap();
        let [width, height] = floor.size();
        let survey = Survey::new(
            &floor,
            crate::roadmap::Body::disc((width * height).sqrt() / 40.0),
        )
        .unwrap();
        assert_eq!(
            (survey.warning(), survey.count(&[Class::TooNarrow])),
            (None, 0),
            "{}",
            plan.name
        );
    }
}

#[test]
fn an_exported_ros_map_reads_back_with_its_masks() {
    let folder = Folder::new();
    let mut floor = Floor::from_text(&[&"#?x.".repeat(25)], 0.03);
    floor.origin = [-15.1, 2.5e-9, 0.3];
    floor.speed = Some((1..=100).collect());
    let written = export::ros_map(
        &floor,
        &folder.path("dock: #1.yaml"),
        &mut Default::default(),
    )
    .unwrap();
    let [keep_out, speed] = [1, 2].map(|index| written[index].to_str().unwrap());
    let mut read = import(
        &written[0],
        &[("keep_out_mask", keep_out), ("speed_mask", speed)],
    )
    .floor;
    read.stations.clear();
    assert_eq!(read, floor);

    let original = folder.file("scan.pgm", "the only copy");
    assert!(export::ros_map(&floor, &folder.path("scan.yaml"), &mut Default::default()).is_err());
    assert_eq!(std::fs::read(original).unwrap(), b"the only copy");
}

#[test]
fn a_speed_mask_takes_the_base_and_the_multiplier_of_nav2() {
    let folder = Folder::new();
    let plan = folder.image("plan.png", &picture(&["P...D", "#####"]));
    // Values of 0, 20, 50, 80 and 100.
    let greys = image::GrayImage::from_fn(5, 2, |x, _| [[255, 204, 127, 51, 0][x as usize]].into());
    let mask = folder.image("speed.png", &greys.into());
    for (base, multiplier, limits, warns) in [
        ("100", "-0.5", [100, 90, 75, 60, 50], false),
        ("10", "0.5", [100, 20, 35, 50, 60], false),
        ("auto", "2", [100, 40, 100, 100, 100], true),
    ] {
        let values = [
            ("speed_mask", mask.to_str().unwrap()),
            ("speed_mask_base", base),
            ("speed_mask_multiplier", multiplier),
        ];
        assert_eq!(import(&plan, &values).floor.speed.unwrap()[..5], limits);
        assert_eq!(warnings(&plan, &values).contains("no limit"), warns);
    }
}
