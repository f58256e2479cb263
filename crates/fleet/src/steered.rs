//! A fleet whose goals, and if need be whose positions, come from outside at every step.
//!
//! It is a one-shot problem in which any free cell can be a home, and the host does the dispatch.
//! The best effort knows no homes, so for it the same cells are listed tasks.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Zeroable;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_base::random::Random;
use swarmfloor_compute::Device;
use swarmfloor_kernels::abi::fleet::{Course, Job, Motion, Order};
use swarmfloor_map::mapf::{MAX_ROBOTS, Problem};
use swarmfloor_map::{Cell, Floor};

use super::effort::Approach;
use super::engine::{Engine, RunSpec};
use super::grid::{column_and_row, ensure_within_limits};
use super::params::EFFORT;
use super::site::Site;
use super::trouble::troubles;
use super::world::World;

/// A row and a column. They are wide and signed, so that a wrong one can be named as it was given.
pub type RowAndColumn = [i64; 2];

/// One run, on a grid of whole cells.
pub struct Steered {
    engine: Engine,
    /// The free cells in order. A goal is an index into these.
    homes: Vec<u32>,
    /// As the device has them.
    jobs: Vec<Job>,
    motions: Vec<Motion>,
    warnings: Vec<String>,
}

impl Steered {
    /// `blocked` holds rows of `width` cells. Robots start facing east.
    pub fn new(
        device: &Device,
        (blocked, width): (&[bool], usize),
        starts: &[RowAndColumn],
        seed: u64,
        params: &Params,
        progress: &Progress,
    ) -> Result<Self> {
        let floor = floor_of(blocked, width)?;
        ensure!(
            (1..=MAX_ROBOTS as usize).contains(&starts.len()),
            "a planner takes from 1 to {MAX_ROBOTS} robots, not {}",
            starts.len()
        );
        let starts = distinct_cells(&floor, starts, "start")?;
        let homes: Vec<u32> = (0..blocked.len() as u32)
            .filter(|&cell| !blocked[cell as usize])
            .collect();
        let problem = Problem {
            floor: floor.clone(),
            starts: starts.clone(),
            errands: homes.clone(),
            task_ends: (1..=homes.len() as u32).collect(),
            one_shot: params.choice(&EFFORT) != "best",
            pool_per_robot: None,
        };
        let site = Site::new(floor.into(), Some(problem.into()), params)?;
        let robots = starts.len() as u32;
        let approach = Approach::of(&site, robots, params, progress)?;
        let mut warnings = approach.ignored_settings(&site, params);
        warnings.extend(site.impasse(starts).map(|(warning, _)| warning));
        let world = Arc::new(World::new(device, site.into(), approach, params, progress)?);
        let engine = Engine::new(device, world, &[RunSpec { robots, seed }], params)?;
        Ok(Self {
            jobs: engine.state.jobs.to_vec()?,
            motions: engine.state.motions.to_vec()?,
            engine,
            homes,
            warnings,
        })
    }

    /// Where each robot is.
    pub fn cells(&self) -> impl Iterator<Item = RowAndColumn> {
        self.motions.iter().map(|motion| {
            let [column, row] = column_and_row(motion.place);
            [row.into(), column.into()]
        })
    }

    /// Quarter turns clockwise from east.
    pub fn headings(&self) -> impl Iterator<Item = u8> {
        self.motions.iter().map(|motion| motion.heading)
    }

    /// Of its settings, its floor, and robots that get nowhere. Waits for the device.
    pub fn warnings(&self) -> Result<Vec<String>> {
        let troubles = troubles(self.engine.world.site(), &self.engine.stats()?);
        let troubles = troubles.into_iter().map(|(text, _)| text);
        Ok(self.warnings.iter().cloned().chain(troubles).collect())
    }

    /// Plans and takes one step. After an error in the goals nothing has changed.
    pub fn step(&mut self, goals: &[RowAndColumn]) -> Result<()> {
        let next = self.engine.steps.checked_add(1);
        let next = next.context("a run can have at most 4,294,967,295 steps")?;
        self.aim(goals)?;
        self.engine.state.jobs.write(0, &self.jobs)?;
        self.engine.plan()?;
        self.engine.execute()?;
        self.engine.steps = next;
        self.engine.state.motions.read(0, &mut self.motions)?;
        for (job, motion) in self.jobs.iter_mut().zip(&self.motions) {
            job.age = u32::from(motion.place != job.goal_place) * (job.age + 1);
        }
        Ok(())
    }

    fn aim(&mut self, goals: &[RowAndColumn]) -> Result<()> {
        self.ensure_one_each(goals.len(), "goals")?;
        let site = self.engine.world.site();
        let regions = &site.topology().regions;
        let checked = |(robot, (&goal, motion)): (usize, (_, &Motion))| {
            let cell = free_cell(&site.floor, goal, robot, "goal")?;
            let [row, column]: RowAndColumn = goal;
            ensure!(
                regions[cell as usize] == regions[site.grid.cell(motion.place) as usize],
                "robot {robot} is walled off from its goal ({row}, {column})"
            );
            Ok(cell)
        };
        let cells = goals.iter().zip(&self.motions).enumerate().map(checked);
        let cells = cells.collect::<Result<Vec<u32>>>()?;

        let (steps, mut retargeted) = (self.engine.steps, Vec::new());
        for (robot, (job, cell)) in self.jobs.iter_mut().zip(cells).enumerate() {
            let place = site.grid.place(cell);
            if place != job.goal_place {
                let goal = self.homes.partition_point(|&home| home < cell) as u32;
                (job.goal, job.goal_place, job.goal_since) = (goal, place, steps);
                job.salt = Random::new(u64::from(steps) << 32 | robot as u64).bits() as u32;
                job.order = Order {
                    stops: [goal, 0],
                    ..job.order
                };
                retargeted.push(robot);
            }
            job.served = (place == self.motions[robot].place).into();
        }
        if retargeted.is_empty() {
            return Ok(());
        }
        // One that was making way on its old home has no more reason to.
        let mut courses = self.engine.state.courses.to_vec()?;
        for robot in retargeted {
            courses[robot].yielding = 0;
        }
        self.engine.state.courses.write(0, &courses)
    }

    /// Says where the robots really are. If any is not where the last step left it, all plan afresh.
    pub fn relocate(&mut self, positions: &[RowAndColumn], headings: &[u8]) -> Result<()> {
        self.ensure_one_each(positions.len(), "positions")?;
        self.ensure_one_each(headings.len(), "headings")?;
        let site = self.engine.world.site();
        let cells = distinct_cells(&site.floor, positions, "position")?;
        let mut displaced = Vec::new();
        for (robot, (cell, &heading)) in cells.into_iter().zip(headings).enumerate() {
            let (motion, place) = (&mut self.motions[robot], site.grid.place(cell));
            if (motion.place, motion.heading) != (place, heading % 4) {
                // One that has only been held up keeps its record of progress, and so its escort.
                let is_held_up = place == motion.previous_place || place == motion.place;
                (motion.place, motion.previous_place) = (place, place);
                (motion.heading, motion.previous_heading) = (heading % 4, heading % 4);
                displaced.push((robot, is_held_up));
            }
        }
        if displaced.is_empty() {
            return Ok(());
        }
        let state = &self.engine.state;
        state.cancel_plans()?;
        let mut courses = state.courses.to_vec()?;
        for (robot, _) in displaced.into_iter().filter(|(_, is_held_up)| !is_held_up) {
            (courses[robot], self.jobs[robot].goal_since) = (Course::zeroed(), self.engine.steps);
        }
        state.courses.write(0, &courses)?;
        state.motions.write(0, &self.motions)
    }

    fn ensure_one_each(&self, given: usize, what: &str) -> Result<()> {
        let robots = self.motions.len();
        ensure!(
            given == robots,
            "the number of {what} is {given}, and that of robots {robots}"
        );
        Ok(())
    }
}

fn floor_of(blocked: &[bool], width: usize) -> Result<Floor> {
    let cells = blocked.len();
    ensure!(cells > 0, "the grid has no cells");
    ensure!(
        cells.is_multiple_of(width),
        "{cells} cells do not make rows of {width}"
    );
    let [width, height] = [width, cells / width].map(|side| side.try_into().unwrap_or(u32::MAX));
    ensure_within_limits([width, height], 1.0)?;
    let cell = |&is_blocked| if is_blocked { Cell::Wall } else { Cell::Free };
    let cells = blocked.iter().map(cell).collect();
    Ok(Floor::new(width, height, 1.0, cells))
}

fn free_cell(floor: &Floor, [row, column]: RowAndColumn, robot: usize, what: &str) -> Result<u32> {
    let named = || format!("the {what} of robot {robot}, ({row}, {column}),");
    let cell = floor.index(column, row).with_context(|| {
        let (rows, columns) = (floor.height, floor.width);
        format!(
            "{} is outside the {rows} rows and {columns} columns",
            named()
        )
    })?;
    ensure!(floor.cells[cell] == Cell::Free, "{} is in a wall", named());
    Ok(cell as u32)
}

fn distinct_cells(floor: &Floor, given: &[RowAndColumn], what: &str) -> Result<Vec<u32>> {
    let mut holders = HashMap::with_capacity(given.len());
    let checked = |(robot, &at): (usize, &RowAndColumn)| {
        let (cell, [row, column]) = (free_cell(floor, at, robot, what)?, at);
        match holders.insert(cell, robot) {
            Some(other) => {
                bail!("robots {other} and {robot} have the same {what}, ({row}, {column})")
            }
            None => Ok(cell),
        }
    };
    given.iter().enumerate().map(checked).collect()
}
