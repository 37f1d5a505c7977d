//! Rewrites the arithmetic on integers that may overflow or divide by zero.
//!
//! The tree does not know the type of every operand. Where it does not, the runtime's macros have
//! the compiler decide whether there is anything to check.

use super::conversions::Destination;
use super::{Rewriter, in_expression};
use crate::findings::Access;
use crate::map::Subject;
use clc::Scalar;
use clc::tree::BinaryOperator::{self, Add, Divide, Multiply, Remainder, Subtract};
use clc::tree::{Expr, ExprKind, StepOperator};
use clc::types::{Type, TypeKind};
use kernlit_parser::Check;

/// What may go wrong in an operation.
#[derive(Clone, Copy)]
pub enum Risk {
    /// With the type of the result, if that is known to be a scalar.
    Overflow(Option<Scalar>),
    Division,
}

impl Rewriter<'_> {
    /// No `right` stands for a constant of the type of `left`.
    fn risk(&self, operator: BinaryOperator, left: &Expr, right: Option<&Expr>) -> Option<Risk> {
        let operands = [left, right.unwrap_or(left)];
        let is_number = |own: &Expr| matches!(own.ty.kind, TypeKind::Plain(_));
        if operands
            .iter()
            .any(|own| !is_number(own) || self.is_float(own))
        {
            return None;
        }
        match operator {
            Add | Subtract | Multiply if self.checks(Check::Overflow) => {
                overflow_of(operands.map(|own| &own.ty))
            }
            Divide | Remainder if self.checks(Check::Arith) => {
                let divisor = self
                    .unit
                    .integer_of(&self.tokens[operands[1].tokens.clone()]);
                let is_safe = match divisor {
                    Some(value) => !matches!(value, 0 | -1),
                    None => matches!(operands[1].without_parentheses().kind, ExprKind::SizeOf),
                };
                (!is_safe).then_some(Risk::Division)
            }
            _ => None,
        }
    }

    /// Whether `expr` has no variable and no call. It may stand where only a constant can, and the
    /// compiler warns of its faults.
    pub(super) fn is_literal(&self, expr: &Expr) -> bool {
        self.unit.is_constant(expr) && !expr.contains(&|part| part.variable().is_some())
    }

    pub(super) fn binary(
        &mut self,
        expr: &Expr,
        operator: BinaryOperator,
        left: &Expr,
        right: &Expr,
    ) -> String {
        let risk = self.risk(operator, left, Some(right));
        let Some(risk) = risk.filter(|_| !self.is_literal(expr)) else {
            return self.with_values(expr);
        };
        let mut setup = String::new();
        let is_direct = matches!(risk, Risk::Overflow(Some(_))) && !self.flow.may_be_unset(expr);
        let [a, b] = [left, right].map(|operand| match is_direct {
            true => self.value(operand),
            false => self.kept_value(&mut setup, operand),
        });
        let site = self.arithmetic_site(expr, operator.text(), &[left, right]);
        let code = operation(risk, operator, &a, &b, &site);
        match setup.is_empty() {
            true => code,
            false => in_expression(&format!("{setup}{code};")),
        }
    }

    /// It is checked as a subtraction from zero, which would give a float another sign.
    pub(super) fn negation(&mut self, expr: &Expr, operand: &Expr) -> String {
        let risk = self.risk(Subtract, operand, None);
        let Some(risk) = risk.filter(|_| !self.is_literal(expr)) else {
            return self.with_values(expr);
        };
        let mut setup = String::new();
        let name = self.kept_value(&mut setup, operand);
        let site = self.arithmetic_site(expr, "-", &[operand]);
        let zero = format!("(KERNLIT_TYPE({name}))0");
        let checked = operation(risk, Subtract, &zero, &name, &site);
        in_expression(&format!(
            "{setup}KERNLIT_IS_INTEGER({name}) ? {checked} : -{name};"
        ))
    }

    /// Whether `expr`, which is `++`, `--` or an assignment such as `+=`, has anything to check.
    pub(super) fn checks_update(&self, expr: &Expr, target: &Expr, operand: Option<&Expr>) -> bool {
        let converts = |value| self.checks_conversion(&Destination::named(&target.ty, ""), value);
        self.risk(operator_of(expr), target, operand).is_some() || operand.is_some_and(converts)
    }

    /// Code for such an `expr`. Its target is `lvalue`, and any operand has this name.
    pub(super) fn checked_update(
        &mut self,
        expr: &Expr,
        target: &Expr,
        lvalue: &str,
        operand: Option<(&Expr, &str)>,
    ) -> String {
        let (operator, old) = (operator_of(expr), self.new_name("old"));
        let (value, name) = operand.unzip();
        let one = format!("(KERNLIT_TYPE({lvalue}))1");
        let (name, operands) = (name.unwrap_or(&one), [target, value.unwrap_or(target)]);
        let plain = format!("{old} {} ({name})", operator.text());
        let mut code = match self.risk(operator, target, value) {
            Some(risk) => {
                let site = self.arithmetic_site(expr, operator.text(), &operands);
                operation(risk, operator, &old, name, &site)
            }
            None => plain.clone(),
        };
        let destination = Destination::named(&target.ty, lvalue);
        if value.is_some_and(|value| self.checks_conversion(&destination, value)) {
            let site = self.arithmetic_site(expr, "=", &operands);
            let from = format!("KERNLIT_TYPE({plain})");
            code = self.convertible(&destination, &from, &code, &site);
        }
        let is_postfix = value.is_none() && expr.at != expr.tokens.start;
        let result = if is_postfix {
            format!(" {old};")
        } else {
            String::new()
        };
        in_expression(&format!(
            "KERNLIT_TYPE({lvalue}) {old} = {lvalue}; {lvalue} = {code};{result}"
        ))
    }

    /// A call of `mul24` or `mad24` if it `is_narrow`, and else of `mad_hi`. The specification does
    /// not say that their signed products and sums wrap, and drivers write them with `*` and `+`.
    pub(super) fn product_call(
        &mut self,
        expr: &Expr,
        arguments: &[Expr],
        is_narrow: bool,
    ) -> Option<String> {
        let checks_width = is_narrow && self.checks(Check::Arith);
        let checks_overflow = self.checks(Check::Overflow);
        if arguments.len() < 2 || !(checks_width || checks_overflow) {
            return None;
        }
        let prepared = self.prepare(arguments);
        let call = self.bare_call(expr, &prepared);
        let [a, b] = [0, 1].map(|at| &prepared.arguments[at].code);
        let (factors, mut code) = ([&arguments[0], &arguments[1]], prepared.setup.clone());
        if checks_width {
            let function = self.callee_name(expr).trim_start_matches("_cl_").to_owned();
            let site = self.arithmetic_site(expr, &function, &factors);
            code += &format!(
                "KERNLIT_CHECK_FACTORS({call}, {a}, {b}, kernlit_check_24_bits, {site}); "
            );
        }
        if checks_overflow && is_narrow {
            let site = self.arithmetic_site(expr, "*", &factors);
            code += &format!(
                "KERNLIT_CHECK_FACTORS({call}, {a}, {b}, kernlit_check_product, {site}); "
            );
        }
        if checks_overflow && let Some(addend) = prepared.arguments.get(2) {
            let site = self.arithmetic_site(expr, "+", &Vec::from_iter(arguments));
            let (product, c) = (if is_narrow { "mul24" } else { "mul_hi" }, &addend.code);
            code += &format!("KERNLIT_CHECK_SUM({call}, {product}, {a}, {b}, {c}, {site}); ");
        }
        Some(in_expression(&format!("{code}{call};")))
    }

    /// A call of `clamp`. Bounds that are both constant are not worth a check.
    pub(super) fn clamp(&mut self, expr: &Expr, arguments: &[Expr]) -> Option<String> {
        let [_, low, high] = arguments else {
            return None;
        };
        if self.unit.is_constant(low) && self.unit.is_constant(high) {
            return None;
        }
        let prepared = self.prepare(arguments);
        let site = self.arithmetic_site(expr, "clamp", &[low, high]);
        let [a, b] = [1, 2].map(|at| &prepared.arguments[at].code);
        let (setup, call) = (&prepared.setup, self.bare_call(expr, &prepared));
        let code = format!("{setup}KERNLIT_CLAMPED({call}, {a}, {b}, {site});");
        Some(in_expression(&code))
    }

    /// A site that reports nothing for a lane in which one of `operands` is unset. They must have
    /// been evaluated.
    pub(super) fn arithmetic_site(
        &mut self,
        expr: &Expr,
        operator: &str,
        operands: &[&Expr],
    ) -> String {
        let site = self.site_about(expr.at, Access::None, Subject::Operator(operator.into()));
        // A division by zero is one whatever is divided.
        let deciding = operands
            .iter()
            .skip(usize::from(matches!(operator, "/" | "%")));
        match self.taint_of_all(deciding.copied()) {
            Some(taint) => format!("KERNLIT_UNLESS_UNSET({taint}, {site})"),
            None => site,
        }
    }
}

fn overflow_of(operands: [&Type; 2]) -> Option<Risk> {
    // Only the compiler knows how large a `long long` is.
    let known = |ty: &Type| match ty.kind {
        TypeKind::Plain(plain) => plain
            .scalar
            .filter(|own| !plain.is_lookalike || own.size() < 8),
        _ => None,
    };
    if let Some(vector) = operands.into_iter().find(|ty| ty.lanes().is_some()) {
        return known(vector)
            .is_none_or(Scalar::is_signed)
            .then_some(Risk::Overflow(None));
    }
    match operands.map(known) {
        [Some(left), Some(right)] => {
            let common = Some(left.common(right)).filter(|own| own.is_signed());
            common.map(|own| Risk::Overflow(Some(own)))
        }
        both if both.contains(&Some(Scalar::ULong)) => None,
        _ => Some(Risk::Overflow(None)),
    }
}

fn operator_of(update: &Expr) -> BinaryOperator {
    match update.kind {
        ExprKind::Assignment(Some(operator), ..) => operator,
        ExprKind::Step(StepOperator::Decrement, _) => Subtract,
        _ => Add,
    }
}

/// Unless the result is known to be a scalar, `a` and `b` must have no effects.
fn operation(risk: Risk, operator: BinaryOperator, a: &str, b: &str, site: &str) -> String {
    let function = match operator {
        Add => "kernlit_add",
        Subtract => "kernlit_subtract",
        _ => "kernlit_multiply",
    };
    let operator = operator.text();
    match risk {
        Risk::Overflow(Some(scalar)) => {
            let (ty, bits) = (scalar.name(), 8 * scalar.size());
            format!("(({ty}){function}(kernlit, {a}, {b}, {bits}, {site}))")
        }
        Risk::Overflow(None) => {
            format!("(KERNLIT_WRAPPED(({a}), {operator}, ({b}), {function}, {site}))")
        }
        Risk::Division => format!("(KERNLIT_DIVIDED(({a}), {operator}, ({b}), {site}))"),
    }
}
