//! How far long work has come, shared between the thread that does it and whoever shows it.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

/// A handle to one job's progress; clones share it.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Mutex<Status>>);

/// Where a job is, at one moment.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// What it is doing, such as "Reading the plan".
    pub stage: String,
    /// The part of the stage that is done, from 0 to 1, where it is known.
    pub fraction: Option<f32>,
    /// All that were given, of which the first `taken` have been handed on.
    warnings: Vec<String>,
    taken: usize,
    cancelled: bool,
}

/// The error with which cancelled work ends.
#[derive(Debug)]
pub struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}

impl Progress {
    /// Starts a stage, such as "Reading the plan". Fails if the job was cancelled.
    pub fn stage(&self, stage: impl Into<String>) -> Result<()> {
        let mut status = self.0.lock();
        (status.stage, status.fraction) = (stage.into(), None);
        status.carry_on()
    }

    /// Fails if the job was cancelled.
    pub fn advance(&self, done: u64, total: u64) -> Result<()> {
        let mut status = self.0.lock();
        status.fraction = Some(done as f32 / total.max(1) as f32);
        status.carry_on()
    }

    /// Tells the user something that does not stop the work.
    pub fn warn(&self, warning: impl Into<String>) {
        self.0.lock().warnings.push(warning.into());
    }

    /// Those given since the last call, without any that was given before.
    pub fn take_warnings(&self) -> Vec<String> {
        let status = &mut *self.0.lock();
        let (old, new) = status.warnings.split_at(status.taken);
        let mut known: HashSet<_> = old.iter().collect();
        status.taken = status.warnings.len();
        new.iter()
            .filter(|&warning| known.insert(warning))
            .cloned()
            .collect()
    }

    /// Does `work`, and returns the warnings that it gave too, to be kept with its result.
    pub fn warnings_of<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<String>) {
        let before = self.0.lock().warnings.len();
        let result = work();
        (result, self.0.lock().warnings[before..].to_vec())
    }

    /// Makes the job's next report of progress fail.
    pub fn cancel(&self) {
        self.0.lock().cancelled = true;
    }

    /// A copy of where it is now.
    pub fn status(&self) -> Status {
        self.0.lock().clone()
    }
}

impl Status {
    fn carry_on(&self) -> Result<()> {
        if self.cancelled {
            Err(Cancelled.into())
        } else {
            Ok(())
        }
    }
}
