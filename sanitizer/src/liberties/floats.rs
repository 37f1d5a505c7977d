//! Follows the floats that right drivers may round differently.

use super::{Rounding, accuracy, is_built_in, number_of};
use crate::blind_spots::{callees, origins_of_object, with_loop_starts};
use clc::Scalar;
use clc::tree::{
    BinaryOperator, Expr, ExprKind, Function, Literal, Stmt, StmtKind, Unit, VariableId,
};
use clc::types::Type;
use std::collections::HashMap;

const ULPS_OF_DIVISION: f64 = 2.5;
/// An error that grows by no more than this stays one of rounding.
const SMALL_FACTOR: f64 = 16.0;

/// How far right drivers agree on a value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    #[default]
    Exact,
    /// It is exact by itself, but may be fused with a sum.
    Product,
    Loose,
    /// It is a loose sum, whose error may be large beside its value.
    Cancelled,
}

/// What has a value. A pointer stands for what it points to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Keeper<'a> {
    Variable(VariableId),
    ResultOf(&'a str),
}

pub struct Floats<'a> {
    pub unit: &'a Unit,
    pub kept: HashMap<Keeper<'a>, Agreement>,
}

/// Each value that `function` stores, passes on or returns, with what keeps it.
pub fn flows_in<'a>(unit: &'a Unit, function: &'a Function) -> Vec<(Keeper<'a>, &'a Expr)> {
    let mut flows = Vec::new();
    for statement in function.body.iter().flat_map(with_loop_starts) {
        match &statement.kind {
            StmtKind::Return(Some(value)) => flows.push((Keeper::ResultOf(&function.name), value)),
            StmtKind::Declaration(all) => {
                for declared in all {
                    let keeper = Keeper::Variable(declared.variable);
                    flows.extend(declared.values.iter().map(|value| (keeper, value)));
                }
            }
            _ => {}
        }
    }
    for expr in function.body.iter().flat_map(Stmt::expressions) {
        if let ExprKind::Assignment(_, target, _) = &expr.kind {
            let variables = origins_of_object(target)
                .into_iter()
                .filter_map(Expr::variable);
            flows.extend(variables.map(|id| (Keeper::Variable(id), expr)));
        }
        for callee in callees(unit, expr) {
            let parameters = callee.signature.parameters.iter();
            flows.extend(
                parameters
                    .map(|id| Keeper::Variable(*id))
                    .zip(expr.operands()),
            );
        }
    }
    flows
}

pub fn is_float(ty: &Type) -> bool {
    ty.scalar().is_some_and(Scalar::is_float)
}

pub fn is_integer(ty: &Type) -> bool {
    ty.scalar().is_some_and(|scalar| !scalar.is_float())
}

fn operator_of(expr: &Expr) -> Option<BinaryOperator> {
    match expr.kind {
        ExprKind::Binary(operator, ..) | ExprKind::Assignment(Some(operator), ..) => Some(operator),
        _ => None,
    }
}

impl<'a> Floats<'a> {
    pub fn settle(&mut self, flows: &[(Keeper<'a>, &'a Expr)]) {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (keeper, value) in flows {
                let agreement = self.agreement(value);
                let kept = self.kept.entry(*keeper).or_default();
                has_changed |= agreement > *kept;
                *kept = agreement.max(*kept);
            }
        }
    }

    fn built_in(&self, expr: &Expr) -> Option<&'a str> {
        let name = &*self.unit.tokens[expr.at].text;
        let is_call = matches!(expr.kind, ExprKind::Call { .. });
        (is_call && is_built_in(self.unit, name)).then_some(name)
    }

    /// The tree does not know the types of most built-in functions, so their arguments decide.
    fn may_be_float(&self, expr: &Expr) -> bool {
        let name = &*self.unit.tokens[expr.at].text;
        match (&expr.kind, expr.ty.scalar()) {
            (_, Some(scalar)) => scalar.is_float(),
            (ExprKind::Literal(Literal::Float), _) => true,
            (ExprKind::Name, _) => name.starts_with("M_") || name.starts_with("FLT_"),
            _ if expr.ty.target().is_some() => is_float(&expr.ty.pointee()),
            _ if self.built_in(expr).and_then(accuracy::ulps_of).is_some() => true,
            _ => expr.operands().iter().any(|own| self.may_be_float(own)),
        }
    }

    /// The bound of the operation that `expr` is, if it rounds.
    fn ulps(&self, expr: &Expr) -> Option<f64> {
        use BinaryOperator::{Add, Divide, Multiply, Subtract};
        let ulps = match operator_of(expr) {
            Some(Add | Subtract | Multiply) => 0.5,
            Some(Divide) => ULPS_OF_DIVISION,
            _ => return accuracy::ulps_of(self.built_in(expr)?),
        };
        let is_number = |own: &&Expr| own.ty.target().is_none();
        let operands = expr.operands();
        let rounds =
            operands.iter().all(is_number) && operands.iter().any(|own| self.may_be_float(own));
        rounds.then_some(ulps)
    }

    pub fn count(&self, expr: &Expr, rounding: &mut Rounding) {
        let Some(ulps) = self.ulps(expr) else { return };
        rounding.ulps += ulps;
        rounding.operations += 1;
        rounding.has_products |= self.is_product(expr);
        let of_operands = expr
            .operands()
            .into_iter()
            .filter_map(|own| own.ty.scalar());
        let floats = of_operands.filter(|scalar| scalar.is_float());
        rounding.scalar = floats
            .chain(rounding.scalar)
            .min_by_key(|scalar| scalar.size());
    }

    fn is_product(&self, expr: &Expr) -> bool {
        operator_of(expr) == Some(BinaryOperator::Multiply)
            || matches!(self.built_in(expr), Some("fma" | "mad" | "dot" | "cross"))
    }

    fn agreement(&self, expr: &Expr) -> Agreement {
        let kept = |keeper| self.kept.get(&keeper).copied().unwrap_or_default();
        let of_operands = expr.operands().into_iter().map(|own| self.agreement(own));
        let inner = of_operands.max().unwrap_or_default();
        match (&expr.kind, self.ulps(expr)) {
            (ExprKind::Variable(id), _) => kept(Keeper::Variable(*id)),
            (ExprKind::Call { site, .. }, _) if self.built_in(expr).is_none() => {
                kept(Keeper::ResultOf(&self.unit.calls[*site].name))
            }
            (_, None) => inner,
            _ if matches!(self.built_in(expr), Some("mad" | "dot" | "cross" | "mix")) => {
                Agreement::Cancelled
            }
            (_, Some(ulps)) if ulps > 0.5 => inner.max(Agreement::Loose),
            // A device without `double` takes such a literal for a `float`.
            _ if expr.operands().into_iter().any(is_double_literal) => inner.max(Agreement::Loose),
            _ if operator_of(expr) == Some(BinaryOperator::Multiply) => {
                inner.max(Agreement::Product)
            }
            _ if inner > Agreement::Exact => Agreement::Cancelled,
            _ => inner,
        }
    }

    pub fn is_loose(&self, expr: &Expr) -> bool {
        self.agreement(expr) >= Agreement::Loose
    }

    pub fn is_sensitive(&self, expr: &Expr) -> bool {
        let operands = expr.operands();
        let exposed = match (&expr.kind, operator_of(expr)) {
            (_, Some(BinaryOperator::Divide)) => &operands[1..],
            (_, Some(operator)) if operator.gives_truth() => &operands,
            (ExprKind::Conditional { .. }, _) => &operands[..1],
            (ExprKind::Cast(_) | ExprKind::Assignment(..), _) if is_integer(&expr.ty) => &operands,
            _ if self.built_in(expr).is_some_and(accuracy::is_sensitive) => &operands,
            _ => &[],
        };
        exposed.iter().any(|own| self.is_loose(own))
            || self.scales_a_sum(expr)
            || self.may_show_nan(expr)
    }

    /// Whether it may get a NaN that arithmetic has made, whose bits and whose order are open.
    fn may_show_nan(&self, expr: &Expr) -> bool {
        let mut all = expr.operands().into_iter().map(|own| self.agreement(own));
        match self.built_in(expr) {
            Some("min" | "max" | "clamp") => all.any(|own| own == Agreement::Loose),
            Some(name) => name.starts_with("as_") && all.any(|own| own > Agreement::Exact),
            None => false,
        }
    }

    /// Whether it gives a NaN, or either of two zeros, whose bits each driver may choose.
    pub fn has_open_bits(&self, expr: &Expr) -> bool {
        self.unit.tokens[expr.at].is("NAN")
            || matches!(self.built_in(expr), Some("nan" | "fmin" | "fmax"))
    }

    pub fn shows_bits(&self, expr: &Expr) -> bool {
        let shows = |name: &str| name.starts_with("as_") || matches!(name, "signbit" | "copysign");
        self.built_in(expr).is_some_and(shows)
            && (expr.operands().iter()).any(|own| self.may_be_float(own) || self.has_open_bits(own))
    }

    /// Whether it may multiply the error of a loose sum by much.
    fn scales_a_sum(&self, expr: &Expr) -> bool {
        let [left, right, ..] = expr.operands()[..] else {
            return false;
        };
        let is_sum = |own: &Expr| self.agreement(own) == Agreement::Cancelled;
        let size = |own: &Expr| number_of(self.unit, own).map(f64::abs);
        let is_small = |own: &Expr| size(own).is_some_and(|size| size <= SMALL_FACTOR);
        if operator_of(expr) == Some(BinaryOperator::Divide) {
            let shrinks =
                is_integer(&right.ty) || size(right).is_some_and(|size| size * SMALL_FACTOR >= 1.0);
            return is_sum(left) && !shrinks;
        }
        self.is_product(expr)
            && ((is_sum(left) && !is_small(right)) || (is_sum(right) && !is_small(left)))
    }

    /// A product in the loop `statement`, of a loose variable that one round hands to the next.
    pub fn feedback_in<'e>(&self, statement: &'e Stmt) -> Option<&'e Expr> {
        let assigned = statement.expressions().filter_map(|expr| match &expr.kind {
            ExprKind::Assignment(_, target, _) => target.variable(),
            _ => None,
        });
        let is_outer = |id: &VariableId| !statement.tokens.contains(&self.unit.variable(*id).at);
        let carried = Vec::from_iter(assigned.filter(is_outer));
        let is_carried = |part: &Expr| {
            part.variable().is_some_and(|id| carried.contains(&id)) && self.is_loose(part)
        };
        statement.expressions().find(|expr| {
            let operands = expr.operands();
            let is_own_call = !callees(self.unit, expr).is_empty();
            let mut factors = operands
                .iter()
                .take(if is_own_call { usize::MAX } else { 2 });
            (is_own_call || self.is_product(expr)) && factors.any(|own| own.contains(&is_carried))
        })
    }
}

fn is_double_literal(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Literal(Literal::Float)) && expr.ty.scalar().is_none()
}
