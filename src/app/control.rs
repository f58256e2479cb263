//! The options of live control, which the window and `run` share.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use swarmfloor_control::{self as input, Endpoint, Note, Remote, Serial, Udp};

use super::terminal;

const HEADING: &str = "Live control";

#[derive(Args)]
pub struct ControlOptions {
    /// Listen for dials and commands; a port alone means this computer only
    #[arg(long, help_heading = HEADING, value_name = "ADDR:PORT", value_parser = input::parse_address)]
    udp: Option<SocketAddr>,
    /// Hear only this sender
    #[arg(long, help_heading = HEADING, value_name = "IP", requires = "udp")]
    udp_from: Option<IpAddr>,
    /// Read dials and commands from a serial port, such as /dev/ttyACM0 or COM3
    #[arg(long, help_heading = HEADING, value_name = "PORT")]
    serial: Option<String>,
    /// The serial port's speed
    #[arg(long, help_heading = HEADING, value_name = "N", default_value_t = input::DEFAULT_BAUD, value_parser = value_parser!(u32).range(1..))]
    baud: u32,
    /// Save the run's start and every change of a parameter, with its step
    #[arg(long, help_heading = HEADING, value_name = "F.toml")]
    pub record: Option<PathBuf>,
    /// Run a recording again, and compare the final state with its own
    #[arg(long, help_heading = HEADING, value_name = "F.toml", conflicts_with = "file")]
    pub replay: Option<PathBuf>,
}

impl ControlOptions {
    /// Listens to what was asked for, and to nothing else.
    pub fn open(&self) -> Result<Remote> {
        let mut remote = Remote::default();
        if let Some(address) = self.udp {
            let sender = self.udp_from;
            remote.listen_now(Endpoint::Udp(Udp { address, sender }))?;
        }
        if let Some(port) = self.serial.clone() {
            let baud = self.baud;
            remote.listen_now(Endpoint::Serial(Serial { port, baud }))?;
        }
        Ok(remote)
    }
}

pub fn say_notes(remote: &mut Remote) {
    for note in remote.take_notes() {
        match note {
            Note::Done(text) => terminal::say(text),
            Note::Warning(text) | Note::Error(text) => {
                terminal::say(format_args!("warning: {text}"))
            }
        }
    }
}
