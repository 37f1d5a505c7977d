//! What a buffer, image or value holds, and how an expectation is compared.
//!
//! Data stays in the form in which it was written. Nothing here reads a file, repeats a list or
//! draws a random number, so the model's size does not depend on the length of a buffer.

use super::{Expr, Type, Unrounded};
use crate::diagnostics::{Diagnostic, Span, Spanned};

/// Where the values of an input or an expectation come from. The manual calls this `DATA`.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// `VALUES`: one value for each scalar component.
    List(Values),
    /// `repeat VALUES`: values that are repeated until every component has one.
    Repeat(Values),
    /// `expr EXPRESSION`: a formula that is evaluated for each component, whose index is `i`.
    Expr(Expr),
    /// `random`: uniform values that are the same on every run. Only an input can be random.
    Random {
        /// The seed. Without one, the values depend on the parameter's index.
        seed: Option<Box<Expr>>,
        /// The low end, which is included, and the high end, which is not.
        range: Option<Box<[Expr; 2]>>,
        /// `None` unless values that break arithmetic are mixed in.
        edges: Option<Edges>,
    },
    /// `NULL`: a null pointer in place of an input buffer.
    Null,
    /// `file PATH`: numbers as text, a `.npy` file, a PNG or raw bytes, counted from the test.
    File(String),
    /// `text "..."`: the bytes of a string, to be padded with zeros to the buffer's size.
    Text(Vec<u8>),
    /// `hex DIGITS`: bytes in memory order, and the ascending offsets of those that were written as
    /// `__` and are not compared.
    Hex(Vec<u8>, Vec<u32>),
    /// `unchanged`: the output must hold what it held before the launch.
    Unchanged,
    /// `reference KERNEL`: the output must hold what that kernel makes of the same inputs.
    Reference(Spanned<String>),
    /// `?`: an expectation that is still to be written. It never passes.
    Pending,
}

/// The word `edges` after `random`, with the values that it adds only on request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edges {
    /// `inf`: the infinities are edges too.
    pub has_infinities: bool,
    /// `nan`: NaN is an edge too.
    pub has_nan: bool,
}

/// How far a value may be from the expected one and still pass.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Tolerance {
    /// `tolerance X`: the difference may be at most `X`.
    Absolute {
        /// The bound for floating types.
        bound: f64,
        /// The bound for integer types, which a double cannot always hold exactly.
        whole: u64,
    },
    /// `tolerance N ulp`: the difference may be at most `N` units in the last place.
    Ulp {
        /// The bound for floating types.
        bound: f64,
        /// The bound for integer types, which a double cannot always hold exactly.
        whole: u64,
    },
    /// `tolerance X rel`: the difference may be at most `X` times the expected value.
    Relative(f64),
    /// `tolerance exact`: the bits must be the same.
    Exact,
    /// `tolerance N spec_ulp`: the difference from the unrounded expected value may be at most `N`
    /// ulps, as the OpenCL specification measures them. Integers must be equal.
    SpecUlp(f64),
    /// `tolerance X nmse`: over the whole output, the sum of the squared differences may be at most
    /// `X` times the sum of the squared expected values.
    Nmse(f64),
}

/// An argument's data, together with the words after it that say how it is compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    pub data: Data,
    /// Where the data stands, without the words that follow it.
    pub span: Span,
    /// Whether the elements may match the expected ones in any order.
    pub unordered: bool,
    /// A value passes if any of these holds. Without any, it must equal the expected value.
    pub tolerances: Vec<Tolerance>,
    /// Whether zero may stand for a denormal, where OpenCL lets the device flush one.
    pub ftz: bool,
}

impl Contents {
    /// Data that stands at `span`, with no word after it.
    pub fn new(data: Data, span: Span) -> Self {
        Contents {
            data,
            span,
            unordered: false,
            tolerances: Vec::new(),
            ftz: false,
        }
    }

    /// Whether the data is `random` without a seed, so that each trial draws it anew.
    pub fn follows_trial(&self) -> bool {
        matches!(self.data, Data::Random { seed: None, .. })
    }

    /// Whether a tolerance measures from the values as they are before rounding to their type.
    pub fn needs_unrounded(&self) -> bool {
        let mut tolerances = self.tolerances.iter();
        tolerances.any(|tolerance| matches!(tolerance, Tolerance::SpecUlp(_)))
    }

    /// Whether that holds for doubles too. No double is within `0 spec_ulp` of a value that needs
    /// rounding, so that bound asks for the very double that a literal or a formula gives.
    pub fn needs_more_than_doubles(&self) -> bool {
        let mut tolerances = self.tolerances.iter();
        tolerances.any(|tolerance| matches!(tolerance, Tolerance::SpecUlp(bound) if *bound > 0.0))
    }

    /// Checks that written-out data is as long as `length` elements of `ty`.
    pub fn check_length(&self, ty: &Type, length: u128) -> Result<(), Diagnostic> {
        let values = length.saturating_mul(ty.component_count() as u128);
        let bytes = length.saturating_mul(ty.size() as u128);
        let shape = if length == 1 {
            ty.to_string()
        } else {
            format!("{ty}[{length}]")
        };
        let noun = if values == 1 { "value" } else { "values" };
        match &self.data {
            _ if ty.is_provisional() => Ok(()),
            Data::List(list) if list.bits.len() as u128 != values => {
                let given = list.bits.len();
                let message = format!("{shape} takes {values} {noun}, but the list has {given}");
                let mut mistake = Diagnostic::new(self.span, message);
                if given == 1 {
                    let help = "to fill it with one value, write `repeat` before the value";
                    mistake = mistake.help(help);
                }
                Err(mistake)
            }
            Data::Text(text) if text.len() as u128 > bytes => {
                let given = text.len();
                let message = format!("{shape} holds {bytes} bytes, but the text has {given}");
                Err(Diagnostic::new(self.span, message))
            }
            Data::Hex(hex, _) if hex.len() as u128 != bytes => {
                let given = hex.len();
                let message =
                    format!("{shape} holds {bytes} bytes, but the hex digits give {given}");
                Err(Diagnostic::new(self.span, message))
            }
            _ => Ok(()),
        }
    }

    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.data {
            Data::List(values) | Data::Repeat(values) => {
                values.computed.iter().map(|value| &value.expr).collect()
            }
            Data::Expr(expr) => vec![expr],
            Data::Random { seed, range, .. } => {
                let ends = range.as_deref().into_iter().flatten();
                ends.chain(seed.as_deref()).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A list of values as written, with one for each scalar component and none for padding.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values {
    /// The bits of each value in its component's [`Scalar`](super::Scalar) type.
    pub bits: Vec<u64>,
    /// Each literal as it was written, with zero for `_` and for an expression. This is empty
    /// unless the list is expected with a `spec_ulp` tolerance.
    pub unrounded: Vec<Unrounded>,
    /// The indices, ascending, of the values that were written as `_` and are not compared.
    pub wildcards: Vec<u32>,
    /// The values that were written as `(EXPRESSION)`. Their `bits` are zero.
    pub computed: Vec<Computed>,
    /// Where each value stands, so that `--bless` can rewrite it. This is empty for an input. A
    /// value without text of its own, such as a field that is left out, has an empty span.
    pub spans: Vec<Span>,
}

/// A value in a list that is written as `(EXPRESSION)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Computed {
    /// The value's index in [`Values::bits`].
    pub index: usize,
    pub expr: Expr,
}
