//! Digests of what test files hold and use, which show whether a stored result is still of them.

use super::{FileStamp, Suite};
use crate::common::dependencies::Scanner;
use crate::common::digest::Digest;
use crate::common::sys::files;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Data files may be large, so they are read in pieces of this size.
const PIECE_BYTES: u64 = 1 << 20;

/// One test file, with the sources and data that it uses.
pub struct FileDigest {
    /// It is the same on every machine.
    pub digest: Digest,
    /// Whether a macro names an included file, so that `digest` may lack it.
    pub may_lack_some: bool,
    /// The other files that it uses, as they were before they were read for the digest.
    used: Vec<FileStamp>,
}

impl FileDigest {
    pub fn uses_other_files(&self) -> bool {
        !self.used.is_empty()
    }

    /// A worker reads the files later, so it may have seen others than the digest is of.
    pub fn has_changed(&self) -> bool {
        self.used.iter().any(FileStamp::has_changed)
    }
}

/// The contents of each file that has a job, by the file's number.
pub fn of_files(suite: &Suite) -> BTreeMap<usize, FileDigest> {
    let mut scanner = Scanner::default();
    let mut known = HashMap::new();
    let mut all = BTreeMap::new();
    for job in &suite.jobs {
        all.entry(job.file_number).or_insert_with(|| {
            let used = scanner.dependencies(&suite.mentions[job.file_number]);
            let mut digest = Digest::default().with(&job.test.bytes);
            let mut stamps = Vec::new();
            for file in &used.files {
                let entry = known.entry(file.path.clone());
                let look = |path: &PathBuf| (FileStamp::now(path), digest_of(path).ok());
                let (stamp, of_file) = entry.or_insert_with_key(look);
                // A file that cannot be read differs from every file that can.
                let of_file = of_file.map(|digest| digest.to_string()).unwrap_or_default();
                digest = digest.with(&file.name).with(of_file);
                stamps.push(stamp.clone());
            }
            FileDigest {
                digest,
                may_lack_some: used.may_lack_some,
                used: stamps,
            }
        });
    }
    all
}

fn digest_of(path: &Path) -> io::Result<Digest> {
    let file = files::open(path)?;
    let mut digest = Digest::default();
    let mut piece = Vec::new();
    while (&file).take(PIECE_BYTES).read_to_end(&mut piece)? > 0 {
        digest = digest.with(&piece);
        piece.clear();
    }
    Ok(digest)
}
