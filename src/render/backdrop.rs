//! The ground and the floor on it, painted again only when they or the camera change.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use crossbeam_channel::Receiver;
use glam::DVec2;
use glium::texture::{
    ClientFormat, MipmapsOption, RawImage2d, UncompressedFloatFormat, UncompressedUintFormat,
    UnsignedTexture2d,
};
use glium::uniforms::{MagnifySamplerFilter, MinifySamplerFilter};
use glium::{BlitTarget, Frame, Rect, Surface, Texture2d, uniform};
use swarmfloor_draw::floor_picture::{self, Level};
use swarmfloor_map::Floor;

use super::gl::{self, Pass, shader};
use super::{Display, Projection};

/// With its border, a tile is within the 1,024 texels that every OpenGL allows.
const TILE: usize = 960;
/// Rims and shadows look this far into the next tile.
const BORDER: usize = 32;
/// A floor with more pixels is prepared off the window's thread.
const MAX_PIXELS_AT_ONCE: usize = 4 << 20;

pub struct Backdrop {
    ground: Pass,
    tile: Pass,
    picture: Option<FloorTiles>,
    coming: Option<Receiver<(Arc<Floor>, Vec<Level>)>>,
    image: Option<Texture2d>,
    painted: Option<(Projection, [f32; 2])>,
}

struct FloorTiles {
    floor: Arc<Floor>,
    levels: Vec<Level>,
    /// By level, column and row; uploaded when first seen.
    tiles: HashMap<[usize; 3], UnsignedTexture2d>,
}

impl Backdrop {
    pub fn new() -> Self {
        Self {
            ground: Pass::cover(shader!("ground.frag")).opaque(),
            tile: Pass::cover(shader!("floor.frag")),
            picture: None,
            coming: None,
            image: None,
            painted: None,
        }
    }

    /// Follows the scene's floor. A large one shows a little later, unless this is to `wait`.
    pub fn set_floor(&mut self, floor: Option<&Arc<Floor>>, wait: bool) {
        if let Some(coming) = &self.coming {
            if coming.is_empty() {
                return;
            }
            self.show(coming.recv().ok());
        }
        if floor.map(Arc::as_ptr)
            == self
                .picture
                .as_ref()
                .map(|picture| Arc::as_ptr(&picture.floor))
        {
            return;
        }
        let prepare = |floor: Arc<Floor>| (floor.clone(), floor_picture::levels(&floor));
        match floor.cloned() {
            Some(floor) if !wait && floor.cells.len() > MAX_PIXELS_AT_ONCE => {
                if self
                    .picture
                    .as_ref()
                    .is_some_and(|old| old.floor.size() != floor.size())
                {
                    self.show(None);
                }
                let (sender, coming) = crossbeam_channel::bounded(1);
                thread::spawn(move || _ = sender.send(prepare(floor)));
                self.coming = Some(coming);
            }
            floor => self.show(floor.map(prepare)),
        }
    }

    fn show(&mut self, prepared: Option<(Arc<Floor>, Vec<Level>)>) {
        self.picture = prepared.map(|(floor, levels)| FloorTiles {
            floor,
            levels,
            tiles: HashMap::new(),
        });
        (self.coming, self.painted) = (None, None);
    }

    pub fn draw(
        &mut self,
        display: &Display,
        target: &Frame,
        view: &Projection,
        extent: [f32; 2],
    ) -> Result<()> {
        let Rect {
            left,
            bottom,
            width,
            height,
        } = gl::rect(view.viewport);
        let image = gl::canvas(
            &mut self.image,
            display,
            UncompressedFloatFormat::U8U8U8U8,
            (width, height),
        )?;
        let mut surface = image.as_surface();
        if self.painted.replace((*view, extent)) != Some((*view, extent)) {
            let finest = 8.0 * f64::from(view.pixels_per_point) / view.scale;
            let uniforms = uniform! {
                origin: view.origin(),
                size: extent.map(|side| side * view.scale as f32),
                spacing: (10_f64.powf(finest.log10().ceil()) * view.scale) as f32,
                pixels_per_point: view.pixels_per_point,
            };
            self.ground.draw(
                display,
                &mut surface,
                gl::whole((width, height)),
                3,
                &uniforms,
            )?;
            if let Some(picture) = &mut self.picture {
                picture.paint(display, &mut self.tile, &mut surface, view)?;
            }
        }
        let place = BlitTarget {
            left,
            bottom,
            width: width as i32,
            height: height as i32,
        };
        surface.blit_whole_color_to(target, &place, MagnifySamplerFilter::Nearest);
        Ok(())
    }
}

impl FloorTiles {
    fn paint(
        &mut self,
        display: &Display,
        pass: &mut Pass,
        target: &mut impl Surface,
        view: &Projection,
    ) -> Result<()> {
        let full_size = self.floor.resolution * view.scale;
        let halvings = (-full_size.log2() as usize).min(self.levels.len() - 1);
        let (level, pixels_per_texel) =
            (&self.levels[halvings], full_size * f64::from(1 << halvings));
        let size = DVec2::from(self.floor.size()) * view.scale;
        let top_left = view.origin + DVec2::new(0.0, size.y);
        let on_screen = |column: usize, row: usize| {
            top_left + DVec2::new(column as f64, -(row as f64)) * pixels_per_texel
        };
        let visible = |corner: DVec2| {
            corner
                .clamp(view.origin, view.origin + size)
                .round()
                .clamp(DVec2::ZERO, view.size())
                .as_uvec2()
        };

        for row in (0..level.height).step_by(TILE) {
            for column in (0..level.width).step_by(TILE) {
                let (low, high) = (
                    visible(on_screen(column, row + TILE)),
                    visible(on_screen(column + TILE, row)),
                );
                if low.cmpge(high).any() {
                    continue;
                }
                let bordered = |first: usize, end: usize| {
                    first.saturating_sub(BORDER)..end.min(first + TILE + BORDER)
                };
                let (columns, rows) = (bordered(column, level.width), bordered(row, level.height));
                let corner = on_screen(columns.start, rows.start);
                let tile = match self.tiles.entry([halvings, column, row]) {
                    Entry::Occupied(tile) => tile.into_mut(),
                    Entry::Vacant(place) => place.insert(upload(display, level, columns, rows)?),
                };
                let codes = tile.sampled().minify_filter(MinifySamplerFilter::Nearest);
                let uniforms = uniform! {
                    codes: codes.magnify_filter(MagnifySamplerFilter::Nearest),
                    corner: corner.as_vec2().to_array(),
                    floor_corner: top_left.as_vec2().to_array(),
                    pixels_per_texel: pixels_per_texel as f32,
                    pixels_per_point: view.pixels_per_point,
                };
                let area = Rect {
                    left: low.x,
                    bottom: low.y,
                    width: high.x - low.x,
                    height: high.y - low.y,
                };
                pass.draw(display, target, area, 3, &uniforms)?;
            }
        }
        Ok(())
    }
}

fn upload(
    display: &Display,
    level: &Level,
    columns: Range<usize>,
    rows: Range<usize>,
) -> Result<UnsignedTexture2d> {
    let (width, height) = (columns.len() as u32, rows.len() as u32);
    let rows: Vec<&[u8]> = rows
        .map(|row| &level.codes[row * level.width..][columns.clone()])
        .collect();
    let image = RawImage2d {
        data: Cow::Owned(rows.concat()),
        width,
        height,
        format: ClientFormat::U8,
    };
    Ok(UnsignedTexture2d::with_format(
        display,
        image,
        UncompressedUintFormat::U8,
        MipmapsOption::NoMipmap,
    )?)
}
