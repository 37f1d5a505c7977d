//! Works out which expressions may ever have an unset value. Only those get code for a taint.
//!
//! It ignores the order of statements, and takes all private arrays, structs and variables whose
//! address is taken for one piece of memory.

use super::built_ins::BuiltIn;
use super::survey::{Callee, Survey};
use clc::tree::{
    BinaryOperator, Declared, Expr, ExprKind, Function, Stmt, StmtKind, Unit, VariableId,
};
use clc::types::{AddressSpace, Type, TypeKind};
use std::collections::{HashMap, HashSet};

/// Where the taint of an lvalue is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Holder {
    /// It is a value, or a variable that is taken to be set.
    #[default]
    Nothing,
    /// A plain variable, whose taint is in a second one.
    Plain(VariableId),
    /// A private variable with a shadow.
    Shadowed(VariableId),
    /// Whatever object its origin stands for.
    Object(AddressSpace),
}

/// What an unset value may flow into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target<'a> {
    Variable(VariableId),
    PrivateMemory,
    /// All overloads of a name share these two.
    Parameter(&'a str, usize),
    Result(&'a str),
}

pub struct Flow<'a> {
    unit: &'a Unit,
    survey: &'a Survey<'a>,
    /// What each private variable would be, if an unset value reached it.
    holders: HashMap<VariableId, Holder>,
    has_local_memory: bool,
    reached: HashSet<Target<'a>>,
}

impl<'a> Flow<'a> {
    /// One in which no value is unset.
    pub fn none(unit: &'a Unit, survey: &'a Survey<'a>) -> Self {
        Flow {
            unit,
            survey,
            holders: HashMap::new(),
            has_local_memory: false,
            reached: HashSet::new(),
        }
    }

    pub fn through(unit: &'a Unit, survey: &'a Survey<'a>, functions: &[&'a Function]) -> Self {
        let mut flow = Flow::none(unit, survey);
        let is_local = |ty: &Type| ty.target().unwrap_or(ty).space == AddressSpace::Local;
        flow.has_local_memory = unit.variables.iter().any(|variable| is_local(&variable.ty));
        for function in functions {
            flow.add_variables(function);
        }
        loop {
            let found = functions
                .iter()
                .flat_map(|function| flow.targets_in(function));
            let (found, before) = (Vec::from_iter(found), flow.reached.len());
            flow.reached.extend(found);
            if flow.reached.len() == before {
                return flow;
            }
        }
    }

    fn add_variables(&mut self, function: &Function) {
        for &id in &function.signature.parameters {
            self.add_variable(id);
        }
        for (statement, declared) in function.body.iter().flat_map(declarations) {
            if self.add_variable(declared.variable) == Holder::Shadowed(declared.variable)
                && !self.can_have_shadow(statement, declared)
            {
                self.holders.remove(&declared.variable);
            }
        }
    }

    fn add_variable(&mut self, id: VariableId) -> Holder {
        let variable = self.unit.variable(id);
        let is_in_memory = variable.is_address_taken || variable.ty.is_array();
        let holder = match variable.ty.innermost().0.kind {
            _ if !variable.is_automatic || variable.is_constant => Holder::Nothing,
            _ if variable.name.is_empty() => Holder::Nothing,
            TypeKind::Plain(_) | TypeKind::Pointer(_) if !is_in_memory => Holder::Plain(id),
            TypeKind::Plain(_) | TypeKind::Pointer(_) | TypeKind::Record(_) => Holder::Shadowed(id),
            _ => Holder::Nothing,
        };
        self.holders.insert(id, holder);
        holder
    }

    /// A shadow is declared right after its variable. A table of constants needs none.
    fn can_have_shadow(&self, statement: &Stmt, declared: &Declared) -> bool {
        let (unit, values) = (self.unit, &declared.values);
        let is_table = !values.is_empty() && values.iter().all(|value| unit.is_constant(value));
        !(has_specifier(unit, statement, "__auto_type")
            || names_itself(declared)
            || (is_table && has_specifier(unit, statement, "const")))
    }

    /// What the unset values that are known so far reach in one step.
    fn targets_in(&self, function: &'a Function) -> Vec<Target<'a>> {
        let Some(body) = &function.body else {
            return Vec::new();
        };
        let of_variable = |id: VariableId| target_of(*self.holders.get(&id)?);
        let mut found = Vec::new();
        for (index, &id) in function.signature.parameters.iter().enumerate() {
            found.extend(of_variable(id).filter(|_| self.takes_taint(function, index)));
        }
        for (_, declared) in declarations(body) {
            let is_plain = matches!(self.holders.get(&declared.variable), Some(Holder::Plain(_)));
            let is_unset = !has_initializer(self.unit, declared)
                || (is_plain && names_itself(declared))
                || declared.values.iter().any(|value| self.may_be_unset(value));
            found.extend(of_variable(declared.variable).filter(|_| is_unset));
        }
        for statement in body.statements() {
            if matches!(&statement.kind, StmtKind::Return(Some(value)) if self.may_be_unset(value))
            {
                found.push(Target::Result(&function.name));
            }
        }
        for expr in body.expressions() {
            match &expr.kind {
                ExprKind::Assignment(_, target, value) if self.may_be_unset(value) => {
                    found.extend(target_of(self.possible_holder(target)));
                }
                ExprKind::Call { site, arguments } => {
                    self.add_targets_of_call(*site, arguments, &mut found)
                }
                _ => {}
            }
        }
        found
    }

    fn add_targets_of_call(&self, site: usize, arguments: &[Expr], found: &mut Vec<Target<'a>>) {
        let mut unset = (0..arguments.len()).filter(|at| self.may_be_unset(&arguments[*at]));
        match self.survey.callee(&self.unit.calls[site]) {
            Callee::Own(function) => {
                found.extend(unset.map(|at| Target::Parameter(&function.name, at)))
            }
            Callee::BuiltIn(_) if unset.next().is_some() => {
                let pointees = arguments.iter().filter_map(|argument| argument.ty.target());
                found.extend(pointees.filter_map(|ty| target_of(Holder::Object(ty.space))));
            }
            Callee::BuiltIn(_) => {}
        }
    }

    /// Whether the function has a hidden parameter for the taint of the one with this index.
    pub fn takes_taint(&self, function: &Function, index: usize) -> bool {
        self.reached
            .contains(&Target::Parameter(&function.name, index))
    }

    pub fn returns_taint(&self, name: &str) -> bool {
        self.reached.contains(&Target::Result(name))
    }

    pub fn has_private_shadows(&self) -> bool {
        self.reached.contains(&Target::PrivateMemory)
    }

    pub fn holder_of_variable(&self, id: VariableId) -> Holder {
        self.actual(self.possible_holder_of_variable(id))
    }

    pub fn holder(&self, place: &Expr) -> Holder {
        self.actual(self.possible_holder(place))
    }

    /// A variable that no unset value reaches keeps no taint.
    fn actual(&self, holder: Holder) -> Holder {
        match holder {
            Holder::Plain(_) | Holder::Shadowed(_) if !self.may_hold_unset(holder) => {
                Holder::Nothing
            }
            _ => holder,
        }
    }

    fn possible_holder_of_variable(&self, id: VariableId) -> Holder {
        match self.unit.variable(id).space() {
            AddressSpace::Private => self.holders.get(&id).copied().unwrap_or_default(),
            space => Holder::Object(space),
        }
    }

    fn possible_holder(&self, place: &Expr) -> Holder {
        use ExprKind::*;
        match &place.kind {
            Variable(id) => self.possible_holder_of_variable(*id),
            Parenthesized(whole) | Member(whole) => self.possible_holder(whole),
            Subscript { base, .. } | Arrow(base) | Dereference(base) => match &base.ty.kind {
                TypeKind::Pointer(target) => Holder::Object(target.space),
                _ => self.possible_holder(base),
            },
            _ => Holder::Nothing,
        }
    }

    pub fn may_hold_unset(&self, holder: Holder) -> bool {
        let is_reached = target_of(holder).is_some_and(|target| self.reached.contains(&target));
        let may_be_local = matches!(
            holder,
            Holder::Object(AddressSpace::Local | AddressSpace::Unstated)
        );
        is_reached || (may_be_local && self.has_local_memory)
    }

    pub fn may_be_unset(&self, expr: &Expr) -> bool {
        let is_idle = self.holders.is_empty() && !self.has_local_memory;
        let mut inputs = std::iter::once_with(|| self.inputs(expr)).flatten();
        !is_idle && (self.is_source(expr) || inputs.any(|input| self.may_be_unset(input)))
    }

    /// Whether `expr` may take an unset value from a variable, from memory or from a function.
    pub fn is_source(&self, expr: &Expr) -> bool {
        let pointee = |pointer: Option<&Expr>| {
            let target = pointer.and_then(|pointer| pointer.ty.target());
            target.is_some_and(|target| self.may_hold_unset(Holder::Object(target.space)))
        };
        match &expr.kind {
            _ if expr.ty.is_array() || expr.ty.is_void() => false,
            ExprKind::Parenthesized(_) => false,
            ExprKind::Variable(_) => self.may_hold_unset(self.holder(expr)),
            ExprKind::Call { site, arguments } => match self.survey.callee(&self.unit.calls[*site])
            {
                Callee::Own(function) => self.returns_taint(&function.name),
                Callee::BuiltIn(BuiltIn::Vector(access)) => {
                    !access.is_store && pointee(arguments.last())
                }
                Callee::BuiltIn(BuiltIn::Atomic(_)) => pointee(arguments.first()),
                Callee::BuiltIn(_) => false,
            },
            _ => self.is_in_memory(expr) && self.may_hold_unset(self.holder(expr)),
        }
    }

    pub fn is_in_memory(&self, place: &Expr) -> bool {
        matches!(self.holder(place), Holder::Shadowed(_) | Holder::Object(_))
    }

    /// The operands whose taints make up that of `expr`.
    pub fn inputs<'e>(&self, expr: &'e Expr) -> Vec<&'e Expr> {
        use ExprKind::*;
        match &expr.kind {
            _ if expr.ty.is_void() => Vec::new(),
            Parenthesized(inner) => vec![inner],
            _ if expr.ty.is_array() => inputs_of_address(expr),
            AddressOf(place) => inputs_of_address(place),
            _ if self.is_in_memory(expr) => Vec::new(),
            Subscript { base, .. } if base.ty.target().is_none() => vec![base],
            Subscript { .. } | Arrow(_) | Dereference(_) | Compound(_) => Vec::new(),
            Binary(BinaryOperator::Comma, _, last) | Assignment(None, _, last) => vec![last],
            Cast(_) => expr.vector_items().unwrap_or_else(|| expr.operands()),
            Statements(all) => match all.last().map(|last| &last.kind) {
                Some(StmtKind::Expression(last)) => vec![last],
                _ => Vec::new(),
            },
            Call { site, arguments } => match self.survey.callee(&self.unit.calls[*site]) {
                Callee::BuiltIn(BuiltIn::Conversion) => expr.operands(),
                Callee::BuiltIn(
                    BuiltIn::Other
                    | BuiltIn::NarrowProduct
                    | BuiltIn::HighProductSum
                    | BuiltIn::Clamp
                    | BuiltIn::SecondResult
                    | BuiltIn::Collective(_),
                ) => arguments
                    .iter()
                    .filter(|own| !own.ty.has_origin())
                    .collect(),
                _ => Vec::new(),
            },
            _ => expr.operands(),
        }
    }
}

fn target_of<'a>(holder: Holder) -> Option<Target<'a>> {
    match holder {
        Holder::Plain(id) => Some(Target::Variable(id)),
        Holder::Shadowed(_) | Holder::Object(AddressSpace::Private | AddressSpace::Unstated) => {
            Some(Target::PrivateMemory)
        }
        Holder::Nothing | Holder::Object(_) => None,
    }
}

/// The pointer and the subscripts that lead to `place`.
fn inputs_of_address(place: &Expr) -> Vec<&Expr> {
    use ExprKind::*;
    match &place.kind {
        Parenthesized(whole) | Member(whole) => inputs_of_address(whole),
        Subscript { .. } | Arrow(_) | Dereference(_) => place.operands(),
        _ => Vec::new(),
    }
}

/// Each variable that is declared within `body`, with its statement.
pub fn declarations(body: &Stmt) -> impl Iterator<Item = (&Stmt, &Declared)> {
    let with_starts = body.statements().map(|statement| match &statement.kind {
        StmtKind::Loop(repeated) => repeated.start.as_ref().unwrap_or(statement),
        _ => statement,
    });
    with_starts.flat_map(|statement| {
        let all: &[Declared] = match &statement.kind {
            StmtKind::Declaration(all) => all,
            _ => &[],
        };
        all.iter().map(move |declared| (statement, declared))
    })
}

/// Whether this word stands before the first name of a declaration.
pub fn has_specifier(unit: &Unit, statement: &Stmt, word: &str) -> bool {
    let StmtKind::Declaration(all) = &statement.kind else {
        return false;
    };
    let end = all
        .first()
        .map_or(0, |first| unit.variable(first.variable).at);
    (statement.tokens.start..end).any(|at| unit.tokens[at].is(word))
}

/// Empty braces are one, though they have no values.
pub fn has_initializer(unit: &Unit, declared: &Declared) -> bool {
    !declared.values.is_empty() || unit.tokens[declared.end - 1].is("}")
}

/// Whether a variable stands in its own initializer.
pub fn names_itself(declared: &Declared) -> bool {
    let is_itself = |part: &Expr| part.variable() == Some(declared.variable);
    let mut values = declared.values.iter();
    values.any(|value| value.contains(&is_itself))
}
