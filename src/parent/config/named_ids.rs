//! Ids that are given in place of paths, as in `kernlit run 'tests/sum.cl::small'`.
//!
//! A word that is the path of something is always that path.

use kernlit_reports::TestId;
use std::path::{Path, PathBuf};

/// An id, or the start of one. It stands for each variant and size that it leaves open.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedId {
    /// Its place among the paths that were given.
    pub origin: usize,
    /// The whole word.
    pub given: String,
    /// All that follows the file, such as `::small [T=float]`.
    pub rest: String,
}

/// The paths to search, and the ids that narrow down what is taken from them.
#[derive(Default)]
pub struct Wanted {
    pub paths: Vec<PathBuf>,
    pub ids: Vec<NamedId>,
}

impl Wanted {
    /// The file of an id counts from the working directory, or else from `root`.
    pub fn from_words(words: &[PathBuf], root: &Path) -> Self {
        let mut wanted = Wanted::default();
        for (origin, word) in words.iter().enumerate() {
            let Some((path, rest)) = split_id(word, root) else {
                wanted.paths.push(word.clone());
                continue;
            };
            let (given, rest) = (word.display().to_string(), rest.into());
            wanted.ids.push(NamedId {
                origin,
                given,
                rest,
            });
            wanted.paths.push(path);
        }
        wanted
    }
}

/// The file that `word` starts with and what follows it, if the word is an id.
pub fn split_id<'a>(word: &'a Path, root: &Path) -> Option<(PathBuf, &'a str)> {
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
    /// The id as results have it, given their name for its file. A link may give a file another.
    pub fn within(&self, file: &str) -> String {
        format!("{file}{}", self.rest)
    }

    /// Whether this is `id`, or `id` without some labels at its end.
    fn covers(&self, id: &TestId) -> bool {
        match id.to_string().strip_prefix(&self.within(&id.file)) {
            Some("") => true,
            Some(labels) => labels.starts_with(" [") && id.labels().ends_with(labels),
            None => false,
        }
    }

    /// Whether this is the id that a size would have, if `case` were swept and had that size.
    pub fn is_a_size_of(&self, case: &TestId) -> bool {
        let before_size = format!("{case}{}", TestId::BEFORE_SIZE);
        self.within(&case.file).starts_with(&before_size)
    }

    pub fn takes_case(&self, case: &TestId, is_swept: bool) -> bool {
        self.covers(case) || (is_swept && self.is_a_size_of(case))
    }
}

/// How one file was asked for.
#[derive(Debug, Default)]
pub struct Naming {
    pub ids: Vec<NamedId>,
    /// Whether no plain path leads to it, so that only what the ids name is taken.
    is_narrow: bool,
}

impl Naming {
    /// `origins` are the places, among the paths that were given, of those that lead to the file.
    pub fn of(origins: &[usize], all_ids: &[NamedId]) -> Self {
        let mut ids = all_ids.to_vec();
        ids.retain(|id| origins.contains(&id.origin));
        let is_narrow = origins
            .iter()
            .all(|at| ids.iter().any(|id| id.origin == *at));
        Naming { ids, is_narrow }
    }

    pub fn takes_case(&self, case: &TestId, is_swept: bool) -> bool {
        !self.is_narrow || self.ids.iter().any(|id| id.takes_case(case, is_swept))
    }

    /// Whether this very id is taken, which may be that of a swept size.
    pub fn takes_size(&self, id: &TestId) -> bool {
        self.takes_case(id, false)
    }
}
