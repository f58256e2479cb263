//! How a station serves robots.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// In seconds: a day.
const MAX_SERVICE_TIME: f64 = 86_400.0;
const MAX_WEIGHT: f64 = 1e9;

/// What is left out follows from the station's size and the scene's parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    /// The robots that it serves at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<u32>,
    /// The mean, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// How that time varies.
    #[serde(default)]
    pub spread: Spread,
    /// Its share of generated orders, against 1 for other stations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
}

/// The distribution of a service time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spread {
    /// Always the mean.
    #[default]
    Fixed,
    /// With a standard deviation equal to the mean.
    Exponential,
    /// With this standard deviation, in seconds.
    Lognormal(f64),
}

impl Service {
    /// Fails if a value makes no sense.
    pub fn check(&self) -> Result<()> {
        ensure!(self.capacity != Some(0), "a capacity must be at least 1");
        let deviation = match self.spread {
            Spread::Lognormal(deviation) => Some(deviation),
            Spread::Fixed | Spread::Exponential => None,
        };
        for seconds in self.time.into_iter().chain(deviation) {
            ensure!(
                (0.0..=MAX_SERVICE_TIME).contains(&seconds),
                "a service time must be from 0 to {MAX_SERVICE_TIME} s, not {seconds}"
            );
        }
        let weight = self.weight.unwrap_or(1.0);
        ensure!(
            (0.0..=MAX_WEIGHT).contains(&weight),
            "a weight must be from 0 to {MAX_WEIGHT}, not {weight}"
        );
        Ok(())
    }
}
