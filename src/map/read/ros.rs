//! The YAML half of a ROS map, and what it makes of each grey, as nav2's map server has it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Deserializer, de};

use crate::files::{MIB, read_text};
use crate::map::settings::RESOLUTION;
use crate::params::Value;

/// A cell of a ROS occupancy grid: 0 is free, 100 occupied, and between them partial.
pub type Occupancy = u8;
pub const FREE: Occupancy = 0;
pub const OCCUPIED: Occupancy = 100;
pub const UNKNOWN: Occupancy = 255;
/// The grey in which ROS saves unknown space.
pub const UNKNOWN_GREY: u8 = 205;

#[derive(Clone, Debug, Deserialize)]
pub struct Header {
    image: String,
    pub resolution: f64,
    pub origin: [f64; 3],
    #[serde(default, deserialize_with = "flag")]
    negate: bool,
    occupied_thresh: f32,
    pub free_thresh: f32,
    #[serde(default, deserialize_with = "mode")]
    mode: Mode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Mode {
    #[default]
    Trinary,
    Scale,
    Raw,
}

impl Header {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path, MIB)?)
            .with_context(|| format!("{} is not a valid ROS map", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let header: Self =
            serde_saphyr::from_str(text).map_err(|error| anyhow!("{}", error.without_snippet()))?;
        ensure!(!header.image.trim().is_empty(), "image is empty");
        ensure!(header.resolution > 0.0, "resolution must be above 0");
        RESOLUTION.check(Value::Number(header.resolution))?;
        ensure!(
            header.origin.iter().all(|value| value.is_finite()),
            "origin must be three finite numbers"
        );
        let (free, occupied) = (header.free_thresh, header.occupied_thresh);
        if header.mode != Mode::Raw && !(0.0 <= free && free <= occupied && occupied <= 1.0) {
            bail!(
                "free_thresh ({free}) and occupied_thresh ({occupied}) must be from 0 to 1, and \
                 in that order"
            );
        }
        Ok(header)
    }

    /// Where the image is. A map saved on a robot often names a folder that only the robot has,
    /// so an image that is not there is looked for beside the YAML file.
    pub fn image_path(&self, yaml: &Path) -> PathBuf {
        let named = yaml.with_file_name(&self.image);
        let name = self.image.rsplit(['/', '\\']).next().unwrap_or_default();
        let beside = yaml.with_file_name(name);
        if !named.exists() && beside.is_file() {
            beside
        } else {
            named
        }
    }

    pub fn occupancy(&self, grey: u8) -> Occupancy {
        if self.mode == Mode::Raw {
            return if grey <= OCCUPIED { grey } else { UNKNOWN };
        }
        let lightness = f32::from(grey) / 255.0;
        let occupancy = if self.negate {
            lightness
        } else {
            1.0 - lightness
        };
        if occupancy >= self.occupied_thresh {
            OCCUPIED
        } else if occupancy <= self.free_thresh {
            FREE
        } else if self.mode == Mode::Scale {
            let span = self.occupied_thresh - self.free_thresh;
            ((occupancy - self.free_thresh) / span * 100.0).round() as Occupancy
        } else {
            UNKNOWN
        }
    }

    /// Whether a pixel's darkness, rather than its lightness, means that it is occupied.
    pub fn dark_is_wall(&self) -> bool {
        !self.negate && self.mode != Mode::Raw
    }
}

fn flag<'de, D: Deserializer<'de>>(yaml: D) -> Result<bool, D::Error> {
    match String::deserialize(yaml)?.to_lowercase().as_str() {
        "0" | "false" | "no" | "off" => Ok(false),
        "1" | "true" | "yes" | "on" => Ok(true),
        other => Err(de::Error::custom(format!(
            "negate must be 0 or 1, not {other:?}"
        ))),
    }
}

fn mode<'de, D: Deserializer<'de>>(yaml: D) -> Result<Mode, D::Error> {
    match String::deserialize(yaml)?.to_lowercase().as_str() {
        "trinary" => Ok(Mode::Trinary),
        "scale" => Ok(Mode::Scale),
        "raw" => Ok(Mode::Raw),
        other => Err(de::Error::custom(format!(
            "mode must be trinary, scale or raw, not {other:?}"
        ))),
    }
}
