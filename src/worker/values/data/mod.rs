//! Expands what a header says of a buffer into its bytes.

mod array;
mod file;
mod random;

pub(crate) use array::with_scalar;
pub use array::{Array, Bits, Layout};
pub use file::{file_bytes, read_file};

use crate::worker::values::expression::{self, Compiled, Names, Value};
use kernlit_parser::{Contents, Data, Diagnostic, Expr, Values};
use random::Random;
use std::path::Path;

/// What data needs to know of where it stands.
pub struct Site<'a> {
    pub layout: Layout,
    pub length: usize,
    /// The test file's folder.
    pub folder: &'a Path,
    /// Makes `random` without a seed differ from one argument to the next.
    pub stream: u64,
}

/// Data that only a device can supply comes out as zeros.
pub fn expand<N: Names>(contents: &Contents, site: Site, names: &N) -> Result<Array, N::Error> {
    let Site {
        layout,
        length,
        folder,
        stream,
    } = site;
    contents.check_length(&layout.ty, length as u128)?;
    if let Data::File(path) = &contents.data {
        let read = read_file(&folder.join(path), layout, length);
        return Ok(
            read.map_err(|problem| Diagnostic::new(contents.span, format!("{path}: {problem}")))?
        );
    }
    let mut array = Array::zeros(layout, length);
    match &contents.data {
        Data::List(values) | Data::Repeat(values) => cycle(&mut array, values, names)?,
        Data::Expr(expr) => {
            let (compiled, layout) = (Compiled::new(expr, names, true)?, array.layout.clone());
            array.try_fill(|indices| compiled.bits(indices, &layout))?;
        }
        Data::Random { seed, range } => {
            let value = |expr: &Expr| expression::evaluate(expr, names);
            let seed = match seed.as_deref().map(value).transpose()? {
                None => !stream,
                Some(Value::Integer(seed)) => seed as u64,
                Some(Value::Real(_)) => {
                    Err(Diagnostic::new(contents.span, "a seed is a whole number"))?
                }
            };
            let range = range
                .as_deref()
                .map(|[low, high]| Ok::<_, N::Error>([value(low)?, value(high)?]))
                .transpose()?;
            let random = Random::new(seed, range, &array.layout)
                .map_err(|problem| Diagnostic::new(contents.span, problem))?;
            array.fill(
                #[inline(always)]
                |index, scalar| random.bits(index, scalar),
            );
        }
        Data::Text(bytes) | Data::Hex(bytes) => array.bytes[..bytes.len()].copy_from_slice(bytes),
        _ => {}
    }
    Ok(array)
}

fn cycle<N: Names>(array: &mut Array, values: &Values, names: &N) -> Result<(), N::Error> {
    let mut bits = std::borrow::Cow::from(&values.bits);
    for computed in &values.computed {
        let place = computed.index..computed.index + 1;
        bits.to_mut()[computed.index] =
            Compiled::new(&computed.expr, names, false)?.bits(place, &array.layout)?[0];
    }
    match &*bits {
        [only] => array.fill(|_, _| *only),
        bits => array.fill(|index, _| {
            bits.get(index)
                .copied()
                .unwrap_or_else(|| bits[index % bits.len()])
        }),
    }
    Ok(())
}
