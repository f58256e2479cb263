//! The value of a parameter.

use std::fmt;

use swarmfloor_base::params::Params;

/// A parameter's value. `swarmfloor params` lists the names, and what each takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A real or a whole number.
    Number(f64),
    /// A switch.
    Flag(bool),
    /// A choice, a path, `auto`, or any value as `--set` takes it.
    Text(String),
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

pub(crate) fn apply(values: &[(String, Value)], params: &mut Params) -> anyhow::Result<()> {
    let mut values = values.iter();
    values.try_for_each(|(name, value)| params.set_text(name, &value.to_string()))
}
