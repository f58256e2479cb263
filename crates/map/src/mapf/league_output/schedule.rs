//! The tasks of League 2024 output: who had which task of the pool, and when its errands counted.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;

use super::write_list;
use crate::mapf::Problem;
use crate::mapf::paths::Pose;

pub(super) struct Schedule {
    problem: Arc<Problem>,
    /// The step of each task that has been revealed.
    revealed_at: Vec<u32>,
    /// For each robot, the steps from which it had another task, or none.
    changes: Vec<Vec<(u32, Option<u32>)>>,
    /// Step, robot, task and the errands done so far.
    events: Vec<[u32; 4]>,
}

impl Schedule {
    pub(super) fn new(problem: Arc<Problem>, pool_size: u32) -> Self {
        Self {
            problem,
            revealed_at: vec![0; pool_size as usize],
            changes: Vec::new(),
            events: Vec::new(),
        }
    }

    /// A pose names the task for the step after it, so this step's tasks are those of `before`.
    pub(super) fn push(&mut self, step: u32, before: &[Pose], now: &[Pose]) {
        self.changes.resize(now.len(), Vec::new());
        if step == 0 {
            return;
        }
        for (((robot, before), now), changes) in (0..).zip(before).zip(now).zip(&mut self.changes) {
            if changes.last().is_none_or(|&(_, task)| task != before.task) {
                changes.push((step, before.task));
            }
            if let Some(task) = before.task.filter(|_| now.progress != before.progress) {
                self.events
                    .push([step, robot, task, before.progress[1] + 1]);
            }
            if now.progress[0] != before.progress[0] {
                self.revealed_at.push(step);
            }
        }
    }

    pub(super) fn write(&self, out: &mut impl Write) -> Result<()> {
        write!(
            out,
            r#""version":"2024 LoRR","numPlannerErrors":0,"numScheduleErrors":0,"#
        )?;
        write!(out, r#""numEntryTimeouts":0,"scheduleErrors":[]"#)?;
        for key in ["actualSchedule", "plannerSchedule"] {
            write!(out, ",\n\"{key}\":")?;
            write_list(out, &self.changes, |out, changes| {
                let entry = |&(step, task): &(u32, Option<u32>)| {
                    format!("{step}:{}", task.map_or(-1, i64::from))
                };
                let entries: Vec<_> = changes.iter().map(entry).collect();
                Ok(write!(out, "\"{}\"", entries.join(","))?)
            })?;
        }
        write!(out, ",\n\"events\":")?;
        serde_json::to_writer(&mut *out, &self.events)?;
        write!(out, ",\n\"tasks\":")?;
        let width = self.problem.floor.width;
        write_list(out, (0..).zip(&self.revealed_at), |out, (task, step)| {
            let cells = self.problem.task(task).iter();
            let errands: Vec<_> = cells
                .flat_map(|cell| [cell / width, cell % width])
                .collect();
            Ok(serde_json::to_writer(out, &(task, step, errands))?)
        })
    }
}
