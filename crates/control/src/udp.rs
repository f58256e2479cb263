//! Datagrams, each with one or more whole lines.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow};

use super::link::{READ_TIMEOUT, Reader, State};
use super::protocol::{Fault, is_line_end};

/// Where an ESP32 in the field sends.
pub const FIELD_PORT: u16 = 8888;
const MAX_DATAGRAM_BYTES: usize = 1 << 16;
/// A sender of this many readings in a row is a device, which is lost when it falls silent. A
/// script that sends a few lines and ends is not.
const STREAM: u32 = 10;
const SILENCE: Duration = Duration::from_secs(1);

/// A UDP socket to listen on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Udp {
    /// Its local address.
    pub address: SocketAddr,
    /// The only sender that is heard.
    pub sender: Option<IpAddr>,
}

/// A port, which means loopback, or an address and a port. Names are not looked up.
pub fn parse_address(text: &str) -> Result<SocketAddr> {
    let text = text.trim().to_lowercase();
    let port = text.strip_prefix("localhost:").unwrap_or(&text).parse();
    let loopback = port.map(|port| SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
    loopback.or_else(|_| text.parse()).ok().with_context(|| {
        format!(
            "write a port, such as {FIELD_PORT}, or an IP address and a port, such as \
             0.0.0.0:{FIELD_PORT}"
        )
    })
}

impl Udp {
    /// What to say once, where other machines can send.
    pub fn warning(&self) -> Option<String> {
        let who = match self.sender {
            Some(sender) => format!("only {sender} is heard, but an address can be forged"),
            None => "anyone who can reach it can steer the scene; limit it to one sender with \
                     --udp-from or in the Input panel"
                .to_owned(),
        };
        let is_private = self.address.ip().to_canonical().is_loopback();
        let address = self.address;
        (!is_private).then(|| format!("the protocol on {address} has no authentication: {who}"))
    }

    pub(super) fn serve(&self, reader: &Reader) -> Result<()> {
        let socket = UdpSocket::bind(self.address).map_err(|error| self.explain(&error))?;
        socket.set_read_timeout(Some(READ_TIMEOUT))?;
        let open = State::Open(format!("UDP {}", socket.local_addr()?));
        reader.outbox.report(open.clone());
        let mut datagram = vec![0; MAX_DATAGRAM_BYTES];
        let (mut readings, mut heard, mut lost) = (0, Instant::now(), false);
        let mut device = self.address.ip();
        while reader.carries_on() {
            match socket.recv_from(&mut datagram) {
                Ok((length, from)) if self.hears(from.ip()) => {
                    let now = Instant::now();
                    let lines = datagram[..length].split(is_line_end);
                    let had_reading = reader
                        .outbox
                        .post(|batch| lines.fold(false, |any, line| batch.read(line, now) | any));
                    if had_reading {
                        (readings, heard, device) = (STREAM.min(readings + 1), now, from.ip());
                        if std::mem::take(&mut lost) {
                            reader.outbox.report(open.clone());
                        }
                    }
                }
                Ok((_, from)) => reader.outbox.post(|batch| {
                    batch.reject(Fault::OtherSender, from.ip().to_string().as_bytes())
                }),
                Err(error) if is_timeout(&error) => {}
                // The socket outlives an interface that goes down.
                Err(_) => thread::sleep(READ_TIMEOUT),
            }
            if heard.elapsed() > SILENCE && std::mem::take(&mut readings) == STREAM {
                lost = true;
                let cause = format!("the dial at {device} has stopped sending");
                reader.outbox.report(State::Lost(cause));
            }
        }
        Ok(())
    }

    fn hears(&self, from: IpAddr) -> bool {
        self.sender
            .is_none_or(|sender| sender.to_canonical() == from.to_canonical())
    }

    pub(super) fn explain(&self, error: &io::Error) -> Error {
        let cause = match error.kind() {
            ErrorKind::AddrInUse => {
                "the port is in use. Close the program that has it, or choose another port".into()
            }
            ErrorKind::PermissionDenied => "permission denied. Choose a port from 1024 up".into(),
            ErrorKind::AddrNotAvailable => format!(
                "this computer does not have that address. Give its own, not the dial's, or \
                 0.0.0.0:{} for all of them",
                self.address.port()
            ),
            _ => error.to_string(),
        };
        anyhow!("cannot listen on UDP {}: {cause}", self.address)
    }
}

pub(super) fn is_timeout(error: &io::Error) -> bool {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};
    matches!(error.kind(), TimedOut | WouldBlock | Interrupted)
}
