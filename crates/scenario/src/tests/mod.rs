//! Opening, saving and exporting scenarios.

mod editing;
mod memory;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use swarmfloor_base::progress::Progress;
use swarmfloor_map::{Cell, Edit, Floor, Lane, StationKind};
use swarmfloor_sim::{SceneKind, Setup, Source};

use super::*;

fn swarm() -> &'static SceneKind {
    SceneKind::named("swarm").unwrap()
}

fn opened(path: &Path) -> Result<Setup> {
    let mut setup = open(path, |_| swarm())?;
    setup.floor = Some(setup.floor(&Progress::default())?);
    Ok(setup)
}

/// A hall of 3 m by 2 m with a pillar, saved as `name` in `folder`.
fn hall(folder: &Path, name: &str) -> Setup {
    let pillar = |x, y| (28..32).contains(&x) && (10..30).contains(&y);
    let image =
        image::GrayImage::from_fn(60, 40, |x, y| [if pillar(x, y) { 0 } else { 255 }].into());
    image.save(folder.join(name)).unwrap();
    let mut setup = Setup::new(swarm(), Source::File(folder.join(name)));
    setup.floor = Some(setup.floor(&Progress::default()).unwrap());
    setup
}

#[test]
fn a_scenario_finds_its_files_after_its_folder_moves_with_or_without_them() {
    let root = tempfile::tempdir().unwrap();
    let at = |path: &str| -> PathBuf { root.path().join(path) };
    fs::create_dir_all(at("site/study/plans")).unwrap();
    let mut setup = hall(&at("site/study/plans"), "étage 1.png");
    hall(&at("site"), "mask.png");
    setup
        .params
        .set_text("keep_out_mask", at("site/mask.png").to_str().unwrap())
        .unwrap();
    (setup.seed, setup.agents) = (u64::MAX, Some(12));
    save(&at("site/study/a.toml"), &setup).unwrap();

    fs::rename(at("site"), at("moved site")).unwrap();
    let together = opened(&at("moved site/study/a.toml")).unwrap();
    assert_eq!(
        (&together.floor, together.seed, together.agents),
        (&setup.floor, u64::MAX, Some(12))
    );
    save(&at("moved site/study/a.toml"), &together).unwrap();
    fs::rename(at("moved site/study"), at("alone")).unwrap();
    assert_eq!(opened(&at("alone/a.toml")).unwrap().floor, setup.floor);
}

#[test]
fn a_mistake_gets_its_line_and_the_nearest_name() {
    let folder = tempfile::tempdir().unwrap();
    hall(folder.path(), "hall.png");
    let path = folder.path().join("typed.toml");
    let wall = "[[edit]]\naction = 'rectangle'\nfrom = [0, 0]";
    for (rest, expected) in [
        (
            "sede = 3".into(),
            "line 3: unknown key \"sede\"; did you mean seed?",
        ),
        ("scene = 'swarms'".into(), "line 3: unknown scene"),
        ("agents = -1".into(), "line 3: invalid value"),
        (
            "[parameters]\n\ncohesoin = 1".into(),
            "line 5: unknown parameter \"cohesoin\"; did you mean cohesion?",
        ),
        (
            "[import]\nthreshold = 300".into(),
            "line 4: threshold=300 is out of range",
        ),
        (
            "[import]\nspeed_mask = 'gone.yaml'".into(),
            "line 4: there is no file",
        ),
        (
            format!("{wall}\nto = [1, 1]\npiant = 'wall'"),
            "line 7: unknown key \"piant\"; did you mean paint?",
        ),
        (
            format!("{wall}\nto = [1, 1]\npaint = 'wal'"),
            "line 7: unknown value \"wal\"; did you mean wall?",
        ),
        (
            format!("{wall}\nto = [1, nan]\npaint = 'wall'"),
            "line 3: NaN m is not on any floor",
        ),
        (
            "[[edit]]\naction = 'rack'".into(),
            "line 4: unknown value \"rack\"; did you mean racks?",
        ),
        (
            "[[edit]]\naction = 'remove_station'\nname = 'x'".into(),
            "edit 1: there is no station named",
        ),
        (
            "[[station]]\nname = 'x'\nkind = 'pickup'".into(),
            "line 5: unknown value \"pickup\"; did you mean pick_up?",
        ),
        (
            "[[station]]\nname = 'x'\nkind = 'pick_up'\narea = [[[9, 9], [10, 10]]]".into(),
            "covers no free floor",
        ),
    ] {
        let rest: String = rest;
        fs::write(&path, format!("version = 1\nplan = 'hall.png'\n{rest}\n")).unwrap();
        let message = format!("{:#}", opened(&path).unwrap_err());
        assert!(
            message.contains("typed.toml") && message.contains(expected),
            "{message}"
        );
    }
    for (text, expected) in [
        (
            "robots = 4\nversion = 2",
            "version 2 scenario, from a newer swarmfloor",
        ),
        (
            "verison = 1",
            "line 1: unknown key \"verison\"; did you mean version?",
        ),
        ("", "not a swarmfloor scenario"),
    ] {
        fs::write(&path, text).unwrap();
        let message = format!("{:#}", opened(&path).unwrap_err());
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_export_never_replaces_the_plan_that_it_came_from() {
    let folder = tempfile::tempdir().unwrap();
    let (path, progress) = (folder.path().join("site.yaml"), Progress::default());
    let drawn = hall(folder.path(), "hall.png");
    export(&path, &drawn, &mut drawn.guard(), &progress).unwrap();
    export(&path, &drawn, &mut drawn.guard(), &progress).unwrap();
    let reopened = Setup::new(swarm(), Source::File(path.clone()));
    assert!(export(&path, &reopened, &mut reopened.guard(), &progress).is_err());
    assert!(reopened.guard().reads(&path.with_extension("pgm")));
}

#[test]
fn the_version_1_file_opens_as_it_always_did() {
    let setup = opened("../../tests/scenarios/version-1.toml".as_ref()).unwrap();
    assert_eq!(
        (setup.kind.name, setup.agents, setup.seed),
        ("swarm", Some(60), 7)
    );
    assert_eq!(
        setup.params.number(&setup.params.find("cohesion").unwrap()),
        0.25
    );
    let mut expected = Floor::from_text(
        &[
            "............",
            "............",
            "PP..#..#..DD",
            "PP..#..#..DD",
            "P...#..#....",
            "....#..#....",
            "..........x.",
            ".#........x.",
        ],
        0.5,
    );
    expected.origin[0] = 0.5;
    (expected.stations[0].name, expected.stations[1].name) = ("Shelves".into(), "Dock B".into());
    let painted = |pixel: usize, columns: std::ops::Range<usize>| {
        pixel < 24 && columns.contains(&(pixel % 12))
    };
    expected.speed = Some(
        (0..96)
            .map(|at| if painted(at, 0..6) { 40 } else { 100 })
            .collect(),
    );
    expected.lanes = Some(
        (0..96)
            .map(|at| {
                if painted(at, 4..6) {
                    Lane::East
                } else {
                    Lane::Any
                }
            })
            .collect(),
    );
    assert_eq!(*setup.floor.unwrap(), expected);
}

#[test]
fn the_examples_open_with_every_station_in_reach() {
    let files = fs::read_dir("../../maps")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let examples: Vec<_> = files.filter(|path| is_scenario(path)).collect();
    assert!(examples.len() >= 2);
    for path in examples {
        let floor = opened(&path).unwrap().floor.unwrap();
        assert_eq!(
            swarmfloor_map::survey::Survey::new(&floor, swarmfloor_map::roadmap::Body::disc(1.0))
                .unwrap()
                .warning(),
            None
        );
    }
}
