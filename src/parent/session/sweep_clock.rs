//! Foresees how long the next size of a sweep will take, so that one past the timeout is skipped.
//!
//! In doubt it lets the size run, since a skip would hide a bug at that size.

use crate::common::model::SkipReason;
use std::time::Duration;

/// Shorter times are mostly noise.
const MEASURABLE: Duration = Duration::from_millis(20);
/// No kernel's time is taken to grow faster than the cube of its group's size.
const MAX_EXPONENT: f64 = 3.0;

/// How long one size took.
struct Sample {
    items: f64,
    time: Duration,
}

#[derive(Default)]
pub struct SweepClock {
    samples: Vec<Sample>,
    timeouts_in_a_row: u32,
}

impl SweepClock {
    pub fn record(&mut self, items: u128, time: Duration) {
        self.samples.push(Sample {
            items: items as f64,
            time,
        });
        self.timeouts_in_a_row = 0;
    }

    pub fn record_timeout(&mut self) {
        self.timeouts_in_a_row += 1;
    }

    pub fn check(&self, items: u128, timeout: Duration) -> Result<(), SkipReason> {
        let limit = humantime::format_duration(timeout);
        // One timeout may be a bug at that size alone.
        if self.timeouts_in_a_row >= 2 {
            return Err(SkipReason(format!(
                "the two sizes before this one each overran the timeout of {limit}"
            )));
        }
        match self.estimate(items as f64) {
            Some(seconds) if seconds > timeout.as_secs_f64() => Err(SkipReason(format!(
                "this size would take an estimated {seconds:.1} s, past the timeout of {limit}"
            ))),
            _ => Ok(()),
        }
    }

    /// The time in seconds, by a power law. Of two recent slopes it takes the gentler, so that one
    /// slow moment skips nothing.
    fn estimate(&self, items: f64) -> Option<f64> {
        let last = self.samples.last().filter(|last| last.time >= MEASURABLE)?;
        let half = self.about_half_of(last)?;
        let mut exponent = exponent_between(half, last);
        if let Some(quarter) = self.about_half_of(half) {
            exponent = exponent.min(exponent_between(quarter, last));
        }
        Some(last.time.as_secs_f64() * (items / last.items).powf(exponent))
    }

    /// The latest sample with no more than about half as many items.
    fn about_half_of(&self, sample: &Sample) -> Option<&Sample> {
        let mut samples = self.samples.iter();
        samples.rfind(|other| other.items * 1.9 <= sample.items && !other.time.is_zero())
    }
}

/// The power of the size by which the time grew.
fn exponent_between(from: &Sample, to: &Sample) -> f64 {
    let growth = to.time.div_duration_f64(from.time);
    (growth.ln() / (to.items / from.items).ln()).clamp(0.0, MAX_EXPONENT)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(milliseconds: impl Fn(u128) -> u64) -> SweepClock {
        let mut clock = SweepClock::default();
        for items in [1, 2, 4, 8, 16] {
            clock.record(items, Duration::from_millis(milliseconds(items)));
        }
        clock
    }

    #[test]
    fn quadratic_growth_is_foreseen() {
        let clock = after(|items| (items * items * 10) as u64);
        assert_eq!(clock.check(32, Duration::from_secs(11)), Ok(()));
        let reason = clock.check(32, Duration::from_secs(10)).unwrap_err().0;
        assert_eq!(
            reason,
            "this size would take an estimated 10.2 s, past the timeout of 10s"
        );
    }

    #[test]
    fn flat_or_tiny_times_skip_nothing() {
        assert_eq!(after(|_| 900).check(4096, Duration::from_secs(1)), Ok(()));
        assert_eq!(
            after(|items| items as u64).check(4096, Duration::from_secs(1)),
            Ok(())
        );
    }

    #[test]
    fn only_two_timeouts_in_a_row_end_a_sweep() {
        let mut clock = after(|_| 1);
        clock.record_timeout();
        assert_eq!(clock.check(64, Duration::from_secs(1)), Ok(()));
        clock.record_timeout();
        assert!(clock.check(128, Duration::from_secs(1)).is_err());
    }
}
