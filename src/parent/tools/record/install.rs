//! Writes the drafts into the user's folder.
//!
//! Every test stays whole whenever this is killed. New files come first, under names that are free.
//! Then each test is replaced in one step, and only then does anything go.

use super::draft::Draft;
use super::earlier::{Earlier, EarlierTest, check_test};
use super::manifest::{self, Manifest, RecordedTest};
use super::program::{Origin, ProgramWriter, SOURCES, units_of};
use super::sources::Twins;
use super::store::Store;
use super::update::{Changes, Merging, Reason, Sheet, is_edited};
use super::versioned::Format;
use super::{RecordJob, clearing};
use crate::common::sys::files;
use crate::parent::error::Error;
use kernlit_parser::{HeaderSection, HeaderWriter};
use kernlit_recorder::ledger::Program;
use kernlit_recorder::quota::KernelFilter;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

pub struct Installer<'a> {
    pub job: &'a RecordJob<'a>,
    /// Where the files of the drafts are.
    pub staging: &'a Path,
    pub drafts: &'a BTreeMap<usize, Draft>,
    pub programs: &'a ProgramWriter<'a>,
}

/// What the folder now holds of a recording.
#[derive(Default)]
pub struct Installed {
    /// The origin of each test's code, by its file.
    pub tests: BTreeMap<String, Origin>,
    /// The paths of the tests, and of all files that are stored for them.
    pub files: BTreeSet<String>,
    pub twins: BTreeSet<Twins>,
    pub changes: Changes,
}

/// A draft that has cases, once its data is in the folder.
struct NewTest<'a> {
    draft: &'a Draft,
    program: &'a Program,
    sheet: Sheet,
}

/// All that is to be written, apart from the stored files.
#[derive(Default)]
struct Plan {
    /// By the file. A test without bytes goes.
    tests: BTreeMap<String, Option<Vec<u8>>>,
    manifest: Manifest,
    installed: Installed,
}

impl Installer<'_> {
    pub fn install(&self) -> Result<Installed, Error> {
        let store = Store::new(self.job.folder.into());
        let mut data = BTreeSet::new();
        let new = self
            .new_tests(&store, &mut data)
            .map_err(|error| self.unwritable(error));
        let new = new.inspect_err(|_| store.undo())?;
        let (mut installed, mut has_freed_names) = self.write(&new, &store)?;
        // A changed source had to take another name, and can now have its own again.
        while has_freed_names {
            let (again, has_freed_more) = self.write(&new, &Store::new(self.job.folder.into()))?;
            has_freed_names = has_freed_more && again.changes.files > 0;
            installed.files = again.files;
        }
        installed.files.extend(data);
        Ok(installed)
    }

    fn unwritable(&self, error: io::Error) -> Error {
        Error::no_tests(format!(
            "cannot write to {}: {error}",
            self.job.folder.display()
        ))
    }

    fn new_tests(
        &self,
        store: &Store,
        data: &mut BTreeSet<String>,
    ) -> io::Result<Vec<NewTest<'_>>> {
        let mut all = Vec::new();
        for (&index, draft) in self
            .drafts
            .iter()
            .filter(|(_, draft)| !draft.cases.is_empty())
        {
            let mut text = draft.text.clone();
            for staged in draft.files.iter().filter(|path| !path.starts_with(SOURCES)) {
                let path = store.put_data(&std::fs::read(self.staging.join(staged))?)?;
                text = text.replace(staged, &path);
                data.insert(path);
            }
            all.push(NewTest {
                draft,
                program: &self.job.recording.programs[index][0].launch.program,
                sheet: Sheet::of_text(&text),
            });
        }
        Ok(all)
    }

    /// It also says whether it has removed a stored source.
    fn write(&self, new: &[NewTest], store: &Store) -> Result<(Installed, bool), Error> {
        let folder = self.job.folder;
        let earlier = Earlier::read(folder).inspect_err(|_| store.undo())?;
        let Plan {
            tests,
            mut manifest,
            mut installed,
        } = self
            .plan(new, &earlier, store)
            .inspect_err(|_| store.undo())?;
        clearing::list_files(&mut manifest, folder, store.made());
        // The new files are listed first, or a kill could leave them there for good.
        let files = manifest.files.clone();
        self.save(&Manifest {
            files,
            ..earlier.manifest
        })?;
        for (file, bytes) in &tests {
            let written = match bytes {
                Some(bytes) => files::write(&folder.join(file), bytes),
                None => std::fs::remove_file(folder.join(file)),
            };
            written.map_err(|error| self.unwritable(error))?;
        }
        installed.changes.files = tests.len();
        self.save(&manifest)?;
        let mut removed = Vec::new();
        if self.job.intent.is_update {
            removed = clearing::remove_unused(&mut manifest, folder, self.job.settings);
            self.save(&manifest)?;
        }
        Ok((
            installed,
            removed.iter().any(|path| path.starts_with(SOURCES)),
        ))
    }

    fn save(&self, manifest: &Manifest) -> Result<(), Error> {
        let saved = manifest.write(&self.job.folder.join(manifest::FILE));
        saved.map_err(|error| self.unwritable(error))
    }

    fn plan(&self, new: &[NewTest], earlier: &Earlier, store: &Store) -> Result<Plan, Error> {
        let manifest = Manifest {
            source_roots: self.job.intent.source_roots.clone(),
            is_exact: self.job.is_exact,
            files: earlier.manifest.files.clone(),
            tests: BTreeMap::new(),
        };
        let mut plan = Plan {
            manifest,
            ..Default::default()
        };
        if self.job.intent.is_update {
            let unlisted = clearing::unlisted_files(earlier, self.job.folder, self.job.settings);
            clearing::list_files(&mut plan.manifest, self.job.folder, unlisted);
        } else if plan.manifest.source_roots.is_empty() {
            plan.manifest
                .source_roots
                .clone_from(&earlier.manifest.source_roots);
        }
        let predecessors =
            earlier.predecessors(&Vec::from_iter(new.iter().map(|test| test.sheet.clone())));
        for (at, test) in earlier.tests.iter().enumerate() {
            if !predecessors.contains(&Some(at)) {
                self.plan_unrecorded(test, &mut plan);
            }
        }
        for (test, predecessor) in new.iter().zip(predecessors) {
            self.plan_test(
                test,
                predecessor.map(|at| &earlier.tests[at]),
                store,
                &mut plan,
            )?;
        }
        let (before, changes) = (earlier.kernels(), &mut plan.installed.changes);
        let recorded = new.iter().flat_map(|test| &test.draft.cases);
        changes.new_kernels = recorded
            .filter(|kernel| !before.contains(*kernel))
            .cloned()
            .collect();
        changes
            .vanished_kernels
            .retain(|kernel| !self.job.recording.kernels.contains(kernel));
        Ok(plan)
    }

    fn plan_test(
        &self,
        test: &NewTest,
        earlier: Option<&EarlierTest>,
        store: &Store,
        plan: &mut Plan,
    ) -> Result<(), Error> {
        let file = earlier.map_or_else(
            || self.free_name(&test.draft.name, plan),
            |earlier| earlier.file.clone(),
        );
        let program = self
            .programs
            .write(test.program, &stem_of(&file), store)
            .map_err(|error| self.unwritable(error))?;
        let mut config = HeaderWriter::default();
        config.section(HeaderSection::Config);
        config.append(&program.config);
        let config = config
            .finish()
            .map_err(|error| Error::cannot("write", &self.job.folder.join(&file), error))?;
        let mut new = test.sheet.clone();
        new.set_program(Sheet::of_text(&config).config());

        let (installed, mut origin) = (&mut plan.installed, program.origin);
        match earlier {
            None => {
                installed.changes.added_cases += test.draft.cases.len();
                plan.tests.insert(file.clone(), Some(new.text().into()));
            }
            Some(earlier) => {
                let base = earlier.base(Some(&new));
                let may_remove = |kernel: &str| {
                    !test.draft.is_worth_retrying
                        && self.is_wanted(kernel)
                        && (test.draft.cases.iter().any(|own| own == kernel)
                            || !self.has_omission(kernel))
                };
                let merging = Merging {
                    file: &file,
                    base: &base,
                    edited: &earlier.sheet,
                    new: &new,
                    is_frozen: origin == Origin::Frozen,
                    may_remove: &may_remove,
                };
                let merged = merging.merge(&mut installed.changes);
                let text = merged.sheet.text();
                if text != earlier.sheet.text() {
                    check_test(
                        self.job.folder,
                        &file,
                        &text,
                        "your edits do not fit the new recording, and would give this mistake",
                    )?;
                    plan.tests
                        .insert(file.clone(), Some(earlier.source.encode(&text)));
                }
                installed.changes.vanished_kernels.extend(
                    base.kernels()
                        .into_iter()
                        .filter(|kernel| may_remove(kernel)),
                );
                origin = if merged.has_users_source {
                    Origin::Own
                } else {
                    origin
                };
                new = merged.base;
            }
        }
        let lines = Vec::from_iter(new.text().split('\n').map(String::from));
        // A command may name a temporary file, which alone must change nothing.
        let unchanged = earlier
            .and_then(|earlier| earlier.recorded.clone())
            .filter(|recorded| recorded.lines == lines);
        let command = self.job.intent.command.clone();
        plan.manifest.tests.insert(
            file.clone(),
            unchanged.unwrap_or(RecordedTest { command, lines }),
        );
        installed
            .files
            .extend(program.files.into_iter().chain([file.clone()]));
        installed.twins.extend(program.twins);
        installed.tests.insert(file, origin);
        Ok(())
    }

    /// For an earlier test of a program that this recording lacks. Another command may have
    /// recorded it into the same folder, so it goes only if it came of this one.
    fn plan_unrecorded(&self, test: &EarlierTest, plan: &mut Plan) {
        let (kernels, changes) = (test.kernels(), &mut plan.installed.changes);
        let is_gone = test
            .recorded
            .as_ref()
            .is_some_and(|recorded| recorded.command == self.job.intent.command)
            && kernels
                .iter()
                .all(|kernel| self.is_wanted(kernel) && !self.has_omission(kernel));
        if !is_gone {
            changes.note(Reason::NotRecorded, test.file.clone());
        } else if is_edited(&test.base(None), &test.sheet) {
            changes.note(Reason::GoneButEdited, test.file.clone());
            changes.vanished_kernels.extend(kernels);
        } else {
            changes.removed_cases += kernels.len();
            changes.note(Reason::Removed, test.file.clone());
            changes.vanished_kernels.extend(kernels);
            plan.tests.insert(test.file.clone(), None);
            return;
        }
        plan.manifest.tests.extend(
            test.recorded
                .clone()
                .map(|recorded| (test.file.clone(), recorded)),
        );
    }

    /// Whether this recording has every launch of the kernel that the user wants in the folder.
    fn is_wanted(&self, kernel: &str) -> bool {
        self.job.intent.is_update
            && self.job.intent.is_whole
            && self.job.wishes.launches.is_empty()
            && KernelFilter::new(&self.job.wishes.kernels).takes(kernel)
    }

    fn has_omission(&self, kernel: &str) -> bool {
        let of_drafts = self.drafts.values().flat_map(|draft| &draft.omissions);
        self.job
            .recording
            .omissions
            .iter()
            .chain(of_drafts)
            .any(|remark| remark.kernel == kernel)
    }

    /// A test's own folder is searched first, so a test must not be called as an included file is.
    fn free_name(&self, wanted: &str, plan: &Plan) -> String {
        let numbered = (2..).map(|number| format!("{wanted}-{number}.cl"));
        let mut names = [format!("{wanted}.cl")].into_iter().chain(numbered);
        let is_included = |name: &String| {
            let mut included = units_of(self.job.recording).flat_map(|unit| &unit.included);
            included.any(|file| Path::new(&file.path).ends_with(name))
        };
        let is_free = |name: &String| {
            !plan.tests.contains_key(name)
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
