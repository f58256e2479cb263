//! The options that say what to simulate and what to save.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use swarmfloor_sim::fleet::Logs;
use swarmfloor_sim::{SceneKind, Setup, fleet};

use super::options::{BackendOption, JsonOption, OrdersOption, Settings, open, scene_parser};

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
    #[arg(long, value_name = "S", default_value_t = 0.1, requires = "tracks", value_parser = sampling_time)]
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
    let seconds = text
        .trim()
        .parse()
        .ok()
        .filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.context("give seconds from 0.001 to 1000000")
}

impl SimulationOptions {
    /// The files of the fleet's tables, each with its option.
    pub fn logs(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let named = [
            ("--tracks", &self.tracks),
            ("--task-log", &self.task_log),
            ("--series", &self.series),
        ];
        named
            .into_iter()
            .filter_map(|(option, path)| Some((option, path.as_ref()?)))
    }

    pub fn setup(&self) -> Result<Setup> {
        let replay = &self.control.replay;
        let of_fleet = self
            .logs()
            .map(|(option, _)| option)
            .chain(self.orders.orders.as_ref().map(|_| "--orders"))
            .next();
        let mut setup = open(
            self.file.clone().or(replay.clone()),
            self.scene.or(of_fleet.map(|_| &fleet::KIND)),
        )?;
        if let Some(option) = of_fleet {
            ensure!(
                setup.kind.name == fleet::KIND.name,
                "{option} needs --scene fleet"
            );
        }
        self.orders.apply(&mut setup);
        setup.logs = Logs {
            tracks: self.tracks.clone().map(|path| (path, self.tracks_every)),
            task_log: self.task_log.clone(),
            series: self.series.clone(),
        };
        if let (Some(path), None) = (replay, &setup.replay) {
            bail!(
                "{} has no recording of {}; make one with --record",
                path.display(),
                setup.kind.name
            );
        }
        let kind = setup.kind;
        self.settings.apply(&mut setup.params)?;
        if let Some(agents) = self.agents {
            setup.agents = Some(kind.check_count(agents)?);
        }
        setup.seed = self.seed.unwrap_or(setup.seed);
        setup.state_in = self.state_in.clone().or(setup.state_in);
        setup.paths = self.paths.clone();
        ensure!(
            self.paths.is_none() || kind.name == fleet::KIND.name,
            "{} has no paths to save; --paths needs --scene fleet",
            kind.name
        );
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
