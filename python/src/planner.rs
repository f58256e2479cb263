//! The planner alone. Cells are pairs of 64-bit integers, and headings are single ones.

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use swarmfloor::{Cell, Heading, PlannerConfig};

use crate::arguments::Options;
use crate::guarded::{Exclusive, detached};
use crate::progress::Progress;
use crate::refusal;

#[pyclass(frozen, module = "swarmfloor._native")]
pub(crate) struct Planner(Exclusive<swarmfloor::Planner>);

fn cells_of(bytes: &[u8]) -> Vec<Cell> {
    bytemuck::pod_collect_to_vec(bytes)
}

fn headings_of(bytes: &[u8]) -> PyResult<Vec<Heading>> {
    let heading = |number: i64| {
        let found = usize::try_from(number)
            .ok()
            .and_then(|at| Heading::ALL.get(at));
        let refuse = || refusal(format!("a heading is 0, 1, 2 or 3, not {number}"));
        found.copied().ok_or_else(refuse)
    };
    let numbers: Vec<i64> = bytemuck::pod_collect_to_vec(bytes);
    numbers.into_iter().map(heading).collect()
}

#[pymethods]
impl Planner {
    #[new]
    fn new(
        py: Python<'_>,
        blocked: &[u8],
        columns: usize,
        starts: &[u8],
        turns: bool,
        options: Options,
        progress: &Progress,
    ) -> PyResult<Self> {
        let (given, mut config) = (options.into_config()?, PlannerConfig::default());
        (config.turns, config.seed) = (turns, given.seed);
        (config.backend, config.params) = (given.backend, given.params);
        let planner = detached(py, || {
            let blocked: Vec<bool> = blocked.iter().map(|&cell| cell != 0).collect();
            let starts = cells_of(starts);
            swarmfloor::Planner::new_with(&blocked, columns, &starts, &config, &progress.0)
        })?;
        Ok(Self(Exclusive::new(planner)))
    }

    fn step<'py>(&self, py: Python<'py>, goals: &[u8]) -> PyResult<Bound<'py, PyByteArray>> {
        let cells = self.0.with(py, |it| it.step(&cells_of(goals)))?;
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&cells)))
    }

    fn relocate(&self, py: Python<'_>, cells: &[u8], headings: Option<&[u8]>) -> PyResult<()> {
        let (cells, headings) = (cells_of(cells), headings.map(headings_of).transpose()?);
        self.0
            .with(py, |it| it.relocate(&cells, headings.as_deref()))
    }

    fn cells<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        let cells = self.0.take()?.cells();
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&cells)))
    }

    fn headings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        let headings = self.0.take()?.headings().into_iter();
        let numbers: Vec<i64> = headings.map(|heading| heading as i64).collect();
        Ok(PyByteArray::new(py, bytemuck::cast_slice(&numbers)))
    }

    fn warnings(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.0.with(py, |it| it.warnings())
    }
}
