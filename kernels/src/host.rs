//! The kernels as they were compiled for the host.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::LazyLock;

use crate::abi::Kernel;

/// The threads that one call runs: `HostWork` in `host/host.h`.
#[repr(C)]
pub struct HostWork {
    /// The kernel's argument struct.
    pub arguments: *const u8,
    /// A `HostFiber` for a cooperative kernel, and otherwise null.
    pub fiber: *const c_void,
    /// The launch's blocks across and down.
    pub blocks: [u32; 2],
    /// The first block to run, and the one after the last.
    pub block_range: [u32; 2],
    /// The same for the threads of each block.
    pub thread_range: [u32; 2],
}

/// A kernel's entry point on the host.
pub type HostEntry = unsafe extern "C" fn(&HostWork);

/// Each kernel for the baseline instruction set and for the widest that it was built for.
const BUILDS: &[(&str, [HostEntry; 2])] = include!(concat!(env!("OUT_DIR"), "/host_entries.rs"));

static ENTRIES: LazyLock<HashMap<&str, HostEntry>> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    let wide = std::arch::is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    let wide = false;
    BUILDS
        .iter()
        .map(|(name, builds)| (*name, builds[usize::from(wide)]))
        .collect()
});

/// The build of a kernel for the widest instruction set that this processor has.
pub fn host_entry(kernel: &Kernel) -> HostEntry {
    ENTRIES[kernel.name]
}
