//! Memory that the host can reach too: pinned, and unified.

use std::marker::PhantomData;

use anyhow::Result;
use bytemuck::Pod;

use super::{Buffer, Device, Place};

/// Host memory that a stream copies to and from without making the host wait.
pub struct Pinned<T> {
    device: Device,
    address: u64,
    len: usize,
    items: PhantomData<T>,
}

impl Device {
    /// A copy of `items` in page-locked host memory.
    pub fn pinned<T: Pod>(&self, items: &[T]) -> Result<Pinned<T>> {
        let address = self
            .backend_now()
            .allocate_pinned(size_of_val(items).max(1))?;
        // SAFETY: the memory is new, aligned for any record, and as large as `items`.
        unsafe { std::ptr::copy_nonoverlapping(items.as_ptr(), address as *mut T, items.len()) };
        Ok(Pinned {
            device: self.clone(),
            address,
            len: items.len(),
            items: PhantomData,
        })
    }

    /// Zeroed memory whose pages move to whichever side touches them.
    pub fn unified<T: Pod>(&self, len: usize, what: &str) -> Result<Buffer<T>> {
        self.allocate_with(len, what, |backend, bytes| backend.allocate_unified(bytes))
    }
}

impl<T: Pod> Buffer<T> {
    /// Queues the move of a `unified` buffer's pages.
    pub fn prefetch(&self, to: Place) -> Result<()> {
        let (address, bytes) = (self.address_of(0, 0), self.len() * size_of::<T>());
        // SAFETY: the range is this buffer's.
        unsafe { self.device().backend()?.prefetch(address, bytes, to) }
    }
}

impl<T: Pod> Pinned<T> {
    /// Waits for the copies that are queued.
    pub fn items(&mut self) -> Result<&[T]> {
        self.device.synchronize()?;
        // SAFETY: the stream has finished, and queueing another copy needs `self`.
        Ok(unsafe { std::slice::from_raw_parts(self.address as *const T, self.len) })
    }

    /// Queues a copy of all of this to the start of `buffer`.
    pub fn upload_to(&self, buffer: &Buffer<T>) -> Result<()> {
        let address = self.counterpart(buffer);
        // SAFETY: both ranges hold `len` items. Only this stream writes the pinned memory, and
        // freeing it waits for the stream.
        unsafe {
            let bytes = std::slice::from_raw_parts(self.address as *const u8, self.bytes());
            self.device.backend()?.upload(address, bytes)
        }
    }

    /// Queues a copy of the start of `buffer` to all of this.
    pub fn download_from(&mut self, buffer: &Buffer<T>) -> Result<()> {
        let address = self.counterpart(buffer);
        // SAFETY: both ranges hold `len` items, and reading or freeing waits for the stream.
        unsafe {
            self.device
                .backend()?
                .download(address, self.address as *mut u8, self.bytes())
        }
    }

    fn counterpart(&self, buffer: &Buffer<T>) -> u64 {
        assert!(self.device.is_same_stream(buffer.device()));
        buffer.address_of(0, self.len)
    }
}

impl<T> Pinned<T> {
    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        // SAFETY: this owns the memory, and freeing waits for a copy that is still on its way.
        unsafe {
            self.device
                .backend_now()
                .free_pinned(self.address, self.bytes().max(1))
        };
    }
}
