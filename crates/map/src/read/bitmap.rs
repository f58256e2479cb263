//! PNG, PGM, BMP, JPEG, TIFF, GIF and WebP files, told apart by their content.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use image::error::UnsupportedError;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use rayon::prelude::*;
use swarmfloor_base::progress::Progress;

use super::{MAX_PIXELS, ShadeImage, TRANSPARENT, check_size, indexed_tiff, luma};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Colours {
    /// Laid on white, with stations in green and red.
    Plain,
    /// Grey alone, and unknown where not opaque.
    Grey,
    /// The same, and never turned by its EXIF orientation, which nav2 does not read.
    Ros,
}

pub(crate) fn read(path: &Path, colours: Colours, progress: &Progress) -> Result<ShadeImage> {
    let read = || decode(BufReader::new(File::open(path)?), colours, progress);
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn decode(
    mut bytes: impl BufRead + Seek,
    colours: Colours,
    progress: &Progress,
) -> Result<ShadeImage> {
    let start = bytes.fill_buf()?;
    if start.is_empty() {
        bail!("it is empty");
    }
    ensure!(
        !start.starts_with(b"%PDF"),
        "it is a PDF; give it a name that ends in .pdf"
    );
    let is_lossless_webp = start.get(12..16) == Some(b"VP8L");
    let readable = image::guess_format(start)
        .ok()
        .filter(ImageFormat::reading_enabled);
    let format = readable.context(
        "it is not a floor plan. Plans are PNG, PGM, BMP, JPEG, TIFF, GIF or WebP images, SVG, \
         PDF, DXF or DWG drawings, or ROS maps (.yaml)",
    )?;
    let image = match (decode_as(format, &mut bytes, colours, progress), format) {
        (Ok(image), ImageFormat::Jpeg) => {
            // The decoder makes up whatever is missing, which would be a wall or a hall.
            ensure!(is_whole_jpeg(&reread(bytes)?), "the image is truncated");
            image
        }
        (Err(error), ImageFormat::Tiff) if error.is::<UnsupportedError>() => {
            indexed_tiff::decode(reread(bytes)?)?.ok_or(error)?
        }
        (decoded, _) => decoded?,
    };
    let is_lossy = matches!(format, ImageFormat::Jpeg | ImageFormat::WebP) && !is_lossless_webp;
    to_picture(image, colours, is_lossy, progress)
}

fn decode_as(
    format: ImageFormat,
    bytes: impl BufRead + Seek,
    colours: Colours,
    progress: &Progress,
) -> Result<DynamicImage> {
    let mut reader = ImageReader::with_format(bytes, format);
    let mut limits = Limits::default();
    // Room for 16-bit RGBA at the pixel limit, and for a decoder's own copy of it.
    limits.max_alloc = Some(16 * MAX_PIXELS);
    reader.limits(limits);

    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    check_size(width.into(), height.into())?;
    progress.stage(format!("Decoding {width}×{height} pixels"))?;
    let orientation = decoder.orientation().map_err(explain)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(explain)?;
    if colours != Colours::Ros {
        image.apply_orientation(orientation);
    }
    Ok(image)
}

fn reread(mut file: impl BufRead + Seek) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(4 * MAX_PIXELS).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether an end marker follows the segments that lead to the pixels. One of those may hold a
/// thumbnail, with an end marker of its own.
fn is_whole_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xDA;
    const END: [u8; 2] = [0xFF, 0xD9];
    let mut rest = &bytes[2..];
    while let [0xFF, marker @ 0xC0..=0xFE, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        let length = usize::from(u16::from_be_bytes([high, low]));
        rest = rest.get(2 + length..).unwrap_or_default();
    }
    rest.windows(2).rev().any(|marker| marker == END)
}

fn explain(error: ImageError) -> anyhow::Error {
    match error {
        ImageError::Unsupported(cause) => anyhow!(cause).context("save it as a PNG to open it"),
        ImageError::Limits(_) => anyhow!("it is too large: the limit is {MAX_PIXELS} pixels"),
        _ => anyhow!("the image is truncated or damaged ({error})"),
    }
}

fn to_picture(
    image: DynamicImage,
    colours: Colours,
    lossy: bool,
    progress: &Progress,
) -> Result<ShadeImage> {
    let (width, height) = (image.width(), image.height());
    let channels = usize::from(image.color().channel_count());
    let samples = match channels {
        1 => image.into_luma8().into_raw(),
        2 => image.into_luma_alpha8().into_raw(),
        3 => image.into_rgb8().into_raw(),
        _ => image.into_rgba8().into_raw(),
    };
    progress.stage("Reading colours")?;
    let shade = |colour: [u8; 3], alpha: u8| match (colours, alpha) {
        (Colours::Grey | Colours::Ros, 255) => luma(colour),
        (Colours::Grey | Colours::Ros, _) => TRANSPARENT,
        (Colours::Plain, 255) if lossy => super::blurred_shade(colour),
        (Colours::Plain, 255) => super::plain_shade(colour),
        (Colours::Plain, _) => super::plain_shade(colour.map(|value| on_white(value, alpha))),
    };
    let mut shades = vec![0; samples.len() / channels];
    let rows = samples.par_chunks(width as usize * channels);
    (shades.par_chunks_mut(width as usize), rows)
        .into_par_iter()
        .for_each(|(shades, row)| {
            for (out, pixel) in shades.iter_mut().zip(row.chunks_exact(channels)) {
                *out = match *pixel {
                    [grey] => grey.into(),
                    [grey, alpha] => shade([grey; 3], alpha),
                    [red, green, blue] => shade([red, green, blue], 255),
                    [red, green, blue, alpha, ..] => shade([red, green, blue], alpha),
                    [] => unreachable!("an image has a channel"),
                };
            }
        });
    if colours == Colours::Plain && !lossy && channels >= 3 {
        soften_rims(&mut shades, width as usize, |pixel| {
            std::array::from_fn(|channel| samples[pixel * channels + channel])
        });
    }
    Ok(ShadeImage {
        width,
        height,
        shades,
    })
}

fn on_white(value: u8, alpha: u8) -> u8 {
    255 - ((u32::from(255 - value) * u32::from(alpha) + 127) / 255) as u8
}

/// A picture that was turned or scaled has smoothed edges round its drop-offs, whatever its format.
fn soften_rims(shades: &mut [super::Shade], width: usize, colour: impl Fn(usize) -> [u8; 3]) {
    for pixel in 0..shades.len() {
        if shades[pixel] != super::DROP_OFF {
            continue;
        }
        for next in [
            pixel.wrapping_sub(width),
            pixel.wrapping_sub(1),
            pixel + 1,
            pixel + width,
        ] {
            if let Some(shade @ ..255) = shades.get_mut(next) {
                *shade = super::blurred_shade(colour(next)).min(255).max(*shade);
            }
        }
    }
}
