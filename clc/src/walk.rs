//! Visits all statements and expressions of a tree, each before those within it.

use crate::tree::{Expr, ExprKind, Stmt, StmtKind, Unit};

#[derive(Clone, Copy)]
enum Node<'a> {
    Statement(&'a Stmt),
    /// The first clause of a `for`, where no other statement could stand.
    LoopStart(&'a Stmt),
    Expression(&'a Expr),
}

impl Stmt {
    /// This statement and all within it, also those in `({ ... })`. The first clause of a `for` is
    /// not among them.
    pub fn statements(&self) -> impl Iterator<Item = &Stmt> {
        self.nodes().filter_map(|node| match node {
            Node::Statement(statement) => Some(statement),
            _ => None,
        })
    }

    /// All expressions within it, but for those that are never evaluated, as in `sizeof`.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.nodes().filter_map(|node| match node {
            Node::Expression(expr) => Some(expr),
            _ => None,
        })
    }

    fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let mut waiting = vec![Node::Statement(self)];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            waiting.extend(node.children().into_iter().rev());
            Some(node)
        })
    }
}

impl<'a> Node<'a> {
    fn children(self) -> Vec<Node<'a>> {
        let (mut start, (expressions, statements)) = match self {
            Node::Expression(expr) => match &expr.kind {
                ExprKind::Statements(all) => return all.iter().map(Node::Statement).collect(),
                _ => return expr.operands().into_iter().map(Node::Expression).collect(),
            },
            Node::Statement(statement) | Node::LoopStart(statement) => match &statement.kind {
                StmtKind::Loop(repeated) => (repeated.start.as_ref(), statement.parts()),
                _ => (None, statement.parts()),
            },
        };
        let inner = |inner| start.take().map_or(Node::Statement(inner), Node::LoopStart);
        let expressions = expressions.into_iter().map(Node::Expression);
        expressions
            .chain(statements.into_iter().map(inner))
            .collect()
    }
}

impl Unit {
    /// The statements of all functions, as [`Stmt::statements`] gives them.
    pub fn statements(&self) -> impl Iterator<Item = &Stmt> {
        self.bodies().flat_map(Stmt::statements)
    }

    /// The expressions of all functions, as [`Stmt::expressions`] gives them.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.bodies().flat_map(Stmt::expressions)
    }

    fn bodies(&self) -> impl Iterator<Item = &Stmt> {
        self.functions.iter().flat_map(|function| &function.body)
    }
}
