//! Steps any number of independent runs on one world, in the same launches.
//!
//! A run's robots see only their own run's cells, and are told apart by their number within it, so
//! a run in a batch gives the same bits as that run alone.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytemuck::Zeroable;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{Buffer, Device, Footprint};
use swarmfloor_kernels::abi::common::Drawing;
use swarmfloor_kernels::abi::fleet::{
    Assign, CountFleet, Course, Employ, FleetDraw, FleetStats, Job, MODULE, Motion, Move, NO_GOAL,
    Order, Release, Robot, Run, TASKS_FROM_POOL,
};
use swarmfloor_kernels::abi::fleet_pool::Pool;

use super::effort::Approach;
use super::params::Tuning;
use super::planning::Planning;
use super::pool::Dispatcher;
use super::state::{Parts, Snapshot, State};
use super::tallies::Tallies;
use super::world::World;

/// A robot that has come no nearer to its goal for this many steps is reported as stuck.
pub const PATIENCE: u32 = 500;

/// One run of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunSpec {
    /// The size of its fleet.
    pub robots: u32,
    /// Decides its starts and its tasks.
    pub seed: u64,
}

/// A batch of runs on a device.
pub struct Engine {
    device: Device,
    world: Arc<World>,
    pub(crate) tuning: Tuning,
    steps: u32,
    pub(crate) state: State,
    planning: Planning,
    /// If the problem has a pool.
    dispatcher: Option<Dispatcher>,
    tallies: Tallies,
    stats: Buffer<FleetStats>,
}

impl Engine {
    /// Puts every robot on its start, with its first task. The runs must agree in their search.
    pub fn new(
        device: &Device,
        world: Arc<World>,
        specs: &[RunSpec],
        params: &Params,
    ) -> Result<Self> {
        let (site, mut parts, mut search) = (world.site(), Parts::default(), None);
        for (index, spec) in specs.iter().enumerate() {
            let index = u16::try_from(index).context("the batch has too many runs")?;
            let approach = Approach::of(site, spec.robots, params, &Progress::default())?;
            ensure!(
                *search.get_or_insert(approach.search) == approach.search,
                "the runs of a batch need the same effort"
            );
            let mut run = Run {
                seed: spec.seed,
                first_robot: parts.robots.len() as u32,
                robots: spec.robots,
                habits: approach.load.habits(site, spec.robots),
                ..Run::zeroed()
            };
            if let Some(slots) = site
                .problem
                .as_ref()
                .and_then(|problem| problem.pool_size(spec.robots))
            {
                parts.pool.add_run(index, &mut run, slots);
            }
            parts.runs.push(run);
            let starts = site.starts(spec.robots, spec.seed)?.into_iter();
            parts
                .robots
                .extend(starts.map(|cell| new_robot(site.grid.place(cell), index)));
            i32::try_from(parts.robots.len().max(parts.pool.tasks.len()))
                .context("the batch has too many robots")?;
        }
        parts.orders = vec![Order::zeroed(); parts.robots.len()];
        let tuning = Tuning {
            search: search.context("a batch needs a run")?,
            ..Tuning::new(params, world.turns(), site.grid.cell_size)
        };
        Self::from_parts(device, world, tuning, &parts)
    }

    /// The parts must be in step with each other and with the world. Robots with no job get one.
    pub(crate) fn from_parts(
        device: &Device,
        world: Arc<World>,
        tuning: Tuning,
        parts: &Parts,
    ) -> Result<Self> {
        device.load(&[&MODULE])?;
        let (rule, own_bytes) = (tuning.rule(&world), State::BYTES_PER_ROBOT as u64);
        let footprint = Footprint {
            on_device: Planning::bytes_per_robot(&rule) + own_bytes,
            on_host: own_bytes,
        };
        device.ensure_room(parts.robots.len() as u32, footprint)?;
        let state = State::new(device, parts)?;
        let has_pool = world.site().task_source() == TASKS_FROM_POOL;
        let engine = Self {
            planning: Planning::new(device, &world, &state, &rule, tuning.search)?,
            dispatcher: has_pool
                .then(|| Dispatcher::new(device, &state))
                .transpose()?,
            tallies: Tallies::new(device, world.site(), parts.runs.len(), parts.robots.len())?,
            stats: device.zeros(1, "the fleet's counters")?,
            device: device.clone(),
            state,
            world,
            tuning,
            steps: parts.steps,
        };
        if !has_pool {
            engine.release_orders()?;
            let (state, tasks) = (engine.state.arguments(), engine.world.tasks(tuning.dwell));
            // SAFETY: each robot's waiting order was just drawn from these tasks.
            unsafe { device.launch(engine.count(), Employ { state, tasks }) }?;
        }
        engine.release_orders()?;
        Ok(engine)
    }

    /// Queues one step of every run.
    pub fn step(&mut self) -> Result<()> {
        let next = self.steps.checked_add(1);
        let next = next.context("a run can have at most 4,294,967,295 steps")?;
        self.plan()?;
        self.execute()?;
        self.dispatch()?;
        self.release_orders()?;
        self.steps = next;
        Ok(())
    }

    fn plan(&self) -> Result<()> {
        let (rule, tasks) = (
            self.tuning.rule(&self.world),
            self.world.tasks(self.tuning.dwell),
        );
        let planner = self.planning.arguments(&self.world, &self.state, rule);
        // SAFETY: it was made for this world, state and search, and `tune` keeps it so.
        unsafe {
            self.planning
                .plan(planner, tasks, self.steps, self.tuning.rounds)
        }
    }

    fn execute(&self) -> Result<()> {
        let arguments = Move {
            state: self.state.arguments(),
            grid: self.world.grid(),
            actions: self.planning.actions.input(),
            tallies: self.tallies.arguments(),
        };
        // SAFETY: actions keep to the grid's ways, and the tallies were sized for it.
        unsafe { self.device.launch(self.count(), arguments) }
    }

    fn dispatch(&self) -> Result<()> {
        let arguments = Assign {
            state: self.state.arguments(),
            tasks: self.world.tasks(self.tuning.dwell),
            tallies: self.tallies.arguments(),
        };
        // SAFETY: every job and order was drawn from these tasks.
        unsafe { self.device.launch(self.count(), arguments) }
    }

    fn pool(&self) -> Option<(&Dispatcher, Pool<'_>)> {
        let (dispatcher, rule) = (
            self.dispatcher.as_ref()?,
            self.tuning.pool_rule(&self.world),
        );
        Some((
            dispatcher,
            dispatcher.arguments(&self.world, &self.state, rule),
        ))
    }

    fn release_orders(&self) -> Result<()> {
        if let Some((dispatcher, pool)) = self.pool() {
            // SAFETY: it was made for this state, whose tasks are of this world.
            return unsafe { dispatcher.dispatch(pool) };
        }
        let arguments = Release {
            state: self.state.arguments(),
            grid: self.world.grid(),
            tasks: self.world.tasks(self.tuning.dwell),
        };
        // SAFETY: every robot is on the grid, and a site has at least one task.
        unsafe { self.device.launch(self.count(), arguments) }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    /// What the runs share.
    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    /// The live parameters.
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    /// Those queued so far.
    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// The robots of all runs.
    pub fn count(&self) -> u32 {
        self.state.count()
    }

    /// What it has counted.
    pub fn tallies(&self) -> &Tallies {
        &self.tallies
    }

    /// One for each `RunSpec`. Waits for the device.
    pub fn runs(&self) -> Result<Vec<Run>> {
        self.state.runs.to_vec()
    }

    /// Run after run. Waits for the device.
    pub fn robots(&self) -> Result<Vec<Robot>> {
        self.state.robots()
    }

    /// For each run, the greatest age that a task has reached, those that wait included.
    pub fn oldest_tasks(&self) -> Result<Vec<u32>> {
        let (jobs, pool) = (self.state.jobs.to_vec()?, self.state.pool.to_vec()?);
        let oldest = |run: Run| {
            let jobs = &jobs[run.first_robot as usize..][..run.robots as usize];
            let waiting = &pool[run.first_slot as usize..][..run.slots as usize];
            let ages = waiting.iter().map(|task| self.steps - task.revealed_at);
            ages.chain(jobs.iter().map(|job| job.oldest))
                .max()
                .unwrap_or(0)
        };
        Ok(self.runs()?.into_iter().map(oldest).collect())
    }

    /// Takes in the live parameters. With another search, all robots plan afresh.
    pub fn tune(&mut self, params: &Params) -> Result<()> {
        let (site, robots) = (
            self.world.site(),
            self.count() / self.state.runs.len() as u32,
        );
        let tuning = Tuning {
            lookahead: self.tuning.lookahead,
            search: Approach::of(site, robots, params, &Progress::default())?.search,
            ..Tuning::new(params, self.world.turns(), site.grid.cell_size)
        };
        if tuning.search != self.tuning.search {
            let rule = tuning.rule(&self.world);
            let planning =
                Planning::new(&self.device, &self.world, &self.state, &rule, tuning.search)?;
            self.state.cancel_plans()?;
            self.planning = planning;
        }
        self.tuning = tuning;
        Ok(())
    }

    /// Queues a count of every robot of the batch, and returns where it will be.
    pub fn count_fleet(&self) -> Result<&Buffer<FleetStats>> {
        self.stats.fill(0)?;
        let threads = self.count().div_ceil(64);
        let arguments = CountFleet {
            state: self.state.arguments(),
            stats: self.stats.output(),
            threads,
            patience: PATIENCE,
        };
        // SAFETY: it reads only the state.
        unsafe { self.device.launch(threads, arguments) }?;
        if let Some((dispatcher, pool)) = self.pool() {
            // SAFETY: it was made for this state.
            unsafe { dispatcher.count(pool, &self.stats) }?;
        }
        Ok(&self.stats)
    }

    /// Waits for the device.
    pub fn stats(&self) -> Result<FleetStats> {
        Ok(self.count_fleet()?.to_vec()?[0])
    }

    /// Queues the drawing of some robots. `oldest` is the age at the top of the colour scale.
    ///
    /// # Safety
    /// The drawing's robots must exist, and its output must have room for them.
    pub unsafe fn draw(&self, drawing: Drawing<'_>, oldest: f32) -> Result<()> {
        let grid = &self.world.site().grid;
        let arguments = FleetDraw {
            motions: self.state.motions.input(),
            jobs: self.state.jobs.input(),
            drawing,
            cell_size: grid.cell_size as f32,
            top: grid.top as f32,
            oldest,
        };
        // SAFETY: passed on from the caller.
        unsafe { self.device.launch(drawing.count, arguments) }
    }

    /// Queues a copy of the state, into the memory of `spare` if that fits.
    pub fn snapshot(&self, spare: Option<Snapshot>) -> Result<Snapshot> {
        let state = match spare.filter(|spare| self.can_restore(spare)) {
            Some(spare) => spare.state,
            None => self.state.blank()?,
        };
        state.copy_from(&self.state)?;
        Ok(Snapshot {
            world: Arc::downgrade(&self.world),
            steps: self.steps,
            horizon: self.tuning.horizon(),
            search: self.tuning.search,
            state,
        })
    }

    /// Whether a snapshot is of as many robots and runs, with this search, world and stream.
    pub fn can_restore(&self, snapshot: &Snapshot) -> bool {
        snapshot.fits(&self.world, &self.state)
            && (snapshot.horizon, snapshot.search) == (self.tuning.horizon(), self.tuning.search)
            && snapshot.state.runs.device().is_same_stream(&self.device)
    }

    /// Goes back, or forward, to a snapshot. The tallies start again from zero.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        ensure!(self.can_restore(snapshot), "that is another fleet's state");
        self.state.copy_from(&snapshot.state)?;
        self.steps = snapshot.steps;
        self.planning.forget_claims()?;
        self.tallies.clear()
    }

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
        } = self.state.parts()?;
        let (grid, old) = (&site.grid, runs[0]);
        ensure!(
            world.turns() == self.world.turns() && site.problem == self.world.site().problem,
            "the floor was prepared for another kind of fleet"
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
        let has_pool = self.dispatcher.is_some();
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
        let places = robots.iter().map(|robot| robot.motion.place);
        let mut cells: Vec<u32> = places.map(|place| grid.cell(place)).collect();
        let mut usable = vec![false; grid.free.len()];
        for &cell in &site.start_cells {
            usable[cell as usize] = true;
        }
        for &cell in &cells[..kept] {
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
        }
        let parts = Parts {
            steps,
            runs: vec![run],
            orders,
            robots,
            pool,
        };
        let tuning = Tuning {
            search: approach.search,
            ..self.tuning
        };
        Self::from_parts(&self.device, world, tuning, &parts)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // The world may belong to another stream, which would free it without waiting for this one.
        let _ = self.device.synchronize();
    }
}

/// Facing east, as the League's robots start.
fn new_robot(place: u32, run: u16) -> Robot {
    Robot {
        job: Job {
            goal: NO_GOAL,
            goal_place: NO_GOAL,
            ..Job::zeroed()
        },
        course: Course::zeroed(),
        motion: Motion {
            place,
            previous_place: place,
            run,
            ..Motion::zeroed()
        },
    }
}
