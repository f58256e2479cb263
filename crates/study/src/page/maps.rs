//! Heat maps on the plan, as images inside the page.

use anyhow::Result;
use base64::Engine;
use image::codecs::png::PngEncoder;
use image::{Rgb, RgbImage};
use serde::Serialize;

use crate::Hotspots;
use crate::manifest::Ground;
use crate::wording::figure;

const WALL: [u8; 3] = [0xb4, 0xbc, 0xc9];
const FLOOR: [u8; 3] = [0xff; 3];

#[derive(Serialize)]
pub(crate) struct HeatMap {
    title: &'static str,
    unit: &'static str,
    top: String,
    /// The stops of the colour scale.
    colours: Vec<String>,
    png: String,
}

impl HeatMap {
    pub(crate) fn both(ground: &Ground, hotspots: &Hotspots) -> Result<[Self; 2]> {
        Ok([
            Self::new(
                "Waiting",
                "% of the time",
                colorous::ORANGE_RED,
                ground,
                &hotspots.waiting,
            )?,
            Self::new(
                "Traffic",
                "robots an hour through a cell",
                colorous::GREEN_BLUE,
                ground,
                &hotspots.traffic,
            )?,
        ])
    }

    fn new(
        title: &'static str,
        unit: &'static str,
        scale: colorous::Gradient,
        ground: &Ground,
        values: &[f64],
    ) -> Result<Self> {
        let top = Hotspots::scale_top(values);
        let image = RgbImage::from_fn(ground.columns, ground.rows, |column, row| {
            let tile = (row * ground.columns + column) as usize;
            Rgb(match ground.tiles.as_bytes()[tile] {
                _ if values[tile] > 0.0 => scale.eval_continuous(values[tile] / top).as_array(),
                b'#' => WALL,
                _ => FLOOR,
            })
        });
        let mut png = Vec::new();
        image.write_with_encoder(PngEncoder::new(&mut png))?;
        Ok(Self {
            title,
            unit,
            top: figure(top),
            colours: (0..9)
                .map(|stop| format!("#{:x}", scale.eval_rational(stop, 9)))
                .collect(),
            png: base64::engine::general_purpose::STANDARD.encode(png),
        })
    }
}
