//! The command line.

use clap::{Parser, Subcommand};

use super::options::JsonOption;
use super::run::RunOptions;
use super::simulation_options::WindowOptions;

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
