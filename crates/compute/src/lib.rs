//! Devices, their memory and their kernels, behind owning types.
//!
//! Buffers are borrowed for as long as a launch is being queued, and outlive it on the device.
//! Nothing checks a kernel's indices, so a launch is `unsafe`: its caller shows that the counts fit
//! the buffers, and the sanitizers test it.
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
mod inspect;
mod interop;
mod launcher;
mod output;
mod pitched;
mod readback;
mod selection;
mod status;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
#[cfg(test)]
mod tests;
mod timing;
mod trace;

pub use backend::DeviceInfo;
pub use batch::Shape;
pub use buffer::Buffer;
pub use cuda::libraries;
pub use device::{Device, Footprint};
pub use extensions::{Place, Resources};
pub use host_memory::Pinned;
pub use interop::SharedBuffer;
pub use output::Output;
pub use pitched::{Pitched, Texture};
pub use readback::Readback;
pub use selection::{BackendName, Chosen};
pub use swarmfloor_kernels::abi::Work;
pub use timing::{KernelTimes, KernelTiming, Mark, Series, Timings};
pub use trace::{TraceRange, name_thread};
