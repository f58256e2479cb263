//! A recording: the scenario that a run started from, and a table of what changed as it ran.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use swarmfloor_base::files::{self, Draft};
use swarmfloor_base::params::{Param, Params};
use swarmfloor_sim::journal::{Entry, Journal, Recording};
use swarmfloor_sim::{Setup, Simulation};
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    steps: u64,
    #[serde(default)]
    backend: String,
    state_hash: Option<String>,
    /// A line of `STEP NAME=VALUE` each, which reads far faster than as many tables would.
    pub changes: Spanned<String>,
}

impl Table {
    /// `first_line` is where the changes begin in the file.
    pub(crate) fn read(&self, params: &[Param], first_line: usize) -> Result<Recording> {
        let params = Params::defaults(&[params]);
        let mut entries: Vec<Entry> = Vec::new();
        let lines = (first_line..).zip(self.changes.get_ref().lines());
        for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
            ensure!(
                entries.len() < Journal::MAX_ENTRIES,
                "it has more than the limit of {} changes",
                Journal::MAX_ENTRIES
            );
            let earliest = entries.last().map_or(0, |entry| entry.step);
            let entry = self.entry(line, &params, earliest);
            entries.push(entry.with_context(|| format!("line {number}"))?);
        }
        let hash = self.state_hash.as_deref();
        let hash = hash.map(|hash| u64::from_str_radix(hash, 16)).transpose();
        Ok(Recording {
            entries,
            steps: self.steps,
            state_hash: hash.context("state_hash takes 16 hexadecimal digits")?,
            backend: self.backend.to_lowercase(),
        })
    }

    fn entry(&self, line: &str, params: &Params, earliest: u64) -> Result<Entry> {
        let parts = || {
            let (step, setting) = line.trim().split_once(char::is_whitespace)?;
            Some((step.parse::<u64>().ok()?, setting.split_once('=')?))
        };
        let (step, (name, text)) = parts().context("write a change as STEP NAME=VALUE")?;
        ensure!(step >= earliest, "step {step} comes after step {earliest}");
        ensure!(
            step <= self.steps,
            "step {step} is past the recording's {} steps",
            self.steps
        );
        let param = params.find(name)?;
        param.check_remote()?;
        let (name, value) = (param.name, param.parse(text)?);
        param.check(value)?;
        Ok(Entry { step, name, value })
    }
}

/// Under any other name it would be opened as a plan.
pub fn check_recording_name(path: &Path) -> Result<()> {
    ensure!(
        super::is_scenario(path),
        "cannot record to {}: the name of a recording ends in .toml",
        path.display()
    );
    Ok(())
}

/// Saves the run so far, which waits for the device. Returns a warning if only its start can be
/// repeated.
pub fn save_recording(mut draft: Draft, simulation: &Simulation) -> Result<Option<String>> {
    let path = draft.path().to_owned();
    let journal = &simulation.journal;
    let start = Setup {
        bindings: simulation.setup().bindings.clone(),
        ..journal.start.clone()
    };
    let (mut text, stopped) = (Vec::new(), journal.stopped());
    draft.add(|file| {
        super::write::write(&mut text, &path, &start)?;
        let steps = stopped.map_or(simulation.steps(), |(at, _)| at);
        writeln!(text, "\n[recording]\nsteps = {steps}")?;
        super::write::entry(&mut text, "backend", simulation.device().info().backend)?;
        // A device that has failed has no state to check a replay against.
        if let (None, Ok(hash)) = (stopped, simulation.scene.state_hash()) {
            writeln!(text, "state_hash = \"{hash:016x}\"")?;
        }
        writeln!(text, "changes = \"\"\"")?;
        for Entry { step, name, value } in journal.entries() {
            writeln!(text, "{step} {name}={value}")?;
        }
        writeln!(text, "\"\"\"")?;
        files::write_within(file, &text, super::MAX_BYTES)
    })?;
    draft.finish()?;
    let warning = |(step, reason)| format!("{} ends at step {step}, when {reason}", path.display());
    Ok(stopped.map(warning))
}
