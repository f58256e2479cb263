//! `--series`: a row for each minute.

use std::path::Path;

use anyhow::Result;
use swarmfloor_fleet::ACTIVITY_NAMES;
use swarmfloor_fleet::engine::Engine;

use super::Sheet;

const MINUTE: f64 = 60.0;

pub(super) struct Series {
    pub(super) sheet: Sheet,
    minutes: u64,
    /// For each activity, the robot-steps up to the last row.
    steps: [u64; ACTIVITY_NAMES.len()],
}

impl Series {
    pub(super) fn create(path: &Path) -> Result<Self> {
        let shares = ACTIVITY_NAMES
            .map(|(_, name)| format!(",share_{name}"))
            .concat();
        Ok(Self {
            sheet: Sheet::create(path, &format!("time,released,finished,backlog{shares}"))?,
            minutes: 0,
            steps: Default::default(),
        })
    }

    /// Adds a row after the step that ends a minute.
    pub(super) fn note(&mut self, engine: &Engine, now: f64) -> Result<()> {
        let minutes = (now / MINUTE + 1e-9) as u64;
        if std::mem::replace(&mut self.minutes, minutes) == minutes {
            return Ok(());
        }
        let finished = engine.runs()?[0].tasks_finished;
        // In lockstep each robot has one task in hand.
        let released = engine
            .order_counts()?
            .first()
            .map_or(finished + u64::from(engine.count()), |orders| {
                orders.released
            });
        let before = std::mem::replace(&mut self.steps, engine.tallies().activity_sums()?);
        let steps: Vec<_> = self
            .steps
            .iter()
            .zip(before)
            .map(|(now, before)| (now - before) as f64)
            .collect();
        let shares: String = steps
            .iter()
            .map(|own| format!(",{:.4}", own / steps.iter().sum::<f64>()))
            .collect();
        let time = (now * 1000.0).round() / 1000.0;
        self.sheet.draft.add(|out| {
            Ok(writeln!(
                out,
                "{time},{released},{finished},{}{shares}",
                released - finished
            )?)
        })
    }
}
