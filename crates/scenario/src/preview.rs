//! What import settings would make of a plan, for the import view to show before they are applied.

use std::sync::Arc;

use anyhow::Result;
use image::RgbImage;
use swarmfloor_base::params::{Param, Params};
use swarmfloor_base::progress::Progress;
use swarmfloor_map::settings::{
    INVERT, RESOLUTION, ROTATE, STATION_COLOURS, SVG_SCALE, THRESHOLD, UNITS,
};
use swarmfloor_map::survey::Survey;
use swarmfloor_map::{Crop, Edit, Floor, Plan, StationKind, Vector};
use swarmfloor_sim::Setup;

use super::Layout;

/// A plan as read, kept while its settings are tried.
pub struct Original {
    /// As it was read and turned.
    pub source: Arc<Plan>,
    /// Its own colours, shrunk for the screen.
    pub picture: RgbImage,
    /// Before it was turned.
    read: Arc<Plan>,
    /// The settings that it was read and turned with.
    import: Params,
    /// What the edits assume.
    edited: Frame,
}

/// The settings that decide how a plan is turned.
const TURNED_BY: [Param; 4] = [ROTATE, THRESHOLD, INVERT, STATION_COLOURS];

/// Where a floor lies on its plan.
#[derive(Clone, Copy)]
struct Frame {
    /// As `Plan::placing` gives these.
    length: f64,
    corner: [f64; 2],
    rotation: f64,
}

impl Frame {
    fn of(source: &Plan, params: &Params) -> Self {
        let (length, corner) = source.placing(params);
        Self {
            length,
            corner,
            rotation: source.rotation(),
        }
    }
}

/// What import settings make of a plan.
pub struct Preview {
    /// The settings, with the edits moved and scaled to stay on the same part of the plan.
    pub layout: Layout,
    /// The part that the crop keeps.
    pub window: Crop,
    /// Metres per pixel.
    pub resolution: f64,
    /// The width and height of what is wall, in metres.
    pub walls_extent: [f64; 2],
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
        let own = Layout::import_of(setup);
        let edited_on = || Self::get(None, setup, &own, max_side, progress).ok();
        let kept = kept.or_else(|| (*import != own).then(edited_on)?);
        let import = &kept
            .as_ref()
            .map_or(import.clone(), |kept| kept.with_units(import));
        let is_same = |kept: &Self, params: &[Param]| {
            (params.iter()).all(|param| kept.import.value(param) == import.value(param))
        };
        let is_read = |kept: &Self| {
            Vector::of(&kept.read.path).is_none_or(|it| it.reads_alike(&kept.import, import))
        };
        let is_turned = |kept: &Self| match import.value(&ROTATE) == ROTATE.default {
            true => is_same(kept, &[ROTATE]),
            false => is_same(kept, &TURNED_BY),
        };
        let read = match &kept {
            Some(kept) if is_read(kept) && is_turned(kept) => return Ok(kept.clone()),
            Some(kept) if is_read(kept) => kept.read.clone(),
            _ => {
                let mut tried = setup.clone();
                tried.params.take_values(import);
                Arc::new(tried.plan(progress)?)
            }
        };
        let turned = read.turned(import, progress)?;
        let source = turned.map_or(read.clone(), Arc::new);
        Ok(Arc::new(Self {
            picture: source.picture.shrunk(max_side),
            edited: kept.map_or_else(|| Frame::of(&source, import), |kept| kept.edited),
            import: import.clone(),
            source,
            read,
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
        let imported = self.source.import(&import, progress)?;
        let (walls_extent, plain) = (imported.walls_extent(), imported.floor);
        let (now, edited) = (Frame::of(&self.source, &import), self.edited);
        let scale = now.length / edited.length;
        let shift = [0, 1].map(|axis| edited.corner[axis] * scale - now.corner[axis]);
        let moved = setup
            .edits
            .iter()
            // Rectangles and racks lie along the axes, so they cannot turn with the plan.
            .filter(|edit| now.rotation == edited.rotation || matches!(edit, Edit::AddLevel(_)))
            .map(|edit| edit.transformed(scale, shift));
        let (floor, edits): (Floor, _) = plain.fitted(moved.collect(), progress)?;
        if edits.len() < setup.edits.len() {
            let lost = setup.edits.len() - edits.len();
            progress.warn(format!(
                "{lost} of the edits no longer fit, and will be left out"
            ));
        }

        progress.stage("Finding what is reachable")?;
        let mut tried = setup.clone();
        tried.params.take_values(&import);
        let mut survey = Survey::new(&floor, tried.body())?;
        if !floor.provenance.is_building {
            survey.crop(floor.window_of(&floor.levels()[0]));
        }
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
            walls_extent,
            warnings,
        })
    }
}
