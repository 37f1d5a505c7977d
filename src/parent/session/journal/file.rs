//! The journal's file while a run writes it.

use super::{Earlier, Entry, Header, Key, Stamped, StoredJournal, check_opening, parse};
use crate::common::sys::files;
use crate::parent::error::Error;
use crate::parent::locking::locked;
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// A journal that is open for writing, and locked against other runs.
pub struct Journal {
    path: PathBuf,
    writer: Mutex<Writer>,
    earlier: Mutex<StoredJournal>,
    /// Whether the tests, options and devices of its first line are those of this run.
    pub began_with_this_run: bool,
}

struct Writer {
    file: File,
    length: u64,
    /// Where the line starts that says of each task in flight that it has begun.
    in_flight: HashMap<Key, u64>,
    /// The digests of the shapes that the file has.
    shapes: HashSet<String>,
    /// Why a write failed. No line is added after that.
    failure: Option<io::Error>,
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
        let mut contents = StoredJournal::default();
        if resume {
            contents = parse(&bytes).map_err(refused)?;
        }
        let length = contents.whole_bytes as u64;
        file.set_len(length).map_err(unusable)?;
        file.seek(SeekFrom::End(0)).map_err(unusable)?;
        let mut writer = Writer {
            file,
            length,
            in_flight: HashMap::new(),
            shapes: contents.shapes.keys().cloned().collect(),
            failure: None,
        };
        if contents.header.is_none() {
            writer.write_line(header).map_err(unusable)?;
            // A new file's name must reach the disk too. Not every file system can be asked to.
            let _ = File::open(files::folder_of(path)).and_then(|folder| folder.sync_all());
        }
        Ok(Journal {
            path: path.into(),
            writer: writer.into(),
            began_with_this_run: contents.header.as_ref() == Some(header),
            earlier: contents.into(),
        })
    }

    pub fn take_earlier(&self, key: &Key) -> Option<Stamped<Earlier>> {
        locked(&self.earlier).take(key)
    }

    /// It returns once the line is on the disk, and is false if the journal is lost.
    pub fn append(&self, entry: &Entry) -> bool {
        let mut writer = locked(&self.writer);
        if writer.failure.is_none()
            && let Err(error) = writer.append(entry)
        {
            writer.give_up(error);
        }
        writer.failure.is_none()
    }

    /// Why the journal is lost, if it is.
    pub fn failure(&self) -> Option<Error> {
        let writer = locked(&self.writer);
        let cause = writer.failure.as_ref()?;
        Some(Error::cannot("write the journal", &self.path, cause))
    }
}

impl Writer {
    fn append(&mut self, entry: &Entry) -> io::Result<()> {
        if let Entry::Shape(shape) = entry
            && !self.shapes.insert(shape.digest.clone())
        {
            return Ok(());
        }
        let start = self.length;
        self.write_line(entry)?;
        match (entry, entry.key()) {
            (Entry::Started(_), Some(key)) => self.in_flight.insert(key, start),
            (_, key) => key.and_then(|key| self.in_flight.remove(&key)),
        };
        Ok(())
    }

    fn write_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.file.write_all(&line)?;
        self.file.sync_data()?;
        self.length += line.len() as u64;
        Ok(())
    }

    /// There is no room to say that the tasks in flight are sound, and a resumed run would call
    /// them crashes. So the journal is cut back to before the first of them began.
    fn give_up(&mut self, error: io::Error) {
        let first_start = self.in_flight.values().min().copied();
        let _ = self.file.set_len(first_start.unwrap_or(self.length));
        let _ = self.file.sync_data();
        self.failure = Some(error);
    }
}

fn open_locked(path: &Path) -> io::Result<File> {
    std::fs::create_dir_all(files::folder_of(path))?;
    let mut options = File::options();
    // Windows cannot shorten a file that was opened for appending.
    let file = options.read(true).write(true).create(true).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // Some network file systems have no locks, which is no reason to refuse them.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        return Err(io::Error::other("another run is writing it"));
    }
    Ok(file)
}
