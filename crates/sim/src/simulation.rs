//! A scene with its clock and its timings: what both the window and `run` drive.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Serialize;
use swarmfloor_base::params::{Binding, Params, Value};
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{BackendName, Device, KernelTiming, Mark, Series, Timings, TraceRange};
use swarmfloor_lab::analysis;
use swarmfloor_map::{Edit, Floor};

use super::density::{self, Density};
use super::journal::{Entry, Journal};
use super::state::State;
use super::view::{Overlay, OverlayKind, Pointer, Readout, Space};
use super::{Scene, Setup};

/// A GPU runs a step whose kernels are timed one by one more slowly, so only one in this many is,
/// once the first few have given the table something to show.
const STEPS_PER_SAMPLE: u64 = 100;
const EARLY_SAMPLES: u64 = 4;

/// How many calls of `advance` the host may run ahead of the device.
const MAX_IN_FLIGHT: usize = 8;

/// A running scene, on a stream of its own.
pub struct Simulation {
    /// What is being stepped.
    pub scene: Box<dyn Scene>,
    /// What has been changed, and when.
    pub journal: Journal,
    setup: Setup,
    device: Device,
    setup_ms: f64,
    start_warnings: Vec<String>,
    steps: u64,
    next_sample: u64,
    timings: Timings,
    /// Of the kernels that are no part of a step: set-up, readouts and overlays.
    side_timings: RefCell<Timings>,
    density: Option<Density>,
    in_flight: VecDeque<(Mark, Mark, u64)>,
    step_ms: Series,
    total_ms: f64,
}

/// The JSON of `run` and of the window.
#[derive(Serialize)]
pub struct Report {
    /// Its kind's name.
    pub scene: &'static str,
    /// What it ran on.
    pub backend: BackendName,
    /// The device's name.
    pub device: String,
    /// At the end.
    pub agents: u32,
    /// Of its random numbers.
    pub seed: u64,
    /// Those taken.
    pub steps: u64,
    /// The whole step, without set-up.
    pub ms_per_step: f64,
    /// Building the scene.
    pub setup_ms: f64,
    pub(crate) device_bytes: u64,
    /// In hexadecimal.
    pub state_hash: String,
    /// The scene's own keys.
    #[serde(flatten)]
    pub results: serde_json::Map<String, serde_json::Value>,
    /// The names of those that the plan did not have; None where stations play no part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated_stations: Option<Vec<String>>,
    /// From reading the plan and starting the scene, and of settings that had no effect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Their final values.
    pub params: Params,
    /// Those of a step.
    pub kernels: Vec<KernelTiming>,
}

impl Simulation {
    /// Steps that are submitted as one graph.
    pub const STEPS_PER_BATCH: u64 = 10;

    /// Builds the scene on a new stream of `device`. This can be slow, and can run on any thread.
    pub fn start(device: &Device, mut setup: Setup, progress: &Progress) -> Result<Self> {
        let _range = TraceRange::new("set-up");
        let started = Instant::now();
        let kind = setup.kind;
        if let Some(agents) = setup.agents {
            kind.check_count(agents.into())?;
        }
        ensure!(
            setup.state_in.is_none() || !kind.state_columns.is_empty(),
            "{} has no particle state to start from",
            kind.name
        );
        let device = device.fork_named(kind.name)?;
        let mut side_timings = Timings::default();
        let (scene, said) = progress.warnings_of(|| {
            side_timings.sample(&device, || (kind.build)(&device, &setup, progress))
        });
        let scene = scene?;
        device.synchronize()?;
        setup.floor = scene.stage().floor;
        setup
            .ignored_settings()
            .into_iter()
            .for_each(|warning| progress.warn(warning));
        Ok(Self {
            start_warnings: said,
            scene,
            journal: Journal::new(&mut setup),
            setup,
            device,
            setup_ms: started.elapsed().as_secs_f64() * 1e3,
            steps: 0,
            next_sample: 0,
            timings: Timings::default(),
            side_timings: side_timings.into(),
            density: None,
            in_flight: VecDeque::new(),
            step_ms: Series::default(),
            total_ms: 0.0,
        })
    }

    /// Starts from `state` by way of a file, just as `--state-in` does.
    pub fn resume(
        device: &Device,
        setup: Setup,
        state: &State,
        progress: &Progress,
    ) -> Result<Self> {
        let mut file = tempfile::NamedTempFile::new()?;
        state.write(&mut file)?;
        Self::start(
            device,
            Setup {
                agents: None,
                state_in: Some(file.path().to_owned()),
                ..setup
            },
            progress,
        )
    }

    /// With the current parameters and floor, so starting from it is a reset.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Its stream.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Those submitted so far.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// For a scene that has been put at another step.
    pub(super) fn set_steps(&mut self, steps: u64) {
        if self
            .journal
            .entries()
            .iter()
            .any(|entry| entry.step > steps)
        {
            self.journal
                .stop(self.steps, "it went back to before a change");
        }
        (self.steps, self.next_sample) = (steps, steps);
    }

    /// Of the step's kernels.
    pub fn timings(&self) -> &Timings {
        &self.timings
    }

    /// The kernels that have been timed so far: the step's, those that draw, and the rest.
    pub fn analysis(&self, drawing: &Timings) -> Result<Vec<analysis::Entry>> {
        let (group, size) = (self.setup.kind.name, self.scene.agents().to_string());
        let mut entries: Vec<analysis::Entry> = Vec::new();
        for timings in [&self.timings, drawing, &self.side_timings.borrow()] {
            for entry in analysis::Entry::of_timings(group, &size, &self.device, timings)? {
                if entries.iter().all(|listed| listed.name != entry.name) {
                    entries.push(entry);
                }
            }
        }
        Ok(entries)
    }

    /// Runs `work`, whose kernels are then in the `analysis`.
    pub fn time_on_the_side<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.side_timings.borrow_mut().sample(&self.device, work)
    }

    /// The latest figures to show, asked for once a frame.
    pub fn readouts(&mut self) -> Result<Vec<Readout>> {
        self.side_timings
            .get_mut()
            .sample(&self.device, || self.scene.readouts())
    }

    /// Milliseconds per whole step, a value for each `advance` that has finished.
    pub fn step_ms(&self) -> &Series {
        &self.step_ms
    }

    /// The scene's own overlays, and then the density of any scene on a plane.
    pub fn overlays(&self) -> Vec<OverlayKind> {
        let is_flat = matches!(self.scene.stage().space, Space::Plane { .. });
        let own = self.scene.overlays().iter().copied();
        own.chain(is_flat.then_some(density::OVERLAY)).collect()
    }

    /// The latest picture of one of `overlays`, asked for in each frame that shows it.
    pub fn overlay(&mut self, index: usize) -> Result<Option<Arc<Overlay>>> {
        self.side_timings.get_mut().sample(&self.device, || {
            if index < self.scene.overlays().len() {
                return self.scene.overlay(index);
            }
            let space = self.scene.stage().space;
            Density::kept(&mut self.density, &self.device, space, true)?.overlay(&*self.scene)
        })
    }

    /// Changes a parameter. One that is not live waits in `setup` for the next start.
    pub fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let mut params = self.setup.params.clone();
        params.set(name, value)?;
        self.scene.tune(&params)?;
        let param = params.find(name)?;
        if param.is_remote() && self.setup.params.value(&param) != value {
            let (step, name) = (self.steps, param.name);
            self.journal.note(Entry { step, name, value });
        }
        self.setup.params = params;
        Ok(())
    }

    /// Passes the pointer on, which ends a recording.
    pub fn point(&mut self, pointer: Option<Pointer>) {
        if pointer.is_some() {
            self.journal.stop(self.steps, "the pointer moved agents");
        }
        self.scene.point(pointer);
    }

    /// Replaces what the dials turn.
    pub fn bind(&mut self, bindings: Vec<Binding>) {
        self.setup.bindings = bindings;
    }

    /// Carries on with what the scene's `floor_job` made.
    pub fn adopt_floor(&mut self, prepared: Box<dyn Any + Send>) -> Result<()> {
        self.scene.adopt_floor(prepared)?;
        self.journal.stop(self.steps, "the floor was edited");
        self.setup.floor = self.scene.stage().floor;
        Ok(())
    }

    /// Records the edits that led to the adopted floor.
    pub fn set_edits(&mut self, edits: Vec<Edit>) {
        self.setup.edits = edits;
    }

    /// Has the next step's kernels timed one by one, as a live table wants more often than `run`.
    pub fn sample_next_step(&mut self) {
        self.next_sample = self.steps;
    }

    /// Submits up to `steps` steps, fewer if the scene finishes. It waits only if the device has
    /// fallen several calls behind.
    pub fn advance(&mut self, steps: u64) -> Result<()> {
        if self.device.is_gpu() {
            self.submit(steps)
        } else {
            // From one of the CPU's workers, a launch neither wakes a thread nor puts one to sleep.
            rayon::scope(|_| self.submit(steps))
        }
    }

    fn submit(&mut self, steps: u64) -> Result<()> {
        let _range = TraceRange::new("steps");
        let (first, start) = (self.steps, self.device.mark()?);
        while self.steps - first < steps && !self.scene.is_finished() {
            if self.steps >= self.next_sample || !self.device.is_gpu() {
                self.timings.sample(&self.device, || self.scene.step())?;
                self.next_sample = self.steps
                    + if self.steps + 1 < EARLY_SAMPLES {
                        1
                    } else {
                        STEPS_PER_SAMPLE
                    };
            } else {
                self.scene.step()?;
            }
            self.steps += 1;
            if self.steps.is_multiple_of(Self::STEPS_PER_BATCH) {
                self.device.flush()?;
            }
        }
        if self.steps > first {
            self.in_flight
                .push_back((start, self.device.mark()?, self.steps - first));
        }
        self.collect_until(MAX_IN_FLIGHT)
    }

    /// Takes in the timings that have finished, without waiting.
    pub fn collect(&mut self) -> Result<()> {
        self.collect_until(usize::MAX)
    }

    fn collect_until(&mut self, max_in_flight: usize) -> Result<()> {
        while let Some((start, end, steps)) = self.in_flight.front() {
            if self.in_flight.len() <= max_in_flight && !end.is_reached()? {
                break;
            }
            let milliseconds = end.milliseconds_since(start)?;
            self.step_ms.push(milliseconds / *steps as f32);
            self.total_ms += f64::from(milliseconds);
            self.in_flight.pop_front();
        }
        self.side_timings.get_mut().collect()?;
        self.timings.collect()
    }

    /// Waits for the device.
    pub fn report(&mut self) -> Result<Report> {
        self.collect_until(0)?;
        let (info, floor) = (self.device.info(), self.setup.floor.as_deref());
        // A floor that was kept from an earlier scene gave its warnings then.
        let of_floor = floor.iter().flat_map(|floor| &floor.provenance.warnings);
        let mut warnings: Vec<_> = of_floor
            .chain(&self.start_warnings)
            .cloned()
            .chain(self.setup.ignored_settings())
            .collect();
        let mut known = HashSet::new();
        warnings.retain(|warning| known.insert(warning.clone()));
        let generated = floor
            .filter(|_| self.setup.has_stations_in_use())
            .map(Floor::generated_stations);
        let mut results = self.scene.results()?;
        results
            .entry("simulated_seconds")
            .or_insert((self.steps as f64 * self.scene.step_seconds()).into());
        Ok(Report {
            generated_stations: generated
                .map(|names| names.into_iter().map(str::to_owned).collect()),
            warnings,
            scene: self.setup.kind.name,
            backend: info.backend,
            device: info.name.clone(),
            agents: self.scene.agents(),
            seed: self.setup.seed,
            steps: self.steps,
            ms_per_step: self.total_ms / self.steps.max(1) as f64,
            setup_ms: self.setup_ms,
            device_bytes: self.device.used_bytes(),
            state_hash: format!("{:016x}", self.scene.state_hash()?),
            results,
            params: self.setup.params.clone(),
            kernels: self.timings.summary(),
        })
    }
}

#[cfg(test)]
mod tests {
    use swarmfloor_compute::testing;

    use super::*;
    use crate::{SceneKind, Source, boids, fleet};

    fn hash(device: &Device, kind: &'static SceneKind) -> String {
        let mut setup = Setup {
            agents: Some(100),
            ..Setup::new(kind, Source::Default)
        };
        let (name, value) = if kind.uses_floor {
            ("warehouse", "generated")
        } else {
            ("variant", "chords")
        };
        setup.params.set_text(name, value).unwrap();
        let mut simulation = Simulation::start(device, setup, &Progress::default()).unwrap();
        simulation.advance(3).unwrap();
        simulation.report().unwrap().state_hash
    }

    #[test]
    fn a_card_with_smaller_blocks_gets_kernels_that_fit_and_the_same_result() {
        let small = testing::limited(&testing::fibers(32), |card| card.block_threads = 256);
        assert_eq!(
            hash(&small, &boids::KIND),
            hash(&testing::cpu(), &boids::KIND)
        );
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_gpu_gets_the_same_result_from_the_kernels_for_lesser_devices() {
        let gpu = testing::gpu();
        let small = testing::limited(&gpu, |card| card.block_threads = 256);
        let plain = testing::limited(&gpu, |card| card.warp_size = None);
        for kind in [&boids::KIND, &fleet::KIND] {
            let wanted = hash(&gpu, kind);
            assert_eq!(
                [hash(&small, kind), hash(&plain, kind)],
                [wanted.clone(), wanted]
            );
        }
    }
}
