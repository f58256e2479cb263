//! Parameters: declared once as constants, held as checked values.

mod binding;
mod declaration;

use std::path::Path;

use anyhow::{Result, anyhow};
use serde::{Serialize, Serializer};

pub use binding::{Binding, CHANNELS};
pub use declaration::{Kind, Param, Value};

/// Values for a list of declarations, each always within its range.
///
/// Reading a parameter that is not in the list gives its default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Params {
    entries: Vec<(Param, Value)>,
}

impl Params {
    /// Every parameter of `groups` at its default.
    pub fn defaults(groups: &[&[Param]]) -> Self {
        let declarations = groups.iter().copied().flatten();
        Self {
            entries: declarations.map(|param| (*param, param.default)).collect(),
        }
    }

    /// In the order of their declaration.
    pub fn iter(&self) -> impl Iterator<Item = (&Param, Value)> {
        self.entries.iter().map(|(param, value)| (param, *value))
    }

    /// The declaration of `name`, whatever its letter case and with `-` for `_`.
    pub fn find(&self, name: &str) -> Result<Param> {
        Ok(self.entries[self.position(name)?].0)
    }

    fn position(&self, name: &str) -> Result<usize> {
        let wanted = name.trim().to_lowercase().replace('-', "_");
        let names = || self.entries.iter().map(|(param, _)| param.name);
        names()
            .position(|known| known == wanted)
            .ok_or_else(|| match nearest(&wanted, names()) {
                Some(known) => anyhow!("unknown parameter {name:?}; did you mean {known}?"),
                None => anyhow!(
                    "unknown parameter {name:?}; this scene has {}",
                    names().collect::<Vec<_>>().join(", ")
                ),
            })
    }

    /// Fails on an unknown name, or a value that the parameter does not take.
    pub fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let position = self.position(name)?;
        let (param, current) = &mut self.entries[position];
        param.check(value)?;
        *current = value;
        Ok(())
    }

    /// As `set`, from text as users type it.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        self.set(name, self.find(name)?.parse(text)?)
    }

    /// Takes the value of each parameter that `other` has too.
    pub fn take_values(&mut self, other: &Self) {
        for (param, value) in &mut self.entries {
            if let Some((_, theirs)) = other.entries.iter().find(|(known, _)| known == param) {
                *value = *theirs;
            }
        }
    }

    /// A warning for each parameter that is not at its default, and that a rule which applies lists
    /// as doing nothing. The first such rule gives the reason.
    pub fn without_effect(&self, rules: &[(bool, &[Param], &str)]) -> Vec<String> {
        let changed = self.iter().filter(|(param, value)| *value != param.default);
        let warning = |(param, value): (&Param, Value)| {
            let (.., reason) = rules.iter().find(|(applies, idle, _)| {
                *applies && idle.iter().any(|idle| idle.name == param.name)
            })?;
            Some(format!(
                "{}={value} has no effect, since {reason}",
                param.name
            ))
        };
        changed.filter_map(warning).collect()
    }

    /// Its default, if it is not one of these parameters.
    pub fn value(&self, param: &Param) -> Value {
        let entry = self
            .entries
            .iter()
            .find(|(known, _)| known.name == param.name);
        entry.map_or(param.default, |(_, value)| *value)
    }

    /// The value of a real number.
    pub fn number(&self, param: &Param) -> f64 {
        match self.value(param) {
            Value::Number(x) => x,
            _ => unreachable!("{} is not declared as a number", param.name),
        }
    }

    /// A number at the precision of the kernels.
    pub fn float(&self, param: &Param) -> f32 {
        self.number(param) as f32
    }

    /// The value of a whole number.
    pub fn integer(&self, param: &Param) -> i64 {
        match self.value(param) {
            Value::Integer(n) => n,
            _ => unreachable!("{} is not declared as an integer", param.name),
        }
    }

    /// The value of a switch.
    pub fn flag(&self, param: &Param) -> bool {
        self.value(param) == Value::Flag(true)
    }

    /// None if no file is set.
    pub fn file(&self, param: &Param) -> Option<&'static Path> {
        match self.value(param) {
            Value::File(path) => (!path.is_empty()).then(|| Path::new(path)),
            _ => unreachable!("{} is not declared as a file", param.name),
        }
    }

    /// A list of names, as it was typed.
    pub fn names(&self, param: &Param) -> &'static str {
        match self.value(param) {
            Value::Names(text) => text,
            _ => unreachable!("{} is not declared as names", param.name),
        }
    }

    /// The word that is chosen.
    pub fn choice(&self, param: &Param) -> &'static str {
        match self.value(param) {
            Value::Choice(option) => option,
            _ => unreachable!("{} is not declared as a choice", param.name),
        }
    }
}

impl Serialize for Params {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(param, value)| (param.name, value)))
    }
}

/// The name that a misspelt `word` most likely meant.
pub fn nearest<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = names
        .into_iter()
        .map(|name| (strsim::jaro_winkler(word, name), name));
    let (likeness, name) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness > 0.8).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAIN: Param = Param::number("wall_gain", 1.0, 0.5..=4.0).automatic();
    const ROUNDS: Param = Param::integer("rounds", 3, 1..=9);
    const TURNS: Param = Param::flag("turns", true);
    const MEMORY: Param = Param::choice("memory", &["constant", "global"]);

    fn params() -> Params {
        Params::defaults(&[&[GAIN, ROUNDS], &[TURNS, MEMORY]])
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        let mut params = params();
        for (name, text) in [
            ("Wall-Gain", " 2.5 "),
            ("rounds", "9"),
            ("turns", "FALSE"),
            ("memory", "Global"),
        ] {
            params.set_text(name, text).unwrap();
        }
        let json = serde_json::to_string(&params).unwrap();
        assert_eq!(
            json,
            r#"{"wall_gain":2.5,"rounds":9,"turns":false,"memory":"global"}"#
        );
        params.set_text("wall_gain", "auto").unwrap();
        assert_eq!(params.number(&GAIN), 0.0);
    }

    #[test]
    fn a_refused_value_names_the_cause_and_changes_nothing() {
        let mut changed = params();
        for (name, text, cause) in [
            ("wall_gain", "4.1", "from 0.5 to 4"),
            ("wall_gain", "NaN", "cannot be \"NaN\""),
            ("wall_gain", "1,5", "cannot be \"1,5\""),
            ("rounds", "0", "out of range"),
            ("memory", "shared", "one of constant, global"),
            ("wal_gain", "1", "did you mean wall_gain?"),
            ("zzz", "1", "wall_gain, rounds, turns, memory"),
        ] {
            let message = changed.set_text(name, text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
        assert_eq!(changed, params());
    }
}
