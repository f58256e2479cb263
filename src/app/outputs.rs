//! What a finished simulation leaves behind, whether it ran in the window or in `run`.

use anyhow::Result;
use serde_json::{Map, Value};
use swarmfloor_base::files::Draft;
use swarmfloor_base::guard::{Content, Guard};
use swarmfloor_scenario as scenario;
use swarmfloor_sim::Simulation;

use super::simulation_options::SimulationOptions;
use super::terminal;
use crate::Report;

/// Opened before the run, so that a path that cannot be written costs no work.
pub struct Outputs {
    state: Option<Draft>,
    recording: Option<Draft>,
    json: bool,
}

impl Outputs {
    pub fn open(options: &SimulationOptions, guard: &mut Guard) -> Result<Self> {
        let record = options.control.record.as_deref();
        if let Some(path) = record {
            scenario::check_recording_name(path)?;
        }
        options.config().claim_outputs(guard)?;
        let resumed = Guard::default().reading(options.state_in.clone());
        let state = options
            .state_out
            .as_deref()
            .map(|path| match resumed.reads(path) {
                // Carrying a run on in one file is what the two options are for.
                true => Draft::create(path),
                false => guard.draft(path, Content::State),
            });
        Ok(Self {
            state: state.transpose()?,
            recording: record
                .map(|path| guard.draft(path, Content::Recording))
                .transpose()?,
            json: options.output.json,
        })
    }

    /// Saves the state and prints the report, with `extra` among its keys.
    pub fn finish(self, simulation: &mut Simulation, extra: Map<String, Value>) -> Result<()> {
        let state = self.state.map_or(Ok(()), |mut draft| {
            let state = simulation.scene.state()?;
            draft.add(|out| state.write(out))?;
            draft.finish()
        });
        let recording = self.recording.map_or(Ok(None), |draft| {
            scenario::save_recording(draft, simulation)
        });
        if let Ok(Some(warning)) = &recording {
            terminal::say(format_args!("warning: {warning}"));
        }
        // One file that cannot be saved does not cost the others.
        state.and(recording).and(simulation.scene.finish())?;
        let mut report = simulation.report()?;
        report.results.extend(extra);
        let report = Report(report);
        if self.json {
            terminal::print_json(&report)
        } else {
            terminal::print(report)
        }
    }
}
