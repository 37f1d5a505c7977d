//! Finds which of two sets of tests are of the same program.
//!
//! A kernel's name is not enough, since a library may generate many programs with one name.

use super::cases::CaseText;
use super::is_named_as_stored;
use super::sheet::Sheet;
use crate::common::sys::files;
use itertools::Itertools;
use kernlit_parser::HeaderKey;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// All by which a test is known again.
pub struct Profile<'a> {
    cases: Vec<CaseText<'a>>,
    options: Option<String>,
    /// The application's files that it joins.
    own_files: BTreeSet<PathBuf>,
    /// The texts that are stored for it.
    copies: BTreeSet<String>,
}

/// How surely two tests are of one program. An earlier field counts for more than all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    pub is_same_program: bool,
    /// It is false if each has files of the application, and they have none in common.
    pub has_no_other_files: bool,
    shared_sources: usize,
    has_same_options: bool,
    same_launches: usize,
    similar_launches: usize,
}

impl<'a> Profile<'a> {
    /// `recorded` has its cases, and `written` names its sources, counted from `folder`.
    pub fn of(recorded: &'a Sheet, written: &Sheet, folder: &Path) -> Self {
        let sources = written.program_paths().sources.into_iter();
        let (copies, own): (Vec<_>, Vec<_>) = sources.partition(|path| is_named_as_stored(path));
        Profile {
            cases: CaseText::all_of(recorded),
            options: recorded.config().value(HeaderKey::BuildOptions),
            own_files: own
                .iter()
                .flat_map(|path| files::canonical(&folder.join(path)))
                .collect(),
            copies: copies
                .iter()
                .flat_map(|path| files::read_text(&folder.join(path)))
                .collect(),
        }
    }

    /// `None` if they have no kernel in common, even under another name.
    pub fn likeness(&self, later: &Profile<'a>) -> Option<Likeness> {
        let count = |is_alike: fn(&CaseText<'a>, &CaseText<'a>) -> bool| {
            let has_partner =
                |case: &&CaseText<'a>| later.cases.iter().any(|other| is_alike(case, other));
            self.cases.iter().filter(has_partner).count()
        };
        let shared_files = self.own_files.intersection(&later.own_files).count();
        let has_other_files =
            shared_files == 0 && !self.own_files.is_empty() && !later.own_files.is_empty();
        let may_be_renamed = !has_other_files && count(CaseText::is_renamed_to) > 0;
        if count(|a, b| a.kernel == b.kernel) == 0 && !may_be_renamed {
            return None;
        }
        let shared_sources = shared_files + self.copies.intersection(&later.copies).count();
        let has_same_sources = self.own_files == later.own_files && self.copies == later.copies;
        let has_same_options = self.options == later.options;
        Some(Likeness {
            is_same_program: shared_sources > 0 && has_same_sources && has_same_options,
            has_no_other_files: !has_other_files,
            shared_sources,
            has_same_options,
            same_launches: count(|a, b| a.has_name_of(b) && a.starts_like(b)),
            similar_launches: count(CaseText::starts_like) + count(CaseText::has_name_of),
        })
    }

    pub fn shares_kernel_with(&self, other: &Profile) -> bool {
        let mut pairs = self.cases.iter().cartesian_product(&other.cases);
        pairs.any(|(a, b)| a.kernel == b.kernel)
    }
}

/// For each of `count` things on the left, the index of its partner on the right. The pair with the
/// highest rank is made first, and one without a rank never is.
pub fn best_pairs<Rank: Ord>(
    count: usize,
    right_count: usize,
    rank: impl Fn(usize, usize) -> Option<Rank>,
) -> Vec<Option<usize>> {
    let pairs = (0..count).cartesian_product(0..right_count);
    let ranked = pairs.filter_map(|(left, right)| Some((Reverse(rank(left, right)?), left, right)));
    let mut partners = vec![None; count];
    for (_, left, right) in ranked.sorted() {
        if partners[left].is_none() && !partners.contains(&Some(right)) {
            partners[left] = Some(right);
        }
    }
    partners
}
