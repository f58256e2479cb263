//! Turning a plan, before it is cropped, onto a canvas that holds all of it.

mod direction;
mod resample;
mod straighten;

use anyhow::{Context, Result};
use glam::{DAffine2, DVec2};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::ros::{FREE, OCCUPIED};
use super::{BEYOND, Plan, Shade, ShadeImage, check_size};
use crate::settings::ROTATE;

/// How a plan's picture came from the one in its file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Turn {
    /// Anticlockwise.
    pub(crate) degrees: f64,
    /// The width and height of the file's picture.
    pub(crate) from: [u32; 2],
    /// Those of the canvas.
    pub(crate) to: [u32; 2],
    /// The file's picture is mostly floor along its edge, as a page is.
    pub(crate) has_blank_edge: bool,
}

impl Turn {
    /// From columns and rows of the canvas to those of the file's picture.
    pub(crate) fn to_source(self) -> DAffine2 {
        let [from, to] = [self.from, self.to].map(|size| DVec2::from(size.map(f64::from)) / 2.0);
        DAffine2::from_angle_translation(self.degrees.to_radians(), from)
            * DAffine2::from_translation(-to)
    }

    /// The canvas's lower left corner, in pixels to the right of the picture's and above it.
    pub(crate) fn corner(self) -> [f64; 2] {
        let at = (self.to_source()).transform_point2(DVec2::new(0.0, self.to[1].into()));
        [at.x, f64::from(self.from[1]) - at.y]
    }

    /// A picture of the file's size on the canvas. What `blocks` parts stays parted.
    pub(crate) fn apply<T: Copy + Send + Sync>(
        self,
        values: &[T],
        beyond: T,
        blocks: impl Fn(T) -> bool + Sync,
    ) -> Vec<T> {
        let mut turned = resample::resample(self, values, beyond, &blocks);
        if self.degrees % 90.0 != 0.0 {
            straighten::straighten(&mut turned, self.to[0] as usize, &blocks);
        }
        turned
    }
}

impl Plan {
    /// This plan as `rotate` turns it; None if it is turned already, or is not to be.
    pub fn turned(&self, params: &Params, progress: &Progress) -> Result<Option<Self>> {
        let asked = params.value(&ROTATE).as_number();
        if self.turn.is_some()
            || self.building.is_some()
            || asked.is_some_and(|degrees| degrees % 360.0 == 0.0)
        {
            return Ok(None);
        }
        progress.stage("Turning the plan")?;
        let occupancies = self.occupancies(params);
        let blocks = |shade: Shade| occupancies[usize::from(shade)] != FREE;
        let mut warnings = self.warnings.clone();
        let degrees = asked.unwrap_or_else(|| {
            let is_wall = |shade: Shade| occupancies[usize::from(shade)] == OCCUPIED;
            let found = direction::squaring_angle(&self.picture, is_wall);
            let note = match found {
                None => "rotate=auto found no straight walls, and turned nothing".to_owned(),
                Some(0.0) => "rotate=auto found the walls square, and turned nothing".to_owned(),
                Some(degrees) => format!("rotate=auto squared the walls, as rotate={degrees} does"),
            };
            progress.warn(&note);
            warnings.push(note);
            found.unwrap_or(0.0)
        });
        let from = [self.picture.width, self.picture.height];
        let (sin, cos) = degrees.to_radians().sin_cos();
        let side = |along: u32, across: u32| {
            (f64::from(along) * cos.abs() + f64::from(across) * sin.abs() - 1e-6).ceil() as u32
        };
        let to @ [width, height] = [side(from[0], from[1]), side(from[1], from[0])];
        check_size(width.into(), height.into())
            .with_context(|| format!("cannot turn {} by {degrees}°", self.path.display()))?;
        let blocked = self.picture.edge().filter(|&shade| blocks(shade));
        let turn = Turn {
            degrees,
            from,
            to,
            has_blank_edge: 2 * blocked.count() < self.picture.edge().count(),
        };
        let picture = ShadeImage {
            width,
            height,
            shades: turn.apply(&self.picture.shades, BEYOND, blocks),
        };
        Ok(Some(Self {
            picture,
            turn: Some(turn),
            warnings,
            ros: self.ros.clone(),
            drawing: self.drawing.clone(),
            building: None,
            path: self.path.clone(),
            ..*self
        }))
    }

    /// The degrees by which it has been turned anticlockwise.
    pub fn rotation(&self) -> f64 {
        self.turn.map_or(0.0, |turn| turn.degrees)
    }

    /// The width and height of the picture in its file.
    pub(crate) fn unturned_size(&self) -> [u32; 2] {
        let size = [self.picture.width, self.picture.height];
        self.turn.map_or(size, |turn| turn.from)
    }
}

impl ShadeImage {
    fn edge(&self) -> impl Iterator<Item = Shade> {
        let rows = self.shades.chunks(self.width as usize);
        let ends = [rows.clone().next(), rows.clone().next_back()];
        let sides = rows.flat_map(|row| [row[0], row[row.len() - 1]]);
        ends.into_iter().flatten().flatten().copied().chain(sides)
    }
}
