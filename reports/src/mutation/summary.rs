//! Shows the mutants that no test caught, in groups that one change to the tests would mend.

use super::{Fate, LineIndex, MutantResult, MutationReport, Score};
use crate::Status;
use crate::terminal::{paint, short_line, warning};
use crate::text::counted;
use itertools::Itertools;
use std::collections::BTreeMap;

/// What the survivors of a group have in common. They are shown in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group<'a> {
    Explained(&'a str),
    Unexplained,
    NotReached,
    NotTried(&'a str),
}

/// A mutant that was not caught.
struct Escaped<'a> {
    file: &'a str,
    lines: &'a LineIndex<'a>,
    mutant: &'a MutantResult,
}

/// The groups, and then the scores.
pub fn summary(report: &MutationReport) -> String {
    let indices = Vec::from_iter(report.files.values().map(|file| LineIndex::of(&file.text)));
    let mut groups: BTreeMap<Group, Vec<Escaped>> = BTreeMap::new();
    for ((file, mutated), lines) in report.files.iter().zip(&indices) {
        for mutant in &mutated.mutants {
            let group = match &mutant.fate {
                Fate::Survived(Some(reason)) => Group::Explained(reason),
                Fate::Survived(None) => Group::Unexplained,
                Fate::NotReached => Group::NotReached,
                Fate::NotTried(reason) => Group::NotTried(reason),
                _ => continue,
            };
            let escaped = Escaped {
                file,
                lines,
                mutant,
            };
            groups.entry(group).or_default().push(escaped);
        }
    }
    let mut text = String::new();
    for (group, all) in &groups {
        let (label, count) = (
            paint(Status::Fail, "survived"),
            counted(all.len(), "mutant"),
        );
        let heading = match group {
            Group::Explained(reason) => format!("{label} {count}: {}", short_line(reason)),
            Group::Unexplained => format!("{label} {count} that the cases run, and do not notice"),
            Group::NotReached => format!("{label} {count} in code that no case runs"),
            Group::NotTried(reason) => {
                let label = paint(Status::Skip, "not tried");
                format!("{label} {count}: {}", short_line(reason))
            }
        };
        let entries: String = match group {
            Group::Explained(_) | Group::Unexplained => all.iter().map(Escaped::shown).collect(),
            Group::NotReached | Group::NotTried(_) => ranges(all),
        };
        text += &format!("\n{heading}\n{entries}");
    }
    text + "\n" + &scores(report)
}

impl Escaped<'_> {
    fn line(&self) -> usize {
        self.lines.line_at(self.mutant.bytes.start)
    }

    fn shown(&self) -> String {
        let (file, mutant) = (short_line(self.file), self.mutant);
        let place = format!("{file}:{} in {}", self.line(), short_line(&mutant.function));
        let mut text = format!("    {place} [{}]\n", mutant.kind);
        for (sign, lines) in ["-", "+"].iter().zip(self.lines.before_and_after(mutant)) {
            for line in lines.lines() {
                text += &format!("      {sign} {}\n", short_line(line.trim()));
            }
        }
        text
    }
}

/// One line for each stretch of a function in which all mutants are among `all`.
fn ranges(all: &[Escaped]) -> String {
    const LARGEST_GAP: usize = 3;
    let goes_on = |one: &Escaped, next: &Escaped| {
        (one.file, &one.mutant.function) == (next.file, &next.mutant.function)
            && next.line() <= one.line() + LARGEST_GAP
    };
    let shown = |stretch: &[Escaped]| {
        let (first, last) = (&stretch[0], &stretch[stretch.len() - 1]);
        let lines = [first.line(), last.line()].iter().dedup().join("-");
        let place = format!("{}:{lines} in {}", first.file, first.mutant.function);
        format!(
            "    {}: {}\n",
            short_line(&place),
            counted(stretch.len(), "mutant")
        )
    };
    all.chunk_by(goes_on).map(shown).collect()
}

fn scores(report: &MutationReport) -> String {
    let mut text = String::new();
    for words in report.warnings() {
        text += &warning(&words);
    }
    if report.files.len() > 1 {
        for (name, file) in &report.files {
            text += &format!("{}: {}\n", short_line(name), Score::of(&file.mutants));
        }
    }
    let others = report.mutants().filter_map(|mutant| match mutant.fate {
        Fate::Caught(_) | Fate::RanAway(_) => None,
        Fate::Survived(_) | Fate::NotReached => Some((0, "survived")),
        Fate::NotTried(_) => Some((1, "not tried")),
        Fate::DoesNotBuild(_) => Some((2, "did not build")),
        Fate::Ignored => Some((3, "ignored")),
    });
    text += &report.score().to_string();
    for (count, (_, words)) in others.sorted().dedup_with_count() {
        text += &format!(", {count} {words}");
    }
    text + "\n"
}
