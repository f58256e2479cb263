//! Matrix products on the tensor cores of NVIDIA's Ampere and later GPUs.

use super::lab_gemm::Hgemm;

kernel_module! {
    module lab_tensor("lab/tensor.cu", architecture 80, uses lab_gemm);
    constants {
        /// The side of a block's tile of C.
        TENSOR_TILE: u32 = 128;
        /// The part of k that is in shared memory as one stage.
        TENSOR_DEPTH: u32 = 64;
        TENSOR_STAGES: u32 = 3;
    }
    kernels {
        hgemm_mma(block 128, cooperative) HgemmMma<'a> { gemm: Hgemm<'a> }
        hgemm_pipelined(block 128, cooperative) HgemmPipelined<'a> { gemm: Hgemm<'a> }
    }
}
