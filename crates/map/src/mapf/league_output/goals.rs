//! The tasks of League 2023 output, in which every goal is one.

use std::io::Write;

use anyhow::Result;

use super::write_list;
use crate::mapf::paths::Pose;

#[derive(Default)]
pub(super) struct Goals {
    /// Each goal as row and column; its index is its id.
    tasks: Vec<[u32; 2]>,
    /// Each robot's goals, with the step at which it got them.
    assigned: Vec<Vec<[u32; 2]>>,
}

impl Goals {
    pub(super) fn push(&mut self, step: u32, before: &[Pose], now: &[Pose]) {
        self.assigned.resize(now.len(), Vec::new());
        for ((now, before), assigned) in now.iter().zip(before).zip(&mut self.assigned) {
            if step == 0 || now.progress != before.progress {
                assigned.push([self.tasks.len() as u32, step]);
                self.tasks.push([now.goal[1], now.goal[0]]);
            }
        }
    }

    pub(super) fn write(&self, out: &mut impl Write, steps: usize) -> Result<()> {
        let cost = self.assigned.len() * steps;
        write!(out, r#""AllValid":"Yes","sumOfCost":{cost},"events":"#)?;
        write_list(out, &self.assigned, |out, goals| {
            write_list(out, 0..goals.len(), |out, index| {
                let [task, step] = goals[index];
                if index > 0 {
                    write!(out, r#"[{},{step},"finished"],"#, goals[index - 1][0])?;
                }
                Ok(write!(out, r#"[{task},{step},"assigned"]"#)?)
            })
        })?;
        write!(out, ",\n\"tasks\":")?;
        write_list(
            out,
            self.tasks.iter().enumerate(),
            |out, (id, [row, column])| Ok(write!(out, "[{id},{row},{column}]")?),
        )
    }
}
