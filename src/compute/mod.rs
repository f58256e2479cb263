//! Devices, their memory and their kernels. The crate's `unsafe` is here, behind owning types,
//! but for the block that makes the window's GL context.
//!
//! Buffers are borrowed for as long as a launch is being queued, and outlive it on the device.
//! That a kernel stays within its buffers is the kernel's contract, checked by the sanitizers.
#![allow(unsafe_code)]

mod backend;
mod batch;
mod buffer;
mod cpu;
mod cuda;
mod device;
mod extensions;
pub mod heap;
mod hip;
mod host_memory;
pub mod host_room;
mod inspect;
mod interop;
mod launcher;
mod pitched;
mod readback;
mod selection;
mod status;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod timing;
mod trace;

pub use crate::abi::Work;
pub use backend::DeviceInfo;
pub use batch::Shape;
pub use buffer::Buffer;
pub use cuda::libraries;
pub use device::{Device, Footprint};
pub use extensions::{Place, Resources};
pub use host_memory::Pinned;
pub use interop::SharedBuffer;
pub use pitched::{Pitched, Texture};
pub use readback::Readback;
pub use selection::{BackendName, Chosen};
pub use timing::{KernelTimes, KernelTiming, Mark, Series, Timings};
pub use trace::{TraceRange, name_thread};
