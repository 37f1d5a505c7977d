//! The *spool*: the folder through which the recorder and kernlit speak.
//!
//! What is written here is on the disk before the call returns, so it outlasts a crash of the
//! machine. No file stays open, since an application may close descriptors that it does not know.

use crate::ledger::{Blob, Entry};
use crate::quota::Wishes;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// Gives the recorder the spool's absolute path.
pub const VARIABLE: &str = "KERNLIT_RECORDING";
/// It changes with any change to the ledger's entries or to the request.
const VERSION: u32 = 3;
/// The first version whose recorder cleared new memory.
const CLEARING_VERSION: u32 = 2;

/// What kernlit leaves for the recorder.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub wishes: Wishes,
    /// The libraries of the drivers, for a loader that has no layers.
    pub drivers: Vec<String>,
    /// Whether the tests are to have no tolerances. It is here for `--finish`.
    #[serde(default)]
    pub is_exact: bool,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    request: T,
}

/// How far one process has got. It is in a file that the process maps, so it outlasts a crash.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub launches: u64,
    /// The [`digest`] of the name of the kernel that was launched last.
    pub last_kernel: u64,
    pub last_number: u64,
}

impl Tally {
    pub(crate) const BYTES: usize = 24;
}

pub struct Spool(PathBuf);

/// It is the same in every process, but not in every release.
pub fn digest(value: &(impl Hash + ?Sized)) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Spool {
    /// Makes the folder, which must not exist.
    pub fn create(folder: &Path, request: &Request) -> io::Result<Self> {
        fs::create_dir(folder)?;
        let spool = Spool::at(folder);
        fs::create_dir(folder.join("blobs"))?;
        fs::create_dir(folder.join("tallies"))?;
        File::create(folder.join("ledger"))?;
        // A spool that is kept lies within a folder that users commit.
        fs::write(folder.join(".gitignore"), "*\n")?;
        let version = VERSION;
        let bytes = serde_json::to_vec(&Versioned { version, request })?;
        write_and_sync(&folder.join("request.json"), &bytes)?;
        Ok(spool)
    }

    pub fn at(folder: &Path) -> Self {
        Spool(folder.into())
    }

    pub fn request(&self) -> io::Result<Request> {
        Ok(serde_json::from_value(self.versioned()?.request)?)
    }

    /// Whether its buffers may hold bytes that the application never gave to OpenCL.
    pub fn may_hold_leftovers(&self) -> io::Result<bool> {
        Ok(self.versioned()?.version < CLEARING_VERSION)
    }

    fn versioned(&self) -> io::Result<Versioned<serde_json::Value>> {
        let bytes = fs::read(self.0.join("request.json"))?;
        let read: Versioned<serde_json::Value> = serde_json::from_slice(&bytes)?;
        if read.version > VERSION {
            return Err(io::Error::other("a later version of kernlit made it"));
        }
        Ok(read)
    }

    /// A line starts and ends with a line end, so that half of one spoils no other.
    pub(crate) fn append(&self, entry: &Entry) -> io::Result<()> {
        let line = format!("\n{}\n", serde_json::to_string(entry)?);
        let mut ledger = File::options().append(true).open(self.0.join("ledger"))?;
        ledger.write_all(line.as_bytes())?;
        ledger.sync_data()
    }

    /// The whole entries from `offset` on. That moves to their end.
    pub fn entries(&self, offset: &mut u64) -> io::Result<Vec<Entry>> {
        let (mut ledger, mut bytes) = (File::open(self.0.join("ledger"))?, Vec::new());
        ledger.seek(SeekFrom::Start(*offset))?;
        ledger.read_to_end(&mut bytes)?;
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').unwrap_or(0));
        *offset += bytes.len() as u64;
        let lines = bytes.split(|&byte| byte == b'\n');
        Ok(lines.flat_map(serde_json::from_slice).collect())
    }

    pub(crate) fn name_for(bytes: &[u8]) -> Blob {
        Blob(format!("{:016x}-{}", digest(bytes), bytes.len()))
    }

    pub(crate) fn store(&self, bytes: &[u8]) -> io::Result<Blob> {
        let blob = Spool::name_for(bytes);
        let path = self.0.join("blobs").join(&blob.0);
        if !path.exists() {
            let writer = digest(&(std::process::id(), std::thread::current().id()));
            let draft = path.with_extension(writer.to_string());
            write_and_sync(&draft, bytes)?;
            fs::rename(draft, path)?;
        }
        Ok(blob)
    }

    pub fn read(&self, blob: &Blob) -> io::Result<Vec<u8>> {
        fs::read(self.0.join("blobs").join(&blob.0))
    }

    /// A file of zeros for this process's [`Tally`].
    pub(crate) fn new_tally(&self, name: &str) -> io::Result<File> {
        let mut file = File::create_new(self.0.join("tallies").join(name))?;
        file.write_all(&[0; Tally::BYTES])?;
        Ok(file)
    }

    pub fn tallies(&self) -> io::Result<Vec<Tally>> {
        let mut tallies = Vec::new();
        for entry in fs::read_dir(self.0.join("tallies"))? {
            if let [launches, kernel, number] = fs::read(entry?.path())?.as_chunks().0 {
                tallies.push(Tally {
                    launches: u64::from_ne_bytes(*launches),
                    last_kernel: u64::from_ne_bytes(*kernel),
                    last_number: u64::from_ne_bytes(*number),
                });
            }
        }
        Ok(tallies)
    }
}

fn write_and_sync(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}
