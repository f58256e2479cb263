//! Buildings of several levels from the command line.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json as value};

use crate::program::{json, refusal};

const SCENARIO: &str = r#"version = 1
agents = 4

[import]
resolution = 0.25
outside = "free"
station_colours = "on"

[[level]]
name = "Ground"
plan = "ground.png"

[[level]]
name = "Mezzanine, east"
plan = "upper.png"
shift = [4, 0]

[[edit]]
action = "rectangle"
level = "Mezzanine, east"
paint = "wall"
from = [0, 0]
to = [1, 1]

[[lift]]
name = "Hoist"
area = [[10, 0], [12, 2]]
door_time = 2
travel_time = 20
"#;

/// 12 by 6 m with a pick-up, and 8 by 5 m with a drop-off.
fn site() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, [width, height], colour) in [
        ("ground.png", [48, 24], [0, 255, 0]),
        ("upper.png", [32, 20], [255, 0, 0]),
    ] {
        let plan = image::RgbImage::from_fn(width, height, |x, y| {
            image::Rgb(match (x, y) {
                (2..10, 2..10) => colour,
                (16..20, ..6) => [0; 3],
                _ => [255; 3],
            })
        });
        plan.save(folder.path().join(name)).unwrap();
    }
    fs::write(folder.path().join("site.toml"), SCENARIO).unwrap();
    folder
}

fn names(list: &Value) -> Vec<&str> {
    let all = list.as_array().unwrap().iter();
    all.map(|it| it["name"].as_str().unwrap()).collect()
}

fn levels_in_tracks(path: &Path) -> BTreeSet<String> {
    let rows = csv::Reader::from_path(path).unwrap().into_records();
    rows.map(|row| row.unwrap()[3].to_owned()).collect()
}

#[test]
fn map_reports_and_draws_the_level_that_is_named() {
    let folder = site();
    fs::write(
        folder.path().join("site.toml"),
        SCENARIO.replace("Mezzanine, east", "Up"),
    )
    .unwrap();
    let ground = json(folder.path(), "map site.toml");
    assert_eq!(
        (names(&ground["levels"]), names(&ground["lifts"])),
        (vec!["Ground", "Up"], vec!["Hoist"])
    );
    assert_eq!(ground["lifts"][0]["centre"], value!([11.0, 1.0]));
    assert_eq!(
        (&ground["width"], names(&ground["stations"])),
        (&value!(48), vec!["pick-up 1"])
    );
    let upper = json(
        folder.path(),
        "map site.toml --set level=up --picture up.png",
    );
    assert_eq!(upper["stations"][0]["centre"], value!([5.5, 3.5]));
    assert_eq!(
        (&upper["stations"][0]["cut_off"], &upper["warnings"]),
        (&value!(false), &Value::Null)
    );
    assert_eq!(upper["walls_extent"], value!([5.0, 5.0]));
    assert_eq!(
        image::image_dimensions(folder.path().join("up.png")).unwrap(),
        (32, 20)
    );
    assert!(
        refusal(folder.path(), "map site.toml --set level=roof")
            .contains("the levels are Ground, Up")
    );
    assert!(refusal(folder.path(), "map site.toml --picture upper.png").contains("upper.png"));
    assert_eq!(
        names(&json(folder.path(), "map ground.png")["levels"]),
        ["1"]
    );
}

#[test]
fn tracks_are_in_each_level_s_frame_and_a_saved_building_runs_alike() {
    let folder = site();
    let run = |file: &str| {
        json(
            folder.path(),
            &format!("run {file} --duration 5m --backend cpu --tracks t.csv --tracks-every 1"),
        )
    };
    let first = run("site.toml");
    assert!(
        first["tasks_finished"].as_u64() > Some(2) && first["lifts"][0]["rides"].as_u64() > Some(5),
        "{first}"
    );
    for row in csv::Reader::from_path(folder.path().join("t.csv"))
        .unwrap()
        .into_records()
    {
        let row = row.unwrap();
        let left = if &row[3] == "Ground" { 0.0 } else { 4.0 };
        assert!(
            (left..12.0).contains(&row[4].parse::<f64>().unwrap()),
            "{row:?}"
        );
    }
    assert_eq!(
        Vec::from_iter(levels_in_tracks(&folder.path().join("t.csv"))),
        ["Ground", "Mezzanine, east"]
    );
    json(folder.path(), "map site.toml --export saved.toml");
    assert_eq!(run("saved.toml")["state_hash"], first["state_hash"]);
}

#[test]
fn lockstep_is_refused_where_only_a_lift_joins_the_stations() {
    let said = refusal(
        site().path(),
        "run site.toml --steps 1 --set motion=lockstep",
    );
    assert!(said.contains("take no lifts"), "{said}");
}

#[test]
fn a_fleet_far_past_its_lift_s_capacity_is_warned_of() {
    let is_warned = |agents: u32| {
        let run = json(
            site().path(),
            &format!("run site.toml --agents {agents} --duration 20m"),
        );
        run["warning"]
            .to_string()
            .contains("fewer robots may do more")
    };
    assert_eq!([2, 16].map(is_warned), [false, true]);
}

#[test]
fn a_study_names_the_lift_as_the_limit() {
    let folder = site();
    json(
        folder.path(),
        "sweep site.toml --agents 1,8 --seeds 1 --duration 20m --backend cpu --out study",
    );
    let page = fs::read_to_string(folder.path().join("study/report.html")).unwrap();
    assert!(page.contains("With 8 robots, lifts are the limit: Hoist is in use"));
}

#[test]
fn mistakes_in_levels_and_lifts_are_named() {
    let folder = site();
    for (from, to, cause) in [
        (
            "shift = [4, 0]",
            "shift = [40, 0]",
            "lift \"Hoist\": it needs free floor at the same spot",
        ),
        ("door_time = 2", "door_time = -2", "line 25: a lift's times"),
        ("door_time = 2", "doortime = 2", "did you mean door_time?"),
        (
            "door_time = 2",
            "levels = [\"Roof\"]",
            "no level named \"Roof\"",
        ),
        (
            "name = \"Mezzanine, east\"",
            "name = \"ground\"",
            "already a level",
        ),
        ("plan = \"upper.png\"", "", "needs a plan"),
        ("paint = ", "pain = ", "did you mean paint?"),
    ] {
        fs::write(folder.path().join("bad.toml"), SCENARIO.replace(from, to)).unwrap();
        let said = refusal(folder.path(), "map bad.toml");
        assert!(said.contains("bad.toml") && said.contains(cause), "{said}");
    }
}

#[test]
#[ignore = "needs SWARMFLOOR_TEST_DATA"]
fn data_open_rmf_buildings_have_their_sizes_and_the_hotel_works_on_three_levels() {
    let folder = tempfile::tempdir().unwrap();
    let data = std::env::var("SWARMFLOOR_TEST_DATA").unwrap();
    let file = |name: &str| format!("{data}/buildings/rmf/{name}/{name}.building.yaml");
    for (name, level, extent) in [
        ("hotel", "L1", [30.52, 33.34]),
        ("hotel", "L3", [30.42, 33.07]),
        ("office", "L1", [21.41, 10.86]),
        ("airport_terminal", "L1", [282.10, 64.23]),
    ] {
        let report = json(
            folder.path(),
            &format!("map {} --set level={level}", file(name)),
        );
        for (axis, metres) in extent.into_iter().enumerate() {
            let found = report["walls_extent"][axis].as_f64().unwrap();
            assert!((found / metres - 1.0).abs() < 0.01, "{name}: {found}");
        }
    }
    let line = format!(
        "run {} --agents 8 --duration 20m --backend cpu --tracks t.csv --tracks-every 5",
        file("hotel")
    );
    let report = json(folder.path(), &line);
    assert!(
        report["tasks_finished"].as_u64() > Some(20) && report["stuck"] == 0,
        "{report}"
    );
    assert_eq!(
        Vec::from_iter(levels_in_tracks(&folder.path().join("t.csv"))),
        ["L1", "L2", "L3"]
    );
}

#[test]
fn locations_and_closures_are_on_the_level_that_they_name() {
    let folder = site();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("orders.csv", "from,to\nA,B\n");
    write("bins.csv", "name,x,y,Storey\nA,2,1,ground\nB,6.5,4,UP\n");
    let write_site = |columns: &str, closure: &str| {
        let work = format!(
            "[orders]\nfile = 'orders.csv'\n[locations]\nfile = 'bins.csv'\ncolumns = {{ {columns} }}\n{closure}"
        );
        write(
            "site.toml",
            &(SCENARIO.replace("Mezzanine, east", "Up") + &work),
        );
    };
    let command = "run site.toml --agents 1 --duration 10m --backend cpu";
    let outcome = |columns: &str, closure: &str| {
        write_site(columns, closure);
        let run = json(folder.path(), command);
        let is_said = run["warnings"].to_string().contains("all are on the first");
        (
            run["orders_finished"] == 1,
            run["lifts"][0]["rides"] != 0,
            is_said,
        )
    };
    let closure = |level: &str| {
        format!("[[closure]]\nlevel = '{level}'\narea = [[[5.5, 3], [7.5, 5]]]\nfrom = 0\n")
    };
    let storey = "level = 'Storey'";
    assert_eq!(outcome(storey, ""), (true, true, false));
    assert!(matches!(outcome("", ""), (true, _, true)));
    assert!(outcome(storey, &closure("Ground")).0);
    assert!(!outcome(storey, &closure("Up")).0);
    write_site(storey, &closure("Roof"));
    assert!(
        refusal(folder.path(), command).contains("closure 1: there is no level named \"Roof\"")
    );
    write_site("level = 'x'", "");
    assert!(
        refusal(folder.path(), command).contains("location \"A\": there is no level named \"2\"")
    );
}
