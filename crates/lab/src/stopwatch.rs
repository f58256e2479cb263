//! How a rung is timed.

use anyhow::Result;
use swarmfloor_compute::{Device, Series, Timings};
use swarmfloor_kernels::abi::Kernel;

use super::analysis::KernelFacts;
use super::check::Verdict;
use super::ladder::{Outcome, Timed};

/// Times work with a device's events.
#[derive(Clone, Copy)]
pub struct Stopwatch<'a> {
    pub(crate) device: &'a Device,
    kernels: &'static [&'static Kernel],
    /// False where only the verdict is wanted.
    running: bool,
}

impl<'a> Stopwatch<'a> {
    /// Samples are taken for about this long, and are no fewer and no more than these.
    const BUDGET_MS: f32 = 100.0;
    const SAMPLES: (u32, u32) = (3, 21);
    /// Short runs are timed several at once, so that the events around them hardly count.
    const SAMPLE_MS: f32 = 4.0;
    const MAX_RUNS_PER_SAMPLE: u32 = 8;

    /// One that repeats work for a steady median.
    pub fn new(device: &'a Device) -> Self {
        Self {
            device,
            kernels: &[],
            running: true,
        }
    }

    /// One that does not repeat it.
    pub fn stopped(device: &'a Device) -> Self {
        Self {
            running: false,
            ..Self::new(device)
        }
    }

    /// The same, reporting on these kernels.
    pub(crate) fn of(self, kernels: &'static [&'static Kernel]) -> Self {
        Self { kernels, ..self }
    }

    /// Times `run`, if its result was right.
    pub fn time(self, verdict: Verdict, run: impl FnMut() -> Result<()>) -> Result<Outcome> {
        self.conclude(verdict, None, run)
    }

    /// The same, with `prepare` before every run and outside its time.
    pub(crate) fn time_after(
        self,
        verdict: Verdict,
        prepare: &dyn Fn() -> Result<()>,
        run: impl FnMut() -> Result<()>,
    ) -> Result<Outcome> {
        self.conclude(verdict, Some(prepare), run)
    }

    fn conclude(
        self,
        verdict: Verdict,
        prepare: Option<&dyn Fn() -> Result<()>>,
        mut run: impl FnMut() -> Result<()>,
    ) -> Result<Outcome> {
        let error = match verdict {
            Verdict::Right { error } => error,
            Verdict::Wrong(why) => return Ok(Outcome::Wrong(why)),
        };
        let mut timed = Timed {
            error,
            ..Timed::default()
        };
        if self.running {
            timed.ms = self.median_ms(prepare, &mut run)?;
            let mut timings = Timings::default();
            prepare.map_or(Ok(()), |prepare| prepare())?;
            timings.sample(self.device, run)?;
            self.device.synchronize()?;
            timings.collect()?;
            let facts = |&kernel| KernelFacts::of(self.device, kernel, &timings);
            timed.kernels = self.kernels.iter().map(facts).collect::<Result<_>>()?;
        }
        Ok(Outcome::Timed(timed))
    }

    /// `prepare` runs before each sample, untimed.
    pub fn median_ms(
        self,
        prepare: Option<&dyn Fn() -> Result<()>>,
        mut run: impl FnMut() -> Result<()>,
    ) -> Result<f32> {
        let mut sample = |runs: u32| {
            prepare.map_or(Ok(()), |prepare| prepare())?;
            let start = self.device.mark()?;
            (0..runs).try_for_each(|_| run())?;
            anyhow::Ok((start, self.device.mark()?))
        };
        let (start, end) = sample(1)?;
        let estimate = end.milliseconds_since(&start)?;
        let max_runs = if prepare.is_some() {
            1
        } else {
            Self::MAX_RUNS_PER_SAMPLE
        };
        let runs = ((Self::SAMPLE_MS / estimate) as u32).clamp(1, max_runs);
        let count = (Self::BUDGET_MS / (estimate * runs as f32)) as u32;
        // All are queued before any is read, so the device never waits for the host.
        let marks = (0..count.clamp(Self::SAMPLES.0, Self::SAMPLES.1))
            .map(|_| sample(runs))
            .collect::<Result<Vec<_>>>()?;
        let times = marks
            .iter()
            .map(|(start, end)| Ok(end.milliseconds_since(start)? / runs as f32));
        Ok(times.collect::<Result<Series>>()?.median())
    }
}
