//! Writes the drafts into the user's folder.
//!
//! Every test stays whole whenever this is killed. New files come first, under names that are free.
//! Then each test is replaced in one step, and only then does anything go.

use super::clearing::{self, Cleared};
use super::draft::Draft;
use super::earlier::Earlier;
use super::manifest::{self, Manifest};
use super::plan::{Installed, NewTest, Plan, Planner};
use super::program::{ProgramWriter, SOURCES};
use super::store::Store;
use super::update::{Reason, Sheet};
use super::versioned::Format;
use super::{RecordJob, unwritable};
use crate::common::sys::files;
use crate::parent::error::Error;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

pub struct Installer<'a> {
    pub job: &'a RecordJob<'a>,
    /// Where the files of the drafts are.
    pub staging: &'a Path,
    pub drafts: &'a BTreeMap<usize, Draft>,
    pub programs: &'a ProgramWriter<'a>,
}

/// What one pass over the folder has done.
struct Written {
    installed: Installed,
    /// Whether it has changed a test, and removed a stored source.
    has_freed_name: bool,
}

impl Installer<'_> {
    pub fn install(&self) -> Result<Installed, Error> {
        let folder = self.job.folder;
        let (store, mut data) = (Store::new(folder.into()), BTreeSet::new());
        let new = self
            .new_tests(&store, &mut data)
            .inspect_err(|_| store.undo());
        let new = new.map_err(|error| unwritable(folder, error))?;
        let Written {
            mut installed,
            mut has_freed_name,
        } = self.write(&new, &store)?;
        // A changed source had to take another name, and can now have its own again.
        while has_freed_name {
            let again = self.write(&new, &Store::new(folder.into()))?;
            has_freed_name = again.has_freed_name;
            installed.files = again.installed.files;
        }
        installed.files.extend(data);
        Ok(installed)
    }

    /// Stores the drafts' data, and adds its paths to `data`.
    fn new_tests(
        &self,
        store: &Store,
        data: &mut BTreeSet<String>,
    ) -> io::Result<Vec<NewTest<'_>>> {
        let mut all = Vec::new();
        for (&index, draft) in self.drafts {
            let mut text = draft.text.clone();
            for staged in draft.files.iter().filter(|path| !path.starts_with(SOURCES)) {
                let path = store.put_data(&fs::read(self.staging.join(staged))?)?;
                text = text.replace(staged, &path);
                data.insert(path);
            }
            all.extend((!draft.cases.is_empty()).then(|| NewTest {
                draft,
                program: &self.job.recording.programs[index][0].launch.program,
                sheet: Sheet::of_text(&text),
            }));
        }
        Ok(all)
    }

    fn write(&self, new: &[NewTest], store: &Store) -> Result<Written, Error> {
        let RecordJob {
            folder,
            intent,
            settings,
            ..
        } = *self.job;
        let earlier = Earlier::read(folder).inspect_err(|_| store.undo())?;
        let plan = self
            .plan(new, &earlier, store)
            .inspect_err(|_| store.undo())?;
        let mut manifest = earlier.manifest.clone();
        clearing::list_files(&mut manifest, folder, store.made());
        if intent.is_update && earlier.tests.iter().any(|test| test.recorded.is_none()) {
            let texts = self.programs.texts_of(self.job.recording);
            let unlisted = clearing::unlisted_copies(&earlier, folder, &texts);
            clearing::list_files(&mut manifest, folder, unlisted);
        }
        let used_before = intent
            .is_update
            .then(|| clearing::files_in_use(folder, settings));
        // The new files are listed first, or a kill could leave them there for good.
        self.save(&manifest)?;
        for (file, bytes) in &plan.writes {
            let written = match bytes {
                Some(bytes) => files::write(&folder.join(file), bytes),
                None => fs::remove_file(folder.join(file)),
            };
            written.map_err(|error| unwritable(folder, error))?;
        }
        manifest.tests = plan.recorded;
        self.save(&manifest)?;
        let clear =
            |used_before| clearing::remove_unused(&mut manifest, folder, &used_before, settings);
        let Cleared { removed, kept } = used_before.map(clear).unwrap_or_default();
        self.save(&manifest)?;
        let mut installed = plan.installed;
        // The manifest alone may have changed, as after the user has renamed a test.
        let has_changed = manifest != earlier.manifest || !removed.is_subset(&store.made());
        installed.changes.files = plan.writes.len().max(has_changed.into());
        for path in kept {
            installed.changes.note(Reason::UnusedButKept, path);
        }
        Ok(Written {
            installed,
            has_freed_name: !plan.writes.is_empty()
                && removed.iter().any(|path| path.starts_with(SOURCES)),
        })
    }

    fn plan(&self, new: &[NewTest], earlier: &Earlier, store: &Store) -> Result<Plan, Error> {
        let of_drafts = self.drafts.values().flat_map(|draft| &draft.omissions);
        let omissions = self.job.recording.omissions.iter().chain(of_drafts);
        let planner = Planner {
            job: self.job,
            programs: self.programs,
            store,
            earlier,
            staging: self.staging,
            omitted_kernels: &omissions.map(|remark| &*remark.kernel).collect(),
            plan: Plan::default(),
        };
        planner.plan(new)
    }

    fn save(&self, manifest: &Manifest) -> Result<(), Error> {
        let saved = manifest.write(&self.job.folder.join(manifest::FILE));
        saved.map_err(|error| unwritable(self.job.folder, error))
    }
}
