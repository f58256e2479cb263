//! How a run started and what was changed at which step: enough to run it again.

use std::sync::Arc;

use swarmfloor_base::params::Value;

use super::Setup;

/// A parameter that was set after `step` steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// Steps taken before it.
    pub step: u64,
    /// The parameter.
    pub name: &'static str,
    /// What it became.
    pub value: Value,
}

/// What a run did after its start.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// In order of step.
    pub entries: Vec<Entry>,
    /// How long it ran.
    pub steps: u64,
    /// The state that it came to, unless the journal stopped before the run did.
    pub state_hash: Option<u64>,
    /// The one that it ran on.
    pub backend: String,
}

/// Kept for every run, so that it can be saved after something worth seeing has happened.
pub struct Journal {
    /// How the run began.
    pub start: Setup,
    entries: Vec<Entry>,
    stopped: Option<(u64, &'static str)>,
    /// The recording that the run follows, and how many of its entries have been made.
    pub replay: Option<(Arc<Recording>, usize)>,
}

impl Journal {
    /// As many as are sure to fit in a scenario file.
    pub const MAX_ENTRIES: usize = 300_000;

    /// Takes the recording out of `setup`, so that a reset starts a run of the user's own.
    pub fn new(setup: &mut Setup) -> Self {
        Self {
            replay: setup.replay.take().map(|recording| (recording, 0)),
            start: Setup {
                floor: None,
                ..setup.clone()
            },
            entries: Vec::new(),
            stopped: None,
        }
    }

    /// In order of step.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The step after which the run cannot be repeated, and why.
    pub fn stopped(&self) -> Option<(u64, &'static str)> {
        self.stopped
    }

    /// Adds a change, unless it has stopped.
    pub fn note(&mut self, entry: Entry) {
        if self.entries.len() == Self::MAX_ENTRIES {
            self.stop(entry.step, "it had no room for more changes");
        }
        if self.stopped.is_none() {
            self.entries.push(entry);
        }
    }

    /// Takes no more changes; the first reason stays.
    pub fn stop(&mut self, step: u64, reason: &'static str) {
        self.stopped.get_or_insert((step, reason));
    }
}
