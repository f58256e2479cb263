//! The list of levels and lifts, where plans are added and lifts are given their figures.

use std::path::PathBuf;

use egui::{Align2, Button, Context, DragValue, Ui, Window};
use egui_file_dialog::FileDialog;
use swarmfloor_base::params::Value;
use swarmfloor_map::building::{LevelPlan, Lift};
use swarmfloor_map::settings::PAGE;
use swarmfloor_map::{EXTENSIONS, Edit, Floor, Vector};
use swarmfloor_scenario::{Change, Layout};

use crate::ui::{Command, View, open, widgets};

#[derive(Default)]
pub struct List {
    pub open: bool,
    dialog: Option<FileDialog>,
    /// What is being changed, with the values that it is to get.
    level: Option<LevelPlan>,
    lift: Option<Lift>,
}

impl List {
    pub fn show(&mut self, context: &Context, floor: &Floor, view: &View) {
        if let Some(path) = open::picked(&mut self.dialog, context) {
            view.send(Command::Edit(Edit::AddLevel(new_level(path, floor))));
        }
        let mut open = self.open;
        let corner = context.available_rect().right_top() + egui::vec2(-12.0, 130.0);
        Window::new("Levels and lifts")
            .open(&mut open)
            .collapsible(false)
            .resizable(false)
            .pivot(Align2::RIGHT_TOP)
            .default_pos(corner)
            .default_width(340.0)
            .show(context, |ui| {
                widgets::scrolled_beyond(context.content_rect().height() - 240.0).show(ui, |ui| {
                    self.levels(ui, floor, view);
                    ui.separator();
                    self.lifts(ui, floor, view);
                });
            });
        self.open = open;
    }

    fn levels(&mut self, ui: &mut Ui, floor: &Floor, view: &View) {
        let setup = view.simulation.setup();
        for level in floor.levels().iter().rev() {
            let added = setup.edits.iter().find_map(|edit| match edit {
                Edit::AddLevel(it) if it.name == level.name && it.plan.is_some() => Some(it),
                _ => None,
            });
            let [width, height] = floor.level_bounds(level)[1];
            let size = [width - level.left, height]
                .map(widgets::number)
                .join(" × ");
            let is_chosen = (self.level.as_ref()).is_some_and(|it| it.name == level.name);
            widgets::row(ui, &format!("Level {}, {size} m", level.name), |ui| {
                let Some(added) = added else {
                    return;
                };
                if ui
                    .button("Remove")
                    .on_hover_text("With its stations and its edits")
                    .clicked()
                {
                    view.send(Command::Change(Change::Import(
                        Layout::of(setup).without_level(&level.name, floor),
                    )));
                }
                if ui.selectable_label(is_chosen, "Plan").clicked() {
                    self.level = (!is_chosen).then(|| added.clone());
                }
            });
            if let Some((added, draft)) = added.zip(self.level.as_mut().filter(|_| is_chosen)) {
                ui.indent(&level.name, |ui| plan_form(ui, added, draft, view));
            }
        }
        if ui.button("Add a level above…").clicked() {
            let dialog = open::dialog("Add a level", "Plans", EXTENSIONS);
            (self
                .dialog
                .insert(open::beside(dialog, setup.source.file())))
            .pick_file();
        }
    }

    fn lifts(&mut self, ui: &mut Ui, floor: &Floor, view: &View) {
        if floor.lifts.is_empty() {
            ui.weak("With two levels, the editor's Lift tool places a lift.");
        }
        for lift in &floor.lifts {
            let is_chosen = self.lift.as_ref().is_some_and(|it| it.name == lift.name);
            widgets::row(ui, &lift.name, |ui| {
                if ui.button("Remove").clicked() {
                    view.send(Command::Edit(Edit::RemoveLift {
                        name: lift.name.clone(),
                    }));
                }
                if ui.selectable_label(is_chosen, "Figures").clicked() {
                    self.lift = (!is_chosen).then(|| lift.clone());
                }
            });
            if let Some(draft) = self.lift.as_mut().filter(|_| is_chosen) {
                ui.indent(&lift.name, |ui| lift_form(ui, lift, draft, floor, view));
            }
        }
    }
}

/// Named by its number, or by the next that is free.
fn new_level(plan: PathBuf, floor: &Floor) -> LevelPlan {
    let mut names = (floor.levels().len() + 1..).map(|number| number.to_string());
    LevelPlan {
        name: names
            .find(|name| floor.level_named(name).is_err())
            .unwrap_or_default(),
        plan: Some(plan),
        ..LevelPlan::default()
    }
}

fn plan_form(ui: &mut Ui, added: &LevelPlan, draft: &mut LevelPlan, view: &View) {
    let plan = added.plan.clone().unwrap_or_default();
    ui.weak(plan.file_name().unwrap_or_default().display().to_string());
    widgets::row(ui, "Shift into line", |ui| {
        for (along, name) in draft.shift.iter_mut().zip(["x ", "y "]).rev() {
            ui.add(
                DragValue::new(along)
                    .range(-1e7..=1e7)
                    .speed(0.05)
                    .prefix(name)
                    .suffix(" m"),
            );
        }
    });
    if Vector::of(&plan) == Some(Vector::Pdf) {
        let chosen = draft.import.iter().find(|(param, _)| *param == PAGE);
        let mut page = chosen.and_then(|(_, page)| page.as_number()).unwrap_or(1.0) as i64;
        widgets::row(ui, "Page", |ui| {
            if ui
                .add(DragValue::new(&mut page).range(1..=100_000))
                .changed()
            {
                draft.import.retain(|(param, _)| *param != PAGE);
                draft.import.push((PAGE, Value::Integer(page)));
            }
        });
    }
    if ui
        .add_enabled(draft != added, widgets::primary("Apply"))
        .clicked()
    {
        let mut layout = Layout::of(view.simulation.setup());
        let own = Edit::AddLevel(added.clone());
        let edits = layout.edits.iter_mut().filter(|edit| **edit == own);
        edits.for_each(|edit| *edit = Edit::AddLevel(draft.clone()));
        view.send(Command::Change(Change::Import(layout)));
    }
}

fn lift_form(ui: &mut Ui, lift: &Lift, draft: &mut Lift, floor: &Floor, view: &View) {
    figures(draft, |label, control| {
        _ = widgets::row(ui, label, |ui| _ = ui.add(control))
    });
    let cabins = floor.cabins_of(lift).into_iter();
    let served: Vec<_> = cabins
        .map(|cabin| floor.level_of(floor.stations[cabin].pixels[0]))
        .collect();
    let (levels, listed) = (floor.levels(), draft.levels.clone());
    let stops_at = |index: usize| match listed.is_empty() {
        true => served.contains(&index),
        false => listed
            .iter()
            .any(|name| floor.level_named(name).is_ok_and(|it| it == index)),
    };
    ui.horizontal_wrapped(|ui| {
        ui.label("Stops at");
        for (index, level) in levels.iter().enumerate() {
            if ui
                .add(Button::selectable(stops_at(index), &level.name))
                .clicked()
            {
                let stops = (0..levels.len()).filter(|&other| stops_at(other) != (other == index));
                draft.levels = stops.map(|other| levels[other].name.clone()).collect();
            }
        }
    });
    (draft.level, draft.area) = (lift.level.clone(), lift.area);
    if ui
        .add_enabled(draft != lift, widgets::primary("Apply"))
        .clicked()
    {
        view.send(Command::Edit(Edit::SetLift(draft.clone())));
    }
}

/// Has `add` lay out each of a lift's figures, which from then on are its own.
pub fn figures(lift: &mut Lift, mut add: impl FnMut(&str, DragValue)) {
    let mut capacity = lift.capacity();
    add(
        "Robots at once",
        DragValue::new(&mut capacity)
            .range(1..=Lift::MAX_CAPACITY)
            .speed(0.05),
    );
    let mut times = [lift.door_time(), lift.travel_time()];
    for (label, seconds) in ["Door time", "Time a level"].into_iter().zip(&mut times) {
        add(
            label,
            DragValue::new(seconds)
                .range(0.0..=Lift::MAX_TIME)
                .speed(0.1)
                .suffix(" s"),
        );
    }
    (lift.capacity, [lift.door_time, lift.travel_time]) = (Some(capacity), times.map(Some));
}
