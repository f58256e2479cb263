//! The list of what the mouse and the keys do.

use egui::{Context, Grid, Modal, RichText, Ui};

use super::shortcuts::{self, entry};
use super::{Menu, Panel, View, theme};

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
        let frame = theme::card().fill(theme::PANEL).inner_margin(20);
        let modal = Modal::new("help".into()).frame(frame).show(context, |ui| {
            ui.label(RichText::new(shortcuts::HELP.action).heading().strong());
            ui.add_space(6.0);
            ui.horizontal_top(|ui| {
                table(
                    ui,
                    "mouse",
                    MOUSE.map(|(input, action)| (input.to_owned(), action)),
                );
                ui.add_space(24.0);
                table(
                    ui,
                    "keys",
                    shortcuts::ALL.map(|shortcut| (shortcut.key_names(context), shortcut.action)),
                );
            });
            ui.button("Close").clicked()
        });
        self.open = !(modal.inner || modal.should_close());
    }
}

fn table(ui: &mut Ui, id: &str, rows: impl IntoIterator<Item = (String, &'static str)>) {
    Grid::new(id).spacing([16.0, 3.0]).show(ui, |ui| {
        for (input, action) in rows {
            ui.colored_label(theme::ACCENT, input);
            ui.label(action);
            ui.end_row();
        }
    });
}
