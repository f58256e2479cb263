//! The running scene, and whatever is being prepared to change or replace it.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use swarmfloor_base::params::{Params, Value};
use swarmfloor_base::progress::Status;
use swarmfloor_compute::Device;
use swarmfloor_map::{self as map, Floor};
use swarmfloor_scenario::{Change, Floors, History, Layout};
use swarmfloor_sim::{MustRestart, SceneKind, Setup, Simulation, Source, nbody};

use super::editing::Editing;
use crate::app::options;
use crate::job::Job;
use crate::ui::widgets;

const NO_FLOOR: &str = "this scene's floor cannot be changed";

pub struct Session {
    pub simulation: Simulation,
    /// Counts the scenes that have started.
    pub run: u64,
    job: Option<Job<Prepared>>,
    /// What the job is starting, with the live parameters that were set since.
    starting: Option<Setup>,
    /// What to start when the job has given way.
    next: Option<Setup>,
    editing: Editing,
    /// An edited floor that the scene has yet to be routed on.
    edited: Option<Arc<Floor>>,
    /// How each scene was left, the latest last.
    left: Vec<Setup>,
    warnings: Vec<String>,
    /// A new drawing that was read, but that no scene could start on.
    pub to_import: Option<Setup>,
}

enum Prepared {
    Simulation(Box<Simulation>),
    Edited(Arc<Floor>, Floors),
    Routed(Box<dyn Any + Send>),
}

impl Session {
    pub fn new(simulation: Simulation, warnings: Vec<String>) -> Self {
        Self {
            editing: Editing::new(simulation.setup()),
            simulation,
            run: 1,
            job: None,
            starting: None,
            next: None,
            edited: None,
            left: Vec::new(),
            warnings,
            to_import: None,
        }
    }

    /// Waits for the job to give way, so that the process does not end inside a driver call.
    pub fn close(self) -> Simulation {
        if let Some(job) = self.job {
            job.abandon();
        }
        self.simulation
    }

    /// The setup that is running, or the one that soon will be.
    pub fn latest(&self) -> &Setup {
        let coming = self.next.as_ref().or(self.starting.as_ref());
        coming.unwrap_or(self.simulation.setup())
    }

    pub fn busy(&self) -> Option<Status> {
        self.job.as_ref().map(|job| job.progress.status())
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    pub fn start(&mut self, setup: Setup) {
        self.editing.postpone();
        self.stop_job();
        self.next = Some(setup);
    }

    pub fn reset(&mut self) {
        self.start(self.latest().clone());
    }

    pub fn cancel(&mut self) {
        self.editing.give_up();
        self.stop_job();
    }

    /// The job is left to end before another begins, so that two never compete for memory.
    fn stop_job(&mut self) {
        if let Some(job) = &self.job {
            job.progress.cancel();
        }
        (self.starting, self.next) = (None, None);
        self.edited = None;
    }

    pub fn open(&mut self, path: PathBuf) -> Result<()> {
        let current = self.latest();
        let setup = match map::extension(&path).as_str() {
            "csv" => Setup {
                state_in: Some(path),
                agents: None,
                ..current.clone()
            },
            "toml" | "json" | "map" | "scen" => options::open(Some(path), None)?,
            _ if map::is_building(&path) => options::open(Some(path), None)?,
            // A plan opens in the scene that the user is working with.
            _ => options::open(
                Some(path),
                Some(current.kind).filter(|kind| kind.uses_floor),
            )?,
        };
        self.start(setup);
        Ok(())
    }

    pub fn switch(&mut self, kind: &'static SceneKind) {
        let known = || self.left.iter().chain([self.simulation.setup()]).rev();
        let last = known().find(|setup| setup.kind.name == kind.name);
        let mut setup = last
            .cloned()
            .unwrap_or_else(|| Setup::new(kind, Source::Default));
        if let Some(plan) = known().find(|setup| setup.kind.uses_floor && kind.uses_floor) {
            // The plan brings its import settings, and the scene keeps its tuning.
            let mut tuned = Params::defaults(&[kind.params]);
            tuned.take_values(&setup.params);
            let agents = setup.agents.filter(|_| setup.source == plan.source);
            setup = Setup {
                agents,
                ..plan.clone().in_scene(kind)
            };
            setup.params.take_values(&tuned);
        }
        self.start(setup);
    }

    pub fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let param = self.latest().params.find(name)?;
        if !param.live {
            let mut setup = self.latest().clone();
            setup.params.set(name, value)?;
            self.start(setup);
            return Ok(());
        }
        if let Some(coming) = self.next.as_mut().or(self.starting.as_mut()) {
            coming.params.set(name, value)?;
        }
        if self.latest().kind.name == self.simulation.setup().kind.name {
            self.simulation.set(name, value)?;
        }
        Ok(())
    }

    pub fn change(&mut self, change: Change) {
        if self.simulation.setup().floor.is_some() {
            self.editing.waiting.push_back(change);
        }
    }

    pub fn history(&self) -> &History {
        &self.editing.history
    }

    /// Takes in work that has finished and begins the next. After an error the scene is as it was.
    pub fn poll(&mut self) -> Result<()> {
        if let Some(job) = &mut self.job {
            let Some(result) = job.poll() else {
                return Ok(());
            };
            let (cancelled, warnings) = (
                job.progress.stage("").is_err(),
                job.progress.take_warnings(),
            );
            self.job = None;
            let starting = self.starting.take();
            if !cancelled
                && result
                    .as_ref()
                    .is_err_and(|error| error.is::<MustRestart>())
            {
                let layout = self.editing.goal().context(NO_FLOOR)?.clone();
                self.warnings.push(MustRestart.to_string());
                self.job = Some(self.restart_job(&layout));
                return Ok(());
            }
            if !cancelled {
                // A drawing that was read has warnings of its layers, units or scale.
                if result.is_err() && !warnings.is_empty() {
                    self.to_import = starting.clone().filter(|it| self.is_new_drawing(it));
                }
                self.adopt(result?, starting)?;
                self.warnings.extend(warnings);
            }
        }
        self.job = self.next_job()?;
        Ok(())
    }

    fn is_new_drawing(&self, setup: &Setup) -> bool {
        let format = setup.source.file().and_then(map::Vector::of);
        matches!(format, Some(map::Vector::Cad | map::Vector::Pdf))
            && setup.source != self.simulation.setup().source
    }

    fn adopt(&mut self, prepared: Prepared, starting: Option<Setup>) -> Result<()> {
        match prepared {
            Prepared::Edited(floor, floors) => {
                (self.edited, self.editing.floors) = (Some(floor), floors)
            }
            Prepared::Routed(routes) => {
                let edits = self.editing.goal().context(NO_FLOOR)?.edits.clone();
                self.simulation.adopt_floor(routes)?;
                self.simulation.set_edits(edits);
                self.editing.arrive_at(self.simulation.setup());
            }
            Prepared::Simulation(mut simulation) => {
                for (param, value) in starting.iter().flat_map(|setup| setup.params.iter()) {
                    if param.live && simulation.setup().params.value(param) != value {
                        simulation.set(param.name, value)?;
                    }
                }
                let old = std::mem::replace(&mut self.simulation, *simulation)
                    .setup()
                    .clone();
                self.left.retain(|setup| setup.kind.name != old.kind.name);
                self.left.push(old);
                self.editing.arrive_at(self.simulation.setup());
                self.run += 1;
            }
        }
        Ok(())
    }

    fn next_job(&mut self) -> Result<Option<Job<Prepared>>> {
        if let Some(setup) = self.next.take() {
            return Ok(Some(self.start_job(setup)));
        }
        if let Some(floor) = self.edited.take() {
            let route = self.simulation.scene.floor_job(floor).context(NO_FLOOR)?;
            return Ok(Some(Job::spawn(move |progress| {
                route(progress).map(Prepared::Routed)
            })));
        }
        let Some(layout) = self.editing.try_next(self.simulation.setup()) else {
            return Ok(None);
        };
        let setup = self.simulation.setup().clone();
        if layout.import != Layout::import_of(&setup) {
            // The floor may have another size or scale, so the scene starts again.
            return Ok(Some(self.restart_job(&layout)));
        }
        let mut floors = self.editing.floors.clone();
        Ok(Some(Job::spawn(move |progress| {
            progress.stage("Changing the floor")?;
            let floor = floors.build(&setup, &layout, progress)?;
            Ok(Prepared::Edited(floor, floors))
        })))
    }

    fn restart_job(&mut self, layout: &Layout) -> Job<Prepared> {
        let mut setup = Setup {
            floor: None,
            ..self.simulation.setup().clone()
        };
        layout.put_in(&mut setup);
        self.start_job(setup)
    }

    fn start_job(&mut self, setup: Setup) -> Job<Prepared> {
        self.starting = Some(setup.clone());
        let device = self.simulation.device().clone();
        Job::spawn(move |progress| {
            ensure_steps_end(&setup, setup.agents.unwrap_or(0), &device)?;
            let simulation = Simulation::start(&device, setup, progress)?;
            // A state file brings its own count.
            ensure_steps_end(simulation.setup(), simulation.scene.agents(), &device)?;
            Ok(Prepared::Simulation(Box::new(simulation)))
        })
    }
}

/// A step cannot be interrupted, and the time of N-body's can grow with the square of a count that
/// is easily mistyped.
fn ensure_steps_end(setup: &Setup, agents: u32, device: &Device) -> Result<()> {
    if setup.kind.name != nbody::KIND.name {
        return Ok(());
    }
    let most = nbody::max_interactive_bodies(device, &setup.params);
    ensure!(
        agents <= most,
        "each step of more than {} bodies would freeze the window on {}; `swarmfloor run` takes more",
        widgets::count(most.into()),
        device.info().name
    );
    Ok(())
}
