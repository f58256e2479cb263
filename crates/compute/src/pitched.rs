//! Images and matrices whose rows are aligned, and textures over them.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Pod;
use swarmfloor_kernels::abi::lab_common::Plane;

use super::backend::Handle;
use super::extensions::Extent;
use super::{Buffer, Device};

/// Rows start at multiples of this many items, which suits vector loads and every texture unit.
const ROW_ALIGNMENT: u32 = 64;

/// Rows of `width` items, `pitch` apart. What lies between them means nothing.
pub struct Pitched<T> {
    buffer: Buffer<T>,
    extent: Extent,
}

impl Device {
    /// A zeroed image. `what` names it in the error.
    pub fn pitched<T: Pod>(&self, width: u32, height: u32, what: &str) -> Result<Pitched<T>> {
        let pitch = width.next_multiple_of(ROW_ALIGNMENT);
        Ok(Pitched {
            buffer: self.zeros(pitch as usize * height as usize, what)?,
            extent: Extent {
                width,
                height,
                pitch,
            },
        })
    }
}

impl<T: Pod> Pitched<T> {
    /// All rows, with their padding.
    pub fn buffer(&self) -> &Buffer<T> {
        &self.buffer
    }

    /// The layout, as kernels take it.
    pub fn plane(&self) -> Plane {
        let Extent {
            width,
            height,
            pitch,
        } = self.extent;
        Plane {
            width,
            height,
            pitch,
        }
    }

    /// Items in a row.
    pub fn width(&self) -> u32 {
        self.extent.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.extent.height
    }

    /// Items from the start of one row to the next.
    pub fn pitch(&self) -> u32 {
        self.extent.pitch
    }

    /// Replaces the rows with those of `items`, which has nothing between them.
    pub fn write(&self, items: &[T]) -> Result<()> {
        let (width, pitch) = (self.width() as usize, self.pitch() as usize);
        let rows_at_once = ((4 << 20) / pitch).max(1);
        let mut staged = Vec::new();
        for (part, rows) in items.chunks(rows_at_once * width).enumerate() {
            staged.clear();
            for row in rows.chunks(width) {
                staged.extend_from_slice(row);
                staged.resize(staged.len().next_multiple_of(pitch), T::zeroed());
            }
            self.buffer.write(part * rows_at_once * pitch, &staged)?;
        }
        Ok(())
    }

    /// The rows with nothing between them. Waits for the device.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let (width, pitch) = (self.width() as usize, self.pitch() as usize);
        let mut items = self.buffer.to_vec()?;
        for row in 1..self.height() as usize {
            items.copy_within(row * pitch..row * pitch + width, row * width);
        }
        items.truncate(width * self.height() as usize);
        Ok(items)
    }
}

/// An image as the texture units see it.
pub struct Texture {
    handle: Handle,
    image: Arc<Pitched<f32>>,
}

impl Texture {
    /// Keeps the image alive for as long as the texture is.
    pub fn over(image: Arc<Pitched<f32>>) -> Result<Self> {
        let (device, address) = (image.buffer.device(), image.buffer.address_of(0, 0));
        // SAFETY: the buffer spans the extent, and the texture keeps it alive.
        let handle = unsafe { device.backend()?.create_texture(address, image.extent)? };
        Ok(Self { handle, image })
    }

    /// What `texture_pixel` takes in a kernel.
    pub fn handle(&self) -> u64 {
        self.handle
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        let device = self.image.buffer.device();
        // A failed flush leaves nothing queued, and the failure recurs at the next operation.
        let _ = device.flush();
        // SAFETY: this owns the texture, and no queued launch refers to it.
        unsafe { device.backend_now().destroy_texture(self.handle) };
    }
}
