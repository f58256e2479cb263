//! The floor as a study keeps it: the tiles of its maps, and a picture of the plan.

use anyhow::Result;
use base64::Engine;
use image::codecs::png::PngEncoder;
use image::{Rgb, RgbImage};
use serde::{Deserialize, Serialize};
use swarmfloor_fleet::site::Site;
use swarmfloor_map::Cell;
use swarmfloor_map::building::Level;
use swarmfloor_map::raster::shrunk;

/// Maps of larger floors are kept in tiles of several cells.
const MAX_TILES: u32 = 100_000;
const MAX_PLAN_SIDE: u32 = 1400;
const WALL: [u8; 3] = [0x8a, 0x94, 0xa6];
const UNKNOWN: [u8; 3] = [0xdd, 0xe2, 0xea];
pub(crate) const FLOOR: [u8; 3] = [0xff; 3];
/// The parts of a tile in which the place of its node is kept: one hexadecimal digit.
const PARTS: u32 = 16;

/// The floor as robots see it, in tiles from the top left.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ground {
    pub columns: u32,
    pub rows: u32,
    pub(crate) cells_per_tile: u32,
    pub cell_size: f64,
    /// The left and top edges in floor metres.
    #[serde(default)]
    pub left: f64,
    pub top: f64,
    /// `#` where no robot drives, `.` where they do, and `S` on a station.
    pub tiles: String,
    /// On a roadmap, two digits for each tile: how far across and down it robots stand.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) nodes: String,
    /// The floor's corner in the ROS map frame: x, y and yaw.
    #[serde(default)]
    pub(crate) origin: [f64; 3],
    /// Where it has several, which stand side by side.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    levels: Vec<Level>,
    /// None where the release that saved it kept no picture.
    #[serde(default)]
    pub(crate) plan: Option<PlanPicture>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PlanPicture {
    /// What it covers from the floor's top left corner, in metres, and the floor's height.
    size: [f64; 2],
    top: f64,
    /// In base 64.
    png: String,
}

pub(crate) fn png_in_base64(image: &RgbImage) -> Result<String> {
    let mut png = Vec::new();
    image.write_with_encoder(PngEncoder::new(&mut png))?;
    Ok(base64::engine::general_purpose::STANDARD.encode(png))
}

impl Ground {
    pub fn of(site: &Site) -> Result<Self> {
        let (grid, floor) = (&site.grid, &site.floor);
        let cells_per_tile = (f64::from(grid.cells()) / f64::from(MAX_TILES))
            .sqrt()
            .ceil() as u32;
        let [columns, rows] = [grid.width, grid.height].map(|side| side.div_ceil(cells_per_tile));
        let colour = |cell| match cell {
            Cell::Free => FLOOR,
            Cell::Wall => WALL,
            Cell::Unknown | Cell::KeepOut => UNKNOWN,
        };
        let picture = shrunk(
            &floor.cells,
            floor.width,
            MAX_PLAN_SIDE,
            |a, b| if a == Cell::Wall { a } else { b },
            colour,
        );
        let pixel =
            floor.resolution * f64::from(floor.width.max(floor.height).div_ceil(MAX_PLAN_SIDE));
        let size = [picture.width(), picture.height()].map(|side| f64::from(side) * pixel);
        let mut ground = Self {
            columns,
            rows,
            cells_per_tile,
            cell_size: grid.cell_size,
            left: grid.left,
            top: grid.top,
            tiles: String::new(),
            nodes: String::new(),
            origin: floor.origin,
            levels: if floor.has_levels() {
                floor.levels().into_owned()
            } else {
                Vec::new()
            },
            plan: Some(PlanPicture {
                size,
                top: floor.size()[1],
                png: png_in_base64(&picture)?,
            }),
        };
        let mut tiles = vec!['#'; (columns * rows) as usize];
        for &cell in &site.start_cells {
            tiles[ground.tile_of(cell, grid.width)] = '.';
        }
        for goal in site.goals.iter().filter(|_| site.problem.is_none()) {
            tiles[ground.tile_of(grid.cell(goal.place), grid.width)] = 'S';
        }
        ground.tiles = tiles.into_iter().collect();
        if site.is_timed() && cells_per_tile == 1 {
            let digits = |cell: u32| {
                let [x, y] = grid.centre(cell).map(f64::from);
                [x, grid.top - y].map(|metres| {
                    char::from_digit(
                        ((metres / grid.cell_size + 1e-3).fract() * f64::from(PARTS)) as u32,
                        PARTS,
                    )
                    .unwrap_or('0')
                })
            };
            ground.nodes = (0..grid.cells()).flat_map(digits).collect();
        }
        Ok(ground)
    }

    pub(crate) fn tile_of(&self, cell: u32, grid_width: u32) -> usize {
        let [column, row] =
            [cell % grid_width, cell / grid_width].map(|at| at / self.cells_per_tile);
        (row * self.columns + column) as usize
    }

    /// In metres.
    pub fn tile_size(&self) -> f64 {
        self.cell_size * f64::from(self.cells_per_tile)
    }

    /// Where robots stand on a tile, in floor metres.
    pub fn centre(&self, tile: usize) -> [f64; 2] {
        let columns = self.columns as usize;
        let within = |axis: usize| {
            let digit = self
                .nodes
                .as_bytes()
                .get(2 * tile + axis)
                .and_then(|&digit| char::from(digit).to_digit(PARTS));
            digit.map_or(0.5, |digit| (f64::from(digit) + 0.5) / f64::from(PARTS))
        };
        let [x, down] = [
            (tile % columns) as f64 + within(0),
            (tile / columns) as f64 + within(1),
        ]
        .map(|at| at * self.tile_size());
        [self.left + x, self.top - down]
    }

    /// Floor metres to the ROS map frame.
    pub(crate) fn to_world(&self, point: [f64; 2]) -> [f64; 2] {
        match self.level_at(point) {
            Some(level) => level.to_world(point),
            None => swarmfloor_map::to_world(self.origin, point),
        }
    }

    /// None on a floor of one level.
    pub(crate) fn level_at(&self, point: [f64; 2]) -> Option<&Level> {
        self.levels.get(Level::index_at(&self.levels, point))
    }

    /// The plan, the metres that it covers, and its top edge. Without a picture it is the tiles.
    pub(crate) fn picture(&self) -> Result<(RgbImage, [f64; 2], f64)> {
        let Some(PlanPicture { size, top, png }) = &self.plan else {
            let colour = |x, y| {
                Rgb(
                    if self.tiles.as_bytes()[(y * self.columns + x) as usize] == b'#' {
                        WALL
                    } else {
                        FLOOR
                    },
                )
            };
            let size = [self.columns, self.rows].map(|side| f64::from(side) * self.tile_size());
            return Ok((
                RgbImage::from_fn(self.columns, self.rows, colour),
                size,
                self.top,
            ));
        };
        let png = base64::engine::general_purpose::STANDARD.decode(png)?;
        Ok((image::load_from_memory(&png)?.into_rgb8(), *size, *top))
    }
}
