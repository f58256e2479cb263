//! How a run started and what was changed at which step: enough to run it again.

use std::sync::Arc;

use super::Setup;
use crate::params::Value;

/// A parameter that was set after `step` steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub step: u64,
    pub name: &'static str,
    pub value: Value,
}

/// What a run did after its start.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// In order of step.
    pub entries: Vec<Entry>,
    pub steps: u64,
    /// The state that it came to, unless the journal stopped before the run did.
    pub state_hash: Option<u64>,
    pub backend: String,
}

/// Kept for every run, so that it can be saved after something worth seeing has happened.
pub struct Journal {
    pub start: Setup,
    entries: Vec<Entry>,
    stopped: Option<(u64, &'static str)>,
    /// The recording that the run follows, and how many of its entries have been made.
    pub replay: Option<(Arc<Recording>, usize)>,
}

impl Journal {
    /// As many as are sure to fit in a scenario file.
    pub const MOST_ENTRIES: usize = 300_000;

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

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The step after which the run cannot be repeated, and why.
    pub fn stopped(&self) -> Option<(u64, &'static str)> {
        self.stopped
    }

    pub fn note(&mut self, entry: Entry) {
        if self.entries.len() == Self::MOST_ENTRIES {
            self.stop(entry.step, "it had no room for more changes");
        }
        if self.stopped.is_none() {
            self.entries.push(entry);
        }
    }

    pub fn stop(&mut self, step: u64, reason: &'static str) {
        self.stopped.get_or_insert((step, reason));
    }
}
