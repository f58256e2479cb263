//! What the lab's cases share: making inputs, checking outputs and measuring the ceilings.

use super::{Float4, In, Out, Work};

kernel_module! {
    module lab_common("lab/common.cu", architecture 61);
    constants {
        /// The independent sums that each thread of `ceiling_arithmetic` keeps.
        CEILING_CHAINS: u32 = 96;
    }
    records {
        /// The layout of an image or a matrix, in items. The pitch of one with several rows is a
        /// multiple of 64, and a kernel may read and write what lies between its rows.
        Plane {
            width: u32,
            height: u32,
            pitch: u32,
        }

        /// Item x of row y is `low` plus unit output y·width + x of the generator.
        Noise {
            seed: u64,
            low: f32,
        }
    }
    kernels {
        /// Leaves NaN between the rows, so that a kernel that depends on it fails.
        noise_single(block 256, independent) NoiseSingle<'a> { items: Out<'a, f32>, plane: Plane, noise: Noise }
            => does |fill| Work::each(fill.plane.items(), 4, 2);
        noise_half(block 256, independent) NoiseHalf<'a> { items: Out<'a, u16>, plane: Plane, noise: Noise }
            => does |fill| Work::each(fill.plane.items(), 2, 2);
        /// Sets `found` if an item is infinite or NaN.
        find_nan_single(block 256, independent) FindNanSingle<'a> { items: In<'a, f32>, plane: Plane, found: Out<'a, u32> }
            => does |search| Work::each(search.plane.items(), 4, 1);
        find_nan_half(block 256, independent) FindNanHalf<'a> { items: In<'a, u16>, plane: Plane, found: Out<'a, u32> }
            => does |search| Work::each(search.plane.items(), 2, 1);
        ceiling_copy(block 256, independent) CeilingCopy<'a> { from: In<'a, Float4>, to: Out<'a, Float4>, count: u32 }
            => does |copy| Work::each(copy.count, 32, 0);
        ceiling_arithmetic(block 128, independent) CeilingArithmetic<'a> { out: Out<'a, f32>, factor: f32, rounds: u32 }
            => does |chains, threads| Work::each(threads, 4, 2 * chains.rounds * CEILING_CHAINS);
    }
}

impl Plane {
    /// Without the padding between rows.
    pub fn items(self) -> f64 {
        f64::from(self.width) * f64::from(self.height)
    }
}
