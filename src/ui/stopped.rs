//! What takes the scene's place once the device has failed for good.

use egui::{Align2, Area, Context, RichText, Ui};

use super::{Command, Panel, Severity, View, theme, widgets};

pub struct Stopped;

impl Panel for Stopped {
    fn fills_centre(&self, view: &View) -> bool {
        view.device_failure.is_some()
    }

    fn centre(&mut self, ui: &mut Ui, view: &View) {
        if let Some(cause) = view.device_failure {
            card(ui.ctx(), cause, view);
        }
    }

    fn holds_steps(&self, view: &View) -> bool {
        view.device_failure.is_some()
    }

    fn intercept(&mut self, command: Command, view: &View) -> Option<Command> {
        use Command::{Film, Input, Notify, Quit, Save, Screenshot};
        let needs_no_device = matches!(
            command,
            Save | Quit | Notify(_) | Input(_) | Film(None) | Screenshot
        );
        (needs_no_device || view.device_failure.is_none()).then_some(command)
    }
}

fn card(context: &Context, cause: &str, view: &View) {
    let area = Area::new("stopped".into()).anchor(Align2::CENTER_CENTER, [0.0, 0.0]);
    let frame = theme::dialog().stroke((1.0, theme::of(Severity::Error)));
    area.order(egui::Order::Background).show(context, |ui| {
        frame.show(ui, |ui| {
            ui.set_width(440.0);
            let device = &view.simulation.device().info().name;
            let heading = RichText::new(format!("{device} has stopped working"));
            ui.label(heading.heading().strong());
            ui.weak(widgets::sentence(cause));
            ui.label(
                "Your plan, edits and settings are intact. Save them, and start swarmfloor again. \
                 If this keeps happening, start it with --backend cpu.",
            );
            ui.add_space(8.0);
            ui.horizontal(|ui| {
                if ui.add(widgets::primary("Save scenario")).clicked() {
                    view.send(Command::Save);
                }
                if ui.button("Quit").clicked() {
                    view.send(Command::Quit);
                }
            });
        });
    });
}
