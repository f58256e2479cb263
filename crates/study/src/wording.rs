//! The answers in sentences, the same in the terminal, the window and the report.

use swarmfloor_base::duration::in_words;
use swarmfloor_fleet::params::{SPEED, held_back};
use swarmfloor_kernels::abi::fleet::{PARKED, WAITING};

use super::answers::Limit;
use super::statistics::{Estimate, greatest};
use super::{Answers, Curve, Manifest, Point, Question, RunKey};

/// More orders than this are a backlog worth naming.
const OPEN_FOR_EACH_ROBOT: f64 = 3.0;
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
        keeping_up(curve).or_else(|| Some(peak(curve))),
        knee(curve).filter(|_| curve.within(f64::INFINITY).is_none()),
        Some(limit(manifest, curve, curve.largest())),
        comparison(manifest, curve),
    ];
    parts.into_iter().flatten().collect()
}

/// Where there are orders: which fleets fall behind them.
fn keeping_up(curve: &Curve) -> Option<String> {
    let rate = figure(curve.largest().orders.as_ref()?.orders_per_hour);
    let behind = curve.points.iter().rfind(|point| {
        point
            .orders
            .as_ref()
            .is_some_and(|orders| orders.backlog_grows)
    });
    let growth = match (behind, curve.within(f64::INFINITY)) {
        (None, _) => format!("With {rate} orders an hour, no fleet's backlog keeps growing."),
        (Some(_), None) => format!(
            "No fleet tried keeps up with the {rate} orders an hour: the backlog grows without bound. {}",
            peak(curve)
        ),
        (Some(behind), Some(first)) => format!(
            "It takes {} to keep up with the {rate} orders an hour. With {} the backlog grows without bound.",
            robots(first),
            robots(behind)
        ),
    };
    Some(growth + &left_open(curve).unwrap_or_default())
}

/// A backlog from a peak may be shrinking at the end, and still be far more than robots have in hand.
fn left_open(curve: &Curve) -> Option<String> {
    curve.points.iter().rev().find_map(|point| {
        let orders = point
            .orders
            .as_ref()
            .filter(|orders| !orders.backlog_grows)?;
        let open = *orders.backlog.last()?;
        (open > OPEN_FOR_EACH_ROBOT * f64::from(point.agents)).then(|| {
            format!(
                " With {}, {open:.0} orders are still open at the end.",
                robots(point)
            )
        })
    })
}

/// Which fleet finishes 95% of its orders within some seconds.
pub fn service_level(manifest: &Manifest, curve: &Curve, lead_time: f64) -> String {
    let (wanted, variant) = (in_words(lead_time), &manifest.variants[curve.variant]);
    let p95 = |point: &Point| {
        point
            .orders
            .as_ref()
            .filter(|orders| !orders.backlog_grows)?
            .lead_time_p95
    };
    if !variant.has_orders {
        return "There is no lead time to meet, since robots always have work; set order_rate or give orders.".to_owned();
    }
    let Some((point, reached)) = curve
        .within(lead_time)
        .and_then(|point| Some((point, p95(point)?)))
    else {
        let best = curve
            .points
            .iter()
            .filter_map(|point| Some((point, p95(point)?.mean)))
            .min_by(|a, b| a.1.total_cmp(&b.1));
        let best = best.map_or(String::new(), |(point, seconds)| {
            format!(
                "; the best is {}, with {}",
                in_words(seconds),
                robots(point)
            )
        });
        return format!("No fleet tried finishes 95% of orders within {wanted}{best}.");
    };
    let chargers = if variant.chargers > 0 {
        format!(" with {}", counted(variant.chargers as usize, "charger"))
    } else {
        String::new()
    };
    let doubt = if reached.high() > lead_time {
        " Its interval reaches past the limit, so run more seeds to be sure."
    } else {
        ""
    };
    format!(
        "The smallest fleet tried that finishes 95% of orders within {wanted} is {}{chargers}, which takes {}.{doubt}",
        robots(point),
        in_words(reached.mean)
    )
}

/// The same over several curves, by robots and then by chargers.
pub fn leanest(manifest: &Manifest, answers: &Answers, question: &Question) -> Option<String> {
    let lead_time = question.lead_time.filter(|_| answers.curves.len() > 1)?;
    let (curve, _) = answers.leanest(manifest, lead_time)?;
    Some(format!(
        "No variant needs less than {}. {}",
        curve.label,
        service_level(manifest, curve, lead_time)
    ))
}

/// What a question comes to for a curve.
pub fn replies(manifest: &Manifest, curve: &Curve, question: &Question) -> Vec<String> {
    let replies = [
        question
            .lead_time
            .map(|seconds| service_level(manifest, curve, seconds)),
        question.demand.map(|rate| demand(curve, rate)),
    ];
    replies.into_iter().flatten().collect()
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
        Limit::Chargers => {
            return format!(
                "With {}, chargers are the limit: they are in use {} of the time.",
                robots(point),
                percent(point.charger_use)
            );
        }
        Limit::Lifts => {
            let (lifts, busiest) = (
                &manifest.variants[curve.variant].lifts,
                point.busiest_lift().unwrap_or(0),
            );
            return format!(
                "With {}, lifts are the limit: {} is in use {} of the time and carries {} robots an hour, and robots wait {} of theirs.",
                robots(point),
                lifts[busiest],
                percent(point.lift_use[busiest]),
                figure(point.rides_per_hour[busiest]),
                percent(point.time_shares[WAITING as usize])
            );
        }
        Limit::Orders => {
            return format!(
                "With {}, the orders are the limit: robots are idle {} of the time, and wait {}.",
                robots(point),
                percent(point.time_shares[PARKED as usize]),
                percent(point.time_shares[WAITING as usize])
            );
        }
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
        point.orders.is_none()
            && point.drift.is_some_and(|drift| {
                drift.is_clear() && drift.mean.abs() > NOTABLE_DRIFT * point.tasks_per_hour.mean
            })
    };
    let cautions = [
        speed
            .filter(|_| !variant.is_timed)
            .and_then(|speed| held_back(speed, variant.ground.cell_size, variant.step_seconds)),
        caution(
            |point| point.task_median_seconds.is_none(),
            "no task finished after the warm-up. Run more steps.",
        ),
        caution(
            |point| point.troubled_runs > 0,
            "some runs ended with robots stuck or cut off from their goals.",
        ),
        caution(
            |point| point.flat_batteries > 0.0,
            "batteries ran flat. Those robots were let finish their orders.",
        ),
        caution(
            |point| {
                point
                    .orders
                    .as_ref()
                    .is_some_and(|orders| orders.is_beyond_range)
            },
            "some orders were passed over, since no full battery would last for them.",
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
