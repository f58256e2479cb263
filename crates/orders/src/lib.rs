//! Orders and locations, read from the tables that warehouse systems export.

mod list;
mod locations;
mod mapping;
mod reading;
mod table;
#[cfg(test)]
mod tests;
mod values;

pub use list::{Line, Order, OrderList, Place};
pub use mapping::{
    Columns, DateOrder, LocationColumns, LocationFile, OrderFile, Scale, Urgent, Wanted,
};
pub use table::{Preview, is_table};

/// The most rows of orders in a file.
pub const MAX_ROWS: u32 = 20_000_000;
/// More different priorities than this share ranks.
pub const MAX_PRIORITIES: usize = 16;
