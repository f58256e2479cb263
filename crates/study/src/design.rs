//! What a study is asked to run.

use std::cmp::Reverse;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use swarmfloor_base::duration;
use swarmfloor_base::params::{Param, Value};
use swarmfloor_fleet::params::{FLEET_SIZE, MAX_ROBOTS, WAREHOUSE};
use swarmfloor_sim::{Setup, Source};

use super::{Folder, Question, RunKey};

pub(crate) const MAX_RUNS: u64 = 100_000;
/// Layouts times the combinations of varied values.
pub(crate) const MAX_VARIANTS: usize = 64;

/// What a study is to run.
#[derive(Clone)]
pub struct Design {
    /// Fleet setups. The first is the one that the others are compared with.
    pub layouts: Vec<Setup>,
    /// The arguments that open the layouts, for the command in the report.
    pub inputs: Vec<String>,
    /// Parameters with several values; every combination is run.
    pub varied: Vec<Varied>,
    /// The fleets.
    pub sizes: Sizes,
    /// Later seeds count up from it.
    pub first_seed: u64,
    /// Runs of each size.
    pub seeds: u32,
    /// Of each run, the warm-up included.
    pub length: Length,
    /// With None, the first quarter, or nothing where orders come from a file.
    pub warm_up: Option<Length>,
    /// What it is to find.
    pub question: Question,
}

/// How long a run, or a part of one, lasts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    /// However long each is.
    Steps(u32),
    /// Of simulated time.
    Seconds(f64),
}

impl Length {
    fn steps(self, step_seconds: f64) -> Result<u32> {
        match self {
            Self::Steps(steps) => Ok(steps),
            Self::Seconds(seconds) => duration::steps(seconds, step_seconds)
                .try_into()
                .with_context(|| format!("{self} is more than {} steps", u32::MAX)),
        }
    }
}

impl FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.trim()
            .parse()
            .map(Self::Steps)
            .or_else(|_| duration::parse(text).map(Self::Seconds))
    }
}

impl std::fmt::Display for Length {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Steps(steps) => steps.fmt(f),
            Self::Seconds(seconds) => duration::typed(seconds).fmt(f),
        }
    }
}

/// A layout with one value for each varied parameter.
pub(crate) struct Combination {
    pub layout: usize,
    pub settings: Vec<(String, String)>,
    pub setup: Setup,
}

impl Design {
    /// The `inputs` that name the scenarios in the study's own folder.
    pub fn saved_inputs(layouts: usize) -> Vec<String> {
        let compared =
            (1..layouts).flat_map(|layout| ["--compare".to_owned(), Folder::layout_file(layout)]);
        [Folder::layout_file(0)]
            .into_iter()
            .chain(compared)
            .collect()
    }

    /// What is not measured.
    fn warm_up(&self) -> Length {
        self.warm_up.unwrap_or(match self.length {
            _ if self
                .layouts
                .iter()
                .any(|layout| layout.order_file.is_some()) =>
            {
                Length::Steps(0)
            }
            Length::Steps(steps) => Length::Steps(steps / 4),
            Length::Seconds(seconds) => Length::Seconds(seconds / 4.0),
        })
    }

    /// The steps of a run, and of its warm-up.
    pub(crate) fn schedule(&self, step_seconds: f64) -> Result<[u32; 2]> {
        let (steps, warm_up) = (
            self.length.steps(step_seconds)?,
            self.warm_up().steps(step_seconds)?,
        );
        ensure!(
            warm_up < steps,
            "a warm-up of {warm_up} steps leaves none of the {steps} to measure"
        );
        Ok([steps, warm_up])
    }

    /// Checks the design, and lists its curves.
    pub(crate) fn combinations(&self) -> Result<Vec<Combination>> {
        ensure!(self.seeds > 0, "a study needs at least one seed");
        let last_seed = self.first_seed.checked_add(u64::from(self.seeds) - 1);
        last_seed.with_context(|| format!("seeds go up to {}", u64::MAX))?;
        let values = self.varied.iter().map(|varied| varied.values.len());
        let variants = values.fold(self.layouts.len(), usize::saturating_mul);
        ensure!(
            variants <= MAX_VARIANTS,
            "that is {variants} combinations of layouts and values; a study takes {MAX_VARIANTS}"
        );
        let runs = (variants * self.sizes.counts.len()) as u64 * u64::from(self.seeds);
        ensure!(
            runs <= MAX_RUNS,
            "that is {runs} runs; a study takes {MAX_RUNS}"
        );

        let mut all = Vec::new();
        for (layout, setup) in self.layouts.iter().enumerate() {
            all.push(Combination {
                layout,
                settings: Vec::new(),
                setup: self.pinned(setup)?,
            });
        }
        for varied in &self.varied {
            let param = self.layouts[0].params.find(&varied.name)?;
            let is_new = all[0].settings.iter().all(|(name, _)| name != param.name);
            ensure!(is_new, "{} is varied twice", param.name);
            ensure!(
                param.name != FLEET_SIZE.name,
                "the fleet's sizes are given by --agents"
            );
            let values = varied.read(&param)?;
            let pairs = all
                .iter()
                .flat_map(|known| values.iter().map(move |&value| known.with(&param, value)));
            all = pairs.collect::<Result<_>>()?;
        }
        Ok(all)
    }

    /// The setup with one floor for every fleet size, which `warehouse=auto` would not give.
    pub fn pinned(&self, layout: &Setup) -> Result<Setup> {
        let mut setup = Setup {
            agents: self.sizes.counts.last().copied(),
            floor: None,
            paths: None,
            logs: Default::default(),
            replay: None,
            ..layout.clone()
        };
        setup.params.set(FLEET_SIZE.name, Value::Integer(0))?;
        if setup.source == Source::Default && setup.params.choice(&WAREHOUSE) == "auto" {
            setup.params.set_text(WAREHOUSE.name, "built_in")?;
        }
        Ok(setup)
    }

    /// For a POSIX shell, without the question.
    pub fn command(&self) -> Result<String> {
        let mut words = vec!["swarmfloor".to_owned(), "sweep".to_owned()];
        words.extend(self.inputs.iter().cloned());
        let mut option = |name: &str, value: &dyn ToString| {
            words.extend([format!("--{name}"), value.to_string()])
        };
        option("agents", &self.sizes.text);
        option("seeds", &self.seeds);
        option("seed", &self.first_seed);
        option(
            if matches!(self.length, Length::Steps(_)) {
                "steps"
            } else {
                "duration"
            },
            &self.length,
        );
        option("warm-up", &self.warm_up());
        self.varied
            .iter()
            .for_each(|varied| option("vary", &varied.text));
        option("out", &"study");
        Ok(shlex::try_join(words.iter().map(String::as_str))?)
    }
}

impl Combination {
    fn with(&self, param: &Param, value: Value) -> Result<Self> {
        let (mut setup, mut settings) = (self.setup.clone(), self.settings.clone());
        setup.params.set(param.name, value)?;
        settings.push((param.name.to_owned(), value.to_string()));
        Ok(Self {
            layout: self.layout,
            settings,
            setup,
        })
    }
}

/// Fleet sizes, ascending.
#[derive(Clone, Debug)]
pub struct Sizes {
    text: String,
    /// Ascending.
    pub counts: Vec<u32>,
}

impl FromStr for Sizes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let count = |item: &String| {
            let count = item
                .parse()
                .ok()
                .filter(|count| (1..=MAX_ROBOTS).contains(count));
            count
                .with_context(|| format!("a fleet has from 1 to {MAX_ROBOTS} robots, not {item:?}"))
        };
        let mut counts = items(text)?
            .iter()
            .map(count)
            .collect::<Result<Vec<u32>>>()?;
        counts.sort_unstable();
        counts.dedup();
        Ok(Self {
            text: text.trim().to_owned(),
            counts,
        })
    }
}

/// A parameter and the values to run it at.
#[derive(Clone, Debug)]
pub struct Varied {
    text: String,
    name: String,
    values: Vec<String>,
}

impl FromStr for Varied {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, values) = text
            .split_once('=')
            .context("write it as NAME=A,B,C or NAME=FROM..TO:STEP")?;
        Ok(Self {
            text: text.to_owned(),
            name: name.to_owned(),
            values: items(values)?,
        })
    }
}

impl Varied {
    fn read(&self, param: &Param) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for text in &self.values {
            let value = param.parse(text)?;
            if !values.contains(&value) {
                values.push(value);
            }
        }
        Ok(values)
    }
}

/// Spells out a list of values and of ranges `FROM..TO:STEP`, which end on TO whatever the step.
fn items(text: &str) -> Result<Vec<String>> {
    let mut items = Vec::new();
    for item in text.split(',').map(str::trim) {
        let range = item
            .split_once("..")
            .filter(|(from, _)| from.trim().parse::<f64>().is_ok());
        let Some((from, rest)) = range else {
            items.push(item.to_owned());
            continue;
        };
        let (to, step) = rest.split_once(':').unwrap_or((rest, "1"));
        let number = |text: &str| {
            let number = text
                .trim()
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite());
            number.with_context(|| format!("{text:?} is not a number; a range is FROM..TO:STEP"))
        };
        let (from, to, step) = (number(from)?, number(to)?, number(step)?);
        ensure!(
            from <= to && step > 0.0,
            "in {item}, FROM must be at most TO, and STEP above 0"
        );
        let before_last = ((to - from) / step - 1e-9).ceil();
        ensure!(
            items.len() as f64 + before_last < MAX_RUNS as f64,
            "{item} has too many values; a study takes {MAX_RUNS} runs"
        );
        // Rounded, so that three steps of 0.1 are 0.3.
        let values = (0..before_last as u32)
            .map(|index| ((from + f64::from(index) * step) * 1e9).round() / 1e9);
        items.extend(values.chain([to]).map(|value| value.to_string()));
    }
    Ok(items)
}

/// One of several shares of a study's runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    pub index: usize,
    /// How many share the study.
    pub count: usize,
}

impl Shard {
    /// The one shard of a study that is not shared.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Runs are dealt from the largest down, there and back, which evens out both their number
    /// and their robots.
    pub fn share(self, mut runs: Vec<RunKey>) -> Vec<RunKey> {
        runs.sort_by_key(|run| (Reverse(run.agents), run.variant, run.seed));
        let is_own = |&(position, _): &(usize, RunKey)| {
            let (round, seat) = (position / self.count, position % self.count);
            self.index
                == if round % 2 == 0 {
                    seat
                } else {
                    self.count - 1 - seat
                }
        };
        runs.into_iter()
            .enumerate()
            .filter(is_own)
            .map(|(_, run)| run)
            .collect()
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self {
                index: index.trim().parse().ok()?,
                count: count.trim().parse().ok()?,
            })
        });
        shard
            .filter(|shard| shard.index < shard.count)
            .context("write it as I/N, with I from 0 to N-1")
    }
}
