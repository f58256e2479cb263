//! How a scenario says what a table's columns mean.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A file of orders, and how to read it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OrderFile {
    /// A CSV file or a spreadsheet.
    pub path: PathBuf,
    /// Of a spreadsheet; by default its first.
    pub sheet: Option<String>,
    /// What its columns are called.
    pub columns: Columns,
    /// Only rows with these values in these columns are orders.
    pub filter: BTreeMap<String, Wanted>,
    /// With None, the dates must show it themselves.
    pub dates: Option<DateOrder>,
    /// Which end of the priorities comes first.
    pub urgent: Urgent,
    /// Where the places are that are not stations.
    pub locations: Option<LocationFile>,
}

/// A column that is left out has its meaning for a name, and need not be there. An empty name
/// leaves it unread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Columns {
    /// When the order is released: seconds, or a date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// Where a date has its time of day in a column of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<String>,
    /// The place to pick up at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The place to drop off at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// Rows that agree in it are the lines of one order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<String>,
    /// A number, or a word such as high or low.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<String>,
    /// When it should be finished, written as `time` is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due: Option<String>,
}

impl Columns {
    /// Each with its meaning.
    pub fn each_mut(&mut self) -> [(&'static str, &mut Option<String>); 7] {
        let Self {
            time,
            clock,
            from,
            to,
            order,
            priority,
            due,
        } = self;
        [
            ("time", time),
            ("clock", clock),
            ("from", from),
            ("to", to),
            ("order", order),
            ("priority", priority),
            ("due", due),
        ]
    }
}

/// What a filter lets through.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected text, a number or a list of them")]
pub enum Wanted {
    /// In any letter case.
    Text(String),
    /// However it is written.
    Number(f64),
    /// Any of these.
    Any(Vec<Wanted>),
}

/// How to read 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// As 1 February.
    DayFirst,
    /// As 2 January.
    MonthFirst,
}

/// The priority numbers that are served first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Urgent {
    /// 9 before 1.
    #[default]
    Highest,
    /// 1 before 9.
    Lowest,
}

/// A table of places and their coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LocationFile {
    /// A CSV file or a spreadsheet.
    pub path: PathBuf,
    /// Of a spreadsheet; by default its first.
    pub sheet: Option<String>,
    /// What its columns are called.
    pub columns: LocationColumns,
    /// Metres for each of its units; by default 1.
    pub scale: Option<Scale>,
    /// Where its 0, 0 is, in floor metres.
    pub origin: [f64; 2],
}

/// A column that is left out has its meaning for a name. Naming one column for both x and y reads
/// a pair such as `[19.5, 21.0]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LocationColumns {
    /// As orders name it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// To the right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub x: Option<String>,
    /// Up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub y: Option<String>,
    /// The building's level. It is read only if it is named, since racks have levels too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
}

/// A negative one mirrors an axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, or one each for x and y")]
pub enum Scale {
    /// For both axes.
    Even(f64),
    /// For x and for y.
    ByAxis([f64; 2]),
}

impl Scale {
    /// For x and for y.
    pub fn by_axis(self) -> [f64; 2] {
        match self {
            Self::Even(scale) => [scale; 2],
            Self::ByAxis(scale) => scale,
        }
    }
}
