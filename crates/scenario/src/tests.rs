use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use proptest::prelude::*;
use swarmfloor_base::progress::Progress;
use swarmfloor_map::edit::{Paint, Racks};
use swarmfloor_map::raster::seeded;
use swarmfloor_map::{Cell, Edit, Floor, Lane, StationKind};
use swarmfloor_sim::{SceneKind, Setup, Source};

use super::memory::{Recovery, recent, remember};
use super::preview::Original;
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

/// Makes changes as the window does.
struct Editing {
    setup: Setup,
    history: History,
    floors: Floors,
}

impl Editing {
    fn new(setup: Setup) -> Self {
        Self {
            setup,
            history: History::default(),
            floors: Floors::default(),
        }
    }

    fn change(&mut self, change: &Change) -> bool {
        let before = Layout::of(&self.setup);
        let Some(after) = self.history.outcome(&before, change) else {
            return false;
        };
        let Ok(floor) = self.floors.build(&self.setup, &after, &Progress::default()) else {
            return false;
        };
        self.history.record(&before, change, &after);
        after.put_in(&mut self.setup);
        self.setup.floor = Some(floor);
        true
    }

    fn import(&self, name: &str, value: &str) -> Change {
        let (mut import, progress) = (Layout::of(&self.setup).import, Progress::default());
        import.set_text(name, value).unwrap();
        let original = Original::get(None, &self.setup, &import, 64, &progress).unwrap();
        Change::Import(
            original
                .preview(&self.setup, import, 64, &progress)
                .unwrap()
                .layout,
        )
    }
}

#[derive(Clone, Debug)]
enum Action {
    Make(Change),
    Set(&'static str, &'static str),
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let point = || [-0.5..3.5, -0.5..2.5];
    let paint = || {
        let lane = Paint::OneWay(Lane::North);
        prop::sample::select(vec![
            Paint::Wall,
            Paint::Erase,
            Paint::KeepOut,
            Paint::Slow(30),
            lane,
            Paint::ClearZones,
        ])
    };
    let name = || {
        prop::sample::select(vec!["pick-up 1", "drop-off 2", "Quai \"é\"\n", "b"])
            .prop_map(String::from)
    };
    let kind = prop::sample::select(StationKind::ALL.to_vec());
    let edit = prop_oneof![
        (paint(), point(), point()).prop_map(|(paint, from, to)| Edit::Rectangle {
            paint,
            from,
            to
        }),
        (paint(), prop::collection::vec(point(), 1..4), 0.01..0.5).prop_map(
            |(paint, points, width)| Edit::Line {
                paint,
                points,
                width
            }
        ),
        (point(), point(), any::<bool>()).prop_map(|(from, to, vertical)| {
            Edit::Racks(Racks {
                from,
                to,
                vertical,
                depth: 0.2,
                aisle: 0.3,
                length: 1.0,
            })
        }),
        (name(), kind, point()).prop_map(|(name, kind, at)| Edit::AddStation {
            name,
            kind,
            at,
            size: [0.5, 0.3]
        }),
        (name(), point()).prop_map(|(name, to)| Edit::MoveStation { name, to }),
        (name(), name()).prop_map(|(name, to)| Edit::RenameStation { name, to }),
        name().prop_map(|name| Edit::RemoveStation { name }),
    ];
    let settings = vec![
        ("crop_left", "7"),
        ("crop_bottom", "3"),
        ("resolution", "0.07"),
        ("drop_lines", "4"),
    ];
    let action = prop_oneof![
        8 => edit.prop_map(|edit| Action::Make(Change::Edit(edit))),
        2 => Just(Action::Make(Change::Undo)),
        1 => Just(Action::Make(Change::Redo)),
        1 => prop::sample::select(settings).prop_map(|(name, value)| Action::Set(name, value)),
    ];
    prop::collection::vec(action, 1..16)
}

impl Editing {
    fn act(&mut self, action: Action) -> (Change, bool) {
        let change = match action {
            Action::Make(change) => change,
            Action::Set(name, value) => self.import(name, value),
        };
        let made = self.change(&change);
        (change, made)
    }
}

proptest! {
    #![proptest_config(seeded(60))]
    #[test]
    fn any_run_of_edits_undone_restores_the_floor(actions in actions()) {
        let folder = tempfile::tempdir().unwrap();
        let mut editing = Editing::new(hall(folder.path(), "hall.png"));
        let mut floors = vec![editing.setup.floor.clone()];
        for action in actions {
            match editing.act(action) {
                (Change::Undo, true) => drop(floors.pop()),
                (_, true) => floors.push(editing.setup.floor.clone()),
                (_, false) => {}
            }
        }
        for floor in floors.iter().rev().skip(1) {
            assert!(editing.change(&Change::Undo) && editing.setup.floor == *floor);
        }
        assert!(!editing.history.can_undo() && editing.setup.edits.is_empty());
        for floor in &floors[1..] {
            assert!(editing.change(&Change::Redo) && editing.setup.floor == *floor);
        }
    }

    #[test]
    fn any_edited_floor_reopens_the_same(first in actions(), second in actions()) {
        let folder = tempfile::tempdir().unwrap();
        let (mut setup, path) = (hall(folder.path(), "hall.png"), folder.path().join("hall.toml"));
        for actions in [first, second] {
            let mut editing = Editing::new(setup);
            actions.into_iter().for_each(|action| drop(editing.act(action)));
            save(&path, &editing.setup).unwrap();
            setup = opened(&path).unwrap();
            assert!(setup.floor == editing.setup.floor && setup.params == editing.setup.params);
        }
    }
}

#[test]
fn edits_stay_on_their_part_of_the_plan_when_it_is_cropped_and_scaled() {
    let folder = tempfile::tempdir().unwrap();
    let mut editing = Editing::new(hall(folder.path(), "hall.png"));
    let beside_the_pillar = Edit::Rectangle {
        paint: Paint::KeepOut,
        from: [1.6, 0.5],
        to: [1.7, 1.5],
    };
    assert!(editing.change(&Change::Edit(beside_the_pillar)));
    for (name, value) in [
        ("crop_left", "20"),
        ("resolution", "0.2"),
        ("crop_bottom", "5"),
    ] {
        assert!(editing.act(Action::Set(name, value)).1);
    }
    let floor = editing.setup.floor.unwrap();
    let zone: Vec<_> = (0..floor.cells.len())
        .filter(|&at| floor.cells[at] == Cell::KeepOut)
        .collect();
    assert_eq!((zone.len(), zone[0]), (40, 10 * 40 + 12));
}

#[test]
fn a_drawing_keeps_its_settings_and_its_edits_through_a_change_of_layers() {
    let folder = tempfile::tempdir().unwrap();
    let plan = folder.path().join("hall.dxf");
    let circle = |layer, x, radius| format!("0 CIRCLE 8 {layer} 10 {x} 20 0 40 {radius} ");
    let entities = circle("Walls", 0, 8) + &circle("Zones", -6, 9);
    let pairs = format!("0 SECTION 2 ENTITIES {entities}0 ENDSEC 0 EOF ");
    fs::write(&plan, pairs.replace(' ', "\n")).unwrap();
    let mut setup = Setup::new(swarm(), Source::File(plan));
    for (name, value) in [("resolution", "0.1"), ("units", "m"), ("rotate", "30")] {
        setup.params.set_text(name, value).unwrap();
    }
    setup.floor = Some(setup.floor(&Progress::default()).unwrap());
    let spot = setup.floor.as_ref().unwrap().from_world([7.0, 0.0]);
    let mut editing = Editing::new(setup);
    assert!(editing.change(&Change::Edit(Edit::Rectangle {
        paint: Paint::KeepOut,
        from: spot.map(|at| at - 0.2),
        to: spot.map(|at| at + 0.2),
    })));
    assert!(editing.act(Action::Set("layers", "Walls,Zones")).1);

    let path = folder.path().join("hall.toml");
    save(&path, &editing.setup).unwrap();
    let as_a_list = fs::read_to_string(&path).unwrap();
    let as_a_list = as_a_list.replace(r#""Walls,Zones""#, r#"["Walls", "Zones"]"#);
    let other = folder.path().join("list.toml");
    fs::write(&other, as_a_list).unwrap();
    for setup in [opened(&path).unwrap(), opened(&other).unwrap()] {
        assert!(setup.floor == editing.setup.floor && setup.params == editing.setup.params);
        let floor = setup.floor.unwrap();
        let cell = |at| floor.cells[floor.pixel_at(floor.from_world(at)).unwrap()];
        assert_eq!(cell([7.0, 0.0]), Cell::KeepOut);
        assert_ne!(cell([-14.0, 0.0]), Cell::KeepOut);
    }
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
fn only_a_copy_that_no_window_holds_is_offered_for_recovery() {
    let home = tempfile::tempdir().unwrap();
    let setup = hall(home.path(), "hall.png");
    let copy = Recovery::create(home.path()).unwrap();
    save(&copy.path(), &setup).unwrap();
    assert!(Recovery::abandoned(home.path()).is_none());
    drop(copy);
    let found = Recovery::abandoned(home.path()).unwrap();
    assert_eq!(opened(&found.path()).unwrap().floor, setup.floor);
    found.discard();
    assert!(Recovery::abandoned(home.path()).is_none());
}

#[test]
fn recent_files_are_the_last_ten_without_repeats() {
    let home = tempfile::tempdir().unwrap();
    let file = |number: u32| home.path().join(format!("{number}.png"));
    for number in (0..12).chain([5]) {
        remember(home.path(), &file(number)).unwrap();
    }
    assert_eq!(
        recent(home.path()),
        [5, 11, 10, 9, 8, 7, 6, 4, 3, 2].map(file)
    );
}

#[test]
fn recent_files_of_version_1_are_read_and_a_later_list_is_left_alone() {
    let home = tempfile::tempdir().unwrap();
    let list = home.path().join("recent.json");
    fs::write(&list, r#"{"version": 1, "files": ["a.png"]}"#).unwrap();
    assert_eq!(recent(home.path()), [Path::new("a.png")]);

    let later = r#"{"version": 2, "opened": []}"#;
    fs::write(&list, later).unwrap();
    let refusal = remember(home.path(), Path::new("b.png")).unwrap_err();
    assert!(refusal.to_string().contains("from a newer swarmfloor"));
    assert_eq!(fs::read_to_string(list).unwrap(), later);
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
