//! Turning a vendor's status codes into errors that say what was being done.

use std::fmt::Display;
use std::mem::MaybeUninit;

use anyhow::Result;

pub(crate) trait Checked {
    /// `doing` completes "CUDA failed while ..." or "HIP failed while ...".
    fn during(self, doing: impl Display) -> Result<()>;
}

/// The value that a call writes through its pointer.
///
/// # Safety
/// `call` must write the value whenever it succeeds.
pub(crate) unsafe fn fetch<T, Status: Checked>(
    doing: impl Display,
    call: impl FnOnce(*mut T) -> Status,
) -> Result<T> {
    let mut value = MaybeUninit::uninit();
    call(value.as_mut_ptr()).during(doing)?;
    // SAFETY: the call succeeded.
    Ok(unsafe { value.assume_init() })
}
