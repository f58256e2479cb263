//! The way back into one of a study's runs.

use std::sync::Arc;

use egui::{DragValue, Ui};
use swarmfloor_map::Floor;
use swarmfloor_sim::fleet::Fleet;
use swarmfloor_study::wording::figure;
use swarmfloor_study::{self as study, Outcome, RunKey};

use super::Study;
use crate::ui::widgets::row;
use crate::ui::{Command, Severity, View};

pub struct Runs {
    step: u64,
    /// The floor on the canvas, the count of scenes, and its hash if a fleet is on it.
    open_site: Option<(Arc<Floor>, u64, Option<String>)>,
    reopening: Option<Reopening>,
}

struct Reopening {
    key: RunKey,
    /// The count of scenes before it started.
    run: u64,
    then: Vec<Command>,
}

impl Runs {
    pub fn new(step: u64) -> Self {
        Self {
            step,
            open_site: None,
            reopening: None,
        }
    }

    pub fn is_on_canvas(&self, study: &Study, variant: usize) -> bool {
        let hash = self.open_site.as_ref().and_then(|(.., hash)| hash.as_ref());
        hash == Some(&study.folder.manifest.variants[variant].site_hash)
    }

    pub fn poll(&mut self, study: &Study, view: &View) {
        let (floor, simulation) = (&view.stage.floor, view.simulation);
        let is_known = (self.open_site.as_ref().zip(floor.as_ref()))
            .is_some_and(|((known, run, _), floor)| Arc::ptr_eq(known, floor) && *run == view.run);
        if !is_known {
            let hash = Fleet::of(simulation).map(|fleet| study::site_hash(fleet.site()));
            self.open_site = floor.clone().map(|floor| (floor, view.run, hash));
        }
        let started = self
            .reopening
            .take_if(|reopening| reopening.run != view.run);
        if let Some(Reopening { key, then, .. }) = started
            && (simulation.scene.agents(), simulation.setup().seed) == (key.agents, key.seed)
        {
            then.into_iter().for_each(|command| view.send(command));
            if !self.is_on_canvas(study, key.variant) {
                let text = "The plan has changed since the study ran, so this is not the same run.";
                view.send(Command::notify(Severity::Warning, text));
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui, study: &Study, view: &View) {
        let (manifest, (curve, point)) = (&study.folder.manifest, study.chosen());
        let step = DragValue::new(&mut self.step).range(0..=manifest.schedule(curve.variant)[0]);
        row(ui, "Open at step", |ui| _ = ui.add(step.speed(10)));
        ui.weak(format!("With {} robots", figure(point.agents.into())));
        for key in point.runs(curve.variant) {
            let Some(run) = Outcome::find(&study.outcomes, key) else {
                continue;
            };
            let throughput = run.steady_throughput(manifest.steady_steps(key.variant));
            let rate = figure(manifest.variants[key.variant].per_hour(throughput));
            let stuck = match run.stuck {
                0 => String::new(),
                stuck => format!(", {stuck} stuck"),
            };
            let label = format!("Seed {}: {rate} an hour{stuck}", key.seed);
            row(ui, &label, |ui| {
                if ui.button("Open").clicked() {
                    self.reopen(study, key, None, view);
                }
            });
        }
    }

    pub fn reopen(&mut self, study: &Study, key: RunKey, look: Option<Command>, view: &View) {
        // The open floor is kept where it is the same, and with it the user's unsaved edits.
        let is_open = self.is_on_canvas(study, key.variant);
        let open = is_open.then(|| view.simulation.setup().clone());
        match study.folder.setup_of(key, open) {
            Ok(setup) => {
                view.send(Command::Start(Box::new(setup)));
                let then = [Command::GoTo(self.step)].into_iter().chain(look).collect();
                self.reopening = Some(Reopening {
                    key,
                    run: view.run,
                    then,
                });
            }
            Err(error) => view.send(Command::error(&error)),
        }
    }
}
