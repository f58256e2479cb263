//! A running scene.

use std::fmt;
use std::io::Cursor;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::ensure;
use image::{ImageFormat, RgbImage};
use swarmfloor_base::duration;
use swarmfloor_control::{Note, Remote};
use swarmfloor_draw::Offscreen;
use swarmfloor_sim::view::Readout;
use swarmfloor_sim::{self as sim, Setup};

use super::config::{Config, SceneName};
use super::error::{Result, public};
use super::progress::Progress;
use super::report::Report;
use super::state::{DeviceState, State};
use super::value::Value;

/// Long enough to keep a GPU's queue full, and short enough for progress to move.
pub(crate) const SLICE: Duration = Duration::from_millis(50);
const MAX_STEPS_PER_SLICE: u64 = 1000;
/// In pixels.
pub(crate) const PICTURE_SIDES: RangeInclusive<u32> = 16..=8192;

/// A running scene. The same [`Config`] gives the same states as the command line does, however the
/// steps are split between calls.
///
/// ```
/// use swarmfloor::{Config, SceneName, Simulation};
///
/// let mut config = Config::new(SceneName::Fleet).with("effort", "fast");
/// config.agents = Some(40);
/// let mut fleet = Simulation::start(&config)?;
/// fleet.step(100)?;
/// fleet.set([("pick_up_time", 2.0)])?;
/// fleet.step(fleet.steps_in(120.0)?)?;
///
/// let state = fleet.state()?;
/// assert_eq!(state.columns(), ["x", "y", "heading", "state"]);
/// assert_eq!(state.rows().len(), 40);
/// assert!(fleet.report()?.figure("tasks_finished") > Some(0.0));
/// # Ok::<(), swarmfloor::Error>(())
/// ```
pub struct Simulation {
    pub(crate) running: sim::Simulation,
    /// It follows a scenario's recording, and for `run` it has live input too.
    pub(crate) remote: Remote,
    replay_warnings: Vec<String>,
}

/// An area of the floor where robots are served.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Station {
    /// As orders name it.
    pub name: String,
    /// "pick-up", "drop-off", "charger", "parking" or "lift".
    pub kind: &'static str,
    /// In the ROS map frame.
    pub centre: [f64; 2],
    /// Counted from 0, the lowest.
    pub level: usize,
}

/// The whole scene, as `--film` draws it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture(RgbImage);

impl Picture {
    /// Red, green and blue, row by row from the top.
    pub fn rgb(&self) -> &[u8] {
        &self.0
    }

    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        public(|| Ok(self.0.write_to(&mut file, ImageFormat::Png)?))?;
        Ok(file.into_inner())
    }
}

impl Simulation {
    /// Reads the files and builds the scene, which on a large floor takes seconds.
    pub fn start(config: &Config) -> Result<Self> {
        Self::start_with(config, &Progress::default())
    }

    /// The same, for a caller who watches or may cancel it.
    pub fn start_with(config: &Config, progress: &Progress) -> Result<Self> {
        public(|| {
            let setup = config.setup()?;
            config.claim_outputs(&mut setup.guard())?;
            let device = config.backend.open()?.device;
            Self::on(&device, setup, Remote::default(), &progress.0)
        })
    }

    pub(crate) fn on(
        device: &swarmfloor_compute::Device,
        setup: Setup,
        remote: Remote,
        progress: &swarmfloor_base::progress::Progress,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            running: sim::Simulation::start(device, setup, progress)?,
            remote,
            replay_warnings: Vec::new(),
        })
    }

    /// Goes back to step 0 with the present parameters, and with another seed if one is given.
    /// After an error it carries on as it was.
    pub fn restart(&mut self, seed: Option<u64>, progress: &Progress) -> Result<()> {
        let mut setup = self.running.setup().clone();
        setup.seed = seed.unwrap_or(setup.seed);
        let device = self.running.device();
        self.running = public(|| sim::Simulation::start(device, setup, &progress.0))?;
        Ok(())
    }

    /// Takes steps, or fewer if the scene finishes. A GPU may still be at work on them when it
    /// returns; whatever reads results waits.
    pub fn step(&mut self, steps: u64) -> Result<()> {
        let mut left = steps;
        while left > 0 && !self.is_finished() {
            left -= self.step_briefly(left)?;
        }
        Ok(())
    }

    /// Takes as many of `steps` as last about 50 ms, so that a loop can show progress or stop.
    /// Returns how many that was.
    pub fn step_briefly(&mut self, steps: u64) -> Result<u64> {
        let (before, steps) = (self.steps(), steps.min(self.steps_per_slice(SLICE)));
        if public(|| self.remote.advance(&mut self.running, steps))? {
            for note in self.remote.take_notes() {
                if let Note::Warning(text) = note {
                    self.replay_warnings.push(text);
                }
            }
        }
        Ok(self.steps() - before)
    }

    pub(crate) fn steps_per_slice(&self, slice: Duration) -> u64 {
        let latest = self.running.step_ms().values().next_back();
        let steps = latest.map_or(1, |step_ms| (slice.as_secs_f32() * 1e3 / step_ms) as u64);
        let steps = steps.clamp(1, MAX_STEPS_PER_SLICE);
        match self.running.device().is_gpu() {
            // Whole batches recur, and so run as graphs.
            true => steps.next_multiple_of(sim::Simulation::STEPS_PER_BATCH),
            false => steps,
        }
    }

    /// The fewest steps that simulate this many seconds.
    pub fn steps_in(&self, seconds: f64) -> Result<u64> {
        public(|| {
            let step_seconds = self.step_seconds();
            ensure!(
                step_seconds > 0.0,
                "this scene's steps take no time; give --steps"
            );
            ensure!(
                (0.0..=duration::MAX_SECONDS).contains(&seconds),
                "a duration cannot be {seconds:?} s; it goes from 0 to ten years"
            );
            Ok(duration::steps(seconds, step_seconds))
        })
    }

    /// Changes live parameters. If any name or value is wrong, none changes.
    pub fn set<'a>(
        &mut self,
        values: impl IntoIterator<Item = (&'a str, impl Into<Value>)>,
    ) -> Result<()> {
        public(|| {
            let mut checked = Vec::new();
            for (name, value) in values {
                let params = &self.running.setup().params;
                let param = params.find(name)?;
                let value = param.parse(&value.into().to_string())?;
                param.check(value)?;
                ensure!(
                    param.live || value == params.value(&param),
                    "{} cannot change while the scene runs; start another with it",
                    param.name
                );
                checked.push((param.name, value));
            }
            let mut checked = checked.into_iter();
            checked.try_for_each(|(name, value)| self.running.set(name, value))
        })
    }

    /// What it simulates.
    pub fn scene(&self) -> SceneName {
        SceneName::of(self.running.setup().kind)
    }

    /// Such as "NVIDIA H100 80GB HBM3".
    pub fn device(&self) -> &str {
        &self.running.device().info().name
    }

    /// How many there are now.
    pub fn agents(&self) -> u32 {
        self.running.scene.agents()
    }

    /// Those taken so far.
    pub fn steps(&self) -> u64 {
        self.running.steps()
    }

    /// The simulated time of the next step.
    pub fn step_seconds(&self) -> f64 {
        self.running.scene.step_seconds()
    }

    /// Whether it is a one-shot problem whose robots are all home.
    pub fn is_finished(&self) -> bool {
        self.running.scene.is_finished()
    }

    /// Those of its [`State`].
    pub fn columns(&self) -> &'static [&'static str] {
        self.running.scene.columns()
    }

    /// The floor's, whether the plan has them or they were generated.
    pub fn stations(&self) -> Vec<Station> {
        let floors = self.running.setup().floor.iter();
        let all = floors.flat_map(|floor| floor.stations.iter().map(move |it| (floor, it)));
        all.map(|(floor, station)| {
            let level = floor.level_of(station.pixels[0]);
            Station {
                name: station.name.clone(),
                kind: station.kind.label(),
                centre: floor.levels()[level].to_world(floor.station_centre(station)),
                level,
            }
        })
        .collect()
    }

    /// Every agent, on the host.
    pub fn state(&self) -> Result<State> {
        self.device_state()?.to_host()
    }

    /// Every agent, with no copy through the host.
    pub fn device_state(&self) -> Result<DeviceState> {
        public(|| {
            let state = self.running.scene.device_state()?;
            self.running.device().synchronize()?;
            Ok(DeviceState(state.into()))
        })
    }

    /// Draws it, with no display. Each side has from 16 to 8192 pixels.
    pub fn picture(&self, width: u32, height: u32) -> Result<Picture> {
        public(|| {
            ensure!(
                PICTURE_SIDES.contains(&width) && PICTURE_SIDES.contains(&height),
                "a picture's sides have from {} to {} pixels, not {width}×{height}",
                PICTURE_SIDES.start(),
                PICTURE_SIDES.end()
            );
            let picture = Offscreen::new([width, height]).draw(&self.running);
            picture.map(Picture)
        })
    }

    /// What the window would point out now: anything that the program has invented, and settings
    /// that have no effect or are held back.
    pub fn caveats(&mut self) -> Result<Vec<String>> {
        let readouts = public(|| self.running.readouts())?.into_iter();
        let alerts = readouts.filter_map(|readout| match readout {
            Readout::Alert { text, place: None } => Some(text),
            _ => None,
        });
        let setup = self.running.setup();
        let of_setup = setup.invented().into_iter().chain(setup.ignored_settings());
        Ok(of_setup.chain(alerts).collect())
    }

    /// The results so far.
    pub fn report(&mut self) -> Result<Report> {
        let mut report = public(|| self.running.report())?;
        report.results.extend(self.remote.results());
        report.warnings.extend(self.replay_warnings.clone());
        Ok(Report(report))
    }

    /// Completes the paths, tracks and logs. Without this call they are not saved. Later steps add
    /// nothing to them.
    pub fn finish(&mut self) -> Result<()> {
        public(|| self.running.scene.finish())
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scene, agents) = (self.running.setup().kind.name, self.agents());
        let (steps, device) = (self.steps(), self.device());
        write!(f, "{scene}: {agents} agents, {steps} steps on {device}")
    }
}
