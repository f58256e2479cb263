//! `run`, `bench`, `doctor` and `params` on the particle scenes.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::program::{json, refusal, swarmfloor};

#[test]
fn run_reports_the_promised_keys() {
    let report = json(
        Path::new("."),
        "run --backend cpu --steps 3 --agents 2000 --set Cohesion=0.25",
    );
    assert_eq!(
        [&report["scene"], &report["backend"], &report["flow_memory"]],
        ["swarm", "cpu", "constant"]
    );
    assert_eq!(
        [&report["agents"], &report["steps"], &report["deliveries"]],
        [2000, 3, 0]
    );
    assert_eq!(report["params"]["cohesion"], 0.25);
    assert!(
        ["device", "state_hash"]
            .iter()
            .all(|key| report[key].is_string())
    );
    assert!(
        ["ms_per_step", "setup_ms", "radius"]
            .iter()
            .all(|key| report[key].as_f64().unwrap() > 0.0)
    );
    let kernel = &report["kernels"][0];
    assert_eq!(kernel["name"], "swarm_step_constant");
    assert!(kernel["median_ms"].as_f64().unwrap() <= kernel["p95_ms"].as_f64().unwrap());
}

#[test]
fn a_saved_state_resumes_to_the_same_hash() {
    let folder = tempfile::tempdir().unwrap();
    for (scene, header) in [("boids", "x,y,vx,vy"), ("nbody", "x,y,z,vx,vy,vz,mass")] {
        let run = |rest: &str| {
            json(folder.path(), &format!("run --scene {scene} {rest}"))["state_hash"].clone()
        };
        run("--agents 331 --steps 4 --state-out half.csv");
        let saved = fs::read_to_string(folder.path().join("half.csv")).unwrap();
        assert_eq!(
            (saved.lines().next(), saved.lines().count()),
            (Some(header), 332)
        );
        assert_eq!(
            run("--steps 5 --state-in half.csv --state-out half.csv"),
            run("--agents 331 --steps 9")
        );
    }
}

#[test]
fn bad_input_gets_one_line_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kept.csv"), "x,y,vx,vy\n1,1,0,zero\n").unwrap();
    fs::write(folder.path().join("far.csv"), "x,y,vx,vy\n50,0,0,0\n").unwrap();
    fs::write(
        folder.path().join("cut.png"),
        &fs::read("maps/warehouse.png").unwrap()[..500],
    )
    .unwrap();
    for (line, cause) in [
        ("run gone.png --steps 1 --state-out kept.csv", "gone.png"),
        ("run cut.png --steps 1", "cut.png"),
        (
            "run --steps 1 --scene boids --state-in far.csv",
            "far.csv: row 1: 50, 0 is far outside",
        ),
        ("run --steps 1 --set cohesoin=1", "did you mean cohesion"),
        ("run --steps 1 --set speed=99", "from 0.1 to 10"),
        ("run --steps 1 --agents 0", "from 1 to"),
        ("run --steps 1 --agents 99999999999", "not 99999999999"),
        ("run --steps 1 --scene boids --agents 4000000000", " would"),
        ("run --steps 1 --agents 90000 --set radius=0.4", " would"),
        (
            "run --steps 1 --scene boids --state-in kept.csv",
            "kept.csv: line 2: vy is zero",
        ),
        (
            "run --steps 1 --scene nbody --state-in kept.csv",
            "no header with the columns x,y,z",
        ),
        (
            "run --steps 1 --scene boids --state-out gone/state.csv",
            "gone/state.csv",
        ),
        ("run cut.png --steps 1 --scene boids", "has no floor"),
    ] {
        let message = refusal(folder.path(), line);
        assert!(message.contains(cause), "{line}: {message}");
    }
    assert!(
        fs::read_to_string(folder.path().join("kept.csv"))
            .unwrap()
            .ends_with("zero\n")
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn bad_usage_exits_with_two() {
    for line in [
        "run",
        "run --steps many",
        "run --steps 1 --scene fish",
        "run --steps 1 --set speed",
        "bench fish",
    ] {
        assert_eq!(
            swarmfloor(Path::new("."), line).status.code(),
            Some(2),
            "{line}"
        );
    }
}

#[test]
fn doctor_agrees_with_what_runs() {
    let report = json(Path::new("."), "doctor");
    let backends = report["backends"].as_array().unwrap();
    assert_eq!(
        backends
            .iter()
            .map(|backend| &backend["name"])
            .collect::<Vec<_>>(),
        ["cuda", "hip", "cpu"]
    );
    for backend in backends {
        let line = format!(
            "run --scene boids --agents 9 --steps 1 --backend {}",
            backend["name"].as_str().unwrap()
        );
        let output = swarmfloor(Path::new("."), &line);
        assert_eq!(backend["available"], output.status.success());
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() || said.contains(backend["reason"].as_str().unwrap()),
            "{said}"
        );
    }
}

#[test]
fn bench_verifies_every_variant_that_it_times() {
    for suite in ["swarm", "boids", "nbody"] {
        let Value::Array(rows) = json(Path::new("."), &format!("bench {suite} --quick")) else {
            panic!("not a list")
        };
        assert!(rows.len() >= 2);
        for row in rows {
            assert_eq!(row["suite"], suite);
            assert_eq!(
                [&row["verified"], &row["floor_workload"]],
                [true, false],
                "{row}"
            );
            assert!(
                row["ms"].as_f64().unwrap() > 0.0
                    && row["case"].is_string()
                    && row["variant"].is_string()
            );
        }
    }
}

#[test]
fn the_parameter_reference_is_up_to_date() {
    let printed = String::from_utf8(swarmfloor(Path::new("."), "params").stdout).unwrap();
    let page = fs::read_to_string("docs/parameters.md").unwrap();
    assert!(
        printed == page,
        "run `cargo run -- params > docs/parameters.md`"
    );
}

#[test]
#[ignore = "needs SWARMFLOOR_TEST_DATA"]
fn data_a_real_warehouse_is_worked_from_constant_memory() {
    let plans = Path::new(&std::env::var("SWARMFLOOR_TEST_DATA").unwrap()).join("plans");
    let report = json(&plans, "run nav2_warehouse/warehouse.yaml --steps 1000");
    assert_eq!(report["flow_memory"], "constant");
    assert!(report["deliveries"].as_u64().unwrap() > 0);
    // 1,422,292 free pixels of 0.03 m, nearly all of them reachable.
    let covered = 16_384.0 * std::f64::consts::PI * report["radius"].as_f64().unwrap().powi(2);
    assert!((covered / 1280.06 - 0.1).abs() < 0.001);
}
