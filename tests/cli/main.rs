//! The program, run as a user runs it.

mod control;
mod plans;
