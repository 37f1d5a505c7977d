//! Walks a program's functions, and notes each change that can be made to them.
//!
//! A change is left out if it plainly does nothing, or if it is sure not to build.

mod calls;
mod constants;
mod expressions;
mod operators;
mod parameters;
mod usage;

use crate::change::{Change, Edit, Subject};
use crate::mutant::{Clue, MutantKind};
use clc::tree::{BinaryOperator, Expr, ExprKind, Function, Stmt, StmtKind, Unit};
use expressions::Context;
use usage::Usage;

/// It looks at one function.
struct Finder<'a> {
    unit: &'a Unit,
    function: &'a Function,
    /// That of the function.
    index: usize,
    usage: Usage,
    found: &'a mut Vec<Change>,
}

pub fn changes(unit: &Unit) -> Vec<Change> {
    let mut found = Vec::new();
    for (index, function) in unit.functions.iter().enumerate() {
        let Some(body) = &function.body else {
            continue;
        };
        let mut finder = Finder {
            unit,
            function,
            index,
            usage: Usage::of(unit, body),
            found: &mut found,
        };
        finder.statement(body);
    }
    found
}

impl Finder<'_> {
    fn add(&mut self, kind: MutantKind, subject: Subject, edits: Vec<Edit>, clue: Option<Clue>) {
        self.found.push(Change {
            kind,
            function: self.index,
            subject,
            edits,
            clue,
        });
    }

    /// Notes a change after which `expr` is still one expression.
    fn change(&mut self, kind: MutantKind, expr: &Expr, edits: Vec<Edit>, clue: Option<Clue>) {
        self.add(kind, Subject::Expression(expr.tokens.clone()), edits, clue);
    }

    fn text(&self, token: usize) -> &str {
        &self.unit.tokens[token].text
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Expression(expr) => {
                self.drop_effect(statement, expr);
                self.expression(expr, Context::dropped());
            }
            StmtKind::Declaration(all) => {
                for declared in all {
                    if self.usage.may_change_initializer(declared.variable) {
                        let ty = &self.unit.variable(declared.variable).ty;
                        for value in &declared.values {
                            self.value_for(ty.innermost().0, value);
                        }
                    }
                }
            }
            StmtKind::Return(Some(value)) => self.value_for(&self.function.signature.result, value),
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                self.condition(condition);
                self.statement(then);
                otherwise.iter().for_each(|arm| self.statement(arm));
            }
            StmtKind::Loop(repeated) => {
                match repeated.start.as_ref().map(|start| (start, &start.kind)) {
                    Some((_, StmtKind::Expression(start))) => {
                        self.expression(start, Context::dropped());
                    }
                    Some((start, _)) => self.statement(start),
                    None => {}
                }
                let condition = repeated.condition.as_ref();
                if let Some(condition) = condition.filter(|test| !self.unit.is_constant(test)) {
                    self.expression(condition, Context::default());
                }
                if let Some(step) = &repeated.step {
                    self.expression(step, Context::dropped());
                }
                self.statement(&repeated.body);
            }
            StmtKind::Switch { value, body } => {
                self.expression(value, Context::default());
                // The last one has no case to fall into.
                let arms = body.as_statements().iter().rev().skip(1);
                for jump in arms.map(Stmt::without_labels) {
                    if matches!(jump.kind, StmtKind::Break) {
                        self.drop_statement(MutantKind::Statement, jump, None);
                    }
                }
                self.statement(body);
            }
            StmtKind::Block(all) => all.iter().for_each(|inner| self.statement(inner)),
            StmtKind::Labelled { then, .. } => self.statement(then),
            _ => {}
        }
    }

    /// That of an `if` or a `?:`.
    fn condition(&mut self, condition: &Expr) {
        if self.unit.is_constant(condition) {
            return;
        }
        for value in [true, false] {
            let tokens = condition.tokens.clone();
            let edits = vec![Edit::Replace(tokens.clone(), value.to_string())];
            let subject = Subject::Condition(tokens, value);
            self.add(MutantKind::Condition, subject, edits, None);
        }
        self.expression(condition, Context::condition());
    }

    /// Drops a statement that is the expression `expr`, if that does anything.
    fn drop_effect(&mut self, statement: &Stmt, expr: &Expr) {
        let expr = expr.without_parentheses();
        let kind = match &expr.kind {
            ExprKind::Call { site, .. } => match &*self.unit.calls[*site].name {
                "barrier" | "work_group_barrier" => MutantKind::Barrier,
                "prefetch" => return,
                _ => MutantKind::Statement,
            },
            ExprKind::Assignment(..) | ExprKind::Step(..) => MutantKind::Statement,
            _ => return,
        };
        let clue = self.added_offset(expr);
        self.drop_statement(
            kind,
            statement,
            clue.and_then(|own| self.clue(own, Clue::Zero)),
        );
    }

    /// What a statement such as `p += offset` or `p = (T *)((char *)p + offset)` adds to its target.
    fn added_offset<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        use BinaryOperator::{Add, Subtract};
        let ExprKind::Assignment(operator, target, value) = &expr.kind else {
            return None;
        };
        match (operator, &expressions::bare(value).kind) {
            (Some(Add | Subtract), _) => Some(value),
            (None, ExprKind::Binary(Add | Subtract, base, offset)) => {
                (expressions::bare(base).variable()? == target.variable()?).then_some(offset)
            }
            _ => None,
        }
    }

    fn drop_statement(&mut self, kind: MutantKind, statement: &Stmt, clue: Option<Clue>) {
        let tokens = statement.tokens.clone();
        let edits = vec![Edit::Replace(tokens.clone(), ";".into())];
        self.add(kind, Subject::Statement(tokens), edits, clue);
    }

    /// The clue that `make` gives for the name of `expr`, if that is a parameter of a kernel.
    fn clue(&self, expr: &Expr, make: fn(String) -> Clue) -> Option<Clue> {
        let id = expressions::bare(expr).variable()?;
        let is_given = self.function.is_kernel && self.function.signature.parameters.contains(&id);
        is_given.then(|| make(self.unit.variable(id).name.to_string()))
    }
}
