//! The answers in sentences, the same in the terminal, the window and the report.

use swarmfloor_fleet::params::{SPEED, held_back};
use swarmfloor_kernels::abi::fleet::WAITING;

use super::answers::Limit;
use super::statistics::{Estimate, greatest};
use super::{Answers, Curve, Manifest, Point, RunKey};

/// A clear change within the measured steps is mentioned from this share of the mean.
const NOTABLE_DRIFT: f64 = 0.05;
const MAX_NAMED: usize = 200;

/// A whole number with its thousands set apart, or a small one to a tenth.
pub fn figure(value: f64) -> String {
    let sign = if value <= -0.05 { "−" } else { "" };
    match (value.abs() * 10.0).round() / 10.0 {
        size if size < 100.0 => format!("{sign}{size}"),
        _ => format!(
            "{sign}{}",
            indicatif::HumanCount(value.abs().round() as u64)
        ),
    }
}

/// A share from 0 to 1, as a percentage.
pub fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.1), 100.0 * share)
}

/// As in "1 run" and "2 runs".
pub fn counted(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        figure(count as f64),
        if count == 1 { "" } else { "s" }
    )
}

fn robots(point: &Point) -> String {
    counted(point.agents as usize, "robot")
}

pub(crate) fn estimate(estimate: &Estimate) -> String {
    let margin = estimate
        .margin
        .map(|margin| format!(" ± {}", figure(margin)));
    figure(estimate.mean) + &margin.unwrap_or_default()
}

/// The peak, the knee, the limit and the comparison with the first curve.
pub fn findings(manifest: &Manifest, curve: &Curve) -> Vec<String> {
    let parts = [
        Some(peak(curve)),
        knee(curve),
        Some(limit(manifest, curve, curve.largest())),
        comparison(manifest, curve),
    ];
    parts.into_iter().flatten().collect()
}

fn peak(curve: &Curve) -> String {
    let (peak, largest) = (curve.peak(), curve.largest());
    let rate = estimate(&peak.tasks_per_hour);
    if peak.agents == largest.agents {
        return format!(
            "The largest fleet tried, {}, does the most: {rate} tasks an hour.",
            robots(peak)
        );
    }
    format!(
        "Throughput peaks at {rate} tasks an hour with {}; with {} it is {}.",
        robots(peak),
        robots(largest),
        estimate(&largest.tasks_per_hour)
    )
}

fn knee(curve: &Curve) -> Option<String> {
    let smallest = curve.points[0].agents;
    let first_lock = curve.points.get(curve.before_lock().len());
    if let Some(locked) = first_lock.filter(|_| curve.knee().is_none()) {
        return Some(format!(
            "No knee can be given: there is none below {}, and with those the fleet locks.",
            robots(locked)
        ));
    }
    (curve.points.len() > 1).then(|| match curve.knee() {
        None => "There is no knee in this range: an added robot still brings over half of what it \
                 would alone. Try larger fleets."
            .to_owned(),
        Some(knee) => format!(
            "The knee is at {}{} ({} tasks an hour): past it, an added robot brings less than \
             half of what it would alone.",
            robots(knee),
            if knee.agents == smallest && smallest > 1 {
                " or fewer"
            } else {
                ""
            },
            figure(knee.tasks_per_hour.mean)
        ),
    })
}

/// What holds a point's throughput back.
pub fn limit(manifest: &Manifest, curve: &Curve, point: &Point) -> String {
    let verdict = match point.limit() {
        Limit::Robots => "the number of robots is the limit",
        Limit::Stations => "stations are the limit",
        Limit::Aisles => "aisles are the limit",
        Limit::Lock => {
            return format!(
                "With {}, the fleet locks: in {} of {}, robots keep each other from their goals. \
                 That says nothing of what the stations or the aisles can take.",
                robots(point),
                point.locked_runs,
                counted(point.seeds.len(), "run")
            );
        }
    };
    let station = point.busiest_station().map(|station| {
        let name = &manifest.variants[curve.variant].stations[station].name;
        format!(
            " The busiest station, {name}, is in use {} of the time.",
            percent(point.station_use[station])
        )
    });
    format!(
        "With {}, {verdict}: the fleet does {} of the no-congestion bound and waits {} of the \
         time, {} of that at stations.{}",
        robots(point),
        percent(point.tasks_per_hour.mean / point.bound),
        percent(point.time_shares[WAITING as usize]),
        percent(point.waiting_at_stations),
        station.unwrap_or_default()
    )
}

fn comparison(manifest: &Manifest, curve: &Curve) -> Option<String> {
    let pairs: Vec<_> = curve
        .points
        .iter()
        .filter_map(|point| Some((point, point.difference?)))
        .collect();
    let (point, widest) =
        pairs[greatest(pairs.iter().map(|(_, difference)| difference.mean.abs()))?];
    let clearly = |sign: f64| {
        pairs
            .iter()
            .filter(|(_, difference)| difference.is_clear() && difference.mean * sign > 0.0)
            .count()
    };
    Some(format!(
        "Against {} on the same seeds, it is clearly ahead at {} of {} and clearly behind at {}. \
         The widest gap is {}{} tasks an hour, with {}.",
        manifest.variants[0].label,
        clearly(1.0),
        counted(pairs.len(), "fleet size"),
        clearly(-1.0),
        if widest.mean > 0.0 { "+" } else { "" },
        estimate(&widest),
        robots(point)
    ))
}

/// Which fleet meets a demand, in tasks an hour.
pub fn demand(curve: &Curve, demand: f64) -> String {
    let wanted = figure(demand);
    let Some(point) = curve.meeting(demand) else {
        let peak = curve.peak();
        if peak.tasks_per_hour.mean >= demand {
            return format!("Only fleets that lock meet {wanted} tasks an hour.");
        }
        return format!(
            "No fleet tried meets {wanted} tasks an hour; the most is {}, with {}.",
            figure(peak.tasks_per_hour.mean),
            robots(peak)
        );
    };
    let confidence = match curve.surely_meeting(demand) {
        Some(sure) if sure.agents == point.agents => String::new(),
        Some(sure) => format!(
            " It takes {} for the whole interval to clear it.",
            robots(sure)
        ),
        None if point.tasks_per_hour.margin.is_none() => String::new(),
        None => " No fleet's whole interval clears it.".to_owned(),
    };
    format!(
        "The smallest fleet tried that meets {wanted} tasks an hour is {}, which does \
         {}.{confidence}",
        robots(point),
        estimate(&point.tasks_per_hour)
    )
}

/// Reasons to read a curve with care.
pub fn cautions(manifest: &Manifest, curve: &Curve) -> Vec<String> {
    let variant = &manifest.variants[curve.variant];
    let speed = variant.params.iter().find(|(name, _)| name == SPEED.name);
    let speed = speed.and_then(|(_, value)| value.parse().ok());
    let caution = |applies: fn(&Point) -> bool, what: &str| {
        let first = curve.points.iter().find(|point| applies(point))?;
        let others = match curve.points.iter().filter(|point| applies(point)).count() - 1 {
            0 => String::new(),
            others => format!(" and at {}", counted(others, "other size")),
        };
        Some(format!("With {}{others}, {what}", robots(first)))
    };
    let drifts = |point: &Point| {
        point.drift.is_some_and(|drift| {
            drift.is_clear() && drift.mean.abs() > NOTABLE_DRIFT * point.tasks_per_hour.mean
        })
    };
    let cautions = [
        speed.and_then(|speed| held_back(speed, variant.ground.cell_size, variant.step_seconds)),
        caution(
            |point| point.task_median_seconds.is_none(),
            "no task finished after the warm-up. Run more steps.",
        ),
        caution(
            |point| point.troubled_runs > 0,
            "some runs ended with robots stuck or cut off from their goals.",
        ),
        caution(
            drifts,
            "throughput was still changing after the warm-up. Run more steps, or warm up for \
             longer.",
        ),
        caution(
            |point| point.seeds.len() == 1,
            "there is one seed, and so no interval.",
        ),
    ];
    let caveats = variant
        .caveats
        .iter()
        .map(|caveat| format!("Note: {caveat}."));
    cautions.into_iter().flatten().chain(caveats).collect()
}

/// Names the runs that a study lacks.
pub fn missing(manifest: &Manifest, answers: &Answers) -> Option<String> {
    let name = |&run: &RunKey| manifest.describe(run);
    let mut names: Vec<_> = answers.missing.iter().take(MAX_NAMED).map(name).collect();
    let (count, all) = (answers.missing.len(), manifest.runs().len());
    if count > MAX_NAMED {
        names.push(format!("and {} more", count - MAX_NAMED));
    }
    (count > 0).then(|| {
        format!(
            "{count} of {} {} missing: {}",
            counted(all, "run"),
            if count == 1 { "is" } else { "are" },
            names.join("; ")
        )
    })
}
