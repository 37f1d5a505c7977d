//! A run's progress on disk, one JSON value a line, so that it can go on after a power cut.
//!
//! A line counts only once it is whole, and a file that is no journal is never changed.

mod counts;
mod file;

pub use counts::{CodeShape, PackedCounts};
pub use file::Journal;

use super::coverage::TaskCounts;
use super::fingerprint;
use crate::common::digest::Digest;
use crate::common::model::{Guards, Rounds, SweptSize, UnsetLocalSize};
use crate::parent::client::Device;
use crate::parent::error::LineMistake;
use crate::parent::settings::Settings;
use crate::parent::suite::Suite;
use kernlit_reports::coverage::Coverage;
use kernlit_reports::{TestId, TestResult};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const VERSION: u32 = 1;
/// How every journal starts.
pub const OPENING: &[u8] = br#"{"kernlit_journal":"#;

/// The first line. It says which run began the journal, for the entries that have no fingerprint.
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
            tests: digest_of_tests(suite, devices, settings),
            devices: devices.iter().map(describe).collect(),
        }
    }
}

/// Stored journals hold this value, so what goes into it, and in which order, must not change.
fn digest_of_tests(suite: &Suite, devices: &[Device], settings: &Settings) -> String {
    let mut digest = suite.digest_of_ids();
    for test in suite.files() {
        digest = digest.with(&test.bytes);
    }
    let sizes = &settings.terms.sizes;
    let switches = [
        sizes.unset_local == UnsetLocalSize::Sweep,
        settings.terms.guards == Guards::Off,
    ];
    // An option that journals of kernlit 0.1.0 lack adds nothing while it has its default.
    if settings.terms.rounds != Rounds::default() {
        digest = digest.with(settings.terms.rounds.count().to_le_bytes());
    }
    let build_options = settings.terms.build_options();
    if !build_options.is_empty() {
        digest = digest.with(build_options);
    }
    for kind in &settings.terms.allowed {
        digest = digest.with(kind.name());
    }
    if let Some(checks) = settings.terms.oclgrind
        && !(checks.races && checks.uninit)
    {
        digest = digest.with([checks.races, checks.uninit].map(u8::from));
    }
    for device in devices {
        digest = fingerprint::with_driver_variables(digest, device);
    }
    digest
        .with(sizes.local.as_ref().map_or("", |given| &given.text))
        .with(sizes.global.as_ref().map_or("", |given| &given.text))
        .with(switches.map(u8::from))
        .to_string()
}

/// Names one result of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// An entry, with the fingerprint of all that it depends on. kernlit 0.1.0 wrote none.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stamped<T> {
    #[serde(flatten)]
    pub entry: T,
    #[serde(default)]
    pub fingerprint: Option<String>,
}

impl<T> Stamped<T> {
    pub fn new(entry: T, fingerprint: Digest) -> Self {
        let fingerprint = Some(fingerprint.to_string());
        Stamped { entry, fingerprint }
    }
}

/// The sizes of a swept case.
#[derive(Debug, Serialize, Deserialize)]
pub struct CaseSizes {
    pub case: Key,
    pub sizes: Vec<SweptSize>,
}

/// A result, with its coverage if it was counted.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredResult {
    #[serde(flatten)]
    pub result: Box<TestResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<PackedCounts>,
}

/// Any line but the first.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Started(Stamped<Key>),
    /// It was stopped in good order, so it is not to blame.
    Abandoned(Key),
    Sweep(Stamped<CaseSizes>),
    Result(Stamped<StoredResult>),
    /// It comes once, before the first result that has it.
    Shape(CodeShape),
}

impl Entry {
    fn key(&self) -> Option<Key> {
        Some(match self {
            Entry::Started(Stamped { entry: key, .. }) | Entry::Abandoned(key) => key.clone(),
            Entry::Sweep(sweep) => sweep.entry.case.clone(),
            Entry::Result(result) => Key::of_result(&result.entry.result),
            Entry::Shape(_) => return None,
        })
    }
}

/// The last that a journal says of an id.
#[derive(Debug)]
pub enum Earlier {
    InFlight,
    Sweep(Vec<SweptSize>),
    Finished(Box<TestResult>, Option<TaskCounts>),
}

/// What a stored journal says.
#[derive(Debug, Default)]
pub struct StoredJournal {
    header: Option<Header>,
    earlier: HashMap<Key, Stamped<Earlier>>,
    /// They stay packed until their result is taken.
    counts: HashMap<Key, PackedCounts>,
    shapes: HashMap<String, Coverage>,
    /// The length of all whole lines. A power cut may leave a part of one after them.
    whole_bytes: usize,
}

impl StoredJournal {
    fn add(&mut self, line: Entry) {
        let key = line.key().unwrap_or_default();
        self.counts.remove(&key);
        let (entry, fingerprint) = match line {
            Entry::Shape(shape) => return drop(self.shapes.insert(shape.digest, shape.files)),
            Entry::Started(it) => (Earlier::InFlight, it.fingerprint),
            Entry::Abandoned(_) => return drop(self.earlier.remove(&key)),
            Entry::Sweep(it) => (Earlier::Sweep(it.entry.sizes), it.fingerprint),
            Entry::Result(it) => {
                if self.has_start_as_printed(&key) {
                    self.earlier.remove(&key.as_printed());
                }
                let StoredResult { result, counts } = it.entry;
                (self.counts).extend(counts.map(|counts| (key.clone(), counts)));
                (Earlier::Finished(result, None), it.fingerprint)
            }
        };
        self.earlier.insert(key, Stamped { entry, fingerprint });
    }

    fn take(&mut self, key: &Key) -> Option<Stamped<Earlier>> {
        if let Some(mut earlier) = self.earlier.remove(key) {
            if let Earlier::Finished(_, counted) = &mut earlier.entry
                && let Some(packed) = self.counts.remove(key)
            {
                *counted = Some(packed.unpacked(&self.shapes)?);
            }
            return Some(earlier);
        }
        self.has_start_as_printed(key).then_some(Stamped {
            entry: Earlier::InFlight,
            fingerprint: None,
        })
    }

    /// In a journal of kernlit 0.1.0, the start of a swept size has only its printed id.
    fn has_start_as_printed(&self, key: &Key) -> bool {
        let found = self.earlier.get(&key.as_printed());
        found.is_some_and(|old| matches!(old.entry, Earlier::InFlight) && old.fingerprint.is_none())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadJournal {
    #[error("this is no kernlit journal")]
    Foreign,
    #[error(
        "this journal has version {0}, but this kernlit reads only version {VERSION}; upgrade it"
    )]
    Version(serde_json::Value),
    #[error("the journal is damaged: {0}")]
    Damaged(String),
}

/// Refuses a file that is no journal. A power cut may end one at any byte, with zeros after it.
fn check_opening(bytes: &[u8]) -> Result<(), LineMistake<BadJournal>> {
    let written = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    let ends_in_zeros = bytes[written.len()..].iter().all(|&byte| byte == 0);
    if written.starts_with(OPENING) || (OPENING.starts_with(written) && ends_in_zeros) {
        return Ok(());
    }
    Err(LineMistake {
        line: 1,
        cause: BadJournal::Foreign,
    })
}

pub fn parse(bytes: &[u8]) -> Result<StoredJournal, LineMistake<BadJournal>> {
    check_opening(bytes)?;
    let mut contents = StoredJournal::default();
    for (text, line) in bytes.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        if !text.ends_with(b"\n") {
            break;
        }
        contents.whole_bytes += text.len();
        let in_this_line = |cause| LineMistake { line, cause };
        if line == 1 {
            contents.header = Some(parse_header(text).map_err(in_this_line)?);
        } else if !text.trim_ascii().is_empty() {
            contents.add(parse_line(text).map_err(in_this_line)?);
        }
    }
    Ok(contents)
}

/// The version is read first, since a later one may have other fields.
fn parse_header(text: &[u8]) -> Result<Header, BadJournal> {
    let version = &parse_line::<serde_json::Value>(text)?["kernlit_journal"];
    if *version != VERSION {
        return Err(BadJournal::Version(version.clone()));
    }
    parse_line(text)
}

fn parse_line<T: DeserializeOwned>(text: &[u8]) -> Result<T, BadJournal> {
    serde_json::from_slice(text).map_err(|error| {
        // serde counts lines from the start of `text`, which would mislead.
        let whole = error.to_string();
        let (reason, _) = whole.rsplit_once(" at line ").unwrap_or((&whole, ""));
        BadJournal::Damaged(reason.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &[u8] = include_bytes!("../../../../tests/fixtures/journal-v1.jsonl");

    #[test]
    fn a_journal_of_version_1_still_opens() {
        let mut contents = parse(SAMPLE).unwrap();
        let mut earlier = |id: TestId| Some(contents.take(&Key::new(&id, "Card"))?.entry);
        let file = TestId::of_file("a.cl");
        let swept = file.with_case("swept");
        assert!(matches!(earlier(swept.clone()), Some(Earlier::Sweep(sizes)) if sizes.len() == 2));
        assert!(matches!(
            earlier(swept.at_size("1")),
            Some(Earlier::Finished(result, None)) if result.status == kernlit_reports::Status::Pass
        ));
        assert!(matches!(
            earlier(swept.at_size("NULL")),
            Some(Earlier::InFlight)
        ));
        assert!(earlier(file.with_case("stopped")).is_none());
        assert!(earlier(file.with_case("swept [local=1]")).is_none());
    }

    #[test]
    fn the_counts_in_a_journal_of_version_1_still_open() {
        let stored = include_bytes!("../../../../tests/fixtures/journal-v1-coverage.jsonl");
        let key = Key::new(&TestId::of_file("a.cl").with_case("small"), "Card");
        let earlier = parse(stored).unwrap().take(&key).unwrap().entry;
        let Earlier::Finished(_, Some(counted)) = earlier else {
            panic!("no counts in {earlier:?}");
        };
        let file = &counted.counts.files["a.cl"];
        let branches = file.branches.iter().map(|one| (one.reached, one.count));
        assert_eq!(file.lines, [(5, 8), (6, 8), (7, 3)].into());
        assert_eq!(file.functions[0].count, 8);
        assert_eq!(Vec::from_iter(branches), [(8, 3), (8, 5)]);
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
