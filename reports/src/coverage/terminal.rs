//! The part of the summary that gives each file's share, and the places that never ran.

use super::{FileCoverage, RunCoverage, shares};
use crate::text::{first_few, line};
use itertools::Itertools;

/// A file's list stops after this many entries. The report files hold them all.
const MAX_LISTED: usize = 10;

/// Lines of which none ran.
struct UnrunLines<'a> {
    first: u32,
    last: u32,
    /// It is empty unless the lines are whole functions.
    functions: Vec<&'a str>,
}

pub fn summary(coverage: &RunCoverage) -> String {
    let all = &coverage.counts;
    let mut text = format!(
        "coverage: {}\n",
        shares(all.line_share(), all.branch_share())
    );
    for (name, file) in &all.files {
        let name = line(name);
        let shares = shares(file.line_share(), file.branch_share());
        text += &format!("    {name}: {shares}\n");
        let misses = misses(file);
        for (_, miss) in misses.iter().take(MAX_LISTED).sorted() {
            text += &format!("        {name}:{}\n", line(miss));
        }
        if let more @ 1.. = misses.len().saturating_sub(MAX_LISTED) {
            text += &format!("        ... and {more} more; --html and --lcov show them all\n");
        }
    }
    text
}

/// Each with its first line. Lines that never ran come before the branches, since they matter more.
fn misses(file: &FileCoverage) -> Vec<(u32, String)> {
    let lines = unrun_lines(file).into_iter();
    let branches = file.missed_branches();
    let branches =
        branches.map(|branch| (branch.line, format!("{}: {}", branch.line, branch.kind)));
    let lines = lines.map(|lines| (lines.first, lines.to_string()));
    lines.chain(branches.unique()).collect()
}

fn unrun_lines(file: &FileCoverage) -> Vec<UnrunLines<'_>> {
    let unrun = file.functions.iter().filter(|function| function.count == 0);
    let unrun = unrun.map(|function| (function.line, function.name.as_str()));
    let mut functions_at = unrun.into_group_map();
    let (mut all, mut is_open) = (Vec::<UnrunLines>::new(), false);
    for (&line, &count) in &file.lines {
        if count == 0 {
            let functions = functions_at.remove(&line).unwrap_or_default();
            match all.last_mut().filter(|_| is_open) {
                Some(open) if functions.is_empty() || !open.functions.is_empty() => {
                    open.last = line;
                    open.functions.extend(functions);
                }
                _ => all.push(UnrunLines {
                    first: line,
                    last: line,
                    functions,
                }),
            }
        }
        is_open = count == 0;
    }
    all
}

impl std::fmt::Display for UnrunLines<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.first)?;
        if self.last > self.first {
            write!(f, "-{}", self.last)?;
        }
        let names = Vec::from_iter(
            self.functions
                .iter()
                .unique()
                .map(|name| format!("`{name}`")),
        );
        match names.is_empty() {
            true => write!(f, ": never ran"),
            false => write!(f, ": {} never ran", first_few(&names, 3)),
        }
    }
}
