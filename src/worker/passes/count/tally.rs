//! How often some code runs, in terms of the counters.

use std::collections::BTreeMap;

/// A sum of counters, each with its factor. The empty one is for code that cannot be reached.
#[derive(Clone, Default)]
pub struct Tally(BTreeMap<usize, i32>);

impl Tally {
    pub fn of(counter: usize) -> Self {
        Tally([(counter, 1)].into())
    }

    pub fn plus(&self, other: &Tally) -> Self {
        self.with(other, 1)
    }

    pub fn minus(&self, other: &Tally) -> Self {
        self.with(other, -1)
    }

    fn with(&self, other: &Tally, sign: i32) -> Self {
        let mut terms = self.0.clone();
        for (&counter, factor) in &other.0 {
            *terms.entry(counter).or_default() += sign * factor;
        }
        terms.retain(|_, factor| *factor != 0);
        Tally(terms)
    }

    pub fn value(&self, counters: &[u64]) -> u64 {
        let terms = self.0.iter();
        let terms = terms.map(|(&at, &factor)| i128::from(counters[at]) * i128::from(factor));
        terms.sum::<i128>().clamp(0, u64::MAX.into()) as u64
    }
}
