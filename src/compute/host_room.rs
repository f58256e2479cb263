//! How much more of the host's memory this process may take.

use anyhow::{Result, ensure};
use sysinfo::{MemoryRefreshKind, System};

use crate::files::MIB;

/// Refuses work that takes about this many bytes, if they are not free.
pub fn ensure(bytes: u64, what: std::fmt::Arguments<'_>) -> Result<()> {
    let free = free_bytes();
    ensure!(
        bytes <= free,
        "{what} take about {} MiB of memory, and {} MiB is free",
        bytes.div_ceil(MIB),
        free / MIB
    );
    Ok(())
}

/// The least that the machine, a container and `ulimit` leave.
pub fn free_bytes() -> u64 {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| {
        limits.total_memory.saturating_sub(limits.rss)
    });
    let ulimit = left_by_ulimit().unwrap_or(u64::MAX);
    system.available_memory().min(container).min(ulimit)
}

#[cfg(not(target_os = "linux"))]
fn left_by_ulimit() -> Option<u64> {
    None
}

#[cfg(target_os = "linux")]
fn left_by_ulimit() -> Option<u64> {
    use procfs::process::{LimitValue, Process};

    let process = Process::myself().ok()?;
    let (limits, status) = (process.limits().ok()?, process.status().ok()?);
    [
        (limits.max_address_space, status.vmsize),
        (limits.max_data_size, status.vmdata),
    ]
    .into_iter()
    .filter_map(|(limit, used_kib)| match limit.soft_limit {
        LimitValue::Value(bytes) => Some(bytes.saturating_sub(used_kib? << 10)),
        LimitValue::Unlimited => None,
    })
    .min()
}
