//! Whether an SVG is a picture on a page, or a building drawn at full size.

use std::str::FromStr;

use resvg::usvg::Tree;
use resvg::usvg::roxmltree::Document;
use svgtypes::{Length, LengthUnit, ViewBox};
use swarmfloor_base::params::Params;

use super::MAX_PIXELS;
use crate::settings::{DEFAULT_RESOLUTION, RESOLUTION, SVG_SCALE, UNITS};

const METRES_PER_UNIT: [(&str, f64); 5] = [
    ("mm", 0.001),
    ("cm", 0.01),
    ("m", 1.0),
    ("in", 0.0254),
    ("ft", 0.3048),
];
const METRES_PER_PAGE_PIXEL: f64 = 0.0254 / 96.0;
/// No sheet of paper is this long, in metres.
const MAX_SHEET: f64 = 3.0;
/// A drawing with no size and fewer units than this would be a floor of under 5 m.
const MIN_PICTURE: f64 = 100.0;
/// The lengths, in metres, outside which a floor is more likely a mistake of units.
const PLAUSIBLE: std::ops::RangeInclusive<f64> = 8.0..=600.0;

pub(crate) struct Size {
    /// Pixels to draw for each of the page's, before `svg_scale`.
    pub(crate) zoom: f64,
    /// The value of `units` that gives this, or `auto` if none does.
    pub(crate) units: &'static str,
}

impl Size {
    pub(crate) fn of(
        document: &Document,
        tree: &Tree,
        params: &Params,
        warn: &dyn Fn(String),
    ) -> Self {
        let root = document.root_element();
        let [width, height] = [tree.size().width(), tree.size().height()].map(f64::from);
        let view_box = root
            .attribute("viewBox")
            .and_then(|text| ViewBox::from_str(text).ok());
        let pixels_per_unit = view_box.map_or(1.0, |it| (width / it.w).min(height / it.h));
        let length = root.attribute("width").or(root.attribute("height"));
        let stated = length
            .and_then(|text| Length::from_str(text).ok())
            .map(|length| length.unit);
        let is_physical = matches!(
            stated,
            Some(
                LengthUnit::Mm | LengthUnit::Cm | LengthUnit::In | LengthUnit::Pt | LengthUnit::Pc
            )
        );
        let in_units = |units: &str| {
            let (_, metres) = METRES_PER_UNIT.iter().find(|(name, _)| *name == units)?;
            Some(metres / pixels_per_unit / DEFAULT_RESOLUTION)
        };

        let (chosen, side) = (params.choice(&UNITS), width.max(height));
        if chosen != "auto" {
            return Self {
                zoom: in_units(chosen).unwrap_or(1.0),
                units: chosen,
            };
        }
        // A user who gives a scale has seen the page, and means that.
        let is_scaled = params.number(&RESOLUTION) > 0.0 || params.number(&SVG_SCALE) != 1.0;
        let guess = match stated {
            _ if is_scaled => {
                return Self {
                    zoom: 1.0,
                    units: "page",
                };
            }
            _ if is_physical && side * METRES_PER_PAGE_PIXEL >= MAX_SHEET => {
                let zoom = METRES_PER_PAGE_PIXEL / DEFAULT_RESOLUTION;
                let gives_it = |name: &&str| {
                    in_units(name).is_some_and(|other| (other / zoom - 1.0).abs() < 1e-3)
                };
                let units = METRES_PER_UNIT
                    .map(|(name, _)| name)
                    .into_iter()
                    .find(gives_it);
                return Self {
                    zoom,
                    units: units.unwrap_or("auto"),
                };
            }
            None | Some(LengthUnit::Percent) if view_box.is_some() && side < MIN_PICTURE => "m",
            _ if !is_physical
                && width * height > MAX_PIXELS as f64
                && side / pixels_per_unit < 1e6 =>
            {
                "mm"
            }
            _ => "page",
        };
        let zoom = in_units(guess).unwrap_or(1.0);
        let metres = side * zoom * DEFAULT_RESOLUTION;
        if guess != "page" {
            warn(format!(
                "it states no real size, so its numbers are taken as units={guess}, which makes \
                 it {metres:.1} m long"
            ));
        } else if !PLAUSIBLE.contains(&metres) {
            let other = if metres < *PLAUSIBLE.start() {
                "m"
            } else {
                "mm"
            };
            let instead = side * in_units(other).unwrap_or(1.0) * DEFAULT_RESOLUTION;
            warn(format!(
                "as a page it is a floor {metres:.1} m long; units={other} makes it {instead:.1} \
                 m, and resolution sets any other scale"
            ));
        }
        Self { zoom, units: guess }
    }
}
