//! A scenario's `[orders]` and `[locations]` tables.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use swarmfloor_orders::{
    Columns, DateOrder, LocationColumns, LocationFile, OrderFile, Scale, Urgent, Wanted,
};
use swarmfloor_sim::Setup;

use super::location::Location;

const MAX_FILTERS: usize = 64;

fn is_usual<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct OrdersTable {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<Location>,
    #[serde(skip_serializing_if = "is_usual")]
    sheet: Option<String>,
    #[serde(skip_serializing_if = "is_usual")]
    columns: Columns,
    #[serde(rename = "where", skip_serializing_if = "is_usual")]
    filter: BTreeMap<String, Wanted>,
    #[serde(skip_serializing_if = "is_usual")]
    dates: Option<DateOrder>,
    #[serde(skip_serializing_if = "is_usual")]
    urgent: Urgent,
    #[serde(skip_serializing_if = "is_usual")]
    profile: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LocationsTable {
    file: Location,
    #[serde(skip_serializing_if = "is_usual")]
    sheet: Option<String>,
    #[serde(default, skip_serializing_if = "is_usual")]
    columns: LocationColumns,
    #[serde(skip_serializing_if = "is_usual")]
    scale: Option<Scale>,
    #[serde(default, skip_serializing_if = "is_usual")]
    origin: [f64; 2],
}

impl OrdersTable {
    pub(crate) fn is_given(&self) -> bool {
        self.file.is_some() || !self.profile.is_empty()
    }

    /// A mapping with no file is kept with an empty path, for `--orders` to fill in.
    pub(crate) fn put_in(
        self,
        locations: Option<LocationsTable>,
        folder: &Path,
        setup: &mut Setup,
    ) -> Result<()> {
        let locate = |table: LocationsTable| {
            anyhow::Ok(LocationFile {
                path: table.file.find(folder)?,
                sheet: table.sheet,
                columns: table.columns,
                scale: table.scale,
                origin: table.origin,
            })
        };
        let file = OrderFile {
            path: self
                .file
                .map(|file| file.find(folder))
                .transpose()?
                .unwrap_or_default(),
            sheet: self.sheet,
            columns: self.columns,
            filter: self.filter,
            dates: self.dates,
            urgent: self.urgent,
            locations: locations.map(locate).transpose()?,
        };
        ensure!(
            file.filter.len() <= MAX_FILTERS,
            "`where` has more than the limit of {MAX_FILTERS} columns"
        );
        setup.order_file = Some(file).filter(|file| !is_usual(file));
        setup.operations.profile = self.profile;
        Ok(())
    }

    /// None where a setup has nothing for the table.
    pub(crate) fn of(
        setup: &Setup,
        folder: &Path,
    ) -> Result<(Option<Self>, Option<LocationsTable>)> {
        let (file, profile) = (
            setup.order_file.clone().unwrap_or_default(),
            setup.operations.profile.clone(),
        );
        let is_needed = setup.order_file.is_some() || !profile.is_empty();
        let table_of = |file: LocationFile| {
            anyhow::Ok(LocationsTable {
                file: Location::of(&file.path, folder)?,
                sheet: file.sheet,
                columns: file.columns,
                scale: file.scale,
                origin: file.origin,
            })
        };
        let orders = Self {
            file: (!is_usual(&file.path))
                .then(|| Location::of(&file.path, folder))
                .transpose()?,
            sheet: file.sheet,
            columns: file.columns,
            filter: file.filter,
            dates: file.dates,
            urgent: file.urgent,
            profile,
        };
        Ok((
            is_needed.then_some(orders),
            file.locations.map(table_of).transpose()?,
        ))
    }
}
