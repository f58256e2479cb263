//! What the window shows of a running fleet. Nothing in a frame waits for the device.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_base::files::MIB;
use swarmfloor_compute::{Device, Readback};
use swarmfloor_fleet::engine::Engine;
use swarmfloor_fleet::troubles;
use swarmfloor_kernels::abi::fleet::{
    DRIVING_EMPTY, DRIVING_LOADED, DWELLING, FleetStats, Robot, TASKS_ONE_SHOT, WAITING,
};

use super::order_watch::OrderWatch;
use super::overlays::{GUIDANCE, LANES, OVERLAYS, STATIONS, heat, lane_arrows, surcharges};
use crate::rate::Rate;
use crate::view::{Overlay, Readout};

/// Throughput is the mean over this many steps.
const RATE_STEPS: f64 = 200.0;

pub(crate) struct Watch {
    stats: Readback<FleetStats>,
    /// The simulated time of the stats that are on their way.
    stats_seconds: f64,
    rate: Rate,
    orders: Option<OrderWatch>,
    /// The step from which the engine's tallies count.
    first_step: u32,
    /// Made when an overlay first asks, with the step of their latest request.
    counters: [Option<(Readback<u32>, u32)>; OVERLAYS.len()],
    pictures: [Option<Arc<Overlay>>; OVERLAYS.len()],
    unserved: Option<(String, [f32; 2])>,
    /// Where the floor is too full for robots to pass each other.
    pub(super) impasse: Option<(String, [f32; 2])>,
}

impl Watch {
    pub(crate) fn new(device: &Device, engine: &Engine) -> Result<Self> {
        Ok(Self {
            impasse: impasse(engine)?,
            stats: Readback::new(device, 1)?,
            stats_seconds: 0.0,
            rate: Rate::default(),
            orders: engine
                .world()
                .site()
                .is_timed()
                .then(|| OrderWatch::new(device))
                .transpose()?,
            first_step: engine.steps(),
            counters: Default::default(),
            pictures: Default::default(),
            unserved: engine.world().site().unserved_stations(),
        })
    }

    /// After an edit or a change of size the work goes on, and so does its rate.
    pub(crate) fn carry_on_with(&mut self, engine: &Engine) -> Result<()> {
        self.impasse = impasse(engine)?;
        self.first_step = engine.steps();
        (self.counters, self.pictures) = Default::default();
        self.unserved = engine.world().site().unserved_stations();
        Ok(())
    }

    pub(crate) fn overlay(
        &mut self,
        device: &Device,
        engine: &Engine,
        index: usize,
    ) -> Result<Option<Arc<Overlay>>> {
        let (world, picture) = (engine.world(), &mut self.pictures[index]);
        if let LANES | GUIDANCE = index {
            let draw = if index == LANES {
                lane_arrows
            } else {
                surcharges
            };
            return Ok(Some(
                picture.get_or_insert_with(|| Arc::new(draw(world))).clone(),
            ));
        }
        let buffer = if index == STATIONS {
            &engine.tallies().stations
        } else {
            &engine.tallies().cells
        };
        let (readback, requested_at) = match &mut self.counters[index] {
            Some(counters) => counters,
            none => none.insert((Readback::new(device, buffer.len())?, u32::MAX)),
        };
        if let Some(counters) = readback.poll()? {
            let steps = (*requested_at - self.first_step).max(1) as f32;
            *picture = Some(Arc::new(Overlay::Heat(heat(
                world.site(),
                index,
                counters,
                steps,
            ))));
        }
        // A large floor's picture is slow to make, and so is made less often.
        let interval = 1 + world.site().grid.cells() / 50_000;
        if readback.is_idle() && engine.steps().abs_diff(*requested_at) >= interval {
            readback.request(buffer)?;
            *requested_at = engine.steps();
        }
        Ok(picture.clone())
    }

    pub(crate) fn readouts(&mut self, engine: &Engine, elapsed: f64) -> Result<Vec<Readout>> {
        let seconds = engine.tuning().step_seconds;
        if let Some(&[stats]) = self.stats.poll()? {
            self.rate.record(
                self.stats_seconds,
                stats.tasks_finished,
                RATE_STEPS * seconds,
            );
        }
        if self.stats.is_idle() {
            self.stats.request(engine.count_fleet()?)?;
            self.stats_seconds = elapsed;
        }
        let (stats, world) = (&self.stats.latest()[0], engine.world());
        let number = |label, value, unit, plot| Readout::Number {
            label,
            value,
            unit,
            plot,
        };
        let percent = |activities: &[u32]| {
            let robots: u32 = activities
                .iter()
                .map(|&activity| stats.by_activity[activity as usize])
                .sum();
            100.0 * f64::from(robots) / f64::from(engine.count())
        };
        let mut readouts = if world.site().task_source() == TASKS_ONE_SHOT {
            vec![number("Not home", stats.away.into(), "robots", true)]
        } else {
            vec![
                number("Tasks finished", stats.tasks_finished as f64, "", false),
                number(
                    "Throughput",
                    self.rate.per_second() * 3600.0,
                    "per hour",
                    true,
                ),
            ]
        };
        if let Some(orders) = &mut self.orders {
            readouts.extend(orders.readouts(engine, stats)?);
        }
        let kind = if world.top_level() == 0 {
            "exact"
        } else {
            "by zone"
        };
        readouts.extend([
            number(
                "Utilisation",
                percent(&[DRIVING_EMPTY, DRIVING_LOADED, DWELLING]),
                "%",
                true,
            ),
            number("Waiting", percent(&[WAITING]), "%", false),
            number(
                "Oldest task",
                f64::from(stats.oldest_open) * seconds,
                "s",
                true,
            ),
            Readout::Text {
                label: "Planner",
                text: if world.site().is_timed() {
                    "timed motion".to_owned()
                } else {
                    engine.tuning().search.describe()
                },
            },
            Readout::Text {
                label: "Routing tables",
                text: format!("{} MiB, {kind}", world.table_bytes().div_ceil(MIB)),
            },
        ]);
        let alerts = self
            .unserved
            .clone()
            .into_iter()
            .chain(self.impasse.clone())
            .chain(troubles(world.site(), stats));
        readouts.extend(alerts.map(|(text, place)| Readout::Alert {
            text,
            place: Some(place),
        }));
        Ok(readouts)
    }
}

fn impasse(engine: &Engine) -> Result<Option<(String, [f32; 2])>> {
    let (site, robots) = (engine.world().site(), engine.robots()?);
    let cell = |robot: &Robot| site.grid.cell(robot.motion.place);
    Ok(site.impasse(robots.iter().map(cell)))
}
