//! Writes one case as a C program that needs nothing but OpenCL.
//!
//! `main.c` describes the case in tables, which come from its transcript. The *runner* is the
//! header beside it, with the code that runs those tables. That is put together from `c/`.

mod c_text;
mod case;
mod conditions;
mod data;
mod fixed;
mod folder;
mod launches;
mod memory;
mod outputs;
mod sources;
mod writer;

pub use folder::{ExportedFile, require_room, write};

use crate::common::model::transcript::Transcript;
use crate::common::model::{DeviceFacts, Point};
use crate::parent::error::Error;
use crate::parent::suite::{CaseOutline, Job};
use kernlit_reports::TestId;
use std::path::Path;
use writer::CWriter;

/// The case that is to be exported.
pub struct Original<'a> {
    pub job: &'a Job,
    pub case: &'a CaseOutline,
    /// With the size, if the case is swept.
    pub id: &'a TestId,
    pub point: &'a Point,
    /// `None` if no device has had a part in the transcript.
    pub device: Option<&'a DeviceFacts>,
    /// The user's working folder.
    pub home: &'a Path,
}

pub struct Exported {
    /// `main.c` is the last.
    pub files: Vec<ExportedFile>,
    pub warnings: Vec<String>,
}

pub fn export(original: &Original, transcript: &Transcript) -> Result<Exported, Error> {
    let test = &original.job.test;
    let parsed = test
        .parse()
        .map_err(|broken| Error::usage(broken.explanation(&test.name)))?;
    let mut writer = CWriter::new(original, transcript, &parsed);
    writer.add_programs()?;
    writer.add_stages();
    writer.add_demands();
    Ok(writer.finish())
}

#[cfg(test)]
mod tests;
