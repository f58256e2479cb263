//! Named ranges on a profiler's timeline.

use std::marker::PhantomData;

/// NVTX's functions are weak symbols under GCC, and MinGW links calls to those to wrong addresses.
pub(crate) const HAS_NVTX: bool = !cfg!(all(windows, target_env = "gnu"));

/// An NVTX range that lasts until it is dropped. It costs next to nothing without a profiler.
pub struct TraceRange {
    /// Ranges nest per thread, so one must end on the thread that began it.
    thread_bound: PhantomData<*const ()>,
}

impl TraceRange {
    /// Lasts until it is dropped.
    #[must_use]
    pub fn new(name: &str) -> Self {
        if HAS_NVTX {
            nvtx::range_push!("{name}");
        }
        Self {
            thread_bound: PhantomData,
        }
    }
}

impl Drop for TraceRange {
    fn drop(&mut self) {
        if HAS_NVTX {
            nvtx::range_pop!();
        }
    }
}

/// Names the calling thread on a profiler's timeline.
pub fn name_thread(name: &str) {
    if HAS_NVTX {
        nvtx::name_thread!("{name}");
    }
}
