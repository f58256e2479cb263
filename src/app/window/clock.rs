//! How many steps each frame takes.

use crate::ui::Speed;

/// A frame's steps may take this long on the device, so that the window keeps answering.
const BUDGET_MS: f64 = 14.0;
/// Where drawing is slow, steps may take this share of a frame instead.
const BUDGET_SHARE: f64 = 0.5;
const MAX_STEPS: f64 = 2000.0;
/// After a stall the scene carries on, and does not race to catch up.
const MAX_FRAME_SECONDS: f64 = 0.25;
/// While the user drags or scrolls, a step longer than this is followed by twice as long without one.
const SLOW_STEP_MS: f64 = 50.0;

pub struct Clock {
    pub paused: bool,
    pub speed: Speed,
    /// The user is dragging or scrolling.
    pub handled: bool,
    seconds_since_step: f64,
    /// Single steps that have been asked for.
    asked: u64,
    /// The part of a step that is due and has not been taken.
    due: f64,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            paused: false,
            speed: Speed::Times(1.0),
            handled: false,
            seconds_since_step: 0.0,
            asked: 0,
            due: 1.0,
        }
    }
}

impl Clock {
    /// Pauses on the result of the last step.
    pub fn rest(&mut self) {
        (self.paused, self.due) = (true, 1.0);
    }

    pub fn step_once(&mut self) {
        self.paused = true;
        self.asked += 1;
    }

    /// The steps for a frame that comes `seconds` after the last. `step_ms` is what one has been taking.
    pub fn steps(&mut self, seconds: f64, step_seconds: f64, step_ms: Option<f32>) -> u64 {
        if self.paused {
            self.due = if self.asked > 0 { 1.0 } else { self.due };
            return std::mem::take(&mut self.asked);
        }
        self.seconds_since_step += seconds;
        let slow = step_ms
            .map(f64::from)
            .filter(|&step_ms| step_ms > SLOW_STEP_MS);
        if self.handled && slow.is_some_and(|step_ms| self.seconds_since_step * 1e3 < 3.0 * step_ms)
        {
            return 0;
        }
        let seconds = seconds.min(MAX_FRAME_SECONDS);
        let budget_ms = BUDGET_MS.max(BUDGET_SHARE * seconds * 1e3);
        let most = step_ms.map_or(1.0, |step_ms| {
            (budget_ms / f64::from(step_ms))
                .floor()
                .clamp(1.0, MAX_STEPS)
        });
        self.due += match self.speed {
            Speed::Times(times) => times * seconds / step_seconds,
            Speed::FlatOut => f64::INFINITY,
        };
        let steps = self.due.floor().min(most);
        self.due = (self.due - steps).min(1.0);
        if steps > 0.0 {
            self.seconds_since_step = 0.0;
        }
        steps as u64
    }

    /// How far the frame is from the previous step to the last.
    pub fn blend(&self) -> f32 {
        self.due as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps_in_ten_seconds(speed: Speed, step_seconds: f64, step_ms: f32) -> u64 {
        let mut clock = Clock {
            speed,
            due: 0.0,
            ..Clock::default()
        };
        (0..640)
            .map(|_| clock.steps(1.0 / 64.0, step_seconds, Some(step_ms)))
            .sum()
    }

    #[test]
    fn steps_follow_the_wall_clock_while_the_device_keeps_up() {
        assert_eq!(steps_in_ten_seconds(Speed::Times(1.0), 1.0, 0.1), 10);
        assert_eq!(
            steps_in_ten_seconds(Speed::Times(4.0), 1.0 / 32.0, 0.1),
            1280
        );
        assert_eq!(
            steps_in_ten_seconds(Speed::Times(60.0), 1.0 / 32.0, 7.0),
            2 * 640
        );
        assert_eq!(steps_in_ten_seconds(Speed::FlatOut, 1.0, 500.0), 640);
    }

    #[test]
    fn slow_steps_make_way_for_the_mouse() {
        let mut clock = Clock {
            speed: Speed::FlatOut,
            handled: true,
            ..Clock::default()
        };
        let steps: u64 = (0..96)
            .map(|_| clock.steps(1.0 / 64.0, 1.0, Some(250.0)))
            .sum();
        assert_eq!(steps, 2);
    }

    #[test]
    fn a_single_step_pauses_and_shows_its_result() {
        let mut clock = Clock::default();
        assert_eq!(
            (clock.steps(0.25, 1.0, Some(1.0)), clock.blend()),
            (1, 0.25)
        );
        clock.step_once();
        assert_eq!((clock.steps(0.25, 1.0, Some(1.0)), clock.blend()), (1, 1.0));
        assert_eq!(clock.steps(0.25, 1.0, Some(1.0)), 0);
    }
}
