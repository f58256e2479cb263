//! The running scene, and whatever is being prepared to change or replace it.

use std::any::Any;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::job::Job;
use crate::app::options;
use crate::map::{self, Edit, Floor};
use crate::params::{Params, Value};
use crate::progress::Status;
use crate::scene::{SceneKind, Setup, Simulation, Source};

pub struct Session {
    pub simulation: Simulation,
    /// Counts the scenes that have started.
    pub run: u64,
    job: Option<Job<Prepared>>,
    /// What the job is starting, with the live parameters that were set since.
    starting: Option<Setup>,
    /// What to start when the job has given way.
    next: Option<Setup>,
    floor_changes: VecDeque<FloorChange>,
    /// How each scene was left, the latest last.
    left: Vec<Setup>,
    warnings: Vec<String>,
}

enum Prepared {
    Simulation(Box<Simulation>),
    Edited(Arc<Floor>),
    Routed(Box<dyn Any + Send>),
}

enum FloorChange {
    Edit(Edit),
    Replace(Arc<Floor>),
}

impl Session {
    pub fn new(simulation: Simulation, warnings: Vec<String>) -> Self {
        Self {
            simulation,
            run: 1,
            job: None,
            starting: None,
            next: None,
            floor_changes: VecDeque::new(),
            left: Vec::new(),
            warnings,
        }
    }

    /// The setup that is running, or the one that soon will be.
    fn latest(&self) -> &Setup {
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
        self.cancel();
        self.next = Some(setup);
    }

    pub fn reset(&mut self) {
        self.start(self.latest().clone());
    }

    /// The job is left to end before another begins, so that two never compete for memory.
    pub fn cancel(&mut self) {
        if let Some(job) = &self.job {
            job.progress.cancel();
        }
        (self.starting, self.next) = (None, None);
        self.floor_changes.clear();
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

    pub fn edit(&mut self, edit: Edit) {
        self.floor_changes.push_back(FloorChange::Edit(edit));
    }

    pub fn set_floor(&mut self, floor: Arc<Floor>) {
        self.floor_changes.clear();
        self.floor_changes.push_back(FloorChange::Replace(floor));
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
            if !cancelled {
                self.adopt(result?, starting)?;
                self.warnings.extend(warnings);
            }
        }
        self.job = self.next_job()?;
        Ok(())
    }

    fn adopt(&mut self, prepared: Prepared, starting: Option<Setup>) -> Result<()> {
        match prepared {
            Prepared::Edited(floor) => self.floor_changes.push_front(FloorChange::Replace(floor)),
            Prepared::Routed(routes) => self.simulation.adopt_floor(routes)?,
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
                // They were meant for the floor that has gone.
                self.floor_changes.clear();
                self.run += 1;
            }
        }
        Ok(())
    }

    fn next_job(&mut self) -> Result<Option<Job<Prepared>>> {
        const NO_FLOOR: &str = "this scene's floor cannot be changed";
        if let Some(setup) = self.next.take() {
            self.starting = Some(setup.clone());
            let device = self.simulation.device().clone();
            return Ok(Some(Job::spawn(move |progress| {
                Ok(Prepared::Simulation(Box::new(Simulation::start(
                    &device, setup, progress,
                )?)))
            })));
        }
        Ok(match self.floor_changes.pop_front() {
            Some(FloorChange::Edit(edit)) => {
                let floor = self.simulation.setup().floor.clone().context(NO_FLOOR)?;
                Some(Job::spawn(move |progress| {
                    progress.stage("Changing the floor")?;
                    Ok(Prepared::Edited(Arc::new(floor.edited(&edit)?)))
                }))
            }
            Some(FloorChange::Replace(floor)) => {
                let route = self.simulation.scene.floor_job(floor).context(NO_FLOOR)?;
                Some(Job::spawn(move |progress| {
                    route(progress).map(Prepared::Routed)
                }))
            }
            None => None,
        })
    }
}
