//! A study on disk. Every file appears whole or not at all, and each run has its own, so shards
//! need no locks and a killed sweep loses only the runs under way.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use swarmfloor_base::files::{self, MIB};
use swarmfloor_base::guard::Guard;
use swarmfloor_base::params::Value;
use swarmfloor_base::progress::Progress;
use swarmfloor_fleet::params::{FLEET_SIZE, SERVICE_LEVEL, WAREHOUSE};
use swarmfloor_scenario as scenario;
use swarmfloor_sim::Setup;
use swarmfloor_sim::fleet;

use super::manifest::{FORMAT, Variant};
use super::outcome::Maps;
use super::{Answers, Hotspots, Manifest, Outcome, Question, RunKey, page, table};

const MANIFEST: &str = "study.json";
const RUNS: &str = "runs";
const MAX_FILE_BYTES: u64 = 256 * MIB;

/// A study's folder.
#[derive(Debug)]
pub struct Folder {
    /// Where it is.
    pub path: PathBuf,
    /// Its `study.json`.
    pub manifest: Manifest,
}

/// A run's file. Maps are most of it, and are read only where they are drawn.
#[derive(Serialize, Deserialize)]
struct Saved<O, M> {
    study: String,
    run: O,
    maps: M,
}

impl Folder {
    /// `path` is the folder, or its `study.json`.
    pub fn open(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = path
            .parent()
            .filter(|_| path.ends_with(MANIFEST))
            .unwrap_or(path);
        let file = path.join(MANIFEST);
        ensure!(
            file.exists(),
            "{} holds no study: it has no {MANIFEST}, which a sweep writes",
            path.display()
        );
        let format = read::<Versioned>(&file)?.format;
        ensure!(
            format <= FORMAT,
            "{} is a version {format} study, from a newer swarmfloor; swarmfloor {} reads version \
             {FORMAT}",
            file.display(),
            env!("CARGO_PKG_VERSION")
        );
        let manifest: Manifest = read(&file)?;
        manifest
            .check()
            .with_context(|| file.display().to_string())?;
        Ok(Self {
            path: path.to_owned(),
            manifest,
        })
    }

    /// By its name.
    pub fn is_manifest(path: &Path) -> bool {
        path.ends_with(MANIFEST)
    }

    pub(super) fn claim(
        path: &Path,
        manifest: Manifest,
        layouts: &[Setup],
        progress: &Progress,
    ) -> Result<(Self, Vec<Outcome>)> {
        let files = (0..).map(|index| path.join(Self::layout_file(index)));
        let copies: Vec<_> = files
            .zip(layouts)
            .filter(|(file, layout)| !is_read_from(layout, file))
            .collect();
        let inputs = layouts
            .iter()
            .flat_map(|layout| layout.guard().inputs().to_vec());
        let mut guard = Guard::default().reading(inputs);
        let folder = Self {
            path: path.to_owned(),
            manifest,
        };
        let runs = folder
            .manifest
            .runs()
            .into_iter()
            .map(|run| folder.run_file(run));
        let named = copies
            .iter()
            .map(|(file, _)| file.clone())
            .chain([folder.table_file(), folder.report_file()])
            .chain(runs.filter(|file| file.exists() && !path.join(MANIFEST).exists()));
        for file in named {
            // Asked once the file is seen to exist: another shard writes the manifest first.
            guard.claim_if(&file, || Ok(path.join(MANIFEST).exists()))?;
        }
        if path.join(MANIFEST).exists() {
            let theirs = Self::open(path)?.manifest;
            let parts = theirs
                .identity()
                .into_iter()
                .zip(folder.manifest.identity());
            let differences: Vec<_> = parts
                .filter(|(a, b)| a != b)
                .map(|((name, _), _)| name)
                .collect();
            ensure!(
                differences.is_empty(),
                "{} holds a different study, which differs in its {}; choose another folder",
                path.display(),
                differences.join(" and ")
            );
        }
        fs::create_dir_all(path.join(RUNS))
            .with_context(|| format!("cannot write {}", path.display()))?;
        let outcomes = folder.outcomes(progress)?;
        let manifest = serde_json::to_vec_pretty(&folder.manifest)?;
        files::save_within(&path.join(MANIFEST), &manifest, MAX_FILE_BYTES)?;
        for (file, layout) in copies {
            scenario::save(&file, layout)?;
        }
        Ok((folder, outcomes))
    }

    /// The scenario that holds a layout.
    pub(crate) fn layout_file(layout: usize) -> String {
        format!("layout-{}.toml", layout.saturating_add(1))
    }

    /// Where `report` writes the page.
    pub fn report_file(&self) -> PathBuf {
        self.path.join("report.html")
    }

    /// Where `report` writes the table.
    pub fn table_file(&self) -> PathBuf {
        self.path.join("runs.csv")
    }

    fn run_file(&self, run: RunKey) -> PathBuf {
        let (variant, agents, seed) = (run.variant + 1, run.agents, run.seed);
        let name = format!("variant-{variant}-agents-{agents}-seed-{seed}.json");
        self.path.join(RUNS).join(name)
    }

    pub(super) fn save(&self, run: &Outcome, maps: &Maps) -> Result<()> {
        let saved = serde_json::to_vec(&Saved {
            study: self.manifest.id.clone(),
            run,
            maps,
        })?;
        files::save_within(&self.run_file(run.key), &saved, MAX_FILE_BYTES)
    }

    /// The finished runs in order. A damaged one counts as missing; another study's is an error.
    pub fn outcomes(&self, progress: &Progress) -> Result<Vec<Outcome>> {
        progress.stage("Reading the runs")?;
        let runs = self.path.join(RUNS);
        let entries = fs::read_dir(&runs)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> =
            entries.with_context(|| format!("cannot read {}", runs.display()))?;
        paths.retain(|path| path.extension() == Some("json".as_ref()));
        let saved =
            paths
                .par_iter()
                .filter_map(|path| match read::<Saved<Outcome, IgnoredAny>>(path) {
                    Ok(saved) => Some(self.own(path, saved)),
                    Err(error) => {
                        progress.warn(format!("{error:#}; that run counts as missing"));
                        None
                    }
                });
        let mut outcomes = saved.collect::<Result<Vec<_>>>()?;
        outcomes.sort_by_key(|outcome| outcome.key);
        outcomes.dedup_by_key(|outcome| outcome.key);
        Ok(outcomes)
    }

    fn own<M>(&self, path: &Path, saved: Saved<Outcome, M>) -> Result<Outcome> {
        ensure!(
            saved.study == self.manifest.id && self.manifest.has(saved.run.key),
            "{} is a run of a different study, and studies cannot be mixed; move it out of {}",
            path.display(),
            self.path.display()
        );
        Ok(saved.run)
    }

    /// Where the robots of some runs of one variant drove and waited.
    pub fn hotspots(&self, variant: usize, runs: &[RunKey]) -> Result<Hotspots> {
        let (steps, variant) = (
            self.manifest.steady_steps(variant),
            &self.manifest.variants[variant],
        );
        let mut sum = Maps::empty(&variant.ground);
        for &run in runs {
            sum.add(&read::<Saved<IgnoredAny, Maps>>(&self.run_file(run))?.maps);
        }
        Ok(Hotspots::new(
            variant,
            &sum,
            runs.len() as f64 * f64::from(steps),
        ))
    }

    /// A question, with what it leaves out as the sweep was asked. A lead time that neither gives is
    /// the `due_after` that all variants share.
    pub fn completed(&self, question: Question) -> Question {
        let due_after = |variant: &Variant| {
            variant
                .params
                .iter()
                .find(|(name, _)| name == SERVICE_LEVEL.name)?
                .1
                .parse()
                .ok()
        };
        let (variants, mut question) = (
            &self.manifest.variants,
            question.or(&self.manifest.question),
        );
        let shared = due_after(&variants[0]).filter(|&seconds: &f64| {
            seconds > 0.0
                && variants
                    .iter()
                    .all(|variant| due_after(variant) == Some(seconds))
        });
        question.lead_time = question.lead_time.or(shared);
        question
    }

    /// The same study, with that question.
    pub fn asking(&self, question: Question) -> Self {
        let question = self.completed(question);
        Self {
            path: self.path.clone(),
            manifest: Manifest {
                question,
                ..self.manifest.clone()
            }
            .labelled(),
        }
    }

    /// Writes `runs.csv` and `report.html`. `outcomes` are in order.
    pub fn report(&self, outcomes: &[Outcome]) -> Result<Answers> {
        let answers = Answers::new(&self.manifest, outcomes);
        files::save(&self.table_file(), |out| {
            table::write(out, &self.manifest, outcomes)
        })?;
        let page = page::render(self, &answers)?;
        files::save(&self.report_file(), |out| {
            Ok(out.write_all(page.as_bytes())?)
        })?;
        Ok(answers)
    }

    /// What starts a run again. `open` is a setup that is known to have the run's floor.
    pub fn setup_of(&self, run: RunKey, open: Option<Setup>) -> Result<Setup> {
        let variant = &self.manifest.variants[run.variant];
        let mut setup = match open {
            Some(setup) => setup,
            None => {
                let file = self.path.join(Self::layout_file(variant.layout));
                // Saving must not write over the study's own record of the layout.
                Setup {
                    scenario: None,
                    ..scenario::open(&file, |_| &fleet::KIND)?
                }
            }
        }
        .in_scene(&fleet::KIND);
        for (name, value) in variant.settings.iter().chain(&variant.params) {
            setup.params.set_text(name, value)?;
        }
        (setup.agents, setup.seed) = (Some(run.agents), run.seed);
        if setup.params.choice(&WAREHOUSE) == "generated" {
            // The floor was generated for the largest fleet.
            setup.agents = self.manifest.sizes.last().copied();
            setup
                .params
                .set(FLEET_SIZE.name, Value::Integer(run.agents.into()))?;
        }
        Ok(setup)
    }
}

fn is_read_from(layout: &Setup, file: &Path) -> bool {
    let real = |path: &Path| fs::canonicalize(path).ok();
    layout
        .scenario
        .as_deref()
        .is_some_and(|input| real(input) == real(file))
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&files::read_text(path, MAX_FILE_BYTES)?)
        .with_context(|| format!("{} is damaged", path.display()))
}
