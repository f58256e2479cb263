//! Running the program in a folder and reading what it says.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

/// `SWARMFLOOR_TEST_PROGRAM` names another build, or this one on another machine.
fn program() -> String {
    std::env::var("SWARMFLOOR_TEST_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_swarmfloor").to_owned())
}

/// `line` holds the arguments, separated by spaces.
pub fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(program());
    command
        .args(line.split_whitespace())
        .current_dir(folder)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY");
    command
}

pub fn swarmfloor(folder: &Path, line: &str) -> Output {
    command(folder, line).output().unwrap()
}

pub fn json(folder: &Path, line: &str) -> Value {
    let output = swarmfloor(folder, &format!("{line} --json"));
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The one line with which the program refuses.
pub fn refusal(folder: &Path, line: &str) -> String {
    let output = swarmfloor(folder, line);
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(
        (output.status.code(), output.stdout.len()),
        (Some(1), 0),
        "{line}: {message}"
    );
    assert_eq!(message.lines().count(), 1, "{line}: {message}");
    message
}
