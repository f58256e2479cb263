//! The window when its device fails, or it is interrupted.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use crate::desktop::{Desktop, save_room};

/// A window that is recording, with an edit that has not been saved.
fn at_work() -> Desktop {
    let mut desktop = Desktop::new();
    save_room(desktop.path("room.png"), 400, 200);
    desktop.launch(&["room.png", "--agents", "20", "--record", "take.toml"]);
    desktop.xdotool("keydown shift mousemove 700 400 sleep 0.2 click 1 keyup shift");
    desktop.look_until("the edit", |sight| sight.scene.edits == 1);
    desktop
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn an_interrupted_window_completes_its_files_and_keeps_unsaved_work() {
    let mut desktop = at_work();
    assert_eq!(desktop.end_by("INT").status.signal(), Some(2));
    assert!(desktop.path("take.toml").exists());
    let mut copies = fs::read_dir(desktop.path("swarmfloor/recovery")).unwrap();
    let copy = copies.next().unwrap().unwrap().path().join("scenario.toml");
    assert!(fs::read_to_string(copy).unwrap().contains("pick-up 2"));
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_window_says_once_that_its_device_is_lost_and_still_saves() {
    let mut desktop = at_work();
    desktop.ask("lose the device");
    let stopped = desktop.look_until("the message", |sight| sight.shows("has stopped working"));
    let later = desktop.key("space r 3");
    assert_eq!(
        (later.scene.steps, later.scene.source),
        (stopped.scene.steps, stopped.scene.source)
    );
    desktop.press_button("Save scenario");
    desktop.choose_file("kept.toml");
    let saved = fs::read_to_string(desktop.path("kept.toml")).unwrap();
    assert!(saved.contains("pick-up 2"), "{saved}");

    desktop.xdotool("key ctrl+q");
    assert!(!desktop.wait().status.success());
    assert_eq!(
        desktop.said().matches("the device was lost").count(),
        1,
        "{}",
        desktop.said()
    );
    assert!(desktop.path("take.toml").exists());
}
