//! What a study's runs say about orders: how long they take, and whether they pile up.

use serde::Serialize;

use super::Outcome;
use super::manifest::Variant;
use super::statistics::{Estimate, mean};

/// A fleet's orders after the warm-up, as means over its seeds.
#[derive(Serialize)]
pub struct OrderFigures {
    /// Those released.
    pub orders_per_hour: f64,
    /// In seconds, over the orders that finished; None if none did.
    pub lead_time_mean: Option<Estimate>,
    /// The same for the 95th percentile.
    pub lead_time_p95: Option<Estimate>,
    /// Open orders that are past their due time count too.
    pub share_late: f64,
    /// The orders that are open at even times up to the end.
    pub backlog: Vec<f64>,
    /// In at least half of the runs it kept rising, so lead times depend on the length of the run.
    pub backlog_grows: bool,
    /// An order was passed over that no full battery would last for.
    #[serde(skip)]
    pub(crate) is_beyond_range: bool,
}

impl OrderFigures {
    pub(crate) fn new(variant: &Variant, runs: &[Outcome], steps: u32) -> Option<Self> {
        let finished = |run: &Outcome| (run.steady_tasks[0] + run.steady_tasks[1]) as f64;
        let each: Vec<_> = runs
            .iter()
            .filter(|_| variant.has_orders)
            .filter_map(|run| Some((run.orders.as_ref()?, finished(run))))
            .collect();
        let served = || each.iter().filter(|(_, finished)| *finished > 0.0);
        let open_at = |sample: usize| {
            mean(
                each.iter()
                    .filter_map(|(orders, _)| Some(*orders.backlog.get(sample)? as f64)),
            )
        };
        Some(Self {
            orders_per_hour: variant.per_hour(
                mean(each.iter().map(|(orders, _)| orders.released as f64))? / f64::from(steps),
            ),
            lead_time_mean: Estimate::of(
                served().map(|(orders, finished)| orders.lead_time_sum as f64 / 1000.0 / finished),
            ),
            lead_time_p95: Estimate::of(
                served().filter_map(|(orders, _)| Some(orders.lead_time_p95? as f64 / 1000.0)),
            ),
            share_late: mean(served().map(|(orders, finished)| {
                orders.late as f64 / finished.max(orders.released as f64)
            }))
            .unwrap_or(0.0),
            is_beyond_range: each.iter().any(|(orders, _)| orders.is_beyond_range),
            backlog: (0..).map_while(open_at).collect(),
            backlog_grows: 2 * each
                .iter()
                .filter(|(orders, _)| orders.pile_up(runs[0].key.agents))
                .count()
                >= each.len(),
        })
    }
}
