//! A floor cut into cells of a robot's size.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use swarmfloor_base::host_room;
use swarmfloor_map::{Cell, FULL_SPEED, Floor, Lane, Station};

use crate::streets::Streets;
use crate::topology::NONE;

/// The painted lane that forbids each direction.
pub(crate) const AGAINST: [Lane; 4] = [Lane::West, Lane::North, Lane::East, Lane::South];

const MAX_SIDE: u32 = 32_767;
const MAX_CELLS: u64 = 1 << 26;
/// On the host, while lanes and zones are laid out.
const BYTES_PER_CELL: u64 = 64;

/// Cells are numbered row by row from the top left, and directions clockwise from east.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// In cells.
    pub width: u32,
    /// In cells.
    pub height: u32,
    /// In metres.
    pub cell_size: f64,
    pub(crate) pixels_per_cell: f64,
    /// The column and the row of the pixel in its top left corner.
    pub(crate) first_pixel: [u32; 2],
    /// The left edge in floor metres.
    pub left: f64,
    /// The top edge in floor metres.
    pub top: f64,
    /// For each cell, whether a robot can stand on it.
    pub free: Vec<bool>,
    /// A bit for each direction in which a robot may leave.
    pub ways: Vec<u8>,
    /// The steps that a robot loses on entering, in a slow zone.
    pub delays: Vec<u8>,
    /// Under timed motion, the roadmap whose nodes its cells hold.
    pub streets: Option<Arc<Streets>>,
}

impl Grid {
    /// A cell is as wide as the robot or as a pixel, whichever is more, and free if all of it is.
    pub fn new(floor: &Floor, robot_width: f64) -> Result<Self> {
        let cell_size = robot_width.max(floor.resolution);
        let pixels_per_cell = cell_size / floor.resolution;
        let sides = |first: [u32; 2]| {
            [floor.width - first[0], floor.height - first[1]]
                .map(|pixels| ((f64::from(pixels) + 0.49) / pixels_per_cell) as u32)
        };
        ensure!(
            sides([0; 2]).iter().all(|&cells| cells > 0),
            "the floor is narrower than a robot of {cell_size} m"
        );
        ensure_within_limits(sides([0; 2]), cell_size)?;
        let first_pixel = best_phase(floor, pixels_per_cell);
        let [width, height] = sides(first_pixel);
        let mut grid = Self {
            width,
            height,
            cell_size,
            pixels_per_cell,
            first_pixel,
            left: f64::from(first_pixel[0]) * floor.resolution,
            top: floor.size()[1] - f64::from(first_pixel[1]) * floor.resolution,
            streets: None,
            free: Vec::new(),
            ways: Vec::new(),
            delays: Vec::new(),
        };
        let cells = || (0..width * height).into_par_iter();
        let pixels = |cell: u32, first: u32| {
            [cell, cell + 1]
                .map(|edge| first as usize + (f64::from(edge) * pixels_per_cell).round() as usize)
        };
        grid.free = cells()
            .map(|cell| {
                let ([left, right], [top, bottom]) = (
                    pixels(cell % width, first_pixel[0]),
                    pixels(cell / width, first_pixel[1]),
                );
                (top..bottom).all(|row| {
                    floor.cells[row * floor.width as usize..][left..right]
                        .iter()
                        .all(|&pixel| pixel == Cell::Free)
                })
            })
            .collect();
        let lane = |cell| {
            floor
                .lanes
                .as_ref()
                .map_or(Lane::Any, |lanes| lanes[grid.middle_pixel(floor, cell)])
        };
        let ways = cells().map(|cell| {
            let is_open = |&direction: &u8| {
                grid.beside(cell, direction).is_some_and(|next| {
                    [cell, next].iter().all(|&end| {
                        grid.free[end as usize] && lane(end) != AGAINST[usize::from(direction)]
                    })
                })
            };
            (0..4)
                .filter(is_open)
                .map(|direction| 1u8 << direction)
                .sum()
        });
        grid.ways = ways.collect();
        let speed = |cell| {
            floor
                .speed
                .as_ref()
                .map_or(FULL_SPEED, |speeds| speeds[grid.middle_pixel(floor, cell)])
        };
        let delays =
            cells().map(|cell| (f32::from(FULL_SPEED) / f32::from(speed(cell))).round() as u8 - 1);
        grid.delays = delays.collect();
        Ok(grid)
    }

    /// Free or not.
    pub fn cells(&self) -> u32 {
        self.width * self.height
    }

    /// The next cell in a direction, if that is on the grid.
    pub fn beside(&self, cell: u32, direction: u8) -> Option<u32> {
        match direction {
            0 => (cell % self.width + 1 < self.width).then_some(cell + 1),
            1 => Some(cell + self.width).filter(|&below| below < self.cells()),
            2 => (!cell.is_multiple_of(self.width)).then(|| cell - 1),
            _ => cell.checked_sub(self.width),
        }
    }

    /// The cell at the other end of a lane in a direction, whichever way that may be driven.
    pub fn joined(&self, cell: u32, direction: u8) -> Option<u32> {
        match &self.streets {
            Some(streets) => Some(streets.links[cell as usize][usize::from(direction)])
                .filter(|&next| next != NONE),
            None => self
                .beside(cell, direction)
                .filter(|&next| self.free[next as usize]),
        }
    }

    /// Whether loaded robots must keep off a cell.
    pub(crate) fn is_shelved(&self, cell: u32) -> bool {
        self.streets
            .as_ref()
            .is_some_and(|streets| streets.is_shelved[cell as usize])
    }

    /// The cell that a robot reaches by leaving in a direction, if it may.
    pub fn drive(&self, cell: u32, direction: u8) -> Option<u32> {
        let stride = if direction & 1 == 0 { 1 } else { self.width };
        let is_open = self.ways[cell as usize] >> direction & 1 == 1;
        is_open.then(|| {
            if let Some(streets) = &self.streets {
                streets.links[cell as usize][usize::from(direction)]
            } else if direction < 2 {
                cell + stride
            } else {
                cell - stride
            }
        })
    }

    /// The cell in a direction from which a robot may come.
    pub fn come_from(&self, cell: u32, direction: u8) -> Option<u32> {
        self.joined(cell, direction)
            .filter(|&from| self.drive(from, direction ^ 2).is_some())
    }

    pub(crate) fn column_and_row(&self, cell: u32) -> [u32; 2] {
        [cell % self.width, cell / self.width]
    }

    /// A cell as the kernels write it: the row above the column.
    pub fn place(&self, cell: u32) -> u32 {
        ((cell / self.width) << 16) | (cell % self.width)
    }

    /// The cell of a place, or the nearest one if the place is off the grid.
    pub fn cell(&self, place: u32) -> u32 {
        let [column, row] = column_and_row(place);
        row.min(self.height - 1) * self.width + column.min(self.width - 1)
    }

    /// Where a robot stands on it, in floor metres.
    pub fn centre(&self, cell: u32) -> [f32; 2] {
        if let Some(streets) = self.streets.as_ref().filter(|_| self.free[cell as usize]) {
            return streets.ports[cell as usize][0].map(|metres| metres as f32);
        }
        let [x, y] =
            [cell % self.width, cell / self.width].map(|at| (f64::from(at) + 0.5) * self.cell_size);
        [(self.left + x) as f32, (self.top - y) as f32]
    }

    /// The cell under a point in floor metres, or the nearest one.
    pub fn cell_at(&self, [x, y]: [f32; 2]) -> u32 {
        // A node may lie on the edge of its cell.
        let [column, row] = [f64::from(x) - self.left, self.top - f64::from(y)]
            .map(|metres| (metres / self.cell_size + 1e-3) as u32);
        row.min(self.height - 1) * self.width + column.min(self.width - 1)
    }

    fn middle_pixel(&self, floor: &Floor, cell: u32) -> usize {
        let [x, y] = [cell % self.width, cell / self.width]
            .map(|at| ((f64::from(at) + 0.5) * self.pixels_per_cell) as usize);
        (self.first_pixel[1] as usize + y) * floor.width as usize + self.first_pixel[0] as usize + x
    }

    fn cell_of_pixel(&self, floor: &Floor, pixel: u32) -> u32 {
        let [x, y] = [
            (pixel % floor.width).saturating_sub(self.first_pixel[0]),
            (pixel / floor.width).saturating_sub(self.first_pixel[1]),
        ]
        .map(|at| ((f64::from(at) + 0.5) / self.pixels_per_cell) as u32);
        y.min(self.height - 1) * self.width + x.min(self.width - 1)
    }

    /// The free cells on a station. One that is too small or too near a wall to have any gets those
    /// that it touches, or else those next to them.
    pub fn bays(&self, floor: &Floor, station: &Station) -> Vec<u32> {
        let free_of = |mut cells: Vec<u32>| {
            cells.sort_unstable();
            cells.dedup();
            cells.retain(|&cell| self.free[cell as usize]);
            Some(cells).filter(|cells| !cells.is_empty())
        };
        let touched = || {
            station
                .pixels
                .iter()
                .map(|&pixel| self.cell_of_pixel(floor, pixel))
        };
        let covered = touched()
            .zip(&station.pixels)
            .filter(|&(cell, &pixel)| self.middle_pixel(floor, cell) == pixel as usize);
        // Only through free pixels, so that no station is served through a wall.
        let is_in_sight = |pixel: u32, direction: u8| {
            let [dx, dy] = [[1, 0], [0, 1], [-1, 0], [0, -1]][usize::from(direction)];
            let [x, y] = [pixel % floor.width, pixel / floor.width].map(i64::from);
            (1..=self.pixels_per_cell as i64)
                .all(|step| floor.is_free(x + dx * step, y + dy * step))
        };
        let next_to = touched().zip(&station.pixels).flat_map(|(cell, &pixel)| {
            (0..4)
                .filter(move |&way| is_in_sight(pixel, way))
                .filter_map(move |way| self.beside(cell, way))
        });
        free_of(covered.map(|(cell, _)| cell).collect())
            .or_else(|| free_of(touched().collect()))
            .or_else(|| free_of(next_to.collect()))
            .unwrap_or_default()
    }

    /// Moves each of `cells` that is not `usable` to the nearest one that is and that no other has.
    /// False if there is not room for all.
    pub fn relocate(&self, cells: &mut [u32], usable: impl Fn(u32) -> bool) -> bool {
        let mut taken = vec![false; self.cells() as usize];
        let mut homeless: Vec<_> = cells
            .iter_mut()
            .filter(|cell| !usable(**cell) || std::mem::replace(&mut taken[**cell as usize], true))
            .collect();
        let mut seen_by = vec![usize::MAX; taken.len()];
        homeless.iter_mut().enumerate().all(|(search, cell)| {
            let mut queue = VecDeque::from([**cell]);
            while let Some(here) = queue.pop_front() {
                if usable(here) && !std::mem::replace(&mut taken[here as usize], true) {
                    **cell = here;
                    return true;
                }
                let around = (0..4).filter_map(|direction| self.beside(here, direction));
                queue.extend(around.filter(|&next| {
                    std::mem::replace(&mut seen_by[next as usize], search) != search
                }));
            }
            false
        })
    }
}

/// The pixel to start a grid at, so that the most cells are free. Ties go by where the floor
/// begins, so a shifted plan gets the same cells.
fn best_phase(floor: &Floor, pixels_per_cell: f64) -> [u32; 2] {
    let (width, side) = (floor.width as usize, pixels_per_cell.round() as usize);
    if side < 2 {
        return [0; 2];
    }
    // For each phase, the squares of free pixels that begin there.
    let mut counts = vec![0u32; side * side];
    let (mut heights, mut corner) = (vec![0; width], [usize::MAX; 2]);
    let phase = |at: usize| (at as f64 % pixels_per_cell) as usize % side;
    let phases: Vec<_> = (0..width).map(phase).collect();
    for (y, row) in floor.cells.chunks(width).enumerate() {
        let (mut run, down) = (0, phase((y + 1).saturating_sub(side)));
        for (x, (&cell, height)) in row.iter().zip(&mut heights).enumerate() {
            *height = if cell == Cell::Free { *height + 1 } else { 0 };
            run = if *height >= side { run + 1 } else { 0 };
            if run >= side {
                corner = [corner[0].min(x + 1 - side), corner[1].min(y + 1 - side)];
                counts[down * side + phases[x + 1 - side]] += 1;
            }
        }
    }
    let [left, top] = corner.map(|at| if at == usize::MAX { 0 } else { phase(at) });
    let from_corner = (0..side * side)
        .rev()
        .map(|step| [(left + step % side) % side, (top + step / side) % side]);
    let best = from_corner.max_by_key(|&[x, y]| counts[y * side + x]);
    best.unwrap_or_default().map(|at| at as u32)
}

pub(crate) fn ensure_within_limits([width, height]: [u32; 2], cell_size: f64) -> Result<()> {
    ensure!(
        width.max(height) <= MAX_SIDE && u64::from(width) * u64::from(height) <= MAX_CELLS,
        "the floor is {width}×{height} cells of {cell_size} m; the fleet takes at most {MAX_SIDE} a side and {MAX_CELLS} in all"
    );
    let bytes = u64::from(width) * u64::from(height) * BYTES_PER_CELL;
    host_room::ensure(bytes, format_args!("{width}×{height} cells"))
}

/// Unpacks a place.
pub fn column_and_row(place: u32) -> [u32; 2] {
    [place & 0xFFFF, place >> 16]
}
