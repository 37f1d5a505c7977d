//! Rewrites the calls of the built-ins that touch memory through a pointer.

use super::Rewriter;
use super::built_ins::{AtomicAccess, VectorAccess, arguments_before_scope, has_memory_order};
use super::calls::{PreparedCall, in_passing};
use super::flow::Holder;
use super::guards::{ATOMIC_LOAD, Touch, mode_of};
use super::holders::Spot;
use super::taints::SET;
use crate::findings::{Access, Usage};
use clc::tree::Expr;

impl Rewriter<'_> {
    pub(super) fn vector_call(
        &mut self,
        expr: &Expr,
        arguments: &[Expr],
        vector: VectorAccess,
    ) -> String {
        let mut prepared = self.prepare(arguments);
        let (data, place) = arguments.split_at(arguments.len() - 2);
        let [offset, pointer] = [0, 1].map(|at| prepared.arguments[data.len() + at].clone());
        let access = match vector.is_store {
            true => Access::Write,
            false => Access::Read,
        };
        let (base, lanes) = (&pointer.code, vector.lanes);
        let mut touch = Touch::at(base, &pointer.origin, mode_of(access));
        let mut stride = lanes;
        if vector.is_aligned {
            stride = lanes.next_power_of_two();
            touch.through = format!("{}, {stride} * {}", touch.address, touch.size);
        }
        let start = format!("{base} + (size_t)({}) * {stride}", offset.code);
        touch.address = format!("kernlit_address({start})");
        touch.size = format!("{lanes} * {}", touch.size);
        let spot = Spot::of_elements(&place[1].ty, &start, &pointer.origin, lanes);
        let taints = match data.first() {
            Some(value) => {
                // Another rounding may store another half for the same float.
                if !self.callee_name(expr).contains("_rt") {
                    self.give_value(&mut touch, &prepared.arguments[0].code, lanes == 3);
                }
                let taint = self.taint(value);
                self.store_at(expr.at, &spot, taint.as_deref())
            }
            None => self.load_result(expr, &spot, &mut prepared),
        };
        let mut checks = Vec::from_iter(self.use_as_address(expr.at, &Vec::from_iter(place)));
        checks.push(touch.check(&self.site(expr.at, access)));
        checks.extend(taints.map(in_passing));
        self.call_if(expr, &prepared, &checks, !vector.is_store)
    }

    /// Code that notes the taint at `spot` as that of the call.
    fn load_result(
        &mut self,
        expr: &Expr,
        spot: &Spot,
        prepared: &mut PreparedCall,
    ) -> Option<String> {
        let (taint, note) = (self.load_at(expr.at, spot)?, self.note("taint", expr));
        prepared.setup += &format!("{note} = {SET}; ");
        Some(format!("{note} = {taint}"))
    }

    /// Where the argument with this index points to.
    fn spot_of_argument(&self, arguments: &[Expr], prepared: &PreparedCall, index: usize) -> Spot {
        let (ty, pointer) = (arguments[index].ty.pointee(), &prepared.arguments[index]);
        let whole = format!("(*({}))", pointer.code);
        self.spot_of_whole(Holder::Object(ty.space), &whole, &pointer.origin, &ty)
    }

    pub(super) fn atomic(
        &mut self,
        expr: &Expr,
        arguments: &[Expr],
        atomic: AtomicAccess,
    ) -> String {
        use AtomicAccess::*;
        self.map.uses.atomics = true;
        self.map.uses.atomic_loads |= atomic == Load;
        let is_used = self.body.dropped != expr.tokens;
        let mut prepared = self.prepare(arguments);
        let (mode, access) = match atomic {
            Initialize => ("KERNLIT_WRITE", Access::Write),
            Load => (ATOMIC_LOAD, Access::Atomic),
            _ if atomic == Store || (atomic == Exchange && !is_used) => (
                "KERNLIT_ATOMIC | KERNLIT_WRITE | KERNLIT_ONLY_STORES",
                Access::Atomic,
            ),
            _ => ("KERNLIT_ATOMIC | KERNLIT_WRITE", Access::Atomic),
        };
        let mode = self.scoped_mode(mode, expr, &prepared);
        let object = &prepared.arguments[0];
        let mut checks = Vec::from_iter(self.use_as_address(expr.at, &[&arguments[0]]));
        checks.push(
            Touch::at(&object.code, &object.origin, &mode).check(&self.site(expr.at, access)),
        );
        if atomic == CompareExchange && arguments.len() > 1 {
            let expected = &prepared.arguments[1];
            let touch = Touch::at(&expected.code, &expected.origin, mode_of(Access::Update));
            checks.push(touch.check(&self.site(expr.at, Access::Update)));
            let spot = self.spot_of_argument(arguments, &prepared, 1);
            if let Some(taint) = self.load_at(expr.at, &spot) {
                checks.push(in_passing(self.use_of(expr.at, &taint, Usage::Branch)));
            }
        }
        let has_result = !matches!(atomic, Initialize | Store);
        let spot = self.spot_of_argument(arguments, &prepared, 0);
        if has_result && is_used {
            checks.extend(self.load_result(expr, &spot, &mut prepared).map(in_passing));
            let mut arguments = prepared.arguments.iter().map(|argument| &*argument.code);
            let order = arguments.find(|code| code.starts_with("memory_order_"));
            let is_relaxed = order == Some("memory_order_relaxed");
            let has_order = has_memory_order(self.callee_name(expr)) && !is_relaxed;
            checks.push(in_passing(format!("kernlit_acquire(kernlit, {has_order})")));
        }
        // An update leaves an unset object unset, and must not undo what another item stores.
        let store = match self.taint_of_all(&arguments[1..]) {
            taint if matches!(atomic, Initialize | Store | Exchange) => {
                self.store_at(expr.at, &spot, taint.as_deref())
            }
            Some(taint) => {
                let store = self.store_at(expr.at, &spot, Some(&taint));
                store.map(|store| format!("{taint} ? (void)({store}) : (void)0"))
            }
            None => None,
        };
        checks.extend(store.map(in_passing));
        self.call_if(expr, &prepared, &checks, has_result)
    }

    /// The `mode` of an atomic operation with its last argument, if that is a scope. With the scope
    /// of one work-item, it is not atomic at all.
    fn scoped_mode(&self, mode: &str, expr: &Expr, prepared: &PreparedCall) -> String {
        let before = arguments_before_scope(self.callee_name(expr));
        let Some(scope) = before.and_then(|index| prepared.arguments.get(index)) else {
            return mode.into();
        };
        let changes = [
            ("memory_scope_work_group", "KERNLIT_GROUP_SCOPE"),
            ("memory_scope_sub_group", "KERNLIT_SUB_GROUP_SCOPE"),
            ("memory_scope_work_item", "KERNLIT_ATOMIC"),
        ];
        let possible = changes
            .into_iter()
            .filter(|(name, _)| self.survey.mentions(name));
        let flip = |(name, bit)| format!(" ^ ({} == {name} ? {bit} : 0)", scope.code);
        format!("({mode}){}", String::from_iter(possible.map(flip)))
    }

    pub(super) fn second_result(&mut self, expr: &Expr, arguments: &[Expr]) -> String {
        let (prepared, last) = (self.prepare(arguments), arguments.len() - 1);
        let pointer = &prepared.arguments[last];
        let touch = Touch::at(&pointer.code, &pointer.origin, mode_of(Access::Write));
        let mut checks = Vec::from_iter(self.use_as_address(expr.at, &[&arguments[last]]));
        checks.push(touch.check(&self.site(expr.at, Access::Write)));
        let (spot, taint) = (
            self.spot_of_argument(arguments, &prepared, last),
            self.taint(expr),
        );
        checks.extend(
            self.store_at(expr.at, &spot, taint.as_deref())
                .map(in_passing),
        );
        self.call_if(expr, &prepared, &checks, true)
    }
}
