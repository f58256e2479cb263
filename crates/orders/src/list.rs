//! Orders as they are kept, in a few dozen bytes each.

use std::borrow::Cow;

/// Of a line with no drop-off, and of an order with no due time.
pub(crate) const NO_PLACE: u32 = u32::MAX;
pub(crate) const NOT_DUE: u64 = u64::MAX;

/// A file's orders.
#[derive(Debug, PartialEq)]
pub struct OrderList {
    /// The file, as a message names it.
    pub source: String,
    /// By the time of their release, and then by when they are due. An order's number is its index.
    pub orders: Vec<Order>,
    /// What lines name.
    pub places: Vec<Place>,
    /// What a user must know beside any result.
    pub notes: Vec<String>,
    pub(crate) lines: Vec<Line>,
    /// All orders' names, end to end.
    pub(crate) names: String,
    pub(crate) priorities: usize,
}

/// One tour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Order {
    /// In milliseconds from the start of the run.
    pub released: u64,
    pub(crate) due: u64,
    pub(crate) first_line: u32,
    /// Where its name begins, or if it has none its row.
    pub(crate) name: u32,
    /// Its priority while it is read, and then its rank.
    pub(crate) priority: f32,
    pub(crate) line_count: u16,
    pub(crate) name_length: u16,
}

/// One row of an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub(crate) from: u32,
    pub(crate) to: u32,
}

/// A station or a location.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// As the file first spells it.
    pub name: String,
    /// In metres from the lower left corner of its level, if the table of locations has it.
    pub at: Option<[f64; 2]>,
    /// Its level's name, if that table has those.
    pub level: Option<String>,
    /// The first that names it.
    pub row: u64,
}

impl Order {
    /// In milliseconds from the start of the run.
    pub fn due(&self) -> Option<u64> {
        Some(self.due).filter(|&due| due != NOT_DUE)
    }

    /// Of its priority; 0 is served first.
    pub fn rank(&self) -> usize {
        self.priority as usize
    }
}

impl Line {
    /// An index into the places.
    pub fn from(&self) -> usize {
        self.from as usize
    }

    /// The same, unless the row names no drop-off.
    pub fn to(&self) -> Option<usize> {
        (self.to != NO_PLACE).then_some(self.to as usize)
    }
}

impl OrderList {
    /// Its orders, of which it has at least one.
    #[allow(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.orders.len()
    }

    /// How many ranks its orders have.
    pub fn priorities(&self) -> usize {
        self.priorities
    }

    /// An order's, in the file's order.
    pub fn lines(&self, number: usize) -> &[Line] {
        let order = &self.orders[number];
        &self.lines[order.first_line as usize..][..order.line_count.into()]
    }

    /// What the file calls an order, or else its row.
    pub fn name(&self, number: usize) -> Cow<'_, str> {
        match self.orders[number] {
            Order {
                name,
                name_length: 0,
                ..
            } => name.to_string().into(),
            Order {
                name, name_length, ..
            } => self.names[name as usize..][..name_length.into()].into(),
        }
    }
}
