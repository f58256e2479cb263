//! Opening a file, from a dialog or by dropping it on the window.

use std::path::{Path, PathBuf};

use egui::{Align2, Context, FontId, Id, LayerId, Order, Stroke, StrokeKind, Ui};
use egui_file_dialog::{DialogState, FileDialog};
use swarmfloor_map as map;

use super::shortcuts::{self, entry};
use super::{Command, Menu, Panel, View, theme};

pub const FILTER: &str = "Plans, problems and scenarios";
pub const EXTENSIONS: &[&str] = &[
    "png", "pgm", "pbm", "ppm", "pnm", "bmp", "jpg", "jpeg", "tif", "tiff", "gif", "webp", "svg",
    "pdf", "dxf", "dwg", "yaml", "yml", "map", "scen", "json", "toml", "csv", "tsv", "xlsx",
    "xlsm", "xls", "ods",
];

/// Where egui keeps the last pass that showed a dialog.
const ASKING: &str = "file dialog";

#[derive(Default)]
pub struct Open {
    /// Made when it is first needed, since that lists the machine's disks.
    dialog: Option<FileDialog>,
}

impl Open {
    fn ask(&mut self) {
        let new = || dialog("Open a floor plan", FILTER, EXTENSIONS);
        self.dialog.get_or_insert_with(new).pick_file();
    }
}

/// A dialog that lists the files with one of `extensions`, under the name `filter`.
pub fn dialog(title: &str, filter: &str, extensions: &'static [&str]) -> FileDialog {
    let listed = |path: &Path| extensions.contains(&map::extension(path).as_str());
    FileDialog::new()
        .title(title)
        .anchor(Align2::CENTER_CENTER, [0.0, 0.0])
        .default_size([760.0, 440.0])
        .add_file_filter(filter, std::sync::Arc::new(listed))
        .default_file_filter(filter)
}

/// Has the dialog start in the folder of a file, if there is one.
pub fn beside(dialog: FileDialog, file: Option<&Path>) -> FileDialog {
    let file = file.and_then(|file| std::path::absolute(file).ok());
    match file.as_deref().and_then(Path::parent) {
        Some(folder) => dialog.initial_directory(folder.to_owned()),
        None => dialog,
    }
}

/// Shows the dialog while it is open, and returns the file that was chosen.
pub fn picked(dialog: &mut Option<FileDialog>, context: &Context) -> Option<PathBuf> {
    let dialog = dialog.as_mut()?;
    if *dialog.state() == DialogState::Open {
        let pass = context.cumulative_pass_nr();
        context.data_mut(|data| data.insert_temp(Id::new(ASKING), pass));
    }
    dialog.update(context);
    dialog.take_picked()
}

/// Whether a file dialog is open. To egui it is a window like any other, which leaves the keys free.
pub fn is_asking(context: &Context) -> bool {
    let shown = context.data(|data| data.get_temp::<u64>(Id::new(ASKING)));
    shown.is_some_and(|pass| pass + 1 >= context.cumulative_pass_nr())
}

impl Panel for Open {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, _view: &View) {
        if menu == Menu::File && entry(ui, &shortcuts::OPEN) {
            self.ask();
        }
    }

    fn show(&mut self, context: &Context, view: &View) {
        if shortcuts::OPEN.pressed(context) {
            self.ask();
        }
        if let Some(path) = picked(&mut self.dialog, context) {
            view.send(Command::Open(path));
        }
        let (hovering, dropped) = context.input(|input| {
            let dropped = input
                .raw
                .dropped_files
                .iter()
                .filter_map(|file| file.path.clone());
            // A ROS map is often dragged together with its image.
            let dropped = dropped.max_by_key(|path| map::is_ros_map(path));
            (!input.raw.hovered_files.is_empty(), dropped)
        });
        if let Some(path) = dropped {
            view.send(Command::Open(path));
        }
        if hovering {
            invite_drop(context);
        }
    }

    fn intercept(&mut self, command: Command, _view: &View) -> Option<Command> {
        if matches!(command, Command::Browse) {
            self.ask();
            return None;
        }
        Some(command)
    }
}

fn invite_drop(context: &Context) {
    let painter = context.layer_painter(LayerId::new(Order::Foreground, Id::new("drop")));
    let rect = context.content_rect();
    painter.rect_filled(rect, 0, theme::WELL.gamma_multiply(0.8));
    painter.rect_stroke(
        rect.shrink(24.0),
        12,
        Stroke::new(2.0_f32, theme::ACCENT),
        StrokeKind::Inside,
    );
    painter.text(
        rect.center(),
        Align2::CENTER_CENTER,
        "Drop to open",
        FontId::proportional(28.0),
        theme::STRONG,
    );
}
