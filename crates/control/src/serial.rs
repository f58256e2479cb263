//! A serial port: lines that arrive in pieces, from a device that can be unplugged.

use std::io::{ErrorKind, Read};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow};
use serialport::{SerialPort, SerialPortType};

use super::batch::Batch;
use super::link::{READ_TIMEOUT, Reader, State};
use super::protocol::{Fault, MAX_LINE_BYTES, is_line_end};
use super::udp::is_timeout;

/// An Arduino's usual rate.
pub const DEFAULT_BAUD: u32 = 9600;
const RETRY: Duration = Duration::from_millis(250);

/// A serial port to read.
#[derive(Clone, Debug, PartialEq)]
pub struct Serial {
    /// Its path or name, such as `COM3`.
    pub port: String,
    /// Bits a second.
    pub baud: u32,
}

/// A serial port that the system lists.
pub struct Port {
    /// What opens it.
    pub name: String,
    /// What a USB device calls itself; None for other ports.
    pub product: Option<String>,
}

/// The machine's ports, those on USB first.
pub fn ports() -> Vec<Port> {
    // The library panics without this folder, as in some containers.
    if cfg!(target_os = "linux") && !std::path::Path::new("/sys/class/tty").is_dir() {
        return Vec::new();
    }
    let mut found = serialport::available_ports().unwrap_or_default();
    found.sort_by_cached_key(|port| {
        let is_usb = matches!(port.port_type, SerialPortType::UsbPort(_));
        (!is_usb, port.port_name.len(), port.port_name.clone())
    });
    let ports = found.into_iter().map(|port| Port {
        name: port.port_name,
        product: match port.port_type {
            SerialPortType::UsbPort(usb) => Some(usb.product.unwrap_or_default()),
            _ => None,
        },
    });
    ports.collect()
}

impl Serial {
    pub(super) fn serve(&self, reader: &Reader) -> Result<()> {
        let mut port = Some(self.open().map_err(|error| self.explain(&error))?);
        while let Some(device) = port {
            let what = format!("{} at {} baud", self.port, self.baud);
            reader.outbox.report(State::Open(what));
            read_until_lost(device, reader);
            let cause = format!("{} was unplugged", self.port);
            reader.outbox.report(State::Lost(cause));
            port = self.reopen(reader);
        }
        Ok(())
    }

    fn open(&self) -> serialport::Result<Box<dyn SerialPort>> {
        // Boards with USB in the chip send nothing until DTR is up.
        let settings = serialport::new(&self.port, self.baud).dtr_on_open(true);
        settings.timeout(READ_TIMEOUT).open()
    }

    /// None once the link is closed.
    fn reopen(&self, reader: &Reader) -> Option<Box<dyn SerialPort>> {
        let mut tried = Instant::now();
        while reader.carries_on() {
            thread::sleep(READ_TIMEOUT);
            if tried.elapsed() >= RETRY {
                tried = Instant::now();
                if let Ok(port) = self.open() {
                    return Some(port);
                }
            }
        }
        None
    }

    pub(super) fn explain(&self, error: &serialport::Error) -> Error {
        use serialport::ErrorKind::{Io, NoDevice};
        let names = || -> Vec<String> { ports().into_iter().map(|port| port.name).collect() };
        let cause = match error.kind() {
            // Windows has one error for a port that is taken and for one that is not there.
            NoDevice if cfg!(unix) || names().contains(&self.port.to_uppercase()) => {
                "it is busy. Close the program that has it, such as a serial monitor".to_owned()
            }
            NoDevice | Io(ErrorKind::NotFound) => match names() {
                names if names.is_empty() => {
                    "there is no such port. Plug the device in, with a cable that carries data"
                        .to_owned()
                }
                names => format!("there is no such port. The ports are {}", names.join(", ")),
            },
            Io(ErrorKind::PermissionDenied) => "permission denied. Join the group that owns it, \
                usually with `sudo usermod -aG dialout $USER` (uucp on Arch), and log in again"
                .to_owned(),
            _ => format!(
                "{error}. Check that it is a serial port, and that it can run at {} baud",
                self.baud
            ),
        };
        anyhow!("cannot open {}: {cause}", self.port)
    }
}

/// Also returns when the link is closed.
fn read_until_lost(mut port: Box<dyn SerialPort>, reader: &Reader) {
    let mut lines = Lines::default();
    let mut bytes = [0; 4096];
    while reader.carries_on() {
        match port.read(&mut bytes) {
            Ok(length @ 1..) => reader
                .outbox
                .post(|batch| lines.feed(&bytes[..length], batch)),
            Err(error) if is_timeout(&error) => reader.outbox.post(|batch| lines.rest(batch)),
            Ok(0) | Err(_) => return reader.outbox.post(|batch| lines.end(batch)),
        }
    }
}

/// Puts one connection's lines together.
#[derive(Default)]
pub(super) struct Lines {
    /// It stops growing once it is too long to be accepted.
    partial: Vec<u8>,
    in_step: bool,
    /// A port opens in the middle of a line, and the tail of `S:1023` reads as a bare number. So
    /// a first line of digits is believed only if no stream follows it.
    doubted: Option<(Vec<u8>, Instant)>,
}

impl Lines {
    pub(crate) fn feed(&mut self, bytes: &[u8], batch: &mut Batch) {
        let now = Instant::now();
        for byte in bytes {
            if is_line_end(byte) {
                self.complete(now, batch);
            } else if self.partial.len() <= MAX_LINE_BYTES {
                self.partial.push(*byte);
            }
        }
    }

    fn complete(&mut self, now: Instant, batch: &mut Batch) {
        let is_first = !std::mem::replace(&mut self.in_step, true);
        if self.partial.is_empty() {
            return;
        }
        if is_first && self.partial.len() <= 4 && self.partial.iter().all(u8::is_ascii_digit) {
            self.doubted = Some((std::mem::take(&mut self.partial), now));
            return;
        }
        if let Some((line, _)) = self.doubted.take() {
            batch.reject(Fault::CutOff, &line);
        }
        batch.read(&self.partial, now);
        self.partial.clear();
    }

    /// Nothing has come for a while.
    pub(crate) fn rest(&mut self, batch: &mut Batch) {
        self.in_step |= self.partial.is_empty();
        if let Some((line, received)) = self.doubted.take() {
            batch.read(&line, received);
        }
    }

    pub(crate) fn end(&mut self, batch: &mut Batch) {
        self.rest(batch);
        if !self.partial.is_empty() {
            batch.reject(Fault::CutOff, &self.partial);
        }
    }
}
