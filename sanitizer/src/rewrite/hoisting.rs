//! Takes the calls that lead to a barrier out of their expressions, in a function in lockstep.
//!
//! An idle item must make such a call too, but evaluate nothing else. So the call is made ahead of
//! its statement, and the expression then uses its result.

use super::built_ins::BuiltIn;
use super::origins::Traced;
use super::survey::Callee;
use super::{Rewriter, in_expression};
use clc::tree::BinaryOperator::{And, Comma, Divide, Or, Remainder};
use clc::tree::{Expr, ExprKind};
use clc::types::TypeKind;

impl Rewriter<'_> {
    /// Whether `expr` is a call that all items make, and that leaves nothing for its statement to
    /// do.
    pub(super) fn is_one_meeting(&self, expr: &Expr) -> bool {
        let ExprKind::Call { site, .. } = expr.without_parentheses().kind else {
            return false;
        };
        self.survey.is_meeting(&self.unit.calls[site])
    }

    /// The statements that make the meetings within `expr`. Rewriting it then gives the rest.
    pub(super) fn hoist(&mut self, expr: &Expr) -> String {
        if !self.survey.has_meeting(&expr.tokens) {
            return String::new();
        }
        let has_meeting = |part: &Expr| self.survey.has_meeting(&part.tokens);
        match &expr.kind {
            ExprKind::Call { site, arguments } if self.is_one_meeting(expr) => {
                self.hoist_call(expr, *site, arguments)
            }
            ExprKind::Cast(operand) => {
                let items = expr.vector_items().unwrap_or(vec![operand]);
                items.into_iter().map(|item| self.hoist(item)).collect()
            }
            ExprKind::Binary(Comma, left, right) if has_meeting(right) => {
                self.evaluate_ahead(left) + &self.hoist(right)
            }
            ExprKind::Binary(And, left, right) if has_meeting(right) => {
                self.hoist_from_arms(left, &[(right, "!=")])
            }
            ExprKind::Binary(Or, left, right) if has_meeting(right) => {
                self.hoist_from_arms(left, &[(right, "==")])
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                let mut arms = Vec::from_iter(then.as_deref().map(|arm| (arm, "!=")));
                arms.push((otherwise, "=="));
                self.hoist_from_arms(condition, &arms)
            }
            _ => String::from_iter(expr.operands().iter().map(|part| self.hoist(part))),
        }
    }

    /// Each arm is evaluated only if `condition` compares with 0 in the way that is given with it.
    fn hoist_from_arms(&mut self, condition: &Expr, arms: &[(&Expr, &str)]) -> String {
        // With a vector for its condition, an operator evaluates all of its operands.
        if condition.ty.lanes().is_some() {
            let all = [condition].into_iter().chain(arms.iter().map(|arm| arm.0));
            return all.map(|part| self.hoist(part)).collect();
        }
        // A call in an arm may change what the condition reads.
        let mut code = self.keep_ahead(condition);
        let (value, before) = (self.value(condition), self.new_name("before"));
        self.lockstep().may_be_idle = true;
        code += &format!("bool {before} = KERNLIT_ACTIVE;\n");
        for (arm, comparison) in arms {
            code += &format!("KERNLIT_ACTIVE = {before} && ({value}) {comparison} 0;\n");
            code += &self.hoist(arm);
        }
        code + &format!("KERNLIT_ACTIVE = {before};\n")
    }

    fn hoist_call(&mut self, expr: &Expr, site: usize, arguments: &[Expr]) -> String {
        let code = String::from_iter(arguments.iter().map(|given| self.evaluate_ahead(given)));
        let gives_nothing = match self.survey.callee(&self.unit.calls[site]) {
            Callee::Own(_) => expr.ty.is_void(),
            Callee::BuiltIn(BuiltIn::Collective(_) | BuiltIn::AsyncCopy) => false,
            Callee::BuiltIn(_) => true,
        };
        let call = self.call(expr, site, arguments);
        code + &self.keep_for(expr, call, gives_nothing)
    }

    /// Evaluates `expr` now, in an active item, unless that could as well be done at any time.
    fn evaluate_ahead(&mut self, expr: &Expr) -> String {
        match self.is_inert(expr) {
            true => String::new(),
            false => self.keep_ahead(expr),
        }
    }

    fn keep_ahead(&mut self, expr: &Expr) -> String {
        let ahead = self.hoist(expr);
        let inner = expr.without_parentheses();
        if self.body.hoisted.contains_key(&inner.tokens) {
            return ahead;
        }
        let origin = self.new_origin();
        let code = match expr.ty.target() {
            Some(_) => self.bound(expr, &origin),
            None => self.value(expr),
        };
        let code = match expr.ty.is_void() {
            true => format!("if (KERNLIT_ACTIVE) {code}"),
            false => in_expression(&self.if_active(expr, &code)),
        };
        ahead + &self.keep_for(expr, Traced::fixed(code, origin), expr.ty.is_void())
    }

    /// The statement that runs this code for `expr`, whose value then has a name.
    fn keep_for(&mut self, expr: &Expr, traced: Traced, gives_nothing: bool) -> String {
        let name = self.new_name("ahead");
        let (statement, value) = match gives_nothing {
            true => (format!("{};\n", traced.code), "((void)0)".into()),
            false => {
                let ty = self.type_of(expr);
                (format!("{ty} {name} = {};\n", traced.code), name)
            }
        };
        let done = Traced::fixed(value, traced.origin);
        self.body.hoisted.insert(expr.tokens.clone(), done);
        statement
    }

    /// An initializer's value, which is zero for an idle item. `ahead` makes the meetings within
    /// `expr`, and `code` is the rest of it.
    pub(super) fn guarded(&mut self, expr: &Expr, ahead: String, code: String) -> String {
        if ahead.is_empty() && (!self.lockstep().may_be_idle || self.is_inert(expr)) {
            return code;
        }
        in_expression(&(ahead + &self.if_active(expr, &code)))
    }

    fn if_active(&mut self, expr: &Expr, code: &str) -> String {
        self.or_zero(expr, &self.plain(expr), "KERNLIT_ACTIVE", code)
    }

    /// Whether an idle item can evaluate `expr` without any effect, and without a fault.
    fn is_inert(&self, expr: &Expr) -> bool {
        let is_opaque = matches!(expr.ty.kind, TypeKind::Image(_) | TypeKind::Sampler);
        is_opaque
            || !expr.contains(&|part| match part.kind {
                ExprKind::Call { .. }
                | ExprKind::Assignment(..)
                | ExprKind::Step(..)
                | ExprKind::Statements(_) => true,
                ExprKind::Binary(Divide | Remainder, _, ref divisor) => {
                    !self.unit.is_constant(divisor)
                }
                _ => self.needs_check(part),
            })
    }
}
