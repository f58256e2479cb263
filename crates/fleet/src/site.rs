//! A floor made ready for robots: its grid, its goals, and how tasks are drawn from them.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use glam::{DVec2, Vec2};
use swarmfloor_base::params::Params;
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::fleet::{
    Goal, Span32, TASKS_FROM_LIST, TASKS_FROM_POOL, TASKS_FROM_STATIONS, TASKS_ONE_SHOT,
};
use swarmfloor_map::mapf::Problem;
use swarmfloor_map::roadmap::{Body, Roadmap};
use swarmfloor_map::settings::ROBOT_WIDTH;
use swarmfloor_map::{Floor, Station, StationKind};

use super::grid::Grid;
use super::lifts::Lifts;
use super::operations::Operations;
use super::params::CHARGERS;
use super::robots::total_count;
use super::timed::Workplace;
use super::timed::pace::Pace;
use super::topology::{self, NONE, Topology};

/// With no count given, one cell in this many has a robot.
const CELLS_PER_ROBOT: usize = 32;

/// A floor's grid, its goals and the lists that tasks are drawn from. Kernels rely on these, so they
/// can be read and not changed.
pub struct Site {
    parts: SiteParts,
    topology: OnceLock<Topology>,
    /// Kept for `Load::of`.
    pub(crate) concentration: OnceLock<f64>,
}

impl Deref for Site {
    type Target = SiteParts;

    fn deref(&self) -> &SiteParts {
        &self.parts
    }
}

/// What can be read of a `Site`.
pub struct SiteParts {
    /// What the grid was made of.
    pub floor: Arc<Floor>,
    /// Where robots can drive.
    pub grid: Grid,
    /// With None, tasks are drawn from the floor's stations.
    pub problem: Option<Arc<Problem>>,
    /// Every cell that a task can name.
    pub goals: Vec<Goal>,
    /// `FleetTasks` describes these two.
    pub lists: Vec<Span32>,
    /// What `lists` are spans of.
    pub items: Vec<u32>,
    /// The goals of each of the floor's stations; none for a station that cannot be served.
    pub stations: Vec<Span32>,
    /// For each cell, its district: an area with both kinds of station, within which robots stay.
    /// The largest is first. `NONE` where there is none.
    pub(crate) districts: Vec<u32>,
    /// Where lifts join districts' parts: for each of their cells, its strong component.
    pub(crate) components: Vec<u32>,
    /// Those that robots can use.
    pub lifts: Lifts,
    /// The cells that robots can be put on, in order.
    pub start_cells: Vec<u32>,
    /// Its robots and their work, under timed motion.
    pub workplace: Option<Workplace>,
    /// What the grid has room for.
    pub body: Body,
    /// Where listed orders begin and end. With a pool: the cells that the map marks as pick-ups and
    /// as drop-offs, or else all.
    pub(crate) likely_goals: Option<[Vec<u32>; 2]>,
    /// A cell of the painted lane that cuts off the first station without tasks, if one does.
    pub(crate) cutting_lane: Option<u32>,
}

impl Site {
    /// For lockstep. Fails if no task could be done.
    pub fn new(floor: Arc<Floor>, problem: Option<Arc<Problem>>, params: &Params) -> Result<Self> {
        // A problem's cells are its pixels, whatever the robot's width.
        let robot_width = if problem.is_some() {
            0.0
        } else {
            params.number(&ROBOT_WIDTH)
        };
        let grid = Grid::new(&floor, robot_width)?;
        let mut site = SiteParts::new(
            floor.clone(),
            Body::disc(grid.cell_size),
            grid,
            problem.clone(),
        );
        match problem {
            Some(problem) => site.list_tasks(&problem)?,
            None => {
                let bays = |station: &Station| {
                    let (mut bays, capacity) = (
                        site.grid.bays(&floor, station),
                        floor.capacity_of(station, site.grid.cell_size),
                    );
                    if bays.len() > capacity {
                        let centre = DVec2::from(floor.station_centre(station));
                        bays.sort_by_key(|&bay| {
                            (Vec2::from(site.grid.centre(bay))
                                .as_dvec2()
                                .distance(centre)
                                * 1e3)
                                .round() as u64
                        });
                        bays.truncate(capacity);
                    }
                    bays
                };
                site.serve_stations(floor.stations.iter().map(bays).collect())?
            }
        }
        Ok(Self::of(site))
    }

    /// For timed motion, on a roadmap that has room for the largest robot.
    pub fn timed(floor: Arc<Floor>, operations: &Operations, params: &Params) -> Result<Self> {
        operations.check()?;
        let body = operations.body(params);
        let roadmap = Roadmap::new(&floor, body)?;
        let (grid, cells) = Grid::on_roadmap(&floor, &roadmap)?;
        let mut notes = Vec::new();
        let bays = |(index, station): (usize, &Station)| {
            let capacity = floor.capacity_of(station, body.diameter.max(floor.resolution));
            let usable = if station.service.capacity.is_some() {
                usize::MAX
            } else {
                roadmap.snug_bays[index].max(1)
            };
            // A load must be able to get out from under the shelves.
            let has_way_out = |&cell: &u32| {
                !grid.is_shelved(cell)
                    || (0..4).any(|way| {
                        grid.drive(cell, way)
                            .is_some_and(|next| !grid.is_shelved(next))
                    })
            };
            let near = roadmap.bays[index]
                .iter()
                .take(usable)
                .map(|&node| cells[node as usize]);
            let bays: Vec<_> = near.filter(has_way_out).take(capacity).collect();
            if station.service.capacity.is_some() && (1..capacity).contains(&bays.len()) {
                notes.push(format!(
                    "{} has a capacity of {capacity}, but room for only {} robots",
                    station.name,
                    bays.len()
                ));
            }
            bays
        };
        let mut bays: Vec<_> = floor.stations.iter().enumerate().map(bays).collect();
        let lifts = Lifts::fit(&floor, &roadmap, (&grid, &cells), &mut bays);
        let (mut site, types) = (
            SiteParts::new(floor.clone(), body, grid, None),
            operations.types(params),
        );
        site.lifts = lifts;
        let widest = types
            .iter()
            .filter(|robot| robot.count != Some(0))
            .max_by(|a, b| a.body().diameter.total_cmp(&b.body().diameter));
        match widest {
            Some(robot) => site
                .serve_stations(bays)
                .with_context(|| format!("robot {:?}", robot.name))?,
            None => site.serve_stations(bays)?,
        }
        if types
            .iter()
            .any(|robot| robot.count != Some(0) && robot.body().diameter < body.diameter)
        {
            notes.push(format!("all types share lanes {:.2} m apart that suit the largest, so smaller robots take no way that only they fit", roadmap.pitch));
        }
        notes.extend(Pace::new(&types, params, roadmap.pitch).note(&types, roadmap.pitch));
        notes.extend(operations.orders.iter().flat_map(|list| list.notes.clone()));
        site.open_lifts(&mut notes);
        site.find_start_cells();
        site.furnish(operations, params, notes)?;
        Ok(Self::of(site))
    }

    fn of(mut parts: SiteParts) -> Self {
        parts.find_start_cells();
        Self {
            parts,
            topology: OnceLock::new(),
            concentration: OnceLock::new(),
        }
    }

    pub(crate) fn topology(&self) -> &Topology {
        self.topology.get_or_init(|| {
            let regions = match self.problem {
                Some(_) => {
                    topology::strong_components(&self.grid, self.start_cells.iter().copied())
                }
                None if self.components.is_empty() => self.districts.clone(),
                None => self.components.clone(),
            };
            Topology::new(&self.grid, regions)
        })
    }
}

impl SiteParts {
    fn new(floor: Arc<Floor>, body: Body, grid: Grid, problem: Option<Arc<Problem>>) -> Self {
        Self {
            floor,
            grid,
            problem,
            body,
            goals: Vec::new(),
            lists: Vec::new(),
            items: Vec::new(),
            stations: Vec::new(),
            districts: Vec::new(),
            components: Vec::new(),
            lifts: Lifts::default(),
            start_cells: Vec::new(),
            workplace: None,
            cutting_lane: None,
            likely_goals: None,
        }
    }

    fn find_start_cells(&mut self) {
        let cells = 0..self.grid.cells();
        self.start_cells = cells
            .filter(|&cell| self.districts[cell as usize] != NONE && !self.lifts.is_cabin(cell))
            .collect();
    }

    /// A cell as a message names it.
    pub fn describe(&self, cell: u32) -> String {
        let ([column, row], metres) = (
            self.grid.column_and_row(cell),
            self.floor.describe(self.grid.centre(cell).map(f64::from)),
        );
        match self.grid.streets {
            Some(_) => metres,
            None => format!("column {column}, row {row} ({metres})"),
        }
    }

    /// Whether its robots move at their own rates, and not in lockstep.
    pub fn is_timed(&self) -> bool {
        self.workplace.is_some()
    }

    /// Whether any of its types of robot has a battery.
    pub fn has_batteries(&self) -> bool {
        self.workplace
            .iter()
            .flat_map(|workplace| &workplace.types)
            .any(|robot| robot.run_time.is_some())
    }

    /// How many robots can charge at once.
    pub fn chargers(&self, params: &Params) -> u32 {
        let marked = self
            .floor
            .stations
            .iter()
            .zip(&self.stations)
            .filter(|(station, _)| station.kind == StationKind::Charger);
        let asked = Some(params.integer(&CHARGERS) as u32).filter(|&count| count > 0);
        u32::from(self.has_batteries()) * asked.unwrap_or(marked.map(|(_, bays)| bays.count).sum())
    }

    /// Whether orders arrive in time, so that robots can run out of them.
    pub fn has_orders(&self) -> bool {
        self.workplace
            .as_ref()
            .is_some_and(|workplace| workplace.has_orders)
    }

    /// The goals of one of the floor's stations.
    pub fn bays(&self, station: usize) -> &[Goal] {
        let Span32 { first, count } = self.stations[station];
        &self.goals[first as usize..][..count as usize]
    }

    /// One of the kernels' `TASKS_` constants.
    pub fn task_source(&self) -> u32 {
        match &self.problem {
            None => TASKS_FROM_STATIONS,
            Some(problem) if problem.one_shot => TASKS_ONE_SHOT,
            Some(problem) if problem.pool_per_robot.is_some() => TASKS_FROM_POOL,
            Some(_) => TASKS_FROM_LIST,
        }
    }

    /// The cell of a random goal. Where there are stations, an even `errand` is to a pick-up.
    pub(crate) fn sample_goal(&self, random: &mut Random, errand: usize) -> u32 {
        // A trip to another level is one to a lift and one from it.
        let landings = &self.lifts.landings;
        if !landings.is_empty() && random.below(2) == 0 {
            let landing = landings[random.below(landings.len() as u32) as usize];
            return self.grid.cell(self.bays(landing.desk as usize)[0].place);
        }
        if let Some(likely) = &self.likely_goals {
            let cells = &likely[errand % 2];
            return cells[random.below(cells.len() as u32) as usize];
        }
        let mut one_of = |span: Span32| (span.first + random.below(span.count)) as usize;
        let goal = match self.problem {
            Some(_) => {
                self.items[one_of(Span32 {
                    first: 0,
                    count: self.items.len() as u32,
                })] as usize
            }
            None => {
                let station = self.items[one_of(self.lists[errand % 2])];
                one_of(self.stations[station as usize])
            }
        };
        self.grid.cell(self.goals[goal].place)
    }

    /// The fleet's size when none is asked for.
    pub fn usual_robots(&self) -> u32 {
        let by_area = (self.start_cells.len() / CELLS_PER_ROBOT).max(1);
        let counted = self
            .workplace
            .as_ref()
            .and_then(|workplace| total_count(&workplace.types));
        let listed = self
            .problem
            .as_ref()
            .map(|problem| problem.starts.len() as u32);
        listed.or(counted).unwrap_or(by_area as u32)
    }

    /// As many as it has starts for.
    pub fn max_robots(&self) -> u32 {
        let listed = self
            .problem
            .as_ref()
            .map_or(usize::MAX, |problem| problem.starts.len());
        // Timed robots cannot all move at once, so they need a free cell.
        (self.start_cells.len() - usize::from(self.is_timed() && self.start_cells.len() > 1))
            .min(listed) as u32
    }

    /// Fails if it has too few starts.
    pub fn ensure_room(&self, robots: u32) -> Result<()> {
        let most = self.max_robots();
        ensure!(
            robots <= most,
            "{robots} robots do not fit: the floor has starts for {most}"
        );
        Ok(())
    }

    /// The cells that robots start on. A larger fleet begins with those of a smaller one.
    pub fn starts(&self, robots: u32, seed: u64) -> Result<Vec<u32>> {
        self.ensure_room(robots)?;
        if let Some(problem) = &self.problem {
            let mut starts = problem.starts[..robots as usize].to_vec();
            self.grid
                .relocate(&mut starts, |cell| self.grid.free[cell as usize]);
            return Ok(starts);
        }
        let (mut cells, mut random) = (self.start_cells.clone(), Random::new(!seed));
        for robot in 0..robots {
            let other = robot + random.below(cells.len() as u32 - robot);
            cells.swap(robot as usize, other as usize);
        }
        cells.truncate(robots as usize);
        Ok(cells)
    }
}
