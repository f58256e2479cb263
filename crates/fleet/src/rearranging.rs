//! Carrying a running fleet over to an edited floor, or to another number of robots.

use std::sync::Arc;

use anyhow::{Result, ensure};
use bytemuck::Zeroable;
use swarmfloor_base::progress::Progress;
use swarmfloor_kernels::abi::fleet::{Course, NO_GOAL, Order, Robot, Run, TASKS_FROM_POOL};

use super::engine::{Engine, new_robot};
use super::params::Tuning;
use super::state::Parts;
use super::timed::state::TimedParts;
use super::world::World;

impl Engine {
    /// The first run of this engine, on another world or with another number of robots. Robots keep
    /// their tasks, and those without room to stand move to the nearest cell that has some.
    pub fn rearranged(&self, world: Arc<World>, count: u32) -> Result<Self> {
        let (site, is_same_world) = (world.site(), Arc::ptr_eq(&world, &self.world));
        let Parts {
            steps,
            runs,
            mut orders,
            mut robots,
            mut pool,
            timed: before,
        } = self.state.parts()?;
        let (grid, old) = (&site.grid, runs[0]);
        ensure!(
            (world.turns(), site.is_timed(), site.body)
                == (self.world.turns(), before.is_some(), self.world.site().body)
                && site.problem == self.world.site().problem,
            "the floor was prepared for another kind of fleet"
        );
        ensure!(
            count >= old.robots || !site.has_orders(),
            "robots that have orders in hand cannot be taken away; start again with fewer"
        );
        let approach = self
            .tuning
            .effort
            .approach(site, count, &Progress::default())?;
        let run = Run {
            robots: count,
            first_escorted: 0,
            is_frozen: 0,
            habits: approach.load.habits(site, count),
            ..old
        };
        let has_pool = site.task_source() == TASKS_FROM_POOL;
        if has_pool {
            pool.rearrange(&old, count, steps);
        }
        let kept = count.min(old.robots) as usize;
        robots.truncate(kept);
        orders.truncate(kept);
        orders.resize(count as usize, Order::zeroed());
        if kept < count as usize {
            let starts = site.starts(count, run.seed)?.into_iter().skip(kept);
            robots.extend(starts.map(|cell| new_robot(grid.place(cell), 0)));
        }

        // A robot that has been walled in stays where it is, but none is put in such a place.
        let old_grid = &self.world.site().grid;
        let cell_of = |(id, robot): (usize, &Robot)| match before.as_ref().filter(|_| id < kept) {
            _ if id >= kept => grid.cell(robot.motion.place),
            Some(timed) => grid.cell_at(old_grid.centre(old_grid.cell(timed.drives[id].place))),
            None => grid.cell_at(old_grid.centre(old_grid.cell(robot.motion.place))),
        };
        let mut cells: Vec<u32> = robots.iter().enumerate().map(cell_of).collect();
        let mut usable = vec![false; grid.free.len()];
        for &cell in &site.start_cells {
            usable[cell as usize] = true;
        }
        for &cell in cells[..kept].iter().filter(|_| before.is_none()) {
            usable[cell as usize] = grid.free[cell as usize];
        }
        ensure!(
            grid.relocate(&mut cells, |cell| usable[cell as usize]),
            "that would leave {count} robots too little room to stand"
        );

        for ((robot, order), cell) in robots.iter_mut().zip(&mut orders).zip(cells) {
            let Robot {
                job,
                course,
                motion,
            } = robot;
            (motion.place, motion.previous_place) = (grid.place(cell), grid.place(cell));
            motion.previous_heading = motion.heading;
            *course = Course {
                level: course.level,
                nearest: course.nearest,
                advanced_at: course.advanced_at,
                ..Course::zeroed()
            };
            // Goals are numbered anew on another world, so the task in hand is drawn again.
            if !is_same_world && !has_pool {
                (order.number, job.order.errands, motion.hold) = (job.order.number, 0, 0);
            }
            order.errands = 0;
            if before.is_some() {
                (job.goal, job.goal_place, job.served) = (NO_GOAL, NO_GOAL, 0);
            }
        }
        let mut timed = TimedParts::at_rest(&world, &[run], &mut robots);
        if let Some((timed, before)) = timed.as_mut().zip(before.as_ref()) {
            timed.carry_on_from(before);
        }
        let parts = Parts {
            steps,
            runs: vec![run],
            orders,
            robots,
            pool,
            timed,
        };
        let tuning = Tuning {
            search: approach.search,
            ..self.tuning
        };
        Self::from_parts(
            &self.device,
            world,
            tuning,
            &parts,
            self.timing.as_ref().map(|timing| &timing.params),
        )
    }
}
