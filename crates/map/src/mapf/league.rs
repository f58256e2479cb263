//! Problems of the League of Robot Runners, 2023 to 2026.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use swarmfloor_base::files::{self, MIB};
use swarmfloor_base::progress::Progress;

use super::{
    MAX_FILE_BYTES, MAX_POOL, Problem, Taken, at_line, content_lines, ensure_not_too_many,
    free_pixel, named_by, read_map,
};

/// A robot counts its errands in sixteen bits.
const MAX_ERRANDS: usize = u16::MAX as usize;

#[derive(Deserialize)]
#[serde(
    rename_all = "camelCase",
    expecting = "an object with mapFile, agentFile, taskFile and teamSize"
)]
struct Description {
    map_file: String,
    agent_file: String,
    task_file: String,
    /// Some official problems write it as 2.0.
    team_size: f64,
    num_tasks_reveal: Option<f64>,
    task_assignment_strategy: Option<String>,
    agent_counter: Option<IgnoredAny>,
    agent_size: Option<IgnoredAny>,
    delay_config: Option<IgnoredAny>,
}

impl Description {
    fn read(path: &Path) -> Result<Self> {
        serde_json::from_str(&files::read_text(path, MIB)?).with_context(|| {
            format!(
                "{} is not a League of Robot Runners problem",
                path.display()
            )
        })
    }

    /// From 2024 on a problem names no strategy, and its tasks wait in a pool.
    fn pool_per_robot(&self, robots: u32) -> Result<Option<f32>> {
        if self.task_assignment_strategy.is_some() {
            return Ok(None);
        }
        let factor = self.num_tasks_reveal.unwrap_or(1.0) as f32;
        ensure!(
            (1.0..=MAX_POOL as f32).contains(&(factor * robots as f32)),
            "numTasksReveal is {factor}, but times {robots} robots it must make a pool of 1 to {MAX_POOL} tasks"
        );
        Ok(Some(factor))
    }

    /// What the problem asks for that the model does not have.
    fn left_out(&self) -> Vec<String> {
        let assignment = match self.task_assignment_strategy.as_deref() {
            Some(strategy) if strategy.eq_ignore_ascii_case("roundrobin") => {
                let ahead = self.num_tasks_reveal.is_some_and(|tasks| tasks > 1.0);
                ahead.then(|| "numTasksReveal (a robot sees only its current goal)".to_owned())
            }
            Some(strategy) => Some(format!(
                "taskAssignmentStrategy {strategy:?} (tasks are dealt round-robin)"
            )),
            None => None,
        };
        let others = [
            (
                &self.agent_counter,
                "agentCounter (every action takes one step)",
            ),
            (&self.agent_size, "agentSize (a robot fills one cell)"),
            (&self.delay_config, "delayConfig (no robot is delayed)"),
        ];
        let others = others.into_iter().filter(|(key, _)| key.is_some());
        assignment
            .into_iter()
            .chain(others.map(|(_, what)| what.to_owned()))
            .collect()
    }
}

/// A file with a count, and then that many lines.
struct List {
    path: PathBuf,
    text: String,
}

impl List {
    fn read(problem: &Path, key: &str, name: &str) -> Result<Self> {
        let path = named_by(problem, name);
        let text = files::read_text(&path, MAX_FILE_BYTES)
            .with_context(|| format!("the {key} of {}", problem.display()))?;
        Ok(Self { path, text })
    }

    /// Calls `visit` with the number and the cells of each line, or of only the first `wanted`.
    fn for_each(
        &self,
        what: &str,
        wanted: Option<u32>,
        progress: &Progress,
        mut visit: impl FnMut(usize, &[u64]) -> Result<()>,
    ) -> Result<()> {
        let mut lines = content_lines(&self.text);
        let (first, count) = lines
            .next()
            .with_context(|| format!("{} is empty", self.path.display()))?;
        let count: u32 = count
            .parse()
            .ok()
            .filter(|&count| count > 0)
            .with_context(|| {
                format!(
                    "{}: the list must begin with its number of {what}",
                    at_line(&self.path, first)
                )
            })?;
        let is_all_wanted = wanted.is_none();
        let wanted = wanted.unwrap_or(count);
        ensure!(
            wanted <= count,
            "{}: the list has {count} {what}, but {wanted} are needed",
            at_line(&self.path, first)
        );
        let (mut cells, mut read, mut last) = (Vec::new(), 0, first);
        for (number, line) in lines.by_ref().take(wanted as usize) {
            cells.clear();
            let mut fields = line
                .split([',', ';', ' ', '\t'])
                .filter(|field| !field.is_empty())
                // One more than any line may have is enough to refuse it.
                .take(MAX_ERRANDS + 1);
            let parsed = fields.try_for_each(|field| {
                cells.push(
                    field
                        .parse()
                        .ok()
                        .with_context(|| format!("{field:?} is not a cell's number"))?,
                );
                anyhow::Ok(())
            });
            parsed
                .and_then(|()| visit(number, &cells))
                .with_context(|| at_line(&self.path, number))?;
            (read, last) = (read + 1, number);
        }
        ensure!(
            read == wanted,
            "{}: the list ends after {read} of its {count} {what}",
            at_line(&self.path, last)
        );
        if is_all_wanted && let surplus @ 1.. = lines.count() {
            progress.warn(format!(
                "{} counts {count} {what} on its first line, so the {surplus} rows after those \
                 are left out, as the League leaves them",
                self.path.display()
            ));
        }
        Ok(())
    }
}

/// The map and the two lists; none if the problem cannot be read.
pub(crate) fn files_named_by(path: &Path) -> Vec<PathBuf> {
    let named = Description::read(path).map(|it| [it.map_file, it.agent_file, it.task_file]);
    named
        .iter()
        .flatten()
        .map(|name| named_by(path, name))
        .collect()
}

pub(crate) fn read(path: &Path, robots: Option<u32>, progress: &Progress) -> Result<Problem> {
    let description = Description::read(path)?;
    let team_size = description.team_size;
    ensure!(
        team_size >= 0.0 && team_size.fract() == 0.0,
        "{}: teamSize is {team_size}, not a whole number of robots",
        path.display()
    );
    let robots = robots.unwrap_or(team_size as u32);
    ensure!(robots > 0, "{}: teamSize is 0", path.display());
    ensure_not_too_many(robots as usize, path)?;
    let pool_per_robot = description
        .pool_per_robot(robots)
        .with_context(|| path.display().to_string())?;
    let floor = read_map(&named_by(path, &description.map_file), Some(progress))
        .with_context(|| format!("the mapFile of {}", path.display()))?;
    let width = u64::from(floor.width);
    let split = |cell: u64| [cell % width, cell / width];

    let (mut starts, mut taken) = (Vec::new(), Taken::default());
    List::read(path, "agentFile", &description.agent_file)?.for_each(
        "robots",
        Some(robots),
        progress,
        |line, cells| {
            ensure!(
                cells.len() == 1,
                "a start is one number, row × width + column"
            );
            starts.push(taken.take(&floor, split(cells[0]), "start", line)?);
            Ok(())
        },
    )?;

    let (mut errands, mut task_ends) = (Vec::new(), Vec::new());
    List::read(path, "taskFile", &description.task_file)?.for_each(
        "tasks",
        None,
        progress,
        |_, cells| {
            ensure!(
                cells.len() <= MAX_ERRANDS,
                "a task can have at most {MAX_ERRANDS} errands"
            );
            for &cell in cells {
                errands.push(free_pixel(&floor, split(cell), "goal")?);
            }
            task_ends.push(errands.len() as u32);
            Ok(())
        },
    )?;

    let left_out = description.left_out();
    if !left_out.is_empty() {
        progress.warn(format!(
            "{} runs without: {}",
            path.display(),
            left_out.join("; ")
        ));
    }
    Ok(Problem {
        floor,
        starts,
        errands,
        task_ends,
        one_shot: false,
        pool_per_robot,
    })
}
