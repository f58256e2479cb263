//! What import settings would make of a plan, for the import view to show before they are applied.

use std::sync::Arc;

use anyhow::Result;
use image::RgbImage;
use swarmfloor_base::params::{Params, Value};
use swarmfloor_base::progress::Progress;
use swarmfloor_map::settings::{HAIRLINES, INVERT, RESOLUTION, ROBOT_WIDTH, SVG_SCALE, UNITS};
use swarmfloor_map::survey::Survey;
use swarmfloor_map::{Crop, Floor, Plan, StationKind};
use swarmfloor_sim::Setup;

use super::Layout;

/// A plan as read, kept while its settings are tried.
pub struct Original {
    /// As it was read.
    pub source: Plan,
    /// Its own colours, shrunk for the screen.
    pub picture: RgbImage,
    /// The settings that decide how an SVG is drawn, as it was read with.
    drawn_as: [Value; 4],
    /// The size in metres of the whole plan, and the floor's corner in it, that the edits assume.
    edited_width: f64,
    edited_corner: [f64; 2],
}

/// What import settings make of a plan.
pub struct Preview {
    /// The settings, with the edits moved and scaled to stay on the same part of the plan.
    pub layout: Layout,
    /// The part that the crop keeps.
    pub window: Crop,
    /// Metres per pixel.
    pub resolution: f64,
    /// Coloured by class.
    pub picture: RgbImage,
    /// In m².
    pub reachable_area: f64,
    /// Whether it has both kinds.
    pub has_stations: bool,
    /// What reading it gave.
    pub warnings: Vec<String>,
}

impl Original {
    /// Reads the plan of `setup` as `import` needs it, unless `kept` already is that.
    pub fn get(
        kept: Option<Arc<Self>>,
        setup: &Setup,
        import: &Params,
        max_side: u32,
        progress: &Progress,
    ) -> Result<Arc<Self>> {
        let import = &kept
            .as_ref()
            .map_or(import.clone(), |kept| kept.with_units(import));
        let drawn_as = [SVG_SCALE, UNITS, HAIRLINES, INVERT].map(|param| import.value(&param));
        let (source, edited_width, edited_corner) = match kept {
            Some(kept) if kept.drawn_as == drawn_as || kept.source.units.is_none() => {
                return Ok(kept);
            }
            Some(kept) => {
                let mut rescaled = setup.clone();
                rescaled.params.take_values(import);
                (
                    rescaled.plan(progress)?,
                    kept.edited_width,
                    kept.edited_corner,
                )
            }
            None => {
                let source = setup.plan(progress)?;
                let width = width_in_metres(&source, &setup.params);
                // A crop that leaves nothing has no edits on it, and is what the view is to mend.
                let corner = source.corner(&setup.params).unwrap_or_default();
                (source, width, corner)
            }
        };
        Ok(Arc::new(Self {
            picture: source.picture.shrunk(max_side),
            source,
            drawn_as,
            edited_width,
            edited_corner,
        }))
    }

    /// Giving a scale turns automatic units into `page`, so those that are in view are named.
    fn with_units(&self, import: &Params) -> Params {
        let mut import = import.clone();
        let is_scaled = import.number(&RESOLUTION) > 0.0 || import.number(&SVG_SCALE) != 1.0;
        if let Some(units) = self
            .source
            .units
            .filter(|&units| units != "page" && is_scaled && import.choice(&UNITS) == "auto")
        {
            import
                .set_text(UNITS.name, units)
                .expect("the reader gives one of the choices");
        }
        import
    }

    /// With a picture of at most `max_side` pixels on a side.
    pub fn preview(
        &self,
        setup: &Setup,
        import: Params,
        max_side: u32,
        progress: &Progress,
    ) -> Result<Preview> {
        let import = self.with_units(&import);
        let plain = self.source.import(&import, progress)?.floor;
        let scale = width_in_metres(&self.source, &import) / self.edited_width;
        let corner = self.source.corner(&import)?;
        let shift = [0, 1].map(|axis| self.edited_corner[axis] * scale - corner[axis]);
        let moved = setup
            .edits
            .iter()
            .map(|edit| edit.transformed(scale, shift));
        let (floor, edits): (Floor, _) = plain.fitted(moved.collect(), progress)?;
        if edits.len() < setup.edits.len() {
            let lost = setup.edits.len() - edits.len();
            progress.warn(format!(
                "{lost} of the edits no longer fit, and will be left out"
            ));
        }

        progress.stage("Finding what is reachable")?;
        let survey = Survey::new(&floor, import.number(&ROBOT_WIDTH));
        // The plan was read by an earlier job, whose warnings the floor has kept.
        floor
            .provenance
            .warnings
            .iter()
            .for_each(|warning| progress.warn(warning));
        let mut warnings = progress.take_warnings();
        warnings.extend(survey.warning().into_iter().chain(floor.generated_note()));
        let has_stations = StationKind::ALL
            .into_iter()
            .all(|kind| floor.has_station(kind));
        if !has_stations {
            warnings = vec!["there is no free floor; try Invert or a lower threshold".to_owned()];
        }
        Ok(Preview {
            window: self.source.window(&import)?,
            layout: Layout { import, edits },
            resolution: floor.resolution,
            picture: survey.picture(max_side),
            reachable_area: survey.reachable() as f64 * floor.resolution.powi(2),
            has_stations,
            warnings,
        })
    }
}

fn width_in_metres(source: &Plan, params: &Params) -> f64 {
    f64::from(source.picture.width) * source.scale(params)
}
