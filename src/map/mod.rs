//! Floor plans: the floor model, its readers and the edits made to it.

mod floor;
pub mod raster;

pub use floor::{Cell, FULL_SPEED, Floor, Lane, Station, StationKind};
