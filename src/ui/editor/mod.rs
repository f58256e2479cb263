//! Editing the floor while the scene runs.

mod bar;
mod building;
mod sketch;
mod stations;
mod tools;

use std::f64::consts::FRAC_PI_4;

use egui::{Context, CursorIcon, Key, Modifiers, PointerButton, Ui};
use glam::DVec2;
use swarmfloor_map::Floor;
use swarmfloor_map::edit::Point;
use swarmfloor_scenario::Change;

use super::annotations::round_length;
use super::shortcuts::{Shortcut, entry};
use super::{Canvas, Command, Menu, Panel, Side, View};
use tools::{Shape, TOOLS, Tool, Tools};

pub const EDIT: Shortcut = Shortcut::plain(Key::E, "Edit the floor");
pub const UNDO: Shortcut = Shortcut::new(Modifiers::COMMAND, Key::Z, "Undo");
pub const REDO: Shortcut = Shortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Z, "Redo");
const OTHER_REDO: Shortcut = Shortcut::new(Modifiers::COMMAND, Key::Y, "Redo");

/// The least distance between the points of a brush stroke, in points on screen.
const BRUSH_STEP: f64 = 4.0;

#[derive(Default)]
pub struct Editor {
    open: bool,
    /// With the size of the floor that they were chosen for.
    tools: Option<([f64; 2], Tools)>,
    /// The drag so far.
    path: Vec<Point>,
    measured: Option<[Point; 2]>,
    stations: stations::List,
    building: building::List,
}

impl Panel for Editor {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, view: &View) {
        if menu != Menu::Edit {
            return;
        }
        for (shortcut, possible, change) in steps(view) {
            if ui.add_enabled_ui(possible, |ui| entry(ui, &shortcut)).inner {
                view.send(Command::Change(change));
            }
        }
        ui.separator();
        ui.add_enabled_ui(view.stage.floor.is_some(), |ui| {
            self.open ^= entry(ui, &EDIT);
            self.stations.open |= ui.button("Stations…").clicked();
            self.building.open |= ui.button("Levels and lifts…").clicked();
        });
    }

    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        if side == Side::Plan {
            let button = ui.add(egui::Button::new("Edit floor").selected(self.open));
            let help = "Walls, racks, stations, zones and lanes, while it runs. Key: E";
            self.open ^= button.on_hover_text(help).clicked() && view.stage.floor.is_some();
        }
    }

    fn show(&mut self, context: &Context, view: &View) {
        let Some(floor) = &view.stage.floor else {
            return;
        };
        // Redo first: a shortcut also answers to its keys with Shift held.
        for (shortcut, change) in [
            (REDO, Change::Redo),
            (OTHER_REDO, Change::Redo),
            (UNDO, Change::Undo),
        ] {
            if shortcut.pressed(context) {
                view.send(Command::Change(change));
            }
        }
        self.open ^= EDIT.pressed(context);
        if self
            .tools
            .as_ref()
            .is_none_or(|(size, _)| *size != floor.size())
        {
            let [width, height] = floor.size();
            let grid = round_length((width * height).sqrt() / 100.0).max(floor.resolution);
            (self.tools, self.measured) = (Some((floor.size(), Tools::new(grid))), None);
        }
        let Some((_, tools)) = self.tools.as_mut().filter(|_| self.open) else {
            return;
        };
        for (tool, name, key, _) in TOOLS {
            if Shortcut::plain(key, name).pressed(context) {
                tools.tool = tool;
            }
        }
        if context.input(|input| input.key_pressed(Key::Escape))
            && std::mem::take(&mut self.path).is_empty()
        {
            tools.tool = Tool::Move;
        }
    }

    fn bars(&mut self, context: &Context, view: &View) {
        let Some(floor) = &view.stage.floor else {
            return;
        };
        self.stations.show(context, floor, view);
        self.building.show(context, floor, view);
        if let Some((_, tools)) = self.tools.as_mut().filter(|_| self.open) {
            self.open = bar::show(context, tools, &mut self.stations.open, view);
        }
    }

    fn intercept(&mut self, command: Command, _view: &View) -> Option<Command> {
        let lists = matches!(command, Command::ListLevels);
        self.building.open |= lists;
        (!lists).then_some(command)
    }

    fn canvas(&mut self, canvas: &Canvas, view: &View) -> bool {
        let (Some(floor), Some((_, tools)), true) = (&view.stage.floor, &mut self.tools, self.open)
        else {
            return false;
        };
        if tools.tool == Tool::Move {
            return false;
        }
        canvas.hint(TOOLS[tools.tool as usize].3);
        let response = canvas.response;
        if response.dragged_by(PointerButton::Secondary) {
            self.path.clear();
        }
        let is_brush = tools.shape().is_some_and(|shape| *shape == Shape::Brush);
        let snaps = tools.snap && !is_brush && tools.tool != Tool::Block;
        if snaps {
            sketch::grid(canvas, floor, tools.grid);
        }
        if let Some(ends) = self.measured.filter(|_| tools.tool == Tool::Measure) {
            sketch::ruler(canvas, ends);
        }
        let Some(pointer) = canvas.pointer() else {
            return true;
        };
        response.ctx.set_cursor_icon(CursorIcon::Crosshair);
        let (origin, shift) = response
            .ctx
            .input(|input| (input.pointer.press_origin(), input.modifiers.shift));
        if response.drag_started_by(PointerButton::Primary) {
            let start = origin.map_or(pointer, |origin| canvas.to_world(origin));
            self.path = vec![tools.snapped(start, snaps)];
        }
        let is_line =
            tools.tool == Tool::Measure || tools.shape().is_some_and(|shape| *shape == Shape::Line);
        let pointer = match self.path.first() {
            Some(&start) if shift && is_line => straightened(start, pointer),
            _ => pointer,
        };
        let place = tools.snapped(pointer, snaps);
        if let Some(&last) = self.path.last().filter(|_| is_brush)
            && DVec2::from(last).distance(place.into()) * canvas.points_per_unit() >= BRUSH_STEP
        {
            self.path.push(place);
        }
        let mut path = [&self.path[..], &[place]].concat();
        path.dedup();
        let ends = response.clicked() || (response.drag_stopped() && !self.path.is_empty());
        if tools.tool == Tool::Measure && !self.path.is_empty() {
            self.measured = Some([path[0], place]);
        }
        use_tool(tools, &path, ends, canvas, floor, view);
        if !response.dragged() {
            self.path.clear();
        }
        true
    }
}

/// Shows the edit that `path` stands for, and makes it if the gesture `ends`.
fn use_tool(
    tools: &mut Tools,
    path: &[Point],
    ends: bool,
    canvas: &Canvas,
    floor: &Floor,
    view: &View,
) {
    sketch::cursor(canvas, path[path.len() - 1]);
    // The usual size of a station takes a pass over the floor, so it is not found in every frame.
    if tools.tool == Tool::Station && path.len() == 1 && !ends {
        return;
    }
    let Some(edit) = tools.edit(path, floor) else {
        return;
    };
    sketch::edit(canvas, &edit, floor);
    if ends {
        if tools.tool == Tool::Station {
            tools.station_name.clear();
        }
        view.send(Command::Edit(edit));
    }
}

fn steps(view: &View) -> [(Shortcut, bool, Change); 2] {
    let editable = view.stage.floor.is_some();
    [
        (UNDO, editable && view.history.can_undo(), Change::Undo),
        (REDO, editable && view.history.can_redo(), Change::Redo),
    ]
}

/// The nearest point to `end` on a line from `start` that is level, upright or diagonal.
fn straightened(start: Point, end: Point) -> Point {
    let span = DVec2::from(end) - DVec2::from(start);
    let along = DVec2::from_angle((span.to_angle() / FRAC_PI_4).round() * FRAC_PI_4);
    (DVec2::from(start) + along * span.dot(along)).into()
}
