//! Telling a passing error from a device that has failed for good, and saying each once.

use std::time::{Duration, Instant};

use anyhow::Error;
use swarmfloor_compute::Device;

use crate::app::terminal;

/// An error that comes back within this time is the same trouble, met by another frame.
const SAME_TROUBLE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Trouble {
    /// Why the device can do no more work.
    pub device_failure: Option<String>,
    /// When a frame last failed.
    last: Option<Instant>,
}

impl Trouble {
    /// Whether an error of a frame's own work has yet to be reported.
    pub fn is_news(&mut self) -> bool {
        let last = self.last.replace(Instant::now());
        last.is_none_or(|last| last.elapsed() > SAME_TROUBLE)
    }

    /// The user has asked for something new, so its failure is news.
    pub fn forget(&mut self) {
        self.last = None;
    }

    /// A lost context fails every call, where a lack of memory leaves the device working.
    pub fn blames_device(&mut self, error: &Error, device: &Device) -> bool {
        if self.device_failure.is_none() && device.synchronize().is_err() {
            let name = &device.info().name;
            terminal::say(format_args!("error: {name} has stopped working: {error:#}"));
            self.device_failure = Some(format!("{error:#}"));
            return true;
        }
        false
    }
}
