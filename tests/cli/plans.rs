//! `map`, and scenarios from the command line.

use std::fs;

use crate::program::json;

/// Two rooms, with a door of 4 pixels between the pick-up's and the drop-off's.
fn two_rooms() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("site")).unwrap();
    let plan = image::RgbImage::from_fn(80, 40, |x, y| {
        image::Rgb(match (x, y) {
            (40..42, ..18 | 22..) => [0; 3],
            (4..16, 14..26) => [0, 255, 0],
            (64..76, 14..26) => [255, 0, 0],
            _ => [255; 3],
        })
    });
    plan.save(folder.path().join("site/rooms.png")).unwrap();
    folder
}

#[test]
fn map_counts_pixels_and_draws_what_a_robot_cannot_reach() {
    let folder = two_rooms();
    let report = json(
        folder.path(),
        "map site/rooms.png --set robot_width=0.5 --picture read.png",
    );
    let keys = ["width", "height", "free", "occupied", "unknown", "partial"];
    assert_eq!(
        keys.map(|key| report[key].as_u64().unwrap()),
        [80, 40, 3128, 72, 0, 0]
    );
    assert_eq!(report["resolution"], 0.05);
    assert_eq!(
        report["stations"][0]["centre"],
        serde_json::json!([0.5, 1.0])
    );
    assert_eq!(report["stations"][1]["cut_off"], true);
    let picture = image::open(folder.path().join("read.png"))
        .unwrap()
        .into_rgb8();
    assert_eq!(picture.dimensions(), (80, 40));
    assert_ne!(picture[(25, 5)], picture[(55, 5)]);

    let larger = json(
        folder.path(),
        "map site/rooms.png --set robot_width=0.5 --set resolution=0.25",
    );
    assert_eq!(larger["stations"][1]["cut_off"], false);
}

#[test]
fn an_exported_scenario_runs_like_its_options_after_its_folder_moves() {
    let folder = two_rooms();
    let plan = "site/rooms.png --set resolution=0.25 --set crop_left=2 --set robot_width=0.5";
    json(
        folder.path(),
        &format!("map {plan} --export site/rooms.toml"),
    );
    let hashes = |file: &str| {
        ["swarm", "fleet"].map(|scene| {
            let line = format!("run {file} --scene {scene} --agents 40 --steps 30 --backend cpu");
            json(folder.path(), &line)["state_hash"].clone()
        })
    };
    let direct = hashes(plan);
    assert_ne!(
        direct,
        hashes("site/rooms.png --set resolution=0.25 --set robot_width=0.5")
    );
    fs::rename(folder.path().join("site"), folder.path().join("moved")).unwrap();
    assert_eq!(hashes("moved/rooms.toml"), direct);
}

#[test]
fn a_movingai_export_has_a_cell_for_each_place_of_a_robot() {
    let folder = two_rooms();
    json(
        folder.path(),
        "map site/rooms.png --set resolution=0.1 --set robot_width=1 --export a.map",
    );
    let rows = ["....@...", "SS..@.EE", "SS..@.EE", "....@..."].join("\n");
    let text = fs::read_to_string(folder.path().join("a.map")).unwrap();
    assert_eq!(
        text,
        format!("type octile\nheight 4\nwidth 8\nmap\n{rows}\n")
    );
}
