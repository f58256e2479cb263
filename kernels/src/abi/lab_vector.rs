//! The ladders over vectors: SAXPY, the sum, and the pipeline that the transfers feed.

use super::{In, Out};

kernel_module! {
    module lab_vector("lab/vector.cu", architecture 61);
    constants {
        /// The items of a thread in `saxpy_strided`.
        SAXPY_RUN: u32 = 32;
        /// The items of a thread in the sums that do not take one.
        REDUCE_RUN: u32 = 256;
        REDUCE_UNROLLED_ITEMS: u32 = 2;
        REDUCE_SHUFFLED_ITEMS: u32 = 4;
        REDUCE_VECTORISED_ITEMS: u32 = 32;
    }
    records {
        /// out = a·x + y, where `out` may be `y`.
        Saxpy<'a> { a: f32, x: In<'a, f32>, y: In<'a, f32>, out: Out<'a, f32>, count: u32 }
        /// One pass of a sum, which leaves a partial sum for each block or thread.
        Reduce<'a> { items: In<'a, f32>, sums: Out<'a, f32>, count: u32 }
        InPlace<'a> { items: Out<'a, f32>, count: u32 }
    }
    kernels {
        saxpy_strided(block 256, independent) SaxpyStrided<'a> { saxpy: Saxpy<'a> }
        saxpy_coalesced(block 256, independent) SaxpyCoalesced<'a> { saxpy: Saxpy<'a> }
        saxpy_grid_stride(block 256, independent) SaxpyGridStride<'a> { saxpy: Saxpy<'a> }
        saxpy_float4(block 256, independent) SaxpyFloat4<'a> { saxpy: Saxpy<'a> }

        reduce_per_thread(block 256, independent) ReducePerThread<'a> { pass: Reduce<'a> }
        reduce_divergent(block 256, cooperative) ReduceDivergent<'a> { pass: Reduce<'a> }
        reduce_bank_conflicts(block 256, cooperative) ReduceBankConflicts<'a> { pass: Reduce<'a> }
        reduce_sequential(block 256, cooperative) ReduceSequential<'a> { pass: Reduce<'a> }
        reduce_unrolled(block 256, cooperative) ReduceUnrolled<'a> { pass: Reduce<'a> }
        reduce_shuffles(block 256, cooperative) ReduceShuffles<'a> { pass: Reduce<'a> }
        reduce_vectorised(block 512, cooperative) ReduceVectorised<'a> { pass: Reduce<'a> }

        pipeline_square(block 256, independent) PipelineSquare<'a> { data: InPlace<'a> }
        pipeline_add_one(block 256, independent) PipelineAddOne<'a> { data: InPlace<'a> }
        pipeline_root(block 256, independent) PipelineRoot<'a> { data: InPlace<'a> }
    }
}
