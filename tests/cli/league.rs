//! League 2024 problems from the command line, and `bench league`.

use std::fs;

use serde_json::{Value, json as value};

use crate::program::{json, refusal};

/// One robot in a corridor of five cells, and a pool of two of its three tasks.
fn corridor(reveal: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let problem = format!(
        r#"{{"mapFile": "c.map", "agentFile": "c.agents", "taskFile": "c.tasks", "teamSize": 1,
        "numTasksReveal": {reveal}, "version": "2024 LoRR"}}"#
    );
    for (name, text) in [
        ("c.map", "type octile\nheight 1\nwidth 5\nmap\n.....\n"),
        ("c.json", &problem),
        ("c.agents", "1\n0\n"),
        ("c.tasks", "3\n3,3,4\n1,2\n0\n"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn a_pool_is_written_as_the_league_wrote_it_in_2024() {
    let folder = corridor("2.9");
    let report = json(folder.path(), "run c.json --steps 6 --paths p.json");
    assert_eq!(
        (&report["tasks_finished"], &report["oldest_task"]),
        (&value!(2), &value!(5))
    );
    let output: Value =
        serde_json::from_slice(&fs::read(folder.path().join("p.json")).unwrap()).unwrap();
    assert_eq!(output["version"], "2024 LoRR");
    assert_eq!(output["actualPaths"], value!(["F,F,F,W,F,R"]));
    assert_eq!(output["actualSchedule"], value!(["1:1,3:0,6:3"]));
    assert_eq!(
        output["events"],
        value!([
            [1, 0, 1, 1],
            [2, 0, 1, 2],
            [3, 0, 0, 1],
            [4, 0, 0, 2],
            [5, 0, 0, 3]
        ])
    );
    assert_eq!(
        output["tasks"],
        value!([
            [0, 0, [0, 3, 0, 3, 0, 4]],
            [1, 0, [0, 1, 0, 2]],
            [2, 2, [0, 0]],
            [3, 5, [0, 3, 0, 3, 0, 4]]
        ])
    );
}

#[test]
fn a_pool_with_no_tasks_or_too_many_is_refused() {
    for reveal in ["0.5", "-1", "1e30"] {
        let message = refusal(corridor(reveal).path(), "run c.json --steps 1");
        assert!(
            message.contains("c.json") && message.contains("numTasksReveal"),
            "{message}"
        );
    }
}

#[test]
fn settings_that_the_search_has_no_use_for_are_named() {
    let folder = corridor("1");
    for (settings, idle) in [
        ("c.json --set wait_cost=9", "wait_cost=9"),
        ("--scene fleet --agents 2 --set fair=false", "fair=false"),
        (
            "c.json --set effort=fast --set best_rounds=3",
            "best_rounds=3",
        ),
        (
            "--scene fleet --agents 2 --set dispatch=nearest",
            "dispatch=nearest",
        ),
    ] {
        let report = json(folder.path(), &format!("run {settings} --steps 1"));
        let warnings = report["warnings"].to_string();
        assert!(
            warnings.contains(&format!("{idle} has no effect")),
            "{warnings}"
        );
    }
}

#[test]
fn the_benchmark_gives_the_share_of_a_record() {
    let folder = corridor("2");
    let rows = json(
        folder.path(),
        "bench league c.json --steps 40 --record 50 --seeds 2",
    );
    for (row, effort) in rows.as_array().unwrap().iter().zip(["fast", "best"]) {
        let tasks = [1, 2].map(|seed| {
            let run = format!("run c.json --steps 40 --seed {seed} --set effort={effort}");
            json(folder.path(), &run)["tasks_finished"]
                .as_f64()
                .unwrap()
        });
        let mean = f64::midpoint(tasks[0], tasks[1]);
        assert_eq!(
            (&row["variant"], &row["verified"]),
            (&value!(effort), &value!(true))
        );
        assert_eq!(
            (&row["tasks_finished"], &row["share_of_record"]),
            (&value!(mean), &value!(mean / 50.0))
        );
    }
    for (command, cause) in [
        ("bench league", "name the problems"),
        ("bench league c.json --record 1,2", "--record needs"),
        ("bench league c.map", "c.map is not"),
        ("bench boids --steps 3", "only for `bench league`"),
    ] {
        let message = refusal(folder.path(), command);
        assert!(message.contains(cause), "{message}");
    }
}
