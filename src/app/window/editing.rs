//! Changes to the floor on their way to the running scene, and the history of those that arrived.

use std::collections::VecDeque;

use crate::scenario::{Change, Floors, History, Layout};
use crate::scene::{Setup, Source};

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
    /// Begins the next waiting change that leads anywhere, and returns where.
    pub fn try_next(&mut self, setup: &Setup) -> Option<Layout> {
        self.trying = None;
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

    pub fn give_up(&mut self) {
        self.trying = None;
        self.waiting.clear();
    }

    /// Takes in the setup that is now running. The history outlasts a reset and a change of
    /// scene, but not another plan.
    pub fn arrive_at(&mut self, setup: &Setup) {
        if let Some((before, change, after)) = self.trying.take() {
            self.history.record(&before, &change, &after);
            self.subject = Some((setup.source.clone(), after));
            return;
        }
        // They were meant for the floor that has gone.
        self.waiting.clear();
        let subject = Some((setup.source.clone(), Layout::of(setup)));
        if setup.kind.uses_floor && self.subject != subject {
            *self = Self {
                subject,
                ..Self::default()
            };
        }
    }
}
