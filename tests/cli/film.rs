//! `run --film`, with no display.

use std::fs;

use crate::studies::Desk;

#[test]
fn frames_show_robots_where_their_paths_say() {
    let desk = Desk::new();
    let run = "run hall.map --agents 1 --steps 7";
    let filmed = desk.json(&format!(
        "{run} --paths paths.txt --film out/f.png --film-every 3 --film-size 250x104"
    ));
    assert_eq!(filmed["state_hash"], desk.json(run)["state_hash"]);
    assert_eq!(fs::read_dir(desk.0.path().join("out")).unwrap().count(), 3);
    let paths = fs::read_to_string(desk.0.path().join("paths.txt")).unwrap();
    for (frame, line) in paths.lines().step_by(3).enumerate() {
        let numbers: Vec<f64> = line
            .split([':', '(', ',', ')'])
            .filter_map(|text| text.parse().ok())
            .collect();
        let image = image::open(desk.0.path().join(format!("out/f-{frame:06}.png")))
            .unwrap()
            .into_rgb8();
        let bright: Vec<_> = image
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel.0.iter().any(|&level| level > 190))
            .collect();
        let middle = bright.iter().fold([0.0; 2], |[x, y], (across, down, _)| {
            [x + f64::from(*across), y + f64::from(*down)]
        });
        // Cells are 20 pixels wide, inside margins of 5 and 2.
        let cell = [0, 1]
            .map(|axis| ((middle[axis] / bright.len() as f64 - [5.0, 2.0][axis]) / 20.0).floor());
        assert_eq!(cell, numbers[1..], "frame {frame}");
    }
}

#[test]
fn scenes_without_a_floor_are_filmed_too() {
    let desk = Desk::new();
    for scene in ["boids", "nbody"] {
        desk.json(&format!(
            "run --scene {scene} --agents 300 --steps 1 --film {scene}.ppm --film-size 96x64"
        ));
        let [first, second] = [0, 1].map(|frame| {
            fs::read(desk.0.path().join(format!("{scene}-00000{frame}.ppm"))).unwrap()
        });
        assert!(first.starts_with(b"P6") && first != second);
        assert!(
            first[first.len() - 96 * 64 * 3..]
                .iter()
                .filter(|&&level| level > 80)
                .count()
                > 100
        );
    }
}

#[test]
fn a_film_that_cannot_work_says_why() {
    let desk = Desk::new();
    desk.refuses("run hall.map --steps 1 --film f.doc", 1, "name a .png");
    desk.refuses(
        "run hall.map --steps 1 --film f.png --film-size 1x99999",
        2,
        "from 16 to 8192",
    );
    let output = desk
        .command("run hall.map --steps 1 --film f.mp4")
        .env("PATH", desk.0.path())
        .output()
        .unwrap();
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("f.mp4 needs ffmpeg")
    );
}

#[test]
#[ignore = "needs ffmpeg"]
#[cfg(target_os = "linux")]
fn a_run_that_fails_keeps_the_old_video() {
    let desk = Desk::new();
    fs::write(desk.0.path().join("f.mp4"), "old").unwrap();
    std::os::unix::fs::symlink("/dev/full", desk.0.path().join("full.txt")).unwrap();
    let film = "--film f.mp4 --film-size 32x32 --film-every 50";
    let line = format!("run hall.map --agents 9 --steps 900 --paths full.txt {film}");
    desk.refuses(&line, 1, "full.txt");
    assert_eq!(desk.read("f.mp4"), "old");
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_video_needs_no_window_and_has_a_frame_for_each_step() {
    let desk = Desk::new();
    desk.json("run hall.map --agents 5 --steps 9 --film ./-a:b.mp4 --film-size 101x55");
    let decoded = std::process::Command::new("ffmpeg")
        .arg("-i")
        .arg(desk.0.path().join("-a:b.mp4"))
        .args(["-f", "rawvideo", "-pix_fmt", "gray", "-"])
        .output();
    assert_eq!(decoded.unwrap().stdout.len(), 10 * 102 * 56);
}
