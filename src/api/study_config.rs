//! What a study is asked to run.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use swarmfloor_base::duration;
use swarmfloor_study::{self as study, Design, Question, Sizes, Varied};

use super::config::{Config, SceneName};
use super::error::{Result, public};
use super::value::Value;

/// Seconds, from a time as `--duration` takes it: `90s`, `30m`, `1h 30m` or `14d`.
///
/// ```
/// assert_eq!(swarmfloor::parse_duration("1h 30m")?, 5400.0);
/// # Ok::<(), swarmfloor::Error>(())
/// ```
pub fn parse_duration(text: &str) -> Result<f64> {
    public(|| duration::parse(text))
}

/// How long a run lasts, or its warm-up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Length {
    /// However long each is.
    Steps(u32),
    /// Of simulated time.
    Seconds(f64),
}

impl Length {
    pub(crate) fn of(length: study::Length) -> Self {
        match length {
            study::Length::Steps(steps) => Self::Steps(steps),
            study::Length::Seconds(seconds) => Self::Seconds(seconds),
        }
    }

    fn checked(self) -> anyhow::Result<study::Length> {
        Ok(match self {
            Self::Steps(steps) => study::Length::Steps(steps),
            Self::Seconds(seconds) => {
                ensure!(
                    seconds.is_finite() && seconds >= 0.0,
                    "a duration cannot be {seconds} s"
                );
                study::Length::Seconds(seconds)
            }
        })
    }
}

/// What a [`Study`](crate::Study) runs: the options of `swarmfloor sweep`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StudyConfig {
    /// The file, the parameters, the orders, the back end and the first seed.
    pub base: Config,
    /// How many seeds each size is run with; at first 5.
    pub seeds: u32,
    /// Of each run, the warm-up included.
    pub length: Length,
    /// What the steady figures leave out. With None a quarter, or nothing with a file of orders.
    pub warm_up: Option<Length>,
    /// Other layouts, which are run on the same seeds.
    pub compare: Vec<PathBuf>,
    /// Asks for the smallest fleet that does this many tasks an hour.
    pub demand: Option<f64>,
    /// Asks for the smallest fleet that finishes 95% of orders within this many seconds.
    pub lead_time: Option<f64>,
    /// Of the report.
    pub title: Option<String>,
    /// What the report calls each layout in turn.
    pub labels: Vec<String>,
    pub(crate) sizes: Sizes,
    pub(crate) varied: Vec<Varied>,
}

impl StudyConfig {
    /// Fleets of each of these sizes.
    pub fn new(
        base: Config,
        agents: impl IntoIterator<Item = u32>,
        length: Length,
    ) -> Result<Self> {
        let sizes = public(|| listed(agents, "fleet size")?.parse())?;
        Ok(Self {
            base,
            seeds: 5,
            length,
            warm_up: None,
            compare: Vec::new(),
            demand: None,
            lead_time: None,
            title: None,
            labels: Vec::new(),
            sizes,
            varied: Vec::new(),
        })
    }

    /// Runs every value of a parameter, in every combination with the others that are varied.
    pub fn vary(
        &mut self,
        name: &str,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Result<()> {
        let values = values.into_iter().map(Into::<Value>::into);
        let varied = public(|| format!("{name}={}", listed(values, "value")?).parse())?;
        self.varied.push(varied);
        Ok(())
    }

    pub(crate) fn design(&self) -> anyhow::Result<Design> {
        let base = &self.base;
        let of_a_study = Config {
            file: base.file.clone(),
            scene: Some(SceneName::Fleet),
            seed: base.seed,
            backend: base.backend,
            params: base.params.clone(),
            orders: base.orders.clone(),
            ..Config::default()
        };
        ensure!(
            of_a_study
                == Config {
                    scene: base.scene.or(of_a_study.scene),
                    ..base.clone()
                },
            "a study runs the fleet at sizes of its own, and writes no paths, tracks or logs"
        );
        for (name, asked) in [("demand", self.demand), ("lead_time", self.lead_time)] {
            ensure!(
                asked.is_none_or(|asked| asked.is_finite() && asked > 0.0),
                "{name} must be a number above 0"
            );
        }
        let files = self.compare.iter().cloned().map(Some);
        let layouts = [base.file.clone()].into_iter().chain(files).map(|file| {
            let layout = Config {
                file,
                seed: None,
                ..of_a_study.clone()
            };
            layout.setup()
        });
        let layouts = layouts.collect::<anyhow::Result<Vec<_>>>()?;
        Ok(Design {
            inputs: self.inputs(),
            first_seed: base.seed.unwrap_or(layouts[0].seed),
            layouts,
            varied: self.varied.clone(),
            sizes: self.sizes.clone(),
            seeds: self.seeds,
            length: self.length.checked()?,
            warm_up: self.warm_up.map(Length::checked).transpose()?,
            question: Question {
                demand: self.demand,
                lead_time: self.lead_time,
                title: self.title.clone(),
                labels: self.labels.clone(),
            },
        })
    }

    /// The arguments that open the layouts.
    fn inputs(&self) -> Vec<String> {
        let name = |file: &Path| file.display().to_string();
        let compared = self.compare.iter().map(|file| ("--compare", name(file)));
        let orders = self.base.orders.iter().map(|file| ("--orders", name(file)));
        let params = self.base.params.iter();
        let params = params.map(|(name, value)| ("--set", format!("{name}={value}")));
        let options = compared.chain(orders).chain(params);
        let file = self.base.file.as_deref().map(name);
        file.into_iter()
            .chain(options.flat_map(|(option, value)| [option.to_owned(), value]))
            .collect()
    }
}

/// As the command line lists them, which is how the report gives the study's command.
fn listed(items: impl IntoIterator<Item = impl ToString>, what: &str) -> anyhow::Result<String> {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    ensure!(!items.is_empty(), "a study needs at least one {what}");
    Ok(items.join(","))
}
