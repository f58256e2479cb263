//! Finding an AMD GPU, and what its streams share.

use std::collections::HashMap;
use std::ffi::{CStr, c_int};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use directories::ProjectDirs;
use parking_lot::Mutex;
use swarmfloor_kernels::abi::common;

use super::api::{self, Hip, hipDeviceAttribute_t};
use super::compiler::{self, Target};
use super::runtime::Runtime;
use crate::status::{Checked, fetch};
use crate::{BackendName, DeviceInfo};

/// The first of the devices that `HIP_VISIBLE_DEVICES` leaves.
pub(crate) const DEVICE: c_int = 0;

/// The kernel's driver, which every user of ROCm on Linux opens.
const DRIVER_FILE: &str = "/dev/kfd";

pub(crate) struct Card {
    pub(crate) runtime: &'static Runtime,
    target: Target,
    /// With the minor version and the build.
    runtime_version: i32,
    /// The runtime may read a code object for as long as its module is loaded.
    code: Mutex<HashMap<&'static str, Arc<Vec<u8>>>>,
}

impl Card {
    pub(crate) fn open() -> Result<(Self, DeviceInfo)> {
        const DOING: &str = "asking about the GPU";
        let runtime = Runtime::get()?;
        let hip = &runtime.hip;
        let mut count = 0;
        // SAFETY: the call writes one integer.
        let status = unsafe { (hip.hipGetDeviceCount)(&mut count) };
        if status.0 == api::hipErrorNoDevice || (status.0 == api::hipSuccess && count == 0) {
            let advice = if Path::new(DRIVER_FILE).exists() {
                "; if there is one, check that you are in the render group"
            } else {
                ""
            };
            bail!(
                "ROCm {} is installed, but it finds no AMD GPU{advice}",
                runtime.version
            );
        }
        status.during("looking for a GPU")?;

        // SAFETY: all zeros is a valid start for the properties, and the other call writes one integer.
        let (properties, runtime_version) = unsafe {
            let mut properties: api::hipDeviceProp_t = std::mem::zeroed();
            (hip.hipGetDeviceProperties)(&mut properties, DEVICE).during(DOING)?;
            (
                properties,
                fetch(DOING, |out| (hip.hipRuntimeGetVersion)(out))?,
            )
        };
        let card = Self {
            runtime,
            target: Target {
                name: text(&properties.gcnArchName)?,
                warp_size: attribute(hip, api::hipDeviceAttributeWarpSize)?,
            },
            runtime_version,
            code: Mutex::default(),
        };
        // A card that this ROCm cannot compile for is unavailable, so that `auto` moves on.
        card.code(common::MODULE.name)?;
        let name = format!("{} {}", text(&properties.name)?, card.target.processor());
        let info = DeviceInfo {
            backend: BackendName::Hip,
            // Some drivers have no name for the card.
            name: name.trim().to_owned(),
            memory_bytes: properties.totalGlobalMem as u64,
            processors: attribute(hip, api::hipDeviceAttributeMultiprocessorCount)?,
            architecture: 0,
            block_threads: attribute(hip, api::hipDeviceAttributeMaxThreadsPerBlock)?,
            shared_bytes: attribute(hip, api::hipDeviceAttributeMaxSharedMemoryPerBlock)?,
            warp_size: Some(card.target.warp_size),
        };
        Ok((card, info))
    }

    /// Makes the card current on the calling thread.
    pub(crate) fn bind(&self) -> Result<&'static Hip> {
        // SAFETY: it takes no pointers.
        unsafe { (self.runtime.hip.hipSetDevice)(DEVICE) }.during("selecting the GPU")?;
        Ok(&self.runtime.hip)
    }

    /// A module's code object, which lives as long as this does.
    pub(crate) fn code(&self, name: &'static str) -> Result<Arc<Vec<u8>>> {
        let mut known = self.code.lock();
        if let Some(code) = known.get(name) {
            return Ok(code.clone());
        }
        let module = compiler::portable_modules()
            .find(|module| module.name == name)
            .with_context(|| format!("the {name} kernels need an NVIDIA GPU"))?;
        let compile = || compiler::compile(&self.runtime.hiprtc, module, &self.target);
        let code = match ProjectDirs::from("", "", "swarmfloor") {
            Some(folders) => {
                let folder = folders.cache_dir().join("hip");
                compiler::cached(&folder, module, &self.target, self.runtime_version, compile)
            }
            None => compile(),
        }?;
        Ok(known.entry(name).or_insert(Arc::new(code)).clone())
    }
}

pub(crate) fn attribute(hip: &Hip, which: hipDeviceAttribute_t) -> Result<u32> {
    // SAFETY: the call writes one integer.
    let value = unsafe {
        fetch("asking about the GPU", |out| {
            (hip.hipDeviceGetAttribute)(out, which, DEVICE)
        })?
    };
    Ok(value as u32)
}

fn text(bytes: &[u8]) -> Result<String> {
    Ok(CStr::from_bytes_until_nul(bytes)?
        .to_string_lossy()
        .into_owned())
}
