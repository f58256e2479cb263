//! `swarmfloor bench`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use swarmfloor_lab::ceilings::Ceilings;
use swarmfloor_sim::Source;

use super::options::{BackendOption, JsonOption};
use super::terminal;
use crate::bench::{self, SUITES, Workload};

#[derive(Args)]
pub struct BenchOptions {
    /// The suite to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(SUITES.iter().map(|suite| suite.name)))]
    suite: Option<String>,
    /// Counts to run, in place of the suite's own
    #[arg(long, value_name = "N,N,...", value_delimiter = ',')]
    agents: Vec<u32>,
    /// The floor, for suites that run on one [default: built in]
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Check every variant at small sizes, whose timings mean little
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    backend: BackendOption,
    #[command(flatten)]
    output: JsonOption,
}

pub fn run(options: &BenchOptions) -> Result<()> {
    let chosen = options.backend.open()?;
    terminal::say(&chosen);
    let source = options.plan.clone().map_or(Source::Default, Source::File);
    let workload = Workload {
        agents: options.agents.clone(),
        source,
        quick: options.quick,
    };
    let mut rows = Vec::new();
    for suite in SUITES
        .iter()
        .filter(|suite| options.suite.as_ref().is_none_or(|name| name == suite.name))
    {
        rows.extend(terminal::with_progress(|progress| {
            (suite.run)(&chosen.device, &workload, progress)
        })?);
    }
    if options.output.json {
        let ceilings = Ceilings::measure(&chosen.device)?;
        rows.iter_mut().for_each(|row| row.set_against(ceilings));
        terminal::print_json(&rows)
    } else {
        terminal::print(bench::table(&rows))
    }?;
    let wrong = rows.iter().filter(|row| row.is_wrong()).count();
    ensure!(wrong == 0, "{wrong} of the variants gave a wrong result");
    Ok(())
}
