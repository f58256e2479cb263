//! An array in device memory.

use std::marker::PhantomData;

use anyhow::{Context, Result};
use bytemuck::Pod;
use swarmfloor_kernels::abi::common::FillWords;
use swarmfloor_kernels::abi::{Arguments, In, Module, Out};

use super::backend::Backend;
use super::{Device, Output, Shape};

/// An array in device memory, freed when it is dropped.
pub struct Buffer<T> {
    device: Device,
    address: u64,
    len: usize,
    items: PhantomData<T>,
}

impl Device {
    /// Zeroed memory. `what` names it in the error, as in "the agents".
    pub fn zeros<T: Pod>(&self, len: usize, what: &str) -> Result<Buffer<T>> {
        self.allocate_with(len, what, |backend, bytes| backend.allocate(bytes))
    }

    /// `allocate` returns memory that `Backend::free` releases.
    pub(super) fn allocate_with<T: Pod>(
        &self,
        len: usize,
        what: &str,
        allocate: impl FnOnce(&dyn Backend, usize) -> Result<u64>,
    ) -> Result<Buffer<T>> {
        let bytes = allocated_bytes::<T>(len);
        let address = allocate(&*self.backend()?, bytes).with_context(|| {
            format!("cannot allocate {} MiB for {what}", bytes.div_ceil(1 << 20))
        })?;
        self.count_bytes(bytes as i64);
        Ok(Buffer {
            device: self.clone(),
            address,
            len,
            items: PhantomData,
        })
    }

    /// A copy of `items` on the device. `what` names it in the error.
    pub fn upload<T: Pod>(&self, items: &[T], what: &str) -> Result<Buffer<T>> {
        let buffer = self.zeros(items.len(), what)?;
        buffer.write(0, items)?;
        Ok(buffer)
    }
}

/// Never zero, and a whole number of words for `fill`.
fn allocated_bytes<T>(len: usize) -> usize {
    len.saturating_mul(size_of::<T>())
        .clamp(1, isize::MAX as usize)
        .next_multiple_of(4)
}

impl<T: Pod> Buffer<T> {
    /// In items.
    #[expect(clippy::len_without_is_empty, reason = "no caller has an empty one")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The stream that it belongs to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Where it begins on its device, for a library that is handed the memory.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// As an argument that a kernel reads.
    pub fn input(&self) -> In<'_, T> {
        // SAFETY: the result borrows the buffer.
        unsafe { In::at(self.address) }
    }

    /// As an argument that a kernel writes.
    pub fn output(&self) -> Out<'_, T> {
        // SAFETY: the result borrows the buffer.
        unsafe { Out::at(self.address) }
    }

    /// All of it, for a safe function that launches kernels to fill it.
    pub fn lend(&self) -> Output<'_, T> {
        Output {
            device: &self.device,
            items: self.output(),
            len: self.len,
        }
    }

    /// Replaces items from `first` on, in stream order.
    pub fn write(&self, first: usize, items: &[T]) -> Result<()> {
        let address = self.address_of(first, items.len());
        // SAFETY: `address_of` checked the range.
        unsafe {
            self.device
                .backend()?
                .upload(address, bytemuck::cast_slice(items))
        }
    }

    /// Waits for the device.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items = bytemuck::allocation::try_zeroed_vec(self.len)
            .ok()
            .context("the host is out of memory for a copy of the results")?;
        self.read(0, &mut items)?;
        Ok(items)
    }

    /// Waits for the device.
    pub fn read(&self, first: usize, items: &mut [T]) -> Result<()> {
        let address = self.address_of(first, items.len());
        let backend = self.device.backend()?;
        // SAFETY: `address_of` checked the range, and `items` is borrowed until the copy is done.
        unsafe { backend.download(address, items.as_mut_ptr().cast(), size_of_val(items))? };
        backend.synchronize()
    }

    /// Copies all of `source` to the start of this buffer.
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        assert_eq!(self.device.info().backend, source.device.info().backend);
        let to = self.address_of(0, source.len);
        // SAFETY: `address_of` checked that the source's items fit.
        unsafe {
            self.device
                .backend()?
                .copy(source.address, to, source.len * size_of::<T>())
        }
    }

    /// As `Device::set_constant`, from this buffer as the stream leaves it.
    pub fn copy_to_constant(&self, module: &Module, symbol: &str) -> Result<()> {
        let (mut backend, bytes) = (self.device.backend()?, self.len * size_of::<T>());
        match backend.constant(module.name, symbol, bytes)? {
            // SAFETY: `constant` checked the array's size.
            Some(to) => unsafe { backend.copy(self.address, to, bytes) },
            None => Ok(()),
        }
    }

    /// Sets every 32-bit word. It is a kernel, so it does not break up a batch.
    pub fn fill(&self, value: u32) -> Result<()> {
        let count = allocated_bytes::<T>(self.len) as u64 / 4;
        let blocks = count.div_ceil(FillWords::KERNEL.block.into()).try_into()?;
        // SAFETY: the launch ends the borrow before the buffer can go.
        let words = unsafe { Out::at(self.address) };
        // SAFETY: the allocation holds `count` words.
        unsafe {
            self.device.launch_blocks(
                Shape::blocks(blocks, 1),
                FillWords {
                    words,
                    count,
                    value,
                },
            )
        }
    }

    pub(super) fn address_of(&self, first: usize, count: usize) -> u64 {
        assert!(
            first <= self.len && count <= self.len - first,
            "a range runs past its buffer"
        );
        self.address + (first * size_of::<T>()) as u64
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let bytes = allocated_bytes::<T>(self.len);
        // A failed flush leaves nothing queued, and the failure recurs at the next operation.
        let _ = self.device.flush();
        // SAFETY: this buffer owns the memory, and no queued launch refers to it.
        unsafe { self.device.backend_now().free(self.address, bytes) };
        self.device.count_bytes(-(bytes as i64));
    }
}
