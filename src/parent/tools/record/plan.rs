//! Decides what becomes of each test in the user's folder: which are new, which are merged with a
//! draft, and which go. It changes no test yet.

use super::draft::Draft;
use super::earlier::{Earlier, EarlierTest, check_test, stem_of};
use super::manifest::RecordedTest;
use super::predecessors::Predecessors;
use super::program::{Origin, ProgramWriter, StoredProgram, units_of};
use super::sources::Twins;
use super::store::Store;
use super::update::{
    Changes, Merged, Merging, Profile, Reason, Sheet, guess_base, is_edited, is_named_as_stored,
};
use super::{RecordJob, unwritable};
use crate::parent::error::Error;
use itertools::Itertools;
use kernlit_parser::{HeaderKey, HeaderSection, HeaderWriter};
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
    pub earlier: &'a Earlier,
    /// Where the files of the drafts are.
    pub staging: &'a Path,
    /// Those that have a launch without a test.
    pub omitted_kernels: &'a BTreeSet<&'a str>,
    pub plan: Plan,
}

impl Planner<'_> {
    pub fn plan(mut self, new: &[NewTest]) -> Result<Plan, Error> {
        let earlier = self.earlier;
        let profiles = Vec::from_iter(
            new.iter()
                .map(|test| Profile::of(&test.sheet, &test.sheet, self.staging)),
        );
        let Predecessors {
            of_new: predecessors,
            is_related,
        } = Predecessors::find(&profiles, earlier, self.job);
        for (at, test) in earlier.tests.iter().enumerate() {
            if !predecessors.contains(&Some(at)) {
                self.keep_or_remove(test, is_related[at]);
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
        changes.new_kernels = &BTreeSet::from_iter(recorded) - &earlier.kernels();
        changes.vanished_kernels = &changes.vanished_kernels - &self.job.recording.kernels;
        Ok(self.plan)
    }

    fn add(&mut self, test: &NewTest) -> Result<(), Error> {
        let file = self.free_name(&test.draft.name);
        let (sheet, program) = self.with_program(test, &file)?;
        self.plan.installed.changes.added_cases += test.draft.cases.len();
        self.plan
            .writes
            .insert(file.clone(), Some(sheet.text().into()));
        self.note_test(file, self.recorded(&sheet), program);
        Ok(())
    }

    fn update(&mut self, test: &NewTest, earlier: &EarlierTest) -> Result<(), Error> {
        let file = &earlier.file;
        let (new, mut program) = self.with_program(test, file)?;
        if let Some(reason) = self.reason_to_leave(earlier, &new, &program) {
            let has_own_files = !own_paths(&earlier.sheet).is_empty();
            let origin = if has_own_files {
                Origin::Own
            } else {
                Origin::Frozen
            };
            self.plan.installed.tests.insert(file.clone(), origin);
            self.plan.installed.changes.note(reason, file.clone());
            self.leave(earlier);
            return Ok(());
        }
        let is_copy = &|path: &str| self.earlier.is_copy(path);
        let base = match &earlier.recorded {
            Some(recorded) => recorded.sheet(),
            None => guess_base(&earlier.sheet, Some(&new), is_copy),
        };
        // Another command may launch any kernel that the program still has.
        let tokens = clc::tokenize(&program.text);
        let is_anothers = |kernel: &String| {
            !self.is_of_this_command(earlier)
                && !test.draft.cases.contains(kernel)
                && tokens.iter().any(|token| token.is(kernel))
        };
        let is_settled = |kernel: &String| {
            // Some launches may be omitted for good, which is no reason to keep old cases.
            let is_omitted =
                self.omitted_kernels.contains(&**kernel) && !test.draft.cases.contains(kernel);
            !test.draft.is_worth_retrying
                && self.has_all_launches(kernel)
                && !is_omitted
                && !is_anothers(kernel)
        };
        let settled = BTreeSet::from_iter(base.kernels().into_iter().filter(is_settled));
        let is_shared = base.kernels().iter().any(is_anothers);
        let merging = Merging {
            file,
            base: &base,
            edited: &earlier.sheet,
            new: &new,
            is_frozen: program.origin == Origin::Frozen,
            is_copy,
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
            let folders = sheet.config().entry(HeaderKey::IncludeDirs);
            let has_copies =
                folders.is_some_and(|line| line.words.iter().any(|path| is_named_as_stored(path)));
            program.origin = if has_copies {
                Origin::PartlyFrozen
            } else {
                Origin::Own
            };
        }
        let mut recorded = self.recorded(&base);
        match &earlier.recorded {
            // A command may name a temporary file, or choose some kernels. That alone must change
            // nothing.
            Some(before)
                if before
                    .lines
                    .iter()
                    .sorted()
                    .eq(recorded.lines.iter().sorted()) =>
            {
                (recorded.command, recorded.lines) = (before.command.clone(), before.lines.clone());
            }
            _ if is_shared => recorded.command.clear(),
            _ => {}
        }
        self.note_test(file.clone(), recorded, program);
        Ok(())
    }

    /// For an earlier test of a program that this recording lacks. Another command may have
    /// recorded it into the same folder, so it goes only if it came of this one.
    fn keep_or_remove(&mut self, test: &EarlierTest, is_related: bool) {
        if !is_related {
            self.plan.installed.changes.tests_of_others += 1;
            return self.leave(test);
        }
        let (kernels, file) = (test.kernels(), test.file.clone());
        let is_settled = |kernel: &String| {
            self.has_all_launches(kernel) && !self.omitted_kernels.contains(&**kernel)
        };
        let reason = if !self.is_of_this_command(test) || !kernels.iter().all(is_settled) {
            Reason::NotRecorded
        } else if is_edited(&test.as_recorded(), &test.sheet) {
            Reason::GoneButEdited
        } else {
            Reason::Removed
        };
        let changes = &mut self.plan.installed.changes;
        changes.note(reason, file.clone());
        if reason == Reason::Removed {
            changes.removed_cases += kernels.len();
            self.plan.writes.insert(file, None);
        }
        if reason != Reason::NotRecorded {
            changes.vanished_kernels.extend(kernels);
        }
        if reason != Reason::Removed {
            self.leave(test);
        }
    }

    fn leave(&mut self, test: &EarlierTest) {
        let recorded = test.recorded.clone();
        self.plan
            .recorded
            .extend(recorded.map(|recorded| (test.file.clone(), recorded)));
    }

    fn is_of_this_command(&self, test: &EarlierTest) -> bool {
        test.command() == Some(&self.job.intent.command)
    }

    /// Why the `new` test would be a worse one, if it would.
    fn reason_to_leave(
        &self,
        earlier: &EarlierTest,
        new: &Sheet,
        program: &StoredProgram,
    ) -> Option<Reason> {
        let is_binary =
            |sheet: &Sheet| sheet.config().entry(HeaderKey::ProgramBinaryFile).is_some();
        if is_binary(new) && !is_binary(&earlier.sheet) {
            return Some(Reason::CameAsBinary);
        }
        (program.origin != Origin::Own && self.would_lose_own_file(earlier, new))
            .then_some(Reason::IsStale)
    }

    /// Whether a copy would take the place of a file that is still there. The application was then
    /// most likely built before that file's last change, which the test would never see.
    fn would_lose_own_file(&self, earlier: &EarlierTest, new: &Sheet) -> bool {
        let named = &own_paths(&earlier.as_recorded()) & &own_paths(&earlier.sheet);
        let lost = &named - &own_paths(new);
        earlier.recorded.is_some() && lost.iter().any(|path| self.job.folder.join(path).exists())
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

    fn recorded(&self, base: &Sheet) -> RecordedTest {
        RecordedTest {
            command: self.job.intent.command.clone(),
            source_roots: self.job.intent.source_roots.clone(),
            is_exact: self.job.is_exact,
            lines: base.text().split('\n').map(String::from).collect(),
        }
    }

    fn note_test(&mut self, file: String, recorded: RecordedTest, program: StoredProgram) {
        self.plan.recorded.insert(file.clone(), recorded);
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

/// The application's own files and folders that a test names.
fn own_paths(sheet: &Sheet) -> BTreeSet<String> {
    let paths = sheet.program_paths();
    let all = paths.sources.into_iter().chain(paths.folders);
    all.filter(|path| !is_named_as_stored(path)).collect()
}
