//! What the monkey has really reached.

use std::collections::BTreeMap;
use std::fmt;

use crate::sight::{Control, Sight};

/// In the order of their keys.
pub const SCENES: [&str; 5] = ["swarm", "fleet", "boids", "nbody", "lab"];

/// Each panel's name, its keys, and words that only it shows.
pub const PANELS: [(&str, &str, &str); 7] = [
    ("editor", "e", "Snap to"),
    ("study", "F2", "Capacity study"),
    ("work", "F3", "Apply and start again"),
    ("input", "i", "BINDINGS"),
    ("lab", "l", "Ladders"),
    ("help", "F1", "Middle drag"),
    ("import", "ctrl+i", "Too narrow"),
];

const IMPORT: &str = "import";

#[derive(Default)]
pub struct Tally {
    /// What `params` prints.
    parameters: String,
    counts: BTreeMap<String, usize>,
    /// By the scene or view that has it, and its label.
    sliders: BTreeMap<(String, String), Ends>,
}

#[derive(Default)]
struct Ends {
    dragged: [bool; 2],
    /// A scene has run with the value there. It may refuse one, such as agents wider than the room.
    reached: [bool; 2],
}

fn owner(sight: &Sight) -> &str {
    if sight.shows("Too narrow") {
        IMPORT
    } else {
        &sight.scene.name
    }
}

impl Tally {
    pub fn new(parameters: String) -> Self {
        Self {
            parameters,
            ..Self::default()
        }
    }

    /// Scrolled down or under a dialog, a slider is named by the wrong words.
    fn is_parameter(&self, label: &str) -> bool {
        let name = label.to_lowercase().replace(' ', "_");
        self.parameters.contains(&format!("\n| `{name}`"))
    }

    pub fn count(&mut self, what: impl Into<String>) {
        *self.counts.entry(what.into()).or_default() += 1;
    }

    pub fn of(&self, what: &str) -> usize {
        self.counts.get(what).copied().unwrap_or_default()
    }

    pub fn see(&mut self, sight: &Sight) {
        let scene = &sight.scene;
        self.count(format!("checked in {}", scene.name));
        for slider in &scene.sliders {
            let ends = self.ends(&scene.name, &slider.label);
            ends.reached = [0, 1].map(|end| ends.reached[end] || slider.at_ends[end]);
        }
        if owner(sight) == IMPORT && sight.shows("WALLS") {
            for control in &sight.screen.controls {
                if control.kind == "slider"
                    && control.rect[2] < 300.0
                    && self.is_parameter(&control.name)
                {
                    self.ends(IMPORT, &control.name);
                }
            }
        }
    }

    fn ends(&mut self, owner: &str, label: &str) -> &mut Ends {
        self.sliders
            .entry((owner.to_owned(), label.to_owned()))
            .or_default()
    }

    pub fn drag(&mut self, sight: &Sight, slider: &Control, end: usize) {
        let key = (owner(sight).to_owned(), slider.name.clone());
        self.sliders
            .entry(key)
            .and_modify(|ends| ends.dragged[end] = true);
    }

    /// Only a parameter's slider is looked for; others are dragged as they come.
    pub fn is_untried(&self, sight: &Sight, slider: &Control, end: usize) -> bool {
        let ends = self
            .sliders
            .get(&(owner(sight).to_owned(), slider.name.clone()));
        ends.is_some_and(|ends| !ends.dragged[end])
    }

    pub fn owner_of_untried_slider(&self) -> Option<String> {
        let mut untried = self
            .sliders
            .iter()
            .filter(|(_, ends)| ends.dragged != [true; 2]);
        untried.next().map(|((owner, _), _)| owner.clone())
    }

    pub fn has_changed_something(&self) -> bool {
        let outcomes = [
            "count changed",
            "file opened",
            "edit made",
            "button pressed",
            "slider dragged",
        ];
        outcomes.iter().any(|what| self.of(what) > 0)
    }

    pub fn assert_thorough(&self) {
        let outcomes = [
            "count changed",
            "count refused",
            "file opened",
            "file refused",
            "edit made",
            "edit undone",
            "edit redone",
            "shrunk to one pixel",
            "button pressed",
            "value typed",
            "scenario saved",
            "levels worked",
        ];
        let scenes = SCENES.map(|scene| format!("checked in {scene}"));
        let panels = PANELS
            .map(|(name, ..)| ["opened", "closed"].map(|state| format!("{name} panel {state}")));
        let wanted = outcomes
            .map(str::to_owned)
            .into_iter()
            .chain(scenes)
            .chain(panels.concat());
        let missed: Vec<_> = wanted.filter(|what| self.of(what) == 0).collect();
        assert!(missed.is_empty(), "it never got to {missed:?}");
        assert_eq!(
            self.owner_of_untried_slider(),
            None,
            "a slider was left out"
        );
        let reached = self
            .sliders
            .values()
            .filter(|ends| ends.reached == [true; 2]);
        assert!(
            2 * reached.count() > self.sliders.len(),
            "dragging sets no values"
        );
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (what, count) in &self.counts {
            writeln!(f, "{count:6} {what}")?;
        }
        for ((owner, label), Ends { dragged, reached }) in &self.sliders {
            writeln!(
                f,
                "{owner} {label}: dragged to {dragged:?}, ran at {reached:?}"
            )?;
        }
        Ok(())
    }
}
