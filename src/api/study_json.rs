//! The JSON of `sweep` and `report`.

use anyhow::Result;
use serde_json::{Map, Value, json};
use swarmfloor_fleet::ACTIVITY_NAMES;
use swarmfloor_study::{Answers, Curve, Folder, Point, Question, wording};

pub(super) fn to_json(folder: &Folder, answers: &Answers, runs: usize) -> Result<Value> {
    let (manifest, question) = (&folder.manifest, &folder.manifest.question);
    let leanest = question
        .lead_time
        .and_then(|seconds| answers.leanest(manifest, seconds));
    let curves = answers.curves.iter().map(|curve| curve_json(folder, curve));
    Ok(json!({
        "study": manifest.id,
        "runs": runs,
        "missing": answers.missing,
        "demand": question.demand,
        "lead_time": question.lead_time,
        "leanest": leanest.map(|(curve, point)| json!({ "label": curve.label, "agents": point.agents, "chargers": manifest.variants[curve.variant].chargers })),
        "runs_csv": folder.table_file().display().to_string(),
        "report": folder.report_file().display().to_string(),
        "curves": curves.collect::<Result<Vec<_>>>()?,
    }))
}

/// For the demand, or else for the lead time.
pub(super) fn smallest_fleet(curve: &Curve, question: &Question) -> Option<u32> {
    let point = match question.demand {
        Some(demand) => curve.meeting(demand),
        None => curve.within(question.lead_time?),
    };
    point.map(|point| point.agents)
}

fn curve_json(folder: &Folder, curve: &Curve) -> Result<Value> {
    let (variant, question) = (
        &folder.manifest.variants[curve.variant],
        &folder.manifest.question,
    );
    let stations = variant.stations.iter();
    let quickest = question.lead_time.and_then(|seconds| curve.within(seconds));
    let (recommended, _) = curve.recommended(question);
    let labelled = |point: &Point| {
        let shares = ACTIVITY_NAMES
            .iter()
            .map(|(_, name)| name.to_string())
            .zip(point.time_shares.map(Value::from));
        let uses = variant
            .stations
            .iter()
            .zip(&point.station_use)
            .map(|(station, &share)| (station.name.clone(), share.into()));
        let lifts = variant
            .lifts
            .iter()
            .cloned()
            .zip(point.lift_use.iter().map(|&share| share.into()));
        let lifts: Map<_, _> = lifts.collect();
        let mut point = json!(point);
        if !lifts.is_empty() {
            point["lift_use_by_name"] = lifts.into();
        }
        (point["time_shares_by_name"], point["station_use_by_name"]) = (
            shares.collect::<Map<_, _>>().into(),
            uses.collect::<Map<_, _>>().into(),
        );
        point
    };
    Ok(json!({
        "label": curve.label,
        "peak": curve.peak().agents,
        "knee": curve.knee().map(|point| point.agents),
        "smallest_fleet": smallest_fleet(curve, question),
        "smallest_fleet_for_lead_time": quickest.map(|point| point.agents),
        "recommended": recommended.agents,
        "chargers": variant.chargers,
        "limit": curve.largest().limit(),
        "cautions": wording::cautions(&folder.manifest, curve),
        "stations": stations.map(|station| &station.name).collect::<Vec<_>>(),
        "jams": folder.hotspots(curve.variant, &curve.largest().runs(curve.variant))?.jams,
        "jams_of_recommended": folder.hotspots(curve.variant, &recommended.runs(curve.variant))?.jams,
        "points": curve.points.iter().map(labelled).collect::<Vec<_>>(),
    }))
}
