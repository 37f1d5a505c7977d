//! Expected failures, in deqp-runner's format: `ID,Fail` lines.

use super::patterns::entries;
use crate::common::sys::files;
use crate::parent::error::{Error, LineMistake};
use kernlit_parser::did_you_mean;
use kernlit_reports::{Run, Status, text, without_swept_size};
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
        Baseline::parse(
            &files::read_text(path).map_err(|error| Error::cannot("read", path, error))?,
        )
        .map_err(|mistake| Error::in_file(path, mistake))
    }

    pub fn parse(text: &str) -> Result<Self, LineMistake> {
        let mut baseline = BTreeMap::new();
        for (entry, line) in entries(text) {
            let mistake = |message: String| LineMistake {
                line,
                message: text::capped(&message, 400).into(),
            };
            let fields = entry
                .rsplit_once(',')
                .map(|(id, word)| (id.trim(), word.trim()))
                .filter(|(id, _)| !id.is_empty());
            let (id, word) = fields
                .ok_or_else(|| mistake(format!("a line is `ID,Fail`, but this is `{entry}`")))?;
            let &(_, status) = WORDS
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(word))
                .ok_or_else(|| {
                    let help = did_you_mean(word, WORDS.map(|it| it.0))
                        .map_or("write Fail, Crash or Timeout".into(), |close| {
                            format!("did you mean `{close}`?")
                        });
                    mistake(format!("unknown status `{word}`; {help}"))
                })?;
            if baseline
                .insert(spelt(id), status)
                .is_some_and(|earlier| earlier != status)
            {
                return Err(mistake(format!(
                    "`{id}` is listed before, with another status"
                )));
            }
        }
        baseline.retain(|_, status| *status != Status::Pass);
        Ok(Baseline(baseline))
    }

    /// What failed in a run, whether expected or not. Flakes are left out, since they would pass next time.
    pub fn of_run(run: &Run) -> Self {
        let mut baseline = BTreeMap::new();
        for result in run
            .results
            .iter()
            .filter(|result| result.status != Status::Flaky)
        {
            let status = recorded(result.observed.unwrap_or(result.status));
            if status.is_failure() {
                baseline
                    .entry(spelt(&result.id))
                    .and_modify(|known: &mut Status| *known = status.max(*known))
                    .or_insert(status);
            }
        }
        Baseline(baseline)
    }

    /// An entry for a swept case holds for each of its sizes.
    pub(super) fn status_of(&self, id: &str) -> Option<Status> {
        if self.0.is_empty() {
            None
        } else {
            [id, without_swept_size(id)]
                .into_iter()
                .find_map(|id| self.0.get(&spelt(id)))
                .copied()
        }
    }

    pub(super) fn unused(&self, run: &Run) -> Option<String> {
        let ids: HashSet<String> = run
            .results
            .iter()
            .take_while(|_| !self.0.is_empty())
            .flat_map(|result| [&result.id, result.case_id()].map(spelt))
            .collect();
        let mut unused = self.0.keys().filter(|id| !ids.contains(*id));
        let first = unused.next()?;
        Some(format!(
            "the baseline names {} that this run does not have, such as {first}",
            text::counted(1 + unused.count(), "test")
        ))
    }
}

impl std::fmt::Display for Baseline {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let word = |status| {
            WORDS
                .iter()
                .find(|it| it.1 == status)
                .map_or("Fail", |it| it.0)
        };
        self.0
            .iter()
            .try_for_each(|(id, status)| writeln!(f, "{id},{}", word(*status)))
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
                .all(|result| read.status_of(&result.id) == Some(Status::Crash))
        );
        assert_eq!(read.unused(&run), None);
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
            baseline.status_of("sum.cl::a, b [local=3]"),
            Some(Status::Fail)
        );
        assert_eq!(baseline.status_of("#odd.cl"), Some(Status::Timeout));
    }
}
