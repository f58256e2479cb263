//! One run of the fleet's engine, as a `Scene`.

mod open;
mod overlays;
pub mod rewind;
#[cfg(test)]
mod tests;
mod watch;

use std::any::Any;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Map, Value, json};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_fleet::engine::{Engine, RunSpec};
use swarmfloor_fleet::grid::column_and_row;
use swarmfloor_fleet::inspect::{Findings, Inspector, Question};
use swarmfloor_fleet::params::{self, FLEET_SIZE};
use swarmfloor_fleet::site::Site;
use swarmfloor_fleet::world::World;
use swarmfloor_fleet::{Approach, hash_of, troubles};
use swarmfloor_kernels::abi::common::Drawing;
use swarmfloor_kernels::abi::fleet::{NO_GOAL, Robot, TASKS_ONE_SHOT, WAITING};
use swarmfloor_map::Floor;
use swarmfloor_map::mapf::MAX_ROBOTS;
use swarmfloor_map::mapf::paths::{PathWriter, Pose};

use super::view::{Colouring, Glyph, Overlay, OverlayKind, Readout, Scale, Space, Stage};
use super::{FloorJob, Scene, SceneKind, Setup, Simulation};
use watch::Watch;

pub use open::open_site;

/// Collision-free robots on a grid.
pub const KIND: SceneKind = SceneKind {
    name: "fleet",
    title: "Fleet",
    summary: "Robots on a grid that never collide, and finish tasks that can be counted.",
    params: params::PARAMS,
    uses_floor: true,
    max_agents: MAX_ROBOTS,
    state_columns: &[],
    build,
};

/// A running fleet.
pub struct Fleet {
    device: Device,
    engine: Engine,
    /// As they were at the start, which is how the world was built.
    first_params: Params,
    /// The settings that the present search has no use for.
    ignored: Vec<String>,
    /// The size that `fleet_size` on auto stands for.
    usual_robots: u32,
    watch: Watch,
    paths: Option<PathWriter>,
    is_all_home: bool,
    /// Simulated time, added up step by step, since a live change of speed changes a step's length.
    seconds: f64,
}

fn build(device: &Device, setup: &Setup, progress: &Progress) -> Result<Box<dyn Scene>> {
    let params = &setup.params;
    let turns = params.flag(&params::TURNS);
    let mut paths = setup
        .paths
        .as_deref()
        .map(|path| PathWriter::create(path, turns))
        .transpose()?;
    let site = open_site(setup, progress)?;
    let usual_robots = setup.agents.unwrap_or_else(|| site.usual_robots());
    let spec = RunSpec {
        robots: fleet_size(params).unwrap_or(usual_robots),
        seed: setup.seed,
    };
    site.ensure_room(spec.robots)?;
    if let Some((paths, problem)) = paths.as_mut().zip(site.problem.as_ref()) {
        paths.follow_pool(problem, spec.robots);
    }
    let approach = Approach::of(&site, spec.robots, params, progress)?;
    let world = Arc::new(World::new(device, site.into(), approach, params, progress)?);
    let engine = Engine::new(device, world, &[spec], params)?;
    let mut fleet = Fleet {
        device: device.clone(),
        watch: Watch::new(device, &engine)?,
        ignored: approach.ignored_settings(engine.world().site(), params),
        engine,
        first_params: params.clone(),
        usual_robots,
        paths,
        is_all_home: false,
        seconds: 0.0,
    };
    for warning in fleet.held_back().iter().chain(&fleet.ignored) {
        progress.warn(warning);
    }
    if let Some((warning, _)) = &fleet.watch.impasse {
        progress.warn(warning.clone());
    }
    fleet.look_at_robots()?;
    Ok(Box::new(fleet))
}

fn fleet_size(params: &Params) -> Option<u32> {
    Some(params.integer(&FLEET_SIZE) as u32).filter(|&robots| robots > 0)
}

impl Fleet {
    /// The simulation's scene, if that is a fleet.
    pub fn of(simulation: &Simulation) -> Option<&Self> {
        (&*simulation.scene as &dyn Any).downcast_ref()
    }

    /// The name of the station that a robot is headed for.
    pub fn station_of(&self, robot: &Robot) -> Option<&str> {
        let site = self.site();
        let goal = site
            .goals
            .get(robot.job.goal as usize)
            .filter(|_| site.problem.is_none())?;
        Some(&site.floor.stations[goal.station as usize].name)
    }

    /// Waits for the device. `kept` holds the buffers between questions.
    pub fn inspect(&self, kept: &mut Option<Inspector>, question: Question) -> Result<Findings> {
        self.engine.inspect(kept, question)
    }

    /// What it runs on.
    pub fn site(&self) -> &Site {
        self.engine.world().site()
    }

    fn held_back(&self) -> Option<String> {
        let tuning = self.engine.tuning();
        params::held_back(
            tuning.speed,
            self.site().grid.cell_size,
            tuning.step_seconds,
        )
    }

    /// Waits for the device, but only to write paths or to end a one-shot problem on the right step.
    fn look_at_robots(&mut self) -> Result<()> {
        if let Some(paths) = &mut self.paths {
            paths.push(&self.engine.robots()?.iter().map(pose).collect::<Vec<_>>())?;
        }
        self.is_all_home =
            self.site().task_source() == TASKS_ONE_SHOT && self.engine.stats()?.away == 0;
        Ok(())
    }

    fn rearrange(&mut self, world: Arc<World>, robots: u32) -> Result<()> {
        ensure!(
            self.paths.is_none(),
            "the fleet and its floor cannot change while paths are being written"
        );
        let engine = self.engine.rearranged(world, robots)?;
        self.watch.carry_on_with(&engine)?;
        self.engine = engine;
        self.look_at_robots()
    }

    /// In a one-shot problem, the robots that are home. Waits for the device.
    fn tasks_finished(&self) -> Result<u64> {
        let stats = self.engine.stats()?;
        Ok(match self.site().task_source() {
            TASKS_ONE_SHOT => (self.agents() - stats.away).into(),
            _ => stats.tasks_finished,
        })
    }

    /// Steps; a few crossings of the floor.
    fn long_task(&self) -> f32 {
        2.0 * (self.site().grid.width + self.site().grid.height) as f32
    }
}

fn pose(robot: &Robot) -> Pose {
    Pose {
        at: column_and_row(robot.motion.place),
        heading: robot.motion.heading,
        goal: column_and_row(robot.job.goal_place),
        progress: [robot.job.order.number, robot.job.errand.into()],
        task: (robot.job.goal != NO_GOAL).then_some(robot.job.order.stops[1]),
    }
}

impl Scene for Fleet {
    fn agents(&self) -> u32 {
        self.engine.count()
    }

    fn step_seconds(&self) -> f64 {
        self.engine.tuning().step_seconds
    }

    fn step(&mut self) -> Result<()> {
        self.engine.step()?;
        self.seconds += self.step_seconds();
        self.look_at_robots()
    }

    fn is_finished(&self) -> bool {
        self.is_all_home
    }

    fn tune(&mut self, params: &Params) -> Result<()> {
        let robots = fleet_size(params).unwrap_or(self.usual_robots);
        if robots != self.agents() {
            self.rearrange(self.engine.world().clone(), robots)?;
        }
        self.engine.tune(params)?;
        let approach = Approach::of(self.site(), robots, params, &Progress::default())?;
        self.ignored = approach.ignored_settings(self.site(), params);
        Ok(())
    }

    fn floor_job(&self, floor: Arc<Floor>) -> Option<FloorJob> {
        let (device, params, problem) = (
            self.device.clone(),
            self.first_params.clone(),
            self.site().problem.clone(),
        );
        let robots = self.agents();
        Some(Box::new(move |progress| {
            let site = Site::new(floor, problem, &params)?;
            let approach = Approach::of(&site, robots, &params, progress)?;
            Ok(Box::new(World::new(
                &device.fork()?,
                site.into(),
                approach,
                &params,
                progress,
            )?))
        }))
    }

    fn adopt_floor(&mut self, prepared: Box<dyn Any + Send>) -> Result<()> {
        let world = prepared
            .downcast::<World>()
            .map_err(|_| anyhow!("the floor was prepared for another scene"))?;
        let own = self.engine.world();
        ensure!(
            (
                world.turns(),
                world.site().grid.cell_size,
                world.site().task_source()
            ) == (
                own.turns(),
                own.site().grid.cell_size,
                own.site().task_source()
            ),
            "the floor was prepared for another kind of fleet"
        );
        self.rearrange(Arc::from(world), self.agents())
    }

    fn stage(&self) -> Stage {
        let site = self.site();
        let [width, height] = site.floor.size().map(|side| side as f32);
        Stage {
            space: Space::Plane { width, height },
            floor: Some(site.floor.clone()),
            unit: "m",
            glyph: Glyph::Disc,
            agent_radius: 0.45 * site.grid.cell_size as f32,
            pointable: false,
        }
    }

    fn colourings(&self) -> Vec<Colouring> {
        let driving = if self.site().problem.is_some() {
            &[
                "Driving",
                "On a later errand",
                "Waiting",
                "Dwelling",
                "Parked",
            ]
        } else {
            &["To a pick-up", "Loaded", "Waiting", "Dwelling", "Parked"]
        };
        let high = self.long_task() * self.step_seconds() as f32;
        vec![
            Colouring {
                name: "State",
                scale: Scale::Categories(driving),
            },
            Colouring {
                name: "Task age",
                scale: Scale::Range {
                    low: 0.0,
                    high,
                    unit: "s",
                },
            },
        ]
    }

    unsafe fn draw(&self, drawing: Drawing<'_>) -> Result<()> {
        // SAFETY: the caller vouches for the drawing.
        unsafe { self.engine.draw(drawing, self.long_task()) }
    }

    fn overlays(&self) -> &'static [OverlayKind] {
        overlays::OVERLAYS
    }

    fn overlay(&mut self, index: usize) -> Result<Option<Arc<Overlay>>> {
        self.watch.overlay(&self.device, &self.engine, index)
    }

    fn readouts(&mut self) -> Result<Vec<Readout>> {
        let mut readouts = self.watch.readouts(&self.engine, self.seconds)?;
        let notes = self.held_back().into_iter().chain(self.ignored.clone());
        readouts.extend(notes.map(|text| Readout::Alert { text, place: None }));
        Ok(readouts)
    }

    fn finish(&mut self) -> Result<()> {
        match self.paths.take() {
            Some(paths) => paths.finish(self.tasks_finished()?),
            None => Ok(()),
        }
    }

    fn state_hash(&self) -> Result<u64> {
        Ok(hash_of(&self.engine.robots()?))
    }

    fn results(&self) -> Result<Map<String, Value>> {
        let stats = self.engine.stats()?;
        let one_shot = self.site().task_source() == TASKS_ONE_SHOT;
        let finished = self.tasks_finished()?;
        let throughput = finished as f64 / f64::from(stats.step.max(1));
        let mut results = vec![
            ("tasks_finished", json!(finished)),
            ("throughput", json!(throughput)),
            ("oldest_task", json!(stats.oldest_ever)),
        ];
        if one_shot {
            let robots = self.engine.robots()?;
            let costs = robots.iter().map(|robot| u64::from(robot.job.home_since));
            results.extend([
                ("sum_of_costs", json!(costs.clone().sum::<u64>())),
                (
                    "makespan",
                    json!(costs.max().unwrap_or(0).min(stats.step.into())),
                ),
                ("not_at_goal", json!(stats.away)),
            ]);
        } else {
            results.push((
                "tasks_per_hour",
                json!(finished as f64 * 3600.0 / self.seconds.max(f64::MIN_POSITIVE)),
            ));
        }
        let activity = self.engine.tallies().activity.to_vec()?;
        let sum = |steps: &[u32]| steps.iter().copied().map(u64::from).sum::<u64>() as f64;
        let waiting = activity
            .chunks(self.agents() as usize)
            .nth(WAITING as usize);
        results.extend([
            (
                "share_waiting",
                json!(waiting.map_or(0.0, sum) / sum(&activity).max(1.0)),
            ),
            ("effort", json!(self.engine.tuning().search.effort())),
            ("lane_cost", json!(self.engine.world().lane_cost())),
            ("step_seconds", json!(self.step_seconds())),
            ("table_bytes", json!(self.engine.world().table_bytes())),
            ("unreachable", json!(stats.lost)),
            ("stuck", json!(stats.stuck)),
        ]);
        let troubles: Vec<_> = troubles(self.site(), &stats)
            .into_iter()
            .chain(self.watch.impasse.clone())
            .map(|(text, _)| text)
            .collect();
        if !troubles.is_empty() {
            results.push(("warning", json!(troubles.join(". "))));
        }
        Ok(results
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect())
    }
}
