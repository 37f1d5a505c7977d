//! A run's progress on disk, one JSON value a line, so that it can go on after a power cut.
//!
//! A line counts only once it is whole, and a file that is no journal of this run is never changed.

use crate::common::model::{Guards, Rounds, SweptSize, UnsetLocalSize};
use crate::common::sys::files;
use crate::parent::config::Settings;
use crate::parent::devices::Device;
use crate::parent::error::{Error, LineMistake};
use crate::parent::suite::Suite;
use kernlit_reports::{TestId, TestResult};
use serde::de::DeserializeOwned;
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
    pub(super) fn of_run(suite: &Suite, devices: &[Device], settings: &Settings) -> Self {
        let describe = |device: &Device| {
            let it = &device.report;
            format!("{}, {}, driver {}", it.name, it.platform, it.driver_version)
        };
        Header {
            kernlit_journal: VERSION,
            tests: digest_of_tests(suite, settings),
            devices: devices.iter().map(describe).collect(),
        }
    }

    /// Refuses a journal that starts with `found`, unless it is of this very run.
    fn require_same(&self, found: &Header) -> Result<(), LineMistake> {
        if found == self {
            return Ok(());
        }
        let other = if found.devices == self.devices {
            "other tests, or of other work sizes or checks".into()
        } else {
            format!("another device: {}", found.devices.join("; "))
        };
        Err(LineMistake {
            line: 1,
            message: format!("this journal is of {other}; leave out --resume to start afresh"),
        })
    }
}

/// Stored journals hold this value, so what goes into it, and in which order, must not change.
fn digest_of_tests(suite: &Suite, settings: &Settings) -> String {
    let mut digest = suite.digest_of_ids();
    for test in suite.files() {
        digest = digest.with(&test.bytes);
    }
    let sizes = &settings.sizes;
    let switches = [
        sizes.unset_local == UnsetLocalSize::Sweep,
        settings.guards == Guards::Off,
    ];
    // An option that journals of kernlit 0.1.0 lack adds nothing while it has its default.
    if settings.rounds != Rounds::default() {
        digest = digest.with(settings.rounds.count().to_le_bytes());
    }
    for kind in &settings.allowed {
        digest = digest.with(kind.name());
    }
    if let Some(checks) = settings.oclgrind
        && !(checks.races && checks.uninit)
    {
        digest = digest.with([checks.races, checks.uninit].map(u8::from));
    }
    digest
        .with(sizes.local.as_ref().map_or("", |given| &given.text))
        .with(sizes.global.as_ref().map_or("", |given| &given.text))
        .with(switches.map(u8::from))
        .to_string()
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

    fn as_printed(&self) -> Self {
        Key {
            swept_size: None,
            ..self.clone()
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

/// Any line but the first.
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

/// What a stored journal says.
#[derive(Debug, Default)]
pub struct Contents {
    header: Option<Header>,
    earlier: HashMap<Key, Earlier>,
    /// The length of all whole lines. A power cut may leave a part of one after them.
    whole_bytes: usize,
}

impl Contents {
    fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Started(key) => self.earlier.insert(key, Earlier::InFlight),
            Entry::Abandoned(key) => self.earlier.remove(&key),
            Entry::Sweep { case, sizes } => self.earlier.insert(case, Earlier::Sweep(sizes)),
            Entry::Result(result) => {
                let key = Key::of_result(&result);
                if self.has_start_as_printed(&key) {
                    self.earlier.remove(&key.as_printed());
                }
                self.earlier.insert(key, Earlier::Finished(result))
            }
        };
    }

    fn take(&mut self, key: &Key) -> Option<Earlier> {
        if let Some(earlier) = self.earlier.remove(key) {
            return Some(earlier);
        }
        self.has_start_as_printed(key).then_some(Earlier::InFlight)
    }

    /// In a journal of kernlit 0.1.0, the start of a swept size has only its printed id.
    fn has_start_as_printed(&self, key: &Key) -> bool {
        matches!(self.earlier.get(&key.as_printed()), Some(Earlier::InFlight))
    }
}

/// Refuses a file that is no journal. A power cut may end one at any byte, with zeros after it.
fn check_opening(bytes: &[u8]) -> Result<(), LineMistake> {
    let written = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    let ends_in_zeros = bytes[written.len()..].iter().all(|&byte| byte == 0);
    if written.starts_with(OPENING) || (OPENING.starts_with(written) && ends_in_zeros) {
        return Ok(());
    }
    Err(LineMistake {
        line: 1,
        message: "this is no kernlit journal".into(),
    })
}

pub fn parse(bytes: &[u8]) -> Result<Contents, LineMistake> {
    check_opening(bytes)?;
    let mut contents = Contents::default();
    for (text, line) in bytes.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        if !text.ends_with(b"\n") {
            break;
        }
        contents.whole_bytes += text.len();
        let in_this_line = |message| LineMistake { line, message };
        if line == 1 {
            contents.header = Some(parse_header(text).map_err(in_this_line)?);
        } else if !text.trim_ascii().is_empty() {
            contents.add(parse_line(text).map_err(in_this_line)?);
        }
    }
    Ok(contents)
}

/// The version is read first, since a later one may have other fields.
fn parse_header(text: &[u8]) -> Result<Header, String> {
    let version = &parse_line::<serde_json::Value>(text)?["kernlit_journal"];
    if *version != VERSION {
        return Err(format!(
            "this journal has version {version}, but this kernlit reads only version {VERSION}; \
             upgrade it"
        ));
    }
    parse_line(text)
}

fn parse_line<T: DeserializeOwned>(text: &[u8]) -> Result<T, String> {
    serde_json::from_slice(text).map_err(|error| {
        // serde counts lines from the start of `text`, which would mislead.
        let whole = error.to_string();
        let (reason, _) = whole.rsplit_once(" at line ").unwrap_or((&whole, ""));
        format!("the journal is damaged: {reason}")
    })
}

/// A journal that is open for writing, and locked against other runs.
pub struct Journal {
    path: PathBuf,
    file: Mutex<File>,
    earlier: Mutex<Contents>,
}

impl Journal {
    /// Without `resume` it starts afresh. A file that it refuses stays as it was.
    pub fn open(path: &Path, header: &Header, resume: bool) -> Result<Self, Error> {
        let unusable = |error: io::Error| Error::cannot("use the journal", path, error);
        let refused = |mistake| Error::in_file(path, mistake);
        let mut file = open_locked(path).map_err(unusable)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unusable)?;
        check_opening(&bytes).map_err(refused)?;
        let mut contents = Contents::default();
        if resume {
            contents = parse(&bytes).map_err(refused)?;
        }
        if let Some(found) = &contents.header {
            header.require_same(found).map_err(refused)?;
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
        self.write_line(entry)
            .map_err(|error| Error::cannot("write the journal", &self.path, error))
    }

    fn write_line(&self, entry: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        let Ok(mut file) = self.file.lock() else {
            return Err(io::Error::other("an earlier write failed"));
        };
        let length = file.metadata()?.len();
        if let Err(error) = file.write_all(&line) {
            // Half a line, with more after it, would make the whole journal unreadable.
            let _ = file.set_len(length);
            return Err(error);
        }
        file.sync_data()
    }
}

fn open_locked(path: &Path) -> io::Result<File> {
    std::fs::create_dir_all(files::folder_of(path))?;
    let mut options = File::options();
    let file = options.read(true).append(true).create(true).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // Some network file systems have no locks, which is no reason to refuse them.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        return Err(io::Error::other("another run is writing it"));
    }
    Ok(file)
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
        assert!(earlier(file.with_case("swept [local=1]")).is_none());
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
