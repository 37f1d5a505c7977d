//! Expands what a header says about a buffer's contents into the buffer's bytes.
//!
//! This needs no device, and the same header and data files always give the same bytes.

mod drawn;
mod edges;
mod file;
mod levels;
mod random;
mod unrounded;

pub use drawn::Drawn;
pub use file::{
    file_bytes, image_file, is_text, numpy_array, numpy_mask, numpy_value, raw_bytes, read_file,
    read_for,
};
pub use unrounded::{is_rounding_noise, unrounded};

use crate::common::model::{Redrawn, SimplifiedInput};
use crate::worker::values::array::{Array, Layout};
use crate::worker::values::compare::ImageView;
use crate::worker::values::expression::{Compiled, Components, Names};
use kernlit_parser::{Contents, Data, Diagnostic, Direction, Scalar, Type, Values};
use std::borrow::Cow;
use std::path::Path;

/// A *site* is the argument that some data is for, with all that the data itself does not say.
pub struct DataSite<'a> {
    pub layout: Layout,
    /// How many elements the argument has.
    pub length: usize,
    /// The test file's folder, from which the paths of data files count.
    pub folder: &'a Path,
    /// A number that makes `random` without a seed differ from one argument to the next.
    pub stream: u64,
    /// A number that makes it differ from one trial to the next.
    pub trial_seed: u64,
    /// What stands in place of `random` data while a failure is shrunk.
    pub simplified: &'a [SimplifiedInput],
    /// What stands in place of it while a case is probed.
    pub redrawn: Option<&'a Redrawn>,
    /// `None` unless the argument is an image.
    pub image: Option<ImageView<'a>>,
    pub direction: Direction,
}

impl DataSite<'_> {
    /// What a formula for this site is evaluated for.
    pub fn components(&self) -> Components {
        Components {
            pixels: self.image.map(|image| image.pixels(&self.layout)),
            are_expected: self.direction == Direction::Out,
            are_mixed: self.layout.is_mixed(),
        }
    }
}

/// The array that `contents` describes. Data that only a run can supply, such as the output of a
/// reference kernel, comes out as zeros.
pub fn expand<N: Names>(
    contents: &Contents,
    site: &DataSite,
    names: &N,
) -> Result<Array, N::Error> {
    let span = contents.span;
    contents.check_length(&site.layout.ty, site.length as u128)?;
    if let Data::File(path) = &contents.data {
        let mistake = |problem| Diagnostic::new(span, format!("{path}: {problem}"));
        return Ok(read_for(site, path).map_err(mistake)?);
    }
    let mut array = Array::zeros(site.layout.clone(), site.length);
    if let Some(drawn) = Drawn::new(contents, site, names)? {
        drawn.fill(&mut array);
    }
    match &contents.data {
        Data::List(values) | Data::Repeat(values) => fill_with_list(&mut array, values, names)?,
        Data::Expr(expr) => {
            let compiled = Compiled::new(expr, names, Some(site.components()))?;
            let layout = array.layout.clone();
            array.try_fill(|indices| compiled.bits(indices, &layout))?;
        }
        Data::Text(bytes) | Data::Hex(bytes, _) => {
            array.bytes[..bytes.len()].copy_from_slice(bytes)
        }
        _ => {}
    }
    Ok(array)
}

/// One byte for each component: the number of its [`Mark`](super::expression::Mark), or zero.
/// It is `None` unless `contents` is a formula that has marks.
pub fn marks<N: Names>(
    contents: &Contents,
    site: &DataSite,
    names: &N,
) -> Result<Option<Vec<u8>>, N::Error> {
    let Data::Expr(expr) = &contents.data else {
        return Ok(None);
    };
    let Some(compiled) = Compiled::for_marks(expr, names, site.components())? else {
        return Ok(None);
    };
    let layout = Layout::new(&Type::of(Scalar::UChar));
    let mut marks = Array::zeros(layout.clone(), site.length * site.layout.width());
    marks.try_fill(|indices| compiled.bits(indices, &layout))?;
    Ok(Some(marks.bytes))
}

/// Fills `array` with the listed values, which start over if the array is longer than the list.
fn fill_with_list<N: Names>(array: &mut Array, values: &Values, names: &N) -> Result<(), N::Error> {
    // A list may be long, so it is only copied if some of its values are expressions.
    let mut list = Cow::from(&values.bits);
    for computed in &values.computed {
        let index = computed.index;
        let compiled = Compiled::new(&computed.expr, names, None)?;
        let bits = compiled.bits(index..index + 1, &array.layout)?;
        list.to_mut()[index] = bits[0];
    }
    // A division for each component is slow, so it is left for the lists that do start over.
    match &*list {
        [only] => array.fill(|_, _| *only),
        list => array.fill(|index, _| match list.get(index) {
            Some(&bits) => bits,
            None => list[index % list.len()],
        }),
    }
    Ok(())
}
