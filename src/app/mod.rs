//! The program: its commands and its window.

mod bench;
mod command_line;
mod compare;
mod control;
mod crosscheck;
mod doctor;
mod integration;
mod interrupt;
mod lab;
mod map_command;
mod options;
mod outputs;
mod parameters;
mod record;
mod run;
mod simulation_options;
mod sweep;
mod terminal;
#[cfg_attr(not(feature = "window"), path = "no_window.rs")]
mod window;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use command_line::{Command, CommandLine};

/// Runs `swarmfloor` with this process's arguments.
pub fn main() -> ExitCode {
    let line = CommandLine::parse();
    // A profiler's timeline shows these names. It fails only where the threads already exist.
    let workers = rayon::ThreadPoolBuilder::new().thread_name(|index| format!("worker {index}"));
    let _ = workers.build_global();
    let result = match &line.command {
        None => window::run(&line.window),
        Some(Command::Run(options)) => run::run(options),
        Some(Command::Map(options)) => map_command::run(options),
        Some(Command::Sweep(options)) => sweep::sweep(options),
        Some(Command::Report(options)) => sweep::report(options),
        Some(Command::Bench(options)) => bench::run(options),
        Some(Command::Params) => parameters::run(),
        Some(Command::Lab(options)) => lab::analyse(options),
        Some(Command::Profile(options)) => lab::profile(options),
        Some(Command::Compare(options)) => compare::run(options),
        Some(Command::Crosscheck(options)) => crosscheck::run(options),
        Some(Command::Doctor(options)) => doctor::run(options),
        Some(Command::Completions(options)) => {
            integration::completions(options, CommandLine::command())
        }
        Some(Command::Launcher(options)) => integration::launcher(options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(format_args!("error: {error:#}"));
            interrupt::pass_on();
            ExitCode::FAILURE
        }
    }
}
