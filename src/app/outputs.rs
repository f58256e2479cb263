//! What a finished simulation leaves behind, whether it ran in the window or in `run`.

use std::fmt::Write;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::options::SimulationOptions;
use super::terminal;
use crate::files::Draft;
use crate::scenario;
use crate::scene::{Report, Simulation};

/// Opened before the run, so that a path that cannot be written costs no work.
pub struct Outputs {
    state: Option<Draft>,
    recording: Option<Draft>,
    json: bool,
}

impl Outputs {
    pub fn open(options: &SimulationOptions) -> Result<Self> {
        let record = options.control.record.as_deref();
        if let Some(path) = record {
            scenario::check_recording_name(path)?;
        }
        Ok(Self {
            recording: record.map(Draft::create).transpose()?,
            state: options
                .state_out
                .as_deref()
                .map(Draft::create)
                .transpose()?,
            json: options.output.json,
        })
    }

    /// Saves the state and prints the report, with `extra` among its keys.
    pub fn finish(self, simulation: &mut Simulation, extra: Map<String, Value>) -> Result<()> {
        if let Some(mut draft) = self.state {
            let written = simulation.scene.state()?.write(&mut draft);
            written.with_context(|| format!("cannot write {}", draft.path().display()))?;
            draft.finish()?;
        }
        if let Some(draft) = self.recording
            && let Some(warning) = scenario::save_recording(draft, simulation)?
        {
            terminal::say(format_args!("warning: {warning}"));
        }
        simulation.scene.finish()?;
        let mut report = simulation.report()?;
        report.results.extend(extra);
        if self.json {
            terminal::print_json(&report)
        } else {
            terminal::print(summary(&report)?)
        }
    }
}

fn summary(report: &Report) -> Result<String> {
    let Report {
        scene,
        agents,
        steps,
        device,
        ..
    } = report;
    let mut text = format!("{scene}: {agents} agents, {steps} steps on {device}\n");
    writeln!(text, "  {:<24}{:.4} ms", "per step", report.ms_per_step)?;
    writeln!(text, "  {:<24}{:.0} ms", "set-up", report.setup_ms)?;
    for (key, value) in &report.results {
        let value = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        writeln!(text, "  {:<24}{value}", key.replace('_', " "))?;
    }
    write!(text, "  {:<24}{}", "state hash", report.state_hash)?;
    if !report.kernels.is_empty() {
        write!(
            text,
            "\n\n  {:<24}{:>10}{:>10}",
            "kernel", "median ms", "p95 ms"
        )?;
    }
    for kernel in &report.kernels {
        write!(
            text,
            "\n  {:<24}{:>10.4}{:>10.4}",
            kernel.name, kernel.median_ms, kernel.p95_ms
        )?;
    }
    Ok(text)
}
