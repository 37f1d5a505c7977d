//! Windows has no way yet to run a worker under a debugger.

use super::process::WorkerProcess;
use crate::common::sys::Environment;
use std::io;

/// There is never one.
pub enum Debugger {}

impl Debugger {
    pub fn start(_: &str, _: &[String], _: &Environment) -> io::Result<Self> {
        Err(io::Error::other("--debugger does not work on Windows"))
    }

    pub fn next_worker(&mut self) -> io::Result<Option<WorkerProcess>> {
        match *self {}
    }
}
