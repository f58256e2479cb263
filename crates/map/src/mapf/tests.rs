use std::fs;

use super::*;

const MAP: &str = "type octile\nheight 2\nwidth 3\nmap\nS.@\n..E\n";
const SCEN: &str = "version 1\n0\t/home/someone/a b.map\t3\t2\t0\t0\t2\t1\t3\n\
    0\t/home/someone/a b.map\t3\t2\t1\t1\t0\t1\t1\n";
const LEAGUE: &str = r#"{"mapFile": "a b.map", "agentFile": "p.agents", "taskFile": "p.tasks",
    "teamSize": 2, "numTasksReveal": 1, "taskAssignmentStrategy": "roundrobin"}"#;
const FILES: [(&str, &str); 5] = [
    ("a b.map", MAP),
    ("p.scen", SCEN),
    ("p.json", LEAGUE),
    ("p.agents", "3\n0\n4\n1\n"),
    ("p.tasks", "# version\n2\n5\n3,1\n"),
];

/// Reads one of `FILES` after each has been through `change`.
fn read_changed(
    name: &str,
    change: impl Fn(&str, &str) -> String,
) -> (Result<Problem>, Vec<String>) {
    let (folder, progress) = (tempfile::tempdir().unwrap(), Progress::default());
    for (name, text) in FILES {
        fs::write(folder.path().join(name), change(name, text)).unwrap();
    }
    (
        read_problem(&folder.path().join(name), None, &progress),
        progress.take_warnings(),
    )
}

#[test]
fn problems_read_alike_however_they_were_saved() {
    let (league, warnings) = read_changed("p.json", |_, text| text.to_owned());
    let league = league.unwrap();
    assert_eq!(
        (
            &league.starts[..],
            &league.errands[..],
            &league.task_ends[..]
        ),
        (&[0, 4][..], &[5, 3, 1][..], &[1, 3][..])
    );
    assert!(warnings.is_empty() && league.floor.stations.len() == 2 && !league.floor.is_free(2, 0));
    let scenario = read_changed("p.scen", |_, text| text.to_owned()).0.unwrap();
    assert_eq!(
        (
            &scenario.starts[..],
            &scenario.errands[..],
            scenario.one_shot
        ),
        (&[0, 4][..], &[5, 3][..], true)
    );

    for (from, to) in [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \n\n"),
        ("\t", " "),
        ("\t", ";"),
        ("height", "Height"),
        ("S.@", "s.t"),
    ] {
        let change = |_: &str, text: &str| format!("\u{feff}{}", text.replace(from, to));
        assert_eq!(read_changed("p.json", change).0.unwrap(), league, "{to:?}");
        assert_eq!(
            read_changed("p.scen", change).0.unwrap(),
            scenario,
            "{to:?}"
        );
    }
}

#[test]
fn mistakes_are_named_with_their_file_and_line() {
    let cases = [
        (
            "p.agents",
            "4\n",
            "2\n",
            "p.agents, line 3: the start (2,0) is in a wall",
        ),
        (
            "p.agents",
            "4\n",
            "0\n",
            "p.agents, line 3: two robots have the start (0,0); the other is on line 2",
        ),
        (
            "p.agents",
            "4\n1\n",
            "",
            "p.agents, line 2: the list ends after 1 of its 3 robots",
        ),
        (
            "p.agents",
            "3\n",
            "1\n",
            "p.agents, line 1: the list has 1 robots, but 2 are needed",
        ),
        (
            "p.tasks",
            "3,1",
            "3,6",
            "p.tasks, line 4: the goal (0,2) is outside the 3×2 map",
        ),
        (
            "p.tasks",
            "5",
            "-5",
            "p.tasks, line 3: \"-5\" is not a cell's number",
        ),
        ("p.json", "p.tasks", "gone.tasks", "gone.tasks"),
        ("p.json", "\"teamSize\": 2,", "", "missing field `teamSize`"),
        (
            "a b.map",
            "..E",
            "..",
            "a b.map, line 6: the row has 2 cells",
        ),
        (
            "a b.map",
            "..E\n",
            "",
            "a b.map, line 5: the map ends after 1 of its 2 rows",
        ),
        (
            "a b.map",
            "S.@",
            "S.é",
            "a b.map, line 5: 'é' is not a kind of cell",
        ),
        (
            "a b.map",
            "width 3",
            "width 99999999999",
            "a b.map, line 3: the width must be",
        ),
        (
            "p.scen",
            "0\t1\t1\n",
            "2\t1\t1\n",
            "p.scen, line 3: two robots have the goal (2,1)",
        ),
        (
            "p.scen",
            "3\t2\t0",
            "4\t2\t0",
            "p.scen, line 2: the row is for a 4×2 map",
        ),
    ];
    for (file, from, to, expected) in cases {
        let change = |name: &str, text: &str| {
            if name == file {
                text.replacen(from, to, 1)
            } else {
                text.to_owned()
            }
        };
        let error = read_changed(if file == "p.scen" { file } else { "p.json" }, change)
            .0
            .unwrap_err();
        assert!(format!("{error:#}").contains(expected), "{error:#}");
    }
}

#[test]
fn more_robots_than_a_fleet_can_number_are_refused() {
    for (robots, is_too_many) in [(4_194_304, false), (4_194_305, true)] {
        let league = read_changed("p.json", |_, text| {
            text.replace("\"teamSize\": 2", &format!("\"teamSize\": {robots}"))
        });
        let scenario = read_changed("p.scen", |name, text| match name {
            "p.scen" => text.to_owned() + &"0\n".repeat(robots - 2),
            _ => text.to_owned(),
        });
        for (problem, _) in [league, scenario] {
            let message = format!("{:#}", problem.unwrap_err());
            assert_eq!(
                message.contains("limit of 4194304 robots"),
                is_too_many,
                "{message}"
            );
        }
    }
}

#[test]
fn what_the_model_leaves_out_is_named() {
    let (problem, warnings) = read_changed("p.json", |_, text| {
        text.replace(
            r#""taskAssignmentStrategy": "roundrobin""#,
            r#""agentCounter": 3, "delayConfig": {"seed": 0}"#,
        )
    });
    assert!(problem.unwrap().pool_per_robot.is_some());
    assert!(
        ["agentCounter", "delayConfig"]
            .iter()
            .all(|key| warnings[0].contains(key)),
        "{warnings:?}"
    );
}
