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
use swarmfloor_kernels::abi::fleet_timed::DrawTimed;
use swarmfloor_kernels::abi::fleet_work::{DEMAND_ENDLESS, ReleaseOrders};

use super::effort::Approach;
use super::params::Tuning;
use super::planning::Planning;
use super::pool::Dispatcher;
use super::state::{Parts, Snapshot, State};
use super::tallies::Tallies;
use super::timed::Timing;
use super::timed::state::TimedParts;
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
    pub(crate) device: Device,
    pub(crate) world: Arc<World>,
    pub(crate) tuning: Tuning,
    pub(crate) steps: u32,
    pub(crate) state: State,
    pub(crate) planning: Planning,
    /// If the problem has a pool.
    dispatcher: Option<Dispatcher>,
    pub(crate) tallies: Tallies,
    /// Under timed motion.
    pub(crate) timing: Option<Timing>,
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
            ..Tuning::new(params, site, world.turns())
        };
        if site.is_timed() {
            device.ensure_room(
                parts.robots.len() as u32,
                Footprint {
                    on_device: TimedParts::BYTES_PER_ROBOT as u64,
                    on_host: TimedParts::BYTES_PER_ROBOT as u64,
                },
            )?;
        }
        parts.timed = TimedParts::at_rest(&world, &parts.runs, &mut parts.robots);
        Self::from_parts(device, world, tuning, &parts, Some(params))
    }

    /// The parts must be in step with each other and with the world. Robots with no job get one.
    /// Timed motion needs the parameters.
    pub(crate) fn from_parts(
        device: &Device,
        world: Arc<World>,
        tuning: Tuning,
        parts: &Parts,
        params: Option<&Params>,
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
        let timing = match params.zip(parts.timed.as_ref()) {
            Some((params, timed)) => Timing::new(
                device,
                &world,
                params,
                [parts.runs[0].seed, timed.now[0]],
                &state,
            )?,
            None => None,
        };
        ensure!(
            parts.runs.len() == 1 || !timing.as_ref().is_some_and(Timing::has_breakdowns),
            "a run with breakdowns has routes of its own, so it cannot share a batch"
        );
        let engine = Self {
            timing,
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
        engine.give_first_tasks()?;
        Ok(engine)
    }

    fn give_first_tasks(&self) -> Result<()> {
        if let Some(works) = self.works() {
            let runs = self.state.runs.len() as u32;
            if works.rule.demand == DEMAND_ENDLESS {
                return Ok(());
            }
            // SAFETY: the state and the tables were made for this world and these runs.
            return unsafe { self.device.launch(runs, ReleaseOrders { works }) };
        }
        if self.dispatcher.is_none() {
            self.release_orders()?;
            let (state, tasks) = (self.state.arguments(), self.world.tasks(self.tuning.dwell));
            // SAFETY: each robot's waiting order was just drawn from these tasks.
            unsafe { self.device.launch(self.count(), Employ { state, tasks }) }?;
        }
        self.replenish()
    }

    /// Queues one step of every run. It waits for the device only where a robot breaks down or is
    /// mended, or a closure begins or ends.
    pub fn step(&mut self) -> Result<()> {
        self.step_with(&[])
    }

    pub(crate) fn step_with(&mut self, sample_times: &[f64]) -> Result<()> {
        let next = self.steps.checked_add(1);
        let next = next.context("a run can have at most 4,294,967,295 steps")?;
        self.disrupt()?;
        if let Some((works, timing)) = self.works().zip(self.timing.as_ref()) {
            self.queue_timed_step(works, timing, sample_times)?;
        } else {
            self.plan()?;
            self.execute()?;
            self.dispatch()?;
            self.replenish()?;
        }
        if let Some(timing) = &mut self.timing {
            timing.now += u64::from(timing.live.pace.step_time);
        }
        self.steps = next;
        Ok(())
    }

    /// The world whose routes robots follow now.
    pub(crate) fn routes(&self) -> &World {
        let detours = self
            .timing
            .as_ref()
            .and_then(|timing| timing.detours.as_ref());
        detours.map_or(&self.world, |(_, world)| world)
    }

    pub(crate) fn plan(&self) -> Result<()> {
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

    pub(crate) fn execute(&self) -> Result<()> {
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

    /// Sees that there is a task for each robot to take next.
    fn replenish(&self) -> Result<()> {
        match self.pool() {
            // SAFETY: it was made for this state, whose tasks are of this world.
            Some((dispatcher, pool)) => unsafe { dispatcher.dispatch(pool) },
            None => self.release_orders(),
        }
    }

    fn release_orders(&self) -> Result<()> {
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
            ..Tuning::new(params, site, self.world.turns())
        };
        if tuning.search != self.tuning.search {
            let rule = tuning.rule(&self.world);
            let planning =
                Planning::new(&self.device, &self.world, &self.state, &rule, tuning.search)?;
            self.state.cancel_plans()?;
            self.planning = planning;
        }
        if let Some(timing) = &mut self.timing {
            timing.tune(&self.device, &self.world, params)?;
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
        if let Some(drives) = self.drives() {
            let arguments = DrawTimed {
                state: self.state.arguments(),
                drives: drives.input(),
                drawing,
                oldest,
            };
            // SAFETY: passed on from the caller.
            return unsafe { self.device.launch(drawing.count, arguments) };
        }
        let grid = &self.world.site().grid;
        let arguments = FleetDraw {
            motions: self.state.motions.input(),
            jobs: self.state.jobs.input(),
            drawing,
            cell_size: grid.cell_size as f32,
            left: grid.left as f32,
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
            now: self.timing.as_ref().map_or(0, |timing| timing.now),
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
        if let Some(timing) = &mut self.timing {
            timing.set_clock(snapshot.now, self.state.count());
        }
        self.planning.forget_claims()?;
        self.tallies.clear()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // The world may belong to another stream, which would free it without waiting for this one.
        let _ = self.device.synchronize();
    }
}

/// Facing east, as the League's robots start.
pub(crate) fn new_robot(place: u32, run: u16) -> Robot {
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
