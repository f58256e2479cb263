//! The program, run as a user runs it.

mod backends;
mod control;
mod film;
mod fleet;
mod install;
mod lab;
mod particles;
mod plans;
mod program;
mod studies;
