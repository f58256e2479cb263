//! Live control: dials and scripts that steer a running scene over UDP or a serial port.
//!
//! Each link has a thread, which reads, parses and keeps only the latest of each thing. The frame
//! loop takes what has gathered from a channel, and never waits.

mod batch;
mod dials;
mod link;
mod protocol;
mod remote;
mod replay;
mod serial;
#[cfg(test)]
mod tests;
mod udp;

pub use link::{Endpoint, Link, State, Transport};
pub use remote::{Action, Note, Remote};
pub use serial::{DEFAULT_BAUD, Port, Serial, ports};
pub use udp::{FIELD_PORT, Udp, parse_address};
