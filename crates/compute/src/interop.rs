//! A GL buffer that kernels write directly.

use anyhow::{Result, ensure};
use bytemuck::Pod;
use swarmfloor_kernels::abi::Out;

use super::backend::Handle;
use super::{Device, Output};

/// A GL buffer registered with the device.
///
/// Use it only on the thread where its GL context is current, and drop it before the GL buffer.
pub struct SharedBuffer {
    device: Device,
    resource: Handle,
}

impl SharedBuffer {
    /// Fails, with the reason, wherever GL and the kernels do not run on the same GPU.
    pub fn register(device: &Device, gl_buffer: u32) -> Result<Self> {
        let resource = device.backend()?.register_gl_buffer(gl_buffer)?;
        Ok(Self {
            device: device.clone(),
            resource,
        })
    }

    /// Lends the first `len` items to the launches that `write` queues. What the buffer held is
    /// lost. GL commands that follow see the result; the host does not wait.
    pub fn write<T: Pod>(
        &mut self,
        len: usize,
        write: impl FnOnce(Output<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let (address, bytes) = self.device.backend()?.map(self.resource)?;
        let written = (|| {
            ensure!(
                len <= bytes / size_of::<T>(),
                "the GL buffer is too small for {len} items"
            );
            // SAFETY: the buffer stays mapped until the launches have been submitted.
            let items = unsafe { Out::at(address) };
            write(Output {
                device: &self.device,
                items,
                len,
            })
        })();
        let flushed = self.device.flush();
        let unmapped = self.device.backend_now().unmap(self.resource);
        written.and(flushed).and(unmapped)
    }
}

impl Drop for SharedBuffer {
    fn drop(&mut self) {
        self.device.backend_now().unregister(self.resource);
    }
}
