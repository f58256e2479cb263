//! Calling the library without the GIL, one thread at a time.

use std::sync::OnceLock;

use parking_lot::{Mutex, MutexGuard};
use pyo3::prelude::*;

use crate::refusal;

/// The process that first used the library.
static PROCESS: OnceLock<u32> = OnceLock::new();

/// Runs `work` with the GIL released.
pub(crate) fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> swarmfloor::Result<T> + Send,
) -> PyResult<T> {
    // A fork has neither the worker threads nor the GPU's context, and would wait for ever.
    if *PROCESS.get_or_init(std::process::id) != std::process::id() {
        return Err(refusal(
            "swarmfloor was already in use when this process was forked; \
             use multiprocessing.get_context(\"spawn\")",
        ));
    }
    py.detach(work).map_err(refusal)
}

/// What a second thread is refused while the first is at work on it.
pub(crate) struct Exclusive<T>(Mutex<T>);

impl<T: Send> Exclusive<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub(crate) fn take(&self) -> PyResult<MutexGuard<'_, T>> {
        let taken = self.0.try_lock();
        taken.ok_or_else(|| refusal("it is in use by another thread; give each thread its own"))
    }

    pub(crate) fn with<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut T) -> swarmfloor::Result<R> + Send,
    ) -> PyResult<R> {
        let value = &mut *self.take()?;
        detached(py, || work(value))
    }
}
