//! Reading a buffer without ever waiting for the device.

use anyhow::Result;
use bytemuck::Pod;

use super::{Buffer, Device, Mark};

/// Copies of a buffer that arrive a frame or two after they are asked for.
pub struct Readback<T> {
    device: Device,
    pinned: u64,
    bytes: usize,
    arrival: Option<Mark>,
    latest: Vec<T>,
}

impl<T: Pod> Readback<T> {
    /// For the first `len` items of a buffer.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        let latest = bytemuck::zeroed_vec(len);
        let bytes = size_of_val(latest.as_slice());
        let pinned = device.backend_now().allocate_pinned(bytes.max(1))?;
        Ok(Self {
            device: device.clone(),
            pinned,
            bytes,
            arrival: None,
            latest,
        })
    }

    /// Asks for a copy of `buffer` as the stream leaves it, unless one is on its way.
    pub fn request(&mut self, buffer: &Buffer<T>) -> Result<()> {
        if self.is_idle() {
            let address = buffer.address_of(0, self.latest.len());
            // SAFETY: the range was checked, and the pinned memory outlives the copy: see `drop`.
            unsafe {
                self.device
                    .backend()?
                    .download(address, self.pinned as *mut u8, self.bytes)?
            };
            self.arrival = Some(self.device.mark()?);
        }
        Ok(())
    }

    /// Whether no copy is on its way or waiting for `poll`.
    pub fn is_idle(&self) -> bool {
        self.arrival.is_none()
    }

    /// The copy that has arrived since the last call, if one has.
    pub fn poll(&mut self) -> Result<Option<&[T]>> {
        if !self.arrival.as_ref().map_or(Ok(false), Mark::is_reached)? {
            return Ok(None);
        }
        self.arrival = None;
        // SAFETY: the copy has finished, so the device no longer writes these bytes.
        let bytes = unsafe { std::slice::from_raw_parts(self.pinned as *const u8, self.bytes) };
        bytemuck::cast_slice_mut(&mut self.latest).copy_from_slice(bytes);
        Ok(Some(&self.latest))
    }

    /// The newest copy that `poll` has seen; zeros before the first.
    pub fn latest(&self) -> &[T] {
        &self.latest
    }
}

impl<T> Drop for Readback<T> {
    fn drop(&mut self) {
        // SAFETY: this owns the memory, and freeing waits for a copy that is still on its way.
        unsafe {
            self.device
                .backend_now()
                .free_pinned(self.pinned, self.bytes.max(1))
        };
    }
}
