//! The fleet's planner alone.

use std::fmt;

use anyhow::ensure;
use swarmfloor_base::params::{Param, Params};
use swarmfloor_fleet::params::{
    BEST_ROUNDS, EFFORT, FAIR, LANE_COST, LOOKAHEAD, PARAMS, ROUNDS, SEARCH, TABLE_MEMORY, TURNS,
    WAIT_COST,
};
use swarmfloor_fleet::steered::Steered;

use super::config::Backend;
use super::error::{Result, public};
use super::progress::Progress;
use super::value::{self, Value};

/// Those of the fleet's parameters that bear on planning.
const PLANNING: [Param; 9] = [
    EFFORT,
    BEST_ROUNDS,
    FAIR,
    ROUNDS,
    SEARCH,
    WAIT_COST,
    LOOKAHEAD,
    LANE_COST,
    TABLE_MEMORY,
];

/// A row and a column, from the top left.
pub type Cell = [i64; 2];

/// Where a robot faces. As a number, it counts quarter turns clockwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Heading {
    /// Toward the next column.
    East,
    /// Toward the next row.
    South,
    /// Toward the column before.
    West,
    /// Toward the row before.
    North,
}

impl Heading {
    /// In the order of their numbers.
    pub const ALL: [Self; 4] = [Self::East, Self::South, Self::West, Self::North];
}

/// How a [`Planner`] works.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PlannerConfig {
    /// Robots drive only forward, and a quarter turn takes a step.
    pub turns: bool,
    /// It breaks ties; by default 1.
    pub seed: Option<u64>,
    /// Where to compute. The moves are the same on each.
    pub backend: Backend,
    /// Those of the fleet's parameters that bear on planning. `effort=best` suits robots that always
    /// have a next goal and make their moves: they reach more goals, but may drive on past one.
    pub params: Vec<(String, Value)>,
}

/// Collision-free moves for another simulator or a fleet manager. In a step no two robots enter one
/// cell or swap, and each waits or moves to one of its four neighbours.
///
/// Goals may change at any step. A robot on its goal stays there, but makes way for others.
///
/// ```
/// use swarmfloor::{Planner, PlannerConfig};
///
/// let blocked = [
///     false, false, false, false,
///     true,  false, true,  true,
/// ];
/// let (starts, goals) = ([[0, 0], [0, 3]], [[0, 3], [0, 0]]);
/// let mut planner = Planner::new(&blocked, 4, &starts, &PlannerConfig::default())?;
/// assert!((0..1000).any(|_| planner.step(&goals).unwrap() == goals));
/// # Ok::<(), swarmfloor::Error>(())
/// ```
pub struct Planner(Steered);

impl Planner {
    /// `blocked` holds the grid, row after row of `columns` cells. Robots start facing east.
    pub fn new(
        blocked: &[bool],
        columns: usize,
        starts: &[Cell],
        config: &PlannerConfig,
    ) -> Result<Self> {
        Self::new_with(blocked, columns, starts, config, &Progress::default())
    }

    /// The same, for a caller who watches or may cancel the building of its distance tables.
    pub fn new_with(
        blocked: &[bool],
        columns: usize,
        starts: &[Cell],
        config: &PlannerConfig,
        progress: &Progress,
    ) -> Result<Self> {
        public(|| {
            let mut params = Params::defaults(&[PARAMS]);
            value::apply(&config.params, &mut params)?;
            for (name, _) in &config.params {
                ensure!(
                    PLANNING.contains(&params.find(name)?),
                    "a planner has no use for {name}; it takes {}",
                    PLANNING.map(|param| param.name).join(", ")
                );
            }
            params.set_text(TURNS.name, &config.turns.to_string())?;
            // In a crowd, looking farther doubles the work for about as many goals.
            let sets = |(name, _): &(String, Value)| params.find(name).ok() == Some(LOOKAHEAD);
            if params.choice(&EFFORT) != "best" && !config.params.iter().any(sets) {
                params.set_text(LOOKAHEAD.name, "1")?;
            }
            let (device, seed) = (config.backend.open()?.device, config.seed.unwrap_or(1));
            let grid = (blocked, columns);
            Steered::new(&device, grid, starts, seed, &params, &progress.0).map(Self)
        })
    }

    /// Every robot's next cell, given a goal for each. A robot that turns keeps its cell. It fails,
    /// and nothing changes, if a goal is in a wall or cannot be reached.
    pub fn step(&mut self, goals: &[Cell]) -> Result<Vec<Cell>> {
        public(|| self.0.step(goals))?;
        Ok(self.cells())
    }

    /// Says where the robots really are, for when some have not made their moves. With no headings,
    /// they face as the last step left them.
    pub fn relocate(&mut self, cells: &[Cell], headings: Option<&[Heading]>) -> Result<()> {
        let headings: Vec<u8> = match headings {
            Some(given) => given.iter().map(|&heading| heading as u8).collect(),
            None => self.0.headings().collect(),
        };
        public(|| self.0.relocate(cells, &headings))
    }

    /// Where the last step left the robots.
    pub fn cells(&self) -> Vec<Cell> {
        self.0.cells().collect()
    }

    /// Where they face. Without turns, that is the way of their last moves.
    pub fn headings(&self) -> Vec<Heading> {
        let numbers = self.0.headings();
        numbers.map(|way| Heading::ALL[usize::from(way)]).collect()
    }

    /// Settings that have no effect, a floor too full for all to pass, and robots that are stuck.
    pub fn warnings(&self) -> Result<Vec<String>> {
        public(|| self.0.warnings())
    }
}

impl fmt::Debug for Planner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Planner({} robots)", self.0.cells().count())
    }
}
