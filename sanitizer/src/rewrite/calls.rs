//! Rewrites calls: of the program's own functions, and of the built-ins that touch memory.

use super::access::{ATOMIC_LOAD, Touch, mode_of};
use super::built_ins::{AtomicAccess, BuiltIn, VectorAccess, has_memory_order};
use super::origins::{NOTHING, Traced, UNKNOWN};
use super::survey::Callee;
use super::{Rewriter, in_expression};
use crate::findings::{Access, GapReason};
use clc::tree::{Expr, Function};
use clc::types::TypeKind;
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
            BuiltIn::Barrier if !arguments.is_empty() && self.watches_barriers() => {
                let fences = self.value(&arguments[0]);
                Some(self.barrier(expr, &fences))
            }
            BuiltIn::Wait => Some(self.wait(expr, arguments)),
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
            _ => None,
        };
        let code = code.unwrap_or_else(|| {
            if built_in == BuiltIn::SubGroupBarrier {
                self.leave_unchecked(expr.at, GapReason::SubGroups);
            } else if built_in != BuiltIn::Harmless && arguments.iter().any(|it| it.ty.has_origin())
            {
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
        let (mut hidden, mut own) = (vec!["kernlit".to_owned()], Vec::new());
        for (&id, argument) in function.signature.parameters.iter().zip(arguments) {
            let ty = &self.unit.variable(id).ty;
            if matches!(ty.kind, TypeKind::Sampler) {
                hidden.push(self.sampler_origin(argument));
            }
            if matches!(ty.kind, TypeKind::Sampler) || !ty.has_origin() {
                own.push(self.value(argument));
                continue;
            }
            let traced = self.traced(argument);
            hidden.push(traced.origin);
            // Arguments are evaluated in any order.
            own.push(match traced.is_set_by_code {
                true => self.kept(&mut setup, argument, traced.code),
                false => traced.code,
            });
        }
        let name = self.printer.text(expr.at..expr.at + 1);
        let mut code = format!("{name}({})", [hidden, own].concat().join(", "));
        if !setup.is_empty() {
            code = in_expression(&format!("{setup}{code};"));
        }
        if !expr.ty.is_pointer() {
            return Traced::fixed(code, NOTHING);
        }
        let origin = self.new_origin();
        let code = self.followed_by(expr, code, |_| format!("{origin} = kernlit->returned"));
        Traced::set_by(code, origin)
    }

    fn watches_barriers(&self) -> bool {
        self.has_shadows() || self.checks(Check::Barriers)
    }

    pub(super) fn barrier(&mut self, expr: &Expr, fences: &str) -> String {
        self.body.notes.checked += 1;
        let site = self.site(expr.at, Access::None);
        format!("kernlit_barrier(kernlit, {fences}, {site})")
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

    /// The call, made only if `check` holds. Without `has_result`, it is of a `void` function.
    pub(super) fn call_if(
        &mut self,
        expr: &Expr,
        prepared: &PreparedCall,
        check: &str,
        has_result: bool,
    ) -> String {
        self.body.notes.checked += 1;
        let mut arguments = prepared.arguments.iter().map(|argument| &argument.code);
        let call = format!("{}({})", self.callee_name(expr), arguments.join(", "));
        let statements = match has_result {
            true => self.or_zero(expr, &call, check, &call),
            false => format!("if ({check}) {call}; (void)0;"),
        };
        in_expression(&format!("{}{statements}", prepared.setup))
    }

    fn vector_call(&mut self, expr: &Expr, arguments: &[Expr], vector: VectorAccess) -> String {
        let prepared = self.prepare(arguments);
        let [.., offset, pointer] = &prepared.arguments[..] else {
            unreachable!("the caller has counted the arguments");
        };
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
        touch.address = format!(
            "kernlit_address({base} + (size_t)({}) * {stride})",
            offset.code
        );
        touch.size = format!("{lanes} * {}", touch.size);
        let check = touch.check(self.site(expr.at, access));
        self.call_if(expr, &prepared, &check, !vector.is_store)
    }

    fn atomic(&mut self, expr: &Expr, arguments: &[Expr], atomic: AtomicAccess) -> String {
        self.map.uses.atomics = true;
        self.map.uses.atomic_loads |= atomic == AtomicAccess::Load;
        let is_used = self.body.dropped != expr.tokens;
        let prepared = self.prepare(arguments);
        let mode = match atomic {
            AtomicAccess::Initialize => "KERNLIT_WRITE",
            AtomicAccess::Load => ATOMIC_LOAD,
            AtomicAccess::Store => "KERNLIT_ATOMIC | KERNLIT_WRITE",
            AtomicAccess::Exchange if !is_used => "KERNLIT_ATOMIC | KERNLIT_WRITE",
            _ => "KERNLIT_ATOMIC | KERNLIT_READ | KERNLIT_WRITE",
        };
        let access = match atomic {
            AtomicAccess::Initialize => Access::Write,
            _ => Access::Atomic,
        };
        let object = &prepared.arguments[0];
        let mut check =
            Touch::at(&object.code, &object.origin, mode).check(self.site(expr.at, access));
        if let (AtomicAccess::CompareExchange, Some(expected)) = (atomic, prepared.arguments.get(1))
        {
            let touch = Touch::at(&expected.code, &expected.origin, mode_of(Access::Update));
            check += &format!(" && {}", touch.check(self.site(expr.at, Access::Update)));
        }
        let has_result = !matches!(atomic, AtomicAccess::Initialize | AtomicAccess::Store);
        if has_result && is_used {
            let mut arguments = prepared.arguments.iter().map(|argument| &*argument.code);
            let order = arguments.find(|code| code.starts_with("memory_order_"));
            let is_relaxed = order == Some("memory_order_relaxed");
            let has_order = has_memory_order(self.callee_name(expr)) && !is_relaxed;
            check += &format!(" && (kernlit_acquire(kernlit, {has_order}), true)");
        }
        self.call_if(expr, &prepared, &check, has_result)
    }

    fn second_result(&mut self, expr: &Expr, arguments: &[Expr]) -> String {
        let prepared = self.prepare(arguments);
        let pointer = &prepared.arguments[arguments.len() - 1];
        let touch = Touch::at(&pointer.code, &pointer.origin, mode_of(Access::Write));
        let check = touch.check(self.site(expr.at, Access::Write));
        self.call_if(expr, &prepared, &check, true)
    }
}
