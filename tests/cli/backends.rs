//! Choosing a back end, the cross-check, and comparing machines.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::program;

fn texts(command: &mut Command, status: i32) -> (String, String) {
    let Output {
        status: ended,
        stdout,
        stderr,
    } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(ended.code(), Some(status), "{stdout}{stderr}");
    (stdout, stderr)
}

fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&texts(command, 0).0).unwrap()
}

const SHORT_RUN: &str = "run --scene boids --agents 10 --steps 1";

#[test]
#[cfg(target_os = "linux")]
fn an_old_card_or_driver_gets_the_cpu_and_the_reason() {
    for (driver, reason) in [
        (
            12_040,
            "GeForce GTX 970 has compute capability 5.2, and the kernels need 6.1",
        ),
        (
            11_080,
            "the NVIDIA driver is too old; install version 525 or later",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mut build = Command::new("c++");
        build.args([
            "-shared",
            "-fPIC",
            "tests/stand_ins/old_nvidia_driver.cpp",
            "-o",
        ]);
        texts(
            build
                .arg(folder.path().join("libcuda.so"))
                .arg(format!("-DDRIVER_VERSION={driver}")),
            0,
        );
        let mut run = program::command(folder.path(), SHORT_RUN);
        run.env("LD_LIBRARY_PATH", folder.path())
            .env("HIP_VISIBLE_DEVICES", "-1");
        let (_, said) = texts(&mut run, 0);
        assert!(
            said.contains("using cpu") && said.contains(reason),
            "{said}"
        );
        assert!(texts(run.args(["--backend", "cuda"]), 1).1.contains(reason));
    }
}

#[test]
#[ignore = "needs ROCm"]
fn rocm_without_a_card_is_reported_and_passed_over() {
    const REASON: &str = "is installed, but it finds no AMD GPU";
    let without_cards = |arguments| {
        let mut command = program::command(Path::new("."), arguments);
        command
            .env("HIP_VISIBLE_DEVICES", "-1")
            .env("CUDA_VISIBLE_DEVICES", "-1");
        command
    };
    let hip = &json_of(&mut without_cards("doctor --json"))["backends"][1];
    assert_eq!(
        (&hip["name"], &hip["available"]),
        (&json!("hip"), &json!(false))
    );
    assert!(hip["reason"].as_str().unwrap().contains(REASON), "{hip}");
    assert!(
        hip["note"]
            .as_str()
            .unwrap()
            .contains("swarmfloor crosscheck --backend hip")
    );
    let (_, said) = texts(&mut without_cards(SHORT_RUN), 0);
    assert!(
        said.contains("using cpu") && said.contains(REASON),
        "{said}"
    );
    assert!(
        texts(&mut without_cards("crosscheck --backend hip"), 1)
            .1
            .contains(REASON)
    );
}

#[test]
fn the_cross_check_reports_each_comparison() {
    let report = json_of(&mut program::command(
        Path::new("."),
        "crosscheck boids --quick --backend cpu --json",
    ));
    assert_eq!(report["agrees"], true);
    let checks = &report["checks"].as_array().unwrap()[..3];
    let against: Vec<_> = checks.iter().map(|check| &check["against"]).collect();
    assert_eq!(against, ["rerun", "oracle", "cpu"]);
    let error = checks[1]["error"].as_f64().unwrap();
    assert!(error > 0.0 && error < checks[1]["tolerance"].as_f64().unwrap());
}

fn row(device: &str, variant: &str, agents: u32, ms: Option<f64>, verified: bool) -> Value {
    json!({
        "suite": "nbody", "case": "all_pairs", "variant": variant, "agents": agents, "ms": ms,
        "verified": verified, "backend": "cuda", "device": device, "ceiling_share": 0.5, "a_later_key": 1,
    })
}

#[test]
fn only_right_results_of_the_same_job_are_compared() {
    let folder = tempfile::tempdir().unwrap();
    let old = [("naive", 8.0), ("tiled", 4.0), ("symmetric", 2.0)]
        .map(|(variant, ms)| row("Old", variant, 100, Some(ms), true));
    let new = [
        row("New", "tiled", 100, Some(0.5), true),
        row("New", "naive", 100, Some(4.0), true),
        row("New", "symmetric", 100, Some(0.1), false),
        row("New", "naive", 200, Some(9.0), true),
    ];
    fs::write(folder.path().join("old.json"), json!(old).to_string()).unwrap();
    // As PowerShell's `>` saves it.
    let wide = format!("\u{feff}{:#}\r\n", json!(new));
    fs::write(
        folder.path().join("new.json"),
        wide.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    )
    .unwrap();

    let compared = json_of(&mut program::command(
        folder.path(),
        "compare old.json new.json --json",
    ));
    let rows = compared["rows"].as_array().unwrap();
    let speedups: Vec<_> = rows
        .iter()
        .map(|row| row["figures"][1]["speedup"].as_f64())
        .collect();
    assert_eq!(speedups, [Some(2.0), Some(8.0), None, None]);
    let (table, _) = texts(
        &mut program::command(folder.path(), "compare old.json new.json"),
        0,
    );
    for expected in [
        "8.00×",
        "50%",
        "WRONG",
        "New (cuda); 4.00× the speed of A (geometric mean of 2)",
    ] {
        assert!(table.contains(expected), "{table}");
    }
}

#[test]
fn a_saved_benchmark_compares_with_itself() {
    let folder = tempfile::tempdir().unwrap();
    let (saved, _) = texts(
        &mut program::command(folder.path(), "bench nbody --quick --backend cpu --json"),
        0,
    );
    fs::write(folder.path().join("a.json"), saved).unwrap();
    let compared = json_of(&mut program::command(
        folder.path(),
        "compare a.json a.json --json",
    ));
    assert!(
        compared["machines"][0]["ceilings"]["gigaflops"]
            .as_f64()
            .unwrap()
            > 0.0
    );
    let figure = &compared["rows"][0]["figures"][1];
    assert_eq!(figure["speedup"], 1.0);
    assert!(figure["ceiling_share"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_file_that_is_no_benchmark_is_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let mixed = json!([
        row("One", "naive", 1, None, false),
        row("Two", "naive", 1, None, false)
    ]);
    for (text, cause) in [
        ("", "not the output of `swarmfloor bench --json`"),
        (
            "{\"scene\": \"boids\"}",
            "not the output of `swarmfloor bench --json`",
        ),
        ("[]", "no measurements"),
        (&mixed.to_string(), "mixes One and Two"),
    ] {
        fs::write(folder.path().join("bad.json"), text).unwrap();
        let (_, said) = texts(&mut program::command(folder.path(), "compare bad.json"), 1);
        assert!(said.contains("bad.json") && said.contains(cause), "{said}");
    }
}
