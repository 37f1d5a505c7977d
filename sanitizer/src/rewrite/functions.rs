//! Gives functions their hidden parameters, and kernels their first steps.
//!
//! A function with a context takes that first, then the calls that led to it, the origin of each
//! parameter that has one, and the taint of each that may be unset. A kernel takes the state as its
//! last argument, so a kernel that is also called gets a twin.

use super::built_ins::BuiltIn;
use super::survey::Callee;
use super::{BodyState, Notes, Rewriter};
use crate::findings::Access;
use crate::gaps::GapReason;
use crate::map::{KernelMap, ParameterMap};
use clc::Splice;
use clc::tree::{Function, Stmt, StmtKind, VariableId};
use clc::types::AddressSpace;
use itertools::{Itertools, chain};
use kernlit_parser::Check;
use std::collections::{HashMap, HashSet};

/// How a function's body is entered.
#[derive(Clone, Copy, PartialEq)]
enum BodyEntry {
    Launched,
    Called,
}

impl Rewriter<'_> {
    pub(super) fn program(&mut self) -> String {
        let (unit, survey) = (self.unit, self.survey);
        self.patch_promises_and_calls();
        let kernels = unit.functions.iter().filter(|function| function.is_kernel);
        let reached = survey.reached_from(kernels);
        let called: HashSet<&str> = unit.calls.iter().map(|call| &*call.name).collect();
        for function in unit.functions.iter().filter(|function| !function.is_kernel) {
            self.patch_parameters(function);
        }

        let mut splices = Vec::new();
        let mut notes = HashMap::new();
        for (index, function) in unit.functions.iter().enumerate() {
            let code = if function.is_kernel {
                self.kernel(function, called.contains(&*function.name))
            } else if let Some(body) = &function.body {
                let head = self.printer.text(function.tokens.start..body.tokens.start);
                match reached.contains(&index) {
                    true => format!("{head} {}", self.function_body(function, BodyEntry::Called)),
                    // Large programs include far more than they use.
                    false => format!("{head};"),
                }
            } else {
                continue;
            };
            notes.insert(index, std::mem::take(&mut self.body).notes);
            splices.push(Splice {
                tokens: function.tokens.clone(),
                code: format!("\n{code}\n"),
            });
        }
        self.describe_kernels(&notes);
        self.printer.spliced(0..self.tokens.len(), splices)
    }

    /// A call is patched for where it is printed as it stands, which is where it is not evaluated.
    fn patch_promises_and_calls(&mut self) {
        self.printer.drop_promises();
        for call in &self.unit.calls {
            if let Callee::Own(function) = self.survey.callee(call)
                && self.survey.has_context(function)
            {
                let comma = if call.arguments.is_empty() { "" } else { ", " };
                let hidden = self.stand_in_arguments(function);
                self.patch(call.open, &format!("({hidden}{comma}"));
                self.patch(call.at, &called_name(function));
            } else if matches!(
                self.survey.callee(call),
                Callee::BuiltIn(BuiltIn::AsyncCopy)
            ) {
                // Its event has the runtime's type.
                self.patch(call.at, "((event_t)sizeof");
                self.patch(call.close, "))");
            }
        }
    }

    fn patch(&mut self, token: usize, text: &str) {
        self.printer.replace(&(token..token + 1), text);
    }

    /// Hidden arguments for a call that is not evaluated.
    fn stand_in_arguments(&self, function: &Function) -> String {
        let origins = self.parameters_with_origins(function).len();
        let taints = ", 0".repeat(self.tainted_parameters(function).len());
        format!("0, 0{}{taints}", ", KERNLIT_NOTHING".repeat(origins))
    }

    /// The indices of the parameters whose taints it is given.
    fn tainted_parameters(&self, function: &Function) -> Vec<usize> {
        let all = 0..function.signature.parameters.len();
        all.filter(|index| self.flow.takes_taint(function, *index))
            .collect()
    }

    fn parameters_with_origins(&self, function: &Function) -> Vec<VariableId> {
        let mut parameters = function.signature.parameters.clone();
        parameters.retain(|id| self.unit.variable(*id).ty.has_origin());
        parameters
    }

    fn hidden_parameters(&self, function: &Function) -> String {
        let mut hidden = String::from("KERNLIT_CONTEXT, ulong kernlit_calls");
        for id in self.parameters_with_origins(function) {
            hidden += &format!(", kernlit_object {}", self.origin_variable(id));
        }
        for index in self.tainted_parameters(function) {
            hidden += &format!(", uint kernlit_given{index}");
        }
        hidden
    }

    fn patch_parameters(&mut self, function: &Function) {
        if !self.survey.has_context(function) {
            return;
        }
        let (list, hidden) = (&function.signature.tokens, self.hidden_parameters(function));
        if function.signature.parameters.is_empty() {
            self.printer
                .replace(&(list.start..list.end - 1), &format!("({hidden}"));
        } else {
            self.patch(list.start, &format!("({hidden}, "));
        }
    }

    /// A kernel's definition or its prototype, after that of its twin if it has one.
    fn kernel(&mut self, kernel: &Function, is_called: bool) -> String {
        let list = &kernel.signature.tokens;
        let own = (!kernel.signature.parameters.is_empty())
            .then(|| self.printer.text(list.start + 1..list.end - 1));
        let mut code = String::new();
        if is_called {
            let all = chain([&self.hidden_parameters(kernel)], &own).join(", ");
            let body = self.function_body(kernel, BodyEntry::Called);
            let end = if body.is_empty() { ";" } else { &body };
            code = format!("void {}({all}) {end}\n", called_name(kernel));
        }
        let parameters = Splice {
            tokens: list.clone(),
            code: format!("({})", chain(own.as_deref(), ["KERNLIT_STATE"]).join(", ")),
        };
        let end = kernel.body.as_ref().map(|body| body.tokens.start);
        let head = kernel.tokens.start..end.unwrap_or(kernel.tokens.end);
        let head = self.printer.spliced(head, vec![parameters]);
        let body = self.function_body(kernel, BodyEntry::Launched);
        format!("{code}{head} {body}")
    }

    /// It is empty for a prototype.
    fn function_body(&mut self, function: &Function, entry: BodyEntry) -> String {
        let Some(body) = &function.body else {
            return String::new();
        };
        let survey = self.survey;
        self.body = BodyState {
            function: function.name.to_string(),
            result: Some(function.signature.result.clone()),
            is_called: entry == BodyEntry::Called,
            has_context: survey.has_context(function),
            ..Default::default()
        };
        if survey.calls_built_in(function, BuiltIn::compares_and_swaps) {
            self.body.polls = self.polls_in(body);
        }
        if let Some(at) = survey.irregularity(function) {
            self.leave_unchecked(at, GapReason::IrregularFlow);
        }
        // Some pragmas must be the first thing in their block.
        let statements = body.as_statements();
        let is_pragma = |inner: &&Stmt| matches!(inner.kind, StmtKind::Pragma);
        let (pragmas, rest) = statements.split_at(statements.iter().take_while(is_pragma).count());
        let pragmas = self.statements(pragmas);
        let start = match entry {
            BodyEntry::Launched => self.first_steps(function),
            BodyEntry::Called => String::new(),
        } + &self.remember_parameters(function)
            + &self.take_taints(function, entry);
        let mut code = if survey.is_in_lockstep(function) {
            self.body.lockstep.get_or_insert_default().may_be_idle = entry == BodyEntry::Called;
            self.lockstep_body(rest, self.result_type(function))
        } else {
            self.statements(rest)
        };
        let has_copies = entry == BodyEntry::Launched && self.reaches(function, BuiltIn::AsyncCopy);
        if has_copies && survey.is_in_lockstep(function) {
            code += "kernlit_end(kernlit);\n";
        }
        let mut origins = std::mem::take(&mut self.body.origins);
        if entry == BodyEntry::Called {
            for id in self.parameters_with_origins(function) {
                origins.remove(&self.origin_variable(id));
            }
        }
        let declare = |name| format!("kernlit_object {name} = KERNLIT_NOTHING;\n");
        let origins: String = origins.into_iter().map(declare).collect();
        let declare = |name| format!("uint {name} = 0;\n");
        let taints: String = self.body.taints.iter().map(declare).collect();
        format!("{{\n{pragmas}{origins}{taints}{start}{code}}}")
    }

    fn take_taints(&mut self, function: &Function, entry: BodyEntry) -> String {
        let mut code = String::new();
        for (index, &id) in function.signature.parameters.iter().enumerate() {
            let is_given = entry == BodyEntry::Called && self.flow.takes_taint(function, index);
            let given = is_given.then(|| format!("kernlit_given{index}"));
            code += &self.taking_taint(id, given.as_deref());
        }
        code
    }

    /// It is `None` for `void`.
    fn result_type(&self, function: &Function) -> Option<String> {
        let mut arguments = self.stand_in_arguments(function);
        for &id in &function.signature.parameters {
            arguments += &format!(", {}", self.unit.variable(id).name);
        }
        let has_result = !function.signature.result.is_void();
        has_result.then(|| format!("KERNLIT_TYPE({}({arguments}))", function.name))
    }

    /// Makes a kernel's context, and the objects of its arguments.
    fn first_steps(&mut self, kernel: &Function) -> String {
        let has_fences = self.reaches(kernel, BuiltIn::Fence);
        let mut code = format!(
            "kernlit_context kernlit_own;\nkernlit_memo kernlit_own_memo;\n\
             KERNLIT_CONTEXT = &kernlit_own;\n\
             kernlit_begin(kernlit, kernlit_state, &kernlit_own_memo, {has_fences});\n"
        );
        if self.is_ordered_by_sub_groups(kernel) {
            code += "KERNLIT_FIND_SUB_GROUP;\n";
        }
        for (index, &id) in kernel.signature.parameters.iter().enumerate() {
            let parameter = self.unit.variable(id);
            let given = format!("kernlit_argument(kernlit, {index})[0]");
            let start = format!("kernlit_address({})", parameter.name);
            let facts = self.facts_of_argument(id);
            let object = match parameter.ty.target() {
                _ if !parameter.ty.has_origin() || parameter.name.is_empty() => continue,
                Some(target) if target.space == AddressSpace::Local => {
                    let site = self.site(parameter.at, Access::None);
                    format!("kernlit_local(kernlit, {start}, {given}, {facts}, {site})")
                }
                Some(_) => format!("kernlit_buffer(kernlit, {index}, {start}, {facts})"),
                None => format!("kernlit_opaque(kernlit, {index}, {facts})"),
            };
            code += &format!("{} = {object};\n", self.declared_origin(id));
        }
        code
    }

    /// A parameter whose address is taken is a pointer in memory.
    fn remember_parameters(&self, function: &Function) -> String {
        let mut code = String::new();
        for id in self.parameters_with_origins(function) {
            let parameter = self.unit.variable(id);
            if parameter.is_address_taken && parameter.ty.is_pointer() {
                let (name, origin) = (&parameter.name, self.origin_variable(id));
                code += &format!("kernlit_remember(kernlit, kernlit_address({name}), {origin});\n");
            }
        }
        code
    }

    /// Whether `is_meant` holds for the kernel, or for a function that it calls.
    fn reaches_function(&self, kernel: &Function, is_meant: impl Fn(&Function) -> bool) -> bool {
        let reached = self.survey.reached_from([kernel]);
        let called = reached.iter().map(|index| &self.unit.functions[*index]);
        called.chain([kernel]).any(is_meant)
    }

    fn reaches(&self, kernel: &Function, wanted: BuiltIn) -> bool {
        self.reaches_function(kernel, |own| {
            self.survey.calls_built_in(own, |called| called == wanted)
        })
    }

    fn is_ordered_by_sub_groups(&self, kernel: &Function) -> bool {
        let has_scope = |function: &Function| {
            let mut words = self.tokens[function.tokens.clone()].iter();
            words.any(|word| word.is("memory_scope_sub_group"))
        };
        self.checks(Check::Races)
            && self.map.uses.sub_group_order
            && (self.reaches(kernel, BuiltIn::SubGroupBarrier)
                || self.reaches_function(kernel, has_scope))
    }

    /// `notes` are by the index of their function.
    fn describe_kernels(&mut self, notes: &HashMap<usize, Notes>) {
        for of_function in notes.values() {
            self.map.coverage.checked += of_function.checked;
            self.map.coverage.unchecked += of_function.unchecked.len();
        }
        for (index, function) in self.unit.functions.iter().enumerate() {
            if function.is_kernel && function.body.is_some() {
                let mut reached = self.survey.reached_from([function]);
                reached.insert(index);
                let reached: Vec<&Notes> = reached.iter().filter_map(|at| notes.get(at)).collect();
                self.map.kernels.push(self.described(function, &reached));
            }
        }
    }

    fn described(&self, kernel: &Function, notes: &[&Notes]) -> KernelMap {
        let mut local_scalars = notes.iter().map(|own| own.local_scalars.clone()).concat();
        let objects = kernel.signature.parameters.len() + local_scalars.len();
        let mut parameters = Vec::new();
        for &id in &kernel.signature.parameters {
            let target = self.unit.variable(id).ty.target();
            let smallest_scalar = target.map_or(1, |target| self.unit.smallest_scalar(target));
            if target.is_some_and(|target| target.space == AddressSpace::Local) {
                local_scalars.push(smallest_scalar);
            }
            parameters.push(ParameterMap {
                variable: id.0,
                smallest_scalar,
            });
        }
        KernelMap {
            name: kernel.name.to_string(),
            position: self.position(kernel.at),
            objects,
            smallest_local_scalar: local_scalars.into_iter().min(),
            parameters,
            has_barriers: self.survey.has_barrier(&kernel.tokens),
            is_ordered_by_sub_groups: self.is_ordered_by_sub_groups(kernel),
            has_narrow_barriers: notes.iter().any(|own| own.has_narrow_barriers),
            unchecked: notes.iter().map(|own| own.unchecked.clone()).concat(),
        }
    }
}

/// The name by which other functions call this one.
fn called_name(function: &Function) -> String {
    match function.is_kernel {
        true => format!("kernlit_called_{}", function.name),
        false => function.name.to_string(),
    }
}
