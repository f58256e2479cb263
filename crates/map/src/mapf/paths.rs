//! Writing paths while a run goes on, for mapf-visualizer (`.txt`) or PlanViz (`.json`).

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use swarmfloor_base::files::Draft;

use crate::extension;

/// How many actions are held in memory, on their way to the spool and back.
const ACTIONS_IN_MEMORY: usize = 16 << 20;

/// One robot after one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pose {
    /// Column and row.
    pub at: [u32; 2],
    /// Clockwise from east.
    pub heading: u8,
    /// Column and row.
    pub goal: [u32; 2],
    /// Changes whenever a goal has been served, even if the next is the same.
    pub errand: u64,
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

/// The format lists actions robot by robot, so they wait in a file, step by step, until the end.
struct League {
    spool: File,
    starts: Vec<Pose>,
    latest: Vec<Pose>,
    /// Each goal as row and column; its index is its id.
    tasks: Vec<[u32; 2]>,
    /// Each robot's goals, with the step at which it got them.
    assigned: Vec<Vec<[u32; 2]>>,
}

impl League {
    fn new() -> Result<Self> {
        Ok(Self {
            spool: tempfile::tempfile().context("cannot make a temporary file for the paths")?,
            starts: Vec::new(),
            latest: Vec::new(),
            tasks: Vec::new(),
            assigned: Vec::new(),
        })
    }

    fn push(&mut self, step: usize, poses: &[Pose]) -> Result<()> {
        if step == 0 {
            (self.starts, self.latest) = (poses.to_vec(), poses.to_vec());
            self.assigned = vec![Vec::new(); poses.len()];
        }
        ensure!(
            poses.len() == self.starts.len(),
            "the number of robots has changed"
        );
        let mut actions = Vec::with_capacity(poses.len());
        for ((now, before), assigned) in poses.iter().zip(&self.latest).zip(&mut self.assigned) {
            let turn = usize::from(now.heading.wrapping_sub(before.heading) % 4);
            actions.push(if now.at == before.at {
                b"WRWC"[turn]
            } else {
                b'F'
            });
            if step == 0 || now.errand != before.errand {
                assigned.push([self.tasks.len() as u32, step as u32]);
                self.tasks.push([now.goal[1], now.goal[0]]);
            }
        }
        self.latest.copy_from_slice(poses);
        if step > 0 {
            self.spool.write_all(&actions)?;
        }
        Ok(())
    }

    fn write(mut self, out: &mut impl Write, steps: usize, finished: u64) -> Result<()> {
        let robots = self.starts.len();
        write!(
            out,
            r#"{{"actionModel":"MAPF_T","AllValid":"Yes","teamSize":{robots},"start":"#
        )?;
        write_list(out, &self.starts, |out, start| {
            let ([x, y], heading) = (start.at, ["E", "S", "W", "N"][usize::from(start.heading)]);
            Ok(write!(out, r#"[{y},{x},"{heading}"]"#)?)
        })?;
        let cost = robots * steps;
        write!(
            out,
            r#","numTaskFinished":{finished},"sumOfCost":{cost},"makespan":{steps}"#
        )?;
        for key in ["actualPaths", "plannerPaths"] {
            write!(out, ",\n\"{key}\":")?;
            self.write_actions(out, steps)?;
        }
        write!(out, ",\n\"plannerTimes\":[],\"errors\":[],\"events\":")?;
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
        )?;
        Ok(writeln!(out, "}}")?)
    }

    fn write_actions(&mut self, out: &mut impl Write, steps: usize) -> Result<()> {
        let robots = self.starts.len();
        let group = (ACTIONS_IN_MEMORY / steps.max(1)).clamp(1, robots.max(1));
        let mut actions = vec![0; group * steps];
        write_list(out, 0..robots, |out, robot| {
            if robot % group == 0 {
                for (step, row) in actions.chunks_mut(group).enumerate() {
                    self.spool
                        .seek(SeekFrom::Start((step * robots + robot) as u64))?;
                    self.spool
                        .read_exact(&mut row[..group.min(robots - robot)])?;
                }
            }
            let mut path: Vec<u8> = actions
                .chunks(group)
                .flat_map(|row| [row[robot % group], b','])
                .collect();
            path.pop();
            Ok(out.write_all(&[b"\"", &path[..], b"\""].concat())?)
        })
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
