//! Resampling a picture so that no wall, however thin, gets a hole and no post is lost.

use glam::{DAffine2, DVec2, IVec2};
use rayon::prelude::*;

use super::Turn;

struct Source<'a, T, F> {
    values: &'a [T],
    size: IVec2,
    beyond: T,
    blocks: &'a F,
    from_canvas: DAffine2,
}

/// What lies under a pixel of the canvas.
#[derive(Clone, Copy)]
struct Sample {
    /// The share of it that is blocked.
    cover: f64,
    /// The nearest of the four pixels round it that is open, and that is blocked.
    open: IVec2,
    blocked: Option<IVec2>,
}

impl<T: Copy, F: Fn(T) -> bool> Source<'_, T, F> {
    fn at(&self, pixel: IVec2) -> T {
        match pixel.min_element() >= 0 && pixel.cmplt(self.size).all() {
            true => self.values[(pixel.y * self.size.x + pixel.x) as usize],
            false => self.beyond,
        }
    }

    fn is_open(&self, pixel: IVec2) -> bool {
        !(self.blocks)(self.at(pixel))
    }

    fn sample(&self, column: usize, row: usize) -> Sample {
        let centre = DVec2::new(column as f64, row as f64) + 0.5;
        let at = self.from_canvas.transform_point2(centre) - 0.5;
        let corner = at.floor();
        let mut cover = 0.0;
        let mut nearest = [(-1.0, None); 2];
        for step in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
            let pixel = corner.as_ivec2() + step;
            let weight = (1.0 - (at - pixel.as_dvec2()).abs()).element_product();
            let is_blocked = !self.is_open(pixel);
            cover += if is_blocked { weight } else { 0.0 };
            if weight > nearest[usize::from(is_blocked)].0 {
                nearest[usize::from(is_blocked)] = (weight, Some(pixel));
            }
        }
        Sample {
            cover,
            open: nearest[0].1.unwrap_or_default(),
            blocked: nearest[1].1,
        }
    }

    /// Whether steps along rows and columns lead from one open pixel to another, without a detour.
    fn are_joined(&self, from: IVec2, to: IVec2) -> bool {
        let towards = (to - from).signum();
        let leads_there = |step: IVec2| {
            step != IVec2::ZERO && self.is_open(from + step) && self.are_joined(from + step, to)
        };
        from == to || leads_there(towards * IVec2::X) || leads_there(towards * IVec2::Y)
    }
}

pub(super) fn resample<T: Copy + Send + Sync>(
    turn: Turn,
    values: &[T],
    beyond: T,
    blocks: &(impl Fn(T) -> bool + Sync),
) -> Vec<T> {
    let source = Source {
        values,
        size: IVec2::from(turn.from.map(|side| side as i32)),
        beyond,
        blocks,
        from_canvas: turn.to_source(),
    };
    let [width, height] = turn.to.map(|side| side as usize);
    let mut turned = vec![beyond; width * height];
    let rows = turned.par_chunks_mut(width).enumerate();
    rows.for_each(|(row, out)| {
        for (column, out) in out.iter_mut().enumerate() {
            let here = source.sample(column, row);
            // Of two open pixels with a wall between them, the one that it covers more is blocked.
            let is_parted_from = |(column, row): (usize, usize)| {
                let there = source.sample(column, row);
                there.cover <= here.cover && !source.are_joined(here.open, there.open)
            };
            let beside = [
                (column.saturating_sub(1), row),
                (column + 1, row),
                (column, row.saturating_sub(1)),
                (column, row + 1),
            ];
            let blocked = (here.blocked)
                .filter(|_| here.cover >= 0.5 || beside.into_iter().any(is_parted_from));
            *out = source.at(blocked.unwrap_or(here.open));
        }
    });

    let to_canvas = source.from_canvas.inverse();
    for (pixel, &value) in (0..).zip(values).filter(|(_, value)| blocks(**value)) {
        let centre = IVec2::new(pixel % source.size.x, pixel / source.size.x).as_dvec2() + 0.5;
        let at = to_canvas.transform_point2(centre);
        let index =
            |at: DVec2| (at.y as usize).min(height - 1) * width + (at.x as usize).min(width - 1);
        let round_it = [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5]];
        if !(round_it.into_iter()).any(|step| blocks(turned[index(at + DVec2::from(step))])) {
            turned[index(at)] = value;
        }
    }
    turned
}
