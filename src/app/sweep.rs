//! `swarmfloor sweep` and `swarmfloor report`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, value_parser};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use swarmfloor_base::duration;
use swarmfloor_base::progress::Progress;
use swarmfloor_fleet::ACTIVITY_NAMES;
use swarmfloor_sim::{SceneKind, fleet};
use swarmfloor_study::wording::{self, counted};
use swarmfloor_study::{
    Answers, Curve, Design, Folder, Length, Outcome, Point, Question, Shard, Sizes, Sweep, Varied,
};

use super::options::{self, BackendOption, JsonOption, OrdersOption, Settings};
use super::terminal;

#[derive(Args)]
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
    #[arg(long, value_name = "N", required_unless_present = "duration", value_parser = value_parser!(u32).range(1..))]
    steps: Option<u32>,
    /// How much time each run simulates, such as 90s, 30m, 8h or 14d
    #[arg(long, value_name = "TIME", conflicts_with = "steps", value_parser = duration::parse)]
    duration: Option<f64>,
    /// The steps or the time that the steady figures leave out [default: a quarter, or none with a file of orders]
    #[arg(long, value_name = "N|TIME")]
    warm_up: Option<Length>,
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
    fn design(&self) -> Result<Design> {
        const FLEET: Option<&SceneKind> = Some(&fleet::KIND);
        let mut layouts = Vec::new();
        for file in [self.file.clone()]
            .into_iter()
            .chain(self.compare.iter().cloned().map(Some))
        {
            let mut setup = options::open(file, FLEET)?;
            self.settings.apply(&mut setup.params)?;
            self.orders.apply(&mut setup);
            layouts.push(setup);
        }
        let name = |file: &PathBuf| file.display().to_string();
        let compared = self
            .compare
            .iter()
            .flat_map(|file| ["--compare".to_owned(), name(file)]);
        Ok(Design {
            inputs: self
                .file
                .iter()
                .map(name)
                .chain(compared)
                .chain(
                    self.orders
                        .orders
                        .iter()
                        .flat_map(|file| ["--orders".to_owned(), name(file)]),
                )
                .chain(self.settings.arguments())
                .collect(),
            first_seed: self.seed.unwrap_or(layouts[0].seed),
            layouts,
            varied: self.vary.clone(),
            sizes: self.agents.clone(),
            seeds: self.seeds,
            length: self
                .duration
                .map_or(Length::Steps(self.steps.unwrap_or(0)), Length::Seconds),
            warm_up: self.warm_up,
            question: self.answer.question(),
        })
    }
}

pub fn sweep(options: &SweepOptions) -> Result<()> {
    let design = options.design()?;
    // A GPU's driver takes about as long to start as the floors do to read.
    let (sweep, chosen) = std::thread::scope(|scope| {
        let opening = scope.spawn(|| options.backend.open());
        (
            terminal::with_progress(|progress| Sweep::prepare(&design, progress)),
            opening.join(),
        )
    });
    let (sweep, chosen) = (
        sweep?,
        chosen.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
    );
    let (folder, known) = terminal::with_progress(|progress| sweep.claim(&options.out, progress))?;
    terminal::say(&chosen);

    let mut runs = options
        .shard
        .unwrap_or(Shard::WHOLE)
        .share(folder.manifest.runs());
    let share = runs.len();
    runs.retain(|&run| Outcome::find(&known, run).is_none());
    let resumed = share - runs.len();
    if resumed > 0 {
        terminal::say(format_args!(
            "resuming: {resumed} of {} already finished",
            counted(share, "run")
        ));
    }
    let finished = Mutex::new(Vec::new());
    let ran = terminal::with_progress(|progress| {
        sweep.run(&chosen.device, &folder, runs, progress, &|outcome| {
            finished.lock().push(outcome)
        })
    });
    let finished = finished.into_inner();
    if let Err(error) = ran {
        bail!(
            "{error:#}; {} has {} of {}, and the same command runs the rest",
            options.out.display(),
            resumed + finished.len(),
            counted(share, "run")
        );
    }

    let Some(Shard { index, count }) = options.shard else {
        let mut outcomes = [known, finished].concat();
        outcomes.sort_by_key(|outcome| outcome.key);
        return answer(&folder, &outcomes, &options.answer);
    };
    if options.answer.output.json {
        return terminal::print_json(
            &json!({ "study": folder.manifest.id, "shard": index, "shards": count, "runs": share }),
        );
    }
    let out = options.out.display();
    terminal::print(format_args!(
        "Shard {index}/{count} has its {} in {out}. `swarmfloor report` merges the shards.",
        counted(share, "run")
    ))
}

pub fn report(options: &ReportOptions) -> Result<()> {
    let folder = Folder::open(&options.folder)?;
    let outcomes = terminal::with_progress(|progress: &Progress| folder.outcomes(progress))?;
    ensure!(
        !outcomes.is_empty(),
        "{} has no finished run: all {} are missing",
        folder.path.display(),
        folder.manifest.runs().len()
    );
    answer(&folder, &outcomes, &options.answer)
}

fn answer(folder: &Folder, outcomes: &[Outcome], options: &AnswerOptions) -> Result<()> {
    let folder = &folder.asking(options.question());
    let (manifest, question) = (&folder.manifest, &folder.manifest.question);
    let answers = folder.report(outcomes)?;
    let leanest = question
        .lead_time
        .and_then(|seconds| answers.leanest(manifest, seconds));
    if options.output.json {
        let curves = answers.curves.iter().map(|curve| curve_json(folder, curve));
        terminal::print_json(&json!({
            "study": manifest.id,
            "runs": outcomes.len(),
            "missing": answers.missing,
            "demand": question.demand,
            "lead_time": question.lead_time,
            "leanest": leanest.map(|(curve, point)| json!({ "label": curve.label, "agents": point.agents, "chargers": manifest.variants[curve.variant].chargers })),
            "runs_csv": folder.table_file().display().to_string(),
            "report": folder.report_file().display().to_string(),
            "curves": curves.collect::<Result<Vec<_>>>()?,
        }))?;
    } else {
        terminal::print(summary(folder, &answers))?;
    }
    if let Some(missing) = wording::missing(manifest, &answers) {
        bail!(
            "in {}, {missing}. The report covers the rest; run the sweep again to finish it",
            folder.path.display()
        );
    }
    Ok(())
}

fn curve_json(folder: &Folder, curve: &Curve) -> Result<Value> {
    let (variant, question) = (
        &folder.manifest.variants[curve.variant],
        &folder.manifest.question,
    );
    let stations = variant.stations.iter();
    let quickest = question.lead_time.and_then(|seconds| curve.within(seconds));
    let smallest = question
        .demand
        .map_or(quickest, |demand| curve.meeting(demand));
    let (recommended, _) = curve.recommended(question);
    let labelled = |point: &Point| {
        let shares = ACTIVITY_NAMES
            .iter()
            .map(|(_, name)| name.to_string())
            .zip(point.time_shares.map(Value::from));
        let uses = variant
            .stations
            .iter()
            .zip(&point.station_use)
            .map(|(station, &share)| (station.name.clone(), share.into()));
        let lifts = variant
            .lifts
            .iter()
            .cloned()
            .zip(point.lift_use.iter().map(|&share| share.into()));
        let lifts: Map<_, _> = lifts.collect();
        let mut point = json!(point);
        if !lifts.is_empty() {
            point["lift_use_by_name"] = lifts.into();
        }
        (point["time_shares_by_name"], point["station_use_by_name"]) = (
            shares.collect::<Map<_, _>>().into(),
            uses.collect::<Map<_, _>>().into(),
        );
        point
    };
    Ok(json!({
        "label": curve.label,
        "peak": curve.peak().agents,
        "knee": curve.knee().map(|point| point.agents),
        "smallest_fleet": smallest.map(|point| point.agents),
        "smallest_fleet_for_lead_time": quickest.map(|point| point.agents),
        "recommended": recommended.agents,
        "chargers": variant.chargers,
        "limit": curve.largest().limit(),
        "cautions": wording::cautions(&folder.manifest, curve),
        "stations": stations.map(|station| &station.name).collect::<Vec<_>>(),
        "jams": folder.hotspots(curve.variant, &curve.largest().runs(curve.variant))?.jams,
        "jams_of_recommended": folder.hotspots(curve.variant, &recommended.runs(curve.variant))?.jams,
        "points": curve.points.iter().map(labelled).collect::<Vec<_>>(),
    }))
}

fn summary(folder: &Folder, answers: &Answers) -> String {
    let mut text = wording::leanest(&folder.manifest, answers, &folder.manifest.question)
        .map_or(String::new(), |verdict| verdict + "\n\n");
    for curve in &answers.curves {
        let lines = wording::replies(&folder.manifest, curve, &folder.manifest.question)
            .into_iter()
            .chain(wording::findings(&folder.manifest, curve))
            .chain(wording::cautions(&folder.manifest, curve));
        text += &format!(
            "{}\n{}\n",
            curve.label,
            lines.map(|line| format!("  {line}\n")).collect::<String>()
        );
    }
    format!(
        "{text}Wrote {} and {}",
        folder.report_file().display(),
        folder.table_file().display()
    )
}
