//! Floor plans: the floor model, its readers and the edits made to it.

pub mod building;
mod built_in;
mod clean;
mod decoration;
pub mod edit;
pub mod export;
mod floor;
mod import;
pub mod mapf;
pub mod masks;
mod outside;
mod plausibility;
mod provenance;
pub mod raster;
mod read;
pub mod roadmap;
mod service;
pub mod settings;
pub mod stations;
pub mod survey;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
pub use built_in::{BUILT_IN, BuiltIn};
pub use edit::Edit;
pub use floor::{Cell, FULL_SPEED, Floor, Lane, Station, StationKind, to_world};
pub use import::{Counts, Crop, Imported};
pub use provenance::Provenance;
pub use read::{
    Drawing, EXTENSIONS, Greys, Layer, Plan, Vector, extension, files_of, is_building, is_ros_map,
};
pub use service::{Service, Spread};
pub use settings::PARAMS;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

impl Plan {
    /// Decodes a plan that the program holds.
    pub fn built_in(plan: &BuiltIn, progress: &Progress) -> Result<Self> {
        Self::from_image_bytes(plan.name, plan.bytes, progress)
    }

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
