//! Textures, unified memory and kernel attributes on HIP.

use std::ptr::null;

use anyhow::{Result, ensure};
use swarmfloor_kernels::abi::Kernel;

use super::card::{DEVICE, attribute};
use super::{HipStream, api};
use crate::backend::Handle;
use crate::extensions::{Extensions, Extent, Place, Resources};
use crate::status::{Checked, fetch};

impl Extensions for HipStream {
    unsafe fn create_texture(&self, address: u64, extent: Extent) -> Result<Handle> {
        let hip = self.bind()?;
        ensure!(
            attribute(hip, api::hipDeviceAttributeImageSupport)? != 0,
            "this GPU has no texture units"
        );
        let memory = api::hipResourceDesc {
            resType: api::hipResourceTypePitch2D,
            devPtr: address as _,
            desc: api::hipChannelFormatDesc {
                x: 32,
                y: 0,
                z: 0,
                w: 0,
                f: api::hipChannelFormatKindFloat,
            },
            width: extent.width as usize,
            height: extent.height as usize,
            pitchInBytes: extent.pitch as usize * size_of::<f32>(),
        };
        let sampling = api::hipTextureDesc {
            addressMode: [api::hipAddressModeClamp; 3],
            filterMode: api::hipFilterModePoint,
            readMode: api::hipReadModeElementType,
            _colour: [0; 5],
            normalizedCoords: 0,
            _mipmaps: [0; 5],
        };
        // SAFETY: the caller vouches for the memory.
        let texture = unsafe {
            fetch("creating a texture", |out| {
                (hip.hipCreateTextureObject)(out, &memory, &sampling, null())
            })?
        };
        Ok(texture as Handle)
    }

    unsafe fn destroy_texture(&self, texture: Handle) {
        // SAFETY: the caller owns the texture.
        unsafe { (self.idle().hipDestroyTextureObject)(texture as _) };
    }

    fn allocate_unified(&self, bytes: usize) -> Result<u64> {
        ensure!(
            attribute(self.bind()?, api::hipDeviceAttributeConcurrentManagedAccess)? != 0,
            "this system does not move unified memory on demand"
        );
        // SAFETY: it asks for `bytes`.
        unsafe {
            self.zeroed(bytes, |hip, out| {
                (hip.hipMallocManaged)(out, bytes, api::hipMemAttachGlobal)
            })
        }
    }

    unsafe fn prefetch(&self, address: u64, bytes: usize, to: Place) -> Result<()> {
        let to = match to {
            Place::Host => api::hipCpuDeviceId,
            Place::Device => DEVICE,
        };
        // SAFETY: the caller vouches for the range.
        unsafe { (self.bind()?.hipMemPrefetchAsync)(address as _, bytes, to, self.stream()) }
            .during("prefetching unified memory")
    }

    fn resources(&mut self, kernel: &'static Kernel) -> Result<Option<Resources>> {
        let (hip, function) = (self.bind()?, self.launcher.function(kernel, 0)?);
        let [registers, shared_bytes, local_bytes] = [
            api::HIP_FUNC_ATTRIBUTE_NUM_REGS,
            api::HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
            api::HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        ]
        // SAFETY: the function's module is loaded, and the call writes one integer.
        .map(|which| unsafe {
            fetch("asking about a kernel", |out| {
                (hip.hipFuncGetAttribute)(out, which, function)
            })
        });
        Ok(Some(Resources {
            registers: registers? as u32,
            shared_bytes: shared_bytes? as u32,
            local_bytes: local_bytes? as u32,
        }))
    }

    fn occupancy(&mut self, kernel: &'static Kernel, block: u32, shared_bytes: u32) -> Result<f32> {
        let (hip, function) = (self.bind()?, self.launcher.function(kernel, shared_bytes)?);
        let calculate = hip.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor;
        // SAFETY: the function's module is loaded, and the call writes one integer.
        let blocks = unsafe {
            fetch("working out a kernel's occupancy", |out| {
                calculate(out, function, block as i32, shared_bytes as usize)
            })?
        };
        let slots = attribute(hip, api::hipDeviceAttributeMaxThreadsPerMultiProcessor)?;
        Ok(blocks as f32 * block as f32 / slots as f32)
    }
}
