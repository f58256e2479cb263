//! Messages, and the progress of what is being prepared.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use egui::{Align2, Area, Button, CentralPanel, Context, Label, Order, ProgressBar, RichText, Ui};
use swarmfloor_base::progress::Status;

use super::{Command, Notice, Panel, Severity, View, open, theme, widgets};

const WIDTH: f32 = 420.0;
const MAX_SHOWN: usize = 4;
/// Work that ends sooner than this is not worth a card.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Notices {
    shown: Vec<(Notice, Instant)>,
    busy_since: Option<Instant>,
    /// Since a file was last opened or the floor edited.
    remarks: HashSet<String>,
}

impl Panel for Notices {
    fn intercept(&mut self, command: Command, _view: &View) -> Option<Command> {
        let command = match command {
            Command::Remark(text) if !self.remarks.insert(text.clone()) => return None,
            Command::Remark(text) => Command::notify(Severity::Warning, text),
            other => other,
        };
        if matches!(command, Command::Open(_) | Command::Edit(_)) {
            self.remarks.clear();
        }
        match &command {
            Command::Notify(notice) => {
                self.shown.retain(|(known, _)| known != notice);
                self.shown.insert(0, (notice.clone(), Instant::now()));
                self.shown.truncate(MAX_SHOWN);
            }
            Command::Screenshot => self
                .shown
                .retain(|(notice, _)| notice.severity != Severity::Done),
            // The user has moved on from whatever failed.
            Command::Open(_) | Command::Start(_) | Command::Switch(_) | Command::Edit(_) => {
                self.shown
                    .retain(|(notice, _)| notice.severity != Severity::Error);
            }
            _ => {}
        }
        Some(command)
    }

    fn show(&mut self, context: &Context, view: &View) {
        self.shown
            .retain(|(notice, since)| since.elapsed() < lifetime(notice.severity));
        self.busy_since = view
            .busy
            .as_ref()
            .and(self.busy_since.or(Some(Instant::now())));
        let busy = view.busy.as_ref().filter(|_| {
            self.busy_since
                .is_some_and(|since| since.elapsed() > PATIENCE)
        });
        // They would cover the top of a file dialog.
        if (busy.is_none() && self.shown.is_empty()) || open::is_asking(context) {
            return;
        }
        let area = Area::new("notices".into()).order(Order::Foreground);
        area.anchor(Align2::CENTER_TOP, [8.0, 96.0])
            .show(context, |ui| {
                if let Some(status) = busy {
                    theme::card().show(ui, |ui| {
                        ui.set_width(WIDTH);
                        widgets::row(ui, &status.stage, |ui| {
                            if ui.button("Cancel").clicked() {
                                view.send(Command::Cancel);
                            }
                        });
                        progress_bar(ui, status);
                    });
                }
                self.shown.retain(|(notice, _)| !card(ui, notice));
            });
    }
}

fn lifetime(severity: Severity) -> Duration {
    match severity {
        Severity::Done => Duration::from_secs(4),
        Severity::Warning => Duration::from_secs(20),
        Severity::Error => Duration::MAX,
    }
}

/// Returns whether it was dismissed.
fn card(ui: &mut Ui, notice: &Notice) -> bool {
    let colour = theme::of(notice.severity);
    let frame = theme::card().stroke((1.0, colour.gamma_multiply(0.7)));
    let card = frame.show(ui, |ui| {
        let line = ui.horizontal_top(|ui| {
            widgets::dot(ui, colour);
            ui.vertical(|ui| {
                ui.set_width(WIDTH - 34.0);
                ui.add(
                    Label::new(RichText::new(widgets::sentence(&notice.text)).strong())
                        .wrap()
                        .selectable(true),
                );
            });
            ui.add(Button::new("🗙").frame(false).small()).clicked()
        });
        line.inner
    });
    card.inner || (ui.input(|input| input.key_pressed(egui::Key::Escape)))
}

fn progress_bar(ui: &mut Ui, status: &Status) {
    // Work of unknown length sweeps the bar again and again.
    let fraction = status
        .fraction
        .unwrap_or_else(|| ui.input(|input| input.time).fract() as f32);
    ui.add(
        ProgressBar::new(fraction)
            .desired_width(WIDTH)
            .desired_height(4.0)
            .fill(theme::ACCENT),
    );
}

/// The window until its first scene is ready.
pub fn splash(context: &Context, status: &Status) {
    CentralPanel::default().show(context, |_| {});
    Area::new("splash".into())
        .anchor(Align2::CENTER_CENTER, [0.0, 0.0])
        .show(context, |ui| {
            ui.label(RichText::new("swarmfloor").size(28.0).color(theme::STRONG));
            ui.weak(&status.stage);
            progress_bar(ui, status);
        });
}
