//! Reading what timed motion has counted.

use anyhow::Result;
use swarmfloor_compute::Buffer;
use swarmfloor_kernels::abi::fleet_timed::{Drive, LEAD_BIN_BITS, LEAD_BINS, Ledger};

use crate::engine::Engine;

/// What has become of one run's orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OrderCounts {
    /// Under endless demand, those that robots have taken.
    pub released: u64,
    /// Delivered in full.
    pub finished: u64,
    /// Of those, the ones that were past their due time.
    pub late: u64,
    /// Over those, from release to finish, in milliseconds.
    pub lead_time_sum: u64,
    /// How often a battery has run out.
    pub flat_batteries: u64,
    /// An order has been passed over that no full battery would last for.
    pub is_beyond_range: bool,
}

/// A run's finished orders, in bins by their lead time.
#[derive(Clone, Debug)]
pub struct LeadTimes(pub Vec<u32>);

impl LeadTimes {
    /// Counts one more, of some milliseconds, as the kernels do.
    pub(super) fn add(&mut self, time: u64) {
        let doublings = (time >> LEAD_BIN_BITS).checked_ilog2().unwrap_or(0);
        let bin = (u64::from(doublings) << LEAD_BIN_BITS) + (time >> doublings);
        self.0[bin.min(u64::from(LEAD_BINS) - 1) as usize] += 1;
    }

    /// The seconds within which a share of them finished, to 0.2%. None if none has.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let orders: u64 = self.0.iter().copied().map(u64::from).sum();
        let (rank, mut passed) = (((orders as f64 * share).ceil() as u64).max(1), 0);
        let bin = self.0.iter().position(|&count| {
            passed += u64::from(count);
            passed >= rank
        })?;
        let doublings = (bin >> LEAD_BIN_BITS).saturating_sub(1);
        let (first, width) = (
            ((bin - (doublings << LEAD_BIN_BITS)) as u64) << doublings,
            1u64 << doublings,
        );
        Some((first + width / 2) as f64 / 1000.0)
    }
}

impl Engine {
    /// The simulated seconds of the steps queued so far; None in lockstep, which has no clock.
    pub fn seconds(&self) -> Option<f64> {
        Some(self.timing.as_ref()?.now as f64 / 1000.0)
    }

    /// For each run; empty in lockstep. Waits for the device.
    pub fn order_counts(&self) -> Result<Vec<OrderCounts>> {
        let Some(state) = &self.state.timed else {
            return Ok(Vec::new());
        };
        let parts = state
            .ledgers
            .to_vec()?
            .into_iter()
            .zip(state.backlogs.to_vec()?)
            .zip(self.runs()?);
        let counts = parts.map(|((ledger, backlog), run)| OrderCounts {
            released: ledger.released,
            finished: run.tasks_finished,
            late: ledger.late,
            lead_time_sum: ledger.lead_time_sum,
            flat_batteries: ledger.flat_batteries,
            is_beyond_range: backlog.is_beyond_range != 0,
        });
        Ok(counts.collect())
    }

    /// For each run, since the tallies were cleared; empty in lockstep. Waits for the device.
    pub fn lead_times(&self) -> Result<Vec<LeadTimes>> {
        let bins = self.tallies.lead_times.to_vec()?;
        Ok(bins
            .chunks(LEAD_BINS as usize)
            .map(|bins| LeadTimes(bins.to_vec()))
            .collect())
    }

    /// Where each robot really is; None in lockstep.
    pub fn drives(&self) -> Option<&Buffer<Drive>> {
        Some(&self.state.timed.as_ref()?.drives)
    }

    /// Each run's counts, for reading without a wait; None in lockstep.
    pub fn ledgers(&self) -> Option<&Buffer<Ledger>> {
        Some(&self.state.timed.as_ref()?.ledgers)
    }
}
