//! Gathers what an update has changed, and says it.

use super::line::Line;
use super::section::has_same_place;
use super::sheet::Block;
use itertools::Itertools;
use kernlit_parser::HeaderKey;
use kernlit_reports::text::{self, counted, first_few};
use std::collections::{BTreeMap, BTreeSet};

/// So many names are spelt out on one line.
const MAX_NAMED: usize = 8;

/// Why a case or a file is named. It prints as the start of a line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, derive_more::Display)]
pub enum Reason {
    #[display("other outputs for the same inputs")]
    HasOtherOutputs,
    #[display("other inputs or sizes")]
    HasOtherInputs,
    #[display("recorded on another device than before")]
    HasOtherDevice,
    #[display("another source, or other options, flags or names")]
    HasOtherLines,
    #[display("a line of yours no longer fits, and is now a comment that starts with `was:`")]
    HasFormerLine,
    #[display("not updated, since you gave it other inputs")]
    HasOwnInputs,
    #[display("not updated, since this run did not record it")]
    NotRecorded,
    #[display(
        "not updated, since the application was not built from its files as they are now; rebuild it, or delete the test"
    )]
    IsStale,
    #[display(
        "not updated, since the application took a binary from its cache; empty that, or pass --refuse-binaries"
    )]
    CameAsBinary,
    #[display("no longer recorded, and removed")]
    Removed,
    #[display("no longer recorded, but kept since you edited it; delete it if its kernel is gone")]
    GoneButEdited,
    #[display("not written, since you deleted it")]
    StaysDeleted,
    #[display("no longer used, but kept since it may hold your edits")]
    UnusedButKept,
}

#[derive(Default)]
pub struct Changes {
    pub new_kernels: BTreeSet<String>,
    pub vanished_kernels: BTreeSet<String>,
    pub added_cases: usize,
    pub removed_cases: usize,
    /// The files that were written or removed.
    pub files: usize,
    /// The tests that other commands have recorded into the folder.
    pub tests_of_others: usize,
    differing_outputs: usize,
    /// By the kernel.
    parameters: BTreeMap<String, BTreeSet<ParameterChange>>,
    named: BTreeMap<Reason, Vec<String>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, derive_more::Display)]
enum ParameterChange {
    #[display("`{_0}` is new")]
    New(String),
    #[display("`{_0}` is gone")]
    Gone(String),
    #[display("`{_0}` has another type")]
    Retyped(String),
}

impl Changes {
    pub fn note(&mut self, reason: Reason, id: String) {
        self.named.entry(reason).or_default().push(id);
    }

    /// It grows with all that is said of a case or a file.
    pub(super) fn remark_count(&self) -> usize {
        self.added_cases + self.parameters.len() + self.named.values().map(Vec::len).sum::<usize>()
    }

    pub(super) fn compare_parameters(&mut self, kernel: &str, earlier: &Block, later: &Block) {
        let [earlier, later] = [earlier, later].map(|case| {
            let arguments = case.lines.iter().filter(|line| !line.is(HeaderKey::Buffer));
            let typed = |line: &Line| {
                Some((
                    line.target()?.to_owned(),
                    line.argument()?.element().to_owned(),
                ))
            };
            BTreeMap::from_iter(arguments.filter_map(typed))
        });
        for name in earlier.keys().chain(later.keys()).cloned() {
            let change = match (earlier.get(&name), later.get(&name)) {
                (None, _) => ParameterChange::New(name),
                (_, None) => ParameterChange::Gone(name),
                (Some(old), Some(new)) if old != new && !old.is_empty() && !new.is_empty() => {
                    ParameterChange::Retyped(name)
                }
                _ => continue,
            };
            self.parameters
                .entry(kernel.into())
                .or_default()
                .insert(change);
        }
    }

    pub(super) fn compare_outputs(&mut self, id: String, earlier: &Block, later: &Block) {
        let data = |line: &Line| line.argument().map(|argument| argument.data);
        let has_changed = |line: &&Line| {
            let mut old = earlier.lines.iter().filter(|old| has_same_place(old, line));
            line.is_expectation() && old.any(|old| data(old) != data(line))
        };
        let outputs = later.lines.iter().filter(has_changed).filter_map(|line| {
            match line.is(HeaderKey::Buffer) {
                true => line.target()?.rsplit_once('_').map(|(output, _)| output),
                false => line.target(),
            }
        });
        if let count @ 1.. = outputs.unique().count() {
            self.differing_outputs += count;
            self.note(Reason::HasOtherOutputs, id);
        }
    }

    pub fn summary(&self) -> String {
        let mut lines = Vec::new();
        for (label, kernels) in [
            ("new", &self.new_kernels),
            ("vanished", &self.vanished_kernels),
        ] {
            let names = Vec::from_iter(kernels.iter().map(|name| format!("`{name}`")));
            if !names.is_empty() {
                lines.push(format!("{label} kernels: {}", first_few(&names, MAX_NAMED)));
            }
        }
        for (kernel, changes) in &self.parameters {
            lines.push(format!(
                "other parameters of `{kernel}`: {}",
                changes.iter().join(", ")
            ));
        }
        for (reason, ids) in &self.named {
            lines.push(format!("{reason}:"));
            lines.extend(ids.iter().take(MAX_NAMED).map(|id| format!("    {id}")));
            lines.extend(
                (ids.len() > MAX_NAMED).then(|| format!("    and {} more", ids.len() - MAX_NAMED)),
            );
        }
        if self.tests_of_others > 0 {
            lines.push(format!(
                "not updated: {} that other commands have recorded",
                counted(self.tests_of_others, "test file")
            ));
        }
        lines.push(match self.files {
            0 => "nothing has changed".into(),
            files => format!(
                "updated {}: {} with other values, {} added, {} removed",
                counted(files, "file"),
                counted(self.differing_outputs, "output"),
                counted(self.added_cases, "case"),
                self.removed_cases
            ),
        });
        lines
            .iter()
            .map(|line| format!("{}\n", text::line(line)))
            .collect()
    }
}
