//! Makes one test file of the launches of one program.
//!
//! A case is kept only if its final text has passed a replay, or if the replay shows a fault of the
//! kernel's own. A launch that never ended is the exception, since it may take the machine down.

use super::body::Body;
use super::case::RecordedCase;
use super::obstacle::Obstacle;
use super::program::{ProgramWriter, StoredProgram};
use super::proving::{Fate, Prover};
use super::recording::{RecordedLaunch, Remark};
use super::replay::Replayer;
use super::store::Store;
use super::types::{Types, Typing};
use super::unset;
use crate::common::model::Description;
use kernlit_parser::{HeaderSection, HeaderWriter};
use kernlit_recorder::spool::Spool;
use std::collections::BTreeSet;

/// A file's name is cut to this many bytes.
const MAX_NAME: usize = 80;

const CHANGES_NOTHING: &str = "this launch changed no output by more than its tolerance, so a \
    kernel that does nothing passes too";
const NO_OUTPUT: &str = "it has no buffer or image that it may write, so there is nothing to check";
const MAY_VARY: &str = "it uses the result of an atomic operation, so its outputs may vary \
    although its replays did not; if they do, add `unordered` or `_`";

const READS_PADDING: &str = "the kernel reads bytes that its parameters' types leave as padding, \
    so this test holds them";
const WRITES_PARTS: &str = "the kernel writes only a part of some values, so this test has its \
    new buffers as bytes";

/// What has come of one program.
#[derive(Default)]
pub struct Draft {
    /// What its test should be called, without an extension.
    pub name: String,
    /// The test. It is empty if there are no cases.
    pub text: String,
    /// The paths of the files that the test needs.
    pub files: BTreeSet<String>,
    /// The kernel of each case.
    pub cases: Vec<String>,
    pub notes: Vec<Remark>,
    pub omissions: Vec<Remark>,
    /// Whether a launch that has no test might get one at another try, or on another device.
    pub is_worth_retrying: bool,
}

pub struct Maker<'a> {
    spool: &'a Spool,
    programs: &'a ProgramWriter<'a>,
    store: &'a Store,
    replayer: Replayer,
    is_exact: bool,
    program: StoredProgram,
    /// The tokens of its text.
    source: Body,
    device: String,
    /// Whether the replays have the application's own device and driver.
    is_at_home: bool,
    made: Draft,
}

impl<'a> Maker<'a> {
    pub fn new(
        spool: &'a Spool,
        programs: &'a ProgramWriter,
        store: &'a Store,
        replayer: Replayer,
        is_exact: bool,
    ) -> Self {
        let (program, source, device, is_at_home, made) = Default::default();
        Maker {
            spool,
            programs,
            store,
            replayer,
            is_exact,
            program,
            source,
            device,
            is_at_home,
            made,
        }
    }

    /// `launches` have one program and one device, and there is at least one.
    pub fn make(&mut self, launches: &[RecordedLaunch]) -> Draft {
        if let Err(reason) = self.make_file(launches) {
            self.made.omissions.clear();
            self.made.is_worth_retrying = true;
            for recorded in launches {
                self.omit(&recorded.launch.kernel, &reason);
            }
        }
        std::mem::take(&mut self.made)
    }

    /// The error holds for all launches.
    fn make_file(&mut self, launches: &[RecordedLaunch]) -> Result<(), Obstacle> {
        let first = &launches[0].launch;
        let plain = |c: char| if c.is_alphanumeric() { c } else { '_' };
        let mut name = String::from_iter(first.kernel.chars().map(plain));
        while name.len() > MAX_NAME {
            name.pop();
        }
        self.is_at_home = self.replayer.is_device_of(first);
        self.device.clone_from(&first.device);
        self.program = self.programs.write(&first.program, &name, self.store)?;
        self.source = Body::whole(&self.program.text);
        let cases = self.cases_of(launches)?;
        if cases.is_empty() {
            return Ok(());
        }
        let test = self.prover().load(&cases)?;
        (self.made.name, self.made.text, self.made.files) = (name, test.text, test.files);
        for case in cases {
            let notes = case.notes.iter().map(String::as_str);
            let notes = notes.chain(self.program.caveat);
            let remark = |text: &str| Remark {
                kernel: case.kernel.clone(),
                text: text.into(),
            };
            self.made.notes.extend(notes.map(remark));
            self.made.cases.push(case.kernel);
        }
        Ok(())
    }

    /// The cases that are to be kept, in their order.
    fn cases_of(&mut self, launches: &[RecordedLaunch]) -> Result<Vec<RecordedCase>, Obstacle> {
        let description = self.describe()?;
        let (mut finished, mut cases, mut unfinished) = (Vec::new(), Vec::new(), Vec::new());
        for recorded in launches {
            match self.case_of(recorded, &description, Typing::Declared)? {
                Ok(case) if case.unfinished.is_some() => unfinished.push(not_replayed(case)),
                Ok(case) if case.outputs().next().is_none() => self.omit(&case.kernel, NO_OUTPUT),
                Ok(case) => {
                    finished.push(recorded);
                    cases.push(case);
                }
                Err(reason) => self.omit(&recorded.launch.kernel, &reason),
            }
        }
        let fates = self.prover().prove(&mut cases)?;
        let mut kept = Vec::new();
        for (recorded, (case, fate)) in finished.into_iter().zip(cases.into_iter().zip(fates)) {
            let retyped = match fate {
                Fate::Differs(_) if case.has_lost_padding => self.retyped(
                    recorded,
                    &description,
                    Typing::WithoutPadding,
                    READS_PADDING,
                )?,
                Fate::ReadsUnset(_) => {
                    self.retyped(recorded, &description, Typing::UnsetAsBytes, WRITES_PARTS)?
                }
                _ => None,
            };
            kept.extend(match retyped {
                Some(case) => self.noted(case),
                None => self.settled(case, fate),
            });
        }
        kept.sort_by(|a, b| (&a.kernel, a.number).cmp(&(&b.kernel, b.number)));
        kept.extend(unfinished);
        Ok(kept)
    }

    fn describe(&mut self) -> Result<Description, Obstacle> {
        let mut header = HeaderWriter::default();
        header.section(HeaderSection::Config);
        header.append(&self.program.config);
        header.section(HeaderSection::Test);
        self.replayer.load(&header.finish()?)?;
        let described = self.replayer.describe();
        described.map_err(|finding| {
            let words = self.replayer.words(&finding);
            Obstacle::NoBuild { words }
        })
    }

    /// The inner error says why this one launch can have no case.
    fn case_of(
        &mut self,
        recorded: &RecordedLaunch,
        description: &Description,
        typing: Typing,
    ) -> Result<Result<RecordedCase, Obstacle>, Obstacle> {
        let name = &recorded.launch.kernel;
        let Some(kernel) = description.kernels.iter().find(|own| own.name == *name) else {
            return Ok(Err(Obstacle::NoKernel));
        };
        let types = Types {
            description,
            body: self.source.of(name),
            source: &self.source,
            options: &self.program.options,
            typing,
        };
        let data = recorded.data(self.spool).map_err(Obstacle::Unreadable)?;
        let case = match RecordedCase::new(recorded, data, kernel, &types, self.is_exact) {
            Ok(case) => case,
            Err(reason) => return Ok(Err(reason)),
        };
        // One case that no header can hold must not cost the others.
        match self.prover().load(std::slice::from_ref(&case)) {
            Err(obstacle @ Obstacle::Unwritable(_)) => Err(obstacle),
            loaded => Ok(loaded.map(|_| case)),
        }
    }

    /// The launch's case with other types and this note, if that one passes.
    fn retyped(
        &mut self,
        recorded: &RecordedLaunch,
        description: &Description,
        typing: Typing,
        note: &str,
    ) -> Result<Option<RecordedCase>, Obstacle> {
        let Ok(mut case) = self.case_of(recorded, description, typing)? else {
            return Ok(None);
        };
        let fates = self.prover().prove(std::slice::from_mut(&mut case))?;
        case.notes.push(note.into());
        Ok(matches!(fates[..], [Fate::Passes]).then_some(case))
    }

    /// The case with its notes, or `None` if it is omitted.
    fn settled(&mut self, mut case: RecordedCase, fate: Fate) -> Option<RecordedCase> {
        let reason = match fate {
            Fate::Passes => return self.noted(case),
            Fate::Faulty(words) | Fate::ReadsUnset(words) => {
                // The bug may be another driver's.
                self.made.is_worth_retrying |= !self.is_at_home;
                let note = format!("this test fails, since the replay found a bug: {words}");
                case.notes.insert(0, note);
                return Some(case);
            }
            Fate::Differs(words) | Fate::Varies(words) => {
                format!("its replay gives other values than the application got: {words}")
            }
            Fate::Undecided(words) => {
                self.made.is_worth_retrying = true;
                format!("it does not replay: {words}")
            }
        };
        self.omit(&case.kernel, &reason);
        None
    }

    /// Adds the notes on a case that passes. It is `None` if that pass would mean nothing.
    fn noted(&mut self, mut case: RecordedCase) -> Option<RecordedCase> {
        let varying = case.notes_on_varying();
        if !case.outputs().any(|output| output.checks_a_change()) {
            if !varying.is_empty() {
                self.omit(&case.kernel, "all that it writes varies from run to run");
                return None;
            }
            case.notes.push(CHANGES_NOTHING.into());
        }
        if varying.is_empty() && self.source.of(&case.kernel).uses_result_of_atomic() {
            case.notes.push(MAY_VARY.into());
        }
        case.notes.extend(varying);
        Some(case)
    }

    fn prover(&mut self) -> Prover<'_> {
        Prover {
            replayer: &mut self.replayer,
            program: &self.program,
            store: self.store,
            device: &self.device,
        }
    }

    fn omit(&mut self, kernel: &str, reason: impl ToString) {
        // What another driver makes of a program says nothing of the application's own.
        self.made.is_worth_retrying |= !self.is_at_home;
        let (kernel, text) = (kernel.into(), reason.to_string());
        self.made.omissions.push(Remark { kernel, text });
    }
}

/// For a launch that never ended.
fn not_replayed(mut case: RecordedCase) -> RecordedCase {
    unset::take_zeros_away(&mut case);
    let note =
        |why| format!("this launch has `?` for its outputs and was not replayed, since {why}");
    case.notes.extend(case.unfinished.as_ref().map(note));
    case
}
