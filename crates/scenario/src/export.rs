//! Saving a setup's floor in the format that a file's name asks for.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use swarmfloor_base::files;
use swarmfloor_base::guard::{Content, Guard};
use swarmfloor_base::progress::Progress;
use swarmfloor_fleet::grid::Grid;
use swarmfloor_map::mapf;
use swarmfloor_map::{self as map, Cell, Floor, Station, StationKind, export};
use swarmfloor_sim::Setup;

/// Writes the edited floor as a ROS map or a MovingAI map, by the extension.
pub fn export(path: &Path, setup: &Setup, guard: &mut Guard, progress: &Progress) -> Result<()> {
    progress.stage("Exporting")?;
    match map::extension(path).as_str() {
        "yaml" | "yml" => export::ros_map(&*chosen_level(setup, progress)?, path, guard).map(drop),
        "map" => {
            guard.claim(path, Content::GridMap)?;
            // A problem's cells are its pixels, whatever the robot's width.
            let is_problem = setup.source.file().is_some_and(mapf::is_problem);
            let robot_width = if is_problem {
                0.0
            } else {
                setup.body().diameter
            };
            let cells = in_cells(&*chosen_level(setup, progress)?, robot_width)?;
            files::save(path, |out| mapf::write_map(&cells, out))
        }
        "toml" => {
            guard.claim(path, Content::Scenario)?;
            super::save(path, setup)
        }
        _ => bail!(
            "cannot write {}: the name must end in .yaml (ROS), .map (MovingAI) or .toml \
             (scenario)",
            path.display()
        ),
    }
}

/// Neither format has levels.
fn chosen_level(setup: &Setup, progress: &Progress) -> Result<Arc<Floor>> {
    let floor = setup.floor(progress)?;
    let chosen = floor.chosen_level(&setup.params)?;
    Ok(match chosen.filter(|_| floor.has_levels()) {
        Some(level) => {
            let name = &floor.levels()[level].name;
            progress.warn(format!(
                "only level {name} is exported; `map --set level=NAME` exports another"
            ));
            floor.only_level(level).into()
        }
        None => floor,
    })
}

/// The floor as the fleet sees it, with a pixel for each of its cells.
fn in_cells(floor: &Floor, robot_width: f64) -> Result<Floor> {
    let grid = Grid::new(floor, robot_width)?;
    let cells = grid
        .free
        .iter()
        .map(|&free| if free { Cell::Free } else { Cell::Wall });
    let mut coarse = Floor::new(grid.width, grid.height, grid.cell_size, cells.collect());
    let stations = floor
        .stations
        .iter()
        .filter(|station| StationKind::ALL.contains(&station.kind))
        .map(|station| {
            Station::new(
                station.name.clone(),
                station.kind,
                grid.bays(floor, station),
            )
        });
    coarse.stations = stations
        .filter(|station| !station.pixels.is_empty())
        .collect();
    Ok(coarse)
}
