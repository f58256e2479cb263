//! A scenario's `[[level]]` tables, and the `level` key of its edits.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use swarmfloor_base::params::Params;
use swarmfloor_map::building::LevelPlan;
use swarmfloor_map::edit::Point;
use swarmfloor_map::{self as map, Edit};

use super::location::Location;
use super::read::{Settings, set};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LevelTable {
    pub(crate) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) plan: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shift: Option<Point>,
    #[serde(default, skip_serializing)]
    pub(crate) import: Settings,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct EditTable {
    #[serde(flatten)]
    edit: Edit,
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<String>,
}

impl LevelTable {
    /// Without its import settings.
    pub(crate) fn of(level: &LevelPlan, folder: &Path) -> Result<Self> {
        Ok(Self {
            name: level.name.clone(),
            plan: (level.plan.as_ref().map(|plan| Location::of(plan, folder))).transpose()?,
            shift: Some(level.shift).filter(|&shift| shift != [0.0; 2]),
            import: Settings::new(),
        })
    }

    /// The first level has the scenario's own plan and settings, so its table only names it.
    pub(crate) fn edit(&self, is_first: bool, folder: &Path) -> Result<Edit> {
        let mut level = LevelPlan {
            name: self.name.clone(),
            ..LevelPlan::default()
        };
        if is_first {
            ensure!(
                self.shift.is_none(),
                "the first level takes no shift; shift the others"
            );
            return Ok(Edit::AddLevel(level));
        }
        ensure!(self.plan.is_some(), "level {:?} needs a plan", self.name);
        level.plan = self
            .plan
            .as_ref()
            .map(|plan| plan.find(folder))
            .transpose()?;
        level.shift = self.shift.unwrap_or_default();
        let mut params = Params::defaults(&[map::PARAMS]);
        for (name, value) in &self.import {
            set(&mut params, name.get_ref(), value, folder)?;
            let param = params.find(name.get_ref())?;
            level.import.push((param, params.value(&param)));
        }
        let edit = Edit::AddLevel(level);
        edit.check().map(|()| edit)
    }
}

impl EditTable {
    pub(crate) fn of(edit: &Edit) -> Self {
        let (level, edit) = match edit {
            Edit::OnLevel { level, edit } => (Some(level.clone()), Edit::clone(edit)),
            _ => (None, edit.clone()),
        };
        Self { edit, level }
    }

    pub(crate) fn edit(&self) -> Result<Edit> {
        self.edit.check()?;
        Ok(match &self.level {
            Some(level) => Edit::OnLevel {
                level: level.clone(),
                edit: self.edit.clone().into(),
            },
            None => self.edit.clone(),
        })
    }
}
