//! SVG drawings, of which only the shapes are drawn: no text, filters or other files.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow};
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::roxmltree::{Document, ParsingOptions};
use resvg::usvg::{self, ImageHrefResolver, Options, Tree};
use swarmfloor_base::files::read_text;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::svg_limits::{self, MAX_BYTES};
use super::vector::Drawn;
use super::{
    ShadeImage, blurred_shade, check_pixels, svg_css, svg_references, svg_strokes, svg_units,
};
use crate::settings::{DEFAULT_RESOLUTION, HAIRLINES, INVERT, SVG_SCALE};

/// The pixels on a side that a drawing which is too large is advised to have.
const FITTING_SIDE: f64 = 4000.0;
const SAMPLE_BUDGET: u64 = 1 << 26;
/// Samples drawn at a time, which bounds the memory beside the result.
const BAND_SAMPLES: u32 = 1 << 24;

pub(super) fn read(
    path: &Path,
    params: &Params,
    progress: &Progress,
) -> Result<(ShadeImage, Drawn)> {
    let text = read_text(path, MAX_BYTES)?;
    let has_images = AtomicBool::new(false);
    let leave_out = || {
        has_images.store(true, Ordering::Relaxed);
        None
    };
    let options = Options {
        image_href_resolver: ImageHrefResolver {
            resolve_data: Box::new(|_, _, _| leave_out()),
            resolve_string: Box::new(|_, _| leave_out()),
        },
        // A shadow is not a wall, and a filter can take any time and memory.
        style_sheet: Some(format!(
            "* {{ filter: none !important }} {}",
            svg_strokes::marking_rule(&text)
        )),
        ..Options::default()
    };
    let warn = |warning: String| progress.warn(warning);
    let text = svg_strokes::with_marks(svg_css::resolved(&text, &warn)?);
    let document = parse(&text)?;
    let tree = tree_of(&document, &options)?;
    svg_css::warn_of_unknown_paints(&document, &warn);
    svg_css::warn_of_widthless_lines(&document, &warn);
    if document
        .descendants()
        .any(|node| matches!(node.tag_name().name(), "text" | "foreignObject"))
    {
        progress.warn("its text is left out, since lettering is no wall");
    }
    let size = svg_units::Size::of(&document, &tree, params, &warn);
    drop(document);
    let picture = draw(tree, size.zoom, params)?;
    if has_images.load(Ordering::Relaxed) {
        progress.warn(
            "it links to or embeds images, which are left out; export it as a PNG to keep them",
        );
    }
    let drawn = Drawn {
        resolution: DEFAULT_RESOLUTION / params.number(&SVG_SCALE),
        units: Some(size.units.to_owned()),
        drawing: None,
    };
    Ok((picture, drawn))
}

fn parse(text: &str) -> Result<Document<'_>> {
    svg_limits::check_markup(text)?;
    let with_entities = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    let document = Document::parse_with_options(text, with_entities)?;
    svg_references::check(&document)?;
    svg_limits::check_arcs(&document)?;
    Ok(document)
}

fn tree_of(document: &Document, options: &Options) -> Result<Tree> {
    Tree::from_xmltree(document, options).map_err(|error| match error {
        usvg::Error::ParsingFailed(usvg::roxmltree::Error::NodesLimitReached) => {
            anyhow!(svg_limits::TOO_MANY)
        }
        other => other.into(),
    })
}

/// Each pixel is the most wall-like of several samples, so that a hairline stays unbroken.
/// `page_zoom` is the pixels for each of the page's before `svg_scale`.
fn draw(tree: Tree, page_zoom: f64, params: &Params) -> Result<ShadeImage> {
    let fineness = params.number(&SVG_SCALE);
    let scale = page_zoom * fineness;
    let size = [tree.size().width(), tree.size().height()];
    let [width, height] = size.map(|side| (f64::from(side) * scale).round().max(1.0) as u64);
    check_pixels(width, height).with_context(|| {
        let smaller = fineness * FITTING_SIDE / width.max(height) as f64;
        format!(
            "if it is drawn at full size set units, and otherwise svg_scale={:.3}",
            smaller.max(0.01)
        )
    })?;
    let samples: u32 = (SAMPLE_BUDGET / (width * height)).isqrt().clamp(1, 4) as u32;
    let (width, height) = (width as u32, height as u32);
    let zoom = scale as f32 * samples as f32;
    svg_limits::check_tiles(tree.root(), Transform::from_scale(zoom, zoom))?;
    let widths = svg_strokes::Widths {
        least: if params.flag(&HAIRLINES) {
            2.0 / zoom
        } else {
            0.0
        },
        screen_pixel: (1.0 / page_zoom) as f32,
    };
    let tree = &widths.applied_to(tree)?;
    let is_inverted = params.flag(&INVERT);
    let band_rows = (BAND_SAMPLES / (width * samples * samples)).clamp(1, height);
    let mut band = Pixmap::new(width * samples, band_rows * samples).context("it is too wide")?;
    let mut shades = vec![0; width as usize * height as usize];
    let bands = shades.chunks_mut((width * band_rows) as usize);
    for (top, shades) in (0..).step_by(band_rows as usize).zip(bands) {
        let view = Transform::from_scale(zoom, zoom).post_translate(0.0, -((top * samples) as f32));
        band.fill(Color::WHITE);
        resvg::render(tree, view, &mut band.as_mut());
        let (width, samples) = (width as usize, samples as usize);
        let rows = band.pixels().chunks(width * samples * samples);
        (shades.chunks_mut(width).zip(rows)).for_each(|(shades, lines)| {
            shades.fill(if is_inverted { 0 } else { u16::MAX });
            for line in lines.chunks(width * samples) {
                for (shade, group) in shades.iter_mut().zip(line.chunks(samples)) {
                    for sample in group {
                        let colour = [sample.red(), sample.green(), sample.blue()];
                        let pick = if is_inverted { u16::max } else { u16::min };
                        *shade = pick(*shade, blurred_shade(colour));
                    }
                }
            }
        });
    }
    Ok(ShadeImage {
        width,
        height,
        shades,
    })
}
