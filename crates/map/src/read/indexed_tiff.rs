//! The TIFFs that the image crate refuses: those with a palette, and grey ones with transparency.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use image::metadata::Orientation;
use image::{DynamicImage, GrayAlphaImage, RgbImage};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::check_size;

const PALETTE: u16 = 3;
const GREY: u16 = 1;

/// None for a TIFF of any other kind.
pub(crate) fn decode(mut bytes: Vec<u8>) -> Result<Option<DynamicImage>> {
    let mut header = Decoder::new(Cursor::new(&bytes))?;
    let (width, height) = header.dimensions()?;
    check_size(width.into(), height.into())?;
    let orientation = header
        .find_tag_unsigned(Tag::Orientation)?
        .and_then(Orientation::from_exif);
    let grey_and_alpha = ColorType::Multiband {
        bit_depth: 8,
        num_samples: 2,
    };
    let mut image: DynamicImage =
        if header.get_tag_unsigned::<u16>(Tag::PhotometricInterpretation)? == PALETTE {
            let palette = header.get_tag_u16_vec(Tag::ColorMap)?;
            let directory = header.ifd_pointer().map_or(0, |pointer| pointer.0 as usize);
            relabel_as_grey(&mut bytes[directory..])?;
            coloured(&samples(&bytes)?, &palette, width, height)?.into()
        } else if header.colortype()? == grey_and_alpha {
            let image = GrayAlphaImage::from_raw(width, height, samples(&bytes)?);
            image.context("it has too few pixels")?.into()
        } else {
            return Ok(None);
        };
    image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
    Ok(Some(image))
}

/// The decoder reads no palette image, but gives its indices once they are called greys.
fn relabel_as_grey(directory: &mut [u8]) -> Result<()> {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        // An entry is its tag, its type (a short), its count of one, and its value.
        let count = if order(1)[0] == 1 { [1, 0] } else { [0, 1] };
        let tag = Tag::PhotometricInterpretation.to_u16();
        let entry = [tag, 3, count[0], count[1], PALETTE].map(order).concat();
        if let Some(at) = directory
            .windows(entry.len())
            .position(|bytes| bytes == entry)
        {
            directory[at + 8..at + 10].copy_from_slice(&order(GREY));
            return Ok(());
        }
    }
    anyhow::bail!("its palette is of an unknown kind")
}

fn samples(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut decoder = Decoder::new(Cursor::new(bytes))?.with_limits(Limits::unlimited());
    match decoder.read_image()? {
        DecodingResult::U8(samples) => Ok(samples),
        _ => anyhow::bail!("it has more than 8 bits to a sample"),
    }
}

/// The palette is all its reds, then its greens, then its blues. Rows start on whole bytes.
fn coloured(indices: &[u8], palette: &[u16], width: u32, height: u32) -> Result<RgbImage> {
    let colours = palette.len() / 3;
    let bits = colours.trailing_zeros() as usize;
    let row_bytes = (width as usize * bits).div_ceil(8);
    ensure!(
        matches!(colours, 2 | 4 | 16 | 256) && indices.len() == row_bytes * height as usize,
        "its palette does not fit its pixels"
    );
    Ok(RgbImage::from_fn(width, height, |x, y| {
        let bit = x as usize * bits;
        let byte = indices[y as usize * row_bytes + bit / 8];
        let index = usize::from(byte >> (8 - bits - bit % 8)) % colours;
        [0, 1, 2]
            .map(|channel| (palette[channel * colours + index] >> 8) as u8)
            .into()
    }))
}
