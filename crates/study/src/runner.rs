//! Spreading runs over a device: on a GPU many to a launch, and on the CPU one to a core.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_fleet::engine::{Engine, RunSpec};
use swarmfloor_fleet::params::BREAKDOWN_EVERY;
use swarmfloor_fleet::timed::OrderCounts;
use swarmfloor_fleet::world::World;
use swarmfloor_fleet::{Search, hash_of, is_locked_in, is_lost, is_stuck};
use swarmfloor_kernels::abi::fleet::{BROKEN, CHARGING, Run};
use swarmfloor_sim::Simulation;

use super::outcome::{Maps, Orders, percentile};
use super::{Folder, Outcome, RunKey, jams};

/// A launch lasts as long as its longest chain of pushes, and other streams fill that time.
const GPU_STREAMS: usize = 4;
/// Enough to fill a GPU, and little enough that an interrupted sweep loses little.
const ROBOTS_PER_BATCH: u64 = 1 << 16;
const MAX_BATCH_RUNS: usize = 1 << 15;
/// Upper estimates of what a run takes, on the device and when it is read back.
const BYTES_PER_CELL: u64 = 64;
const BYTES_PER_ROBOT: u64 = 512;
const TIMED_BYTES_PER_RUN: u64 = 1 << 17;
const TIMED_BYTES_PER_ROBOT: u64 = 1 << 12;
/// How often the backlog is noted after the warm-up.
const BACKLOG_SAMPLES: u64 = 96;
const MAX_BATCH_BYTES: u64 = 1 << 30;
/// How often a GPU is waited for, so that progress is true and cancelling is quick.
const STEPS_PER_WAIT: u32 = 200;

/// Runs that share a world and a search, in order of their variants.
pub(crate) struct Group {
    pub(crate) world: Arc<World>,
    pub(crate) search: Search,
    pub(crate) runs: Vec<RunKey>,
}

pub(crate) struct Runner<'a> {
    device: &'a Device,
    folder: &'a Folder,
    /// Of each variant.
    params: &'a [Params],
    progress: &'a Progress,
    finished: &'a (dyn Fn(Outcome) + Sync),
    runs: usize,
    /// Robot-steps.
    work: u64,
    done: AtomicU64,
    has_failed: AtomicBool,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(
        device: &'a Device,
        folder: &'a Folder,
        params: &'a [Params],
        runs: &[RunKey],
        progress: &'a Progress,
        finished: &'a (dyn Fn(Outcome) + Sync),
    ) -> Self {
        let work = runs
            .iter()
            .map(|run| u64::from(run.agents) * u64::from(folder.manifest.schedule(run.variant)[0]))
            .fold(0, u64::saturating_add);
        Self {
            device,
            folder,
            params,
            progress,
            finished,
            runs: runs.len(),
            work,
            done: 0.into(),
            has_failed: false.into(),
        }
    }

    pub(crate) fn run(&self, groups: &[Group]) -> Result<()> {
        self.progress.stage(format!(
            "Simulating {}",
            super::wording::counted(self.runs, "run")
        ))?;
        let cores = rayon::current_num_threads();
        let all_robots: u64 = groups.iter().map(|group| robots(&group.runs)).sum();
        let cells = u64::from(groups[0].world.site().grid.cells());
        let bytes = |group: &Group, runs: &[RunKey]| {
            let (count, robots) = (runs.len() as u64, robots(runs));
            let search = count * group.search.extra_bytes(cells, robots.div_ceil(count));
            let timed = u64::from(group.world.site().is_timed())
                * (count * TIMED_BYTES_PER_RUN + robots * TIMED_BYTES_PER_ROBOT);
            count * cells * BYTES_PER_CELL + robots * BYTES_PER_ROBOT + search + timed
        };
        let room = self.device.free_bytes()? / 2;
        let (workers, max_robots) = match self.device.is_gpu() {
            true => (
                GPU_STREAMS + groups.len() - 1,
                all_robots
                    .div_ceil(GPU_STREAMS as u64)
                    .min(ROBOTS_PER_BATCH),
            ),
            false => (cores, 1),
        };
        let max_bytes = MAX_BATCH_BYTES.min(room / workers as u64);
        let is_full = |group: &Group, batch: &[RunKey]| {
            robots(batch) >= max_robots
                || bytes(group, batch) >= max_bytes
                || batch.len() >= MAX_BATCH_RUNS
// A run with breakdowns has routes of its own.
|| self.params[batch[0].variant].number(&BREAKDOWN_EVERY) > 0.0
        };
        let batches: Vec<_> = groups
            .iter()
            .flat_map(|group| {
                batches(&group.runs, |batch| is_full(group, batch))
                    .into_iter()
                    .map(move |batch| (group, batch))
            })
            .collect();
        let largest = batches
            .iter()
            .map(|(group, batch)| bytes(group, batch))
            .max()
            .unwrap_or(1);
        let workers = workers
            .min(batches.len())
            .min((room / largest) as usize)
            .max(1);

        let (sender, queue) = crossbeam_channel::unbounded();
        batches.into_iter().for_each(|batch| _ = sender.send(batch));
        let work = || {
            let device = self.device.fork()?;
            // In a pool of its own, a run's launches never wait for another's.
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(cores.div_ceil(workers))
                .build()?;
            let mut batches = queue
                .try_iter()
                .take_while(|_| !self.has_failed.load(Relaxed));
            batches.try_for_each(|(group, batch)| {
                pool.install(|| self.run_batch(&device, &group.world, batch))
            })
        };
        thread::scope(|scope| {
            let spawn =
                |_| scope.spawn(|| work().inspect_err(|_| self.has_failed.store(true, Relaxed)));
            let threads: Vec<_> = (0..workers).map(spawn).collect();
            threads.into_iter().try_for_each(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|_| Err(anyhow!("a run stopped on a bug")))
            })
        })
    }

    fn run_batch(&self, device: &Device, world: &Arc<World>, batch: &[RunKey]) -> Result<()> {
        let manifest = &self.folder.manifest;
        let specs: Vec<_> = batch
            .iter()
            .map(|run| RunSpec {
                robots: run.agents,
                seed: run.seed,
            })
            .collect();
        let mut engine = Engine::new(
            device,
            world.clone(),
            &specs,
            &self.params[batch[0].variant],
        )?;
        let [steps, warm_up] = manifest.schedule(batch[0].variant);
        let parts = if world.site().has_orders() {
            BACKLOG_SAMPLES
        } else {
            2
        };
        let (mut runs, mut orders) = (Vec::new(), Vec::new());
        for part in 0..=parts {
            let end = warm_up + (u64::from(steps - warm_up) * part / parts) as u32;
            runs.push(self.step_to(device, &mut engine, end)?);
            orders.push(engine.order_counts()?);
            if part == 0 {
                engine.tallies().clear()?;
            }
        }
        self.save(
            &engine,
            batch,
            [0, parts / 2, parts].map(|part| &runs[part as usize][..]),
            &orders,
        )
    }

    fn step_to(&self, device: &Device, engine: &mut Engine, end: u32) -> Result<Vec<Run>> {
        while engine.steps() < end {
            let steps = (end - engine.steps()).min(Simulation::STEPS_PER_BATCH as u32);
            (0..steps).try_for_each(|_| engine.step())?;
            device.flush()?;
            if engine.steps() % STEPS_PER_WAIT < steps {
                device.synchronize()?;
            }
            let work = u64::from(steps) * u64::from(engine.count());
            self.progress
                .advance(self.done.fetch_add(work, Relaxed) + work, self.work)?;
        }
        engine.runs()
    }

    fn save(
        &self,
        engine: &Engine,
        batch: &[RunKey],
        [warm, midway, end]: [&[Run]; 3],
        orders: &[Vec<OrderCounts>],
    ) -> Result<()> {
        let (robots, tallies) = (engine.robots()?, engine.tallies());
        let (activity, cells) = (tallies.activity.to_vec()?, tallies.cells.to_vec()?);
        let (stations, task_times) = (tallies.stations.to_vec()?, tallies.task_times.to_vec()?);
        let lifts = tallies.lifts.to_vec()?;
        let (oldest_tasks, open) = (engine.oldest_tasks()?, engine.open_orders()?);
        let (steps, grid_width) = (engine.steps(), engine.world().site().grid.width);
        batch.par_iter().enumerate().try_for_each(|(index, &key)| {
            let [cells, stations, task_times] = [&cells, &stations, &task_times].map(|all| {
                let len = all.len() / batch.len();
                &all[index * len..][..len]
            });
            let ids =
                end[index].first_robot as usize..(end[index].first_robot + key.agents) as usize;
            let own = &robots[ids.clone()];
            let [warm, midway, end] = [warm, midway, end].map(|runs| runs[index].tasks_finished);
            let lost = own.iter().filter(|robot| is_lost(robot));
            let stuck = own.iter().filter(|robot| is_stuck(robot, steps));
            let ground = &self.folder.manifest.variants[key.variant].ground;
            let maps = Maps::of(cells, grid_width, ground);
            let spent = |kind: usize| sum(&activity[kind * robots.len()..][ids.clone()]);
            let orders = open.get(index).map(|open| {
                let (first, last) = (orders[0][index], orders[orders.len() - 1][index]);
                Orders {
                    released: last.released - first.released,
                    late: last.late - first.late + open.overdue,
                    is_beyond_range: last.is_beyond_range,
                    flat_batteries: last.flat_batteries,
                    lead_time_sum: last.lead_time_sum - first.lead_time_sum,
                    lead_time_p95: open
                        .lead_time_p95
                        .map(|seconds| (seconds * 1000.0).round() as u64),
                    backlog: orders
                        .iter()
                        .map(|runs| runs[index].released - runs[index].finished)
                        .collect(),
                }
            });
            let outcome = Outcome {
                orders,
                downtime: [CHARGING, BROKEN].map(|kind| spent(kind as usize)),
                key,
                tasks_finished: end,
                oldest_task: oldest_tasks[index],
                stuck: stuck.count() as u32,
                locked_in: own.iter().filter(|robot| is_locked_in(robot)).count() as u32,
                unreachable: lost.count() as u32,
                state_hash: format!("{:016x}", hash_of(own)),
                steady_tasks: [midway - warm, end - midway],
                task_steps: percentile(task_times, 50)
                    .zip(percentile(task_times, 95))
                    .map(Into::into),
                activity: std::array::from_fn(spent),
                station_steps: stations.chunks(2).map(sum).collect(),
                lifts: lifts
                    .iter()
                    .skip(index * lifts.len() / batch.len())
                    .take(lifts.len() / batch.len())
                    .map(|it| [it.busy_steps, it.riders])
                    .collect(),
                station_waiting: jams::waiting_at_stations(ground, &maps),
            };
            self.folder.save(&outcome, &maps)?;
            (self.finished)(outcome);
            Ok(())
        })
    }
}

fn sum(counts: &[u32]) -> u64 {
    counts.iter().copied().map(u64::from).sum()
}

fn robots(runs: &[RunKey]) -> u64 {
    runs.iter().map(|run| u64::from(run.agents)).sum()
}

/// Cuts runs into batches of one variant, each as short as makes it full.
fn batches(runs: &[RunKey], is_full: impl Fn(&[RunKey]) -> bool) -> Vec<&[RunKey]> {
    let mut batches = Vec::new();
    for mut rest in runs.chunk_by(|a, b| a.variant == b.variant) {
        while !rest.is_empty() {
            let len = (1..rest.len())
                .find(|&len| is_full(&rest[..len]))
                .unwrap_or(rest.len());
            batches.extend(rest.split_off(..len));
        }
    }
    batches
}
