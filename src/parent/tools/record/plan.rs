//! Decides what becomes of each test in the user's folder: which are new, which are merged with a
//! draft, and which go. It changes no test yet.

use super::draft::Draft;
use super::earlier::{Earlier, EarlierTest, check_test};
use super::manifest::RecordedTest;
use super::program::{Origin, ProgramWriter, StoredProgram, units_of};
use super::sources::Twins;
use super::store::Store;
use super::update::{Changes, Merged, Merging, Reason, Sheet, is_edited};
use super::{RecordJob, unwritable};
use crate::parent::error::Error;
use kernlit_parser::{HeaderSection, HeaderWriter};
use kernlit_recorder::ledger::Program;
use kernlit_recorder::quota::KernelFilter;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A draft that has cases, once its data is in the folder.
pub struct NewTest<'a> {
    pub draft: &'a Draft,
    pub program: &'a Program,
    pub sheet: Sheet,
}

#[derive(Default)]
pub struct Plan {
    /// By the file. A test without bytes goes.
    pub writes: BTreeMap<String, Option<Vec<u8>>>,
    /// What the manifest is to have.
    pub recorded: BTreeMap<String, RecordedTest>,
    pub installed: Installed,
}

/// What the folder then holds of the recording.
#[derive(Default)]
pub struct Installed {
    /// The origin of each test's code, by its file.
    pub tests: BTreeMap<String, Origin>,
    /// The paths of the tests, and of all files that are stored for them.
    pub files: BTreeSet<String>,
    pub twins: BTreeSet<Twins>,
    pub changes: Changes,
}

pub struct Planner<'a> {
    pub job: &'a RecordJob<'a>,
    pub programs: &'a ProgramWriter<'a>,
    /// Takes the programs' files, which replace nothing.
    pub store: &'a Store,
    /// Those that have a launch without a test.
    pub omitted_kernels: &'a BTreeSet<&'a str>,
    pub plan: Plan,
}

impl Planner<'_> {
    pub fn plan(mut self, new: &[NewTest], earlier: &Earlier) -> Result<Plan, Error> {
        let sheets = Vec::from_iter(new.iter().map(|test| test.sheet.clone()));
        let predecessors = earlier.predecessors(&sheets);
        for (at, test) in earlier.tests.iter().enumerate() {
            if !predecessors.contains(&Some(at)) {
                self.keep_or_remove(test);
            }
        }
        for (test, predecessor) in new.iter().zip(predecessors) {
            match predecessor {
                Some(at) => self.update(test, &earlier.tests[at])?,
                None => self.add(test)?,
            }
        }
        let changes = &mut self.plan.installed.changes;
        let recorded = new.iter().flat_map(|test| test.draft.cases.clone());
        changes.new_kernels = &recorded.collect() - &earlier.kernels();
        changes.vanished_kernels = &changes.vanished_kernels - &self.job.recording.kernels;
        changes.files = self.plan.writes.len();
        Ok(self.plan)
    }

    fn add(&mut self, test: &NewTest) -> Result<(), Error> {
        let file = self.free_name(&test.draft.name);
        let (sheet, program) = self.with_program(test, &file)?;
        self.plan.installed.changes.added_cases += test.draft.cases.len();
        self.plan
            .writes
            .insert(file.clone(), Some(sheet.text().into()));
        self.note_test(file, &sheet, program, None);
        Ok(())
    }

    fn update(&mut self, test: &NewTest, earlier: &EarlierTest) -> Result<(), Error> {
        let file = &earlier.file;
        let (new, mut program) = self.with_program(test, file)?;
        let base = earlier.base(Some(&new));
        // Other launches of a kernel may be omitted for good, which is no reason to keep old cases.
        let is_settled = |kernel: &String| {
            let has_case = test.draft.cases.contains(kernel);
            !test.draft.is_worth_retrying
                && self.has_all_launches(kernel)
                && (has_case || !self.omitted_kernels.contains(&**kernel))
        };
        let settled = BTreeSet::from_iter(base.kernels().into_iter().filter(is_settled));
        let merging = Merging {
            file,
            base: &base,
            edited: &earlier.sheet,
            new: &new,
            is_frozen: program.origin == Origin::Frozen,
            settled_kernels: &settled,
        };
        let changes = &mut self.plan.installed.changes;
        let Merged {
            sheet,
            base,
            has_users_source,
        } = merging.merge(changes);
        changes.vanished_kernels.extend(settled);
        let text = sheet.text();
        if text != earlier.sheet.text() {
            let fault = "your edits do not fit the new recording, and would give this mistake";
            check_test(self.job.folder, file, &text, fault)?;
            self.plan
                .writes
                .insert(file.clone(), Some(earlier.source.encode(&text)));
        }
        if has_users_source {
            program.origin = Origin::Own;
        }
        self.note_test(file.clone(), &base, program, earlier.recorded.as_ref());
        Ok(())
    }

    /// For an earlier test of a program that this recording lacks. Another command may have
    /// recorded it into the same folder, so it goes only if it came of this one.
    fn keep_or_remove(&mut self, test: &EarlierTest) {
        let (kernels, file) = (test.kernels(), test.file.clone());
        let command = test.recorded.as_ref().map(|recorded| &recorded.command);
        let is_settled = |kernel: &String| {
            self.has_all_launches(kernel) && !self.omitted_kernels.contains(&**kernel)
        };
        let reason = if command != Some(&self.job.intent.command) || !kernels.iter().all(is_settled)
        {
            Reason::NotRecorded
        } else if is_edited(&test.base(None), &test.sheet) {
            Reason::GoneButEdited
        } else {
            Reason::Removed
        };
        let changes = &mut self.plan.installed.changes;
        changes.note(reason, file.clone());
        if reason == Reason::Removed {
            changes.removed_cases += kernels.len();
            self.plan.writes.insert(file, None);
        } else if let Some(recorded) = &test.recorded {
            self.plan.recorded.insert(file, recorded.clone());
        }
        if reason != Reason::NotRecorded {
            changes.vanished_kernels.extend(kernels);
        }
    }

    /// Stores the program for the test `file`, and gives the draft with the lines that name it.
    fn with_program(&self, test: &NewTest, file: &str) -> Result<(Sheet, StoredProgram), Error> {
        let folder = self.job.folder;
        let written = self
            .programs
            .write(test.program, &stem_of(file), self.store);
        let program = written.map_err(|error| unwritable(folder, error))?;
        let mut config = HeaderWriter::default();
        config.section(HeaderSection::Config);
        config.append(&program.config);
        let config = config.finish().map_err(|error| unwritable(folder, error))?;
        let mut sheet = test.sheet.clone();
        sheet.set_program(Sheet::of_text(&config).config());
        Ok((sheet, program))
    }

    fn note_test(
        &mut self,
        file: String,
        base: &Sheet,
        program: StoredProgram,
        earlier: Option<&RecordedTest>,
    ) {
        let lines = Vec::from_iter(base.text().split('\n').map(String::from));
        // A command may name a temporary file, which alone must change nothing.
        let command = match earlier {
            Some(earlier) if earlier.lines == lines => earlier.command.clone(),
            _ => self.job.intent.command.clone(),
        };
        self.plan
            .recorded
            .insert(file.clone(), RecordedTest { command, lines });
        let installed = &mut self.plan.installed;
        installed.files.extend(program.files);
        installed.files.insert(file.clone());
        installed.twins.extend(program.twins);
        installed.tests.insert(file, program.origin);
    }

    /// Whether this recording has every launch of the kernel that the user wants in the folder.
    fn has_all_launches(&self, kernel: &str) -> bool {
        let RecordJob { intent, wishes, .. } = self.job;
        intent.is_update
            && intent.is_whole
            && wishes.launches.is_empty()
            && KernelFilter::new(&wishes.kernels).takes(kernel)
    }

    /// A test's own folder is searched first, so a test must not be called as an included file is.
    fn free_name(&self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}-{number}.cl"));
        let mut names = [format!("{wanted}.cl")].into_iter().chain(numbered);
        let is_included = |name: &String| {
            let mut included = units_of(self.job.recording).flat_map(|unit| &unit.included);
            included.any(|file| Path::new(&file.path).ends_with(name))
        };
        let is_free = |name: &String| {
            !self.plan.writes.contains_key(name)
                && self.job.folder.join(name).symlink_metadata().is_err()
                && !is_included(name)
        };
        names.find(is_free).expect("the numbers never end")
    }
}

/// The name for a test's stored sources. The user may have called the test anything.
fn stem_of(file: &str) -> String {
    let stem = file.strip_suffix(".cl").unwrap_or(file);
    let kernel = stem
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix('-')
        .unwrap_or(stem);
    kernel.replace(|c: char| !c.is_alphanumeric(), "_") + &stem[kernel.len()..]
}
