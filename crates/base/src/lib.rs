//! What every other crate needs: files, parameters, progress, random numbers and free memory.

pub mod cache;
pub mod duration;
pub mod files;
pub mod guard;
pub mod host_room;
pub mod params;
pub mod progress;
pub mod random;
