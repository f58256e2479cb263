//! The plans in `maps/`, embedded in the program.

use anyhow::Result;

use super::{Floor, Source};
use crate::params::Params;
use crate::progress::Progress;

#[derive(Debug, PartialEq)]
pub struct BuiltIn {
    pub name: &'static str,
    pub title: &'static str,
    pub bytes: &'static [u8],
}

macro_rules! built_in {
    ($name:literal, $title:literal) => {
        BuiltIn {
            name: $name,
            title: $title,
            bytes: include_bytes!(concat!("../../maps/", $name, ".png")),
        }
    };
}

/// The first is the default.
pub const BUILT_IN: &[BuiltIn] = &[
    built_in!("warehouse", "Warehouse"),
    built_in!("sortation", "Sortation floor"),
    built_in!("two-halls", "Two halls"),
    built_in!("cross-dock", "Cross-dock"),
];

impl BuiltIn {
    pub fn source(&self, progress: &Progress) -> Result<Source> {
        Source::from_image_bytes(self.name, self.bytes, progress)
    }

    pub fn load(&self, params: &Params, progress: &Progress) -> Result<Floor> {
        self.source(progress)?.floor(params, progress)
    }
}
