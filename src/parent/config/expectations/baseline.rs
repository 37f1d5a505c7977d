//! Expected failures, in deqp-runner's format: `ID,Fail` lines.
//!
//! Whatever kernlit writes here reads back as the same tests, whatever their ids hold.

use super::patterns::entries;
use crate::common::sys::files;
use crate::parent::error::{Error, LineMistake};
use kernlit_parser::did_you_mean;
use kernlit_reports::{Run, Status, TestId, text};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

/// kernlit writes the first three. deqp-runner's files hold the others too.
const WORDS: [(&str, Status); 10] = [
    ("Fail", Status::Fail),
    ("Crash", Status::Crash),
    ("Timeout", Status::Timeout),
    ("Error", Status::Fail),
    ("ExpectedFail", Status::Fail),
    ("Flake", Status::Flaky),
    ("KnownFlake", Status::Flaky),
    ("Pass", Status::Pass),
    ("UnexpectedPass", Status::Pass),
    ("Skip", Status::Pass),
];

/// The status that is expected of each id, with the ids as lines spell them.
#[derive(Debug, Default, PartialEq)]
pub struct Baseline(BTreeMap<String, Status>);

/// The format has no word for a wrong test file.
pub(super) fn recorded(observed: Status) -> Status {
    if observed == Status::Error {
        Status::Fail
    } else {
        observed
    }
}

/// An id as a line holds it: on one line, and never read as a comment.
fn spelt(id: &str) -> String {
    format!(
        "{}{}",
        if id.trim_start().starts_with('#') {
            "\\"
        } else {
            ""
        },
        text::line(id).trim()
    )
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = files::read_text(path).map_err(|error| Error::cannot("read", path, error))?;
        Baseline::parse(&text).map_err(|mistake| Error::in_file(path, mistake))
    }

    pub fn parse(text: &str) -> Result<Self, LineMistake> {
        let mut baseline = Baseline::default();
        for (entry, line) in entries(text) {
            baseline.add_line(entry).map_err(|message| LineMistake {
                line,
                message: text::capped(&message, 400).into(),
            })?;
        }
        baseline.0.retain(|_, status| *status != Status::Pass);
        Ok(baseline)
    }

    fn add_line(&mut self, entry: &str) -> Result<(), String> {
        // An id may hold commas, and a status cannot.
        let (id, word) = entry.rsplit_once(',').unwrap_or_default();
        let id = id.trim();
        if id.is_empty() {
            return Err(format!("a line is `ID,Fail`, but this is `{entry}`"));
        }
        let status = status_named(word.trim())?;
        match self.0.insert(spelt(id), status) {
            Some(earlier) if earlier != status => {
                Err(format!("`{id}` is listed before, with another status"))
            }
            _ => Ok(()),
        }
    }

    /// What failed in a run, whether expected or not. A flake is left out, since it may pass next.
    pub fn of_run(run: &Run) -> Self {
        let mut baseline = BTreeMap::new();
        for result in &run.results {
            let status = recorded(result.observed.unwrap_or(result.status));
            if status.is_failure() && result.status != Status::Flaky {
                // Several devices may fail in different ways.
                let worst = baseline.entry(spelt(&result.id)).or_insert(status);
                *worst = status.max(*worst);
            }
        }
        Baseline(baseline)
    }

    /// An entry for a swept case holds for each of its sizes.
    pub(super) fn status_of(&self, id: &TestId) -> Option<Status> {
        if self.0.is_empty() {
            return None;
        }
        let listed = |id: &TestId| self.0.get(&spelt(&id.to_string())).copied();
        listed(id).or_else(|| listed(&id.without_size()))
    }

    /// A warning, if some entries name no result of `run`.
    pub(super) fn unused(&self, run: &Run) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        let mut ids = HashSet::new();
        for result in &run.results {
            ids.extend([spelt(&result.id), spelt(result.case_id())]);
        }
        let mut unused = self.0.keys().filter(|id| !ids.contains(*id));
        let first = unused.next()?;
        Some(format!(
            "the baseline names {} that this run does not have, such as {first}",
            text::counted(1 + unused.count(), "test")
        ))
    }
}

fn status_named(word: &str) -> Result<Status, String> {
    for (known, status) in WORDS {
        if known.eq_ignore_ascii_case(word) {
            return Ok(status);
        }
    }
    let help = match did_you_mean(word, WORDS.map(|(known, _)| known)) {
        Some(close) => format!("did you mean `{close}`?"),
        None => "write Fail, Crash or Timeout".into(),
    };
    Err(format!("unknown status `{word}`; {help}"))
}

impl std::fmt::Display for Baseline {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        for (id, status) in &self.0 {
            let word = WORDS.iter().find(|(_, meaning)| meaning == status);
            writeln!(f, "{id},{}", word.map_or("Fail", |(word, _)| word))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlit_reports::TestResult;

    #[test]
    fn any_id_survives_being_written_and_read() {
        let mut run = Run::default();
        for id in [
            "a.cl::x, y",
            "#a.cl::hash",
            "new\nline.cl",
            " space.cl::b,Fail",
            "tab\t.cl",
        ] {
            let mut result = TestResult::default();
            (result.id, result.status) = (id.into(), Status::Crash);
            run.results.push(result);
        }
        let read = Baseline::parse(&Baseline::of_run(&run).to_string()).unwrap();
        assert!(
            run.results
                .iter()
                .all(|result| read.status_of(&TestId::of_file(&result.id)) == Some(Status::Crash))
        );
        assert_eq!(read.unused(&run), None);
    }

    #[test]
    fn a_case_s_line_covers_its_sizes_but_not_a_name_that_looks_like_one() {
        let baseline = Baseline::parse("a.cl::x,Fail").unwrap();
        let file = TestId::of_file("a.cl");
        let swept = file.with_case("x").at_size("3");
        assert_eq!(baseline.status_of(&swept), Some(Status::Fail));
        assert_eq!(baseline.status_of(&file.with_case("x [local=3]")), None);
    }

    #[test]
    fn a_mistake_has_its_line() {
        let mistake = |text| {
            Baseline::parse(text)
                .map(drop)
                .map_err(|it| format!("{}: {}", it.line, it.message))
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
        assert_eq!(
            baseline.status_of(&TestId::of_file("sum.cl").with_case("a, b").at_size("3")),
            Some(Status::Fail)
        );
        assert_eq!(
            baseline.status_of(&TestId::of_file("#odd.cl")),
            Some(Status::Timeout)
        );
    }
}
