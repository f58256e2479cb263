//! Turning the tasks that a problem lists into a site's goals.

use anyhow::{Result, ensure};
use swarmfloor_kernels::abi::fleet::{Goal, Span32};
use swarmfloor_map::mapf::Problem;
use swarmfloor_map::{Cell, StationKind};

use super::site::SiteParts;
use super::topology::NONE;

impl SiteParts {
    pub(crate) fn list_tasks(&mut self, problem: &Problem) -> Result<()> {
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
}
