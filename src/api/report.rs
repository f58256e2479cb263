//! The results of a simulation.

use std::fmt;

use serde::{Serialize, Serializer};

/// The results so far. It serializes as `swarmfloor run --json` prints them, and displays as `run`
/// does without that option.
pub struct Report(pub(crate) swarmfloor_sim::Report);

impl Report {
    /// Equal for runs that have come to the same state.
    pub fn state_hash(&self) -> &str {
        &self.0.state_hash
    }

    /// The mean time of a step on the device.
    pub fn ms_per_step(&self) -> f64 {
        self.0.ms_per_step
    }

    /// One of the scene's own numbers by its JSON key, such as `tasks_finished` or `lead_time_p95`.
    /// None if this run has no such number.
    pub fn figure(&self, name: &str) -> Option<f64> {
        self.0.results.get(name)?.as_f64()
    }

    /// What reading the plan and starting the scene warned of, settings that had no effect, and
    /// agents that get nowhere.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let trouble = self.0.results.get("warning").and_then(|text| text.as_str());
        self.0.warnings.iter().map(String::as_str).chain(trouble)
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = &self.0;
        let swarmfloor_sim::Report {
            scene,
            agents,
            steps,
            device,
            ..
        } = report;
        writeln!(text, "{scene}: {agents} agents, {steps} steps on {device}")?;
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
        Ok(())
    }
}
