//! What the vector formats share: their confinement, their layers and the size of their pixels.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use swarmfloor_base::files::MIB;
use swarmfloor_base::params::{Param, Params};
use swarmfloor_base::progress::Progress;

use super::confined::{self, Cap};
use super::{Layer, MAX_PIXELS, Plan, ShadeImage, cad, check_pixels, check_size, pdf, svg};
use crate::settings::{
    DEFAULT_RESOLUTION, DRAWING_SCALE, HAIRLINES, INVERT, LAYERS, PAGE, RESOLUTION, STRAYS,
    SVG_SCALE, UNITS,
};

const MAX_BYTES: u64 = 512 * MIB;
/// What reading any file may take, and what each of its MiB adds.
const MEMORY: [u64; 2] = [2048 * MIB, 12 * MIB];
const SECONDS: [f64; 2] = [20.0, 0.25];

pub(super) const METRES_PER_UNIT: [(&str, f64); 5] = [
    ("mm", 0.001),
    ("cm", 0.01),
    ("m", 1.0),
    ("in", 0.0254),
    ("ft", 0.3048),
];
/// The lengths, in metres, outside which a floor is more likely a mistake of units.
pub(super) const PLAUSIBLE: RangeInclusive<f64> = 8.0..=600.0;

/// A format of shapes, not of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vector {
    /// An SVG drawing.
    Svg,
    /// A DXF or DWG drawing.
    Cad,
    /// A PDF document, which may hold a scan.
    Pdf,
}

impl Vector {
    /// By a file's extension.
    pub fn of(path: &Path) -> Option<Self> {
        match super::extension(path).as_str() {
            "svg" => Some(Self::Svg),
            "dxf" | "dwg" => Some(Self::Cad),
            "pdf" => Some(Self::Pdf),
            _ => None,
        }
    }

    /// The settings that only some formats have, of which these are this one's.
    pub fn settings(self) -> &'static [Param] {
        match self {
            Self::Svg => &[UNITS, SVG_SCALE, HAIRLINES],
            Self::Cad => &[LAYERS, UNITS, DRAWING_SCALE, STRAYS],
            Self::Pdf => &[PAGE, DRAWING_SCALE, LAYERS, HAIRLINES],
        }
    }

    /// Whether its file is read the same under both lists of settings.
    pub fn reads_alike(self, one: &Params, other: &Params) -> bool {
        let shared: &[Param] = match self {
            Self::Svg => &[INVERT],
            Self::Cad => &[RESOLUTION],
            Self::Pdf => &[INVERT, RESOLUTION],
        };
        (self.settings().iter().chain(shared)).all(|it| one.value(it) == other.value(it))
    }
}

/// What was found in a CAD drawing or a PDF. Its `resolution` changes its pixels, and not its size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Drawing {
    /// Those that hold any shape.
    pub layers: Vec<Layer>,
    /// A CAD drawing has one.
    pub pages: usize,
    /// The `drawing_scale` that it was drawn at.
    pub scale: f64,
    /// The metres that one of its units stands for, at that scale.
    pub unit: f64,
    /// The picture's lower left corner in the drawing, in metres.
    pub corner: [f64; 2],
}

/// What a reader hands back beside its shades.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Drawn {
    pub(super) resolution: f64,
    /// As `Plan` has these.
    pub(super) units: Option<String>,
    pub(super) drawing: Option<Drawing>,
}

/// What `reader` makes of a file, under a cap that suits the file's size. That is handed back as a
/// line of JSON, and then its pixels.
pub(super) fn confine<T: Serialize + DeserializeOwned, P: Iterator<Item = u8>>(
    path: &Path,
    progress: &Progress,
    reader: impl FnOnce(&Progress) -> Result<(T, P)> + Send + 'static,
) -> Result<(T, Vec<u8>)> {
    type Header<T> = (Result<T, String>, Vec<String>);
    let length = std::fs::metadata(path)?.len();
    ensure!(
        length <= MAX_BYTES,
        "it is larger than the limit of {} MiB",
        MAX_BYTES / MIB
    );
    let cap = Cap {
        bytes: MEMORY[0] + MEMORY[1] * (length / MIB),
        seconds: (SECONDS[0] + SECONDS[1] * (length / MIB) as f64) as u64,
    };
    let mut bytes = confined::run(cap, progress, move || {
        let progress = Progress::default();
        let (result, pixels) = match reader(&progress) {
            Ok((found, pixels)) => (Ok(found), Some(pixels)),
            Err(error) => (Err(format!("{error:#}")), None),
        };
        let header: Header<T> = (result, progress.take_warnings());
        let mut bytes = serde_json::to_vec(&header).expect("it has only plain values");
        bytes.push(b'\n');
        if let Some(pixels) = pixels {
            bytes.extend(pixels);
        }
        bytes
    })?;

    let end = bytes.iter().position(|&byte| byte == b'\n');
    let header = bytes.drain(..=end.context("its reader stopped")?);
    let (result, warnings): Header<T> = serde_json::from_slice(header.as_slice())?;
    drop(header);
    for warning in warnings {
        progress.warn(format!("{}: {warning}", path.display()));
    }
    Ok((result.map_err(|error| anyhow!(error))?, bytes))
}

pub(super) fn read(
    format: Vector,
    path: &Path,
    params: &Params,
    progress: &Progress,
) -> Result<Plan> {
    let reader = match format {
        Vector::Svg => svg::read,
        Vector::Cad => cad::read,
        Vector::Pdf => pdf::read,
    };
    let (file, params) = (path.to_owned(), params.clone());
    let ((drawn, [width, height]), pixels) = confine(path, progress, move |progress| {
        let (picture, drawn) = reader(&file, &params, progress)?;
        let pixels = picture.shades.into_iter().flat_map(u16::to_le_bytes);
        Ok(((drawn, [picture.width, picture.height]), pixels))
    })?;
    check_size(width.into(), height.into())?;
    let shades = pixels.as_chunks().0.iter().copied().map(u16::from_le_bytes);
    ensure!(
        shades.len() == width as usize * height as usize,
        "its reader stopped"
    );
    let picture = ShadeImage {
        width,
        height,
        shades: shades.collect(),
    };
    let mut names = ["auto", "page"]
        .into_iter()
        .chain(METRES_PER_UNIT.map(|unit| unit.0));
    Ok(Plan {
        units: names.find(|&name| Some(name) == drawn.units.as_deref()),
        drawing: drawn.drawing,
        ..Plan::of_picture(picture, drawn.resolution, path)
    })
}

/// The metres in a pixel for a drawing of this size in metres. Unless the user has chosen, it is the
/// usual one, finer until the short side has `least` pixels, and coarser until all of it fits.
pub(super) fn resolution_for(size: [f64; 2], least: f64, params: &Params) -> f64 {
    const FINER: [f64; 7] = [0.025, 0.01, 0.005, 0.0025, 0.001, 0.0005, 0.0001];
    // A drawing of kilometres is in the wrong units, and should soon be shown to be.
    const VAST: f64 = 2000.0;
    let chosen = params.number(&RESOLUTION);
    if chosen > 0.0 {
        return chosen;
    }
    let (short, long) = (size[0].min(size[1]), size[0].max(size[1]));
    let is_fine = |&pixel: &f64| short / pixel >= least || long / pixel >= 4.0 * least;
    let mut steps = [DEFAULT_RESOLUTION].into_iter().chain(FINER);
    let mut pixel = steps.find(is_fine).unwrap_or(FINER[FINER.len() - 1]);
    let max_side = if long > VAST { 1500.0 } else { 32_000.0 };
    while short * long / (pixel * pixel) > MAX_PIXELS as f64 / 4.0 || long / pixel > max_side {
        pixel *= 2.0;
    }
    pixel
}

/// The width and height of a picture that has at least this many pixels.
pub(super) fn canvas(pixels: [f64; 2]) -> Result<[u32; 2]> {
    let [width, height] = pixels.map(|side| side.ceil() as u32);
    check_pixels(width.into(), height.into()).context("set a larger resolution")?;
    Ok([width, height])
}
