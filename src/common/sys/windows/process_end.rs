//! Says in words how a worker ended. On Windows the exit code of a crash is that of its exception.

use std::fmt;
use std::process::ExitStatus;
use windows_sys::Win32::Foundation::{
    STATUS_ACCESS_VIOLATION, STATUS_BREAKPOINT, STATUS_CONTROL_C_EXIT, STATUS_HEAP_CORRUPTION,
    STATUS_ILLEGAL_INSTRUCTION, STATUS_INTEGER_DIVIDE_BY_ZERO, STATUS_STACK_BUFFER_OVERRUN,
    STATUS_STACK_OVERFLOW,
};

/// How a worker ended. It prints as the end of a sentence, such as "died of an access violation".
/// It has no status if the worker was not gone in time.
#[derive(Clone, Copy, Debug)]
pub struct ProcessEnd(pub(super) Option<ExitStatus>);

impl ProcessEnd {
    fn code(self) -> Option<i32> {
        self.0?.code()
    }

    /// Whether its console was closed. A kill leaves any code that the killer chooses, so it cannot
    /// be told from a driver that exits.
    pub fn is_from_outside(self) -> bool {
        self.code() == Some(STATUS_CONTROL_C_EXIT)
    }
}

impl fmt::Display for ProcessEnd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cause = match self.code() {
            None => return write!(f, "hung up, and is stuck in the driver"),
            Some(STATUS_ACCESS_VIOLATION) => "an access violation (a bad memory access)",
            Some(STATUS_STACK_OVERFLOW) => "a stack overflow",
            Some(STATUS_HEAP_CORRUPTION) => "a damaged heap",
            Some(STATUS_ILLEGAL_INSTRUCTION) => "an illegal instruction",
            Some(STATUS_INTEGER_DIVIDE_BY_ZERO) => "a division by zero",
            Some(STATUS_BREAKPOINT) => "a trap",
            // The C library's `abort` gives this code too.
            Some(STATUS_STACK_BUFFER_OVERRUN) => "an abort",
            Some(code @ ..0) => return write!(f, "died of the exception {code:#X}"),
            Some(code) => return write!(f, "exited with status {code}"),
        };
        write!(f, "died of {cause}")
    }
}
