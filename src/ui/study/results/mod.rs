//! A study's outcomes, and the curve and the fleet size that its tabs are about.

mod answer;
mod jams;
mod runs;
mod time;

use std::sync::Arc;

use egui::{ComboBox, Context, Label, RichText, ScrollArea, Ui};
use swarmfloor_study::{Answers, Curve, Folder, Outcome, Point, Question};

use super::plot;
use crate::ui::{Canvas, Command, Saves, View};
use jams::Jams;
use runs::Runs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tab {
    Answer,
    Time,
    Jams,
    Runs,
}

pub struct Results {
    study: Study,
    tab: Tab,
    as_difference: bool,
    jams: Jams,
    runs: Runs,
    reports: Saves,
}

/// What the tabs read.
struct Study {
    folder: Arc<Folder>,
    outcomes: Vec<Outcome>,
    answers: Answers,
    /// The chosen variant and size; the nearest that have finished are shown.
    variant: usize,
    agents: u32,
}

impl Study {
    /// Only once a run has finished.
    fn chosen(&self) -> (&Curve, &Point) {
        let curves = &self.answers.curves;
        let curve = curves.iter().find(|curve| curve.variant == self.variant);
        let curve = curve.unwrap_or(&curves[0]);
        let distance = |point: &&Point| point.agents.abs_diff(self.agents);
        let nearest = curve.points.iter().min_by_key(distance);
        (curve, nearest.unwrap_or(curve.largest()))
    }
}

impl Results {
    pub fn new(folder: Arc<Folder>, outcomes: Vec<Outcome>) -> Self {
        Self {
            tab: Tab::Answer,
            as_difference: false,
            jams: Jams::default(),
            runs: Runs::new(folder.manifest.warm_up.into()),
            reports: Saves::default(),
            study: Study {
                answers: Answers::new(&folder.manifest, &outcomes),
                folder,
                outcomes,
                variant: 0,
                agents: u32::MAX,
            },
        }
    }

    pub fn add(&mut self, finished: Vec<Outcome>) {
        let study = &mut self.study;
        study.outcomes.extend(finished);
        study.outcomes.sort_by_key(|outcome| outcome.key);
        study.answers = Answers::new(&study.folder.manifest, &study.outcomes);
    }

    pub fn has_answers(&self) -> bool {
        !self.study.answers.curves.is_empty()
    }

    pub fn poll(&mut self, context: &Context, view: &View) {
        self.runs.poll(&self.study, view);
        if let Some(notice) = self.reports.poll() {
            view.send(notice);
        }
        if self.tab == Tab::Jams
            && self.has_answers()
            && let Err(error) = self.jams.load(&self.study, context)
        {
            view.send(Command::error(&error));
        }
    }

    pub fn paint(&self, canvas: &Canvas) {
        if self.tab == Tab::Jams {
            self.jams.paint(canvas, &self.study, &self.runs);
        }
    }

    pub fn plot(&mut self, ui: &mut Ui, demand: Option<f64>) {
        let study = &mut self.study;
        let manifest = &study.folder.manifest;
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.as_difference, false, "Tasks an hour");
            if manifest.variants.len() > 1 {
                ui.selectable_value(&mut self.as_difference, true, "Difference");
            }
            let done = study.outcomes.len();
            let note = match study.answers.missing.len() {
                0 => "Click to choose a size".to_owned(),
                missing => format!("{done} of {} runs", done + missing),
            };
            ui.add(Label::new(RichText::new(note).small().weak()).truncate());
        });
        let most = manifest.sizes.last().copied().unwrap_or(1);
        let (curves, chosen) = (&study.answers.curves, study.chosen().1.agents);
        if let Some(size) = plot::show(ui, curves, most, chosen, demand, self.as_difference) {
            study.agents = size as u32;
        }
    }

    pub fn details(&mut self, ui: &mut Ui, view: &View, question: &Question) {
        ui.horizontal(|ui| {
            for tab in [Tab::Answer, Tab::Time, Tab::Jams, Tab::Runs] {
                ui.selectable_value(&mut self.tab, tab, format!("{tab:?}"));
            }
        });
        if self.study.answers.curves.len() > 1 {
            choose_curve(ui, &mut self.study);
        }
        if self.tab == Tab::Answer {
            answer::report_buttons(ui, &self.study, question, &mut self.reports);
        }
        let scrolled = ScrollArea::vertical().id_salt(self.tab as u8);
        scrolled.auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width() - 8.0);
            match self.tab {
                Tab::Answer => answer::show(ui, &self.study, question),
                Tab::Time => time::show(ui, &self.study),
                Tab::Jams => self.jams.show(ui, &self.study, &mut self.runs, view),
                Tab::Runs => self.runs.show(ui, &self.study, view),
            }
        });
    }
}

fn choose_curve(ui: &mut Ui, study: &mut Study) {
    let picker = ComboBox::from_id_salt("curve").width(ui.available_width());
    let picker = picker.truncate().selected_text(&study.chosen().0.label);
    picker.show_ui(ui, |ui| {
        for curve in &study.answers.curves {
            let label = RichText::new(&curve.label).color(plot::colour(curve));
            ui.selectable_value(&mut study.variant, curve.variant, label);
        }
    });
}
