//! The lab's variants, each of which its ladder checks against a reference.

use anyhow::Result;
use swarmfloor_lab::CASES;
use swarmfloor_lab::ladder::{Outcome, Role};

use super::{Against, Trial, Verdict};

pub fn check(trial: &mut Trial<'_>) -> Result<()> {
    for case in CASES {
        trial.begin(case.name)?;
        let mut ladder = Vec::new();
        case.check(
            trial.device,
            case.quick_size(),
            trial.progress,
            &mut |done| ladder.push(done),
        )?;
        for done in ladder.iter().filter(|done| done.rung.role == Role::Variant) {
            trial.case = format!("{} {}", case.name, done.rung.name);
            match &done.outcome {
                Outcome::Timed(timed) => {
                    trial
                        .find(Against::Oracle, Verdict::Agrees, done.size_text())
                        .error = Some(timed.error);
                }
                Outcome::Wrong(why) => trial.exactly(Against::Oracle, false, why),
                Outcome::Unavailable(why) => _ = trial.find(Against::Oracle, Verdict::NotRun, why),
            }
        }
    }
    Ok(())
}
