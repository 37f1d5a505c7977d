//! The outputs of one case, which a worker leaves in a file for another run or for its parent.
//!
//! They may be far larger than a reply should be. The file lasts no longer than the command.

use super::Shape;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::Path;

#[derive(Default, Serialize, Deserialize)]
pub struct SavedOutputs(pub Vec<SavedOutput>);

/// One `arg_out`, or other memory that a `check` reads. A component is counted as formulas count it.
#[derive(Serialize, Deserialize)]
pub struct SavedOutput {
    pub launch: usize,
    /// The parameter's index. Named buffers are numbered on from the kernel's last parameter.
    pub index: usize,
    pub global_size: Shape,
    /// As the first run left them.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The first later result that differs from `bytes`, if any does.
    #[serde(with = "serde_bytes")]
    pub other_bytes: Option<Vec<u8>>,
    /// For each component, whether it held its fill in every run.
    pub unwritten: Vec<bool>,
    /// For each component, whether any later run left other bits there.
    pub varies: Vec<bool>,
}

impl SavedOutputs {
    pub fn write(&self, path: &Path) -> io::Result<()> {
        std::fs::write(path, postcard::to_stdvec(self).map_err(io::Error::other)?)
    }

    pub fn read(path: &Path) -> io::Result<Self> {
        postcard::from_bytes(&std::fs::read(path)?).map_err(io::Error::other)
    }

    pub fn position(&self, launch: usize, index: usize) -> Option<usize> {
        let mut all = self.0.iter();
        all.position(|output| output.launch == launch && output.index == index)
    }

    pub fn of(&self, launch: usize, index: usize) -> Option<&SavedOutput> {
        Some(&self.0[self.position(launch, index)?])
    }
}

/// What the driver has compiled each program of a build to. One is empty if it does not tell.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Binaries(pub Vec<serde_bytes::ByteBuf>);
