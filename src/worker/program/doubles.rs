//! Finds where a function needs `double`.
//!
//! A literal without a suffix counts only where the device would compute with it. The compiler
//! itself converts one that is merely assigned, passed or folded with other constants.

use clc::tree::{BinaryOperator, Expr, ExprKind, Function, Literal, UnaryOperator, Unit};
use clc::types::{Type, TypeKind};
use clc::{Scalar, SourceFile};

/// The macros by which a device says that it has `double`.
const SIGNS: [&str; 3] = ["cl_khr_fp64", "cl_amd_fp64", "__opencl_c_fp64"];

/// The values that only such a device defines.
const CONSTANTS: [&str; 17] = [
    "DBL_EPSILON",
    "DBL_MAX",
    "DBL_MIN",
    "HUGE_VAL",
    "M_1_PI",
    "M_2_PI",
    "M_2_SQRTPI",
    "M_E",
    "M_LN10",
    "M_LN2",
    "M_LOG10E",
    "M_LOG2E",
    "M_PI",
    "M_PI_2",
    "M_PI_4",
    "M_SQRT1_2",
    "M_SQRT2",
];

/// The built-in functions that start so take no `double`, or only convert it.
const NARROWING: [&str; 3] = ["native_", "half_", "convert_"];

pub struct DoubleNeed {
    /// The token that has it.
    pub at: usize,
    /// Whether that is a literal without a suffix.
    pub is_literal: bool,
}

/// A file after which a program reads as it would on a device without `double`.
pub fn taken_away() -> SourceFile {
    let macros = SIGNS.iter().chain(&CONSTANTS);
    let lines = macros.map(|name| format!("#undef {name}\n"));
    SourceFile::new("a device without double", String::from_iter(lines))
}

pub fn first_in(unit: &Unit, function: &Function, has_single_literals: bool) -> Option<DoubleNeed> {
    let signature = &function.signature;
    let is_double = |ty: &Type| holds_double(unit, ty.target().unwrap_or(ty));
    // Calls are followed by name. Whoever does call this overload has a `double` of its own.
    let mut parameters = signature.parameters.iter().map(|id| &unit.variable(*id).ty);
    if function.is_overloadable && parameters.any(is_double) {
        return None;
    }
    let variables = unit.variables.iter();
    let declared = variables.filter(|own| function.tokens.contains(&own.at) && is_double(&own.ty));
    let typed = declared.map(|variable| variable.at);
    let typed = typed.chain(is_double(&signature.result).then_some(function.at));

    let expressions = || function.body.iter().flat_map(|body| body.expressions());
    let is_constant = |expr: &Expr| {
        matches!(expr.kind, ExprKind::Name) && CONSTANTS.contains(&&*unit.tokens[expr.at].text)
    };
    let values = expressions().filter(|expr| is_double(&expr.ty) || is_constant(expr));
    if let Some(at) = typed.chain(values.map(|expr| expr.at)).min() {
        let is_literal = false;
        return Some(DoubleNeed { at, is_literal });
    }
    let literals = expressions().filter_map(|expr| literal_computed_with(unit, expr));
    let (at, is_literal) = (literals.min().filter(|_| !has_single_literals)?, true);
    Some(DoubleNeed { at, is_literal })
}

/// It follows no pointer, so a struct that points to its own kind ends it.
fn holds_double(unit: &Unit, ty: &Type) -> bool {
    match ty.innermost().0 {
        Type {
            kind: TypeKind::Record(record),
            ..
        } => {
            let mut fields = unit.records[*record].fields.iter().flatten();
            fields.any(|field| holds_double(unit, &field.ty))
        }
        element => element.scalar() == Some(Scalar::Double),
    }
}

/// The token of the literal for whose sake the device does the operation of `expr` in `double`.
fn literal_computed_with(unit: &Unit, expr: &Expr) -> Option<usize> {
    use BinaryOperator::{And, Comma, Or};
    match &expr.kind {
        ExprKind::Binary(And | Or | Comma, ..) => None,
        ExprKind::Binary(_, left, right) => {
            let literal = widening_literal(left).or_else(|| widening_literal(right));
            literal.filter(|_| !unit.is_constant(expr))
        }
        ExprKind::Assignment(Some(_), _, value) => widening_literal(value),
        // Any other argument would choose the overload, or make the call ambiguous.
        ExprKind::Call { site, arguments } => {
            let (name, literal) = (
                &unit.calls[*site].name,
                widening_literal(arguments.first()?)?,
            );
            let goes_along = |given: &Expr| {
                matches!(given.kind, ExprKind::Literal(_)) || widening_literal(given).is_some()
            };
            let is_wide = arguments.iter().all(goes_along)
                && !NARROWING.iter().any(|start| name.starts_with(start))
                && unit.functions.iter().all(|own| own.name != *name);
            is_wide.then_some(literal)
        }
        _ => None,
    }
}

/// The token of the literal that makes `expr` a `double`.
fn widening_literal(expr: &Expr) -> Option<usize> {
    use BinaryOperator::{Add, Divide, Multiply, Subtract};
    match &expr.kind {
        ExprKind::Literal(Literal::Float) => expr.ty.scalar().is_none().then_some(expr.at),
        ExprKind::Unary(UnaryOperator::Not, _) => None,
        ExprKind::Parenthesized(inner) | ExprKind::Unary(_, inner) => widening_literal(inner),
        ExprKind::Binary(Add | Subtract | Multiply | Divide, left, right) => {
            widening_literal(left).or_else(|| widening_literal(right))
        }
        ExprKind::Conditional {
            then, otherwise, ..
        } => then
            .iter()
            .chain([otherwise])
            .find_map(|arm| widening_literal(arm)),
        _ => None,
    }
}
