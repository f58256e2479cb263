//! The kernel lab: ladders of variants, checked and timed beside NVIDIA's libraries.
#![allow(unsafe_code, reason = "it launches kernels")]

pub mod analysis;
pub mod blur;
mod cases;
pub mod ceilings;
mod check;
pub mod grey_image;
pub mod ladder;
pub mod preview;
pub mod stopwatch;
pub mod support;
#[cfg(test)]
mod tests;

pub use cases::CASES;

/// Threads for slow work. On the CPU back end the window's kernels would otherwise queue behind it.
pub fn own_threads(name: &'static str) -> anyhow::Result<rayon::ThreadPool> {
    let threads =
        rayon::ThreadPoolBuilder::new().thread_name(move |index| format!("{name} {index}"));
    Ok(threads.build()?)
}
