//! SVG drawings, of which only the shapes are drawn: no text, and nothing from outside the file.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use quick_xml::events::Event;
use rayon::prelude::*;
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{ImageHrefResolver, Options, Tree};

use super::{Picture, blurred_shade, check_size};
use crate::files::{MIB, read_text};
use crate::progress::Progress;

const MAX_BYTES: u64 = 128 * MIB;
const MAX_DEPTH: u32 = 128;
const SAMPLE_BUDGET: u64 = 1 << 26;
/// Samples drawn at a time, which bounds the memory beside the result.
const BAND_SAMPLES: u32 = 1 << 24;

pub fn read(path: &Path, scale: f64, progress: &Progress) -> Result<Picture> {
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
        ..Options::default()
    };
    let read = || {
        check_nesting(&text)?;
        draw(&Tree::from_str(&text, &options)?, scale, progress)
    };
    let picture = read().with_context(|| format!("cannot read {}", path.display()))?;
    if has_images.load(Ordering::Relaxed) {
        progress.warn(format!(
            "{} links to or embeds images, which are left out; export it as a PNG to keep them",
            path.display()
        ));
    }
    Ok(picture)
}

/// The SVG parser recurses without a limit, and expands entities without one.
fn check_nesting(text: &str) -> Result<()> {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut depth = 0;
    loop {
        match reader.read_event() {
            Ok(Event::Start(_)) => depth += 1,
            Ok(Event::End(_)) => depth -= 1,
            Ok(Event::DocType(declarations)) => check_entities(&declarations.decode()?, text)?,
            Ok(Event::Eof) => return Ok(()),
            Ok(_) => {}
            Err(error) => {
                let before = text.bytes().take(reader.error_position() as usize);
                let line = before.filter(|&byte| byte == b'\n').count() + 1;
                bail!("line {line}: {error}")
            }
        }
        ensure!(
            depth <= MAX_DEPTH,
            "its elements nest deeper than the limit of {MAX_DEPTH}"
        );
    }
}

/// Illustrator keeps names and styles in entities, which is all that they may hold.
fn check_entities(declarations: &str, text: &str) -> Result<()> {
    let uses = text.matches('&').count() as u64;
    for entity in declarations.split("<!ENTITY").skip(1) {
        let markup = entity.matches('<').count() - entity.matches("<!").count();
        ensure!(
            markup == 0 && !entity.contains('&') && entity.len() as u64 * uses <= MAX_BYTES,
            "its entities hold more than short plain text; save it as a plain SVG"
        );
    }
    Ok(())
}

/// Each pixel is the darkest of several samples, so that a hairline stays an unbroken wall.
fn draw(tree: &Tree, scale: f64, progress: &Progress) -> Result<Picture> {
    let size = [tree.size().width(), tree.size().height()];
    let [width, height] = size.map(|side| (f64::from(side) * scale).round().max(1.0) as u64);
    check_size(width, height)?;
    let samples: u32 = (SAMPLE_BUDGET / (width * height)).isqrt().clamp(1, 4) as u32;
    let (width, height) = (width as u32, height as u32);
    let band_rows = (BAND_SAMPLES / (width * samples * samples)).clamp(1, height);
    let mut band = Pixmap::new(width * samples, band_rows * samples).context("it is too wide")?;
    let mut shades = vec![0; width as usize * height as usize];
    progress.stage(format!("Drawing {width}×{height} pixels"))?;
    let bands = shades.chunks_mut((width * band_rows) as usize);
    for (top, shades) in (0..).step_by(band_rows as usize).zip(bands) {
        progress.advance(top.into(), height.into())?;
        let zoom = scale as f32 * samples as f32;
        let view = Transform::from_scale(zoom, zoom).post_translate(0.0, -((top * samples) as f32));
        band.fill(Color::WHITE);
        resvg::render(tree, view, &mut band.as_mut());
        let (width, samples) = (width as usize, samples as usize);
        let rows = band.pixels().par_chunks(width * samples * samples);
        (shades.par_chunks_mut(width).zip(rows)).for_each(|(shades, lines)| {
            shades.fill(u16::MAX);
            for line in lines.chunks(width * samples) {
                for (shade, group) in shades.iter_mut().zip(line.chunks(samples)) {
                    for sample in group {
                        let colour = [sample.red(), sample.green(), sample.blue()];
                        *shade = (*shade).min(blurred_shade(colour));
                    }
                }
            }
        });
    }
    Ok(Picture {
        width,
        height,
        shades,
    })
}
