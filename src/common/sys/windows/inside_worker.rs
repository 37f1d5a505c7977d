//! What a worker does to its own process: its link, its streams, its memory and its end.
//!
//! It need not watch for its parent's death, since its job ends it then.

use super::checked;
use crate::common::sys::{WORKER_ARGUMENT, WORKER_MARK, muting};
use std::ffi::{CStr, c_void};
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::transmute;
use std::os::windows::io::{AsHandle, FromRawHandle, IntoRawHandle, RawHandle};
use std::ptr::null_mut;
use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Diagnostics::Debug::{
    EXCEPTION_POINTERS, SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
    SetUnhandledExceptionFilter,
};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::ProcessStatus::{GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

/// Only Oclgrind would open it.
pub const STANDARD_ERROR_PATH: &str = "CONOUT$";

const SHARED_C_LIBRARIES: [&CStr; 2] = [c"ucrtbase.dll", c"msvcrt.dll"];

/// The worker's end of the connection to its parent.
pub struct Link {
    requests: File,
    replies: File,
}

impl Read for &Link {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        (&self.requests).read(bytes)
    }
}

impl Write for &Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&self.replies).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether this process was started as a worker. The variable alone does not show that, since any
/// process may inherit it.
pub fn is_worker() -> bool {
    std::env::var_os(WORKER_MARK).is_some() && std::env::args_os().skip(1).eq([WORKER_ARGUMENT])
}

/// Takes over standard input, on which the parent first sends the handle for the replies.
pub fn link_to_parent() -> io::Result<Link> {
    let mut requests = File::from(io::stdin().as_handle().try_clone_to_owned()?);
    let mut number = [0; size_of::<usize>()];
    requests.read_exact(&mut number)?;
    // SAFETY: the parent has made this handle in this process, and nothing else knows of it.
    let replies = unsafe { File::from_raw_handle(usize::from_le_bytes(number) as RawHandle) };
    // SAFETY: the new standard input is open, and is never closed.
    checked(unsafe { SetStdHandle(STD_INPUT_HANDLE, File::open("NUL")?.into_raw_handle()) })?;
    // SAFETY: the call takes no pointer. With it, a crash opens no window that waits for a click.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
    // SAFETY: the function has the signature that is asked for, and lasts as long as the process.
    unsafe { SetUnhandledExceptionFilter(Some(die_of)) };
    Ok(Link { requests, replies })
}

/// Ends the process with the code of its exception, before a debugger is started for it.
unsafe extern "system" fn die_of(exception: *const EXCEPTION_POINTERS) -> i32 {
    // SAFETY: Windows passes a live record, and the handle is that of this very process.
    unsafe {
        let code = (*(*exception).ExceptionRecord).ExceptionCode;
        TerminateProcess(GetCurrentProcess(), code as u32)
    }
}

/// A crash gives no stack here, so only what the driver prints says where it was.
pub fn watch_for_crashes() {}

/// Ends the process without running the drivers' exit handlers, which can hang.
pub fn exit_at_once() -> ! {
    // SAFETY: the handle is that of this very process.
    unsafe { TerminateProcess(GetCurrentProcess(), 1) };
    std::process::abort()
}

/// Some drivers leave a kernel's `printf` in the buffer of their C library, which need not be ours.
pub fn flush_c_streams() {
    type Flush = unsafe extern "C" fn(*mut c_void) -> i32;
    for name in SHARED_C_LIBRARIES {
        // SAFETY: the names end in a NUL, `fflush` has this signature, and null means all streams.
        unsafe {
            let library = GetModuleHandleA(name.as_ptr().cast());
            if !library.is_null()
                && let Some(found) = GetProcAddress(library, c"fflush".as_ptr().cast())
            {
                transmute::<unsafe extern "system" fn() -> isize, Flush>(found)(null_mut());
            }
        }
    }
}

/// Runs `action` with standard output discarded.
pub fn without_stdout<T>(action: impl FnOnce() -> T) -> T {
    let print_mark = || {
        flush_c_streams();
        let mut stdout = io::stdout();
        let _ = stdout.write_all(muting::MARK).and_then(|()| stdout.flush());
    };
    print_mark();
    let value = action();
    print_mark();
    value
}

/// The most memory that this process has held, in bytes.
pub fn peak_memory() -> u64 {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the pointer is to a live value of the size that is stated.
    unsafe { GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) };
    counters.PeakWorkingSetSize as u64
}
