//! Turns a running application into tests.
//!
//! The recorder, which is a crate of its own, leaves the launches in a *spool* within the folder.
//! When the application has ended, each program is built again, its launches become cases, and each
//! case is replayed.

pub mod application;
mod arguments;
mod body;
mod case;
mod draft;
mod drafting;
mod install;
mod maker;
mod marks;
mod memory;
mod obstacle;
mod output;
mod program;
mod proving;
mod recording;
mod replay;
mod saved_draft;
mod schedule;
mod spread;
mod store;
pub mod summary;
mod text;
mod tolerance;
mod types;
mod unset;
mod values;

pub use drafting::{ReplayStep, ReplayWork};
pub use install::MadeTests;
pub use recording::Recording;

use crate::parent::client::StopFlag;
use crate::parent::error::Error;
use crate::parent::settings::Settings;
use drafting::{Drafting, ReplayObserver};
use kernlit_recorder::spool::Spool;
use program::ProgramWriter;
use std::path::Path;
use store::Store;

/// The spool's name within the folder of the tests.
pub const SPOOL: &str = ".kernlit-recording";

/// Writes the tests into `folder`, which is absolute.
pub fn make_tests(
    recording: &Recording,
    spool: &Spool,
    folder: &Path,
    is_exact: bool,
    settings: &Settings,
    stop: &StopFlag,
    observe: ReplayObserver,
) -> Result<MadeTests, Error> {
    let staging = folder.join(SPOOL).join("drafts");
    let unwritable = |error| Error::cannot("write to", folder, error);
    std::fs::create_dir_all(&staging).map_err(unwritable)?;
    let drafting = Drafting {
        recording,
        spool,
        programs: &ProgramWriter { spool },
        store: &Store::new(staging.clone()),
        is_exact,
        settings,
        stop,
        observe,
    };
    install::all(drafting.make_all()?, &staging, folder).map_err(unwritable)
}
