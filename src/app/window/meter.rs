//! Frame and step rates.

use std::time::{Duration, Instant};

use swarmfloor_compute::Series;

/// How often kernels are timed one by one for the live table.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(250);
const RATE_INTERVAL: Duration = Duration::from_secs(1);

pub struct Meter {
    pub frames: u64,
    pub frame_ms: Series,
    pub steps_per_second: f64,
    /// When the first frame was on screen.
    pub first_shown: Option<Instant>,
    last_shown: Instant,
    last_begun: Instant,
    sampled: Instant,
    /// Steps taken since an instant.
    counted: (u64, Instant),
}

impl Meter {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            frames: 0,
            frame_ms: Series::default(),
            steps_per_second: 0.0,
            first_shown: None,
            last_shown: now,
            last_begun: now,
            sampled: now,
            counted: (0, now),
        }
    }

    /// Returns the seconds since the last frame began.
    pub fn begin_frame(&mut self) -> f64 {
        let now = Instant::now();
        (now - std::mem::replace(&mut self.last_begun, now)).as_secs_f64()
    }

    pub fn sample_is_due(&mut self) -> bool {
        let due = self.last_begun - self.sampled >= SAMPLE_INTERVAL;
        if due {
            self.sampled = self.last_begun;
        }
        due
    }

    pub fn count_steps(&mut self, steps: u64) {
        let (count, since) = &mut self.counted;
        *count += steps;
        let elapsed = self.last_begun - *since;
        if elapsed >= RATE_INTERVAL {
            self.steps_per_second = *count as f64 / elapsed.as_secs_f64();
            self.counted = (0, self.last_begun);
        }
    }

    /// A paused window draws seldom, which says nothing of its speed.
    pub fn end_frame(&mut self, paused: bool) {
        let now = Instant::now();
        let previous = std::mem::replace(&mut self.last_shown, now);
        if !paused {
            self.frame_ms.push((now - previous).as_secs_f32() * 1e3);
        }
        self.first_shown.get_or_insert(now);
        self.frames += 1;
    }

    /// The mean after the first frame, which also compiles shaders.
    pub fn fps(&self) -> f64 {
        match self.first_shown {
            Some(first) if self.frames > 1 => {
                (self.frames - 1) as f64 / (self.last_shown - first).as_secs_f64()
            }
            _ => self
                .frame_ms
                .values()
                .next()
                .map_or(0.0, |ms| 1e3 / f64::from(ms)),
        }
    }
}
