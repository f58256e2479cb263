//! Automatic one-way lanes: a preference in the routing tables, not a rule.

use super::grid::Grid;

/// How many earlier stretches are looked at for one of a like length.
const REMEMBERED: usize = 8;

/// A stretch longer than this keeps its direction; sample traffic may decide the shorter ones.
const LONG_STRETCH: usize = 32;

pub(crate) struct Lanes {
    /// For each cell, the directions of its stretches along its row and along its column.
    directions: Vec<[u8; 2]>,
    long: Vec<[bool; 2]>,
}

impl Lanes {
    pub(crate) fn is_along(&self, cell: u32, direction: u8) -> bool {
        self.directions[cell as usize][usize::from(direction & 1)] == direction
    }

    pub(crate) fn is_long(&self, cell: u32, direction: u8) -> bool {
        self.long[cell as usize][usize::from(direction & 1)]
    }
}

/// Gives each straight stretch of free cells a direction.
///
/// Each straight stretch runs opposite to the nearest earlier one of a like length. Going by the
/// order of stretches and not by coordinates makes aisles alternate however they are spaced.
pub(crate) fn alternating(grid: &Grid) -> Lanes {
    let mut long = vec![[false; 2]; grid.cells() as usize];
    let mut lanes = vec![[0; 2]; grid.cells() as usize];
    let (width, height) = (grid.width as usize, grid.height as usize);
    for (axis, lines, length, strides) in [
        (0, height, width, [width, 1]),
        (1, width, height, [1, width]),
    ] {
        // For each position along a line, the latest stretches there: length, and +1 or -1.
        let mut earlier = vec![[(0usize, 0i32); REMEMBERED]; length];
        for line in 0..lines {
            for start in (0..length).map(|along| (line * strides[0] + along * strides[1]) as u32) {
                if !grid.free[start as usize] || grid.joined(start, axis + 2).is_some() {
                    continue;
                }
                let cells: Vec<_> =
                    std::iter::successors(Some(start), |&cell| grid.joined(cell, axis)).collect();
                let (stretch, along) = (cells.len(), |cell: u32| {
                    grid.column_and_row(cell)[usize::from(axis)] as usize
                });
                let vote_at = |&cell: &u32| {
                    let alike = earlier[along(cell)]
                        .iter()
                        .find(|(other, _)| 2 * other >= stretch);
                    alike.map_or(0, |(_, sign)| -sign)
                };
                // A painted lane decides the stretch that it lies on.
                let painted = |&here: &u32| {
                    i32::from(grid.drive(here, axis).is_some())
                        - i32::from(grid.come_from(here, axis).is_some())
                };
                let by_parity = if line % 2 == 1 { 1 } else { -1 };
                let votes = [
                    cells.iter().map(painted).sum(),
                    cells.iter().map(vote_at).sum(),
                    by_parity,
                ];
                let sign = votes
                    .into_iter()
                    .find(|&vote| vote != 0)
                    .map_or(1, i32::signum);
                for &cell in &cells {
                    let latest = &mut earlier[along(cell)];
                    lanes[cell as usize][usize::from(axis)] =
                        if sign > 0 { axis } else { axis + 2 };
                    long[cell as usize][usize::from(axis)] = stretch > LONG_STRETCH;
                    if stretch > 1 {
                        latest.rotate_right(1);
                        latest[0] = (stretch, sign);
                    }
                }
            }
        }
    }
    Lanes {
        directions: lanes,
        long,
    }
}
