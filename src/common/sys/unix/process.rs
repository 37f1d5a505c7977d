//! The parent's side of a worker process: starting it, waiting for its output, and ending it.
//!
//! Each worker leads a process group of its own, so that ending it also ends the compilers and
//! linkers that its driver started.

use crate::common::sys::{Environment, LONGEST_DEATH, Readable, WORKER_ARGUMENT, WORKER_MARK};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// One end of the connection that carries messages between a worker and its parent.
pub struct Link(pub(super) UnixStream);

impl Link {
    /// Writes as much as there is room for. It is `WouldBlock` if none comes within `limit`.
    pub fn write_within(&self, bytes: &[u8], limit: Duration) -> io::Result<usize> {
        self.0.set_write_timeout(Some(limit))?;
        (&self.0).write(bytes)
    }
}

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
    /// `None` once it is killed, and for a debugger's child.
    child: Option<Child>,
    ending: ProcessEnd,
    pub link: Link,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
    /// It keeps the two pipes open if the worker prints elsewhere.
    _unused_end: Option<PipeWriter>,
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
            child: Some(child),
            ending: ProcessEnd(None),
            link: Link(link),
            stdout,
            stderr,
            _unused_end: None,
        })
    }

    /// A worker that prints to the terminal, and that ends by itself when `link` closes.
    pub(super) fn under_debugger(link: Link) -> io::Result<Self> {
        let (stdout, unused_end) = io::pipe()?;
        Ok(WorkerProcess {
            child: None,
            ending: ProcessEnd(None),
            link,
            stderr: stdout.try_clone()?,
            stdout,
            _unused_end: Some(unused_end),
        })
    }

    /// The process id, or 0 if the worker is no child.
    pub fn id(&self) -> u32 {
        self.child.as_ref().map_or(0, Child::id)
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

    /// Stops the worker as a debugger or a job scheduler would.
    #[cfg(test)]
    pub fn pause(&self) {
        let child = self.child.as_ref().unwrap();
        kill_process_group(Pid::from_child(child), Signal::STOP).unwrap();
    }

    /// Kills the worker unless it has died, and says how it ended.
    pub fn end(&mut self) -> ProcessEnd {
        self.end_within(LONGEST_DEATH)
    }

    /// Like [`Self::end`], but waits no longer than `limit` for the worker to be gone.
    pub fn end_within(&mut self, limit: Duration) -> ProcessEnd {
        if let Some(mut child) = self.child.take() {
            // The child is not yet reaped, so its id cannot have gone to another process.
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            let (sender, ended) = mpsc::channel();
            let _ = thread::Builder::new().spawn(move || sender.send(child.wait()));
            if let Ok(Ok(status)) = ended.recv_timeout(limit) {
                self.ending = ProcessEnd(Some(status));
            }
        }
        self.ending
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.end();
    }
}

pub(super) fn own_executable() -> io::Result<PathBuf> {
    let named = std::env::current_exe()?;
    // A rebuild may replace the executable during a run, and Linux can still start the old one.
    Ok(if named.exists() {
        named
    } else {
        "/proc/self/exe".into()
    })
}

/// How a worker ended. It prints as the end of a sentence, such as "died of SIGSEGV".
/// It has no status if the worker was not gone in time.
#[derive(Clone, Copy, Debug)]
pub struct ProcessEnd(Option<ExitStatus>);

impl ProcessEnd {
    fn signal(self) -> Option<Signal> {
        Signal::from_named_raw(self.0?.signal()?)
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
        let Some(status) = self.0 else {
            return write!(f, "hung up, and is stuck in the driver");
        };
        let Some(number) = status.signal() else {
            let code = status.code().unwrap_or_default();
            return write!(f, "exited with status {code}");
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
