//! What is ignored, left out or made up is said with the result.

use std::fs;

use crate::studies::Desk;

const MAP: &str = "type octile\nheight 2\nwidth 6\nmap\n......\n......\n";

/// A League problem with two robots, whose tasks have two errands each.
fn league(map: &str, tasks: &str) -> Desk {
    let desk = Desk::new();
    let problem = r#"{"mapFile": "m.map", "agentFile": "a", "taskFile": "t", "teamSize": 2.0, "taskAssignmentStrategy": "roundrobin"}"#;
    for (name, text) in [
        ("p.json", problem),
        ("m.map", map),
        ("a", "2\n0\n6\n"),
        ("t", tasks),
    ] {
        fs::write(desk.0.path().join(name), text).unwrap();
    }
    desk
}

/// The warnings of the JSON, all of which must have gone to the terminal too.
fn warnings(desk: &Desk, line: &str) -> String {
    let output = desk.command(&format!("{line} --json")).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).expect(&said);
    let warnings: Vec<String> =
        serde_json::from_value(report["warnings"].clone()).unwrap_or_default();
    assert!(
        warnings.iter().all(|warning| said.contains(warning)),
        "{said}"
    );
    warnings.join("\n")
}

#[test]
fn the_leagues_score_counts_tasks_and_not_errands() {
    let desk = league(MAP, "2\n5,0\n11,6\n");
    let tasks = desk.json("run p.json --steps 100 --paths out.json")["tasks_finished"].clone();
    let output: serde_json::Value = serde_json::from_str(&desk.read("out.json")).unwrap();
    let errands = desk.read("out.json").matches("finished").count() as u64;
    assert!(tasks.as_u64().unwrap() > 0 && errands >= 2 * tasks.as_u64().unwrap());
    assert_eq!(output["numTaskFinished"], tasks);
}

#[test]
fn rows_that_the_league_leaves_out_are_left_out_with_a_warning() {
    let clean = league(MAP, "2\n5,0\n11,6\n");
    let long = league(&format!("{MAP}@@@@@@\n..\n"), "2\n5,0\n11,6\n3\n4\n1\n");
    let line = "run p.json --steps 50";
    assert_eq!(warnings(&clean, line), "");
    let said = warnings(&long, line);
    assert!(
        said.contains("stated height of 2") && said.contains("the 3 rows after"),
        "{said}"
    );
    assert_eq!(
        long.json(line)["state_hash"],
        clean.json(line)["state_hash"]
    );
}

#[test]
fn a_scen_may_leave_its_size_at_zero() {
    let desk = league(MAP, "");
    fs::write(
        desk.0.path().join("s.scen"),
        "version 1\n0\tm.map\t0\t0\t0\t0\t5\t1\t6\n",
    )
    .unwrap();
    assert_eq!(desk.json("run s.scen --steps 30")["not_at_goal"], 0);
}

#[test]
fn a_setting_without_effect_is_named_and_one_with_effect_is_not() {
    let desk = league(MAP, "2\n5,0\n11,6\n");
    for (file, setting, is_idle) in [
        ("p.json", "pick_up_time=9", true),
        ("p.json", "robot_width=2", true),
        ("p.json", "speed=0.5", false),
        ("hall.map", "pick_up_time=9", false),
        ("hall.map", "rack_length=3", true),
        ("hall.map", "warehouse=generated", true),
        ("hall.map", "lookahead=1", true),
        ("hall.map --set turns=false", "lookahead=1", true),
        (
            "hall.map --set turns=false --set effort=fast",
            "lookahead=1",
            false,
        ),
        ("hall.map --set turns=false", "turn_time=2", true),
        ("hall.map --scene swarm", "svg_scale=2", true),
        ("hall.map --scene swarm", "speed_mask_gives=limit", true),
        (
            "--scene fleet --set warehouse=generated",
            "rack_length=3",
            false,
        ),
        (
            "--scene fleet --set warehouse=generated",
            "invert=true",
            true,
        ),
    ] {
        let said = warnings(
            &desk,
            &format!("run {file} --agents 2 --steps 1 --set {setting}"),
        );
        assert_eq!(
            said.contains(&format!("{setting} has no effect")),
            is_idle,
            "{file} {setting}: {said}"
        );
    }
}

#[test]
fn generated_stations_and_the_plans_warnings_go_with_every_result() {
    let desk = Desk::new();
    let walls = |x, y| [if x % 199 < 3 || y % 119 < 3 { 190 } else { 255 }].into();
    image::GrayImage::from_fn(200, 120, walls)
        .save(desk.0.path().join("pale.png"))
        .unwrap();
    desk.json("map pale.png --export saved.toml");
    for line in [
        "run pale.png --agents 5 --steps 1",
        "run saved.toml --scene fleet --steps 1",
        "map pale.png",
    ] {
        assert!(warnings(&desk, line).contains("threshold="), "{line}");
        let said = String::from_utf8(desk.command(line).output().unwrap().stderr).unwrap();
        assert!(
            said.contains("all 8 stations were generated"),
            "{line}: {said}"
        );
    }
    assert_eq!(
        desk.json("run saved.toml --agents 5 --steps 1")["generated_stations"][0],
        "pick-up 1"
    );
    assert_eq!(desk.json("map pale.png")["stations"][7]["generated"], true);
    assert_eq!(
        desk.json("run hall.map --steps 1")["generated_stations"],
        serde_json::json!([])
    );

    desk.json("sweep pale.png --agents 2 --seeds 1 --steps 8 --set rack_length=3 --out s");
    let cautions = desk.json("report s")["curves"][0]["cautions"].to_string();
    for text in [cautions, desk.read("s/report.html")] {
        assert!(
            [
                "stations were generated",
                "threshold=",
                "rack_length=3 has no effect"
            ]
            .iter()
            .all(|part| text.contains(part))
        );
    }
}

#[test]
fn a_generated_warehouse_is_the_one_that_is_exported() {
    let desk = Desk::new();
    let scenario =
        "version = 1\nscene = \"fleet\"\nagents = 30\n[parameters]\nwarehouse = \"generated\"\n";
    fs::write(desk.0.path().join("w.toml"), scenario).unwrap();
    desk.json("map w.toml --export w.map");
    // With cells of a metre in place of half a metre, at twice the speed.
    let [generated, exported] = ["w.toml", "w.map --agents 30 --set speed=2"]
        .map(|file| desk.json(&format!("run {file} --steps 60")));
    assert_eq!(generated["state_hash"], exported["state_hash"]);
}
