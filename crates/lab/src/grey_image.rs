//! A grey image on the host: what the previews blur.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{Device, Pitched};
use swarmfloor_map::{Cell, Floor, Greys};

use super::blur::Filter;

/// A grey image on the host.
#[derive(Debug, PartialEq)]
pub struct GreyImage {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// From the top row down, and from 0 for black to 1 for white.
    pub pixels: Vec<f32>,
}

impl GreyImage {
    /// Any picture that a plan can be.
    pub fn read(path: &Path, progress: &Progress) -> Result<Self> {
        let Greys {
            width,
            height,
            values,
        } = Greys::read(path, progress)?;
        Ok(Self {
            width,
            height,
            pixels: values
                .par_iter()
                .map(|&grey| f32::from(grey) / 255.0)
                .collect(),
        })
    }

    /// Light walls on a dark ground, as the window draws them.
    pub fn of_floor(floor: &Floor) -> Self {
        let shade = |cell: &Cell| match cell {
            Cell::Free => 0.1,
            Cell::Wall => 1.0,
            Cell::Unknown | Cell::KeepOut => 0.4,
        };
        let mut pixels: Vec<f32> = floor.cells.par_iter().map(shade).collect();
        for &pixel in floor.stations.iter().flat_map(|station| &station.pixels) {
            pixels[pixel as usize] = 0.6;
        }
        Self {
            width: floor.width,
            height: floor.height,
            pixels,
        }
    }

    /// A copy on the device.
    pub fn upload(&self, device: &Device) -> Result<Pitched<f32>> {
        let image = device.pitched(self.width, self.height, "the image")?;
        image.write(&self.pixels)?;
        Ok(image)
    }

    /// NaN if any pixel is.
    pub fn brightest(&self) -> f32 {
        self.pixels
            .par_iter()
            .copied()
            .max_by(f32::total_cmp)
            .unwrap_or(0.0)
    }

    /// How far each pixel of `blurred` is from this picture's blur in double precision.
    pub fn errors(&self, filter: Filter, mut blurred: Vec<f32>) -> Self {
        let (width, radius, weights) = (
            self.width as usize,
            filter.radius as usize,
            filter.weights(),
        );
        blurred
            .par_chunks_mut(width)
            .enumerate()
            .for_each(|(y, row)| {
                let mut columns = vec![0.0; width + 2 * radius];
                for (tap, weight) in weights.iter().enumerate() {
                    let from = (y + tap)
                        .saturating_sub(radius)
                        .min(self.height as usize - 1);
                    for (sum, &pixel) in columns[radius..]
                        .iter_mut()
                        .zip(&self.pixels[from * width..][..width])
                    {
                        *sum += weight * f64::from(pixel);
                    }
                }
                let (first, last) = (columns[radius], columns[radius + width - 1]);
                columns[..radius].fill(first);
                columns[radius + width..].fill(last);
                for (pixel, window) in row.iter_mut().zip(columns.windows(weights.len())) {
                    let exact: f64 = window
                        .iter()
                        .zip(&weights)
                        .map(|(sum, weight)| sum * weight)
                        .sum();
                    *pixel = (f64::from(*pixel) - exact).abs() as f32;
                }
            });
        Self {
            pixels: blurred,
            ..*self
        }
    }
}
