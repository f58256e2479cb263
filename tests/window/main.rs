//! The real window, on an X server of its own. These need `Xvfb` and `xdotool`.
#![cfg(target_os = "linux")]
#![allow(unreachable_pub)]

mod control;
mod desktop;
mod drawing;
mod driving;
mod editing;
mod failing;
mod lab;
mod levels;
mod monkey;
mod sight;
mod studies;
#[cfg(target_os = "linux")]
mod wayland;
