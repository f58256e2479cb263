//! What every scene shares: the record that gets drawn, and filling memory.

use bytemuck::{Pod, Zeroable};

use super::{Out, Work};

kernel_module! {
    module common("common/common.cu", architecture 61);
    records {
        /// One agent as it is drawn.
        #[derive(Pod, Zeroable)]
        #[repr(align(16))]
        Instance {
            x: f32,
            y: f32,
            /// On a plane, the heading in radians, anticlockwise from +x. In space, z. Where agents
            /// are boxes, it has two whole turns added for each outline before its own.
            heading_or_z: f32,
            /// From 0 to 1 along the colouring's scale, or the index of its category.
            shade: f32,
        }

        /// Which agents a scene's draw kernel writes, to `out[0..count]`, and how.
        Drawing<'a> {
            out: Out<'a, Instance>,
            first: u32,
            count: u32,
            /// An index into the scene's colourings.
            colouring: u32,
            /// How far the frame is from the previous step to the last, from 0 to 1.
            blend: f32,
        }
    }
    kernels {
        fill_words(block 256, independent) FillWords<'a> {
            words: Out<'a, u32>,
            count: u64,
            value: u32,
        } => does |fill| Work::each(fill.count as f64, 4, 0);
    }
}
