//! Breakdowns and closures. Their times follow from the seed, so the host knows them in advance.

use swarmfloor_base::params::Params;
use swarmfloor_base::random::Random;

use super::shutdown::Shutdown;
use super::workplace::Workplace;
use crate::params::{BREAKDOWN_EVERY, CLOSURE_DELAY, CLOSURES, REPAIR_TIME};

/// Apart from the streams that kernels draw from.
const STREAM: u64 = 0xB4EA_CD01;

/// A robot's round of working and being repaired, each for an exponential time.
struct Reliability {
    random: Random,
    is_broken: bool,
    /// In seconds.
    changes_at: f64,
}

pub(crate) struct Disruptions {
    seed: u64,
    /// The mean seconds of working and of being repaired.
    means: [f64; 2],
    /// None where closures are switched off.
    delay: Option<f64>,
    robots: Vec<Reliability>,
    /// In seconds. Nothing changes before it.
    next_change: f64,
}

impl Disruptions {
    pub(crate) fn new(params: &Params, seed: u64, robots: u32) -> Self {
        Self {
            seed,
            means: [
                params.number(&BREAKDOWN_EVERY) * 3600.0,
                params.number(&REPAIR_TIME),
            ],
            delay: params
                .flag(&CLOSURES)
                .then(|| params.number(&CLOSURE_DELAY)),
            robots: Vec::new(),
            next_change: 0.0,
        }
        .restarted(robots)
    }

    /// From the start of the run, for a fleet of any size.
    pub(crate) fn restarted(&self, robots: u32) -> Self {
        let robot = |number: u32| {
            let mut random = Random::new(Random::at(self.seed ^ STREAM, number.into()).bits());
            Reliability {
                changes_at: exponential(&mut random, self.means[0]),
                random,
                is_broken: false,
            }
        };
        let breakable = if self.has_breakdowns() { robots } else { 0 };
        Self {
            robots: (0..breakable).map(robot).collect(),
            next_change: 0.0,
            ..*self
        }
    }

    pub(crate) fn has_breakdowns(&self) -> bool {
        self.means[0] > 0.0
    }

    /// Moves on to a time, and returns whether anything may have changed.
    pub(crate) fn advance(&mut self, workplace: &Workplace, now: f64) -> bool {
        if now < self.next_change {
            return false;
        }
        for robot in &mut self.robots {
            while robot.changes_at <= now {
                robot.is_broken = !robot.is_broken;
                robot.changes_at +=
                    exponential(&mut robot.random, self.means[usize::from(robot.is_broken)]);
            }
        }
        let of_closures = self.delay.into_iter().flat_map(|delay| {
            workplace
                .closures
                .iter()
                .flat_map(move |closure| closure.times.map(|time| time + delay))
        });
        let changes = self
            .robots
            .iter()
            .map(|robot| robot.changes_at)
            .chain(of_closures);
        self.next_change = changes
            .filter(|&time| time > now)
            .fold(f64::INFINITY, f64::min);
        true
    }

    pub(crate) fn is_broken(&self, robot: usize) -> bool {
        self.robots.get(robot).is_some_and(|robot| robot.is_broken)
    }

    pub(crate) fn closures_at<'a>(
        &self,
        workplace: &'a Workplace,
        now: f64,
    ) -> impl Iterator<Item = &'a Shutdown> + use<'a> {
        let delay = self.delay;
        let is_on = move |closure: &&Shutdown| {
            delay.is_some_and(|delay| {
                (closure.times[0] + delay..closure.times[1] + delay).contains(&now)
            })
        };
        workplace.closures.iter().filter(is_on)
    }
}

/// In whole milliseconds, so that machines whose logarithms differ in the last bit agree.
fn exponential(random: &mut Random, mean: f64) -> f64 {
    let share = ((random.bits() >> 11) as f64 + 0.5) / (1u64 << 53) as f64;
    (-mean * share.ln() * 1000.0).ceil() / 1000.0
}
