//! Where stations end up, on generated buildings with margins, doors, frames and legends.

use image::{Rgb, RgbImage};
use swarmfloor_base::random::Random;

use super::*;
use crate::survey::Survey;

const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];
const GREEN: [u8; 3] = [0, 255, 0];
const RED: [u8; 3] = [255, 0, 0];

/// Left, top, width and height.
type Rectangle = [u32; 4];

struct Sheet(RgbImage);

impl Sheet {
    fn new(width: u32, height: u32) -> Self {
        Self(RgbImage::from_pixel(width, height, Rgb(WHITE)))
    }

    fn fill(&mut self, [left, top, width, height]: Rectangle, colour: [u8; 3]) {
        for (x, y) in (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y))) {
            self.0.put_pixel(x, y, Rgb(colour));
        }
    }

    fn outline(&mut self, whole @ [left, top, width, height]: Rectangle, wall: u32) {
        self.fill(whole, BLACK);
        self.fill(
            [left + wall, top + wall, width - 2 * wall, height - 2 * wall],
            WHITE,
        );
    }

    fn save(&self, folder: &Folder) -> PathBuf {
        folder.image("sheet.png", &self.0.clone().into())
    }
}

fn is_within(floor: &Floor, station: &Station, [left, top, width, height]: Rectangle) -> bool {
    let inside = |pixel: &u32| {
        (left..left + width).contains(&(pixel % floor.width))
            && (top..top + height).contains(&(pixel / floor.width))
    };
    station.pixels.iter().all(inside)
}

#[track_caller]
fn assert_furnished(floor: &Floor, building: Rectangle, case: impl std::fmt::Debug) {
    assert_eq!(floor.generated_stations().len(), 8, "{case:?}");
    assert!(
        floor
            .stations
            .iter()
            .all(|station| is_within(floor, station, building)),
        "{case:?}"
    );
    assert_eq!(
        Survey::new(floor, crate::roadmap::Body::disc(0.5))
            .unwrap()
            .warning(),
        None,
        "{case:?}"
    );
}

#[test]
fn stations_are_inside_whatever_the_margin_the_doors_and_the_format() {
    let (folder, mut random) = (Folder::new(), Random::new(16));
    for case in 0..24 {
        let [width, height] = [130 + random.below(90), 100 + random.below(70)];
        let margins = [(); 4].map(|()| 1 + random.below([6, 60, 330][case % 3]));
        let building @ [left, top, ..] = [margins[0], margins[1], width, height];
        let mut sheet = Sheet::new(left + width + margins[2], top + height + margins[3]);
        sheet.outline(building, 3);
        sheet.fill([left + 40, top + 40, 50, 8], BLACK);
        for door in [
            [left + 20, top, 1 + random.below(20), 3],
            [left, top + 60, 3, 1 + random.below(20)],
        ] {
            if random.below(2) == 0 {
                sheet.fill(door, WHITE);
            }
        }
        if margins[3] > 30 {
            // A title.
            (0..9).for_each(|letter| {
                sheet.fill(
                    [2 + 9 * letter, top + height + margins[3] - 12, 5, 8],
                    BLACK,
                )
            });
        }
        let path = match case / 3 % 2 {
            0 => sheet.save(&folder),
            _ => folder.ros(
                "map",
                &sheet.0.into(),
                "resolution: 0.05\norigin: [0, 0, 0]",
            ),
        };
        assert_furnished(
            &import(&path, &[]).floor,
            building,
            (case, building, margins),
        );
    }
}

#[test]
fn the_notch_of_a_closely_cropped_building_is_outside() {
    let mut sheet = Sheet::new(300, 300);
    sheet.fill([0, 0, 100, 300], BLACK);
    sheet.fill([0, 200, 300, 100], BLACK);
    sheet.fill([3, 3, 94, 294], WHITE);
    sheet.fill([3, 203, 294, 94], WHITE);
    let floor = import(&sheet.save(&Folder::new()), &[]).floor;
    let is_in_a_wing = |station| {
        [[0, 0, 100, 300], [0, 200, 300, 100]]
            .into_iter()
            .any(|wing| is_within(&floor, station, wing))
    };
    assert!(
        !floor.is_free(250, 50)
            && floor
                .stations
                .iter()
                .filter(|station| is_in_a_wing(station))
                .count()
                >= 7
    );
}

#[test]
fn a_sheets_frame_is_passed_over_or_else_named() {
    let (folder, building) = (Folder::new(), [60, 50, 200, 140]);
    for (frame, margin) in [(1, 0), (1, 8), (4, 8)] {
        let mut sheet = Sheet::new(480, 340);
        sheet.outline([margin, margin, 480 - 2 * margin, 340 - 2 * margin], frame);
        sheet.outline(building, 4);
        sheet.fill([100, 50, 14, 4], WHITE);
        let path = sheet.save(&folder);
        if frame == 1 {
            assert_furnished(&import(&path, &[]).floor, building, margin);
        } else {
            assert!(warnings(&path, &[]).contains("crop 60, 50, 220 and 150 more pixels"));
        }
    }
}

#[test]
fn a_plan_with_no_outer_wall_says_that_it_cannot_tell() {
    let racks: Vec<_> = (0..5).map(|row| [40, 30 + 40 * row, 200, 12]).collect();
    let path = Folder::new();
    let path = &path.image("racks.png", &drawing(280, 240, &racks));
    assert!(warnings(path, &[]).contains("outside=blocked"));
    assert_eq!(warnings(path, &[("outside", "free")]), "");
}

#[test]
fn no_station_is_generated_behind_a_door_that_is_too_narrow() {
    let (folder, mut random) = (Folder::new(), Random::new(5));
    for rooms in 2..9 {
        let mut sheet = Sheet::new(70 * rooms + 3, 130);
        for room in 0..rooms {
            sheet.outline([70 * room, 0, 73, 130], 3);
        }
        for room in 1..rooms {
            sheet.fill(
                [70 * room, 20 + random.below(80), 3, 2 + random.below(10)],
                WHITE,
            );
        }
        assert_furnished(
            &import(&sheet.save(&folder), &[]).floor,
            [0, 0, 70 * rooms, 130],
            rooms,
        );
    }
}

#[test]
fn a_robot_that_is_shut_out_of_most_of_the_floor_is_named() {
    let mut sheet = Sheet::new(403, 130);
    (0..4).for_each(|room| sheet.outline([100 * room, 0, 103, 130], 3));
    (1..4).for_each(|room| sheet.fill([100 * room, 60, 3, 6], WHITE));
    let folder = Folder::new();
    assert!(warnings(&sheet.save(&folder), &[]).contains("only 25% of the floor"));
    assert_eq!(
        warnings(&sheet.save(&folder), &[("robot_width", "0.2")]),
        ""
    );
}

#[test]
fn a_legend_is_no_station_boxed_or_not_and_with_the_door_open_or_shut() {
    let (folder, building) = (Folder::new(), [10, 10, 280, 180]);
    for case in 0..8 {
        let [is_boxed, is_open, has_own] = [1, 2, 4].map(|bit| case & bit > 0);
        let mut sheet = Sheet::new(400, 200);
        sheet.outline(building, 3);
        for (top, colour) in [(60, GREEN), (100, RED)] {
            sheet.outline([330, top, 22, 22], u32::from(is_boxed));
            sheet.fill([331, top + 1, 20, 20], colour);
            if has_own {
                sheet.fill([top, top, 20, 20], colour);
            }
        }
        sheet.fill([287, 80, 3, 14], if is_open { WHITE } else { BLACK });
        let path = sheet.save(&folder);
        let floor = import(&path, &[]).floor;
        assert_eq!(floor.stations.len(), if has_own { 2 } else { 8 }, "{case}");
        assert!(
            floor
                .stations
                .iter()
                .all(|station| is_within(&floor, station, building)),
            "{case}"
        );
        assert!(warnings(&path, &[]).contains("2 green or red areas are ignored as a legend"));
        assert_eq!(
            import(&path, &[("station_colours", "on")])
                .floor
                .stations
                .len(),
            if has_own { 4 } else { 2 }
        );
    }
}

#[test]
fn coloured_lines_and_letters_are_no_stations_and_colours_can_be_turned_off() {
    let mut sheet = Sheet::new(300, 200);
    sheet.outline([0, 0, 300, 200], 3);
    // An escape route, the word "LIT", and two real stations, of which one is a strip.
    for stroke in [[20, 20, 200, 2], [218, 20, 2, 60]] {
        sheet.fill(stroke, GREEN);
    }
    for stroke in [
        [50, 50, 2, 12],
        [50, 60, 8, 2],
        [62, 50, 2, 12],
        [68, 50, 10, 2],
        [72, 50, 2, 12],
    ] {
        sheet.fill(stroke, RED);
    }
    sheet.fill([3, 100, 6, 60], GREEN);
    sheet.fill([250, 150, 20, 20], RED);
    let folder = Folder::new();
    let path = sheet.save(&folder);
    let floor = import(&path, &[]).floor;
    let found: Vec<_> = floor
        .stations
        .iter()
        .map(|station| (station.name.as_str(), station.pixels.len()))
        .collect();
    assert_eq!(found, [("pick-up 1", 360), ("drop-off 1", 400)]);
    assert!(warnings(&path, &[]).contains("4 green or red areas are ignored as lines"));
    let plain = import(&path, &[("station_colours", "off")]).floor;
    assert_eq!(
        (plain.generated_stations().len(), plain.is_free(260, 160)),
        (8, false)
    );
}

#[test]
fn the_stations_of_a_yard_or_of_an_open_floor_stay() {
    let folder = Folder::new();
    for pick_up in [[150, 100, 20, 20], [10, 10, 20, 20]] {
        let mut sheet = Sheet::new(400, 260);
        sheet.outline([70, 40, 240, 170], 3);
        sheet.fill([307, 80, 3, 14], WHITE);
        sheet.fill(pick_up, GREEN);
        sheet.fill([360, 220, 20, 20], RED);
        let floor = import(&sheet.save(&folder), &[]).floor;
        assert!(
            floor.stations.len() == 2 && floor.generated_note().is_none() && floor.is_free(0, 0)
        );
    }
}

#[test]
fn stations_that_were_saved_on_the_page_keep_their_floor() {
    let mut sheet = Sheet::new(600, 500);
    sheet.outline([200, 200, 150, 120], 3);
    let folder = Folder::new();
    let path = sheet.save(&folder);
    let saved = import(&path, &[("outside", "free")]).floor;
    let placed = saved
        .stations
        .iter()
        .map(|station| edit::Placed::of(station, &saved));
    let opened = import(&path, &[])
        .floor
        .replayed(&[Edit::SetStations(placed.collect())], &Progress::default())
        .unwrap();
    assert_eq!(opened, saved);
    assert!(
        opened
            .provenance
            .warnings
            .concat()
            .contains("stations on the blank page")
    );
}

#[test]
fn a_frame_is_passed_over_though_it_is_double_joined_or_has_a_legend() {
    let building = [70, 60, 200, 140];
    for case in ["double", "joined", "legend", "inset", "dock"] {
        let mut sheet = Sheet::new(600, 420);
        sheet.outline(
            if case == "inset" {
                [40, 30, 420, 300]
            } else {
                [4, 4, 592, 412]
            },
            1,
        );
        if case == "double" {
            sheet.outline([14, 14, 572, 392], 2);
        }
        sheet.outline(building, 4);
        match case {
            "joined" => sheet.fill([4, 100, 68, 1], BLACK),
            "legend" => [(300, GREEN), (330, RED)]
                .into_iter()
                .for_each(|(top, colour)| sheet.fill([500, top, 16, 16], colour)),
            "dock" => sheet.fill([140, 196, 60, 4], WHITE),
            _ => {}
        }
        let folder = Folder::new();
        assert_furnished(&import(&sheet.save(&folder), &[]).floor, building, case);
        assert!(
            warnings(&sheet.save(&folder), &[]).contains("frame of the sheet"),
            "{case}"
        );
    }
}

#[test]
fn a_room_in_a_hall_or_among_racks_is_not_the_building() {
    for has_outer_wall in [true, false] {
        let mut sheet = Sheet::new(600, 420);
        if has_outer_wall {
            sheet.outline([4, 4, 592, 412], 4);
        }
        sheet.outline([30, 30, 220, 160], 6);
        (0..4).for_each(|row| sheet.fill([320, 60 + 80 * row, 200, 20], BLACK));
        assert!(
            import(&sheet.save(&Folder::new()), &[])
                .floor
                .is_free(300, 300)
        );
    }
}

#[test]
fn a_building_with_an_open_side_is_furnished_as_the_warning_advises() {
    let (mut sheet, building) = (Sheet::new(700, 600), [250, 200, 200, 140]);
    sheet.outline(building, 3);
    sheet.fill([253, 337, 194, 3], WHITE);
    let folder = Folder::new();
    let path = sheet.save(&folder);
    let said = warnings(&path, &[]);
    assert_furnished(
        &import(&path, &[("outside", advised(&said, "outside"))]).floor,
        building,
        said,
    );
}

#[test]
fn a_building_is_found_on_a_grid_and_within_a_scans_unknown_border() {
    let (folder, building) = (Folder::new(), [60, 50, 120, 100]);
    let mut sheet = Sheet::new(300, 240);
    sheet.outline(building, 1);
    sheet.fill([100, 50, 3, 1], WHITE);
    let rows = sheet.0.rows().map(|row| {
        row.map(|pixel| if pixel.0 == WHITE { '.' } else { '@' })
            .chain(['\n'])
            .collect::<String>()
    });
    let grid = folder.file(
        "b.map",
        format!("height 240\nwidth 300\nmap\n{}", rows.collect::<String>()),
    );
    let (params, progress) = (settings(&[]), Progress::default());
    assert_furnished(
        &mapf::read_plan(&grid, &progress)
            .unwrap()
            .floor(&params, &progress)
            .unwrap(),
        building,
        "grid",
    );
    for border in [
        [0, 0, 300, 4],
        [0, 236, 300, 4],
        [0, 0, 4, 240],
        [296, 0, 4, 240],
    ] {
        sheet.fill(border, [205; 3]);
    }
    let scan = folder.ros(
        "scan",
        &sheet.0.into(),
        "resolution: 0.05\norigin: [0, 0, 0]",
    );
    assert_furnished(&import(&scan, &[]).floor, building, "scan");
}

#[test]
fn bold_letters_arrows_dots_and_zones_in_one_colour_are_no_stations() {
    let letter = vec![
        [50, 50, 10, 60],
        [50, 50, 40, 10],
        [50, 75, 40, 10],
        [50, 100, 40, 10],
    ];
    let arrow = vec![[50, 95, 80, 14], [130, 80, 10, 44], [140, 90, 10, 24]];
    for shapes in [
        letter,
        arrow,
        vec![[40, 40, 8, 8], [200, 90, 8, 8]],
        vec![[3, 3, 150, 100]],
    ] {
        let mut sheet = Sheet::new(300, 200);
        sheet.outline([0, 0, 300, 200], 3);
        shapes.iter().for_each(|&shape| sheet.fill(shape, RED));
        assert_furnished(
            &import(&sheet.save(&Folder::new()), &[]).floor,
            [0, 0, 300, 200],
            shapes,
        );
    }
}
