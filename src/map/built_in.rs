//! The plans in `maps/`, embedded in the program.

use anyhow::Result;

use super::Source;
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

    #[cfg(test)]
    pub fn load(
        &self,
        params: &crate::params::Params,
        progress: &Progress,
    ) -> Result<super::Floor> {
        self.source(progress)?.floor(params, progress)
    }
}
