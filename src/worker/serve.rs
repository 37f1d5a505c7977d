//! A worker's loop: it answers its parent's requests, one at a time.
//!
//! A worker keeps its context for all files, and its program for all cases that use it. Nothing
//! of one case lasts for the next.

use super::case::CaseRunner;
use super::launch::run::OpenDevice;
use super::opencl::{self, Context};
use super::program::{LoadedTest, ReadyVariant, SourceReader};
use super::score;
use super::values::expression::STACK_BYTES;
use crate::common::model::protocol::{self, BuildReport, Inbox, Message, Phase, Reply, Request};
use crate::common::model::{DeviceFacts, Finding, Point, ProgramChoice, TestSource};
use crate::common::sys::{self, Link};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

const NO_DEVICE: &str = "no device is open";
const NO_PROGRAM: &str = "the worker has no program for this case, which is a bug in kernlit";

/// Answers requests until the parent hangs up.
pub fn serve(link: Link) {
    let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
    if let Ok(thread) = builder.spawn(move || answer_all(&link)) {
        // After a panic the process ends, and the parent reports what it printed.
        let _ = thread.join();
    }
}

fn answer_all(link: &Link) {
    let mut inbox = Inbox::default();
    let mut worker = Worker {
        home: std::env::current_dir().unwrap_or_default(),
        device: None,
        test: None,
        ready: None,
        reader: SourceReader::default(),
    };
    // A message that cannot be sent needs no handling: the parent is gone, and the loop ends.
    let announce = |phase| drop(protocol::send(link, &Message::Entered(phase)));
    while inbox.fill(link) {
        while let Some(Ok(request)) = inbox.take() {
            let reply = worker.answer(request, &announce);
            let reply = reply.unwrap_or_else(Reply::Unable);
            sys::flush_c_streams();
            let peak_memory = sys::peak_memory();
            let _ = protocol::send(link, &Message::Reply { reply, peak_memory });
        }
    }
    // Releasing a context can hang, and the process is about to end.
    std::mem::forget(worker);
}

/// All that a worker remembers.
struct Worker {
    /// The user's working directory. A build leaves it for the test's folder.
    home: PathBuf,
    device: Option<Rc<OpenDevice>>,
    test: Option<LoadedTest>,
    ready: Option<ReadyVariant>,
    reader: SourceReader,
}

impl Worker {
    /// The error says why the request cannot be met.
    fn answer(&mut self, request: Request, announce: &dyn Fn(Phase)) -> Result<Reply, String> {
        match request {
            Request::ListDevices => Ok(list_devices()),
            Request::Open(facts) => self.open(Arc::unwrap_or_clone(facts)),
            Request::Build {
                test,
                program,
                instrumenting,
            } => {
                let mut report = self.build(test, program)?;
                if let (Some(wanted), Some(test), Some(ready)) =
                    (instrumenting, &self.test, &mut self.ready)
                {
                    announce(Phase::Instrumenting);
                    report.finding = ready.instrument(test, &wanted, &mut self.reader).err();
                }
                Ok(Reply::Built(report.into()))
            }
            Request::SweepSizes { case, point } => {
                let sizes = self.case(case, &point, announce)?.sweep_sizes();
                Ok(sizes.map_or_else(cannot_run, Reply::Sizes))
            }
            Request::Survey { case, point } => {
                let space = self.case(case, &point, announce)?.survey();
                Ok(space.map_or_else(cannot_run, Reply::Space))
            }
            Request::RandomInputs { case, point } => {
                let inputs = self.case(case, &point, announce)?.random_inputs();
                Ok(inputs.map_or_else(cannot_run, Reply::RandomInputs))
            }
            Request::Run { case, point } => {
                let outcome = self.case(case, &point, announce)?.run();
                Ok(Reply::Ran(outcome.into()))
            }
            Request::Describe => {
                let (test, ready) = self
                    .test
                    .as_ref()
                    .zip(self.ready.as_ref())
                    .ok_or(NO_PROGRAM)?;
                Ok(Reply::Described(ready.describe(test, &mut self.reader)))
            }
            Request::Score => {
                let device = self.device.as_ref().ok_or(NO_DEVICE)?;
                score::measure(&device.context, &device.facts).map(Reply::Scored)
            }
        }
    }

    fn open(&mut self, facts: DeviceFacts) -> Result<Reply, String> {
        let context = Context::open(&facts).map_err(|error| error.to_string())?;
        self.device = Some(OpenDevice::new(context, facts).into());
        Ok(Reply::Opened)
    }

    fn build(
        &mut self,
        test: Option<Arc<TestSource>>,
        choice: ProgramChoice,
    ) -> Result<BuildReport, String> {
        let device = self.device.as_ref().ok_or(NO_DEVICE)?;
        self.ready = None;
        if let Some(test) = test {
            self.test = LoadedTest::parse(test);
        }
        let test = self.test.as_ref().ok_or(NO_PROGRAM)?;
        let (report, ready) =
            ReadyVariant::build(device, test, choice, &self.home, &mut self.reader);
        self.ready = ready;
        Ok(report)
    }

    fn case<'a>(
        &'a self,
        index: usize,
        point: &'a Point,
        announce: &'a dyn Fn(Phase),
    ) -> Result<CaseRunner<'a>, String> {
        let (Some(device), Some(test), Some(ready)) = (&self.device, &self.test, &self.ready)
        else {
            return Err(NO_PROGRAM.into());
        };
        if ready.choice != point.program {
            return Err(NO_PROGRAM.into());
        }
        let case = ready.variant(test).cases.get(index).ok_or(NO_PROGRAM)?;
        let programs = case.launches.iter().map(|launch| ready.program_of(launch));
        Ok(CaseRunner {
            test,
            device,
            programs: programs.collect::<Option<_>>().ok_or(NO_PROGRAM)?,
            case,
            point,
            announce,
        })
    }
}

fn cannot_run(finding: Finding) -> Reply {
    Reply::Ran(Box::new(finding.into()))
}

fn list_devices() -> Reply {
    let mut inventory = opencl::list_devices();
    inventory.unloaded = sys::driver_libraries();
    inventory
        .unloaded
        .retain(|library| !sys::is_loaded(library));
    Reply::Devices(inventory)
}
