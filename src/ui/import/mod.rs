//! The import view: a plan's settings beside a live picture of what they make of it.

mod controls;
mod draft;
mod drawing;
mod picture;

use egui::{Context, Key, Modifiers, RichText, SidePanel, TopBottomPanel, Ui};
use egui_file_dialog::FileDialog;
use swarmfloor_map::{self as map, EXTENSIONS, Vector, masks, settings};
use swarmfloor_scenario::Change;
use swarmfloor_sim::{SCENES, Setup, Source};

use super::shortcuts::{Shortcut, entry};
use super::{Command, Menu, Panel, Severity, Side, View, open, theme};
use draft::Draft;

pub const IMPORT: Shortcut = Shortcut::new(Modifiers::COMMAND, Key::I, "Import settings…");

#[derive(Default)]
pub struct Import {
    view: Option<Open>,
    /// Asks for a plan to adjust before it is run.
    dialog: Option<FileDialog>,
    /// The hint under the plan's buttons, and the run that it was found for.
    hint: (u64, Option<&'static str>),
}

struct Open {
    draft: Draft,
    /// It is the plan that is running, so applying is a change that can be undone.
    is_running: bool,
    controls: controls::Controls,
    picture: picture::ImportCanvas,
}

impl Import {
    fn open(&mut self, setup: Setup, is_running: bool) {
        self.view = Some(Open {
            draft: Draft::new(setup),
            is_running,
            controls: controls::Controls::default(),
            picture: picture::ImportCanvas::default(),
        });
    }
}

/// A pointer to this view, for a plan that is likely to need it.
fn hint(setup: &Setup) -> Option<&'static str> {
    let (Source::File(path), None) = (&setup.source, &setup.scenario) else {
        return None;
    };
    let is_used = |(mask, _): &(_, &str)| setup.params.file(mask).is_some();
    let is_beside = |(_, suffix): &(_, &str)| masks::mask_path(path, suffix).is_file();
    if !masks::MASKS.iter().any(is_used) && masks::MASKS.iter().any(is_beside) {
        Some("This map has masks beside it. Import… lays them on the floor.")
    } else if Vector::of(path) == Some(Vector::Cad) {
        Some("Import… chooses this drawing's layers and units.")
    } else if Vector::of(path) == Some(Vector::Pdf) {
        Some("Import… chooses this PDF's page and scale.")
    } else if !map::is_ros_map(path) && setup.params.number(&settings::RESOLUTION) == 0.0 {
        Some("An image has no scale. Import… sets one, and cleans up a drawing.")
    } else {
        None
    }
}

/// Grid maps, problems and Open-RMF buildings are read as they are.
fn has_settings(setup: &Setup) -> bool {
    setup.kind.uses_floor
        && (setup.floor.as_ref()).is_none_or(|floor| !floor.provenance.is_building)
        && !matches!(&setup.source, Source::File(path) if swarmfloor_map::mapf::is_grid(path))
}

impl Panel for Import {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, view: &View) {
        let setup = view.simulation.setup();
        if menu == Menu::File && ui.button("Import a plan…").clicked() {
            self.dialog
                .insert(open::dialog("Import a floor plan", "Plans", EXTENSIONS))
                .pick_file();
        }
        if menu == Menu::File
            && ui
                .add_enabled_ui(has_settings(setup), |ui| entry(ui, &IMPORT))
                .inner
        {
            self.open(setup.clone(), true);
        }
    }

    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        let setup = view.simulation.setup();
        if self.hint.0 != view.run {
            self.hint = (view.run, hint(setup).filter(|_| has_settings(setup)));
        }
        if let (Side::Left, Some(hint)) = (side, self.hint.1) {
            ui.label(RichText::new(hint).small().color(theme::TEXT));
        }
        if side == Side::Plan && has_settings(setup) {
            let help = "Set the scale, clean up the plan, and see where a robot fits";
            if ui.button("Import…").on_hover_text(help).clicked() {
                self.open(setup.clone(), true);
            }
        }
    }

    fn show(&mut self, context: &Context, view: &View) {
        let setup = view.simulation.setup();
        if self.view.is_none() && has_settings(setup) && IMPORT.pressed(context) {
            self.open(setup.clone(), true);
        }
        if let Some(path) = open::picked(&mut self.dialog, context) {
            let kind = Some(setup.kind).filter(|kind| kind.uses_floor);
            self.open(
                Setup::new(kind.unwrap_or(SCENES[0]), Source::File(path)),
                false,
            );
        }
    }

    fn fills_centre(&self, _view: &View) -> bool {
        self.view.is_some()
    }

    fn centre(&mut self, ui: &mut Ui, view: &View) {
        let Some(Open {
            draft,
            is_running,
            controls,
            picture,
        }) = &mut self.view
        else {
            return;
        };
        draft.update(ui.ctx());
        let mut decision = None;
        SidePanel::left("import settings")
            .resizable(false)
            .exact_width(290.0)
            .show_inside(ui, |ui| {
                TopBottomPanel::bottom("import decision")
                    .show_inside(ui, |ui| decision = controls::decide(ui, draft));
                controls.show(ui, draft, picture);
            });
        picture.show(ui, draft);
        if let (Some(true), Some(layout)) = (decision, draft.layout()) {
            view.send(if *is_running {
                Command::Change(Change::Import(layout.clone()))
            } else {
                let mut setup = Setup::clone(&draft.setup);
                layout.put_in(&mut setup);
                Command::Start(Box::new(setup))
            });
        }
        if decision.is_some() {
            self.view = None;
        }
    }

    fn intercept(&mut self, command: Command, view: &View) -> Option<Command> {
        match command {
            Command::Switch(_)
                if self
                    .view
                    .as_ref()
                    .is_some_and(|open| open.draft.has_changes()) =>
            {
                view.send(Command::notify(
                    Severity::Warning,
                    "Apply or cancel the import settings first.",
                ));
                return None;
            }
            Command::Import(setup) => {
                self.open(*setup, false);
                return None;
            }
            Command::Open(_) | Command::Start(_) | Command::Switch(_) => self.view = None,
            // The draft carries the edits as they were when it began.
            Command::Change(_) | Command::Edit(_) if self.view.is_some() => return None,
            Command::Fit => (self.view.iter_mut()).for_each(|open| open.picture.camera.fit()),
            _ => {}
        }
        Some(command)
    }
}
