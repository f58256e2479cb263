//! What the mouse and the keys do, and what the floor's markings mean.

use egui::{Context, Grid, Modal, RichText, Ui};
use swarmfloor_draw::palette::{FORBIDDEN, Rgb, SLOW, station};
use swarmfloor_map::StationKind;

use super::shortcuts::{self, entry};
use super::{Menu, Panel, View, theme, widgets};

const MOUSE: [(&str, &str); 12] = [
    ("Scroll, + and -", "Zoom"),
    ("Drag, arrow keys", "Pan, or orbit in space"),
    ("Middle drag", "Pan, in any scene"),
    ("Click the floor", "Move the nearest or chosen station"),
    ("Click a station", "Choose it; Delete removes it"),
    ("Drag a station", "Move it"),
    ("Shift + click", "Add a pick-up"),
    ("Ctrl + click", "Add a drop-off"),
    ("Right click", "Add or remove a station"),
    ("Hold left, right", "Attract or repel boids"),
    ("Drop a file", "Open it"),
    ("1, 2, 3…", "Switch scene"),
];

const FLOOR: [(&str, Rgb, &str); 12] = [
    ("Blue area", station(StationKind::PickUp), "Pick-up"),
    ("Orange area", station(StationKind::DropOff), "Drop-off"),
    ("Pale yellow area", station(StationKind::Charger), "Charger"),
    ("Violet area", station(StationKind::Parking), "Parking"),
    ("White area", station(StationKind::Lift), "Lift"),
    ("Fine grid", GREY, "For empty robots only"),
    ("Slate", GREY, "Wall, rack, or out of reach"),
    ("Hatched grey", GREY, "Unknown, which blocks"),
    ("Hatched red", FORBIDDEN, "Keep-out zone"),
    ("Yellow dots", SLOW, "Slow zone"),
    ("Chevrons", GREY, "One-way lane"),
    ("Yellow ring", SLOW, "The place of an alert"),
];
const GREY: Rgb = [theme::WEAK.r(), theme::WEAK.g(), theme::WEAK.b()];

#[derive(Default)]
pub struct Help {
    open: bool,
}

impl Panel for Help {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, _view: &View) {
        if menu == Menu::Help {
            self.open |= entry(ui, &shortcuts::HELP);
            ui.separator();
            ui.weak(concat!("swarmfloor ", env!("CARGO_PKG_VERSION")));
        }
    }

    fn show(&mut self, context: &Context, _view: &View) {
        self.open |= shortcuts::HELP.pressed(context);
        if !self.open {
            return;
        }
        let frame = theme::dialog();
        let modal = Modal::new("help".into()).frame(frame).show(context, |ui| {
            ui.label(RichText::new(shortcuts::HELP.action).heading().strong());
            ui.add_space(6.0);
            let room = context.content_rect().height() - 150.0;
            let scrolled = widgets::scrolled_beyond(room);
            scrolled.show(ui, |ui| ui.horizontal_top(tables));
            ui.button("Close").clicked()
        });
        self.open = !(modal.inner || modal.should_close());
    }
}

fn tables(ui: &mut Ui) {
    ui.vertical(|ui| {
        table(
            ui,
            "mouse",
            MOUSE.map(|(input, action)| (key(input), action)),
        );
        ui.add_space(14.0);
        let look = |look, colour| RichText::new(look).color(theme::colour(colour));
        table(
            ui,
            "floor",
            FLOOR.map(|(words, colour, meaning)| (look(words, colour), meaning)),
        );
    });
    ui.add_space(24.0);
    let keys = shortcuts::ALL.map(|shortcut| (key(shortcut.key_names(ui.ctx())), shortcut.action));
    table(ui, "keys", keys);
}

fn key(name: impl Into<String>) -> RichText {
    RichText::new(name).color(theme::ACCENT)
}

fn table(ui: &mut Ui, id: &str, rows: impl IntoIterator<Item = (RichText, &'static str)>) {
    let grid = Grid::new(id).min_col_width(96.0).min_row_height(18.0);
    grid.spacing([16.0, 3.0]).show(ui, |ui| {
        for (input, action) in rows {
            ui.label(input);
            ui.label(action);
            ui.end_row();
        }
    });
}
