//! Open-RMF's `.building.yaml`: levels that were traced in its traffic editor, and their lifts.

mod file;
mod frames;
mod level;
mod notes;
mod waypoints;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{DAffine2, DVec2};
use serde::{Deserialize, Serialize};
use swarmfloor_base::files::{MIB, read_text};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::{check_size, is_ros_map, vector};
use crate::building::{Level, Lift};
use crate::edit::Placed;
use crate::settings::RESOLUTION;
use crate::{Cell, Floor, Lane};
use file::{Building, LiftDoor};
use frames::Frame;
use level::Sheet;
use waypoints::Waypoints;

const MAX_BYTES: u64 = 64 * MIB;
/// On the short side of a level, so that its size is true to a few parts in a thousand.
const LEAST_PIXELS: f64 = 400.0;
/// Of all levels, past which the pixels get coarser unless the user has chosen them.
const AMPLE_PIXELS: f64 = (1 << 24) as f64;
/// A byte for each pixel holds its cell in this many bits, and its lane above them.
const CELL_BITS: u8 = 2;

/// A floor without its pixels, as the confined reader hands it back.
#[derive(Serialize, Deserialize)]
struct Outline {
    size: [u32; 2],
    resolution: f64,
    levels: Vec<Level>,
    lifts: Vec<Lift>,
    stations: Vec<Placed>,
}

/// Whether a file is an Open-RMF building: by its name, or else by its `levels:`.
pub fn is_building(path: &Path) -> bool {
    let stem = Path::new(path.file_stem().unwrap_or_default());
    let has_levels = |text: String| text.lines().any(|line| line.starts_with("levels:"));
    is_ros_map(path)
        && (super::extension(stem) == "building"
            || read_text(path, MAX_BYTES).is_ok_and(has_levels))
}

/// It may lack stations.
pub(super) fn read(path: &Path, params: &Params, progress: &Progress) -> Result<Floor> {
    let (file, params) = (path.to_owned(), params.clone());
    let (outline, codes) = vector::confine(path, progress, move |progress| {
        let building = Building::parse(&read_text(&file, MAX_BYTES)?)?;
        Ok(Outline::of(&drawn(&building, &params, progress)?))
    })?;
    outline.with(&codes)
}

impl Outline {
    fn of(floor: &Floor) -> (Self, impl Iterator<Item = u8> + use<>) {
        let mut codes: Vec<u8> = floor.cells.iter().map(|&cell| cell as u8).collect();
        for (code, &lane) in codes.iter_mut().zip(floor.lanes.iter().flatten()) {
            *code |= (lane as u8) << CELL_BITS;
        }
        let stations = floor.own_stations().iter();
        let outline = Self {
            size: [floor.width, floor.height],
            resolution: floor.resolution,
            levels: floor.levels().into_owned(),
            lifts: floor.lifts.clone(),
            stations: stations.map(|station| Placed::of(station, floor)).collect(),
        };
        (outline, codes.into_iter())
    }

    fn with(self, codes: &[u8]) -> Result<Floor> {
        const CELLS: [Cell; 4] = [Cell::Free, Cell::Wall, Cell::Unknown, Cell::KeepOut];
        const LANES: [Lane; 5] = [Lane::Any, Lane::East, Lane::South, Lane::West, Lane::North];
        let [width, height] = self.size;
        check_size(width.into(), height.into())?;
        ensure!(
            codes.len() == width as usize * height as usize,
            "its reader stopped"
        );
        let cells = codes
            .iter()
            .map(|&code| CELLS[usize::from(code) % CELLS.len()]);
        let mut floor = Floor::new(width, height, self.resolution, cells.collect());
        let lanes = codes
            .iter()
            .map(|&code| LANES[usize::from(code >> CELL_BITS)]);
        floor.lanes = (lanes.clone().any(|lane| lane != Lane::Any)).then(|| lanes.collect());
        floor.origin = self.levels[0].origin;
        (floor.named_levels, floor.lifts) = (self.levels, self.lifts);
        floor.set_stations(&self.stations)?;
        floor.place_cabins()?;
        Ok(floor)
    }
}

impl file::Lift {
    fn doors_on(&self, level: &str) -> &[LiftDoor] {
        let found = self.doors.iter().find(|(name, _)| name == level);
        found.map_or(&[], |(_, doors)| doors)
    }
}

/// Each level that has anything on it, with the lifts that stop there or pass it.
fn sheets<'a>(building: &'a Building, progress: &Progress) -> Result<Vec<Sheet<'a>>> {
    let frames = frames::of(building, progress)?;
    let mut sheets: Vec<_> = (building.levels.iter().zip(&frames))
        .map(|(level, &frame)| Sheet {
            level,
            frame,
            lifts: Vec::new(),
        })
        .collect();
    for lift in &building.lifts {
        let named =
            |name| frames::reference(building, name).with_context(|| format!("lift {}", lift.name));
        let Frame {
            to_metres,
            to_world,
        } = frames[named(lift.reference_level.as_ref())?];
        let place = to_world
            * DAffine2::from_angle_translation(
                lift.yaw + to_metres.x_axis.to_angle(),
                to_metres.transform_point2(lift.at),
            );
        let opening = lift.doors.iter().filter(|(_, doors)| !doors.is_empty());
        let stops = opening
            .map(|(level, _)| named(Some(level)))
            .collect::<Result<Vec<_>>>()?;
        if let Some((&lowest, &highest)) = stops.iter().min().zip(stops.iter().max()) {
            for sheet in &mut sheets[lowest..=highest] {
                sheet
                    .lifts
                    .push((lift, sheet.frame.to_world.inverse() * place));
            }
        }
    }
    sheets.retain(|sheet| {
        let bounds = sheet.bounds();
        let left_out =
            |error: &_| progress.warn(format!("level {} is left out: {error}", sheet.level.name));
        bounds.inspect_err(left_out).is_ok()
    });
    ensure!(!sheets.is_empty(), "no level has floors, walls or lanes");
    Ok(sheets)
}

fn resolution_for(sheets: &[Sheet], params: &Params) -> Result<f64> {
    let (mut largest, mut all) = (DVec2::ZERO, DVec2::ZERO);
    for sheet in sheets {
        let [low, high] = sheet.bounds()?;
        largest = largest.max(high - low);
        all = DVec2::new(all.x + high.x - low.x, largest.y);
    }
    let mut pixel = vector::resolution_for(largest.into(), LEAST_PIXELS, params);
    while params.number(&RESOLUTION) == 0.0 && all.x * all.y / (pixel * pixel) > AMPLE_PIXELS {
        pixel *= 2.0;
    }
    RESOLUTION
        .check(swarmfloor_base::params::Value::Number(pixel))
        .ok()
        .with_context(|| {
            format!(
                "a level is {:.0} × {:.0} m; check the measurements",
                largest.x, largest.y
            )
        })?;
    Ok(pixel)
}

fn drawn(building: &Building, params: &Params, progress: &Progress) -> Result<Floor> {
    let sheets = sheets(building, progress)?;
    let resolution = resolution_for(&sheets, params)?;
    let (mut waypoints, mut lifts) = (Waypoints::of(building), Vec::<Lift>::new());
    let mut whole: Option<Floor> = None;
    for sheet in &sheets {
        let (level, context) = (sheet.level, || format!("level {}", sheet.level.name));
        let (mut floor, corner) = sheet.drawn(resolution).with_context(context)?;
        let on_lanes: HashSet<_> = level.lanes.iter().flat_map(|lane| lane.ends).collect();
        for (index, vertex) in level.vertices.iter().enumerate() {
            let is_on_a_lane = on_lanes.is_empty() || on_lanes.contains(&index);
            waypoints.add(
                &mut floor,
                vertex,
                is_on_a_lane,
                sheet.vertex(index) - corner,
            );
        }
        for (lift, place) in sheet
            .lifts
            .iter()
            .filter(|it| !it.0.doors_on(&level.name).is_empty())
        {
            match lifts.iter_mut().find(|known| known.name == lift.name) {
                Some(known) => known.levels.push(level.name.clone()),
                None => lifts.push(Lift {
                    name: lift.name.clone(),
                    level: Some(level.name.clone()),
                    area: Some(cabin(lift, DAffine2::from_translation(-corner) * *place)),
                    levels: vec![level.name.clone()],
                    ..Lift::default()
                }),
            }
        }
        whole = Some(match whole {
            Some(lower) => lower
                .with_level(&level.name, &floor)
                .with_context(context)?,
            None => floor
                .name_first_level(&level.name)
                .map(|()| floor)
                .with_context(context)?,
        });
    }
    let mut floor = whole.context("it has no levels")?;
    for given in &building.lifts {
        let lift = lifts
            .iter()
            .find(|lift| lift.name == given.name && lift.levels.len() > 1);
        let added = lift
            .context("it has doors on fewer than two levels")
            .and_then(|lift| {
                let mut tried = floor.clone();
                lift.check()?;
                tried.set_lift(lift)?;
                tried.check_lifts()?;
                tried.place_cabins().map(|()| floor = tried)
            });
        if let Err(error) = added {
            progress.warn(format!("lift {} is left out: {error:#}", given.name));
        }
    }
    notes::give(building, &sheets, &waypoints, progress);
    Ok(floor)
}

/// The largest rectangle along the level's axes, of the cabin's proportions, that lies inside it.
fn cabin(lift: &file::Lift, place: DAffine2) -> [[f64; 2]; 2] {
    let (along, centre) = (place.x_axis.abs(), place.translation);
    let (own, [cos, sin]) = match along.x >= along.y {
        true => (lift.size, [along.x, along.y]),
        false => (DVec2::new(lift.size.y, lift.size.x), [along.y, along.x]),
    };
    let swept = DVec2::new(own.x * cos + own.y * sin, own.x * sin + own.y * cos);
    let reach = own / 2.0 * (own / swept).min_element();
    [centre - reach, centre + reach].map(|corner| ((corner * 1e3).round() / 1e3).into())
}
