//! Runs the application with the recorder in it.
//!
//! It has the user's own standard streams, and differs only in a few variables.

use crate::common::sys;
use crate::parent::client::StopFlag;
use crate::parent::error::Error;
use kernlit_recorder::spool;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, io};

/// It is empty if it could not be built for this system.
const RECORDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.so"));

/// With these, libraries build from source in place of their caches of binaries.
const WITHOUT_CACHES: [(&str, &str); 2] = [
    ("OPENCV_OPENCL_CACHE_ENABLE", "0"),
    ("PYOPENCL_NO_CACHE", "1"),
];

const CHECK: Duration = Duration::from_millis(5);
/// Ctrl-C reaches the application too, and it gets this long to end by itself.
const BEFORE_ASKING: Duration = Duration::from_secs(2);
const BEFORE_KILLING: Duration = Duration::from_secs(10);

/// `command` is not empty, and `spool_folder` is absolute.
pub fn run(
    command: &[OsString],
    spool_folder: &Path,
    stop: &StopFlag,
) -> Result<ExitStatus, Error> {
    if RECORDER.is_empty() {
        return Err(Error::usage(
            "this kernlit has no recorder; the warnings of its build say why",
        ));
    }
    let unwritable = |error| Error::cannot("write to", &env::temp_dir(), error);
    let folder = tempfile::Builder::new()
        .prefix("kernlit-")
        .tempdir()
        .map_err(unwritable)?;
    let library = folder.path().join("libkernlit-recorder.so");
    std::fs::write(&library, RECORDER).map_err(unwritable)?;

    let unset = WITHOUT_CACHES
        .into_iter()
        .filter(|(name, _)| env::var_os(name).is_none());
    let started = Command::new(&command[0])
        .args(&command[1..])
        .envs(sys::with_recorder(&library))
        .envs(unset)
        .env(spool::VARIABLE, spool_folder)
        .spawn();
    let ended = started.and_then(|mut child| wait(&mut child, stop));
    ended.map_err(|error| Error::cannot("run", command[0].as_ref(), error))
}

fn wait(child: &mut Child, stop: &StopFlag) -> io::Result<ExitStatus> {
    let (mut last_calm, mut has_asked) = (Instant::now(), false);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if !stop.is_raised() {
            last_calm = Instant::now();
        } else if last_calm.elapsed() > BEFORE_KILLING {
            child.kill()?;
        } else if last_calm.elapsed() > BEFORE_ASKING && !has_asked {
            sys::ask_to_end(child);
            has_asked = true;
        }
        std::thread::sleep(CHECK);
    }
}
