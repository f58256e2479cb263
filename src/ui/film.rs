//! Starting and stopping a film of the view.

use egui::{Align2, Area, Context, RichText, Ui};
use egui_file_dialog::FileDialog;

use super::{Command, Menu, Panel, View, open, theme, widgets};

#[derive(Default)]
pub struct Film {
    dialog: Option<FileDialog>,
}

impl Panel for Film {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, view: &View) {
        if menu != Menu::Tools {
            return;
        }
        if view.filmed.is_some() {
            if ui.button("Stop filming").clicked() {
                view.send(Command::Film(None));
            }
            return;
        }
        let choices: [(_, _, &[_]); 2] = [
            ("Film as a video", "Videos", &["mp4", "mov", "mkv", "webm"]),
            ("Film as numbered pictures", "Pictures", &["png", "ppm"]),
        ];
        for (title, filter, extensions) in choices {
            if ui.button(format!("{title}…")).clicked() {
                let dialog = open::dialog(title, filter, extensions)
                    .default_file_name(&format!("swarmfloor.{}", extensions[0]));
                self.dialog.insert(dialog).save_file();
            }
        }
    }

    fn show(&mut self, context: &Context, view: &View) {
        if let Some(path) = open::picked(&mut self.dialog, context) {
            view.send(Command::Film(Some(path)));
        }
        if let Some(frames) = view.filmed {
            // In the status bar, where it is not in the picture.
            Area::new("film".into())
                .anchor(Align2::RIGHT_BOTTOM, [-260.0, -2.0])
                .show(context, |ui| {
                    let text = RichText::new(format!("⏺ {} frames · Stop", widgets::count(frames)));
                    if ui.button(text.color(theme::ERROR)).clicked() {
                        view.send(Command::Film(None));
                    }
                });
        }
    }
}
