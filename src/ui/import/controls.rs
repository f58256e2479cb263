//! The import view's settings, in the order in which a new plan needs them.

use std::path::Path;

use egui::{Button, Key, Label, RichText, ScrollArea, Slider, Ui, vec2};
use egui_file_dialog::FileDialog;
use swarmfloor_base::params::{Param, Value};
use swarmfloor_map::settings::{
    CLOSE_GAPS, CROP, DROP_LINES, INVERT, OUTSIDE, REMOVE_SPECKS, RESOLUTION, ROBOT_WIDTH, ROTATE,
    SPEED_MASK, SPEED_MASK_BASE, SPEED_MASK_GIVES, SPEED_MASK_MULTIPLIER, STATION_COLOURS,
    THRESHOLD,
};
use swarmfloor_map::{Vector, masks};
use swarmfloor_sim::Source;

use super::draft::Draft;
use super::picture::{ImportCanvas, Tool};
use crate::ui::widgets::{self, row, section};
use crate::ui::{open, parameters, shortcuts, source_name, theme};

const CLEAN_UP: [Param; 3] = [REMOVE_SPECKS, CLOSE_GAPS, DROP_LINES];

#[derive(Default)]
pub struct Controls {
    /// The mask that the dialog is choosing a file for.
    choosing: Option<Param>,
    dialog: Option<FileDialog>,
}

impl Controls {
    pub fn show(&mut self, ui: &mut Ui, draft: &mut Draft, picture: &mut ImportCanvas) {
        ui.add(
            Label::new(
                RichText::new(source_name(&draft.setup.source))
                    .heading()
                    .strong(),
            )
            .truncate(),
        );
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width() - 10.0);
            if let Some(format) = draft.setup.source.file().and_then(Vector::of) {
                section(ui, "Drawing", |ui| super::drawing::show(ui, draft, format));
            }
            section(ui, "Walls", |ui| walls(ui, draft, picture));
            section(ui, "Size", |ui| size(ui, draft, picture));
            section(ui, "Masks", |ui| self.masks(ui, draft));
            section(ui, "Result", |ui| result(ui, draft));
        });
        if let (Some(path), Some(mask)) = (open::picked(&mut self.dialog, ui.ctx()), self.choosing)
        {
            choose(draft, &mask, &path);
        }
    }

    fn masks(&mut self, ui: &mut Ui, draft: &mut Draft) {
        for (mask, suffix) in masks::MASKS {
            let label = row(ui, &widgets::title(mask.name), |ui| {
                if let Some(file) = draft.import.file(&mask) {
                    if ui.button("🗙").clicked() {
                        draft.set(&mask, mask.default);
                    }
                    let name = Label::new(file.file_name().unwrap_or_default().to_string_lossy());
                    ui.add_sized([124.0, 18.0], name.truncate());
                    return;
                }
                if ui.button("Choose…").clicked() {
                    self.choosing = Some(mask);
                    let dialog = open::dialog("Choose a mask", "Masks", super::EXTENSIONS);
                    self.dialog
                        .insert(open::beside(dialog, draft.setup.source.file()))
                        .pick_file();
                }
                if let Source::File(plan) = &draft.setup.source
                    && let Some(beside) =
                        Some(masks::mask_path(plan, suffix)).filter(|path| path.is_file())
                    && ui
                        .button("Use its own")
                        .on_hover_text(beside.display().to_string())
                        .clicked()
                {
                    choose(draft, &mask, &beside);
                }
            });
            label.on_hover_text(mask.help);
        }
        if draft.import.file(&SPEED_MASK).is_some() {
            controls(
                ui,
                draft,
                &[SPEED_MASK_GIVES, SPEED_MASK_BASE, SPEED_MASK_MULTIPLIER],
            );
        }
    }
}

fn walls(ui: &mut Ui, draft: &mut Draft, picture: &mut ImportCanvas) {
    presets(ui, draft);
    controls(ui, draft, &CLEAN_UP);
    controls(ui, draft, &[THRESHOLD, INVERT, OUTSIDE, STATION_COLOURS]);
    let showing = Slider::new(&mut picture.show_original, 0.0..=1.0).show_value(false);
    row(ui, "Show the original", |ui| _ = ui.add(showing));
}

fn size(ui: &mut Ui, draft: &mut Draft, picture: &mut ImportCanvas) {
    ui.horizontal(|ui| {
        tool(ui, picture, Tool::Scale, "Set the scale");
        tool(ui, picture, Tool::Crop, "Crop");
        let cropped = CROP.iter().any(|side| draft.import.integer(side) > 0);
        if ui.add_enabled(cropped, Button::new("Uncrop")).clicked() {
            CROP.iter().for_each(|side| draft.set(side, side.default));
        }
    });
    controls(ui, draft, &[RESOLUTION, ROBOT_WIDTH]);
    rotation(ui, draft);
}

/// The slider shows the angle that `auto` chose, and moving it takes over from there.
fn rotation(ui: &mut Ui, draft: &mut Draft) {
    let is_auto = draft.import.value(&ROTATE) == Value::AUTO;
    let chosen = (draft.original.as_ref()).map_or(0.0, |(original, _)| original.source.rotation());
    let degrees = draft.import.value(&ROTATE).as_number().unwrap_or(chosen);
    let mut value = Value::Number(degrees);
    parameters::control(ui, &ROTATE, &mut value);
    if value != Value::Number(degrees) {
        draft.set(&ROTATE, value);
    }
    ui.horizontal(|ui| {
        let square = ui.add(Button::new("Square the walls").selected(is_auto));
        if square.on_hover_text("rotate=auto").clicked() {
            draft.set(&ROTATE, if is_auto { ROTATE.default } else { Value::AUTO });
        }
        for (name, step) in [("Left 90°", 90.0), ("Right 90°", -90.0)] {
            if ui.button(name).clicked() {
                draft.set(&ROTATE, Value::Number((degrees + step) % 360.0));
            }
        }
    });
}

fn choose(draft: &mut Draft, mask: &Param, path: &Path) {
    if let Ok(value) = mask.parse(&path.to_string_lossy()) {
        draft.set(mask, value);
    }
}

pub fn controls(ui: &mut Ui, draft: &mut Draft, params: &[Param]) {
    for param in params {
        let mut value = draft.import.value(param);
        parameters::control(ui, param, &mut value);
        draft.set(param, value);
    }
}

fn tool(ui: &mut Ui, picture: &mut ImportCanvas, tool: Tool, name: &str) {
    let in_hand = picture.tool == tool;
    if ui.add(Button::new(name).selected(in_hand)).clicked() {
        picture.tool = if in_hand { Tool::Pan } else { tool };
    }
}

fn presets(ui: &mut Ui, draft: &mut Draft) {
    let size = (draft.original.as_ref()).map(|(original, _)| &original.source.picture);
    let side = size.map_or(0, |picture| i64::from(picture.width.max(picture.height)));
    // Letters, hollow walls and pen lines are about the same share of any sheet.
    let drawing = [side / 40, side / 200, side / 600].map(|pixels| pixels.clamp(1, 200));
    ui.horizontal(|ui| {
        for (name, help, sizes) in [
            ("As it is", "No clean-up", [0; 3]),
            (
                "Laser scan",
                "Remove speckle, and close the cracks in walls",
                [1, 4, 0],
            ),
            (
                "Drawing",
                "Remove text, door arcs and dimensions, and fill hollow walls",
                drawing,
            ),
        ] {
            let chosen = CLEAN_UP.map(|param| draft.import.integer(&param)) == sizes;
            if ui
                .add(Button::new(name).selected(chosen))
                .on_hover_text(help)
                .clicked()
            {
                for (param, pixels) in CLEAN_UP.iter().zip(sizes) {
                    draft.set(param, Value::Integer(pixels));
                }
            }
        }
    });
}

fn result(ui: &mut Ui, draft: &Draft) {
    let Some((preview, _)) = &draft.preview else {
        return;
    };
    let size = [preview.window.width, preview.window.height];
    let [width, height] =
        size.map(|pixels| widgets::number(f64::from(pixels) * preview.resolution));
    widgets::figure(ui, "Size", &format!("{width} × {height}"), "m");
    widgets::figure(
        ui,
        "Reachable floor",
        &widgets::number(preview.reachable_area),
        "m²",
    );
    let changed = draft
        .import
        .iter()
        .filter(|(param, value)| *value != param.default);
    let options: Vec<_> = changed
        .map(|(param, value)| format!("{}={value}", param.name))
        .collect();
    let copy = ui.add_enabled(!options.is_empty(), Button::new("Copy as options"));
    if copy
        .on_hover_text("The same settings, for `swarmfloor run` and `swarmfloor map`")
        .clicked()
    {
        let words = options.iter().flat_map(|option| ["--set", option]);
        ui.ctx()
            .copy_text(shlex::try_join(words).unwrap_or_default());
    }
}

/// Shows what is wrong, and the two ways out. Returns whether to apply, once the user has chosen.
pub fn decide(ui: &mut Ui, draft: &Draft) -> Option<bool> {
    ui.add_space(6.0);
    if let Some(error) = &draft.error {
        ui.colored_label(theme::ERROR, widgets::sentence(error));
    } else if let Some((preview, _)) = &draft.preview {
        for warning in &preview.warnings {
            ui.label(
                RichText::new(widgets::sentence(warning))
                    .small()
                    .color(theme::WARNING),
            );
        }
    }
    let row = ui.horizontal(|ui| {
        let ready = draft.layout().is_some();
        let key = shortcuts::Shortcut::new(egui::Modifiers::COMMAND, Key::Enter, "Apply");
        let apply = ui.add_enabled(
            ready,
            Button::new("Apply")
                .selected(ready)
                .min_size(vec2(70.0, 26.0)),
        );
        let apply = apply.on_hover_text(key.describe(ui.ctx())).clicked()
            || (ready && key.pressed(ui.ctx()));
        let cancel = ui
            .add(Button::new("Cancel").min_size(vec2(60.0, 26.0)))
            .clicked();
        if let Some(status) = draft.busy() {
            ui.spinner();
            ui.add(Label::new(RichText::new(status.stage).small().weak()).truncate());
        }
        (apply || cancel).then_some(apply)
    });
    row.inner
}
