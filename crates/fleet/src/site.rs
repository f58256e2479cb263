//! A floor made ready for robots: its grid, its goals, and how tasks are drawn from them.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail, ensure};
use swarmfloor_base::params::Params;
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::fleet::{
    Goal, Span32, TASKS_FROM_LIST, TASKS_FROM_POOL, TASKS_FROM_STATIONS, TASKS_ONE_SHOT,
};
use swarmfloor_map::mapf::Problem;
use swarmfloor_map::settings::ROBOT_WIDTH;
use swarmfloor_map::{Cell, Floor, StationKind};

use super::grid::Grid;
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
    /// The cells that robots can be put on, in order.
    pub start_cells: Vec<u32>,
    /// With a pool: the cells that the map marks as pick-ups and as drop-offs, or else all.
    likely_goals: Option<[Vec<u32>; 2]>,
    /// A cell of the painted lane that cuts off the first station without tasks, if one does.
    cutting_lane: Option<u32>,
}

impl Site {
    /// Fails if no task could be done.
    pub fn new(floor: Arc<Floor>, problem: Option<Arc<Problem>>, params: &Params) -> Result<Self> {
        // A problem's cells are its pixels, whatever the robot's width.
        let robot_width = if problem.is_some() {
            0.0
        } else {
            params.number(&ROBOT_WIDTH)
        };
        let mut site = SiteParts {
            grid: Grid::new(&floor, robot_width)?,
            floor,
            problem: problem.clone(),
            goals: Vec::new(),
            lists: Vec::new(),
            items: Vec::new(),
            stations: Vec::new(),
            districts: Vec::new(),
            start_cells: Vec::new(),
            cutting_lane: None,
            likely_goals: None,
        };
        match problem {
            Some(problem) => site.list_tasks(&problem)?,
            None => site.serve_stations()?,
        }
        let cells = 0..site.grid.cells();
        site.start_cells = cells
            .filter(|&cell| site.districts[cell as usize] != NONE)
            .collect();
        Ok(Self {
            parts: site,
            topology: OnceLock::new(),
            concentration: OnceLock::new(),
        })
    }

    pub(crate) fn topology(&self) -> &Topology {
        self.topology.get_or_init(|| {
            let regions = match self.problem {
                Some(_) => {
                    topology::strong_components(&self.grid, self.start_cells.iter().copied())
                }
                None => self.districts.clone(),
            };
            Topology::new(&self.grid, regions)
        })
    }
}

impl SiteParts {
    fn list_tasks(&mut self, problem: &Problem) -> Result<()> {
        ensure!(
            [problem.floor.width, problem.floor.height] == [self.grid.width, self.grid.height],
            "a problem's map cannot change its size"
        );
        let ends = [0].iter().chain(&problem.task_ends);
        ensure!(
            ends.is_sorted_by(|a, b| a < b)
                && problem.task_ends.last() == Some(&(problem.errands.len() as u32))
                && (problem.errands.iter().chain(&problem.starts))
                    .all(|&cell| cell < self.grid.cells()),
            "a problem needs a task, an errand in each, and all of its cells on its map"
        );
        let mut goal_at = vec![NONE; self.grid.cells() as usize];
        // Goals shape the tables, and a pool's later tasks are secret, so there any cell may be one.
        let is_free = |&cell: &u32| problem.floor.cells[cell as usize] == Cell::Free;
        let anywhere = (0..self.grid.cells())
            .filter(is_free)
            .filter(|_| problem.pool_per_robot.is_some());
        for cell in anywhere.chain(problem.errands.iter().copied()) {
            let goal = &mut goal_at[cell as usize];
            if *goal == NONE {
                *goal = self.goals.len() as u32;
                self.goals.push(Goal {
                    place: self.grid.place(cell),
                    station: 0,
                });
            }
        }
        self.items = problem
            .errands
            .iter()
            .map(|&cell| goal_at[cell as usize])
            .collect();
        let starts = [0].iter().chain(&problem.task_ends);
        let spans = starts.zip(&problem.task_ends).map(|(&first, &end)| Span32 {
            first,
            count: end - first,
        });
        self.lists = spans.collect();
        self.likely_goals = problem.pool_per_robot.map(|_| {
            StationKind::ALL.map(|kind| {
                let stations = problem
                    .floor
                    .stations
                    .iter()
                    .filter(|station| station.kind == kind);
                let marked: Vec<_> = stations
                    .flat_map(|station| self.grid.bays(&problem.floor, station))
                    .collect();
                match marked.is_empty() {
                    true => self
                        .goals
                        .iter()
                        .map(|goal| self.grid.cell(goal.place))
                        .collect(),
                    false => marked,
                }
            })
        });
        self.districts = self
            .grid
            .free
            .iter()
            .map(|&free| if free { 0 } else { NONE })
            .collect();
        Ok(())
    }

    fn serve_stations(&mut self) -> Result<()> {
        let (floor, grid) = (&*self.floor, &mut self.grid);
        let bays: Vec<_> = floor
            .stations
            .iter()
            .map(|station| grid.bays(floor, station))
            .collect();
        let components = topology::strong_components(grid, bays.iter().flatten().copied());
        let mut sizes = vec![
            0u32;
            components
                .iter()
                .map(|label| label.wrapping_add(1))
                .max()
                .unwrap_or(0) as usize
        ];
        components
            .iter()
            .filter(|&&label| label != NONE)
            .for_each(|&label| sizes[label as usize] += 1);

        // A station that straddles components belongs to the largest.
        let mut members = vec![[Vec::new(), Vec::new()]; sizes.len()];
        for (index, (station, bays)) in (0u32..).zip(floor.stations.iter().zip(&bays)) {
            let labels = bays.iter().map(|&bay| components[bay as usize] as usize);
            if let Some(label) = labels.max_by_key(|&label| sizes[label]) {
                members[label][usize::from(station.kind == StationKind::DropOff)].push(index);
            }
        }
        let has_both = |&label: &usize| members[label].iter().all(|kind| !kind.is_empty());
        let mut served: Vec<_> = (0..sizes.len()).filter(has_both).collect();
        served.sort_by_key(|&label| Reverse(sizes[label]));
        served.truncate(1 << u16::BITS);
        if served.is_empty() {
            let of_kind = |kind| {
                let stations = floor.stations.iter().zip(&bays);
                let own = stations.filter(|(station, _)| station.kind == kind);
                own.flat_map(|(_, bays)| bays.iter().copied()).collect()
            };
            let [pick_ups, drop_offs]: [HashSet<u32>; 2] = StationKind::ALL.map(of_kind);
            let is_drop_off = |cell| drop_offs.contains(&cell);
            match topology::lane_between(grid, &components, pick_ups, is_drop_off) {
                Some(lane) => bail!(
                    "the one-way lane at {} leaves no way back between the pick-ups and the drop-offs",
                    grid.describe(lane)
                ),
                None => bail!(
                    "no robot {} m wide can drive from a pick-up to a drop-off and back; check robot_width, the scale and the stations",
                    grid.cell_size
                ),
            }
        }

        let mut district_of = vec![NONE; sizes.len()];
        self.stations = vec![Span32 { first: 0, count: 0 }; bays.len()];
        for (district, &label) in (0..).zip(&served) {
            district_of[label] = district;
            for stations in &members[label] {
                self.lists.push(Span32 {
                    first: self.items.len() as u32,
                    count: stations.len() as u32,
                });
                self.items.extend(stations);
                for &station in stations {
                    let first = self.goals.len() as u32;
                    let own = bays[station as usize]
                        .iter()
                        .filter(|&&bay| components[bay as usize] as usize == label);
                    self.goals.extend(own.map(|&bay| Goal {
                        place: grid.place(bay),
                        station,
                    }));
                    self.stations[station as usize] = Span32 {
                        first,
                        count: self.goals.len() as u32 - first,
                    };
                }
            }
        }
        self.districts = components
            .iter()
            .map(|&label| *district_of.get(label as usize).unwrap_or(&NONE))
            .collect();

        let unserved = self.stations.iter().position(|goals| goals.count == 0);
        self.cutting_lane = unserved.and_then(|station| {
            let is_served = |cell: u32| self.districts[cell as usize] != NONE;
            topology::lane_between(grid, &components, bays[station].clone(), is_served)
        });

        // A robot that left by a one-way lane could never come back.
        for (cell, &district) in (0..)
            .zip(&self.districts)
            .filter(|&(_, &district)| district != NONE)
        {
            for way in 0..4 {
                if grid
                    .drive(cell, way)
                    .is_some_and(|next| self.districts[next as usize] != district)
                {
                    grid.ways[cell as usize] &= !(1 << way);
                }
            }
        }
        Ok(())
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
        self.problem
            .as_ref()
            .map_or(by_area, |problem| problem.starts.len()) as u32
    }

    /// As many as it has starts for.
    pub fn max_robots(&self) -> u32 {
        let listed = self
            .problem
            .as_ref()
            .map_or(usize::MAX, |problem| problem.starts.len());
        self.start_cells.len().min(listed) as u32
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

    /// What to say about stations that get no tasks, and where the first is.
    pub fn unserved_stations(&self) -> Option<(String, [f32; 2])> {
        let mut unserved = self
            .floor
            .stations
            .iter()
            .zip(&self.stations)
            .filter(|(_, goals)| goals.count == 0);
        let (first, _) = unserved.next()?;
        let others = match unserved.count() {
            0 => String::new(),
            1 => " and 1 other station".to_owned(),
            others => format!(" and {others} other stations"),
        };
        let text = match self.cutting_lane {
            Some(lane) => format!(
                "the one-way lane at {} leaves no way to {}{others} and back, so no task goes there",
                self.grid.describe(lane),
                first.name
            ),
            None => format!(
                "robots {} m wide cannot reach {}{others}, so no task goes there",
                self.grid.cell_size, first.name
            ),
        };
        Some((
            text,
            self.floor.station_centre(first).map(|metres| metres as f32),
        ))
    }
}
