//! Lists the expressions of a program, each with what its place asks of any that replaces it.

use crate::edit::{Cut, Filling};
use crate::numbers::NumberType;
use clc::Scalar;
use clc::tree::{BinaryOperator, Expr, ExprKind, Function, Stmt, StmtKind, Unit, VariableId};

/// How tightly an expression binds. The binary operators lie between these.
pub mod binding {
    pub const COMMA: u8 = 0;
    pub const ASSIGNMENT: u8 = 1;
    pub const CONDITIONAL: u8 = 2;
    pub const UNARY: u8 = 13;
    pub const POSTFIX: u8 = 14;
}

/// What a place takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    /// Nothing else, since it is written or its address is taken.
    Place,
    /// Nothing else, since only its effect counts.
    Effect,
    /// The same type, as an overloaded function or a vector needs.
    SameType,
    /// Any integer in place of an integer, and any scalar in place of a float.
    SameKind,
    /// Any scalar in place of a scalar.
    Any,
}

pub struct Spot<'a> {
    /// With any parentheses around it.
    pub expr: &'a Expr,
    /// What stands here without parentheses must bind at least so tightly.
    pub binding: u8,
    pub demand: Demand,
    pub function: &'a Function,
    /// The variables in scope, if a result leaves its function here or if this asks for an id.
    pub alternatives: Vec<VariableId>,
}

/// An expression that is to stand somewhere else.
#[derive(Clone)]
pub struct Phrase {
    pub parts: Vec<Filling>,
    pub binding: u8,
    /// `None` unless it is a number.
    pub ty: Option<NumberType>,
}

pub fn binding_of_operator(operator: BinaryOperator) -> u8 {
    match operator {
        BinaryOperator::Comma => binding::COMMA,
        _ => binding::CONDITIONAL + operator.precedence(),
    }
}

pub fn binding_of(expr: &Expr) -> u8 {
    use ExprKind::*;
    match expr.kind {
        Binary(operator, ..) => binding_of_operator(operator),
        Assignment(..) => binding::ASSIGNMENT,
        Conditional { .. } => binding::CONDITIONAL,
        Step(..) | Unary(..) | Cast(_) | Dereference(_) | AddressOf(_) | SizeOf => binding::UNARY,
        _ => binding::POSTFIX,
    }
}

impl Phrase {
    pub fn of(unit: &Unit, expr: &Expr) -> Self {
        let expr = expr.without_parentheses();
        Phrase {
            parts: vec![Filling::Copy(expr.tokens.clone())],
            binding: binding_of(expr),
            ty: NumberType::of(unit, expr),
        }
    }

    /// A name, or a literal with any sign.
    pub fn word(text: &str, ty: Option<NumberType>) -> Self {
        Phrase {
            parts: vec![Filling::text(text)],
            binding: match text.starts_with('-') {
                true => binding::UNARY,
                false => binding::POSTFIX,
            },
            ty,
        }
    }

    /// This digit as a literal that needs no cast to be a `wanted`, if there is such a literal.
    pub fn digit(digit: u8, wanted: NumberType) -> Self {
        let (suffix, scalar) = match wanted.scalar {
            Scalar::Float => (".0f", Scalar::Float),
            Scalar::Double => (".0", Scalar::Double),
            _ => ("", Scalar::Int),
        };
        Phrase::word(
            &format!("{digit}{suffix}"),
            Some(NumberType::single(scalar)),
        )
    }

    /// Its parts, with parentheses unless it binds at least so tightly.
    pub fn bound(mut self, binding: u8) -> Vec<Filling> {
        if self.binding < binding {
            self.parts.insert(0, Filling::text("("));
            self.parts.push(Filling::text(")"));
        }
        self.parts
    }

    /// The same with a cast, unless it has this type.
    pub fn cast(self, ty: Option<NumberType>) -> Self {
        let Some(wanted) = ty.filter(|_| self.ty != ty) else {
            return self;
        };
        let mut parts = self.bound(binding::UNARY);
        parts.insert(0, Filling::text(&format!("({wanted})")));
        let binding = binding::UNARY;
        Phrase { parts, binding, ty }
    }
}

impl Spot<'_> {
    pub fn is_value(&self) -> bool {
        !matches!(self.demand, Demand::Place | Demand::Effect)
    }

    /// Puts `phrase` here as it is.
    pub fn filled_with(&self, phrase: Phrase) -> Cut {
        Cut {
            range: self.expr.tokens.clone(),
            parts: phrase.bound(self.binding),
        }
    }

    /// Puts `phrase` here, with a cast if the place needs one. It is `None` if no cast would do.
    pub fn fitted_with(&self, unit: &Unit, phrase: Phrase) -> Option<Cut> {
        let (wanted, given) = match (NumberType::of(unit, self.expr), phrase.ty) {
            (Some(wanted), Some(given)) => (wanted, given),
            (None, None) => return Some(self.filled_with(phrase)),
            _ => return None,
        };
        let fits = match self.demand {
            _ if given.lanes > 1 && given != wanted => return None,
            Demand::Any => true,
            Demand::SameKind => {
                wanted.lanes == 1 && (wanted.scalar.is_float() || !given.scalar.is_float())
            }
            _ => false,
        };
        Some(self.filled_with(if fits {
            phrase
        } else {
            phrase.cast(Some(wanted))
        }))
    }
}

/// Each expression comes before those within it.
pub fn spots(unit: &Unit) -> Vec<Spot<'_>> {
    let mut all = Vec::new();
    for function in &unit.functions {
        let mut walk = Walk {
            unit,
            function,
            visible: function.signature.parameters.clone(),
            spots: &mut all,
        };
        function.body.iter().for_each(|body| walk.statement(body));
    }
    all
}

struct Walk<'a, 'v> {
    unit: &'a Unit,
    function: &'a Function,
    visible: Vec<VariableId>,
    spots: &'v mut Vec<Spot<'a>>,
}

impl<'a> Walk<'a, '_> {
    fn statement(&mut self, statement: &'a Stmt) {
        let outer_count = self.visible.len();
        match &statement.kind {
            StmtKind::Expression(expr) => self.expression(expr, binding::COMMA, Demand::Effect),
            StmtKind::Return(Some(value)) => self.result(value, binding::COMMA),
            StmtKind::Declaration(all) => {
                for declared in all {
                    for value in &declared.values {
                        self.expression(value, binding::ASSIGNMENT, Demand::Any);
                    }
                    self.visible.push(declared.variable);
                }
                return;
            }
            StmtKind::Loop(repeated) => {
                repeated
                    .start
                    .iter()
                    .for_each(|start| self.statement(start));
                if let Some(condition) = &repeated.condition {
                    self.expression(condition, binding::COMMA, Demand::SameKind);
                }
                if let Some(step) = &repeated.step {
                    self.expression(step, binding::COMMA, Demand::Effect);
                }
                self.statement(&repeated.body);
            }
            _ => {
                let (expressions, statements) = statement.parts();
                for expr in expressions {
                    self.expression(expr, binding::COMMA, Demand::SameKind);
                }
                statements
                    .into_iter()
                    .for_each(|inner| self.statement(inner));
            }
        }
        self.visible.truncate(outer_count);
    }

    /// A value that is returned, or stored through a pointer.
    fn result(&mut self, value: &'a Expr, binding: u8) {
        let index = self.spots.len();
        self.expression(value, binding, Demand::Any);
        self.spots[index].alternatives.clone_from(&self.visible);
    }

    fn expression(&mut self, expr: &'a Expr, binding: u8, demand: Demand) {
        use binding::*;
        self.spots.push(Spot {
            expr,
            binding,
            demand,
            function: self.function,
            alternatives: Vec::new(),
        });
        let expr = expr.without_parentheses();
        let is_scalar = NumberType::of(self.unit, expr).is_none_or(|ty| ty.lanes == 1);
        let of_operand = match is_scalar && demand != Demand::SameType {
            true => Demand::SameKind,
            false => Demand::SameType,
        };
        let of_whole = match demand {
            Demand::Place => Demand::Place,
            _ => Demand::SameType,
        };
        match &expr.kind {
            ExprKind::Subscript { base, index } => {
                let of_base = if base.ty.is_pointer() {
                    Demand::SameType
                } else {
                    of_whole
                };
                self.expression(base, POSTFIX, of_base);
                self.expression(index, COMMA, Demand::SameKind);
            }
            ExprKind::Member(whole) => self.expression(whole, POSTFIX, of_whole),
            ExprKind::Arrow(pointer) => self.expression(pointer, POSTFIX, Demand::SameType),
            ExprKind::Dereference(pointer) => self.expression(pointer, UNARY, Demand::SameType),
            ExprKind::AddressOf(place) => self.expression(place, UNARY, Demand::Place),
            ExprKind::Step(_, place) => self.expression(place, POSTFIX, Demand::Place),
            ExprKind::Unary(_, operand) => self.expression(operand, UNARY, of_operand),
            ExprKind::Cast(operand) => match expr.vector_items().filter(|all| all.len() > 1) {
                Some(items) => self.each(items, Demand::SameKind),
                None => self.expression(operand, UNARY, Demand::Any),
            },
            ExprKind::Binary(BinaryOperator::Comma, left, right) => {
                self.expression(left, COMMA, Demand::Effect);
                self.expression(right, ASSIGNMENT, demand);
            }
            ExprKind::Binary(operator, left, right) => {
                self.expression(left, binding_of_operator(*operator), of_operand);
                self.expression(right, binding_of_operator(*operator) + 1, of_operand);
            }
            ExprKind::Assignment(operator, target, value) => {
                self.expression(target, UNARY, Demand::Place);
                match operator {
                    _ if target.ty.space.is_shared() && operator.is_none() => {
                        self.result(value, ASSIGNMENT);
                    }
                    None => self.expression(value, ASSIGNMENT, Demand::Any),
                    Some(_) => self.expression(value, ASSIGNMENT, of_operand),
                }
            }
            ExprKind::Conditional { .. } => {
                for operand in expr.operands() {
                    self.expression(operand, CONDITIONAL + 1, of_operand);
                }
            }
            ExprKind::Call { site, arguments } => {
                let name = &self.unit.calls[*site].name;
                if let Some(own) = self.spots.last_mut().filter(|_| name.ends_with("_id")) {
                    own.alternatives.clone_from(&self.visible);
                }
                let mut functions = self.unit.functions.iter();
                let converts = name.starts_with("get_")
                    || functions.any(|own| own.name == *name && !own.is_overloadable);
                self.each(
                    arguments,
                    if converts {
                        Demand::Any
                    } else {
                        Demand::SameType
                    },
                );
            }
            ExprKind::Compound(values) => self.each(values, Demand::Any),
            _ => {}
        }
    }

    fn each(&mut self, list: impl IntoIterator<Item = &'a Expr>, demand: Demand) {
        for item in list {
            self.expression(item, binding::ASSIGNMENT, demand);
        }
    }
}
