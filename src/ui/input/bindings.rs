//! Which dial turns which parameter, and how.

use egui::{Button, ComboBox, DragValue, RichText, Ui};
use swarmfloor_base::params::{Binding, CHANNELS, Kind, Param};

use crate::ui::widgets::{self, title};
use crate::ui::{Command, InputCommand, View, theme};

pub fn show(ui: &mut Ui, view: &View) {
    let setup = view.simulation.setup();
    let params = setup.kind.params;
    let mut bindings = setup.bindings.clone();
    let mut shown = 0;
    bindings.retain_mut(|binding| {
        // Those of other scenes are kept for when the user goes back.
        let Some(param) = binding.target(params) else {
            return true;
        };
        shown += 1;
        let card = theme::card().fill(theme::BAR);
        let edited = |ui: &mut Ui| card.show(ui, |ui| edit(ui, binding, param, view)).inner;
        ui.push_id(shown, edited).inner
    });
    if shown == 0 {
        ui.weak("No dial turns anything in this scene yet.");
    }
    ui.horizontal(|ui| {
        ui.add_enabled_ui(bindings.len() < Binding::MAX_COUNT, |ui| {
            ui.menu_button("Bind a parameter", |ui| {
                for param in params.iter().filter(|param| param.is_remote()) {
                    if ui
                        .button(title(param.name))
                        .on_hover_text(param.help)
                        .clicked()
                    {
                        bindings.push(Binding::new(param.name));
                    }
                }
            });
        });
        let is_changed = bindings != Binding::defaults();
        if ui
            .add_enabled(is_changed, Button::new("Back to the defaults"))
            .clicked()
        {
            bindings = Binding::defaults();
        }
    });
    if bindings != setup.bindings {
        view.send(Command::Input(InputCommand::Bind(bindings)));
    }
}

/// Returns whether to keep the binding.
fn edit(ui: &mut Ui, binding: &mut Binding, param: &Param, view: &View) -> bool {
    let setup = view.simulation.setup();
    let mut keep = true;
    ui.horizontal(|ui| {
        let dials = ComboBox::from_id_salt("channel").width(64.0);
        dials
            .selected_text(format!("Dial {}", binding.channel))
            .show_ui(ui, |ui| {
                for channel in 1..=CHANNELS {
                    ui.selectable_value(&mut binding.channel, channel, format!("Dial {channel}"));
                }
            });
        ui.weak("turns");
        let targets = ComboBox::from_id_salt("parameter").width(120.0);
        targets.selected_text(title(param.name)).show_ui(ui, |ui| {
            for other in setup.kind.params.iter().filter(|other| other.is_remote()) {
                let is_chosen = other.name == param.name;
                if ui.selectable_label(is_chosen, title(other.name)).clicked() && !is_chosen {
                    (binding.parameter, binding.range) = (other.name.to_owned(), None);
                }
            }
        });
        widgets::row(ui, "", |ui| {
            let remove = ui.add(Button::new(RichText::new("🗙").weak()).frame(false));
            keep = !remove.on_hover_text("Remove").clicked();
            let value = setup.params.value(param);
            let text = value
                .as_number()
                .map_or_else(|| value.to_string(), widgets::number);
            ui.label(RichText::new(text).monospace().color(theme::STRONG));
        });
    });
    ui.horizontal(|ui| {
        if let (Some(range), Some(mut ends)) = (param.range(), binding.ends(param)) {
            let mut changed = false;
            for (word, end) in ["from", "to"].into_iter().zip(&mut ends) {
                let scale = if param.logarithmic {
                    3.0 * *end
                } else {
                    range.end() - range.start()
                };
                let field = DragValue::new(end)
                    .range(range.clone())
                    .speed(scale / 300.0);
                let field = match param.kind {
                    Kind::Integer { .. } => field.fixed_decimals(0),
                    _ => field,
                };
                ui.weak(word);
                changed |= ui.add(field.update_while_editing(false)).changed();
            }
            if changed {
                binding.range = Some(ends);
            }
        }
        ui.checkbox(&mut binding.invert, "Invert");
        ui.weak("smooth");
        let smoothing = DragValue::new(&mut binding.smoothing).range(Binding::SMOOTHING);
        ui.add(smoothing.speed(0.01).suffix(" s"))
            .on_hover_text("The time in which the value covers 63% of a jump. At 0 it jumps.");
    });
    keep
}
