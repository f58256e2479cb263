//! Making the pictures that the lab blurs, and painting them for the screen.

use super::common::Instance;
use super::lab_common::Plane;
use super::{In, Out, Work};

kernel_module! {
    module lab_preview("lab/preview.cu", architecture 61, uses common, uses lab_common);
    kernels {
        /// Adds each agent to the count of its pixel. Row 0 starts at `corner`.
        density_count(block 256, independent) DensityCount<'a> {
            agents: In<'a, Instance>,
            count: u32,
            corner: [f32; 2],
            pixels_per_unit: f32,
            counts: Out<'a, u32>,
            plane: Plane,
        } => does |density| Work::each(density.count, 20, 4);
        density_image(block 256, independent) DensityImage<'a> { counts: In<'a, u32>, image: Out<'a, f32>, count: u32, scale: f32 }
            => does |density| Work::each(density.count, 8, 1);
        image_to_half(block 256, independent) ImageToHalf<'a> { from: In<'a, f32>, to: Out<'a, u16>, count: u32 }
            => does |image| Work::each(image.count, 6, 0);
        image_from_half(block 256, independent) ImageFromHalf<'a> { from: In<'a, u16>, to: Out<'a, f32>, count: u32 }
            => does |image| Work::each(image.count, 6, 0);

        /// Paints part of an image as RGBA, clear where there is none.
        preview_paint(block 256, independent) PreviewPaint<'a> {
            image: In<'a, f32>,
            plane: Plane,
            /// 256 colours, for values from 0 to `high`.
            palette: In<'a, u32>,
            high: f32,
            /// The place in the image of the screen's top left corner.
            corner: [f32; 2],
            /// Image pixels per screen pixel.
            step: f32,
            /// Each screen pixel averages this many points in each direction.
            samples: u32,
            screen: Out<'a, u32>,
            screen_size: [u32; 2],
        } => does |paint| {
            let ([width, height], points) = (paint.screen_size, paint.samples.pow(2));
            Work::each(width * height, 4 + 4 * points, 4 + 6 * points)
        };
    }
}
