//! A regular expression on ids, as filters, lists and overrides give it.
//!
//! A sweep's sizes are known only on the device, so selecting cases needs to know whether a pattern
//! can match any size at all.

use kernlit_parser::regex_mistake;
use kernlit_reports::TestId;
use regex::Regex;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::start;
use std::collections::HashSet;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug)]
pub struct IdPattern {
    regex: Regex,
    /// Built when a sweep first needs it. `None` if the pattern is too large for one.
    automaton: Arc<OnceLock<Option<DFA>>>,
}

/// A user's text that does not compile as a regular expression.
#[derive(Debug, thiserror::Error)]
#[error("`{text}` is no regular expression: {}", regex_mistake(.cause))]
pub struct BadRegex {
    text: String,
    cause: regex::Error,
}

pub(super) fn compile(text: &str) -> Result<Regex, BadRegex> {
    Regex::new(text).map_err(|cause| BadRegex {
        text: text.into(),
        cause,
    })
}

impl FromStr for IdPattern {
    type Err = BadRegex;

    fn from_str(text: &str) -> Result<Self, BadRegex> {
        Ok(IdPattern {
            regex: compile(text)?,
            automaton: Arc::default(),
        })
    }
}

impl std::fmt::Display for IdPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.regex.fmt(f)
    }
}

impl IdPattern {
    pub fn as_str(&self) -> &str {
        self.regex.as_str()
    }

    /// Whether the pattern is found in `name`.
    pub fn is_in(&self, name: &str) -> bool {
        self.regex.is_match(name)
    }

    /// Whether the pattern is found in the printed id.
    pub fn matches(&self, id: &TestId) -> bool {
        self.is_in(&id.to_string())
    }

    /// Whether it matches the id, or the case that a swept size belongs to.
    pub fn covers(&self, id: &TestId) -> bool {
        self.matches(id) || (id.swept_size.is_some() && self.matches(&id.without_size()))
    }

    /// Whether it is worth asking the device for the sizes of the swept `case`, although the
    /// pattern does not match the case's own id.
    ///
    /// Only a pattern with `=` is about sizes. Otherwise `512` or `x`, which are meant for names,
    /// would take every sweep. One with `local=` does take every sweep, because stored journals and
    /// shards hold a digest of the cases that were taken.
    pub fn asks_for_sizes_of(&self, case: &TestId) -> bool {
        let text = self.regex.as_str();
        text.contains("local=") || (text.contains('=') && self.may_match_a_size_of(case))
    }

    /// Whether some size of a sweep of `case` would have an id that matches.
    pub fn may_match_a_size_of(&self, case: &TestId) -> bool {
        let automaton = self.automaton.get_or_init(|| {
            // Clearing the cache would change the meaning of the states that the search holds.
            let config = DFA::config()
                .unicode_word_boundary(true)
                .minimum_cache_clear_count(Some(0));
            let built = DFA::builder().configure(config).build(self.regex.as_str());
            built.ok()
        });
        let start = format!("{case}{}", TestId::BEFORE_SIZE);
        let automaton = automaton.as_ref();
        automaton
            .and_then(|automaton| rule_out_sizes(automaton, &start))
            .is_none()
    }
}

/// Feeds `start` to the automaton, and then every way to end it with a size. The result is `None`
/// if one of them matches, or if the automaton gives up, as it does when its cache is full.
fn rule_out_sizes(automaton: &DFA, start: &str) -> Option<()> {
    let cache = &mut automaton.create_cache();
    let step = |cache: &mut _, state, byte| {
        let next = automaton.next_state(cache, state, byte).ok()?;
        (!next.is_match() && !next.is_quit()).then_some(next)
    };
    let first = automaton.start_state(cache, &start::Config::new()).ok()?;
    let before_size = start
        .bytes()
        .try_fold(first, |state, byte| step(cache, state, byte))?;
    let (mut pending, mut seen) = (vec![(before_size, b'=')], HashSet::new());
    while let Some((state, last)) = pending.pop() {
        if last == b']' && automaton.next_eoi_state(cache, state).ok()?.is_match() {
            return None;
        }
        for byte in next_in_size(last).bytes() {
            let next = (step(cache, state, byte)?, byte);
            pending.extend(seen.insert(next).then_some(next));
        }
    }
    Some(())
}

/// The characters that may follow `last` in a label that ends like `=16x4]` or `=NULL]`. They
/// allow a few labels that no size has, which at worst costs a question to the device.
fn next_in_size(last: u8) -> &'static str {
    match last {
        b'=' => "123456789N",
        b'x' => "123456789",
        b'0'..=b'9' => "0123456789x]",
        b'N' => "U",
        b'U' => "L",
        b'L' => "L]",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_match(pattern: &str, case: &str) -> bool {
        let case = TestId::of_file("a.cl").with_case(case);
        let pattern: IdPattern = pattern.parse().unwrap();
        pattern.may_match_a_size_of(&case)
    }

    #[test]
    fn any_way_to_name_a_size_may_match() {
        for pattern in [
            r"=2\]",
            "local=64]$",
            r"^a\.cl::sum \[local=16x4\]$",
            "8x8x2]",
            "(?i)null",
            r"\b1024\b",
            "4x",
            r"\d{30}",
        ] {
            assert!(may_match(pattern, "sum"), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_that_no_size_can_meet_does_not() {
        for pattern in [
            "scan",
            r"scan \[local=2",
            "^b.cl.*local=",
            "local=0",
            "4xx",
            "local=2$",
            "sum$",
            r"\bscan\b",
        ] {
            assert!(!may_match(pattern, "sum"), "{pattern}");
        }
    }

    #[test]
    fn only_a_pattern_with_an_equals_sign_asks_for_sizes() {
        let case = TestId::of_file("a.cl").with_case("sum");
        let asks = |pattern: &str| {
            pattern
                .parse::<IdPattern>()
                .unwrap()
                .asks_for_sizes_of(&case)
        };
        assert_eq!([r"=2\]", "=NULL", "scan.*local=2"].map(asks), [true; 3]);
        assert_eq!(["512", "x", "T=float"].map(asks), [false; 3]);
    }

    #[test]
    fn what_the_automaton_cannot_decide_may_match() {
        assert!(may_match(r"\bscan\b", "größe"));
    }

    #[test]
    fn a_case_s_pattern_covers_its_sizes_but_not_a_name_that_looks_like_one() {
        let (pattern, file) = ("::x$".parse::<IdPattern>().unwrap(), TestId::of_file("a"));
        assert!(pattern.covers(&file.with_case("x").at_size("3")));
        assert!(!pattern.covers(&file.with_case("x [local=3]")));
    }
}
