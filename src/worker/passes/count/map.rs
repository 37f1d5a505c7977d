//! What the counters of one program say of the user's files.

use super::tally::Tally;
use clc::Span;
use kernlit_reports::coverage::{Branch, BranchKind, Coverage, FileCoverage, Function};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub struct ProgramMap {
    /// The names of its files.
    pub files: Vec<String>,
    /// Those that it defines.
    pub functions: Vec<FunctionMap>,
    pub counters: usize,
}

#[derive(Default)]
pub struct FunctionMap {
    pub name: String,
    /// Where its name is.
    pub span: Span,
    pub entries: Tally,
    pub is_kernel: bool,
    /// For a kernel, its own name and those of all that it may call, directly or not.
    pub reached: Vec<String>,
    /// The names that it calls, each with the most loops that lie around such a call.
    pub callees: BTreeMap<String, usize>,
    /// Its counters, each with how many loops lie around it.
    pub counters: BTreeMap<usize, usize>,
    pub code: Vec<(CodePlace, Tally)>,
    pub branches: Vec<BranchMap>,
}

/// Where a piece of code stands. Its copies, which macros and includes make, have the same place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodePlace {
    /// This gives the line that it counts for.
    pub shown: Span,
    pub written: Span,
}

pub struct BranchMap {
    pub span: Span,
    /// As in [`Branch::decision`].
    pub decision: [u32; 3],
    pub kind: BranchKind,
    pub reached: Tally,
    pub taken: Tally,
}

impl ProgramMap {
    /// The names of this kernel, and of all that it may call.
    pub fn functions_of(&self, kernel: &str) -> BTreeSet<&str> {
        let named = self.functions.iter().filter(|own| own.name == kernel);
        let reached = named.flat_map(|own| &own.reached);
        reached.map(String::as_str).collect()
    }

    /// What the `counters` say of the functions with these `names`.
    pub fn coverage(&self, names: &BTreeSet<&str>, counters: &[u64]) -> Coverage {
        let mut files: BTreeMap<u32, FileCoverage> = BTreeMap::new();
        let mut code: HashMap<CodePlace, u64> = HashMap::new();
        let all = self.functions.iter();
        for function in all.filter(|own| names.contains(&*own.name)) {
            let file = files.entry(function.span.file).or_default();
            file.functions.push(Function {
                name: function.name.clone(),
                line: function.span.line,
                count: function.entries.value(counters),
            });
            for (place, tally) in &function.code {
                let sum = code.entry(*place).or_default();
                *sum = sum.saturating_add(tally.value(counters));
            }
            for branch in &function.branches {
                let file = files.entry(branch.span.file).or_default();
                file.branches.push(Branch {
                    line: branch.span.line,
                    decision: branch.decision,
                    kind: branch.kind,
                    reached: branch.reached.value(counters),
                    count: branch.taken.value(counters),
                });
            }
        }
        // A line has run as often as its busiest piece.
        for (CodePlace { shown, .. }, count) in code {
            let lines = &mut files.entry(shown.file).or_default().lines;
            let most = lines.entry(shown.line).or_default();
            *most = count.max(*most);
        }
        let mut coverage = Coverage::default();
        for (index, file) in files {
            let name = self.files[index as usize].clone();
            coverage.files.entry(name).or_default().add(&file);
        }
        coverage
    }
}
