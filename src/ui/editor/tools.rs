//! The editor's tools: the edit that each makes of a click or a drag.

use egui::Key;
use glam::DVec2;
use swarmfloor_map::building::Lift;
use swarmfloor_map::edit::{Paint, Point, Racks};
use swarmfloor_map::{Edit, Floor, Lane, StationKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Move,
    Wall,
    Erase,
    Block,
    Racks,
    Station,
    Lift,
    KeepOut,
    Slow,
    OneWay,
    Shelves,
    Clear,
    Measure,
}

/// Each tool's name, key and hint, in the order of the bar.
#[rustfmt::skip]
pub const TOOLS: [(Tool, &str, Key, &str); 13] = [
    (Tool::Move, "Move", Key::V, "Drag a station to move it"),
    (Tool::Wall, "Wall", Key::W, "Drag to draw a wall  ·  Shift keeps a line straight"),
    (Tool::Erase, "Erase", Key::X, "Drag to erase walls, unknown space and keep-out zones"),
    (Tool::Block, "Block", Key::B, "Click in an aisle to close it from side to side"),
    (Tool::Racks, "Racks", Key::A, "Drag over the area to fill with rows of racks"),
    (Tool::Station, "Station", Key::T, "Click to add a station, or drag out its area"),
    (Tool::Lift, "Lift", Key::J, "Drag out a cabin, which is at the same spot on every level"),
    (Tool::KeepOut, "Keep-out", Key::K, "Drag over the area that no agent may enter"),
    (Tool::Slow, "Slow", Key::S, "Drag over the area where agents slow down"),
    (Tool::OneWay, "One-way", Key::L, "Drag over a lane, in the direction of its traffic"),
    (Tool::Shelves, "Shelves", Key::U, "Drag over stored shelves, which only empty robots may drive under"),
    (Tool::Clear, "Clear", Key::Z, "Drag to remove zones and lanes"),
    (Tool::Measure, "Measure", Key::M, "Drag to measure a distance"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Line,
    Box,
    Brush,
}

pub struct Tools {
    pub tool: Tool,
    /// Walls are mostly lines, and zones mostly boxes.
    wall_shape: Shape,
    zone_shape: Shape,
    pub width: f64,
    pub slow_percent: u8,
    /// With None, the direction of the drag.
    pub lane: Option<Lane>,
    /// Its corners come from the drag.
    pub racks: Racks,
    pub station_kind: StationKind,
    /// Empty for the next free number.
    pub station_name: String,
    /// Its name and its area come from the drag.
    pub lift: Lift,
    pub snap: bool,
    pub grid: f64,
}

impl Tools {
    /// With sizes that suit the floor.
    pub fn new(grid: f64) -> Self {
        Self {
            tool: Tool::Move,
            wall_shape: Shape::Line,
            zone_shape: Shape::Box,
            width: grid,
            slow_percent: 50,
            lane: None,
            racks: Racks {
                from: [0.0; 2],
                to: [0.0; 2],
                vertical: false,
                depth: 1.0,
                aisle: 2.0,
                length: 20.0,
            },
            station_kind: StationKind::PickUp,
            station_name: String::new(),
            lift: Lift::default(),
            snap: true,
            grid,
        }
    }

    /// The shape that the tool paints, if it has a choice.
    pub fn shape(&mut self) -> Option<&mut Shape> {
        match self.tool {
            Tool::Wall => Some(&mut self.wall_shape),
            Tool::Erase
            | Tool::KeepOut
            | Tool::Slow
            | Tool::OneWay
            | Tool::Shelves
            | Tool::Clear => Some(&mut self.zone_shape),
            _ => None,
        }
    }

    /// The nearest point of the grid, or else the nearest millimetre, which keeps files readable.
    pub fn snapped(&self, point: Point, to_grid: bool) -> Point {
        point.map(|along| {
            let along = if to_grid {
                (along / self.grid).round() * self.grid
            } else {
                along
            };
            (along * 1e3).round() / 1e3
        })
    }

    /// What a drag along `path` does; a click is a path of one point.
    pub fn edit(&mut self, path: &[Point], floor: &Floor) -> Option<Edit> {
        let (from, to) = (*path.first()?, *path.last()?);
        let span = DVec2::from(to) - DVec2::from(from);
        let has_area = span.x != 0.0 && span.y != 0.0;
        let paint = match self.tool {
            Tool::Move | Tool::Measure => return None,
            Tool::Block => return barrier(floor, to, self.width),
            Tool::Racks => {
                return has_area.then_some(Edit::Racks(Racks {
                    from,
                    to,
                    ..self.racks
                }));
            }
            Tool::Station => return Some(self.station(from, to, has_area, floor)),
            Tool::Lift => return has_area.then(|| self.lift([from, to], floor)),
            Tool::Wall => Paint::Wall,
            Tool::Erase => Paint::Erase,
            Tool::KeepOut => Paint::KeepOut,
            Tool::Slow => Paint::Slow(self.slow_percent),
            Tool::OneWay => Paint::OneWay(self.lane.or_else(|| Lane::along(span.into()))?),
            Tool::Shelves => Paint::EmptyOnly,
            Tool::Clear => Paint::ClearZones,
        };
        let width = self.width;
        match *self.shape()? {
            Shape::Box => has_area.then_some(Edit::Rectangle { paint, from, to }),
            Shape::Line => (from != to).then(|| Edit::Line {
                paint,
                points: vec![from, to],
                width,
            }),
            Shape::Brush => Some(Edit::Line {
                paint,
                points: path.to_vec(),
                width,
            }),
        }
    }

    fn lift(&self, corners: [Point; 2], floor: &Floor) -> Edit {
        let level = &floor.levels()[floor.level_at(corners[0])];
        Edit::SetLift(Lift {
            name: floor.unused_lift_name(),
            level: (level.column > 0).then(|| level.name.clone()),
            area: Some(corners.map(|[x, y]| self.snapped([x - level.left, y], false))),
            ..self.lift.clone()
        })
    }

    fn station(&self, from: Point, to: Point, has_area: bool, floor: &Floor) -> Edit {
        let kind = self.station_kind;
        let name = match self.station_name.trim() {
            "" => floor.unused_station_name(kind),
            name => name.to_owned(),
        };
        let size = if has_area {
            [0, 1].map(|axis| (to[axis] - from[axis]).abs())
        } else {
            [floor.station_side(); 2]
        };
        let at = [0, 1].map(|axis| from[axis].midpoint(to[axis]));
        Edit::AddStation {
            name,
            kind,
            at,
            size,
        }
    }
}

/// A wall through `place`, the shorter way across the passage that it is in.
fn barrier(floor: &Floor, place: Point, thickness: f64) -> Option<Edit> {
    let [x, y] = floor.to_pixels(place).map(|at| at.floor() as i64);
    if !floor.is_free(x, y) {
        return None;
    }
    let free_for = |dx: i64, dy: i64| {
        (1..)
            .take_while(|step| floor.is_free(x + dx * step, y + dy * step))
            .count() as f64
    };
    let [left, right, up, down] = [
        free_for(-1, 0),
        free_for(1, 0),
        free_for(0, -1),
        free_for(0, 1),
    ];
    let half = (thickness / floor.resolution / 2.0).max(0.5);
    let (x, y) = (x as f64 + 0.5, y as f64 + 0.5);
    // One pixel into the wall at either end, so that a ragged wall leaves no slit.
    let corners = if left + right <= up + down {
        [[x - left - 1.5, y - half], [x + right + 1.5, y + half]]
    } else {
        [[x - half, y - up - 1.5], [x + half, y + down + 1.5]]
    };
    let [from, to] = corners.map(|corner| {
        floor
            .to_metres(corner)
            .map(|along| (along * 1e6).round() / 1e6)
    });
    Some(Edit::Rectangle {
        paint: Paint::Wall,
        from,
        to,
    })
}

#[cfg(test)]
mod tests {
    use swarmfloor_map::raster::regions;

    use super::*;

    #[test]
    fn one_click_closes_an_aisle_the_short_way() {
        let floor = Floor::from_text(
            &["##########", "..........", "..........", "##########"],
            0.5,
        );
        let mut tools = Tools {
            tool: Tool::Block,
            ..Tools::new(0.5)
        };
        let closed = floor
            .edited(&tools.edit(&[[1.7, 0.8]], &floor).unwrap())
            .unwrap();
        assert_eq!(regions(&closed.free_mask(), 10, 4).sizes, [6, 12]);
        assert_eq!(tools.edit(&[[1.7, 0.2]], &floor), None);
    }

    #[test]
    fn a_lane_runs_the_way_that_it_was_dragged() {
        let floor = Floor::from_text(&["."], 1.0);
        let mut tools = Tools {
            tool: Tool::OneWay,
            ..Tools::new(0.5)
        };
        for (to, lane) in [
            ([5.0, 1.0], Lane::East),
            ([-5.0, 1.0], Lane::West),
            ([1.0, 5.0], Lane::North),
            ([1.0, -5.0], Lane::South),
        ] {
            let (paint, from) = (Paint::OneWay(lane), [0.0; 2]);
            assert_eq!(
                tools.edit(&[from, to], &floor),
                Some(Edit::Rectangle { paint, from, to })
            );
        }
    }
}
