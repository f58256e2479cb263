//! The tables that a fleet writes as it runs. Each waits for the device when it has a row to add.

mod series;
mod task_log;
mod tracks;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use swarmfloor_base::files::Draft;
use swarmfloor_fleet::engine::Engine;

use series::Series;
use task_log::TaskLog;
use tracks::Tracks;

/// Where a fleet writes its tables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Logs {
    /// Every robot's pose, and the seconds between samples.
    pub tracks: Option<(PathBuf, f64)>,
    /// A row for each order.
    pub task_log: Option<PathBuf>,
    /// A row for each minute.
    pub series: Option<PathBuf>,
}

#[derive(Default)]
pub(super) struct Logbook {
    tracks: Option<Tracks>,
    task_log: Option<TaskLog>,
    series: Option<Series>,
}

/// A CSV file that gets its rows in batches, and appears only when it is whole.
struct Sheet {
    draft: Draft,
}

impl Sheet {
    fn create(path: &std::path::Path, header: &str) -> Result<Self> {
        let mut draft = Draft::create(path)?;
        draft.add(|out| Ok(writeln!(out, "{header}")?))?;
        Ok(Self { draft })
    }

    /// A user's text as one cell, which stays text.
    fn cell(text: &str) -> Result<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record([swarmfloor_base::files::inert_cell(text)])?;
        Ok(String::from_utf8(writer.into_inner()?)?
            .trim_end_matches('\n')
            .to_owned())
    }
}

impl Logbook {
    /// Before the scene is built, so that a file that cannot be written costs no work.
    pub(super) fn create(logs: &Logs) -> Result<Self> {
        Ok(Self {
            tracks: logs
                .tracks
                .as_ref()
                .map(|(path, every)| Tracks::create(path, *every))
                .transpose()?,
            task_log: logs.task_log.as_deref().map(TaskLog::create).transpose()?,
            series: logs.series.as_deref().map(Series::create).transpose()?,
        })
    }

    pub(super) fn is_open(&self) -> bool {
        self.tracks.is_some() || self.task_log.is_some() || self.series.is_some()
    }

    pub(super) fn begin(&mut self, engine: &mut Engine) -> Result<()> {
        if self.task_log.is_some() {
            ensure!(
                engine.world().site().is_timed(),
                "--task-log needs timed motion, and this fleet runs in lockstep"
            );
            engine.log_events()?;
        }
        Ok(())
    }

    /// Takes the step between two times, and notes what happens in it.
    pub(super) fn step(&mut self, engine: &mut Engine, [start, end]: [f64; 2]) -> Result<()> {
        match &mut self.tracks {
            Some(tracks) => tracks.step(engine, [start, end])?,
            None => engine.step()?,
        }
        self.task_log
            .iter_mut()
            .try_for_each(|log| log.note(engine))?;
        self.series
            .iter_mut()
            .try_for_each(|series| series.note(engine, end))
    }

    pub(super) fn finish(self, engine: &Engine) -> Result<()> {
        let task_log = self.task_log.map(|log| log.close(engine)).transpose()?;
        let sheets = [
            self.tracks.map(|tracks| tracks.sheet),
            task_log,
            self.series.map(|series| series.sheet),
        ];
        Draft::finish_all(
            sheets
                .into_iter()
                .flatten()
                .map(|sheet| sheet.draft)
                .collect(),
        )
    }
}
