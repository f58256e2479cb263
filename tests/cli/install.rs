//! Shell completions and the desktop entry.

use crate::program::swarmfloor;

#[test]
fn every_shell_is_told_of_the_commands_and_options() {
    let folder = tempfile::tempdir().unwrap();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let output = swarmfloor(folder.path(), &format!("completions {shell}"));
        let script = String::from_utf8(output.stdout).unwrap();
        assert!(
            script.contains("sweep") && script.contains("state-out"),
            "{shell}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_launcher_starts_this_program_and_can_be_removed() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line| {
        let mut command = crate::program::command(folder.path(), line);
        assert!(
            command
                .env("XDG_DATA_HOME", folder.path())
                .output()
                .unwrap()
                .status
                .success()
        );
    };
    let [entry, icon] = [
        "applications/swarmfloor.desktop",
        "icons/hicolor/scalable/apps/swarmfloor.svg",
    ]
    .map(|place| folder.path().join(place));
    run("launcher");
    let program = std::fs::canonicalize(env!("CARGO_BIN_EXE_swarmfloor")).unwrap();
    let text = std::fs::read_to_string(&entry).unwrap();
    assert!(
        text.contains(&format!("\nExec=\"{}\" %f\n", program.display())),
        "{text}"
    );
    assert!(icon.is_file());
    run("launcher --remove");
    run("launcher --remove");
    assert!(!entry.exists() && !icon.exists());
}
