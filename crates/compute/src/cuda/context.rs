//! Finding the driver and a device that can run the embedded PTX.

use std::ffi::CStr;

use anyhow::{Result, ensure};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use swarmfloor_kernels::abi::common;

use crate::status::{Checked, fetch};
use crate::{BackendName, DeviceInfo};

/// The toolkit that wrote the PTX, as the driver counts versions.
const OLDEST_DRIVER: i32 = 12_000;

/// The primary context of the first visible device.
pub(crate) struct Context {
    device: sys::CUdevice,
    handle: sys::CUcontext,
}

// SAFETY: the driver allows a context to be current on any number of threads.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn open() -> Result<(Self, DeviceInfo)> {
        // SAFETY: the library is there before anything calls into it, and every pointer is to a
        // live value of the size given.
        unsafe {
            ensure!(sys::is_culib_present(), "no NVIDIA driver is installed");
            let version: i32 = fetch("asking for the driver's version", |out| {
                sys::cuDriverGetVersion(out)
            })?;
            ensure!(
                version >= OLDEST_DRIVER,
                "the NVIDIA driver is too old; install version 525 or later"
            );
            sys::cuInit(0).during("starting the driver")?;
            let device = fetch("looking for a GPU", |out| sys::cuDeviceGet(out, 0))?;
            let info = describe(device)?;
            ensure!(
                info.architecture >= common::MODULE.architecture,
                "{} has compute capability {:.1}, and the kernels need {:.1}",
                info.name,
                info.architecture as f32 / 10.0,
                common::MODULE.architecture as f32 / 10.0,
            );
            let handle = fetch("creating a context", |out| {
                sys::cuDevicePrimaryCtxRetain(out, device)
            })?;
            Ok((Self { device, handle }, info))
        }
    }

    pub(crate) fn device(&self) -> sys::CUdevice {
        self.device
    }

    pub(crate) fn attribute(&self, which: Attribute) -> Result<i32> {
        // SAFETY: the call writes one integer.
        unsafe {
            fetch("asking about the GPU", |out| {
                sys::cuDeviceGetAttribute(out, which, self.device)
            })
        }
    }

    /// Makes the context current on the calling thread.
    pub(crate) fn bind(&self) -> Result<()> {
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { sys::cuCtxSetCurrent(self.handle).during("selecting its context") }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: balances the retain in `open`; every stream holds an `Arc` of this.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

fn describe(device: sys::CUdevice) -> Result<DeviceInfo> {
    const DOING: &str = "asking about the GPU";
    // SAFETY: every pointer is to a live value of the size given.
    unsafe {
        let attribute = |which| {
            fetch(DOING, |out| sys::cuDeviceGetAttribute(out, which, device)).map(|n: i32| n as u32)
        };
        let mut name = [0u8; 256];
        sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device).during(DOING)?;
        Ok(DeviceInfo {
            backend: BackendName::Cuda,
            name: CStr::from_bytes_until_nul(&name)?
                .to_string_lossy()
                .into_owned(),
            memory_bytes: fetch(DOING, |out| sys::cuDeviceTotalMem_v2(out, device))? as u64,
            processors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            architecture: 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            block_threads: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            shared_bytes: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )?,
            warp_size: Some(attribute(Attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?),
        })
    }
}
