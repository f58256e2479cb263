//! Changes to a floor, as values that can be saved, replayed and undone.

mod apply;
mod placed;
mod replay;
pub(crate) mod shapes;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::building::{LevelPlan, Lift};
use super::{Floor, Lane, Service, StationKind};
pub use placed::Placed;
pub use shapes::Racks;

/// x and y in floor metres.
pub type Point = [f64; 2];

/// No length or coordinate is larger, in metres.
const MAX_LENGTH: f64 = 1e9;
pub(crate) const MAX_NAME_CHARS: usize = 80;

/// A change to a floor, as a scenario saves it. Positions and lengths are in floor metres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Edit {
    /// Paints a rectangle.
    Rectangle {
        /// What it becomes.
        paint: Paint,
        /// One corner.
        from: Point,
        /// The opposite one.
        to: Point,
    },
    /// A stroke with round ends, never so thin that it has holes.
    Line {
        /// What it becomes.
        paint: Paint,
        /// Its vertices.
        points: Vec<Point>,
        /// Across the stroke.
        width: f64,
    },
    /// Fills a rectangle with rows of racks.
    Racks(Racks),
    /// Covers the free part of a rectangle of `size` centred `at`.
    AddStation {
        /// No other station may have it.
        name: String,
        /// What happens there.
        kind: StationKind,
        /// Its centre.
        at: Point,
        /// Its width and height.
        size: [f64; 2],
    },
    /// Keeps the station's area and proportions, as far as the walls allow.
    MoveStation {
        /// Which station.
        name: String,
        /// Its new centre.
        to: Point,
    },
    /// Gives a station another name.
    RenameStation {
        /// Which station.
        name: String,
        /// Its new name.
        to: String,
    },
    /// Changes how a station serves the fleet.
    SetService {
        /// Which station.
        name: String,
        /// All of its new values.
        service: Service,
    },
    /// Takes a station away.
    RemoveStation {
        /// Which station.
        name: String,
    },
    /// Replaces every station, generating a kind that is left out. A scenario file spells this as
    /// its `[[station]]` tables.
    #[serde(skip)]
    SetStations(Vec<Placed>),
    /// Adds a level above the others, or names the first. A file spells this as a `[[level]]`.
    #[serde(skip)]
    AddLevel(LevelPlan),
    /// Adds a lift, or replaces the one of its name. A file spells this as a `[[lift]]`.
    #[serde(skip)]
    SetLift(Lift),
    /// Takes a lift away, if there is one of that name.
    RemoveLift {
        /// Which lift.
        name: String,
    },
    /// An edit on a level above the first. A file spells this as the edit's `level` key.
    #[serde(skip)]
    OnLevel {
        /// Which level.
        level: String,
        /// With positions from that level's lower left corner.
        edit: Box<Edit>,
    },
}

/// What an edit makes of the pixels that it covers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Paint {
    /// An obstacle.
    Wall,
    /// Makes walls, unknown space and keep-out zones free.
    Erase,
    /// Floor that may not be entered.
    KeepOut,
    /// Percent of full speed.
    Slow(u8),
    /// Floor that is crossed in one direction.
    OneWay(Lane),
    /// Floor that only robots without a load may cross.
    EmptyOnly,
    /// Removes all zones and lanes, and leaves walls.
    ClearZones,
}

impl Edit {
    /// Adds a station of the usual size, with the next free name.
    pub fn add_station(floor: &Floor, kind: StationKind, at: Point) -> Self {
        Self::AddStation {
            name: floor.unused_station_name(kind),
            kind,
            at,
            size: [floor.station_side(); 2],
        }
    }

    /// Whether it changes the stations and not the floor.
    pub fn is_of_stations(&self) -> bool {
        match self {
            Self::AddStation { .. }
            | Self::MoveStation { .. }
            | Self::RenameStation { .. }
            | Self::SetService { .. }
            | Self::RemoveStation { .. }
            | Self::SetStations(_) => true,
            Self::OnLevel { edit, .. } => edit.is_of_stations(),
            _ => false,
        }
    }

    /// The same edit, tied to the level that it lies on, so that it stays there when a lower one
    /// changes its size.
    pub fn on_its_level(mut self, floor: &Floor) -> Self {
        let first = self
            .measures()
            .0
            .first()
            .map(|point| floor.level_at(**point));
        match first
            .filter(|&level| level > 0 && !matches!(self, Self::SetStations(_) | Self::SetLift(_)))
        {
            Some(level) => {
                let level = &floor.levels()[level];
                let mut moved = self.transformed(1.0, [-level.left, 0.0]);
                let points = moved.measures().0.into_iter();
                points.for_each(|point| point[0] = to_micrometres(point[0]));
                Self::OnLevel {
                    level: level.name.clone(),
                    edit: moved.into(),
                }
            }
            None => self,
        }
    }

    /// The same edit on a floor whose metres are `scale` times these, plus `shift`.
    pub fn transformed(&self, scale: f64, shift: Point) -> Self {
        let mut edit = self.clone();
        let (points, lengths) = edit.measures();
        for point in points {
            *point = [0, 1].map(|axis| point[axis] * scale + shift[axis]);
        }
        lengths.into_iter().for_each(|length| *length *= scale);
        edit
    }

    /// Those in the first level's metres.
    fn measures(&mut self) -> (Vec<&mut Point>, Vec<&mut f64>) {
        match self {
            Self::Rectangle { from, to, .. } => (vec![from, to], vec![]),
            Self::Line { points, width, .. } => (points.iter_mut().collect(), vec![width]),
            Self::Racks(racks) => (
                vec![&mut racks.from, &mut racks.to],
                vec![&mut racks.depth, &mut racks.aisle, &mut racks.length],
            ),
            Self::AddStation { at, size, .. } => (vec![at], size.iter_mut().collect()),
            Self::MoveStation { to, .. } => (vec![to], vec![]),
            Self::SetStations(stations) => {
                let own = stations
                    .iter_mut()
                    .filter(|station| station.level.is_none());
                (
                    own.flat_map(|station| &mut station.area)
                        .flatten()
                        .collect(),
                    vec![],
                )
            }
            Self::SetLift(Lift {
                level: None, area, ..
            }) => (area.iter_mut().flatten().collect(), vec![]),
            Self::RenameStation { .. }
            | Self::SetService { .. }
            | Self::RemoveStation { .. }
            | Self::AddLevel(_)
            | Self::SetLift(_)
            | Self::RemoveLift { .. }
            | Self::OnLevel { .. } => (vec![], vec![]),
        }
    }

    /// Fails if its values make no sense on any floor.
    pub fn check(&self) -> Result<()> {
        let mut edit = self.clone();
        let others = match self {
            Self::OnLevel { edit, .. } => return edit.check(),
            Self::AddLevel(level) => vec![level.shift],
            Self::SetLift(lift) => lift
                .check()
                .map(|()| lift.area.iter().flatten().copied().collect())?,
            Self::SetStations(all) => all.iter().flat_map(|it| it.area.concat()).collect(),
            _ => Vec::new(),
        };
        let (points, lengths) = edit.measures();
        for value in points
            .into_iter()
            .map(|point| *point)
            .chain(others)
            .flatten()
        {
            ensure!(value.abs() <= MAX_LENGTH, "{value} m is not on any floor");
        }
        for &mut length in lengths {
            ensure!(
                length > 0.0 && length <= MAX_LENGTH,
                "a size must be above 0 and at most {MAX_LENGTH} m, not {length}"
            );
        }
        Ok(())
    }
}

pub(crate) fn check_name(of: &str, name: &str) -> Result<()> {
    ensure!(
        !name.trim().is_empty() && name.chars().count() <= MAX_NAME_CHARS,
        "a {of}'s name takes 1 to {MAX_NAME_CHARS} characters"
    );
    Ok(())
}

/// Rounds a length in metres, which keeps files readable.
fn to_micrometres(metres: f64) -> f64 {
    (metres * 1e6).round() / 1e6
}
