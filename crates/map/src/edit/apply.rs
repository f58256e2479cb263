//! What each edit does to a floor.

use anyhow::{Context, Result, bail, ensure};
use glam::DVec2;
use swarmfloor_base::progress::Progress;

use super::{Edit, Paint, Point, check_name, shapes};
use crate::{Cell, FULL_SPEED, Floor, Lane, Station, StationKind};

impl Floor {
    /// This floor with one more edit. It still has a station of each kind that it had.
    pub fn edited(&self, edit: &Edit) -> Result<Self> {
        let edited = self.clone().into_edited(edit, &Progress::default())?;
        edited.check_lifts().map(|()| edited)
    }

    pub(crate) fn into_edited(mut self, edit: &Edit, progress: &Progress) -> Result<Self> {
        edit.check()?;
        let had = StationKind::ALL.map(|kind| self.has_station(kind));
        match edit {
            Edit::Rectangle { paint, from, to } => {
                self.paint(*paint, &[[*from, *to]], shapes::rectangle)?;
            }
            Edit::Line {
                paint,
                points,
                width,
            } => {
                let starts = points.first().into_iter().chain(points);
                let segments: Vec<_> = starts.zip(points).map(|(&from, &to)| [from, to]).collect();
                self.paint(*paint, &segments, |floor, ends| {
                    shapes::segment(floor, ends, *width)
                })?;
            }
            Edit::Racks(racks) => {
                self.paint(Paint::Wall, &racks.rectangles()?, shapes::rectangle)?
            }
            Edit::AddStation {
                name,
                kind,
                at,
                size,
            } => {
                self.check_new_station(name, *kind)?;
                let reach = DVec2::from(*size) / self.resolution / 2.0;
                let pixels = self.station_area(*at, reach, usize::MAX)?;
                let (name, kind) = (name.clone(), *kind);
                self.stations.push(Station::new(name, kind, pixels));
            }
            Edit::MoveStation { name, to } => {
                let index = self.station_index(name)?;
                let [low, high] = self.station_bounds(&self.stations[index]).map(DVec2::from);
                let count = std::mem::take(&mut self.stations[index].pixels).len();
                // Twice its own reach, so that it can spread along a wall that cuts it short.
                let reach = (high - low) / self.resolution;
                self.stations[index].pixels = self.station_area(*to, reach, count)?;
            }
            Edit::RenameStation { name, to } => {
                let index = self.station_index(name)?;
                self.check_new_name(to)?;
                self.stations[index].name.clone_from(to);
            }
            Edit::SetService { name, service } => {
                service.check()?;
                let index = self.station_index(name)?;
                self.stations[index].service = *service;
            }
            Edit::RemoveStation { name } => {
                self.stations.remove(self.station_index(name)?);
            }
            Edit::SetStations(placed) => {
                self.set_stations(placed)?;
                crate::stations::add_missing(&mut self, 0.0);
            }
            Edit::AddLevel(level) => {
                let added = self.with_level_plan(level, progress);
                self = added.with_context(|| format!("level {:?}", level.name))?;
            }
            Edit::SetLift(lift) => {
                (self.set_lift(lift)).with_context(|| format!("lift {:?}", lift.name))?
            }
            Edit::RemoveLift { name } => self.lifts.retain(|lift| lift.name != *name),
            Edit::OnLevel { level, edit } => {
                let left = self.levels()[self.level_named(level)?].left;
                return self.into_edited(&edit.transformed(1.0, [left, 0.0]), progress);
            }
        }
        self.place_cabins()?;
        for (kind, had) in StationKind::ALL.into_iter().zip(had) {
            ensure!(
                !had || self.has_station(kind),
                "that would leave no {}; add or move one first",
                kind.label()
            );
        }
        Ok(self)
    }

    /// One shape at a time, since the spans of them all could fill the memory.
    fn paint(
        &mut self,
        paint: Paint,
        shapes: &[[Point; 2]],
        spans_of: impl Fn(&Self, [Point; 2]) -> Vec<shapes::Span>,
    ) -> Result<()> {
        let pixels = self.cells.len();
        match paint {
            Paint::Slow(percent) if !(1..=FULL_SPEED).contains(&percent) => {
                bail!("a slow zone takes 1 to 100 percent of full speed, not {percent}")
            }
            Paint::Slow(_) => _ = self.speed.get_or_insert_with(|| vec![FULL_SPEED; pixels]),
            Paint::OneWay(_) => _ = self.lanes.get_or_insert_with(|| vec![Lane::Any; pixels]),
            Paint::EmptyOnly => _ = self.empty_only.get_or_insert_with(|| vec![false; pixels]),
            _ => {}
        }
        for &shape in shapes {
            self.fill(paint, spans_of(self, shape));
        }
        self.part_levels();
        self.trim_stations();
        Ok(())
    }

    fn fill(&mut self, paint: Paint, spans: Vec<shapes::Span>) {
        let replace = |cells: &mut [Cell], old: Cell, new: Cell| {
            let matching = cells.iter_mut().filter(|cell| **cell == old);
            matching.for_each(|cell| *cell = new);
        };
        for span in spans {
            let cells = &mut self.cells[span.clone()];
            let speed = self.speed.as_mut().map(|speed| &mut speed[span.clone()]);
            let empty_only = self
                .empty_only
                .as_mut()
                .map(|zone| &mut zone[span.clone()])
                .unwrap_or_default();
            let lanes = self.lanes.as_mut().map(|lanes| &mut lanes[span]);
            let (speed, lanes) = (speed.unwrap_or_default(), lanes.unwrap_or_default());
            match paint {
                Paint::Wall => cells.fill(Cell::Wall),
                Paint::Erase => cells.fill(Cell::Free),
                Paint::KeepOut => replace(cells, Cell::Free, Cell::KeepOut),
                Paint::Slow(percent) => speed.fill(percent),
                Paint::OneWay(lane) => lanes.fill(lane),
                Paint::EmptyOnly => empty_only.fill(true),
                Paint::ClearZones => {
                    empty_only.fill(false);
                    replace(cells, Cell::KeepOut, Cell::Free);
                    speed.fill(FULL_SPEED);
                    lanes.fill(Lane::Any);
                }
            }
        }
    }

    fn station_area(&self, at: Point, reach: DVec2, limit: usize) -> Result<Vec<u32>> {
        let pixels = self.area_around(self.to_pixels(at).into(), reach, limit);
        let [x, y] = at;
        ensure!(
            !pixels.is_empty(),
            "there is no free floor for a station at {x:.2}, {y:.2}"
        );
        Ok(pixels)
    }

    fn station_index(&self, name: &str) -> Result<usize> {
        let index = self
            .stations
            .iter()
            .position(|station| station.name == name);
        let index = index.with_context(|| format!("there is no station named {name:?}"))?;
        ensure!(
            self.stations[index].kind != StationKind::Lift,
            "{name} is a lift's cabin; change the lift itself"
        );
        Ok(index)
    }

    pub(super) fn check_new_station(&self, name: &str, kind: StationKind) -> Result<()> {
        ensure!(
            kind != StationKind::Lift,
            "{name:?} cannot be a station of kind lift; add a [[lift]]"
        );
        self.check_new_name(name)
    }

    fn check_new_name(&self, name: &str) -> Result<()> {
        check_name("station", name)?;
        ensure!(
            self.stations.iter().all(|station| station.name != name),
            "there is already a station named {name:?}"
        );
        Ok(())
    }
}
