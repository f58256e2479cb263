//! The CPU's stand-ins for textures and unified memory.

use anyhow::{Result, bail};
use swarmfloor_kernels::abi::Kernel;

use super::Cpu;
use crate::backend::{Backend, Handle};
use crate::extensions::{Extensions, Extent, Place, Resources};

/// `HostTexture` in `kernels/host/host.h`.
#[repr(C)]
struct HostTexture {
    pixels: *const f32,
    width_height_pitch: [u32; 3],
}

impl Extensions for Cpu {
    unsafe fn create_texture(&self, address: u64, extent: Extent) -> Result<Handle> {
        let texture = HostTexture {
            pixels: address as *const f32,
            width_height_pitch: [extent.width, extent.height, extent.pitch],
        };
        Ok(Box::into_raw(Box::new(texture)) as Handle)
    }

    unsafe fn destroy_texture(&self, texture: Handle) {
        // SAFETY: `create_texture` made the box.
        drop(unsafe { Box::from_raw(texture as *mut HostTexture) });
    }

    fn allocate_unified(&self, bytes: usize) -> Result<u64> {
        self.allocate(bytes)
    }

    unsafe fn prefetch(&self, _address: u64, _bytes: usize, _to: Place) -> Result<()> {
        Ok(())
    }

    fn resources(&mut self, _kernel: &'static Kernel) -> Result<Option<Resources>> {
        Ok(None)
    }

    fn occupancy(&mut self, _kernel: &'static Kernel, _block: u32, _shared: u32) -> Result<f32> {
        bail!("the CPU has no multiprocessors to occupy")
    }
}
