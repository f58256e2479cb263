//! The program, run as a user runs it.

mod control;
mod particles;
mod plans;
mod program;
