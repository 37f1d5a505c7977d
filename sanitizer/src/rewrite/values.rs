//! Rewrites an expression for its value.

use super::conversions::Destination;
use super::{Rewriter, in_expression};
use crate::gaps::GapReason;
use clc::Splice;
use clc::tree::{BinaryOperator, Expr, ExprKind, Stmt, StmtKind, UnaryOperator, VariableId};

impl Rewriter<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> String {
        if let Some(done) = self.body.hoisted.get(&expr.tokens) {
            return done.code.clone();
        }
        if !self.body.has_context {
            return self.plain(expr);
        }
        match &expr.kind {
            ExprKind::String => self.plain(expr),
            kind if kind.is_constant_leaf() => self.plain(expr),
            ExprKind::Parenthesized(_) => self.with_values(expr),
            ExprKind::Compound(values) => {
                let mut parts = Vec::new();
                for value in values {
                    let code = self.stored(value);
                    let code = self.converted(Destination::of(expr.ty.innermost().0), value, code);
                    parts.push((value, self.losing_taint(value, code)));
                }
                self.with_parts(expr, parts)
            }
            _ if expr.ty.is_array() => self.located(expr).code,
            _ if self.needs_check(expr) => self.read(expr),
            ExprKind::Variable(id) => {
                self.note_use(*id, expr.at);
                self.plain(expr)
            }
            ExprKind::AddressOf(_) => self.traced(expr).code,
            ExprKind::Generic(_) if expr.ty.is_pointer() => self.traced(expr).code,
            ExprKind::Assignment(None, target, value) => self.assignment(expr, target, value),
            ExprKind::Assignment(_, target, value) => self.update(expr, target, Some(value)),
            ExprKind::Step(_, target) => self.update(expr, target, None),
            ExprKind::Call { site, arguments } => self.call(expr, *site, arguments).code,
            ExprKind::Statements(statements) => self.statement_expression(statements, None),
            ExprKind::Cast(operand) if !expr.ty.has_origin() && !expr.ty.is_void() => {
                self.cast(expr, operand)
            }
            ExprKind::Conditional { .. }
            | ExprKind::Binary(BinaryOperator::And | BinaryOperator::Or, ..) => self.choice(expr),
            ExprKind::Binary(operator, left, right) => self.binary(expr, *operator, left, right),
            ExprKind::Unary(UnaryOperator::Minus, operand) => self.negation(expr, operand),
            _ => self.with_values(expr),
        }
    }

    /// The first operand of `expr` decides which of the others are evaluated.
    fn choice(&mut self, expr: &Expr) -> String {
        let operands = expr.operands();
        let (condition, arms) = (operands[0], &operands[1..]);
        let mut parts = vec![(condition, self.deciding(expr, condition, arms))];
        parts.extend(arms.iter().map(|arm| (*arm, self.value(arm))));
        self.with_parts(expr, parts)
    }

    /// The same as [`Self::value`], for an expression whose value nothing uses.
    pub(super) fn effect(&mut self, expr: &Expr) -> String {
        self.body.dropped = expr.without_parentheses().tokens.clone();
        self.value(expr)
    }

    /// `expr` with each of its operands rewritten for its value.
    pub(super) fn with_values(&mut self, expr: &Expr) -> String {
        let operands = expr.operands().into_iter();
        let parts = operands.map(|part| (part, self.value(part))).collect();
        self.with_parts(expr, parts)
    }

    /// `expr` with this code for some of its operands.
    pub(super) fn with_parts(&self, expr: &Expr, parts: Vec<(&Expr, String)>) -> String {
        let splices = parts.into_iter().map(|(part, code)| Splice {
            tokens: part.tokens.clone(),
            code,
        });
        let tokens = expr.tokens.clone();
        self.printer.spliced(tokens, splices.collect())
    }

    pub(super) fn note_use(&mut self, id: VariableId, token: usize) {
        let variable = self.unit.variable(id);
        if variable.is_program_variable() {
            let reason = GapReason::ProgramVariable(variable.name.to_string());
            self.leave_unchecked(token, reason);
        }
    }

    /// If it gives a pointer, `origin` may name a variable for that one's origin.
    pub(super) fn statement_expression(&mut self, all: &[Stmt], origin: Option<&str>) -> String {
        let code = match all.split_last().map(|(last, rest)| (&last.kind, rest)) {
            Some((StmtKind::Expression(last), rest)) => {
                let before = self.statements(rest);
                match origin {
                    Some(origin) => format!("{before}{};", self.bound(last, origin)),
                    None => format!("{before}{};", self.value(last)),
                }
            }
            _ => self.statements(all),
        };
        in_expression(&code)
    }
}
