//! Drawing one level: its floors, walls, lifts and lanes.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use glam::{DAffine2, DVec2};

use super::file::{Edge, Level, Lift};
use super::frames::Frame;
use crate::edit::shapes::{self, Span};
use crate::read::vector::canvas;
use crate::{Cell, Floor, Lane};

/// All in metres. The file gives walls no thickness, and lanes no width.
pub(super) const WALL: f64 = 0.05;
pub(super) const ROAD: f64 = 3.0;
const LANE: f64 = 1.0;
/// How far past a lift's door its sill reaches, and its opening through a wall.
const SILL: f64 = 0.6;
const REVEAL: f64 = 0.2;

/// A level, with what places it.
pub(super) struct Sheet<'a> {
    pub(super) level: &'a Level,
    pub(super) frame: Frame,
    /// The lifts that pass it, each with the way from its own axes to the level's metres.
    pub(super) lifts: Vec<(&'a Lift, DAffine2)>,
}

impl Sheet<'_> {
    /// In the level's own metres.
    pub(super) fn vertex(&self, index: usize) -> DVec2 {
        (self.frame.to_metres).transform_point2(self.level.vertices[index].at)
    }

    /// It has only lanes to say where robots can go.
    pub(super) fn is_open_ground(&self) -> bool {
        self.level.floors.is_empty() && self.level.walls.is_empty()
    }

    /// The least and the greatest corner of all that is drawn, with room for its width.
    pub(super) fn bounds(&self) -> Result<[DVec2; 2]> {
        let level = self.level;
        let edges = level.walls.iter().chain(&level.lanes);
        let used = (edges.flat_map(|edge| edge.ends)).chain(level.floors.iter().flatten().copied());
        let mut points: Vec<_> = used.map(|index| self.vertex(index)).collect();
        ensure!(!points.is_empty(), "it has no floors, walls or lanes");
        points.extend(self.lifts.iter().flat_map(|(lift, place)| {
            rectangle(DVec2::ZERO, lift.size / 2.0).map(|corner| place.transform_point2(corner))
        }));
        let margin = if self.is_open_ground() { ROAD } else { LANE };
        let [low, high] =
            [DVec2::min, DVec2::max].map(|end| points.iter().copied().fold(points[0], end));
        Ok([low - margin, high + margin])
    }

    /// With its lower left corner, in the level's own metres.
    pub(super) fn drawn(&self, resolution: f64) -> Result<(Floor, DVec2)> {
        let [corner, high] = self.bounds()?;
        let [width, height] = canvas(((high - corner) / resolution).into())?;
        let cells = vec![Cell::Unknown; width as usize * height as usize];
        let mut floor = Floor::new(width, height, resolution, cells);
        let origin = self.frame.to_world.transform_point2(corner);
        floor.origin = [origin.x, origin.y, self.frame.to_world.x_axis.to_angle()];
        let mut pen = Pen {
            sheet: self,
            floor,
            corner,
        };
        pen.lay_floors();
        pen.put_up_walls();
        self.lifts
            .iter()
            .for_each(|(lift, place)| pen.build_lift(lift, *place));
        pen.mark_lanes();
        Ok((pen.floor, corner))
    }
}

struct Pen<'a> {
    sheet: &'a Sheet<'a>,
    floor: Floor,
    corner: DVec2,
}

impl Pen<'_> {
    fn ends(&self, edge: &Edge) -> [DVec2; 2] {
        edge.ends.map(|index| self.sheet.vertex(index))
    }

    fn line(&self, ends: [DVec2; 2], width: f64) -> Vec<Span> {
        shapes::segment(
            &self.floor,
            ends.map(|end| (end - self.corner).into()),
            width,
        )
    }

    fn polygon(&self, corners: impl IntoIterator<Item = DVec2>) -> Vec<Span> {
        let corners = corners.into_iter().map(|at| (at - self.corner).into());
        shapes::polygon(&self.floor, &corners.collect::<Vec<_>>())
    }

    /// Only what is `over`, if that is given.
    fn fill(&mut self, spans: Vec<Span>, new: Cell, over: Option<Cell>) {
        for span in spans {
            let cells = self.floor.cells[span].iter_mut();
            let replaced = cells.filter(|cell| over.is_none_or(|old| **cell == old));
            replaced.for_each(|cell| *cell = new);
        }
    }

    fn lay_floors(&mut self) {
        let (sheet, level) = (self.sheet, self.sheet.level);
        if level.floors.is_empty() && !level.walls.is_empty() {
            let ends = level
                .walls
                .iter()
                .chain(&level.lanes)
                .flat_map(|it| self.ends(it));
            let [low, high] = ends.fold([DVec2::MAX, DVec2::MIN], |[low, high], at| {
                [low.min(at), high.max(at)]
            });
            let all = self.polygon(rectangle(low.midpoint(high), (high - low) / 2.0));
            self.fill(all, Cell::Free, None);
        }
        for (polygons, cell) in [(&level.floors, Cell::Free), (&level.holes, Cell::Unknown)] {
            for polygon in polygons {
                let spans = self.polygon(polygon.iter().map(|&index| sheet.vertex(index)));
                self.fill(spans, cell, None);
            }
        }
        // A lane shows that there is floor under it.
        let is_floorless = |lane: &&Edge| {
            let mut under = self.line(self.ends(lane), 0.0).into_iter().flatten();
            under.any(|pixel| self.floor.cells[pixel] == Cell::Unknown)
        };
        for lane in level.lanes.iter().filter(is_floorless).collect::<Vec<_>>() {
            self.fill(
                self.line(self.ends(lane), self.lane_width()),
                Cell::Free,
                None,
            );
        }
    }

    fn lane_width(&self) -> f64 {
        if self.sheet.is_open_ground() {
            ROAD
        } else {
            LANE
        }
    }

    fn put_up_walls(&mut self) {
        for wall in &self.sheet.level.walls {
            self.fill(self.line(self.ends(wall), WALL), Cell::Wall, None);
        }
        // A door may have been traced over its wall, and not into a gap.
        for door in &self.sheet.level.doors {
            let [from, to] = self.ends(door);
            let place = DAffine2::from_angle_translation((to - from).to_angle(), from.midpoint(to));
            let thickness = WALL.max(self.floor.resolution);
            let reach = DVec2::new((from.distance(to) / 2.0 - thickness).max(0.0), thickness);
            let opening = rectangle(DVec2::ZERO, reach).map(|at| place.transform_point2(at));
            self.fill(self.polygon(opening), Cell::Free, Some(Cell::Wall));
        }
    }

    fn build_lift(&mut self, lift: &Lift, place: DAffine2) {
        let placed = |centre, reach| rectangle(centre, reach).map(|at| place.transform_point2(at));
        let doors = lift.doors_on(&self.sheet.level.name);
        let (reach, cabin) = (lift.size / 2.0, placed(DVec2::ZERO, lift.size / 2.0));
        let inside = if doors.is_empty() {
            Cell::Unknown
        } else {
            Cell::Free
        };
        self.fill(self.polygon(cabin), inside, None);
        for side in 0..4 {
            self.fill(
                self.line([cabin[side], cabin[(side + 1) % 4]], WALL),
                Cell::Wall,
                None,
            );
        }
        for door in doors {
            let outward = usize::from(door.at.y.abs() - reach.y > door.at.x.abs() - reach.x);
            for (beyond, over) in [(SILL, Cell::Unknown), (REVEAL, Cell::Wall)] {
                let ends = [
                    reach[outward] - REVEAL,
                    door.at[outward].abs().max(reach[outward]) + beyond,
                ];
                let (mut centre, mut half) = (door.at, DVec2::splat(door.width.abs() / 2.0));
                centre[outward] = ends[0].midpoint(ends[1]).copysign(door.at[outward]);
                half[outward] = (ends[1] - ends[0]) / 2.0;
                self.fill(self.polygon(placed(centre, half)), Cell::Free, Some(over));
            }
        }
    }

    /// Where a one-way lane meets or crosses a lane of another direction, robots may go any way.
    fn mark_lanes(&mut self) {
        let lanes = &self.sheet.level.lanes;
        let listed: HashSet<_> = lanes.iter().map(|lane| lane.ends).collect();
        let is_one_way = |lane: &Edge| {
            !lane.parameters.is_set("bidirectional")
                && !listed.contains(&[lane.ends[1], lane.ends[0]])
        };
        if !lanes.iter().any(is_one_way) {
            return;
        }
        let mut marks = vec![None; self.floor.cells.len()];
        // The nearer lane decides, so the wider strokes fill only what the narrower ones left.
        for width in [LANE, self.lane_width()] {
            let is_decided: Vec<bool> = marks.iter().map(Option::is_some).collect();
            for lane in lanes {
                let ends @ [from, to] = self.ends(lane);
                let way = Lane::along((to - from).into()).filter(|_| is_one_way(lane));
                let way = way.unwrap_or(Lane::Any);
                let pixels = self.line(ends, width).into_iter().flatten();
                for pixel in pixels.filter(|&pixel| !is_decided[pixel]) {
                    let agrees = marks[pixel].is_none_or(|known| known == way);
                    marks[pixel] = Some(if agrees { way } else { Lane::Any });
                }
            }
        }
        let ways = marks.into_iter().map(|mark| mark.unwrap_or(Lane::Any));
        self.floor.lanes = Some(ways.collect());
    }
}

/// Its corners in turn.
fn rectangle(centre: DVec2, reach: DVec2) -> [DVec2; 4] {
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
        .map(|sides| centre + reach * DVec2::from(sides))
}
