//! Writing a floor in other programs' formats.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use swarmfloor_base::files::Draft;
use swarmfloor_base::guard::{Content, Guard};

use super::masks::{MASKS, mask_path};
use super::read::ros::UNKNOWN_GREY;
use super::{Cell, Floor, is_ros_map};

const TRINARY: &str = "mode: trinary\noccupied_thresh: 0.65\nfree_thresh: 0.196";
const SCALE: &str = "mode: scale\noccupied_thresh: 1.0\nfree_thresh: 0.0";
const FREE_GREY: u8 = 254;

/// Writes a ROS map, and beside it the keep-out and speed masks that the floor needs.
/// Returns the YAML files.
pub fn ros_map(floor: &Floor, path: &Path, guard: &mut Guard) -> Result<Vec<PathBuf>> {
    ensure!(
        is_ros_map(path),
        "cannot write {}: a ROS map's name ends in .yaml",
        path.display()
    );
    let greys = |grey: fn(Cell) -> u8| floor.cells.iter().map(|&cell| grey(cell)).collect();
    let walls = greys(|cell| match cell {
        Cell::Wall => 0,
        Cell::Unknown => UNKNOWN_GREY,
        Cell::Free | Cell::KeepOut => FREE_GREY,
    });
    let mut maps: Vec<(PathBuf, &str, Vec<u8>)> = vec![(path.to_owned(), TRINARY, walls)];
    let [keep_out_path, speed_path] = MASKS.map(|(_, suffix)| mask_path(path, suffix));
    if floor.cells.contains(&Cell::KeepOut) {
        let zones = greys(|cell| if cell == Cell::KeepOut { 0 } else { FREE_GREY });
        maps.push((keep_out_path, TRINARY, zones));
    }
    if let Some(speed) = &floor.speed {
        let grey = |&percent: &u8| (f32::from(percent) * 2.55).round() as u8;
        maps.push((speed_path, SCALE, speed.iter().map(grey).collect()));
    }

    let mut drafts = Vec::new();
    for (yaml, reading, greys) in &maps {
        let image = yaml.with_extension("pgm");
        // The user chose only one of these names, so the others may replace only an earlier export.
        let is_export = || Ok(Content::RosMap.is_in_file(yaml));
        if yaml == path {
            guard.claim(yaml, Content::RosMap)?;
        } else {
            guard.claim_if(yaml, is_export)?;
        }
        guard.claim_if(&image, is_export)?;
        let mut draft = Draft::create(&image)?;
        draft.add(|out| {
            write!(out, "P5\n{} {}\n255\n", floor.width, floor.height)?;
            Ok(out.write_all(greys)?)
        })?;
        drafts.push(draft);

        // A JSON string is also a YAML string, whatever it holds.
        let name = serde_json::to_string(&image.file_name().unwrap_or_default().to_string_lossy())?;
        let (resolution, origin) = (floor.resolution, floor.origin);
        let mut draft = Draft::create(yaml)?;
        draft.add(|out| {
            writeln!(out, "image: {name}\nresolution: {resolution}")?;
            Ok(writeln!(out, "origin: {origin:?}\nnegate: 0\n{reading}")?)
        })?;
        drafts.push(draft);
    }
    Draft::finish_all(drafts)?;
    Ok(maps.into_iter().map(|(yaml, ..)| yaml).collect())
}
