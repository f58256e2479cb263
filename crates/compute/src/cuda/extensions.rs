//! Textures, unified memory, kernel attributes and profiler control on CUDA.

use std::ffi::{CString, c_char, c_void};

use anyhow::{Result, ensure};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUfunction_attribute};
use swarmfloor_kernels::abi::Kernel;

use super::Cuda;
use crate::backend::{Backend, Handle};
use crate::extensions::{Extensions, Extent, Place, Resources};
use crate::status::{Checked, fetch};

/// `CU_DEVICE_CPU` in cuda.h.
const HOST: sys::CUdevice = -1;

/// The start of NVTX 3's table of functions. The `nvtx` crate links it in but does not wrap stream
/// names. Its layout is fixed, as the linker merges the copies that different headers define.
#[repr(C)]
struct NvtxTable {
    state: u32,
    callbacks: [usize; 2],
    version_size: usize,
    version: [u32; 2],
    version_callback: usize,
    earlier_functions: [*const c_void; 19],
    /// None once NVTX has found that no profiler is attached.
    name_stream: Option<unsafe extern "system" fn(sys::CUstream, *const c_char)>,
}

unsafe extern "C" {
    #[link_name = "nvtxGlobals_v3"]
    static mut NVTX: NvtxTable;
}

impl Extensions for Cuda {
    unsafe fn create_texture(&self, address: u64, extent: Extent) -> Result<Handle> {
        self.context.bind()?;
        let limit = |which| self.context.attribute(which).map(|limit| limit as u32);
        let widest = limit(Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH)?;
        let tallest = limit(Attribute::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT)?;
        ensure!(
            extent.width <= widest && extent.height <= tallest,
            "this GPU's textures are at most {widest}×{tallest} pixels"
        );
        // SAFETY: all zeros is a valid start for both descriptions, and means the nearest pixel at
        // unnormalised coordinates. The caller vouches for the memory.
        unsafe {
            let mut memory: sys::CUDA_RESOURCE_DESC = std::mem::zeroed();
            memory.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_PITCH2D;
            memory.res.pitch2D = sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4 {
                devPtr: address,
                format: sys::CUarray_format::CU_AD_FORMAT_FLOAT,
                numChannels: 1,
                width: extent.width as usize,
                height: extent.height as usize,
                pitchInBytes: extent.pitch as usize * size_of::<f32>(),
            };
            let sampling = sys::CUDA_TEXTURE_DESC {
                addressMode: [sys::CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP; 3],
                ..std::mem::zeroed()
            };
            fetch("creating a texture", |out| {
                sys::cuTexObjectCreate(out, &memory, &sampling, std::ptr::null())
            })
        }
    }

    unsafe fn destroy_texture(&self, texture: Handle) {
        let _ = self.synchronize();
        // SAFETY: the caller owns the texture, and the stream has finished with it.
        unsafe { sys::cuTexObjectDestroy(texture) };
    }

    fn allocate_unified(&self, bytes: usize) -> Result<u64> {
        self.context.bind()?;
        ensure!(
            self.context
                .attribute(Attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)?
                != 0,
            "this system does not move unified memory on demand"
        );
        let anywhere = sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        // SAFETY: the memory that is cleared is the memory just allocated.
        unsafe {
            let address = fetch("allocating unified memory", |out| {
                sys::cuMemAllocManaged(out, bytes, anywhere)
            })?;
            sys::cuMemsetD8Async(address, 0, bytes, self.stream).during("clearing new memory")?;
            Ok(address)
        }
    }

    unsafe fn prefetch(&self, address: u64, bytes: usize, to: Place) -> Result<()> {
        self.context.bind()?;
        let to = match to {
            Place::Host => HOST,
            Place::Device => self.context.device(),
        };
        // SAFETY: the caller vouches for the range.
        unsafe { sys::cuMemPrefetchAsync(address, bytes, to, self.stream) }
            .during("prefetching unified memory")
    }

    fn resources(&mut self, kernel: &'static Kernel) -> Result<Option<Resources>> {
        self.context.bind()?;
        let function = self.launcher.function(kernel, 0)?;
        let attribute = |which| {
            // SAFETY: the function's module is loaded, and the call writes one integer.
            let value = unsafe {
                fetch(format_args!("asking about {}", kernel.name), |out| {
                    sys::cuFuncGetAttribute(out, which, function)
                })
            };
            value.map(|value: i32| value as u32)
        };
        Ok(Some(Resources {
            registers: attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            shared_bytes: attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            local_bytes: attribute(CUfunction_attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
        }))
    }

    fn occupancy(&mut self, kernel: &'static Kernel, block: u32, shared_bytes: u32) -> Result<f32> {
        self.context.bind()?;
        let function = self.launcher.function(kernel, shared_bytes)?;
        // SAFETY: the function's module is loaded, and the call writes one integer.
        let blocks: i32 = unsafe {
            fetch(
                format_args!("working out the occupancy of {}", kernel.name),
                |out| {
                    sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                        out,
                        function,
                        block as i32,
                        shared_bytes as usize,
                    )
                },
            )?
        };
        let slots = self
            .context
            .attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        Ok(blocks as f32 * block as f32 / slots as f32)
    }

    fn set_profiling(&self, on: bool) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the context is current.
        unsafe {
            if on {
                sys::cuProfilerStart()
            } else {
                sys::cuProfilerStop()
            }
        }
        .during("signalling the profiler")
    }

    fn name_stream(&self, name: &str) {
        if !crate::trace::HAS_NVTX {
            return;
        }
        // This also makes NVTX fill in its table, after which nothing writes it.
        nvtx::mark!("new stream: {name}");
        // SAFETY: the signature is that of nvtxNameCuStreamA, which copies the name.
        unsafe {
            if let (Some(name_stream), Ok(name)) = (NVTX.name_stream, CString::new(name)) {
                name_stream(self.stream, name.as_ptr());
            }
        }
    }
}
