//! The matrix products that need no tensor cores. Sums are in single precision throughout.

use super::{In, Out};

kernel_module! {
    module lab_gemm("lab/gemm.cu", architecture 61);
    constants {
        /// The side of a block's tile of C, where each thread has one item.
        GEMM_TILE: u32 = 16;
        /// The same where each thread has many.
        GEMM_REGISTER_TILE: u32 = 128;
    }
    records {
        /// C = A·B, stored by rows: A is m×k and B is k×n. Pitches are as in `Plane`.
        GemmSize { m: u32, n: u32, k: u32, a_pitch: u32, b_pitch: u32, c_pitch: u32 }
        Sgemm<'a> { a: In<'a, f32>, b: In<'a, f32>, c: Out<'a, f32>, size: GemmSize }
        Hgemm<'a> { a: In<'a, u16>, b: In<'a, u16>, c: Out<'a, u16>, size: GemmSize }
    }
    kernels {
        sgemm_naive(block 256, independent) SgemmNaive<'a> { gemm: Sgemm<'a> }
        sgemm_tiles(block 256, cooperative) SgemmTiles<'a> { gemm: Sgemm<'a> }
        sgemm_registers(block 256, cooperative) SgemmRegisters<'a> { gemm: Sgemm<'a> }
        sgemm_pipelined(block 128, cooperative) SgemmPipelined<'a> { gemm: Sgemm<'a> }
        hgemm_naive(block 256, independent) HgemmNaive<'a> { gemm: Hgemm<'a> }
        hgemm_tiles(block 256, cooperative) HgemmTiles<'a> { gemm: Hgemm<'a> }
        hgemm_registers(block 256, cooperative) HgemmRegisters<'a> { gemm: Hgemm<'a> }
    }
}
