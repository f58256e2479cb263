//! Following and stopping long work.

/// Shows how far a call has come, and cancels it. Clones share one state, so another thread can
/// watch.
///
/// ```
/// use swarmfloor::{Config, ErrorKind, Progress, Simulation};
///
/// let progress = Progress::default();
/// progress.cancel();
/// let error = Simulation::start_with(&Config::default(), &progress).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Cancelled);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Progress(pub(crate) swarmfloor_base::progress::Progress);

impl Progress {
    /// What is being done, such as "Reading the plan".
    pub fn stage(&self) -> String {
        self.0.status().stage
    }

    /// The part of the stage that is done, from 0 to 1, where that is known.
    pub fn fraction(&self) -> Option<f32> {
        self.0.status().fraction
    }

    /// The warnings that have come since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        self.0.take_warnings()
    }

    /// Makes the work fail soon, with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        self.0.cancel();
    }
}
