//! Stations from a building's waypoints.

use std::collections::HashSet;

use glam::DVec2;

use super::file::{Building, Vertex};
use crate::edit::MAX_NAME_CHARS;
use crate::{Floor, Station, StationKind};

/// A station's side, in metres. It serves one robot.
const SIDE: f64 = 0.6;
/// Of a name, for the number that tells it from another.
const SUFFIX_CHARS: usize = 8;

fn marked_kinds(vertex: &Vertex) -> Vec<StationKind> {
    let is = |name: &str| vertex.parameters.is_set(name);
    let kinds = [
        (StationKind::PickUp, is("pickup_dispenser")),
        (StationKind::DropOff, is("dropoff_ingestor")),
        (StationKind::Charger, is("is_charger")),
        (
            StationKind::Parking,
            is("is_parking_spot") && !is("is_charger"),
        ),
    ];
    (kinds
        .into_iter()
        .filter_map(|(kind, is)| is.then_some(kind)))
    .collect()
}

pub(super) struct Waypoints {
    /// Those that the file marks nowhere, which its other named waypoints are by turns.
    pub(super) lacking: Vec<StationKind>,
    pub(super) stand_ins: usize,
    pub(super) unused: usize,
    /// The names of those with no floor to stand on.
    pub(super) floorless: Vec<String>,
    names: HashSet<String>,
}

impl Waypoints {
    pub(super) fn of(building: &Building) -> Self {
        let vertices = building.levels.iter().flat_map(|level| &level.vertices);
        let marked: HashSet<_> = vertices.flat_map(marked_kinds).collect();
        Self {
            lacking: (StationKind::ALL
                .into_iter()
                .filter(|it| !marked.contains(it)))
            .collect(),
            stand_ins: 0,
            unused: 0,
            floorless: Vec::new(),
            names: HashSet::new(),
        }
    }

    /// `at` is in floor metres.
    pub(super) fn add(
        &mut self,
        floor: &mut Floor,
        vertex: &Vertex,
        is_on_a_lane: bool,
        at: DVec2,
    ) {
        let mut kinds = marked_kinds(vertex);
        let is_named = !vertex.name.is_empty() && !vertex.parameters.is_set("lift_cabin");
        if kinds.is_empty() && is_named && is_on_a_lane {
            if self.lacking.is_empty() {
                self.unused += 1;
            } else {
                kinds.push(self.lacking[self.stand_ins % self.lacking.len()]);
                self.stand_ins += 1;
            }
        }
        for (index, &kind) in kinds.iter().enumerate() {
            let name = self.unused_name(&vertex.name, kind);
            // Several kinds at one waypoint stand side by side.
            let aside = (index as f64 - (kinds.len() - 1) as f64 / 2.0) * SIDE;
            let centre = floor.to_pixels([at.x + aside, at.y]).into();
            let reach = DVec2::splat(SIDE / 2.0 / floor.resolution);
            let mut station =
                Station::new(name, kind, floor.area_around(centre, reach, usize::MAX));
            station.service.capacity = Some(1);
            match station.pixels.is_empty() {
                true => self.floorless.push(station.name),
                false => floor.stations.push(station),
            }
        }
    }

    fn unused_name(&mut self, given: &str, kind: StationKind) -> String {
        let given = if given.is_empty() {
            kind.label()
        } else {
            given
        };
        let given: String = given.chars().take(MAX_NAME_CHARS - SUFFIX_CHARS).collect();
        let numbered = (2..).map(|number| format!("{given} {number}"));
        let mut names = [given.clone()].into_iter().chain(numbered);
        names
            .find(|name| self.names.insert(name.clone()))
            .expect("there are more numbers than waypoints")
    }
}
