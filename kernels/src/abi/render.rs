//! Splatting: agents added into an image by kernels, where there are too many to draw as triangles.

use super::common::Instance;
use super::{Float4, In, Out, Work};

kernel_module! {
    module render("render/splat.cu", architecture 61, uses common);
    constants {
        /// The weight that an agent adds to a pixel that it covers.
        SPLAT_WHOLE: u32 = 8;
        SPLAT_DOT: u32 = 0;
        SPLAT_DART: u32 = 1;
        SPLAT_DISC: u32 = 2;
        SPLAT_BOX: u32 = 3;
        MAX_OUTLINES: u32 = 8;
    }
    records {
        /// How the plane lands on the image, whose rows run from the bottom up.
        SplatView {
            width: u32,
            height: u32,
            /// Where the plane's origin is, in pixels.
            origin: [f32; 2],
            pixels_per_unit: f32,
            /// An agent's radius in pixels.
            radius: f32,
            /// A dot goes to the one pixel under it, whatever its radius.
            shape: u32,
            /// Turns a shade into an index of the palette.
            palette_stretch: f32,
            /// Half of each box's length and width, in radii. `Instance` says which an agent has.
            outlines: [[f32; 2]; 8],
        }

        /// How a volume lands on the image.
        StarView {
            /// To OpenGL's clip space, a column at a time.
            projection: [f32; 16],
            width: u32,
            height: u32,
            /// The distance of what the camera looks at.
            focus: f32,
            palette_stretch: f32,
        }
    }
    kernels {
        splat_add(block 256, independent) SplatAdd<'a> {
            view: SplatView,
            instances: In<'a, Instance>,
            count: u32,
            /// 256 colours, red in the low byte.
            palette: In<'a, u32>,
            /// For each pixel, 32 bits each of weight and weighted red, then of green and blue.
            sums: Out<'a, u64>,
        } => does |splat| Work::each(splat.count, 32, 6);

        /// Turns the sums into premultiplied colours, and clears them for the next frame.
        splat_resolve(block 256, independent) SplatResolve<'a> {
            sums: Out<'a, u64>,
            pixels: u32,
            /// The weight at which a pixel becomes opaque. Past it, it pales toward white.
            opaque_weight: f32,
            image: Out<'a, u32>,
        } => does |splat| Work::each(splat.pixels, 20, 20);

        /// Adds each body's light to the pixel under it.
        stars_add(block 256, independent) StarsAdd<'a> {
            view: StarView,
            instances: In<'a, Instance>,
            /// The id of the first, from which a star has its magnitude.
            first: u32,
            count: u32,
            palette: In<'a, u32>,
            sums: Out<'a, u64>,
        } => does |stars| Work::each(stars.count, 32, 50);

        /// Turns the sums into light, and clears them for the next frame.
        stars_resolve(block 256, independent) StarsResolve<'a> {
            sums: Out<'a, u64>,
            pixels: u32,
            light: Out<'a, Float4>,
        } => does |stars| Work::each(stars.pixels, 32, 3);

        /// Gathers the image that `light` starts with into a coarser one, from `first` on.
        stars_bin(block 128, independent) StarsBin<'a> {
            light: Out<'a, Float4>,
            size: [u32; 2],
            bins: [u32; 2],
            first: u32,
        } => does |stars| Work::each(stars.size[0] * stars.size[1], 16, 3);
    }
}
