//! The orders that are still open. A service level that left them out would pass a fleet that
//! finishes only the easy ones.

use anyhow::Result;
use swarmfloor_kernels::abi::fleet::Run;
use swarmfloor_kernels::abi::fleet_timed::{EVENT_FINISHED, LEG_SERVICE, MAX_LEGS};
use swarmfloor_kernels::abi::fleet_work::{Backlog, Consignment, NEVER, STAGE_SERVED, WINDOW};

use super::LeadTimes;
use super::state::TimedParts;
use crate::engine::Engine;
use crate::params::LOADS_RETURN;

/// One run's orders that have been released and not finished.
pub struct OpenOrders {
    /// The numbers of those that robots have, and that dispatch can choose from.
    pub known: Vec<u32>,
    /// How many wait behind those.
    pub behind: u64,
    /// How many of all are past their due time.
    pub overdue: u64,
    /// In seconds: the 95th percentile of the lead times, or more if it is so with the open orders'
    /// ages counted too.
    pub lead_time_p95: Option<f64>,
}

impl Engine {
    /// For each run; empty in lockstep. Waits for the device.
    pub fn open_orders(&self) -> Result<Vec<OpenOrders>> {
        let Some((state, timing)) = self.state.timed.as_ref().zip(self.timing.as_ref()) else {
            return Ok(Vec::new());
        };
        let (parts, runs, now) = (state.parts()?, self.runs()?, timing.now);
        let windows = parts.offers.chunks(parts.offers.len() / runs.len());
        let each = runs
            .iter()
            .zip(&parts.backlogs)
            .zip(windows)
            .zip(self.lead_times()?);
        let open = each.map(
            |(((run, backlog), offers), mut lead_times): (_, LeadTimes)| {
                let offers = offers.chunks(WINDOW as usize).zip(backlog.offers);
                let offers = offers.flat_map(|(window, count)| &window[..count as usize]);
                let mut known = in_hand(&parts, run, timing.params.flag(&LOADS_RETURN));
                known.extend(
                    offers
                        .map(|offer| offer.order)
                        .filter(|order| order.stop_count != 0),
                );
                let (of_finished, mut count, mut overdue) = (lead_times.quantile(0.95), 0, 0);
                let times = known.iter().map(|order| [order.released, order.due]);
                for [released, due] in
                    times.chain(self.behind(backlog, timing.tables.allowance, now))
                {
                    lead_times.add(now.saturating_sub(released));
                    (count, overdue) = (count + 1, overdue + u64::from(due < now));
                }
                OpenOrders {
                    behind: count - known.len() as u64,
                    known: known.iter().map(|order| order.number).collect(),
                    overdue,
                    lead_time_p95: of_finished
                        .zip(lead_times.quantile(0.95))
                        .map(|(finished, all)| finished.max(all)),
                }
            },
        );
        Ok(open.collect())
    }

    /// The release and due times of the orders that no window holds yet. Generated ones are only
    /// counted, so they are taken to have come evenly.
    fn behind(
        &self,
        backlog: &Backlog,
        allowance: u64,
        now: u64,
    ) -> impl Iterator<Item = [u64; 2]> {
        let list = self
            .world
            .site()
            .workplace
            .as_ref()
            .and_then(|workplace| workplace.orders.as_ref());
        let due_after = move |released: u64| (released + allowance).min(NEVER);
        let listed = list.into_iter().flat_map(move |list| {
            (0..list.priorities()).flat_map(move |rank| {
                let own = list.orders.iter().filter(move |order| order.rank() == rank);
                own.take(backlog.released[rank] as usize)
                    .skip(backlog.offered[rank] as usize)
            })
        });
        let (first, count) = (
            backlog.unoffered.time * 1000.0,
            backlog.unreleased.count - backlog.unoffered.count,
        );
        let generated = (0..count)
            .map(move |index| (first + (now as f64 - first) * index as f64 / count as f64) as u64);
        let listed = listed.map(move |order| {
            [
                order.released,
                order.due().unwrap_or(due_after(order.released)),
            ]
        });
        listed.chain(generated.map(move |released| [released, due_after(released)]))
    }
}

/// A robot's duty runs ahead of it, so an order's last service may be only in its legs.
fn in_hand(parts: &TimedParts, run: &Run, loads_return: bool) -> Vec<Consignment> {
    let mut orders = Vec::new();
    for id in (run.first_robot..run.first_robot + run.robots).map(|id| id as usize) {
        let (duty, drive) = (parts.duties[id], parts.drives[id]);
        let served = duty.stop + u32::from(u32::from(duty.stage) == STAGE_SERVED);
        orders.extend(
            (served + u32::from(loads_return) < duty.order.stop_count).then_some(duty.order),
        );
        let legs = (drive.first_leg..drive.end_leg)
            .map(|number| parts.legs[id * MAX_LEGS as usize + (number % MAX_LEGS) as usize]);
        let last = legs
            .filter(|leg| [leg.kind, leg.event].map(u32::from) == [LEG_SERVICE, EVENT_FINISHED]);
        orders.extend(last.map(|leg| Consignment {
            released: leg.released,
            due: leg.due,
            number: leg.ticket,
            stop_count: 1,
        }));
    }
    orders
}
