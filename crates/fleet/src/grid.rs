//! A floor cut into cells of a robot's size.

use std::collections::VecDeque;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use swarmfloor_base::host_room;
use swarmfloor_map::{Cell, FULL_SPEED, Floor, Lane, Station};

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
    pixels_per_cell: f64,
    /// The top edge in floor metres.
    pub top: f64,
    /// For each cell, whether a robot can stand on it.
    pub free: Vec<bool>,
    /// A bit for each direction in which a robot may leave.
    pub ways: Vec<u8>,
    /// The steps that a robot loses on entering, in a slow zone.
    pub delays: Vec<u8>,
}

impl Grid {
    /// A cell is as wide as the robot or as a pixel, whichever is more, and free if all of it is.
    pub fn new(floor: &Floor, robot_width: f64) -> Result<Self> {
        let cell_size = robot_width.max(floor.resolution);
        let pixels_per_cell = cell_size / floor.resolution;
        let [width, height] = [floor.width, floor.height]
            .map(|pixels| ((f64::from(pixels) + 0.49) / pixels_per_cell) as u32);
        ensure!(
            width.min(height) > 0,
            "the floor is narrower than a robot of {cell_size} m"
        );
        ensure_within_limits([width, height], cell_size)?;
        let mut grid = Self {
            width,
            height,
            cell_size,
            pixels_per_cell,
            top: floor.size()[1],
            free: Vec::new(),
            ways: Vec::new(),
            delays: Vec::new(),
        };
        let cells = || (0..width * height).into_par_iter();
        let pixels = |cell: u32| {
            [cell, cell + 1].map(|edge| (f64::from(edge) * pixels_per_cell).round() as usize)
        };
        grid.free = cells()
            .map(|cell| {
                let ([left, right], [top, bottom]) = (pixels(cell % width), pixels(cell / width));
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
            let against = [Lane::West, Lane::North, Lane::East, Lane::South];
            let is_open = |&direction: &u8| {
                grid.beside(cell, direction).is_some_and(|next| {
                    [cell, next].iter().all(|&end| {
                        grid.free[end as usize] && lane(end) != against[usize::from(direction)]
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

    /// The cell that a robot reaches by leaving in a direction, if it may.
    pub fn drive(&self, cell: u32, direction: u8) -> Option<u32> {
        let stride = if direction & 1 == 0 { 1 } else { self.width };
        let is_open = self.ways[cell as usize] >> direction & 1 == 1;
        is_open.then(|| {
            if direction < 2 {
                cell + stride
            } else {
                cell - stride
            }
        })
    }

    /// The cell in a direction from which a robot may come.
    pub fn come_from(&self, cell: u32, direction: u8) -> Option<u32> {
        self.beside(cell, direction)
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

    /// In floor metres.
    pub fn centre(&self, cell: u32) -> [f32; 2] {
        let [x, y] =
            [cell % self.width, cell / self.width].map(|at| (f64::from(at) + 0.5) * self.cell_size);
        [x as f32, (self.top - y) as f32]
    }

    /// A cell as a message names it.
    pub(crate) fn describe(&self, cell: u32) -> String {
        let ([column, row], [x, y]) = (self.column_and_row(cell), self.centre(cell));
        format!("column {column}, row {row} (x {x:.1} m, y {y:.1} m)")
    }

    fn middle_pixel(&self, floor: &Floor, cell: u32) -> usize {
        let [x, y] = [cell % self.width, cell / self.width]
            .map(|at| ((f64::from(at) + 0.5) * self.pixels_per_cell) as usize);
        y * floor.width as usize + x
    }

    fn cell_of_pixel(&self, floor: &Floor, pixel: u32) -> u32 {
        let [x, y] = [pixel % floor.width, pixel / floor.width]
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
