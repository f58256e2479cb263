//! The host's heap, in a process that builds scene after scene.

/// Has large blocks go back to the system when they are freed. Left to itself, glibc raises its
/// threshold for that to 32 MiB, and each thread's arena keeps what its largest scene took.
pub fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set thresholds, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}
