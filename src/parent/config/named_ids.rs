//! Ids that are given in place of paths, as in `kernlit run 'tests/sum.cl::small'`.
//!
//! A word that is the path of something is always that path.

use crate::common::sys::files;
use kernlit_reports::TestId;
use std::fmt;
use std::path::{Path, PathBuf};

/// An id, or the start of one. It stands for each variant and size that it leaves open.
#[derive(Clone, Debug)]
pub struct NamedId {
    /// As ids give it.
    pub file: String,
    /// All that follows the file, such as `::small [T=float]`.
    pub rest: String,
    /// Whether another path takes all of the file anyway.
    pub has_whole_file: bool,
}

/// The paths to search, and the ids that narrow down what is taken from them.
pub struct Wanted {
    pub paths: Vec<PathBuf>,
    pub ids: Vec<NamedId>,
}

impl Wanted {
    /// The file of an id counts from the working directory, or else from `root`.
    pub fn from_words(words: &[PathBuf], root: &Path) -> Self {
        let split: Vec<_> = words.iter().map(|word| split_id(word, root)).collect();
        let mut plain = Vec::new();
        for (word, split) in words.iter().zip(&split) {
            if split.is_none() {
                plain.extend(word.canonicalize());
            }
        }
        let (mut paths, mut ids) = (Vec::new(), Vec::new());
        for (word, split) in words.iter().zip(split) {
            let Some((path, rest)) = split else {
                paths.push(word.clone());
                continue;
            };
            let real = path.canonicalize().unwrap_or_default();
            let anchored = files::anchored(&path, root).unwrap_or_default();
            ids.push(NamedId {
                file: files::relative(&anchored, root).to_string_lossy().into(),
                rest: rest.into(),
                has_whole_file: plain.iter().any(|whole| real.starts_with(whole)),
            });
            paths.push(path);
        }
        Wanted { paths, ids }
    }
}

/// The file that `word` starts with, and what follows it.
fn split_id<'a>(word: &'a Path, root: &Path) -> Option<(PathBuf, &'a str)> {
    let text = word.to_str().filter(|_| word.symlink_metadata().is_err())?;
    for (at, _) in text.char_indices() {
        let (file, rest) = text.split_at(at);
        if !rest.starts_with("::") && !rest.starts_with(" [") {
            continue;
        }
        let mut places = [PathBuf::from(file), root.join(file)].into_iter();
        if let Some(path) = places.find(|path| path.is_file()) {
            return Some((path, rest));
        }
    }
    None
}

impl NamedId {
    /// Whether this is `id`, or `id` without some labels at its end.
    pub fn covers(&self, id: &TestId) -> bool {
        match id.to_string().strip_prefix(&self.to_string()) {
            Some("") => true,
            Some(labels) => labels.starts_with(" [") && id.labels().ends_with(labels),
            None => false,
        }
    }

    /// Whether this is the id that a size would have, if `case` were swept and had that size.
    pub fn is_a_size_of(&self, case: &str) -> bool {
        let before_size = format!("{case}{}", TestId::BEFORE_SIZE);
        self.to_string().starts_with(&before_size)
    }
}

impl fmt::Display for NamedId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.file, self.rest)
    }
}
