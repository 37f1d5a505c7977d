//! One worker as its parent sees it: the parent asks, waits, and notices a death or a hang.
//!
//! No wait here is without a time limit, and nothing that a worker sends or prints is trusted.

use super::capture::{self, Printed};
use super::stop::{STOP_CHECK, StopFlag};
use super::{Device, crash_site};
use crate::common::model::protocol::{self, Inbox, Message, Phase, Reply, Request};
use crate::common::model::{Inventory, WorkerFailure};
use crate::common::quirks::nvidia;
use crate::common::sys::{Environment, MAX_PIPED_BYTES, Readable, WorkerProcess};
use crate::parent::error::Error;
use log::debug;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

/// How long a driver may take to list its devices, or to open one.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a worker may go on sending past its limit. An answer that is waiting counts, even if
/// the parent itself was held up.
const MAX_OVERDUE: Duration = Duration::from_secs(5);
/// This many reads empty a pipe, unless something is still printing. One of them may be short.
const MAX_DRAINING_READS: usize = MAX_PIPED_BYTES / capture::CHUNK_BYTES + 1;
/// How often in a row a worker may be killed from outside before that counts as a crash.
pub const MAX_OUTSIDE_KILLS: u32 = 10;

/// Why a request got no answer. The worker is of no more use.
#[derive(Debug, thiserror::Error)]
pub enum NoReply {
    #[error(transparent)]
    Worker(#[from] WorkerFailure),
    #[error("the run was stopped")]
    Stopped,
}

impl NoReply {
    /// Whether a person or the system killed the worker, so that another may well succeed.
    pub fn is_from_outside(&self) -> bool {
        match self {
            NoReply::Worker(WorkerFailure::Died {
                is_from_outside, ..
            }) => *is_from_outside,
            _ => false,
        }
    }

    pub fn unable(reason: impl Into<String>) -> Self {
        WorkerFailure::Unable(reason.into()).into()
    }

    /// For a reply that does not fit its request.
    pub(super) fn senseless_reply() -> Self {
        NoReply::unable("the worker's answer makes no sense, so its memory may be damaged")
    }
}

impl From<NoReply> for Error {
    fn from(fault: NoReply) -> Self {
        match fault {
            NoReply::Worker(failure) => Error::no_device(failure),
            NoReply::Stopped => Error::interrupted_at("while a case ran"),
        }
    }
}

/// Dropping the handle ends the worker.
#[derive(derive_more::Display)]
#[display("worker {id}")]
pub struct WorkerHandle {
    process: WorkerProcess,
    /// The process id.
    id: u32,
    /// If so, it has no time limit, and prints to the terminal.
    pub(super) is_debugged: bool,
    environment: Environment,
    inbox: Inbox,
    stop: StopFlag,
    printed: Printed,
    /// The worker's peak memory when it had opened its device, in bytes.
    memory_at_start: Option<u64>,
    peak_memory: u64,
}

/// What came of one wait for the worker.
enum Received {
    Bytes,
    Nothing,
    HangUp,
}

impl WorkerHandle {
    pub(super) fn spawn(environment: &Environment, stop: &StopFlag) -> Result<Self, NoReply> {
        let (name, value) = nvidia::ONE_CONNECTION;
        let mut whole = environment.clone();
        if std::env::var_os(name).is_none() {
            // The last value of a variable counts, and `environment` may have one.
            whole.insert(0, (name.into(), value.into()));
        }
        let process = WorkerProcess::spawn(&whole)
            .map_err(|error| NoReply::unable(format!("cannot start a worker: {error}")))?;
        Ok(WorkerHandle::new(process, environment, stop))
    }

    pub(super) fn new(process: WorkerProcess, environment: &Environment, stop: &StopFlag) -> Self {
        let worker = WorkerHandle {
            id: process.id(),
            is_debugged: false,
            process,
            environment: environment.clone(),
            inbox: Inbox::default(),
            stop: stop.clone(),
            printed: Printed::default(),
            memory_at_start: None,
            peak_memory: 0,
        };
        debug!("{worker}: starts");
        worker
    }

    /// Starts a worker and has it list the devices. It can then open one of them.
    pub fn list(environment: &Environment, stop: &StopFlag) -> Result<(Self, Inventory), NoReply> {
        despite_outside_kills(|| {
            let mut worker = WorkerHandle::spawn(environment, stop)?;
            debug!("{worker}: lists the devices");
            let inventory = worker.ask(&Request::ListDevices, START_TIMEOUT)?;
            Ok((worker, inventory))
        })
    }

    /// A worker with a context on the device. It is `spare`, if that fits and still lives.
    pub fn open(
        device: &Device,
        mut spare: Option<Self>,
        stop: &StopFlag,
    ) -> Result<Self, NoReply> {
        despite_outside_kills(|| {
            let mut worker = match spare.take() {
                Some(spare) if spare.environment == device.environment => spare,
                _ => WorkerHandle::spawn(&device.environment, stop)?,
            };
            debug!("{worker}: opens {}", device.facts.name);
            let (device, has_log) = (device.facts.clone(), log::log_enabled!(log::Level::Debug));
            worker.ask::<()>(&Request::Open { device, has_log }, START_TIMEOUT)?;
            // What a driver prints as it starts belongs to no test.
            worker.take_printed();
            worker.memory_at_start = Some(worker.peak_memory);
            Ok(worker)
        })
    }

    /// From now on, waits end when `stop` is raised.
    pub fn obey(&mut self, stop: &StopFlag) {
        self.stop = stop.clone();
    }

    /// Ends the worker, and does not wait until the system has cleared it away.
    pub fn dismiss(mut self) {
        self.process.end_within(Duration::ZERO);
    }

    /// What the worker has printed since the last call.
    pub fn take_printed(&mut self) -> Printed {
        // A driver may have recovered from a crash.
        self.printed.stderr.take_stack();
        std::mem::take(&mut self.printed)
    }

    /// How far the worker's peak memory has grown since it opened its device, in bytes.
    pub fn memory_growth(&self) -> u64 {
        self.memory_at_start
            .map_or(0, |at_start| self.peak_memory.saturating_sub(at_start))
    }

    /// Sends a request, and waits for its reply for no longer than `limit` in each round.
    pub fn ask<T>(&mut self, request: &Request, limit: Duration) -> Result<T, NoReply>
    where
        T: TryFrom<Reply>,
    {
        let limit = if self.is_debugged {
            Duration::MAX
        } else {
            limit
        };
        let mut start = Instant::now();
        let mut phase = request.first_phase();
        self.send(request, limit)?;
        let mut overdue_since = None;
        loop {
            match self.inbox.take() {
                Some(Ok(Message::Entered(next))) => {
                    if let Phase::NextRound | Phase::Instrumenting = next {
                        (start, overdue_since) = (Instant::now(), None);
                    }
                    phase = next;
                }
                Some(Ok(Message::Log(line))) => debug!("{self}: {line}"),
                Some(Ok(Message::Reply { reply, peak_memory })) => {
                    self.peak_memory = peak_memory;
                    self.drain_pipes();
                    return match reply {
                        Reply::Unable(reason) => Err(NoReply::unable(reason)),
                        reply => T::try_from(reply).map_err(|_| NoReply::senseless_reply()),
                    };
                }
                Some(Err(_)) => return Err(NoReply::senseless_reply()),
                None if self.stop.is_raised() => return Err(NoReply::Stopped),
                None => {
                    let left = limit.saturating_sub(start.elapsed());
                    let received = self.receive(left.clamp(Duration::from_millis(1), STOP_CHECK));
                    let is_too_late = match received {
                        Received::HangUp => return Err(self.death(phase)),
                        _ if !left.is_zero() => false,
                        Received::Nothing => true,
                        Received::Bytes => {
                            overdue_since.get_or_insert_with(Instant::now).elapsed() > MAX_OVERDUE
                        }
                    };
                    if is_too_late {
                        return Err(self.end_for_timeout(limit, phase));
                    }
                }
            }
        }
    }

    /// A request may be larger than the link holds, and a stopped worker reads none of it.
    fn send(&mut self, request: &Request, limit: Duration) -> Result<(), NoReply> {
        let frame = protocol::frame(request).map_err(|error| NoReply::unable(error.to_string()))?;
        let mut unsent = frame.as_slice();
        let mut last_progress = Instant::now();
        while !unsent.is_empty() {
            match self.process.link.write_within(unsent, STOP_CHECK) {
                Ok(length) => (unsent, last_progress) = (&unsent[length..], Instant::now()),
                Err(it) if matches!(it.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                Err(_) => return Err(self.death(request.first_phase())),
            }
            if self.stop.is_raised() {
                return Err(NoReply::Stopped);
            }
            if last_progress.elapsed() > limit {
                return Err(self.end_for_timeout(limit, request.first_phase()));
            }
        }
        Ok(())
    }

    fn end_for_timeout(&mut self, limit: Duration, phase: Phase) -> NoReply {
        debug!("{self}: gave no answer in time while {phase}");
        self.process.end();
        self.drain_pipes();
        WorkerFailure::TimedOut { limit, phase }.into()
    }

    /// The fault of a worker that has hung up.
    fn death(&mut self, phase: Phase) -> NoReply {
        let end = self.process.end();
        debug!("{self}: {end} while {phase}");
        self.drain_pipes();
        let stack = self.printed.stderr.take_stack();
        NoReply::Worker(WorkerFailure::Died {
            site: crash_site::locate(&stack, &self.printed.stderr.text()).into(),
            how: match self.is_debugged {
                true => "ended under the debugger".into(),
                false => end.to_string(),
            },
            is_from_outside: end.is_from_outside(),
            phase,
        })
    }

    fn receive(&mut self, limit: Duration) -> Received {
        let readable = self.process.wait_for_input(limit);
        self.read_pipes(&readable);
        if !readable.link {
            Received::Nothing
        } else if self.inbox.fill(&self.process.link) {
            Received::Bytes
        } else {
            Received::HangUp
        }
    }

    /// Reads once from each pipe that is ready, and says whether anything came.
    fn read_pipes(&mut self, readable: &Readable) -> bool {
        let stdout = readable.stdout && self.printed.stdout.fill(&self.process.stdout);
        let stderr = readable.stderr && self.printed.stderr.fill(&self.process.stderr);
        stdout || stderr
    }

    fn drain_pipes(&mut self) {
        for _ in 0..MAX_DRAINING_READS {
            let readable = self.process.wait_for_input(Duration::ZERO);
            if !self.read_pipes(&readable) {
                break;
            }
        }
    }
}

impl Drop for WorkerHandle {
    fn drop(&mut self) {
        debug!("{self}: ends");
    }
}

/// Calls `start` again while its worker is killed from outside.
fn despite_outside_kills<T>(mut start: impl FnMut() -> Result<T, NoReply>) -> Result<T, NoReply> {
    for _ in 0..MAX_OUTSIDE_KILLS {
        match start() {
            Err(fault) if fault.is_from_outside() => {}
            result => return result,
        }
    }
    start()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::model::{ProgramChoice, TestSource};

    /// Asks a worker that SIGSTOP holds, with a request that is larger than the link.
    fn ask_a_stopped_worker(stop: &StopFlag, limit: Duration) -> NoReply {
        let mut worker = WorkerHandle::spawn(&Vec::new(), stop).unwrap();
        worker.process.pause();
        let test = TestSource::of_text("large.cl", "large.cl".as_ref(), " ".repeat(16 << 20));
        let request = Request::Build {
            test: Some(test.into()),
            program: ProgramChoice::default(),
            instrumenting: Default::default(),
        };
        worker.ask::<Reply>(&request, limit).unwrap_err()
    }

    #[test]
    fn sending_to_a_stopped_worker_ends_at_the_limit() {
        let fault = ask_a_stopped_worker(&StopFlag::default(), Duration::from_millis(100));
        assert!(matches!(
            fault,
            NoReply::Worker(WorkerFailure::TimedOut { .. })
        ));
    }

    #[test]
    fn sending_to_a_stopped_worker_ends_with_the_run() {
        let stop = StopFlag::default();
        stop.raise();
        let fault = ask_a_stopped_worker(&stop, Duration::from_secs(3600));
        assert!(matches!(fault, NoReply::Stopped));
    }
}
