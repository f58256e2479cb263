//! What on a floor keeps agents from their goals, and where.

use rayon::prelude::*;

use super::direction::{EAST, NORTH, WEST, neighbours, opposite};
use super::ground::Ground;
use super::routing::Routing;
use crate::view::Readout;

/// Of the stations that are cut off.
const MAX_NAMED: usize = 5;

#[derive(Clone)]
pub(crate) struct Trouble {
    pub text: String,
    /// In floor metres.
    pub place: Option<[f32; 2]>,
}

impl From<Trouble> for Readout {
    fn from(Trouble { text, place }: Trouble) -> Self {
        Self::Alert { text, place }
    }
}

pub(crate) fn on_the_floor(ground: &Ground, routing: &Routing) -> Vec<Trouble> {
    if ground.home_pixels == 0 {
        return vec![Trouble {
            text: "no pick-up is joined to a drop-off".to_owned(),
            place: None,
        }];
    }
    let stations = ground.floor.stations.iter().zip(&ground.arrivals);
    let cut_off = stations.filter(|(_, arrivals)| arrivals.is_empty());
    let cut_off = cut_off.take(MAX_NAMED).map(|(station, _)| Trouble {
        text: format!(
            "agents of radius {:.3} m cannot get to {}",
            ground.radius, station.name
        ),
        place: Some(ground.floor.station_centre(station).map(|at| at as f32)),
    });
    cut_off.chain(one_way_trap(ground, routing)).collect()
}

/// The first lane that keeps agents from a group of stations that they may choose.
fn one_way_trap(ground: &Ground, routing: &Routing) -> Option<Trouble> {
    ground.floor.lanes.as_ref()?;
    let stations = &ground.floor.stations;
    let served = || (0..stations.len()).filter(|&station| !ground.arrivals[station].is_empty());
    let trap_before = |field: usize| {
        let goals = || served().filter(|&station| routing.field_of_station[station] == field);
        let goal = &stations[goals().next()?];
        let leads_there = spread(ground, goals(), Heading::Toward);
        let mut starts = served().filter(|&station| stations[station].kind != goal.kind);
        let start = starts.find(|&station| {
            !(ground.arrivals[station].iter()).any(|&pixel| leads_there[pixel as usize])
        })?;
        let pixel = barring_lane(ground, &spread(ground, [start], Heading::Away))?;
        let place = [pixel % ground.width, pixel / ground.width]
            .map(|along| (along as f32 + 0.5) / ground.pixels_per_metre());
        let way = match opposite(ground.forbidden(pixel)) {
            EAST => "east",
            NORTH => "north",
            WEST => "west",
            _ => "south",
        };
        let (from, to, at) = (
            &stations[start].name,
            &goal.name,
            ground.floor.describe(place.map(f64::from)),
        );
        Some(Trouble {
            text: format!(
                "the one-way lane to the {way} at {at} leaves no way back from {from} to {to}"
            ),
            place: Some(place),
        })
    };
    let fields = (0..routing.field_count()).into_par_iter();
    fields.find_map_first(trap_before)
}

#[derive(Clone, Copy)]
enum Heading {
    Toward,
    Away,
}

/// The pixels from which lanes let an agent get to `stations`, or to which it can get from them.
fn spread(
    ground: &Ground,
    stations: impl IntoIterator<Item = usize>,
    heading: Heading,
) -> Vec<bool> {
    let mut reached = vec![false; ground.home.len()];
    let sources = (stations.into_iter()).flat_map(|station| &ground.arrivals[station]);
    let mut front: Vec<usize> = sources.map(|&pixel| pixel as usize).collect();
    front.iter().for_each(|&pixel| reached[pixel] = true);
    while let Some(pixel) = front.pop() {
        for (way, next) in neighbours(pixel, ground.width) {
            let is_allowed = || match heading {
                Heading::Toward => ground.forbidden(next) != opposite(way),
                Heading::Away => ground.forbidden(pixel) != way,
            };
            if ground.home[next] && !reached[next] && is_allowed() {
                reached[next] = true;
                front.push(next);
            }
        }
    }
    reached
}

/// A pixel in the middle of those where only a lane keeps agents within `reached`.
fn barring_lane(ground: &Ground, reached: &[bool]) -> Option<usize> {
    let is_beyond = |(_, next): (u8, usize)| ground.home[next] && !reached[next];
    let is_barred = |&pixel: &usize| {
        reached[pixel] && neighbours(pixel, ground.width).into_iter().any(is_beyond)
    };
    let barred: Vec<usize> = (0..reached.len()).filter(is_barred).collect();
    barred.get(barred.len() / 2).copied()
}
