//! What must be known of all functions before any is rewritten: who calls whom, who needs a
//! context, and who has barriers.
//!
//! A program's overloads of one name are treated alike, since only the compiler can tell which a
//! call means.

use super::built_ins::BuiltIn;
use clc::tree::{CallSite, Function, Stmt, StmtKind, Tokens, Unit};
use kernlit_parser::{Check, Checks};
use std::collections::{BTreeSet, HashMap, HashSet};

pub struct Survey<'a> {
    unit: &'a Unit,
    /// The indices of the functions that have a body, by their names.
    definitions: HashMap<&'a str, Vec<usize>>,
    with_context: HashSet<&'a str>,
    /// The functions in which all items of a group go the same way, whether they are active or not.
    in_lockstep: HashSet<&'a str>,
    /// The tokens of all calls that lead to a meeting of a whole group.
    pub barrier_calls: BTreeSet<usize>,
    /// The same for a meeting of a group or of a sub-group.
    waiting_calls: BTreeSet<usize>,
    /// Those of them that every item makes, where their function is in lockstep.
    meetings: BTreeSet<usize>,
    words: HashSet<&'a str>,
}

/// What a call calls.
pub enum Callee<'a> {
    Own(&'a Function),
    BuiltIn(BuiltIn),
}

impl<'a> Survey<'a> {
    pub fn new(unit: &'a Unit, checks: Checks) -> Self {
        let mut survey = Survey {
            unit,
            definitions: HashMap::new(),
            with_context: HashSet::new(),
            in_lockstep: HashSet::new(),
            barrier_calls: BTreeSet::new(),
            waiting_calls: BTreeSet::new(),
            meetings: BTreeSet::new(),
            words: unit.tokens.iter().map(|token| &*token.text).collect(),
        };
        for (index, function) in unit.functions.iter().enumerate() {
            if function.body.is_some() {
                let overloads = survey.definitions.entry(&function.name).or_default();
                overloads.push(index);
            }
        }
        survey.with_context = survey.with_callers(|own| survey.needs_context_itself(own), |_| true);
        survey.barrier_calls = survey
            .calls_leading_to(BuiltIn::is_meeting_of_group, |_| true)
            .1;
        survey.waiting_calls = survey.calls_leading_to(BuiltIn::is_meeting, |_| true).1;
        if checks.contains(Check::Barriers) {
            let is_irregular = |function: &&Function| survey.irregularity(function).is_some();
            let irregular = survey.defined().filter(is_irregular);
            let irregular: HashSet<&str> = irregular.map(|function| &*function.name).collect();
            (survey.in_lockstep, survey.meetings) =
                survey.calls_leading_to(BuiltIn::is_meeting, |name| !irregular.contains(name));
        }
        survey
    }

    /// Whether the program has this token.
    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.words.iter().copied()
    }

    fn defined(&self) -> impl Iterator<Item = &'a Function> + use<'a> {
        self.unit.functions.iter().filter(|own| own.body.is_some())
    }

    /// The names of the functions that are `chosen`, and of those that call them, directly or not.
    /// A name that is not `eligible` is left out, and passes nothing on.
    fn with_callers(
        &self,
        chosen: impl Fn(&Function) -> bool,
        eligible: impl Fn(&str) -> bool,
    ) -> HashSet<&'a str> {
        let mut callers: HashMap<&str, Vec<&'a str>> = HashMap::new();
        for function in self.defined() {
            for call in self.unit.calls_in(function) {
                callers.entry(&call.name).or_default().push(&function.name);
            }
        }
        let chosen = self.defined().filter(|function| chosen(function));
        let mut waiting: Vec<&'a str> = chosen.map(|function| &*function.name).collect();
        let mut found = HashSet::new();
        while let Some(name) = waiting.pop() {
            if eligible(name) && found.insert(name) {
                waiting.extend(callers.get(name).into_iter().flatten());
            }
        }
        found
    }

    /// The `eligible` functions that call such a built-in, directly or not, and the tokens of all
    /// calls of either.
    fn calls_leading_to(
        &self,
        is_meant: fn(BuiltIn) -> bool,
        eligible: impl Fn(&str) -> bool,
    ) -> (HashSet<&'a str>, BTreeSet<usize>) {
        let functions = self.with_callers(|own| self.calls_built_in(own, is_meant), eligible);
        let leads_there = |call: &&CallSite| match self.callee(call) {
            Callee::Own(function) => functions.contains(&*function.name),
            Callee::BuiltIn(built_in) => is_meant(built_in),
        };
        let calls = self.unit.calls.iter().filter(leads_there);
        let tokens = calls.map(|call| call.at).collect();
        (functions, tokens)
    }

    fn needs_context_itself(&self, function: &Function) -> bool {
        let mut parameters = function.signature.parameters.iter();
        function.is_kernel
            || function.touches_memory
            || self.calls_built_in(function, |own| own.is_meeting() || own == BuiltIn::Fence)
            || function.signature.result.has_origin()
            || parameters.any(|id| self.unit.variable(*id).ty.has_origin())
    }

    pub fn calls_built_in(&self, function: &Function, is_meant: impl Fn(BuiltIn) -> bool) -> bool {
        let mut calls = self.unit.calls_in(function).iter();
        calls.any(|call| matches!(self.callee(call), Callee::BuiltIn(own) if is_meant(own)))
    }

    /// Among overloads, any will do that has its pointers where the call has. A program may also
    /// add overloads to a built-in, such as `atomic_add` for floats.
    pub fn callee(&self, call: &CallSite) -> Callee<'a> {
        let built_in = BuiltIn::named(&call.name);
        let mut best = Callee::BuiltIn(built_in);
        for &index in self.definitions.get(&*call.name).into_iter().flatten() {
            let function = &self.unit.functions[index];
            if !self
                .unit
                .may_take(function, call, built_in != BuiltIn::Other)
            {
                continue;
            }
            best = Callee::Own(function);
            let mut pairs = function.signature.parameters.iter().zip(&call.arguments);
            if pairs
                .all(|(id, given)| self.unit.variable(*id).ty.has_origin() == given.has_origin())
            {
                break;
            }
        }
        best
    }

    /// The indices of the functions that these call, directly or not.
    pub fn reached_from<'f>(&self, all: impl IntoIterator<Item = &'f Function>) -> BTreeSet<usize> {
        let calls = all.into_iter().flat_map(|own| self.unit.calls_in(own));
        let names = self.unit.reached_from(calls.map(|call| &*call.name));
        let overloads = names.iter().filter_map(|name| self.definitions.get(name));
        overloads.flatten().copied().collect()
    }

    pub fn kernels_and_callees(&self) -> Vec<&'a Function> {
        let functions = &self.unit.functions;
        let reached = self.reached_from(functions.iter().filter(|own| own.is_kernel));
        let used =
            (0..functions.len()).filter(|at| functions[*at].is_kernel || reached.contains(at));
        used.map(|at| &functions[at]).collect()
    }

    /// Gives every function a context, as mutants and the checks of values need.
    pub fn give_all_a_context(&mut self) {
        self.with_context.extend(self.definitions.keys());
    }

    pub fn has_context(&self, function: &Function) -> bool {
        self.with_context.contains(&*function.name)
    }

    pub fn is_in_lockstep(&self, function: &Function) -> bool {
        self.in_lockstep.contains(&*function.name)
    }

    pub fn has_barrier(&self, tokens: &Tokens) -> bool {
        self.barrier_calls.range(tokens.clone()).next().is_some()
    }

    /// Whether items wait for one another within these tokens.
    pub fn has_waiting(&self, tokens: &Tokens) -> bool {
        self.waiting_calls.range(tokens.clone()).next().is_some()
    }

    pub fn has_meeting(&self, tokens: &Tokens) -> bool {
        self.meetings.range(tokens.clone()).next().is_some()
    }

    pub fn is_meeting(&self, call: &CallSite) -> bool {
        self.meetings.contains(&call.at)
    }

    /// The token that keeps a function with barriers from running in lockstep, if one does.
    pub fn irregularity(&self, function: &Function) -> Option<usize> {
        if !self.has_waiting(&function.tokens) {
            return None;
        }
        let tokens = &self.unit.tokens;
        // For each open bracket, whether it lies within `({ ... })` or `_Generic`.
        let mut open = vec![false];
        for at in function.tokens.clone() {
            let is_in_expression = open.last() == Some(&true);
            match &*tokens[at].text {
                "{" => open.push(is_in_expression || tokens[at - 1].is("(")),
                "(" => open.push(is_in_expression || (at > 0 && tokens[at - 1].is("_Generic"))),
                "}" | ")" => drop(open.pop()),
                "goto" => return Some(at),
                "return" | "break" | "continue" if is_in_expression => return Some(at),
                _ if is_in_expression && self.waiting_calls.contains(&at) => return Some(at),
                _ => {}
            }
        }
        self.buried_case(function.body.as_ref()?, false)
    }

    /// A `case` that does not stand directly in its `switch`, where that has barriers.
    fn buried_case(&self, statement: &Stmt, is_buried: bool) -> Option<usize> {
        let within = |inner: &Stmt| self.buried_case(inner, is_buried);
        match &statement.kind {
            StmtKind::Labelled { label, .. } if is_buried => Some(label.start),
            StmtKind::Switch { body, .. } if self.has_waiting(&statement.tokens) => {
                let mut arms = body.as_statements().iter().map(Stmt::without_labels);
                arms.find_map(|arm| self.buried_case(arm, true))
            }
            StmtKind::Switch { .. } => None,
            _ => statement.parts().1.into_iter().find_map(within),
        }
    }
}
