//! The import view's settings for a drawing: its page, its layers and its units.

use egui::{Button, Checkbox, RichText, Ui};
use swarmfloor_base::params::Value;
use swarmfloor_map::settings::{LAYERS, PAGE};
use swarmfloor_map::{Drawing, Layer, Vector};

use super::controls::controls;
use super::draft::Draft;
use crate::ui::widgets::{self, row};

const LIST_HEIGHT: f32 = 190.0;

pub fn show(ui: &mut Ui, draft: &mut Draft, format: Vector) {
    let original = draft.original.clone();
    let drawing = original
        .as_ref()
        .and_then(|(it, _)| it.source.drawing.as_ref());
    for &param in format.settings() {
        match drawing {
            _ if param == LAYERS => layers(ui, draft, drawing.map_or(&[], |it| &it.layers)),
            Some(drawing) if param == PAGE => page(ui, draft, drawing),
            _ => controls(ui, draft, &[param]),
        }
    }
    if let Some((preview, _)) = &draft.preview {
        let [width, height] = preview.walls_extent.map(widgets::number);
        widgets::figure(ui, "Walls span", &format!("{width} × {height}"), "m");
    }
}

fn page(ui: &mut Ui, draft: &mut Draft, drawing: &Drawing) {
    let (mut number, last) = (draft.import.integer(&PAGE), drawing.pages as i64);
    row(ui, "Page", |ui| {
        number += i64::from(ui.add_enabled(number < last, Button::new("Next")).clicked());
        ui.label(format!("of {last}"));
        ui.add(
            egui::DragValue::new(&mut number)
                .range(1..=last)
                .speed(0.05),
        );
        number -= i64::from(ui.add_enabled(number > 1, Button::new("Back")).clicked());
    });
    if number != draft.import.integer(&PAGE) {
        draft.set(&PAGE, Value::Integer(number));
        // Each page has layers of its own.
        draft.set(&LAYERS, LAYERS.default);
    }
}

fn layers(ui: &mut Ui, draft: &mut Draft, layers: &[Layer]) {
    let is_chosen = draft.import.value(&LAYERS) != LAYERS.default;
    if layers.is_empty() && !is_chosen {
        return;
    }
    let label = row(ui, "Layers that are walls", |ui| {
        if ui.add(Button::new("Auto").selected(!is_chosen)).clicked() {
            draft.set(&LAYERS, LAYERS.default);
        }
    });
    label.on_hover_text(LAYERS.help);
    // The plan in view may be some clicks behind the settings.
    let mut walls = Layer::asked(layers, &draft.import);
    let before = walls.clone();
    widgets::scrolled_beyond(LIST_HEIGHT).show_rows(ui, 18.0, layers.len(), |ui, rows| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        ui.spacing_mut().interact_size.y = 18.0;
        for index in rows {
            let Layer {
                name,
                shapes,
                hidden,
                ..
            } = &layers[index];
            let note = widgets::count(*shapes as u64);
            let note = if *hidden {
                format!("hidden · {note}")
            } else {
                note
            };
            egui::Sides::new().shrink_left().truncate().show(
                ui,
                |ui| {
                    let tick = ui.add(Checkbox::new(&mut walls[index], name));
                    if tick
                        .on_hover_text("Right-click for this layer alone")
                        .secondary_clicked()
                    {
                        walls = (0..layers.len()).map(|other| other == index).collect();
                    }
                },
                |ui| _ = ui.label(RichText::new(note).small().weak()),
            );
        }
    });
    let ticked = layers.iter().zip(&walls).filter(|(_, wall)| **wall);
    let names: Vec<_> = ticked.map(|(layer, _)| &*layer.name).collect();
    if walls != before
        && !names.is_empty()
        && let Ok(value) = LAYERS.parse(&names.join(","))
    {
        draft.set(&LAYERS, value);
    }
}
