//! Expected failures, in deqp-runner's format: `ID,Fail` lines.
//!
//! Whatever kernlit writes here reads back as the same tests, whatever their ids hold. A baseline
//! keeps each line as it was read, so that an update changes only the lines that it must.

use super::known::Known;
use super::names::{Names, on_one_line};
use super::rows::{self, SEPARATORS};
use crate::common::digest::Digest;
use crate::common::sys::files;
use crate::parent::error::{Error, LineMistake};
use kernlit_reports::text;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    pub(super) lines: Vec<Line>,
    by_name: BTreeMap<String, Known>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Line {
    text: String,
    /// A comment or a blank line has none.
    pub entry: Option<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    pub name: String,
    pub known: Known,
}

/// Why a line of a baseline is refused.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadLine {
    #[error("a line is `ID,Fail`, but this is `{0}`")]
    Form(String),
    #[error("unknown status `{0}`; {advice}", advice = Known::advice_for(.0))]
    UnknownStatus(String),
    #[error("`{0}` is listed before, with another status")]
    OtherStatus(String),
}

/// A file that is no baseline may have very long lines.
fn excerpt(text: &str) -> String {
    text::capped(text, 300).into()
}

impl Line {
    /// The line that says `known` of the test `name`.
    pub fn new(name: &str, known: Known) -> Self {
        let spelt = match name.chars().next() {
            // Neither may be taken for a comment, or for a spreadsheet's quotes.
            Some('#') => format!("\\{name}"),
            Some('"') => format!("\"{}\"", name.replace('"', "\"\"")),
            _ => name.into(),
        };
        let name = name.into();
        Line {
            text: format!("{spelt},{}", known.word()),
            entry: Some(Entry { name, known }),
        }
    }

    fn parse(text: &str) -> Result<Self, BadLine> {
        let entry = rows::is_entry(text).then(|| Entry::parse(text.trim()));
        Ok(Line {
            text: text.trim_end().into(),
            entry: entry.transpose()?,
        })
    }
}

impl Entry {
    fn parse(line: &str) -> Result<Self, BadLine> {
        let mut first_mistake = None;
        for separator in SEPARATORS {
            let mut cells = rows::cells(line, separator);
            // deqp-runner's results have a duration in a third column, which a spreadsheet may
            // write with commas.
            while cells.len() > 2 && cells.last().is_some_and(|cell| is_number(cell)) {
                cells.pop();
            }
            // A name may hold separators, and a status cannot.
            let word = cells.pop().unwrap_or_default();
            let name = on_one_line(&cells.join(&separator.to_string()));
            if name.is_empty() {
                continue;
            }
            let name = match name.strip_prefix("\\#") {
                Some(rest) => format!("#{rest}"),
                None => name,
            };
            let word = word.trim().trim_matches('"');
            match Known::named(word) {
                Some(known) => return Ok(Entry { name, known }),
                None => first_mistake.get_or_insert(BadLine::UnknownStatus(excerpt(word))),
            };
        }
        Err(first_mistake.unwrap_or_else(|| BadLine::Form(excerpt(line))))
    }
}

fn is_number(cell: &str) -> bool {
    let is_sign = |c: char| c.is_whitespace() || "\"',.+-eE".contains(c);
    let digits = cell.replace(is_sign, "");
    !digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit())
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = files::read_text(path).map_err(|error| Error::cannot("read", path, error))?;
        Baseline::parse(&text).map_err(|mistake| Error::in_file(path, mistake))
    }

    pub fn parse(text: &str) -> Result<Self, LineMistake<BadLine>> {
        let mut baseline = Baseline::default();
        for (text, number) in text.lines().zip(1..) {
            let mistake = |cause| LineMistake {
                line: number,
                cause,
            };
            let line = Line::parse(text).map_err(mistake)?;
            if let Some(Entry { name, known }) = &line.entry
                && baseline.by_name.get(name).is_some_and(|it| it != known)
            {
                return Err(mistake(BadLine::OtherStatus(excerpt(name))));
            }
            baseline.push(line);
        }
        Ok(baseline)
    }

    pub(super) fn push(&mut self, line: Line) {
        if let Some(Entry { name, known }) = &line.entry {
            self.by_name.insert(name.clone(), *known);
        }
        self.lines.push(line);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// The names that something is expected of, in their sorted order.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&String, Known)> {
        let all = self.by_name.iter().map(|(name, known)| (name, *known));
        all.filter(|(_, known)| *known != Known::Nothing)
    }

    /// How many of the names that something is expected of start with `start`.
    pub(super) fn count_starting_with(&self, start: &str) -> usize {
        let from_start = self.by_name.range(start.to_owned()..);
        let entries = from_start.take_while(|(name, _)| name.starts_with(start));
        entries.filter(|(_, it)| **it != Known::Nothing).count()
    }

    fn of_name(&self, name: &str) -> Option<Known> {
        let known = self.by_name.get(name).copied();
        known.filter(|known| *known != Known::Nothing)
    }

    /// What the test's own line says. A line for a swept case holds for each of its sizes.
    pub(super) fn of_test(&self, names: &Names) -> Option<Known> {
        names.own().find_map(|name| self.of_name(name))
    }

    /// What the line says that has piglit's name for the test's whole file.
    pub(super) fn of_file(&self, names: &Names) -> Option<Known> {
        self.of_name(names.piglit_file.as_ref()?)
    }

    /// The test's own line, or else that of its file if the result `is_of_file`.
    pub(super) fn of_test_or_file(&self, names: &Names, is_of_file: bool) -> Option<Known> {
        let of_file = || self.of_file(names).filter(|_| is_of_file);
        self.of_test(names).or_else(of_file)
    }

    pub(super) fn digest(&self) -> Digest {
        let add =
            |digest: Digest, (name, known): (&String, Known)| digest.with(name).with(known.word());
        self.entries().fold(Digest::default(), add)
    }
}

impl std::fmt::Display for Baseline {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        for line in &self.lines {
            writeln!(f, "{}", line.text)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlit_reports::TestId;

    fn known(baseline: &Baseline, id: &TestId) -> Option<Known> {
        baseline.of_test(&Names::of(id))
    }

    #[test]
    fn any_id_survives_being_written_and_read() {
        let ids = [
            "a.cl::x, y",
            "#a.cl::hash",
            "new\nline.cl",
            " space.cl::b,Fail",
            "tab\t.cl",
            "\"quoted\".cl::a, b",
            "a.cl::say,\"b\"",
            "a.cl::x;Fail;1,2",
        ]
        .map(TestId::of_file);
        let mut written = Baseline::default();
        for id in &ids {
            written.push(Line::new(&Names::of(id).id, Known::Crash));
        }
        let read = Baseline::parse(&written.to_string()).unwrap();
        for id in &ids {
            assert_eq!(known(&read, id), Some(Known::Crash), "{id}");
        }
    }

    #[test]
    fn deqp_runner_s_and_spreadsheets_forms_read_alike() {
        let id = TestId::of_file("a.cl").with_case("x, \"y\"");
        for text in [
            r#"a.cl::x, "y",Crash"#,
            r#"a.cl::x, "y",Crash,0.25"#,
            r#"a.cl::x, "y",Crash,"1 200,5""#,
            r#"a.cl::x, "y" , crash ,,"#,
            r#""a.cl::x, ""y""",Crash"#,
            r#""a.cl::x, ""y""","Crash","1,5e-3""#,
            r#""a.cl::x, ""y""";Crash;0,25"#,
            "\"# a, b\",\n,,\na.cl::x, \"y\"\tCrash\t1",
        ] {
            let baseline = Baseline::parse(text).unwrap();
            assert_eq!(known(&baseline, &id), Some(Known::Crash), "{text}");
        }
    }

    #[test]
    fn a_case_s_line_covers_its_sizes_but_not_a_name_that_looks_like_one() {
        let baseline = Baseline::parse("a.cl::x,Fail").unwrap();
        let file = TestId::of_file("a.cl");
        let swept = file.with_case("x").at_size("3");
        assert_eq!(known(&baseline, &swept), Some(Known::Fail));
        assert_eq!(known(&baseline, &file.with_case("x [local=3]")), None);
    }

    #[test]
    fn a_mistake_has_its_line() {
        let mistake = |text| {
            Baseline::parse(text)
                .map(drop)
                .map_err(|mistake| format!("{}: {}", mistake.line, mistake.cause))
                .unwrap_err()
        };
        assert_eq!(
            mistake("# note\n\na,Fial"),
            "3: unknown status `Fial`; did you mean `Fail`?"
        );
        assert_eq!(mistake("a"), "1: a line is `ID,Fail`, but this is `a`");
        assert_eq!(
            mistake("a,Fail\na,Crash"),
            "2: `a` is listed before, with another status"
        );
    }

    #[test]
    fn the_first_release_s_sample_still_opens() {
        let baseline = Baseline::read(Path::new("tests/fixtures/baseline-v1.csv")).unwrap();
        let swept = TestId::of_file("sum.cl").with_case("a, b").at_size("3");
        assert_eq!(known(&baseline, &swept), Some(Known::Fail));
        let odd = TestId::of_file("#odd.cl");
        assert_eq!(known(&baseline, &odd), Some(Known::Timeout));
    }
}
