//! The window under a dial.

use std::net::UdpSocket;

use image::{RgbImage, imageops};

use crate::desktop::{Desktop, WIDTH, count, report};

/// The dot beside a link that is listening, and beside one that is lost.
const LISTENING: [u8; 3] = [0x4c, 0xd4, 0xa4];
const LOST: [u8; 3] = [0xf5, 0xc4, 0x51];

/// Whether the top of the right side bar has such a dot.
fn has_dot(screen: &RgbImage, colour: [u8; 3]) -> bool {
    let corner = imageops::crop_imm(screen, WIDTH - 250, 60, 30, 50);
    count(&corner.to_image(), colour) > 10
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_dial_steers_the_window_and_run_replays_it() {
    let mut desktop = Desktop::new();
    let free = UdpSocket::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let port = free.port().to_string();
    desktop.launch(&["--agents", "50", "--udp", &port, "--record", "take.toml"]);
    desktop.wait_for("the link", |screen| has_dot(screen, LISTENING));

    let dial = UdpSocket::bind("127.0.0.1:0").unwrap();
    for reading in (0..=4095).step_by(105) {
        dial.send_to(reading.to_string().as_bytes(), free).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    desktop.wait_for("the dial to be lost", |screen| has_dot(screen, LOST));
    let (live, _) = desktop.quit();
    assert_eq!(live["input"]["accepted"], 40);
    assert_eq!(live["params"]["separation"], 0.0);

    let replay = desktop.command(&["run", "--replay", "take.toml"]).output();
    assert_eq!(report(&replay.unwrap())["state_hash"], live["state_hash"]);
}
