use glam::DVec2;
use proptest::prelude::*;

use super::*;
use crate::raster::{Regions, masks, regions, seeded};
use crate::read::turn::Turn;

/// A hall of 20 × 12 m with rows of racks, turned anticlockwise on a page, at 0.05 m a pixel.
fn skewed_hall(degrees: f64) -> DynamicImage {
    let back = DVec2::from_angle(degrees.to_radians());
    let grey = |x: u32, y: u32| {
        let at = back.rotate(DVec2::new(x.into(), y.into()) + 0.5 - 260.0);
        let is_within = |half: [f64; 2]| at.abs().cmplt(half.into()).all();
        let is_rack = is_within([150.0, 90.0]) && (at.y + 90.0) % 50.0 < 14.0;
        let is_wall = is_within([200.0, 120.0]) && !is_within([196.0, 116.0]);
        [if is_rack || is_wall { 0 } else { 255 }].into()
    };
    image::GrayImage::from_fn(520, 520, grey).into()
}

#[test]
fn a_quarter_turn_is_anticlockwise_and_loses_nothing() {
    let folder = Folder::new();
    let plan = folder.image("plan.png", &picture(&["#.P", "..D"]));
    let floor = import(&plan, &[("rotate", "90"), ("station_colours", "on")]).floor;
    assert_eq!(text(&floor), ["..", "..", "#."]);
    let pixels: Vec<_> = floor.stations.iter().map(|it| &it.pixels[..]).collect();
    assert_eq!(pixels, [[0], [1]]);
}

#[test]
fn a_spot_keeps_its_place_in_the_map_frame_with_its_masks() {
    let folder = Folder::new();
    let place = "resolution: 0.1\norigin: [3, -2, 0.4]";
    let plan = folder.ros("plan", &drawing(90, 60, &[[60, 10, 6, 6]]), place);
    let mask = folder.ros("mask", &drawing(90, 60, &[[20, 35, 8, 8]]), place);
    let centre = |floor: &Floor, class: Cell| {
        let pixels = (0..).zip(&floor.cells).filter(|(_, cell)| **cell == class);
        let places: Vec<DVec2> = pixels
            .map(|(pixel, _)| floor.to_world(floor.pixel_centre(pixel)).into())
            .collect();
        places.iter().sum::<DVec2>() / places.len() as f64
    };
    let mask = ("keep_out_mask", mask.to_str().unwrap());
    let plain = import(&plan, &[mask]).floor;
    for (degrees, crop) in [("17", "0"), ("-45", "0"), ("90", "0"), ("200.5", "5")] {
        let crop = [("crop_left", crop), ("crop_bottom", crop)];
        let turned = import(&plan, &[mask, ("rotate", degrees), crop[0], crop[1]]).floor;
        for class in [Cell::Wall, Cell::KeepOut] {
            let moved = centre(&turned, class).distance(centre(&plain, class));
            assert!(moved < 0.05, "{class:?} moved {moved} m at {degrees}°");
        }
        assert!((turned.free_area() / plain.free_area() - 1.0).abs() < 0.03);
        assert_eq!(turned.is_free(0, 0), degrees == "90");
    }
}

#[test]
fn a_skewed_scan_is_squared_with_straight_walls_and_its_page_blocked() {
    let folder = Folder::new();
    for degrees in [0.6, -3.0, 12.3, -31.0, 44.5] {
        let plan = folder.image("scan.png", &skewed_hall(degrees));
        let floor = import(&plan, &[("rotate", "auto")]).floor;
        let said = floor.provenance.warnings.join("\n");
        let chosen: f64 = advised(said.split_once("squared").unwrap().1, "rotate")
            .parse()
            .unwrap();
        assert!((chosen + degrees).abs() <= 0.1, "{chosen} for {degrees}");
        let area = (392.0 * 232.0 - 4.0 * 300.0 * 14.0) * 0.05 * 0.05;
        assert!((floor.free_area() / area - 1.0).abs() < 0.02, "{degrees}");
        let middle = floor.width / 2;
        let first_free = |x: u32| (0..floor.height).find(|&y| floor.is_free(x, y));
        let tops: Vec<_> = (middle - 180..middle + 180).map(first_free).collect();
        let steps = tops.windows(2).filter(|pair| pair[0] != pair[1]).count();
        assert!(steps <= 1, "{steps} steps in a wall at {degrees}°");
    }
}

#[test]
fn a_square_plan_and_a_round_one_are_left_untouched() {
    let folder = Folder::new();
    let ring = image::GrayImage::from_fn(300, 300, |x, y| {
        let radius = (DVec2::new(x.into(), y.into()) - 150.0).length();
        [255 * u8::from(!(130.0..135.0).contains(&radius))].into()
    });
    for (image, said) in [(skewed_hall(0.0), "square"), (ring.into(), "no straight")] {
        let plan = folder.image("plan.png", &image);
        let auto = [("rotate", "auto")];
        assert!(import(&plan, &auto).floor == import(&plan, &[]).floor);
        assert!(warnings(&plan, &auto).contains(said));
    }
}

#[test]
fn thin_walls_stay_closed_and_posts_stay() {
    let folder = Folder::new();
    let image = image::GrayImage::from_fn(80, 60, |x, y| {
        let is_wall = x == 20 || y == 45 || x + y == 70 || [x, y] == [60, 30];
        [255 * u8::from(!is_wall)].into()
    });
    let plan = folder.image("plan.png", &image.into());
    let rooms = |floor: &Floor| {
        let sizes = regions(&floor.free_mask(), floor.width, floor.height).sizes;
        sizes.into_iter().filter(|&size| size > 10).count()
    };
    let plain = import(&plan, &[("outside", "free")]).floor;
    let post = plain.to_world(plain.pixel_centre(30 * 80 + 60));
    for degrees in (1..360).step_by(7) {
        let settings = [("outside", "free"), ("rotate", &degrees.to_string())];
        let floor = import(&plan, &settings).floor;
        assert_eq!(rooms(&floor), rooms(&plain), "{degrees}");
        let [x, y] = floor.to_pixels(floor.from_world(post)).map(|at| at as i64);
        assert!((0..9).any(|at| !floor.is_free(x + at % 3 - 1, y + at / 3 - 1)));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn turning_joins_no_two_regions((open, width, height) in masks(), degrees in -180.0..180.0) {
        let turn = Turn { degrees, from: [width, height], to: [36; 2], has_blank_edge: false };
        let labels = regions(&open, width, height).labels;
        let turned = turn.apply(&labels, Regions::NONE, |label| label == Regions::NONE);
        for (pixel, &label) in turned.iter().enumerate() {
            for &other in [1, 36].iter().filter_map(|step| turned.get(pixel + step)) {
                prop_assert!(label == other || label.max(other) == Regions::NONE);
            }
        }
    }
}
