//! The fleet from the command line, with its paths replayed here.

use std::fs;
use std::path::Path;

use serde_json::{Value, json as value};

use crate::program::{json, refusal, swarmfloor};

fn corridor() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let problem = r#"{"mapFile": "c.map", "agentFile": "c.agents", "taskFile": "c.tasks", "teamSize": 1,
        "taskAssignmentStrategy": "roundrobin"}"#;
    for (name, text) in [
        (
            "c.map",
            "type octile\nheight 3\nwidth 3\nmap\nS..\n@@@\n...\n",
        ),
        ("c.json", problem),
        ("c.agents", "1\n0\n"),
        ("c.tasks", "2\n2\n1\n"),
        (
            "c.scen",
            "version 1\n0\tc.map\t3\t3\t0\t0\t2\t0\t2\n0\tc.map\t3\t3\t1\t2\t2\t2\t1\n",
        ),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn a_scenario_ends_when_all_are_home() {
    let folder = corridor();
    let report = json(folder.path(), "run c.scen --steps 50 --paths p.txt");
    let keys = ["steps", "sum_of_costs", "makespan", "not_at_goal"];
    assert_eq!(keys.map(|key| report[key].as_u64().unwrap()), [2, 3, 2, 0]);
    assert_eq!(
        fs::read_to_string(folder.path().join("p.txt")).unwrap(),
        "0:(0,0),(1,2),\n1:(1,0),(2,2),\n2:(2,0),(2,2),\n"
    );
    assert_eq!(
        json(folder.path(), "run c.scen --steps 1 --agents 1")["not_at_goal"],
        1
    );
}

#[test]
fn league_output_lists_actions_events_and_tasks() {
    let folder = corridor();
    let report = json(folder.path(), "run c.json --steps 5 --paths p.json");
    assert_eq!(
        (
            &report["scene"],
            &report["tasks_finished"],
            &report["oldest_task"]
        ),
        (&value!("fleet"), &value!(2), &value!(3))
    );
    let output: Value =
        serde_json::from_slice(&fs::read(folder.path().join("p.json")).unwrap()).unwrap();
    assert_eq!(output["start"], value!([[0, 0, "E"]]));
    assert_eq!(output["actualPaths"], value!(["F,F,R,R,F"]));
    assert_eq!(output["tasks"], value!([[0, 0, 2], [1, 0, 1], [2, 0, 2]]));
    let events = value!([
        [0, 0, "assigned"],
        [0, 2, "finished"],
        [1, 2, "assigned"],
        [1, 5, "finished"],
        [2, 5, "assigned"]
    ]);
    assert_eq!(output["events"][0], events);
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let folder = corridor();
    for (line, expected) in [
        ("c.json --set turns=false --paths p.json", "needs turns"),
        ("c.json --paths p.csv", ".txt or a .json"),
        ("--scene boids --paths p.txt", "--scene fleet"),
        ("c.scen --agents 3", "c.scen, line 3"),
        (
            "--scene fleet --agents 100000 --set warehouse=built_in",
            "do not fit",
        ),
    ] {
        let message = refusal(folder.path(), &format!("run --steps 1 {line}"));
        assert!(message.contains(expected), "{message}");
    }
    assert!(!folder.path().join("p.json").exists());
}

/// The last line with which the program fails, after saying where it runs.
fn failure(line: &str) -> String {
    let output = swarmfloor(Path::new("."), &format!("{line} --backend cpu"));
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{said}");
    said.lines().last().unwrap().to_owned()
}

#[test]
fn a_warehouse_that_is_too_large_is_refused_before_it_is_generated() {
    let message = failure(
        "run --scene fleet --steps 1 --agents 4000000 --set warehouse=generated --set floor_fill=1",
    );
    assert!(message.contains("needs a higher floor_fill"), "{message}");
}

#[test]
fn the_benchmark_refuses_counts_that_the_fleet_does_not_take() {
    for count in ["0", "10,4000000000"] {
        let message = failure(&format!("bench fleet --agents {count}"));
        assert!(message.contains("takes from 1 to 4194304"), "{message}");
    }
}

#[test]
#[ignore = "needs outside data"]
fn data_public_problems_keep_their_throughput() {
    let data = std::env::var("SWARMFLOOR_TEST_DATA").unwrap();
    let folder = Path::new(&data).join("fleet");
    for (line, least) in [
        ("lorr2023/MR23-I-04.json --steps 500", 2.4),
        (
            "lorr2023/MR23-I-04.json --steps 2000 --set turns=false",
            3.5,
        ),
        ("lorr2026/maze-example_40.json --steps 500", 0.2),
    ] {
        let report = json(&folder, &format!("run {line}"));
        assert!(
            report["throughput"].as_f64().unwrap() >= least && report["stuck"] == 0,
            "{line}: {report}"
        );
    }
}
