//! Writing paths while a run goes on, for mapf-visualizer (`.txt`) or PlanViz (`.json`).

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use swarmfloor_base::files::Draft;

use super::Problem;
use super::league_output::League;
use crate::extension;

/// One robot after one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pose {
    /// Column and row.
    pub at: [u32; 2],
    /// Clockwise from east.
    pub heading: u8,
    /// Column and row.
    pub goal: [u32; 2],
    /// The tasks that it has finished, and the errands of its present one.
    pub progress: [u32; 2],
    /// The number of the task of a pool that it has for the next step.
    pub task: Option<u32>,
}

/// Writes a run's paths, step by step.
pub struct PathWriter {
    draft: Draft,
    steps: usize,
    league: Option<League>,
}

impl PathWriter {
    /// The extension chooses the format.
    pub fn create(path: &Path, turns: bool) -> Result<Self> {
        let league = match extension(path).as_str() {
            "txt" => None,
            "json" if turns => Some(League::new()?),
            "json" => bail!(
                "cannot write {}: League output needs turns; write a .txt, or set turns=true",
                path.display()
            ),
            _ => bail!(
                "cannot write {}: paths go in a .txt or a .json",
                path.display()
            ),
        };
        Ok(Self {
            draft: Draft::create(path)?,
            steps: 0,
            league,
        })
    }

    /// Before the starts. If the problem has a pool, League output is in the format of 2024.
    pub fn follow_pool(&mut self, problem: &Arc<Problem>, robots: u32) {
        if let (Some(league), Some(size)) = (&mut self.league, problem.pool_size(robots)) {
            league.follow_pool(problem.clone(), size);
        }
    }

    /// The starts, and then each step.
    pub fn push(&mut self, poses: &[Pose]) -> Result<()> {
        let step = self.steps;
        self.steps += 1;
        self.draft.add(|out| match &mut self.league {
            Some(league) => league.push(step, poses),
            None => write_line(out, step, poses),
        })
    }

    /// Completes the file. `tasks_finished` is the League's score, in which a task of several errands
    /// counts once.
    pub fn finish(mut self, tasks_finished: u64) -> Result<()> {
        if let Some(league) = self.league {
            let steps = self.steps.saturating_sub(1);
            self.draft
                .add(|mut out| league.write(&mut out, steps, tasks_finished))?;
        }
        self.draft.finish()
    }
}

fn write_line(out: &mut dyn Write, step: usize, poses: &[Pose]) -> Result<()> {
    write!(out, "{step}:")?;
    for Pose { at: [x, y], .. } in poses {
        write!(out, "({x},{y}),")?;
    }
    Ok(writeln!(out)?)
}
