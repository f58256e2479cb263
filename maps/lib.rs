//! The floor plans in this folder, embedded in the program.

/// A plan that needs no file.
#[derive(Debug, PartialEq)]
pub struct BuiltIn {
    /// As a scenario names it.
    pub name: &'static str,
    /// As the window shows it.
    pub title: &'static str,
    /// A PNG file.
    pub bytes: &'static [u8],
}

macro_rules! built_in {
    ($name:literal, $title:literal) => {
        BuiltIn {
            name: $name,
            title: $title,
            bytes: include_bytes!(concat!($name, ".png")),
        }
    };
}

/// The first is the default.
pub const BUILT_IN: &[BuiltIn] = &[
    built_in!("warehouse", "Warehouse"),
    built_in!("sortation", "Sortation floor"),
    built_in!("two-halls", "Two halls"),
    built_in!("cross-dock", "Cross-dock"),
];
