//! Saving a setup's floor in the format that a file's name asks for.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use swarmfloor_base::files;
use swarmfloor_base::progress::Progress;
use swarmfloor_fleet::grid::Grid;
use swarmfloor_map::mapf;
use swarmfloor_map::masks::MASKS;
use swarmfloor_map::settings::ROBOT_WIDTH;
use swarmfloor_map::{self as map, Cell, Floor, Station, export};
use swarmfloor_sim::{Setup, Source};

/// Writes the edited floor as a ROS map or a MovingAI map, by the extension.
pub fn export(path: &Path, setup: &Setup, progress: &Progress) -> Result<()> {
    check_not_an_input(path, setup)?;
    progress.stage("Exporting")?;
    match map::extension(path).as_str() {
        "yaml" | "yml" => {
            check_not_an_input(&path.with_extension("pgm"), setup)?;
            export::ros_map(&*setup.floor(progress)?, path).map(drop)
        }
        "map" => {
            let cells = in_cells(&*setup.floor(progress)?, setup.params.number(&ROBOT_WIDTH))?;
            files::save(path, |out| mapf::write_map(&cells, out))
        }
        "toml" => super::save(path, setup),
        _ => bail!(
            "cannot write {}: the name must end in .yaml (ROS), .map (MovingAI) or .toml \
             (scenario)",
            path.display()
        ),
    }
}

/// The floor as the fleet sees it, with a pixel for each of its cells.
fn in_cells(floor: &Floor, robot_width: f64) -> Result<Floor> {
    let grid = Grid::new(floor, robot_width)?;
    let cells = grid
        .free
        .iter()
        .map(|&free| if free { Cell::Free } else { Cell::Wall });
    let mut coarse = Floor::new(grid.width, grid.height, grid.cell_size, cells.collect());
    let stations = floor.stations.iter().map(|station| Station {
        name: station.name.clone(),
        kind: station.kind,
        pixels: grid.bays(floor, station),
    });
    coarse.stations = stations
        .filter(|station| !station.pixels.is_empty())
        .collect();
    Ok(coarse)
}

/// A plan is the user's original, and the scenario's edits are made on top of it.
pub fn check_not_an_input(path: &Path, setup: &Setup) -> Result<()> {
    let Ok(target) = fs::canonicalize(path) else {
        return Ok(());
    };
    let plan = match &setup.source {
        Source::File(plan) => Some(plan.as_path()),
        _ => None,
    };
    let masks = MASKS.iter().filter_map(|(mask, _)| setup.params.file(mask));
    for input in plan.into_iter().chain(masks).flat_map(map::files_of) {
        ensure!(
            !fs::canonicalize(input).is_ok_and(|input| input == target),
            "cannot write {}: the floor is read from it; choose another name",
            path.display()
        );
    }
    Ok(())
}
