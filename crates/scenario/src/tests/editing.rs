//! Edits, their undoing, and what stays of them when the plan is imported anew.

use proptest::prelude::*;
use swarmfloor_map::edit::{Paint, Racks};
use swarmfloor_map::raster::seeded;

use super::*;
use crate::preview::Original;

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
