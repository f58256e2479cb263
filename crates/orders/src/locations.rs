//! Looking places up in a table of locations.

use std::collections::HashMap;
use std::ops::ControlFlow::Continue;

use anyhow::{Context, Result, ensure};

use crate::table::Table;
use crate::values::number;
use crate::{LocationFile, Place, Scale};

impl LocationFile {
    /// Gives each place that the table names its coordinates.
    pub(crate) fn locate(&self, places: &mut [Place]) -> Result<()> {
        let columns = &self.columns;
        let names = [
            (&columns.name, "name"),
            (&columns.x, "x"),
            (&columns.y, "y"),
        ]
        .map(|(given, usual)| given.as_deref().unwrap_or(usual));
        let table = Table::open(&self.path, self.sheet.as_deref(), &names)?;
        let [name, x, y] = [
            table.column(names[0])?,
            table.column(names[1])?,
            table.column(names[2])?,
        ];
        let level = columns.level.as_deref().filter(|name| !name.is_empty());
        let level = level.map(|name| table.column(name)).transpose()?;
        let scale = self.scale.map_or([1.0; 2], Scale::by_axis);
        ensure!(
            scale.iter().all(|scale| scale.is_normal())
                && self.origin.iter().all(|at| at.is_finite()),
            "its scale must be a number other than 0, and its origin a point"
        );
        let mut wanted = HashMap::<_, Vec<_>>::new();
        (0..).zip(&*places).for_each(|(index, place): (usize, _)| {
            wanted
                .entry(place.name.to_lowercase())
                .or_default()
                .push(index)
        });
        table.rows(&mut |_, row| {
            let cell = |column: usize| row.get(column).unwrap_or_default().trim();
            let Some(indices) = wanted.get(&cell(name).to_lowercase()) else {
                return Ok(Continue(()));
            };
            let mut pair = cell(x)
                .trim_matches(['[', ']', '(', ')'])
                .split([',', ';'])
                .map(str::trim);
            let texts = if x == y {
                [pair.next(), pair.next()].map(Option::unwrap_or_default)
            } else {
                [cell(x), cell(y)]
            };
            let mut at = self.origin;
            for axis in 0..2 {
                let value = number(texts[axis], table.separator)?;
                at[axis] += scale[axis]
                    * value.with_context(|| {
                        format!("the coordinate {:?} is not a number", texts[axis])
                    })?;
            }
            let level = level.map(|column| cell(column).to_lowercase());
            for &index in indices {
                let place = &mut places[index];
                ensure!(
                    place.at.is_none() || (place.at, &place.level) == (Some(at), &level),
                    "{:?} has been given another position before",
                    cell(name)
                );
                (place.at, place.level) = (Some(at), level.clone());
            }
            Ok(Continue(()))
        })
    }
}
