//! A running scene.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};

use crate::arguments::{Options, Settings};
use crate::guarded::{Exclusive, detached};
use crate::progress::Progress;
use crate::refusal;
use crate::state::DeviceState;

/// A name, a kind, a centre and a level.
type StationRow = (String, &'static str, [f64; 2], usize);

#[pyclass(frozen, module = "swarmfloor._native")]
pub(crate) struct Simulation(Exclusive<swarmfloor::Simulation>);

#[pymethods]
impl Simulation {
    #[new]
    fn new(py: Python<'_>, options: Options, progress: &Progress) -> PyResult<Self> {
        let config = options.into_config()?;
        let start = || swarmfloor::Simulation::start_with(&config, &progress.0);
        Ok(Self(Exclusive::new(detached(py, start)?)))
    }

    fn restart(&self, py: Python<'_>, seed: Option<u64>, progress: &Progress) -> PyResult<()> {
        self.0.with(py, |it| it.restart(seed, &progress.0))
    }

    /// Between slices it lets Ctrl+C through, and tells `show` the share that is done.
    fn step(&self, py: Python<'_>, steps: u64, show: &Bound<'_, PyAny>) -> PyResult<()> {
        let (simulation, mut left) = (&mut *self.0.take()?, steps);
        loop {
            left -= detached(py, || simulation.step_briefly(left))?;
            if left == 0 || simulation.is_finished() {
                return Ok(());
            }
            py.check_signals()?;
            show.call1(("Running", 1.0 - left as f64 / steps as f64))?;
        }
    }

    fn steps_in(&self, seconds: f64) -> PyResult<u64> {
        self.0.take()?.steps_in(seconds).map_err(refusal)
    }

    fn set(&self, py: Python<'_>, settings: Settings) -> PyResult<()> {
        let values = settings.iter().map(|(name, text)| (&**name, &**text));
        self.0.with(py, |it| it.set(values))
    }

    fn agents(&self) -> PyResult<u32> {
        Ok(self.0.take()?.agents())
    }

    fn steps(&self) -> PyResult<u64> {
        Ok(self.0.take()?.steps())
    }

    fn step_seconds(&self) -> PyResult<f64> {
        Ok(self.0.take()?.step_seconds())
    }

    fn is_finished(&self) -> PyResult<bool> {
        Ok(self.0.take()?.is_finished())
    }

    fn columns(&self) -> PyResult<Vec<&'static str>> {
        Ok(self.0.take()?.columns().to_vec())
    }

    fn describe(&self) -> PyResult<String> {
        Ok(format!("{:?}", *self.0.take()?))
    }

    fn stations(&self) -> PyResult<Vec<StationRow>> {
        let stations = self.0.take()?.stations().into_iter();
        Ok(stations
            .map(|it| (it.name, it.kind, it.centre, it.level))
            .collect())
    }

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        let state = self.0.with(py, |it| it.state())?;
        Ok(PyByteArray::new(py, bytemuck::cast_slice(state.values())))
    }

    fn device_state(&self, py: Python<'_>) -> PyResult<DeviceState> {
        self.0.with(py, |it| it.device_state()).map(DeviceState)
    }

    fn picture<'py>(
        &self,
        py: Python<'py>,
        width: u32,
        height: u32,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let picture = self.0.with(py, |it| it.picture(width, height))?;
        Ok(PyByteArray::new(py, picture.rgb()))
    }

    fn png<'py>(&self, py: Python<'py>, width: u32, height: u32) -> PyResult<Bound<'py, PyBytes>> {
        let file = self.0.with(py, |it| it.picture(width, height)?.to_png())?;
        Ok(PyBytes::new(py, &file))
    }

    fn caveats(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.0.with(py, swarmfloor::Simulation::caveats)
    }

    fn report(&self, py: Python<'_>) -> PyResult<String> {
        let report = self.0.with(py, swarmfloor::Simulation::report)?;
        serde_json::to_string(&report).map_err(refusal)
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.0.with(py, swarmfloor::Simulation::finish)
    }
}
