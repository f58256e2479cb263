//! Getting from one layout's floor to another's with the least work.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_map::Floor;
use swarmfloor_sim::Setup;

use super::Layout;

/// Keeps the plan as it was before any edit, so that an undo does not read it again.
#[derive(Clone, Default)]
pub struct Floors {
    unedited: Option<(Params, Arc<Floor>)>,
}

impl Floors {
    /// The floor of `next`, which is a layout of the plan that `now` runs on.
    pub fn build(&mut self, now: &Setup, next: &Layout, progress: &Progress) -> Result<Arc<Floor>> {
        let (layout, floor) = (Layout::of(now), now.floor(progress)?);
        if layout.edits.is_empty() {
            self.unedited = Some((layout.import.clone(), floor.clone()));
        }
        if layout.import == next.import
            && let Some([edit]) = next.edits.strip_prefix(&layout.edits[..])
        {
            return floor.edited(edit).map(Arc::new);
        }
        let unedited = match &self.unedited {
            Some((import, floor)) if *import == next.import => floor.clone(),
            _ => {
                // Some settings decide how a drawing is read.
                let mut then = now.clone();
                then.params.take_values(&next.import);
                Arc::new(then.plan(progress)?.floor(&next.import, progress)?)
            }
        };
        self.unedited = Some((next.import.clone(), unedited.clone()));
        (Floor::clone(&unedited).replayed(&next.edits, progress)).map(Arc::new)
    }
}
