//! Saving, exporting and recent files, and the question before unsaved work is lost.

mod autosave;
mod work;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use egui::{Context, Key, Modal, Modifiers, RichText, Ui};
use egui_file_dialog::{DialogState, FileDialog};
use swarmfloor_base::guard::Content;
use swarmfloor_map as map;
use swarmfloor_scenario::{self as scenario, Layout, memory};
use swarmfloor_sim::{Setup, Source};

use super::shortcuts::{Shortcut, entry};
use super::{Command, Menu, Panel, Saves, Severity, Side, View, open, theme, widgets};
use autosave::Autosave;
use work::Project;

pub const SAVE: Shortcut = Shortcut::new(Modifiers::COMMAND, Key::S, "Save scenario");
pub const SAVE_AS: Shortcut = Shortcut::new(
    Modifiers::COMMAND.plus(Modifiers::SHIFT),
    Key::S,
    "Save scenario as…",
);

/// What a file can be written as: its name in a menu, and its extensions.
type Format = (&'static str, &'static [&'static str]);
const SCENARIO: Format = ("scenario", &["toml"]);
const EXPORTS: [Format; 2] = [("ROS map", &["yaml", "yml"]), ("MovingAI map", &["map"])];

pub struct Document {
    /// The one on screen is the last.
    works: Vec<Project>,
    /// The run during which a file was asked for; the next one is new work, even on the same plan.
    opening: Option<u64>,
    /// A command that would lose work, while the user is asked about it.
    held: Option<Command>,
    /// The user has answered, so the next such command goes through.
    answered: bool,
    /// The work that the dialog names a file for, and the format.
    naming: Option<(usize, Format)>,
    dialog: Option<FileDialog>,
    exports: Saves,
    home: Option<PathBuf>,
    autosave: Autosave,
}

impl Document {
    pub fn new() -> Self {
        let home = memory::home();
        Self {
            works: Vec::new(),
            opening: None,
            held: None,
            answered: false,
            naming: None,
            dialog: None,
            exports: Saves::default(),
            autosave: Autosave::new(home.clone()),
            home,
        }
    }

    /// Brings the work on screen up to date with the running scene.
    fn follow(&mut self, view: &View) {
        let setup = view.simulation.setup();
        let reopened = self.opening.take_if(|run| *run != view.run).is_some();
        let is_first = self.works.is_empty();
        let index = self
            .works
            .iter()
            .position(|work| work.shares_a_place_with(setup));
        let known = index.map(|index| self.works.remove(index));
        let work = match known.filter(|work| !reopened && work.goes_on_in(setup)) {
            Some(work) if work::same(&work.setup, setup) => work,
            Some(work) => Project {
                setup: setup.clone(),
                ..work
            },
            None => self.begin(setup, is_first),
        };
        self.works.push(work);
    }

    fn begin(&mut self, setup: &Setup, is_first: bool) -> Project {
        let mut work = Project::new(setup);
        if self.autosave.recovers(setup.scenario.as_deref()) {
            return Project {
                path: None,
                saved: None,
                ..work
            };
        }
        match (&setup.scenario, &setup.source) {
            (Some(file), _) | (None, Source::File(file)) => self.remember(file),
            _ => {}
        }
        if setup.scenario.is_none() && !is_first {
            // Settings chosen in the import view are work; those on the command line are not lost.
            work.saved = Some(Setup::new(setup.kind, setup.source.clone()));
        }
        work
    }

    fn remember(&self, file: &Path) {
        // The list is a convenience, and not worth a message on a read-only home.
        let _ = self
            .home
            .as_deref()
            .map(|home| memory::remember(home, file));
    }

    fn unsaved(&self) -> Option<usize> {
        self.works.iter().rposition(Project::is_unsaved)
    }

    fn save(&mut self, index: usize, view: &View) {
        match self.works[index].path.clone() {
            Some(path) => self.write(index, SCENARIO, path, view),
            None => self.ask_name(index, SCENARIO),
        }
    }

    fn ask_name(&mut self, index: usize, format @ (title, extensions): Format) {
        let work = &self.works[index];
        let suffix = if format == SCENARIO { "" } else { "-edited" };
        let dialog = open::dialog(&format!("Save as a {title}"), title, extensions)
            .default_file_name(&format!("{}{suffix}.{}", work.name(), extensions[0]));
        let file = work.path.as_deref().or(work.setup.source.file());
        self.dialog.insert(open::beside(dialog, file)).save_file();
        self.naming = Some((index, format));
    }

    fn write(&mut self, index: usize, format: Format, path: PathBuf, view: &View) {
        let work = &mut self.works[index];
        let written = with_extension(path, format).and_then(|path| {
            if format != SCENARIO {
                let setup = work.setup.clone();
                self.exports.start(move |progress| {
                    scenario::export(&path, &setup, &mut setup.guard(), progress).map(|()| path)
                });
                return Ok(None);
            }
            let mut guard = work.setup.guard().except(work.setup.scenario.as_deref());
            guard.claim(&path, Content::Scenario)?;
            scenario::save(&path, &work.setup)?;
            (work.path, work.saved) = (Some(path.clone()), Some(work.setup.clone()));
            Ok(Some(path))
        });
        match written {
            Ok(Some(path)) => {
                self.remember(&path);
                view.send(Command::saved(&path));
            }
            Ok(None) => {}
            Err(error) => view.send(Command::error(&error)),
        }
    }

    fn finish_writing(&mut self, context: &Context, view: &View) {
        if let (Some(path), Some((index, format))) =
            (open::picked(&mut self.dialog, context), self.naming)
        {
            self.write(index, format, path, view);
        }
        if (self.dialog.as_ref()).is_none_or(|dialog| *dialog.state() != DialogState::Open) {
            self.naming = None;
        }
        if let Some(notice) = self.exports.poll() {
            view.send(notice);
        }
    }

    /// Asks about each piece of unsaved work in turn, and then lets the held command go.
    fn ask(&mut self, context: &Context, view: &View) {
        if self.held.is_none() || self.naming.is_some() || self.exports.is_busy() {
            return;
        }
        let mut go_on = true;
        if let Some(index) = self.unsaved() {
            let name = self.works[index].name();
            let modal = Modal::new("unsaved".into())
                .frame(theme::dialog())
                .show(context, |ui| {
                    ui.set_width(360.0);
                    ui.label(
                        RichText::new(format!("Save your changes to {name}?"))
                            .heading()
                            .strong(),
                    );
                    ui.label("They will be lost if you do not.");
                    ui.add_space(8.0);
                    let buttons = |ui: &mut Ui| {
                        let [discard, cancel] = ["Don't save", "Cancel"].map(egui::Button::new);
                        [widgets::primary("Save"), discard, cancel]
                            .map(|button| ui.add(button).clicked())
                    };
                    ui.horizontal(buttons).inner
                });
            let [save, discard, cancel] = modal.inner;
            let pressed = |key| context.input_mut(|input| input.consume_key(Modifiers::NONE, key));
            go_on = discard || pressed(Key::D);
            if save || pressed(Key::Enter) {
                self.save(index, view);
            } else if cancel || modal.should_close() {
                self.held = None;
            }
        }
        if let Some(command) = self.held.take_if(|_| go_on) {
            self.answered = true;
            view.send(command);
        }
    }

    fn recent_menu(&self, ui: &mut Ui, view: &View) {
        let files = self.home.as_deref().map(memory::recent).unwrap_or_default();
        if files.is_empty() {
            ui.weak("Nothing yet");
        }
        for file in files {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if ui
                .button(name)
                .on_hover_text(file.display().to_string())
                .clicked()
            {
                view.send(Command::Open(file));
            }
        }
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        let unsaved = self.unsaved().map(|index| &self.works[index].setup);
        self.autosave.keep_now(unsaved);
    }
}

impl Panel for Document {
    fn menu(&mut self, menu: Menu, ui: &mut Ui, view: &View) {
        let (Menu::File, Some(shown)) = (menu, self.works.len().checked_sub(1)) else {
            return;
        };
        ui.menu_button("Open recent", |ui| self.recent_menu(ui, view));
        ui.separator();
        if entry(ui, &SAVE) {
            self.save(shown, view);
        }
        if entry(ui, &SAVE_AS) {
            self.ask_name(shown, SCENARIO);
        }
        for format in EXPORTS {
            let button = egui::Button::new(format!("Export as a {}…", format.0));
            if ui.add_enabled(view.stage.floor.is_some(), button).clicked() {
                self.ask_name(shown, format);
            }
        }
    }

    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        if let (Side::Plan, Some(work)) = (side, self.works.last()) {
            let text = if work.is_unsaved() {
                RichText::new("Save •").color(theme::WARNING)
            } else {
                RichText::new("Save")
            };
            if ui
                .button(text)
                .on_hover_text(SAVE.describe(ui.ctx()))
                .clicked()
            {
                self.save(self.works.len() - 1, view);
            }
        }
    }

    fn show(&mut self, context: &Context, view: &View) {
        // The dialog holds an index into the works, which another scene would reorder.
        let stays = |work: &Project| work.shares_a_place_with(view.simulation.setup());
        if self.naming.is_none() || self.works.last().is_some_and(stays) {
            self.follow(view);
        }
        let shown = self.works.len() - 1;
        if SAVE_AS.pressed(context) {
            self.ask_name(shown, SCENARIO);
        } else if SAVE.pressed(context) {
            self.save(shown, view);
        }
        self.finish_writing(context, view);
        self.ask(context, view);
        self.autosave.show_offer(context, view);
        let unsaved = self.unsaved().map(|index| &self.works[index].setup);
        self.autosave.keep(unsaved, view);
    }

    fn intercept(&mut self, command: Command, view: &View) -> Option<Command> {
        let leaves = match &command {
            Command::Save => {
                self.save(self.works.len().checked_sub(1)?, view);
                return None;
            }
            Command::Quit => true,
            Command::Open(path) => map::extension(path) != "csv",
            Command::Start(next) => {
                let replaced = self
                    .works
                    .iter()
                    .find(|work| work.shares_a_place_with(next));
                replaced.is_some_and(|work| {
                    !work.goes_on_in(next) || Layout::of(&work.setup) != Layout::of(next)
                })
            }
            // What was being opened is not going to be.
            Command::Cancel
            | Command::Notify(super::Notice {
                severity: Severity::Error,
                ..
            }) => {
                self.opening = None;
                false
            }
            _ => false,
        };
        if !leaves {
            return Some(command);
        }
        let at_risk = self.unsaved().is_some() || self.exports.is_busy();
        if !std::mem::take(&mut self.answered) && at_risk {
            self.held = Some(command);
            return None;
        }
        if matches!(command, Command::Quit) {
            self.autosave.close();
        }
        self.opening = Some(view.run);
        Some(command)
    }
}

/// Adds the format's extension to a name typed without it.
fn with_extension(mut path: PathBuf, (_, extensions): Format) -> Result<PathBuf> {
    if !extensions.contains(&map::extension(&path).as_str()) {
        path.as_mut_os_string().push(format!(".{}", extensions[0]));
        // The dialog asked only about the name as it was typed.
        ensure!(
            !path.exists(),
            "{} exists; to replace it, give its whole name",
            path.display()
        );
    }
    Ok(path)
}
