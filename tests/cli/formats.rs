//! Files that the first release saved, and files from a later one.

use std::fs;

use serde_json::json;

use crate::program::refusal;
use crate::studies::Desk;

fn desk_with_samples() -> Desk {
    Desk::with_copy_of("tests/samples")
}

#[test]
fn a_version_1_study_gives_its_answers() {
    let answers = desk_with_samples().json("report study");
    let curve = &answers["curves"][0];
    assert_eq!(
        (&answers["runs"], &answers["demand"]),
        (&json!(4), &json!(300.0))
    );
    assert_eq!(
        (&curve["label"], &curve["smallest_fleet"]),
        (&json!("pick_up_time=4"), &json!(5))
    );
    // Five robots finished 12 and 11 tasks in 75 steps of a second.
    let rate = curve["points"][1]["tasks_per_hour"]["mean"]
        .as_f64()
        .unwrap();
    assert!((rate - 11.5 / 75.0 * 3600.0).abs() < 1e-9);
}

#[test]
fn a_version_1_recording_makes_its_changes() {
    let run = desk_with_samples().json("run --replay recording.toml");
    let params = &run["params"];
    assert_eq!(
        json!([
            run["steps"],
            run["agents"],
            params["speed"],
            params["pick_up_time"]
        ]),
        json!([20, 4, 2.0, 0.0])
    );
}

#[test]
fn a_version_1_benchmark_is_compared() {
    let rows = &desk_with_samples().json("compare bench.json bench.json")["rows"];
    assert_eq!(rows[0]["figures"][1]["speedup"], 1.0);
    assert_eq!(rows[1]["figures"][0]["note"], "not run");
}

#[test]
fn a_later_version_is_refused_whatever_else_it_holds() {
    let desk = desk_with_samples();
    let scenario = "version = 2\nrecording = \"elsewhere\"";
    let study = r#"{"format": 2, "sizes": "many"}"#;
    let sweep = "sweep hall.map --agents 2 --steps 8 --out study";
    for (file, text, line) in [
        ("later.toml", scenario, "run later.toml --steps 1"),
        ("later.toml", scenario, "run --replay later.toml"),
        ("study/study.json", study, "report study"),
        ("study/study.json", study, sweep),
    ] {
        let path = desk.0.path().join(file);
        fs::write(&path, text).unwrap();
        let message = refusal(desk.0.path(), line);
        assert!(
            message.contains("version 2") && message.contains("newer swarmfloor"),
            "{message}"
        );
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}
