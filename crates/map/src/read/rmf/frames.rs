//! From each level's own units to metres, and from those to the frame that all levels share.

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine2, DVec2};
use swarmfloor_base::progress::Progress;

use super::file::{Building, Level};
use crate::settings::DEFAULT_RESOLUTION;

/// WGS 84: the equator's radius in metres, and the square of the eccentricity.
const EARTH: [f64; 2] = [6_378_137.0, 0.006_694_379_990_14];
/// In metres. Fiducials that miss by more are worth a warning.
const MAX_MISS: f64 = 0.5;
/// In degrees: walls that are traced by hand are off by less.
const SLIGHT_SKEW: f64 = 2.0;
/// Walls whose directions agree less, out of 1, have none in common.
const AGREEMENT: f64 = 0.7;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// From the file's units to the level's own metres, with y up.
    pub(super) to_metres: DAffine2,
    /// From those to the reference level's: a turn and a shift.
    pub(super) to_world: DAffine2,
}

impl Frame {
    /// With its axes along the level's walls, as robots' lanes are, and the same places in the world.
    fn squared(self, level: &Level) -> Self {
        let (mut sum, mut length) = (DVec2::ZERO, 0.0);
        for wall in &level.walls {
            let [from, to] = wall.ends.map(|end| level.vertices[end].at);
            let along = self.to_metres.transform_vector2(to - from);
            // At four times their angles, walls that are square to each other agree.
            sum += DVec2::from_angle(4.0 * along.to_angle()) * along.length();
            length += along.length();
        }
        let skew = sum.to_angle() / 4.0;
        if sum.length() <= AGREEMENT * length || skew.abs() < SLIGHT_SKEW.to_radians() {
            return self;
        }
        Self {
            to_metres: DAffine2::from_angle(-skew) * self.to_metres,
            to_world: self.to_world * DAffine2::from_angle(skew),
        }
    }
}

/// One for each level.
pub(super) fn of(building: &Building, progress: &Progress) -> Result<Vec<Frame>> {
    let frames = as_drawn(building, progress)?
        .into_iter()
        .zip(&building.levels);
    Ok(frames.map(|(frame, level)| frame.squared(level)).collect())
}

fn as_drawn(building: &Building, progress: &Progress) -> Result<Vec<Frame>> {
    let to_metres = match building.coordinate_system.as_str() {
        "" | "reference_image" => return of_images(building, progress),
        "cartesian_meters" => DAffine2::IDENTITY,
        "wgs84" => tangent_plane(building, progress)?,
        other => bail!(
            "coordinate_system must be reference_image, cartesian_meters or wgs84, not {other:?}"
        ),
    };
    let to_world = DAffine2::IDENTITY;
    Ok(vec![
        Frame {
            to_metres,
            to_world
        };
        building.levels.len()
    ])
}

/// The one that a name stands for, and with no name the file's own or the lowest.
pub(super) fn reference(building: &Building, name: Option<&String>) -> Result<usize> {
    let Some(name) = name.or(building.reference_level.as_ref()) else {
        return Ok(0);
    };
    let found = building.levels.iter().position(|level| level.name == *name);
    found.with_context(|| format!("there is no level named {name:?}"))
}

/// East and north of the first vertex.
fn tangent_plane(building: &Building, progress: &Progress) -> Result<DAffine2> {
    let mut vertices = building.levels.iter().flat_map(|level| &level.vertices);
    let origin = vertices.next().context("it has no vertices")?.at;
    ensure!(
        origin.x.abs() <= 360.0 && origin.y.abs() < 90.0,
        "{}, {} is not a longitude and a latitude",
        origin.x,
        origin.y
    );
    let ([radius, squared], (sin, cos)) = (EARTH, origin.y.to_radians().sin_cos());
    let across = radius / (1.0 - squared * sin * sin).sqrt();
    let along = across * (1.0 - squared) / (1.0 - squared * sin * sin);
    progress.warn(format!(
        "positions are metres east and north of longitude {:.7}, latitude {:.7}",
        origin.x, origin.y
    ));
    let per_degree = DVec2::new(across * cos, along) * 1f64.to_radians();
    Ok(DAffine2::from_scale(per_degree) * DAffine2::from_translation(-origin))
}

fn of_images(building: &Building, progress: &Progress) -> Result<Vec<Frame>> {
    let first = &building.levels[reference(building, None)?];
    let unmeasured = |level: &Level| {
        progress.warn(format!(
            "level {} has no measurement, so a pixel is taken as {DEFAULT_RESOLUTION} m",
            level.name
        ));
        DEFAULT_RESOLUTION
    };
    let scaled = |scale: f64| DAffine2::from_scale(DVec2::new(scale, -scale));
    let first_scale = measured_scale(first)?.unwrap_or_else(|| unmeasured(first));
    let frame = |level: &Level| {
        if level.name == first.name {
            return Ok(Frame {
                to_metres: scaled(first_scale),
                to_world: DAffine2::IDENTITY,
            });
        }
        let shared = level.fiducials.iter().filter_map(|(name, &own)| {
            let there = scaled(first_scale).transform_point2(*first.fiducials.get(name)?);
            Some([own * DVec2::new(1.0, -1.0), there])
        });
        let pairs: Vec<_> = shared.collect();
        let (centres, turn) = similarity(&pairs);
        let by_fiducials = Some(turn.length()).filter(|&scale| scale > 0.0);
        let scale = measured_scale(level)?.or(by_fiducials);
        let scale = scale.unwrap_or_else(|| unmeasured(level));
        let to_world = DAffine2::from_angle_translation(turn.to_angle(), centres[1])
            * DAffine2::from_translation(-centres[0] * scale);
        let misses = (pairs.iter())
            .map(|[own, there]| to_world.transform_point2(*own * scale).distance(*there));
        match misses.reduce(f64::max) {
            None => progress.warn(format!(
                "level {} shares no fiducial with {}, so their drawings' corners are put in line",
                level.name, first.name
            )),
            Some(miss) if miss > MAX_MISS => progress.warn(format!(
                "the fiducials of level {} lie up to {miss:.1} m from those of {}; check them and \
                 the measurements",
                level.name, first.name
            )),
            Some(_) => {}
        }
        let to_metres = scaled(scale);
        Ok(Frame {
            to_metres,
            to_world,
        })
    };
    building.levels.iter().map(frame).collect()
}

/// The mean of its measurements' metres for a pixel.
fn measured_scale(level: &Level) -> Result<Option<f64>> {
    let mut scales = Vec::new();
    for (number, measurement) in (1..).zip(&level.measurements) {
        let [from, to] = measurement.ends.map(|end| level.vertices[end].at);
        let metres = measurement.parameters.number("distance");
        let scale = metres.map(|metres| metres.unwrap_or(0.0) / from.distance(to));
        let scale = scale.and_then(|scale| {
            ensure!(
                scale.is_normal() && scale > 0.0,
                "it needs a length and a distance above 0"
            );
            Ok(scale)
        });
        scales.push(scale.with_context(|| format!("level {}: measurement {number}", level.name))?);
    }
    Ok((!scales.is_empty()).then(|| scales.iter().sum::<f64>() / scales.len() as f64))
}

/// The centres of both sides of some pairs, and as a complex number the turn and the scale that take
/// one to the other with the least squared error (Umeyama 1991). That is zero if they give none.
fn similarity(pairs: &[[DVec2; 2]]) -> ([DVec2; 2], DVec2) {
    let count = pairs.len().max(1) as f64;
    let centres = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<DVec2>() / count);
    let (mut turn, mut spread) = (DVec2::ZERO, 0.0);
    for pair in pairs {
        let [from, to] = [0, 1].map(|side| pair[side] - centres[side]);
        turn += DVec2::new(from.dot(to), from.perp_dot(to));
        spread += from.length_squared();
    }
    (
        centres,
        if spread > 1e-12 {
            turn / spread
        } else {
            DVec2::ZERO
        },
    )
}
