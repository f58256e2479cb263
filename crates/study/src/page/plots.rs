//! The report's plots.

use swarmfloor_fleet::ACTIVITY_NAMES;

use super::chart::Chart;
use crate::statistics::Estimate;
use crate::wording::counted;
use crate::{Answers, Curve, Manifest, Point};

/// The window's hues in its order, for a white page. They stay apart for the colour-blind.
const COLOURS: [&str; 8] = [
    "#0072b2", "#e69f00", "#c0302c", "#18202b", "#9586ff", "#8dc178", "#8a1765", "#ae9fa7",
];
const ACTIVITY_COLOURS: [&str; 7] = [
    "#9fd2f3", "#0072b2", "#c0302c", "#f0c040", "#3c4450", "#9586ff", "#8dc178",
];
const GREY: &str = "#6b7686";
const WIDE: f64 = 940.0;
const HALF: f64 = 460.0;

pub(super) fn colour(curve: &Curve) -> &'static str {
    COLOURS[curve.variant % COLOURS.len()]
}

fn interval(point: &Point, estimate: Estimate) -> [f64; 4] {
    [
        point.agents.into(),
        estimate.low(),
        estimate.mean,
        estimate.high(),
    ]
}

fn max_robots(manifest: &Manifest) -> u32 {
    manifest.sizes.last().copied().unwrap_or(1)
}

pub(super) fn throughput(manifest: &Manifest, answers: &Answers) -> Chart {
    let points = || answers.curves.iter().flat_map(|curve| &curve.points);
    let highest = points()
        .map(|point| point.tasks_per_hour.high())
        .fold(0.0, f64::max);
    let released = answers
        .curves
        .first()
        .and_then(|curve| curve.largest().orders.as_ref())
        .map(|orders| ("Orders released", orders.orders_per_hour));
    let demand = manifest
        .question
        .demand
        .map(|rate| ("Demand", rate))
        .or(released);
    // The bound may leave the plot, where following it would flatten the curves.
    let heights = points()
        .map(|point| point.bound.min(1.3 * highest))
        .chain([highest])
        .chain(demand.map(|(_, rate)| rate.min(3.0 * highest)));
    let mut chart = Chart::new("Tasks an hour", WIDE, max_robots(manifest), heights);
    let is_alone = answers.curves.len() == 1;
    for curve in &answers.curves {
        let points: Vec<_> = curve
            .points
            .iter()
            .map(|point| interval(point, point.tasks_per_hour))
            .collect();
        chart.curve(&curve.label, colour(curve), &points);
    }
    for (index, curve) in answers.curves.iter().enumerate() {
        let bound = [
            [0.0; 2],
            [curve.largest().agents.into(), curve.largest().bound],
        ];
        let label = if index + 1 == answers.curves.len() {
            "With no congestion"
        } else {
            ""
        };
        chart.dashes(
            label,
            if is_alone { GREY } else { colour(curve) },
            bound.into_iter(),
        );
    }
    demand
        .into_iter()
        .for_each(|(label, rate)| chart.level(label, COLOURS[3], rate));
    if let [curve] = &answers.curves[..]
        && !manifest.variants[curve.variant].has_orders
    {
        let variant = &manifest.variants[curve.variant];
        if let Some(limit) = variant
            .station_limit
            .map(|limit| variant.per_hour(limit))
            .filter(|&limit| limit <= 1.3 * highest)
        {
            chart.level("With a station never free", COLOURS[2], limit);
        }
        let (peak, knee) = (curve.peak().agents, curve.knee().map(|knee| knee.agents));
        if let Some(knee) = knee {
            chart.mark(
                knee,
                if knee == peak {
                    "knee and peak"
                } else {
                    "knee"
                },
            );
        }
        if knee != Some(peak) && peak < curve.largest().agents {
            chart.mark(peak, "peak");
        }
    }
    chart
}

pub(super) fn difference(manifest: &Manifest, answers: &Answers) -> Option<Chart> {
    let gaps = |curve: &Curve| -> Vec<_> {
        curve
            .points
            .iter()
            .filter_map(|point| Some(interval(point, point.difference?)))
            .collect()
    };
    let heights: Vec<_> = answers
        .curves
        .iter()
        .flat_map(gaps)
        .flat_map(|[_, low, _, high]| [low, high])
        .collect();
    if heights.is_empty() {
        return None;
    }
    let most = max_robots(manifest);
    let mut chart = Chart::new(
        "Difference in tasks an hour, on the same seeds",
        WIDE,
        most,
        heights.into_iter(),
    );
    chart.dashes(
        &manifest.variants[0].label,
        COLOURS[0],
        [[0.0; 2], [most.into(), 0.0]].into_iter(),
    );
    for curve in answers.curves.iter().filter(|curve| curve.variant > 0) {
        chart.curve(&curve.label, colour(curve), &gaps(curve));
    }
    Some(chart)
}

pub(super) fn time_shares(curve: &Curve) -> Chart {
    let mut chart = Chart::new(
        "Where the time goes, %",
        HALF,
        curve.largest().agents,
        [100.0].into_iter(),
    );
    for (kind, ((name, _), colour)) in ACTIVITY_NAMES.into_iter().zip(ACTIVITY_COLOURS).enumerate()
    {
        let layer = |point: &Point| {
            let [low, high] =
                [kind, kind + 1].map(|end| 100.0 * point.time_shares[..end].iter().sum::<f64>());
            [point.agents.into(), low, 0.0, high]
        };
        let mut layers: Vec<_> = curve.points.iter().map(layer).collect();
        if let [[_, low, _, high]] = layers[..] {
            layers.insert(0, [0.0, low, 0.0, high]);
        }
        if curve
            .points
            .iter()
            .any(|point| point.time_shares[kind] > 0.0)
        {
            chart.area(name, colour, &layers);
        }
    }
    chart
}

pub(super) fn task_times(curve: &Curve) -> Chart {
    let longest = curve
        .points
        .iter()
        .filter_map(|point| point.task_p95_seconds);
    let mut chart = Chart::new("Task time, seconds", HALF, curve.largest().agents, longest);
    let line = |seconds: fn(&Point) -> Option<f64>| -> Vec<_> {
        let means = curve.points.iter().filter_map(|point| {
            Some(interval(
                point,
                Estimate {
                    mean: seconds(point)?,
                    margin: None,
                },
            ))
        });
        means.collect()
    };
    chart.curve(
        "Median",
        COLOURS[0],
        &line(|point| point.task_median_seconds),
    );
    chart.curve(
        "95th percentile",
        COLOURS[2],
        &line(|point| point.task_p95_seconds),
    );
    chart
}

/// The 95th percentiles, against the limit. A fleet that falls behind has none that means anything.
pub(super) fn lead_times(manifest: &Manifest, answers: &Answers) -> Option<Chart> {
    let minutes = |curve: &Curve| -> Vec<_> {
        let of_point = |point: &Point| {
            let p95 = point
                .orders
                .as_ref()
                .filter(|orders| !orders.backlog_grows)?
                .lead_time_p95?;
            Some([
                point.agents.into(),
                p95.low().max(0.0) / 60.0,
                p95.mean / 60.0,
                p95.high() / 60.0,
            ])
        };
        curve.points.iter().filter_map(of_point).collect()
    };
    let limit = manifest.question.lead_time.map(|seconds| seconds / 60.0);
    let means: Vec<_> = answers
        .curves
        .iter()
        .flat_map(minutes)
        .map(|[_, _, mean, _]| mean)
        .collect();
    // Long waits may leave the plot, where following them would flatten the rest.
    let ceiling = 4.0
        * means
            .iter()
            .copied()
            .reduce(f64::min)?
            .max(limit.unwrap_or(0.0));
    let heights = means.iter().map(|mean| mean.min(ceiling)).chain(limit);
    let mut chart = Chart::new(
        "Minutes within which 95% of orders are finished",
        WIDE,
        max_robots(manifest),
        heights,
    );
    answers
        .curves
        .iter()
        .for_each(|curve| chart.curve(&curve.label, colour(curve), &minutes(curve)));
    limit
        .into_iter()
        .for_each(|limit| chart.level("Service level", GREY, limit));
    Some(chart)
}

/// Of one fleet, and of the next smaller and larger.
pub(super) fn backlog(manifest: &Manifest, curve: &Curve, chosen: &Point) -> Option<Chart> {
    let index = curve
        .points
        .partition_point(|point| point.agents < chosen.agents);
    let near = curve
        .points
        .iter()
        .take(index + 2)
        .skip(index.saturating_sub(1));
    let lines: Vec<_> = near
        .filter_map(|point| Some((point.agents, &point.orders.as_ref()?.backlog)))
        .collect();
    let [end, start] = manifest
        .schedule(curve.variant)
        .map(|steps| f64::from(steps) * manifest.variants[curve.variant].step_seconds / 3600.0);
    let ceiling = 4.0
        * chosen
            .orders
            .as_ref()?
            .backlog
            .iter()
            .copied()
            .fold(1.0, f64::max);
    let mut chart = Chart::over_time(
        "Orders open",
        HALF,
        end,
        lines
            .iter()
            .flat_map(|(_, open)| open.iter().map(|open| open.min(ceiling))),
    );
    for (robots, open) in lines {
        let hours =
            |sample: usize| start + (end - start) * sample as f64 / (open.len() - 1).max(1) as f64;
        let points: Vec<_> = open
            .iter()
            .enumerate()
            .map(|(sample, &open)| [hours(sample), open, open, open])
            .collect();
        chart.curve(
            &counted(robots as usize, "robot"),
            COLOURS[[2, 0, 1][(robots.cmp(&chosen.agents) as i8 + 1) as usize]],
            &points,
        );
    }
    Some(chart)
}

#[cfg(test)]
mod tests {
    use swarmfloor_draw::colour_blindness::assert_apart;

    use super::*;

    #[test]
    fn legends_stay_apart_for_the_colour_blind() {
        let rgb = |text: &&str| {
            let [_, red, green, blue] = u32::from_str_radix(&text[1..], 16).unwrap().to_be_bytes();
            [red, green, blue]
        };
        for legend in [&COLOURS[..], &ACTIVITY_COLOURS] {
            assert_apart(
                &legend
                    .iter()
                    .chain(&["#ffffff"])
                    .map(rgb)
                    .collect::<Vec<_>>(),
            );
        }
    }
}
