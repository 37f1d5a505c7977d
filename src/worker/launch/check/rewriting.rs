//! Chooses the form of data that blessing writes anew.
//!
//! It is the form that a recording gives the same values, so that a later one finds the same files.

use crate::common::content_name::MAX_INLINE;
use crate::common::model::Change;
use crate::worker::values::array::Array;
use crate::worker::values::data;
use itertools::Itertools;
use kernlit_parser::Values;

/// `repeated` is the old list, if the data was a `repeat`. Its `_` marks stay, and so does its length
/// if the `values` allow that.
pub fn anew(values: &Array, repeated: &Values) -> Change {
    let (count, width) = (values.component_count(), values.layout.width());
    let old_period = repeated.bits.len().max(1);
    let compared = |index: usize| {
        let in_list = (index % old_period) as u32;
        let is_wildcard = repeated.wildcards.binary_search(&in_list).is_ok();
        (!is_wildcard).then(|| values.get(index))
    };
    let words = |count: usize| {
        let word = |index| compared(index).map_or("_".into(), |value| value.to_string());
        Vec::from_iter((0..count).map(word))
    };
    let repeats = |&period: &usize| {
        period < count
            && period <= MAX_INLINE.max(old_period)
            && (period..count).all(|index| compared(index) == compared(index - period))
    };
    match [width, old_period].into_iter().find(repeats).map(words) {
        Some(period) if period.iter().all_equal() => Change::Repeat(words(1)),
        Some(period) => Change::Repeat(period),
        None if count <= MAX_INLINE => Change::List(words(count)),
        None if repeated.wildcards.is_empty() => Change::NewFile(data::raw_bytes(values)),
        None => Change::Refused("the new values do not repeat, and a file cannot hold `_`".into()),
    }
}
