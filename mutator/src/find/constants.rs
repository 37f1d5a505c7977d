//! Changes numbers: a literal, or a macro that stands for one where it is used.

use super::Finder;
use super::expressions::Context;
use crate::change::Edit;
use crate::mutant::MutantKind;
use clc::Spelt;
use clc::tree::{Expr, ExprKind, Literal};

impl Finder<'_> {
    /// Says whether `expr` is a constant that has no parts to change.
    pub(super) fn constant(&mut self, expr: &Expr, context: Context) -> bool {
        let edits = match expr.kind {
            _ if self.is_named_number(expr) => {
                let step = if is_real(expr) { " * 2)" } else { " + 1)" };
                let tokens = &expr.tokens;
                vec![
                    Edit::Before(tokens.clone(), "("),
                    Edit::After(tokens.clone(), step),
                ]
            }
            ExprKind::Literal(Literal::Integer(value)) => {
                let is_subscript = context.is_in_index && context.under.is_none();
                let other = other_integer(self.text(expr.at), value, is_subscript);
                vec![Edit::token(expr.at, other)]
            }
            ExprKind::Literal(Literal::Float) => match other_real(self.text(expr.at)) {
                Some(other) => vec![Edit::token(expr.at, other)],
                None => return true,
            },
            _ => return false,
        };
        self.change(MutantKind::Constant, expr, edits, None);
        true
    }

    pub(super) fn is_one_number(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Literal(_)) || self.is_named_number(expr)
    }

    /// Whether `expr` is all of what a macro expands to, and has only literals.
    fn is_named_number(&self, expr: &Expr) -> bool {
        let mut tokens = self.unit.tokens[expr.tokens.clone()].iter();
        let is_name = |part: &Expr| matches!(part.kind, ExprKind::Name | ExprKind::Variable(_));
        tokens.all(|token| token.used != token.written || token.spelt == Spelt::Nowhere)
            && self.unit.is_constant(expr)
            && !expr.contains(&is_name)
            && !expr.ty.has_origin()
            && self.unit.span_of(&expr.tokens).is_ok()
    }

    /// The value of a literal, or of a macro that has only literals, if it is a whole number.
    pub(super) fn whole_value(&self, expr: &Expr) -> Option<i64> {
        let expr = expr.without_parentheses();
        match expr.kind {
            ExprKind::Literal(Literal::Float) => {
                let (value, _) = real(self.text(expr.at))?;
                (value.fract() == 0.0).then_some(value as i64)
            }
            _ if !self.unit.is_constant(expr) => None,
            _ => clc::constant::evaluate(&self.unit.tokens[expr.tokens.clone()]),
        }
    }
}

/// Whether it is known to be a floating-point number, or a vector of them.
pub fn is_real(expr: &Expr) -> bool {
    match (expr.ty.scalar(), &expr.kind) {
        (Some(scalar), _) => scalar.is_float(),
        (None, ExprKind::Literal(literal)) => *literal == Literal::Float,
        (None, ExprKind::Call { .. }) => false,
        (None, _) => expr.operands().into_iter().any(is_real),
    }
}

/// A neighbour of `value` that has its type, written as `text` is. A subscript stays in its array.
fn other_integer(text: &str, value: u64, is_subscript: bool) -> String {
    let is_at_an_edge = [i32::MAX as u64, u32::MAX.into(), i64::MAX as u64, u64::MAX];
    let other = match value {
        1.. if is_subscript || is_at_an_edge.contains(&value) => value - 1,
        _ => value + 1,
    };
    let suffix = &text[text.trim_end_matches(['u', 'U', 'l', 'L']).len()..];
    match text.starts_with("0x") || text.starts_with("0X") {
        true => format!("{other:#x}{suffix}"),
        false => format!("{other}{suffix}"),
    }
}

/// A number that no tolerance takes for this one.
fn other_real(text: &str) -> Option<String> {
    let (value, suffix) = real(text)?;
    let other = match value {
        ..1.0 => value + 1.0,
        ..1e4 => value * 2.0,
        _ => value / 2.0,
    };
    // The digits of a `float` are enough to tell it from the original.
    let short = other as f32;
    short.is_finite().then(|| format!("{short:?}{suffix}"))
}

/// The value and the suffix of a decimal literal.
fn real(text: &str) -> Option<(f64, &str)> {
    let digits = text.trim_end_matches(['f', 'F', 'h', 'H']);
    Some((digits.parse().ok()?, &text[digits.len()..]))
}
