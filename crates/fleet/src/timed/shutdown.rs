//! The cells that a closure shuts.

use anyhow::{Context, Result, ensure};

use crate::operations::Closure;
use crate::site::SiteParts;

/// A closure, in cells.
#[derive(Debug)]
pub(crate) struct Shutdown {
    pub(crate) cells: Vec<u32>,
    /// Robots may not enter them, and not just not be served there.
    pub(crate) bars_entry: bool,
    /// In seconds.
    pub(crate) times: [f64; 2],
}

impl SiteParts {
    pub(super) fn shutdown(&self, closure: &Closure) -> Result<Shutdown> {
        let cells: Vec<u32> = match &closure.station {
            Some(name) => {
                let station = self
                    .floor
                    .stations
                    .iter()
                    .position(|station| station.name == *name);
                let station =
                    station.with_context(|| format!("there is no station named {name:?}"))?;
                self.bays(station)
                    .iter()
                    .map(|goal| self.grid.cell(goal.place))
                    .collect()
            }
            None => {
                // No part of a robot may be in the area, nor cross it between two cells.
                let area = closure.area_on(&self.floor)?;
                let touches = |&cell: &u32| area.iter().any(|corners| self.touches(cell, corners));
                self.start_cells.iter().copied().filter(touches).collect()
            }
        };
        ensure!(!cells.is_empty(), "it covers no floor that robots use");
        Ok(Shutdown {
            cells,
            bars_entry: closure.station.is_none(),
            times: [closure.from, closure.to.unwrap_or(f64::INFINITY)],
        })
    }

    /// Whether a rectangle meets a cell's share of its lanes: halfway to each neighbour.
    fn touches(&self, cell: u32, [a, b]: &[[f64; 2]; 2]) -> bool {
        let here = self.grid.centre(cell).map(f64::from);
        (0..4)
            .filter_map(|way| self.grid.joined(cell, way))
            .any(|next| {
                let there = self.grid.centre(next).map(f64::from);
                (0..2).all(|axis| {
                    let middle = here[axis].midpoint(there[axis]);
                    let margin = if here[axis] == there[axis] {
                        self.grid.cell_size / 4.0
                    } else {
                        0.0
                    };
                    here[axis].min(middle) - margin < a[axis].max(b[axis])
                        && a[axis].min(b[axis]) < here[axis].max(middle) + margin
                })
            })
    }
}
