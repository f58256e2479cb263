//! No output replaces what the run reads, or what is not an earlier output of its kind.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::program::refusal;
use crate::studies::Desk;

fn contents(desk: &Desk) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(desk.0.path())
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths
        .filter_map(|path| Some((path.clone(), fs::read(path).ok()?)))
        .collect()
}

#[test]
fn no_output_replaces_an_input_or_another_kind_of_file() {
    let desk = Desk::with_copy_of("tests/samples");
    let path = |name: &str| desk.0.path().join(name);
    fs::copy(path("hall.png"), path("film-000002.png")).unwrap();
    fs::rename(path("league.tasks"), path("tasks.txt")).unwrap();
    fs::write(
        path("league.json"),
        desk.read("league.json")
            .replace("league.tasks", "tasks.txt"),
    )
    .unwrap();
    fs::write(path("orders.csv"), "x,y,dock\n1,2,A\n").unwrap();
    fs::write(path("tool.toml"), "version = 3\ncolour = 1\n").unwrap();
    let folders = [
        "table/runs.csv",
        "page/report.html",
        "layout/layout-1.toml",
        "run/runs/variant-1-agents-2-seed-1.json",
    ];
    for file in folders.map(path) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "mine").unwrap();
    }
    let before = contents(&desk);
    let (read, other, twice) = (
        "read as an input",
        "not an earlier output",
        "another output",
    );
    let sweep = "sweep hall.map --agents 2 --seeds 1 --steps 8 --out";
    for (line, cause) in [
        ("run league.json --paths ./league.json", read),
        ("run league.json --paths tasks.txt", read),
        ("run hall.scen --scene swarm --state-out hall.map", read),
        ("run hall.png --state-out hall.png", read),
        ("run hall.yaml --state-out hall.pgm", read),
        (
            "run hall.pgm --set keep_out_mask=hall.png --state-out hall.png",
            read,
        ),
        ("run scenario.fleet.toml --record scenario.fleet.toml", read),
        (
            "run --replay recording.toml --record study/../recording.toml",
            read,
        ),
        ("run film-000002.png --film film.png", read),
        ("hall.png --screenshot hall.png", read),
        (
            "--compare bench.json --scene fleet --paths bench.json",
            read,
        ),
        ("map hall.png --picture hall.png", read),
        ("map league.json --export hall.map", read),
        ("map scenario.fleet.toml --export scenario.fleet.toml", read),
        ("lab swarm --plan hall.png --csv hall.png", read),
        ("run --state-out hall.png", other),
        ("run --state-out orders.csv", other),
        ("run --record scenario.swarm.toml", other),
        ("run hall.map --paths league.json", other),
        ("map hall.png --export hall.yaml", other),
        ("map hall.png --export recording.toml", other),
        ("map hall.png --export tool.toml", other),
        ("lab saxpy --csv orders.csv", other),
        ("run --state-out new.toml --record ./new.toml", twice),
        (&format!("{sweep} table"), other),
        (&format!("{sweep} page"), other),
        (&format!("{sweep} layout"), other),
        (&format!("{sweep} run"), other),
    ] {
        let steps = if line.starts_with("run ") {
            " --steps 3"
        } else {
            ""
        };
        let said = refusal(desk.0.path(), &format!("{line}{steps}"));
        assert!(said.contains(cause), "{line}: {said}");
        assert!(contents(&desk) == before, "{line}");
    }
}

#[test]
fn a_command_can_be_run_again_over_its_own_outputs() {
    let desk = Desk::with_copy_of("tests/samples");
    for line in [
        "run hall.png --agents 4 --steps 2 --state-out s.csv --record r.toml --film f.png \
         --film-size 32x32",
        "run hall.png --steps 2 --state-in s.csv --state-out s.csv",
        "run league.json --steps 2 --paths p.json",
        "run hall.scen --steps 2 --paths p.txt",
        "map scenario.fleet.toml --picture m.png --export m.yaml --export m.map --export m.toml",
    ] {
        desk.json(line);
        desk.json(line);
    }
    assert_eq!(desk.rows("s.csv").len(), 4);
}
