//! Changes to the floor on their way to the running scene, and the history of those that arrived.

use std::collections::VecDeque;

use swarmfloor_scenario::{Change, Floors, History, Layout};
use swarmfloor_sim::{Setup, Source};

#[derive(Default)]
pub struct Editing {
    pub history: History,
    pub floors: Floors,
    pub waiting: VecDeque<Change>,
    /// The change that is being prepared, with the layouts before and after it.
    trying: Option<(Layout, Change, Layout)>,
    /// The floor that the history leads to.
    subject: Option<(Source, Layout)>,
}

impl Editing {
    pub fn new(setup: &Setup) -> Self {
        let mut editing = Self::default();
        editing.arrive_at(setup);
        editing
    }

    /// Begins the next waiting change that leads anywhere, and returns where.
    pub fn try_next(&mut self, setup: &Setup) -> Option<Layout> {
        self.trying = None;
        setup.floor.as_ref()?;
        while let Some(change) = self.waiting.pop_front() {
            let before = Layout::of(setup);
            if let Some(after) = self.history.outcome(&before, &change) {
                self.trying = Some((before, change, after.clone()));
                return Some(after);
            }
        }
        None
    }

    /// The layout that the change being tried leads to.
    pub fn goal(&self) -> Option<&Layout> {
        self.trying.as_ref().map(|(_, _, after)| after)
    }

    /// The change that was being tried waits its turn again.
    pub fn postpone(&mut self) {
        if let Some((_, change, _)) = self.trying.take() {
            self.waiting.push_front(change);
        }
    }

    pub fn give_up(&mut self) {
        self.trying = None;
        self.waiting.clear();
    }

    /// Takes in the setup that is now running. The history and the waiting changes outlast a
    /// reset and a change of scene, but not another plan.
    pub fn arrive_at(&mut self, setup: &Setup) {
        if let Some((before, change, after)) = self.trying.take() {
            self.history.record(&before, &change, &after);
            self.subject = Some((setup.source.clone(), after));
            return;
        }
        let subject = Some((setup.source.clone(), Layout::of(setup)));
        if setup.kind.uses_floor && self.subject != subject {
            *self = Self {
                subject,
                ..Self::default()
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use swarmfloor_map::{Edit, Floor};
    use swarmfloor_sim::swarm::KIND;

    use super::*;

    #[test]
    fn a_change_on_its_way_outlasts_a_reset_but_not_another_plan() {
        let setup = Setup {
            floor: Some(Floor::from_text(&["P.D"], 1.0).into()),
            ..Setup::new(&KIND, Source::Default)
        };
        let edit = Edit::RemoveStation { name: "a".into() };
        let mut editing = Editing::new(&setup);
        editing.waiting.push_back(Change::Edit(edit.clone()));
        editing.try_next(&setup).unwrap();
        editing.postpone();
        editing.arrive_at(&setup);
        assert!(!editing.history.can_undo());
        assert_eq!(editing.try_next(&setup).unwrap().edits, [edit]);

        editing.postpone();
        let other = Setup {
            source: Source::BuiltIn(1),
            ..setup
        };
        editing.arrive_at(&other);
        assert_eq!(editing.try_next(&other), None);
    }
}
