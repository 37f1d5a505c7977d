//! Exchanges two parameters that stand side by side and have the same type.

use super::Finder;
use super::usage::variables_in;
use crate::change::{Edit, Subject};
use crate::mutant::{Clue, MutantKind};
use crate::switch::type_of_parameter;
use clc::tree::{BinaryOperator, Expr, ExprKind, Stmt, VariableId};
use clc::types::TypeKind;
use itertools::Itertools;

impl Finder<'_> {
    pub(super) fn exchange_parameters(&mut self, body: &Stmt) {
        let (unit, function) = (self.unit, self.function);
        for (&first, &second) in function.signature.parameters.iter().tuple_windows() {
            let types = [first, second].map(|id| {
                let tokens = type_of_parameter(unit, function, id)?;
                Some(clc::spelling(&unit.tokens[tokens]))
            });
            let (one, other) = (unit.variable(first), unit.variable(second));
            // A switch could not assign an image or a sampler.
            let is_value = matches!(one.ty.kind, TypeKind::Plain(_) | TypeKind::Pointer(_));
            if !is_value || types[0].is_none() || types[0] != types[1] {
                continue;
            }
            if self.uses_in_symmetry(body, first, second) == self.usage.uses(first)
                && self.usage.uses(first) == self.usage.uses(second)
            {
                continue;
            }
            let edits = vec![
                Edit::token(one.at, &*other.name),
                Edit::token(other.at, &*one.name),
            ];
            let clue = Clue::Equal(one.name.to_string(), other.name.to_string());
            let clue = function.is_kernel.then_some(clue);
            let subject = Subject::Parameters(first, second);
            self.add(MutantKind::Parameters, subject, edits, clue);
        }
    }

    /// How often `first` stands where it could change places with `second`, as in `a[i] + b[i]`.
    fn uses_in_symmetry(&self, body: &Stmt, first: VariableId, second: VariableId) -> usize {
        let [one, other] = [first, second].map(|id| &*self.unit.variable(id).name);
        let words = |expr: &Expr| expr.tokens.clone().map(|at| self.text(at));
        let exchanged = |word| match word {
            _ if word == one => other,
            _ if word == other => one,
            _ => word,
        };
        let mut used = Vec::new();
        for expr in body.expressions() {
            if let Some([left, right]) = self.commuting_operands(expr)
                && words(left).map(exchanged).eq(words(right))
            {
                variables_in(expr, &mut used);
            }
        }
        used.iter().filter(|id| **id == first).count()
    }

    fn commuting_operands<'e>(&self, expr: &'e Expr) -> Option<[&'e Expr; 2]> {
        use BinaryOperator::*;
        match &expr.kind {
            ExprKind::Binary(Add | Multiply | BitAnd | BitOr | BitXor | Equal | NotEqual, a, b) => {
                Some([a, b])
            }
            ExprKind::Call { arguments, .. } => match (self.text(expr.at), &arguments[..]) {
                ("min" | "max" | "fmin" | "fmax" | "dot" | "distance" | "hypot", [a, b]) => {
                    Some([a, b])
                }
                _ => None,
            },
            _ => None,
        }
    }
}
