//! Every kernel's figures, and for a chosen one its occupancy and Nsight Compute's table.

use std::time::{Duration, Instant};

use egui::{Align, Button, Context, Grid, Layout, RichText, ScrollArea, SidePanel, Ui};
use egui_file_dialog::FileDialog;
use swarmfloor_compute::BackendName;
use swarmfloor_lab::CASES;
use swarmfloor_lab::analysis::{Entry, KernelFacts};
use swarmfloor_lab::ladder::Case;
use swarmfloor_sim::{Setup, Source, lab};

use super::plots;
use super::results::Results;
use crate::nsight::ncu::{self, Subject};
use crate::ui::widgets::{count, number, section};
use crate::ui::{View, open, theme};

/// How often the running scene's figures are read again.
const REFRESH_INTERVAL: Duration = Duration::from_millis(500);
const NOTHING_YET: &str =
    "The kernels of each ladder that you measure, and of each scene that you run, are listed here.";

#[derive(Default)]
pub struct Analysis {
    /// A group and a name.
    chosen: Option<(&'static str, &'static str)>,
    refreshed: Option<Instant>,
    asked_for_ceilings: bool,
    dialog: Option<FileDialog>,
}

impl Analysis {
    pub fn poll_dialog(&mut self, context: &Context, view: &View, results: &mut Results) {
        if let Some(path) = open::picked(&mut self.dialog, context) {
            results.export(view, path);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View, results: &mut Results) {
        if self
            .refreshed
            .is_none_or(|when| when.elapsed() >= REFRESH_INTERVAL)
        {
            self.refreshed = Some(Instant::now());
            results.note_scene(view);
        }
        if results.ceilings.is_none()
            && results.progress().is_none()
            && !std::mem::replace(&mut self.asked_for_ceilings, true)
        {
            results.measure(view, Vec::new());
        }
        let mut entries = results.entries();
        entries.retain(|entry| entry.ms.is_some());
        let chosen = entries
            .iter()
            .find(|entry| Some((entry.group, entry.name)) == self.chosen)
            .or(entries.first());

        let width = (ui.available_width() * 0.42).max(280.0);
        SidePanel::right("kernel")
            .resizable(false)
            .exact_width(width)
            .show_inside(ui, |ui| {
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                    section(ui, "Roofline", |ui| {
                        if let Some(clicked) =
                            plots::roofline(ui, results.ceilings, &entries, chosen)
                        {
                            self.chosen = Some((clicked.group, clicked.name));
                        }
                    });
                    if let Some(entry) = chosen {
                        entry
                            .kernels
                            .iter()
                            .for_each(|facts| kernel(ui, view, results, entry, facts));
                    }
                });
            });
        egui::CentralPanel::default().show_inside(ui, |ui| {
            ui.horizontal(|ui| self.buttons(ui, view, results, !entries.is_empty()));
            if entries.is_empty() {
                ui.weak(NOTHING_YET);
            } else {
                let area = ScrollArea::both().auto_shrink(false);
                area.show(ui, |ui| self.table(ui, &entries, chosen));
            }
        });
    }

    fn buttons(&mut self, ui: &mut Ui, view: &View, results: &mut Results, has_entries: bool) {
        let measure = Button::new("Measure all ladders");
        if ui
            .add_enabled(results.progress().is_none(), measure)
            .clicked()
        {
            results.measure(view, CASES.to_vec());
        }
        if ui
            .add_enabled(has_entries, Button::new("Export CSV…"))
            .clicked()
        {
            let dialog = || {
                open::dialog("Export the analysis", "Tables", &["csv"])
                    .default_file_name("kernels.csv")
            };
            self.dialog.get_or_insert_with(dialog).save_file();
        }
    }

    fn table(&mut self, ui: &mut Ui, entries: &[Entry], chosen: Option<&Entry>) {
        Grid::new("analysis")
            .striped(true)
            .spacing([12.0, 2.0])
            .show(ui, |ui| {
                for heading in [
                    "",
                    "",
                    "ms",
                    "GB/s",
                    "GFLOP/s",
                    "Regs",
                    "Shared",
                    "Occupancy",
                ] {
                    figure(ui, RichText::new(heading).small().weak());
                }
                ui.end_row();
                for entry in entries {
                    ui.label(
                        RichText::new(entry.group).color(plots::colour_of(entry.group, entries)),
                    );
                    if ui
                        .selectable_label(
                            chosen.is_some_and(|chosen| std::ptr::eq(chosen, entry)),
                            entry.name,
                        )
                        .clicked()
                    {
                        self.chosen = Some((entry.group, entry.name));
                    }
                    let first = entry.kernels.first();
                    let resources = first.and_then(|facts| facts.resources);
                    for cell in [
                        entry.ms.map(|ms| number(ms.into())),
                        entry.gigabytes_per_second().map(number),
                        entry.gigaflops().map(number),
                        resources.map(|used| used.registers.to_string()),
                        resources.map(|used| count(used.shared_bytes.into())),
                        first
                            .and_then(KernelFacts::occupancy)
                            .map(|share| format!("{:.0}%", 100.0 * share)),
                    ] {
                        figure(
                            ui,
                            RichText::new(cell.unwrap_or("–".to_owned())).monospace(),
                        );
                    }
                    ui.end_row();
                }
            });
    }
}

/// A cell of the table, set to the right so that digits line up.
fn figure(ui: &mut Ui, text: RichText) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.label(text));
}

fn kernel(ui: &mut Ui, view: &View, results: &mut Results, entry: &Entry, facts: &KernelFacts) {
    let kernel = facts.kernel;
    section(ui, kernel.name, |ui| {
        let Some(used) = facts.resources else {
            ui.weak("Registers, occupancy and Nsight Compute need a GPU.");
            return;
        };
        ui.label(format!(
            "Blocks of {} threads with {} bytes of shared memory. \
             A thread has {} registers and {} bytes of local memory.",
            kernel.block,
            count(used.shared_bytes.into()),
            used.registers,
            used.local_bytes
        ));
        let can_profile = results.progress().is_none()
            && view.simulation.device().info().backend == BackendName::Cuda;
        let button = ui.add_enabled(can_profile, Button::new("Profile with Nsight Compute"));
        let button = button.on_hover_text("Runs ncu on a second copy of the program.");
        if let Some(subject) = button.clicked().then(|| subject(results, entry)).flatten() {
            results.profile(view, kernel, subject);
        }
        match results.profiles.get(kernel.name) {
            Some(Ok(report)) => {
                Grid::new("ncu").num_columns(2).show(ui, |ui| {
                    for (label, value) in report.lines() {
                        ui.weak(label);
                        ui.add(egui::Label::new(value).wrap());
                        ui.end_row();
                    }
                });
            }
            Some(Err(why)) => drop(ui.colored_label(theme::WARNING, why)),
            None => {}
        }
        plots::occupancy(ui, facts);
    });
}

fn subject(results: &Results, entry: &Entry) -> Option<Subject> {
    if let Ok(case) = Case::named(entry.group) {
        return Some(Subject::Rung(case, case.rung(entry.name).ok()?));
    }
    let ran = results
        .scenes
        .iter()
        .find(|(setup, _)| setup.kind.name == entry.group);
    let setup = ran.map_or(Setup::new(&lab::KIND, Source::Default), |(setup, _)| {
        setup.clone()
    });
    Some(Subject::Scene {
        setup: Box::new(setup),
        after: ncu::WARM_UP_STEPS,
    })
}
