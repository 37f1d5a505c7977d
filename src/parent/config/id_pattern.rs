//! A regular expression on ids, as filters, lists and overrides give it.
//!
//! A sweep's sizes are known only on the device. Whether a pattern can match one of them is worked
//! out from the pattern's automaton.

use kernlit_reports::TestId;
use regex::Regex;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;
use std::collections::HashSet;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

/// Past this many states, the search for a matching size gives up and says that there may be one.
const MAX_STATES: usize = 10_000;

#[derive(Clone, Debug)]
pub struct IdPattern {
    regex: Regex,
    /// Built when a sweep first needs it. `None` if the pattern is too large for one.
    automaton: Arc<OnceLock<Option<DFA>>>,
}

/// Compiles a user's regular expression, or says in one line what is wrong with it.
pub(super) fn compile(text: &str) -> Result<Regex, String> {
    Regex::new(text).map_err(|error| {
        // The lines before the last repeat the pattern.
        let error = error.to_string();
        let reason = error.lines().last().unwrap_or_default();
        let reason = reason.trim_start_matches("error: ");
        format!("`{text}` is no regular expression: {reason}")
    })
}

impl FromStr for IdPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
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
        let Some(automaton) = automaton else {
            return true;
        };
        let mut search = Search {
            automaton,
            cache: automaton.create_cache(),
        };
        search.try_every_size(case).is_err()
    }
}

/// The search found a match, or cannot rule one out.
struct MayMatch;

/// Feeds ids to a pattern's automaton, one byte at a time.
struct Search<'a> {
    automaton: &'a DFA,
    cache: Cache,
}

impl Search<'_> {
    /// A size is `NULL`, or one to three numbers joined by `x`.
    fn try_every_size(&mut self, case: &TestId) -> Result<(), MayMatch> {
        let start = self
            .automaton
            .start_state(&mut self.cache, &start::Config::new())
            .map_err(|_| MayMatch)?;
        let before_size = self.feed(start, &format!("{case}{}", TestId::BEFORE_SIZE))?;
        let null = self.feed(before_size, "NULL")?;
        self.end_id(null)?;
        let mut before_number = vec![before_size];
        for dimension in 1..=3 {
            let after_number = self.feed_every_number(&before_number)?;
            before_number.clear();
            for state in after_number {
                self.end_id(state)?;
                if dimension < 3 {
                    before_number.push(self.step(state, b'x')?);
                }
            }
        }
        Ok(())
    }

    /// All states that a whole number above zero leads to, from any of `starts`.
    fn feed_every_number(
        &mut self,
        starts: &[LazyStateID],
    ) -> Result<HashSet<LazyStateID>, MayMatch> {
        let mut pending = Vec::new();
        for &start in starts {
            for digit in b'1'..=b'9' {
                pending.push(self.step(start, digit)?);
            }
        }
        let mut reached = HashSet::new();
        while let Some(state) = pending.pop() {
            if reached.len() == MAX_STATES {
                return Err(MayMatch);
            }
            if reached.insert(state) {
                for digit in b'0'..=b'9' {
                    pending.push(self.step(state, digit)?);
                }
            }
        }
        Ok(reached)
    }

    fn end_id(&mut self, state: LazyStateID) -> Result<(), MayMatch> {
        let state = self.feed(state, TestId::AFTER_SIZE)?;
        match self.automaton.next_eoi_state(&mut self.cache, state) {
            Ok(last) if !last.is_match() => Ok(()),
            _ => Err(MayMatch),
        }
    }

    fn feed(&mut self, mut state: LazyStateID, text: &str) -> Result<LazyStateID, MayMatch> {
        for byte in text.bytes() {
            state = self.step(state, byte)?;
        }
        Ok(state)
    }

    fn step(&mut self, state: LazyStateID, byte: u8) -> Result<LazyStateID, MayMatch> {
        match self.automaton.next_state(&mut self.cache, state, byte) {
            Ok(next) if !next.is_match() && !next.is_quit() => Ok(next),
            _ => Err(MayMatch),
        }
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
            "1x1x1x",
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
