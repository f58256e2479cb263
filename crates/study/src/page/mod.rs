//! `report.html`: one file, with its plots and maps inside it. The template escapes all text.

mod chart;
mod maps;
mod plots;

use anyhow::Result;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use swarmfloor_base::duration::in_words;

use super::manifest::Variant;
use super::wording::{self, figure, percent};
use super::{Answers, Curve, Folder, Manifest};
use maps::Backdrop;

const MAX_STATIONS_LISTED: usize = 40;
const MAX_STATIONS_DRAWN: usize = 2000;

pub(crate) fn render(folder: &Folder, answers: &Answers) -> Result<String> {
    let manifest = &folder.manifest;
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_trim_blocks(true);
    environment.add_filter("figure", |value: Option<f64>| {
        value.map_or("–".to_owned(), figure)
    });
    environment.add_filter("percent", percent);
    environment.add_filter("time", |seconds: Option<f64>| {
        seconds.map_or("–".to_owned(), in_words)
    });
    let curves = answers.curves.iter().map(|curve| section(folder, curve));
    let mut layouts: Vec<_> = manifest
        .variants
        .iter()
        .map(|variant| &variant.layout_name)
        .collect();
    layouts.dedup();
    let asked = manifest.question.arguments();
    let command = format!(
        "{} {}",
        manifest.command,
        shlex::try_join(asked.iter().map(String::as_str))?
    );
    let [length, warm_up] = manifest
        .schedule(0)
        .map(|steps| f64::from(steps) * manifest.variants[0].step_seconds);
    let is_even = manifest.variants.iter().all(|variant| {
        variant.schedule.is_some() || variant.step_seconds == manifest.variants[0].step_seconds
    });
    let page = context! {
        layouts,
        title => manifest.question.title,
        demand => manifest.question.demand,
        leanest => wording::leanest(manifest, answers, &manifest.question),
        differences => differences(manifest),
        lead_times => plots::lead_times(manifest, answers),
        style => Value::from_safe_string(include_str!("report.css").to_owned()),
        script => Value::from_safe_string(include_str!("report.js").to_owned()),
        study => context! {
            id => manifest.id,
            release => manifest.release,
            command => command.trim_end(),
            length => if is_even { in_words(length) } else { format!("{} steps", figure(manifest.steps.into())) },
            warm_up => if is_even { in_words(warm_up) } else { format!("{} steps", figure(manifest.warm_up.into())) },
            has_warm_up => manifest.warm_up > 0,
            seeds => manifest.seeds,
            sizes => manifest.sizes,
        },
        runs => manifest.runs().len() - answers.missing.len(),
        missing => wording::missing(manifest, answers),
        throughput => plots::throughput(manifest, answers),
        difference => plots::difference(manifest, answers),
        curves => curves.collect::<Result<Vec<_>>>()?,
    };
    Ok(environment.render_named_str("report.html", include_str!("report.html"), page)?)
}

/// A row for each fact or parameter in which layouts differ: its name, and its value in each.
fn differences(manifest: &Manifest) -> Vec<(&str, Vec<&str>)> {
    let layouts: Vec<_> = manifest
        .variants
        .chunk_by(|a, b| a.layout == b.layout)
        .map(|variants| &variants[0])
        .collect();
    fn listed(variant: &Variant) -> impl Iterator<Item = &(String, String)> {
        variant.facts.iter().chain(&variant.params)
    }
    let mut rows: Vec<(&str, Vec<&str>)> = Vec::new();
    for (name, _) in layouts.iter().flat_map(|layout| listed(layout)) {
        let values: Vec<_> = layouts
            .iter()
            .map(|layout| {
                listed(layout)
                    .find(|(other, _)| other == name)
                    .map_or("none", |(_, value)| value)
            })
            .collect();
        if values.iter().any(|value| *value != values[0])
            && rows.iter().all(|(known, _)| known != name)
        {
            rows.push((name, values));
        }
    }
    if layouts
        .iter()
        .any(|layout| layout.site_hash != layouts[0].site_hash)
        && rows.is_empty()
    {
        rows.push((
            "Floor",
            layouts
                .iter()
                .map(|layout| {
                    if layout.site_hash == layouts[0].site_hash {
                        "as the first"
                    } else {
                        "walls, zones or stations lie elsewhere"
                    }
                })
                .collect(),
        ));
    }
    rows
}

fn section(folder: &Folder, curve: &Curve) -> Result<Value> {
    let (variant, largest) = (&folder.manifest.variants[curve.variant], curve.largest());
    let (manifest, (chosen, reason)) = (
        &folder.manifest,
        curve.recommended(&folder.manifest.question),
    );
    let (ground, hotspots) = (
        &variant.ground,
        folder.hotspots(curve.variant, &chosen.runs(curve.variant))?,
    );
    let backdrop = Backdrop::of(ground)?;
    let jams = hotspots.jams.iter().map(|jam| {
        context! {
            name => jam.name(),
            robots => jam.robots,
            share => jam.share,
            at => backdrop.at(jam.place),
        }
    });
    let mut stations: Vec<_> = variant.stations.iter().zip(&chosen.station_use).collect();
    stations.sort_by(|a, b| b.1.total_cmp(a.1));
    let areas = variant.stations.iter().take(MAX_STATIONS_DRAWN).map(|station| {
        context! { name => station.name, kind => station.kind, at => backdrop.at(station.centre), size => station.size.map(|side| side.max(ground.cell_size)) }
    });
    stations.truncate(MAX_STATIONS_LISTED);
    let stations = stations.into_iter().map(|(station, share)| {
        context! {
            name => station.name,
            kind => station.kind.label(),
            bays => station.bays,
            share,
            at => backdrop.at(station.centre),
        }
    });
    let rows = curve.points.iter().map(|point| {
        context! {
            rate => wording::estimate(&point.tasks_per_hour),
            gap => point.difference.as_ref().map(wording::estimate),
            station => point.busiest_station().map(|station| point.station_use[station]),
            shares => point.time_shares,
lead_time => point.orders.as_ref().and_then(|orders| Some([orders.lead_time_mean?.mean, orders.lead_time_p95?.mean])),
            ..Value::from_serialize(point)
        }
    });
    Ok(context! {
            label => curve.label,
            colour => plots::colour(curve),
            is_compared => curve.variant > 0,
            findings => wording::findings(&folder.manifest, curve),
            cautions => wording::cautions(&folder.manifest, curve),
            demand => manifest.question.demand.map(|demand| wording::demand(curve, demand)),
            service_level => manifest.question.lead_time.map(|seconds| wording::service_level(manifest, curve, seconds)),
            has_orders => variant.has_orders,
            chargers => variant.chargers,
            chosen,
            reason,
            areas => areas.collect::<Vec<_>>(),
            scale_bar => backdrop.scale_bar(),
            peak => curve.peak(),
            knee => curve.knee(),
            largest => largest.agents,
            limit => largest.limit(),
            locks => curve.before_lock().len() < curve.points.len(),
            charts => [plots::time_shares(curve), plots::backlog(manifest, curve, chosen).unwrap_or_else(|| plots::task_times(curve))],
            maps => backdrop.heat_maps(ground, &hotspots)?,
            size => backdrop.size,
            jams => jams.collect::<Vec<_>>(),
            stations => stations.collect::<Vec<_>>(),
            station_count => variant.stations.len(),
            rows => rows.collect::<Vec<_>>(),
            model => context! {
                cell_size => ground.cell_size,
                step_seconds => variant.step_seconds,
                turns => variant.turns,
    is_timed => variant.is_timed,
    facts => variant.facts,
                dwell => variant.dwell,
                params => variant.params,
            },
        })
}
