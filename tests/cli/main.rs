//! The program, run as a user runs it.
#![allow(unreachable_pub)]

mod backends;
mod caveats;
mod control;
mod faults;
mod film;
mod fleet;
mod formats;
mod golden;
mod guard;
mod install;
mod lab;
mod league;
mod levels;
mod library;
mod orders;
mod particles;
mod plans;
mod program;
mod released;
mod studies;
