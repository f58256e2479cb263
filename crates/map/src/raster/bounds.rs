//! Bounding boxes of pixels.

use crate::{Cell, Floor};

/// The least rectangle round some pixels; empty until one is added.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    /// The first column and row.
    pub(crate) low: [u32; 2],
    /// One past the last.
    pub(crate) high: [u32; 2],
}

impl Bounds {
    pub(crate) const EMPTY: Self = Self {
        low: [u32::MAX; 2],
        high: [0; 2],
    };

    /// Of the pixels with these indices, in an image this wide.
    pub(crate) fn of(pixels: impl IntoIterator<Item = u32>, width: u32) -> Self {
        pixels
            .into_iter()
            .fold(Self::EMPTY, |bounds, pixel| bounds.with(pixel, width))
    }

    /// Of all that is not free.
    pub(crate) fn of_ink(floor: &Floor) -> Self {
        let is_ink = |cell: &Cell| *cell != Cell::Free;
        let rows = (0..)
            .step_by(floor.width as usize)
            .zip(floor.cells.chunks(floor.width as usize));
        let ends = rows.flat_map(|(first, row): (u32, _)| {
            let ends = [row.iter().position(is_ink), row.iter().rposition(is_ink)];
            ends.into_iter()
                .flatten()
                .map(move |column| first + column as u32)
        });
        Self::of(ends, floor.width)
    }

    pub(crate) fn long_side(self) -> u32 {
        self.size()[0].max(self.size()[1])
    }

    pub(crate) fn with(self, pixel: u32, width: u32) -> Self {
        let at = [pixel % width, pixel / width];
        Self {
            low: [0, 1].map(|axis| self.low[axis].min(at[axis])),
            high: [0, 1].map(|axis| self.high[axis].max(at[axis] + 1)),
        }
    }

    pub(crate) fn size(self) -> [u32; 2] {
        [0, 1].map(|axis| self.high[axis].saturating_sub(self.low[axis]))
    }

    pub(crate) fn area(self) -> f64 {
        self.size().map(f64::from).iter().product()
    }

    pub(crate) fn short_side(self) -> u32 {
        self.size()[0].min(self.size()[1])
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        (0..2).all(|axis| self.low[axis] < other.high[axis] && other.low[axis] < self.high[axis])
    }
}
