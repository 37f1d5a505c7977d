//! What the status words of a baseline mean.

use kernlit_parser::did_you_mean;
use kernlit_reports::Status;

/// What is known of a test, from a baseline or an override.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Known {
    Fail,
    Crash,
    Timeout,
    /// deqp-runner's results do not say which of the two an expected failure was.
    FailOrCrash,
    /// The test gave no result. A pass is news, but no failure is forgiven.
    Missing,
    Flake,
    /// The line records a result that leaves nothing to expect.
    Nothing,
}

/// kernlit writes the first three. deqp-runner's files hold the others too.
const WORDS: [(&str, Known); 19] = [
    ("Fail", Known::Fail),
    ("Crash", Known::Crash),
    ("Timeout", Known::Timeout),
    ("Error", Known::Fail),
    ("ExpectedFail", Known::FailOrCrash),
    ("Missing", Known::Missing),
    ("Flake", Known::Flake),
    ("KnownFlake", Known::Flake),
    ("Pass", Known::Nothing),
    ("Skip", Known::Nothing),
    ("Warn", Known::Nothing),
    ("UnexpectedPass", Known::Nothing),
    ("UnexpectedImprovement", Known::Nothing),
    ("UnexpectedImprovement(Pass)", Known::Nothing),
    ("UnexpectedImprovement(Skip)", Known::Nothing),
    ("UnexpectedImprovement(Warn)", Known::Nothing),
    ("UnexpectedImprovement(Fail)", Known::Nothing),
    ("UnexpectedImprovement(Crash)", Known::Nothing),
    ("UnexpectedImprovement(Timeout)", Known::Nothing),
];

impl Known {
    pub fn named(word: &str) -> Option<Self> {
        let found = WORDS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(word));
        found.map(|(_, meaning)| *meaning)
    }

    /// For a word that names none.
    pub fn advice_for(word: &str) -> String {
        match did_you_mean(word, WORDS.map(|(word, _)| word)) {
            Some(close) => format!("did you mean `{close}`?"),
            None => "write Fail, Crash or Timeout".into(),
        }
    }

    /// How a baseline records `observed`, if that is a failure. It has no word for a wrong file.
    pub fn of_failure(observed: Status) -> Option<Self> {
        match observed {
            Status::Fail | Status::Error => Some(Known::Fail),
            Status::Crash => Some(Known::Crash),
            Status::Timeout => Some(Known::Timeout),
            _ => None,
        }
    }

    pub fn word(self) -> &'static str {
        let entry = WORDS.iter().find(|(_, meaning)| *meaning == self);
        entry.expect("each meaning has a word").0
    }

    /// Whether a pass would show that this is out of date.
    pub fn is_failure(self) -> bool {
        !matches!(self, Known::Flake | Known::Nothing)
    }

    /// Whether `observed` is just the failure that is known.
    pub fn foresees(self, observed: Status) -> bool {
        match Known::of_failure(observed) {
            Some(Known::Fail | Known::Crash) if self == Known::FailOrCrash => true,
            failure => failure == Some(self),
        }
    }
}

/// Prints it like the status of a result.
impl std::fmt::Display for Known {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Known::FailOrCrash => f.write_str("fail"),
            _ => f.write_str(&self.word().to_lowercase()),
        }
    }
}
