//! The library's interface. The commands are built on it, through its crate-private parts where
//! they do more than a caller can.

pub(crate) mod config;
mod dlpack;
mod error;
mod planner;
mod progress;
mod report;
pub(crate) mod simulation;
mod state;
pub(crate) mod study;
pub(crate) mod study_config;
mod study_json;
pub(crate) mod value;

pub use config::{Backend, Config, SceneName};
pub use dlpack::DlpackTensor;
pub use error::{Error, ErrorKind, Result};
pub use planner::{Cell, Heading, Planner, PlannerConfig};
pub use progress::Progress;
pub use report::Report;
pub use simulation::{Picture, Simulation, Station};
pub use state::{DeviceState, State};
pub use study::{Curve, Point, Study};
pub use study_config::{Length, StudyConfig, parse_duration};
pub use value::Value;
