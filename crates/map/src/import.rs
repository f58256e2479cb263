//! From a plan as read to a floor: turn, threshold, crop, clean up, lay masks on it and find stations.

use anyhow::{Result, ensure};
use glam::DVec2;
use serde::Serialize;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::raster::Bounds;
use super::read::ros::{FREE, OCCUPIED, Occupancy, UNKNOWN};
use super::read::{self, Plan, SHADES, Shade};
use super::settings::{CROP, INVERT, RESOLUTION, ROBOT_WIDTH, STATION_COLOURS, THRESHOLD};
use super::{Cell, Floor, StationKind, clean, decoration, masks, outside, plausibility, stations};

/// The pixels of each class after threshold, crop and clean-up, before masks and `outside`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Counts {
    /// Open floor.
    pub free: u64,
    /// Walls.
    pub occupied: u64,
    /// Not seen by a scan, or transparent.
    pub unknown: u64,
    /// Partly occupied, in a ROS map's `scale` or `raw` mode.
    pub partial: u64,
}

/// What a plan was read as.
pub struct Imported {
    /// Has no stations if it has no room for them.
    pub floor: Floor,
    /// Of its pixels.
    pub counts: Counts,
}

impl Imported {
    /// Counts the pixels of a finished floor.
    pub fn of(floor: Floor) -> Self {
        let counts = Counts::of(&floor, 0);
        Self { floor, counts }
    }

    /// The width and height of what is wall, in metres.
    pub fn walls_extent(&self) -> [f64; 2] {
        let pixels = (0..).zip(&self.floor.cells);
        let walls = pixels.filter_map(|(pixel, &cell)| (cell == Cell::Wall).then_some(pixel));
        let size = Bounds::of(walls, self.floor.width).size();
        size.map(|pixels| (f64::from(pixels) * self.floor.resolution * 1e6).round() / 1e6)
    }
}

/// The part of a picture that the crop keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crop {
    /// Columns cut off the left.
    pub left: u32,
    /// Rows cut off the top.
    pub top: u32,
    /// Columns kept.
    pub width: u32,
    /// Rows kept.
    pub height: u32,
}

impl Crop {
    /// What it keeps of each row of a picture that is `width` wide.
    pub(crate) fn rows<T>(self, values: &[T], width: u32) -> impl Iterator<Item = &[T]> {
        let rows = values.chunks(width as usize).skip(self.top as usize);
        rows.take(self.height as usize)
            .map(move |row| &row[self.left as usize..][..self.width as usize])
    }

    /// What it keeps of a picture that is `width` wide.
    pub(crate) fn cut<T: Copy>(self, values: &[T], width: u32) -> Vec<T> {
        self.rows(values, width).flatten().copied().collect()
    }
}

impl Plan {
    /// The floor under these settings, which may lack stations.
    pub fn import(&self, params: &Params, progress: &Progress) -> Result<Imported> {
        if let Some(turned) = self.turned(params, progress)? {
            return turned.import(params, progress);
        }
        let (imported, warnings) = progress.warnings_of(|| self.classify(params, progress));
        let mut imported = imported?;
        let provenance = &mut imported.floor.provenance;
        (provenance.is_imported, provenance.warnings) =
            (true, [&self.warnings[..], &warnings].concat());
        provenance.drawing = self.drawing.clone();
        provenance.rotation = self.rotation();
        provenance.is_building = self.building.is_some();
        (provenance.format, provenance.import) = (read::extension(&self.path), params.clone());
        Ok(imported)
    }

    fn classify(&self, params: &Params, progress: &Progress) -> Result<Imported> {
        progress.stage("Finding walls")?;
        if let Some(building) = &self.building {
            let mut floor = Floor::clone(building);
            if let Some(warning) = stations::add_missing(&mut floor, params.number(&ROBOT_WIDTH)) {
                progress.warn(warning);
            }
            floor.place_cabins()?;
            return Ok(Imported::of(floor));
        }
        let window = self.window(params)?;
        let occupancies = self.occupancies(params);
        let cell_of = occupancies.map(|occupancy| match occupancy {
            FREE => Cell::Free,
            OCCUPIED => Cell::Wall,
            _ => Cell::Unknown,
        });
        let mut histogram = [0u64; SHADES];
        let mut cells = Vec::with_capacity(window.width as usize * window.height as usize);
        for row in self.rows(window) {
            for run in row.chunk_by(|a, b| a == b) {
                histogram[usize::from(run[0])] += run.len() as u64;
                cells.resize(cells.len() + run.len(), cell_of[usize::from(run[0])]);
            }
        }
        histogram[usize::from(read::BEYOND)] = 0;
        plausibility::check(self, params, &histogram, &occupancies, progress);

        let mut floor = Floor::new(window.width, window.height, self.scale(params), cells);
        floor.origin = self.ros.as_ref().map_or([0.0; 3], |ros| ros.origin);
        if let Some(drawing) = &self.drawing {
            floor.origin[..2].copy_from_slice(&drawing.corner);
        }
        // Neither the turn nor the crop may move what it keeps.
        if let Some(turn) = self.turn.filter(|turn| turn.degrees != 0.0) {
            let [x, y] = floor.to_world(turn.corner().map(|pixels| pixels * floor.resolution));
            floor.origin = [x, y, floor.origin[2] - turn.degrees.to_radians()];
        }
        let [x, y] = floor.to_world(self.corner(params)?);
        (floor.origin[0], floor.origin[1]) = (x, y);

        // The corners that a turn adds are more of a blank page, until the building has been found.
        let is_on_a_page = self.turn.is_some_and(|turn| turn.has_blank_edge);
        self.fill_corners(&mut floor, window, is_on_a_page);
        clean::clean(&mut floor, params, progress)?;
        self.fill_corners(&mut floor, window, false);
        let shades = self.rows(window).flatten();
        let partial = (floor.cells.iter().zip(shades)).filter(|&(&cell, &shade)| {
            cell == Cell::Unknown && occupancies[usize::from(shade)] != UNKNOWN
        });
        let counts = Counts::of(&floor, partial.count() as u64);
        masks::apply(&mut floor, self, window, params, progress)?;
        progress.stage("Placing stations")?;
        for (kind, shade) in [
            (StationKind::PickUp, read::PICK_UP),
            (StationKind::DropOff, read::DROP_OFF),
        ] {
            if histogram[usize::from(shade)] > 0 && self.has_station_colours(params) {
                let mut painted = Vec::with_capacity(floor.cells.len());
                for row in self.rows(window) {
                    painted.extend(row.iter().map(|&found| found == shade));
                }
                stations::add_painted(&mut floor, kind, painted);
            }
        }
        self.fill_corners(&mut floor, window, is_on_a_page);
        let weeds_colours = !self.is_grid && params.choice(&STATION_COLOURS) == "auto";
        let robot_pixels = params.number(&ROBOT_WIDTH) / floor.resolution;
        if weeds_colours {
            decoration::drop_artwork(&mut floor, robot_pixels, progress);
        }
        let page = outside::Page::of(&floor, self, params);
        if weeds_colours {
            decoration::drop_legend(&mut floor, page.outside.as_deref(), progress);
            decoration::warn_of_one_colour(&floor, progress);
        }
        self.fill_corners(&mut floor, window, false);
        page.block(&mut floor, progress);
        if let Some(warning) = stations::add_missing(&mut floor, params.number(&ROBOT_WIDTH)) {
            progress.warn(warning);
        }
        Ok(Imported { floor, counts })
    }

    fn fill_corners(&self, floor: &mut Floor, window: Crop, is_free: bool) {
        if self.turn.is_some() {
            let pixels = floor.cells.iter_mut().zip(self.rows(window).flatten());
            for (cell, _) in pixels.filter(|(_, shade)| **shade == read::BEYOND) {
                *cell = if is_free { Cell::Free } else { Cell::Unknown };
            }
        }
    }

    fn has_station_colours(&self, params: &Params) -> bool {
        self.is_grid || params.choice(&STATION_COLOURS) != "off"
    }

    /// Metres per pixel under these settings.
    pub fn scale(&self, params: &Params) -> f64 {
        let chosen = params.number(&RESOLUTION);
        if chosen > 0.0 {
            chosen
        } else {
            self.resolution
        }
    }

    /// The cropped floor's lower left corner, in metres from the picture's.
    fn corner(&self, params: &Params) -> Result<[f64; 2]> {
        let window = self.window(params)?;
        let below = self.picture.height - window.top - window.height;
        Ok([window.left, below].map(|pixels| f64::from(pixels) * self.scale(params)))
    }

    /// A length that grows with the plan's scale, and the floor's lower left corner along the floor's
    /// own axes, from a spot that no setting moves on the plan.
    pub fn placing(&self, params: &Params) -> (f64, [f64; 2]) {
        // A crop that leaves nothing is what the user is about to mend.
        let corner = DVec2::from(self.corner(params).unwrap_or_default());
        let Some(drawing) = &self.drawing else {
            let width = f64::from(self.picture.width) * self.scale(params);
            return (width, corner.into());
        };
        let turned = self.turn.map_or([0.0; 2], |turn| turn.corner());
        let canvas = DVec2::from(drawing.corner) + DVec2::from(turned) * self.resolution;
        let canvas = DVec2::from_angle(self.rotation().to_radians()).rotate(canvas);
        (drawing.unit, (canvas + corner).into())
    }

    /// Fails if the crop leaves nothing.
    pub fn window(&self, params: &Params) -> Result<Crop> {
        let [left, top, right, bottom] = CROP.map(|side| params.integer(&side) as u32);
        let (width, height) = (self.picture.width, self.picture.height);
        ensure!(
            left + right < width && top + bottom < height,
            "the crop leaves nothing of the {width}×{height} pixels of {}",
            self.path.display()
        );
        Ok(Crop {
            left,
            top,
            width: width - left - right,
            height: height - top - bottom,
        })
    }

    fn rows(&self, window: Crop) -> impl Iterator<Item = &[Shade]> {
        window.rows(&self.picture.shades, self.picture.width)
    }

    /// What each shade means under these settings.
    pub(super) fn occupancies(&self, params: &Params) -> [Occupancy; SHADES] {
        let threshold = params.integer(&THRESHOLD) as u8;
        let of_grey = |grey: u8| match (&self.ros, threshold) {
            (None, 0) if grey < 128 => OCCUPIED,
            (None, _) if grey < threshold => OCCUPIED,
            (None, _) => FREE,
            (Some(ros), 0) => ros.occupancy(grey),
            (Some(ros), _) => {
                let lightness = if ros.dark_is_wall() { grey } else { !grey };
                match ros.occupancy(grey) {
                    _ if lightness < threshold => OCCUPIED,
                    UNKNOWN => UNKNOWN,
                    _ => FREE,
                }
            }
        };
        std::array::from_fn(|shade| match u8::try_from(shade) {
            Ok(grey) if params.flag(&INVERT) => of_grey(!grey),
            Ok(grey) => of_grey(grey),
            Err(_) if shade >= usize::from(read::TRANSPARENT) => UNKNOWN,
            Err(_) if self.has_station_colours(params) => FREE,
            Err(_) => {
                let colour = if shade == usize::from(read::PICK_UP) {
                    [0, 255, 0]
                } else {
                    [255, 0, 0]
                };
                let grey = read::luma(colour) as u8;
                of_grey(if params.flag(&INVERT) { !grey } else { grey })
            }
        })
    }
}

impl Counts {
    /// `partial` of the floor's unknown pixels are partly occupied.
    fn of(floor: &Floor, partial: u64) -> Self {
        let count = |class: Cell| floor.cells.iter().filter(|&&cell| cell == class).count() as u64;
        let (occupied, unknown) = (count(Cell::Wall), count(Cell::Unknown));
        Self {
            free: floor.cells.len() as u64 - occupied - unknown,
            occupied,
            unknown: unknown - partial,
            partial,
        }
    }
}
