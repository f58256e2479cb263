//! The list of stations, where they are named, found, given their service and removed.

use std::ops::RangeInclusive;

use egui::emath::Numeric;
use egui::{Align2, Context, DragValue, Key, ScrollArea, TextEdit, Ui, Window};
use swarmfloor_draw::palette;
use swarmfloor_map::{Edit, Floor, Service, Spread, Station};

use crate::ui::{Command, View, theme, widgets};

#[derive(Default)]
pub struct List {
    pub open: bool,
    /// The station being renamed, and what has been typed for it.
    typing: Option<(String, String)>,
    /// The station whose service is being edited, and the values that it is to get.
    serviced: Option<(String, Service)>,
}

impl List {
    pub fn show(&mut self, context: &Context, floor: &Floor, view: &View) {
        let mut open = self.open;
        let window = Window::new("Stations")
            .open(&mut open)
            .collapsible(false)
            .resizable([false, true]);
        let corner = context.available_rect().right_top() + egui::vec2(-12.0, 120.0);
        window
            .pivot(Align2::RIGHT_TOP)
            .default_pos(corner)
            .default_size([380.0, 320.0])
            .show(context, |ui| {
                self.service(ui, floor, view);
                remove_generated(ui, floor, view);
                let height = ui.spacing().interact_size.y;
                ScrollArea::vertical().show_rows(
                    ui,
                    height,
                    floor.own_stations().len(),
                    |ui, rows| {
                        for station in &floor.stations[rows] {
                            ui.horizontal(|ui| self.row(ui, station, floor, view));
                        }
                    },
                );
            });
        self.open = open;
    }

    fn service(&mut self, ui: &mut Ui, floor: &Floor, view: &View) {
        let named = |name: &String| floor.stations.iter().find(|station| station.name == *name);
        let Some((station, service)) = self
            .serviced
            .as_mut()
            .and_then(|(name, service)| Some((named(name)?, service)))
        else {
            return;
        };
        ui.strong(&station.name);
        optional(
            ui,
            "Robots served at once",
            &mut service.capacity,
            1,
            1..=10_000,
        );
        optional(
            ui,
            "Service time, s",
            &mut service.time,
            10.0,
            0.0..=86_400.0,
        );
        widgets::row(ui, "That time is", |ui| {
            let deviation = match &mut service.spread {
                Spread::Lognormal(deviation) => {
                    ui.add(
                        DragValue::new(deviation)
                            .range(0.0..=86_400.0)
                            .speed(0.1)
                            .prefix("± ")
                            .suffix(" s"),
                    );
                    *deviation
                }
                Spread::Fixed | Spread::Exponential => 2.0,
            };
            for (spread, name) in [
                (Spread::Lognormal(deviation), "Lognormal"),
                (Spread::Exponential, "Exponential"),
                (Spread::Fixed, "Fixed"),
            ] {
                ui.selectable_value(&mut service.spread, spread, name);
            }
        });
        optional(
            ui,
            "Share of generated orders",
            &mut service.weight,
            1.0,
            0.0..=1e6,
        );
        if ui
            .add_enabled(*service != station.service, widgets::primary("Apply"))
            .clicked()
        {
            view.send(Command::Edit(Edit::SetService {
                name: station.name.clone(),
                service: *service,
            }));
        }
        ui.separator();
    }

    fn row(&mut self, ui: &mut Ui, station: &Station, floor: &Floor, view: &View) {
        widgets::dot(ui, theme::colour(palette::station(station.kind)));
        let name = || station.name.clone();
        let typed = self.typing.take_if(|(renamed, _)| *renamed == station.name);
        let mut text = typed.map_or_else(name, |(_, text)| text);
        let field = ui.add(
            TextEdit::singleline(&mut text)
                .id_salt(&station.name)
                .desired_width(160.0),
        );
        if field.has_focus() {
            self.typing = Some((name(), text));
        } else if text.trim() != station.name.trim()
            && !ui.input(|input| input.key_pressed(Key::Escape))
        {
            let to = text.trim().to_owned();
            view.send(Command::Edit(Edit::RenameStation { name: name(), to }));
        }
        if ui.button("Show").clicked() {
            view.send(Command::LookAt(
                floor.station_centre(station).map(|along| along as f32),
            ));
        }
        let is_chosen = self
            .serviced
            .as_ref()
            .is_some_and(|(chosen, _)| *chosen == station.name);
        if ui.selectable_label(is_chosen, "Service").clicked() {
            self.serviced = (!is_chosen).then(|| (name(), station.service));
        }
        if ui.button("Remove").clicked() {
            view.send(Command::Edit(Edit::RemoveStation { name: name() }));
        }
    }
}

/// A number that is left to the program until it is ticked.
fn optional<T: Numeric>(
    ui: &mut Ui,
    label: &str,
    value: &mut Option<T>,
    first: T,
    range: RangeInclusive<T>,
) {
    widgets::row(ui, label, |ui| {
        let mut is_given = value.is_some();
        if ui.checkbox(&mut is_given, "").changed() {
            *value = is_given.then_some(first);
        }
        match value {
            Some(value) => ui.add(DragValue::new(value).range(range).speed(0.1)),
            None => ui.weak("auto"),
        };
    });
}

/// Those of a kind go once the user has drawn one of their own.
fn remove_generated(ui: &mut Ui, floor: &Floor, view: &View) {
    let (generated, drawn): (Vec<_>, Vec<_>) = floor
        .stations
        .iter()
        .partition(|station| floor.is_generated(station));
    let is_replaced = |station: &&Station| drawn.iter().any(|own| own.kind == station.kind);
    let replaced: Vec<_> = generated.into_iter().filter(is_replaced).collect();
    if !replaced.is_empty()
        && ui
            .button("Remove the generated ones")
            .on_hover_text("Of each kind that you have drawn one of.")
            .clicked()
    {
        for station in replaced {
            view.send(Command::Edit(Edit::RemoveStation {
                name: station.name.clone(),
            }));
        }
    }
}
