//! Visits all statements and expressions of a tree, each before those within it.

use crate::tree::{CallSite, Expr, ExprKind, Function, Stmt, StmtKind, Unit};
use std::collections::{BTreeSet, HashMap};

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

    /// The calls within a whole function. No call reaches from one function into another, so they
    /// are in order as far as that goes.
    pub fn calls_in(&self, function: &Function) -> &[CallSite] {
        let before = |token: usize| self.calls.partition_point(|call| call.at < token);
        let own = before(function.tokens.start)..before(function.tokens.end);
        self.calls.get(own).unwrap_or_default()
    }

    /// These names of functions, and those of all that they may call, directly or not.
    pub fn reached_from<'a>(
        &'a self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> BTreeSet<&'a str> {
        let mut callees: HashMap<&str, Vec<&str>> = HashMap::new();
        for function in &self.functions {
            let called = self.calls_in(function).iter().map(|call| &*call.name);
            callees.entry(&function.name).or_default().extend(called);
        }
        let (mut waiting, mut reached) = (Vec::from_iter(names), BTreeSet::new());
        while let Some(name) = waiting.pop() {
            if reached.insert(name) {
                waiting.extend(callees.get(name).into_iter().flatten());
            }
        }
        reached
    }

    fn bodies(&self) -> impl Iterator<Item = &Stmt> {
        self.functions.iter().flat_map(|function| &function.body)
    }
}
