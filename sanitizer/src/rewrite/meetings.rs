//! Rewrites barriers, and the other functions that the items of a group or a sub-group call
//! together.

use super::built_ins::{Collective, CollectiveKind, taint_function};
use super::calls::PreparedCall;
use super::taints::either;
use super::{Rewriter, in_expression};
use crate::findings::{Access, Meeting, Uniform};
use crate::map::Subject;
use clc::tree::Expr;
use itertools::Itertools;
use kernlit_parser::Check;

/// An argument on which all items must agree, with a name for its value.
pub struct Compared(pub Uniform, pub String);

impl Rewriter<'_> {
    pub(super) fn watches_barriers(&self) -> bool {
        self.has_shadows() || self.checks(Check::Barriers)
    }

    fn meeting_site(
        &mut self,
        expr: &Expr,
        is_of_sub_group: bool,
        compared: &[Compared],
    ) -> String {
        let meeting = Meeting {
            function: self.callee_name(expr).trim_start_matches("_cl_").into(),
            is_of_sub_group,
        };
        let arguments = compared.iter().map(|own| own.0).collect();
        self.site_about(expr.at, Access::None, Subject::Meeting(meeting, arguments))
    }

    /// A barrier for the call `expr`.
    pub(super) fn barrier(&mut self, expr: &Expr, fences: &str, compared: &[Compared]) -> String {
        let site = self.meeting_site(expr, false, compared);
        if compared.is_empty() {
            return format!("kernlit_barrier(kernlit, {fences}, {site}, KERNLIT_NO_ARGUMENTS)");
        }
        let values = compared.iter().map(|own| format!("(ulong)({})", own.1));
        let values = values.pad_using(4, |_| "0ul".into()).join(", ");
        let count = compared.len();
        format!("kernlit_barrier(kernlit, {fences}, {site}, {count}, (ulong4)({values}))")
    }

    /// The statement by which a sub-group in lockstep checks that all of it makes the call alike.
    fn sub_group_meeting(&mut self, expr: &Expr, compared: &[Compared]) -> String {
        self.map.uses.sub_groups = true;
        let Some(lockstep) = &self.body.lockstep else {
            return String::new();
        };
        let reports = !self.map.only_contains();
        let may_diverge = lockstep.may_be_idle && reports;
        let (site, mut code) = (self.meeting_site(expr, true, compared), String::new());
        if may_diverge {
            code += &format!("KERNLIT_SUB_GROUP_MEETS({site}); ");
        }
        for Compared(_, name) in compared.iter().filter(|_| reports) {
            code += &format!("KERNLIT_SUB_GROUP_AGREES({name}, {site}); ");
        }
        code
    }

    /// `barrier`, `work_group_barrier` or `sub_group_barrier`.
    pub(super) fn barrier_call(
        &mut self,
        expr: &Expr,
        arguments: &[Expr],
        is_of_sub_group: bool,
    ) -> String {
        self.body.notes.checked += 1;
        let prepared = self.prepare(arguments);
        let (mut code, flags) = (prepared.setup, &prepared.arguments[0].code);
        let varying = (!self.unit.is_constant(&arguments[0]))
            .then(|| Compared(Uniform::Flags, flags.clone()));
        let has_sub_group_scope = self.survey.mentions("memory_scope_sub_group");
        let (mut fences, mut after) = (flags.clone(), String::new());
        if let Some(scope) = prepared.arguments.get(1).map(|scope| &scope.code) {
            let mut is_narrow = format!("{scope} == memory_scope_work_item");
            if has_sub_group_scope && !is_of_sub_group {
                let is_sub_group = format!("{scope} == memory_scope_sub_group");
                let site = self.site(expr.at, Access::None);
                after = format!(
                    "if ({is_sub_group}) kernlit_step(kernlit, {flags} & ~CLK_LOCAL_MEM_FENCE, {site}); "
                );
                is_narrow += &format!(" || {is_sub_group}");
            }
            fences = format!("kernlit_scoped(kernlit, {flags}, {is_narrow})");
            let written = &self.tokens[arguments[1].tokens.clone()];
            let names = |scope: &str| written.iter().any(|word| word.is(scope));
            self.body.notes.has_narrow_barriers |= names("memory_scope_work_item")
                || (!is_of_sub_group && names("memory_scope_sub_group"));
        }
        if is_of_sub_group {
            code += &self.sub_group_meeting(expr, varying.as_slice());
            let site = self.site(expr.at, Access::None);
            code += &format!("KERNLIT_SUB_GROUP_BARRIER({fences}, {site}); ");
        } else {
            code += &format!(
                "{}; {after}",
                self.barrier(expr, &fences, varying.as_slice())
            );
        }
        in_expression(&format!("{code}(void)0;"))
    }

    /// A fence also lets a work-item see what it has written to images.
    pub(super) fn fence(&mut self, expr: &Expr, arguments: &[Expr]) -> String {
        let mut prepared = self.prepare(arguments);
        prepared.setup += &format!("kernlit_fence(kernlit, {}); ", prepared.arguments[0].code);
        self.prepared_call(expr, &prepared)
    }

    pub(super) fn collective(
        &mut self,
        expr: &Expr,
        arguments: &[Expr],
        collective: Collective,
    ) -> String {
        let mut prepared = self.prepare(arguments);
        if collective.needs_all {
            self.body.notes.checked += 1;
            let ids = match collective.kind {
                CollectiveKind::Broadcast => 1..arguments.len(),
                _ => 0..0,
            };
            let is_varying = |at: &usize| !self.unit.is_constant(&arguments[*at]);
            let compared = |at: usize| Compared(Uniform::Id, prepared.arguments[at].code.clone());
            let compared = Vec::from_iter(ids.clone().filter(is_varying).map(compared));
            if collective.is_of_sub_group {
                prepared.setup += &self.sub_group_meeting(expr, &compared);
            } else if self.body.lockstep.is_some() {
                prepared.setup += &format!("{}; ", self.barrier(expr, "0", &compared));
            }
            for at in ids {
                self.confine_id(expr, &mut prepared, at, collective.is_of_sub_group);
            }
        }
        if self.flow.may_be_unset(expr) {
            let taint = self.passed_taint(expr, arguments, &prepared, collective.values);
            prepared.setup += &format!("{} = {taint}; ", self.note("taint", expr));
        }
        self.prepared_call(expr, &prepared)
    }

    /// Replaces a broadcast's argument with this index by an id that some item has.
    fn confine_id(
        &mut self,
        expr: &Expr,
        prepared: &mut PreparedCall,
        index: usize,
        is_of_sub_group: bool,
    ) {
        let count = match is_of_sub_group {
            true => "get_sub_group_size()".into(),
            false => format!("get_local_size({})", index - 1),
        };
        let name = self.new_name("id");
        let site = self.meeting_site(expr, is_of_sub_group, &[]);
        let id = std::mem::replace(&mut prepared.arguments[index].code, name.clone());
        prepared.setup += &format!(
            "KERNLIT_TYPE({id}) {name} = kernlit_member(kernlit, {id}, {count}, {site}); "
        );
    }

    /// The taint of a collective's result. Those of its first `values` travel as the values do.
    fn passed_taint(
        &mut self,
        expr: &Expr,
        arguments: &[Expr],
        prepared: &PreparedCall,
        values: usize,
    ) -> String {
        let (values, others) = arguments.split_at(values.min(arguments.len()));
        let taint_of = |value| format!("(uint)({})", self.taint_or_set(value));
        let mut given = Vec::from_iter(values.iter().map(taint_of));
        let rest = &prepared.arguments[values.len()..];
        given.extend(rest.iter().map(|argument| argument.code.clone()));
        let function = taint_function(self.callee_name(expr));
        let moved = format!("{function}({})", given.join(", "));
        let own = self.taint_of_all(others);
        let own = own.map(|taint| format!("kernlit_spread({taint})"));
        either(own.into_iter().chain([moved])).unwrap_or_default()
    }
}
