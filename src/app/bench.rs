//! `swarmfloor bench`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, value_parser};
use swarmfloor_lab::ceilings::Ceilings;
use swarmfloor_map::mapf;
use swarmfloor_sim::{Setup, Source, fleet};

use super::options::{BackendOption, JsonOption, Settings};
use super::terminal;
use crate::bench::league::{self, Contest, Entry};
use crate::bench::{self, SUITES, Workload};

#[derive(Args)]
pub struct BenchOptions {
    /// The suite to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(SUITES.iter().map(|suite| suite.name)))]
    suite: Option<String>,
    /// For `league`: the problems to run
    #[arg(value_name = "PROBLEM")]
    problems: Vec<PathBuf>,
    /// Counts to run, in place of the suite's own
    #[arg(long, value_name = "N,N,...", value_delimiter = ',')]
    agents: Vec<u32>,
    /// The floor, for suites that run on one [default: built in]
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Check every variant at small sizes, whose timings mean little
    #[arg(long)]
    quick: bool,
    /// For `league`: the steps of each problem, or of all [default: 1000]
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', value_parser = value_parser!(u32).range(1..))]
    steps: Vec<u32>,
    /// For `league`: each problem's record, in tasks
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', value_parser = value_parser!(u64).range(1..))]
    record: Vec<u64>,
    /// For `league`: how many seeds to take the mean of [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1000))]
    seeds: Option<u64>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    backend: BackendOption,
    #[command(flatten)]
    output: JsonOption,
}

impl BenchOptions {
    fn contest(&self) -> Result<Contest> {
        if self.suite.as_deref() != Some(league::SUITE.name) {
            let has_none = self.problems.is_empty()
                && self.steps.is_empty()
                && self.record.is_empty()
                && self.seeds.is_none()
                && self.settings.set.is_empty();
            ensure!(
                has_none,
                "problems, --steps, --record, --seeds and --set are only for `bench league`"
            );
            return Ok(Contest::default());
        }
        let problems: Vec<_> = self.problems.iter().chain(&self.plan).collect();
        let count = problems.len();
        ensure!(
            count > 0,
            "name the problems to run: swarmfloor bench league PROBLEM.json --steps 500 --record 1741"
        );
        ensure!(
            [0, 1, count].contains(&self.steps.len()),
            "--steps needs one number, or one for each of the {count} problems"
        );
        ensure!(
            [0, count].contains(&self.record.len()),
            "--record needs a number for each of the {count} problems"
        );
        for problem in &problems {
            ensure!(
                mapf::is_problem(problem),
                "{} is not a League of Robot Runners problem",
                problem.display()
            );
        }
        let usual_steps = self
            .steps
            .first()
            .copied()
            .unwrap_or(if self.quick { 20 } else { 1000 });
        let entry = |(index, problem): (usize, &PathBuf)| Entry {
            problem: problem.clone(),
            steps: self.steps.get(index).copied().unwrap_or(usual_steps),
            record: self.record.get(index).copied(),
        };
        let mut params = Setup::new(&fleet::KIND, Source::Default).params;
        self.settings.apply(&mut params)?;
        Ok(Contest {
            entries: problems.into_iter().enumerate().map(entry).collect(),
            seeds: self.seeds.unwrap_or(1),
            params: Some(params),
        })
    }
}

pub fn run(options: &BenchOptions) -> Result<()> {
    let contest = options.contest()?;
    let chosen = options.backend.open()?;
    terminal::say(&chosen);
    let source = options.plan.clone().map_or(Source::Default, Source::File);
    let workload = Workload {
        agents: options.agents.clone(),
        source,
        quick: options.quick,
        contest,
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
