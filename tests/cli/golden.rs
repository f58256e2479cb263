//! Results on the CPU, to the bit, so that a change which should alter none can prove it.
//!
//! One that should rewrites them: `UPDATE_EXPECT=1 cargo test --test cli golden`.

use expect_test::expect_file;
use serde_json::Value;

use crate::studies::Desk;

/// What depends on the machine, or is no result.
const LEFT_OUT: [&str; 8] = [
    "device",
    "ms_per_step",
    "setup_ms",
    "device_bytes",
    "kernels",
    "params",
    "generated_stations",
    "warnings",
];

fn compare(name: &str, text: &str) {
    expect_file![format!("../golden/{name}")].assert_eq(text);
}

fn compare_runs(name: &str, runs: &[&str]) {
    let desk = Desk::with_copy_of("tests/released");
    let result = |run: &&str| {
        let mut report = desk.json(&format!("run {run} --backend cpu"));
        report
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !LEFT_OUT.contains(&key.as_str()));
        (run.to_string(), report)
    };
    let results: Value = runs.iter().map(result).collect();
    compare(&format!("{name}.json"), &format!("{results:#}\n"));
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    ignore = "needs glibc's sines"
)]
fn swarm() {
    compare_runs(
        "swarm",
        &["--agents 300 --steps 400", "swarm.toml --steps 300"],
    );
}

#[test]
fn fleet() {
    compare_runs(
        "fleet",
        &[
            "--scene fleet --agents 150 --steps 200 --set warehouse=generated",
            "hall.map --agents 12 --steps 300 --set turns=false",
            "fleet.toml --steps 300",
        ],
    );
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    ignore = "needs glibc's sines"
)]
fn boids() {
    compare_runs("boids", &["--scene boids --agents 2000 --steps 40"]);
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    ignore = "needs glibc's sines"
)]
fn nbody() {
    compare_runs("nbody", &["--scene nbody --agents 700 --steps 20"]);
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    ignore = "needs glibc's exp"
)]
fn lab() {
    compare_runs("lab", &["hall.png --scene lab --steps 2"]);
}

#[test]
fn study() {
    let desk = Desk::new();
    desk.json(
        "sweep hall.map --agents 2..10:4 --seeds 2 --steps 240 --vary turns=true,false \
     --backend cpu --out s",
    );
    compare("study.csv", &desk.read("s/runs.csv"));
}
