//! Telling Nsight Systems which frames to record.

use std::ops::Range;

use anyhow::Result;
use swarmfloor_compute::Device;

/// A profiler sets one of these in the program that it starts.
const PROFILER_VARIABLES: [&str; 3] = [
    "NSYS_PROFILING_SESSION_ID",
    "CUDA_INJECTION64_PATH",
    "NVTX_INJECTION64_PATH",
];

/// What to tell someone who asks for a capture with no profiler to take it.
pub fn missing_profiler() -> Option<&'static str> {
    let attached = PROFILER_VARIABLES
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    (!attached).then_some(
        "no profiler is attached, so nothing is recorded. Install Nsight Systems and start the program as \
         `nsys profile --capture-range=cudaProfilerApi --capture-range-end=repeat swarmfloor ...`",
    )
}

/// Counts in frames or in steps, as its owner does.
#[derive(Default)]
pub struct Capture {
    wanted: Range<u64>,
    recording: bool,
}

impl Capture {
    pub fn request(&mut self, first: u64, count: u32) {
        self.wanted = first..first + u64::from(count);
    }

    #[cfg(any(test, feature = "window"))]
    pub fn is_recording(&self) -> bool {
        self.recording
    }

    /// Call it before frame `next`. Returns how many frames may pass before it is called again.
    pub fn reach(&mut self, device: &Device, next: u64) -> Result<u64> {
        self.record(device, self.wanted.contains(&next))?;
        let change = [self.wanted.start, self.wanted.end]
            .into_iter()
            .find(|&frame| frame > next);
        Ok(change.map_or(u64::MAX, |frame| frame - next))
    }

    pub fn stop(&mut self, device: &Device) -> Result<()> {
        self.record(device, false)
    }

    fn record(&mut self, device: &Device, on: bool) -> Result<()> {
        if std::mem::replace(&mut self.recording, on) == on {
            return Ok(());
        }
        // The recording then holds whole frames.
        device.synchronize()?;
        device.set_profiling(on)
    }
}

#[cfg(test)]
mod tests {
    use swarmfloor_compute::testing::on_cpu_and_gpu;

    use super::*;

    fn records_exactly_the_frames_asked_for(device: &Device) {
        let mut capture = Capture::default();
        assert_eq!(capture.reach(device, 0).unwrap(), u64::MAX);
        capture.request(3, 2);
        let frames = (0..7).map(|frame| {
            (
                capture.reach(device, frame).unwrap(),
                capture.is_recording(),
            )
        });
        let never = (u64::MAX, false);
        assert_eq!(
            frames.collect::<Vec<_>>(),
            [
                (3, false),
                (2, false),
                (1, false),
                (2, true),
                (1, true),
                never,
                never
            ]
        );
    }

    on_cpu_and_gpu!(records_exactly_the_frames_asked_for);
}
