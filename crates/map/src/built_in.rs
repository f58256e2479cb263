//! The plans of `maps/`, embedded in the program. A packaged crate holds only its own folder, so
//! `tools/draw_maps.py` writes them to `built_in/` too.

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
            bytes: include_bytes!(concat!("../built_in/", $name, ".png")),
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

#[cfg(test)]
mod tests {
    #[test]
    fn they_are_the_plans_that_users_find_in_maps() {
        for plan in super::BUILT_IN {
            let shown = std::fs::read(format!("../../maps/{}.png", plan.name)).unwrap();
            assert!(shown == plan.bytes, "run tools/draw_maps.py");
        }
    }
}
