//! The window under a Wayland compositor.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::desktop::{BLUE, Process, count, program};

#[test]
#[ignore = "needs Weston"]
fn a_stale_x_display_does_not_keep_the_window_from_wayland() {
    let folder = tempfile::tempdir().unwrap();
    let weston = Command::new("weston")
        .args([
            "--backend=headless-backend.so",
            "--socket=test",
            "--no-config",
            "--idle-time=0",
        ])
        .args(["--width=1280", "--height=720"])
        .env("XDG_RUNTIME_DIR", folder.path())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    let _weston = Process(Some(weston.expect("Weston is installed")));
    let deadline = Instant::now() + Duration::from_secs(30);
    while !folder.path().join("test").exists() {
        assert!(Instant::now() < deadline, "Weston did not start");
        std::thread::sleep(Duration::from_millis(20));
    }
    let output = Command::new(program())
        .args([
            "--backend",
            "cpu",
            "--agents",
            "500",
            "--frames",
            "3",
            "--screenshot",
            "shot.png",
        ])
        .current_dir(folder.path())
        .envs(["XDG_RUNTIME_DIR", "HOME"].map(|name| (name, folder.path())))
        .env("WAYLAND_DISPLAY", "test")
        // A socket that is not there, as a closed session leaves named.
        .env(
            "DISPLAY",
            format!("unix:{}", folder.path().join("gone").display()),
        )
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let shot = image::open(folder.path().join("shot.png"))
        .unwrap()
        .into_rgb8();
    assert!(count(&shot, BLUE) > 100);
}
