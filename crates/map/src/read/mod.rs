//! Reading a plan's file into shades, before any import setting is applied.

mod bitmap;
mod cad;
mod confined;
mod indexed_tiff;
mod layers;
mod pdf;
mod rmf;
pub(crate) mod ros;
mod svg;
mod svg_css;
mod svg_limits;
mod svg_references;
mod svg_strokes;
mod svg_units;
pub(crate) mod turn;
mod vector;

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use swarmfloor_base::host_room;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::settings::DEFAULT_RESOLUTION;
use super::{Cell, Floor, Station, StationKind};
pub use layers::Layer;
use layers::Meaning;
pub use rmf::is_building;
use turn::Turn;
pub use vector::{Drawing, Vector};

/// Those of the files that a plan can be.
pub const EXTENSIONS: &[&str] = &[
    "png", "pgm", "pbm", "ppm", "pnm", "bmp", "jpg", "jpeg", "tif", "tiff", "gif", "webp", "svg",
    "pdf", "dxf", "dwg", "yaml", "yml",
];

/// A fuzzer would spend all its time on large pictures.
pub(crate) const MAX_PIXELS: u64 = if cfg!(fuzzing) { 1 << 14 } else { 1 << 28 };
pub(crate) const MAX_SIDE: u64 = 1 << 20;
/// At the peak of turning a picture into a floor.
const BYTES_PER_PIXEL: u64 = 17;

/// A pixel as read: a grey from 0 to 255, or one of the four values below.
pub(crate) type Shade = u16;
pub(crate) const PICK_UP: Shade = 256;
pub(crate) const DROP_OFF: Shade = 257;
/// A pixel of a ROS map that is not fully opaque.
pub(crate) const TRANSPARENT: Shade = 258;
/// A pixel of the canvas round a picture that has been turned.
pub(crate) const BEYOND: Shade = 259;
pub(crate) const SHADES: usize = 260;

pub struct ShadeImage {
    pub width: u32,
    pub height: u32,
    pub shades: Vec<Shade>,
}

impl ShadeImage {
    /// The picture in greys, shrunk by a whole factor to at most `max_side` pixels.
    pub fn shrunk(&self, max_side: u32) -> image::RgbImage {
        let colour = |shade| match shade {
            PICK_UP => [0, 255, 0],
            DROP_OFF => [255, 0, 0],
            TRANSPARENT | BEYOND => [ros::UNKNOWN_GREY; 3],
            grey => [grey as u8; 3],
        };
        super::raster::shrunk(&self.shades, self.width, max_side, Shade::min, colour)
    }

    /// Walls in black, and stations in their own shades.
    fn of(floor: &Floor) -> Self {
        let grey = |&cell| if cell == Cell::Free { 255 } else { 0 };
        let mut shades: Vec<Shade> = floor.cells.iter().map(grey).collect();
        let is_for_tasks = |station: &&Station| StationKind::ALL.contains(&station.kind);
        for station in floor.stations.iter().filter(is_for_tasks) {
            let shade = if station.kind == StationKind::PickUp {
                PICK_UP
            } else {
                DROP_OFF
            };
            station
                .pixels
                .iter()
                .for_each(|&pixel| shades[pixel as usize] = shade);
        }
        Self {
            width: floor.width,
            height: floor.height,
            shades,
        }
    }
}

/// A plan as its file has it. Reading is the slow part, so the import view keeps this.
pub struct Plan {
    /// Its pixels.
    pub picture: ShadeImage,
    /// Metres per pixel, unless the `resolution` parameter says otherwise.
    pub resolution: f64,
    /// What a ROS map's YAML says.
    pub ros: Option<ros::Header>,
    /// A pixel is a robot's cell, so nothing round the walls is a blank page.
    pub is_grid: bool,
    /// The file, or a built-in plan's name.
    pub path: PathBuf,
    /// What an SVG's numbers were taken for, as the `units` setting names it.
    pub units: Option<&'static str>,
    /// What a CAD drawing or a PDF holds.
    pub drawing: Option<Drawing>,
    /// An Open-RMF building, which is a floor as soon as it is read.
    pub(crate) building: Option<Arc<Floor>>,
    /// How `picture` was turned, if `rotate` has been applied to it.
    pub(crate) turn: Option<Turn>,
    /// What reading the file warned of.
    pub(crate) warnings: Vec<String>,
}

impl Plan {
    /// Reads an image, a drawing, a ROS map or an Open-RMF building.
    pub fn read(path: &Path, params: &Params, progress: &Progress) -> Result<Self> {
        let (plan, warnings) = progress.warnings_of(|| Self::read_file(path, params, progress));
        Ok(Self { warnings, ..plan? })
    }

    fn read_file(path: &Path, params: &Params, progress: &Progress) -> Result<Self> {
        progress.stage("Reading the plan")?;
        if let Some(format) = Vector::of(path) {
            let plan = vector::read(format, path, params, progress);
            return plan.with_context(|| format!("cannot read {}", path.display()));
        }
        if is_building(path) {
            let floor = rmf::read(path, params, progress);
            let floor = floor.with_context(|| format!("cannot read {}", path.display()))?;
            let plan = Self::of_picture(ShadeImage::of(&floor), floor.resolution, path);
            return Ok(Self {
                building: Some(floor.into()),
                ..plan
            });
        }
        if !is_ros_map(path) {
            let picture = bitmap::read(path, bitmap::Colours::Plain, progress)?;
            return Ok(Self::of_picture(picture, DEFAULT_RESOLUTION, path));
        }
        let header = ros::Header::read(path)?;
        if header.has_no_yaw {
            progress.warn(format!(
                "{}: the yaw of origin is not a number, and is taken as 0",
                path.display()
            ));
        }
        let picture = bitmap::read(&header.image_path(path), bitmap::Colours::Ros, progress)
            .with_context(|| format!("the image of {}", path.display()))?;
        let plan = Self::of_picture(picture, header.resolution, path);
        Ok(Self {
            ros: Some(header),
            ..plan
        })
    }

    /// Whether it is a CAD drawing whose layers say what its walls are, so that none is a frame.
    pub(crate) fn has_named_walls(&self) -> bool {
        let mut layers = self.drawing.iter().flat_map(|drawing| &drawing.layers);
        Vector::of(&self.path) == Some(Vector::Cad)
            && layers.any(|it| it.wall && Meaning::of(&it.name) == Meaning::Walls)
    }

    fn of_picture(picture: ShadeImage, resolution: f64, path: &Path) -> Self {
        Self {
            picture,
            resolution,
            ros: None,
            is_grid: false,
            path: path.to_owned(),
            units: None,
            drawing: None,
            building: None,
            turn: None,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn from_image_bytes(name: &str, bytes: &[u8], progress: &Progress) -> Result<Self> {
        let picture = bitmap::decode(Cursor::new(bytes), bitmap::Colours::Plain, progress)?;
        Ok(Self::of_picture(picture, DEFAULT_RESOLUTION, name.as_ref()))
    }

    /// A floor that has a pixel for each cell, as a plan.
    pub(crate) fn of_grid(floor: &Floor, path: &Path) -> Self {
        Self {
            is_grid: true,
            warnings: floor.provenance.warnings.clone(),
            ..Self::of_picture(ShadeImage::of(floor), floor.resolution, path)
        }
    }
}

/// By its extension.
pub fn is_ros_map(path: &Path) -> bool {
    matches!(extension(path).as_str(), "yaml" | "yml")
}

/// The files that a plan is read from: itself, the image of a ROS map, and what a problem names.
pub fn files_of(plan: &Path) -> Vec<PathBuf> {
    let header = is_ros_map(plan).then(|| ros::Header::read(plan));
    let image = header
        .and_then(Result::ok)
        .map(|header| header.image_path(plan));
    [plan.to_owned()]
        .into_iter()
        .chain(image)
        .chain(crate::mapf::files_named_by(plan))
        .collect()
}

/// Any image that a plan can be, as it looks, with no meaning given to its colours.
pub struct Greys {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Row by row from the top.
    pub values: Vec<u8>,
}

impl Greys {
    /// Any picture that a plan can be.
    pub fn read(path: &Path, progress: &Progress) -> Result<Self> {
        let picture = match is_ros_map(path) || Vector::of(path).is_some() {
            true => Plan::read(path, &Params::defaults(&[super::PARAMS]), progress)?.picture,
            false => bitmap::read(path, bitmap::Colours::Grey, progress)?,
        };
        let grey = |shade| match shade {
            PICK_UP => luma([0, 255, 0]),
            DROP_OFF => luma([255, 0, 0]),
            other => other.min(255),
        };
        Ok(Self {
            width: picture.width,
            height: picture.height,
            values: picture
                .shades
                .into_iter()
                .map(|shade| grey(shade) as u8)
                .collect(),
        })
    }
}

/// A path's extension in lower case.
pub fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

pub(crate) fn check_pixels(width: u64, height: u64) -> Result<()> {
    ensure!(width > 0 && height > 0, "it has no pixels");
    ensure!(
        width.max(height) <= MAX_SIDE && width * height <= MAX_PIXELS,
        "{width}×{height} pixels is too large: the limit is {MAX_PIXELS} pixels (16384×16384), \
         and {MAX_SIDE} on a side. Scale it down or crop it"
    );
    Ok(())
}

/// As `check_pixels`, and that there is memory to make a floor of them.
pub(crate) fn check_size(width: u64, height: u64) -> Result<()> {
    check_pixels(width, height)?;
    host_room::ensure(
        width * height * BYTES_PER_PIXEL,
        format_args!("{width}×{height} pixels"),
    )
}

/// Rec. 601 luma, rounded.
pub(crate) fn luma([red, green, blue]: [u8; 3]) -> Shade {
    let sum = 299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue);
    ((sum + 500) / 1000) as Shade
}

/// The shade of an opaque pixel of a plain image, where pure green and red mark stations.
fn plain_shade(colour: [u8; 3]) -> Shade {
    match colour {
        [201..=255, ..50, ..50] => DROP_OFF,
        [..50, 201..=255, ..50] => PICK_UP,
        _ => luma(colour),
    }
}

/// The same where edges are blurred, by JPEG or by smoothing. The dull red at the rim of a
/// drop-off is dark enough to wall it in, so it reads as floor.
fn blurred_shade(colour @ [red, green, blue]: [u8; 3]) -> Shade {
    match plain_shade(colour) {
        ..=255 if red >= 180 && red.saturating_sub(green.max(blue)) >= 100 => 255,
        shade => shade,
    }
}
