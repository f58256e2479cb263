//! A control for each of the scene's parameters, made from its declaration.

use std::collections::HashMap;

use egui::{Button, ComboBox, DragValue, Response, RichText, Slider, Ui};
use swarmfloor_base::params::{Kind, Param, Value};

use super::widgets::{self, row, section};
use super::{Command, Panel, Side, View};

#[derive(Default)]
pub struct Parameters {
    /// Values being chosen for parameters that start the scene again.
    drafts: HashMap<&'static str, Option<Value>>,
}

impl Panel for Parameters {
    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        let setup = view.simulation.setup();
        if side != Side::Left || setup.kind.params.is_empty() {
            return;
        }
        section(ui, "Parameters", |ui| {
            for param in setup.kind.params {
                let current = setup.params.value(param);
                let chosen = if param.live {
                    let mut value = current;
                    control(ui, param, &mut value);
                    (value != current).then_some(value)
                } else {
                    let draft = self.drafts.entry(param.name).or_default();
                    widgets::settled(ui, draft, current, |ui, value| control(ui, param, value))
                };
                if let Some(value) = chosen {
                    view.send(Command::Set(param.name, value));
                }
            }
            let changed = || {
                setup
                    .kind
                    .params
                    .iter()
                    .filter(|param| setup.params.value(param) != param.default)
            };
            if ui
                .add_enabled(changed().next().is_some(), Button::new("Reset all"))
                .clicked()
            {
                changed().for_each(|param| view.send(Command::Set(param.name, param.default)));
            }
        });
    }
}

/// A parameter's label, its control and its reset button. Returns the control's response.
pub fn control(ui: &mut Ui, param: &Param, value: &mut Value) -> Response {
    let scope = ui.push_id(param.name, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().button_padding = egui::vec2(5.0, 1.0);
        ui.spacing_mut().interact_size.y = 18.0;
        let mut response = ui.response();
        let label = row(ui, &widgets::title(param.name), |ui| {
            response = field(ui, param, value);
            if *value != param.default {
                let reset = ui.add(Button::new(RichText::new("⟲").weak()).frame(false));
                if reset
                    .on_hover_text(format!("Back to {}", shown(param, param.default)))
                    .clicked()
                {
                    *value = param.default;
                }
            }
        });
        label.on_hover_ui(|ui| explain(ui, param));
        if let (Some(range), Some(mut number)) = (param.range(), value.as_number()) {
            ui.spacing_mut().slider_width = ui.available_width();
            ui.spacing_mut().interact_size.y = 12.0;
            // A slider is as thick as a line of text.
            ui.style_mut()
                .text_styles
                .insert(egui::TextStyle::Body, egui::FontId::proportional(10.0));
            let slider = Slider::new(&mut number, range)
                .show_value(false)
                .clamping(egui::SliderClamping::Edits)
                .logarithmic(param.logarithmic);
            let slider = ui.add(slider);
            if slider.changed() {
                *value = param.closest(number);
            }
            response |= slider;
        }
        response
    });
    scope.inner
}

fn field(ui: &mut Ui, param: &Param, value: &mut Value) -> Response {
    match (param.kind, &mut *value) {
        (_, Value::Flag(on)) => ui.checkbox(on, ""),
        (Kind::Choice(options), Value::Choice(chosen)) => {
            let picker = ComboBox::from_id_salt("choice")
                .width(112.0)
                .selected_text(widgets::title(chosen));
            let picker = picker.show_ui(ui, |ui| {
                for option in options {
                    ui.selectable_value(chosen, option, widgets::title(option));
                }
            });
            picker.response
        }
        _ => match (param.range(), value.as_number()) {
            (Some(range), Some(mut number)) => {
                let speed = if param.logarithmic {
                    number.max(*range.start()) / 100.0
                } else {
                    (range.end() - range.start()) / 300.0
                };
                let field = DragValue::new(&mut number)
                    .speed(speed)
                    .update_while_editing(false)
                    .custom_formatter(|number, _| shown(param, param.closest(number)))
                    .custom_parser(|text| {
                        param
                            .parse(text.trim_end_matches(param.unit))
                            .ok()?
                            .as_number()
                    });
                let response = ui.add(field);
                if response.changed() {
                    *value = param.closest(number);
                }
                response
            }
            _ => ui.add(egui::Label::new(value.to_string()).truncate()),
        },
    }
}

fn explain(ui: &mut Ui, param: &Param) {
    ui.label(param.help);
    if !param.live {
        ui.label("Changing it starts the scene again.");
    }
    ui.weak(format!("Takes {}.", param.accepted()));
    ui.label(
        RichText::new(format!("--set {}={}", param.name, param.default))
            .monospace()
            .weak(),
    );
}

fn shown(param: &Param, value: Value) -> String {
    let text = match value.as_number() {
        Some(0.0) if param.automatic => return "auto".to_owned(),
        // Dragging leaves a long tail of digits.
        Some(number) if value.to_string().len() > 9 => format!("{number:.4}"),
        _ => value.to_string(),
    };
    format!("{text} {}", param.unit).trim_end().to_owned()
}
