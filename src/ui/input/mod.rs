//! The Input panel: what to listen to, what arrives, what it turns, and recordings.

mod bindings;
mod monitor;
mod sources;

use egui::{Align2, Context, Label, RichText, Ui, Window};
use egui_file_dialog::FileDialog;
use swarmfloor_scenario as scenario;

use super::shortcuts::{INPUT, entry};
use super::widgets::{self, section};
use super::{Command, InputCommand, Menu, Panel, Side, View, open, theme};

const WIDTH: f32 = 400.0;

#[derive(Default)]
pub struct Input {
    open: bool,
    /// Made when it is first shown, from what the command line opened.
    sources: Option<sources::Sources>,
    saving: Option<FileDialog>,
    replaying: Option<FileDialog>,
}

impl Panel for Input {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, _view: &View) {
        self.open |= menu == Menu::Tools && entry(ui, &INPUT);
    }

    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        let is_replaying = view.simulation.journal.replay.is_some();
        if side == Side::Right && !self.open && (view.remote.is_listening() || is_replaying) {
            section(ui, "Input", |ui| {
                monitor::replay(ui, view);
                if view.remote.is_listening() {
                    monitor::links(ui, view.remote);
                    monitor::show(ui, view.remote);
                }
                self.open = ui.button("Set up…").clicked();
            });
        }
    }

    fn show(&mut self, context: &Context, view: &View) {
        self.open ^= INPUT.pressed(context);
        let screen = context.content_rect();
        let mut open = self.open;
        Window::new("Input")
            .open(&mut open)
            .anchor(Align2::RIGHT_TOP, [-6.0, 44.0])
            .collapsible(false)
            .resizable(false)
            .show(context, |ui| {
                ui.set_width(WIDTH);
                let scrolled = widgets::scrolled_beyond(screen.height() - 130.0);
                scrolled.show(ui, |ui| self.contents(ui, view));
            });
        self.open = open;

        if let Some(mut path) = open::picked(&mut self.saving, context) {
            if !scenario::is_scenario(&path) {
                path.as_mut_os_string().push(".toml");
            }
            view.send(Command::Input(InputCommand::SaveRecording(path)));
        }
        if let Some(path) = open::picked(&mut self.replaying, context) {
            view.send(Command::Open(path));
            view.send(Command::Pause(false));
        }
    }
}

impl Input {
    fn contents(&mut self, ui: &mut Ui, view: &View) {
        let sources = (self.sources).get_or_insert_with(|| sources::Sources::new(view.remote));
        section(ui, "Listen", |ui| sources.show(ui, view));
        section(ui, "Signal", |ui| monitor::show(ui, view.remote));
        section(ui, "Bindings", |ui| bindings::show(ui, view));
        section(ui, "Recording", |ui| self.recording(ui, view));
    }

    fn recording(&mut self, ui: &mut Ui, view: &View) {
        monitor::replay(ui, view);
        let journal = &view.simulation.journal;
        let steps = journal
            .stopped()
            .map_or(view.simulation.steps(), |(at, _)| at);
        let [changes, steps] = [journal.entries().len() as u64, steps].map(widgets::count);
        widgets::row(ui, &format!("{changes} changes in {steps} steps"), |ui| {
            let dialog = |title| open::dialog(title, "Recordings", &["toml"]);
            if ui.button("Replay…").clicked() {
                self.replaying
                    .insert(dialog("Replay a recording"))
                    .pick_file();
            }
            let save = ui.button("Save…").on_hover_text(
                "Saves this run from its start, with each change of a parameter and its step.",
            );
            if save.clicked() {
                let dialog = dialog("Save this run").default_file_name("recording.toml");
                self.saving.insert(dialog).save_file();
            }
        });
        if let Some((_, reason)) = journal.stopped() {
            let text = format!("It stopped when {reason}. Reset to record from here.");
            ui.add(Label::new(RichText::new(text).color(theme::WARNING)).wrap());
        }
    }
}
