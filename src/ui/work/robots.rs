//! The types of robot, side by side.

use egui::{DragValue, Grid, ScrollArea, TextEdit, Ui};
use swarmfloor_fleet::robots::{MAX_TYPES, PRESETS, RobotType};

use super::fields::{minutes, number, number_or};

type Row = (&'static str, fn(&mut Ui, &mut RobotType));

const FIGURES: [Row; 9] = [
    ("Name", |ui, robot| {
        _ = ui.add_sized([92.0, 18.0], TextEdit::singleline(&mut robot.name))
    }),
    ("Share of the fleet", |ui, robot| {
        let mut count = robot.count.unwrap_or(1);
        if ui
            .add_sized(
                [92.0, 18.0],
                DragValue::new(&mut count).speed(0.1).suffix(" parts"),
            )
            .changed()
        {
            robot.count = Some(count);
        }
    }),
    ("Width", |ui, robot| {
        _ = number(ui, &mut robot.width, 0.05..=10.0, "m")
    }),
    ("Length", |ui, robot| {
        _ = number(ui, &mut robot.length, 0.05..=20.0, "m")
    }),
    ("Speed", |ui, robot| {
        _ = number(ui, &mut robot.speed, 0.05..=20.0, "m/s")
    }),
    ("Loaded speed", |ui, robot| {
        number_or(ui, &mut robot.loaded_speed, robot.speed, 0.05..=20.0, "m/s")
    }),
    ("Acceleration", |ui, robot| {
        _ = number(ui, &mut robot.acceleration, 0.01..=100.0, "m/s²")
    }),
    ("Turn rate", |ui, robot| {
        _ = number(ui, &mut robot.turn_rate, 1.0..=1000.0, "°/s")
    }),
    ("Battery", battery),
];

const BATTERY: [Row; 4] = [
    ("Runs for", |ui, robot| {
        minutes(ui, robot.run_time.get_or_insert_default())
    }),
    ("Charges in", |ui, robot| {
        minutes(ui, robot.charge_time.get_or_insert_default())
    }),
    ("Goes to charge at", |ui, robot| {
        number_or(
            ui,
            &mut robot.charge_at,
            RobotType::CHARGE_BETWEEN[0],
            0.0..=99.0,
            "%",
        )
    }),
    ("Charges to", |ui, robot| {
        number_or(
            ui,
            &mut robot.charge_to,
            RobotType::CHARGE_BETWEEN[1],
            1.0..=100.0,
            "%",
        )
    }),
];

fn battery(ui: &mut Ui, robot: &mut RobotType) {
    let mut has_battery = robot.run_time.is_some();
    if ui.checkbox(&mut has_battery, "").changed() {
        let class = PRESETS
            .iter()
            .find(|preset| robot.name.starts_with(preset.name))
            .unwrap_or(&PRESETS[0]);
        [robot.run_time, robot.charge_time] =
            class.battery.map(|seconds| has_battery.then_some(seconds));
        (robot.charge_at, robot.charge_to) = (None, None);
    }
}

pub fn show(ui: &mut Ui, robots: &mut Vec<RobotType>) {
    ui.horizontal(|ui| {
        ui.label("Add");
        for preset in &PRESETS {
            if ui
                .add_enabled(robots.len() < MAX_TYPES, egui::Button::new(preset.title))
                .clicked()
            {
                let names = [preset.name.to_owned()]
                    .into_iter()
                    .chain((2..).map(|number| format!("{} {number}", preset.name)));
                let name = { names }
                    .find(|name| robots.iter().all(|robot| robot.name != *name))
                    .unwrap_or_default();
                robots.push(RobotType {
                    name,
                    ..preset.robot()
                });
            }
        }
    });
    if robots.is_empty() {
        ui.weak("With no type, the Robot parameter picks a class, or robots are discs that start and stop at once.");
        return;
    }
    let has_batteries = robots.iter().any(|robot| robot.run_time.is_some());
    let table = |ui: &mut Ui| {
        for (index, (label, field)) in FIGURES
            .iter()
            .chain(BATTERY.iter().filter(|_| has_batteries))
            .enumerate()
        {
            ui.label(*label);
            for robot in robots.iter_mut() {
                match index < FIGURES.len() || robot.run_time.is_some() {
                    true => field(ui, robot),
                    false => _ = ui.label(""),
                }
            }
            ui.end_row();
        }
        ui.label("");
        robots.retain(|_| !ui.button("Remove").clicked());
    };
    ScrollArea::horizontal().show(ui, |ui| Grid::new("robots").show(ui, table));
    if has_batteries {
        ui.weak("Batteries need chargers: draw them with the editor's Station tool, or set the Chargers parameter.");
    }
}
