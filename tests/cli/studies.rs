//! `sweep` and `report`.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const HALL: &str = "type octile\nheight 5\nwidth \
 12\nmap\nS..........E\n............\n...@@@@@@...\n............\nS..........E\n";
const SWEEP: &str = "sweep hall.map --agents 2..8:3 --seeds 3 --seed 4 --steps 200";

pub struct Desk(pub TempDir);

impl Desk {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("hall.map"), HALL).unwrap();
        Self(folder)
    }

    /// `folder` is a path from the top of the repository.
    pub fn with_copy_of(folder: &str) -> Self {
        let desk = Self::new();
        for entry in walkdir::WalkDir::new(folder).min_depth(1) {
            let path = entry.unwrap().into_path();
            let copy = desk.0.path().join(path.strip_prefix(folder).unwrap());
            if path.is_dir() {
                fs::create_dir(copy).unwrap();
            } else {
                fs::copy(path, copy).unwrap();
            }
        }
        desk
    }

    pub fn command(&self, line: &str) -> Command {
        crate::program::command(self.0.path(), line)
    }

    pub fn json(&self, line: &str) -> Value {
        crate::program::json(self.0.path(), line)
    }

    #[track_caller]
    pub fn refuses(&self, line: &str, code: i32, cause: &str) {
        let output = self.command(line).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(code) && said.contains(cause),
            "{line}: {said}"
        );
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn rows(&self, name: &str) -> Vec<HashMap<String, String>> {
        let mut table = csv::Reader::from_path(self.0.path().join(name)).unwrap();
        table.deserialize().map(Result::unwrap).collect()
    }
}

#[test]
fn each_row_of_a_sweep_is_what_run_gives() {
    let desk = Desk::new();
    let answer = desk.json(&format!("{SWEEP} --set turns=false --out all --demand 1"));
    assert_eq!(answer["curves"][0]["smallest_fleet"], 2);
    let rows = desk.rows("all/runs.csv");
    assert_eq!(
        (
            rows.len(),
            &*rows[0]["seed"],
            &*rows[8]["seed"],
            &*rows[8]["agents"]
        ),
        (9, "4", "6", "8")
    );
    for row in rows.iter().step_by(4) {
        let run = desk.json(&format!(
            "run hall.map --set turns=false --steps 200 --agents {} --seed {}",
            row["agents"], row["seed"]
        ));
        assert_eq!(run["state_hash"], row["state_hash"]);
        for key in ["tasks_finished", "throughput", "oldest_task"] {
            assert_eq!(run[key].as_f64(), row[key].parse().ok(), "{key}");
        }
    }

    let page = desk.read("all/report.html");
    let command = page
        .split(['<', '>'])
        .find(|text| text.starts_with("swarmfloor sweep "))
        .unwrap();
    desk.json(&command.replace("swarmfloor ", "").replace("&#x27;", ""));
    assert_eq!(desk.read("study/runs.csv"), desk.read("all/runs.csv"));
}

#[test]
fn shards_merge_into_the_same_files_and_missing_runs_are_named() {
    let desk = Desk::new();
    desk.json(&format!("{SWEEP} --out all"));
    let start = |shard| {
        desk.command(&format!("{SWEEP} --out parts --json --shard {shard}/9"))
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::null())
            .spawn()
    };
    let shards: Vec<_> = (1..9).map(|shard| start(shard).unwrap()).collect();
    shards
        .into_iter()
        .for_each(|mut shard| assert!(shard.wait().unwrap().success()));
    desk.refuses(
        "report parts",
        1,
        "1 of 9 runs is missing: agents 8 seed 4.",
    );
    assert_eq!(desk.rows("parts/runs.csv").len(), 8);
    assert!(desk.read("parts/report.html").contains("agents 8 seed 4"));

    desk.json(&format!("{SWEEP} --out parts --shard 0/9"));
    desk.json("report parts");
    for file in ["runs.csv", "report.html"] {
        assert_eq!(
            desk.read(&format!("parts/{file}")),
            desk.read(&format!("all/{file}"))
        );
    }
}

#[test]
fn a_sweep_runs_only_what_is_missing_or_damaged() {
    let desk = Desk::new();
    desk.json(&format!("{SWEEP} --out study"));
    let whole = desk.read("study/runs.csv");
    let run = |seed| {
        desk.0
            .path()
            .join(format!("study/runs/variant-1-agents-5-seed-{seed}.json"))
    };
    fs::remove_file(run(4)).unwrap();
    fs::write(run(5), "{\"study\":").unwrap();
    let written = fs::metadata(run(6)).unwrap().modified().unwrap();
    desk.refuses(
        &format!("{SWEEP} --out study"),
        0,
        "7 of 9 runs already finished",
    );
    assert_eq!(desk.read("study/runs.csv"), whole);
    assert_eq!(fs::metadata(run(6)).unwrap().modified().unwrap(), written);
}

#[test]
fn different_studies_are_never_mixed() {
    let desk = Desk::new();
    desk.json(&format!("{SWEEP} --out one"));
    desk.refuses(
        &format!("{SWEEP} --out one --set speed=2"),
        1,
        "differs in its parameters",
    );
    fs::write(
        desk.0.path().join("hall.map"),
        HALL.replace("@@@@@@", "@@..@@"),
    )
    .unwrap();
    desk.refuses(&format!("{SWEEP} --out one"), 1, "differs in its layouts");
    desk.json(&format!("{SWEEP} --out two"));
    let run = |study| {
        desk.0
            .path()
            .join(format!("{study}/runs/variant-1-agents-2-seed-4.json"))
    };
    fs::copy(run("two"), run("one")).unwrap();
    desk.refuses("report one", 1, "seed-4.json is a run of a different study");
}

#[test]
fn a_study_that_cannot_be_run_is_refused_before_anything_is_written() {
    let desk = Desk::new();
    for (extra, code, cause) in [
        ("--agents 9..1:2", 2, "FROM must be at most TO"),
        ("--agents 2 --shard 3/3", 2, "I from 0"),
        ("--agents 2 --demand 0", 2, "above 0"),
        ("--agents 2,500", 1, "500 robots do not fit"),
        ("--agents 2 --warm-up 50", 1, "leaves none"),
        ("--agents 2 --seeds 4000000000", 1, "a study takes 100000"),
        ("--agents 2 --vary sped=1,2", 1, "did you mean speed?"),
        ("--agents 2 --vary speed=1,99", 1, "out of range"),
        ("--agents 2 --compare absent.map", 1, "absent.map"),
    ] {
        desk.refuses(
            &format!("sweep hall.map --steps 50 --out study {extra}"),
            code,
            cause,
        );
    }
    desk.refuses("report study", 1, "holds no study");
    assert!(!desk.0.path().join("study").exists());
}

#[test]
fn a_speed_that_turns_hold_back_is_named() {
    let desk = Desk::new();
    // Cells of 1 m and turns of 0.5 s allow 2 m/s.
    let held = "Robots drive at 2.00 m/s, not 4.00, because no step is shorter than a turn. Lower \
     turn_time to 0.250 s, or start again with motion=timed.";
    let answer =
        desk.json("sweep hall.map --agents 2 --seeds 1 --steps 8 --vary speed=2,4 --out study");
    let is_held = |curve: usize| {
        answer["curves"][curve]["cautions"]
            .to_string()
            .contains("Robots drive")
    };
    assert_eq!([is_held(0), is_held(1)], [false, true]);
    assert_eq!(answer["curves"][1]["cautions"][0], held);
    for (settings, is_held) in [
        ("", true),
        ("--set turn_time=0.25", false),
        ("--set turns=false", false),
    ] {
        let run = desk
            .command(&format!("run hall.map --steps 1 --set speed=4 {settings}"))
            .output();
        assert_eq!(
            String::from_utf8(run.unwrap().stderr)
                .unwrap()
                .contains(held),
            is_held
        );
    }
}

#[test]
fn names_stay_text_in_the_table_and_the_page() {
    let desk = Desk::new();
    let scenario = r#"version = 1
        plan = "hall.map"
        [[edit]]
        action = "rename_station"
        name = "drop-off 1"
        to = "=1+1,\"</td><script>alert(1)</script>"
    "#;
    fs::write(desk.0.path().join("@a&b.toml"), scenario).unwrap();
    desk.json(
        "sweep @a&b.toml --compare hall.map --agents 2,6 --seeds 4 --steps 200 --set \
     pick_up_time=0 --out study",
    );
    let rows = desk.rows("study/runs.csv");
    assert_eq!(rows[0]["layout"], "'@a&b.toml");
    assert!(
        rows.iter()
            .any(|row| row["busiest_station"] == "'=1+1,\"</td><script>alert(1)</script>")
    );
    let page = desk.read("study/report.html");
    assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("&#x27;@a&amp;b.toml&#x27;"));
    assert!(!page.contains("<script>alert") && !page.contains("://"));
}

#[cfg(unix)]
#[test]
fn a_job_array_gives_each_task_a_shard_that_exists() {
    // Its id, the array's least, greatest, step and count, and what the user sets.
    for (task, array, set, shard) in [
        (2, [0, 2, 1, 3], "", Some("2/3")),
        (3, [1, 3, 1, 3], "", Some("2/3")),
        (8, [0, 8, 4, 3], "", Some("2/3")),
        (3, [0, 3, 1, 3], "", Some("3/4")),
        (2, [2, 2, 1, 1], "SHARDS=3", Some("2/3")),
        (3, [3, 3, 1, 1], "SHARDS=3 FIRST_TASK=1", Some("2/3")),
        (3, [3, 3, 1, 1], "SHARDS=3", None),
    ] {
        let names = ["MIN", "MAX", "STEP", "COUNT"].map(|name| format!("SLURM_ARRAY_TASK_{name}"));
        let output = Command::new("tools/sweep.sbatch")
            .arg("out")
            .env("SWARMFLOOR", "echo")
            .env("SLURM_ARRAY_TASK_ID", task.to_string())
            .envs(names.into_iter().zip(array.map(|value| value.to_string())))
            .envs(
                set.split_whitespace()
                    .filter_map(|pair| pair.split_once('=')),
            )
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert_eq!(
            (printed.split_whitespace().last(), output.status.success()),
            (shard, shard.is_some())
        );
    }
}
