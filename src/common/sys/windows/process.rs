//! The parent's side of a worker process: starting it, waiting for its output, and ending it.
//!
//! Each worker is in a *job* of its own, with the compilers and linkers that its driver starts.
//! Windows ends all of them when the job's last handle closes, so none outlives the parent.

use super::checked;
use super::process_end::ProcessEnd;
use super::streams::{LinkToWorker, PrintedStream, pipe};
use crate::common::sys::{Environment, LONGEST_DEATH, Readable, WORKER_ARGUMENT, WORKER_MARK};
use std::io::{self, PipeWriter, Write};
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::{DUPLICATE_SAME_ACCESS, DuplicateHandle};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, GetCurrentProcess, WaitForSingleObject,
};

/// How often the pipes of what is printed are looked into.
const LOOK_INTERVAL: Duration = Duration::from_millis(5);

/// A worker as its parent sees it. Dropping it ends the worker and all that the worker started.
pub struct WorkerProcess {
    child: Child,
    /// `None` once the worker is killed.
    job: Option<OwnedHandle>,
    pub link: LinkToWorker,
    pub stdout: PrintedStream,
    pub stderr: PrintedStream,
}

impl WorkerProcess {
    /// Starts the running executable again, as a worker. Its requests come on its standard input.
    pub fn spawn(environment: &Environment) -> io::Result<Self> {
        let job = new_job()?;
        let (far_requests, mut requests) = pipe()?;
        let (replies, far_replies) = pipe()?;
        let (stdout, far_stdout) = pipe()?;
        let (stderr, far_stderr) = pipe()?;
        let child = Command::new(std::env::current_exe()?)
            .arg(WORKER_ARGUMENT)
            .env(WORKER_MARK, "1")
            .envs(environment.iter().cloned())
            .stdin(far_requests)
            .stdout(far_stdout)
            .stderr(far_stderr)
            // With a hidden console of its own, it does not get the user's Ctrl-C.
            .creation_flags(CREATE_NO_WINDOW)
            .spawn()?;
        // SAFETY: both handles are open.
        checked(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) })?;
        // The worker waits for this, so it starts nothing before it is in its job.
        requests.write_all(&hand_over(far_replies, &child)?.to_le_bytes())?;
        Ok(WorkerProcess {
            child,
            job: Some(job),
            link: LinkToWorker::new(requests, replies)?,
            stdout: PrintedStream::new(stdout),
            stderr: PrintedStream::new(stderr),
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits until a stream has bytes or the link has closed, but no longer than `limit`.
    pub fn wait_for_input(&self, limit: Duration) -> Readable {
        let start = Instant::now();
        loop {
            let (stdout, stderr) = (self.stdout.has_bytes(), self.stderr.has_bytes());
            let wait = match stdout || stderr {
                true => Duration::ZERO,
                false => limit.saturating_sub(start.elapsed()).min(LOOK_INTERVAL),
            };
            let link = self.link.wait(wait);
            if link || wait.is_zero() {
                return Readable {
                    link,
                    stdout,
                    stderr,
                };
            }
        }
    }

    /// Stops the worker as a debugger would.
    #[cfg(test)]
    pub fn pause(&self) {
        use windows_sys::Win32::System::Diagnostics::Debug::DebugActiveProcess;
        // SAFETY: the call takes no pointer. The worker waits for a debugger that never answers.
        checked(unsafe { DebugActiveProcess(self.child.id()) }).unwrap();
    }

    /// Kills the worker unless it has died, and says how it ended.
    pub fn end(&mut self) -> ProcessEnd {
        self.end_within(LONGEST_DEATH)
    }

    /// Like [`Self::end`], but waits no longer than `limit` for the worker to be gone.
    pub fn end_within(&mut self, limit: Duration) -> ProcessEnd {
        if let Some(job) = self.job.take() {
            drop(job);
            // SAFETY: the handle is open.
            unsafe { WaitForSingleObject(self.child.as_raw_handle(), limit.as_millis() as u32) };
        }
        ProcessEnd(self.child.try_wait().ok().flatten())
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.end();
    }
}

fn new_job() -> io::Result<OwnedHandle> {
    // SAFETY: both pointers may be null, and the handle that comes back has no other owner.
    let created = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
    let job = OwnedHandle::try_from(created).map_err(|_| io::Error::last_os_error())?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    let (kind, size) = (
        JobObjectExtendedLimitInformation,
        size_of_val(&limits) as u32,
    );
    // SAFETY: the pointer is to a live value of the kind and the size that are stated.
    checked(unsafe {
        SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size)
    })?;
    Ok(job)
}

/// Moves `pipe` into the child, and gives its number there. An inheritable handle would reach any
/// other process that starts at that moment too, which would then keep the pipe open.
fn hand_over(pipe: PipeWriter, child: &Child) -> io::Result<usize> {
    let mut in_child = null_mut();
    // SAFETY: all three handles are open, and the pointer is to a live value.
    checked(unsafe {
        let (from, to) = (GetCurrentProcess(), child.as_raw_handle());
        let (handle, access) = (pipe.as_raw_handle(), DUPLICATE_SAME_ACCESS);
        DuplicateHandle(from, handle, to, &mut in_child, 0, 0, access)
    })?;
    Ok(in_child as usize)
}
