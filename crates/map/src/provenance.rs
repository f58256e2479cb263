//! What reading a plan doubted or made up, kept with its floor to be said wherever that is used.

use std::ops::Range;
use std::sync::Arc;

use swarmfloor_base::params::Params;

use super::{Cell, Drawing, Floor, Station};

/// How a floor came about. Two floors are equal however they did.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// It was read from a plan, not generated.
    pub is_imported: bool,
    /// Its plan is an Open-RMF building, which has no picture to adjust.
    pub is_building: bool,
    /// What reading it warned of.
    pub warnings: Vec<String>,
    /// What its CAD drawing or PDF holds.
    pub drawing: Option<Drawing>,
    /// The degrees by which its plan was turned anticlockwise.
    pub rotation: f64,
    /// Its plan's extension, and the settings that it was read with.
    pub(crate) format: String,
    pub(crate) import: Params,
    pub(crate) generated: Vec<Station>,
    /// The pixels that were blocked because they seemed to be outside the building.
    pub(crate) outside: Arc<[Range<u32>]>,
}

impl PartialEq for Provenance {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Floor {
    /// Whether the program chose this station's place. That outlasts saving, but not moving it.
    pub fn is_generated(&self, station: &Station) -> bool {
        let is_part_of = |known: &Station| {
            let has = |pixel: &u32| known.pixels.binary_search(pixel).is_ok();
            // The window asks in every frame, and most stations are just as they were made.
            known.kind == station.kind
                && (known.pixels == station.pixels || station.pixels.iter().all(has))
        };
        self.provenance.generated.iter().any(is_part_of)
    }

    /// The names of the stations whose place the program chose.
    pub fn generated_stations(&self) -> Vec<&str> {
        let generated = self
            .stations
            .iter()
            .filter(|station| self.is_generated(station));
        generated.map(|station| station.name.as_str()).collect()
    }

    /// A sentence on those, if there are any.
    pub fn generated_note(&self) -> Option<String> {
        let (generated, all) = (self.generated_stations().len(), self.own_stations().len());
        let which = if generated == all {
            format!("all {all}")
        } else {
            format!("{generated} of the {all}")
        };
        (generated > 0).then(|| {
            format!(
                "{which} stations were generated, not read from the plan; results depend on \
             where they stand"
            )
        })
    }

    /// Makes the outside floor again. Returns whether any had been blocked.
    pub(crate) fn reopen_outside(&mut self) -> bool {
        let runs = std::mem::take(&mut self.provenance.outside);
        for pixel in runs.iter().cloned().flatten() {
            if self.cells[pixel as usize] == Cell::Unknown {
                self.cells[pixel as usize] = Cell::Free;
            }
        }
        !runs.is_empty()
    }
}
