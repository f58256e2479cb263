//! The Study panel, the fleet's history, and filming.

use crate::desktop::{Desktop, canvas, count, is_near};

const HALL: &str = "type octile\nheight 5\nwidth 12\nmap\n\
    S..........E\n............\n...@@@@@@...\n............\nS..........E\n";
const ROUTE: [u8; 3] = [0x4c, 0xd4, 0xa4];

fn hall() -> Desktop {
    let desktop = Desktop::new();
    std::fs::write(desktop.path("hall.map"), HALL).unwrap();
    desktop
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_window_runs_a_study_and_writes_its_report() {
    let mut desktop = hall();
    desktop.launch(&["hall.map"]);
    desktop.key("F2");
    desktop.press_button("Run the study");
    let studies = || {
        std::fs::read_dir(desktop.path("studies"))
            .into_iter()
            .flatten()
    };
    let written = || {
        studies()
            .map(|study| study.unwrap().path())
            .find(|study| study.join("report.html").exists())
    };
    desktop.wait_for("the report", |_| written().is_some());
    let table = std::fs::read_to_string(written().unwrap().join("runs.csv")).unwrap();
    assert_eq!(table.lines().count(), 1 + 4 * 5);
    for (tab, words) in [
        ("Time", "Median task"),
        ("Jams", "% of the time"),
        ("Runs", "Seed 1"),
    ] {
        desktop.press_button(tab);
        desktop.look_until(words, |sight| sight.shows(words));
    }
    desktop.quit();
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_window_follows_a_robot_and_goes_back_to_the_start() {
    let mut desktop = hall();
    desktop.launch(&["hall.map", "--agents", "1", "--set", "speed=10"]);
    desktop.xdotool("sleep 1.5 key space sleep 0.3");
    // Along the History slider, to beyond its left end.
    desktop.drag(1, [700, 682], [280, 682]);
    let screen = desktop.screen();
    let robot: Vec<_> = canvas(&screen)
        .filter(|(_, pixel)| is_near(pixel, crate::desktop::BLUE))
        .collect();
    let before = count(&screen, ROUTE);
    desktop.click(robot[robot.len() / 2].0);
    desktop.wait_for("the route", |screen| count(screen, ROUTE) > before + 100);
    let (report, _) = desktop.quit();
    assert_eq!(report["steps"], 0);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_window_films_its_canvas() {
    let desktop = hall();
    desktop.frames(
        4,
        &["hall.map", "--film", "film/f.png", "--film-every", "2"],
    );
    let frame = |number| image::open(desktop.path(&format!("film/f-00000{number}.png")));
    assert_eq!(frame(0).unwrap().width(), crate::desktop::WIDTH - 272 - 256);
    assert!(frame(0).unwrap() != frame(1).unwrap() && frame(2).is_err());
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn asking_the_window_how_many_robots_brings_up_the_fleet() {
    let mut desktop = Desktop::new();
    crate::desktop::save_room(desktop.path("room.png"), 100, 50);
    desktop.launch(&["room.png", "--agents", "20"]);
    desktop.press_button("How many robots can it take?");
    desktop.look_until("the fleet", |sight| sight.scene.name == "fleet");
    // A file dialog keeps the keys to itself.
    desktop.key("ctrl+o");
    assert!(!desktop.key("F2 F1").shows("Middle drag"));
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn an_opened_table_of_orders_is_previewed_and_run() {
    let mut desktop = hall();
    let table = "from;to\npick-up 1;drop-off 2\npick-up 2;drop-off 1\n";
    std::fs::write(desktop.path("export.csv"), table).unwrap();
    desktop.launch(&["hall.map", "--agents", "2"]);
    desktop.key("ctrl+o");
    desktop.choose_file("export.csv");
    desktop.look_until("the preview", |sight| sight.shows("drop-off 2"));
    desktop.press_button("Apply and start again");
    desktop.look_until("the orders' figures", |sight| sight.shows("Backlog"));
    desktop.xdotool("key ctrl+q");
    desktop.answer_until_closed("d");
    let (report, _) = desktop.finish();
    assert_eq!(report["orders_released"], 2);
}
