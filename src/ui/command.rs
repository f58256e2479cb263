//! What panels, keys and remote controls ask of the window. Commands are carried out once a frame.

use std::path::{Path, PathBuf};

use swarmfloor_base::params::{Binding, Value};
use swarmfloor_control::{Endpoint, Transport};
use swarmfloor_map::Edit;
use swarmfloor_scenario::Change;
use swarmfloor_sim::view::Pointer;
use swarmfloor_sim::{SceneKind, Setup};

pub enum Command {
    /// Asks the user for a file to open.
    Browse,
    /// Opens a file in the scene that suits it.
    Open(PathBuf),
    /// Shows the import view for a plan that is not running.
    Import(Box<Setup>),
    /// Saves the scenario, and asks for its name if it has none.
    Save,
    /// Builds a scene off the window's thread. The open one runs until then, or on if that fails.
    Start(Box<Setup>),
    /// Starts another scene as it was last set up, on the current plan.
    Switch(&'static SceneKind),
    Reset,
    /// Changes a parameter, and starts the scene again if the parameter is not live.
    Set(&'static str, Value),
    /// Changes the floor under the running scene, after any changes that are still on their way.
    Edit(Edit),
    /// The same for any change that can be undone, and for undo and redo.
    Change(Change),
    /// Gives up the scene or the floor that is being prepared.
    Cancel,
    Pause(bool),
    /// Pauses, and takes one step.
    Step,
    /// Pauses at a step: an earlier one of the fleet's history, or any later one.
    GoTo(u64),
    Speed(Speed),
    Point(Option<Pointer>),
    Input(InputCommand),
    Fit,
    /// Brings a place on the plane to the middle of the canvas.
    LookAt([f32; 2]),
    /// Keeps the camera to an area of the plane, by its lower left and upper right corners, or to all.
    Frame(Option<[[f64; 2]; 2]>),
    /// Opens the list of levels and lifts.
    ListLevels,
    Screenshot,
    /// Has Nsight Systems record the next frames.
    Capture(u32),
    /// Plots these saved benchmarks in the lab.
    Compare(Vec<PathBuf>),
    /// Ends any film of the view, and starts one to a file.
    Film(Option<PathBuf>),
    Notify(Notice),
    /// A warning about a file, which is given once however often the file is read again.
    Remark(String),
    Quit,
}

pub enum InputCommand {
    Listen(Endpoint),
    Stop(Transport),
    Bind(Vec<Binding>),
    SaveRecording(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speed {
    /// Simulated seconds for each second of the wall clock.
    Times(f64),
    /// As many steps as leave the window responsive.
    FlatOut,
}

/// A message shown over the canvas.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub severity: Severity,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Done,
    Warning,
    Error,
}

impl Command {
    pub fn notify(severity: Severity, text: impl Into<String>) -> Self {
        let text = text.into();
        Self::Notify(Notice { severity, text })
    }

    pub fn saved(path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Self::notify(Severity::Done, format!("Saved {}", path.display()))
    }

    pub fn error(error: &anyhow::Error) -> Self {
        Self::notify(Severity::Error, format!("{error:#}"))
    }
}
