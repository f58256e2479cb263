//! Running every scene on one device, against the CPU back end and against references that share no
//! code with the kernels.

mod fleet;
mod lab;
mod particles;
#[cfg(test)]
mod tests;

use anyhow::Result;
use serde::Serialize;
use swarmfloor_base::progress::{Cancelled, Progress};
use swarmfloor_compute::{BackendName, Device};
use swarmfloor_sim::{SCENES, SceneKind, Setup, Simulation, Source};

/// A scene's name, and what checks it.
type Check = (&'static str, fn(&mut Trial<'_>) -> Result<()>);

/// A scene that is not listed gets `particles::any_scene`.
const CHECKS: &[Check] = &[
    ("swarm", particles::swarm),
    ("fleet", fleet::check),
    ("boids", particles::boids),
    ("nbody", particles::nbody),
    ("lab", lab::check),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Against {
    /// The same kernels on the CPU back end.
    Cpu,
    /// The rule, worked out in double precision.
    Oracle,
    /// What the scene promises, such as that nothing collides.
    Rules,
    /// A second run on the same device.
    Rerun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Agrees,
    Differs,
    /// The device cannot run it.
    NotRun,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub scene: &'static str,
    pub case: String,
    pub against: Against,
    pub verdict: Verdict,
    /// None where the comparison is exact.
    pub error: Option<f64>,
    pub tolerance: Option<f64>,
    pub note: String,
}

/// How large the runs are.
#[derive(Clone, Copy)]
pub struct Scale {
    pub particles: u32,
    pub robots: u32,
    /// The fleet's `warehouse`. A generated one is only as large as its fleet needs.
    pub warehouse: &'static str,
    pub steps: u64,
}

impl Scale {
    /// Primes, so that no block or tile is filled evenly.
    pub const FULL: Self = Self {
        particles: 16_381,
        robots: 601,
        warehouse: "built_in",
        steps: 300,
    };
    pub const QUICK: Self = Self {
        particles: 1009,
        robots: 61,
        warehouse: "generated",
        steps: 30,
    };
}

/// One scene being checked.
pub struct Trial<'a> {
    device: &'a Device,
    cpu: &'a Device,
    scale: Scale,
    progress: &'a Progress,
    scene: &'static str,
    case: String,
    findings: Vec<Finding>,
}

/// Checks the scene that is named, or all of them. One that fails to run is a finding like any other.
pub fn run(
    device: &Device,
    only: Option<&str>,
    scale: Scale,
    progress: &Progress,
) -> Result<Vec<Finding>> {
    let cpu = BackendName::Cpu.open()?;
    let mut trial = Trial {
        device,
        cpu: &cpu,
        scale,
        progress,
        scene: "",
        case: String::new(),
        findings: Vec::new(),
    };
    for kind in SCENES
        .iter()
        .filter(|kind| only.is_none_or(|only| only == kind.name))
    {
        trial.scene = kind.name;
        let checked = match CHECKS.iter().find(|(scene, _)| *scene == kind.name) {
            Some((_, check)) => check(&mut trial),
            None => particles::any_scene(&mut trial, kind),
        };
        match checked {
            Err(error) if error.is::<Cancelled>() => return Err(error),
            Err(error) => trial.exactly(Against::Rules, false, format!("it failed: {error:#}")),
            Ok(()) => {}
        }
    }
    Ok(trial.findings)
}

impl Trial<'_> {
    /// Names what the next findings are about.
    fn begin(&mut self, case: impl Into<String>) -> Result<()> {
        self.case = case.into();
        self.progress
            .stage(format!("{}: {}", self.scene, self.case))
    }

    fn setup(kind: &'static SceneKind, agents: u32, (name, value): (&str, &str)) -> Result<Setup> {
        let mut setup = Setup::new(kind, Source::Default);
        setup.agents = Some(agents);
        setup.params.set_text(name, value)?;
        Ok(setup)
    }

    fn run_on(&self, device: &Device, setup: Setup) -> Result<Simulation> {
        let mut simulation = Simulation::start(device, setup, self.progress)?;
        simulation.advance(self.scale.steps)?;
        Ok(simulation)
    }

    /// Runs `setup` twice, and returns one of the runs.
    fn run_twice(&mut self, setup: Setup) -> Result<Simulation> {
        let first = self.run_on(self.device, setup)?;
        let second = self.run_on(self.device, first.setup().clone())?;
        let same = first.scene.state_hash()? == second.scene.state_hash()?;
        let note = format!("{} agents, {} steps", first.scene.agents(), first.steps());
        self.exactly(Against::Rerun, same, note);
        Ok(first)
    }

    fn find(
        &mut self,
        against: Against,
        verdict: Verdict,
        note: impl Into<String>,
    ) -> &mut Finding {
        let index = self.findings.len();
        self.findings.push(Finding {
            scene: self.scene,
            case: self.case.clone(),
            against,
            verdict,
            error: None,
            tolerance: None,
            note: note.into(),
        });
        &mut self.findings[index]
    }

    fn exactly(&mut self, against: Against, agrees: bool, note: impl Into<String>) {
        self.find(against, Verdict::of(agrees), note);
    }

    /// NaN differs.
    fn within(&mut self, against: Against, error: f64, tolerance: f64, note: &str) {
        let finding = self.find(against, Verdict::of(error <= tolerance), note);
        (finding.error, finding.tolerance) = (Some(error), Some(tolerance));
    }
}

impl Verdict {
    fn of(agrees: bool) -> Self {
        if agrees { Self::Agrees } else { Self::Differs }
    }
}
