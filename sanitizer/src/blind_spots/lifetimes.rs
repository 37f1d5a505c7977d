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
    /// The first token at which a private object ends that `pointer` may be the address of. It
    /// follows the function's own pointers, and takes a call to return any of its arguments.
    fn end_of_target(&self, pointer: &Expr) -> Option<usize> {
        let (mut open, mut followed, mut ends) = (origins(pointer), Vec::new(), Vec::new());
        while let Some(origin) = open.pop() {
            match &origin.kind {
                ExprKind::Variable(id) if origin.ty.is_pointer() && !followed.contains(id) => {
                    followed.push(*id);
                    open.extend(self.values_of(*id).into_iter().flat_map(origins));
                }
                ExprKind::Variable(_) if origin.ty.is_pointer() => {}
                ExprKind::Variable(id)
                    if self.unit.variable(*id).space() == AddressSpace::Private =>
                {
                    ends.push(self.end_of(*id));
                }
                ExprKind::Call { arguments, .. } => open.extend(arguments.iter().flat_map(origins)),
                ExprKind::Compound(_) => ends.push(self.end_of_scope(origin.at)),
                _ => {}
            }
        }
        ends.into_iter().min()
    }

    /// All that the function initializes it with, or assigns to it.
    fn values_of(&self, id: VariableId) -> Vec<&Expr> {
        let mut values = Vec::new();
        for statement in with_loop_starts(self.body) {
            if let StmtKind::Declaration(all) = &statement.kind {
                let own = all.iter().filter(|declared| declared.variable == id);
                values.extend(own.flat_map(|declared| &declared.values));
            }
        }
        values.extend(self.body.expressions().filter(|expr| {
            matches!(&expr.kind, ExprKind::Assignment(None, target, _) if target.variable() == Some(id))
        }));
        values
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

    fn end_of(&self, id: VariableId) -> usize {
        self.end_of_scope(self.unit.variable(id).at)
    }

    /// The end of the innermost block or loop around this token.
    fn end_of_scope(&self, at: usize) -> usize {
        let scopes = self.body.statements().filter(|own| {
            matches!(own.kind, StmtKind::Block(_) | StmtKind::Loop(_)) && own.tokens.contains(&at)
        });
        let ends = scopes.map(|scope| scope.tokens.end);
        ends.min().unwrap_or(self.body.tokens.end)
    }
}
