//! The widest tolerance under which an output's own values can still be told apart.
//!
//! A bound that is relative to the values says nothing of how close together they lie. Each limit
//! here is a share of a value, as a `rel` tolerance is.

use super::values::Values;
use kernlit_parser::Scalar;

/// So many ulps may come from rounding alone.
pub const ROUNDING_ULPS: f64 = 8.0;
/// A difference that a test must see should be this many times as large as the bound.
pub const DIFFERENCE_OVER_BOUND: f64 = 100.0;
/// It is never less than this many times as large. At two, a value in the middle would pass.
const LEAST_DIFFERENCE_OVER_BOUND: f64 = 4.0;

/// A gap of more than so many bounds ends a cluster.
const CLUSTER_GAP: f64 = 10.0;
/// Smaller clusters than these two allow come by chance.
const MAX_CLUSTERS: usize = 8;
const LEAST_IN_CLUSTER: usize = 4;

/// The different finite values in one part of the elements, such as `.x`, in rising order.
pub struct Lane {
    pub scalar: Scalar,
    pub values: Vec<f64>,
}

/// The lanes of the components with these indices.
pub fn lanes(values: &Values, indices: impl Iterator<Item = usize>) -> Vec<Lane> {
    let empty = |scalar| Lane {
        scalar,
        values: Vec::new(),
    };
    let mut lanes = Vec::from_iter(values.element.layout.scalars().map(empty));
    let width = lanes.len();
    for at in indices {
        let value = values.real(at);
        lanes[at % width]
            .values
            .extend(value.is_finite().then_some(value));
    }
    for lane in &mut lanes {
        lane.values.sort_unstable_by(f64::total_cmp);
        lane.values.dedup();
    }
    lanes
}

pub fn ulp_of_one(scalar: Scalar) -> f64 {
    0.5f64.powi(scalar.precision() as i32 - 1)
}

/// The most that `share` may be, for lanes of floats. It is infinite if they set no limit.
pub fn widest_share(lanes: &[Lane], share: f64) -> f64 {
    // An alpha that is 1 but for rounding must not make the colours exact.
    let has_real_spread =
        |lane: &Lane| lane.spread().is_some_and(|spread| spread > lane.rounding());
    let any_has_real_spread = lanes.iter().any(has_real_spread);
    let mut widest = f64::INFINITY;
    for cluster in lanes.iter().flat_map(|lane| lane.clusters(share)) {
        if let Some(spread) = cluster.spread().filter(|_| has_real_spread(&cluster)) {
            widest = widest.min(cluster.limit_for(spread));
        }
    }
    for lane in lanes {
        if let Some(spread) = lane.spread()
            && (has_real_spread(lane) || !any_has_real_spread)
        {
            widest = widest.min(lane.limit_for(spread));
        }
        if let Some(largest) = lane.largest_count(share) {
            widest = widest.min(1.0 / largest / LEAST_DIFFERENCE_OVER_BOUND);
        }
    }
    widest
}

/// Whether one constant would come within a level of all values of an image, although they differ.
pub fn is_within_one_level(values: &Values, indices: impl Iterator<Item = usize>) -> bool {
    let width = values.element.layout.width();
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); width];
    let mut widest: f64 = 0.0;
    for at in indices {
        let (value, (low, high)) = (values.real(at), &mut ranges[at % width]);
        (*low, *high) = (low.min(value), high.max(value));
        widest = widest.max(*high - *low);
        if widest > 2.0 {
            return false;
        }
    }
    widest >= 1.0
}

impl Lane {
    fn rounding(&self) -> f64 {
        ROUNDING_ULPS * ulp_of_one(self.scalar)
    }

    fn limit_for(&self, spread: f64) -> f64 {
        let wanted = (spread / DIFFERENCE_OVER_BOUND).max(self.rounding());
        wanted.min(spread / LEAST_DIFFERENCE_OVER_BOUND)
    }

    /// The large runs of values whose neighbours `share` hardly tells apart. One buffer may hold
    /// temperatures and pressures in turn, and the distance between those is no spread of either.
    fn clusters(&self, share: f64) -> impl Iterator<Item = Lane> {
        let are_close = move |low: &f64, high: &f64| high - low <= CLUSTER_GAP * share * low.abs();
        let least = (self.values.len() / MAX_CLUSTERS).max(LEAST_IN_CLUSTER);
        let runs = self
            .values
            .chunk_by(are_close)
            .filter(move |run| run.len() >= least);
        runs.map(|run| Lane {
            scalar: self.scalar,
            values: run.into(),
        })
    }

    /// The distance between the quartiles, which neither a border of zeros nor a value that stands
    /// for "none" can widen. `None` if there is only one value.
    fn spread(&self) -> Option<f64> {
        let count = Some(self.values.len()).filter(|&count| count > 1)?;
        let (low, high) = (self.values[count / 4], self.values[count - 1 - count / 4]);
        let size = low.abs().max(high.abs());
        Some(high / size - low / size)
    }

    /// The largest value that seems to be a count or an index, if `share` would blur such values.
    fn largest_count(&self, share: f64) -> Option<f64> {
        // Beyond this, the type has no room for neighbours that differ by one.
        let exact = 2f64.powi(self.scalar.precision() as i32);
        let sizes = self.values.iter().map(|value| value.abs());
        let blurred = sizes.filter(|size| size * share * LEAST_DIFFERENCE_OVER_BOUND >= 1.0);
        let whole = blurred
            .clone()
            .filter(|size| size.fract() == 0.0 && *size <= exact);
        let is_mostly_whole = 2 * whole.clone().count() >= blurred.count();
        whole.reduce(f64::max).filter(|_| is_mostly_whole)
    }
}
