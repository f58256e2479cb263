//! Whether an SVG is a picture on a page, or a building drawn at full size.

use std::str::FromStr;

use resvg::usvg::Tree;
use resvg::usvg::roxmltree::Document;
use svgtypes::{Length, LengthUnit, ViewBox};
use swarmfloor_base::params::Params;

use super::MAX_PIXELS;
use super::vector::{METRES_PER_UNIT, PLAUSIBLE};
use crate::settings::{DEFAULT_RESOLUTION, RESOLUTION, SVG_SCALE, UNITS};

const METRES_PER_PAGE_PIXEL: f64 = 0.0254 / 96.0;
/// No sheet of paper is this long, in metres.
const MAX_SHEET: f64 = 3.0;
/// A drawing with no size and fewer units than this would be a floor of under 5 m.
const MIN_PICTURE: f64 = 100.0;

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
        let (resolution, fineness) = (params.number(&RESOLUTION), params.number(&SVG_SCALE));
        let fits_as_a_page = width * height * fineness.powi(2) <= MAX_PIXELS as f64;
        let is_full_size = is_physical && side * METRES_PER_PAGE_PIXEL >= MAX_SHEET;
        let units = match stated {
            _ if chosen != "auto" => chosen,
            // A user who gives a scale has seen the page, and means that.
            _ if (resolution > 0.0 || fineness != 1.0) && fits_as_a_page => "page",
            _ if is_full_size => "auto",
            None | Some(LengthUnit::Percent) if view_box.is_some() && side < MIN_PICTURE => "m",
            _ if !is_physical && !fits_as_a_page && side / pixels_per_unit < 1e6 => "mm",
            _ => "page",
        };
        let full_size = (units == "auto").then_some(METRES_PER_PAGE_PIXEL / DEFAULT_RESOLUTION);
        let zoom = full_size.or(in_units(units)).unwrap_or(1.0);
        let metres = side * zoom * DEFAULT_RESOLUTION;
        let rescaled = side * zoom * fineness * resolution;
        if units != "page" && resolution > 0.0 && (rescaled / metres - 1.0).abs() > 0.01 {
            warn(format!(
                "resolution={resolution} makes it {rescaled:.1} m long, where its units give \
                 {metres:.1} m; svg_scale changes only how finely it is drawn"
            ));
        } else if chosen == "auto" && in_units(units).is_some() {
            warn(format!(
                "it states no real size, so its numbers are taken as units={units}, which makes it \
                 {metres:.1} m long"
            ));
        } else if chosen == "auto"
            && units == "page"
            && resolution == 0.0
            && !PLAUSIBLE.contains(&metres)
        {
            let other = if metres < *PLAUSIBLE.start() {
                "m"
            } else {
                "mm"
            };
            let instead = side * in_units(other).unwrap_or(1.0) * DEFAULT_RESOLUTION;
            warn(format!(
                "as a page it is a floor {metres:.1} m long; units={other} makes it {instead:.1} m, \
                 and resolution sets any other scale"
            ));
        }
        let gives_it =
            |name: &&str| in_units(name).is_some_and(|other| (other / zoom - 1.0).abs() < 1e-3);
        let named = full_size.and(
            METRES_PER_UNIT
                .map(|(name, _)| name)
                .into_iter()
                .find(gives_it),
        );
        Self {
            zoom,
            units: named.unwrap_or(units),
        }
    }
}
