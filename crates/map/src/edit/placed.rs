//! Stations as rectangles in metres, which is how a scenario file holds them.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Point, shapes, to_micrometres};
use crate::{Cell, Floor, Service, Spread, Station, StationKind};

/// A station as a scenario lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Placed {
    /// Unique on its floor.
    pub name: String,
    /// What happens there.
    pub kind: StationKind,
    /// The level whose lower left corner `area` is measured from; the first by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// Opposite corners of rectangles, whose free parts make up the station.
    pub area: Vec<[Point; 2]>,
    /// These four are its `Service`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<u32>,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_time: Option<f64>,
    /// How that time varies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<Spread>,
    /// Its share of generated orders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
}

impl Placed {
    /// Rectangles that cover exactly the station's pixels.
    pub fn of(station: &Station, floor: &Floor) -> Self {
        let mut boxes: Vec<[[u32; 2]; 2]> = Vec::new();
        // The box that a run would lengthen, by the run's first pixel and length.
        let mut growing = HashMap::new();
        let runs = (station.pixels).chunk_by(|a, b| a + 1 == *b && !b.is_multiple_of(floor.width));
        for run in runs {
            let (column, row, length) = (run[0] % floor.width, run[0] / floor.width, run.len());
            let index = growing.remove(&(run[0], length)).unwrap_or_else(|| {
                boxes.push([[column, row], [column + length as u32, row]]);
                boxes.len() - 1
            });
            boxes[index][0][1] = row + 1;
            growing.insert((run[0] + floor.width, length), index);
        }
        let level = &floor.levels()[floor.level_of(station.pixels[0])];
        let corner = |at: [u32; 2]| {
            let [x, y] = floor.to_metres(at.map(f64::from));
            [x - level.left, y].map(to_micrometres)
        };
        Self {
            name: station.name.clone(),
            kind: station.kind,
            level: (level.column > 0).then(|| level.name.clone()),
            capacity: station.service.capacity,
            service_time: station.service.time,
            service: Some(station.service.spread).filter(|&spread| spread != Spread::Fixed),
            weight: station.service.weight,
            area: boxes
                .into_iter()
                .map(|corners| corners.map(corner))
                .collect(),
        }
    }

    /// With repeats where rectangles overlap.
    pub(super) fn free_pixels(&self, floor: &Floor) -> impl Iterator<Item = u32> {
        let level = floor.level_or_first(self.level.as_deref());
        let left = level.ok().map(|level| floor.levels()[level].left);
        let moved =
            move |corners: &[Point; 2]| left.map(|left| corners.map(|[x, y]| [x + left, y]));
        let spans =
            (self.area.iter().filter_map(moved)).flat_map(|it| shapes::rectangle(floor, it));
        let free = spans
            .flatten()
            .filter(|&pixel| floor.cells[pixel] == Cell::Free);
        free.map(|pixel| pixel as u32)
    }
}

impl Floor {
    pub(crate) fn set_stations(&mut self, placed: &[Placed]) -> Result<()> {
        self.stations.clear();
        for Placed { name, level, .. } in placed {
            if let Some(level) = level {
                (self.level_named(level)).with_context(|| format!("station {name:?}"))?;
            }
        }
        // Stations that the user keeps out there show that it is floor.
        if placed
            .iter()
            .any(|station| station.free_pixels(self).next().is_none())
            && self.reopen_outside()
        {
            let warnings = &mut self.provenance.warnings;
            warnings.retain(|warning| warning != crate::outside::TAKEN_FOR_OUTSIDE);
            warnings.push(
                "the scenario has stations on the blank page, which seems to be outside \
             the building, so that is floor after all; move them in, or set outside=free"
                    .to_owned(),
            );
        }
        let mut taken = vec![false; self.cells.len()];
        for station @ Placed { name, kind, .. } in placed {
            self.check_new_station(name, *kind)?;
            let take = |&pixel: &u32| !std::mem::replace(&mut taken[pixel as usize], true);
            let mut pixels: Vec<u32> = station.free_pixels(self).filter(take).collect();
            pixels.sort_unstable();
            ensure!(
                !pixels.is_empty(),
                "station {name:?} covers no free floor of its own"
            );
            let (name, kind) = (name.clone(), *kind);
            let service = Service {
                capacity: station.capacity,
                time: station.service_time,
                spread: station.service.unwrap_or_default(),
                weight: station.weight,
            };
            service
                .check()
                .with_context(|| format!("station {name:?}"))?;
            self.stations.push(Station {
                name,
                kind,
                pixels,
                service,
            });
        }
        Ok(())
    }
}
