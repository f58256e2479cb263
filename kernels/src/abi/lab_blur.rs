//! The blur ladder. Every rung repeats the image's edges.

use super::lab_common::Plane;
use super::{In, Out, Work};

kernel_module! {
    module lab_blur("lab/blur.cu", architecture 61, uses lab_common);
    constants {
        BLUR_MAX_RADIUS: i32 = 16;
        /// The pixels of a block in the rungs that give each thread one.
        BLUR_PATCH_WIDTH: u32 = 32;
        BLUR_PATCH_HEIGHT: u32 = 8;
        /// The side of a block's tile in `blur_tiles`.
        BLUR_TILE: u32 = 32;
        /// The rows of a thread in the 3×3 kernels. Its columns fill 16 bytes.
        BLUR3_ROWS: u32 = 4;
        /// The columns of a thread in the streaming kernels.
        GAUSSIAN_COLUMNS: u32 = 4;
        /// Their blocks on one multiprocessor, which their registers leave room for.
        GAUSSIAN_RESIDENT: u32 = 4;
    }
    records {
        BlurFilter {
            radius: i32,
            /// By distance from the centre; zero past the radius.
            weights: [f32; BLUR_MAX_RADIUS as usize + 1],
        }

        BlurSingle<'a> { from: In<'a, f32>, to: Out<'a, f32>, plane: Plane, filter: BlurFilter }
        BlurHalf<'a> { from: In<'a, u16>, to: Out<'a, u16>, plane: Plane, filter: BlurFilter }
    }
    kernels {
        /// `weights` runs from one end of the filter to the other, as does the constant `blur_weights`.
        blur_naive(block 256, independent) BlurNaive<'a> { blur: BlurSingle<'a>, weights: In<'a, f32> }
            => does |args| args.blur.filter.square(args.blur.plane.items());
        blur_constant(block 256, independent) BlurConstant<'a> { blur: BlurSingle<'a>, weights: In<'a, f32> }
            => does |args| args.blur.filter.square(args.blur.plane.items());
        blur_tiles(block 256, cooperative) BlurTiles<'a> { blur: BlurSingle<'a>, weights: In<'a, f32> }
            => does |args| args.blur.filter.square(args.blur.plane.items());
        blur_texture(block 256, independent) BlurTexture<'a> { blur: BlurSingle<'a>, weights: In<'a, f32>, texture: u64 }
            => does |args| args.blur.filter.square(args.blur.plane.items());
        blur_rows(block 256, independent) BlurRows<'a> { blur: BlurSingle<'a> }
            => does |args| args.blur.filter.passes(1, args.blur.plane.items(), 4);
        blur_columns(block 256, independent) BlurColumns<'a> { blur: BlurSingle<'a> }
            => does |args| args.blur.filter.passes(1, args.blur.plane.items(), 4);
        blur3_fused(block 128, independent) Blur3Fused<'a> { blur: BlurSingle<'a> }
            => does |args| args.blur.filter.passes(2, args.blur.plane.items(), 4);
        blur3_half(block 128, independent) Blur3Half<'a> { blur: BlurHalf<'a> }
            => does |args| args.blur.filter.passes(2, args.blur.plane.items(), 2);
        gaussian_fused(block 64, cooperative) GaussianFused<'a> { blur: BlurSingle<'a>, strip_rows: u32 }
            => does |args| args.blur.filter.passes(2, args.blur.plane.items(), 4);
        gaussian_half(block 64, cooperative) GaussianHalf<'a> { blur: BlurHalf<'a>, strip_rows: u32 }
            => does |args| args.blur.filter.passes(2, args.blur.plane.items(), 2);
    }
}

impl BlurFilter {
    /// The work of applying it as one square of taps.
    pub fn square(&self, pixels: f64) -> Work {
        Work::each(pixels, 8, 2 * self.taps().pow(2))
    }

    /// The work of applying it along this many axes, in one trip through memory.
    pub fn passes(&self, axes: i32, pixels: f64, pixel_bytes: u32) -> Work {
        Work::each(pixels, 2 * pixel_bytes, 2 * axes * self.taps())
    }

    fn taps(&self) -> i32 {
        2 * self.radius + 1
    }
}
