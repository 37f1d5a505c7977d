//! Writes a *tracefile* of LCOV, whose format the manual page of `geninfo` describes.

use super::FileCoverage;
use crate::{Run, text};
use itertools::Itertools;

/// How every such report starts.
pub const OPENING: &str = "TN:kernlit\n";

/// The whole file. It has no section if the run has no coverage.
pub fn render(run: &Run) -> String {
    let sections = run.counted_files().map(|(name, file)| {
        let (name, lines) = (text::line(name), lines(file));
        let (functions, branches) = (functions(file), branches(file));
        format!("SF:{name}\n{functions}{branches}{lines}end_of_record\n")
    });
    format!("{OPENING}{}", sections.format(""))
}

fn functions(file: &FileCoverage) -> String {
    let (mut places, mut counts) = (String::new(), String::new());
    let namesakes = file.functions.iter().counts_by(|function| &function.name);
    for function in &file.functions {
        let mut name = text::line(&function.name).into_owned();
        // Overloads would be taken for one function.
        if namesakes[&function.name] > 1 {
            name += &format!("@{}", function.line);
        }
        places += &format!("FN:{},{name}\n", function.line);
        counts += &format!("FNDA:{},{name}\n", function.count);
    }
    let share = file.function_share();
    format!("{places}{counts}FNF:{}\nFNH:{}\n", share.all, share.ran)
}

/// Each decision of a line is one *block*.
fn branches(file: &FileCoverage) -> String {
    let mut text = String::new();
    for of_line in file.branches.chunk_by(|a, b| a.line == b.line) {
        let decisions = of_line.chunk_by(|a, b| a.decision == b.decision);
        for (block, of_decision) in decisions.enumerate() {
            for (number, branch) in of_decision.iter().enumerate() {
                let taken = match (branch.reached, branch.count) {
                    (0, 0) => "-".into(),
                    (_, count) => count.to_string(),
                };
                text += &format!("BRDA:{},{block},{number},{taken}\n", branch.line);
            }
        }
    }
    let share = file.branch_share();
    text + &format!("BRF:{}\nBRH:{}\n", share.all, share.ran)
}

fn lines(file: &FileCoverage) -> String {
    let mut text = String::new();
    for (line, count) in &file.lines {
        text += &format!("DA:{line},{count}\n");
    }
    let share = file.line_share();
    text + &format!("LF:{}\nLH:{}\n", share.all, share.ran)
}
