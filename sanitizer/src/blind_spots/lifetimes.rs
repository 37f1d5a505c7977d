//! Finds where a pointer to a private object may outlive it.
//!
//! It works out what each object may point to, over all functions at once. The order of statements
//! does not count, and a struct or an array is one object.

use super::pointers::callees;
use clc::tree::{BinaryOperator, Expr, ExprKind, Function, Stmt, StmtKind, Unit, VariableId};
use clc::types::{AddressSpace, Type};
use std::collections::{BTreeSet, HashMap, HashSet};

/// The statements of `body`, with the first clause of each `for`.
pub fn with_loop_starts(body: &Stmt) -> impl Iterator<Item = &Stmt> {
    body.statements().flat_map(|statement| {
        let start = match &statement.kind {
            StmtKind::Loop(repeated) => repeated.start.as_ref(),
            _ => None,
        };
        [statement].into_iter().chain(start)
    })
}

/// The tokens at which such an address is returned, or is stored in what lives longer.
pub fn escapes(unit: &Unit, functions: &[&Function]) -> Vec<usize> {
    let bodies = functions.iter().map(|&own| (own, &own.body));
    let bodies = bodies.filter_map(|(own, body)| Some((own, body.as_ref()?)));
    let stores = Vec::from_iter(bodies.flat_map(|(own, body)| stores_in(unit, own, body)));
    let mut graph = Graph {
        unit,
        held: HashMap::new(),
    };
    let mut lifetimes = Lifetimes {
        unit,
        functions,
        known: HashMap::new(),
        reached: Vec::from_iter(functions.iter().map(|own| unit.reached_from([&*own.name]))),
    };
    loop {
        let (mut found, mut has_grown) = (Vec::new(), false);
        for store in &stores {
            let holders = match store.into {
                Destination::Object(holder) => HashSet::from([holder]),
                Destination::Lvalue(lvalue) => graph.objects(lvalue),
            };
            for target in graph.pointees(store.value) {
                // Without a holder, it is stored in a buffer.
                let mut escapes = holders.is_empty() && lifetimes.of(target).is_some();
                for &holder in &holders {
                    match lifetimes.outlives(holder, target) {
                        true => escapes = true,
                        false => has_grown |= graph.held.entry(holder).or_default().insert(target),
                    }
                }
                found.extend(escapes.then_some(store.at));
            }
        }
        if !has_grown {
            return found;
        }
    }
}

/// What can hold a pointer, or be pointed to. All but a variable are known by a token.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Object {
    Variable(VariableId),
    /// A compound literal.
    Literal(usize),
    /// The value of a call or of another expression that is no object. It has the last token.
    Temporary(usize),
    /// What a function returns.
    Result(usize),
}

#[derive(Clone, Copy)]
enum Destination<'a> {
    Object(Object),
    Lvalue(&'a Expr),
}

/// An assignment, an initializer, an argument or a result.
struct Store<'a> {
    into: Destination<'a>,
    value: &'a Expr,
    at: usize,
}

fn may_point(ty: &Type) -> bool {
    ty.target().is_some() || ty.is_record()
}

fn temporary(expr: &Expr) -> Object {
    Object::Temporary(expr.tokens.end - 1)
}

fn last_value(all: &[Stmt]) -> Option<&Expr> {
    match &all.last()?.kind {
        StmtKind::Expression(last) => Some(last),
        _ => None,
    }
}

fn stores_in<'a>(unit: &'a Unit, function: &Function, body: &'a Stmt) -> Vec<Store<'a>> {
    let mut stores = Vec::new();
    let mut put = |object, value: &'a Expr| {
        let (into, at) = (Destination::Object(object), value.at);
        stores.push(Store { into, value, at });
    };
    for statement in with_loop_starts(body) {
        match &statement.kind {
            StmtKind::Return(Some(value)) => put(Object::Result(function.at), value),
            StmtKind::Declaration(all) => {
                for declared in all {
                    let object = Object::Variable(declared.variable);
                    declared.values.iter().for_each(|value| put(object, value));
                }
            }
            _ => {}
        }
    }
    for expr in body.expressions() {
        match &expr.kind {
            ExprKind::Compound(values) => {
                (values.iter()).for_each(|value| put(Object::Literal(expr.at), value));
            }
            ExprKind::Call { arguments, .. } => {
                for callee in callees(unit, expr) {
                    for (id, value) in callee.signature.parameters.iter().zip(arguments) {
                        put(Object::Variable(*id), value);
                    }
                }
            }
            ExprKind::Statements(all) => {
                (last_value(all).into_iter()).for_each(|value| put(temporary(expr), value));
            }
            _ => {}
        }
    }
    for expr in body.expressions() {
        if let ExprKind::Assignment(None, target, value) = &expr.kind {
            let (into, at) = (Destination::Lvalue(target), expr.at);
            stores.push(Store { into, value, at });
        }
    }
    stores.retain(|store| may_point(&store.value.ty));
    stores
}

struct Graph<'a> {
    unit: &'a Unit,
    /// What the pointers within each object may point to.
    held: HashMap<Object, HashSet<Object>>,
}

impl Graph<'_> {
    /// What `value` may point to, or the pointers within it.
    fn pointees(&self, value: &Expr) -> HashSet<Object> {
        use ExprKind::*;
        let of_all = |all: Vec<&Expr>| all.into_iter().flat_map(|own| self.pointees(own)).collect();
        match &value.kind {
            _ if !may_point(&value.ty) => HashSet::new(),
            AddressOf(object) => self.objects(object),
            Variable(_)
            | Member(_)
            | Arrow(_)
            | Subscript { .. }
            | Dereference(_)
            | Compound(_) => match value.ty.is_array() {
                true => self.objects(value),
                false => self.contents(value),
            },
            Binary(BinaryOperator::Comma, _, last) | Assignment(None, _, last) => {
                self.pointees(last)
            }
            Statements(_) => self.held_by([temporary(value)]),
            Call { arguments, .. } => self.results(value, of_all(arguments.iter().collect())),
            _ => of_all(value.operands()),
        }
    }

    /// A function can return only what its `given` pointers lead to, whatever other calls give it.
    fn results(&self, call: &Expr, mut given: HashSet<Object>) -> HashSet<Object> {
        let callees = callees(self.unit, call);
        if callees.is_empty() {
            return given;
        }
        let mut open = given.clone();
        while !open.is_empty() {
            open = self.held_by(open);
            open.retain(|&object| given.insert(object));
        }
        &given & &self.held_by(callees.iter().map(|own| Object::Result(own.at)))
    }

    /// What the pointers in a variable, or in a part of anything, may point to.
    fn contents(&self, part: &Expr) -> HashSet<Object> {
        match &part.kind {
            ExprKind::Member(whole) => self.pointees(whole),
            ExprKind::Subscript { base, .. } if matches!(base.kind, ExprKind::Member(_)) => {
                match base.ty.is_array() {
                    true => self.contents(base),
                    false => self.held_by(self.objects(part)),
                }
            }
            _ => self.held_by(self.objects(part)),
        }
    }

    /// What `lvalue` may be, or be a part of.
    fn objects(&self, lvalue: &Expr) -> HashSet<Object> {
        use ExprKind::*;
        match &lvalue.kind {
            Variable(id) => [Object::Variable(*id)].into(),
            Compound(_) => [Object::Literal(lvalue.at)].into(),
            Parenthesized(whole) | Member(whole) => self.objects(whole),
            Generic(all) => all.iter().flat_map(|own| self.objects(own)).collect(),
            Subscript { base, .. } if base.ty.target().is_none() => self.objects(base),
            Subscript { base: pointer, .. } | Arrow(pointer) | Dereference(pointer) => {
                self.pointees(pointer)
            }
            String => HashSet::new(),
            _ => [temporary(lvalue)].into(),
        }
    }

    fn held_by(&self, holders: impl IntoIterator<Item = Object>) -> HashSet<Object> {
        let each = holders.into_iter().filter_map(|own| self.held.get(&own));
        each.flatten().copied().collect()
    }
}

/// How long a private object lives.
#[derive(Clone, Copy)]
struct Lifetime {
    /// The index of its function.
    function: usize,
    /// The token at which it ends.
    end: usize,
}

struct Lifetimes<'a> {
    unit: &'a Unit,
    functions: &'a [&'a Function],
    known: HashMap<Object, Option<Lifetime>>,
    /// The names of all that each function calls.
    reached: Vec<BTreeSet<&'a str>>,
}

impl Lifetimes<'_> {
    fn outlives(&mut self, holder: Object, target: Object) -> bool {
        match (self.of(holder), self.of(target)) {
            (_, None) => false,
            (None, _) => true,
            (Some(holder), Some(target)) if holder.function == target.function => {
                holder.end > target.end
            }
            (Some(holder), Some(target)) => {
                self.reached[holder.function].contains(&*self.functions[target.function].name)
            }
        }
    }

    /// It is `None` for what is not private, and so lives as long as the kernel runs.
    fn of(&mut self, object: Object) -> Option<Lifetime> {
        let (unit, functions) = (self.unit, self.functions);
        *self.known.entry(object).or_insert_with(|| {
            let at = match object {
                Object::Variable(id) if unit.variable(id).space() != AddressSpace::Private => {
                    return None;
                }
                Object::Variable(id) => unit.variable(id).at,
                Object::Literal(at) | Object::Temporary(at) | Object::Result(at) => at,
            };
            let function = functions.iter().position(|own| own.tokens.contains(&at))?;
            let end = match object {
                Object::Result(_) => usize::MAX,
                Object::Temporary(last) => last + 2,
                _ => end_of_scope(functions[function].body.as_ref()?, at),
            };
            Some(Lifetime { function, end })
        })
    }
}

/// The end of the innermost scope around this token. An `if` is one, for its compound literals.
fn end_of_scope(body: &Stmt, at: usize) -> usize {
    use StmtKind::{Block, If, Loop};
    let scopes = body.statements().filter(|own| own.tokens.contains(&at));
    let scopes = scopes.filter(|own| matches!(own.kind, Block(_) | Loop(_) | If { .. }));
    let expressions = body.expressions().filter(|own| own.tokens.contains(&at));
    let blocks = expressions.filter(|own| matches!(own.kind, ExprKind::Statements(_)));
    let ends = (scopes.map(|own| own.tokens.end)).chain(blocks.map(|own| own.tokens.end));
    ends.min().unwrap_or(body.tokens.end)
}
