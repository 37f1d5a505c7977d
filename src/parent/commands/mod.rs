//! What users call: the command line, the library's `Runner`, and the harness for `cargo test`.
//!
//! A command only gathers settings, hands them to a session, and shows or writes what came of it.
//! It decides no verdict.

mod bless;
pub mod cli;
mod harness;
mod record;
pub mod runner;
mod selftest;
mod skeleton;
mod watched;
