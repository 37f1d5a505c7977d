//! Works out the value of an expression, or the place that it names.

use super::access::{Location, Object, Private};
use super::column::{Column, Value, lane};
use super::memory::{moved, object_of, offset_of, start_of};
use super::{FaultKind, Flow, Stage, goal, math};
use crate::knobs::{GRID_KNOBS, Knobs};
use crate::layout::Layout;
use clc::Scalar;
use clc::tree::BinaryOperator::{self, *};
use clc::tree::{Expr, ExprKind, Literal, StepOperator, StmtKind, UnaryOperator};
use clc::types::{Length, Plain, Type, TypeKind, swizzle};
use num_integer::lcm;
use std::mem::replace;

/// A term counts in a sum of floats only if the other is at most so many times as large.
const DROWNING: f64 = 300.0;

impl<'a> Stage<'a> {
    pub(super) fn scalar(&mut self, expr: &'a Expr) -> Flow<Column> {
        Ok(self.value(expr)?.swap_remove(0))
    }

    /// It has at least one column.
    pub(super) fn value(&mut self, expr: &'a Expr) -> Flow<Value> {
        self.visit()?;
        let mut value = self.value_of_kind(expr)?;
        if value.is_empty() {
            value.push(Column::same(Scalar::Int, 0));
        }
        Ok(value)
    }

    fn value_of_kind(&mut self, expr: &'a Expr) -> Flow<Value> {
        let (unit, at) = (self.subject.unit, expr.at);
        let integer = |value| {
            vec![Column::same(
                expr.ty.scalar().unwrap_or(Scalar::Long),
                value,
            )]
        };
        Ok(match &expr.kind {
            ExprKind::Literal(Literal::Integer(value)) => integer(*value as i64),
            ExprKind::Literal(Literal::Character(value)) => integer(*value),
            ExprKind::Literal(Literal::Float) => {
                let scalar = expr.ty.scalar().unwrap_or(Scalar::Float);
                vec![Column::float(scalar, math::float_literal(self.text(at)))]
            }
            ExprKind::Name => match unit.enumerators.get(self.text(at)) {
                Some(value) => integer(*value),
                None => {
                    let constant = math::driver_constant(self.text(at));
                    self.notes.uses.names_infinity |= constant.number(0) >= f32::MAX.into();
                    vec![constant]
                }
            },
            ExprKind::SizeOf => {
                integer(unit.measured.get(&at).map_or(0, |ty| match self.text(at) {
                    "sizeof" => self.subject.layouts.size_of(ty),
                    "vec_step" => ty.lanes().unwrap_or(1).next_power_of_two().into(),
                    _ => self.subject.layouts.of(ty).align,
                }))
            }
            ExprKind::Literal(Literal::Other) | ExprKind::TypeName | ExprKind::String => integer(0),
            ExprKind::Parenthesized(inner) => self.value(inner)?,
            ExprKind::Generic(arms) => match arms.first() {
                Some(arm) => self.value(arm)?,
                None => integer(0),
            },
            ExprKind::Variable(_)
            | ExprKind::Subscript { .. }
            | ExprKind::Member(_)
            | ExprKind::Arrow(_)
            | ExprKind::Dereference(_)
            | ExprKind::Compound(_) => {
                if let (ExprKind::Variable(id), false) = (&expr.kind, expr.ty.is_array())
                    && let Some(Object::Private(private)) = self.objects.get(&id.0)
                {
                    return Ok(private.columns.clone());
                }
                let place = self.place(expr, true)?;
                match expr.ty.is_array() {
                    true => vec![place.address],
                    false => self.load(&place),
                }
            }
            ExprKind::AddressOf(operand) => vec![self.place(operand, false)?.address],
            ExprKind::Step(operator, operand) => {
                let place = self.place(operand, true)?;
                let step = if *operator == StepOperator::Increment {
                    1
                } else {
                    -1
                };
                let (old, step) = (self.load(&place), [Column::same(Scalar::Int, step)]);
                let step = step.map(|step| step.with(self.note_update(Knobs::NONE)));
                let new = self.binary(Add, [&old, &step], [&operand.ty, &Type::plain()], at);
                let new = self.assign(&place, &new, &operand.ty);
                if at == expr.tokens.start { new } else { old }
            }
            ExprKind::Unary(operator, operand) => {
                let (value, int) = (self.value(operand)?, Type::plain());
                let (operator, left) = match operator {
                    UnaryOperator::Plus => return Ok(value),
                    UnaryOperator::Minus => (Subtract, 0),
                    UnaryOperator::Not => (Equal, 0),
                    UnaryOperator::Complement => (BitXor, -1),
                };
                self.binary(
                    operator,
                    [&[Column::same(Scalar::Int, left)], &value],
                    [&int, &int],
                    at,
                )
            }
            ExprKind::Cast(operand) => self.cast(operand, &expr.ty)?,
            ExprKind::Binary(Comma, left, right) => {
                self.value(left)?;
                self.value(right)?
            }
            ExprKind::Binary(operator, left, right) => {
                let first = self.value(left)?;
                if matches!(operator, And | Or) && first.len() == 1 {
                    return self.short_circuit(*operator, left, &first[0], right);
                }
                let second = self.value(right)?;
                self.binary(*operator, [&first, &second], [&left.ty, &right.ty], at)
            }
            ExprKind::Assignment(operator, target, given) => {
                let mut value = self.value(given)?;
                let place = self.place(target, true)?;
                let is_target = |part: &Expr| {
                    part.variable()
                        .is_some_and(|id| target.variable() == Some(id))
                };
                if self.is_survey() && (operator.is_some() || given.contains(&is_target)) {
                    let round = self.note_update(value[0].from);
                    value[0].from |= round;
                }
                if let Some(operator) = operator {
                    let old = self.load(&place);
                    value = self.binary(*operator, [&old, &value], [&target.ty, &given.ty], at);
                }
                self.assign(&place, &value, &target.ty)
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => self.conditional(condition, then.as_deref().unwrap_or(condition), otherwise)?,
            ExprKind::Call { site, arguments } => self.call(&unit.calls[*site], arguments)?,
            ExprKind::Statements(all) => {
                let mut last = Value::new();
                for statement in all {
                    match &statement.kind {
                        StmtKind::Expression(expr) => last = self.value(expr)?,
                        _ => self.run(statement)?,
                    }
                }
                last
            }
        })
    }

    /// A value that lies nowhere is given a place. One that `is_accessed` must lie within its array.
    fn place(&mut self, expr: &'a Expr, is_accessed: bool) -> Flow<Location> {
        let (subject, at) = (self.subject, expr.at);
        let (address, ty) = match &expr.kind {
            ExprKind::Parenthesized(inner) => return self.place(inner, is_accessed),
            ExprKind::Variable(id) => {
                if !self.objects.contains_key(&id.0)
                    && let Some(declared) = subject.outer.get(id)
                {
                    self.declare(declared)?;
                }
                (Column::same(Scalar::ULong, start_of(id.0)), &expr.ty)
            }
            ExprKind::Dereference(pointer) => (self.scalar(pointer)?, &expr.ty),
            ExprKind::Subscript { base, index } if base.ty.target().is_none() => {
                let (mut vector, index) = (self.place(base, true)?, self.scalar(index)?);
                vector.layout = subject.layouts.vector(vector.layout.parts[0].scalar, 1);
                vector.address = self.advance(&vector.address, &index, vector.layout.size);
                return Ok(vector);
            }
            ExprKind::Subscript { base, index } => {
                let (start, index) = (self.scalar(base)?, self.scalar(index)?);
                if let TypeKind::Array(_, Length::Known(length @ 2..)) = base.ty.kind
                    && is_accessed
                    && (self.telling_items(&[&index]))
                        .any(|item| !(0..length).contains(&index.at(item)))
                {
                    self.notes.fault(at, FaultKind::Outside, index.from);
                }
                (
                    self.advance(&start, &index, subject.layouts.size_of(&expr.ty)),
                    &expr.ty,
                )
            }
            ExprKind::Member(whole) => {
                let place = self.place(whole, true)?;
                return Ok(self.member(place, &whole.ty, expr));
            }
            ExprKind::Arrow(pointer) => {
                let whole = pointer.ty.pointee();
                let place = Location::new(self.scalar(pointer)?, subject.layouts.of(&whole), at);
                return Ok(self.member(place, &whole, expr));
            }
            ExprKind::Compound(values) => {
                let literal = self.initialized(&expr.ty, expr.tokens.start, values)?;
                return Ok(self.temporary(literal, at));
            }
            _ => {
                let columns = self.value(expr)?;
                let layout = match expr.ty.is_record() {
                    true => subject.layouts.of(&expr.ty),
                    false => subject
                        .layouts
                        .vector(columns[0].scalar, columns.len() as u8),
                };
                let mut private = Private::zeroed(layout, self.active.len());
                private
                    .columns
                    .iter_mut()
                    .zip(columns)
                    .for_each(|(own, given)| *own = given);
                return Ok(self.temporary(private, at));
            }
        };
        Ok(self.place_of(address, ty, at))
    }

    /// An array is never accessed whole, so its scalars need not be listed.
    pub(super) fn place_of(&self, address: Column, ty: &Type, at: usize) -> Location {
        Location::new(address, self.subject.layouts.of(ty.innermost().0), at)
    }

    /// An address has no room to number every token, so those that are far apart share an object.
    fn temporary(&mut self, private: Private, at: usize) -> Location {
        let first = self.subject.unit.variables.len() + self.subject.parameters.len();
        let (object, layout) = (first + at % 1024, private.layout.clone());
        self.objects.insert(object, Object::Private(private));
        Location::new(Column::same(Scalar::ULong, start_of(object)), layout, at)
    }

    fn member(&mut self, whole: Location, ty: &Type, expr: &Expr) -> Location {
        let name = self.text(expr.at + 1);
        if let TypeKind::Record(record) = ty.kind {
            let mut fields = self.subject.unit.records[record].fields.iter().flatten();
            let index = fields.position(|field| &*field.name == name);
            let offset = index.map_or(0, |index| self.subject.layouts.record(record).fields[index]);
            let address = whole
                .address
                .map(Scalar::ULong, |address| moved(address, offset));
            self.spend(&address, 1);
            return self.place_of(address, &expr.ty, expr.at);
        }
        let parts = &whole.layout.parts;
        let lanes = swizzle(name, parts.len()).unwrap_or(vec![0]).into_iter();
        let layout = Layout {
            parts: lanes.map(|lane| parts[lane.min(parts.len() - 1)]).collect(),
            fields: Vec::new(),
            ..*whole.layout
        };
        Location::new(whole.address, layout.into(), whole.at)
    }

    pub(super) fn advance(&mut self, address: &Column, steps: &Column, bytes: i64) -> Column {
        if self.is_survey() {
            self.notes.uses.scales.push((steps.from, bytes.abs()));
        }
        let sum = address.zip(steps, Scalar::ULong, |start, steps| {
            moved(start, steps.wrapping_mul(bytes))
        });
        self.spend(&sum, 1);
        sum
    }

    pub(super) fn assign(&mut self, place: &Location, value: &[Column], ty: &Type) -> Value {
        let value = match is_bool(ty) {
            true => self.converted(value, ty),
            false => self.fitted(value, &place.layout),
        };
        self.store(place, value.clone());
        value
    }

    pub(super) fn convert(&mut self, column: &Column, to: Scalar) -> Column {
        if column.scalar == to {
            return column.clone();
        } else if to.is_float() {
            self.steer(column.from);
        }
        self.spend(column, 1);
        column.converted(to)
    }

    pub(super) fn fitted(&mut self, value: &[Column], layout: &Layout) -> Value {
        let zero = [Column::same(Scalar::Int, 0)];
        let value = if value.is_empty() { &zero } else { value };
        let parts = layout.parts.iter().enumerate();
        parts
            .map(|(at, part)| self.convert(lane(value, at), part.scalar))
            .collect()
    }

    pub(super) fn converted(&mut self, value: &[Column], ty: &Type) -> Value {
        match value {
            [one] if is_bool(ty) => vec![one.truth().converted(Scalar::UChar)],
            _ => self.fitted(value, &self.subject.layouts.of(ty)),
        }
    }

    fn cast(&mut self, operand: &'a Expr, ty: &Type) -> Flow<Value> {
        let value = match &operand.kind {
            ExprKind::Parenthesized(list) if ty.lanes().is_some() => self.listed(list)?,
            _ => self.value(operand)?,
        };
        if let Some(Type {
            kind: TypeKind::Record(record),
            ..
        }) = ty.target()
        {
            self.note_record(&value[0], *record);
        }
        Ok(self.converted(&value, ty))
    }

    /// The components of a vector literal.
    fn listed(&mut self, list: &'a Expr) -> Flow<Value> {
        match &list.kind {
            ExprKind::Binary(Comma, rest, last) => {
                Ok([self.listed(rest)?, self.value(last)?].concat())
            }
            _ => self.value(list),
        }
    }

    fn note_record(&mut self, address: &Column, record: usize) {
        let size = self.subject.layouts.record(record).size;
        let mut addresses = self
            .telling_items(&[address])
            .map(|item| address.at(item))
            .peekable();
        let object = addresses.peek().and_then(|&first| object_of(first));
        if let Some(Object::Shared { memory, .. }) = object.and_then(|at| self.objects.get_mut(&at))
        {
            let usage = &mut memory.usage;
            usage.is_off_record |= *usage.record.get_or_insert(record) != record
                || addresses.any(|address| offset_of(address) % size != 0);
            usage.granule = lcm(usage.granule.max(1), size);
        }
    }

    fn short_circuit(
        &mut self,
        operator: BinaryOperator,
        left: &Expr,
        first: &Column,
        right: &'a Expr,
    ) -> Flow<Value> {
        let (all, mut truth) = (self.active.clone(), first.truth());
        let others = self.split(&truth, left.without_parentheses().at);
        if operator == Or {
            self.active = others;
        }
        if !self.active.is_empty() {
            let second = self.scalar(right)?.truth();
            self.split(&second, right.without_parentheses().at);
            truth = truth.operate(operator, &second);
            self.spend(&truth, 4);
        }
        self.active = all;
        Ok(vec![truth])
    }

    fn conditional(
        &mut self,
        condition: &'a Expr,
        then: &'a Expr,
        otherwise: &'a Expr,
    ) -> Flow<Value> {
        let choice = self.value(condition)?;
        if choice.len() > 1 {
            let given = [self.value(otherwise)?, self.value(then)?, choice];
            return Ok(self.select(&given));
        }
        let (all, mut value) = (self.active.clone(), Value::new());
        let mut others = self.split(&choice[0].truth(), condition.without_parentheses().at);
        for arm in [then, otherwise] {
            if !self.active.is_empty() {
                self.reach(arm.tokens.start);
                let own = self.value(arm)?;
                value = self.overlaid(value, own);
            }
            others = replace(&mut self.active, others);
        }
        self.active = all;
        Ok(value
            .into_iter()
            .map(|column| column.with(choice[0].from))
            .collect())
    }

    /// `new` for the active work-items, and `earlier` for the rest if there is one.
    pub(super) fn overlaid(&mut self, earlier: Value, new: Value) -> Value {
        if earlier.is_empty() {
            return new;
        }
        let overlay = |at| {
            let (old, new) = (lane(&earlier, at), lane(&new, at));
            let scalar = if old.scalar == new.scalar {
                old.scalar
            } else {
                old.scalar.common(new.scalar)
            };
            let mut column = old.converted(scalar);
            column.blend(&new.converted(scalar), &self.active, self.count);
            self.spend(&column, 2);
            column
        };
        (0..earlier.len().max(new.len())).map(overlay).collect()
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        [left, right]: [&[Column]; 2],
        types: [&Type; 2],
        at: usize,
    ) -> Value {
        let size_of = |ty: &Type| Some(self.subject.layouts.size_of(ty.target()?));
        let (a, b) = (&left[0], &right[0]);
        match (operator, size_of(types[0]), size_of(types[1])) {
            (Add, None, Some(_)) => {
                return self.binary(Add, [right, left], [types[1], types[0]], at);
            }
            (Add | Subtract, Some(size), None) => {
                self.aim(at, goal::COUNTS, [b, b], |item| {
                    goal::COUNTS * u8::from(b.at(item) != 0)
                });
                if operator == Subtract {
                    self.steer(b.from);
                }
                return vec![self.advance(a, b, if operator == Add { size } else { -size })];
            }
            (Subtract, Some(size), Some(_)) => {
                return vec![a.zip(b, Scalar::Long, |a, b| a.wrapping_sub(b) / size.max(1))];
            }
            // Where a pointer lies within its buffer does not make it null.
            (Equal | NotEqual, Some(_), _) => {
                let from = Knobs::NONE;
                return vec![Column {
                    from,
                    ..a.operate(operator, b)
                }];
            }
            _ => {}
        }
        let lanes = left.len().max(right.len());
        let scalar = match operator {
            _ if left.len() > 1 => a.scalar,
            _ if right.len() > 1 => b.scalar,
            ShiftLeft | ShiftRight => a.scalar.common(Scalar::Int),
            _ => a.scalar.common(b.scalar),
        };
        let one = |index| {
            let [a, b] = [left, right].map(|side| self.convert(lane(side, index), scalar));
            let result = self.operate(operator, &a, &b, at);
            match lanes > 1 && operator.gives_truth() {
                true => result.map(signed_like(scalar), |truth| -truth),
                false => result,
            }
        };
        (0..lanes).map(one).collect()
    }

    /// One operation on operands of one type, with its goals.
    pub(super) fn operate(
        &mut self,
        operator: BinaryOperator,
        a: &Column,
        b: &Column,
        at: usize,
    ) -> Column {
        let (result, is_float) = (
            self.rounded_off(a.operate(operator, b)),
            a.scalar.is_float(),
        );
        self.note_overflow(operator, a, b);
        let is_division = matches!(operator, Divide | Remainder);
        self.spend(&result, if is_division { 4 } else { 1 });
        // This asks whether an address or a stride is aligned, which it then had better be.
        let is_low_mask = b.from == Knobs::NONE && matches!(b.at(0), 3 | 7 | 15);
        if operator == BitAnd && a.scalar == Scalar::ULong && is_low_mask {
            if self.is_survey() {
                self.notes.uses.blocks.push((a.from, b.at(0) + 1));
            }
            let from = a.from & Knobs::GRID;
            return Column { from, ..result };
        }
        if self.is_survey() {
            self.note_uses(operator, a, b);
        }
        if a.scalar == Scalar::Half && !operator.gives_truth() {
            self.notes.uses.is_coarse = true;
        }
        if is_division && !is_float {
            self.notes.uses.decisive |= b.from;
            if self.telling_items(&[b]).any(|item| b.at(item) == 0) {
                self.notes.fault(at, FaultKind::DivisionByZero, b.from);
            }
        }
        if result.from == Knobs::NONE {
            return result;
        } else if operator.gives_truth() {
            self.aim_at_both_sides(at, a, b, &result);
            return result;
        }
        let counts =
            |column: &Column, item| column.from == Knobs::NONE || column.number(item) != 0.0;
        let tells =
            |column: &Column, item| column.from == Knobs::NONE || column.number(item) != 1.0;
        self.aim(at, goal::COUNTS | goal::TELLS, [a, b], |item| {
            let [x, y, z] = [a, b, &result].map(|column| column.number(item).abs());
            let is_lost = match operator {
                Add | Subtract => is_float && x.min(y) > 0.0 && x.max(y) > DROWNING * x.min(y),
                Remainder => x < y,
                _ => z == 0.0,
            };
            match z.is_finite() && counts(a, item) && counts(b, item) && !is_lost {
                true if z != 0.0 && x != y && tells(a, item) && tells(b, item) => {
                    goal::COUNTS | goal::TELLS
                }
                true => goal::COUNTS,
                false => 0,
            }
        });
        result
    }

    /// Half of a type's range is too near its end, since a device draws other random values.
    fn note_overflow(&mut self, operator: BinaryOperator, a: &Column, b: &Column) {
        let exact: fn(f64, f64) -> f64 = match operator {
            Add => |x, y| x + y,
            Subtract => |x, y| x - y,
            Multiply => |x, y| x * y,
            _ => return,
        };
        let from = a.from | b.from;
        if matches!(a.scalar, Scalar::Int | Scalar::Long)
            && from.meets(self.subject.data)
            && !from.meets(Knobs::SPREAD)
            && !self.notes.may_overflow
        {
            let most = *a.scalar.range().end() as f64 / 2.0;
            let is_near = |item| exact(a.number(item), b.number(item)).abs() > most;
            self.notes.may_overflow = self.telling_items(&[a, b]).any(is_near);
        }
    }

    /// A bound on an id should fall beyond the first group, or the later ones have nothing to do.
    fn aim_at_both_sides(&mut self, at: usize, a: &Column, b: &Column, truth: &Column) {
        let equal = if a.scalar.is_float() { 0 } else { goal::EQUAL };
        let (wanted, grid) = (goal::TRUE | goal::FALSE | equal, &self.setup.candidate.0);
        let is_later = |item: u32| {
            let counts = (3..GRID_KNOBS).filter(|&count| truth.from.has(count) && grid[count] > 1);
            let mut places =
                counts.map(|at| i64::from(item) / grid[..at].iter().product::<i64>() % grid[at]);
            truth.is_same() || places.all(|place| place > 0)
        };
        self.aim(at, wanted, [a, b], |item| {
            let side = if truth.at(item) != 0 {
                goal::TRUE
            } else {
                goal::FALSE
            };
            side | if a.at(item) == b.at(item) && is_later(item) {
                goal::EQUAL
            } else {
                0
            }
        });
        let items = self.telling_items(&[a, b]);
        let spot = self.notes.spot(at, wanted, Knobs::NONE);
        if spot.met & wanted != wanted {
            for item in items {
                let (x, y) = (a.number(item), b.number(item));
                if spot
                    .closest
                    .is_none_or(|(p, q)| (x - y).abs() < (p - q).abs())
                    && is_later(item)
                {
                    spot.closest = Some((x, y));
                }
                self.work += 2;
            }
        }
    }

    /// Notes that a variable is changed by something with these knobs, and gives its new mark.
    fn note_update(&mut self, by: Knobs) -> Knobs {
        if !(self.is_survey() && self.is_in_loop) {
            return Knobs::NONE;
        }
        self.notes.uses.repeated |= by;
        Knobs::ROUND
    }

    fn note_uses(&mut self, operator: BinaryOperator, a: &Column, b: &Column) {
        let uses = &mut self.notes.uses;
        uses.steering |= match operator {
            Add | Multiply => Knobs::NONE,
            Subtract | Divide | ShiftLeft | ShiftRight => b.from,
            _ => a.from | b.from,
        };
        if matches!(
            operator,
            Subtract | Divide | Remainder | ShiftLeft | ShiftRight
        ) {
            uses.reducing |= b.from;
        }
        if operator == Subtract && b.from.is_single() {
            uses.subtracted |= b.from;
        }
        for (own, other) in [(a, b), (b, a)] {
            if operator.gives_truth() && own.from.is_single() {
                uses.compared |= own.from;
            }
            if operator == Multiply && other.from != Knobs::NONE {
                uses.repeated |= own.from;
            }
            if operator.gives_truth() && other.from == Knobs::NONE {
                uses.landmarks.push((own.from, other.number(0)));
            }
        }
        match operator {
            _ if b.from != Knobs::NONE || a.scalar.is_float() => {}
            Divide => uses.blocks.push((a.from, b.at(0))),
            ShiftRight => uses.blocks.push((a.from, 1 << b.at(0).clamp(0, 32))),
            _ => {}
        }
    }
}

fn is_bool(ty: &Type) -> bool {
    let is_stored_as_byte =
        |plain: &Plain| plain.is_lookalike && plain.scalar == Some(Scalar::UChar);
    matches!(&ty.kind, TypeKind::Plain(plain) if is_stored_as_byte(plain))
}

/// The type that a comparison of vectors gives.
pub fn signed_like(scalar: Scalar) -> Scalar {
    [Scalar::Char, Scalar::Short, Scalar::Int, Scalar::Long][scalar.size().ilog2() as usize]
}
