//! Finds where a pointer to a private variable may outlive it.

use super::pointers::{origins, origins_of_object};
use clc::tree::{Expr, ExprKind, Function, Stmt, StmtKind, Unit, VariableId};
use clc::types::AddressSpace;

/// The statements of `body`, with the first clause of each `for`.
pub fn with_loop_starts(body: &Stmt) -> impl Iterator<Item = &Stmt> {
    body.statements().flat_map(|statement| {
        let start = match &statement.kind {
            StmtKind::Loop(repeated) => repeated.start.as_ref(),
            _ => None,
        };
        [statement].into_iter().chain(start)
    })
}

/// The tokens at which such an address is returned, or is stored in what lives longer.
pub fn escapes(unit: &Unit, function: &Function, body: &Stmt) -> Vec<usize> {
    let lifetimes = Lifetimes {
        unit,
        function,
        body,
    };
    let mut found = Vec::new();
    for statement in body.statements() {
        if let StmtKind::Return(Some(value)) = &statement.kind
            && lifetimes.end_of_target(value).is_some()
        {
            found.push(value.at);
        }
    }
    for expr in body.expressions() {
        if let ExprKind::Assignment(None, target, value) = &expr.kind
            && let Some(end) = lifetimes.end_of_target(value)
            && lifetimes.outlives(target, end)
        {
            found.push(expr.at);
        }
    }
    found
}

struct Lifetimes<'a> {
    unit: &'a Unit,
    function: &'a Function,
    body: &'a Stmt,
}

impl Lifetimes<'_> {
    /// The token at which the private variable ends that `pointer` is the address of.
    fn end_of_target(&self, pointer: &Expr) -> Option<usize> {
        let is_private_object = |id: &VariableId| {
            let variable = self.unit.variable(*id);
            !variable.ty.is_pointer() && variable.space() == AddressSpace::Private
        };
        let variables = origins(pointer).into_iter().filter_map(Expr::variable);
        let objects = variables.filter(is_private_object);
        objects.map(|id| self.end_of(id)).min()
    }

    fn outlives(&self, target: &Expr, end: usize) -> bool {
        let is_callers = |id| {
            !self.function.is_kernel
                && target.variable().is_none()
                && self.function.signature.parameters.contains(&id)
        };
        let origins = origins_of_object(target).into_iter();
        (origins.filter_map(Expr::variable)).any(|id| is_callers(id) || self.end_of(id) > end)
    }

    /// The end of the innermost block or loop that declares it.
    fn end_of(&self, id: VariableId) -> usize {
        let at = self.unit.variable(id).at;
        let scopes = self.body.statements().filter(|own| {
            matches!(own.kind, StmtKind::Block(_) | StmtKind::Loop(_)) && own.tokens.contains(&at)
        });
        let ends = scopes.map(|scope| scope.tokens.end);
        ends.min().unwrap_or(self.body.tokens.end)
    }
}
