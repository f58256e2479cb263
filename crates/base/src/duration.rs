//! Lengths of time, as users type and read them.

use anyhow::{Context, Result};

/// In seconds: ten years.
pub const MAX_SECONDS: f64 = 3.2e8;

/// In seconds, from text such as `90s`, `30m`, `1h 30m` or `14d`.
pub fn parse(text: &str) -> Result<f64> {
    let seconds = humantime::parse_duration(&text.trim().to_lowercase())
        .ok()
        .map(|time| time.as_secs_f64());
    let seconds = seconds.filter(|&seconds| seconds > 0.0 && seconds <= MAX_SECONDS);
    seconds.context(
        "give a time above 0 and up to ten years, with its unit, such as 90s, 30m, 8h or 14d",
    )
}

/// What `parse` reads back.
pub fn typed(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "m"), (1.0, "s")];
    let (unit, name) = units
        .into_iter()
        .find(|(unit, _)| seconds % unit == 0.0)
        .unwrap_or((1.0, "s"));
    format!("{}{name}", seconds / unit)
}

/// To a tenth of the unit that suits it.
pub fn in_words(seconds: f64) -> String {
    let (unit, name) = match seconds {
        ..120.0 => (1.0, "s"),
        ..3600.0 => (60.0, "min"),
        _ => (3600.0, "h"),
    };
    format!("{} {name}", (seconds / unit * 10.0).round() / 10.0)
}

/// The fewest steps that last as long.
pub fn steps(seconds: f64, step_seconds: f64) -> u64 {
    (seconds / step_seconds - 1e-6).ceil() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_needs_its_unit_and_reads_back() {
        assert_eq!(
            ["90s", "30M", "1.5h", "1h 30m", "14d"].map(|text| parse(text).unwrap()),
            [90.0, 1800.0, 5400.0, 5400.0, 1_209_600.0]
        );
        assert!(
            ["90", "0s", "-1h", "", "11years"]
                .iter()
                .all(|text| parse(text).is_err())
        );
        assert!(
            [0.25, 90.0, 5400.0, 86_400.0]
                .iter()
                .all(|&seconds| parse(&typed(seconds)).unwrap() == seconds)
        );
        assert_eq!([steps(28_800.0, 0.6), steps(1.0, 0.3)], [48_000, 4]);
    }
}
