//! What a line means. docs/live-control.md is the specification.

use std::fmt;

use swarmfloor_base::params::{CHANNELS, Kind, Param, Value};
use swarmfloor_sim::SCENES;

pub(crate) const MAX_LINE_BYTES: usize = 128;
/// The readings at the top of a dial's travel: an Arduino's `S:n`, and an ESP32's bare number.
const TAGGED_TOP: f64 = 1023.0;
const BARE_TOP: f64 = 4095.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Message {
    /// A channel, and its dial's position from 0 to 1.
    Dial(usize, f64),
    /// A number may still be out of the range that the running scene has for it.
    Set(&'static str, Value),
    Pause(bool),
    Reset,
}

/// A message, and whether it was brought into range.
pub(crate) type Parsed = Result<(Message, bool), Fault>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NotText,
    TooLong,
    CutOff,
    Unknown,
    NoSuchParameter,
    NotLive,
    BadValue,
    OtherSender,
}

impl Message {
    /// Whether `later` makes this one pointless.
    pub(crate) fn is_replaced_by(&self, later: &Self) -> bool {
        match (self, later) {
            (Self::Dial(own, _), Self::Dial(other, _)) => own == other,
            (Self::Set(own, _), Self::Set(other, _)) => own == other,
            (Self::Pause(_), Self::Pause(_)) | (Self::Reset, Self::Reset) => true,
            _ => false,
        }
    }
}

pub(crate) fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// None for a blank line.
pub(crate) fn parse(line: &[u8]) -> Option<Parsed> {
    if line.len() > MAX_LINE_BYTES {
        return Some(Err(Fault::TooLong));
    }
    let Ok(text) = str::from_utf8(line) else {
        return Some(Err(Fault::NotText));
    };
    // PowerShell starts with a byte order mark, and C often sends a string's terminator.
    let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}'));
    (!text.is_empty()).then(|| message(&text.to_ascii_lowercase()))
}

fn message(text: &str) -> Parsed {
    let message = match (text, text.split_once('='), text.split_once(':')) {
        ("pause", ..) => Message::Pause(true),
        ("resume", ..) => Message::Pause(false),
        ("reset", ..) => Message::Reset,
        (_, Some((name, value)), _) => setting(&name.trim().replace('-', "_"), value.trim())?,
        (_, _, Some((tag, reading))) => {
            let channel = match tag.trim().as_bytes() {
                b"s" => 1,
                [b's', digit @ b'1'..=b'9'] => usize::from(digit - b'0'),
                _ => return Err(Fault::Unknown),
            };
            return dial(channel, reading.trim(), TAGGED_TOP);
        }
        _ => return dial(1, text, BARE_TOP),
    };
    Ok((message, false))
}

fn dial(channel: usize, text: &str, top: f64) -> Parsed {
    // Line noise can spell `inf` or `7e3`, which Rust would read.
    let is_decimal = text.bytes().all(|byte| b"0123456789+-.".contains(&byte));
    match text.parse::<f64>() {
        Ok(reading) if is_decimal && channel <= CHANNELS => {
            let within = reading.clamp(0.0, top);
            Ok((Message::Dial(channel, within / top), within != reading))
        }
        _ => Err(Fault::Unknown),
    }
}

/// Any scene's parameter will do here, so that a bad value never replaces a good one that waits.
fn setting(name: &str, text: &str) -> Result<Message, Fault> {
    let params = SCENES.iter().flat_map(|kind| kind.params);
    let named = params.filter(|param| param.name == name);
    named.clone().next().ok_or(Fault::NoSuchParameter)?;
    let mut live = named.filter(|param| param.is_remote());
    let name = live.clone().next().ok_or(Fault::NotLive)?.name;
    let value = live.find_map(|param| value(param, text));
    Ok(Message::Set(name, value.ok_or(Fault::BadValue)?))
}

/// A script that computes a whole number often prints it as `200.0`.
fn value(param: &Param, text: &str) -> Option<Value> {
    let kind = match param.range().map(|range| range.into_inner()) {
        Some((min, max)) => Kind::Number { min, max },
        None => param.kind,
    };
    Param { kind, ..*param }.parse(text).ok()
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotText => f.write_str("it is not text"),
            Self::TooLong => write!(f, "it is longer than {MAX_LINE_BYTES} bytes"),
            Self::CutOff => f.write_str("it may be only part of a line"),
            Self::Unknown => f.write_str("it is not a reading, NAME=VALUE, pause, resume or reset"),
            Self::NoSuchParameter => f.write_str("there is no such live parameter"),
            Self::NotLive => f.write_str("that parameter cannot change while the scene runs"),
            Self::BadValue => f.write_str("that parameter does not take that value"),
            Self::OtherSender => f.write_str("that sender is not allowed"),
        }
    }
}
