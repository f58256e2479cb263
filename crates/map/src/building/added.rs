//! A level that is read from a plan of its own.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use swarmfloor_base::params::{Param, Params, Value};
use swarmfloor_base::progress::Progress;

use crate::edit::Point;
use crate::settings::{CROP, KEEP_OUT_MASK, PAGE, PARAMS, ROBOT_WIDTH, SPEED_MASK};
use crate::{Floor, Plan, Station, StationKind, extension, mapf};

/// A scenario's `[[level]]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelPlan {
    /// Unique in its building.
    pub name: String,
    /// With None, it only names the first level.
    pub plan: Option<PathBuf>,
    /// The settings in which it differs from the first level.
    pub import: Vec<(Param, Value)>,
    /// What moves its plan's coordinates into line with the first level's, in metres.
    pub shift: Point,
}

impl LevelPlan {
    /// Its plan and its masks.
    pub fn files(&self) -> Vec<&Path> {
        let masks = self.import.iter().filter_map(|(_, value)| match value {
            Value::File(file) => Some(Path::new(*file)),
            _ => None,
        });
        self.plan.as_deref().into_iter().chain(masks).collect()
    }

    /// The first level, as it is called until it is given a name.
    pub fn unnamed() -> Self {
        Self {
            name: super::UNNAMED.to_owned(),
            ..Self::default()
        }
    }
}

impl Floor {
    pub(crate) fn with_level_plan(
        mut self,
        level: &LevelPlan,
        progress: &Progress,
    ) -> Result<Self> {
        let Some(path) = &level.plan else {
            self.name_first_level(&level.name)?;
            return Ok(self);
        };
        let mut params = self.settings_for(&extension(path))?;
        for (param, value) in &level.import {
            params.set(param.name, *value)?;
        }
        let plan = match mapf::is_grid(path) {
            true => mapf::read_plan(path, progress)?,
            false => Plan::read(path, &params, progress)?,
        };
        let upper = plan.import(&params, progress)?.floor;
        ensure!(
            !upper.has_levels(),
            "{} has levels of its own, so it cannot be one",
            path.display()
        );
        let resampled = upper.resampled(self.resolution);
        let mut upper = resampled.with_context(|| path.display().to_string())?;
        upper.origin[0] += level.shift[0];
        upper.origin[1] += level.shift[1];
        for station in &mut upper.stations {
            station.name = format!("{} {}", level.name, station.name);
        }
        for warning in &upper.provenance.warnings {
            if !self.provenance.warnings.contains(warning) {
                progress.warn(warning);
                self.provenance.warnings.push(warning.clone());
            }
        }
        let mut floor = self.with_level(&level.name, &upper)?;
        floor.drop_needless_stations();
        Ok(floor)
    }

    /// Plans of one format are likely to be a set, and to need the same settings.
    fn settings_for(&self, format: &str) -> Result<Params> {
        let (first, own) = (&self.provenance.import, &self.provenance.format);
        let mut params = Params::defaults(&[PARAMS]);
        if format == own {
            params.take_values(first);
        }
        for param in CROP.iter().chain(&[KEEP_OUT_MASK, SPEED_MASK, PAGE]) {
            params.set(param.name, param.default)?;
        }
        params.set(ROBOT_WIDTH.name, first.value(&ROBOT_WIDTH))?;
        Ok(params)
    }

    /// One level may have all of a building's pick-ups, and another all of its drop-offs.
    fn drop_needless_stations(&mut self) {
        let is_read = |kind: StationKind| {
            (self.stations.iter()).any(|it| it.kind == kind && !self.is_generated(it))
        };
        let read: Vec<_> = StationKind::ALL
            .into_iter()
            .filter(|&it| is_read(it))
            .collect();
        let is_needed = |it: &&Station| !(read.contains(&it.kind) && self.is_generated(it));
        self.stations = self.stations.iter().filter(is_needed).cloned().collect();
    }
}
