//! A run's progress on disk, one JSON value a line, so that it can go on after a kill or a power cut.

use crate::common::sys::files;
use crate::parent::error::{Error, LineMistake};
use crate::worker::execute::SweptSize;
use kernlit_reports::{TestId, TestResult};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const VERSION: u32 = 1;
/// How every journal starts.
const OPENING: &[u8] = br#"{"kernlit_journal":"#;

/// The first line. It says which run the journal is of.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    kernlit_journal: u32,
    /// A digest of the selected tests and of the options that change what they do.
    tests: String,
    devices: Vec<String>,
}

impl Header {
    pub fn new(tests: String, devices: Vec<String>) -> Self {
        Header {
            kernlit_journal: VERSION,
            tests,
            devices,
        }
    }
}

/// Names one result of a run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    id: String,
    device: String,
    /// Tells the case `x` at size 3 from a case that is named `x [local=3]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    swept_size: Option<String>,
}

impl Key {
    pub fn new(id: &TestId, device: &str) -> Self {
        Key {
            id: id.to_string(),
            device: device.into(),
            swept_size: id.swept_size.clone(),
        }
    }

    fn of_result(result: &TestResult) -> Self {
        Key {
            id: result.id.clone(),
            device: result.device.clone(),
            swept_size: result.swept_size.clone(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Started(Key),
    /// It was stopped in good order, so it is not to blame.
    Abandoned(Key),
    Sweep {
        case: Key,
        sizes: Vec<SweptSize>,
    },
    Result(Box<TestResult>),
}

/// The last that a journal says of an id.
#[derive(Debug)]
pub enum Earlier {
    InFlight,
    Sweep(Vec<SweptSize>),
    Finished(Box<TestResult>),
}

#[derive(Debug, Default)]
pub struct Contents {
    header: Option<Header>,
    earlier: HashMap<Key, Earlier>,
    /// Where a torn last line starts.
    whole_bytes: usize,
}

impl Contents {
    fn take(&mut self, key: &Key) -> Option<Earlier> {
        if let Some(earlier) = self.earlier.remove(key) {
            return Some(earlier);
        }
        // In a journal of kernlit 0.1.0, the start of a swept size has only its printed id.
        let as_printed = Key {
            swept_size: None,
            ..key.clone()
        };
        matches!(self.earlier.get(&as_printed), Some(Earlier::InFlight))
            .then_some(Earlier::InFlight)
    }
}

fn check_opening(bytes: &[u8]) -> Result<(), LineMistake> {
    let written = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    let is_journal = written.starts_with(OPENING)
        || (OPENING.starts_with(written) && bytes[written.len()..].iter().all(|&byte| byte == 0));
    if is_journal {
        Ok(())
    } else {
        Err(LineMistake {
            line: 1,
            message: "this is no kernlit journal".into(),
        })
    }
}

pub fn parse(bytes: &[u8]) -> Result<Contents, LineMistake> {
    check_opening(bytes)?;
    let mut contents = Contents::default();
    for (text, line) in bytes
        .split_inclusive(|&byte| byte == b'\n')
        .zip(1..)
        .filter(|(text, _)| text.ends_with(b"\n"))
    {
        let damaged = |error: serde_json::Error| {
            let reason = error.to_string();
            LineMistake {
                line,
                message: format!(
                    "the journal is damaged: {}",
                    reason.rsplit_once(" at line ").map_or(&*reason, |it| it.0)
                ),
            }
        };
        contents.whole_bytes += text.len();
        if line == 1 {
            let version =
                serde_json::from_slice::<serde_json::Value>(text).map_err(damaged)?["kernlit_journal"].take();
            if version != VERSION {
                return Err(LineMistake {
                    line,
                    message: format!(
                        "this journal has version {version}, but this kernlit reads only version {VERSION}; upgrade it"
                    ),
                });
            }
            contents.header = Some(serde_json::from_slice(text).map_err(damaged)?);
        } else if !text.trim_ascii().is_empty() {
            match serde_json::from_slice(text).map_err(damaged)? {
                Entry::Started(key) => contents.earlier.insert(key, Earlier::InFlight),
                Entry::Abandoned(key) => contents.earlier.remove(&key),
                Entry::Sweep { case, sizes } => {
                    contents.earlier.insert(case, Earlier::Sweep(sizes))
                }
                Entry::Result(result) => contents
                    .earlier
                    .insert(Key::of_result(&result), Earlier::Finished(result)),
            };
        }
    }
    Ok(contents)
}

pub struct Journal {
    path: PathBuf,
    file: Mutex<File>,
    earlier: Mutex<Contents>,
}

impl Journal {
    /// Without `resume` it starts afresh. A file that it refuses stays as it was.
    pub fn open(path: &Path, header: &Header, resume: bool) -> Result<Self, Error> {
        let unusable = |error: io::Error| Error::cannot("use the journal", path, error);
        std::fs::create_dir_all(files::folder_of(path)).map_err(unusable)?;
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)
            .map_err(unusable)?;
        if !file.metadata().map_err(unusable)?.is_file() {
            return Err(Error::cannot(
                "use the journal",
                path,
                "it is not a regular file",
            ));
        }
        // Some network file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::cannot(
                "use the journal",
                path,
                "another run is writing it",
            ));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unusable)?;
        let contents = if resume {
            parse(&bytes)
        } else {
            check_opening(&bytes).map(|()| Contents::default())
        };
        let contents = contents.map_err(|mistake| Error::in_file(path, mistake))?;
        if let Some(found) = contents.header.as_ref().filter(|found| *found != header) {
            let other = match found.devices == header.devices {
                true => "other tests, or of other work sizes".into(),
                false => format!("another device: {}", found.devices.join("; ")),
            };
            return Err(Error::in_file(
                path,
                LineMistake {
                    line: 1,
                    message: format!(
                        "this journal is of {other}; leave out --resume to start afresh"
                    ),
                },
            ));
        }
        file.set_len(contents.whole_bytes as u64)
            .map_err(unusable)?;
        let is_new = contents.header.is_none();
        let journal = Journal {
            path: path.into(),
            file: file.into(),
            earlier: contents.into(),
        };
        if is_new {
            journal.append(header)?;
            // A new file's name must reach the disk too. Not every file system can be asked to.
            let _ = File::open(files::folder_of(path)).and_then(|folder| folder.sync_all());
        }
        Ok(journal)
    }

    pub fn take_earlier(&self, key: &Key) -> Option<Earlier> {
        self.earlier.lock().ok()?.take(key)
    }

    /// It returns once the line is on the disk.
    pub fn append(&self, entry: &impl Serialize) -> Result<(), Error> {
        let append = || {
            let mut line = serde_json::to_vec(entry)?;
            line.push(b'\n');
            let mut file = self
                .file
                .lock()
                .map_err(|_| io::Error::other("an earlier write failed"))?;
            let length = file.metadata()?.len();
            // Half a line, with more after it, would make the whole journal unreadable.
            file.write_all(&line)
                .inspect_err(|_| drop(file.set_len(length)))?;
            file.sync_data()
        };
        append().map_err(|error: io::Error| Error::cannot("write the journal", &self.path, error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &[u8] = include_bytes!("../../../tests/fixtures/journal-v1.jsonl");

    #[test]
    fn a_journal_of_version_1_still_opens() {
        let mut contents = parse(SAMPLE).unwrap();
        let mut earlier = |id: TestId| contents.take(&Key::new(&id, "Card"));
        let file = TestId::of_file("a.cl");
        let swept = file.with_case("swept");
        assert!(matches!(earlier(swept.clone()), Some(Earlier::Sweep(sizes)) if sizes.len() == 2));
        assert!(matches!(
            earlier(swept.at_size("1")),
            Some(Earlier::Finished(result)) if result.status == kernlit_reports::Status::Pass
        ));
        assert!(matches!(
            earlier(swept.at_size("NULL")),
            Some(Earlier::InFlight)
        ));
        assert!(earlier(file.with_case("stopped")).is_none());
    }

    #[test]
    fn a_journal_cut_at_any_byte_keeps_its_whole_lines() {
        for length in 0..SAMPLE.len() {
            let whole = SAMPLE[..length]
                .iter()
                .rposition(|&byte| byte == b'\n')
                .map_or(0, |at| at + 1);
            assert_eq!(parse(&SAMPLE[..length]).unwrap().whole_bytes, whole);
            assert_eq!(
                parse(&[&SAMPLE[..length], &[0; 9]].concat())
                    .unwrap()
                    .whole_bytes,
                whole
            );
        }
    }
}
