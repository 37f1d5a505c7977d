//! Says what written-out values and formulas were before they were rounded to their type.
//!
//! Other data, such as a binary file or a reference's output, has no more digits than its type.

use super::DataSite;
use super::file::{is_text, read_file, read_unrounded};
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::expression::{self, Compiled, Names, PreciseFormula};
use crate::worker::values::unrounded::UnroundedValues;
use kernlit_parser::{Contents, Data, Diagnostic, Expr, Scalar, Type, Unrounded};
use std::ops::Range;
use std::path::Path;

/// To see whether a formula's result is noise, its steps are made this many roundings wrong.
const ROUNDINGS: f64 = 16.0;
/// About this many components of a formula are tried in that way.
const SAMPLE_SIZE: usize = 64;

/// The components of `rounded`, which is the expansion of `contents`, with more digits. It is `None`
/// if the data has no more than `rounded` holds.
pub fn unrounded<N: Names>(
    contents: &Contents,
    rounded: &Array,
    site: &DataSite,
    names: &N,
) -> Result<Option<UnroundedValues>, N::Error> {
    let has_doubles = rounded.layout.scalars().any(|own| own == Scalar::Double);
    if has_doubles
        && contents.needs_more_than_doubles()
        && let Some(values) = beyond_doubles(contents, rounded, site, names)?
    {
        return Ok(Some(values));
    }
    Ok(as_doubles(contents, rounded, site, names)?.map(UnroundedValues::from))
}

/// It is also `None` if a formula would take too long in that way.
fn beyond_doubles<N: Names>(
    contents: &Contents,
    rounded: &Array,
    site: &DataSite,
    names: &N,
) -> Result<Option<UnroundedValues>, N::Error> {
    match &contents.data {
        Data::List(values) | Data::Repeat(values) if !values.unrounded.is_empty() => {
            let mut list = values.unrounded.clone();
            for computed in &values.computed {
                let formula = PreciseFormula::new(&computed.expr, names, None)?;
                let alone = computed.index..computed.index + 1;
                if !formula.is_affordable(std::iter::once(alone.clone())) {
                    return Ok(None);
                }
                list[computed.index] = values_of(&formula, alone, rounded)[0];
            }
            let part = |indices: Range<usize>| Ok::<_, Diagnostic>(Vec::from(&list[indices]));
            Ok(Some(UnroundedValues::try_new(list.len(), part)?))
        }
        Data::File(path) => Ok(read_unrounded(&site.folder.join(path))
            .map_err(|problem| Diagnostic::new(contents.span, format!("{path}: {problem}")))?),
        Data::Expr(expr) => {
            let formula = PreciseFormula::new(expr, names, Some(site.components()))?;
            let count = rounded.component_count();
            if !formula.is_affordable(UnroundedValues::blocks(count)) {
                return Ok(None);
            }
            let part = |indices| Ok::<_, Diagnostic>(values_of(&formula, indices, rounded));
            Ok(Some(UnroundedValues::try_new(count, part)?))
        }
        _ => Ok(None),
    }
}

/// More digits may take an argument just out of a function's domain, as in `acos(0.1 * 10)`. The
/// result in doubles, which `rounded` has, then stands.
fn values_of(formula: &PreciseFormula, indices: Range<usize>, rounded: &Array) -> Vec<Unrounded> {
    let values = formula.values(indices.clone()).zip(indices);
    let settled = values.map(|(value, index)| match value.is_nan() {
        true if index < rounded.component_count() => rounded.get(index).real().into(),
        _ => value.into(),
    });
    settled.collect()
}

fn as_doubles<N: Names>(
    contents: &Contents,
    rounded: &Array,
    site: &DataSite,
    names: &N,
) -> Result<Option<Array>, N::Error> {
    let mut scalars = rounded.layout.scalars();
    if !scalars.any(|scalar| matches!(scalar, Scalar::Half | Scalar::Float)) {
        return Ok(None);
    }
    let layout = Layout::new(&Type::of(Scalar::Double));
    match &contents.data {
        Data::List(values) | Data::Repeat(values) if !values.unrounded.is_empty() => {
            let mut list = Vec::from_iter(values.unrounded.iter().map(|own| own.rounded()));
            for computed in &values.computed {
                list[computed.index] = expression::evaluate(&computed.expr, names)?.real();
            }
            let mut doubles = Array::zeros(layout, list.len());
            doubles.fill(|index, _| list[index].to_bits());
            Ok(Some(doubles))
        }
        Data::Expr(expr) => {
            let compiled = Compiled::new(expr, names, Some(site.components()))?;
            let mut doubles = Array::zeros(layout.clone(), rounded.component_count());
            doubles.try_fill(|indices| compiled.bits(indices, &layout))?;
            Ok(Some(doubles))
        }
        Data::File(path) if is_text(Path::new(path)) => {
            let doubles = read_file(&site.folder.join(path), layout, rounded.component_count())
                .map_err(|problem| Diagnostic::new(contents.span, format!("{path}: {problem}")))?;
            Ok(Some(doubles))
        }
        _ => Ok(None),
    }
}

/// Whether all of `rounded`, which is the expansion of `contents`, is zero but for rounding.
///
/// Size alone cannot tell: the sine of pi is 1e-16 and means zero, but `x * 1e-16` means what it
/// gives. So a formula is worked out again with small errors in its steps. A result that is meant
/// hardly moves, and noise moves by more than its own size. A literal is always meant.
pub fn is_rounding_noise<N: Names>(
    contents: &Contents,
    rounded: &Array,
    site: &DataSite,
    names: &N,
) -> bool {
    let count = rounded.component_count();
    let size = |index: usize| rounded.get(index).real().abs();
    match &contents.data {
        Data::List(values) | Data::Repeat(values) => {
            // The bits of `_` and of an expression are zero, so only literals can fail this.
            let is_zero =
                |index: usize| rounded.layout.scalar(index).real(values.bits[index]) == 0.0;
            let mut computed = values.computed.iter().filter(|value| value.index < count);
            (0..count.min(values.bits.len())).all(is_zero)
                && computed
                    .all(|it| size(it.index) <= noise(&it.expr, &[it.index], rounded, site, names))
        }
        Data::Expr(expr) => {
            let largest = (0..count).max_by(|&a, &b| size(a).total_cmp(&size(b)));
            let mut sample: Vec<usize> = (0..count).step_by(count.div_ceil(SAMPLE_SIZE)).collect();
            sample.extend(largest);
            largest.is_some_and(|index| size(index) <= noise(expr, &sample, rounded, site, names))
        }
        _ => false,
    }
}

/// The most that errors of rounding move the components at `indices`, which `expr` gave.
fn noise<N: Names>(
    expr: &Expr,
    indices: &[usize],
    rounded: &Array,
    site: &DataSite,
    names: &N,
) -> f64 {
    // An integer is a count or an index, and one that is not zero is meant.
    let floats = rounded.layout.scalars().filter(|scalar| scalar.is_float());
    let Some(precision) = floats.map(Scalar::precision).min() else {
        return 0.0;
    };
    let share = ROUNDINGS / (1u64 << precision) as f64;
    let moved =
        expression::with_errors(expr, names, site.components(), indices, share).unwrap_or_default();
    let mut most: f64 = 0.0;
    for (&index, moved) in indices.iter().zip(moved) {
        let value = rounded.get(index);
        if value.scalar.is_float() {
            most = most.max((moved - value.real()).abs());
        }
    }
    // The sine of a large angle moves a lot too, but only a tiny result can be meant as zero.
    most.min(1.0 / (1u64 << (precision / 2)) as f64)
}
