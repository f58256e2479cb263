//! Steps any number of independent runs on one world, in the same launches.
//!
//! A run's robots see only their own run's cells, and are told apart by their number within it, so
//! a run in a batch gives the same bits as that run alone.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytemuck::Zeroable;
use swarmfloor_base::params::Params;
use swarmfloor_compute::{Buffer, Device, Footprint};
use swarmfloor_kernels::abi::fleet::{
    Assign, Book, CLAIM_STEP_BITS, Commit, CountFleet, FleetState, FleetStats, Intent, MAX_CHAIN,
    MODULE, Move, Propose, ProposeByWarp, Rank, Robot, Run,
};

use super::params::Tuning;
use super::tallies::Tallies;
use super::world::World;

/// A robot that has come no nearer to its goal for this many steps is reported as stuck.
pub const PATIENCE: u32 = 500;
const WARPS_PER_PROCESSOR: u32 = 64;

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
    tuning: Tuning,
    steps: u32,
    clock: Buffer<u32>,
    /// One for each `RunSpec`.
    pub runs: Buffer<Run>,
    /// Run after run.
    pub robots: Buffer<Robot>,
    /// What it has counted.
    pub tallies: Tallies,
    intents: Buffer<Intent>,
    options: Buffer<u32>,
    reservations: Buffer<u32>,
    claims: Buffer<u64>,
    chains: Buffer<u32>,
    proposals: Buffer<u8>,
    yield_requests: Buffer<u32>,
    stats: Buffer<FleetStats>,
}

impl Engine {
    /// Puts every robot on its start, with its first task.
    pub fn new(
        device: &Device,
        world: Arc<World>,
        specs: &[RunSpec],
        params: &Params,
    ) -> Result<Self> {
        let (mut runs, mut robots) = (Vec::new(), Vec::new());
        for (run, spec) in (0..).zip(specs) {
            let first_robot =
                u32::try_from(robots.len()).context("the batch has too many robots")?;
            runs.push(Run {
                seed: spec.seed,
                tasks_finished: 0,
                first_robot,
                robots: spec.robots,
            });
            let starts = world.site.starts(spec.robots, spec.seed)?;
            robots.extend(
                starts
                    .into_iter()
                    .map(|cell| new_robot(world.site.grid.place(cell), run, 0)),
            );
        }
        let tuning = Tuning::new(params, world.turns, world.site.grid.cell_size);
        let engine = Self::resume(device, world, tuning, &runs, &robots, 0)?;
        engine.assign_goals(0)?;
        Ok(engine)
    }

    /// Carries on from what `runs` and `robots` held after `steps` steps, with tallies of zero.
    pub fn resume(
        device: &Device,
        world: Arc<World>,
        tuning: Tuning,
        runs: &[Run],
        robots: &[Robot],
        steps: u32,
    ) -> Result<Self> {
        device.load(&[&MODULE])?;
        let (count, cells) = (robots.len(), runs.len() * world.site.grid.cells() as usize);
        let words = tuning.rule.options + MAX_CHAIN + 16;
        device.ensure_room(
            count as u32,
            Footprint {
                on_device: u64::from(words) * 4 + size_of::<Robot>() as u64,
                on_host: size_of::<Robot>() as u64,
            },
        )?;
        let engine = Self {
            yield_requests: device.zeros(count, "the robots' plans")?,
            clock: device.upload(&[steps], "the clock")?,
            runs: device.upload(runs, "the runs")?,
            robots: device.upload(robots, "the robots")?,
            tallies: Tallies::new(device, &world.site, runs.len(), count)?,
            intents: device.zeros(count, "the robots' plans")?,
            options: device.zeros(count * tuning.rule.options as usize, "the robots' plans")?,
            reservations: device.zeros(cells * 4, "the cells' reservations")?,
            claims: device.zeros(cells, "the cells' claims")?,
            chains: device.zeros(count * MAX_CHAIN as usize, "the robots' plans")?,
            proposals: device.zeros(count, "the robots' plans")?,
            stats: device.zeros(1, "the stats")?,
            device: device.clone(),
            world,
            tuning,
            steps,
        };
        // SAFETY: `resume` sized the buffers for these robots and this world.
        unsafe {
            device.launch(
                engine.count(),
                Book {
                    state: engine.state(),
                    steps: 0,
                },
            )
        }?;
        Ok(engine)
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
        self.robots.len() as u32
    }

    /// Takes in the live parameters.
    pub fn tune(&mut self, params: &Params) {
        let horizon = self.tuning.rule.horizon;
        self.tuning = Tuning::new(params, self.world.turns, self.world.site.grid.cell_size);
        self.tuning.rule.horizon = horizon;
    }

    fn state(&self) -> FleetState<'_> {
        FleetState {
            count: self.count(),
            rule: self.tuning.rule,
            grid: self.world.grid(),
            clock: self.clock.output(),
            runs: self.runs.output(),
            robots: self.robots.output(),
            intents: self.intents.output(),
            options: self.options.output(),
            reservations: self.reservations.output(),
            claims: self.claims.output(),
            chains: self.chains.output(),
            proposals: self.proposals.output(),
            yield_requests: self.yield_requests.output(),
        }
    }

    fn assign_goals(&self, first: u32) -> Result<()> {
        let (state, tasks) = (self.state(), self.world.tasks(self.tuning.dwell));
        // SAFETY: `resume` sized the buffers for these robots and this world.
        unsafe {
            self.device.launch(
                self.count().saturating_sub(first),
                Assign {
                    state,
                    tasks,
                    first,
                },
            )
        }
    }

    /// Queues one step of every run.
    pub fn step(&mut self) -> Result<()> {
        if self.steps > 0 && self.steps.is_multiple_of(1 << CLAIM_STEP_BITS) {
            self.claims.fill(0)?;
        }
        self.steps = self
            .steps
            .checked_add(1)
            .context("a run can have at most 4,294,967,295 steps")?;
        let (device, count, state) = (&self.device, self.count(), self.state());
        let (heuristic, tasks) = (self.world.heuristic(), self.world.tasks(self.tuning.dwell));
        // SAFETY: `resume` sized the buffers for these robots and this world.
        unsafe {
            device.launch(
                count,
                Rank {
                    state,
                    heuristic,
                    tasks,
                },
            )
        }?;
        for round in 0..self.tuning.rounds {
            self.propose(round)?;
            // SAFETY: as above.
            unsafe { device.launch(count, Commit { state, round }) }?;
        }
        // SAFETY: as above.
        unsafe {
            device.launch(
                count,
                Move {
                    state,
                    heuristic,
                    tasks,
                    tallies: self.tallies.arguments(),
                },
            )
        }?;
        // SAFETY: as above.
        unsafe { device.launch(count, Book { state, steps: 1 }) }
    }

    fn propose(&self, round: u32) -> Result<()> {
        let (count, state, info) = (self.count(), self.state(), self.device.info());
        let Some(warp_size) = info.warp_size else {
            // SAFETY: `resume` sized the buffers for these robots and this world.
            return unsafe { self.device.launch(count, Propose { state, round }) };
        };
        // As few robots to a warp as leave the device no more warps than it can hold a few times over.
        let robots_per_warp = (count / (info.processors * WARPS_PER_PROCESSOR)).clamp(1, 32);
        let threads = count.div_ceil(robots_per_warp) * warp_size;
        // SAFETY: as above.
        unsafe {
            self.device.launch(
                threads,
                ProposeByWarp {
                    state,
                    round,
                    robots_per_warp,
                },
            )
        }
    }

    /// Queues a count of every robot of the batch, and returns where it will be.
    pub fn count_fleet(&self) -> Result<&Buffer<FleetStats>> {
        self.stats.fill(0)?;
        let threads = self.count().div_ceil(64);
        let stats = CountFleet {
            state: self.state(),
            stats: self.stats.output(),
            threads,
            patience: PATIENCE,
        };
        // SAFETY: `resume` sized the buffers for these robots and this world.
        unsafe { self.device.launch(threads, stats) }?;
        Ok(&self.stats)
    }

    /// Waits for the device.
    pub fn stats(&self) -> Result<FleetStats> {
        Ok(self.count_fleet()?.to_vec()?[0])
    }

    /// The one run of this engine, on another world or with another number of robots. Robots keep
    /// their tasks, and those without room to stand move to the nearest cell that has some.
    pub fn rearranged(&self, world: Arc<World>, count: u32) -> Result<Self> {
        let (site, is_same_world) = (&world.site, Arc::ptr_eq(&world, &self.world));
        let grid = &site.grid;
        let run = Run {
            robots: count,
            ..self.runs.to_vec()?[0]
        };
        let mut robots = self.robots.to_vec()?;
        robots.truncate(count as usize);
        let kept = robots.len();
        if kept < count as usize {
            let starts = site.starts(count, run.seed)?;
            robots.extend(
                starts[kept..]
                    .iter()
                    .map(|&cell| new_robot(grid.place(cell), 0, self.steps)),
            );
        }
        // A robot that has been walled in stays where it is, but none is put in such a place.
        let mut cells: Vec<u32> = robots.iter().map(|robot| grid.cell(robot.place)).collect();
        let mut usable = vec![false; grid.free.len()];
        site.start_cells
            .iter()
            .for_each(|&cell| usable[cell as usize] = true);
        cells[..kept]
            .iter()
            .for_each(|&cell| usable[cell as usize] = grid.free[cell as usize]);
        ensure!(
            grid.relocate(&mut cells, |cell| usable[cell as usize]),
            "that would leave {count} robots too little room to stand"
        );
        for (robot, cell) in robots.iter_mut().zip(cells) {
            let place = grid.place(cell);
            *robot = Robot {
                place,
                previous_place: place,
                previous_heading: robot.heading,
                plan: 0,
                ..*robot
            };
            if !is_same_world {
                (robot.hold, robot.advanced_at) = (0, self.steps);
            }
        }
        let engine = Self::resume(
            &self.device,
            world.clone(),
            self.tuning,
            &[run],
            &robots,
            self.steps,
        )?;
        engine.assign_goals(if is_same_world { kept as u32 } else { 0 })?;
        Ok(engine)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // The world may belong to another stream, which would free it without waiting for this one.
        let _ = self.device.synchronize();
    }
}

/// Facing east, as the League's robots start.
fn new_robot(place: u32, run: u32, step: u32) -> Robot {
    Robot {
        place,
        previous_place: place,
        run,
        advanced_at: step,
        ..Robot::zeroed()
    }
}

/// Of where a run's robots are and what they have done; the same in a batch as alone.
pub fn hash_of(robots: &[Robot]) -> u64 {
    let words = robots.iter().map(|robot| {
        [
            robot.place,
            robot.heading.into(),
            robot.goal_place,
            robot.tasks_done,
            robot.age,
        ]
    });
    xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&words.collect::<Vec<_>>()))
}
