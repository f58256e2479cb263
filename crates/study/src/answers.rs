//! What a study's runs say about capacity.

use serde::{Serialize, Serializer};
use swarmfloor_kernels::abi::fleet::{ACTIVITIES, CHARGING, PARKED, WAITING};

use super::manifest::Variant;
use super::order_figures::OrderFigures;
use super::statistics::{Estimate, greatest, mean};
use super::{Manifest, Outcome, Question, RunKey};

/// Past the knee, an added robot brings less than this share of what a robot does alone.
const KNEE_SLOPE: f64 = 0.5;
/// Queues grow quickly at a station that is in use for more of the time than this.
const BUSY_STATION: f64 = 0.7;
/// Robots that wait beside stations which are all in use less than this wait for the way there.
const IDLE_STATION: f64 = 0.2;
/// Robots that are idle for this share of the time are short of orders.
const OFTEN_IDLE: f64 = 0.1;
/// So do lifts that are in use for this share.
const BUSY_LIFT: f64 = 0.85;
/// A fleet that does this share of the bound is short of robots more than of room.
const FREE_FLOWING: f64 = 0.75;
/// So is one that waits less than this: what it loses, it loses to the detours of its lanes.
const LITTLE_WAITING: f64 = 0.05;

/// What a study's runs say.
pub struct Answers {
    /// For each variant that has a finished run.
    pub curves: Vec<Curve>,
    /// The runs that have not finished.
    pub missing: Vec<RunKey>,
}

/// Throughput over fleet size, for one variant.
#[derive(Serialize)]
pub struct Curve {
    /// An index into the manifest's variants.
    #[serde(skip)]
    pub variant: usize,
    /// The variant's.
    pub label: String,
    /// Ascending, and never empty.
    pub points: Vec<Point>,
}

/// One fleet size, as means over its seeds.
#[derive(Serialize)]
pub struct Point {
    /// The fleet's size.
    pub agents: u32,
    /// Those that have finished.
    pub seeds: Vec<u64>,
    /// After the warm-up.
    pub tasks_per_hour: Estimate,
    /// Tasks per hour with no congestion.
    pub bound: f64,
    /// Tasks per hour above the first curve, seed by seed.
    pub difference: Option<Estimate>,
    /// Tasks per hour in the second half of the measured steps, less those in the first.
    pub drift: Option<Estimate>,
    /// The mean over seeds; None if no task finished.
    pub task_median_seconds: Option<f64>,
    /// The same for the 95th percentile.
    pub task_p95_seconds: Option<f64>,
    /// Where robots can run out of orders.
    #[serde(flatten)]
    pub orders: Option<OrderFigures>,
    /// The share of the time that the chargers are in use.
    pub(crate) charger_use: f64,
    /// The times that a battery ran out, in a run.
    pub(crate) flat_batteries: f64,
    /// In the order of `ACTIVITY_NAMES`. The bare array in JSON has those of lockstep.
    #[serde(serialize_with = "shares_of_lockstep")]
    pub time_shares: [f64; ACTIVITIES as usize],
    /// For each station, the share of its capacity in use.
    pub station_use: Vec<f64>,
    /// For each lift, the share of the time that it is not idle.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lift_use: Vec<f64>,
    /// The same for the robots that it carries in an hour.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rides_per_hour: Vec<f64>,
    /// The share of all waiting that is on or beside a station.
    pub(crate) waiting_at_stations: f64,
    /// Runs that ended with a robot stuck or cut off from its goal.
    pub(crate) troubled_runs: usize,
    /// Runs that ended with a robot that has no way past the others, or that is stuck although no
    /// station is busy enough to have such a queue. They measure the lock, not the building.
    pub(crate) locked_runs: usize,
}

fn shares_of_lockstep<S: Serializer>(
    shares: &[f64; ACTIVITIES as usize],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    shares[..CHARGING as usize].serialize(serializer)
}

/// What holds a fleet back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Robots,
    Stations,
    Aisles,
    /// Robots keep up with them, and stand idle.
    Orders,
    Chargers,
    Lifts,
    /// Robots keep each other from their goals, so nothing can be said of the others.
    Lock,
}

impl Answers {
    /// `outcomes` are in order of their keys.
    pub fn new(manifest: &Manifest, outcomes: &[Outcome]) -> Self {
        let curves = outcomes
            .chunk_by(|a, b| a.key.variant == b.key.variant)
            .map(|runs| {
                let variant = runs[0].key.variant;
                let sizes = runs.chunk_by(|a, b| a.key.agents == b.key.agents);
                Curve {
                    variant,
                    label: manifest.variants[variant].label.clone(),
                    points: sizes
                        .map(|runs| Point::new(manifest, runs, outcomes))
                        .collect(),
                }
            });
        let mut missing = manifest.runs();
        missing.retain(|&key| Outcome::find(outcomes, key).is_none());
        Self {
            curves: curves.collect(),
            missing,
        }
    }

    /// Of all curves, the fewest robots that finish 95% of orders within some seconds, and with
    /// those the fewest chargers.
    pub fn leanest(&self, manifest: &Manifest, lead_time: f64) -> Option<(&Curve, &Point)> {
        let meeting = self
            .curves
            .iter()
            .filter_map(|curve| Some((curve, curve.within(lead_time)?)));
        meeting
            .min_by_key(|(curve, point)| (point.agents, manifest.variants[curve.variant].chargers))
    }
}

impl Outcome {
    /// Among outcomes that are in order.
    pub fn find(outcomes: &[Self], key: RunKey) -> Option<&Self> {
        let index = outcomes.binary_search_by_key(&key, |outcome| outcome.key);
        index.ok().map(|index| &outcomes[index])
    }

    /// The share of the time that each station's bays were taken.
    pub fn station_use(&self, variant: &Variant, steady_steps: u32) -> Vec<f64> {
        let steps = self.station_steps.iter().chain(std::iter::repeat(&0));
        let shares = variant.stations.iter().zip(steps).map(|(station, &steps)| {
            steps as f64 / (f64::from(station.bays.max(1)) * f64::from(steady_steps))
        });
        shares.collect()
    }
}

impl Point {
    fn new(manifest: &Manifest, runs: &[Outcome], all: &[Outcome]) -> Self {
        let (key, steps) = (runs[0].key, manifest.steady_steps(runs[0].key.variant));
        let variant = &manifest.variants[key.variant];
        let per_hour = |run: &Outcome| {
            manifest.variants[run.key.variant]
                .per_hour(run.steady_throughput(manifest.steady_steps(run.key.variant)))
        };
        let differences = runs.iter().filter(|_| key.variant > 0).filter_map(|run| {
            Some(
                per_hour(run)
                    - per_hour(Outcome::find(
                        all,
                        RunKey {
                            variant: 0,
                            ..run.key
                        },
                    )?),
            )
        });
        let halves = [steps / 2, steps - steps / 2].map(f64::from);
        let drifts = runs.iter().filter(|_| steps > 1).map(|run| {
            variant.per_hour(
                run.steady_tasks[1] as f64 / halves[1] - run.steady_tasks[0] as f64 / halves[0],
            )
        });
        let task_seconds =
            |which: usize| {
                mean(runs.iter().filter_map(|run| {
                    Some(f64::from(run.task_steps?[which]) * variant.step_seconds)
                }))
            };
        let uses: Vec<_> = runs
            .iter()
            .map(|run| run.station_use(variant, steps))
            .collect();
        let total =
            |count: fn(&Outcome) -> u64| runs.iter().map(|run| count(run) as f64).sum::<f64>();
        let is_locked = |(run, uses): &(&Outcome, &Vec<f64>)| {
            run.locked_in > 0 || (run.stuck > 0 && uses.iter().all(|&share| share < BUSY_STATION))
        };
        let of_lifts = |which: usize| {
            let of = |lift: usize| {
                mean(
                    runs.iter()
                        .filter_map(|run| Some(run.lifts.get(lift)?[which] as f64)),
                )
            };
            Vec::from_iter(
                (0..variant.lifts.len()).map(|lift| of(lift).unwrap_or(0.0) / f64::from(steps)),
            )
        };
        let count = runs.len() as f64;
        Self {
            orders: OrderFigures::new(variant, runs, steps),
            charger_use: total(|run| run.downtime[0])
                / count
                / f64::from(variant.chargers.max(1))
                / f64::from(steps),
            flat_batteries: total(|run| {
                run.orders
                    .as_ref()
                    .map_or(0, |orders| orders.flat_batteries)
            }) / count,
            lift_use: of_lifts(0),
            rides_per_hour: of_lifts(1)
                .into_iter()
                .map(|rides| variant.per_hour(rides))
                .collect(),
            locked_runs: runs.iter().zip(&uses).filter(is_locked).count(),
            agents: key.agents,
            seeds: runs.iter().map(|run| run.key.seed).collect(),
            tasks_per_hour: Estimate::of(runs.iter().map(per_hour)).expect("a point has a run"),
            bound: variant.per_hour(variant.rate_alone * f64::from(key.agents)),
            difference: Estimate::of(differences),
            drift: Estimate::of(drifts),
            task_median_seconds: task_seconds(0),
            task_p95_seconds: task_seconds(1),
            time_shares: std::array::from_fn(|kind| {
                mean(runs.iter().map(|run| run.shares()[kind])).unwrap_or(0.0)
            }),
            station_use: (0..variant.stations.len())
                .filter_map(|station| mean(uses.iter().map(|run| run[station])))
                .collect(),
            waiting_at_stations: total(|run| run.station_waiting)
                / total(|run| run.activity[WAITING as usize]).max(1.0),
            troubled_runs: runs
                .iter()
                .filter(|run| run.stuck > 0 || run.unreachable > 0)
                .count(),
        }
    }

    /// Those that it is the mean of.
    pub fn runs(&self, variant: usize) -> Vec<RunKey> {
        self.seeds
            .iter()
            .map(|&seed| RunKey {
                variant,
                agents: self.agents,
                seed,
            })
            .collect()
    }

    pub(crate) fn busiest_station(&self) -> Option<usize> {
        greatest(self.station_use.iter().copied())
    }

    pub(crate) fn busiest_lift(&self) -> Option<usize> {
        greatest(self.lift_use.iter().copied())
    }

    /// What holds throughput back here.
    pub fn limit(&self) -> Limit {
        let most_use = self.station_use.iter().copied().fold(0.0, f64::max);
        let flows_freely = self.tasks_per_hour.mean >= FREE_FLOWING * self.bound
            || self.time_shares[WAITING as usize] < LITTLE_WAITING;
        let lift_use = self.lift_use.iter().copied().fold(0.0, f64::max);
        if self.locked_runs > 0 {
            Limit::Lock
        } else if self
            .orders
            .as_ref()
            .is_some_and(|orders| !orders.backlog_grows)
            && self.time_shares[PARKED as usize] >= OFTEN_IDLE
        {
            Limit::Orders
        } else if self.charger_use >= BUSY_STATION {
            Limit::Chargers
        } else if lift_use >= BUSY_LIFT.max(most_use) && !flows_freely {
            Limit::Lifts
        } else if most_use >= BUSY_STATION {
            Limit::Stations
        } else if flows_freely {
            Limit::Robots
        } else if self.waiting_at_stations >= 0.5 && most_use >= IDLE_STATION {
            // Robots that dwell on its outer bays shut the others in and out.
            Limit::Stations
        } else {
            Limit::Aisles
        }
    }
}

impl Curve {
    /// The point with the most robots.
    pub fn largest(&self) -> &Point {
        &self.points[self.points.len() - 1]
    }

    /// The points below the smallest fleet that locked.
    pub(crate) fn before_lock(&self) -> &[Point] {
        let unlocked = self
            .points
            .iter()
            .take_while(|point| point.locked_runs == 0);
        &self.points[..unlocked.count()]
    }

    /// The point with the most throughput.
    pub fn peak(&self) -> &Point {
        let rates = self.points.iter().map(|point| point.tasks_per_hour.mean);
        &self.points[greatest(rates).unwrap_or(0)]
    }

    /// Where the curve stands highest above a line of the knee's slope, which one noisy point
    /// moves less than it does a slope between neighbours. None if that is the largest fleet
    /// before any lock.
    pub fn knee(&self) -> Option<&Point> {
        let points = self.before_lock();
        let height = |point: &Point| point.tasks_per_hour.mean - KNEE_SLOPE * point.bound;
        let knee = greatest(points.iter().map(height))?;
        (knee + 1 < points.len()).then(|| &points[knee])
    }

    /// The smallest fleet whose mean meets a demand, and that did not lock.
    pub fn meeting(&self, demand: f64) -> Option<&Point> {
        let mut points = self.points.iter();
        points.find(|point| point.locked_runs == 0 && point.tasks_per_hour.mean >= demand)
    }

    /// The smallest fleet that keeps up, and finishes 95% of its orders within some seconds.
    pub fn within(&self, lead_time: f64) -> Option<&Point> {
        let is_quick = |orders: &OrderFigures| {
            !orders.backlog_grows
                && orders
                    .lead_time_p95
                    .is_some_and(|p95| p95.mean <= lead_time)
        };
        self.points
            .iter()
            .find(|point| point.locked_runs == 0 && point.orders.as_ref().is_some_and(is_quick))
    }

    /// The fleet to look at, with the reason: the one that answers the question, or else the knee.
    pub fn recommended(&self, question: &Question) -> (&Point, &'static str) {
        let keeps_up = self
            .within(f64::INFINITY)
            .map(|point| (point, "the smallest that keeps up with the orders"));
        let answers = [
            question
                .lead_time
                .and_then(|seconds| self.within(seconds))
                .map(|point| (point, "the smallest that meets the service level")),
            question
                .demand
                .and_then(|demand| self.meeting(demand))
                .map(|point| (point, "the smallest that meets the demand")),
            keeps_up,
            self.knee().map(|point| (point, "the knee")),
        ];
        answers
            .into_iter()
            .flatten()
            .next()
            .unwrap_or((self.peak(), "the one that does the most"))
    }

    /// The smallest whose whole interval meets a demand.
    pub(crate) fn surely_meeting(&self, demand: f64) -> Option<&Point> {
        let mut points = self.points.iter().filter(|point| point.locked_runs == 0);
        points.find(|point| {
            point.tasks_per_hour.margin.is_some() && point.tasks_per_hour.low() >= demand
        })
    }
}
