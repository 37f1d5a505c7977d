//! Turns a running application into tests.
//!
//! The recorder, which is a crate of its own, leaves the launches in a *spool* within the folder.
//! When the application has ended, each program is built again, its launches become cases, and each
//! case is replayed. The drafts that come of that are then written into the folder, or merged into
//! the tests that it holds.

pub mod application;
mod arguments;
mod body;
mod case;
mod clearing;
mod draft;
mod drafting;
mod earlier;
mod install;
mod intent;
mod maker;
mod manifest;
mod marks;
mod memory;
mod obstacle;
mod output;
mod plan;
mod predecessors;
mod program;
mod proving;
mod recording;
mod replay;
mod saved_draft;
mod schedule;
mod sources;
mod spread;
mod store;
pub mod summary;
mod text;
mod tolerance;
mod types;
mod unset;
mod update;
mod values;
mod versioned;

pub use drafting::{ReplayStep, ReplayWork};
pub use earlier::Earlier;
pub use intent::Intent;
pub use recording::Recording;

use crate::parent::client::StopFlag;
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use draft::Draft;
use drafting::{Drafting, ReplayObserver};
use install::Installer;
use itertools::Itertools;
use kernlit_recorder::quota::Wishes;
use kernlit_recorder::spool::Spool;
use plan::Installed;
use program::ProgramWriter;
use sources::SourceRoots;
use std::fmt::Display;
use std::io;
use std::path::Path;
use store::Store;

/// The spool's name within the folder of the tests.
pub const SPOOL: &str = ".kernlit-recording";

/// A recording whose application has ended, and what is to become of it.
pub struct RecordJob<'a> {
    pub recording: &'a Recording,
    pub spool: &'a Spool,
    pub wishes: &'a Wishes,
    pub intent: &'a Intent,
    /// Where the tests go. It is absolute.
    pub folder: &'a Path,
    pub is_exact: bool,
    pub settings: &'a Settings,
}

#[derive(Default)]
pub struct MadeTests {
    pub drafts: Vec<Draft>,
    pub installed: Installed,
}

impl MadeTests {
    /// The kernel of each case.
    pub fn cases(&self) -> impl Iterator<Item = &String> {
        self.drafts.iter().flat_map(|draft| &draft.cases)
    }

    pub fn is_worth_retrying(&self) -> bool {
        self.drafts.iter().any(|draft| draft.is_worth_retrying)
    }
}

impl RecordJob<'_> {
    pub fn make_tests(&self, stop: &StopFlag, observe: ReplayObserver) -> Result<MadeTests, Error> {
        let staging = self.folder.join(SPOOL).join("drafts");
        std::fs::create_dir_all(&staging).map_err(|error| unwritable(self.folder, error))?;
        let programs = ProgramWriter {
            spool: self.spool,
            roots: self
                .source_roots()
                .map_err(|error| Error::cannot("read the recording in", self.folder, error))?,
        };
        let drafting = Drafting {
            recording: self.recording,
            spool: self.spool,
            programs: &programs,
            store: &Store::new(staging.clone()),
            is_exact: self.is_exact,
            settings: self.settings,
            stop,
            observe,
        };
        let drafts = drafting.make_all()?;
        let installer = Installer {
            job: self,
            staging: &staging,
            drafts: &drafts,
            programs: &programs,
        };
        // Half an update would leave a suite that is neither the earlier one nor the new.
        let is_half = stop.is_raised() && self.intent.is_update;
        let installed = match is_half || drafts.values().all(|draft| draft.cases.is_empty()) {
            true => Installed::default(),
            false => installer.install()?,
        };
        let drafts = drafts.into_values().collect();
        Ok(MadeTests { drafts, installed })
    }

    fn source_roots(&self) -> io::Result<SourceRoots> {
        let roots = Vec::from_iter(self.intent.roots_from(self.folder));
        if roots.is_empty() {
            return Ok(SourceRoots::default());
        }
        let blobs = program::units_of(self.recording)
            .map(|unit| &unit.text)
            .unique();
        let text_of =
            |blob| Ok::<_, io::Error>(String::from_utf8_lossy(&self.spool.read(blob)?).into());
        let texts: Vec<String> = blobs.map(text_of).try_collect()?;
        Ok(SourceRoots::search(&roots, &texts, earlier::is_stored_copy))
    }
}

/// It counts as a recording that has given no test.
fn unwritable(folder: &Path, cause: impl Display) -> Error {
    Error::no_tests(format!("cannot write to {}: {cause}", folder.display()))
}
