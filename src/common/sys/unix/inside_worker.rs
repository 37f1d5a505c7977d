//! What a worker does to its own process: its link, its streams, its memory and its end.
//!
//! A worker never outlives its parent, even one that was killed with no time to tidy up.

pub use super::process::Link;

use super::debugger;
use crate::common::sys::{WORKER_ARGUMENT, WORKER_MARK};
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process_group, setrlimit};
use rustix::stdio::{dup2_stdin, dup2_stdout};
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::LazyLock;
use std::time::Duration;

/// A path that a driver can open to write to the worker's standard error.
pub const STANDARD_ERROR_PATH: &str = "/dev/stderr";

const NOWHERE: &str = "/dev/null";

/// Whether this process was started as a worker. The variable alone does not show that, since any
/// process may inherit it.
pub fn is_worker() -> bool {
    if std::env::var_os(WORKER_MARK).is_none() {
        return false;
    }
    let arguments: Vec<_> = std::env::args_os().collect();
    match &arguments[..] {
        // Some C libraries, such as musl, give no arguments before `main`.
        [] => is_debugged() || standard_input_as_socket().is_ok(),
        [_, only] => only == WORKER_ARGUMENT,
        _ => false,
    }
}

fn is_debugged() -> bool {
    static IS_DEBUGGED: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os(debugger::SOCKET).is_some());
    *IS_DEBUGGED
}

/// This fails unless standard input is a connected socket.
fn standard_input_as_socket() -> io::Result<UnixStream> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.peer_addr()?;
    Ok(socket)
}

/// Takes over the link that the parent passed, and ends the process when the parent hangs up.
pub fn link_to_parent() -> io::Result<Link> {
    if let Some(path) = std::env::var_os(debugger::SOCKET) {
        let socket = UnixStream::connect(path)?;
        return link_until_hang_up(socket, || exit_at_once());
    }
    let socket = standard_input_as_socket()?;
    dup2_stdin(File::open(NOWHERE)?)?;
    // Core files would litter the folders of the tests.
    let none = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    let _ = setrlimit(Resource::Core, none);
    // The group is this worker and the tools that its driver started.
    link_until_hang_up(socket, || {
        let _ = kill_process_group(getpid(), Signal::KILL);
    })
}

fn link_until_hang_up(socket: UnixStream, end: fn()) -> io::Result<Link> {
    let watched = socket.try_clone()?;
    std::thread::Builder::new().spawn(move || {
        wait_for_hang_up(&watched);
        end();
    })?;
    Ok(Link(socket))
}

fn wait_for_hang_up(socket: &UnixStream) {
    loop {
        // Some systems report a hang-up only to those who ask for input.
        let mut watched = [PollFd::new(socket, PollFlags::IN)];
        let _ = rustix::event::poll(&mut watched, None);
        if watched[0].revents().contains(PollFlags::HUP) {
            return;
        }
        // The input is a request, which another thread will read.
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// From now on a crash writes its stack to standard error, where the system can give one.
pub fn watch_for_crashes() {
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    if !is_debugged() {
        super::crash_handler::install();
    }
}

/// Ends the process without running the drivers' exit handlers, which can hang.
pub fn exit_at_once() -> ! {
    // A debugger shows the status, and 1 would look like a fault.
    // SAFETY: the call takes no pointer, and does not return.
    unsafe { libc::_exit(i32::from(!is_debugged())) }
}

/// Some drivers leave a kernel's `printf` in the C library's buffer.
pub fn flush_c_streams() {
    // SAFETY: a null stream means all streams.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Runs `action` with standard output discarded.
pub fn without_stdout<T>(action: impl FnOnce() -> T) -> T {
    flush_c_streams();
    let saved = io::stdout().as_fd().try_clone_to_owned();
    let (Ok(saved), Ok(sink)) = (saved, File::create(NOWHERE)) else {
        return action();
    };
    let _ = dup2_stdout(sink);
    let value = action();
    flush_c_streams();
    let _ = dup2_stdout(saved);
    value
}

/// The most memory that this process has held, in bytes.
pub fn peak_memory() -> u64 {
    const UNIT: u64 = if cfg!(target_vendor = "apple") {
        1
    } else {
        1024
    };
    // SAFETY: zeros are a valid `rusage`, and the pointer is to a live one.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    usage.ru_maxrss as u64 * UNIT
}
