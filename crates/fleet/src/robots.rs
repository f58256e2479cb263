//! Types of robot: their outlines, what they can do, and how many of each a fleet has.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use swarmfloor_map::roadmap::Body;

/// The most types in one fleet.
pub const MAX_TYPES: usize = 8;
const MAX_NAME_CHARS: usize = 40;

/// A scenario's `[[robot]]`. Lengths are metres and times are seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RobotType {
    /// Unique in its fleet.
    pub name: String,
    /// Its share of the fleet, against the other types' counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// Across its direction of travel.
    pub width: f64,
    /// Along it.
    pub length: f64,
    /// At most, without a load.
    pub speed: f64,
    /// By default the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loaded_speed: Option<f64>,
    /// And braking.
    pub acceleration: f64,
    /// In degrees a second, on the spot.
    pub turn_rate: f64,
    /// From full to empty while it works. With None it has no battery.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_time: Option<f64>,
    /// From empty to full.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub charge_time: Option<f64>,
    /// The percent at which it goes to charge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub charge_at: Option<f64>,
    /// The percent at which it leaves the charger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub charge_to: Option<f64>,
}

/// A class of robot, with figures that are typical of its makers' data sheets.
pub struct Preset {
    /// The value of the `robot` parameter.
    pub name: &'static str,
    /// As the window lists it.
    pub title: &'static str,
    /// Width and length.
    size: [f64; 2],
    /// Empty and loaded.
    speeds: [f64; 2],
    acceleration: f64,
    turn_rate: f64,
    /// Its run time and its charge time, for when it is given a battery.
    pub battery: [f64; 2],
}

/// In order of size.
pub const PRESETS: [Preset; 3] = [
    Preset {
        name: "tote",
        title: "Tote AMR",
        size: [0.55, 0.75],
        speeds: [2.0, 1.5],
        acceleration: 0.75,
        turn_rate: 72.0,
        battery: [27_000.0, 1350.0],
    },
    Preset {
        name: "shelf",
        title: "Shelf carrier",
        size: [0.7, 0.95],
        speeds: [2.0, 1.6],
        acceleration: 1.0,
        turn_rate: 144.0,
        battery: [21_600.0, 1800.0],
    },
    Preset {
        name: "pallet",
        title: "Pallet mover",
        size: [0.82, 1.94],
        speeds: [1.5, 1.2],
        acceleration: 0.3,
        turn_rate: 35.0,
        battery: [34_500.0, 2900.0],
    },
];

impl Preset {
    /// Without a battery.
    pub fn robot(&self) -> RobotType {
        RobotType {
            name: self.name.to_owned(),
            count: None,
            width: self.size[0],
            length: self.size[1],
            speed: self.speeds[0],
            loaded_speed: Some(self.speeds[1]),
            acceleration: self.acceleration,
            turn_rate: self.turn_rate,
            run_time: None,
            charge_time: None,
            charge_at: None,
            charge_to: None,
        }
    }
}

impl RobotType {
    /// Where `charge_at` and `charge_to` are left out.
    pub const CHARGE_BETWEEN: [f64; 2] = [20.0, 100.0];

    /// The percents at which it goes to a charger and leaves it.
    pub fn charge_between(&self) -> [f64; 2] {
        [
            self.charge_at.unwrap_or(Self::CHARGE_BETWEEN[0]),
            self.charge_to.unwrap_or(Self::CHARGE_BETWEEN[1]),
        ]
    }

    /// Fails if no robot could be like this.
    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.name.trim().is_empty() && self.name.chars().count() <= MAX_NAME_CHARS,
            "a robot's name takes 1 to {MAX_NAME_CHARS} characters"
        );
        self.check_figures()
            .with_context(|| format!("robot {:?}", self.name))
    }

    fn check_figures(&self) -> Result<()> {
        let figures = [
            ("width", Some(self.width), 0.05..=10.0, "m"),
            ("length", Some(self.length), 0.05..=20.0, "m"),
            ("speed", Some(self.speed), 0.05..=20.0, "m/s"),
            ("loaded_speed", self.loaded_speed, 0.05..=20.0, "m/s"),
            (
                "acceleration",
                Some(self.acceleration),
                0.01..=10_000.0,
                "m/s²",
            ),
            (
                "turn_rate",
                Some(self.turn_rate),
                1.0..=1e6,
                "degrees a second",
            ),
            ("run_time", self.run_time, 1.0..=1e9, "s"),
            ("charge_time", self.charge_time, 1.0..=1e9, "s"),
            ("charge_at", self.charge_at, 0.0..=100.0, "percent"),
            ("charge_to", self.charge_to, 1.0..=100.0, "percent"),
        ];
        for (name, value, range, unit) in figures {
            if let Some(value) = value {
                ensure!(
                    range.contains(&value),
                    "{name} must be from {} to {} {unit}, not {value}",
                    range.start(),
                    range.end()
                );
            }
        }
        let has_battery_figures = [self.charge_time, self.charge_at, self.charge_to] != [None; 3];
        ensure!(
            self.run_time.is_some() || !has_battery_figures,
            "it has no run_time, so it has no battery to charge"
        );
        ensure!(
            self.run_time.is_none() || self.charge_time.is_some(),
            "a battery needs a charge_time too"
        );
        let [low, high] = self.charge_between();
        ensure!(
            low < high,
            "charge_at, {low}, must be below charge_to, {high}"
        );
        Ok(())
    }

    /// Its outline.
    pub fn body(&self) -> Body {
        Body::rectangle(self.width, self.length)
    }
}

/// Fails unless these can make up one fleet.
pub fn check_types(types: &[RobotType]) -> Result<()> {
    ensure!(
        types.len() <= MAX_TYPES,
        "a fleet has at most {MAX_TYPES} types of robot, not {}",
        types.len()
    );
    for (index, robot) in types.iter().enumerate() {
        robot.check()?;
        ensure!(
            types[..index].iter().all(|other| other.name != robot.name),
            "there are two types of robot named {:?}",
            robot.name
        );
    }
    ensure!(
        types.is_empty() || types.iter().any(|robot| robot.count != Some(0)),
        "every type of robot has a count of 0"
    );
    Ok(())
}

/// The size of the fleet that the types' counts add up to, if they all have one.
pub fn total_count(types: &[RobotType]) -> Option<u32> {
    let total = types.iter().try_fold(0u32, |total, robot| {
        Some(total.saturating_add(robot.count?))
    });
    total.filter(|&total| total > 0)
}

/// The type of each robot in turn, by the method of Sainte-Laguë. So a larger fleet begins with a
/// smaller one, and a multiple of the counts has exactly their shares.
pub fn types_in_turn(types: &[RobotType]) -> impl Iterator<Item = usize> + use<> {
    let shares: Vec<u64> = types
        .iter()
        .map(|robot| robot.count.unwrap_or(1).into())
        .collect();
    let mut given = vec![0u64; shares.len()];
    std::iter::repeat_with(move || {
        let is_before =
            |a: usize, b: usize| shares[a] * (2 * given[b] + 1) > shares[b] * (2 * given[a] + 1);
        let next = (1..shares.len()).fold(
            0,
            |best, other| if is_before(other, best) { other } else { best },
        );
        if let Some(given) = given.get_mut(next) {
            *given += 1;
        }
        next
    })
}
