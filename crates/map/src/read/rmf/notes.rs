//! Saying what is left out of a building, and what is made up for it.

use swarmfloor_base::progress::Progress;

use super::file::{Building, Level, Parameters};
use super::level::{ROAD, Sheet};
use super::waypoints::Waypoints;

pub(super) fn give(
    building: &Building,
    sheets: &[Sheet],
    waypoints: &Waypoints,
    progress: &Progress,
) {
    let left_out = left_out(building, waypoints);
    if !left_out.is_empty() {
        progress.warn(format!("left out: {}", left_out.join("; ")));
    }
    let (open, built): (Vec<_>, Vec<_>) = sheets.iter().partition(|sheet| sheet.is_open_ground());
    let doors: usize = built.iter().map(|sheet| sheet.level.doors.len()).sum();
    let freedoms = [
        (doors > 0).then(|| format!("its doors ({doors}) stand open")),
        (built.iter().any(|sheet| !sheet.level.lanes.is_empty()))
            .then(|| "robots use all of the floor, not only their fleet's lanes".to_owned()),
    ];
    let freedoms: Vec<_> = freedoms.into_iter().flatten().collect();
    if !freedoms.is_empty() {
        progress.warn(freedoms.join(", and "));
    }
    for sheet in open {
        progress.warn(format!(
            "{} has no floors or walls, so its lanes are taken as roads {ROAD} m wide",
            sheet.level.name
        ));
    }
    if waypoints.stand_ins > 0 {
        let (kinds, role) = match waypoints.lacking[..] {
            [kind] => (kind.label(), "those"),
            _ => ("pick-ups or drop-off", "one and the other by turns"),
        };
        progress.warn(format!(
            "it marks no {kinds}s, so its other named waypoints ({}) serve as {role}",
            waypoints.stand_ins
        ));
    }
    if !waypoints.floorless.is_empty() {
        progress.warn(format!(
            "these stations have no free floor, and are left out: {}",
            waypoints.floorless.join(", ")
        ));
    }
}

/// Each with its count.
fn left_out(building: &Building, waypoints: &Waypoints) -> Vec<String> {
    let total = |count: fn(&Level) -> usize| building.levels.iter().map(count).sum::<usize>();
    let lanes = building.levels.iter().flat_map(|level| &level.lanes);
    let lanes_with =
        |has: fn(&Parameters) -> bool| lanes.clone().filter(|lane| has(&lane.parameters)).count();
    let is_limited =
        |lane: &Parameters| matches!(lane.number("speed_limit"), Ok(Some(limit)) if limit > 0.0);
    let vertices = building.levels.iter().flat_map(|level| &level.vertices);
    let starts = vertices.filter(|vertex| vertex.parameters.is_set("spawn_robot_type"));
    let counts = [
        ("models, such as furniture", total(|level| level.models)),
        ("images", total(|level| level.images)),
        ("robots and where they start", starts.count()),
        ("lanes' speed limits", lanes_with(is_limited)),
        (
            "lanes' orientations",
            lanes_with(|lane| lane.is_set("orientation")),
        ),
        (
            "lanes' mutex groups",
            lanes_with(|lane| lane.is_set("mutex")),
        ),
        ("named waypoints with no role", waypoints.unused),
        ("people's lanes", total(|level| level.human_lanes)),
        ("crowds", building.has_crowd.into()),
    ];
    let found = counts.into_iter().filter(|&(_, count)| count > 0);
    found
        .map(|(what, count)| format!("{what} ({count})"))
        .collect()
}
