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
use super::{marks, text, unset};
use crate::common::model::{Finding, UnsteadyCause};
use crate::parent::commands::skeleton::body::Body;
use kernlit_recorder::spool::Spool;
use std::collections::BTreeSet;

/// How often a case may be given more marks before it counts as not replaying.
const MAX_ATTEMPTS: usize = 3;
/// A file's name is cut to this many bytes.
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
    /// Whether a launch that has no test might get one at another try, or on another device.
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
    /// Whether the replays have the application's own device and driver.
    is_at_home: bool,
    made: Made,
}

/// What a replay makes of a case.
enum Judgement {
    Passes,
    /// The kernel has a fault, which the words name.
    Faulty(String),
    Differs(String),
    /// It differs, and not in the same way each time.
    Varies(String),
    CannotRun(String),
}

impl<'a> Maker<'a> {
    pub fn new(spool: &'a Spool, store: &'a Store, replayer: Replayer<'a>, is_exact: bool) -> Self {
        let (program, device, is_at_home, made) = Default::default();
        Maker {
            spool,
            store,
            replayer,
            is_exact,
            program,
            device,
            is_at_home,
            made,
        }
    }

    /// `launches` have one program and one device, and there is at least one.
    pub fn make(&mut self, launches: &[RecordedLaunch]) -> Made {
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
    fn make_file(&mut self, launches: &[RecordedLaunch]) -> Result<(), String> {
        let first = &launches[0].launch;
        let plain = |c: char| if c.is_alphanumeric() { c } else { '_' };
        let mut name = String::from_iter(first.kernel.chars().map(plain));
        while name.len() > MAX_NAME {
            name.pop();
        }
        self.is_at_home = self.replayer.is_device_of(first);
        self.device.clone_from(&first.device);
        self.program = StoredProgram::write(&first.program, &name, self.spool, self.store)
            .map_err(unwritable)?;
        let (mut cases, unfinished): (Vec<_>, Vec<_>) = self
            .cases_of(launches)?
            .into_iter()
            .partition(|it| it.unfinished.is_none());
        self.find_untouched(&mut cases)?;
        let mut cases = self.replayed(cases)?;
        for mut case in unfinished {
            unset::take_zeros_away(&mut case);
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
        let path = self.store.put(&name, file_for).map_err(unwritable)? + ".cl";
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
        let description = described.map_err(|finding| {
            format!(
                "its program does not build again: {}",
                self.replayer.words(&finding)
            )
        })?;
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
            let data = recorded.data(self.spool);
            let data = data.map_err(|error| format!("its data cannot be read: {error}"))?;
            let case = kernel.and_then(|it| Case::new(recorded, data, it, &types, self.is_exact));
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
        let (mut passing, mut kept) = (Vec::new(), Vec::new());
        for attempt in 1..=MAX_ATTEMPTS {
            if open.is_empty() {
                break;
            }
            self.load(&open)?;
            for (at, mut case) in std::mem::take(&mut open).into_iter().enumerate() {
                match self.judge(at) {
                    Judgement::Passes => passing.push(case),
                    Judgement::Faulty(words) => {
                        if let Some(replayed) = self.replayer.outputs(at, false) {
                            marks::clear_unrepeated(&mut case, &replayed);
                        }
                        unset::take_zeros_away(&mut case);
                        note_bug(&mut case, &words);
                        kept.push(case);
                    }
                    Judgement::Differs(_) | Judgement::Varies(_)
                        if attempt < MAX_ATTEMPTS && self.mark_varying(&mut case, at) =>
                    {
                        open.push(case)
                    }
                    Judgement::Differs(words) | Judgement::Varies(words) => {
                        self.omit(
                            &case.kernel,
                            &format!(
                                "its replay gives other values than the application got: {words}"
                            ),
                        );
                    }
                    Judgement::CannotRun(words) => {
                        self.made.is_worth_retrying = true;
                        self.omit(&case.kernel, &format!("it does not replay: {words}"))
                    }
                }
            }
        }
        kept.extend(self.replayed_without_zeros(passing)?);
        kept.sort_by(|a, b| (&a.kernel, a.number).cmp(&(&b.kernel, b.number)));
        Ok(kept)
    }

    /// Each of the `passing` cases has passed with zeros where the application had set nothing.
    fn replayed_without_zeros(&mut self, mut passing: Vec<Case>) -> Result<Vec<Case>, String> {
        passing.iter_mut().for_each(unset::take_zeros_away);
        if passing.iter().any(|case| !unset::names(case).is_empty()) {
            self.load(&passing)?;
        }
        let mut kept = Vec::new();
        for (at, mut case) in passing.into_iter().enumerate() {
            let unset = unset::names(&case);
            let judgement = if unset.is_empty() {
                Judgement::Passes
            } else {
                self.judge(at)
            };
            match judgement {
                Judgement::Passes => {
                    kept.extend(self.noted(case));
                    continue;
                }
                Judgement::Varies(words) => {
                    self.made.is_worth_retrying = true;
                    self.omit(
                        &case.kernel,
                        &format!("only some of its replays pass: {words}"),
                    );
                    continue;
                }
                Judgement::Faulty(words) => note_bug(&mut case, &words),
                Judgement::Differs(words) | Judgement::CannotRun(words) => {
                    let unset = unset.join(" or ");
                    let cause = format!(
                        "the kernel reads memory of {unset} that the application never set"
                    );
                    note_bug(&mut case, &format!("{cause} ({words})"));
                }
            }
            kept.push(case);
        }
        Ok(kept)
    }

    fn judge(&mut self, at: usize) -> Judgement {
        let findings = self.replayer.check(at);
        let Some(first) = findings.first() else {
            return Judgement::Passes;
        };
        let words = self.replayer.words(first);
        match first {
            Finding::OutOfBounds(_) | Finding::ConstInputChanged(_) => Judgement::Faulty(words),
            Finding::Unsteady(it) if matches!(it.cause, UnsteadyCause::Fill { .. }) => {
                Judgement::Faulty(words)
            }
            Finding::Unsteady(_) => Judgement::Varies(words),
            Finding::WrongValues(_) | Finding::Overwritten(_) => Judgement::Differs(words),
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

    fn text_of(&mut self, cases: &[Case]) -> Result<text::TestText, String> {
        text::write(&self.program, &self.device, cases, self.store).map_err(unwritable)
    }

    fn load(&mut self, cases: &[Case]) -> Result<(), String> {
        let test = self.text_of(cases)?;
        self.replayer.load(&test.text)
    }

    fn omit(&mut self, kernel: &str, reason: &str) {
        // What another driver makes of a program says nothing of the application's own.
        self.made.is_worth_retrying |= !self.is_at_home;
        let (kernel, text) = (kernel.into(), reason.into());
        self.made.omissions.push(Remark { kernel, text });
    }
}

fn unwritable(error: std::io::Error) -> String {
    format!("its files cannot be written: {error}")
}

fn note_bug(case: &mut Case, words: &str) {
    case.notes.push(format!(
        "this test fails, since the replay found a bug: {words}"
    ));
}
