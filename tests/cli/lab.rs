//! `bench lab`, `lab` and `profile`.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

/// With nothing but `folder` on the path.
fn swarmfloor(folder: &Path, line: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_swarmfloor"));
    command
        .args(line.split(' '))
        .current_dir(folder)
        .env("PATH", folder)
        .output()
        .unwrap()
}

fn refusal(folder: &Path, line: &str) -> String {
    let output = swarmfloor(folder, line);
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn bench_verifies_every_case_and_says_why_a_rung_did_not_run() {
    let folder = tempfile::tempdir().unwrap();
    let output = swarmfloor(folder.path(), "bench lab --quick --backend cpu --json");
    assert!(output.status.success());
    let rows: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    for case in [
        "blur3", "gaussian", "saxpy", "reduce", "sgemm", "hgemm", "transfer",
    ] {
        assert!(
            rows.iter()
                .any(|row| row["case"] == case && row["verified"] == true),
            "{case}"
        );
    }
    for row in &rows {
        assert_eq!(row["floor_workload"], false);
        assert_eq!(
            row["ms"].is_null(),
            row["note"].as_str().unwrap().starts_with("not run: ")
        );
    }
}

#[test]
fn lab_exports_the_kernels_of_a_scene() {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        swarmfloor(
            folder.path(),
            "lab nbody --agents 64 --backend cpu --csv k.csv"
        )
        .status
        .success()
    );
    let table = std::fs::read_to_string(folder.path().join("k.csv")).unwrap();
    assert!(table.starts_with("device,group,name,size,ms,gb_per_s,gflop_per_s,kernel,"));
    let row = table
        .lines()
        .find_map(|line| line.split_once(",nbody,nbody_leapfrog,64,"))
        .unwrap()
        .1;
    assert!(
        row.split(',')
            .take(3)
            .all(|figure| figure.parse::<f64>().unwrap() > 0.0)
    );
}

#[test]
fn mistakes_are_named_with_what_would_do() {
    let folder = tempfile::tempdir().unwrap();
    for (line, advice) in [
        ("lab saxpy --variant float5", "it has strided, coalesced"),
        (
            "lab saxpy --csv missing/k.csv",
            "cannot write missing/k.csv",
        ),
        ("profile gausian_fused", "did you mean gaussian_fused?"),
        ("profile gaussian_fused", "ncu is not on PATH"),
    ] {
        assert!(refusal(folder.path(), line).contains(advice), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn profile_prints_the_table_from_the_log_of_ncu() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let ncu = folder.path().join("ncu");
    // A step does not launch boids_draw.
    let script = r#"#!/bin/sh
line=$*
echo "$line" > "${0%/*}/arguments"
until [ "$1" = --log-file ]; do shift; done
case $line in *boids_draw*--capture*) ;; *) /bin/cat "${0%/*}/log" > "$2" ;; esac
"#;
    std::fs::write(&ncu, script).unwrap();
    std::fs::set_permissions(&ncu, PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::write(
        folder.path().join("log"),
        include_str!("../samples/ncu.log"),
    )
    .unwrap();

    for (line, ending) in [
        (
            "profile gaussian_fused",
            "lab gaussian --variant fused --backend cuda\n",
        ),
        (
            "profile boids_chords --after 7",
            "--steps 8 --capture 1 --capture-after 7 --backend cuda\n",
        ),
        (
            "profile boids_draw",
            "lab boids --plan profiled.toml --backend cuda\n",
        ),
    ] {
        let table = String::from_utf8(swarmfloor(folder.path(), line).stdout).unwrap();
        assert!(
            table.contains("on NVIDIA H200") && table.contains("29% not selected"),
            "{table}"
        );
        assert!(
            std::fs::read_to_string(folder.path().join("arguments"))
                .unwrap()
                .ends_with(ending)
        );
    }
}
