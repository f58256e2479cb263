//! Adding a level and a lift in the window.

use std::fs;

use crate::desktop::{Desktop, report, save_room};

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_level_and_a_lift_are_added_and_saved_and_robots_ride_it() {
    let mut desktop = Desktop::new();
    save_room(desktop.path("room.png"), 400, 200);
    desktop.launch(&["room.png", "--scene", "fleet", "--agents", "4"]);
    desktop.key("space");
    desktop.press_button("Edit");
    desktop.press_button("Levels and lifts…");
    desktop.press_button("Add a level above…");
    desktop.choose_file("room.png");
    desktop.look_until("the levels", |sight| sight.shows("All levels"));

    for key in ["Prior", "Prior", "e", "j"] {
        desktop.key(key);
    }
    let [left, top, right, bottom] = desktop.look().screen.canvas.unwrap();
    let [x, y] = [left.midpoint(right), top.midpoint(bottom)].map(|at| at as i32);
    desktop.drag(1, [x - 90, y + 40], [x - 20, y + 110]);
    desktop.look_until("the lift", |sight| sight.scene.edits == 2);
    desktop.key("ctrl+s");
    desktop.look_until("the question", |sight| sight.screen.has_dialog);
    desktop.key("Return");
    desktop.wait_for("the scenario", |_| desktop.path("room.toml").exists());
    desktop.quit();

    let saved = fs::read_to_string(desktop.path("room.toml")).unwrap();
    let lift = "[[lift]]\nname = \"lift 1\"\nlevel = \"2\"";
    assert!(saved.contains(lift), "{saved}");
    let mut run = desktop.command(&["run", "room.toml", "--duration", "5m"]);
    let ridden = report(&run.output().unwrap());
    assert!(ridden["lifts"][0]["rides"].as_u64() > Some(3), "{ridden}");
}
