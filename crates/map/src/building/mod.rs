//! Buildings of several levels. One floor holds them all, side by side along its lower edge, with
//! unknown space between them, so only a lift leads from one to another.

mod added;
mod lifts;
mod tiling;

use std::borrow::Cow;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use swarmfloor_base::params::Params;

use crate::edit::Point;
use crate::settings::LEVEL;
use crate::{Floor, to_world};
pub use added::LevelPlan;
pub use lifts::Lift;

/// The most levels of a building.
pub const MAX_LEVELS: usize = 64;
/// Of a plan that gives its one level no name.
const UNNAMED: &str = "1";

/// One level's part of a floor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// Unique in its building.
    pub name: String,
    /// Its first column.
    pub column: u32,
    /// In pixels.
    pub size: [u32; 2],
    /// Its left edge, in floor metres.
    pub left: f64,
    /// Its lower left corner in the ROS map frame, which all levels share: x, y and yaw.
    pub origin: [f64; 3],
}

impl Level {
    /// The level under a point in floor metres, or else the one to its left.
    pub fn index_at(levels: &[Self], [x, _]: Point) -> usize {
        levels.partition_point(|level| level.left <= x).max(1) - 1
    }

    /// Floor metres on it to the ROS map frame.
    pub fn to_world(&self, [x, y]: Point) -> Point {
        to_world(self.origin, [x - self.left, y])
    }

    /// The ROS map frame to floor metres on it.
    pub fn from_world(&self, point: Point) -> Point {
        let [x, y] = crate::floor::from_world(self.origin, point);
        [x + self.left, y]
    }
}

impl Floor {
    /// From the lowest up; never empty.
    pub fn levels(&self) -> Cow<'_, [Level]> {
        match self.named_levels.is_empty() {
            false => Cow::Borrowed(&self.named_levels),
            true => Cow::Owned(vec![Level {
                name: UNNAMED.to_owned(),
                column: 0,
                size: [self.width, self.height],
                left: 0.0,
                origin: self.origin,
            }]),
        }
    }

    /// Whether it has more than one.
    pub fn has_levels(&self) -> bool {
        self.named_levels.len() > 1
    }

    /// The index of the level under a point in floor metres.
    pub fn level_at(&self, point: Point) -> usize {
        Level::index_at(&self.named_levels, point)
    }

    /// The index of the level that a pixel is on.
    pub fn level_of(&self, pixel: u32) -> usize {
        self.level_at(self.pixel_centre(pixel))
    }

    /// A level's index, by its name in any letter case.
    pub fn level_named(&self, name: &str) -> Result<usize> {
        let levels = self.levels();
        let names = levels.iter().map(|level| level.name.as_str());
        let key = |name: &str| name.trim().to_lowercase();
        let found = names.clone().position(|known| key(known) == key(name));
        found.with_context(|| {
            let names: Vec<_> = names.collect();
            format!(
                "there is no level named {name:?}; the levels are {}",
                names.join(", ")
            )
        })
    }

    /// The same for what may leave its level out, and is then on the first.
    pub fn level_or_first(&self, name: Option<&str>) -> Result<usize> {
        name.map_or(Ok(0), |name| self.level_named(name))
    }

    /// The level that the `level` setting names; None for all of them side by side.
    pub fn chosen_level(&self, params: &Params) -> Result<Option<usize>> {
        let name = params.names(&LEVEL);
        match (self.level_named(name), name.to_lowercase().as_str()) {
            (Err(_), "auto") => Ok(Some(0)),
            (Err(_), "all") => Ok(None),
            (found, _) => found.map(Some),
        }
    }

    /// A level's lower left and upper right corners, in floor metres.
    pub fn level_bounds(&self, level: &Level) -> [Point; 2] {
        let [width, height] = level.size.map(|pixels| f64::from(pixels) * self.resolution);
        [[level.left, 0.0], [level.left + width, height]]
    }
}
