//! Making a list of edits again, on the floor that they were made on or on a changed one.

use anyhow::{Context, Result};
use swarmfloor_base::progress::Progress;

use super::Edit;
use crate::Floor;

impl Floor {
    /// Fails at the first edit that does not fit.
    pub fn replayed(mut self, edits: &[Edit], progress: &Progress) -> Result<Self> {
        if edits.is_empty() {
            return Ok(self);
        }
        progress.stage("Applying edits")?;
        let mut number = 0;
        for (done, edit) in (0..).zip(edits) {
            progress.advance(done, edits.len() as u64)?;
            self.drop_replaced_stations(edits, done as usize);
            self = match edit {
                Edit::SetStations(_) | Edit::AddLevel(_) | Edit::SetLift(_) => {
                    self.into_edited(edit, progress)
                }
                _ => {
                    number += 1;
                    (self.into_edited(edit, progress)).with_context(|| format!("edit {number}"))
                }
            }?;
        }
        self.check_lifts()?;
        self.provenance
            .warnings
            .iter()
            .for_each(|warning| progress.warn(warning));
        Ok(self)
    }

    /// Makes the edits that still fit, without the stations that now lie in walls, and lists them.
    pub fn fitted(mut self, edits: Vec<Edit>, progress: &Progress) -> Result<(Self, Vec<Edit>)> {
        let (total, mut kept) = (edits.len() as u64, Vec::new());
        for (done, mut edit) in (0..).zip(edits.iter().cloned()) {
            progress.advance(done, total)?;
            self.drop_replaced_stations(&edits, done as usize);
            if let Edit::SetStations(stations) = &mut edit {
                stations.retain(|station| station.free_pixels(&self).next().is_some());
            }
            if let Ok(edited) = self.edited(&edit) {
                self = edited;
                kept.push(edit);
            }
        }
        Ok((self, kept))
    }

    /// Stations that a later edit replaces must not stand in the way of a wall before it.
    fn drop_replaced_stations(&mut self, edits: &[Edit], done: usize) {
        let has_new_ones = done == 0 || matches!(edits[done - 1], Edit::AddLevel(_));
        if has_new_ones
            && let Some(Edit::SetStations(_)) =
                edits[done..].iter().find(|edit| edit.is_of_stations())
        {
            self.stations.drain(..self.own_stations().len());
        }
    }
}
