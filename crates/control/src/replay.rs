//! Stepping a simulation while making a recording's changes at their steps.

use anyhow::{Context, Result};
use swarmfloor_sim::Simulation;
use swarmfloor_sim::journal::Recording;

/// How a replay ended.
pub(crate) struct Verdict {
    /// None where the recording has no state to compare with.
    pub matches: Option<bool>,
    pub text: String,
}

/// As `Simulation::advance`, but stops where a replay ends, and waits for the device to judge it.
pub(crate) fn advance(simulation: &mut Simulation, steps: u64) -> Result<Option<Verdict>> {
    let Some((recording, mut made)) = simulation.journal.replay.take() else {
        if steps > 0 {
            simulation.advance(steps)?;
        }
        return Ok(None);
    };
    let goal = recording.steps.min(simulation.steps() + steps);
    loop {
        let step = simulation.steps();
        while let Some(entry) = recording.entries.get(made).filter(|e| e.step <= step) {
            let set = simulation.set(entry.name, entry.value);
            set.with_context(|| format!("cannot replay step {step}"))?;
            made += 1;
        }
        if step == recording.steps || simulation.scene.is_finished() {
            return judge(simulation, &recording).map(Some);
        }
        if step == goal {
            simulation.journal.replay = Some((recording, made));
            return Ok(None);
        }
        let next = recording.entries.get(made).map_or(goal, |entry| entry.step);
        simulation.advance(next.min(goal) - step)?;
    }
}

fn judge(simulation: &Simulation, recording: &Recording) -> Result<Verdict> {
    let (steps, hash) = (simulation.steps(), simulation.scene.state_hash()?);
    let ran_here = serde_json::to_value(simulation.device().info().backend)? == *recording.backend;
    let outcome = match recording.state_hash {
        None => String::new(),
        Some(recorded) if recorded == hash => format!(" in the recorded state, {hash:016x}"),
        Some(recorded) => {
            let cause = if ran_here {
                "something was changed since".to_owned()
            } else {
                format!("it was recorded with --backend {:?}", recording.backend)
            };
            format!(" in state {hash:016x}, not the recorded {recorded:016x}: {cause}")
        }
    };
    Ok(Verdict {
        matches: recording.state_hash.map(|recorded| recorded == hash),
        text: format!("the replay ended at step {steps}{outcome}"),
    })
}
