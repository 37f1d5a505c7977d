//! Starts, watches and ends worker processes.

use std::ffi::{OsString, c_int};
use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

/// Set in a process that is to be a worker.
const WORKER_MARK: &str = "KERNLIT_WORKER";

/// A worker is this same executable, turned aside before its `main`. So any program that links
/// kernlit can start workers, and needs neither an installed `kernlit` nor a call of its own.
#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn serve_if_worker() {
        if std::env::var_os(WORKER_MARK).is_some() {
            if let Ok(link) = link_to_parent() {
                crate::worker::serve(link);
            }
            // SAFETY: this ends the process without running the drivers' exit handlers, which can hang.
            unsafe { libc::_exit(1) }
        }
    }
    serve_if_worker
};

pub type Link = UnixStream;

fn link_to_parent() -> io::Result<Link> {
    let link = Link::from(io::stdin().as_fd().try_clone_to_owned()?);
    link.peer_addr()?;
    redirect(&File::open("/dev/null")?, libc::STDIN_FILENO);
    // SAFETY: the pointer is to a live value. Core files would litter the folders of the tests.
    unsafe {
        libc::setrlimit(
            libc::RLIMIT_CORE,
            &libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            },
        )
    };
    let watched = link.try_clone()?;
    std::thread::Builder::new().spawn(move || {
        // Some systems report a hang-up only to those who ask for input, so the wait has a period.
        while poll(
            &mut [request(&watched, libc::POLLIN)],
            Duration::from_secs(3600),
        )[0]
        .revents
            & libc::POLLHUP
            == 0
        {
            std::thread::sleep(Duration::from_millis(100));
        }
        // SAFETY: no memory is involved. The group is this worker and the tools that its driver started.
        unsafe { libc::kill(-libc::getpid(), libc::SIGKILL) };
    })?;
    Ok(link)
}

fn request(source: &impl AsRawFd, events: libc::c_short) -> libc::pollfd {
    libc::pollfd {
        fd: source.as_raw_fd(),
        events,
        revents: 0,
    }
}

fn poll(requests: &mut [libc::pollfd], limit: Duration) -> &[libc::pollfd] {
    // SAFETY: the pointer and the length are those of a live slice.
    unsafe {
        libc::poll(
            requests.as_mut_ptr(),
            requests.len() as _,
            limit.as_millis() as c_int,
        )
    };
    requests
}

fn redirect(to: &impl AsRawFd, stream: c_int) {
    // SAFETY: both descriptors are open, and a standard stream has no owner to surprise.
    unsafe { libc::dup2(to.as_raw_fd(), stream) };
}

/// A worker as its parent sees it. Dropping it ends the worker and all that the worker started.
pub struct WorkerProcess {
    child: Child,
    ending: Option<Ending>,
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
    pub fn spawn(environment: &[(OsString, OsString)]) -> io::Result<Self> {
        std::hint::black_box(&BEFORE_MAIN);
        let (link, far_link) = Link::pair()?;
        let ((stdout, far_stdout), (stderr, far_stderr)) = (io::pipe()?, io::pipe()?);
        // A rebuild may replace the executable during a run, and Linux can still start the old one.
        let named = std::env::current_exe()?;
        let child = Command::new(if named.exists() {
            named
        } else {
            "/proc/self/exe".into()
        })
        .arg("--kernlit-worker")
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
            link,
            stdout,
            stderr,
        })
    }

    pub fn wait_for_input(&self, limit: Duration) -> Readable {
        let mut requests = [self.link.as_fd(), self.stdout.as_fd(), self.stderr.as_fd()]
            .map(|it| request(&it, libc::POLLIN));
        let answers = poll(&mut requests, limit);
        Readable {
            link: answers[0].revents != 0,
            stdout: answers[1].revents != 0,
            stderr: answers[2].revents != 0,
        }
    }

    /// Kills the worker unless it has died, and says how it ended.
    pub fn end(&mut self) -> Ending {
        *self.ending.get_or_insert_with(|| {
            // SAFETY: no memory is involved. The child is not yet reaped, so the id is still its own.
            unsafe { libc::kill(-(self.child.id() as libc::pid_t), libc::SIGKILL) };
            Ending(self.child.wait().unwrap_or_default())
        })
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        self.end();
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ending(ExitStatus);

impl Ending {
    /// Whether the signal is one that people and the system send, and drivers do not raise.
    pub fn is_from_outside(self) -> bool {
        matches!(
            self.0.signal(),
            Some(libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP)
        )
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = match self.0.signal() {
            None => {
                return write!(
                    f,
                    "exited with status {}",
                    self.0.code().unwrap_or_default()
                );
            }
            Some(libc::SIGSEGV) => "SIGSEGV (a bad memory access)",
            Some(libc::SIGBUS) => "SIGBUS (a bad memory access)",
            Some(libc::SIGABRT) => "SIGABRT (an abort)",
            Some(libc::SIGILL) => "SIGILL (an illegal instruction)",
            Some(libc::SIGFPE) => "SIGFPE (an arithmetic fault)",
            Some(libc::SIGTRAP) => "SIGTRAP (a trap)",
            Some(libc::SIGKILL) => "SIGKILL (perhaps for want of memory)",
            Some(libc::SIGTERM) => "SIGTERM",
            Some(other) => return write!(f, "died of signal {other}"),
        };
        write!(f, "died of {name}")
    }
}

/// Some drivers leave a kernel's `printf` in the C library's buffer.
pub fn flush_c_streams() {
    // SAFETY: a null stream means all streams.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Runs `action` with standard output discarded.
pub fn without_stdout<T>(action: impl FnOnce() -> T) -> T {
    flush_c_streams();
    let (Ok(saved), Ok(sink)) = (
        io::stdout().as_fd().try_clone_to_owned(),
        File::create("/dev/null"),
    ) else {
        return action();
    };
    redirect(&sink, libc::STDOUT_FILENO);
    let value = action();
    flush_c_streams();
    redirect(&saved, libc::STDOUT_FILENO);
    value
}

/// The most memory that this process has held, in bytes.
pub fn peak_memory() -> u64 {
    // SAFETY: zeros are a valid `rusage`, and the pointer is to a live one.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    usage.ru_maxrss as u64
        * if cfg!(target_vendor = "apple") {
            1
        } else {
            1024
        }
}

/// Calls `handler` on Ctrl-C, SIGTERM and SIGHUP. Under `nohup`, SIGHUP stays ignored.
pub fn on_termination(handler: impl FnMut() + Send + 'static) -> Result<(), ctrlc::Error> {
    // SAFETY: only the disposition changes, and no handler of ours is involved.
    let ignore_hang_up = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let was_ignored = ignore_hang_up() == libc::SIG_IGN;
    ctrlc::set_handler(handler)?;
    if was_ignored {
        ignore_hang_up();
    }
    Ok(())
}
