//! A worker's loop: it answers its parent's requests, one at a time.
//!
//! A worker keeps its context for all files, and its program for all cases that use it. Nothing
//! of one case lasts for the next.

use super::case::CaseRunner;
use super::launch::run::OpenDevice;
use super::opencl::{self, Context, DriverError};
use super::program::{self, LoadedTest, ReadyVariant, SourceReader};
use super::values::expression::STACK_BYTES;
use super::{score, transcribe};
use crate::common::model::protocol::{self, BuildReport, Inbox, Message, Phase, Reply, Request};
use crate::common::model::{
    CaseCounts, Finding, Instrumenting, NotCounted, Point, ProgramChoice, TestSource,
};
use crate::common::sys::{self, Link};
use kernlit_reports::coverage::Coverage;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// Why a request cannot be met.
#[derive(Debug, thiserror::Error)]
enum Unable {
    #[error("no device is open")]
    NoDevice,
    #[error("the worker has no program for this case, which is a bug in kernlit")]
    NoProgram,
    #[error(transparent)]
    Driver(#[from] DriverError),
    #[error(transparent)]
    NoScore(#[from] score::NoScore),
}

/// Sends the debug log to the parent. What a worker prints would count as the driver's.
struct LogToParent(&'static Link);

impl log::Log for LogToParent {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("kernlit")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let _ = protocol::send(self.0, &Message::Log(record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

/// Answers requests until the parent hangs up.
pub fn serve(link: Link) {
    let link: &Link = Box::leak(link.into());
    let _ = log::set_boxed_logger(Box::new(LogToParent(link)));
    let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
    if let Ok(thread) = builder.spawn(move || answer_all(link)) {
        // After a panic the process ends, and the parent reports what it printed.
        let _ = thread.join();
    }
}

fn answer_all(link: &Link) {
    let mut inbox = Inbox::default();
    let mut server = Server {
        home: std::env::current_dir().unwrap_or_default(),
        ..Default::default()
    };
    // A message that cannot be sent needs no handling: the parent is gone, and the loop ends.
    let announce = |phase| drop(protocol::send(link, &Message::Entered(phase)));
    while inbox.fill(link) {
        while let Some(Ok(request)) = inbox.take() {
            sys::watch_for_crashes();
            let reply = server.answer(request, &announce);
            let reply = reply.unwrap_or_else(|unable| Reply::Unable(unable.to_string()));
            sys::flush_c_streams();
            let peak_memory = sys::peak_memory();
            let _ = protocol::send(link, &Message::Reply { reply, peak_memory });
        }
    }
    // Releasing a context can hang, and the process is about to end.
    std::mem::forget(server);
}

/// All that a worker remembers.
#[derive(Default)]
struct Server {
    /// The user's working directory. A build leaves it for the test's folder.
    home: PathBuf,
    device: Option<Rc<OpenDevice>>,
    test: Option<LoadedTest>,
    ready: Option<ReadyVariant>,
    reader: SourceReader,
}

impl Server {
    fn answer(&mut self, request: Request, announce: &dyn Fn(Phase)) -> Result<Reply, Unable> {
        match request {
            Request::ListDevices => Ok(list_devices()),
            Request::Open { device, has_log } => {
                if has_log {
                    log::set_max_level(log::LevelFilter::Debug);
                }
                let context = Context::open(&device)?;
                self.device = Some(OpenDevice::new(context, Arc::unwrap_or_clone(device)).into());
                Ok(Reply::Opened)
            }
            Request::Build {
                test,
                program,
                instrumenting,
            } => {
                let mut report = self.build(test, program)?;
                if let (Some(test), Some(ready)) = (&self.test, &mut self.ready)
                    && instrumenting != Instrumenting::default()
                {
                    log::debug!("instruments the program");
                    announce(Phase::Instrumenting);
                    report.finding = ready
                        .instrument(test, &instrumenting, &mut self.reader)
                        .err();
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
            Request::Transcribe { case, point } => {
                let runner = self.case(case, &point, announce)?;
                let transcript = transcribe::on_device(&runner, &self.home);
                Ok(transcript.map_or_else(cannot_run, Reply::Transcribed))
            }
            Request::TranscribeAlone { test, case, point } => {
                let test = LoadedTest::parse(test).ok_or(Unable::NoProgram)?;
                let transcript = transcribe::alone(&test, case, &point, &self.home);
                Ok(transcript.map_or_else(cannot_run, Reply::Transcribed))
            }
            Request::Run { case, point } => {
                let outcome = self.case(case, &point, announce)?.run();
                Ok(Reply::Ran(outcome.into()))
            }
            Request::Count { case, point } => {
                let counts = self.count(case, &point, announce)?;
                Ok(Reply::Counted(CaseCounts(counts)))
            }
            Request::Inspect { case, point } => {
                let mut reader = std::mem::take(&mut self.reader);
                let runner = self.case(case, &point, announce);
                let found = runner.map(|runner| runner.inspect(&mut reader));
                self.reader = reader;
                Ok(found?.map_or_else(cannot_run, Reply::Inspected))
            }
            Request::Load(test) => {
                (self.ready, self.test) = (None, LoadedTest::parse(test));
                Ok(Reply::Opened)
            }
            Request::Outline(choice) => {
                let device = self.device.as_ref().ok_or(Unable::NoDevice)?;
                let test = self.test.as_ref().ok_or(Unable::NoProgram)?;
                let code = program::outline(device, test, choice, &self.home, &mut self.reader);
                Ok(Reply::Outlined(code))
            }
            Request::Flatten(choice) => {
                let device = self.device.as_ref().ok_or(Unable::NoDevice)?;
                let test = self.test.as_ref().ok_or(Unable::NoProgram)?;
                let all = program::flattened(device, test, choice, &self.home, &mut self.reader);
                Ok(Reply::Flattened(all))
            }
            Request::ListMutants(choice) => {
                let device = self.device.as_ref().ok_or(Unable::NoDevice)?;
                let test = self.test.as_ref().ok_or(Unable::NoProgram)?;
                let lists =
                    program::list_mutants(device, test, choice, &self.home, &mut self.reader);
                Ok(Reply::Mutants(lists))
            }
            Request::Describe | Request::Expand => {
                let (Some(test), Some(ready)) = (&self.test, &self.ready) else {
                    return Err(Unable::NoProgram);
                };
                Ok(match request {
                    Request::Expand => Reply::Expanded(ready.expand(test, &mut self.reader)),
                    _ => Reply::Described(ready.describe(test, &mut self.reader)),
                })
            }
            Request::Binaries => {
                let binaries = self.ready.as_ref().map(ReadyVariant::binaries);
                Ok(Reply::Binaries(binaries.unwrap_or_default()))
            }
            Request::Score => {
                let device = self.device.as_ref().ok_or(Unable::NoDevice)?;
                let measurement = score::measure(&device.context, &device.facts)?;
                Ok(Reply::Scored(measurement))
            }
        }
    }

    fn build(
        &mut self,
        test: Option<Arc<TestSource>>,
        choice: ProgramChoice,
    ) -> Result<BuildReport, Unable> {
        let device = self.device.as_ref().ok_or(Unable::NoDevice)?;
        // Only the passes differ from those of the last build, and some drivers have no cache.
        if let Some(ready) = self.ready.as_mut().filter(|_| test.is_none())
            && ready.choice == choice
        {
            return Ok(ready.without_passes());
        }
        let mut earlier = self.ready.take();
        let keeps_program = (test.as_ref().zip(self.test.as_ref()))
            .is_some_and(|(new, old)| new.keeps_program && new.path == old.source.path);
        earlier.take_if(|earlier| !keeps_program || earlier.choice != choice);
        if let Some(test) = test {
            self.test = LoadedTest::parse(test);
        }
        let test = self.test.as_ref().ok_or(Unable::NoProgram)?;
        let (report, ready) =
            ReadyVariant::build(device, test, choice, earlier, &self.home, &mut self.reader);
        self.ready = ready;
        Ok(report)
    }

    /// Some optimisers get a kernel wrong only once it has counters, so that is tried without them too.
    fn count(
        &mut self,
        case: usize,
        point: &Point,
        announce: &dyn Fn(Phase),
    ) -> Result<Result<Coverage, NotCounted>, Unable> {
        match self.count_with("", case, point, announce)? {
            Err(NotCounted::Differs) => self.count_with(" -cl-opt-disable", case, point, announce),
            counted => Ok(counted),
        }
    }

    fn count_with(
        &mut self,
        options: &'static str,
        case: usize,
        point: &Point,
        announce: &dyn Fn(Phase),
    ) -> Result<Result<Coverage, NotCounted>, Unable> {
        if let (Some(test), Some(ready)) = (&self.test, &mut self.ready) {
            announce(Phase::Instrumenting);
            ready.add_counting(test, &mut self.reader, options);
            announce(Phase::NextRound);
        }
        let runner = self.case(case, point, announce)?;
        let mut programs = Vec::new();
        for program in &runner.programs {
            match program.counting.get(options).ok_or(Unable::NoProgram)? {
                Ok(counting) => programs.push(counting),
                Err(obstacle) => return Ok(Err(NotCounted::Program(obstacle.clone()))),
            }
        }
        Ok(runner.count(&programs))
    }

    fn case<'a>(
        &'a self,
        index: usize,
        point: &'a Point,
        announce: &'a dyn Fn(Phase),
    ) -> Result<CaseRunner<'a>, Unable> {
        let (Some(device), Some(test), Some(ready)) = (&self.device, &self.test, &self.ready)
        else {
            return Err(Unable::NoProgram);
        };
        if ready.choice != point.program {
            return Err(Unable::NoProgram);
        }
        let cases = &ready.variant(test).cases;
        let case = cases.get(index).ok_or(Unable::NoProgram)?;
        let programs = case.launches.iter().map(|launch| ready.program_of(launch));
        Ok(CaseRunner {
            test,
            device,
            programs: programs.collect::<Option<_>>().ok_or(Unable::NoProgram)?,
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
