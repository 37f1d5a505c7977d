//! Puts counters into the decisions of expressions: `?:`, `&&` and `||`.
//!
//! A constant expression stays as it is, since it may have to be constant. A vector for a condition
//! chooses for each component, and all operands are evaluated, so that is no decision.

use super::rewrite::Rewriter;
use super::tally::Tally;
use clc::Span;
use clc::tree::{BinaryOperator, Expr, ExprKind};
use kernlit_reports::coverage::BranchKind;

/// One operand of a decision is counted, and the other way is taken whenever that one is not.
struct Decision<'e> {
    condition: &'e Expr,
    /// What is a vector if the decision is none.
    telling: &'e Expr,
    counted: (BranchKind, &'e Expr),
    other: (BranchKind, Option<&'e Expr>),
}

impl Rewriter<'_> {
    /// `runs` is how often `expr` is evaluated, if that is known.
    pub fn expression(&mut self, expr: &Expr, runs: Option<&Tally>) {
        if let Some(decision) = self.decision_of(expr) {
            if !self.unit.is_constant(expr) {
                self.decide(expr, decision, runs);
            }
            return;
        }
        match &expr.kind {
            ExprKind::Statements(all) => _ = self.statements(all, runs.cloned()),
            ExprKind::Call { site, .. } => self.note_call(*site),
            _ => {}
        }
        let runs = runs.filter(|_| !matches!(expr.kind, ExprKind::Generic(_)));
        for operand in expr.operands() {
            self.expression(operand, runs);
        }
    }

    /// Gives how often the condition of an `if` comes to a value. That is less often than it `runs`
    /// if a `({ ... })` in it jumps away.
    pub fn condition(&mut self, condition: &Expr, runs: Tally) -> Tally {
        let mut decided = runs.clone();
        if has_statements(condition) {
            let (tally, step) = self.new_counter();
            self.printer.insert_before(&condition.tokens, "(");
            let choice = format!(") ? ({step}, 1) : ({step}, 0)");
            self.printer.insert_after(&condition.tokens, &choice);
            decided = tally;
        }
        self.expression(condition, Some(&runs));
        decided
    }

    fn decision_of<'e>(&self, expr: &'e Expr) -> Option<Decision<'e>> {
        use BranchKind::*;
        let of_operator = |left, right, counted, other| Decision {
            condition: left,
            telling: expr,
            counted: (counted, right),
            other: (other, None),
        };
        let decision = match &expr.kind {
            ExprKind::Binary(BinaryOperator::And, left, right) => {
                of_operator(left, right, AndTrue, AndFalse)
            }
            ExprKind::Binary(BinaryOperator::Or, left, right) => {
                of_operator(left, right, OrFalse, OrTrue)
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                // After a comma, a 0 would be no null pointer.
                let may_be_null = !otherwise.ty.has_origin() || self.unit.is_constant(otherwise);
                let (counted, other) = match then.as_deref() {
                    Some(then) if may_be_null => {
                        ((ChoiceTrue, then), (ChoiceFalse, Some(&**otherwise)))
                    }
                    then => ((ChoiceFalse, &**otherwise), (ChoiceTrue, then)),
                };
                Decision {
                    condition,
                    telling: condition,
                    counted,
                    other,
                }
            }
            _ => return None,
        };
        decision.telling.ty.lanes().is_none().then_some(decision)
    }

    fn decide(&mut self, expr: &Expr, decision: Decision, runs: Option<&Tally>) {
        let ((kind, counted), (other_kind, other)) = (decision.counted, decision.other);
        if self.unit.is_constant(decision.condition) {
            for operand in [counted].into_iter().chain(other) {
                self.expression(operand, None);
            }
            return;
        }
        let reached = runs.cloned().unwrap_or_else(|| self.count_value(expr));
        let as_vector = self.count_if_vector(expr, decision.telling);
        let taken = self.count_value(counted);
        let rest = reached.minus(&taken).plus(&as_vector);
        self.expression(decision.condition, Some(&reached));
        for (operand, runs) in [(Some(counted), &taken), (other, &rest)] {
            if let Some(operand) = operand {
                self.expression(operand, Some(runs));
                self.note_code(operand.tokens.start, runs);
            }
        }
        let shown = self.place_of_decision(expr);
        self.note_place(shown, &self.unit.tokens[expr.at], &reached);
        self.note_branch_on(shown, expr.at, kind, &reached, taken);
        self.note_branch_on(shown, expr.at, other_kind, &reached, rest);
    }

    /// A decision counts where its condition starts, since its operator may share a line with
    /// nothing but an operand that never runs.
    fn place_of_decision(&self, expr: &Expr) -> Span {
        let [start, operator] = [expr.tokens.start, expr.at].map(|at| self.unit.tokens[at].used);
        // An operator in a macro's body stands at the macro's name, before the arguments.
        match start.file == operator.file && start.start <= operator.start {
            true => start,
            false => operator,
        }
    }

    /// Counts how often `expr` is evaluated.
    fn count_value(&mut self, expr: &Expr) -> Tally {
        let (tally, step) = self.new_counter();
        self.run_first(expr, &step);
        tally
    }

    /// Only the compiler knows the type of what a built-in returns. If that makes `telling` a
    /// vector, this counts how often `expr` is evaluated, which then takes both ways.
    fn count_if_vector(&mut self, expr: &Expr, telling: &Expr) -> Tally {
        if telling.ty.scalar().is_some() || telling.ty.has_origin() || has_statements(telling) {
            return Tally::default();
        }
        let (tally, step) = self.new_counter();
        let copy = self.uncounted.text(telling.tokens.clone());
        self.run_first(expr, &format!("vec_step(({copy})) > 1 ? {step} : (void)0"));
        tally
    }

    fn run_first(&mut self, expr: &Expr, code: &str) {
        self.printer
            .insert_before(&expr.tokens, &format!("({code},"));
        self.printer.insert_after(&expr.tokens, ")");
    }
}

fn has_statements(expr: &Expr) -> bool {
    expr.contains(&|part| matches!(part.kind, ExprKind::Statements(_)))
}
