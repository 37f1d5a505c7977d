//! Replays the programs of a recording, and makes a *draft* of each one's test.
//!
//! Drafts and their files lie within the spool, so nothing here changes the user's folder. No text
//! depends on which worker has replayed a launch, or when.

use super::draft::{Draft, MadeCase, RecordedProgram};
use super::maker::Maker;
use super::obstacle::Obstacle;
use super::program::ProgramWriter;
use super::recording::{Recording, Remark};
use super::replay::Replayer;
use super::saved_draft::{self, Basis};
use super::schedule::{Assignment, Schedule};
use super::store::Store;
use crate::parent::client::{Client, Device, StopFlag};
use crate::parent::config::DeviceChoice;
use crate::parent::devices::Machine;
use crate::parent::error::Error;
use crate::parent::locking::locked;
use crate::parent::settings::Settings;
use itertools::Itertools;
use kernlit_recorder::spool::Spool;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// More workers would only take turns on a GPU, and each holds a context.
const MAX_WORKERS: usize = 8;

/// How far the replay has come. It may be told from any thread.
pub enum ReplayStep {
    /// So many launches are to be replayed.
    Planned(usize),
    /// An earlier command has made the draft of the program of this kernel.
    Reused(String),
    Began(ReplayWork),
    Ended(ReplayWork),
    /// So many launches will not be replayed after all.
    Dropped(usize),
}

/// What one worker does.
#[derive(Clone, PartialEq, derive_more::Display)]
pub enum ReplayWork {
    #[display("building the program of `{_0}`")]
    Build(String),
    #[display("replaying `{kernel}`, launch {number}")]
    Launch { kernel: String, number: u64 },
}

pub type ReplayObserver<'a> = &'a (dyn Fn(ReplayStep) + Sync);

pub struct Drafting<'a> {
    pub recording: &'a Recording,
    pub spool: &'a Spool,
    pub programs: &'a ProgramWriter<'a>,
    /// Takes the files of the drafts.
    pub store: &'a Store,
    pub is_exact: bool,
    pub settings: &'a Settings,
    pub stop: &'a StopFlag,
    pub observe: ReplayObserver<'a>,
}

/// A program that has no draft yet.
struct Pending<'a> {
    program: RecordedProgram<'a>,
    /// By the index of the launch.
    made: Mutex<BTreeMap<usize, MadeCase>>,
    /// What the user should know of its build.
    build_note: Mutex<Option<Remark>>,
}

impl Drafting<'_> {
    /// The drafts by the index of their program in the recording. After a stop, some are missing.
    pub fn make_all(&self) -> Result<BTreeMap<usize, Draft>, Error> {
        let (mut drafts, mut left) = (BTreeMap::new(), Vec::new());
        let programs = self.recording.programs.iter().enumerate();
        // Files get their names in the order in which they are written.
        for (index, launches) in programs.filter(|(_, launches)| !launches.is_empty()) {
            match RecordedProgram::write(index, launches, self.programs, self.store) {
                Err(error) => drafts.extend([(index, Draft::of_obstacle(launches, &error.into()))]),
                Ok(program) => match self.saved_draft_of(&program) {
                    Some(draft) => drafts.extend([(index, draft)]),
                    None => left.push(Pending {
                        program,
                        made: Mutex::default(),
                        build_note: Mutex::default(),
                    }),
                },
            }
        }
        let launches = left.iter().map(|pending| pending.program.launches.len());
        (self.observe)(ReplayStep::Planned(launches.sum()));
        let by_device = (left.iter()).into_group_map_by(|pending| pending.program.device());
        for (name, pending) in BTreeMap::from_iter(by_device) {
            let device = device_for(name, self.settings, self.stop)?;
            drafts.extend(self.make_side_by_side(&pending, &device));
        }
        Ok(drafts)
    }

    /// Each thread has one worker.
    fn make_side_by_side(&self, all: &[&Pending], device: &Device) -> Vec<(usize, Draft)> {
        let (settings, stop) = (self.settings, &self.stop.inner());
        let launches = all.iter().map(|pending| pending.program.launches.len());
        let (schedule, drafts) = (Schedule::new(launches.clone()), Mutex::new(Vec::new()));
        let serve = || {
            let client = Client::new(device, settings.worker_memory, stop);
            let mut replayer = Replayer::new(client, settings.terms.timeout);
            while let Some(assignment) = schedule.next_program(stop) {
                let pending = all[assignment.program];
                let program = &pending.program;
                // After a stop, any replay may have been cut short.
                if let Some(made) = self.work_on(pending, &assignment, &schedule, &mut replayer)
                    && !stop.is_raised()
                {
                    let draft =
                        made.unwrap_or_else(|why| Draft::of_obstacle(program.launches, &why));
                    let draft =
                        saved_draft::save(&self.file_of(program), self.basis_of(program), draft);
                    locked(&drafts).push((program.index, draft));
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..settings.jobs.min(launches.sum()).min(MAX_WORKERS) {
                scope.spawn(|| {
                    if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(serve)) {
                        // The others would wait for a chance to join this thread's program.
                        stop.raise();
                        panic::resume_unwind(panic);
                    }
                });
            }
        });
        drafts.into_inner().expect("a panic ends the command")
    }

    /// Builds the program, and replays launches while any wait. It is `None` unless this worker is
    /// the one that finishes the program.
    fn work_on(
        &self,
        pending: &Pending,
        assignment: &Assignment,
        schedule: &Schedule,
        replayer: &mut Replayer,
    ) -> Option<Result<Draft, Obstacle>> {
        let (program, start) = (&pending.program, Instant::now());
        let waiting = std::iter::from_fn(|| schedule.next_launch(assignment.program));
        let work = ReplayWork::Build(program.kernel().into());
        let built = self.observed(work, || {
            Maker::new(self.spool, program, self.store, replayer, self.is_exact)
        });
        let mut maker = match built {
            Ok(maker) => maker,
            Err(_) if assignment.is_joining => return None,
            Err(obstacle) => {
                (self.observe)(ReplayStep::Dropped(waiting.count()));
                return Some(Err(obstacle));
            }
        };
        schedule.note_build(assignment.program, start);
        if !assignment.is_joining {
            *locked(&pending.build_note) = self.note_on_build(program, start.elapsed());
        }
        for at in waiting.take_while(|_| !self.stop.is_raised()) {
            let recorded = &program.launches[at];
            let work = ReplayWork::Launch {
                kernel: recorded.launch.kernel.clone(),
                number: recorded.launch.number,
            };
            let case = self.observed(work, || maker.make(recorded));
            let mut made = locked(&pending.made);
            made.insert(at, case);
            if made.len() == program.launches.len() {
                let made = std::mem::take(&mut *made).into_values().collect();
                let mut draft = program
                    .draft_of(made)
                    .and_then(|draft| maker.checked(draft));
                if let Ok(draft) = &mut draft {
                    draft.notes.extend(locked(&pending.build_note).take());
                }
                return Some(draft);
            }
        }
        None
    }

    fn observed<T>(&self, work: ReplayWork, act: impl FnOnce() -> T) -> T {
        (self.observe)(ReplayStep::Began(work.clone()));
        let done = act();
        if !self.stop.is_raised() {
            (self.observe)(ReplayStep::Ended(work));
        }
        done
    }

    /// It goes only into the summary, since a test's text must not depend on the machine's speed.
    fn note_on_build(&self, program: &RecordedProgram, took: Duration) -> Option<Remark> {
        let seconds = took.as_secs();
        let text = format!(
            "its program took {seconds} s to build, so its test may need a `timeout` in [config]"
        );
        let is_slow = seconds > self.settings.terms.timeout.as_secs() / 2;
        is_slow.then(|| Remark::new(program.kernel(), text))
    }

    fn saved_draft_of(&self, program: &RecordedProgram) -> Option<Draft> {
        let draft = saved_draft::load(&self.file_of(program), &self.basis_of(program))?;
        (self.observe)(ReplayStep::Reused(program.kernel().into()));
        Some(draft)
    }

    fn file_of(&self, program: &RecordedProgram) -> PathBuf {
        (self.store.folder).join(format!("draft-{}.json", program.index + 1))
    }

    fn basis_of(&self, program: &RecordedProgram) -> Basis {
        let launches = program.launches.iter();
        Basis {
            launches: launches.map(|recorded| recorded.launch.id).collect(),
            // No draft that has a case comes of lines that a header refuses.
            config: (program.stored.config.clone().into_lines("")).unwrap_or_default(),
            is_exact: self.is_exact,
        }
    }
}

/// The device on which the application ran, unless the user chooses another or it is not there.
fn device_for(name: &str, settings: &Settings, stop: &StopFlag) -> Result<Device, Error> {
    let mut machine = Machine::survey(&settings.lists, stop);
    let is_there = (machine.devices.iter()).any(|device| device.report.name == name);
    let choice = match &settings.devices {
        DeviceChoice::Usual if is_there => DeviceChoice::Named(vec![name.into()]),
        chosen => chosen.clone(),
    };
    machine.choose(&choice, false, stop)?;
    Ok(machine.devices.swap_remove(0))
}
