//! Rewrites statements, and keeps their flow of control. Each result ends in a line end.

use super::Rewriter;
use super::conversions::Destination;
use super::lockstep::JumpTarget;
use crate::findings::Usage;
use crate::gaps::GapReason;
use clc::tree::{Expr, Loop, Stmt, StmtKind};

impl Rewriter<'_> {
    pub(super) fn statements(&mut self, all: &[Stmt]) -> String {
        all.iter().map(|one| self.statement(one)).collect()
    }

    pub(super) fn statement(&mut self, statement: &Stmt) -> String {
        if let Some(jump) = self.jump_in_lockstep(statement) {
            return jump;
        }
        match &statement.kind {
            StmtKind::Empty => ";\n".into(),
            StmtKind::Expression(expr) => format!("{};\n", self.effect(expr)),
            StmtKind::Declaration(all) => self.declaration(statement, all, false),
            StmtKind::Block(_) => self.block(statement),
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                let mut code = format!("if ({}) {}", self.condition(condition), self.block(then));
                match otherwise.as_deref() {
                    // Braces would make a long chain as deep as it is long.
                    Some(next) if matches!(next.kind, StmtKind::If { .. }) => {
                        code += &format!("else {}", self.statement(next));
                    }
                    Some(last) => code += &format!("else {}", self.block(last)),
                    None => {}
                }
                code
            }
            StmtKind::Loop(repeated) => self.plain_loop(statement, repeated),
            StmtKind::Switch { value, body } => {
                let value = self.condition(value);
                let body = self.leaving_by(JumpTarget::OwnSwitch, |this| this.block(body));
                format!("switch ({value}) {body}")
            }
            StmtKind::Labelled { label, then } => {
                let label = self.printer.text(label.clone());
                format!("{label};\n{}", self.statement(then))
            }
            StmtKind::Return(Some(value)) => format!("return {};\n", self.returned(value)),
            StmtKind::Goto if self.map.switches.is_some() => {
                let jump = self.printer.text(statement.tokens.clone());
                format!("if (KERNLIT_GOES_ON) {jump}\n")
            }
            kind => {
                if matches!(kind, StmtKind::Assembly) {
                    self.leave_unchecked(statement.tokens.start, GapReason::Assembly);
                }
                self.printer.text(statement.tokens.clone()) + "\n"
            }
        }
    }

    fn block(&mut self, statement: &Stmt) -> String {
        format!("{{\n{}}}\n", self.statements(statement.as_statements()))
    }

    pub(super) fn returned(&mut self, value: &Expr) -> String {
        let mut code = match value.ty.target() {
            Some(_) => self.bound(value, "kernlit->returned"),
            None => self.value(value),
        };
        if let Some(result) = self.body.result.clone() {
            code = self.converted(Destination::of(&result), value, code);
        }
        match self.taint(value) {
            Some(taint) => self.followed_by(value, code, |_| {
                format!("kernlit->returned_taint = {taint}")
            }),
            None => code,
        }
    }

    /// What decides the way of a statement.
    pub(super) fn condition(&mut self, expr: &Expr) -> String {
        self.used(expr, Usage::Branch)
    }

    fn plain_loop(&mut self, statement: &Stmt, repeated: &Loop) -> String {
        let start = repeated.start.as_ref().map(|start| self.statement(start));
        let mut condition = repeated.condition.as_ref().map(|test| self.condition(test));
        // If some items left a loop with a barrier, the others would wait for them. But a mutant
        // must leave every loop in the end.
        let may_leave = self.map.switches.is_some() || !self.survey.has_waiting(&statement.tokens);
        if self.body.has_context && may_leave {
            condition = Some(going_on(condition));
        }
        let condition = condition.unwrap_or_default();
        let step = repeated.step.as_ref().map(|step| self.effect(step));
        let body = self.leaving_by(JumpTarget::OwnLoop, |rewriter| {
            rewriter.block(&repeated.body)
        });
        if repeated.tests_last {
            return format!("do {body}while ({condition});\n");
        }
        let start = start.as_deref().unwrap_or(";").trim_end();
        let step = step.unwrap_or_default();
        format!("for ({start} {condition}; {step}) {body}")
    }
}

/// A loop's condition, which also ends it for an item that has been refused too often.
pub fn going_on(condition: Option<String>) -> String {
    match condition {
        Some(condition) => format!("KERNLIT_GOES_ON && ({condition}) != 0"),
        None => "KERNLIT_GOES_ON".into(),
    }
}
