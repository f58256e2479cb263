//! What the user has made, and whether it has been saved.

use std::path::PathBuf;

use swarmfloor_scenario::Layout;
use swarmfloor_sim::{Setup, Source};

/// Scenes with a floor share one piece of work; each other scene has its own.
pub struct Project {
    pub setup: Setup,
    /// The scenario file that it is saved to.
    pub path: Option<PathBuf>,
    /// As it was opened or last saved; None for work that was recovered.
    pub saved: Option<Setup>,
}

impl Project {
    pub fn new(setup: &Setup) -> Self {
        Self {
            setup: setup.clone(),
            path: setup.scenario.clone(),
            saved: Some(setup.clone()),
        }
    }

    pub fn shares_a_place_with(&self, setup: &Setup) -> bool {
        let (own, other) = (self.setup.kind, setup.kind);
        own.name == other.name || (own.uses_floor && other.uses_floor)
    }

    /// Whether `setup` is this work, changed or not, rather than something else that was opened.
    pub fn goes_on_in(&self, setup: &Setup) -> bool {
        self.setup.source == setup.source && self.setup.scenario == setup.scenario
    }

    /// A slider moved on a plan that was never saved is play, and not worth a question.
    pub fn is_unsaved(&self) -> bool {
        match (&self.saved, &self.path) {
            (None, _) => true,
            (Some(saved), Some(_)) => !same(saved, &self.setup),
            (Some(saved), None) => {
                saved.edits != self.setup.edits
                    || (&saved.operations, &saved.order_file)
                        != (&self.setup.operations, &self.setup.order_file)
                    || saved.bindings != self.setup.bindings
                    || Layout::import_of(saved) != Layout::import_of(&self.setup)
            }
        }
    }

    /// Without an extension.
    pub fn name(&self) -> String {
        let file = match (&self.path, &self.setup.source) {
            (Some(path), _) | (None, Source::File(path)) => path,
            (None, Source::BuiltIn(index)) => {
                return swarmfloor_map::BUILT_IN[*index].name.to_owned();
            }
            (None, Source::Default) if self.setup.kind.uses_floor => {
                return swarmfloor_map::BUILT_IN[0].name.to_owned();
            }
            (None, Source::Default) => return self.setup.kind.name.to_owned(),
        };
        file.file_stem().unwrap_or_default().display().to_string()
    }
}

/// Whether two setups of one plan would be saved alike.
pub fn same(a: &Setup, b: &Setup) -> bool {
    (a.kind.name, a.agents, a.seed) == (b.kind.name, b.agents, b.seed)
        && (&a.params, &a.edits, &a.state_in) == (&b.params, &b.edits, &b.state_in)
        && (&a.bindings, &a.operations, &a.order_file)
            == (&b.bindings, &b.operations, &b.order_file)
}
