//! The League of Robot Runners' output, which PlanViz reads.

mod actions;
mod goals;
mod schedule;

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Problem;
use super::paths::Pose;
use actions::Actions;
use goals::Goals;
use schedule::Schedule;

pub(super) struct League {
    starts: Vec<Pose>,
    latest: Vec<Pose>,
    actions: Actions,
    tasks: Tasks,
}

enum Tasks {
    Of2023(Goals),
    Of2024(Schedule),
}

impl League {
    pub(super) fn new() -> Result<Self> {
        Ok(Self {
            starts: Vec::new(),
            latest: Vec::new(),
            actions: Actions::new()?,
            tasks: Tasks::Of2023(Goals::default()),
        })
    }

    pub(super) fn follow_pool(&mut self, problem: Arc<Problem>, size: u32) {
        self.tasks = Tasks::Of2024(Schedule::new(problem, size));
    }

    pub(super) fn push(&mut self, step: usize, poses: &[Pose]) -> Result<()> {
        if step == 0 {
            (self.starts, self.latest) = (poses.to_vec(), poses.to_vec());
        }
        ensure!(
            poses.len() == self.starts.len(),
            "the number of robots has changed"
        );
        match &mut self.tasks {
            Tasks::Of2023(goals) => goals.push(step as u32, &self.latest, poses),
            Tasks::Of2024(schedule) => schedule.push(step as u32, &self.latest, poses),
        }
        if step > 0 {
            self.actions.push(&self.latest, poses)?;
        }
        self.latest.copy_from_slice(poses);
        Ok(())
    }

    pub(super) fn write(mut self, out: &mut impl Write, steps: usize, finished: u64) -> Result<()> {
        let robots = self.starts.len();
        write!(
            out,
            r#"{{"actionModel":"MAPF_T","teamSize":{robots},"start":"#
        )?;
        write_list(out, &self.starts, |out, start| {
            let ([x, y], heading) = (start.at, ["E", "S", "W", "N"][usize::from(start.heading)]);
            Ok(write!(out, r#"[{y},{x},"{heading}"]"#)?)
        })?;
        write!(out, r#","numTaskFinished":{finished},"makespan":{steps}"#)?;
        for key in ["actualPaths", "plannerPaths"] {
            write!(out, ",\n\"{key}\":")?;
            self.actions.write(out, robots, steps)?;
        }
        write!(out, ",\n\"plannerTimes\":[],\"errors\":[],")?;
        match &self.tasks {
            Tasks::Of2023(goals) => goals.write(out, steps)?,
            Tasks::Of2024(schedule) => schedule.write(out)?,
        }
        Ok(writeln!(out, "}}")?)
    }
}

fn write_list<W: Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut W, T) -> Result<()>,
) -> Result<()> {
    out.write_all(b"[")?;
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.write_all(b",")?;
        }
        write(out, item)?;
    }
    Ok(out.write_all(b"]")?)
}
