//! The parent's side of one worker: asks, waits, and notices a death or a hang.

use super::Printed;
use crate::common::model::Inventory;
use crate::common::model::protocol::{self, Inbox, Message, Reply, Request};
use crate::common::sys::{Ending, Environment, WorkerProcess};
use crate::parent::session::Device;
use crate::worker::execute::Step;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, io};

/// How long a driver may take to list its devices, or to open one.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// How often a waiting parent looks at the stop flag.
const PATIENCE: Duration = Duration::from_millis(25);
/// How often in a row a worker may be killed from outside before that counts as a crash.
pub const MAX_OUTSIDE_KILLS: u32 = 10;

/// Asks everything that waits for a worker to give up.
#[derive(Clone, Debug, Default)]
pub struct StopFlag {
    own: Arc<AtomicBool>,
    outer: Option<Arc<StopFlag>>,
}

impl StopFlag {
    /// A flag that is also raised whenever this one is.
    pub fn inner(&self) -> Self {
        StopFlag {
            own: Arc::default(),
            outer: Some(self.clone().into()),
        }
    }

    pub fn raise(&self) {
        self.own.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.own.load(Ordering::Relaxed)
            || self.outer.as_ref().is_some_and(|outer| outer.is_raised())
    }
}

#[derive(Clone, Debug)]
pub enum Phase {
    Listing,
    Opening,
    Building,
    Scoring,
    Case(Step),
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Phase::Listing => "listing devices",
            Phase::Opening => "opening the device",
            Phase::Building => "building the program",
            Phase::Scoring => "running the workload",
            Phase::Case(Step::Preparing) => "preparing the arguments",
            Phase::Case(Step::Comparing) => "comparing the outputs",
            Phase::Case(Step::Running { kernel }) => {
                return write!(f, "running the kernel `{kernel}`");
            }
        })
    }
}

/// Why a request got no answer. The worker is of no more use.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the worker {ending} while {phase}")]
    Died { ending: Ending, phase: Phase },
    #[error("no answer in {} while {phase}", humantime::format_duration(*limit))]
    TimedOut { limit: Duration, phase: Phase },
    #[error("cannot start a worker: {0}")]
    NotStarted(#[from] io::Error),
    #[error("{0}")]
    Unable(String),
    #[error("the run was stopped")]
    Stopped,
}

impl Fault {
    pub fn is_from_outside(&self) -> bool {
        matches!(self, Fault::Died { ending, .. } if ending.is_from_outside())
    }

    pub fn out_of_turn() -> Self {
        Fault::Unable("the worker's answer makes no sense, so its memory may be damaged".into())
    }
}

pub struct Worker {
    process: WorkerProcess,
    environment: Environment,
    inbox: Inbox,
    stop: StopFlag,
    printed: Printed,
    first_memory: Option<u64>,
    last_memory: u64,
}

impl Worker {
    fn spawn(environment: &Environment, stop: &StopFlag) -> io::Result<Self> {
        let process = WorkerProcess::spawn(environment)?;
        Ok(Worker {
            process,
            environment: environment.clone(),
            inbox: Inbox::default(),
            stop: stop.clone(),
            printed: Printed::default(),
            first_memory: None,
            last_memory: 0,
        })
    }

    /// Starts a worker and has it list the devices. It can then open one of them.
    pub fn list(environment: &Environment, stop: &StopFlag) -> Result<(Self, Inventory), Fault> {
        despite_outside_kills(|| {
            let mut worker = Worker::spawn(environment, stop)?;
            match worker.ask(&Request::ListDevices, START_TIMEOUT)? {
                Reply::Devices(inventory) => Ok((worker, inventory)),
                _ => Err(Fault::out_of_turn()),
            }
        })
    }

    /// A worker with a context on `device`. It is `spare`, if that is given and still lives.
    pub fn open(
        device: &Device,
        mut spare: Option<Worker>,
        stop: &StopFlag,
    ) -> Result<Self, Fault> {
        despite_outside_kills(|| {
            let fitting = spare
                .take()
                .filter(|spare| spare.environment == device.environment);
            let mut worker =
                fitting.map_or_else(|| Worker::spawn(&device.environment, stop), Ok)?;
            worker.ask(&Request::Open(device.facts.clone()), START_TIMEOUT)?;
            worker.take_printed();
            worker.first_memory = Some(worker.last_memory);
            Ok(worker)
        })
    }

    pub fn obeying(self, stop: &StopFlag) -> Self {
        Worker {
            stop: stop.clone(),
            ..self
        }
    }

    /// What the worker has printed since the last call.
    pub fn take_printed(&mut self) -> Printed {
        std::mem::take(&mut self.printed)
    }

    /// How far the worker's peak memory has grown since it opened its device, in bytes.
    pub fn memory_growth(&self) -> u64 {
        self.first_memory
            .map_or(0, |first| self.last_memory.saturating_sub(first))
    }

    pub fn ask(&mut self, request: &Request, limit: Duration) -> Result<Reply, Fault> {
        let start = Instant::now();
        let mut phase = match request {
            Request::ListDevices => Phase::Listing,
            Request::Open(_) => Phase::Opening,
            Request::Build { .. } | Request::Describe => Phase::Building,
            Request::SweepSizes { .. } | Request::Run { .. } => Phase::Case(Step::Preparing),
            Request::Score => Phase::Scoring,
        };
        let mut is_alive = protocol::send(&self.process.link, request).is_ok();
        while is_alive {
            match self.inbox.take() {
                Some(Ok(Message::Step(step))) => phase = Phase::Case(step),
                Some(Ok(Message::Reply { reply, peak_memory })) => {
                    self.last_memory = peak_memory;
                    self.drain_pipes();
                    return if let Reply::Unable(why) = reply {
                        Err(Fault::Unable(why))
                    } else {
                        Ok(reply)
                    };
                }
                Some(Err(_)) => return Err(Fault::out_of_turn()),
                None if self.stop.is_raised() => return Err(Fault::Stopped),
                None => {
                    let left = limit.saturating_sub(start.elapsed());
                    match self.receive(left.clamp(Duration::from_millis(1), PATIENCE)) {
                        Received::HangUp => is_alive = false,
                        // An answer that is waiting counts, though the parent itself was held up.
                        Received::NoMessage if left.is_zero() => {
                            self.process.end();
                            self.drain_pipes();
                            return Err(Fault::TimedOut { limit, phase });
                        }
                        _ => {}
                    }
                }
            }
        }
        let ending = self.process.end();
        self.drain_pipes();
        Err(Fault::Died { ending, phase })
    }

    fn receive(&mut self, patience: Duration) -> Received {
        let readable = self.process.wait_for_input(patience);
        self.read_pipes(readable.stdout, readable.stderr);
        match readable.link {
            false => Received::NoMessage,
            true if self.inbox.fill(&self.process.link) => Received::Bytes,
            true => Received::HangUp,
        }
    }

    fn read_pipes(&mut self, stdout: bool, stderr: bool) -> bool {
        (stdout && self.printed.stdout.fill(&self.process.stdout))
            | (stderr && self.printed.stderr.fill(&self.process.stderr))
    }

    /// A pipe holds little, so a few reads empty it unless something is still printing.
    fn drain_pipes(&mut self) {
        for _ in 0..32 {
            let readable = self.process.wait_for_input(Duration::ZERO);
            if !self.read_pipes(readable.stdout, readable.stderr) {
                break;
            }
        }
    }
}

enum Received {
    Bytes,
    NoMessage,
    HangUp,
}

fn despite_outside_kills<T>(mut start: impl FnMut() -> Result<T, Fault>) -> Result<T, Fault> {
    for _ in 0..MAX_OUTSIDE_KILLS {
        match start() {
            Err(fault) if fault.is_from_outside() => {}
            result => return result,
        }
    }
    start()
}
