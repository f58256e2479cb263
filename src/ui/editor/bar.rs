//! The editor's bar above the canvas: its tools, and the options of the one in hand.

use egui::{Button, Context, DragValue, Frame, Margin, TextEdit, TopBottomPanel, Ui};
use swarmfloor_map::{Lane, StationKind};

use super::tools::{Shape, TOOLS, Tool, Tools};
use crate::ui::{Command, View, theme, widgets};

/// Returns whether the editor stays open.
pub fn show(context: &Context, tools: &mut Tools, list_stations: &mut bool, view: &View) -> bool {
    let frame = Frame::new()
        .fill(theme::PANEL)
        .inner_margin(Margin::symmetric(10, 6));
    let bar = TopBottomPanel::top("editor")
        .frame(frame)
        .show(context, |ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.spacing_mut().button_padding.x = 5.0;
            let first = ui.horizontal_wrapped(|ui| {
                for (tool, name, key, hint) in TOOLS {
                    let choice = ui.selectable_value(&mut tools.tool, tool, name);
                    choice.on_hover_text(format!("{hint}. Key: {}", key.name()));
                }
                ui.separator();
                for (shortcut, possible, change) in super::steps(view) {
                    let button = ui.add_enabled(possible, Button::new(shortcut.action));
                    if button.on_hover_text(shortcut.describe(context)).clicked() {
                        view.send(Command::Change(change));
                    }
                }
                !ui.button("Done").clicked()
            });
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing.x = 5.0;
                ui.checkbox(&mut tools.snap, "Snap to");
                ui.add_enabled(tools.snap, metres(&mut tools.grid));
                ui.separator();
                options(ui, tools, list_stations, view);
            });
            first.inner
        });
    bar.inner
}

fn options(ui: &mut Ui, tools: &mut Tools, list_stations: &mut bool, view: &View) {
    let mut has_width = tools.tool == Tool::Block;
    if let Some(chosen) = tools.shape() {
        for shape in [Shape::Line, Shape::Box, Shape::Brush] {
            ui.selectable_value(chosen, shape, format!("{shape:?}"));
        }
        has_width = *chosen != Shape::Box;
        ui.separator();
    }
    if has_width {
        length(ui, "Thickness", &mut tools.width);
    }
    match tools.tool {
        Tool::Slow => {
            ui.label("Speed");
            ui.add(
                DragValue::new(&mut tools.slow_percent)
                    .range(1..=99)
                    .suffix(" %"),
            );
        }
        Tool::OneWay => {
            ui.selectable_value(&mut tools.lane, None, "As dragged");
            for (lane, name) in [
                (Lane::East, "Right"),
                (Lane::West, "Left"),
                (Lane::North, "Up"),
                (Lane::South, "Down"),
            ] {
                ui.selectable_value(&mut tools.lane, Some(lane), name);
            }
        }
        Tool::Racks => {
            ui.selectable_value(&mut tools.racks.vertical, false, "Across");
            ui.selectable_value(&mut tools.racks.vertical, true, "Upright");
            ui.separator();
            length(ui, "Depth", &mut tools.racks.depth);
            length(ui, "Aisle", &mut tools.racks.aisle);
            length(ui, "Cross aisle after", &mut tools.racks.length);
        }
        Tool::Station => {
            for kind in StationKind::EVERY {
                ui.selectable_value(&mut tools.station_kind, kind, widgets::title(kind.label()));
            }
            ui.add(
                TextEdit::singleline(&mut tools.station_name)
                    .hint_text("Name")
                    .desired_width(140.0),
            );
        }
        Tool::Lift => {
            super::building::figures(&mut tools.lift, |label, control| {
                ui.label(label);
                ui.add(control);
            });
            if !view
                .stage
                .floor
                .as_ref()
                .is_some_and(|floor| floor.has_levels())
                && ui.button("Add a level…").clicked()
            {
                view.send(Command::ListLevels);
            }
        }
        _ => {}
    }
    if matches!(tools.tool, Tool::Move | Tool::Station) {
        ui.toggle_value(list_stations, "Stations…");
    }
}

fn length(ui: &mut Ui, label: &str, value: &mut f64) {
    ui.label(label);
    ui.add(metres(value));
}

fn metres(value: &mut f64) -> DragValue<'_> {
    DragValue::new(value)
        .range(0.001..=1000.0)
        .speed(0.02)
        .max_decimals(3)
        .suffix(" m")
}
