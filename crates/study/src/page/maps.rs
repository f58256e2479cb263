//! Heat maps on the plan, as images inside the page.

use anyhow::Result;
use image::RgbImage;
use image::imageops::{FilterType, resize};
use serde::Serialize;

use crate::Hotspots;
use crate::ground::{FLOOR, Ground, png_in_base64};
use crate::wording::figure;

/// A picture is enlarged to about this, so that a tile can lie between its pixels.
const MIN_SIDE: u32 = 900;
/// Of a tile. Nodes are often a little more than one apart, which would leave seams.
const OVERLAP: f64 = 1.15;

/// The plan, and what is drawn over it in metres from its top left corner.
pub(crate) struct Backdrop {
    picture: RgbImage,
    pub(crate) size: [f64; 2],
    top: f64,
}

#[derive(Serialize)]
pub(crate) struct HeatMap {
    title: &'static str,
    unit: &'static str,
    top: String,
    /// The stops of the colour scale.
    colours: Vec<String>,
    png: String,
}

impl Backdrop {
    pub(crate) fn of(ground: &Ground) -> Result<Self> {
        let (picture, size, top) = ground.picture()?;
        let times = MIN_SIDE.div_ceil(picture.width().max(picture.height()));
        Ok(Self {
            picture: resize(
                &picture,
                picture.width() * times,
                picture.height() * times,
                FilterType::Nearest,
            ),
            size,
            top,
        })
    }

    /// From floor metres.
    pub(crate) fn at(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [x, self.top - y].map(|metres| (metres * 1000.0).round() / 1000.0)
    }

    /// A round length of about a fifth of the plan's width.
    pub(crate) fn scale_bar(&self) -> f64 {
        let rough = self.size[0] / 4.0;
        let power = 10f64.powf(rough.log10().floor());
        power
            * [5.0, 2.0]
                .into_iter()
                .find(|times| times * power <= rough)
                .unwrap_or(1.0)
    }

    pub(crate) fn heat_maps(&self, ground: &Ground, hotspots: &Hotspots) -> Result<[HeatMap; 2]> {
        Ok([
            self.heat_map(
                "Waiting",
                "% of the time",
                colorous::ORANGE_RED,
                ground,
                &hotspots.waiting,
            )?,
            self.heat_map(
                "Traffic",
                "robots an hour",
                colorous::GREEN_BLUE,
                ground,
                &hotspots.traffic,
            )?,
        ])
    }

    fn heat_map(
        &self,
        title: &'static str,
        unit: &'static str,
        scale: colorous::Gradient,
        ground: &Ground,
        values: &[f64],
    ) -> Result<HeatMap> {
        let (top, mut image) = (Hotspots::scale_top(values), self.picture.clone());
        let (sides, pixels_per_metre) = (
            [image.width(), image.height()],
            f64::from(image.width()) / self.size[0],
        );
        let reach = ground.tile_size() / 2.0
            * if ground.nodes.is_empty() {
                1.0
            } else {
                OVERLAP
            };
        let mut tiles: Vec<_> = (0..values.len())
            .filter(|&tile| values[tile] > 0.0)
            .collect();
        tiles.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        for tile in tiles {
            let (centre, colour) = (
                self.at(ground.centre(tile)),
                scale.eval_continuous(values[tile] / top).as_array(),
            );
            let span = |axis: usize| {
                let [from, to] = [-reach, reach].map(|off| {
                    (((centre[axis] + off) * pixels_per_metre).round() as u32).min(sides[axis])
                });
                from..to
            };
            for (x, y) in span(1).flat_map(|y| span(0).map(move |x| (x, y))) {
                if self.picture[(x, y)].0 == FLOOR {
                    image[(x, y)].0 = colour;
                }
            }
        }
        Ok(HeatMap {
            title,
            unit,
            top: figure(top),
            colours: (0..9)
                .map(|stop| format!("#{:x}", scale.eval_rational(stop, 9)))
                .collect(),
            png: png_in_base64(&image)?,
        })
    }
}
