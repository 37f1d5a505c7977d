//! Runs workers under a debugger, which has the terminal.
//!
//! The debugger starts each worker itself, whenever the user tells it to. So the worker has no link
//! to inherit, and connects to a socket of its parent's.

use super::process::{Link, WorkerProcess, own_executable};
use crate::common::sys::{Environment, WORKER_ARGUMENT, WORKER_MARK};
use std::io;
use std::os::unix::net::UnixListener;
use std::process::{Child, Command};
use std::time::Duration;
use tempfile::TempDir;

/// The variable that gives a worker the socket's path.
pub(super) const SOCKET: &str = "KERNLIT_DEBUGGER_SOCKET";

const LOOK_INTERVAL: Duration = Duration::from_millis(20);

pub struct Debugger {
    child: Child,
    listener: UnixListener,
    /// It holds the socket.
    _folder: TempDir,
}

impl Debugger {
    /// Runs `program` with `arguments`, and with the worker's command line after those. From then
    /// on, Ctrl-C is left to the debugger.
    pub fn start(
        program: &str,
        arguments: &[String],
        environment: &Environment,
    ) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        let only_for_user = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = (builder.prefix("kernlit-").permissions(only_for_user)).tempdir()?;
        let socket = folder.path().join("link");
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        let child = Command::new(program)
            .args(arguments)
            .arg(own_executable()?)
            .arg(WORKER_ARGUMENT)
            .envs(environment.iter().cloned())
            .env(WORKER_MARK, "1")
            .env(SOCKET, socket)
            .spawn()?;
        // A handler, unlike SIG_IGN, is not inherited by any later worker.
        extern "C" fn do_nothing(_: libc::c_int) {}
        // SAFETY: the handler has the right form, and touches nothing.
        unsafe { libc::signal(libc::SIGINT, do_nothing as *const () as usize) };
        Ok(Debugger {
            child,
            listener,
            _folder: folder,
        })
    }

    /// Waits until the debugger starts a worker. It is `None` once the debugger has ended.
    pub fn next_worker(&mut self) -> io::Result<Option<WorkerProcess>> {
        while self.child.try_wait()?.is_none() {
            match self.listener.accept() {
                Ok((socket, _)) => {
                    // Some systems pass the listener's mode on.
                    socket.set_nonblocking(false)?;
                    return WorkerProcess::under_debugger(Link(socket)).map(Some);
                }
                Err(it) if it.kind() == io::ErrorKind::WouldBlock => {
                    std::thread::sleep(LOOK_INTERVAL)
                }
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }
}
