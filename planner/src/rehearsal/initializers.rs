//! Makes a private object from its initializer.
//!
//! The tree has only the values, so their braces and designators are read from the tokens.

use super::access::Private;
use super::column::Column;
use super::{Flow, Stage, Subject};
use clc::Token;
use clc::tree::Expr;
use clc::types::{Length, Type, TypeKind};

/// An array, a struct or a vector that is being filled.
struct Level<'t> {
    ty: &'t Type,
    start: i64,
    /// The index of the member that the next value goes to.
    next: i64,
    has_braces: bool,
}

/// Where the next value goes.
struct Cursor<'t> {
    subject: &'t Subject<'t>,
    whole: &'t Type,
    /// From the outermost.
    levels: Vec<Level<'t>>,
}

impl<'a> Stage<'a> {
    /// The token at `start` is the name of the variable, or the first of the compound literal.
    pub(super) fn initialized(
        &mut self,
        ty: &'a Type,
        start: usize,
        values: &'a [Expr],
    ) -> Flow<Private> {
        let (subject, mut at) = (self.subject, start);
        let mut cursor = Cursor {
            subject,
            whole: ty,
            levels: Vec::new(),
        };
        let (mut placed, mut end) = (Vec::new(), 0);
        for given in values {
            cursor.pass(&subject.unit.tokens[at..given.tokens.start.max(at)]);
            at = given.tokens.end;
            let value = self.value(given)?;
            if cursor.levels.is_empty() && !ty.is_array() {
                let (layout, columns) = (subject.layouts.of(ty), self.converted(&value, ty));
                self.work += 5 * layout.parts.len() as u64;
                return Ok(Private {
                    layout,
                    columns,
                    owners: self.active.len(),
                });
            }
            let Some((own, offset, lanes)) = cursor.take(&given.ty, value.len()) else {
                continue;
            };
            let (layout, columns) = (subject.layouts.of(own), self.converted(&value, own));
            let parts = layout.parts.iter().zip(columns).take(lanes);
            placed.extend(parts.map(|(part, column)| (offset + part.offset, column)));
            end = end.max(offset + 1);
        }
        let layout = match &ty.kind {
            TypeKind::Array(element, Length::Open) => {
                let size = subject.layouts.size_of(element).max(1);
                let length = Length::Known((end + size - 1) / size);
                subject
                    .layouts
                    .of(&Type::array_of((**element).clone(), length))
            }
            _ => subject.layouts.of(ty),
        };
        self.work += 5 * layout.parts.len() as u64;
        let mut private = Private::zeroed(layout, self.active.len());
        for (offset, column) in placed {
            private.set(offset, &column, Column::clone_from);
        }
        Ok(private)
    }
}

impl<'t> Cursor<'t> {
    /// Follows the `tokens` that stand before a value.
    fn pass(&mut self, mut tokens: &[Token]) {
        let mut is_in_designator = false;
        while let [token, rest @ ..] = tokens {
            tokens = rest;
            let index = match &*token.text {
                "(" | "[" => {
                    let (inner, after) = rest.split_at(closing(rest));
                    tokens = after.get(1..).unwrap_or_default();
                    self.subject.unit.integer_of(inner).map(Designator::Index)
                }
                "." => rest.first().map(|name| Designator::Field(&name.text)),
                "{" => {
                    self.open();
                    None
                }
                "}" => {
                    self.leave_bare_levels();
                    self.leave();
                    None
                }
                "=" => {
                    is_in_designator = false;
                    None
                }
                _ => None,
            };
            if let Some(designator) = index.filter(|_| !self.levels.is_empty()) {
                match std::mem::replace(&mut is_in_designator, true) {
                    true => self.enter(false),
                    false => self.leave_bare_levels(),
                }
                self.designate(designator);
            }
        }
    }

    fn designate(&mut self, designator: Designator) {
        let Some(level) = self.levels.last_mut() else {
            return;
        };
        level.next = match (designator, &level.ty.kind) {
            (Designator::Index(index), _) => index,
            (Designator::Field(name), &TypeKind::Record(record)) => {
                let mut fields = self.subject.unit.records[record].fields.iter().flatten();
                fields.position(|field| &*field.name == name).unwrap_or(0) as i64
            }
            _ => 0,
        };
    }

    /// The type and the offset of the next member of the innermost level. For a lane, the type is
    /// that of its vector.
    fn member(&self) -> Option<(&'t Type, i64)> {
        let (
            layouts,
            &Level {
                ty, start, next, ..
            },
        ) = (&self.subject.layouts, self.levels.last()?);
        let index = usize::try_from(next).ok()?;
        let (own, offset) = match &ty.kind {
            TypeKind::Array(_, Length::Known(length)) if next >= *length => return None,
            TypeKind::Array(element, _) => {
                (&**element, next.checked_mul(layouts.size_of(element))?)
            }
            &TypeKind::Record(record) => {
                let field = self.subject.unit.records[record]
                    .fields
                    .as_ref()?
                    .get(index)?;
                (&field.ty, layouts.record(record).fields[index])
            }
            _ => (ty, layouts.of(ty).parts.get(index)?.offset),
        };
        let offset = start.checked_add(offset)?;
        (offset <= u32::MAX.into()).then_some((own, offset))
    }

    fn open(&mut self) {
        if self.levels.is_empty() {
            return self.levels.push(Level {
                ty: self.whole,
                start: 0,
                next: 0,
                has_braces: true,
            });
        }
        self.leave_full_levels();
        self.enter(true);
    }

    /// What has no place is given a level that takes nothing.
    fn enter(&mut self, has_braces: bool) {
        self.levels.push(match self.member() {
            Some((ty, start)) => Level {
                ty,
                start,
                next: 0,
                has_braces,
            },
            None => Level {
                ty: self.whole,
                start: 0,
                next: FULL,
                has_braces,
            },
        });
    }

    fn leave(&mut self) {
        self.levels.pop();
        self.step(1);
    }

    fn step(&mut self, members: usize) {
        if let Some(level) = self.levels.last_mut() {
            level.next = match level.ty.kind {
                TypeKind::Record(record) if self.subject.unit.records[record].is_union => FULL,
                _ => level.next.saturating_add(members as i64),
            };
        }
    }

    fn is_bare(&self) -> bool {
        self.levels.last().is_some_and(|level| !level.has_braces)
    }

    fn leave_bare_levels(&mut self) {
        while self.is_bare() {
            self.leave();
        }
    }

    fn leave_full_levels(&mut self) {
        while self.is_bare() && self.member().is_none() {
            self.leave();
        }
    }

    /// Gives the type and the offset of the place for a value of the `given` type with so many
    /// `scalars`, and how many of that type's scalars it sets.
    fn take(&mut self, given: &Type, scalars: usize) -> Option<(&'t Type, i64, usize)> {
        loop {
            self.leave_full_levels();
            let ((own, offset), level) = (self.member()?, self.levels.last()?);
            if !level.ty.is_array() && !level.ty.is_record() {
                self.step(scalars);
                return Some((own, offset, scalars));
            }
            let is_whole = match (&own.kind, &given.kind) {
                (TypeKind::Record(own), TypeKind::Record(given)) => own == given,
                (TypeKind::Array(element, _), TypeKind::Array(..)) => element.scalar().is_some(),
                _ => !own.is_array() && !own.is_record(),
            };
            if is_whole {
                self.step(1);
                return Some((own, offset, usize::MAX));
            }
            self.enter(false);
        }
    }
}

/// The `next` of a level that takes no more.
const FULL: i64 = i64::MAX;

enum Designator<'n> {
    Index(i64),
    Field(&'n str),
}

/// The index of the bracket that closes one which stands before the `tokens`.
fn closing(tokens: &[Token]) -> usize {
    let mut depth = 1;
    let closes = |token: &Token| {
        depth +=
            i32::from(token.is("(") || token.is("[")) - i32::from(token.is(")") || token.is("]"));
        depth == 0
    };
    tokens.iter().position(closes).unwrap_or(tokens.len())
}
