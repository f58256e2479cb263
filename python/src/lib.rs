//! `swarmfloor._native`: the library's calls, with arrays as bytes and results as JSON.
//!
//! The Python files beside it shape the arguments, and show progress.

mod arguments;
mod guarded;
mod planner;
mod progress;
mod simulation;
mod state;
mod study;

use pyo3::prelude::*;

pyo3::create_exception!(
    swarmfloor,
    Error,
    pyo3::exceptions::PyException,
    "Input that cannot be used, or work that failed. It has the command line's message."
);

fn refusal(cause: impl ToString) -> PyErr {
    Error::new_err(cause.to_string())
}

/// Seconds, from a time such as "90s" or "8h".
#[pyfunction]
fn parse_duration(text: &str) -> PyResult<f64> {
    swarmfloor::parse_duration(text).map_err(refusal)
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        Error, parse_duration, planner::Planner, progress::Progress, simulation::Simulation,
        state::DeviceState, study::open_study, study::sweep,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
        let activities: Vec<_> = swarmfloor::State::activities().collect();
        module.add("ACTIVITIES", activities)
    }
}
