//! The HIP back end for AMD GPUs. ROCm is loaded at run time, and compiles the kernels for the card.
//!
//! Releasing a resource ignores errors, as on CUDA.

mod api;
mod card;
mod compiler;
mod driver;
mod extensions;
mod runtime;
#[cfg(test)]
mod tests;

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use self::api::{Hip, hipEvent_t, hipGraphicsResource_t, hipMemcpyKind, hipStream_t};
use self::card::{Card, DEVICE};
use self::driver::HipDriver;
use super::Device;
use super::backend::{Backend, Handle};
use super::batch::Batch;
use super::launcher::Launcher;
use super::status::{Checked, fetch};

struct HipStream {
    launcher: Launcher<HipDriver>,
    spare_events: Vec<hipEvent_t>,
}

// SAFETY: the runtime's handles work on any thread where their device is current, which `bind` sees to.
unsafe impl Send for HipStream {}

pub(crate) fn open() -> Result<Device> {
    let (card, info) = Card::open()?;
    let device = Device::new(info, Box::new(HipStream::new(Arc::new(card))?));
    device.load(&[&swarmfloor_kernels::abi::common::MODULE])?;
    Ok(device)
}

impl HipStream {
    fn new(card: Arc<Card>) -> Result<Self> {
        Ok(Self {
            launcher: Launcher::new(HipDriver::new(card)?),
            spare_events: Vec::new(),
        })
    }

    fn stream(&self) -> hipStream_t {
        self.launcher.driver.stream
    }

    /// The runtime's functions, with the card current on this thread.
    fn bind(&self) -> Result<&'static Hip> {
        self.launcher.driver.card.bind()
    }

    /// The same, for releasing what the stream has finished with.
    fn idle(&self) -> &'static Hip {
        let _ = self.synchronize();
        &self.launcher.driver.card.runtime.hip
    }

    /// # Safety
    /// `allocate` must give `bytes` of memory whenever it succeeds.
    unsafe fn zeroed(
        &self,
        bytes: usize,
        allocate: impl FnOnce(&Hip, *mut *mut c_void) -> api::hipError_t,
    ) -> Result<u64> {
        let hip = self.bind()?;
        // SAFETY: the memory that is cleared is the memory just allocated.
        unsafe {
            let address = fetch("allocating memory", |out| allocate(hip, out))?;
            (hip.hipMemsetD8Async)(address, 0, bytes, self.stream())
                .during("clearing new memory")?;
            Ok(address as u64)
        }
    }

    /// # Safety
    /// Both ranges must be valid, and where `kind` says.
    unsafe fn transfer(&self, from: u64, to: u64, bytes: usize, kind: hipMemcpyKind) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { (self.bind()?.hipMemcpyAsync)(to as _, from as _, bytes, kind, self.stream()) }
            .during("copying memory")
    }
}

impl Drop for HipStream {
    fn drop(&mut self) {
        let hip = self.idle();
        for &event in &self.spare_events {
            // SAFETY: this owns the event.
            unsafe { (hip.hipEventDestroy)(event) };
        }
    }
}

impl Backend for HipStream {
    fn fork(&self) -> Result<Box<dyn Backend>> {
        Ok(Box::new(Self::new(self.launcher.driver.card.clone())?))
    }

    fn free_bytes(&self) -> Result<u64> {
        let (hip, mut total) = (self.bind()?, 0);
        // SAFETY: the call writes both values.
        let free = unsafe {
            fetch("asking for free memory", |out| {
                (hip.hipMemGetInfo)(out, &mut total)
            })?
        };
        Ok(free as u64)
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        // SAFETY: it asks for `bytes`.
        unsafe { self.zeroed(bytes, |hip, out| (hip.hipMalloc)(out, bytes)) }
    }

    unsafe fn free(&self, address: u64, _bytes: usize) {
        // SAFETY: the caller owns the memory.
        unsafe { (self.idle().hipFree)(address as _) };
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<u64> {
        let hip = self.bind()?;
        // SAFETY: the call writes one address.
        let address = unsafe {
            fetch("allocating pinned memory", |out| {
                (hip.hipHostMalloc)(out, bytes, api::hipHostMallocDefault)
            })?
        };
        Ok(address as u64)
    }

    unsafe fn free_pinned(&self, address: u64, _bytes: usize) {
        // SAFETY: the caller owns the memory.
        unsafe { (self.idle().hipHostFree)(address as _) };
    }

    unsafe fn upload(&self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the runtime has finished with pageable memory when it returns.
        unsafe {
            self.transfer(
                bytes.as_ptr() as u64,
                address,
                bytes.len(),
                api::hipMemcpyHostToDevice,
            )
        }
    }

    unsafe fn download(&self, address: u64, host: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.transfer(address, host as u64, bytes, api::hipMemcpyDeviceToHost) }
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.transfer(from, to, bytes, api::hipMemcpyDeviceToDevice) }
    }

    fn set_constant(&mut self, module: &'static str, symbol: &str, bytes: &[u8]) -> Result<()> {
        self.bind()?;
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
        self.bind()?;
        self.launcher.array(module, symbol, bytes).map(Some)
    }

    fn load(&mut self, module: &'static str) -> Result<()> {
        self.bind()?;
        self.launcher.module(module).map(drop)
    }

    unsafe fn run(&mut self, batch: &Batch) -> Result<()> {
        self.bind()?;
        // SAFETY: passed on from the caller.
        unsafe { self.launcher.run(batch) }
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: this owns the stream.
        unsafe { (self.bind()?.hipStreamSynchronize)(self.stream()) }.during("running kernels")
    }

    fn record(&mut self) -> Result<Handle> {
        let hip = self.bind()?;
        // SAFETY: the event is new or no longer in use.
        unsafe {
            let event = match self.spare_events.pop() {
                Some(spare) => spare,
                None => fetch("creating an event", |out| (hip.hipEventCreate)(out))?,
            };
            (hip.hipEventRecord)(event, self.stream()).during("recording an event")?;
            Ok(event as Handle)
        }
    }

    fn reached(&self, event: Handle) -> Result<bool> {
        // SAFETY: the handle came from `record` and has not been released.
        let status = unsafe { (self.bind()?.hipEventQuery)(event as _) };
        if status.0 == api::hipErrorNotReady {
            return Ok(false);
        }
        status.during("running kernels").map(|()| true)
    }

    fn wait(&self, event: Handle) -> Result<()> {
        // SAFETY: the handle came from `record` and has not been released.
        unsafe { (self.bind()?.hipEventSynchronize)(event as _) }.during("running kernels")
    }

    fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f32> {
        let hip = self.bind()?;
        // SAFETY: the handles came from `record` and have not been released.
        unsafe {
            fetch("reading a timer", |out| {
                (hip.hipEventElapsedTime)(out, start as _, end as _)
            })
        }
    }

    fn release(&mut self, event: Handle) {
        self.spare_events.push(event as _);
    }

    fn register_gl_buffer(&self, buffer: u32) -> Result<Handle> {
        ensure!(
            cfg!(windows) || is_glx_current(),
            "HIP shares buffers only with GLX, and this window uses EGL"
        );
        let (hip, mut count, mut drawing) = (self.bind()?, 0, -1);
        // SAFETY: there is room for one device, and the caller's GL context is current.
        unsafe {
            // This is also what makes the runtime take up the GL context.
            let found = (hip.hipGLGetDevices)(&mut count, &mut drawing, 1, api::hipGLDeviceListAll)
                .during("looking for the display's GPU");
            ensure!(
                found.is_ok() && count == 1 && drawing == DEVICE,
                "the display is not driven by the HIP device"
            );
            let flags = api::hipGraphicsRegisterFlagsWriteDiscard;
            let resource = fetch("registering a GL buffer", |out| {
                (hip.hipGraphicsGLRegisterBuffer)(out, buffer, flags)
            })
            .context("the display's driver does not share its memory")?;
            Ok(resource as Handle)
        }
    }

    fn map(&self, resource: Handle) -> Result<(u64, usize)> {
        const DOING: &str = "mapping a GL buffer";
        let (hip, mut resource) = (self.bind()?, resource as hipGraphicsResource_t);
        let (mut address, mut bytes) = (null_mut(), 0);
        // SAFETY: the resource is registered, and the pointers are to live values.
        unsafe {
            (hip.hipGraphicsMapResources)(1, &mut resource, self.stream()).during(DOING)?;
            (hip.hipGraphicsResourceGetMappedPointer)(&mut address, &mut bytes, resource)
                .during(DOING)?;
        }
        Ok((address as u64, bytes))
    }

    fn unmap(&self, resource: Handle) -> Result<()> {
        // SAFETY: the resource is mapped.
        unsafe { (self.bind()?.hipGraphicsUnmapResources)(1, &mut (resource as _), self.stream()) }
            .during("unmapping a GL buffer")
    }

    fn unregister(&self, resource: Handle) {
        // SAFETY: the resource is registered and not mapped.
        unsafe { (self.idle().hipGraphicsUnregisterResource)(resource as _) };
    }
}

fn is_glx_current() -> bool {
    type Current = unsafe extern "C" fn() -> *mut c_void;
    // SAFETY: the signature is that of glx.h.
    runtime::open(Path::new(""), "libGL.so.1").is_some_and(|gl| unsafe {
        gl.get::<Current>("glXGetCurrentContext")
            .is_ok_and(|current| !current().is_null())
    })
}
