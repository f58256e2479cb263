//! Floor plans: the floor model, its readers and the edits made to it.

mod built_in;
mod clean;
pub mod edit;
pub mod export;
mod floor;
mod import;
pub mod masks;
mod outside;
pub mod raster;
mod read;
pub mod settings;
pub mod stations;
pub mod survey;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};

use crate::params::Params;
use crate::progress::Progress;
pub use built_in::BUILT_IN;
pub use edit::Edit;
pub use floor::{Cell, FULL_SPEED, Floor, Lane, Station, StationKind};
pub use import::{Counts, Imported, Window};
pub use read::{Greys, Source, extension, files_of, is_ros_map};
pub use settings::PARAMS;

impl Source {
    /// The floor under these settings, with at least one station of each kind.
    pub fn floor(&self, params: &Params, progress: &Progress) -> Result<Floor> {
        let floor = self.import(params, progress)?.floor;
        for kind in StationKind::ALL {
            ensure!(
                floor.has_station(kind),
                "{} has no free floor for a {}. If its walls are light on dark, set invert=true",
                self.path.display(),
                kind.label()
            );
        }
        Ok(floor)
    }
}
