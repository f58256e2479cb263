//! What the window shows of a timed fleet's clock, orders and batteries, without waiting.

use anyhow::Result;
use swarmfloor_base::duration;
use swarmfloor_compute::{Device, Readback};
use swarmfloor_fleet::engine::Engine;
use swarmfloor_fleet::timed::LeadTimes;
use swarmfloor_kernels::abi::fleet::{BROKEN, CHARGING, FleetStats, PARKED};
use swarmfloor_kernels::abi::fleet_timed::{LEAD_BINS, Ledger};

use crate::view::Readout;

pub(super) struct OrderWatch {
    ledger: Readback<Ledger>,
    lead_times: Readback<u32>,
}

impl OrderWatch {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            ledger: Readback::new(device, 1)?,
            lead_times: Readback::new(device, LEAD_BINS as usize)?,
        })
    }

    pub(super) fn readouts(&mut self, engine: &Engine, stats: &FleetStats) -> Result<Vec<Readout>> {
        self.ledger.poll()?;
        self.lead_times.poll()?;
        if let Some(ledgers) = engine
            .ledgers()
            .filter(|_| self.ledger.is_idle() && self.lead_times.is_idle())
        {
            self.ledger.request(ledgers)?;
            self.lead_times.request(&engine.tallies().lead_times)?;
        }
        let (site, ledger) = (engine.world().site(), self.ledger.latest()[0]);
        let number = |label, value: f64, unit, plot| Readout::Number {
            label,
            value,
            unit,
            plot,
        };
        let time = |label, seconds: Option<f64>| Readout::Text {
            label,
            text: seconds.map_or("–".to_owned(), duration::in_words),
        };
        let robots = |activity: u32| f64::from(stats.by_activity[activity as usize]);
        let mut readouts = vec![time("Simulated time", engine.seconds())];
        if site.has_orders() {
            let finished = stats.tasks_finished;
            readouts.extend([
                number(
                    "Backlog",
                    ledger.released.saturating_sub(finished) as f64,
                    "orders",
                    true,
                ),
                time(
                    "Mean lead time",
                    (finished > 0).then(|| ledger.lead_time_sum as f64 / 1000.0 / finished as f64),
                ),
                time(
                    "95% within",
                    LeadTimes(self.lead_times.latest().to_vec()).quantile(0.95),
                ),
                number("Late", ledger.late as f64, "orders", false),
                number("Idle", robots(PARKED), "robots", false),
            ]);
        }
        if site.has_batteries() {
            readouts.push(number("Charging", robots(CHARGING), "robots", true));
            readouts.push(number(
                "Flat batteries",
                ledger.flat_batteries as f64,
                "",
                false,
            ));
        }
        readouts.extend(
            (robots(BROKEN) > 0.0).then(|| number("Broken down", robots(BROKEN), "robots", false)),
        );
        Ok(readouts)
    }
}
