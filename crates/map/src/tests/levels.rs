//! Levels from plans of their own, lifts, and Open-RMF buildings.

use super::*;
use crate::building::{LevelPlan, Lift};
use crate::edit::{Paint, Placed};
use crate::roadmap::Body;
use crate::survey::Survey;

const SAMPLE: &str = include_str!("../../../../tests/samples/hall.building.yaml");

fn building(text: &str, values: &[(&str, &str)]) -> Result<Floor> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("site.yaml");
    std::fs::write(&path, text).unwrap();
    load(&path, &settings(values), &Progress::default())
}

/// A station's level, and its centre in the map frame.
fn place(floor: &Floor, name: &str) -> (String, [f64; 2]) {
    let station = floor
        .stations
        .iter()
        .find(|it| it.name == name)
        .expect(name);
    let centre = floor.station_centre(station);
    let level = &floor.levels()[floor.level_at(centre)];
    (level.name.clone(), level.to_world(centre))
}

fn assert_near(found: [f64; 2], wanted: [f64; 2], slack: f64) {
    let miss = glam::DVec2::from(found).distance(wanted.into());
    assert!(miss <= slack, "{found:?}, not {wanted:?}");
}

fn lift(name: &str, area: [[f64; 2]; 2]) -> Edit {
    Edit::SetLift(Lift {
        name: name.into(),
        area: Some(area),
        ..Lift::default()
    })
}

fn cut_off(floor: &Floor) -> Vec<String> {
    Survey::new(floor, Body::disc(0.5)).unwrap().cut_off
}

/// The sample's upper level is drawn twice as large and a quarter turn round, with no measurement.
#[test]
fn fiducials_give_a_level_its_scale_its_turn_and_its_place() {
    let floor = building(SAMPLE, &[]).unwrap();
    for (level, extent) in [[6.0, 4.0], [4.0, 6.0]].into_iter().enumerate() {
        assert_near(
            Imported::of(floor.only_level(level)).walls_extent(),
            extent,
            0.1,
        );
    }
    for (name, level, at) in [
        ("shelf", "ground", [0.75, -0.75]),
        ("desk", "upper", [0.75, -0.75]),
        ("hoist on ground", "ground", [5.0, -1.0]),
        ("hoist on upper", "upper", [5.0, -1.0]),
    ] {
        let (found, centre) = place(&floor, name);
        assert_eq!(found, level);
        assert_near(centre, at, 0.03);
    }
    let kinds = floor.stations.iter().map(|station| station.kind.label());
    assert_eq!(
        Vec::from_iter(kinds),
        ["pick-up", "charger", "parking", "drop-off", "lift", "lift"]
    );
    assert!(cut_off(&floor).is_empty() && floor.generated_stations().is_empty());
}

#[test]
fn a_level_that_is_drawn_askew_is_squared_and_keeps_its_place() {
    for degrees in [5f64, 20.0, -40.0] {
        let turn = glam::DVec2::from_angle(degrees.to_radians());
        let corners = [
            [0.0, 0.0],
            [30.0, 0.0],
            [30.0, 20.0],
            [0.0, 20.0],
            [4.0, 5.0],
        ];
        let [a, b, c, d, shelf] = corners.map(|at| turn.rotate(at.into()).to_array());
        let vertices = [a, b, c, d]
            .map(|[x, y]| format!("[{x}, {y}, 0, '']"))
            .join(", ");
        let text = format!(
            "coordinate_system: cartesian_meters\nlevels:\n  L1:\n    \
             vertices: [{vertices}, [{}, {}, 0, shelf, {{pickup_dispenser: [1, d]}}]]\n    \
             walls: [[0, 1, {{}}], [1, 2, {{}}], [2, 3, {{}}], [3, 0, {{}}]]\n",
            shelf[0], shelf[1]
        );
        let floor = building(&text, &[]).unwrap();
        assert_near(place(&floor, "shelf").1, shelf, 0.05);
        assert_near(Imported::of(floor).walls_extent(), [30.0, 20.0], 0.15);
    }
}

#[test]
fn a_building_has_its_doors_holes_and_one_way_lanes_and_names_what_it_leaves_out() {
    let floor = building(SAMPLE, &[]).unwrap();
    let pixel = |level: usize, at| {
        floor
            .pixel_at(floor.levels()[level].from_world(at))
            .unwrap()
    };
    for (level, at, cell) in [
        (0, [3.0, -0.5], Cell::Wall),
        (0, [3.0, -2.0], Cell::Free),
        (0, [4.3, -1.0], Cell::Wall),
        (0, [5.0, -1.6], Cell::Free),
        (1, [4.3, -1.0], Cell::Wall),
        (1, [5.0, -1.6], Cell::Free),
        (1, [0.4, -3.2], Cell::Unknown),
    ] {
        assert_eq!(floor.cells[pixel(level, at)], cell, "{level} {at:?}");
    }
    let lanes = floor.lanes.as_ref().unwrap();
    assert_eq!(
        [2.0, 0.75].map(|x| lanes[pixel(0, [x, -2.0])]),
        [Lane::South, Lane::Any]
    );
    let said = floor.provenance.warnings.join("\n");
    for part in [
        "furniture (1)",
        "images (1)",
        "speed limits (1)",
        "doors (1)",
    ] {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn a_damaged_building_is_refused_with_its_cause() {
    for (from, to, cause) in [
        (
            "[6, 7, {}]",
            "[6, 70, {}]",
            "level ground: item 6 of walls: it names vertex 70",
        ),
        (
            "[120, 0, 0,",
            "[wide, 0, 0,",
            "item 2 of vertices: x has \"wide\"",
        ),
        ("[3, 6]", "[3, 0]", "measurement 1"),
        ("[3, 6]", "[3, 6e8]", "check the measurements"),
        ("reference_image", "polar", "coordinate_system"),
        (
            "ground: [front]",
            "ground: [back]",
            "lift hoist: it has no door named back",
        ),
        ("upper: [front]", "roof: [front]", "no level named \"roof\""),
        ("width: 1.4", "width: .nan", "lift hoist: width"),
        ("name: hall", "name: [hall", "line"),
    ] {
        assert!(SAMPLE.contains(from), "{from}");
        let said = format!(
            "{:#}",
            building(&SAMPLE.replace(from, to), &[]).unwrap_err()
        );
        assert!(said.contains("site.yaml") && said.contains(cause), "{said}");
    }
    let said = format!(
        "{:#}",
        building(SAMPLE, &[("resolution", "0.0001")]).unwrap_err()
    );
    assert!(said.contains("too large"), "{said}");
}

#[test]
fn any_number_in_a_building_gives_a_floor_or_a_refusal() {
    const NUMBERS: [&str; 8] = ["0", "-1", "1", "3", "1e-300", "-1e9", "1e308", "255"];
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let parts = SAMPLE
            .as_bytes()
            .chunk_by(|a, b| is_numeric(a) == is_numeric(b));
        let changed =
            parts.flat_map(
                |part| match part[0].is_ascii_digit() && random.u8(..40) == 0 {
                    true => NUMBERS[random.usize(..NUMBERS.len())].as_bytes(),
                    false => part,
                },
            );
        let text = String::from_utf8(changed.copied().collect()).unwrap();
        if let Err(error) = building(&text, &[("resolution", "0.1")]) {
            assert!(
                !format!("{error:#}").contains("the reader fails on"),
                "{text}"
            );
        }
    }
}

#[test]
fn degrees_become_metres_and_lanes_alone_become_roads() {
    // At 60° north a degree is 55,800 m to the east and 111,412 m to the north.
    let text = "coordinate_system: wgs84\nlevels:\n  yard:\n    vertices:\n      \
        - [10, 60, 0, a]\n      - [10.001, 60, 0, b]\n      - [10.001, 60.0002, 0, c]\n    \
        lanes:\n      - [0, 1, {bidirectional: [4, true]}]\n      - [1, 2, {bidirectional: [4, true]}]\n";
    let floor = building(text, &[]).unwrap();
    assert_near(place(&floor, "c").1, [55.800, 22.282], 0.05);
    assert!(cut_off(&floor).is_empty());
    let said = floor.provenance.warnings.join("\n");
    assert!(
        said.contains("roads 3 m wide") && said.contains("waypoints (3)"),
        "{said}"
    );
}

/// A ground floor with a pick-up, and a level with a drop-off that is drawn twice as finely.
fn two_plans(folder: &TempDir) -> (Floor, LevelPlan) {
    let [ground, upper] = ["ground.png", "upper.png"].map(|name| folder.path().join(name));
    picture(&["......", "P.....", "......"])
        .save(&ground)
        .unwrap();
    picture(&["DD.#....", "DD......", "........", "........"])
        .save(&upper)
        .unwrap();
    let values = settings(&[
        ("resolution", "1"),
        ("station_colours", "on"),
        ("outside", "free"),
    ]);
    let level = LevelPlan {
        name: "up".into(),
        plan: Some(upper),
        import: vec![(
            settings::RESOLUTION,
            swarmfloor_base::params::Value::Number(0.5),
        )],
        shift: [2.0, 0.0],
    };
    (load(&ground, &values, &Progress::default()).unwrap(), level)
}

#[test]
fn a_level_takes_the_first_one_s_pixels_and_a_lift_joins_them_at_one_spot() {
    let folder = TempDir::new().unwrap();
    let (ground, level) = two_plans(&folder);
    let floor = ground.edited(&Edit::AddLevel(level)).unwrap();
    assert_eq!(
        text(&floor),
        ["......???????", "......???.#..", "......???...."]
    );
    assert_eq!(place(&floor, "up drop-off 1"), ("up".into(), [2.5, 1.5]));
    assert!(floor.generated_stations().is_empty());
    let warning = Survey::new(&floor, Body::disc(0.5))
        .unwrap()
        .warning()
        .unwrap();
    assert!(
        warning.contains("no lift goes from level 1 to level up"),
        "{warning}"
    );

    let joined = floor.edited(&lift("a", [[5.0, 0.0], [6.0, 1.0]])).unwrap();
    assert_eq!(place(&joined, "a on up"), ("up".into(), [5.5, 0.5]));
    assert!(cut_off(&joined).is_empty());
    let erase = Edit::Rectangle {
        paint: Paint::Erase,
        from: [0.0; 2],
        to: [99.0; 2],
    };
    assert_eq!(
        text(&joined.edited(&erase).unwrap())[..2],
        ["......???????", "......???...."]
    );

    let wall = Edit::Rectangle {
        paint: Paint::Wall,
        from: [12.0, 0.0],
        to: [13.0, 1.0],
    };
    let named = |name: &str| Edit::RemoveStation { name: name.into() };
    for (edit, cause) in [
        (lift("b", [[0.0, 0.0], [1.0, 1.0]]), "on two levels"),
        (lift("b", [[4.0, 0.0], [6.0, 1.0]]), "overlaps a"),
        (
            lift("b", [[2.0, 1.0], [3.0, 2.0]]),
            "cover all of up drop-off 1",
        ),
        (wall.on_its_level(&joined), "lift \"a\""),
        (named("a on up"), "a lift's cabin"),
    ] {
        let said = format!("{:#}", joined.edited(&edit).unwrap_err());
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn edits_and_stations_stay_on_their_level_when_a_lower_one_is_cropped() {
    let folder = TempDir::new().unwrap();
    let (ground, level) = two_plans(&folder);
    let level = Edit::AddLevel(level);
    let floor = ground.edited(&level).unwrap();
    let wall = Edit::Rectangle {
        paint: Paint::Wall,
        from: [12.0, 0.0],
        to: [13.0, 1.0],
    };
    let stations = floor
        .stations
        .iter()
        .map(|station| Placed::of(station, &floor));
    let edits = [
        level,
        wall.on_its_level(&floor),
        Edit::SetStations(stations.collect()),
    ];
    let values = settings(&[
        ("resolution", "1"),
        ("crop_right", "2"),
        ("station_colours", "on"),
        ("outside", "free"),
    ]);
    let cropped = load(
        &folder.path().join("ground.png"),
        &values,
        &Progress::default(),
    );
    let cropped = cropped
        .unwrap()
        .replayed(&edits, &Progress::default())
        .unwrap();
    assert_eq!(text(&cropped.only_level(1)), [".#..", "...#"]);
    assert_eq!(
        place(&cropped, "up drop-off 1"),
        place(&floor, "up drop-off 1")
    );
}
