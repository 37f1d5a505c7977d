//! What a buffer, image or value holds.

use super::{Expr, Type};
use crate::diagnostics::{Diagnostic, Span, Spanned};

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    List(Values),
    Repeat(Values),
    Expr(Expr),
    Random {
        seed: Option<Box<Expr>>,
        range: Option<Box<[Expr; 2]>>,
    },
    Null,
    File(String),
    /// Padded with zeros to the buffer's size.
    Text(Vec<u8>),
    Hex(Vec<u8>),
    Unchanged,
    Reference(Spanned<String>),
    /// `?`: an expectation that is still to be written. It never passes.
    Pending,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Tolerance {
    /// `whole` is the bound for integers, which a double cannot always hold.
    Absolute {
        bound: f64,
        whole: u64,
    },
    Ulp {
        bound: f64,
        whole: u64,
    },
    Relative(f64),
    Exact,
}

/// `DATA` with what follows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    pub data: Data,
    pub span: Span,
    pub unordered: bool,
    pub tolerances: Vec<Tolerance>,
}

impl Contents {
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
        let message = match &self.data {
            Data::List(list) if list.bits.len() as u128 != values => {
                format!(
                    "{shape} takes {values} {noun}, but the list has {}",
                    list.bits.len()
                )
            }
            Data::Text(text) if text.len() as u128 > bytes => {
                format!(
                    "{shape} holds {bytes} bytes, but the text has {}",
                    text.len()
                )
            }
            Data::Hex(hex) if hex.len() as u128 != bytes => {
                format!(
                    "{shape} holds {bytes} bytes, but the hex digits give {}",
                    hex.len()
                )
            }
            _ => return Ok(()),
        };
        let mistake = Diagnostic::new(self.span, message);
        Err(match &self.data {
            Data::List(list) if list.bits.len() == 1 => {
                mistake.help("to fill it with one value, write `repeat` before the value")
            }
            _ => mistake,
        })
    }

    /// Every expression in the data.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.data {
            Data::List(values) | Data::Repeat(values) => {
                values.computed.iter().map(|it| &it.expr).collect()
            }
            Data::Expr(expr) => vec![expr],
            Data::Random { seed, range } => range
                .iter()
                .flat_map(|it| it.iter())
                .chain(seed.as_deref())
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// Scalar components in order, padding skipped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values {
    pub bits: Vec<u64>,
    /// Indices, ascending, that were written as `_`.
    pub wildcards: Vec<u32>,
    /// Values written as `(EXPRESSION)`. Their `bits` are zero.
    pub computed: Vec<Computed>,
    /// Where each value stands. Only expected values have this; `--bless` rewrites them.
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Computed {
    pub index: usize,
    pub expr: Expr,
}
