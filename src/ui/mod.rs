//! The window's panels. They read a `View` and send `Command`s.
//!
//! A new panel, canvas tool or menu entry is a `Panel` in a file of its own and a line in `panels`.

mod annotations;
mod bars;
mod canvas;
mod command;
mod display;
mod document;
mod editor;
mod film;
mod goals;
mod help;
mod import;
mod input;
mod inspect;
mod lab;
mod levels;
mod notices;
mod open;
pub mod parameters;
mod performance;
mod results;
mod saves;
mod scene;
pub mod shortcuts;
mod stopped;
mod study;
pub mod theme;
pub mod widgets;
mod work;

use crossbeam_channel::Sender;
use egui::{CentralPanel, Context, Frame, ScrollArea, SidePanel, Ui};

pub use canvas::Canvas;
pub use command::{Command, InputCommand, Notice, Severity, Speed};
pub use notices::splash;
pub use saves::Saves;
pub use scene::source_name;

use swarmfloor_base::progress::Status;
use swarmfloor_compute::Series;
use swarmfloor_control::Remote;
use swarmfloor_lab::preview::Pane;
use swarmfloor_scenario::History;
use swarmfloor_sim::Simulation;
use swarmfloor_sim::view::{Colouring, Overlay, Readout, Stage};

use crate::render::{Drawn, Look};

/// In the order of their sections, their menu entries and their claims to the canvas.
#[rustfmt::skip]
fn panels() -> Vec<Box<dyn Panel>> {
    vec![
        Box::new(stopped::Stopped),
        Box::new(open::Open::default()),
        Box::new(import::Import::default()),
        Box::new(levels::Levels::default()),
        Box::new(editor::Editor::default()),
        Box::new(document::Document::new()),
        Box::new(scene::ScenePanel::default()),
        Box::new(study::Study::default()),
        Box::new(work::Work::default()),
        Box::new(inspect::Inspect::default()),
        Box::new(parameters::Parameters::default()),
        Box::new(input::Input::default()),
        Box::new(results::Results::default()),
        Box::new(performance::Performance),
        Box::new(goals::Goals::default()),
        Box::new(lab::Lab::new()),
        Box::new(film::Film::default()),
        Box::new(help::Help::default()),
        Box::new(notices::Notices::default()),
    ]
}

/// A part of the interface. Each method is a place where it may appear.
pub trait Panel {
    /// Adds entries to an open menu.
    fn menu(&mut self, _menu: Menu, _ui: &mut Ui, _view: &View) {}

    /// Adds a `widgets::section` to a side bar.
    fn side(&mut self, _side: Side, _ui: &mut Ui, _view: &View) {}

    /// Runs once a frame, between the side bars and the centre: for windows and keys.
    fn show(&mut self, _context: &Context, _view: &View) {}

    /// Runs after `show` while the canvas is on screen: for bars around it.
    fn bars(&mut self, _context: &Context, _view: &View) {}

    /// Adds a drawer under the canvas and the right side bar.
    fn drawer(&mut self, _context: &Context, _view: &View) {}

    /// Whether `centre` takes the place of the canvas and the side bars.
    fn fills_centre(&self, _view: &View) -> bool {
        false
    }

    fn centre(&mut self, _ui: &mut Ui, _view: &View) {}

    /// Paints on a plane's canvas and reads its pointer. Returning true claims the primary button
    /// for this frame: it does not pan, and later panels are not asked.
    fn canvas(&mut self, _canvas: &Canvas, _view: &View) -> bool {
        false
    }

    /// Sees each command before it is carried out, and may keep it or put another in its place.
    fn intercept(&mut self, command: Command, _view: &View) -> Option<Command> {
        Some(command)
    }

    /// Whether the scene is to wait, as its steps would disturb a measurement.
    fn holds_steps(&self, _view: &View) -> bool {
        false
    }

    /// The pictures that it has just laid out as `render::pane_texture`.
    fn panes(&self) -> &[Pane] {
        &[]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Menu {
    File,
    Edit,
    View,
    Tools,
    Help,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The head of the settings.
    Title,
    /// A row of buttons under the choice of plan.
    Plan,
    /// Settings.
    Left,
    /// Measurements.
    Right,
}

/// What panels can read.
pub struct View<'a> {
    pub simulation: &'a Simulation,
    /// Goes up each time that a scene starts.
    pub run: u64,
    pub stage: &'a Stage,
    pub colourings: &'a [Colouring],
    pub readouts: &'a [Readout],
    /// The overlay that is showing.
    pub overlay: Option<&'a Overlay>,
    pub paused: bool,
    /// A profiler is being told to record.
    pub capturing: bool,
    /// The frames are counted and may be saved, so nothing may be left for a later one.
    pub measuring: bool,
    pub speed: Speed,
    /// How far the frame is from the previous step to the last.
    pub blend: f32,
    /// The steps that the scene can go back and forth in, and the one that it is on its way to.
    pub past: Option<std::ops::RangeInclusive<u64>>,
    pub goal: Option<u64>,
    /// How many frames a film of the view has so far.
    pub filmed: Option<u64>,
    /// The progress of the scene or the floor that is being prepared.
    pub busy: Option<Status>,
    /// Why the device can do no more work.
    pub device_failure: Option<&'a str>,
    pub history: &'a History,
    pub remote: &'a Remote,
    pub frame_ms: &'a Series,
    pub steps_per_second: f64,
    pub drawn: &'a Drawn,
    /// Can be cloned for another thread.
    pub commands: &'a Sender<Command>,
}

impl View<'_> {
    pub fn send(&self, command: Command) {
        // The window holds the receiver for as long as there are views.
        let _ = self.commands.send(command);
    }
}

pub struct Interface {
    panels: Vec<Box<dyn Panel>>,
    pub look: Look,
    side_bars: bool,
    navigation: canvas::Navigation,
}

impl Interface {
    pub fn new() -> Self {
        Self {
            panels: panels(),
            look: Look::default(),
            side_bars: true,
            navigation: canvas::Navigation::default(),
        }
    }

    /// Lays out one frame. Returns where the scene is to be drawn, unless a panel covers it.
    pub fn show(&mut self, context: &Context, view: &View) -> Option<egui::Rect> {
        self.navigation.follow(&mut self.look, view);
        self.read_shortcuts(context, view);
        self.top_bar(context, view);
        bars::status_bar(context, view);
        let filler = self.panels.iter().position(|p| p.fills_centre(view));
        if filler.is_none() {
            self.side_bar(Side::Left, context, view);
            for panel in &mut self.panels {
                panel.drawer(context, view);
            }
            self.side_bar(Side::Right, context, view);
        }
        for panel in &mut self.panels {
            panel.show(context, view);
        }
        if let Some(filler) = filler {
            CentralPanel::default().show(context, |ui| self.panels[filler].centre(ui, view));
            return None;
        }
        for panel in &mut self.panels {
            panel.bars(context, view);
        }
        let centre = CentralPanel::default().frame(Frame::NONE);
        Some(centre.show(context, |ui| self.canvas(ui, view)).inner)
    }

    pub fn holds_steps(&self, view: &View) -> bool {
        self.panels.iter().any(|panel| panel.holds_steps(view))
    }

    pub fn panes(&self) -> Vec<Pane> {
        self.panels
            .iter()
            .flat_map(|panel| panel.panes())
            .cloned()
            .collect()
    }

    /// The command that is left for the window once every panel has seen it.
    pub fn intercept(&mut self, command: Command, view: &View) -> Option<Command> {
        let mut panels = self.panels.iter_mut();
        match panels.try_fold(command, |command, panel| panel.intercept(command, view))? {
            Command::Fit => self.look.fit(),
            Command::Frame(area) => self.look.plane.confine_to(area),
            Command::LookAt(place) => self.look.plane.look_at(place, view.stage.agent_radius),
            other => return Some(other),
        }
        None
    }

    fn side_bar(&mut self, side: Side, context: &Context, view: &View) {
        if !self.side_bars {
            return;
        }
        let (bar, width) = match side {
            Side::Title | Side::Plan | Side::Left => (SidePanel::left("settings"), 272.0),
            Side::Right => (SidePanel::right("measurements"), 256.0),
        };
        let frame = Frame::new().fill(theme::PANEL);
        let bar = bar.resizable(false).exact_width(width).frame(frame);
        bar.show(context, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                let margins = Frame::new().inner_margin(egui::Margin::symmetric(14, 6));
                margins.show(ui, |ui| {
                    let mut fill = |side, ui: &mut Ui| {
                        for panel in &mut self.panels {
                            panel.side(side, ui, view);
                        }
                    };
                    if side == Side::Left {
                        fill(Side::Title, ui);
                        if view.stage.floor.is_some() {
                            ui.horizontal(|ui| fill(Side::Plan, ui));
                        }
                    }
                    fill(side, ui);
                });
            });
        });
    }
}
