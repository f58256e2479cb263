//! Keep-out and speed masks, laid on a floor as nav2's costmap filters lay them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine2, DVec2};
use swarmfloor_base::params::{Param, Params};
use swarmfloor_base::progress::Progress;

use super::import::Crop;
use super::read::Plan;
use super::read::ros::{OCCUPIED, Occupancy};
use super::settings::{
    KEEP_OUT_MASK, SPEED_MASK, SPEED_MASK_BASE, SPEED_MASK_GIVES, SPEED_MASK_MULTIPLIER,
};
use super::{Cell, FULL_SPEED, Floor};

/// Each mask, with what nav2's examples add to a map's name to name it.
pub const MASKS: [(Param, &str); 2] = [(KEEP_OUT_MASK, "_keepout"), (SPEED_MASK, "_speed")];

/// Where a mask of the ROS map at `plan` is by convention.
pub fn mask_path(plan: &Path, suffix: &str) -> PathBuf {
    let mut name = plan.file_stem().unwrap_or_default().to_owned();
    name.push(format!("{suffix}.yaml"));
    plan.with_file_name(name)
}

/// Lays the keep-out and speed masks that the settings name on a floor.
pub fn apply(
    floor: &mut Floor,
    plan: &Plan,
    window: Crop,
    params: &Params,
    progress: &Progress,
) -> Result<()> {
    let read = |param: &Param| {
        let path = params.file(param);
        let values = path.map(|path| sample(path, param, plan, window, progress));
        values.transpose().context(param.name)
    };
    if let Some(values) = read(&KEEP_OUT_MASK)? {
        for (cell, value) in floor.cells.iter_mut().zip(values) {
            if *cell == Cell::Free && value == OCCUPIED {
                *cell = Cell::KeepOut;
            }
        }
    }
    if let Some(mut values) = read(&SPEED_MASK)? {
        let limits = speed_limits(params);
        let mut strays = 0;
        for value in &mut values {
            let limit = limits.get(usize::from(*value)).unwrap_or(&Some(FULL_SPEED));
            strays += usize::from(limit.is_none());
            *value = limit.unwrap_or(FULL_SPEED);
        }
        if strays > 0 {
            progress.warn(format!(
                "{strays} pixels of the speed mask give less than 0% or more than 100%, and so \
                 have no limit, as in nav2; check speed_mask_base and speed_mask_multiplier"
            ));
        }
        floor.speed = Some(values);
    }
    Ok(())
}

/// The percentage of full speed for each value of a mask, as nav2's speed filter has it; None
/// where that is out of range.
fn speed_limits(params: &Params) -> [Option<u8>; OCCUPIED as usize + 1] {
    let multiplier = match (
        params.number(&SPEED_MASK_MULTIPLIER),
        params.choice(&SPEED_MASK_GIVES),
    ) {
        (0.0, "reduction") => -1.0,
        (0.0, _) => 1.0,
        (given, _) => given,
    };
    let base = match params.number(&SPEED_MASK_BASE) {
        0.0 if multiplier < 0.0 => 100.0,
        given => given,
    };
    std::array::from_fn(|value| match base + multiplier * value as f64 {
        // A limit of zero is no limit, so the walls copied into a mask slow nobody.
        percent if value == 0 || percent == 0.0 => Some(FULL_SPEED),
        percent => (0.0..=100.0)
            .contains(&percent)
            .then(|| percent.round().max(1.0) as u8),
    })
}

/// The mask's value at each pixel of the floor; zero where the mask does not reach.
fn sample(
    path: &Path,
    param: &Param,
    plan: &Plan,
    window: Crop,
    progress: &Progress,
) -> Result<Vec<Occupancy>> {
    let mask = Plan::read(path, &Params::default(), progress)?;
    let mut values = mask.occupancies(&Params::default());
    if mask.ros.is_none() && *param == SPEED_MASK {
        for (grey, value) in (0..=255u8).zip(&mut values) {
            *value = (f32::from(!grey) / 2.55).round() as Occupancy;
        }
    }
    let size = Plan::unturned_size;
    let to_mask = match (pixels_to_world(plan), pixels_to_world(&mask)) {
        (Some(plan), Some(mask)) => mask.inverse() * plan,
        _ if size(plan) == size(&mask) => DAffine2::IDENTITY,
        _ => {
            let ([width, height], [plan_width, plan_height]) = (size(&mask), size(plan));
            bail!(
                "{} is {width}×{height} pixels and the plan is {plan_width}×{plan_height}; they \
                 must match unless both are ROS maps",
                path.display()
            )
        }
    };
    let bounds = DVec2::from(size(&mask).map(f64::from));
    let mut overlaps = false;
    let [width, height] = size(plan);
    let mut sampled = Vec::with_capacity(width as usize * height as usize);
    for row in 0..height {
        sampled.extend((0..width).map(|column| {
            let at = to_mask.transform_point2(DVec2::new(column.into(), row.into()) + 0.5);
            if at.min_element() < 0.0 || at.cmpge(bounds).any() {
                return 0;
            }
            overlaps = true;
            let index = at.y as usize * mask.picture.width as usize + at.x as usize;
            values[usize::from(mask.picture.shades[index])]
        }));
    }
    ensure!(
        overlaps,
        "{} lies wholly outside the plan; check its origin",
        path.display()
    );
    if let Some(turn) = plan.turn {
        sampled = turn.apply(&sampled, 0, |value| value == OCCUPIED);
    }
    Ok(window.cut(&sampled, plan.picture.width))
}

fn pixels_to_world(source: &Plan) -> Option<DAffine2> {
    let ros = source.ros.as_ref()?;
    let [x, y, yaw] = ros.origin;
    let scale = DVec2::new(ros.resolution, -ros.resolution);
    let from_top = DVec2::new(0.0, -f64::from(source.unturned_size()[1]));
    let placed = DAffine2::from_scale_angle_translation(scale, yaw, DVec2::new(x, y));
    Some(placed * DAffine2::from_translation(from_top))
}
