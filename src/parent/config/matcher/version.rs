//! Orders the versions that drivers state.

use super::BadMatcher;
use itertools::Itertools;
use std::cmp::Ordering;
use std::str::FromStr;

/// A driver's version. Only its runs of digits count, so 1.9 is below 1.10.
#[derive(Clone, Debug)]
pub struct DriverVersion(pub String);

impl DriverVersion {
    /// Takes the first word that has a digit. Drivers add other words, as in `1445.5 (sse2,avx)`.
    pub fn of_driver(text: &str) -> Self {
        let has_digit = |word: &&str| word.contains(|c: char| c.is_ascii_digit());
        let word = text.split_whitespace().find(has_digit);
        DriverVersion(word.unwrap_or_default().into())
    }

    /// Splits `23.2.1-1ubuntu3` into the driver's own release and the distribution's suffix.
    fn release_and_suffix(&self) -> (&str, &str) {
        let text = self.0.trim_start_matches(|c: char| !c.is_ascii_digit());
        text.split_once(['-', '+', '~']).unwrap_or((text, ""))
    }

    /// Compares with one end of a range. The suffix counts only if that end has one with a number.
    pub fn compare(&self, end: &Self) -> Ordering {
        let (our_release, our_suffix) = self.release_and_suffix();
        let (release, suffix) = end.release_and_suffix();
        let by_release = compare_numbers(our_release, release);
        if numbers(suffix).next().is_none() {
            return by_release;
        }
        by_release.then(compare_numbers(our_suffix, suffix))
    }
}

/// Each number without its leading zeros, which leaves zero empty. The numbers stay text, because
/// they may be too large for any integer type.
fn numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit())
        .filter(|run| !run.is_empty())
        .map(|run| run.trim_start_matches('0'))
}

/// Compares number by number. The shorter text goes on with zeros.
fn compare_numbers(ours: &str, theirs: &str) -> Ordering {
    for pair in numbers(ours).zip_longest(numbers(theirs)) {
        let (a, b) = pair.or_default();
        if a != b {
            // Without leading zeros, the number with more digits is the greater.
            return a.len().cmp(&b.len()).then(a.cmp(b));
        }
    }
    Ordering::Equal
}

impl FromStr for DriverVersion {
    type Err = BadMatcher;

    fn from_str(text: &str) -> Result<Self, BadMatcher> {
        let version = Self::of_driver(text);
        if version.0.is_empty() || text.contains('*') {
            return Err(BadMatcher::Version(text.into()));
        }
        Ok(version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_versions_order_by_their_numbers() {
        let rising = [
            "1.9",
            "1.10",
            "3.1+debian",
            "3.1.1",
            "9.17.10.2884",
            "9.17.10.10000",
            "580.95.05",
            "580.178.04",
            "1445.5 (sse2,avx)",
            "1445.5.1",
            "99999999999999999999999",
        ];
        for pair in rising.map(DriverVersion::of_driver).windows(2) {
            assert!(
                pair[0].compare(&pair[1]).is_lt() && pair[1].compare(&pair[0]).is_gt(),
                "{pair:?}"
            );
        }
        for [a, b] in [
            ["3.1+debian", "3.1.0"],
            ["580.178.04", "580.178.4"],
            ["1445.5 (sse2,avx)", "1445.5"],
        ] {
            let (a, b) = (DriverVersion::of_driver(a), DriverVersion::of_driver(b));
            assert!(a.compare(&b).is_eq(), "{a:?} {b:?}");
        }
    }
}
