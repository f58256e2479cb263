//! Counting deliveries, speed and stuck agents, without waiting for the device.

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device, Readback};
use swarmfloor_kernels::abi::swarm::{SAMPLED_SPEED, SwarmRule, SwarmStats, SwarmTally, Trip};

use super::params::STRIDE;
use super::routes::Routes;
use super::trouble::Trouble;
use crate::particles::Particles;
use crate::rate::Rate;
use crate::view::Readout;

/// An agent is stuck when it has come no nearer to its goal for this many steps, or for as long as
/// a detour along two sides of the floor takes, if that is longer.
const MIN_STUCK_STEPS: u32 = 2000;
/// Threads that share the tally. More would queue for its atomics.
const MAX_TALLY_THREADS: u32 = 1 << 14;

pub(crate) struct Watch {
    agents: u32,
    pub deliveries: Buffer<u64>,
    pub trips: Buffer<Trip>,
    stats: Buffer<SwarmStats>,
    deliveries_seen: Readback<u64>,
    stats_seen: Readback<SwarmStats>,
    delivery_rate: Rate,
    empty_rate: Rate,
    seconds_at_request: f64,
}

pub(crate) struct Figures {
    pub deliveries: u64,
    /// The mean speed along routes, as a share of what the floor allows.
    pub speed_share: f64,
    pub stuck: u64,
    pub trouble: Option<Trouble>,
}

impl Watch {
    pub(crate) fn new(device: &Device, agents: u32) -> Result<Self> {
        Ok(Self {
            agents,
            deliveries: device.zeros(2, "a counter")?,
            trips: device.zeros(agents as usize, "the agents")?,
            stats: device.zeros(1, "a counter")?,
            deliveries_seen: Readback::new(device, 2)?,
            stats_seen: Readback::new(device, 1)?,
            delivery_rate: Rate::default(),
            empty_rate: Rate::default(),
            seconds_at_request: 0.0,
        })
    }

    /// Queues a look at every agent.
    pub(crate) fn tally(
        &self,
        rule: SwarmRule,
        routes: &Routes,
        particles: &Particles,
    ) -> Result<()> {
        self.stats.fill(0)?;
        let tally = SwarmTally {
            rule,
            floor: routes.floor(),
            agents: particles.sorted(),
            trips: self.trips.output(),
            terrain: routes.fields.terrain.input(),
            distances: routes.distances.input(),
            stuck_after: stuck_after(rule, routes),
            stats: self.stats.output(),
        };
        // SAFETY: there is a trip for each agent's id, and look-ups are clamped to the floor.
        unsafe { (self.stats.device()).launch(self.agents.min(MAX_TALLY_THREADS), tally) }
    }

    /// For a floor on which the distances are others.
    pub(crate) fn forget_progress(&self) -> Result<()> {
        self.trips.fill(0)?;
        self.stats.fill(0)
    }

    /// The figures of a frame or two ago, with the throughput over the last `window`.
    pub(crate) fn latest(
        &mut self,
        routes: &Routes,
        seconds: f64,
        window: f64,
    ) -> Result<(Figures, Readout)> {
        if let Some(&[deliveries, empty]) = self.deliveries_seen.poll()? {
            (self.delivery_rate).record(self.seconds_at_request, deliveries, window);
            (self.empty_rate).record(self.seconds_at_request, empty, window);
        }
        if self.deliveries_seen.is_idle() {
            self.deliveries_seen.request(&self.deliveries)?;
            self.seconds_at_request = seconds;
        }
        self.stats_seen.poll()?;
        self.stats_seen.request(&self.stats)?;
        let (deliveries, stats) = (self.deliveries_seen.latest(), self.stats_seen.latest());
        let figures = self.figures(routes, deliveries[0], stats[0]);
        // Until the first loads arrive, those who started on their way stand for them.
        let [loaded, empty] = [&self.delivery_rate, &self.empty_rate].map(Rate::per_second);
        let throughput = Readout::Number {
            label: "Throughput",
            value: (loaded + empty) * 60.0,
            unit: if empty > 0.01 * loaded {
                "per minute, expected"
            } else {
                "per minute"
            },
            plot: true,
        };
        Ok((figures, throughput))
    }

    /// Waits for the device.
    pub(crate) fn exact(&self, routes: &Routes) -> Result<Figures> {
        let (deliveries, stats) = (self.deliveries.to_vec()?, self.stats.to_vec()?);
        Ok(self.figures(routes, deliveries[0], stats[0]))
    }

    fn figures(&self, routes: &Routes, deliveries: u64, stats: SwarmStats) -> Figures {
        let trouble = (stats.stuck > 0).then(|| {
            let place = routes.centre_of(stats.longest_stuck as u32);
            let who = match stats.stuck {
                1 => "1 agent has long come no nearer to its goal".to_owned(),
                count => format!("{count} agents have long come no nearer to their goals"),
            };
            Trouble {
                text: format!(
                    "{who}; the longest stuck is at {}",
                    routes.plan.describe(place.map(f64::from))
                ),
                place: Some(place),
            }
        });
        let speed = stats.speed as i64 as f64 / f64::from(SAMPLED_SPEED) / f64::from(self.agents);
        Figures {
            deliveries,
            speed_share: speed.clamp(0.0, 1.0),
            stuck: stats.stuck,
            trouble,
        }
    }
}

fn stuck_after(rule: SwarmRule, routes: &Routes) -> u32 {
    let floor = routes.floor();
    let detour = (floor.width + floor.height) as f32 / floor.pixels_per_metre;
    MIN_STUCK_STEPS.max((detour / (STRIDE * rule.diameter / 2.0)) as u32)
}
