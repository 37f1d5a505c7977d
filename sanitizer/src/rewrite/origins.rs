//! Traces each pointer to its object.
//!
//! An *origin* is an expression of the runtime's type `kernlit_object`. A pointer variable keeps
//! its origin in a second variable. A pointer that is stored in memory is remembered by its value,
//! and recalled when it is loaded. Images and samplers have origins too, which say what they are.

use super::flow::Holder;
use super::{Rewriter, in_expression};
use crate::runtime::layout::FIRST_VARIABLE_ID;
use clc::tree::{BinaryOperator, Expr, ExprKind, Literal, VariableId};
use clc::types::{AddressSpace, Type, TypeKind};

/// The origin of what points into no object.
pub const NOTHING: &str = "KERNLIT_NOTHING";
/// That of a pointer whose object must be looked up when it is used.
pub const UNKNOWN: &str = "KERNLIT_UNKNOWN_IN(KERNLIT_ANY_SPACE)";

/// Code, and the origin of what it gives.
#[derive(Clone)]
pub struct Traced {
    pub code: String,
    pub origin: String,
    /// Whether `origin` holds only after `code` has run.
    pub is_set_by_code: bool,
}

impl Traced {
    pub fn fixed(code: String, origin: impl Into<String>) -> Self {
        Traced {
            code,
            origin: origin.into(),
            is_set_by_code: false,
        }
    }

    pub fn set_by(code: String, origin: String) -> Self {
        Traced {
            code,
            origin,
            is_set_by_code: true,
        }
    }
}

/// The runtime's name for an address space.
pub fn space_name(space: AddressSpace) -> &'static str {
    match space {
        AddressSpace::Unstated => "KERNLIT_UNSTATED",
        AddressSpace::Private => "KERNLIT_PRIVATE",
        AddressSpace::Global => "KERNLIT_GLOBAL",
        AddressSpace::Local => "KERNLIT_LOCAL",
        AddressSpace::Constant => "KERNLIT_CONSTANT",
    }
}

/// The name of the space that a pointer of this type points into.
pub fn target_space(pointer: &Type) -> &'static str {
    space_name(pointer.target().map(|to| to.space).unwrap_or_default())
}

/// The pointer with this name, in a form that the compiler cannot know to be null.
pub fn veiled(name: &str) -> String {
    format!("KERNLIT_VEILED({name})")
}

impl Rewriter<'_> {
    /// The name of the variable that holds this one's origin.
    pub(super) fn origin_variable(&self, id: VariableId) -> String {
        format!("kernlit_of_{}_{}", self.unit.variable(id).name, id.0)
    }

    /// That name, which the function then declares.
    pub(super) fn declared_origin(&mut self, id: VariableId) -> String {
        let name = self.origin_variable(id);
        self.body.origins.insert(name.clone());
        name
    }

    /// A variable for an origin that is known only when the code runs.
    pub(super) fn new_origin(&mut self) -> String {
        let name = self.new_name("origin");
        self.body.origins.insert(name.clone());
        name
    }

    /// The variable that holds the origin of `expr`, if that is a pointer which is not in memory.
    pub(super) fn companion(&mut self, expr: &Expr) -> Option<String> {
        self.companion_of(expr.variable()?)
    }

    pub(super) fn companion_of(&mut self, id: VariableId) -> Option<String> {
        let variable = self.unit.variable(id);
        let has_one = variable.ty.is_pointer() && variable.is_automatic;
        (has_one && !variable.is_address_taken).then(|| self.declared_origin(id))
    }

    /// The facts of the memory that a kernel's parameter is given.
    pub(super) fn facts_of_argument(&self, id: VariableId) -> String {
        let parameter = self.unit.variable(id);
        let element = match parameter.ty.target().map(|target| &target.kind) {
            Some(TypeKind::Record(record)) if self.unit.records[*record].fields.is_none() => None,
            // The host gives the size of a pixel, where that is needed.
            None if matches!(parameter.ty.kind, TypeKind::Image(_)) => Some("0".into()),
            None | Some(TypeKind::Void) => None,
            Some(_) => Some(format!("sizeof(*{})", parameter.name)),
        };
        let (id, space) = (FIRST_VARIABLE_ID + id.0, target_space(&parameter.ty));
        let element = element.as_deref().unwrap_or("1");
        format!("KERNLIT_ABOUT({id}, {space}, {element})")
    }

    /// A variable's address, its size and its facts, as arguments.
    pub(super) fn extent_of(&self, id: VariableId) -> String {
        let variable = self.unit.variable(id);
        let (name, (_, dimensions)) = (&variable.name, variable.ty.innermost());
        let element = format!("{name}{}", "[0]".repeat(dimensions));
        let (id, space) = (FIRST_VARIABLE_ID + id.0, space_name(variable.space()));
        let address = address_function(variable.space());
        format!(
            "{address}(&{name}), sizeof({name}), \
             KERNLIT_ABOUT({id}, {space}, sizeof({element}))"
        )
    }

    /// The origin of a pointer into this variable.
    pub(super) fn object_of(&mut self, id: VariableId) -> String {
        match self.unit.variable(id).space() {
            AddressSpace::Local => self.origin_variable(id) + "_itself",
            _ if self.flow.holder_of_variable(id) == Holder::Shadowed(id) => format!(
                "kernlit_shadowed(kernlit_object_at({}), \
                 KERNLIT_PRIVATE_NUMBER(KERNLIT_PRIVATE_SHADOW({})), {})",
                self.extent_of(id),
                self.shadow_name(id),
                self.grain_of(id)
            ),
            _ => format!("kernlit_object_at({})", self.extent_of(id)),
        }
    }

    pub(super) fn is_null(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Parenthesized(inner) | ExprKind::Cast(inner) => self.is_null(inner),
            ExprKind::Literal(Literal::Integer(0) | Literal::Character(0)) => true,
            ExprKind::Name => self.tokens[expr.at].is("NULL"),
            _ => false,
        }
    }

    /// `expr` is a pointer, an array or an image, or is converted to a pointer.
    pub(super) fn traced(&mut self, expr: &Expr) -> Traced {
        if let Some(done) = self.body.hoisted.get(&expr.tokens) {
            return done.clone();
        }
        if self.is_null(expr) {
            self.map.uses.null_pointers = true;
            return Traced::fixed(self.plain(expr), NOTHING);
        }
        if let (Some(id), TypeKind::Image(_)) = (expr.variable(), &expr.ty.kind) {
            return Traced::fixed(self.plain(expr), self.declared_origin(id));
        }
        if let Some(origin) = self.companion(expr) {
            return Traced::fixed(veiled(&self.plain(expr)), origin);
        }
        match &expr.kind {
            _ if expr.ty.is_array() => self.located(expr),
            _ if !expr.ty.is_pointer() => {
                self.map.uses.untraced_pointers = true;
                Traced::fixed(self.value(expr), UNKNOWN)
            }
            ExprKind::AddressOf(place) => {
                let inner = self.located(place);
                self.around(expr, place, inner)
            }
            ExprKind::Parenthesized(inner) => self.traced_through(expr, inner),
            ExprKind::Cast(inner) if inner.ty.has_origin() => self.traced_through(expr, inner),
            // The left of a comma may assign the pointer.
            ExprKind::Binary(BinaryOperator::Comma, _, right) => Traced {
                is_set_by_code: true,
                ..self.traced_through(expr, right)
            },
            ExprKind::Binary(_, left, right) => {
                self.traced_through(expr, if left.ty.has_origin() { left } else { right })
            }
            ExprKind::Step(_, target) | ExprKind::Assignment(_, target, _) => {
                match self.companion(target) {
                    Some(origin) => Traced::set_by(self.value(expr), origin),
                    None => self.recalled(expr),
                }
            }
            ExprKind::Conditional {
                condition,
                then: Some(then),
                otherwise,
            } => {
                let origin = self.new_origin();
                let parts = vec![
                    (
                        &**condition,
                        self.deciding(expr, condition, &[then, otherwise]),
                    ),
                    (&**then, self.bound(then, &origin)),
                    (&**otherwise, self.bound(otherwise, &origin)),
                ];
                let code = self.with_parts(expr, parts);
                Traced::set_by(self.followed_by(expr, code, |_| String::new()), origin)
            }
            ExprKind::Generic(arms) => {
                let origin = self.new_origin();
                let parts = Vec::from_iter(arms.iter().map(|arm| (arm, self.bound(arm, &origin))));
                Traced::set_by(self.with_parts(expr, parts), origin)
            }
            ExprKind::Call { site, arguments } => self.call(expr, *site, arguments),
            ExprKind::Statements(statements) => {
                let origin = self.new_origin();
                Traced::set_by(self.statement_expression(statements, Some(&origin)), origin)
            }
            _ => self.recalled(expr),
        }
    }

    /// `expr` has the origin of its operand `pointer`.
    pub(super) fn traced_through(&mut self, expr: &Expr, pointer: &Expr) -> Traced {
        let inner = self.traced(pointer);
        self.around(expr, pointer, inner)
    }

    /// `expr` with `inner` for its operand `part`, and with that one's origin.
    fn around(&mut self, expr: &Expr, part: &Expr, inner: Traced) -> Traced {
        let mut parts = Vec::new();
        for other in expr.operands() {
            if other.tokens != part.tokens {
                parts.push((other, self.value(other)));
            }
        }
        parts.push((part, inner.code));
        let code = self.with_parts(expr, parts);
        Traced { code, ..inner }
    }

    /// `place` is an lvalue of which only the address is used, so it gets no check itself.
    pub(super) fn located(&mut self, place: &Expr) -> Traced {
        match &place.kind {
            ExprKind::Variable(id) => {
                self.note_use(*id, place.at);
                Traced::fixed(self.plain(place), self.object_of(*id))
            }
            ExprKind::Parenthesized(whole) | ExprKind::Member(whole) => {
                let inner = self.located(whole);
                self.around(place, whole, inner)
            }
            ExprKind::Subscript { base, .. }
            | ExprKind::Arrow(base)
            | ExprKind::Dereference(base) => self.traced_through(place, base),
            _ => self.literal(place),
        }
    }

    /// A string, a compound literal or a struct that a function returns has no name to refer to.
    fn literal(&mut self, place: &Expr) -> Traced {
        let (code, plain) = (self.value(place), self.plain(place));
        let space = match place.kind {
            ExprKind::String => AddressSpace::Constant,
            ExprKind::Compound(_) => AddressSpace::Private,
            _ => {
                self.map.uses.untraced_pointers = true;
                return Traced::fixed(code, UNKNOWN);
            }
        };
        let (origin, name) = (self.new_origin(), self.new_name("literal"));
        let (start, space) = (address_function(space), space_name(space));
        let facts = format!("KERNLIT_ABOUT(KERNLIT_LITERAL_ID, {space}, 1)");
        let address = in_expression(&format!(
            "__typeof__(&{plain}) {name} = &{code}; \
             {origin} = kernlit_object_at({start}({name}), sizeof(*{name}), {facts}); \
             {name};"
        ));
        Traced::set_by(format!("(*{address})"), origin)
    }

    /// A pointer that comes from memory or from an integer.
    fn recalled(&mut self, expr: &Expr) -> Traced {
        self.map.uses.untraced_pointers = true;
        let (code, origin) = (self.value(expr), self.new_origin());
        let space = target_space(&expr.ty);
        let code = self.followed_by(expr, code, |name| {
            format!("{origin} = kernlit_recall(kernlit, kernlit_address({name}), {space})")
        });
        Traced::set_by(code, origin)
    }

    /// `code`, which stands for `expr`, and then a statement that may use a name for its value.
    pub(super) fn followed_by(
        &mut self,
        expr: &Expr,
        code: String,
        statement: impl FnOnce(&str) -> String,
    ) -> String {
        let (ty, name) = (self.type_of(expr), self.new_name("result"));
        let statement = statement(&name);
        let value = match expr.ty.target() {
            Some(_) => veiled(&name),
            None => name.clone(),
        };
        in_expression(&format!("{ty} {name} = {code}; {statement}; {value};"))
    }

    /// Code for a pointer that also sets `variable` to its origin. A null pointer stays the
    /// constant that it must be, and is in no object whatever the variable holds.
    pub(super) fn bound(&mut self, expr: &Expr, variable: &str) -> String {
        let Traced { code, origin, .. } = self.traced(expr);
        if origin == variable || self.is_null(expr) {
            return code;
        }
        self.followed_by(expr, code, |_| format!("{variable} = {origin}"))
    }

    /// Code for a value that goes into memory, where a pointer would lose its origin.
    pub(super) fn stored(&mut self, expr: &Expr) -> String {
        let is_string = matches!(expr.without_parentheses().kind, ExprKind::String);
        // A string may be the initializer of an array, and then no pointer at all.
        if expr.ty.target().is_none() || is_string || self.is_null(expr) {
            return self.value(expr);
        }
        let Traced { code, origin, .. } = self.traced(expr);
        self.followed_by(expr, code, |name| {
            format!("kernlit_remember(kernlit, kernlit_address({name}), {origin})")
        })
    }

    /// A sampler is a constant, or a name for one, or a parameter.
    pub(super) fn sampler_origin(&mut self, expr: &Expr) -> String {
        self.map.uses.images = true;
        let Some(id) = expr.variable() else {
            return format!("kernlit_sampler(({}))", self.plain(expr));
        };
        let variable = self.unit.variable(id);
        match (&variable.sampler, &variable.ty.kind) {
            (Some(value), _) => self.sampler_origin(value),
            (None, TypeKind::Sampler) => self.declared_origin(id),
            (None, _) => format!("kernlit_sampler({})", variable.name),
        }
    }
}

/// What gives the start of an object in `space` as a number.
fn address_function(space: AddressSpace) -> &'static str {
    match space {
        AddressSpace::Private => "KERNLIT_PRIVATE_ADDRESS",
        _ => "kernlit_address",
    }
}
