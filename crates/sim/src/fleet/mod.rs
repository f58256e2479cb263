//! One run of the fleet's engine, as a `Scene`.

mod logs;
mod open;
mod order_watch;
mod overlays;
mod poses;
mod results;
pub mod rewind;
#[cfg(test)]
mod tests;
mod watch;

use std::any::Any;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Map, Value};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_fleet::engine::{Engine, RunSpec};
use swarmfloor_fleet::grid::column_and_row;
use swarmfloor_fleet::inspect::{Findings, Inspector, Question};
use swarmfloor_fleet::motion::Wish;
use swarmfloor_fleet::operations::{Closure, Operations};
use swarmfloor_fleet::params::{self, FLEET_SIZE};
use swarmfloor_fleet::site::Site;
use swarmfloor_fleet::world::World;
use swarmfloor_fleet::{Approach, hash_of};
use swarmfloor_kernels::abi::common::Drawing;
use swarmfloor_kernels::abi::fleet::{CHARGING, NO_GOAL, Robot, TASKS_ONE_SHOT};
use swarmfloor_map::Floor;
use swarmfloor_map::mapf::MAX_ROBOTS;
use swarmfloor_map::mapf::paths::{PathWriter, Pose};

use super::view::{Colouring, Glyph, Overlay, OverlayKind, Readout, Scale, Space, Stage};
use super::{FloorJob, MustRestart, Scene, SceneKind, Setup, Simulation};
use watch::Watch;

use logs::Logbook;
pub use logs::Logs;
pub use open::open_site;

/// Collision-free robots on a grid.
pub const KIND: SceneKind = SceneKind {
    name: "fleet",
    title: "Fleet",
    summary: "Robots that never collide, and finish tasks that can be counted.",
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
    /// The same, with the orders that were read.
    operations: Operations,
    wish: Wish,
    /// The settings that the present search has no use for.
    ignored: Vec<String>,
    /// The size that `fleet_size` on auto stands for.
    usual_robots: u32,
    watch: Watch,
    paths: Option<PathWriter>,
    logbook: Logbook,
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
    let mut logbook = Logbook::create(&setup.logs)?;
    let site = open_site(setup, progress)?;
    ensure!(
        paths.is_none() || !site.is_timed(),
        "paths are steps on a grid, which timed motion does not have; use --tracks, or set motion=lockstep"
    );
    let operations = Operations {
        orders: site
            .workplace
            .as_ref()
            .and_then(|workplace| workplace.orders.clone()),
        ..setup.operations.clone()
    };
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
    world.notes().for_each(|note| progress.warn(note));
    let mut engine = Engine::new(device, world, &[spec], params)?;
    logbook.begin(&mut engine)?;
    let mut fleet = Fleet {
        device: device.clone(),
        watch: Watch::new(device, &engine)?,
        ignored: approach.ignored_settings(engine.world().site(), params),
        engine,
        first_params: params.clone(),
        usual_robots,
        paths,
        logbook,
        operations,
        wish: open::wish(setup),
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
        let goal = self
            .engine
            .world()
            .goals()
            .get(robot.job.goal as usize)
            .filter(|_| site.problem.is_none())?;
        Some(&site.floor.stations.get(goal.station as usize)?.name)
    }

    /// Waits for the device. `kept` holds the buffers between questions.
    pub fn inspect(&self, kept: &mut Option<Inspector>, question: Question) -> Result<Findings> {
        self.engine.inspect(kept, question)
    }

    /// Those that are in force.
    pub fn closures(&self) -> impl Iterator<Item = &Closure> {
        let closures = self
            .operations
            .closures
            .iter()
            .filter(|_| self.site().is_timed());
        closures.filter(|closure| closure.is_on(&self.first_params, self.seconds))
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
        .filter(|_| !self.site().is_timed())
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

    /// What has been written cannot be taken back.
    fn is_writing(&self) -> bool {
        self.paths.is_some() || self.logbook.is_open()
    }

    fn rearrange(&mut self, world: Arc<World>, robots: u32) -> Result<()> {
        ensure!(
            !self.is_writing(),
            "the fleet and its floor cannot change while its paths or logs are being written"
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
        let end = self.seconds + self.step_seconds();
        self.logbook.step(&mut self.engine, [self.seconds, end])?;
        self.seconds = self.engine.seconds().unwrap_or(end);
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
        let (robots, operations, is_timed) = (
            self.agents(),
            self.operations.clone(),
            self.site().is_timed(),
        );
        let wish = if is_timed { Wish::Timed } else { self.wish };
        Some(Box::new(move |progress| {
            let site = match problem {
                Some(_) => Site::new(floor, problem, &params)?,
                None => Site::suited(floor, &operations, &params, wish)?,
            };
            ensure!(site.is_timed() == is_timed, MustRestart);
            site.lockstep_caveats(&operations, &params)
                .into_iter()
                .for_each(|warning| progress.warn(warning));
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
        let types = site
            .workplace
            .as_ref()
            .map_or(&[][..], |workplace| &workplace.types);
        let radius = types
            .iter()
            .map(|robot| robot.body().diameter / 2.0)
            .reduce(f64::max);
        let outline = |index: usize| {
            Some(
                [types.get(index)?.length, types[index].width]
                    .map(|side| (side / 2.0 / radius.unwrap_or(1.0)) as f32),
            )
        };
        Stage {
            space: Space::Plane { width, height },
            floor: Some(site.floor.clone()),
            unit: "m",
            glyph: radius.map_or(Glyph::Disc, |_| {
                Glyph::Boxes(std::array::from_fn(|index| {
                    outline(index).unwrap_or_default()
                }))
            }),
            agent_radius: radius.unwrap_or(0.45 * site.grid.cell_size) as f32,
            pointable: false,
        }
    }

    fn colourings(&self) -> Vec<Colouring> {
        const STATES: &[&str] = &[
            "To a pick-up",
            "Loaded",
            "Waiting",
            "Dwelling",
            "Parked",
            "Charging",
            "Broken down",
        ];
        let driving = match (&self.site().problem, self.site().is_timed()) {
            (Some(_), _) => &[
                "Driving",
                "On a later errand",
                "Waiting",
                "Dwelling",
                "Parked",
            ],
            (None, true) => STATES,
            (None, false) => &STATES[..CHARGING as usize],
        };
        let high = self.long_task() * self.step_seconds() as f32;
        let mut colourings = vec![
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
        ];
        let battery = Scale::Range {
            low: 0.0,
            high: 100.0,
            unit: "%",
        };
        colourings.extend(self.site().has_batteries().then_some(Colouring {
            name: "Battery",
            scale: battery,
        }));
        colourings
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
        let notes = self
            .held_back()
            .into_iter()
            .chain(self.ignored.clone())
            .chain(self.engine.world().notes().cloned());
        readouts.extend(notes.map(|text| Readout::Alert { text, place: None }));
        Ok(readouts)
    }

    fn finish(&mut self) -> Result<()> {
        let logs = std::mem::take(&mut self.logbook).finish(&self.engine);
        match self.paths.take() {
            Some(paths) => paths.finish(self.tasks_finished()?).and(logs),
            None => logs,
        }
    }

    fn columns(&self) -> &'static [&'static str] {
        self.pose_columns()
    }

    fn device_state(&self) -> Result<crate::DeviceState> {
        self.poses()
    }

    fn state_hash(&self) -> Result<u64> {
        Ok(hash_of(&self.engine.robots()?))
    }

    fn results(&self) -> Result<Map<String, Value>> {
        self.figures()
    }
}
