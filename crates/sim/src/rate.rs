//! How fast a counter has been growing lately.

use std::collections::VecDeque;

/// Readings kept within one window.
const READINGS: f64 = 64.0;

#[derive(Default)]
pub(crate) struct Rate {
    /// Simulated seconds and the counter, oldest first.
    readings: VecDeque<(f64, u64)>,
}

impl Rate {
    /// Adds a reading, and forgets those more than `window` seconds before it.
    pub(crate) fn record(&mut self, seconds: f64, count: u64, window: f64) {
        if self
            .readings
            .back()
            .is_none_or(|&(last, _)| seconds - last >= window / READINGS)
        {
            self.readings.push_back((seconds, count));
        }
        while self
            .readings
            .get(1)
            .is_some_and(|&(second, _)| seconds - second >= window)
        {
            self.readings.pop_front();
        }
    }

    pub(crate) fn per_second(&self) -> f64 {
        match (self.readings.front(), self.readings.back()) {
            (Some(first), Some(last)) if last.0 > first.0 => {
                (last.1 - first.1) as f64 / (last.0 - first.0)
            }
            _ => 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_forgets_what_is_older_than_its_window() {
        let mut rate = Rate::default();
        assert_eq!(rate.per_second(), 0.0);
        for second in 0..100u32 {
            rate.record(
                second.into(),
                u64::from(3 * second + 50 * second.min(80)),
                10.0,
            );
        }
        assert_eq!(rate.per_second(), 3.0);
    }
}
