//! The list of stations, where they are named, found and removed.

use egui::{Align2, Context, Key, ScrollArea, TextEdit, Ui, Window};
use swarmfloor_draw::palette;
use swarmfloor_map::{Edit, Floor, Station};

use crate::ui::{Command, View, theme, widgets};

#[derive(Default)]
pub struct List {
    pub open: bool,
    /// The station being renamed, and what has been typed for it.
    typing: Option<(String, String)>,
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
            .default_size([300.0, 320.0])
            .show(context, |ui| {
                let height = ui.spacing().interact_size.y;
                ScrollArea::vertical().show_rows(ui, height, floor.stations.len(), |ui, rows| {
                    for station in &floor.stations[rows] {
                        ui.horizontal(|ui| self.row(ui, station, floor, view));
                    }
                });
            });
        self.open = open;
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
        if ui.button("Remove").clicked() {
            view.send(Command::Edit(Edit::RemoveStation { name: name() }));
        }
    }
}
