//! The driver's status codes as errors.

use std::ffi::CStr;

use anyhow::{Result, anyhow};
use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

use crate::compute::status::Checked;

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
    format!("{text} (error {})", error.0 as u32)
}
