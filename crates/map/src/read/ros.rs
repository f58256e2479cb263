//! The YAML half of a ROS map, and what it makes of each grey, as nav2's map server has it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value as Yaml;
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};
use swarmfloor_base::files::{MIB, read_text};
use swarmfloor_base::params::Value;

use crate::settings::RESOLUTION;

/// A cell of a ROS occupancy grid: 0 is free, 100 occupied, and between them partial.
pub(crate) type Occupancy = u8;
pub(crate) const FREE: Occupancy = 0;
pub(crate) const OCCUPIED: Occupancy = 100;
pub(crate) const UNKNOWN: Occupancy = 255;
/// The grey in which ROS saves unknown space.
pub(crate) const UNKNOWN_GREY: u8 = 205;

#[derive(Clone, Debug)]
pub struct Header {
    image: String,
    pub resolution: f64,
    pub origin: [f64; 3],
    pub(crate) has_no_yaw: bool,
    negate: bool,
    occupied_thresh: f32,
    pub(crate) free_thresh: f32,
    mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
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
        // nav2 reads the first document, and the first of a repeated key.
        let options = serde_saphyr::options! {
            duplicate_keys: DuplicateKeyPolicy::FirstWins,
            non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        };
        let document = serde_saphyr::read_with_options(&mut text.as_bytes(), options)
            .next()
            .transpose();
        let document = document.map_err(|error| anyhow!("{}", error.without_snippet()))?;
        let Some(Yaml::Object(keys)) = document else {
            bail!("it has no lines such as `image: map.pgm`");
        };
        let keys = Keys(keys);
        let Some([x, y, yaw]) = keys.required("origin")?.as_array().map(Vec::as_slice) else {
            bail!("origin must be three numbers: [x, y, yaw]");
        };
        // map_saver writes this for a map whose orientation was never set.
        let has_no_yaw = word(yaw)
            .trim_start_matches(['-', '+', '.'])
            .eq_ignore_ascii_case("nan");
        let yaw = if has_no_yaw {
            0.0
        } else {
            number("origin", yaw)?
        };
        let origin = [number("origin", x)?, number("origin", y)?, yaw];
        let header = Self {
            image: word(keys.required("image")?),
            resolution: keys.number("resolution")?,
            origin,
            has_no_yaw,
            negate: match keys.lower_case("negate").as_deref() {
                None | Some("0" | "false" | "no" | "off") => false,
                Some("1" | "true" | "yes" | "on") => true,
                Some(other) => bail!("negate must be 0 or 1, not {other:?}"),
            },
            occupied_thresh: keys.number("occupied_thresh")? as f32,
            free_thresh: keys.number("free_thresh")? as f32,
            mode: match keys.lower_case("mode").as_deref() {
                None | Some("trinary") => Mode::Trinary,
                Some("scale") => Mode::Scale,
                Some("raw") => Mode::Raw,
                Some(other) => bail!("mode must be trinary, scale or raw, not {other:?}"),
            },
        };
        ensure!(!header.image.is_empty(), "image is empty");
        ensure!(header.resolution > 0.0, "resolution must be above 0");
        RESOLUTION.check(Value::Number(header.resolution))?;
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
    pub(crate) fn image_path(&self, yaml: &Path) -> PathBuf {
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
    pub(crate) fn dark_is_wall(&self) -> bool {
        !self.negate && self.mode != Mode::Raw
    }
}

/// The keys of a map, in any letter case. Those that other tools add are ignored.
pub(super) struct Keys(pub(super) serde_json::Map<String, Yaml>);

impl Keys {
    pub(super) fn get(&self, name: &str) -> Option<&Yaml> {
        let found = self
            .0
            .iter()
            .find(|(key, _)| key.trim().eq_ignore_ascii_case(name));
        found
            .map(|(_, value)| value)
            .filter(|value| !value.is_null())
    }

    pub(super) fn required(&self, name: &str) -> Result<&Yaml> {
        self.get(name)
            .with_context(|| format!("it gives no {name}"))
    }

    fn number(&self, name: &str) -> Result<f64> {
        number(name, self.required(name)?)
    }

    pub(super) fn lower_case(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| word(value).to_lowercase())
    }
}

/// A value as text; ROS takes a number in quotes as a number.
pub(super) fn word(value: &Yaml) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}

pub(super) fn number(name: &str, value: &Yaml) -> Result<f64> {
    let text = word(value);
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.with_context(|| format!("{name} has {text:?}, which is not a number like 0.05"))
}
