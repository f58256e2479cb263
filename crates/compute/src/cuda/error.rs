//! The driver's status codes as errors.

use std::ffi::CStr;

use anyhow::{Result, anyhow};
use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

use crate::status::Checked;

impl Checked for CUresult {
    fn during(self, doing: impl std::fmt::Display) -> Result<()> {
        self.result()
            .map_err(|error| anyhow!("CUDA failed while {doing}: {}", describe(error)))
    }
}

fn describe(error: DriverError) -> String {
    let text = error
        .error_string()
        .map_or("unknown error".into(), CStr::to_string_lossy);
    format!("{text} (error {}){}", error.0 as u32, advice(error.0))
}

fn advice(status: CUresult) -> &'static str {
    use CUresult::*;
    match status {
        CUDA_ERROR_OUT_OF_MEMORY => "; use fewer agents, or close other programs that use the GPU",
        // After any of these, every call in this process fails in the same way.
        CUDA_ERROR_ILLEGAL_ADDRESS
        | CUDA_ERROR_LAUNCH_TIMEOUT
        | CUDA_ERROR_CONTEXT_IS_DESTROYED
        | CUDA_ERROR_HARDWARE_STACK_ERROR
        | CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUDA_ERROR_MISALIGNED_ADDRESS
        | CUDA_ERROR_INVALID_ADDRESS_SPACE
        | CUDA_ERROR_INVALID_PC
        | CUDA_ERROR_LAUNCH_FAILED
        | CUDA_ERROR_ECC_UNCORRECTABLE => {
            "; the GPU cannot be used again until swarmfloor is restarted"
        }
        _ => "",
    }
}
