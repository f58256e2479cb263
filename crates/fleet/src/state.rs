//! All that one step hands to the next, layer by layer.

use std::sync::{Arc, Weak};

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet::{Course, FleetState, Job, Motion, Order, Robot, Run};
use swarmfloor_kernels::abi::fleet_pool::{Holding, PoolTask};

use super::effort::Search;
use super::pool::PoolContents;
use super::timed::state::{TimedParts, TimedState};
use super::world::World;

/// Robots are listed run after run.
pub(crate) struct State {
    clock: Buffer<u32>,
    pub(crate) runs: Buffer<Run>,
    /// Demand's.
    orders: Buffer<Order>,
    pub(crate) pool: Buffer<PoolTask>,
    /// Dispatch's.
    pub(crate) jobs: Buffer<Job>,
    pub(crate) holdings: Buffer<Holding>,
    /// Planning's.
    pub(crate) courses: Buffer<Course>,
    /// Execution's.
    pub(crate) motions: Buffer<Motion>,
    /// Every layer's, under timed motion.
    pub(crate) timed: Option<TimedState>,
}

/// A `State`, on the host.
#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) steps: u32,
    pub(crate) runs: Vec<Run>,
    pub(crate) orders: Vec<Order>,
    pub(crate) robots: Vec<Robot>,
    /// Empty unless the problem has a pool.
    pub(crate) pool: PoolContents,
    pub(crate) timed: Option<TimedParts>,
}

/// A copy of an engine's whole state, on its device. Restoring it gives the same steps again.
pub struct Snapshot {
    pub(crate) world: Weak<World>,
    pub(crate) steps: u32,
    /// In milliseconds, under timed motion.
    pub(crate) now: u64,
    pub(crate) horizon: u32,
    pub(crate) search: Search,
    pub(crate) state: State,
}

impl State {
    pub(crate) const BYTES_PER_ROBOT: usize = size_of::<Order>() + size_of::<Robot>();

    pub(crate) fn new(device: &Device, parts: &Parts) -> Result<Self> {
        let Parts {
            steps,
            runs,
            orders,
            robots,
            pool,
            timed,
        } = parts;
        fn part<T>(robots: &[Robot], of: fn(&Robot) -> T) -> Vec<T> {
            robots.iter().map(of).collect()
        }
        assert_eq!(orders.len(), robots.len());
        let what = "the robots";
        Ok(Self {
            timed: timed
                .as_ref()
                .map(|parts| TimedState::new(device, parts))
                .transpose()?,
            clock: device.upload(&[*steps], what)?,
            pool: device.upload(&pool.tasks, what)?,
            holdings: device.upload(&pool.holdings, what)?,
            runs: device.upload(runs, what)?,
            orders: device.upload(orders, what)?,
            jobs: device.upload(&part(robots, |robot| robot.job), what)?,
            courses: device.upload(&part(robots, |robot| robot.course), what)?,
            motions: device.upload(&part(robots, |robot| robot.motion), what)?,
        })
    }

    /// Room for a copy.
    pub(crate) fn blank(&self) -> Result<Self> {
        let (device, count, what) = (self.clock.device(), self.motions.len(), "the history");
        Ok(Self {
            timed: self.timed.as_ref().map(TimedState::blank).transpose()?,
            clock: device.zeros(1, what)?,
            runs: device.zeros(self.runs.len(), what)?,
            orders: device.zeros(count, what)?,
            pool: device.zeros(self.pool.len(), what)?,
            holdings: device.zeros(self.holdings.len(), what)?,
            jobs: device.zeros(count, what)?,
            courses: device.zeros(count, what)?,
            motions: device.zeros(count, what)?,
        })
    }

    pub(crate) fn copy_from(&self, other: &Self) -> Result<()> {
        if let Some((own, other)) = self.timed.as_ref().zip(other.timed.as_ref()) {
            own.copy_from(other)?;
        }
        self.clock.copy_from(&other.clock)?;
        self.runs.copy_from(&other.runs)?;
        self.orders.copy_from(&other.orders)?;
        self.pool.copy_from(&other.pool)?;
        self.holdings.copy_from(&other.holdings)?;
        self.jobs.copy_from(&other.jobs)?;
        self.courses.copy_from(&other.courses)?;
        self.motions.copy_from(&other.motions)
    }

    pub(crate) fn count(&self) -> u32 {
        self.motions.len() as u32
    }

    pub(crate) fn parts(&self) -> Result<Parts> {
        Ok(Parts {
            timed: self.timed.as_ref().map(TimedState::parts).transpose()?,
            steps: self.clock.to_vec()?[0],
            runs: self.runs.to_vec()?,
            orders: self.orders.to_vec()?,
            robots: self.robots()?,
            pool: PoolContents {
                tasks: self.pool.to_vec()?,
                holdings: self.holdings.to_vec()?,
            },
        })
    }

    /// All robots standing still is a legal plan for any search.
    pub(crate) fn cancel_plans(&self) -> Result<()> {
        let mut courses = self.courses.to_vec()?;
        for course in &mut courses {
            (course.plan, course.pinned, course.guarded) = (0, 0, 0);
        }
        self.courses.write(0, &courses)
    }

    pub(crate) fn robots(&self) -> Result<Vec<Robot>> {
        let parts = self.jobs.to_vec()?.into_iter().zip(self.courses.to_vec()?);
        let robots = parts.zip(self.motions.to_vec()?);
        let robot = |((job, course), motion)| Robot {
            job,
            course,
            motion,
        };
        Ok(robots.map(robot).collect())
    }

    pub(crate) fn arguments(&self) -> FleetState<'_> {
        FleetState {
            count: self.count(),
            clock: self.clock.output(),
            runs: self.runs.output(),
            orders: self.orders.output(),
            jobs: self.jobs.output(),
            courses: self.courses.output(),
            motions: self.motions.output(),
        }
    }
}

impl Snapshot {
    /// What it takes on the device.
    pub fn bytes(&self) -> usize {
        self.state.motions.len() * State::BYTES_PER_ROBOT
            + self.state.pool.len() * size_of::<PoolTask>()
            + self.state.holdings.len() * size_of::<Holding>()
            + self.state.timed.as_ref().map_or(0, TimedState::bytes)
    }

    pub(crate) fn fits(&self, world: &Arc<World>, state: &State) -> bool {
        let shape = |state: &State| (state.runs.len(), state.count(), state.pool.len());
        self.world.as_ptr() == Arc::as_ptr(world) && shape(&self.state) == shape(state)
    }
}

/// Of where a run's robots are and what they have done; the same in a batch as alone.
pub fn hash_of(robots: &[Robot]) -> u64 {
    let words = robots.iter().map(|Robot { job, motion, .. }| {
        [
            motion.place,
            motion.heading.into(),
            job.goal_place,
            job.order.number,
            job.age,
        ]
    });
    xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&words.collect::<Vec<_>>()))
}
