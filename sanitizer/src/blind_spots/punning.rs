//! Finds the conversions of pointers through which one object may be accessed as two types.
//!
//! Pointers that are assigned to each other form a class. A conversion counts if its class is
//! seen as two types, so a buffer of bytes that is only ever read as `float` does not.

use super::parts::overlapped;
use super::pointers::{callees, origins};
use clc::Scalar;
use clc::tree::BinaryOperator::{AtLeast, AtMost, Greater, Less, Subtract};
use clc::tree::{Expr, ExprKind, Function, Stmt, StmtKind, Unit, VariableId};
use clc::types::{Type, TypeKind};
use itertools::Itertools;
use std::collections::{HashMap, HashSet};

/// What holds a pointer, or is the object that it points to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder<'a> {
    Variable(VariableId),
    ResultOf(&'a str),
    /// All pointers that are stored in arrays and structs, or behind other pointers.
    Memory,
}

/// A type as far as aliasing goes. A sign makes no difference, and compilers let a vector alias
/// its components.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Number { bytes: usize, is_float: bool },
    Record(usize),
    Pointer,
    Opaque,
}

impl View {
    /// That of what a pointer points to. Bytes and `void` have none, since they may alias anything.
    fn behind(pointer: &Type) -> Option<View> {
        let target = pointer.target()?.innermost().0;
        match (&target.kind, target.scalar()) {
            (TypeKind::Void, _) => None,
            (TypeKind::Record(record), _) => Some(View::Record(*record)),
            (TypeKind::Pointer(_), _) => Some(View::Pointer),
            (_, Some(scalar)) => (scalar.size() > 1).then(|| View::Number {
                bytes: scalar.size(),
                is_float: scalar.is_float(),
            }),
            _ => Some(View::Opaque),
        }
    }
}

struct Conversion<'a> {
    at: usize,
    holder: Holder<'a>,
    from: Option<View>,
    to: Option<View>,
}

pub struct Classes<'a> {
    unit: &'a Unit,
    /// Leads from each holder towards the one that stands for its class.
    parents: HashMap<Holder<'a>, Holder<'a>>,
    conversions: Vec<Conversion<'a>>,
    /// The pointers whose objects are not known, since they come from an integer, a union or a cast
    /// of their own address. Also the casts to `bool`, which must be 0 or 1.
    unfounded: Vec<usize>,
    /// The operators that need both of their pointers in one object.
    comparisons: Vec<&'a Expr>,
}

impl<'a> Classes<'a> {
    pub fn of(unit: &'a Unit, functions: &[&'a Function]) -> Self {
        let mut classes = Classes {
            unit,
            parents: HashMap::new(),
            conversions: Vec::new(),
            unfounded: Vec::new(),
            comparisons: Vec::new(),
        };
        for function in functions {
            let Some(body) = &function.body else { continue };
            for statement in super::lifetimes::with_loop_starts(body) {
                classes.follow_statement(function, statement);
            }
            body.expressions().for_each(|expr| classes.follow(expr));
        }
        classes
    }

    /// The token of each conversion that counts.
    pub fn puns(&self) -> Vec<usize> {
        let mut views: HashMap<Holder, HashSet<View>> = HashMap::new();
        for own in &self.conversions {
            let of_class = views.entry(self.root(own.holder)).or_default();
            of_class.extend(own.from.into_iter().chain(own.to));
        }
        let is_pun =
            |own: &&Conversion| own.to.is_some() && views[&self.root(own.holder)].len() > 1;
        let puns = self.conversions.iter().filter(is_pun).map(|own| own.at);
        puns.chain(self.unfounded.iter().copied()).collect()
    }

    /// The operators that subtract pointers of different classes, and all that order two. No check
    /// looks at a pointer that only strays, and a compiler assumes that none wraps around.
    pub fn unrelated(&self) -> Vec<usize> {
        let is_unrelated = |expr: &&&Expr| {
            !matches!(expr.kind, ExprKind::Binary(Subtract, ..))
                || !self.roots(&expr.operands()).into_iter().all_equal()
        };
        let found = self.comparisons.iter().filter(is_unrelated);
        found.map(|expr| expr.at).collect()
    }

    /// Whether a function with these `arguments` may reach one object in two ways.
    pub fn may_overlap(&self, arguments: &[&Expr]) -> bool {
        let variables = self.unit.variables.iter().enumerate();
        let of_program = variables.filter(|(_, own)| own.is_program_variable());
        let holders = of_program.map(|(index, _)| Holder::Variable(VariableId(index)));
        let everywhere = holders.chain([Holder::Memory]).map(|own| self.root(own));
        let given = arguments.iter().flat_map(|own| self.roots(&[own]));
        !given.chain(everywhere.unique()).all_unique()
    }

    /// The classes that these pointers may belong to.
    fn roots(&self, pointers: &[&Expr]) -> Vec<Holder<'a>> {
        let sources = pointers.iter().flat_map(|own| origins(own));
        let roots = sources.map(|own| self.root(self.holder(own)));
        roots.unique().collect()
    }

    fn follow_statement(&mut self, function: &'a Function, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Return(Some(value)) => {
                let holder = Holder::ResultOf(&function.name);
                self.flow(value, &function.signature.result, Some(holder), value.at);
            }
            StmtKind::Declaration(all) => {
                for declared in all {
                    for value in &declared.values {
                        self.initialize(declared.variable, value);
                    }
                }
            }
            _ => {}
        }
    }

    fn follow(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Cast(value) if expr.ty.is_pointer() && value.ty.target().is_none() => {
                let is_typed = !self.unit.is_constant(value) && View::behind(&expr.ty).is_some();
                self.unfounded.extend(is_typed.then_some(expr.at));
            }
            ExprKind::Cast(value) if is_bool_behind(&expr.ty) && !is_bool_behind(&value.ty) => {
                self.unfounded.push(expr.at);
            }
            ExprKind::Cast(value)
                if expr.ty.pointee().is_pointer() && !self.unit.is_constant(value) =>
            {
                self.unfounded.push(expr.at);
            }
            ExprKind::Member(_) | ExprKind::Arrow(_)
                if expr.ty.is_pointer() && !overlapped(self.unit, expr).is_empty() =>
            {
                self.unfounded.push(expr.at);
            }
            ExprKind::Binary(Less | Greater | AtMost | AtLeast | Subtract, _, right)
                if right.ty.target().is_some() =>
            {
                self.comparisons.push(expr);
            }
            ExprKind::Cast(value) => self.flow(value, &expr.ty, None, expr.at),
            ExprKind::Assignment(None, target, value) => {
                self.flow(value, &target.ty, Some(self.holder(target)), expr.at);
            }
            ExprKind::Call { arguments, .. } => {
                for callee in callees(self.unit, expr) {
                    for (parameter, value) in callee.signature.parameters.iter().zip(arguments) {
                        self.initialize(*parameter, value);
                    }
                }
            }
            _ => {}
        }
    }

    fn initialize(&mut self, id: VariableId, value: &'a Expr) {
        let ty = &self.unit.variable(id).ty;
        match ty.is_pointer() {
            true => self.flow(value, ty, Some(self.holder_of(id)), value.at),
            false => self.flow(value, &value.ty, Some(Holder::Memory), value.at),
        }
    }

    /// Notes that `value` becomes a `ty`, which may then be kept in `target`.
    fn flow(&mut self, value: &'a Expr, ty: &Type, target: Option<Holder<'a>>, at: usize) {
        let sources = origins(value).into_iter().map(|own| self.holder(own));
        let sources = Vec::from_iter(sources);
        let Some(&holder) = sources.first().filter(|_| ty.target().is_some()) else {
            return;
        };
        for other in sources.into_iter().chain(target) {
            let (first, other) = (self.root(holder), self.root(other));
            if first != other {
                self.parents.insert(other, first);
            }
        }
        let (from, to) = (View::behind(&value.ty), View::behind(ty));
        if from != to {
            self.conversions.push(Conversion {
                at,
                holder,
                from,
                to,
            });
        }
    }

    fn holder(&self, origin: &Expr) -> Holder<'a> {
        match origin.without_parentheses().kind {
            ExprKind::Variable(id) => self.holder_of(id),
            ExprKind::Call { site, .. } => Holder::ResultOf(&self.unit.calls[site].name),
            _ => Holder::Memory,
        }
    }

    fn holder_of(&self, id: VariableId) -> Holder<'a> {
        let variable = self.unit.variable(id);
        match variable.ty.is_pointer() && variable.is_address_taken {
            true => Holder::Memory,
            false => Holder::Variable(id),
        }
    }

    fn root(&self, mut holder: Holder<'a>) -> Holder<'a> {
        while let Some(parent) = self.parents.get(&holder) {
            holder = *parent;
        }
        holder
    }
}

fn is_bool_behind(pointer: &Type) -> bool {
    matches!(pointer.pointee().kind, TypeKind::Plain(own) if own.is_lookalike && own.scalar == Some(Scalar::UChar))
}
