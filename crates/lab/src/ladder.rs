//! What a ladder is, and how it is climbed.

use anyhow::{Context, Result};
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{BackendName, Device, TraceRange, Work};
use swarmfloor_kernels::abi::{Kernel, MODULES};

use super::CASES;
use super::analysis::KernelFacts;
use super::stopwatch::Stopwatch;

/// A count, a width and a height, or a product's m, n and k. What a case does not use is 1.
pub type Size = [u32; 3];

/// One operation, with its variants from the plainest to the fastest and then its peers.
pub struct Case {
    /// As `swarmfloor lab` takes it.
    pub name: &'static str,
    /// One sentence on what it computes.
    pub summary: &'static str,
    /// From the simplest up.
    pub rungs: &'static [&'static Rung],
    /// The benchmark's size, and the smaller one for the CPU.
    pub gpu_size: Size,
    pub(crate) cpu_size: Size,
    /// The most device memory that it holds at once.
    pub(crate) footprint: fn(Size) -> u64,
    pub(crate) climb: fn(&mut Climb<'_>, Size) -> Result<()>,
}

/// One way to do a case's job.
#[derive(Debug, PartialEq, Eq)]
pub struct Rung {
    /// Unique in its case.
    pub name: &'static str,
    /// What it does differently, in a sentence.
    pub idea: &'static str,
    /// Whose it is.
    pub role: Role,
    /// Those that it launches.
    pub kernels: &'static [&'static Kernel],
    /// It differs from the rest of its case in precision, size or operation.
    pub aside: bool,
}

/// What a rung stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One of our kernels.
    Variant,
    /// The same job, done by this library.
    Peer(&'static str),
    /// A simpler job, which shows how little room is left.
    Limit,
}

/// A rung at one size.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// Its case's name.
    pub case: &'static str,
    /// What was run.
    pub rung: &'static Rung,
    /// Of the problem.
    pub size: Size,
    /// What the job has to do.
    pub work: Work,
    /// Its time, or why it has none.
    pub outcome: Outcome,
}

/// How a rung fared.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// Its result was right.
    Timed(Timed),
    /// It ran and its result was wrong, so it was not timed.
    Wrong(String),
    /// Why it cannot run here.
    Unavailable(String),
}

/// The figures of a rung that was right.
#[derive(Clone, Debug, Default)]
pub struct Timed {
    /// The median.
    pub ms: f32,
    /// The largest difference from the reference.
    pub error: f64,
    /// Those that it launched.
    pub kernels: Vec<KernelFacts>,
    /// Empty unless it overlaps streams.
    pub timeline: Vec<Span>,
}

/// One thing that a stream did, in milliseconds from the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// Which of the rung's streams.
    pub stream: usize,
    /// What the stream did.
    pub activity: Activity,
    /// In milliseconds from the rung's start.
    pub start: f32,
    /// The same.
    pub end: f32,
}

/// A stage of a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// From the host to the device.
    CopyIn,
    /// Computing.
    Kernels,
    /// From the device to the host.
    CopyOut,
}

impl Rung {
    /// One of our kernels.
    pub const fn variant(
        name: &'static str,
        kernels: &'static [&'static Kernel],
        idea: &'static str,
    ) -> Self {
        Self {
            name,
            idea,
            role: Role::Variant,
            kernels,
            aside: false,
        }
    }

    /// A library's routine.
    pub const fn peer(name: &'static str, library: &'static str, idea: &'static str) -> Self {
        Self {
            role: Role::Peer(library),
            ..Self::variant(name, &[], idea)
        }
    }

    /// A bound that no variant can pass.
    pub const fn limit(name: &'static str, idea: &'static str) -> Self {
        Self {
            role: Role::Limit,
            ..Self::variant(name, &[], idea)
        }
    }

    /// Marks it as doing another job than the rest, such as one of lower precision.
    pub const fn aside(self) -> Self {
        Self {
            aside: true,
            ..self
        }
    }

    /// Why `device` cannot run its kernels.
    pub(crate) fn unsupported_reason(&self, device: &Device) -> Option<String> {
        self.kernels
            .iter()
            .find_map(|kernel| unsupported_reason(kernel, device))
    }
}

fn unsupported_reason(kernel: &Kernel, device: &Device) -> Option<String> {
    let info = device.info();
    let module = MODULES.iter().find(|module| module.name == kernel.module)?;
    let has = |architectures: std::ops::RangeInclusive<u32>| match info.backend {
        BackendName::Cuda => architectures.contains(&info.architecture),
        // The tests' fibers stand in for any NVIDIA GPU.
        BackendName::Cpu => info.warp_size == Some(32),
        BackendName::Hip => false,
    };
    match module.architecture {
        80 if !has(80..=u32::MAX) => Some(
            "it needs the tensor cores of an NVIDIA GPU of compute capability 8.0 or later"
                .to_owned(),
        ),
        90 if !has(90..=90) => {
            Some("it needs an NVIDIA Hopper GPU (compute capability 9.0)".to_owned())
        }
        _ => device.unsupported_reason(kernel, 0),
    }
}

impl Case {
    /// The error lists the cases.
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = CASES
            .iter()
            .copied()
            .find(|case| case.name.eq_ignore_ascii_case(name));
        found.with_context(|| format!("the lab has no case {name:?}"))
    }

    /// The error lists the rungs.
    pub fn rung(&self, name: &str) -> Result<&'static Rung> {
        let found = self
            .rungs
            .iter()
            .copied()
            .find(|rung| rung.name.eq_ignore_ascii_case(name));
        found.with_context(|| {
            let names: Vec<_> = self.rungs.iter().map(|rung| rung.name).collect();
            format!(
                "{} has no variant {name:?}; it has {}",
                self.name,
                names.join(", ")
            )
        })
    }

    /// Enough to check every rung, and no multiple of any tile.
    pub fn quick_size(&self) -> Size {
        self.cpu_size
            .map(|side| if side == 1 { 1 } else { side.isqrt() * 4 + 3 })
    }

    /// The benchmark's size, halved for as long as it does not fit in the free memory.
    pub fn size_on(&self, device: &Device) -> Result<Size> {
        let mut size = if device.is_gpu() {
            self.gpu_size
        } else {
            self.cpu_size
        };
        let room = device.free_bytes()? / 10 * 8;
        while (self.footprint)(size) > room && size[0] > 1 {
            size = size.map(|side| side.div_ceil(2));
        }
        Ok(size)
    }

    /// Checks and times each rung, or `only` one, and reports it as soon as it is done.
    pub fn measure(
        &'static self,
        device: &Device,
        size: Size,
        only: Option<&'static Rung>,
        progress: &Progress,
        report: &mut dyn FnMut(Measurement),
    ) -> Result<()> {
        self.climb_at(size, Stopwatch::new(device), only, progress, report)
    }

    /// Checks each rung, and times none.
    pub fn check(
        &'static self,
        device: &Device,
        size: Size,
        progress: &Progress,
        report: &mut dyn FnMut(Measurement),
    ) -> Result<()> {
        self.climb_at(size, Stopwatch::stopped(device), None, progress, report)
    }

    pub(super) fn climb_at(
        &'static self,
        size: Size,
        stopwatch: Stopwatch<'_>,
        only: Option<&'static Rung>,
        progress: &Progress,
        report: &mut dyn FnMut(Measurement),
    ) -> Result<()> {
        let _range = TraceRange::new(self.name);
        progress.stage(format!("{}: the reference", self.name))?;
        let mut climb = Climb {
            device: stopwatch.device,
            case: self,
            size,
            stopwatch,
            only,
            progress,
            report,
        };
        (self.climb)(&mut climb, size)
    }
}

/// A case being measured.
pub struct Climb<'a> {
    /// Where the rungs run.
    pub device: &'a Device,
    /// What the next rungs are reported with.
    pub size: Size,
    case: &'static Case,
    stopwatch: Stopwatch<'a>,
    only: Option<&'static Rung>,
    progress: &'a Progress,
    report: &'a mut dyn FnMut(Measurement),
}

impl Climb<'_> {
    /// An error from `attempt` makes this rung unavailable, unless it has also broken the device.
    pub fn rung(
        &mut self,
        rung: &'static Rung,
        work: Work,
        attempt: impl FnOnce(Stopwatch<'_>) -> Result<Outcome>,
    ) -> Result<()> {
        if self.only.is_some_and(|only| only != rung) {
            return Ok(());
        }
        let _range = TraceRange::new(rung.name);
        self.progress
            .stage(format!("{}: {}", self.case.name, rung.name))?;
        let place = self.case.rungs.iter().position(|&known| known == rung);
        self.progress
            .advance(place.unwrap_or(0) as u64, self.case.rungs.len() as u64)?;
        let outcome = match rung.unsupported_reason(self.device) {
            Some(reason) => Outcome::Unavailable(reason),
            None => attempt(self.stopwatch.of(rung.kernels))
                .unwrap_or_else(|error| Outcome::Unavailable(format!("{error:#}"))),
        };
        self.device
            .synchronize()
            .with_context(|| format!("{} {}", self.case.name, rung.name))?;
        (self.report)(Measurement {
            case: self.case.name,
            rung,
            size: self.size,
            work,
            outcome,
        });
        Ok(())
    }
}

impl Measurement {
    /// None unless it ran and was right.
    pub fn timed(&self) -> Option<&Timed> {
        match &self.outcome {
            Outcome::Timed(timed) => Some(timed),
            _ => None,
        }
    }

    /// None unless it ran and was right.
    pub fn ms(&self) -> Option<f32> {
        self.timed().map(|timed| timed.ms)
    }

    /// The part of its work that its speed is judged by, with the unit of that in billions a second.
    pub fn headline_work(&self) -> (f64, &'static str) {
        match self.size {
            [.., 1] => (self.work.bytes, "GB/s"),
            _ => (self.work.flops, "GFLOP/s"),
        }
    }

    /// The library in `ladder` that is fastest at the same job, and its time.
    pub fn fastest_peer(&self, ladder: &[Self]) -> Option<(&'static str, f32)> {
        let peers = ladder
            .iter()
            .filter(|other| other.rung.aside == self.rung.aside);
        let times = peers.filter_map(|other| match other.rung.role {
            Role::Peer(library) => Some((library, other.ms()?)),
            _ => None,
        });
        times.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Why it has no time.
    pub fn note(&self) -> Option<String> {
        match &self.outcome {
            Outcome::Timed(_) => None,
            Outcome::Wrong(why) => Some(format!("wrong: {why}")),
            Outcome::Unavailable(why) => Some(format!("not run: {why}")),
        }
    }

    /// Such as "8192×8192".
    pub fn size_text(&self) -> String {
        let used = self.size.iter().rposition(|&side| side != 1).unwrap_or(0) + 1;
        let sides: Vec<_> = self.size[..used].iter().map(u32::to_string).collect();
        sides.join("×")
    }
}
