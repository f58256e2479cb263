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
    let container = system
        .cgroup_limits()
        .map(|limits| limits.total_memory.saturating_sub(limits.rss));
    least(system.available_memory(), [container, left_by_ulimit()])
}

/// A system that cannot tell what is available reports 0, which must not refuse everything.
fn least(available: u64, limits: [Option<u64>; 2]) -> u64 {
    let known = Some(available).filter(|&bytes| bytes > 0);
    known
        .into_iter()
        .chain(limits.into_iter().flatten())
        .min()
        .unwrap_or(u64::MAX)
}

#[cfg(not(target_os = "linux"))]
fn left_by_ulimit() -> Option<u64> {
    None
}

/// The bytes of address space that this process has, and those of its data.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn address_space_and_data() -> Option<[u64; 2]> {
    let statm = std::fs::read_to_string("/proc/self/statm").ok()?;
    let pages = |field: usize| statm.split(' ').nth(field)?.parse::<u64>().ok();
    // SAFETY: it only reports.
    let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    Some([pages(0)?, pages(5)?].map(|pages| pages * page_bytes))
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn left_by_ulimit() -> Option<u64> {
    [libc::RLIMIT_AS, libc::RLIMIT_DATA]
        .into_iter()
        .zip(address_space_and_data()?)
        .map(|(resource, used)| {
            let mut limit = libc::rlimit {
                rlim_cur: libc::RLIM_INFINITY,
                rlim_max: libc::RLIM_INFINITY,
            };
            // SAFETY: it only reports, into a struct of its own type.
            unsafe { libc::getrlimit(resource, &raw mut limit) };
            limit.rlim_cur.saturating_sub(used)
        })
        .min()
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_available_memory_means_unknown_but_a_limit_still_holds() {
        assert_eq!(super::least(0, [None, None]), u64::MAX);
        assert_eq!(super::least(0, [Some(7), Some(9)]), 7);
        assert_eq!(super::least(5, [None, Some(9)]), 5);
    }
}
