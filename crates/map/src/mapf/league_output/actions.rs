//! Robots' actions. The format lists them robot by robot, so they wait in a file until the end.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};

use super::write_list;
use crate::mapf::paths::Pose;

/// How many actions are held in memory on their way back from that file.
const ACTIONS_IN_MEMORY: usize = 16 << 20;

pub(super) struct Actions {
    spool: File,
}

impl Actions {
    pub(super) fn new() -> Result<Self> {
        let spool = tempfile::tempfile().context("cannot make a temporary file for the paths")?;
        Ok(Self { spool })
    }

    pub(super) fn push(&mut self, before: &[Pose], now: &[Pose]) -> Result<()> {
        let action = |(before, now): (&Pose, &Pose)| match now.at == before.at {
            true => b"WRWC"[usize::from(now.heading.wrapping_sub(before.heading) % 4)],
            false => b'F',
        };
        let actions: Vec<u8> = before.iter().zip(now).map(action).collect();
        Ok(self.spool.write_all(&actions)?)
    }

    pub(super) fn write(
        &mut self,
        out: &mut impl Write,
        robots: usize,
        steps: usize,
    ) -> Result<()> {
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
