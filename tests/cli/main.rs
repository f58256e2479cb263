//! The program, run as a user runs it.

mod backends;
mod control;
mod faults;
mod film;
mod fleet;
mod formats;
mod install;
mod lab;
mod layers;
mod particles;
mod plans;
mod program;
mod studies;
