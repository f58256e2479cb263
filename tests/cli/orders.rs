//! Timed motion and orders, from the command line.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::program::{json, refusal, swarmfloor};

/// With copies of the examples.
fn examples() -> TempDir {
    let folder = TempDir::new().unwrap();
    for source in ["maps", "maps/tutorial"] {
        for file in fs::read_dir(source)
            .unwrap()
            .map(Result::unwrap)
            .filter(|file| file.path().is_file())
        {
            fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
    }
    folder
}

fn rows(path: PathBuf) -> Vec<Vec<String>> {
    let text = fs::read_to_string(path).unwrap();
    text.lines()
        .map(|line| line.split(',').map(str::to_owned).collect())
        .collect()
}

#[test]
fn the_logs_agree_with_the_results_and_change_nothing() {
    let folder = examples();
    let run = "run depot.toml --duration 20m --agents 3";
    let logged = json(
        folder.path(),
        &format!("{run} --task-log t.csv --series s.csv --tracks p.csv --tracks-every 10"),
    );
    assert_eq!(logged["state_hash"], json(folder.path(), run)["state_hash"]);
    assert_eq!(logged["simulated_seconds"], 1200.0);

    let tasks = rows(folder.path().join("t.csv"));
    assert_eq!(
        tasks[0].join(","),
        "order,robot,from,to,released,assigned,picked,finished"
    );
    assert_eq!(logged["orders_released"], tasks.len() - 1);
    let times = |row: &Vec<String>| {
        row[4..]
            .iter()
            .map_while(|time| time.parse().ok())
            .collect::<Vec<f64>>()
    };
    assert!(tasks[1..].iter().all(|row| times(row).is_sorted()));
    let lead_times: Vec<_> = tasks[1..]
        .iter()
        .map(times)
        .filter(|times| times.len() == 4)
        .map(|times| times[3] - times[0])
        .collect();
    assert_eq!(logged["orders_finished"], lead_times.len());
    assert!(lead_times.len() > 5 && lead_times.len() < tasks.len() - 1);
    let mean = lead_times.iter().sum::<f64>() / lead_times.len() as f64;
    assert!((mean - logged["lead_time_mean"].as_f64().unwrap()).abs() < 1e-6);

    let series = rows(folder.path().join("s.csv"));
    assert_eq!(
        series.last().unwrap()[..4],
        [
            "1200".to_owned(),
            logged["orders_released"].to_string(),
            lead_times.len().to_string(),
            logged["backlog"].to_string()
        ]
    );
    let tracks = rows(folder.path().join("p.csv"));
    assert_eq!(
        tracks[0].join(","),
        "time,robot,type,level,x,y,heading,state"
    );
    assert_eq!(tracks.len(), 1 + 3 * 121);
}

#[test]
fn an_unknown_place_gets_its_row_and_no_log_replaces_the_orders() {
    let folder = examples();
    let message = refusal(
        folder.path(),
        "run depot.toml --duration 1m --task-log orders.csv",
    );
    assert!(message.contains("orders.csv"), "{message}");
    fs::write(
        folder.path().join("typo.csv"),
        "Created;Bin;Bench\n0;A-01;Pack 1\n5;A-01;Pakc 2\n",
    )
    .unwrap();
    let refused = swarmfloor(
        folder.path(),
        "run depot.toml --duration 1m --orders typo.csv",
    );
    let message = String::from_utf8_lossy(&refused.stderr);
    assert_eq!(refused.status.code(), Some(1));
    assert!(
        ["typo.csv", "row 3", "Pakc 2"]
            .iter()
            .all(|part| message.contains(part)),
        "{message}"
    );
}

#[test]
fn the_examples_keep_up_with_their_orders() {
    let folder = examples();
    for name in ["goods-to-person", "parcel-sortation"] {
        let results = json(folder.path(), &format!("run {name}.toml --duration 15m"));
        let count = |key: &str| results[key].as_f64().unwrap();
        assert!(
            count("orders_finished") > 0.75 * count("orders_released") && count("stuck") == 0.0,
            "{results}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn chromium_shows_the_report_with_its_answer_and_its_plan() {
    let folder = examples();
    let study = json(
        folder.path(),
        "sweep depot.toml --agents 3,9 --seeds 2 --duration 1h --lead-time 6m --title <b>Depot --out study",
    );
    assert_eq!(study["curves"][0]["smallest_fleet"], 9);
    let shown = Command::new("chromium")
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            "--enable-logging=stderr",
            "--dump-dom",
        ])
        .arg(format!(
            "--user-data-dir={}",
            folder.path().join("profile").display()
        ))
        .arg(folder.path().join("study/report.html"))
        .output()
        .unwrap();
    let [page, log] = [shown.stdout, shown.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!log.contains("CONSOLE"), "{log}");
    for part in [
        "&lt;b&gt;Depot</h1>",
        "9 robots",
        "Pack 1",
        "class=\"map\"",
        "--lead-time 6m",
    ] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
#[ignore = "needs outside data"]
fn the_first_day_of_a_real_cross_dock_is_finished_from_its_data() {
    let data =
        Path::new(&std::env::var_os("SWARMFLOOR_TEST_DATA").unwrap()).join("orders/crossstacks");
    let folder = TempDir::new().unwrap();
    for name in ["site.png", "orders.csv"] {
        fs::copy(data.join(name), folder.path().join(name)).unwrap();
    }
    let mapping = "\n[orders]\nfile = 'orders.csv'\ncolumns = { time = 'time_s', from = 'dock', to = 'to_dock' }\nwhere = { type = 'delivery' }\n";
    fs::write(
        folder.path().join("site.toml"),
        fs::read_to_string(data.join("site.toml")).unwrap() + mapping,
    )
    .unwrap();
    let results = json(folder.path(), "run site.toml --agents 20 --duration 1d");
    let is_due =
        |row: &&Vec<String>| row[0] == "delivery" && row[2].parse::<f64>().unwrap() <= 86_400.0;
    assert_eq!(
        results["orders_released"],
        rows(data.join("orders.csv")).iter().filter(is_due).count()
    );
    assert!(results["backlog"].as_u64().unwrap() < 20 && results["stuck"] == 0);
}
