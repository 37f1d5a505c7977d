//! Writes values as the data of a header, as briefly as they allow.

use super::specimen::Compared;
use crate::common::model::SavedOutput;
use crate::parent::judge;
use itertools::Itertools;
use kernlit_parser::{Layout, Scalar, Type, wrapped};

/// The most values that are worth a `repeat`.
const MAX_PERIOD: usize = 16;
/// About so many characters stand before a list on its first line.
const BEFORE_LIST: usize = 30;
const LIST_WIDTH: usize = 97;
/// No rounding comes near this share of a float.
const GROSS_ERROR: f64 = 0.01;

fn literals(layout: &Layout, bytes: &[u8]) -> Vec<String> {
    let places = (0..bytes.len() / layout.size * layout.width()).map(|index| layout.place(index));
    places
        .map(|at| at.scalar.format(at.bits_in(bytes)))
        .collect()
}

fn list(values: &[String]) -> String {
    wrapped(values, BEFORE_LIST, LIST_WIDTH)
}

fn shortest(values: &[String], layout: &Layout) -> String {
    let is_period = |period: &usize| {
        let suits_fields = !layout.is_mixed() || period.is_multiple_of(layout.width());
        suits_fields && values.iter().zip(&values[*period..]).all(|(a, b)| a == b)
    };
    match (1..=MAX_PERIOD.min(values.len() / 3)).find(is_period) {
        Some(period) => format!("repeat {}", list(&values[..period])),
        None => list(values),
    }
}

/// For a parameter that is passed by value.
pub fn value(ty: &Type, bytes: &[u8]) -> String {
    list(&literals(&Layout::new(ty), bytes))
}

pub fn contents(ty: &Type, bytes: &[u8]) -> String {
    let layout = Layout::new(ty);
    let values = literals(&layout, bytes);
    let counts = |(index, value): (usize, &String)| {
        value.strip_suffix(".0").unwrap_or(value).parse() == Ok(index)
    };
    match values.len() > MAX_PERIOD && values.iter().enumerate().all(counts) {
        true => "expr i".into(),
        false => shortest(&values, &layout),
    }
}

/// What `right` has left in an output, without the components that it did not settle.
pub fn expected(compared: &Compared, right: &SavedOutput) -> String {
    let layout = Layout::new(&compared.ty);
    let mut values = literals(&layout, &right.bytes);
    for (index, value) in values.iter_mut().enumerate() {
        let is_set = |flags: &[bool]| flags.get(index) == Some(&true);
        if is_set(&right.unwritten)
            || is_set(&compared.is_open)
            || is_set(&right.varies) && !compared.unordered
        {
            *value = "_".into();
        }
    }
    shortest(&values, &layout)
}

/// The words that follow an output's data. `is_lenient` has the `right` values of an output that
/// must be far off to fail.
pub fn comparison(
    compared: &Compared,
    lenient_about: Option<&SavedOutput>,
    is_image: bool,
) -> String {
    let layout = Layout::new(&compared.ty);
    let mut bounds = Vec::from_iter(compared.tolerances.iter().map(judge::tolerance));
    match lenient_about {
        Some(right) if layout.scalars().all(Scalar::is_float) => {
            let written = (0..right.unwritten.len()).filter(|index| !right.unwritten[*index]);
            let places = written.map(|index| layout.place(index));
            let sizes = places.map(|at| at.scalar.real(at.bits_in(&right.bytes)).abs());
            let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
            // A sum may cancel, so that its error is large beside it, but not beside the others.
            bounds.push(format!("{GROSS_ERROR} rel"));
            bounds.extend((largest > 0.0).then(|| format!("{:.0e}", largest * GROSS_ERROR / 10.0)));
        }
        // An image's levels are rounded from floats.
        Some(_) if is_image => bounds.push("1".into()),
        _ => {}
    }
    let words = bounds
        .iter()
        .unique()
        .map(|bound| format!(" tolerance {bound}"));
    let flags = [(compared.ftz, " ftz"), (compared.unordered, " unordered")];
    let flags = flags.into_iter().filter(|(is_on, _)| *is_on);
    words.chain(flags.map(|(_, word)| word.into())).collect()
}
