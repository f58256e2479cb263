//! The file formats of multi-agent pathfinding: MovingAI's and the League of Robot Runners'.

mod league;
mod league_output;
mod movingai;
pub mod paths;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use swarmfloor_base::files::MIB;
use swarmfloor_base::progress::Progress;

use crate::{Floor, Plan, extension};
use movingai::read_map;
pub use movingai::write_map;

/// The most that is read of any one file.
const MAX_FILE_BYTES: u64 = 512 * MIB;

/// The most robots of a problem, and of any fleet.
pub const MAX_ROBOTS: u32 = 1 << 22;

/// The most tasks in a pool.
const MAX_POOL: u32 = 1 << 24;

/// Starts and tasks on a floor that has one pixel for each cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Its map.
    pub floor: Floor,
    /// One for each robot, as indices of pixels.
    pub starts: Vec<u32>,
    /// Every task's errands, one task after another.
    pub errands: Vec<u32>,
    /// Where each task's errands end.
    pub task_ends: Vec<u32>,
    /// Each robot has one goal, and stays there.
    pub one_shot: bool,
    /// If tasks wait in a pool, for any robot to take: how many it holds for each robot.
    pub pool_per_robot: Option<f32>,
}

impl Problem {
    /// How many unfinished tasks a fleet can see. The League multiplies in single precision.
    pub fn pool_size(&self, robots: u32) -> Option<u32> {
        Some(((self.pool_per_robot? * robots as f32) as u32).clamp(1, MAX_POOL))
    }

    /// The errands of the task with a number. The list repeats.
    pub fn task(&self, number: u32) -> &[u32] {
        let index = number as usize % self.task_ends.len();
        let first = index.checked_sub(1).map_or(0, |last| self.task_ends[last]);
        &self.errands[first as usize..self.task_ends[index] as usize]
    }
}

/// Whether a file holds starts and tasks as well as a map.
pub fn is_problem(path: &Path) -> bool {
    matches!(extension(path).as_str(), "scen" | "json")
}

/// Whether a file is a map or a problem.
pub fn is_grid(path: &Path) -> bool {
    extension(path) == "map" || is_problem(path)
}

/// Reads a `.scen` or a League problem. `robots` overrides the file's own number.
pub fn read_problem(path: &Path, robots: Option<u32>, progress: &Progress) -> Result<Problem> {
    progress.stage("Reading the problem")?;
    let (problem, warnings) = progress.warnings_of(|| match extension(path).as_str() {
        "scen" => movingai::read_scenario(path, robots),
        _ => league::read(path, robots, progress),
    });
    let mut problem = problem?;
    problem.floor.provenance.warnings = warnings;
    Ok(problem)
}

/// The other files that a problem is read from.
pub(crate) fn files_named_by(path: &Path) -> Vec<PathBuf> {
    match extension(path).as_str() {
        // A pipe can be read only once.
        _ if !path.is_file() => Vec::new(),
        "scen" => movingai::map_of_scenario(path).into_iter().collect(),
        "json" => league::files_named_by(path),
        _ => Vec::new(),
    }
}

/// The map of a `.map` file or of a problem.
pub fn read_plan(path: &Path, progress: &Progress) -> Result<Plan> {
    progress.stage("Reading the plan")?;
    let floor = if is_problem(path) {
        read_problem(path, Some(1), progress)?.floor
    } else {
        read_map(path, None)?
    };
    Ok(Plan::of_grid(&floor, path))
}

fn ensure_not_too_many(robots: usize, path: &Path) -> Result<()> {
    ensure!(
        robots <= MAX_ROBOTS as usize,
        "{} has more than the limit of {MAX_ROBOTS} robots; --agents takes the first ones",
        path.display()
    );
    Ok(())
}

/// A file that `owner` names, with either kind of slash.
fn named_by(owner: &Path, name: &str) -> PathBuf {
    owner.with_file_name(name.trim().replace('\\', "/"))
}

/// The numbered lines that hold something, without comments and the space around them.
fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let is_filler = |mark: char| mark.is_whitespace() || matches!(mark, ',' | ';');
    (1..)
        .zip(lines(text))
        .map(move |(number, line)| (number, line.trim_matches(is_filler)))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// Lines, whichever of the three endings they have.
fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(if text.contains('\n') { '\n' } else { '\r' })
}

/// The pixel of a column and a row that a file gives as `what`.
fn free_pixel(floor: &Floor, [x, y]: [u64; 2], what: &str) -> Result<u32> {
    let (width, height) = (floor.width, floor.height);
    ensure!(
        x < width.into() && y < height.into(),
        "the {what} ({x},{y}) is outside the {width}×{height} map"
    );
    let (x, y) = (x as u32, y as u32);
    ensure!(floor.is_free(x, y), "the {what} ({x},{y}) is in a wall");
    Ok(y * width + x)
}

/// Pixels that no two robots may share, with the lines that gave them.
#[derive(Default)]
struct Taken(HashMap<u32, usize>);

impl Taken {
    fn take(&mut self, floor: &Floor, at: [u64; 2], what: &str, line: usize) -> Result<u32> {
        let pixel = free_pixel(floor, at, what)?;
        if let Some(other) = self.0.insert(pixel, line) {
            let [x, y] = at;
            bail!("two robots have the {what} ({x},{y}); the other is on line {other}");
        }
        Ok(pixel)
    }
}

fn at_line(path: &Path, line: usize) -> String {
    format!("{}, line {line}", path.display())
}
