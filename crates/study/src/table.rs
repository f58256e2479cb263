//! `runs.csv`: a row for each run.

use std::io::Write;

use anyhow::Result;
use swarmfloor_base::files::inert_cell as text;

use super::outcome::Orders;
use super::statistics::greatest;
use super::{Manifest, Outcome};

const COLUMNS: [&str; 30] = [
    "agents",
    "seed",
    "steps",
    "tasks_finished",
    "throughput",
    "steady_throughput",
    "steady_tasks_per_hour",
    "bound_tasks_per_hour",
    "task_median_seconds",
    "task_p95_seconds",
    "share_driving_empty",
    "share_driving_loaded",
    "share_waiting",
    "share_dwelling",
    "share_parked",
    "busiest_station",
    "busiest_station_use",
    "oldest_task",
    "stuck",
    "unreachable",
    "state_hash",
    "simulated_seconds",
    "share_charging",
    "share_broken",
    "orders_released",
    "orders_late",
    "backlog",
    "lead_time_mean",
    "lead_time_p95",
    "flat_batteries",
];

pub(crate) fn write(out: &mut dyn Write, manifest: &Manifest, outcomes: &[Outcome]) -> Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let varied = manifest.variants[0]
        .settings
        .iter()
        .map(|(name, _)| name.as_str());
    table.write_record(
        ["layout"]
            .into_iter()
            .chain(varied)
            .chain(COLUMNS)
            .map(text),
    )?;
    for run in outcomes {
        let variant = &manifest.variants[run.key.variant];
        let values = variant.settings.iter().map(|(_, value)| text(value));
        table.write_record(
            [text(&variant.layout_name)]
                .into_iter()
                .chain(values)
                .chain(cells(manifest, run)),
        )?;
    }
    Ok(table.flush()?)
}

fn cells(manifest: &Manifest, run: &Outcome) -> [String; COLUMNS.len()] {
    let variant = &manifest.variants[run.key.variant];
    let ([steps, _], steady_steps) = (
        manifest.schedule(run.key.variant),
        manifest.steady_steps(run.key.variant),
    );
    let steady = run.steady_throughput(steady_steps);
    let rounded = |value: f64| ((value * 1e6).round() / 1e6).to_string();
    let task_seconds = |which: usize| {
        run.task_steps.map_or_else(String::new, |steps| {
            rounded(f64::from(steps[which]) * variant.step_seconds)
        })
    };
    let [empty, loaded, waiting, dwelling, parked, charging, broken] = run.shares().map(rounded);
    let uses = run.station_use(variant, steady_steps);
    let finished = (run.steady_tasks[0] + run.steady_tasks[1]) as f64;
    let of_orders = |figure: &dyn Fn(&Orders) -> Option<f64>| {
        run.orders
            .as_ref()
            .and_then(figure)
            .map_or_else(String::new, rounded)
    };
    let busiest = greatest(uses.iter().copied());
    [
        run.key.agents.to_string(),
        run.key.seed.to_string(),
        steps.to_string(),
        run.tasks_finished.to_string(),
        (run.tasks_finished as f64 / f64::from(steps)).to_string(),
        steady.to_string(),
        rounded(variant.per_hour(steady)),
        rounded(variant.per_hour(variant.rate_alone * f64::from(run.key.agents))),
        task_seconds(0),
        task_seconds(1),
        empty,
        loaded,
        waiting,
        dwelling,
        parked,
        busiest.map_or_else(String::new, |station| text(&variant.stations[station].name)),
        busiest.map_or_else(String::new, |station| rounded(uses[station])),
        run.oldest_task.to_string(),
        run.stuck.to_string(),
        run.unreachable.to_string(),
        run.state_hash.clone(),
        rounded(f64::from(steps) * variant.step_seconds),
        charging,
        broken,
        of_orders(&|orders| Some(orders.released as f64)),
        of_orders(&|orders| Some(orders.late as f64)),
        of_orders(&|orders| Some(*orders.backlog.last()? as f64)),
        of_orders(&|orders| {
            (finished > 0.0).then(|| orders.lead_time_sum as f64 / 1000.0 / finished)
        }),
        of_orders(&|orders| Some(orders.lead_time_p95? as f64 / 1000.0)),
        of_orders(&|orders| Some(orders.flat_batteries as f64)),
    ]
}
