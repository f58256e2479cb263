//! Turning the driver's status codes into errors that say what was being done.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use anyhow::{Result, anyhow};
use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

pub trait Checked {
    /// `doing` completes "CUDA failed while ...".
    fn during(self, doing: impl std::fmt::Display) -> Result<()>;
}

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

/// The value that a driver call writes through its pointer.
///
/// # Safety
/// `call` must write the value whenever it succeeds.
pub unsafe fn fetch<T>(
    doing: impl std::fmt::Display,
    call: impl FnOnce(*mut T) -> CUresult,
) -> Result<T> {
    let mut value = MaybeUninit::uninit();
    call(value.as_mut_ptr()).during(doing)?;
    // SAFETY: the call succeeded.
    Ok(unsafe { value.assume_init() })
}
