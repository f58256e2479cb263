//! The matrix product with instructions that only NVIDIA's Hopper GPUs have.

use super::lab_gemm::Hgemm;

kernel_module! {
    module lab_hopper("lab/hopper.cu", architecture 90, uses lab_tensor);
    constants {
        HOPPER_ROWS: u32 = 128;
        HOPPER_COLUMNS: u32 = 256;
        HOPPER_STAGES: u32 = 4;
        /// Shared memory is asked for with this to spare, to start the tiles at a multiple of it.
        HOPPER_ALIGNMENT: u32 = 1024;
    }
    kernels {
        hgemm_warpgroups(block 256, cooperative) HgemmWarpgroups<'a> { gemm: Hgemm<'a> }
    }
}
