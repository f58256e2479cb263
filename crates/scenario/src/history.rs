//! Undo and redo of everything that shapes a floor: its edits and its import settings.

use swarmfloor_base::params::Params;
use swarmfloor_map::edit::Placed;
use swarmfloor_map::{self as map, Edit, Floor, Station};
use swarmfloor_sim::Setup;

/// With its plan, all that decides a floor.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// How the plan is read.
    pub import: Params,
    /// In order.
    pub edits: Vec<Edit>,
}

impl Layout {
    /// A set-up's own.
    pub fn of(setup: &Setup) -> Self {
        Self {
            import: Self::import_of(setup),
            edits: setup.edits.clone(),
        }
    }

    /// A set-up's import settings alone.
    pub fn import_of(setup: &Setup) -> Params {
        let mut import = Params::defaults(&[map::PARAMS]);
        import.take_values(&setup.params);
        import
    }

    /// Without a level that was added, the edits made on it, and the lifts that cannot do without it.
    /// `floor` is this layout's.
    pub fn without_level(mut self, name: &str, floor: &Floor) -> Self {
        let index = floor.level_named(name).ok();
        let is_it = |other: &String| floor.level_named(other).ok() == index;
        let is_on_it = |station: &&Station| Some(floor.level_of(station.pixels[0])) == index;
        self.edits.retain(|edit| match edit {
            Edit::AddLevel(level) => !is_it(&level.name),
            Edit::OnLevel { level, .. } if is_it(level) => false,
            Edit::SetLift(_) => false,
            other => !other.is_of_stations(),
        });
        for lift in &floor.lifts {
            let cabins = floor
                .cabins_of(lift)
                .into_iter()
                .map(|cabin| &floor.stations[cabin]);
            let others: Vec<_> = cabins.filter(|cabin| !is_on_it(cabin)).collect();
            let mut lift = lift.clone();
            lift.levels.retain(|level| !is_it(level));
            if let Some(other) = others
                .first()
                .filter(|_| lift.level.as_ref().is_some_and(is_it))
            {
                let level = &floor.levels()[floor.level_of(other.pixels[0])];
                lift.area = Some(
                    floor
                        .station_bounds(other)
                        .map(|[x, y]| [x - level.left, y]),
                );
                lift.level = Some(level.name.clone());
            }
            self.edits
                .extend((others.len() > 1).then_some(Edit::SetLift(lift)));
        }
        let kept = floor
            .own_stations()
            .iter()
            .filter(|station| !is_on_it(station));
        (self.edits).push(Edit::SetStations(
            kept.map(|it| Placed::of(it, floor)).collect(),
        ));
        self
    }

    /// Replaces a set-up's own.
    pub fn put_in(&self, setup: &mut Setup) {
        setup.params.take_values(&self.import);
        setup.edits.clone_from(&self.edits);
    }
}

/// The way from one layout to another. It holds only the edits in which they differ.
struct Step {
    import: Params,
    shared_edits: usize,
    other_edits: Vec<Edit>,
}

impl Step {
    fn between(from: &Layout, to: &Layout) -> Self {
        let pairs = from.edits.iter().zip(&to.edits);
        let shared_edits = pairs.take_while(|(a, b)| a == b).count();
        Self {
            import: to.import.clone(),
            shared_edits,
            other_edits: to.edits[shared_edits..].to_vec(),
        }
    }

    fn taken_from(&self, layout: &Layout) -> Layout {
        Layout {
            import: self.import.clone(),
            edits: [&layout.edits[..self.shared_edits], &self.other_edits].concat(),
        }
    }
}

/// What the user asks of a layout.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// One more edit.
    Edit(Edit),
    /// New import settings, with the edits carried over to them.
    Import(Layout),
    /// Back to the layout before.
    Undo,
    /// Forward again.
    Redo,
}

/// A change is first tried, and enters the history only once a scene has accepted its floor.
#[derive(Default)]
pub struct History {
    undo: Vec<Step>,
    redo: Vec<Step>,
}

impl History {
    /// Whether there is a layout before this one.
    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    /// Whether one was undone.
    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    /// Where a change leads, if anywhere.
    pub fn outcome(&self, now: &Layout, change: &Change) -> Option<Layout> {
        match change {
            Change::Edit(edit) => {
                let mut next = now.clone();
                next.edits.push(edit.clone());
                Some(next)
            }
            Change::Import(next) => (next != now).then(|| next.clone()),
            Change::Undo => self.undo.last().map(|step| step.taken_from(now)),
            Change::Redo => self.redo.last().map(|step| step.taken_from(now)),
        }
    }

    /// Notes a change that has been made.
    pub fn record(&mut self, before: &Layout, change: &Change, after: &Layout) {
        let back = Step::between(after, before);
        match change {
            Change::Edit(_) | Change::Import(_) => {
                self.undo.push(back);
                self.redo.clear();
            }
            Change::Undo => {
                self.undo.pop();
                self.redo.push(back);
            }
            Change::Redo => {
                self.redo.pop();
                self.undo.push(back);
            }
        }
    }
}
