//! What a parameter is: its name, unit, range, default and help.

use std::fmt;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use serde::Serialize;

/// One setting. The slider, `--set`, saved files and the reference page all come from this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Param {
    /// As `--set` takes it.
    pub name: &'static str,
    /// One or two sentences, for its tooltip and the reference.
    pub help: &'static str,
    /// Empty for a pure number.
    pub unit: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// Its value until it is set.
    pub default: Value,
    /// False where a change takes effect only by starting the scene again.
    pub live: bool,
    /// The range spans orders of magnitude, so its slider is logarithmic.
    pub logarithmic: bool,
    /// Zero asks the program to choose, whatever the range.
    pub automatic: bool,
    /// It takes `Value::AUTO` too, since zero is a value like any other.
    pub or_auto: bool,
}

/// The values that a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A real number within bounds.
    Number {
        /// Included.
        min: f64,
        /// Included.
        max: f64,
    },
    /// A whole number within bounds.
    Integer {
        /// Included.
        min: i64,
        /// Included.
        max: i64,
    },
    /// True or false.
    Flag,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// The path of a file, or empty for none.
    File,
    /// Names, parted by commas.
    Names,
}

/// A parameter's value, of one `Kind`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// Always finite.
    Number(f64),
    /// With `automatic`, 0 stands for auto.
    Integer(i64),
    /// On or off.
    Flag(bool),
    /// One of the parameter's words.
    Choice(&'static str),
    /// A path; empty for none.
    File(&'static str),
    /// As they were typed.
    Names(&'static str),
}

impl Value {
    /// Asks the program to choose a parameter that is `or_auto`.
    pub const AUTO: Self = Self::Choice("auto");
}

impl Param {
    const fn new(name: &'static str, kind: Kind, default: Value) -> Self {
        Self {
            name,
            help: "",
            unit: "",
            kind,
            default,
            live: true,
            logarithmic: false,
            automatic: false,
            or_auto: false,
        }
    }

    /// Declares a real number.
    pub const fn number(name: &'static str, default: f64, range: RangeInclusive<f64>) -> Self {
        let kind = Kind::Number {
            min: *range.start(),
            max: *range.end(),
        };
        Self::new(name, kind, Value::Number(default))
    }

    /// Declares a whole number.
    pub const fn integer(name: &'static str, default: i64, range: RangeInclusive<i64>) -> Self {
        let kind = Kind::Integer {
            min: *range.start(),
            max: *range.end(),
        };
        Self::new(name, kind, Value::Integer(default))
    }

    /// Declares a switch.
    pub const fn flag(name: &'static str, default: bool) -> Self {
        Self::new(name, Kind::Flag, Value::Flag(default))
    }

    /// The first option is the default.
    pub const fn choice(name: &'static str, options: &'static [&'static str]) -> Self {
        Self::new(name, Kind::Choice(options), Value::Choice(options[0]))
    }

    /// Declares a path, empty by default.
    pub const fn file(name: &'static str) -> Self {
        Self::new(name, Kind::File, Value::File(""))
    }

    /// Declares a list of names, `auto` by default.
    pub const fn names(name: &'static str) -> Self {
        Self::new(name, Kind::Names, Value::Names("auto"))
    }

    /// Adds what the user reads about it.
    pub const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    /// Adds its unit.
    pub const fn unit(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    /// Makes a change wait for the scene's next start.
    pub const fn restarts(self) -> Self {
        Self {
            live: false,
            ..self
        }
    }

    /// Gives it a logarithmic slider.
    pub const fn logarithmic(self) -> Self {
        Self {
            logarithmic: true,
            ..self
        }
    }

    /// Lets it be `auto`, which is held as 0.
    pub const fn automatic(self) -> Self {
        Self {
            automatic: true,
            ..self
        }
    }

    /// Lets it be `auto`, which is held as `Value::AUTO`.
    pub const fn or_auto(self) -> Self {
        Self {
            or_auto: true,
            ..self
        }
    }

    /// Reads a value as a user types it, without checking its range.
    pub fn parse(&self, text: &str) -> Result<Value> {
        let text = text.trim();
        let lower = text.to_lowercase();
        let word = if self.automatic && lower == "auto" {
            "0"
        } else {
            &lower
        };
        let value = match self.kind {
            _ if self.or_auto && word == "auto" => Some(Value::AUTO),
            Kind::Number { .. } => word
                .parse()
                .ok()
                .filter(|x: &f64| x.is_finite())
                .map(Value::Number),
            Kind::Integer { .. } => word.parse().ok().map(Value::Integer),
            Kind::Flag => match word {
                "true" | "on" | "yes" | "1" => Some(Value::Flag(true)),
                "false" | "off" | "no" | "0" => Some(Value::Flag(false)),
                _ => None,
            },
            Kind::Choice(options) => options
                .iter()
                .find(|&&option| option == word)
                .map(|o| Value::Choice(o)),
            // These are chosen a few times in a run; leaking them keeps values `Copy`.
            Kind::File => Some(Value::File(text.to_owned().leak())),
            Kind::Names => Some(Value::Names(text.to_owned().leak())),
        };
        match value {
            Some(value) => Ok(value),
            None => bail!(
                "{} cannot be {text:?}: it takes {}",
                self.name,
                self.accepted()
            ),
        }
    }

    /// Fails if the value is of another kind, or out of range.
    pub fn check(&self, value: Value) -> Result<()> {
        let fits = match (self.kind, value) {
            (Kind::Number { min, max }, Value::Number(x)) => {
                (min..=max).contains(&x) || (self.automatic && x == 0.0)
            }
            (Kind::Integer { min, max }, Value::Integer(n)) => {
                (min..=max).contains(&n) || (self.automatic && n == 0)
            }
            (Kind::Flag, Value::Flag(_))
            | (Kind::File, Value::File(_))
            | (Kind::Names, Value::Names(_)) => true,
            (Kind::Choice(options), Value::Choice(option)) => options.contains(&option),
            _ => self.or_auto && value == Value::AUTO,
        };
        if !fits {
            bail!(
                "{}={value} is out of range: it takes {}",
                self.name,
                self.accepted()
            );
        }
        Ok(())
    }

    /// The values this takes, in words.
    pub fn accepted(&self) -> String {
        let values = match self.kind {
            Kind::Number { min, max } => format!("a number from {min} to {max}"),
            Kind::Integer { min, max } => format!("a whole number from {min} to {max}"),
            Kind::Flag => "true or false".to_owned(),
            Kind::Choice(options) => format!("one of {}", options.join(", ")),
            Kind::File => "the path of a file".to_owned(),
            Kind::Names => "names parted by commas, or auto".to_owned(),
        };
        if self.automatic || self.or_auto {
            format!("{values}, or auto")
        } else {
            values
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Number(x) => x.fmt(f),
            Value::Integer(n) => n.fmt(f),
            Value::Flag(on) => on.fmt(f),
            Value::Choice(text) | Value::File(text) | Value::Names(text) => text.fmt(f),
        }
    }
}
