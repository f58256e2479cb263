//! Timed motion: robots that accelerate, brake and turn at their own rates, on a roadmap.

mod backlog;
pub(crate) mod berths;
pub(crate) mod checks;
mod disruptions;
mod figures;
pub(crate) mod pace;
mod shutdown;
pub(crate) mod state;
mod stepping;
pub(crate) mod tables;
mod tours;
mod workplace;

pub use backlog::OpenOrders;
pub use figures::{LeadTimes, OrderCounts};
pub(crate) use stepping::Timing;
pub use workplace::Workplace;
