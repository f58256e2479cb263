//! `run` steered over loopback, recorded and replayed.

use std::io::{BufRead, BufReader, Read};
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// Ten seconds in real time, until a test shortens the step.
const BOIDS: &str = "--scene boids --agents 50 --steps 200";

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_swarmfloor"));
    command.args(["run", "--backend", "cpu", "--json"]);
    command.args(arguments.split(' ')).current_dir(folder);
    command
}

fn run(folder: &Path, arguments: &str) -> Output {
    command(folder, arguments).output().unwrap()
}

fn report(output: &Output) -> Value {
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The report and the messages of a run that is sent `datagrams`, a few steps apart.
fn steered(folder: &Path, datagrams: &[&str]) -> (Value, String) {
    let arguments = format!("{BOIDS} --realtime --udp 0 --record take.toml");
    let mut command = command(folder, &arguments);
    let mut app = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(app.stderr.take().unwrap());
    let address = (&mut said)
        .lines()
        .find_map(|line| Some(line.unwrap().split_once("listening on UDP ")?.1.to_owned()));
    let address = address.unwrap();
    assert!(address.starts_with("127.0.0.1:"), "{address}");
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    for datagram in datagrams {
        socket.send_to(datagram.as_bytes(), &address).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(80));
    }
    let mut messages = String::new();
    said.read_to_string(&mut messages).unwrap();
    (report(&app.wait_with_output().unwrap()), messages)
}

#[test]
fn a_steered_run_replays_to_the_same_state() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let sent = [
        "S:100",
        "NaN",
        "cohesoin=1",
        "9999",
        "alignment=2\ndt=0.001",
    ];
    let (live, messages) = steered(folder, &sent);
    for (name, value) in [("cohesion", 5.0), ("separation", 0.0), ("alignment", 2.0)] {
        assert_eq!(live["params"][name], value, "{name}");
    }
    for (count, value) in [("accepted", 4), ("rejected", 2), ("clamped", 1)] {
        assert_eq!(live["input"][count], value, "{count}");
    }
    assert!(messages.contains("ignored \"cohesoin=1\""), "{messages}");
    assert!(!messages.contains("authentication"), "{messages}");

    let again = report(&run(folder, "--replay take.toml"));
    for key in ["state_hash", "steps", "params"] {
        assert_eq!(again[key], live[key], "{key}");
    }
    assert_eq!(again["replay_matches"], true);
    assert!(again.get("input").is_none());

    let other = run(folder, "--replay take.toml --seed 2");
    assert_eq!(report(&other)["replay_matches"], false);
    assert!(String::from_utf8_lossy(&other.stderr).contains("not the recorded"));
}

#[test]
fn pause_holds_the_steps_and_reset_starts_again_with_the_current_values() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    // Were it running, these three would be made at different steps.
    steered(
        folder,
        &["pause", "alignment=2", "alignment=3", "dt=0.001", "resume"],
    );
    let recording = std::fs::read_to_string(folder.join("take.toml")).unwrap();
    let (_, changes) = recording.split_once("changes = ").unwrap();
    let steps: Vec<_> = changes
        .lines()
        .filter_map(|line| line.split_once(' '))
        .collect();
    assert!(
        steps.len() >= 2 && steps.iter().all(|(step, _)| *step == steps[0].0),
        "{changes}"
    );

    let (reset, _) = steered(folder, &["0", "4095", "dt=0.001\nreset"]);
    let settings = "--set cohesion=5 --set separation=0 --set dt=0.001";
    let fresh = report(&run(folder, &format!("{BOIDS} {settings}")));
    assert_eq!(reset["state_hash"], fresh["state_hash"]);
}

#[test]
fn what_cannot_be_opened_is_refused_with_the_fix() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("plain.toml"), "version = 1").unwrap();
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let busy = format!("--udp {}", taken.local_addr().unwrap());
    for (arguments, status, cause) in [
        (&*busy, 1, "choose another port"),
        (
            "--serial missing",
            1,
            "cannot open missing: there is no such port",
        ),
        ("--serial plain.toml", 1, "cannot open plain.toml"),
        ("--record take.csv", 1, "ends in .toml"),
        ("--replay plain.toml", 1, "plain.toml has no recording"),
        ("--udp everywhere", 2, "write a port"),
        ("--serial missing --baud 0", 2, "--baud"),
    ] {
        let output = run(folder.path(), &format!("--steps 1 {arguments}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{message}");
        assert!(message.contains(cause), "{message}");
    }
}
