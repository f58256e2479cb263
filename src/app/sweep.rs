//! `swarmfloor sweep` and `swarmfloor report`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, value_parser};
use serde_json::json;
use swarmfloor_base::duration;
use swarmfloor_study::wording::counted;
use swarmfloor_study::{Question, Shard, Sizes, Varied};

use super::options::{BackendOption, JsonOption, OrdersOption, Settings};
use super::terminal;
use crate::api::study::Begun;
use crate::{Config, Length, Study, StudyConfig};

#[derive(Args)]
#[command(group(clap::ArgGroup::new("length").args(["steps", "duration"]).required(true)))]
pub struct SweepOptions {
    /// A floor plan, a .map, a League problem .json or a scenario .toml
    /// [default: the built-in warehouse]
    file: Option<PathBuf>,
    /// Fleet sizes: a range that includes TO, or a list such as 10,20,50
    #[arg(long, value_name = "FROM..TO:STEP")]
    agents: Sizes,
    /// How many seeds to run each size with
    #[arg(long, value_name = "K", default_value_t = 5)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    seeds: u32,
    /// The first seed [default: 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// How many steps each run takes
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    steps: Option<u32>,
    /// How much time each run simulates, such as 90s, 30m, 8h or 14d
    #[arg(long, value_name = "TIME", conflicts_with = "steps", value_parser = duration::parse)]
    duration: Option<f64>,
    /// The steps or the time that the steady figures leave out [default: a quarter, or none with a file of orders]
    #[arg(long, value_name = "N|TIME")]
    warm_up: Option<swarmfloor_study::Length>,
    #[command(flatten)]
    orders: OrdersOption,
    /// The study's folder; a sweep that was stopped carries on in it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Run only share I of N, counting from 0; `report` then merges the shares
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run every value of a parameter, as a list or FROM..TO:STEP; repeatable
    #[arg(long, value_name = "NAME=A,B,C")]
    vary: Vec<Varied>,
    /// Run another layout on the same seeds; repeatable
    #[arg(long, value_name = "FILE")]
    compare: Vec<PathBuf>,
    /// A sweep runs the fleet
    #[arg(long, hide = true, value_parser = ["fleet"], ignore_case = true)]
    scene: Option<String>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    backend: BackendOption,
    #[command(flatten)]
    answer: AnswerOptions,
}

#[derive(Args)]
pub struct ReportOptions {
    /// The folder that a sweep wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    answer: AnswerOptions,
}

#[derive(Args)]
struct AnswerOptions {
    /// Find the smallest fleet that does this many tasks an hour
    #[arg(long, value_name = "TASKS", value_parser = demand)]
    demand: Option<f64>,
    /// Find the smallest fleet that finishes 95% of orders within this time [default: due_after]
    #[arg(long, value_name = "TIME", value_parser = duration::parse)]
    lead_time: Option<f64>,
    /// The report's title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// What the report calls each layout in turn; repeatable
    #[arg(long, value_name = "TEXT")]
    label: Vec<String>,
    #[command(flatten)]
    output: JsonOption,
}

fn demand(text: &str) -> Result<f64> {
    let demand = text
        .trim()
        .parse()
        .ok()
        .filter(|demand: &f64| demand.is_finite() && *demand > 0.0);
    demand.context("give tasks an hour as a plain number above 0")
}

impl AnswerOptions {
    fn question(&self) -> Question {
        Question {
            demand: self.demand,
            lead_time: self.lead_time,
            title: self.title.clone(),
            labels: self.label.clone(),
        }
    }
}

impl SweepOptions {
    fn config(&self) -> StudyConfig {
        let Question {
            demand,
            lead_time,
            title,
            labels,
        } = self.answer.question();
        StudyConfig {
            base: Config {
                file: self.file.clone(),
                seed: self.seed,
                backend: self.backend.backend,
                params: self.settings.set.clone(),
                orders: self.orders.orders.clone(),
                ..Config::default()
            },
            seeds: self.seeds,
            length: self
                .duration
                .map_or(Length::Steps(self.steps.unwrap_or(0)), Length::Seconds),
            warm_up: self.warm_up.map(Length::of),
            compare: self.compare.clone(),
            demand,
            lead_time,
            title,
            labels,
            sizes: self.agents.clone(),
            varied: self.vary.clone(),
        }
    }
}

pub fn sweep(options: &SweepOptions) -> Result<()> {
    let (config, out) = (options.config(), options.out.display());
    let (mut begun, chosen) = terminal::with_progress(|progress| {
        Begun::new(&config, &options.out, options.shard, progress)
    })?;
    terminal::say(&chosen);
    if begun.finished > 0 {
        terminal::say(format_args!("resuming: {} already finished", begun.tally()));
    }
    if let Err(error) = terminal::with_progress(|progress| begun.run(&chosen.device, progress)) {
        bail!(
            "{error:#}; {out} has {}, and the same command runs the rest",
            begun.tally()
        );
    }

    let Some(Shard { index, count }) = options.shard else {
        let study = Study::of(&begun.folder, &begun.outcomes, options.answer.question())?;
        return answer(&study, &options.out, &options.answer);
    };
    if options.answer.output.json {
        return terminal::print_json(
            &json!({ "study": begun.folder.manifest.id, "shard": index, "shards": count, "runs": begun.share }),
        );
    }
    terminal::print(format_args!(
        "Shard {index}/{count} has its {} in {out}. `swarmfloor report` merges the shards.",
        counted(begun.share, "run")
    ))
}

pub fn report(options: &ReportOptions) -> Result<()> {
    let study = terminal::with_progress(|progress| {
        Study::ask(&options.folder, options.answer.question(), progress)
    })?;
    answer(&study, &options.folder, &options.answer)
}

fn answer(study: &Study, folder: &Path, options: &AnswerOptions) -> Result<()> {
    if options.output.json {
        terminal::print_json(study)?;
    } else {
        terminal::print(study)?;
    }
    if let Some(missing) = study.missing() {
        bail!(
            "in {}, {missing}. The report covers the rest; run the sweep again to finish it",
            folder.display()
        );
    }
    Ok(())
}
