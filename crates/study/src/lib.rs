//! Capacity studies: the fleet run over sizes, seeds and settings, and what the runs say.
//!
//! A `Design` says what to run. A `Sweep` runs it into a `Folder`, a file for each `Outcome`.
//! `Answers` are worked out from the folder alone, so any machine can write the report.

mod answers;
mod design;
mod facts;
mod folder;
mod ground;
mod jams;
mod manifest;
mod order_figures;
mod outcome;
mod page;
mod question;
mod runner;
mod statistics;
mod sweep;
mod table;
#[cfg(test)]
mod tests;
pub mod wording;

pub use answers::{Answers, Curve, Point};
pub use design::{Design, Length, Shard, Sizes, Varied};
pub use folder::Folder;
pub use jams::Hotspots;
pub use manifest::{Manifest, RunKey, hash_of as site_hash};
pub use outcome::Outcome;
pub use question::Question;
pub use statistics::Estimate;
pub use sweep::Sweep;
