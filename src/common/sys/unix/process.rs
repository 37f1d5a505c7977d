//! The parent's side of a worker process: starting it, waiting for its output, and ending it.
//!
//! Each worker leads a process group of its own, so that ending it also ends the compilers and
//! linkers that its driver started.

use crate::common::sys::Environment;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

/// The variable that tells a process to be a worker.
pub(super) const WORKER_MARK: &str = "KERNLIT_WORKER";
/// The only argument of a worker.
pub(super) const WORKER_ARGUMENT: &str = "--kernlit-worker";

/// One end of the connection that carries messages between a worker and its parent.
pub struct Link(pub(super) UnixStream);

impl Read for &Link {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(bytes)
    }
}

impl Write for &Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        (&self.0).flush()
    }
}

/// A worker as its parent sees it. Dropping it ends the worker and all that the worker started.
pub struct WorkerProcess {
    child: Child,
    ending: Option<ProcessEnd>,
    pub link: Link,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
}

/// Which of a worker's streams can be read without waiting.
pub struct Readable {
    pub link: bool,
    pub stdout: bool,
    pub stderr: bool,
}

impl WorkerProcess {
    /// Starts the running executable again, as a worker. The link is its standard input.
    pub fn spawn(environment: &Environment) -> io::Result<Self> {
        let (link, far_link) = UnixStream::pair()?;
        let (stdout, far_stdout) = io::pipe()?;
        let (stderr, far_stderr) = io::pipe()?;
        let child = Command::new(own_executable()?)
            .arg(WORKER_ARGUMENT)
            .env(WORKER_MARK, "1")
            .envs(environment.iter().cloned())
            .stdin(OwnedFd::from(far_link))
            .stdout(far_stdout)
            .stderr(far_stderr)
            .process_group(0)
            .spawn()?;
        Ok(WorkerProcess {
            child,
            ending: None,
            link: Link(link),
            stdout,
            stderr,
        })
    }

    /// Waits until a stream has bytes or has closed, but no longer than `limit`.
    pub fn wait_for_input(&self, limit: Duration) -> Readable {
        let mut streams = [
            PollFd::new(&self.link.0, PollFlags::IN),
            PollFd::new(&self.stdout, PollFlags::IN),
            PollFd::new(&self.stderr, PollFlags::IN),
        ];
        // A wait that a signal cuts short finds nothing to read, and the caller waits again.
        let _ = rustix::event::poll(&mut streams, Timespec::try_from(limit).ok().as_ref());
        let [link, stdout, stderr] = streams.map(|stream| !stream.revents().is_empty());
        Readable {
            link,
            stdout,
            stderr,
        }
    }

    /// Kills the worker unless it has died, and says how it ended.
    pub fn end(&mut self) -> ProcessEnd {
        *self.ending.get_or_insert_with(|| {
            // The child is not yet reaped, so its id cannot have gone to another process.
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            ProcessEnd(self.child.wait().unwrap_or_default())
        })
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.end();
    }
}

fn own_executable() -> io::Result<PathBuf> {
    let named = std::env::current_exe()?;
    // A rebuild may replace the executable during a run, and Linux can still start the old one.
    Ok(if named.exists() {
        named
    } else {
        "/proc/self/exe".into()
    })
}

/// How a worker ended. It prints as the end of a sentence, such as "died of SIGSEGV".
#[derive(Clone, Copy, Debug)]
pub struct ProcessEnd(ExitStatus);

impl ProcessEnd {
    fn signal(self) -> Option<Signal> {
        Signal::from_named_raw(self.0.signal()?)
    }

    /// Whether the signal is one that people and the system send, and drivers do not raise.
    pub fn is_from_outside(self) -> bool {
        matches!(
            self.signal(),
            Some(Signal::KILL | Signal::TERM | Signal::INT | Signal::HUP)
        )
    }
}

impl std::fmt::Display for ProcessEnd {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Some(number) = self.0.signal() else {
            let status = self.0.code().unwrap_or_default();
            return write!(f, "exited with status {status}");
        };
        let name = match self.signal() {
            Some(Signal::SEGV) => "SIGSEGV (a bad memory access)",
            Some(Signal::BUS) => "SIGBUS (a bad memory access)",
            Some(Signal::ABORT) => "SIGABRT (an abort)",
            Some(Signal::ILL) => "SIGILL (an illegal instruction)",
            Some(Signal::FPE) => "SIGFPE (an arithmetic fault)",
            Some(Signal::TRAP) => "SIGTRAP (a trap)",
            Some(Signal::KILL) => "SIGKILL (perhaps for want of memory)",
            Some(Signal::TERM) => "SIGTERM",
            _ => return write!(f, "died of signal {number}"),
        };
        write!(f, "died of {name}")
    }
}
