//! Running a study, and what it found.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use parking_lot::Mutex;
use serde::{Serialize, Serializer};
use serde_json::Value;
use swarmfloor_base::progress::Progress as Work;
use swarmfloor_compute::{Chosen, Device};
use swarmfloor_study::wording::{self, counted};
use swarmfloor_study::{self as study, Answers, Folder, Outcome, Question, RunKey, Shard, Sweep};

use super::error::{Result, public};
use super::progress::Progress;
use super::study_config::StudyConfig;
use super::study_json::{smallest_fleet, to_json};

/// What the runs of a capacity study say. It serializes as `swarmfloor sweep --json` prints it, and
/// displays as `sweep` does without that option.
///
/// ```
/// use swarmfloor::{Config, Length, Progress, Study, StudyConfig};
///
/// let base = Config::default().with("effort", "fast");
/// let mut config = StudyConfig::new(base, [5, 20], Length::Seconds(300.0))?;
/// config.seeds = 2;
/// let folder = tempfile::tempdir()?;
/// let study = Study::run(&config, folder.path(), &Progress::default())?;
///
/// let points = &study.curves()[0].points;
/// assert!(points[1].tasks_per_hour > points[0].tasks_per_hour);
/// assert!(study.report_file().exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Study {
    folder: Folder,
    answers: Answers,
    json: Value,
}

/// Throughput over fleet size, for one layout with one value of each varied parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// As the report calls it.
    pub label: String,
    /// In order of size.
    pub points: Vec<Point>,
    /// The smallest fleet that meets the demand or the lead time, if one was asked for and does.
    pub smallest_fleet: Option<u32>,
    /// The size that the report recommends.
    pub recommended: u32,
    /// What a reader must know beside these figures.
    pub cautions: Vec<String>,
}

/// One fleet size, as means over its seeds after the warm-up.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Point {
    /// The size.
    pub agents: u32,
    /// The mean.
    pub tasks_per_hour: f64,
    /// The ends of its 95% confidence interval.
    pub interval: [f64; 2],
    /// In seconds, where there are orders.
    pub lead_time_p95: Option<f64>,
}

impl Study {
    /// Runs it into a folder, and writes the table and the report there. Each run is saved as it
    /// ends, so after a failure the same call runs only the rest.
    pub fn run(
        config: &StudyConfig,
        folder: impl AsRef<Path>,
        progress: &Progress,
    ) -> Result<Self> {
        public(|| {
            let (mut begun, chosen) = Begun::new(config, folder.as_ref(), None, &progress.0)?;
            begun.run(&chosen.device, &progress.0)?;
            Self::of(&begun.folder, &begun.outcomes, Question::default())
        })
    }

    /// Reads the finished runs of a folder, and writes its table and its report again.
    pub fn open(folder: impl AsRef<Path>, progress: &Progress) -> Result<Self> {
        public(|| Self::ask(folder.as_ref(), Question::default(), &progress.0))
    }

    pub(crate) fn ask(path: &Path, question: Question, progress: &Work) -> anyhow::Result<Self> {
        let folder = Folder::open(path)?;
        let outcomes = folder.outcomes(progress)?;
        ensure!(
            !outcomes.is_empty(),
            "{} has no finished run: all {} are missing",
            folder.path.display(),
            folder.manifest.runs().len()
        );
        Self::of(&folder, &outcomes, question)
    }

    pub(crate) fn of(
        folder: &Folder,
        outcomes: &[Outcome],
        question: Question,
    ) -> anyhow::Result<Self> {
        let folder = folder.asking(question);
        let answers = folder.report(outcomes)?;
        Ok(Self {
            json: to_json(&folder, &answers, outcomes.len())?,
            folder,
            answers,
        })
    }

    /// One for each variant that has a finished run.
    pub fn curves(&self) -> Vec<Curve> {
        let manifest = &self.folder.manifest;
        let point = |point: &study::Point| Point {
            agents: point.agents,
            tasks_per_hour: point.tasks_per_hour.mean,
            interval: [point.tasks_per_hour.low(), point.tasks_per_hour.high()],
            lead_time_p95: (point.orders.as_ref()).and_then(|it| Some(it.lead_time_p95?.mean)),
        };
        let curve = |curve: &study::Curve| Curve {
            label: curve.label.clone(),
            points: curve.points.iter().map(point).collect(),
            smallest_fleet: smallest_fleet(curve, &manifest.question),
            recommended: curve.recommended(&manifest.question).0.agents,
            cautions: wording::cautions(manifest, curve),
        };
        self.answers.curves.iter().map(curve).collect()
    }

    /// Which runs have not finished, in words; None if all have.
    pub fn missing(&self) -> Option<String> {
        wording::missing(&self.folder.manifest, &self.answers)
    }

    /// The CSV file with a row for each run.
    pub fn runs_file(&self) -> PathBuf {
        self.folder.table_file()
    }

    /// The report, a page that needs no other file.
    pub fn report_file(&self) -> PathBuf {
        self.folder.report_file()
    }
}

/// A study that has its folder, and runs still to make.
pub(crate) struct Begun {
    sweep: Option<Sweep>,
    waiting: Vec<RunKey>,
    pub(crate) folder: Folder,
    /// Of the whole study, in order.
    pub(crate) outcomes: Vec<Outcome>,
    /// How many runs this shard has, and how many of those have finished.
    pub(crate) share: usize,
    pub(crate) finished: usize,
}

impl Begun {
    pub(crate) fn new(
        config: &StudyConfig,
        path: &Path,
        shard: Option<Shard>,
        progress: &Work,
    ) -> anyhow::Result<(Self, Chosen)> {
        let design = config.design()?;
        // A GPU's driver takes about as long to start as the floors do to read.
        let (sweep, chosen) = std::thread::scope(|scope| {
            let opening = scope.spawn(|| config.base.backend.open());
            (Sweep::prepare(&design, progress), opening.join())
        });
        let sweep = sweep?;
        let chosen = chosen.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let (folder, outcomes) = sweep.claim(path, progress)?;
        let mut waiting = shard.unwrap_or(Shard::WHOLE).share(folder.manifest.runs());
        let share = waiting.len();
        waiting.retain(|&run| Outcome::find(&outcomes, run).is_none());
        let begun = Self {
            sweep: Some(sweep),
            finished: share - waiting.len(),
            waiting,
            folder,
            outcomes,
            share,
        };
        Ok((begun, chosen))
    }

    pub(crate) fn run(&mut self, device: &Device, progress: &Work) -> anyhow::Result<()> {
        let (waiting, finished) = (std::mem::take(&mut self.waiting), Mutex::new(Vec::new()));
        let keep = |outcome| finished.lock().push(outcome);
        let ran = (self.sweep.take()).map_or(Ok(()), |sweep| {
            sweep.run(device, &self.folder, waiting, progress, &keep)
        });
        let finished = finished.into_inner();
        self.finished += finished.len();
        self.outcomes.extend(finished);
        self.outcomes.sort_by_key(|outcome| outcome.key);
        ran
    }

    /// Such as "3 of 10 runs".
    pub(crate) fn tally(&self) -> String {
        format!("{} of {}", self.finished, counted(self.share, "run"))
    }
}

impl Serialize for Study {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl fmt::Debug for Study {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Study({})", self.folder.path.display())
    }
}

impl fmt::Display for Study {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (manifest, question) = (&self.folder.manifest, &self.folder.manifest.question);
        if let Some(verdict) = wording::leanest(manifest, &self.answers, question) {
            writeln!(f, "{verdict}\n")?;
        }
        for curve in &self.answers.curves {
            writeln!(f, "{}", curve.label)?;
            let mut lines = wording::replies(manifest, curve, question)
                .into_iter()
                .chain(wording::findings(manifest, curve))
                .chain(wording::cautions(manifest, curve));
            lines.try_for_each(|line| writeln!(f, "  {line}"))?;
            writeln!(f)?;
        }
        let [report, runs] = [self.report_file(), self.runs_file()];
        write!(f, "Wrote {} and {}", report.display(), runs.display())
    }
}
