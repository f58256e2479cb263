//! What a fleet is made of and has to do, beyond its floor and its parameters.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use swarmfloor_base::params::Params;
use swarmfloor_map::Floor;
use swarmfloor_map::roadmap::Body;
use swarmfloor_map::settings::ROBOT_WIDTH;
use swarmfloor_orders::OrderList;

use crate::params::{CLOSURE_DELAY, CLOSURES, ORDER_RATE, ROBOT};
use crate::robots::{PRESETS, RobotType, check_types};

/// The most closures in a scenario.
pub const MAX_CLOSURES: usize = 1000;
/// The most hours in a profile: five weeks.
pub const MAX_PROFILE_HOURS: usize = 35 * 24;

/// A scenario's robots, demand and events.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operations {
    /// With none, the parameters describe one type.
    pub robots: Vec<RobotType>,
    /// With None, orders are generated or never run out.
    pub orders: Option<Arc<OrderList>>,
    /// How generated orders are shared among the hours of a cycle; evenly if it is empty.
    pub profile: Vec<f64>,
    /// In any order.
    pub closures: Vec<Closure>,
}

/// A scenario's `[[closure]]`: an area that robots cannot enter for a while, or a station that
/// serves none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Closure {
    /// Opposite corners of rectangles, in metres from the lower left corner of its level.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub area: Vec<[[f64; 2]; 2]>,
    /// The area's; by default the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// A station's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub station: Option<String>,
    /// In seconds from the start of the run.
    pub from: f64,
    /// With None it lasts to the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<f64>,
}

impl Closure {
    /// Whether it is in force some seconds into a run.
    pub fn is_on(&self, params: &Params, seconds: f64) -> bool {
        params.flag(&CLOSURES)
            && (self.from..self.to.unwrap_or(f64::INFINITY))
                .contains(&(seconds - params.number(&CLOSURE_DELAY)))
    }

    /// Its area in floor metres, cut to its level.
    pub fn area_on(&self, floor: &Floor) -> Result<Vec<[[f64; 2]; 2]>> {
        let index = floor.level_or_first(self.level.as_deref())?;
        let [[left, _], [right, _]] = floor.level_bounds(&floor.levels()[index]);
        let corner = |[x, y]: [f64; 2]| [(left + x).clamp(left, right), y];
        Ok(self
            .area
            .iter()
            .map(|corners| corners.map(corner))
            .collect())
    }

    /// Fails if it could close nothing.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.area.is_empty() != self.station.is_none(),
            "a closure takes either an area or a station"
        );
        ensure!(
            self.level.is_none() || self.station.is_none(),
            "a closure of a station takes no level"
        );
        ensure!(
            self.area
                .as_flattened()
                .as_flattened()
                .iter()
                .all(|at| at.is_finite()),
            "a closure's area is not on any floor"
        );
        ensure!(
            self.from >= 0.0 && self.from.is_finite(),
            "a closure cannot begin at {} s",
            self.from
        );
        let to = self.to.unwrap_or(f64::INFINITY);
        ensure!(
            to > self.from,
            "a closure must end after it begins, not from {} to {to} s",
            self.from
        );
        Ok(())
    }
}

impl Operations {
    /// Fails if a value makes no sense on any floor.
    pub fn check(&self) -> Result<()> {
        check_types(&self.robots)?;
        ensure!(
            self.closures.len() <= MAX_CLOSURES,
            "there are more than the limit of {MAX_CLOSURES} closures"
        );
        self.closures.iter().try_for_each(Closure::check)?;
        ensure!(
            self.profile.len() <= MAX_PROFILE_HOURS,
            "a profile has at most {MAX_PROFILE_HOURS} hours"
        );
        ensure!(
            self.profile.iter().all(|share| (0.0..=1e9).contains(share))
                && (self.profile.is_empty() || self.profile.iter().any(|&share| share >= 1e-9)),
            "a profile's hours take numbers from 0 to 1e9, and one must be above 0"
        );
        Ok(())
    }

    /// Its own, or else the preset that the `robot` parameter names.
    pub fn types(&self, params: &Params) -> Vec<RobotType> {
        let preset = PRESETS
            .iter()
            .find(|preset| preset.name == params.choice(&ROBOT));
        match preset.filter(|_| self.robots.is_empty()) {
            Some(preset) => vec![preset.robot()],
            None => self.robots.clone(),
        }
    }

    /// An outline that holds every type that the fleet has.
    pub fn body(&self, params: &Params) -> Body {
        let types = self.types(params);
        let bodies = types
            .iter()
            .filter(|robot| robot.count != Some(0))
            .map(RobotType::body);
        bodies
            .reduce(Body::union)
            .unwrap_or(Body::disc(params.number(&ROBOT_WIDTH)))
    }

    /// Whether orders arrive in time, so that robots can run out of them.
    pub fn has_orders(&self, params: &Params) -> bool {
        self.orders.is_some() || params.number(&ORDER_RATE) > 0.0
    }
}
