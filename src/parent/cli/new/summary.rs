//! Puts into words what has been written.

use crate::parent::tools::skeleton::Draft;
use kernlit_reports::text;
use std::path::Path;

/// So many places that a kernel's cases miss are printed.
const MAX_MISSES: usize = 3;

/// What came of one source.
#[derive(Clone, Copy, derive_more::IsVariant)]
pub enum Done {
    Written {
        kernels: usize,
        /// How many of them have no confirmed case.
        guessed: usize,
    },
    PassedOver,
    Failed,
}

/// For a command that has taken folders.
pub fn of_all(done: &[Done]) -> String {
    let (mut tests, mut all_kernels, mut all_guessed) = (0, 0, 0);
    for one in done {
        if let Done::Written { kernels, guessed } = one {
            tests += 1;
            all_kernels += kernels;
            all_guessed += guessed;
        }
    }
    format!(
        "wrote {tests} of {}, for {}; {all_guessed} without a clean case\n",
        text::counted(done.len(), "test"),
        text::counted(all_kernels, "kernel"),
    )
}

pub fn of_test(target: &Path, drafts: &[Draft]) -> String {
    let cases = text::counted(drafts.iter().map(|draft| draft.cases().len()).sum(), "case");
    let kernels = String::from_iter(drafts.iter().map(of_kernel));
    let target = target.to_string_lossy();
    format!("wrote {}, with {cases}\n{kernels}", text::line(&target))
}

/// What a kernel's cases run of it, and what they miss.
fn of_kernel(draft: &Draft) -> String {
    let (mut lines, coverage) = (draft.doubts(), &draft.coverage);
    let (of_lines, of_branches) = (coverage.line_share(), coverage.branch_share());
    if of_lines.all > 0 {
        let mut shares = format!("{of_lines} of its lines run");
        if of_branches.all > 0 {
            shares += &format!(", and {of_branches} of its branches");
        }
        lines.insert(0, shares);
    }
    let misses = coverage.missed_branches();
    let mut misses = Vec::from_iter(
        misses.map(|(file, branch)| format!("{file}:{}: {}", branch.line, branch.kind)),
    );
    misses.dedup();
    let more = misses.len().saturating_sub(MAX_MISSES);
    lines.extend(misses.into_iter().take(MAX_MISSES));
    lines.extend((more > 0).then(|| format!("... and {more} more")));
    let lines = Vec::from_iter(lines.iter().map(|line| text::line(line)));
    let said = if lines.is_empty() {
        "its lines were not counted".into()
    } else {
        lines.join("\n        ")
    };
    format!("    {}: {said}\n", text::line(draft.name()))
}
