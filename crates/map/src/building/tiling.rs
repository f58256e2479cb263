//! Laying a level beside those of a floor, and cutting one out again.

use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::{Level, MAX_LEVELS};
use crate::edit::check_name;
use crate::read::check_pixels;
use crate::{Cell, Crop, FULL_SPEED, Floor, Lane, Station};

/// In metres, between two levels.
const GAP: f64 = 3.0;
const MIN_GAP_PIXELS: u32 = 2;

impl Floor {
    /// A level's pixels.
    pub fn window_of(&self, level: &Level) -> Crop {
        let [width, height] = level.size;
        Crop {
            left: level.column,
            top: self.height - height,
            width,
            height,
        }
    }

    /// Gives its first level a name.
    pub(crate) fn name_first_level(&mut self, name: &str) -> Result<()> {
        check_name("level", name)?;
        ensure!(
            !self.level_named(name).is_ok_and(|level| level > 0),
            "there is already a level named {name:?}"
        );
        self.named_levels = self.levels().into_owned();
        name.clone_into(&mut self.named_levels[0].name);
        Ok(())
    }

    /// With a floor of the same resolution as its highest level.
    pub(crate) fn with_level(self, name: &str, upper: &Self) -> Result<Self> {
        check_name("level", name)?;
        ensure!(
            self.level_named(name).is_err(),
            "there is already a level named {name:?}"
        );
        let mut levels = self.levels().into_owned();
        ensure!(
            levels.len() < MAX_LEVELS,
            "a building has at most {MAX_LEVELS} levels"
        );
        let column = self.width + ((GAP / self.resolution) as u32).max(MIN_GAP_PIXELS);
        let (width, height) = (column + upper.width, self.height.max(upper.height));
        check_pixels(width.into(), height.into()).context("the levels side by side")?;
        levels.push(Level {
            name: name.to_owned(),
            column,
            size: [upper.width, upper.height],
            left: f64::from(column) * self.resolution,
            origin: upper.origin,
        });

        let parts = [(&self, 0), (upper, column)];
        let moved = |(part, column): (&Self, u32), pixel: u32| {
            (pixel / part.width + height - part.height) * width + column + pixel % part.width
        };
        let stations = |of: fn(&Self) -> &[Station]| {
            let own = parts.into_iter().flat_map(|part| {
                of(part.0)
                    .iter()
                    .map(move |station| station.renumbered(|pixel| moved(part, pixel)))
            });
            own.collect()
        };
        let outside = parts.into_iter().flat_map(|part| {
            let rows = part.0.provenance.outside.iter();
            rows.flat_map(|run| within_rows(run.clone(), part.0.width))
                .map(move |run| moved(part, run.start)..moved(part, run.end - 1) + 1)
        });
        let mut provenance = self.provenance.clone();
        provenance.generated = stations(|floor| &floor.provenance.generated);
        provenance.outside = outside.collect();
        let size = [width, height];
        Ok(Self {
            width,
            height,
            cells: laid(parts, size, Cell::Unknown, |floor| Some(&floor.cells)).unwrap_or_default(),
            speed: laid(parts, size, FULL_SPEED, |floor| floor.speed.as_deref()),
            lanes: laid(parts, size, Lane::Any, |floor| floor.lanes.as_deref()),
            empty_only: laid(parts, size, false, |floor| floor.empty_only.as_deref()),
            stations: stations(|floor| &floor.stations),
            named_levels: levels,
            provenance,
            ..self
        })
    }

    /// Floors of one resolution as levels that are numbered from 1, each with its number before its
    /// stations' names.
    #[cfg(feature = "testing")]
    pub fn from_levels(levels: impl IntoIterator<Item = Self>) -> Self {
        let numbered = (1..).zip(levels).map(|(number, mut level): (u32, _)| {
            (level.stations.iter_mut()).for_each(|it| it.name = format!("{number} {}", it.name));
            level
        });
        let stack = |lower: Self, upper: Self| {
            let name = (lower.levels().len() + 1).to_string();
            lower.with_level(&name, &upper).unwrap()
        };
        numbered.reduce(stack).unwrap()
    }

    /// One level as a floor of its own, in the same map frame. It has cabins, but no lifts.
    pub fn only_level(&self, index: usize) -> Self {
        let level = self.levels()[index].clone();
        let window = self.window_of(&level);
        let moved = |pixel: u32| {
            (pixel / self.width - window.top) * window.width + pixel % self.width - window.left
        };
        let own = |stations: &[Station]| {
            let is_own = |station: &&Station| {
                (station.pixels.iter()).all(|&pixel| self.level_of(pixel) == index)
            };
            let own = stations.iter().filter(is_own);
            own.map(|station| station.renumbered(moved)).collect()
        };
        let mut provenance = self.provenance.clone();
        (provenance.generated, provenance.outside) =
            (own(&self.provenance.generated), Default::default());
        Self {
            width: window.width,
            height: window.height,
            resolution: self.resolution,
            origin: level.origin,
            cells: window.cut(&self.cells, self.width),
            speed: self.speed.as_ref().map(|all| window.cut(all, self.width)),
            lanes: self.lanes.as_ref().map(|all| window.cut(all, self.width)),
            empty_only: (self.empty_only.as_ref()).map(|all| window.cut(all, self.width)),
            stations: own(&self.stations),
            named_levels: vec![Level {
                column: 0,
                left: 0.0,
                ..level
            }],
            lifts: Vec::new(),
            provenance,
        }
    }

    /// Undoes whatever has been painted between the levels and above the shorter ones.
    pub(crate) fn part_levels(&mut self) {
        for (index, level) in self.named_levels.iter().enumerate() {
            let next = self.named_levels.get(index + 1);
            let end = next.map_or(self.width, |next| next.column) as usize;
            let rows = self.cells.chunks_mut(self.width as usize).rev();
            for (row, cells) in (0..).zip(rows) {
                let own = if row < level.size[1] {
                    level.size[0]
                } else {
                    0
                };
                cells[(level.column + own) as usize..end].fill(Cell::Unknown);
            }
        }
    }

    /// With pixels of another size. One is free only if all that it covers was.
    pub(crate) fn resampled(self, resolution: f64) -> Result<Self> {
        /// So that pixels whose edges meet do not count as overlapping.
        const ROUNDING: f64 = 1e-6;
        let ratio = resolution / self.resolution;
        if (ratio - 1.0).abs() * f64::from(self.width.max(self.height)) < ROUNDING {
            return Ok(Self { resolution, ..self });
        }
        let [width, height] = [self.width, self.height]
            .map(|side| (f64::from(side) / ratio - ROUNDING).ceil().max(1.0) as u32);
        crate::read::check_size(width.into(), height.into())?;
        let covered = |at: u32, side: u32| {
            let first = ((f64::from(at) * ratio + ROUNDING) as u32).min(side - 1);
            first..((f64::from(at + 1) * ratio - ROUNDING).ceil() as u32).clamp(first + 1, side)
        };
        // Rows count from below, where the origin is.
        let source = |pixel: u32| {
            let columns = covered(pixel % width, self.width);
            let rows = covered(height - 1 - pixel / width, self.height);
            let starts = rows.map(|row| (self.height - 1 - row) * self.width);
            let all = starts.flat_map(|start| columns.clone().map(move |x| (start + x) as usize));
            let rank = |&pixel: &usize| match self.cells[pixel] {
                Cell::Wall => 0,
                Cell::KeepOut | Cell::Unknown => 1,
                Cell::Free => 2,
            };
            all.min_by_key(rank).unwrap_or(0)
        };
        let sources: Vec<usize> = (0..width * height).map(source).collect();
        let mut floor = Self::new(width, height, resolution, picked(&self.cells, &sources));
        floor.speed = self.speed.as_ref().map(|all| picked(all, &sources));
        floor.lanes = self.lanes.as_ref().map(|all| picked(all, &sources));
        floor.empty_only = self.empty_only.as_ref().map(|all| picked(all, &sources));
        let mut owners = vec![u32::MAX; self.cells.len()];
        for (index, station) in (0..).zip(&self.stations) {
            (station.pixels.iter()).for_each(|&pixel| owners[pixel as usize] = index);
            floor.stations.push(Station {
                pixels: Vec::new(),
                ..station.clone()
            });
        }
        for (pixel, &source) in (0..).zip(&sources) {
            if let Some(station) = floor.stations.get_mut(owners[source] as usize) {
                station.pixels.push(pixel);
            }
        }
        floor.provenance.warnings = self.provenance.warnings.clone();
        for (before, after) in self.stations.iter().zip(&floor.stations) {
            if after.pixels.is_empty() {
                floor.provenance.warnings.push(format!(
                    "{} is left out, since it is smaller than the first level's pixels",
                    before.name
                ));
            } else if self.is_generated(before) {
                floor.provenance.generated.push(after.clone());
            }
        }
        floor.trim_stations();
        floor.origin = self.origin;
        Ok(floor)
    }
}

impl Station {
    fn renumbered(&self, moved: impl Fn(u32) -> u32) -> Self {
        Self {
            name: self.name.clone(),
            pixels: self.pixels.iter().copied().map(moved).collect(),
            ..*self
        }
    }
}

fn picked<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| values[index]).collect()
}

fn within_rows(run: Range<u32>, width: u32) -> impl Iterator<Item = Range<u32>> {
    let rows = run.start / width..run.end.div_ceil(width);
    rows.map(move |row| run.start.max(row * width)..run.end.min((row + 1) * width))
}

/// One layer of floors that begin at some columns; None if neither has it.
fn laid<T: Copy>(
    parts: [(&Floor, u32); 2],
    [width, height]: [u32; 2],
    blank: T,
    layer: fn(&Floor) -> Option<&[T]>,
) -> Option<Vec<T>> {
    parts.iter().find_map(|(floor, _)| layer(floor))?;
    let mut all = vec![blank; width as usize * height as usize];
    for (floor, column) in parts {
        let own = layer(floor).unwrap_or_default();
        let rows = all.chunks_mut(width as usize).rev();
        for (row, own) in rows.zip(own.chunks(floor.width as usize).rev()) {
            row[column as usize..][..own.len()].copy_from_slice(own);
        }
    }
    Some(all)
}
