//! The options that say what to simulate and what to save.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use swarmfloor_sim::{SceneKind, Setup};

use super::options::{BackendOption, JsonOption, OrdersOption, Settings, scene_parser};
use crate::api::config::check_sampling;
use crate::{Config, SceneName};

/// What the window and `run` have in common.
#[derive(Args)]
pub struct SimulationOptions {
    /// An image, a ROS map .yaml, a MovingAI .map or .scen, a League problem .json or a scenario .toml [default: the built-in warehouse]
    pub file: Option<PathBuf>,
    /// What to simulate [default: what suits FILE]
    #[arg(long, value_parser = scene_parser(), ignore_case = true)]
    pub scene: Option<&'static SceneKind>,
    /// How many agents
    #[arg(long, value_name = "N")]
    pub agents: Option<u64>,
    /// The same seed gives the same run [default: 1]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub backend: BackendOption,
    #[command(flatten)]
    pub settings: Settings,
    /// Start from this particle state
    #[arg(long, value_name = "F.csv")]
    pub state_in: Option<PathBuf>,
    /// Save the final particle state
    #[arg(long, value_name = "F.csv")]
    pub state_out: Option<PathBuf>,
    /// Save the fleet's paths, as a line for each step or as League of Robot Runners output
    #[arg(long, value_name = "F.txt|F.json")]
    pub paths: Option<PathBuf>,
    #[command(flatten)]
    pub orders: OrdersOption,
    /// Save every robot's position and heading, in the ROS map frame
    #[arg(long, value_name = "F.csv")]
    pub tracks: Option<PathBuf>,
    /// The seconds between those samples
    #[arg(long, value_name = "S", default_value_t = Config::TRACKS_EVERY, requires = "tracks", value_parser = sampling_time)]
    pub tracks_every: f64,
    /// Save when each order was released, assigned, picked and finished
    #[arg(long, value_name = "F.csv")]
    pub task_log: Option<PathBuf>,
    /// Save the backlog and the shares of time, a row a minute
    #[arg(long, value_name = "F.csv")]
    pub series: Option<PathBuf>,
    #[command(flatten)]
    pub capture: super::lab::CaptureOptions,
    #[command(flatten)]
    pub output: JsonOption,
    #[command(flatten)]
    pub control: super::control::ControlOptions,
    #[command(flatten)]
    pub film: super::record::FilmOptions,
}

fn sampling_time(text: &str) -> Result<f64> {
    check_sampling(text.trim().parse().unwrap_or(f64::NAN))
}

impl SimulationOptions {
    pub fn config(&self) -> Config {
        Config {
            file: self.file.clone().or(self.control.replay.clone()),
            scene: self.scene.map(SceneName::of),
            agents: self.agents,
            seed: self.seed,
            backend: self.backend.backend,
            params: self.settings.set.clone(),
            state_in: self.state_in.clone(),
            orders: self.orders.orders.clone(),
            paths: self.paths.clone(),
            tracks: self.tracks.clone(),
            tracks_every: self.tracks.as_ref().map(|_| self.tracks_every),
            task_log: self.task_log.clone(),
            series: self.series.clone(),
        }
    }

    pub fn setup(&self) -> Result<Setup> {
        let setup = self.config().setup()?;
        let kind = setup.kind;
        if let (Some(path), None) = (&self.control.replay, &setup.replay) {
            bail!(
                "{} has no recording of {}; make one with --record",
                path.display(),
                kind.name
            );
        }
        ensure!(
            self.state_out.is_none() || !kind.state_columns.is_empty(),
            "{} has no particle state to save",
            kind.name
        );
        Ok(setup)
    }
}

#[derive(Args)]
pub struct WindowOptions {
    #[command(flatten)]
    pub simulation: SimulationOptions,
    /// Close the window after this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub frames: Option<u64>,
    /// Save the last frame, panels included
    #[arg(long, value_name = "F.png")]
    pub screenshot: Option<PathBuf>,
    /// Draw through the copy path, even where kernels could write the GL buffer
    #[arg(long)]
    pub no_interop: bool,
    /// Plot the saved output of `bench --json` in the lab
    #[arg(long, value_name = "F.json", num_args = 1..)]
    pub compare: Vec<PathBuf>,
}
