//! Chooses the range of values that a pair of pictures shows.
//!
//! The range is as narrow as the values allow, so that 1000 and 1001 look different. A few values
//! that lie far from the others are left off it, or they would turn all the others black.

/// One value in this many may be left out of the *bulk*.
const OUTLIER_RARITY: usize = 50;
/// A value is far off if it lies more than this many lengths of the bulk beyond the bulk.
const MAX_GROWTH: f64 = 3.0;

/// A range of values.
#[derive(Clone, Copy)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
}

impl Scale {
    pub const EMPTY: Scale = Scale::new(f64::MAX, f64::MIN);
    pub const BYTES: Scale = Scale::new(0.0, 255.0);
    pub const ALL_FINITE: Scale = Scale::new(f64::MIN, f64::MAX);

    pub const fn new(low: f64, high: f64) -> Self {
        Scale { low, high }
    }

    pub fn length(self) -> f64 {
        (self.high - self.low).max(0.0)
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn holding(self, value: f64) -> Self {
        self.joined(Scale::new(value, value))
    }

    pub fn joined(self, other: Scale) -> Self {
        Scale::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn within(self, other: Scale) -> Self {
        Scale::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// Longer at each end by `times` its length.
    pub fn widened(self, times: f64) -> Self {
        let growth = self.length() * times;
        Scale::new(self.low - growth, self.high + growth).within(Scale::ALL_FINITE)
    }

    /// A single value gives no scale, so it is drawn against zero, or zero against one.
    pub fn with_length(self) -> Self {
        [0.0, 1.0].into_iter().fold(self, |scale, end| {
            if scale.length() > 0.0 {
                return scale;
            }
            scale.holding(end)
        })
    }

    /// A value beyond an end gets the level of that end.
    pub fn level(self, value: f64) -> u8 {
        // The difference of two large doubles could overflow, but not that of their halves.
        let share = (value * 0.5 - self.low * 0.5) / (self.high * 0.5 - self.low * 0.5);
        (share * 255.0 + 0.5) as u8
    }
}

/// Some finite values of both images, which stand for all of them.
#[derive(Default)]
pub struct Specimens {
    pub expected: Vec<f64>,
    pub actual: Vec<f64>,
}

impl Specimens {
    /// The range beyond which a value is far off.
    pub fn limit(&self) -> Scale {
        let mut usual = bulk(&sorted(self.expected.clone()));
        if usual.length() == 0.0 {
            // Nearly all of the image has one value, so the few other values give the scale.
            let mut distinct = sorted(self.all().collect());
            distinct.dedup();
            usual = usual.joined(bulk(&distinct));
        }
        if usual.length() == 0.0 {
            return Scale::ALL_FINITE;
        }
        usual.widened(MAX_GROWTH)
    }

    /// The range of those that are within `limit`.
    pub fn range(&self, limit: Scale) -> Scale {
        let near = self.all().filter(|&value| limit.contains(value));
        near.fold(Scale::EMPTY, Scale::holding)
    }

    fn all(&self) -> impl Iterator<Item = f64> {
        self.expected.iter().chain(&self.actual).copied()
    }
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The shortest range that holds nearly all of these sorted values, and at least two of them.
fn bulk(values: &[f64]) -> Scale {
    let count = values.len();
    let kept = (count - count.div_ceil(OUTLIER_RARITY)).max(count.clamp(1, 2));
    let ranges = values.windows(kept);
    let ranges = ranges.map(|window| Scale::new(window[0], window[kept - 1]));
    let shortest = ranges.min_by(|one, other| one.length().total_cmp(&other.length()));
    shortest.unwrap_or(Scale::EMPTY)
}
