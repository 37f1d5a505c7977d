//! Gives the code for the taint of an expression, and checks that where the value is used.
//!
//! That code holds only after the expression itself has run. It is made of the taints of variables,
//! and of *notes* that parts of the expression leave in variables of their own. `taints.cl` says
//! what a taint is.

use super::built_ins::{BuiltIn, LaneRule};
use super::flow::Holder;
use super::survey::Callee;
use super::{Rewriter, in_expression};
use crate::findings::{Access, Usage};
use crate::map::Subject;
use clc::tree::BinaryOperator::{And, Or};
use clc::tree::{Expr, ExprKind};
use clc::types::{Type, swizzle};
use itertools::Itertools;

/// The taint of a value that is set.
pub const SET: &str = "0";

impl Rewriter<'_> {
    /// It is `None` if the value is surely set.
    pub(super) fn taint(&mut self, expr: &Expr) -> Option<String> {
        if !self.flow.may_be_unset(expr) {
            return None;
        }
        if self.flow.is_source(expr) {
            return Some(match self.flow.holder(expr) {
                Holder::Plain(id) => self.taint_variable(id),
                _ => self.note("taint", expr),
            });
        }
        match &expr.kind {
            _ if expr.ty.is_array() => self.of_inputs(expr),
            ExprKind::Member(whole) if whole.ty.is_record() => self.of_field(expr, whole),
            ExprKind::Member(whole) => self.of_swizzle(expr, whole),
            ExprKind::Subscript { base, index } => {
                let all = self.taint(base)?;
                Some(match self.constant_lane(index) {
                    Some(lane) => gathered(&all, &[lane]),
                    None => format!(
                        "kernlit_spread(kernlit_among({all}, {}))",
                        self.note("lane", expr)
                    ),
                })
            }
            // The taint of the value may be made of the target's, which has changed by now.
            ExprKind::Assignment(_, target, _)
                if matches!(self.flow.holder(target), Holder::Plain(_)) =>
            {
                self.taint(target)
            }
            ExprKind::Cast(_) => match expr.vector_items() {
                Some(items) if items.len() > 1 => self.of_items(&items),
                _ => self.of_inputs(expr),
            },
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => self.of_choice(expr, condition, [then.as_deref(), Some(otherwise)]),
            ExprKind::Binary(And, left, right) => self.of_choice(expr, left, [Some(right), None]),
            ExprKind::Binary(Or, left, right) => self.of_choice(expr, left, [None, Some(right)]),
            ExprKind::Generic(arms) => {
                let parts = arms
                    .iter()
                    .map(|arm| (arm, self.taint_or_set(arm)))
                    .collect();
                Some(self.with_parts(expr, parts))
            }
            ExprKind::Call { site, arguments } => self.of_built_in(expr, *site, arguments),
            _ => self.of_inputs(expr),
        }
    }

    pub(super) fn taint_or_set(&mut self, expr: &Expr) -> String {
        self.taint(expr).unwrap_or(SET.into())
    }

    /// The taint of something that is made of all of these, lane by lane.
    pub(super) fn taint_of_all<'e>(
        &mut self,
        all: impl IntoIterator<Item = &'e Expr>,
    ) -> Option<String> {
        either(all.into_iter().filter_map(|expr| self.taint(expr)))
    }

    /// The variable for the note of this `kind` that `expr` leaves.
    pub(super) fn note(&mut self, kind: &str, expr: &Expr) -> String {
        let tokens = &expr.without_parentheses().tokens;
        let name = format!("kernlit_{kind}_{}_{}", tokens.start, tokens.len());
        self.body.taints.insert(name.clone());
        name
    }

    pub(super) fn constant_lane(&self, index: &Expr) -> Option<usize> {
        let index = usize::try_from(self.constant_index(Some(index))?).ok();
        index.filter(|lane| *lane < 16)
    }

    /// How many lanes the value of `expr` has.
    pub(super) fn width(&self, expr: &Expr) -> String {
        match (expr.ty.lanes(), expr.ty.scalar()) {
            (Some(lanes), _) => lanes.to_string(),
            (None, Some(_)) => "1".into(),
            (None, None) => format!("KERNLIT_WIDTH(({}))", self.plain(expr)),
        }
    }

    fn of_inputs(&mut self, expr: &Expr) -> Option<String> {
        self.taint_of_all(self.flow.inputs(expr))
    }

    /// `whole` is a struct that is in no memory, such as what a function returns.
    fn of_field(&mut self, expr: &Expr, whole: &Expr) -> Option<String> {
        let (all, name) = (self.taint(whole)?, &*self.tokens[expr.at + 1].text);
        let (ty, size) = (self.type_of(whole), format!("sizeof({})", self.plain(expr)));
        let (lane_size, count) = match expr.ty.lanes() {
            _ if expr.ty.is_record() => {
                let own = self.slice_of(&expr.ty, &self.type_of(expr));
                (own.clone(), format!("{size} / {own}"))
            }
            Some(lanes) => {
                let with_padding = lanes.next_power_of_two();
                (format!("{size} / {with_padding}"), lanes.to_string())
            }
            None => (size, "1".into()),
        };
        let offset = format!("__builtin_offsetof({ty}, {name})");
        let slice = self.slice_of(&whole.ty, &ty);
        Some(format!(
            "kernlit_field({all}, {offset}, {lane_size}, {count}, {slice})"
        ))
    }

    /// `whole` is a vector that is in no memory.
    fn of_swizzle(&mut self, expr: &Expr, whole: &Expr) -> Option<String> {
        let (all, name) = (self.taint(whole)?, &*self.tokens[expr.at + 1].text);
        if let Some(lanes) = whole.ty.lanes() {
            return Some(gathered(&all, &swizzle(name, lanes.into())?));
        }
        // Only the compiler knows how wide the vector is, and so how much a half of it takes.
        let width = self.width(expr);
        let taken = match name {
            "hi" => format!("kernlit_moved({all}, {width}, {width}, 0)"),
            _ => format!(
                "kernlit_moved({}, 0, {width}, 0)",
                gathered(&all, &swizzle(name, 16)?)
            ),
        };
        Some(format!(
            "({width} == 1 ? kernlit_spread({taken}) : {taken})"
        ))
    }

    pub(super) fn of_items(&mut self, items: &[&Expr]) -> Option<String> {
        let (mut start, mut placed) = (String::from("0"), Vec::new());
        for item in items {
            let width = self.width(item);
            if let Some(own) = self.taint(item) {
                placed.push(format!("kernlit_moved({own}, 0, {width}, {start})"));
            }
            start = format!("{start} + {width}");
        }
        either(placed)
    }

    /// `expr` takes the first of `arms` where `condition` holds, and the second elsewhere.
    fn of_choice(
        &mut self,
        expr: &Expr,
        condition: &Expr,
        arms: [Option<&Expr>; 2],
    ) -> Option<String> {
        let [then, otherwise] = arms.map(|arm| self.taint(arm?));
        let chosen = (then.is_some() || otherwise.is_some()).then(|| {
            let [then, otherwise] = [then, otherwise].map(|arm| arm.unwrap_or(SET.into()));
            format!(
                "kernlit_chosen({}, {then}, {otherwise})",
                self.note("choice", expr)
            )
        });
        either(self.taint(condition).into_iter().chain(chosen))
    }

    fn of_built_in(&mut self, expr: &Expr, site: usize, arguments: &[Expr]) -> Option<String> {
        let call = &self.unit.calls[site];
        if matches!(
            self.survey.callee(call),
            Callee::BuiltIn(BuiltIn::Collective(_))
        ) {
            return Some(self.note("taint", expr));
        }
        match (LaneRule::of(&call.name), arguments) {
            (LaneRule::Select, [otherwise, then, condition]) => {
                self.of_choice(expr, condition, [Some(then), Some(otherwise)])
            }
            (LaneRule::Shuffle, [_, .., _]) => Some(self.note("taint", expr)),
            (LaneRule::Reinterpret, [value, ..]) => {
                let [from, to] = [value, expr].map(|own| self.plain(own));
                let own = self.taint(value)?;
                let all = format!("kernlit_regrouped({own}, vec_step({from}), vec_step({to}))");
                Some(match expr.ty.lanes() {
                    Some(3) => first_three(&all),
                    _ => all,
                })
            }
            (LaneRule::Mixed, _) => Some(format!("kernlit_spread({})", self.of_inputs(expr)?)),
            (LaneRule::Cross, _) => {
                let inputs = first_three(&self.of_inputs(expr)?);
                Some(first_three(&format!("kernlit_spread({inputs})")))
            }
            _ => self.of_inputs(expr),
        }
    }

    /// Code for the `condition` that decides which of `arms` gives `expr` its value. That is a
    /// branch only if an arm has an effect. Otherwise the result is merely unset too.
    pub(super) fn deciding(&mut self, expr: &Expr, condition: &Expr, arms: &[&Expr]) -> String {
        let is_branch = self.flow.may_be_unset(condition)
            && condition.ty.lanes().is_none()
            && arms.iter().any(|arm| self.has_effect(arm));
        let code = match is_branch {
            true => self.used(condition, Usage::Branch),
            false => self.value(condition),
        };
        if !arms.iter().any(|arm| self.flow.may_be_unset(arm)) {
            return code;
        }
        let choice = self.note("choice", expr);
        let is_logical = matches!(expr.kind, ExprKind::Binary(..));
        self.followed_by(condition, code, |name| match is_scalar(&condition.ty) {
            true => format!("{choice} = KERNLIT_SCALAR_CHOICE({name} != 0)"),
            false if is_logical => format!("{choice} = KERNLIT_CHOICE({name} != 0)"),
            false => format!("{choice} = KERNLIT_CHOICE({name})"),
        })
    }

    fn has_effect(&self, expr: &Expr) -> bool {
        expr.contains(&|part| match &part.kind {
            ExprKind::Assignment(..) | ExprKind::Step(..) | ExprKind::Statements(_) => true,
            ExprKind::Call { site, arguments } => {
                let is_own = matches!(self.survey.callee(&self.unit.calls[*site]), Callee::Own(_));
                is_own || arguments.iter().any(|argument| argument.ty.has_origin())
            }
            _ => false,
        })
    }

    /// A call of `select` or `shuffle` that leaves the note for its taint, if it needs one.
    pub(super) fn noting_call(&mut self, expr: &Expr, arguments: &[Expr]) -> Option<String> {
        let [sources @ .., last] = arguments else {
            return None;
        };
        let (first, second) = (sources.first()?, sources.last()?);
        match LaneRule::of(self.callee_name(expr)) {
            _ if !self.flow.may_be_unset(expr) => None,
            LaneRule::Select if sources.len() == 2 => {
                let mut parts = Vec::from_iter(sources.iter().map(|own| (own, self.value(own))));
                let (code, choice) = (self.value(last), self.note("choice", expr));
                let note = |name: &str| format!("{choice} = KERNLIT_CHOICE({name})");
                parts.push((last, self.followed_by(last, code, note)));
                Some(self.with_parts(expr, parts))
            }
            LaneRule::Shuffle => {
                let mut prepared = self.prepare(arguments);
                let (width, mask) = (self.width(first), &prepared.arguments[sources.len()].code);
                let [first, second, own] = [first, second, last].map(|own| self.taint_or_set(own));
                let shuffled = format!("KERNLIT_SHUFFLED({first}, {second}, {width}, {mask})");
                let note = self.note("taint", expr);
                prepared.setup += &format!("{note} = kernlit_either({shuffled}, {own}); ");
                Some(self.prepared_call(expr, &prepared))
            }
            _ => None,
        }
    }

    /// The check that this taint is that of a value which is set.
    pub(super) fn use_of(&mut self, token: usize, taint: &str, usage: Usage) -> String {
        let site = self.site_about(token, Access::None, Subject::Use(usage));
        format!("kernlit_use(kernlit, {taint}, {site})")
    }

    /// The check that an access may go through these pointers and subscripts, which have been
    /// evaluated.
    pub(super) fn use_as_address(&mut self, token: usize, all: &[&Expr]) -> Option<String> {
        let taint = self.taint_of_all(all.iter().copied())?;
        Some(self.use_of(token, &taint, Usage::Address))
    }

    /// Code for a value that must be set.
    pub(super) fn used(&mut self, expr: &Expr, usage: Usage) -> String {
        let code = self.value(expr);
        let Some(taint) = self.taint(expr) else {
            return code;
        };
        let check = self.use_of(expr.at, &taint, usage);
        self.followed_by(expr, code, |_| check)
    }

    /// What notes that a taint goes where it cannot be followed.
    pub(super) fn loss_of(&mut self, token: usize, taint: &str) -> String {
        let site = self.site(token, Access::None);
        format!("kernlit_lose(kernlit, {taint}, {site})")
    }

    /// `code` stands for `expr`, whose taint cannot be followed any further.
    pub(super) fn losing_taint(&mut self, expr: &Expr, code: String) -> String {
        let Some(taint) = self.taint(expr) else {
            return code;
        };
        let meant = self.used_lanes(&expr.ty, &self.type_of(expr));
        let loss = self.loss_of(expr.at, &format!("kernlit_among({taint}, {meant})"));
        self.followed_by(expr, code, |_| loss)
    }
}

fn is_scalar(ty: &Type) -> bool {
    ty.has_origin() || (ty.scalar().is_some() && ty.lanes().is_none())
}

fn first_three(taint: &str) -> String {
    format!("kernlit_among({taint}, 7)")
}

pub fn either(taints: impl IntoIterator<Item = String>) -> Option<String> {
    let both = |a, b| format!("kernlit_either({a}, {b})");
    taints.into_iter().tree_reduce(both)
}

/// The taint of these lanes of a vector.
pub fn gathered(taint: &str, lanes: &[usize]) -> String {
    let moves = runs(lanes).map(|run| (run.in_vector, run.count, run.in_value));
    let moved = rearranged(taint, moves.collect());
    match lanes.len() {
        1 => format!("kernlit_spread({moved})"),
        _ => moved,
    }
}

/// The taint of a vector that gets a value in these lanes.
pub fn scattered(taint: &str, lanes: &[usize]) -> String {
    let moves = runs(lanes).map(|run| (run.in_value, run.count, run.in_vector));
    rearranged(taint, moves.collect())
}

/// Lanes that are neighbours both in a vector and in the value of its swizzle.
struct Run {
    /// Where it starts in each.
    in_vector: usize,
    in_value: usize,
    count: usize,
}

fn runs(lanes: &[usize]) -> impl Iterator<Item = Run> {
    let mut taken = 0;
    lanes.chunk_by(|a, b| a + 1 == *b).map(move |run| {
        let in_value = taken;
        taken += run.len();
        Run {
            in_vector: run[0],
            in_value,
            count: run.len(),
        }
    })
}

/// Each of `moves` has the last three arguments of `kernlit_moved`.
fn rearranged(taint: &str, moves: Vec<(usize, usize, usize)>) -> String {
    let moved = |name: &str| {
        let mut all = moves
            .iter()
            .map(|(from, count, to)| format!("kernlit_moved({name}, {from}, {count}, {to})"));
        all.join(" | ")
    };
    match moves.len() {
        1 => moved(taint),
        _ => in_expression(&format!(
            "uint kernlit_all = {taint}; {};",
            moved("kernlit_all")
        )),
    }
}
