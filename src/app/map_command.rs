//! `swarmfloor map`: what a floor plan was read as.

use std::fmt::Write;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use swarmfloor_base::files;
use swarmfloor_base::guard::Content;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_map::settings::LEVEL;
use swarmfloor_map::survey::{Class, Survey};
use swarmfloor_map::{self as map, Cell, Counts, Floor, Imported, Layer, Station, StationKind};
use swarmfloor_scenario as scenario;
use swarmfloor_sim::{Setup, Source, fleet};

use super::options::{self, JsonOption, Settings};
use super::terminal;

#[derive(Args)]
pub struct MapOptions {
    /// A floor plan or a scenario
    file: PathBuf,
    #[command(flatten)]
    settings: Settings,
    /// Save a picture of walls, stations, and what is unreachable or too narrow
    #[arg(long, value_name = "F.png")]
    picture: Option<PathBuf>,
    /// Save the floor as a ROS map, a MovingAI map or a scenario; repeatable
    #[arg(long, value_name = "F.yaml|F.map|F.toml")]
    export: Vec<PathBuf>,
    #[command(flatten)]
    output: JsonOption,
}

#[derive(Serialize)]
struct Report {
    width: u32,
    height: u32,
    resolution: f64,
    #[serde(flatten)]
    counts: Counts,
    origin: [f64; 3],
    rotation: f64,
    walls_extent: [f64; 2],
    layers: Vec<Layer>,
    /// The one that all else is of, or `all`.
    level: String,
    levels: Vec<LevelReport>,
    lifts: Vec<LiftReport>,
    keep_out: u64,
    reachable: u64,
    too_narrow: u64,
    stations: Vec<StationReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    params: Params,
}

#[derive(Serialize)]
struct LevelReport {
    name: String,
    /// In metres.
    size: [f64; 2],
    left: f64,
    origin: [f64; 3],
}

#[derive(Serialize)]
struct LiftReport {
    name: String,
    levels: Vec<String>,
    /// In the ROS map frame.
    centre: [f64; 2],
    capacity: u32,
    door_time: f64,
    travel_time: f64,
}

#[derive(Serialize)]
struct StationReport {
    name: String,
    kind: StationKind,
    level: String,
    /// In the ROS map frame.
    centre: [f64; 2],
    pixels: usize,
    cut_off: bool,
    generated: bool,
}

pub fn run(options: &MapOptions) -> Result<()> {
    let mut setup = options::open(Some(options.file.clone()), None)?;
    ensure!(
        setup.kind.uses_floor,
        "{} is a scenario of {}, which has no floor",
        options.file.display(),
        setup.kind.name
    );
    options.settings.apply(&mut setup.params)?;
    let mut guard = setup.guard();
    let report = terminal::with_progress(|progress| {
        let imported = read(&setup, progress)?;
        let floor = &imported.floor;
        progress.stage("Finding what is reachable")?;
        let level = floor.chosen_level(&setup.params)?;
        let mut survey = Survey::new(floor, setup.body())?;
        let only = level.filter(|_| floor.has_levels()).map(|level| {
            survey.crop(floor.window_of(&floor.levels()[level]));
            Imported::of(floor.only_level(level))
        });
        if let Some(warning) = survey.warning() {
            progress.warn(warning);
        }
        if let Some(path) = &options.picture {
            progress.stage("Saving the picture")?;
            guard.claim(path, Content::Image)?;
            save_picture(&survey, path)?;
        }
        let mut report = Report::new(
            only.as_ref().unwrap_or(&imported),
            floor,
            &survey,
            &setup.params,
        );
        setup.floor = Some(imported.floor.into());
        let mut whole = setup.clone();
        whole.params.set(LEVEL.name, LEVEL.default)?;
        for warning in whole.ignored_settings() {
            progress.warn(&warning);
            report.warnings.push(warning);
        }
        for path in &options.export {
            let exported = if scenario::is_scenario(path) {
                &whole
            } else {
                &setup
            };
            scenario::export(path, exported, &mut guard, progress)?;
        }
        Ok(report)
    })?;
    setup.invented().into_iter().for_each(terminal::say);
    if options.output.json {
        terminal::print_json(&report)
    } else {
        terminal::print(report.summary()?)
    }
}

fn read(setup: &Setup, progress: &Progress) -> Result<Imported> {
    if setup.kind.name == fleet::KIND.name && setup.source == Source::Default {
        // The fleet may generate a warehouse in place of the built-in one.
        let floor = fleet::open_site(setup, progress)?.floor.clone();
        return Ok(Imported::of(std::sync::Arc::unwrap_or_clone(floor)));
    }
    if setup.edits.is_empty() {
        return setup
            .plan(progress)?
            .import(&setup.import_params(), progress);
    }
    let floor = std::sync::Arc::unwrap_or_clone(setup.floor(progress)?);
    Ok(Imported::of(floor))
}

fn save_picture(survey: &Survey, path: &Path) -> Result<()> {
    files::save(path, |out| {
        let mut png = Cursor::new(Vec::new());
        (survey.picture(u32::MAX)).write_to(&mut png, image::ImageFormat::Png)?;
        Ok(out.write_all(png.get_ref())?)
    })
}

/// Its level, and its centre in the ROS map frame.
fn place_of(floor: &Floor, station: &Station) -> (String, [f64; 2]) {
    let centre = floor.station_centre(station);
    let level = &floor.levels()[floor.level_at(centre)];
    (level.name.clone(), level.to_world(centre))
}

impl Report {
    fn new(imported: &Imported, building: &Floor, survey: &Survey, all: &Params) -> Self {
        let Imported { floor, counts } = imported;
        let drawing = floor.provenance.drawing.clone();
        let mut params = Params::defaults(&[map::PARAMS]);
        params.take_values(all);
        let cut_off: std::collections::HashSet<_> = survey.cut_off.iter().collect();
        let stations = floor.own_stations().iter().map(|station| StationReport {
            name: station.name.clone(),
            kind: station.kind,
            level: place_of(floor, station).0,
            centre: place_of(floor, station).1,
            pixels: station.pixels.len(),
            cut_off: cut_off.contains(&station.name),
            generated: floor.is_generated(station),
        });
        let levels = building.levels();
        let levels = levels.iter().map(|level| LevelReport {
            name: level.name.clone(),
            size: level
                .size
                .map(|pixels| f64::from(pixels) * building.resolution),
            left: level.left,
            origin: level.origin,
        });
        let lifts = building.lifts.iter().map(|lift| {
            let cabins = building.cabins_of(lift).into_iter();
            let (levels, centres): (_, Vec<_>) = cabins
                .map(|cabin| place_of(building, &building.stations[cabin]))
                .unzip();
            LiftReport {
                name: lift.name.clone(),
                levels,
                centre: centres.first().copied().unwrap_or_default(),
                capacity: lift.capacity(),
                door_time: lift.door_time(),
                travel_time: lift.travel_time(),
            }
        });
        Self {
            level: match floor.has_levels() {
                true => "all".to_owned(),
                false => floor.levels()[0].name.clone(),
            },
            levels: levels.collect(),
            lifts: lifts.collect(),
            width: floor.width,
            height: floor.height,
            resolution: floor.resolution,
            counts: *counts,
            origin: floor.origin,
            rotation: floor.provenance.rotation,
            walls_extent: imported.walls_extent(),
            layers: drawing.map(|drawing| drawing.layers).unwrap_or_default(),
            keep_out: floor
                .cells
                .iter()
                .filter(|&&cell| cell == Cell::KeepOut)
                .count() as u64,
            reachable: survey.reachable(),
            too_narrow: survey.count(&[Class::TooNarrow]),
            stations: stations.collect(),
            warnings: floor
                .provenance
                .warnings
                .iter()
                .cloned()
                .chain(survey.warning())
                .collect(),
            params,
        }
    }

    fn summary(&self) -> Result<String> {
        let Self {
            width,
            height,
            resolution,
            ..
        } = *self;
        let [wide, tall] = [width, height].map(|pixels| f64::from(pixels) * resolution);
        let mut text =
            format!("{width} × {height} pixels of {resolution} m: {wide:.2} × {tall:.2} m\n");
        for (name, pixels) in [
            ("free", self.counts.free),
            ("occupied", self.counts.occupied),
            ("unknown", self.counts.unknown),
            ("partial", self.counts.partial),
            ("keep-out", self.keep_out),
            ("reachable", self.reachable),
            ("too narrow", self.too_narrow),
        ] {
            let area = pixels as f64 * resolution * resolution;
            writeln!(text, "  {name:<12}{pixels:>10} px{area:>12.1} m²")?;
        }
        let [pick_ups, drop_offs] = StationKind::ALL.map(|kind| {
            self.stations
                .iter()
                .filter(|station| station.kind == kind)
                .count()
        });
        write!(
            text,
            "  {:<12}{pick_ups:>10}\n  {:<12}{drop_offs:>10}",
            "pick-ups", "drop-offs"
        )?;
        if self.levels.len() > 1 {
            let names: Vec<_> = self
                .levels
                .iter()
                .map(|level| level.name.as_str())
                .collect();
            write!(
                text,
                "\n  {:<12}{}; the above is of {}",
                "levels",
                names.join(", "),
                self.level
            )?;
        }
        for LiftReport { name, levels, .. } in &self.lifts {
            write!(text, "\n  {:<12}{name}, to {}", "lift", levels.join(", "))?;
        }
        for Layer {
            name, shapes, wall, ..
        } in &self.layers
        {
            let taken = if *wall { "wall" } else { "left out" };
            write!(
                text,
                "\n  {:<12}{shapes:>10} shapes  {taken:<10}{name}",
                "layer"
            )?;
        }
        Ok(text)
    }
}
