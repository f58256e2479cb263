//! The command line.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::compute::{BackendName, Chosen};
use crate::mapf;
use crate::params::Params;
use crate::scenario;
use crate::scene::{SCENES, SceneKind, Setup, Source, fleet};

/// Swarms and robot fleets on floor plans, simulated on the GPU and drawn from its memory.
///
/// With no command it opens the window.
#[derive(Parser)]
#[command(name = "swarmfloor", version, args_conflicts_with_subcommands = true)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub window: WindowOptions,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a simulation with no window
    Run(Box<RunOptions>),
    /// Show what a floor plan was read as
    Map(super::map_command::MapOptions),
    /// Run the fleet over sizes and seeds, to learn how many robots a floor can take
    Sweep(super::sweep::SweepOptions),
    /// Merge a sweep's runs into DIR/runs.csv and DIR/report.html
    Report(super::sweep::ReportOptions),
    /// Check and time the kernels
    Bench(super::bench::BenchOptions),
    /// List every parameter of --set
    Params,
    /// Time the lab's kernels, with their rates, registers, shared memory and occupancy
    Lab(super::lab::LabOptions),
    /// Run Nsight Compute on one kernel and print a short table
    Profile(super::lab::ProfileOptions),
    /// Compare saved benchmarks from different machines
    Compare(super::compare::CompareOptions),
    /// Run every scene on a back end, against the CPU and independent references
    Crosscheck(super::crosscheck::CrosscheckOptions),
    /// List back ends, devices and interop, and why any is unavailable
    Doctor(JsonOption),
    /// Print the script with which a shell completes commands and options
    Completions(super::integration::CompletionOptions),
    /// Add swarmfloor to this user's applications menu, on Linux
    Launcher(super::integration::LauncherOptions),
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

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub simulation: SimulationOptions,
    /// How many steps to run; a replay runs to its end unless told
    #[arg(long, value_name = "N", required_unless_present = "replay")]
    pub steps: Option<u64>,
    /// Pace the steps to the wall clock
    #[arg(long)]
    pub realtime: bool,
}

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
    pub capture: super::lab::CaptureOptions,
    #[command(flatten)]
    pub output: JsonOption,
    #[command(flatten)]
    pub control: super::control::ControlOptions,
    #[command(flatten)]
    pub film: super::record::FilmOptions,
}

#[derive(Args)]
pub struct JsonOption {
    /// Print one JSON value; progress and warnings go to stderr
    #[arg(long)]
    pub json: bool,
}

#[derive(Args, Clone, Copy)]
pub struct BackendOption {
    /// Where to compute
    #[arg(long, default_value = "auto", value_parser = backend_parser(), ignore_case = true)]
    backend: std::option::Option<BackendName>,
}

#[derive(Args)]
pub struct Settings {
    /// Set a parameter; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = split_setting)]
    set: Vec<(String, String)>,
}

pub fn scene_parser() -> impl TypedValueParser<Value = &'static SceneKind> {
    let names = SCENES
        .iter()
        .map(|kind| PossibleValue::new(kind.name).help(kind.summary));
    PossibleValuesParser::new(names).try_map(|name| SceneKind::named(&name))
}

fn backend_parser() -> impl TypedValueParser<Value = Option<BackendName>> {
    let names = BackendName::ALL
        .iter()
        .filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new([PossibleValue::new("auto")].into_iter().chain(names))
        .map(|name| BackendName::from_str(&name, true).ok())
}

fn split_setting(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl BackendOption {
    pub fn open(&self) -> Result<Chosen> {
        Chosen::open(self.backend)
    }
}

impl Settings {
    /// As they were typed.
    pub fn arguments(&self) -> impl Iterator<Item = String> {
        let settings = self.set.iter();
        settings.flat_map(|(name, value)| ["--set".to_owned(), format!("{name}={value}")])
    }

    pub fn apply(&self, params: &mut Params) -> Result<()> {
        self.set
            .iter()
            .try_for_each(|(name, value)| params.set_text(name, value))
    }
}

impl SimulationOptions {
    pub fn setup(&self) -> Result<Setup> {
        let replay = &self.control.replay;
        let mut setup = open(self.file.clone().or(replay.clone()), self.scene)?;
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

/// The setup that opening `file` gives, in the scene asked for or else in the one that suits it.
pub fn open(file: Option<PathBuf>, scene: Option<&'static SceneKind>) -> Result<Setup> {
    let suited = |source: &Source| match source {
        Source::File(path) if mapf::is_grid(path) => &fleet::KIND,
        _ => SCENES[0],
    };
    let kind = scene.unwrap_or(suited(&file.clone().map_or(Source::Default, Source::File)));
    let Some(file) = file else {
        return Ok(Setup::new(kind, Source::Default));
    };
    ensure!(
        kind.uses_floor || scenario::is_scenario(&file),
        "{} has no floor, so it cannot open {}",
        kind.name,
        file.display()
    );
    if scenario::is_scenario(&file) {
        let saved = scenario::open(&file, suited)?;
        return Ok(match scene {
            Some(kind) => saved.in_scene(kind),
            None => saved,
        });
    }
    Ok(Setup::new(kind, Source::File(file)))
}
