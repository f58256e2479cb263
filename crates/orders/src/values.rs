//! Numbers, times and priorities as exports write them.

use anyhow::{Result, bail, ensure};
use jiff::civil::{Date, Time, date};
use jiff::fmt::strtime;

use crate::{DateOrder, Urgent, Wanted};

/// In seconds: about thirty years.
const MAX_SECONDS: f64 = 1e9;
const MS_PER_DAY: i64 = 86_400_000;

/// Those that cannot be misread, and then pairs that differ in putting the day or the month first.
const PLAIN_DATES: [&str; 13] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%y",
    "%d.%m.%Y",
    "%d-%b-%y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
];
const EITHER_WAY: [[&str; 2]; 4] = [
    ["%d/%m/%y", "%m/%d/%y"],
    ["%d/%m/%Y", "%m/%d/%Y"],
    ["%d-%m-%y", "%m-%d-%y"],
    ["%d-%m-%Y", "%m-%d-%Y"],
];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// None if it is no number. Files that separate their fields with semicolons write a decimal comma.
pub(crate) fn number(text: &str, separator: u8) -> Result<Option<f64>> {
    let plain = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    let Some((whole, rest)) = text.split_once(',') else {
        return Ok(plain(text));
    };
    let value = plain(&format!("{whole}.{rest}"));
    let may_be_thousands = separator != b';' && rest.len() == 3 && whole.len() <= 3 && whole != "0";
    ensure!(
        value.is_none() || !may_be_thousands,
        "{text} could have a decimal comma or one between thousands; write it like 1234.5"
    );
    Ok(value)
}

impl Wanted {
    pub(crate) fn accepts(&self, cell: &str) -> bool {
        match self {
            Self::Text(text) => {
                text.trim().eq_ignore_ascii_case(cell)
                    || text.trim().to_lowercase() == cell.to_lowercase()
            }
            Self::Number(wanted) => number(cell, b';').is_ok_and(|number| number == Some(*wanted)),
            Self::Any(list) => list.iter().any(|wanted| wanted.accepts(cell)),
        }
    }
}

impl std::fmt::Display for Wanted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Any(list) => list
                .iter()
                .map(Self::to_string)
                .collect::<Vec<_>>()
                .join(" or ")
                .fmt(f),
        }
    }
}

/// The higher is served first. None if the cell is empty.
pub(crate) fn priority(text: &str, separator: u8, urgent: Urgent) -> Result<Option<f32>> {
    if let Some(number) = number(text, separator)? {
        return Ok(Some(if urgent == Urgent::Highest {
            number
        } else {
            -number
        } as f32));
    }
    Ok(match text.to_lowercase().as_str() {
        "" => None,
        "urgent" | "critical" | "rush" | "express" => Some(2.0),
        "high" => Some(1.0),
        "normal" | "medium" | "standard" => Some(0.0),
        "low" => Some(-1.0),
        _ => bail!("the priority {text:?} is neither a number nor urgent, high, normal or low"),
    })
}

/// How a column gives its times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Seconds,
    Dates,
    TimesOfDay,
}

/// A date has shown that the month comes first, so those before it must be read again.
#[derive(Debug)]
pub(crate) struct MonthComesFirst;

impl std::fmt::Display for MonthComesFirst {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the month comes first")
    }
}

/// Reads a file's times, which must all be of one kind, and its dates all in one order.
pub(crate) struct Calendar {
    separator: u8,
    pub(crate) kind: Option<Kind>,
    /// None until a date or the user has settled it, and meanwhile the day is taken to come first.
    order: Option<DateOrder>,
    /// The first date that could be read either way, with its row, while that is not settled.
    doubt: Option<(String, u64)>,
    /// Rows share their dates, so the last one read is kept.
    last: (String, i64),
    /// With times of day: the last release, and the midnights that have passed.
    last_release: u64,
    pub(crate) midnights: u64,
}

impl Calendar {
    pub(crate) fn new(separator: u8, order: Option<DateOrder>) -> Self {
        Self {
            separator,
            kind: None,
            order,
            doubt: None,
            last: (String::new(), 0),
            last_release: 0,
            midnights: 0,
        }
    }

    /// In milliseconds: from the start of the run, of the day, or of the year 1900.
    pub(crate) fn read(&mut self, text: &str, row: u64) -> Result<u64> {
        let (kind, time) = match number(text, self.separator)? {
            Some(seconds) => {
                ensure!(
                    (0.0..=MAX_SECONDS).contains(&seconds),
                    "a time of {text} is not from 0 to {MAX_SECONDS} seconds after the start; give dates as 2024-03-31 14:05"
                );
                (Kind::Seconds, (seconds * 1000.0).round() as i64)
            }
            None => self.moment(text, row)?,
        };
        let known = *self.kind.get_or_insert(kind);
        ensure!(
            kind == known,
            "{text:?} is not written as the times before it are: as {}",
            match known {
                Kind::Seconds => "seconds",
                Kind::Dates => "dates",
                Kind::TimesOfDay => "times of day",
            }
        );
        Ok(time as u64)
    }

    /// Carries a release that is only a time of day on through a night shift.
    pub(crate) fn on_its_day(&mut self, time: u64) -> u64 {
        if self.kind != Some(Kind::TimesOfDay) {
            return time;
        }
        let day = MS_PER_DAY as u64;
        self.midnights += u64::from(time + self.midnights * day + day / 2 < self.last_release);
        self.last_release = time + self.midnights * day;
        self.last_release
    }

    /// A bare date is the end of that day, and a time of day is its next coming.
    pub(crate) fn read_due(&mut self, text: &str, row: u64, released: u64) -> Result<u64> {
        let (due, day) = (self.read(text, row)?, MS_PER_DAY as u64);
        Ok(match self.kind {
            // A spreadsheet keeps a bare date as its midnight.
            Some(Kind::Dates) if !text.contains(':') || text.ends_with(" 00:00:00.000") => {
                due + day
            }
            Some(Kind::TimesOfDay) => due + released.saturating_sub(due).div_ceil(day) * day,
            _ => due,
        })
    }

    fn moment(&mut self, text: &str, row: u64) -> Result<(Kind, i64)> {
        let not_a_time = || {
            anyhow::anyhow!(
                "{text:?} is neither a number of seconds nor a date like 2024-03-31 14:05"
            )
        };
        let hour = text.find(':').map_or(text.len(), |colon| {
            text[..colon]
                .trim_end_matches(|digit: char| digit.is_ascii_digit())
                .len()
        });
        let (day, clock) = (
            text[..hour].trim_end_matches([' ', 'T', ',']),
            &text[hour..],
        );
        let time = if clock.is_empty() {
            0
        } else {
            time_of_day(clock).ok_or_else(not_a_time)?
        };
        if day.is_empty() && !clock.is_empty() {
            return Ok((Kind::TimesOfDay, time + MS_PER_DAY));
        }
        if day != self.last.0 || day.is_empty() {
            let day_of = self.date(day, row)?.ok_or_else(not_a_time)?;
            self.last = (
                day.to_owned(),
                day_of.duration_since(date(1899, 1, 1)).as_millis() as i64,
            );
        }
        Ok((Kind::Dates, self.last.1 + time))
    }

    fn date(&mut self, text: &str, row: u64) -> Result<Option<Date>> {
        let read = |format: &str| {
            Date::strptime(format, text)
                .ok()
                .filter(|date| date.year() >= 1900)
        };
        if let Some(date) = PLAIN_DATES.into_iter().find_map(read) {
            return Ok(Some(date));
        }
        let Some(both) = EITHER_WAY
            .into_iter()
            .map(|formats| formats.map(read))
            .find(|both| *both != [None; 2])
        else {
            return Ok(None);
        };
        match (self.order, both) {
            (Some(DateOrder::DayFirst), [None, _]) => {
                bail!("{text} has its month first, but this file's dates have their day first")
            }
            (Some(DateOrder::MonthFirst), [_, None]) => {
                bail!("{text} has its day first, but this file's dates have their month first")
            }
            (Some(DateOrder::MonthFirst), [_, date]) => return Ok(date),
            (None, [None, _]) => bail!(MonthComesFirst),
            (None, [_, None]) => (self.order, self.doubt) = (Some(DateOrder::DayFirst), None),
            (None, [first, second]) if first != second => {
                _ = self.doubt.get_or_insert((text.to_owned(), row))
            }
            _ => {}
        }
        Ok(both[0])
    }

    /// Fails if nothing has shown whether the day or the month comes first.
    pub(crate) fn settle(&self) -> Result<()> {
        match &self.doubt {
            Some((text, row)) => bail!(
                "row {row}: the date {text} is ambiguous, and no other shows whether the day or the month comes first; set dates = \"day_first\" or \"month_first\" under [orders]"
            ),
            None => Ok(()),
        }
    }
}

/// In milliseconds from midnight, less any offset from UTC.
fn time_of_day(text: &str) -> Option<i64> {
    let text = text.trim_end_matches("UTC").trim_end_matches(['Z', ' ']);
    let (clock, zone) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let time = CLOCKS
        .into_iter()
        .find_map(|format| Time::strptime(format, clock.trim_end()).ok())?;
    let offset = match zone {
        "" => 0,
        _ => ["%:z", "%z", "%:::z"]
            .into_iter()
            .find_map(|format| strtime::parse(format, zone).ok()?.offset())?
            .seconds(),
    };
    Some(time.duration_since(Time::midnight()).as_millis() as i64 - i64::from(offset) * 1000)
}
