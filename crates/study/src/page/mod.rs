//! `report.html`: one file, with its plots and maps inside it. The template escapes all text.

mod chart;
mod maps;

use anyhow::Result;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use super::statistics::Estimate;
use super::wording::{self, figure, percent};
use super::{ACTIVITY_NAMES, Answers, Curve, Folder, Manifest, Point};
use chart::Chart;
use maps::HeatMap;

/// The window's hues in its order, for a white page. They stay apart for the colour-blind.
const COLOURS: [&str; 8] = [
    "#0072b2", "#e69f00", "#c0302c", "#18202b", "#9586ff", "#8dc178", "#8a1765", "#ae9fa7",
];
const ACTIVITY_COLOURS: [&str; 5] = ["#9fd2f3", "#0072b2", "#c0302c", "#f0c040", "#3c4450"];
const GREY: &str = "#6b7686";
const WIDE: f64 = 940.0;
const HALF: f64 = 460.0;
const MAX_STATIONS_LISTED: usize = 40;

pub(crate) fn render(folder: &Folder, answers: &Answers, demand: Option<f64>) -> Result<String> {
    let manifest = &folder.manifest;
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_trim_blocks(true);
    environment.add_filter("figure", |value: Option<f64>| {
        value.map_or("–".to_owned(), figure)
    });
    environment.add_filter("percent", percent);
    let curves = answers
        .curves
        .iter()
        .map(|curve| section(folder, curve, demand));
    let mut layouts: Vec<_> = manifest
        .variants
        .iter()
        .map(|variant| &variant.layout_name)
        .collect();
    layouts.dedup();
    let page = context! {
        layouts,
        demand,
        style => Value::from_safe_string(include_str!("report.css").to_owned()),
        script => Value::from_safe_string(include_str!("report.js").to_owned()),
        study => context! {
            id => manifest.id,
            release => manifest.release,
            command => manifest.command,
            steps => manifest.steps,
            warm_up => manifest.warm_up,
            seeds => manifest.seeds,
            sizes => manifest.sizes,
        },
        runs => manifest.runs().len() - answers.missing.len(),
        missing => wording::missing(manifest, answers),
        throughput => throughput(manifest, answers),
        difference => difference(manifest, answers),
        curves => curves.collect::<Result<Vec<_>>>()?,
    };
    Ok(environment.render_named_str("report.html", include_str!("report.html"), page)?)
}

fn colour(curve: &Curve) -> &'static str {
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

fn throughput(manifest: &Manifest, answers: &Answers) -> Chart {
    let points = || answers.curves.iter().flat_map(|curve| &curve.points);
    let highest = points()
        .map(|point| point.tasks_per_hour.high())
        .fold(0.0, f64::max);
    // The bound may leave the plot, where following it would flatten the curves.
    let heights = points()
        .map(|point| point.bound.min(1.3 * highest))
        .chain([highest]);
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
    if let [curve] = &answers.curves[..] {
        let variant = &manifest.variants[curve.variant];
        if let Some(limit) = variant
            .station_limit
            .map(|limit| variant.per_hour(limit))
            .filter(|&limit| limit <= 1.3 * highest)
        {
            chart.dashes(
                "With a station never free",
                COLOURS[2],
                [[0.0, limit], [curve.largest().agents.into(), limit]].into_iter(),
            );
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

fn difference(manifest: &Manifest, answers: &Answers) -> Option<Chart> {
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

fn time_shares(curve: &Curve) -> Chart {
    let mut chart = Chart::new(
        "Where the time goes, %",
        HALF,
        curve.largest().agents,
        [100.0].into_iter(),
    );
    for (kind, (name, colour)) in ACTIVITY_NAMES.into_iter().zip(ACTIVITY_COLOURS).enumerate() {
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

fn task_times(curve: &Curve) -> Chart {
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

fn section(folder: &Folder, curve: &Curve, demand: Option<f64>) -> Result<Value> {
    let (variant, largest) = (&folder.manifest.variants[curve.variant], curve.largest());
    let (ground, hotspots) = (
        &variant.ground,
        folder.hotspots(curve.variant, &largest.runs(curve.variant))?,
    );
    let jams = hotspots.jams.iter().map(|jam| {
        context! {
            name => jam.name(),
            robots => jam.robots,
            share => jam.share,
            at => ground.to_tiles(jam.place),
        }
    });
    let mut stations: Vec<_> = variant.stations.iter().zip(&largest.station_use).collect();
    stations.sort_by(|a, b| b.1.total_cmp(a.1));
    stations.truncate(MAX_STATIONS_LISTED);
    let stations = stations.into_iter().map(|(station, share)| {
        context! {
            name => station.name,
            kind => station.kind.label(),
            bays => station.bays,
            share,
            at => ground.to_tiles(station.centre),
        }
    });
    let rows = curve.points.iter().map(|point| {
        context! {
            rate => wording::estimate(&point.tasks_per_hour),
            gap => point.difference.as_ref().map(wording::estimate),
            station => point.busiest_station().map(|station| point.station_use[station]),
            ..Value::from_serialize(point)
        }
    });
    Ok(context! {
        label => curve.label,
        colour => colour(curve),
        is_compared => curve.variant > 0,
        findings => wording::findings(&folder.manifest, curve),
        cautions => wording::cautions(&folder.manifest, curve),
        demand => demand.map(|demand| wording::demand(curve, demand)),
        peak => curve.peak(),
        knee => curve.knee(),
        largest => largest.agents,
        limit => largest.limit(),
        locks => curve.before_lock().len() < curve.points.len(),
        charts => [time_shares(curve), task_times(curve)],
        maps => HeatMap::both(ground, &hotspots)?,
        size => [ground.columns, ground.rows],
        jams => jams.collect::<Vec<_>>(),
        stations => stations.collect::<Vec<_>>(),
        station_count => variant.stations.len(),
        rows => rows.collect::<Vec<_>>(),
        model => context! {
            cell_size => ground.cell_size,
            step_seconds => variant.step_seconds,
            turns => variant.turns,
            dwell => variant.dwell,
            params => variant.params,
        },
    })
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
