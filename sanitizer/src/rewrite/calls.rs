//! Rewrites the calls of the program's own functions, and picks what rewrites that of a built-in.

use super::built_ins::BuiltIn;
use super::conversions::Destination;
use super::origins::{NOTHING, Traced, UNKNOWN};
use super::survey::Callee;
use super::{Rewriter, in_expression};
use crate::findings::Access;
use crate::gaps::GapReason;
use crate::map::CallMap;
use crate::runtime::layout::CALL_BITS;
use clc::tree::{Expr, Function};
use clc::types::{AddressSpace, TypeKind};
use itertools::Itertools;
use kernlit_parser::Check;

/// A call of a built-in, whose arguments are evaluated before it is checked.
pub struct PreparedCall {
    pub setup: String,
    /// Each is a name or a literal, with its origin if it has one.
    pub arguments: Vec<Traced>,
}

impl Rewriter<'_> {
    /// The origin means something only if the call gives a pointer.
    pub(super) fn call(&mut self, expr: &Expr, site: usize, arguments: &[Expr]) -> Traced {
        let call = &self.unit.calls[site];
        let built_in = match self.survey.callee(call) {
            Callee::Own(function) => return self.own_call(expr, function, arguments),
            Callee::BuiltIn(built_in) => built_in,
        };
        let is_pointer = |at: usize| arguments.get(at).is_some_and(|it| it.ty.target().is_some());
        let last = arguments.len().saturating_sub(1);
        let code = match built_in {
            BuiltIn::Conversion if is_pointer(0) => {
                return self.traced_through(expr, &arguments[0]);
            }
            _ if arguments.is_empty() => None,
            BuiltIn::Barrier | BuiltIn::SubGroupBarrier if self.watches_barriers() => {
                Some(self.barrier_call(expr, arguments, built_in == BuiltIn::SubGroupBarrier))
            }
            BuiltIn::Collective(collective) => Some(self.collective(expr, arguments, collective)),
            BuiltIn::Fence
                if self.checks(Check::Races) && self.survey.mentions("CLK_IMAGE_MEM_FENCE") =>
            {
                Some(self.fence(expr, arguments))
            }
            BuiltIn::Wait if is_pointer(1) => Some(self.wait(expr, arguments)),
            BuiltIn::Vector(access) if last > 0 && is_pointer(last) => {
                Some(self.vector_call(expr, arguments, access))
            }
            BuiltIn::Atomic(access) if is_pointer(0) => Some(self.atomic(expr, arguments, access)),
            BuiltIn::SecondResult if is_pointer(last) => Some(self.second_result(expr, arguments)),
            BuiltIn::AsyncCopy if last >= 3 && is_pointer(0) && is_pointer(1) => {
                Some(self.async_copy(expr, arguments))
            }
            BuiltIn::ReadImage(channels) => {
                self.image_call(expr, arguments, channels, Access::Read)
            }
            BuiltIn::WriteImage(channels) => {
                self.image_call(expr, arguments, channels, Access::Write)
            }
            BuiltIn::NarrowProduct => self.product_call(expr, arguments, true),
            BuiltIn::HighProductSum => self.product_call(expr, arguments, false),
            BuiltIn::Clamp if self.checks(Check::Arith) => self.clamp(expr, arguments),
            BuiltIn::Other => (self.conversion_call(expr, arguments))
                .or_else(|| self.noting_call(expr, arguments)),
            _ => None,
        };
        let code = code.unwrap_or_else(|| {
            if built_in != BuiltIn::Harmless && arguments.iter().any(|it| it.ty.has_origin()) {
                self.leave_unchecked(expr.at, GapReason::UnknownFunction(call.name.to_string()));
            }
            self.with_values(expr)
        });
        self.map.uses.untraced_pointers |= expr.ty.is_pointer();
        Traced::fixed(code, UNKNOWN)
    }

    fn own_call(&mut self, expr: &Expr, function: &Function, arguments: &[Expr]) -> Traced {
        if !self.survey.has_context(function) {
            return Traced::fixed(self.with_values(expr), NOTHING);
        }
        let mut setup = String::new();
        let mut hidden = vec!["kernlit".to_owned(), self.calls_through(expr, function)];
        let (mut taints, mut own) = (Vec::new(), Vec::new());
        let parameters = function.signature.parameters.iter();
        for (index, (&id, argument)) in parameters.zip(arguments).enumerate() {
            let ty = &self.unit.variable(id).ty;
            let mut traced = match ty.kind {
                TypeKind::Sampler => {
                    Traced::fixed(self.value(argument), self.sampler_origin(argument))
                }
                _ if ty.has_origin() => self.traced(argument),
                _ => Traced::fixed(self.value(argument), NOTHING),
            };
            // PoCL moves local variables, and misses one that has become a constant in a helper.
            if ty
                .target()
                .is_some_and(|target| target.space == AddressSpace::Local)
                && !self.is_null(argument)
            {
                traced.code = format!("({}) + kernlit->zero", traced.code);
            }
            hidden.extend(ty.has_origin().then_some(traced.origin));
            // Only the compiler knows which overload's parameter it is.
            if !function.is_overloadable {
                traced.code = self.converted(Destination::of(ty), argument, traced.code);
            }
            // Arguments are evaluated in any order.
            own.push(
                match traced.is_set_by_code || self.flow.may_be_unset(argument) {
                    true => self.kept(&mut setup, argument, traced.code),
                    false => traced.code,
                },
            );
            if self.flow.takes_taint(function, index) {
                taints.push(self.taint_or_set(argument));
            }
        }
        let name = self.printer.text(expr.at..expr.at + 1);
        let mut code = format!("{name}({})", [hidden, taints, own].concat().join(", "));
        if !setup.is_empty() {
            code = in_expression(&format!("{setup}{code};"));
        }
        if self.flow.is_source(expr) {
            let note = self.note("taint", expr);
            code = self.followed_by(expr, code, |_| {
                format!("{note} = kernlit_take_returned(kernlit)")
            });
        }
        if !expr.ty.is_pointer() {
            return Traced::fixed(code, NOTHING);
        }
        let origin = self.new_origin();
        let code = self.followed_by(expr, code, |_| format!("{origin} = kernlit->returned"));
        Traced::set_by(code, origin)
    }

    /// Code for the calls that lead to `function`, if `expr` is the last.
    fn calls_through(&mut self, expr: &Expr, function: &Function) -> String {
        let call = CallMap {
            position: self.position(expr.at),
            caller: self.body.function.clone(),
        };
        let calls = self.map.calls.entry(function.name.to_string()).or_default();
        calls.push(call);
        match calls.len() {
            number if number >> CALL_BITS != 0 => "0".into(),
            number if self.body.is_called => format!("KERNLIT_CALL(kernlit_calls, {number})"),
            number => format!("KERNLIT_CALL(0, {number})"),
        }
    }

    pub(super) fn prepare(&mut self, arguments: &[Expr]) -> PreparedCall {
        let mut setup = String::new();
        let mut prepared = Vec::new();
        for argument in arguments {
            let mut traced = match argument.ty.kind {
                TypeKind::Pointer(_) | TypeKind::Array(..) | TypeKind::Image(_) => {
                    self.traced(argument)
                }
                _ => Traced::fixed(self.value(argument), NOTHING),
            };
            traced.code = self.kept(&mut setup, argument, traced.code);
            prepared.push(traced);
        }
        PreparedCall {
            setup,
            arguments: prepared,
        }
    }

    /// The call without its setup.
    pub(super) fn bare_call(&self, expr: &Expr, prepared: &PreparedCall) -> String {
        let mut arguments = prepared.arguments.iter().map(|argument| &argument.code);
        format!("{}({})", self.callee_name(expr), arguments.join(", "))
    }

    pub(super) fn prepared_call(&self, expr: &Expr, prepared: &PreparedCall) -> String {
        in_expression(&format!(
            "{}{};",
            prepared.setup,
            self.bare_call(expr, prepared)
        ))
    }

    /// The call, made only if all `checks` hold. Without `has_result`, it is of a `void` function.
    pub(super) fn call_if(
        &mut self,
        expr: &Expr,
        prepared: &PreparedCall,
        checks: &[String],
        has_result: bool,
    ) -> String {
        self.body.notes.checked += 1;
        let (call, check) = (self.bare_call(expr, prepared), checks.join(" && "));
        let statements = match has_result {
            true => self.or_zero(expr, &call, &check, &call),
            false => format!("if ({check}) {call}; (void)0;"),
        };
        in_expression(&format!("{}{statements}", prepared.setup))
    }
}

/// A check that only carries `code` out.
pub fn in_passing(code: String) -> String {
    format!("({code}, true)")
}
