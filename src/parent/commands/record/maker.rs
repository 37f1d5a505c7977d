//! Makes one test file of the launches of one program.
//!
//! A case is kept only if its final text has passed a replay, or if the replay shows a fault of the
//! kernel's own. A launch that never ended is the exception, since it may take the machine down.

use super::case::Case;
use super::program::StoredProgram;
use super::recording::{RecordedLaunch, Remark};
use super::replay::Replayer;
use super::store::{NewFile, Store};
use super::types::Types;
use super::{marks, text};
use crate::common::model::{Finding, UnsteadyCause, WorkerFailure};
use crate::parent::commands::skeleton::body::Body;
use kernlit_recorder::spool::Spool;
use std::collections::BTreeSet;

/// How often a case may be given more marks before it counts as not replaying.
const MAX_ATTEMPTS: usize = 3;
/// A file's name is cut to this many characters.
const MAX_NAME: usize = 80;

const CHANGES_NOTHING: &str = "this launch changed no output by more than its tolerance, so a \
    kernel that does nothing passes too";
const NO_OUTPUT: &str = "it has no buffer or image that it may write, so there is nothing to check";
const MAY_VARY: &str = "it uses the result of an atomic operation, so its outputs may vary \
    although its replays did not; if they do, add `unordered` or `_`";

/// What has come of one program, or of all.
#[derive(Default)]
pub struct Made {
    /// The paths of the tests, and of all files that they need.
    pub tests: Vec<String>,
    pub files: BTreeSet<String>,
    /// The kernel of each case.
    pub cases: Vec<String>,
    pub notes: Vec<Remark>,
    pub omissions: Vec<Remark>,
    /// Whether something was omitted only for want of time or of room on the disk.
    pub is_worth_retrying: bool,
}

impl Made {
    pub fn add(&mut self, other: Made) {
        self.tests.extend(other.tests);
        self.files.extend(other.files);
        self.cases.extend(other.cases);
        self.notes.extend(other.notes);
        self.omissions.extend(other.omissions);
        self.is_worth_retrying |= other.is_worth_retrying;
    }
}

pub struct Maker<'a> {
    spool: &'a Spool,
    store: &'a Store,
    replayer: Replayer<'a>,
    is_exact: bool,
    program: StoredProgram,
    device: String,
    made: Made,
}

/// What a replay makes of a case.
enum Judgement {
    Passes,
    /// The kernel has a fault, which the words name.
    Faulty(String),
    Differs(String),
    CannotRun(String),
}

impl<'a> Maker<'a> {
    pub fn new(spool: &'a Spool, store: &'a Store, replayer: Replayer<'a>, is_exact: bool) -> Self {
        let (program, device, made) = Default::default();
        Maker {
            spool,
            store,
            replayer,
            is_exact,
            program,
            device,
            made,
        }
    }

    /// `launches` have one program and one device, and there is at least one.
    pub fn make(&mut self, launches: &[RecordedLaunch]) -> Made {
        if let Err(reason) = self.make_file(launches) {
            self.made.omissions.clear();
            for recorded in launches {
                self.omit(&recorded.launch.kernel, &reason);
            }
        }
        std::mem::take(&mut self.made)
    }

    /// The error holds for all launches.
    fn make_file(&mut self, launches: &[RecordedLaunch]) -> Result<(), String> {
        let first = &launches[0].launch;
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
        let name = String::from_iter(first.kernel.chars().filter(is_plain).take(MAX_NAME));
        self.device.clone_from(&first.device);
        self.program = StoredProgram::write(&first.program, &name, self.spool, self.store)
            .map_err(|it| self.unwritten(it))?;
        let (mut cases, unfinished): (Vec<_>, Vec<_>) = self
            .cases_of(launches)?
            .into_iter()
            .partition(|it| it.unfinished.is_none());
        self.find_untouched(&mut cases)?;
        let mut cases = self.replayed(cases)?;
        for mut case in unfinished {
            let why = case.unfinished.as_deref().unwrap_or_default();
            case.notes.push(format!(
                "this launch has `?` for its outputs and was not replayed, since {why}"
            ));
            cases.push(case);
        }
        if cases.is_empty() {
            return Ok(());
        }
        let test = self.text_of(&cases)?;
        self.replayer.load(&test.text)?;
        let file_for = |name: &str| {
            vec![NewFile {
                path: format!("{name}.cl"),
                bytes: test.text.as_bytes(),
            }]
        };
        let path = self
            .store
            .put(&name, file_for)
            .map_err(|it| self.unwritten(it))?
            + ".cl";
        self.made.tests.push(path.clone());
        self.made.files = test.files.into_iter().chain([path]).collect();
        for case in cases {
            let notes = case
                .notes
                .iter()
                .map(String::as_str)
                .chain(self.program.caveat);
            let remark = |text: &str| Remark {
                kernel: case.kernel.clone(),
                text: text.into(),
            };
            self.made.notes.extend(notes.map(remark));
            self.made.cases.push(case.kernel);
        }
        Ok(())
    }

    fn cases_of(&mut self, launches: &[RecordedLaunch]) -> Result<Vec<Case>, String> {
        self.replayer.load(&format!(
            "/*!\n[config]\n{}[test]\n!*/\n",
            self.program.config
        ))?;
        let described = self.replayer.describe();
        let description = described
            .map_err(|it| format!("its program does not build again: {}", self.obstacle(&it)))?;
        let mut cases = Vec::new();
        for recorded in launches {
            let name = &recorded.launch.kernel;
            let types = Types {
                description: &description,
                body: Body::of(name, &self.program.text),
                source: &self.program.text,
                options: &self.program.options,
            };
            let kernel = description.kernels.iter().find(|it| it.name == *name);
            let kernel =
                kernel.ok_or_else(|| "its program lacks it when it is built again".to_owned());
            let case =
                kernel.and_then(|it| Case::new(recorded, it, &types, self.spool, self.is_exact));
            // One case that no header can hold must not cost the others.
            match case.and_then(|case| self.load(std::slice::from_ref(&case)).map(|()| case)) {
                Ok(case) if case.outputs().next().is_none() && case.unfinished.is_none() => {
                    self.omit(name, NO_OUTPUT);
                }
                Ok(case) => cases.push(case),
                Err(reason) => self.omit(name, &reason),
            }
        }
        Ok(cases)
    }

    fn find_untouched(&mut self, cases: &mut [Case]) -> Result<(), String> {
        let doubtful = Vec::from_iter((0..cases.len()).filter(|&at| marks::has_doubts(&cases[at])));
        if doubtful.is_empty() {
            return Ok(());
        }
        for &at in &doubtful {
            marks::toggle_probes(&mut cases[at]);
        }
        self.load(cases)?;
        for at in doubtful {
            marks::mark_untouched(&mut cases[at], self.replayer.outputs(at, false).as_ref());
            marks::toggle_probes(&mut cases[at]);
        }
        Ok(())
    }

    /// The cases that are to be kept, in their order.
    fn replayed(&mut self, mut open: Vec<Case>) -> Result<Vec<Case>, String> {
        let mut kept = Vec::new();
        for attempt in 1..=MAX_ATTEMPTS {
            if open.is_empty() {
                break;
            }
            self.load(&open)?;
            for (at, mut case) in std::mem::take(&mut open).into_iter().enumerate() {
                match self.judge(at) {
                    Judgement::Passes => kept.extend(self.noted(case)),
                    Judgement::Faulty(words) => {
                        case.notes.push(format!(
                            "this test fails, since the replay found a bug: {words}"
                        ));
                        kept.push(case);
                    }
                    Judgement::Differs(_)
                        if attempt < MAX_ATTEMPTS && self.mark_varying(&mut case, at) =>
                    {
                        open.push(case)
                    }
                    Judgement::Differs(words) => {
                        self.omit(
                            &case.kernel,
                            &format!(
                                "its replay gives other values than the application got: {words}"
                            ),
                        );
                    }
                    Judgement::CannotRun(words) => {
                        self.omit(&case.kernel, &format!("it does not replay: {words}"))
                    }
                }
            }
        }
        kept.sort_by(|a, b| (&a.kernel, a.number).cmp(&(&b.kernel, b.number)));
        Ok(kept)
    }

    fn judge(&mut self, at: usize) -> Judgement {
        let findings = self.replayer.check(at);
        let Some(first) = findings.first() else {
            return Judgement::Passes;
        };
        let words = self.obstacle(first);
        match first {
            Finding::OutOfBounds(_) | Finding::ConstInputChanged(_) => Judgement::Faulty(words),
            Finding::Unsteady(it) if matches!(it.cause, UnsteadyCause::Fill { .. }) => {
                Judgement::Faulty(words)
            }
            Finding::Unsteady(_) | Finding::WrongValues(_) | Finding::Overwritten(_) => {
                Judgement::Differs(words)
            }
            _ => Judgement::CannotRun(words),
        }
    }

    /// Says whether anything varies from one replay to the next.
    fn mark_varying(&mut self, case: &mut Case, at: usize) -> bool {
        let replayed = self.replayer.outputs(at, true);
        replayed.is_some_and(|it| marks::mark_varying(case, &it))
    }

    /// Adds the notes on a case that passes. It is `None` if that pass would mean nothing.
    fn noted(&mut self, mut case: Case) -> Option<Case> {
        let varying = case.notes_on_varying();
        if !case.outputs().any(|it| it.checks_a_change()) {
            if !varying.is_empty() {
                self.omit(&case.kernel, "all that it writes varies from run to run");
                return None;
            }
            case.notes.push(CHANGES_NOTHING.into());
        }
        if varying.is_empty() && Body::of(&case.kernel, &self.program.text).uses_result_of_atomic()
        {
            case.notes.push(MAY_VARY.into());
        }
        case.notes.extend(varying);
        Some(case)
    }

    /// The message for a finding that keeps a launch from being tested.
    fn obstacle(&mut self, finding: &Finding) -> String {
        self.made.is_worth_retrying |= matches!(
            finding,
            Finding::WorkerFailed(WorkerFailure::TimedOut { .. })
        );
        self.replayer.words(finding)
    }

    fn unwritten(&mut self, error: std::io::Error) -> String {
        self.made.is_worth_retrying = true;
        format!("its files cannot be written: {error}")
    }

    fn text_of(&mut self, cases: &[Case]) -> Result<text::TestText, String> {
        text::write(&self.program, &self.device, cases, self.store).map_err(|it| self.unwritten(it))
    }

    fn load(&mut self, cases: &[Case]) -> Result<(), String> {
        let test = self.text_of(cases)?;
        self.replayer.load(&test.text)
    }

    fn omit(&mut self, kernel: &str, reason: &str) {
        let (kernel, text) = (kernel.into(), reason.into());
        self.made.omissions.push(Remark { kernel, text });
    }
}
