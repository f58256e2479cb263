//! Ctrl-C, and a scheduler's request to end: both cancel the work, so that it tidies up.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

struct Signals {
    /// Whether the next one has its usual effect.
    ends_at_once: Arc<AtomicBool>,
    /// Zero until one has come.
    received: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let (ends_at_once, received) = (Arc::new(AtomicBool::new(true)), Arc::default());
    for signal in [SIGINT, SIGTERM] {
        // One that cannot be caught keeps its usual effect.
        let _ = flag::register_conditional_default(signal, ends_at_once.clone())
            .and_then(|_| flag::register_usize(signal, Arc::clone(&received), signal as usize));
    }
    // Not for SIGTERM, which `timeout` sends twice.
    let _ = flag::register(SIGINT, ends_at_once.clone());
    Signals {
        ends_at_once,
        received,
    }
});

/// While `work` runs, a signal is only noted. A second Ctrl-C ends the program.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    SIGNALS.ends_at_once.store(has_come(), SeqCst);
    let result = work();
    SIGNALS.ends_at_once.store(true, SeqCst);
    result
}

pub fn has_come() -> bool {
    SIGNALS.received.load(SeqCst) != 0
}

/// Ends the program by the signal that came, if one did, so that a shell's loop ends too.
pub fn pass_on() {
    if has_come() {
        let _ = low_level::emulate_default_handler(SIGNALS.received.load(SeqCst) as i32);
    }
}
