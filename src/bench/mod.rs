//! Benchmarks. Each variant is checked against a reference before it is timed.

mod boids;
pub mod compare;
mod fleet;
mod lab;
pub mod league;
mod measure;
mod nbody;
mod swarm;
mod table;

use anyhow::Result;
use serde::Serialize;

pub use measure::median_ms;
pub use table::table;

use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{BackendName, Device, Work};
use swarmfloor_lab::ceilings::Ceilings;
use swarmfloor_sim::Source;

#[rustfmt::skip]
pub const SUITES: &[Suite] = &[
    swarm::SUITE,
    fleet::SUITE,
    league::SUITE,
    boids::SUITE,
    nbody::SUITE,
    lab::SUITE,
];

#[derive(Debug)]
pub struct Suite {
    pub name: &'static str,
    pub run: fn(&Device, &Workload, &Progress) -> Result<Vec<Row>>,
}

/// What the user asked for in place of a suite's own choices.
#[derive(Default)]
pub struct Workload {
    /// Counts to run; with none, those that suit the device.
    pub agents: Vec<u32>,
    /// The floor, for suites that have one.
    pub source: Source,
    /// Small sizes and few repeats, to check the variants more than to time them.
    pub quick: bool,
    pub contest: league::Contest,
}

impl Workload {
    /// Without its folder, which differs from one machine to the next.
    pub fn floor_name(&self) -> String {
        match &self.source {
            Source::File(path) => path.file_name().unwrap_or_default().display().to_string(),
            built_in => built_in.to_string(),
        }
    }

    /// The counts asked for, or else those for a GPU, for the CPU or for a quick run.
    pub fn counts(&self, device: &Device, gpu: &[u32], cpu: &[u32], quick: u32) -> Vec<u32> {
        match (self.agents.is_empty(), self.quick, device.is_gpu()) {
            (false, ..) => self.agents.clone(),
            (_, true, _) => vec![quick],
            (.., true) => gpu.to_vec(),
            (.., false) => cpu.to_vec(),
        }
    }
}

/// One measurement.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub suite: &'static str,
    pub case: String,
    pub variant: String,
    /// None where it did not run, and `note` says why.
    pub ms: Option<f64>,
    pub verified: bool,
    /// It is at the size and precision of the case's headline figure.
    pub floor_workload: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agents: Option<u32>,
    /// What else sets the job's size: an image's or a matrix's sides, or the floor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    #[serde(skip)]
    pub work: Option<Work>,
    /// The least time that the ceilings allow for `work`, over the time taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceiling_share: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceilings: Option<Ceilings>,
    /// Work per second, in `rate_unit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub rate_unit: &'static str,
    /// How the swarm does beside agents that have the floor to themselves; `note` says in what.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_of_free_flow: Option<f64>,
    /// Of a League problem: the mean over its seeds, and the steps of the oldest task of any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks_finished: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_of_record: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oldest_task: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer_ms: Option<f64>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
    pub backend: BackendName,
    pub device: String,
}

impl Row {
    /// A row that has not run yet.
    pub fn new(
        device: &Device,
        suite: &'static str,
        case: impl Into<String>,
        variant: impl Into<String>,
    ) -> Self {
        Self {
            suite,
            case: case.into(),
            variant: variant.into(),
            ms: None,
            verified: false,
            floor_workload: false,
            agents: None,
            workload: None,
            work: None,
            ceiling_share: None,
            ceilings: None,
            rate: None,
            rate_unit: "",
            share_of_free_flow: None,
            tasks_finished: None,
            share_of_record: None,
            oldest_task: None,
            peer: None,
            peer_ms: None,
            note: String::new(),
            backend: device.info().backend,
            device: device.info().name.clone(),
        }
    }

    /// With its time, and the rate of doing `work` in that time.
    pub fn timed(self, ms: f64, work: f64, rate_unit: &'static str) -> Self {
        Self {
            ms: Some(ms),
            rate: Some(work / ms * 1e3),
            rate_unit,
            ..self
        }
    }

    /// Adds what a comparison with another machine needs.
    pub fn set_against(&mut self, ceilings: Ceilings) {
        self.ceilings = Some(ceilings);
        self.ceiling_share = self
            .work
            .zip(self.ms)
            .map(|(work, ms)| ceilings.least_ms(work) / ms);
    }

    /// It ran and gave a wrong result.
    pub fn is_wrong(&self) -> bool {
        self.ms.is_some() && !self.verified
    }
}
