//! The editor, the import view and scenarios, through their panels.

use std::fs;

use image::RgbImage;
use serde_json::Value;

use crate::desktop::{Desktop, PlanOnScreen, WALL, is_near, report, save_room};

/// The colour of a wall in the import view.
const IMPORTED_WALL: [u8; 3] = [24, 27, 34];

/// A paused room of 20 m by 10 m.
fn open_room(desktop: &mut Desktop) {
    save_room(desktop.path("room.png"), 400, 200);
    desktop.launch(&["room.png", "--agents", "20", "--set", "radius=0.05"]);
    desktop.xdotool("key space");
}

fn plan(screen: &RgbImage) -> Option<PlanOnScreen> {
    PlanOnScreen::find(screen).filter(|plan| (plan.aspect() - 2.0).abs() < 0.02)
}

/// Opens the editor, whose bar moves the plan down.
fn open_editor(desktop: &Desktop) -> PlanOnScreen {
    let corner = |screen: &RgbImage| plan(screen).map(|plan| plan.at([0.0; 2]));
    let before = corner(&desktop.wait_for("the plan", |screen| corner(screen).is_some()));
    desktop.xdotool("key e");
    desktop.wait_for("the editor", |screen| corner(screen) > before);
    desktop.xdotool("sleep 0.3");
    plan(&desktop.wait_for("the plan", |screen| corner(screen) > before)).unwrap()
}

fn drag(desktop: &Desktop, from: [u32; 2], to: [u32; 2]) {
    desktop.drag(1, from.map(|at| at as i32), to.map(|at| at as i32));
}

/// Draws a block of wall over the middle of the room, and returns a pixel of it.
fn draw_wall(desktop: &Desktop, plan: &PlanOnScreen) -> (u32, u32) {
    desktop.xdotool("key a");
    // One rack, 1 m deep.
    drag(desktop, plan.at([0.5, 0.5]), plan.at([0.7, 0.7]));
    // The grid goes with the tool.
    desktop.xdotool("key v");
    let [x, y] = plan.at([0.6, 0.55]);
    desktop.wait_for("the wall", |screen| is_near(&screen[(x, y)], WALL));
    (x, y)
}

fn wait_for_prompt(desktop: &Desktop) {
    desktop.look_until("the question", |sight| sight.screen.has_dialog);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn edits_in_the_window_undo_save_and_reopen_to_the_same_state() {
    let mut desktop = Desktop::new();
    open_room(&mut desktop);
    let plan = open_editor(&desktop);
    let wall = draw_wall(&desktop, &plan);
    desktop.xdotool("key ctrl+z");
    desktop.wait_for("the undo", |screen| !is_near(&screen[wall], WALL));
    desktop.xdotool("key ctrl+shift+z");
    desktop.wait_for("the redo", |screen| is_near(&screen[wall], WALL));
    desktop.xdotool("key l");
    drag(&desktop, plan.at([0.7, 0.8]), plan.at([0.4, 0.9]));
    desktop.xdotool("key t");
    drag(&desktop, plan.at([0.8, 0.7]), plan.at([0.9, 0.8]));
    desktop.look_until("the edits", |sight| sight.scene.edits == 3);
    desktop.key("ctrl+s");
    wait_for_prompt(&desktop);
    desktop.xdotool("key Return");
    desktop.wait_for("the scenario", |_| desktop.path("room.toml").exists());
    let saved = fs::read_to_string(desktop.path("room.toml")).unwrap();
    for line in [
        "plan = \"room.png\"",
        "action = \"racks\"\nfrom = [10.0, 5.0]\nto = [14.0, 3.0]",
        "paint = { one_way = \"west\" }",
        "name = \"pick-up 2\"\nkind = \"pick_up\"\narea = [[[16.0, 2.0], [18.0, 3.0]]]",
    ] {
        assert!(saved.contains(line), "{line} is not in {saved}");
    }

    let before = desktop.look().scene.run;
    desktop.key("r");
    desktop.look_until("the reset", |sight| sight.scene.run > before);
    desktop.key("period");
    let (edited, _) = desktop.quit();
    let steps = edited["steps"].to_string();
    let headless = report(
        &desktop
            .command(&["run", "room.toml", "--steps", &steps])
            .output()
            .unwrap(),
    );
    assert_eq!(headless["state_hash"], edited["state_hash"]);
    let (reopened, _) = desktop.frames(steps.parse().unwrap(), &["room.toml"]);
    assert_eq!(reopened["state_hash"], edited["state_hash"]);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_window_asks_before_losing_work_and_recovers_it_after_a_crash() {
    let mut desktop = Desktop::new();
    open_room(&mut desktop);
    let wall = draw_wall(&desktop, &open_editor(&desktop));
    desktop.xdotool("key ctrl+q");
    wait_for_prompt(&desktop);
    desktop.xdotool("key Escape");
    desktop.wait_for("the work", |screen| is_near(&screen[wall], WALL));
    let folder = desktop.path("swarmfloor/recovery");
    let copies = || {
        let folders = fs::read_dir(&folder).into_iter().flatten();
        folders
            .filter(|entry| {
                entry
                    .as_ref()
                    .unwrap()
                    .path()
                    .join("scenario.toml")
                    .exists()
            })
            .count()
    };
    desktop.wait_for("a recovery copy", |_| copies() == 1);

    desktop.end_by("KILL");
    desktop.launch(&["--scene", "boids", "--agents", "500"]);
    desktop.xdotool("key space sleep 0.3");
    desktop.press_button("Recover it");
    desktop.wait_for_title("room.png");
    open_editor(&desktop);
    desktop.wait_for("the recovered wall", |screen| is_near(&screen[wall], WALL));
    desktop.xdotool("key ctrl+q");
    wait_for_prompt(&desktop);
    desktop.xdotool("key d");
    assert_eq!(desktop.finish().0["agents"], 20);
    assert_eq!(copies(), 0);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_import_view_of_the_window_sets_the_scale_and_the_crop() {
    let mut desktop = Desktop::new();
    open_room(&mut desktop);
    desktop.xdotool("key ctrl+i");
    let walls = |screen: &RgbImage| -> Vec<[u32; 2]> {
        let pixels = screen
            .enumerate_pixels()
            .filter(|(x, y, _)| *x > 310 && (90..640).contains(y));
        let walls = pixels
            .filter(|(.., pixel)| (0..3).all(|at| pixel[at].abs_diff(IMPORTED_WALL[at]) <= 1));
        walls.map(|(x, y, _)| [x, y]).collect()
    };
    let walls = walls(&desktop.wait_for("the preview", |screen| walls(screen).len() > 50_000));
    let ([left, top], [right, bottom]) = (walls[0], walls[walls.len() - 1]);
    let middle = top.midpoint(bottom);

    desktop.press_button("Set the scale");
    drag(&desktop, [left, middle], [right, middle]);
    desktop.xdotool("sleep 0.3 type 4000cm");
    desktop.xdotool("sleep 0.3 key Return");
    desktop.press_button("Crop");
    drag(
        &desktop,
        [left + (right - left) / 10, top - 10],
        [right + 5, bottom + 10],
    );
    desktop.wait_for("the cropped preview", |screen| {
        screen[(left + 5, middle)].0 == [0; 3]
    });
    desktop.xdotool("key ctrl+Return");
    desktop.wait_for("the cropped floor", |screen| {
        PlanOnScreen::find(screen).is_some_and(|plan| (plan.aspect() - 1.8).abs() < 0.03)
    });
    desktop.xdotool("key ctrl+q");
    wait_for_prompt(&desktop);
    desktop.xdotool("key d");
    let params: Value = desktop.finish().0["params"].take();
    let near = |name: &str, expected: f64, slack: f64| {
        (params[name].as_f64().unwrap() - expected).abs() <= slack
    };
    assert!(
        near("resolution", 0.1, 0.001) && near("crop_left", 40.0, 1.0),
        "{params}"
    );
    assert!(
        near("crop_right", 0.0, 0.0) && near("crop_top", 0.0, 0.0),
        "{params}"
    );
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_import_view_chooses_a_drawings_layers_and_turns_it() {
    let mut desktop = Desktop::new();
    fs::write(
        desktop.path("hall.dxf"),
        include_str!("../samples/hall.dxf"),
    )
    .unwrap();
    desktop.launch(&["hall.dxf", "--agents", "20"]);
    desktop.xdotool("key space key ctrl+i");
    let sight = desktop.look_until("the layers", |sight| sight.shows("hidden"));
    let racks = sight.screen.controls.iter().find(|it| it.name == "Racks");
    desktop.press(racks.unwrap());
    desktop.xdotool("mousemove 150 400 click --repeat 30 --delay 5 5 sleep 0.5");
    desktop.press_button("Left 90°");
    desktop.look_until("the turned plan", |sight| sight.shows("10.3 × 17.6"));
    desktop.xdotool("key ctrl+Return");
    desktop.look_until("the new floor", |it| {
        it.scene.run > sight.scene.run && !it.scene.is_busy
    });
    desktop.xdotool("key ctrl+q");
    wait_for_prompt(&desktop);
    desktop.xdotool("key d");
    let params: Value = desktop.finish().0["params"].take();
    assert_eq!(
        (&params["layers"], &params["rotate"]),
        (&"0,Walls".into(), &90.0.into())
    );
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_drawing_that_is_too_small_to_run_opens_in_the_import_view() {
    let mut desktop = Desktop::new();
    let in_mm = include_str!("../samples/hall.dxf").replace("$INSUNITS\n70\n6", "$INSUNITS\n70\n4");
    fs::write(desktop.path("hall.dxf"), in_mm).unwrap();
    save_room(desktop.path("room.png"), 400, 200);
    desktop.launch(&["room.png", "--scene", "fleet", "--agents", "4"]);
    desktop.key("ctrl+o");
    desktop.choose_file("hall.dxf");
    let sight = desktop.look_until("the advice", |sight| sight.shows("units=m makes it 17."));
    assert!(sight.shows("Layers that are walls"));
}
