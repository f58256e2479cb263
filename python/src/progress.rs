//! What the main thread watches while another does long work.

use pyo3::prelude::*;

#[pyclass(frozen, module = "swarmfloor._native")]
pub(crate) struct Progress(pub(crate) swarmfloor::Progress);

#[pymethods]
impl Progress {
    #[new]
    fn new() -> Self {
        Self(swarmfloor::Progress::default())
    }

    fn status(&self) -> (String, Option<f32>) {
        (self.0.stage(), self.0.fraction())
    }

    fn take_warnings(&self) -> Vec<String> {
        self.0.take_warnings()
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}
