//! The promises to users of a release: what they saved opens whole, and what they call is there.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::studies::Desk;

fn desk() -> Desk {
    Desk::with_copy_of("tests/released")
}

/// Every value that is neither a list nor an object, by its JSON pointer.
fn leaves(value: &Value, at: &str) -> Vec<(String, Value)> {
    match value {
        Value::Object(keys) => keys
            .iter()
            .flat_map(|(key, inner)| leaves(inner, &format!("{at}/{key}")))
            .collect(),
        Value::Array(items) => (0..)
            .zip(items)
            .flat_map(|(index, inner)| leaves(inner, &format!("{at}/{index}")))
            .collect(),
        leaf => vec![(at.to_owned(), leaf.clone())],
    }
}

/// A better planner or steering rule may come to another state.
fn assert_keeps(desk: &Desk, old: &str, new: &str) {
    let [old, new] = [old, new].map(|name| toml::from_str::<Value>(&desk.read(name)).unwrap());
    for (place, value) in leaves(&old, "") {
        if !["/version", "/recording/state_hash"].contains(&place.as_str()) {
            assert_eq!(new.pointer(&place), Some(&value), "{place}");
        }
    }
}

#[test]
fn scenarios_and_recordings_are_saved_again_with_all_that_they_held() {
    let desk = desk();
    for name in ["swarm", "fleet", "boids", "nbody", "recording"] {
        let steps = if name == "recording" { 20 } else { 0 };
        desk.json(&format!(
            "run {name}.toml --steps {steps} --backend cpu --record again-{name}.toml"
        ));
        assert_keeps(
            &desk,
            &format!("{name}.toml"),
            &format!("again-{name}.toml"),
        );
    }
}

#[test]
fn a_state_file_gives_its_agents() {
    let desk = desk();
    for (scene, file) in [("boids", "boids.csv"), ("nbody", "nbody.csv")] {
        desk.json(&format!(
            "run --scene {scene} --state-in {file} --steps 0 --state-out again-{file}"
        ));
        assert_eq!(desk.read(&format!("again-{file}")), desk.read(file));
    }
    let swarm = desk.json("run swarm.toml --state-in swarm.csv --steps 0 --state-out again.csv");
    assert_eq!(swarm["agents"], desk.rows("swarm.csv").len());
    for (old, new) in desk.rows("swarm.csv").iter().zip(desk.rows("again.csv")) {
        for (column, value) in old {
            let [old, new] = [value, &new[column]].map(|text| text.parse::<f64>().unwrap());
            assert!((old - new).abs() < 1e-5, "{column}: {old} and {new}");
        }
    }
}

#[test]
fn a_study_gives_the_table_that_it_gave() {
    let desk = desk();
    let saved = desk.rows("study/runs.csv");
    assert_eq!(desk.json("report study")["runs"], saved.len());
    for (old, new) in saved.iter().zip(desk.rows("study/runs.csv")) {
        for (column, value) in old {
            assert_eq!(&new[column], value, "{column}");
        }
    }
    desk.json("run study/layout-1.toml --steps 5");
}

#[test]
fn a_study_is_not_carried_on_by_another_planner() {
    let sweep = "sweep hall.map --agents 2,5 --seeds 2 --steps 100 --vary pick_up_time=1,4";
    desk().refuses(&format!("{sweep} --out study"), 1, "differs in its planner");
}

/// The names that a line of `interface.txt` heads: a help page's options, the parameters with
/// their choices, or the keys of some JSON.
fn names_in(desk: &Desk, line: &str) -> BTreeSet<String> {
    if let Some(line) = line.strip_suffix(" --json") {
        let is_index = |part: &&str| part.parse::<u32>().is_ok();
        let key = |(place, _): (String, Value)| {
            place
                .split('/')
                .skip(1)
                .filter(|part| !is_index(part))
                .collect::<Vec<_>>()
                .join(".")
        };
        // An empty list is no leaf, but its key is there.
        let json = desk.json(line).to_string().replace(":[]", ":null");
        let json = serde_json::from_str(&json).unwrap();
        return leaves(&json, "").into_iter().map(key).collect();
    }
    let text = String::from_utf8(desk.command(line).output().unwrap().stdout).unwrap();
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter));
    words.map(str::to_owned).collect()
}

#[test]
fn every_option_parameter_and_json_key_is_still_there() {
    let desk = desk();
    for section in desk.read("interface.txt").split("$ swarmfloor ").skip(1) {
        let (line, wanted) = section.split_once('\n').unwrap();
        let found = names_in(&desk, line);
        // A key that was null on the machine of the release may have keys of its own here.
        let is_there = |name: &&str| {
            found
                .iter()
                .any(|known| known == name || known.starts_with(&format!("{name}.")))
        };
        let missing: Vec<_> = wanted
            .split_whitespace()
            .filter(|name| !is_there(name))
            .collect();
        assert!(missing.is_empty(), "swarmfloor {line} has lost {missing:?}");
    }
}
