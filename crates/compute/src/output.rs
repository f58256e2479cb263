//! Device memory that is lent to be written, with what is needed to check that a launch fits.

use swarmfloor_kernels::abi::Out;

use super::Device;

/// A buffer or a mapped GL buffer, as a safe function can take it.
#[derive(Clone, Copy)]
pub struct Output<'a, T> {
    pub(super) device: &'a Device,
    pub(super) items: Out<'a, T>,
    pub(super) len: usize,
}

impl<'a, T> Output<'a, T> {
    /// The argument for a launch on `device` that writes `count` items.
    ///
    /// # Panics
    /// If there are fewer, or they belong to another stream.
    pub fn holding(self, device: &Device, count: usize) -> Out<'a, T> {
        assert!(count <= self.len, "a launch would run past its buffer");
        assert!(
            self.device.is_same_stream(device),
            "a buffer belongs to another stream"
        );
        self.items
    }
}
