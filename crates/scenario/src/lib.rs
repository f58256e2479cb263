//! Scenarios: a whole setup in one TOML file, and the window's memory of such files.

mod building;
mod export;
mod floors;
mod history;
mod location;
pub mod memory;
pub mod preview;
mod read;
mod recording;
#[cfg(test)]
mod tests;
mod work;
mod write;

use std::path::Path;

pub use export::export;
pub use floors::Floors;
pub use history::{Change, History, Layout};
pub use read::open;
pub use recording::{check_recording_name, save_recording};
pub use write::save;

/// The format that this release writes, and the newest that it reads.
const VERSION: i64 = 1;
const MAX_BYTES: u64 = 16 * swarmfloor_base::files::MIB;
/// A floor with more is saved with the edits of its stations, not with a list of them.
const MAX_STATIONS: usize = 1000;

/// By its extension.
pub fn is_scenario(path: &Path) -> bool {
    swarmfloor_map::extension(path) == "toml"
}
