//! How the position of a dial becomes the value of a parameter.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Kind, Param, Params, Value};

/// Dials are numbered from 1 to this.
pub const CHANNELS: usize = 8;

/// One dial turning one parameter. It rests in a scene that has no such parameter.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    /// The dial, counted from 0.
    #[serde(default = "first_channel")]
    pub channel: usize,
    /// The name of what it turns.
    pub parameter: String,
    /// The values at the dial's two ends; with None, the parameter's whole range.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    /// Turning the dial up lowers the value.
    #[serde(default)]
    pub invert: bool,
    /// The seconds in which the value covers 63% of a jump.
    #[serde(default)]
    pub smoothing: f64,
}

fn first_channel() -> usize {
    1
}

impl Binding {
    /// The most that one set-up can have.
    pub const MAX_COUNT: usize = 64;
    /// The seconds that `smoothing` may be.
    pub const SMOOTHING: RangeInclusive<f64> = 0.0..=10.0;

    /// The first dial on all of a parameter's range.
    pub fn new(parameter: &str) -> Self {
        Self {
            channel: first_channel(),
            parameter: parameter.to_owned(),
            range: None,
            invert: false,
            smoothing: 0.0,
        }
    }

    /// What dials in the field expect: turning up raises cohesion and lowers separation.
    pub fn defaults() -> Vec<Self> {
        let separation = Self {
            invert: true,
            ..Self::new("separation")
        };
        vec![Self::new("cohesion"), separation]
    }

    /// The one of a scene's parameters that this turns.
    pub fn target<'a>(&self, params: &'a [Param]) -> Option<&'a Param> {
        let mut params = params.iter();
        params.find(|param| param.name == self.parameter && param.is_remote())
    }

    /// A binding that a user wrote, with its parameter spelt as it is declared.
    pub fn checked(&self, params: &[Param]) -> Result<Self> {
        let param = Params::defaults(&[params]).find(&self.parameter)?;
        param.check_remote()?;
        ensure!(
            (1..=CHANNELS).contains(&self.channel),
            "channel is {}, but it takes 1 to {CHANNELS}",
            self.channel
        );
        ensure!(
            Self::SMOOTHING.contains(&self.smoothing),
            "smoothing is {}, but it takes 0 to {} seconds",
            self.smoothing,
            Self::SMOOTHING.end()
        );
        for end in self.range.iter().flatten() {
            ensure!(
                param.range().is_some_and(|range| range.contains(end)),
                "the range reaches {end}, but {} takes {}",
                param.name,
                param.accepted()
            );
        }
        Ok(Self {
            parameter: param.name.to_owned(),
            ..self.clone()
        })
    }

    /// The ends that hold for `param`, which may be another scene's than they were chosen for.
    pub fn ends(&self, param: &Param) -> Option<[f64; 2]> {
        let (min, max) = param.range()?.into_inner();
        let ends = self.range.unwrap_or([min, max]);
        Some(ends.map(|end| end.clamp(min, max)))
    }

    /// The value with the dial at `position`, from 0 to 1.
    pub fn value(&self, param: &Param, position: f64) -> Value {
        let share = if self.invert {
            1.0 - position
        } else {
            position
        };
        match (param.kind, self.ends(param)) {
            (_, Some([_, high])) if share == 1.0 => param.closest(high),
            (_, Some([low, high])) if param.logarithmic && low.min(high) > 0.0 => {
                param.closest(low * (high / low).powf(share))
            }
            (_, Some([low, high])) => param.closest(low + (high - low) * share),
            (Kind::Choice(options), _) => {
                let index = (share * options.len() as f64) as usize;
                Value::Choice(options[index.min(options.len() - 1)])
            }
            _ => Value::Flag(share >= 0.5),
        }
    }
}

impl Param {
    /// Whether it may be set from outside the program.
    pub fn is_remote(&self) -> bool {
        self.live && self.kind != Kind::File
    }

    /// Fails, with the reason, if dials and scripts cannot set it.
    pub fn check_remote(&self) -> Result<()> {
        ensure!(
            self.is_remote(),
            "{} cannot change while the scene runs",
            self.name
        );
        Ok(())
    }

    /// None unless it is a number.
    pub fn range(&self) -> Option<RangeInclusive<f64>> {
        match self.kind {
            Kind::Number { min, max } => Some(min..=max),
            Kind::Integer { min, max } => Some(min as f64..=max as f64),
            _ => None,
        }
    }

    /// The nearest value that a numeric parameter takes.
    pub fn closest(&self, number: f64) -> Value {
        let number = match self.range() {
            Some(range) if !(self.automatic && number == 0.0) => {
                number.clamp(*range.start(), *range.end())
            }
            _ => number,
        };
        match self.kind {
            Kind::Integer { .. } => Value::Integer(number.round() as i64),
            _ => Value::Number(number),
        }
    }
}

impl Value {
    /// None for what is neither a number nor an integer.
    pub fn as_number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Integer(number) => Some(number as f64),
            _ => None,
        }
    }
}
