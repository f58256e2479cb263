//! What a drawing's numbers stand for, which its header often gets wrong or leaves out.

use acadrust::document::HeaderVariables;
use glam::DVec2;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use crate::read::vector::{METRES_PER_UNIT, PLAUSIBLE};
use crate::settings::UNITS;

/// By the codes of `$INSUNITS`.
const STATED: [(i16, &str, f64); 10] = [
    (1, "in", 0.0254),
    (2, "ft", 0.3048),
    (3, "mile", 1609.344),
    (4, "mm", 0.001),
    (5, "cm", 0.01),
    (6, "m", 1.0),
    (7, "km", 1000.0),
    (10, "yd", 0.9144),
    (14, "dm", 0.1),
    (21, "survey foot", 1200.0 / 3937.0),
];

/// The metres in a unit of a drawing whose walls are `size` units across.
pub(super) fn metres(
    header: &HeaderVariables,
    size: DVec2,
    params: &Params,
    progress: &Progress,
) -> f64 {
    let named = |name: &str| METRES_PER_UNIT.into_iter().find(|unit| unit.0 == name);
    let is_plausible =
        |&(_, metres): &(&str, f64)| PLAUSIBLE.contains(&(size.max_element() * metres));
    let makes = |(name, metres): (&str, f64)| {
        let DVec2 { x, y } = size * metres;
        let decimals = if x.max(y) < 1.0 { 3 } else { 1 };
        (
            format!("units={name}"),
            format!("{x:.decimals$} × {y:.decimals$} m"),
        )
    };
    // Lengths that are shown in feet and inches are held in inches.
    let order = match header.linear_unit_format {
        3 | 4 => ["in", "ft", "m", "mm", "cm"],
        _ => ["m", "mm", "cm", "in", "ft"],
    };
    let likely = || order.into_iter().filter_map(named).filter(is_plausible);
    let others = |taken: &str| -> String {
        let others = likely().filter(|unit| unit.0 != taken).map(makes);
        (others.map(|(setting, size)| format!("; {setting} makes it {size}"))).collect()
    };

    let chosen = params.choice(&UNITS);
    if chosen == "page" {
        progress.warn("units=page has no effect, since a CAD drawing has no page");
    }
    let stated = STATED.iter().find(|unit| unit.0 == header.insertion_units);
    let Some(unit) = named(chosen).or(stated.map(|&(_, name, metres)| (name, metres))) else {
        let too_large = size.max_element() > *PLAUSIBLE.end();
        let nearest = if too_large { ("mm", 0.001) } else { ("m", 1.0) };
        let unit = likely().next().unwrap_or(nearest);
        let ((setting, size), others) = (makes(unit), others(unit.0));
        progress.warn(format!(
            "it states no units, so they are taken as {setting}, which makes it {size}{others}"
        ));
        return unit.1;
    };
    if !is_plausible(&unit) {
        progress.warn(format!(
            "at 1 {} to the unit it is {}, an implausible size for a building, so check its units{}",
            unit.0,
            makes(unit).1,
            others(unit.0)
        ));
    }
    unit.1
}
