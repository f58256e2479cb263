//! An engine's lifts: their tables on the device, and what they have counted.

use anyhow::Result;
use serde::Serialize;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet_lifts::{self, MODULE, Shaft};
use swarmfloor_kernels::abi::fleet_work::{Landing, Onward, Works};

use super::Hoistway;
use crate::engine::Engine;
use crate::site::Site;
use crate::timed::berths::Berths;
use crate::timed::pace::Pace;

/// `Works` and `Lifts` of the kernels describe these.
pub(crate) struct LiftTables {
    pub(crate) landings: Buffer<Landing>,
    pub(crate) onward: Buffer<Onward>,
    first_way_out: u32,
    shafts: Buffer<Shaft>,
    cabin_places: Buffer<u32>,
}

/// What a lift has done since the tallies were cleared.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LiftFigures {
    /// The lift's.
    pub name: String,
    /// Those with robots aboard.
    pub trips: u64,
    /// The robots that it has carried.
    pub rides: u64,
    /// Of the time, in which it was not idle.
    pub share_busy: f64,
    /// The seconds from joining its line to being aboard; None if no robot has ridden.
    pub wait_mean: Option<f64>,
}

impl LiftTables {
    pub(crate) fn new(device: &Device, site: &Site, berths: &Berths, pace: &Pace) -> Result<Self> {
        const WHAT: &str = "the lifts";
        let lifts = &site.lifts;
        if !lifts.hoistways.is_empty() {
            device.load(&[&MODULE])?;
        }
        let milliseconds = |seconds: f64| (seconds * 1000.0).round() as u32;
        let shaft = |it: &Hoistway| Shaft {
            landings: it.landings,
            capacity: it.capacity,
            door_time: milliseconds(it.lift.door_time()),
            travel_time: milliseconds(it.lift.travel_time()),
            // A round trip of half of the building, shared among a load.
            wait: pace.parts_in(it.ride_time(it.landings.count - 1)) / it.capacity,
        };
        let shafts: Vec<_> = lifts.hoistways.iter().map(shaft).collect();
        Ok(Self {
            landings: device.upload(&lifts.landings, WHAT)?,
            onward: device.upload(&berths.onward, WHAT)?,
            first_way_out: berths.ways_out.first,
            shafts: device.upload(&shafts, WHAT)?,
            cabin_places: device.upload(&lifts.cabin_places, WHAT)?,
        })
    }
}

impl Engine {
    /// None on a site without lifts.
    pub(crate) fn lifts<'a>(&'a self, works: Works<'a>) -> Option<fleet_lifts::Lifts<'a>> {
        let (tables, state) = (&self.timing.as_ref()?.lifts, self.state.timed.as_ref()?);
        (works.rule.landing_count > 0).then(|| fleet_lifts::Lifts {
            works,
            shaft_count: tables.shafts.len() as u32,
            first_way_out: tables.first_way_out,
            shafts: tables.shafts.input(),
            cabin_places: tables.cabin_places.input(),
            transits: state.transits.output(),
            cabins: state.cabins.output(),
            tallies: self.tallies.lifts.output(),
            lines: state.landing_lines.output(),
        })
    }

    /// For each lift of the first run. Waits for the device.
    pub fn lift_figures(&self) -> Result<Vec<LiftFigures>> {
        let hoistways = &self.world.site().lifts.hoistways;
        if hoistways.is_empty() {
            return Ok(Vec::new());
        }
        let steps = self.tallies.activity_sums()?.iter().sum::<u64>() / u64::from(self.count());
        let figures = hoistways
            .iter()
            .zip(self.tallies.lifts.to_vec()?)
            .map(|(it, tally)| LiftFigures {
                name: it.lift.name.clone(),
                trips: tally.trips,
                rides: tally.riders,
                share_busy: tally.busy_steps as f64 / steps.max(1) as f64,
                wait_mean: (tally.riders > 0).then(|| {
                    tally.waited_steps as f64 * self.tuning.step_seconds / tally.riders as f64
                }),
            });
        Ok(figures.collect())
    }
}
