//! A page of a PDF, drawn or scanned, at the scale of its drawing.

mod images;
mod painter;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context as _, Result, anyhow, ensure};
use hayro_interpret::hayro_syntax::object::dict::keys::USER_UNIT;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, Rect};
use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, InterpreterWarning, RenderContent,
    TransformExt, interpret_page,
};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::layers::{Asked, choice_note};
use super::vector::{Drawing, Drawn, PLAUSIBLE, canvas, resolution_for};
use super::{ShadeImage, blurred_shade};
use crate::settings::{DRAWING_SCALE, PAGE};
use painter::Painter;

const METRES_PER_POINT: f64 = 0.0254 / 72.0;
const USUAL_SCALE: f64 = 100.0;
/// The pixels on a page's short side, of which a building may fill half.
const LEAST_PIXELS: f64 = 800.0;

pub(super) fn read(
    path: &Path,
    params: &Params,
    progress: &Progress,
) -> Result<(ShadeImage, Drawn)> {
    let bytes = std::fs::read(path)?;
    ensure!(!bytes.is_empty(), "it is empty");
    // The reader mends what it can, and would make a plan of half of the walls.
    let is_whole = (bytes.windows(5).rev().take(1 << 16)).any(|end| end == b"%%EOF");
    const DAMAGED: &str = "it is truncated, damaged or not a PDF";
    ensure!(is_whole, DAMAGED);
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => anyhow!("it has a password; save a copy that has none"),
        LoadPdfError::Invalid => anyhow!(DAMAGED),
    })?;
    let (number, pages) = (params.integer(&PAGE) as usize, pdf.pages().len());
    let page = (pdf.pages().get(number - 1))
        .with_context(|| format!("there is no page {number}: its last is {pages}"))?;
    if pages > 1 && number == 1 {
        progress.warn(format!(
            "this is the first of its {pages} pages; page chooses another"
        ));
    }

    let chosen = Some(params.number(&DRAWING_SCALE)).filter(|&scale| scale > 0.0);
    let scale = chosen.unwrap_or(USUAL_SCALE);
    let points = page.raw().get::<f64>(USER_UNIT);
    let points = points.filter(|points| (1e-3..=75_000.0).contains(points));
    let unit = points.unwrap_or(1.0) * METRES_PER_POINT * scale;
    let size = <[f32; 2]>::from(page.render_dimensions()).map(|side| f64::from(side) * unit);
    let [wide, tall] = size;
    ensure!((wide * tall).is_finite(), "its page has no size");
    if chosen.is_none() {
        progress.warn(format!(
            "its scale is taken as 1:{scale}, which makes the page {wide:.1} × {tall:.1} m; \
             drawing_scale sets the one that it was drawn at"
        ));
    } else if !(*PLAUSIBLE.start()..=2.0 * PLAUSIBLE.end()).contains(&wide.max(tall)) {
        progress.warn(format!(
            "at 1:{scale} the page is {wide:.1} × {tall:.1} m, which is an implausible size for a \
             building, so check drawing_scale"
        ));
    }
    let resolution = resolution_for(size, LEAST_PIXELS, params);
    let [width, height] = canvas(size.map(|side| (side / resolution).round().max(1.0)))?;

    let has_lost_images = Arc::new(AtomicBool::new(false));
    let lost = has_lost_images.clone();
    let settings = InterpreterSettings {
        render_content: RenderContent::PAGE,
        warning_sink: Arc::new(move |warning| {
            let is_image = matches!(warning, InterpreterWarning::ImageDecodeFailure);
            lost.fetch_or(is_image, Ordering::Relaxed);
        }),
        ..InterpreterSettings::default()
    };
    let view = Affine::translate((0.0, f64::from(height) - tall / resolution))
        * Affine::scale(unit / resolution)
        * page.initial_transform(true).to_kurbo();
    let (whole, cache) = (
        Rect::new(0.0, 0.0, width.into(), height.into()),
        InterpreterCache::new(),
    );
    let mut context = Context::new(view, whole, &cache, page.xref(), settings);
    let mut painter = Painter::new([width, height], params, progress)?;
    interpret_page(page, &mut context, &mut painter);
    ensure!(
        !has_lost_images.load(Ordering::Relaxed),
        "one of its images is damaged, or cannot be decoded; export the page as a PNG"
    );

    let (canvas, layers) = painter.finish();
    match Asked::of(params) {
        Some(asked) => asked.check(&layers)?,
        None => choice_note(&layers)
            .into_iter()
            .for_each(|note| progress.warn(note)),
    }
    let colours = canvas.pixels().iter();
    let shades = colours.map(|it| blurred_shade([it.red(), it.green(), it.blue()]));
    let picture = ShadeImage {
        width,
        height,
        shades: shades.collect(),
    };
    let drawing = Drawing {
        layers,
        pages,
        scale,
        unit,
        corner: [0.0; 2],
    };
    let drawn = Drawn {
        resolution,
        units: None,
        drawing: Some(drawing),
    };
    Ok((picture, drawn))
}
