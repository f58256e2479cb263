//! The window under the mouse and the keys.

use image::RgbImage;

use crate::desktop::{Desktop, PlanOnScreen, WALL, canvas, save_room};

fn room(desktop: &mut Desktop) -> PlanOnScreen {
    save_room(desktop.path("room.png"), 400, 200);
    desktop.launch(&["room.png", "--agents", "20", "--set", "radius=0.05"]);
    // Paused, the window leaves the cores to the test.
    desktop.xdotool("key space");
    let screen = desktop.wait_for("the plan", |screen| {
        PlanOnScreen::find(screen).is_some_and(|plan| (plan.aspect() - 2.0).abs() < 0.02)
    });
    PlanOnScreen::find(&screen).unwrap()
}

/// Whether most of the pixels around a point have the tint of a drop-off, or else of a pick-up.
fn is_station(screen: &RgbImage, [x, y]: [u32; 2], drop_off: bool) -> bool {
    let tinted = (0..100).filter(|index| {
        let [red, _, blue] = screen[(x - 5 + index % 10, y - 5 + index / 10)]
            .0
            .map(i32::from);
        (if drop_off { red - blue } else { blue - red }) > 35
    });
    tinted.count() > 70
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn clicks_in_the_window_move_and_add_stations() {
    let mut desktop = Desktop::new();
    let plan = room(&mut desktop);
    let (old, new, added) = (
        plan.at([0.85, 0.2]),
        plan.at([0.8, 0.7]),
        plan.at([0.55, 0.5]),
    );
    assert!(is_station(&desktop.screen(), old, true));
    desktop.click(new);
    desktop.wait_for("the drop-off to move", |screen| {
        is_station(screen, new, true) && !is_station(screen, old, true)
    });
    desktop.xdotool("keydown shift");
    desktop.click(added);
    desktop.xdotool("keyup shift");
    desktop.wait_for("a new pick-up", |screen| is_station(screen, added, false));

    let block = |screen: &RgbImage| canvas(screen).filter(|(_, pixel)| pixel.0 == WALL).count();
    let ([x, y], fitted) = (plan.at([0.3, 0.3]), block(&desktop.screen()));
    desktop.xdotool(&format!(
        "mousemove {x} {y} sleep 0.2 click --repeat 12 --delay 20 4"
    ));
    desktop.wait_for("the block to fill the canvas", |screen| {
        block(screen) > 3 * fitted
    });
    // At once, while the smoothed scroll is still arriving.
    desktop.xdotool("click --repeat 12 --delay 1 4 key f sleep 0.7");
    desktop.wait_for("the whole plan", |screen| is_station(screen, new, true));
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_window_survives_a_bad_file_and_switches_scenes() {
    let mut desktop = Desktop::new();
    room(&mut desktop);
    std::fs::write(desktop.path("unreadable.png"), "not a picture").unwrap();
    desktop.key("ctrl+o");
    desktop.choose_file("unreadable.png");
    let red_dot =
        |screen: &RgbImage| canvas(screen).any(|(_, pixel)| pixel.0 == [0xff, 0x7b, 0x6b]);
    desktop.wait_for("the error", red_dot);
    desktop.wait_for_title("room.png");

    desktop.xdotool("key 3");
    desktop.wait_for_title("Boids");
    desktop.xdotool("key period F12");
    desktop.wait_for("a screenshot", |_| {
        desktop.path("swarmfloor-1.png").exists()
    });
    let (report, said) = desktop.quit();
    assert_eq!(
        (report["scene"].as_str(), report["steps"].as_u64()),
        (Some("boids"), Some(1))
    );
    assert_eq!(said.matches("unreadable.png").count(), 1, "{said}");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_panel_grows_back_with_the_window() {
    let mut desktop = Desktop::new();
    desktop.launch(&["--scene", "boids", "--agents", "10"]);
    desktop.xdotool("search --name swarmfloor windowsize 30 140");
    desktop.look_until("a small window", |sight| sight.screen.size[0] == 30.0);
    desktop.key("i");
    desktop.xdotool("search --name swarmfloor windowsize 1280 720");
    desktop.look_until("all of the panel", |sight| sight.shows("RECORDING"));
}
