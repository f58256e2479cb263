//! A fleet's keys of the JSON report.

use anyhow::Result;
use serde_json::{Map, Value, json};
use swarmfloor_fleet::robots::types_in_turn;
use swarmfloor_fleet::{ACTIVITY_NAMES, troubles};
use swarmfloor_kernels::abi::fleet::{TASKS_ONE_SHOT, WAITING};

use super::Fleet;
use crate::Scene;

const BEYOND_RANGE: &str =
    "Some orders were passed over, since not even a full battery would last for them";
const OVERLOADED: &str = "Robots wait over three quarters of the time. So far past a bottleneck's \
    capacity their queues get in each other's way, and fewer robots may do more";

impl Fleet {
    /// Those that only timed motion has.
    fn timed_figures(&self) -> Result<Vec<(&'static str, Value)>> {
        let (Some(workplace), Some(orders)) =
            (&self.site().workplace, self.engine.order_counts()?.pop())
        else {
            return Ok(Vec::new());
        };
        let mut robots = vec![0; workplace.types.len().max(1)];
        types_in_turn(&workplace.types)
            .take(self.agents() as usize)
            .for_each(|kind| robots[kind] += 1);
        let robots: Map<_, _> = workplace
            .types
            .iter()
            .zip(robots)
            .map(|(robot, count)| (robot.name.clone(), count.into()))
            .collect();
        let mean = (orders.finished > 0)
            .then(|| orders.lead_time_sum as f64 / 1000.0 / orders.finished as f64);
        let mut figures = vec![
            ("orders_released", json!(orders.released)),
            ("orders_finished", json!(orders.finished)),
            (
                "orders_late",
                json!(orders.late + self.engine.open_orders()?[0].overdue),
            ),
            (
                "backlog",
                json!(orders.released.saturating_sub(orders.finished)),
            ),
            ("lead_time_mean", json!(mean)),
            (
                "lead_time_p95",
                json!(self.engine.lead_times()?[0].quantile(0.95)),
            ),
            ("flat_batteries", json!(orders.flat_batteries)),
            ("lane_pitch", json!(self.site().grid.cell_size)),
        ];
        figures.extend(
            workplace
                .orders
                .as_ref()
                .map(|list| ("orders_listed", json!(list.len()))),
        );
        figures.extend((!robots.is_empty()).then(|| ("robots", robots.into())));
        let lifts = self.engine.lift_figures()?;
        figures.extend((!lifts.is_empty()).then(|| ("lifts", json!(lifts))));
        Ok(figures)
    }

    pub(super) fn figures(&self) -> Result<Map<String, Value>> {
        let stats = self.engine.stats()?;
        let one_shot = self.site().task_source() == TASKS_ONE_SHOT;
        let finished = self.tasks_finished()?;
        let throughput = finished as f64 / f64::from(stats.step.max(1));
        let mut results = vec![
            ("tasks_finished", json!(finished)),
            ("throughput", json!(throughput)),
            ("oldest_task", json!(stats.oldest_ever)),
        ];
        if one_shot {
            let robots = self.engine.robots()?;
            let costs = robots.iter().map(|robot| u64::from(robot.job.home_since));
            results.extend([
                ("sum_of_costs", json!(costs.clone().sum::<u64>())),
                (
                    "makespan",
                    json!(costs.max().unwrap_or(0).min(stats.step.into())),
                ),
                ("not_at_goal", json!(stats.away)),
            ]);
        } else {
            results.push((
                "tasks_per_hour",
                json!(finished as f64 * 3600.0 / self.seconds.max(f64::MIN_POSITIVE)),
            ));
        }
        results.extend(self.timed_figures()?);
        results.extend([
            (
                "simulated_seconds",
                json!((self.seconds * 1e6).round() / 1e6),
            ),
            (
                "motion",
                json!(if self.site().is_timed() {
                    "timed"
                } else {
                    "lockstep"
                }),
            ),
            ("effort", json!(self.engine.tuning().search.effort())),
            ("lane_cost", json!(self.engine.world().lane_cost())),
            ("step_seconds", json!(self.step_seconds())),
            ("table_bytes", json!(self.engine.world().table_bytes())),
            ("unreachable", json!(stats.lost)),
            ("stuck", json!(stats.stuck)),
        ]);
        let steps = self.engine.tallies().activity_sums()?;
        let all = steps.iter().sum::<u64>().max(1) as f64;
        let is_overloaded = self.site().is_timed() && steps[WAITING as usize] as f64 > 0.75 * all;
        let troubles: Vec<_> = troubles(self.site(), &stats)
            .into_iter()
            .chain(self.watch.impasse.clone())
            .map(|(text, _)| text)
            .chain(
                self.engine
                    .order_counts()?
                    .iter()
                    .any(|orders| orders.is_beyond_range)
                    .then(|| BEYOND_RANGE.to_owned()),
            )
            .chain(
                self.site()
                    .workplace
                    .as_ref()
                    .and_then(|workplace| workplace.unreleased_note(self.seconds))
                    .map(|note| format!("Only {note}")),
            )
            .chain(is_overloaded.then(|| OVERLOADED.to_owned()))
            .collect();
        if !troubles.is_empty() {
            results.push(("warning", json!(troubles.join(". "))));
        }
        let shares = ACTIVITY_NAMES
            .iter()
            .zip(steps)
            .map(|((_, name), steps)| (format!("share_{name}"), json!(steps as f64 / all)));
        Ok(results
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .chain(shares)
            .collect())
    }
}
