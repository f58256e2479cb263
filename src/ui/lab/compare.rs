//! Saved benchmarks from different machines, as bars of time or of each device's ceiling.

use std::path::PathBuf;

use egui::{
    Align2, Button, Color32, Context, FontId, Rect, RichText, ScrollArea, Sense, SidePanel, Ui,
    vec2,
};
use egui_file_dialog::FileDialog;
use swarmfloor_draw::palette::CATEGORIES;

use crate::bench::compare::{Comparison, Figure, Line, MAX_FILES};
use crate::ui::widgets::{dot, number};
use crate::ui::{Command, View, open, theme};

const BAR_HEIGHT: f32 = 15.0;
const NAME_WIDTH: f32 = 150.0;
/// Room for the figures after the longest bar.
const FIGURE_WIDTH: f32 = 150.0;

#[derive(Default)]
pub struct Compare {
    files: Vec<PathBuf>,
    comparison: Comparison,
    /// An index into the cases.
    chosen: usize,
    as_share: bool,
    dialog: Option<FileDialog>,
}

impl Compare {
    /// After an error the files that were shown still are.
    pub fn open(&mut self, files: Vec<PathBuf>, view: &View) {
        match Comparison::read(&files) {
            Ok(comparison) => (self.files, self.comparison) = (files, comparison),
            Err(error) => view.send(Command::error(&error)),
        }
    }

    pub fn poll_dialog(&mut self, context: &Context, view: &View) {
        if let Some(added) = open::picked(&mut self.dialog, context) {
            self.open([&self.files[..], &[added]].concat(), view);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, view: &View) {
        self.machines(ui, view);
        if self.files.is_empty() {
            ui.weak("Run this on each machine, and add the files here:");
            ui.code("swarmfloor bench --json > NAME.json");
            // The window keeps the size that it has on the other tabs.
            ui.allocate_space(ui.available_size());
            return;
        }
        ui.separator();
        let mut cases: Vec<&Line> = Vec::new();
        for line in &self.comparison.rows {
            if !cases.iter().any(|known| same_case(known, line)) {
                cases.push(line);
            }
        }
        self.chosen = self.chosen.min(cases.len() - 1);
        SidePanel::left("compared cases")
            .resizable(false)
            .exact_width(150.0)
            .show_inside(ui, |ui| {
                ScrollArea::vertical().show(ui, |ui| {
                    ui.with_layout(egui::Layout::top_down_justified(egui::Align::LEFT), |ui| {
                        for (index, line) in cases.iter().enumerate() {
                            ui.selectable_value(
                                &mut self.chosen,
                                index,
                                format!("{} {}", line.job.suite, line.job.case),
                            );
                        }
                    });
                });
            });
        let mut lines: Vec<_> = self
            .comparison
            .rows
            .iter()
            .filter(|line| same_case(line, cases[self.chosen]))
            .collect();
        lines.sort_by_key(|line| (line.job.agents, &line.job.workload));
        egui::CentralPanel::default().show_inside(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                for group in lines.chunk_by(|a, b| a.job.size() == b.job.size()) {
                    bars(ui, group, self.as_share);
                }
            });
        });
    }

    fn machines(&mut self, ui: &mut Ui, view: &View) {
        ui.horizontal(|ui| {
            if ui.add_enabled(self.files.len() < MAX_FILES, Button::new("Add a benchmark…")).clicked() {
                let new = || open::dialog("Add a saved benchmark", "Benchmarks", &["json"]);
                self.dialog.get_or_insert_with(new).pick_file();
            }
            ui.separator();
            ui.selectable_value(&mut self.as_share, false, "Time");
            ui.selectable_value(&mut self.as_share, true, "Share of ceiling").on_hover_text(
                "The least time that the device's measured bandwidth and FP32 arithmetic allow, over the time taken.",
            );
        });
        let mut removed = None;
        for (index, machine) in self.comparison.machines.iter().enumerate() {
            ui.horizontal(|ui| {
                dot(ui, colour(index));
                ui.label(machine.describe()).on_hover_text(&machine.file);
                if let Some((mean, _)) = self.comparison.mean_speedup(index).filter(|_| index > 0) {
                    ui.weak(format!("{mean:.2}× the speed of the first"));
                }
                if ui.small_button("Remove").clicked() {
                    removed = Some(index);
                }
            });
        }
        if let Some(index) = removed {
            let mut files = self.files.clone();
            files.remove(index);
            self.open(files, view);
        }
    }
}

fn same_case(a: &Line, b: &Line) -> bool {
    (&a.job.suite, &a.job.case) == (&b.job.suite, &b.job.case)
}

fn colour(machine: usize) -> Color32 {
    theme::colour(CATEGORIES[machine % CATEGORIES.len()])
}

/// The variants at one size, on one scale.
fn bars(ui: &mut Ui, lines: &[&Line], as_share: bool) {
    let value = |figure: &Figure| {
        if as_share {
            figure.ceiling_share
        } else {
            figure.ms
        }
    };
    let values = lines
        .iter()
        .flat_map(|line| &line.figures)
        .filter_map(value);
    let full = values.fold(if as_share { 1.0 } else { 0.0 }, f64::max);
    ui.label(RichText::new(lines[0].job.size()).color(theme::STRONG));
    for line in lines {
        let size = vec2(
            ui.available_width(),
            BAR_HEIGHT * line.figures.len() as f32 + 4.0,
        );
        let (whole, _) = ui.allocate_exact_size(size, Sense::hover());
        let painter = ui.painter_at(whole);
        let write = |at, text: &str, colour| {
            painter.text(
                at,
                Align2::LEFT_CENTER,
                text,
                FontId::monospace(11.5),
                colour,
            )
        };
        write(whole.left_center(), &line.job.variant, theme::TEXT);
        let longest = (whole.width() - NAME_WIDTH - FIGURE_WIDTH).max(1.0);
        for (machine, figure) in line.figures.iter().enumerate() {
            let corner = whole.min + vec2(NAME_WIDTH, 2.0 + BAR_HEIGHT * machine as f32);
            let length =
                value(figure).map_or(0.0, |value| (longest * (value / full) as f32).max(2.0));
            let bar = Rect::from_min_size(corner, vec2(length, BAR_HEIGHT - 2.0));
            painter.rect_filled(bar, 2, colour(machine).gamma_multiply(0.8));
            let (text, colour) = match (value(figure), figure.speedup.filter(|_| machine > 0)) {
                (Some(share), _) if as_share => (format!("{:.0}%", 100.0 * share), theme::STRONG),
                (Some(ms), Some(speedup)) => {
                    (format!("{} ms  {speedup:.2}×", number(ms)), theme::STRONG)
                }
                (Some(ms), None) => (format!("{} ms", number(ms)), theme::STRONG),
                (None, _) if figure.ms.is_some() => {
                    ("its work is not counted".to_owned(), theme::WEAK)
                }
                (None, _) => (figure.note.clone(), theme::WEAK),
            };
            write(bar.right_center() + vec2(6.0, 0.0), &text, colour);
        }
    }
    ui.add_space(8.0);
}
