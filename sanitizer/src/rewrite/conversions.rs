//! Rewrites the conversions of floats to integers, whether they are written out or not.

use super::built_ins::{BuiltIn, gives_floats, gives_integers};
use super::survey::Callee;
use super::{Rewriter, in_expression};
use clc::Scalar;
use clc::tree::{BinaryOperator, Expr, ExprKind, UnaryOperator};
use clc::types::{Plain, Type, TypeKind};
use kernlit_parser::Check;

/// The drivers' macros for floats that no integer type holds.
const LARGE_FLOATS: [&str; 7] = [
    "INFINITY",
    "NAN",
    "MAXFLOAT",
    "FLT_MAX",
    "DBL_MAX",
    "HUGE_VALF",
    "HUGE_VAL",
];

/// The type that a value is converted to.
pub struct Destination<'a> {
    ty: &'a Type,
    /// Code that has this type, for where only the compiler knows it.
    sample: Option<&'a str>,
    /// The last letter of a suffix such as `_rte`.
    rounding: char,
}

impl<'a> Destination<'a> {
    pub fn of(ty: &'a Type) -> Self {
        Destination {
            ty,
            sample: None,
            rounding: 'z',
        }
    }

    pub fn named(ty: &'a Type, sample: &'a str) -> Self {
        Destination {
            sample: Some(sample),
            ..Destination::of(ty)
        }
    }
}

impl Rewriter<'_> {
    /// Whether the lanes of `expr` are floats, as far as that can be told without the compiler.
    fn has_floats(&self, expr: &Expr) -> Option<bool> {
        use ExprKind::*;
        let TypeKind::Plain(plain) = expr.ty.kind else {
            return Some(false);
        };
        let of_any = |all: &[&Expr]| {
            let known = Vec::from_iter(all.iter().map(|own| self.has_floats(own)));
            let is_one = known.contains(&Some(true));
            (is_one || !known.contains(&None)).then_some(is_one)
        };
        match &expr.kind {
            _ if plain.scalar.is_some() => plain.scalar.map(Scalar::is_float),
            Literal(literal) => Some(*literal == clc::tree::Literal::Float),
            Name if LARGE_FLOATS.contains(&&*self.tokens[expr.at].text) => Some(true),
            SizeOf | Unary(UnaryOperator::Not, _) => Some(false),
            Binary(operator, ..) if operator.gives_truth() => Some(false),
            Binary(BinaryOperator::Comma, _, last) => self.has_floats(last),
            Member(whole) if !whole.ty.is_record() => self.has_floats(whole),
            Parenthesized(_) | Unary(..) | Binary(..) => of_any(&expr.operands()),
            Conditional {
                then: Some(then),
                otherwise,
                ..
            } => of_any(&[then, otherwise]),
            Call { site, arguments } => {
                let call = &self.unit.calls[*site];
                match self.survey.callee(call) {
                    Callee::Own(_) => None,
                    _ if gives_integers(&call.name) => Some(false),
                    _ if gives_floats(&call.name) => Some(true),
                    Callee::BuiltIn(BuiltIn::Vector(_)) => arguments
                        .last()?
                        .ty
                        .pointee()
                        .scalar()
                        .map(Scalar::is_float),
                    Callee::BuiltIn(_) => self
                        .has_floats(arguments.first()?)
                        .filter(|is_float| *is_float),
                }
            }
            _ => None,
        }
    }

    pub(super) fn is_float(&self, expr: &Expr) -> bool {
        self.has_floats(expr) == Some(true)
    }

    pub(super) fn checks_conversion(&self, to: &Destination, value: &Expr) -> bool {
        let TypeKind::Plain(Plain {
            scalar,
            is_lookalike,
            ..
        }) = to.ty.kind
        else {
            return false;
        };
        self.checks(Check::Arith)
            && match scalar {
                // A `bool` holds any number.
                Some(Scalar::UChar) if is_lookalike => false,
                Some(scalar) => !scalar.is_float() && self.has_floats(value) != Some(false),
                None => to.sample.is_some() && self.is_float(value),
            }
    }

    /// `code` stands for `value`, which is about to be converted.
    pub(super) fn converted(&mut self, to: Destination, value: &Expr, code: String) -> String {
        let is_integer_constant = self.is_literal(value) && !self.is_float(value);
        if !self.checks_conversion(&to, value) || is_integer_constant {
            return code;
        }
        let site = self.arithmetic_site(value.without_parentheses(), "=", &[value]);
        self.convertible(&to, &self.type_of(value), &code, &site)
    }

    /// `code` has the type `from`.
    pub(super) fn convertible(
        &mut self,
        to: &Destination,
        from: &str,
        code: &str,
        site: &str,
    ) -> String {
        let integer = match (to.ty.scalar(), to.sample.unwrap_or_default()) {
            (Some(scalar), _) => format!("true, {}, {}", 8 * scalar.size(), scalar.is_signed()),
            (None, own) => format!(
                "KERNLIT_IS_INTEGER({own}), KERNLIT_LANE_BITS({own}), KERNLIT_IS_SIGNED({own})"
            ),
        };
        let (name, rounding) = (self.new_name("real"), to.rounding);
        in_expression(&format!(
            "{from} {name} = {code}; KERNLIT_CONVERTIBLE({name}, '{rounding}', {integer}, {site});"
        ))
    }

    /// A cast to a number, or a vector literal.
    pub(super) fn cast(&mut self, expr: &Expr, operand: &Expr) -> String {
        let mut parts = Vec::new();
        let sample = match expr.ty.scalar() {
            Some(_) => String::new(),
            None => format!("({})", self.plain(expr)),
        };
        for item in expr.vector_items().unwrap_or(vec![operand]) {
            // The integer may become a pointer again.
            let code = self.stored(item);
            parts.push((
                item,
                self.converted(Destination::named(&expr.ty, &sample), item, code),
            ));
        }
        self.with_parts(expr, parts)
    }

    /// It is `None` unless `expr` calls a `convert_` function without `_sat`.
    pub(super) fn conversion_call(&mut self, expr: &Expr, arguments: &[Expr]) -> Option<String> {
        let name = self.callee_name(expr);
        let ([value], true) = (
            arguments,
            name.starts_with("convert_") && !name.contains("_sat"),
        ) else {
            return None;
        };
        let suffix = name
            .split_once("_rt")
            .and_then(|(_, last)| last.chars().next());
        let destination = Destination {
            rounding: suffix.unwrap_or('z'),
            ..Destination::of(&expr.ty)
        };
        let code = self.value(value);
        let code = self.converted(destination, value, code);
        Some(self.with_parts(expr, vec![(value, code)]))
    }
}
