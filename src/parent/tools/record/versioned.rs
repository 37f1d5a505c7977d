//! Reads and writes the JSON files of a recording, each of which states its format's version.

use crate::common::sys::files;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::Path;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    contents: T,
}

pub trait Format: Serialize + DeserializeOwned + Default {
    const VERSION: u32;

    /// It is the default if there is no such file.
    fn read(path: &Path) -> io::Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let read: Versioned<serde_json::Value> = serde_json::from_str(&files::read_text(path)?)?;
        if read.version > Self::VERSION {
            return Err(io::Error::other("a later version of kernlit made it"));
        }
        Ok(serde_json::from_value(read.contents)?)
    }

    /// A file that says the same already is left alone, whatever its line ends are.
    fn write(&self, path: &Path) -> io::Result<()> {
        let (version, contents) = (Self::VERSION, self);
        let text = serde_json::to_string_pretty(&Versioned { version, contents })? + "\n";
        match files::read_text(path) {
            Ok(old) if old == text => Ok(()),
            _ => files::write(path, text.as_bytes()),
        }
    }
}
