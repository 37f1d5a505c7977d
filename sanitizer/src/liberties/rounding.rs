//! Adds up what a program's floats may lose, and follows the values that drivers may round
//! differently.

use super::{accuracy, is_built_in};
use crate::blind_spots::{callees, origins_of_object, with_loop_starts};
use clc::Scalar;
use clc::tree::{BinaryOperator, Expr, ExprKind, Function, Literal, Stmt, StmtKind};
use clc::tree::{Unit, VariableId};
use clc::types::Type;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const ULPS_OF_DIVISION: f64 = 2.5;

/// What the floats of some kernels may lose.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rounding {
    /// The sum of OpenCL's bounds for all operations, with each counted once.
    pub ulps: f64,
    /// How many operations those are.
    pub operations: usize,
    /// The narrowest type that they are known to work in.
    pub scalar: Option<Scalar>,
    /// Whether one of them is a product.
    pub has_products: bool,
    /// Whether an operation may be repeated, as in a loop.
    pub is_repeated: bool,
    /// The largest number that the condition of a loop has.
    pub loop_bound: u64,
    /// The variables that those conditions have.
    pub loop_variables: Vec<String>,
}

/// How far right drivers agree on a value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    #[default]
    Exact,
    /// It is exact by itself, but may be fused with a sum.
    Product,
    Loose,
}

/// What has a value. A pointer stands for what it points to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Keeper<'a> {
    Variable(VariableId),
    ResultOf(&'a str),
}

struct Floats<'a> {
    unit: &'a Unit,
    kept: HashMap<Keeper<'a>, Agreement>,
}

/// The token is the first at which a loose value may have its error grow without a bound.
pub fn of(unit: &Unit, functions: &[&Function], are_chained: bool) -> (Rounding, Option<usize>) {
    let mut floats = Floats {
        unit,
        kept: HashMap::new(),
    };
    let bodies = || functions.iter().flat_map(|own| &own.body);
    let expressions = || bodies().flat_map(Stmt::expressions);
    let flows = Vec::from_iter(functions.iter().flat_map(|own| flows_in(unit, own)));
    floats.settle(&flows);
    if are_chained && expressions().any(|expr| floats.agreement(expr) == Agreement::Loose) {
        let parameters = functions.iter().flat_map(|own| &own.signature.parameters);
        for id in parameters.filter(|id| is_float(&unit.variable(**id).ty.pointee())) {
            floats.kept.insert(Keeper::Variable(*id), Agreement::Loose);
        }
        floats.settle(&flows);
    }

    let mut rounding = Rounding::default();
    expressions().for_each(|expr| floats.count(expr, &mut rounding));
    let sensitive = expressions().filter(|expr| floats.is_sensitive(expr));
    let truncated = flows.iter().filter(|(keeper, value)| {
        matches!(keeper, Keeper::Variable(id) if is_integer(&unit.variable(*id).ty))
            && floats.is_loose(value)
    });
    let mut found = Vec::from_iter(sensitive.chain(truncated.map(|(_, value)| *value)));
    for statement in bodies().flat_map(Stmt::statements) {
        if let StmtKind::Loop(repeated) = &statement.kind {
            rounding.is_repeated = true;
            found.extend(floats.feedback_in(statement));
            let start = repeated.start.iter().flat_map(|start| start.parts().0);
            for expr in start.chain(&repeated.condition) {
                rounding.note_bounds(unit, expr);
            }
        }
    }
    (rounding, found.iter().map(|expr| expr.at).min())
}

impl Rounding {
    fn note_bounds(&mut self, unit: &Unit, expr: &Expr) {
        if let Some(number) = unit.integer_of(&unit.tokens[expr.tokens.clone()]) {
            self.loop_bound = self.loop_bound.max(number.unsigned_abs());
        }
        let name = expr.variable().map(|id| unit.variable(id).name.to_string());
        self.loop_variables.extend(name);
        for operand in expr.operands() {
            self.note_bounds(unit, operand);
        }
    }
}

/// Each value that `function` stores, passes on or returns, with what keeps it.
fn flows_in<'a>(unit: &'a Unit, function: &'a Function) -> Vec<(Keeper<'a>, &'a Expr)> {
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

fn is_float(ty: &Type) -> bool {
    ty.scalar().is_some_and(Scalar::is_float)
}

fn is_integer(ty: &Type) -> bool {
    ty.scalar().is_some_and(|scalar| !scalar.is_float())
}

fn operator_of(expr: &Expr) -> Option<BinaryOperator> {
    match expr.kind {
        ExprKind::Binary(operator, ..) | ExprKind::Assignment(Some(operator), ..) => Some(operator),
        _ => None,
    }
}

impl<'a> Floats<'a> {
    fn settle(&mut self, flows: &[(Keeper<'a>, &'a Expr)]) {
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

    fn count(&self, expr: &Expr, rounding: &mut Rounding) {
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
            (_, Some(ulps)) if ulps > 0.5 => Agreement::Loose,
            // A device without `double` takes such a literal for a `float`.
            _ if expr.operands().into_iter().any(is_double_literal) => Agreement::Loose,
            _ if self.is_product(expr) => inner.max(Agreement::Product),
            _ if inner == Agreement::Product => Agreement::Loose,
            _ => inner,
        }
    }

    fn is_loose(&self, expr: &Expr) -> bool {
        self.agreement(expr) == Agreement::Loose
    }

    fn is_sensitive(&self, expr: &Expr) -> bool {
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
    }

    /// A product in the loop `statement`, of a loose variable that one round hands to the next.
    fn feedback_in<'e>(&self, statement: &'e Stmt) -> Option<&'e Expr> {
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
