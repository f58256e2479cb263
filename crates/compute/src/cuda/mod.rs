//! The CUDA back end, on the driver API alone, which is loaded at run time.
//!
//! Releasing a resource ignores errors: one that matters is sticky, and the next operation reports it.

mod context;
mod driver;
mod error;
mod extensions;
pub mod libraries;

use std::ffi::{c_uint, c_void};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use cudarc::driver::sys::{self, CUresult};

use self::context::Context;
use self::driver::CudaDriver;
use super::Device;
use super::backend::{Backend, Handle};
use super::batch::Batch;
use super::launcher::Launcher;
use super::status::{Checked, fetch};

/// How to have OpenGL run on the NVIDIA card.
const DISCRETE_GPU: &str = if cfg!(windows) {
    "set swarmfloor to High performance in Settings > System > Display > Graphics"
} else {
    "start it with __NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia"
};

struct Cuda {
    stream: sys::CUstream,
    launcher: Launcher<CudaDriver>,
    spare_events: Vec<sys::CUevent>,
    /// Last, so that it is released after everything that lives in it.
    context: Arc<Context>,
}

// SAFETY: driver handles work on any thread where their context is current, which `bind` sees to.
unsafe impl Send for Cuda {}

pub(crate) fn open() -> Result<Device> {
    let (context, info) = Context::open()?;
    Ok(Device::new(info, Box::new(Cuda::new(Arc::new(context))?)))
}

impl Cuda {
    fn new(context: Arc<Context>) -> Result<Self> {
        context.bind()?;
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the context is current.
        let stream = unsafe { fetch("creating a stream", |out| sys::cuStreamCreate(out, flags))? };
        Ok(Self {
            stream,
            launcher: Launcher::new(CudaDriver { stream }),
            spare_events: Vec::new(),
            context,
        })
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let _ = self.synchronize();
        // SAFETY: this owns the handles, and the stream has finished.
        unsafe {
            for &event in &self.spare_events {
                sys::cuEventDestroy_v2(event);
            }
            sys::cuStreamDestroy_v2(self.stream);
        }
    }
}

impl Backend for Cuda {
    fn fork(&self) -> Result<Box<dyn Backend>> {
        Ok(Box::new(Self::new(self.context.clone())?))
    }

    fn free_bytes(&self) -> Result<u64> {
        self.context.bind()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: both pointers are to live values.
        unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) }.during("asking for free memory")?;
        Ok(free as u64)
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        self.context.bind()?;
        // SAFETY: the memory that is cleared is the memory just allocated.
        unsafe {
            let address = fetch("allocating memory", |out| sys::cuMemAlloc_v2(out, bytes))?;
            sys::cuMemsetD8Async(address, 0, bytes, self.stream).during("clearing new memory")?;
            Ok(address)
        }
    }

    unsafe fn free(&self, address: u64, _bytes: usize) {
        let _ = self.synchronize();
        // SAFETY: the caller owns the memory, and the stream has finished with it.
        unsafe { sys::cuMemFree_v2(address) };
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        self.context.bind()?;
        // SAFETY: the context is current.
        Ok(unsafe {
            fetch("allocating pinned memory", |out| {
                sys::cuMemHostAlloc(out, bytes, 0)
            })?
        } as u64)
    }

    unsafe fn free_pinned(&self, address: u64, _bytes: usize) {
        let _ = self.synchronize();
        // SAFETY: the caller owns the memory, and the stream has finished with it.
        unsafe { sys::cuMemFreeHost(address as *mut c_void) };
    }

    unsafe fn upload(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the driver stages pageable memory before it returns.
        unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), self.stream)
        }
        .during("copying to the GPU")
    }

    unsafe fn download(&self, address: u64, host: *mut u8, bytes: usize) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the caller vouches for both ranges.
        unsafe { sys::cuMemcpyDtoHAsync_v2(host.cast(), address, bytes, self.stream) }
            .during("copying from the GPU")
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the caller vouches for both ranges.
        unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes, self.stream) }
            .during("copying on the GPU")
    }

    fn set_constant(&mut self, module: &'static str, symbol: &str, bytes: &[u8]) -> Result<()> {
        self.context.bind()?;
        let address = self.launcher.array(module, symbol, bytes.len())?;
        // SAFETY: `array` checked the size.
        unsafe { self.upload(address, bytes) }
    }

    fn constant(
        &mut self,
        module: &'static str,
        symbol: &str,
        bytes: usize,
    ) -> Result<Option<u64>> {
        self.context.bind()?;
        self.launcher.array(module, symbol, bytes).map(Some)
    }

    fn load(&mut self, module: &'static str) -> Result<()> {
        self.context.bind()?;
        self.launcher.module(module).map(drop)
    }

    unsafe fn run(&mut self, batch: &Batch) -> Result<()> {
        self.context.bind()?;
        // SAFETY: passed on from the caller.
        unsafe { self.launcher.run(batch) }
    }

    fn synchronize(&self) -> Result<()> {
        self.context.bind()?;
        // SAFETY: this owns the stream.
        unsafe { sys::cuStreamSynchronize(self.stream) }.during("running kernels")
    }

    fn record(&mut self) -> Result<Handle> {
        self.context.bind()?;
        // SAFETY: the event is new or no longer in use.
        unsafe {
            let create = || fetch("creating an event", |out| sys::cuEventCreate(out, 0));
            let event = self.spare_events.pop().map_or_else(create, Ok)?;
            sys::cuEventRecord(event, self.stream).during("recording an event")?;
            Ok(event as Handle)
        }
    }

    fn reached(&self, event: Handle) -> Result<bool> {
        self.context.bind()?;
        // SAFETY: the handle came from `record` and has not been released.
        match unsafe { sys::cuEventQuery(event as sys::CUevent) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => status.during("running kernels").map(|()| true),
        }
    }

    fn wait(&self, event: Handle) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the handle came from `record` and has not been released.
        unsafe { sys::cuEventSynchronize(event as sys::CUevent) }.during("running kernels")
    }

    fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f32> {
        self.context.bind()?;
        // SAFETY: the handles came from `record` and have not been released.
        unsafe {
            fetch("reading a timer", |out| {
                sys::cuEventElapsedTime(out, start as sys::CUevent, end as sys::CUevent)
            })
        }
    }

    fn release(&mut self, event: Handle) {
        self.spare_events.push(event as sys::CUevent);
    }

    fn register_gl_buffer(&self, buffer: u32) -> Result<Handle> {
        type Register =
            unsafe extern "C" fn(*mut sys::CUgraphicsResource, c_uint, c_uint) -> CUresult;
        let flags =
            sys::CUgraphicsRegisterFlags::CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD as c_uint;
        self.context.bind()?;
        // SAFETY: cudarc does not bind this function; the signature is that of cudaGL.h.
        unsafe {
            let register = sys::culib()
                .get::<Register>("cuGraphicsGLRegisterBuffer")
                .context("the NVIDIA driver has no OpenGL interop")?;
            let resource = fetch("registering a GL buffer", |out| {
                register(out, buffer, flags)
            })
            .with_context(|| {
                format!(
                    "the display is not driven by the CUDA device (on a laptop \
             with two GPUs, {DISCRETE_GPU})"
                )
            })?;
            Ok(resource as Handle)
        }
    }

    fn map(&self, resource: Handle) -> Result<(u64, usize)> {
        self.context.bind()?;
        let (mut resource, mut address, mut bytes) = (resource as sys::CUgraphicsResource, 0, 0);
        // SAFETY: the resource is registered, and the pointers are to live values.
        unsafe {
            sys::cuGraphicsMapResources(1, &mut resource, self.stream)
                .during("mapping a GL buffer")?;
            sys::cuGraphicsResourceGetMappedPointer_v2(&mut address, &mut bytes, resource)
                .during("mapping a GL buffer")?;
        }
        Ok((address, bytes))
    }

    fn unmap(&self, resource: Handle) -> Result<()> {
        self.context.bind()?;
        // SAFETY: the resource is mapped.
        unsafe {
            sys::cuGraphicsUnmapResources(
                1,
                &mut (resource as sys::CUgraphicsResource),
                self.stream,
            )
        }
        .during("unmapping a GL buffer")
    }

    fn unregister(&self, resource: Handle) {
        let _ = self.synchronize();
        // SAFETY: the resource is registered and not mapped.
        unsafe { sys::cuGraphicsUnregisterResource(resource as sys::CUgraphicsResource) };
    }
}
