//! DXF and DWG drawings, of which the model's lines, curves and hatches are drawn from above.

mod choice;
mod curves;
mod entities;
mod ink;
mod model;
mod strays;
mod units;

use std::io::Cursor;
use std::path::Path;

use acadrust::{CadDocument, DwgReader, DxfReader};
use anyhow::{Result, anyhow, ensure};
use swarmfloor_base::files::read_text;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::ShadeImage;
use super::vector::{Drawing, Drawn, canvas, resolution_for};
use crate::settings::{DRAWING_SCALE, STRAYS};
use model::{Extent, Model};

/// The pixels on a drawing's short side that keep its measured size within a few thousandths.
const LEAST_PIXELS: f64 = 400.0;
/// The blank pixels on each side.
const MARGIN: f64 = 2.0;

pub(super) fn read(
    path: &Path,
    params: &Params,
    progress: &Progress,
) -> Result<(ShadeImage, Drawn)> {
    let document = parse(path)?;
    let mut model = Model::of(&document, progress)?;
    ensure!(
        !model.shapes.is_empty(),
        "it has no lines, curves or hatches; export a 2D plan of it"
    );
    choice::keep_walls(&mut model, params, progress)?;
    if !params.flag(&STRAYS) {
        let strays = strays::remove(&mut model.shapes);
        if strays > 0 {
            progress.warn(format!(
                "what lies far from the rest is left out: {strays} of its shapes; strays=true keeps it"
            ));
        }
    }
    let extent = Extent::round(&model.shapes);
    choice::drop_floor_finishes(&mut model.shapes, extent, progress);
    ensure!(
        extent.size().max_element() > 0.0,
        "its walls have no size; choose other layers"
    );
    let scale = Some(params.number(&DRAWING_SCALE)).filter(|&scale| scale > 0.0);
    let scale = scale.unwrap_or(1.0);
    let unit = scale * units::metres(&document.header, extent.size() * scale, params, progress);
    let size = extent.size() * unit;
    let resolution = resolution_for(size.into(), LEAST_PIXELS, params);
    let pixels = canvas((size / resolution + 2.0 * MARGIN + 1.0).into())?;
    // Lines at round distances from the first then run through the middles of pixels.
    let corner = extent.low * unit - (MARGIN + 0.5) * resolution;
    let picture = ink::draw(&model.shapes, pixels, |at| {
        (at * unit - corner) / resolution
    })?;
    let drawing = Drawing {
        layers: model.layers,
        pages: 1,
        scale,
        unit,
        corner: corner.into(),
    };
    let drawn = Drawn {
        resolution,
        units: None,
        drawing: Some(drawing),
    };
    Ok((picture, drawn))
}

/// The two formats are told apart by their content.
fn parse(path: &Path) -> Result<CadDocument> {
    let mut bytes = std::fs::read(path)?;
    ensure!(!bytes.is_empty(), "it is empty");
    if bytes.starts_with(b"AC") {
        let document = DwgReader::from_stream(Cursor::new(bytes)).read();
        return document.map_err(|error| {
            anyhow!("it is damaged or cannot be read ({error}); save it as DXF in your CAD program")
        });
    }
    // Without a byte order mark, the drawing names its own code page.
    if matches!(
        bytes[..],
        [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]
    ) {
        bytes = read_text(path, u64::MAX / 2)?.into_bytes();
    }
    if !bytes.starts_with(b"AutoCAD Binary") {
        bytes = tidied(&bytes);
    }
    let document = DxfReader::from_reader(Cursor::new(bytes)).and_then(DxfReader::read);
    document.map_err(|error| anyhow!("it is truncated, damaged or not a CAD drawing ({error})"))
}

/// With plain line ends, and no blanks before the first line or after any, which the parser minds.
fn tidied(text: &[u8]) -> Vec<u8> {
    let end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    let mut tidy = Vec::with_capacity(text.len() + 1);
    for line in text.trim_ascii().split(|&byte| byte == end) {
        tidy.extend(line.trim_ascii_end());
        tidy.push(b'\n');
    }
    tidy
}
