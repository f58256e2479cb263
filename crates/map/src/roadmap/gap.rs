//! Naming the gap that keeps a robot from a station: the narrowest point of the widest path.

use std::collections::{BinaryHeap, HashSet};

use super::Body;
use super::clearance::{Clearance, Point};
use crate::{Floor, Station};

/// Why a robot cannot get from one station to another, as a clause.
pub fn explain_gap(floor: &Floor, body: Body, [from, to]: [&Station; 2]) -> String {
    let levels = [from, to].map(|station| floor.level_of(station.pixels[0]));
    let by_lift = |lift| {
        let cabins = floor
            .cabins_of(lift)
            .into_iter()
            .map(|cabin| &floor.stations[cabin]);
        let on = |level| {
            cabins
                .clone()
                .find(|it| floor.level_of(it.pixels[0]) == level)
        };
        Some(vec![[from, on(levels[0])?], [on(levels[1])?, to]])
    };
    let legs = match levels[0] == levels[1] {
        true => Some(vec![[from, to]]),
        false => floor.lifts.iter().find_map(by_lift),
    };
    let Some(legs) = legs else {
        let [from, to] = levels.map(|level| floor.levels()[level].name.clone());
        return format!("no lift goes from level {from} to level {to}");
    };
    let clearance = Clearance::new(floor, body).ok();
    let gaps = legs.into_iter().map(|ends| {
        let gap = (clearance.as_ref()).and_then(|clearance| bottleneck(floor, clearance, ends));
        (gap, ends)
    });
    // Floats that are not negative sort as their bits do.
    let narrowest = gaps.min_by_key(|(gap, _)| gap.map(|(width, _)| width.to_bits()));
    let (gap, [from, to]) = narrowest.unwrap_or((None, [from, to]));
    let names = format!("from {} to {}", from.name, to.name);
    let Some((width, place)) = gap else {
        return format!("there is no opening {names}");
    };
    let need = match width < body.width {
        true => String::new(),
        false => format!(
            "; no straight lane leads through there, and a robot needs {:.2} m to turn. If the walls are skewed, set rotate=auto",
            body.diameter
        ),
    };
    format!(
        "the widest way {names} narrows to about {width:.2} m at {}{need}",
        floor.describe(place)
    )
}

/// Its width and its place.
fn bottleneck(
    floor: &Floor,
    clearance: &Clearance,
    stations: [&Station; 2],
) -> Option<(f64, [f64; 2])> {
    let [starts, ends] = stations.map(|station| {
        let inner = floor.innermost_point(station);
        let is_beside = |&point: &Point| floor.is_in_sight(clearance.metres(point), inner);
        clearance
            .round(floor, station)
            .filter(is_beside)
            .collect::<HashSet<_>>()
    });
    let entry = |point: Point| (clearance.squared_distance(point), point);
    // The widest points are taken first. Each comes with the narrowest on the way to it.
    let mut front: BinaryHeap<_> = starts
        .into_iter()
        .map(|start| (entry(start), entry(start)))
        .collect();
    let mut is_seen = vec![false; clearance.index([0, clearance.size[1]])];
    while let Some((own @ (squared, point @ [x, y]), before)) =
        front.pop().filter(|((squared, _), _)| *squared > 0)
    {
        let narrowest = if squared < before.0 { own } else { before };
        if ends.contains(&point) {
            let width = 2.0 * f64::from(narrowest.0).sqrt() * clearance.spacing;
            return Some((width, clearance.metres(narrowest.1)));
        }
        let around = [[x + 1, y], [x, y + 1], [x - 1, y], [x, y - 1]].into_iter();
        front.extend(
            around
                .filter(|&next| !std::mem::replace(&mut is_seen[clearance.index(next)], true))
                .map(|next| (entry(next), narrowest)),
        );
    }
    None
}
