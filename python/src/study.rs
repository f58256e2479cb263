//! Capacity studies. Each call returns the study's JSON, its summary, and what is missing.

use std::path::PathBuf;

use pyo3::prelude::*;
use swarmfloor::{Length, Study, StudyConfig};

use crate::arguments::Options;
use crate::guarded::detached;
use crate::progress::Progress;
use crate::refusal;

type Findings = (String, String, Option<String>);

/// An `int` of steps, or a `float` of seconds.
#[derive(FromPyObject)]
enum Span {
    Steps(u32),
    Seconds(f64),
}

impl From<Span> for Length {
    fn from(span: Span) -> Self {
        match span {
            Span::Steps(steps) => Self::Steps(steps),
            Span::Seconds(seconds) => Self::Seconds(seconds),
        }
    }
}

/// The attributes of `_inputs.Design`.
#[derive(FromPyObject)]
pub(crate) struct Design {
    base: Options,
    agents: Vec<u32>,
    seeds: u32,
    length: Span,
    warm_up: Option<Span>,
    vary: Vec<(String, Vec<String>)>,
    compare: Vec<PathBuf>,
    demand: Option<f64>,
    lead_time: Option<f64>,
    title: Option<String>,
    labels: Vec<String>,
}

fn findings(study: &Study) -> PyResult<Findings> {
    let json = serde_json::to_string(study).map_err(refusal)?;
    Ok((json, study.to_string(), study.missing()))
}

#[pyfunction]
pub(crate) fn sweep(
    py: Python<'_>,
    design: Design,
    folder: PathBuf,
    progress: &Progress,
) -> PyResult<Findings> {
    let base = design.base.into_config()?;
    let study = detached(py, || {
        let mut config = StudyConfig::new(base, design.agents, design.length.into())?;
        for (name, values) in design.vary {
            config.vary(&name, values)?;
        }
        config.seeds = design.seeds;
        config.warm_up = design.warm_up.map(Length::from);
        config.compare = design.compare;
        config.demand = design.demand;
        config.lead_time = design.lead_time;
        config.title = design.title;
        config.labels = design.labels;
        Study::run(&config, folder, &progress.0)
    })?;
    findings(&study)
}

#[pyfunction]
pub(crate) fn open_study(
    py: Python<'_>,
    folder: PathBuf,
    progress: &Progress,
) -> PyResult<Findings> {
    findings(&detached(py, || Study::open(folder, &progress.0))?)
}
