//! What several calls take.

use std::path::PathBuf;

use pyo3::prelude::*;
use swarmfloor::{Config, Value};

use crate::refusal;

/// Parameters as `--set` takes them.
pub(crate) type Settings = Vec<(String, String)>;

pub(crate) fn values(settings: Settings) -> Vec<(String, Value)> {
    let settings = settings.into_iter();
    settings.map(|(name, text)| (name, text.into())).collect()
}

/// The attributes of `_inputs.Options`.
#[derive(FromPyObject)]
pub(crate) struct Options {
    file: Option<PathBuf>,
    scene: Option<String>,
    agents: Option<u64>,
    seed: Option<u64>,
    backend: String,
    params: Settings,
    state_in: Option<PathBuf>,
    orders: Option<PathBuf>,
    paths: Option<PathBuf>,
    tracks: Option<PathBuf>,
    tracks_every: Option<f64>,
    task_log: Option<PathBuf>,
    series: Option<PathBuf>,
}

impl Options {
    pub(crate) fn into_config(self) -> PyResult<Config> {
        let mut config = Config::default();
        config.file = self.file;
        let scene = self.scene.map(|name| name.parse()).transpose();
        config.scene = scene.map_err(refusal)?;
        config.agents = self.agents;
        config.seed = self.seed;
        config.backend = self.backend.parse().map_err(refusal)?;
        config.params = values(self.params);
        config.state_in = self.state_in;
        config.orders = self.orders;
        config.paths = self.paths;
        config.tracks = self.tracks;
        config.tracks_every = self.tracks_every;
        config.task_log = self.task_log;
        config.series = self.series;
        Ok(config)
    }
}
