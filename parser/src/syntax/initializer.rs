//! Reads one element whose fields are named, as in `{ .gain = 2, .name = "abc" }`.
//!
//! As in C, what is left out is zero. Unlike in C, a component may be set only once, since the
//! value that was lost would have been meant to be checked.

use super::cursor::{Cursor, Parsed, identifier};
use super::expr;
use super::quoted::quoted;
use super::values::{Item, ItemValue, ListReader};
use crate::diagnostics::{Diagnostic, Span};
use crate::model::{Member, Step, Type};

/// Whether a brace and a field's name are next. `{ .5 }` holds a number.
pub(super) fn is_next(cursor: &Cursor) -> bool {
    let mut ahead = *cursor;
    ahead.symbol("{") && is_field_next(&ahead)
}

fn is_field_next(cursor: &Cursor) -> bool {
    let after_dot = cursor.rest().strip_prefix('.');
    after_dot.is_some_and(|rest| identifier(rest).is_ok())
}

/// One item for each of the element's components. The list has `count` values so far.
pub(super) fn read(list: &mut ListReader, cursor: &mut Cursor, count: usize) -> Parsed<Vec<Item>> {
    let (ty, brace) = (list.kind.ty, cursor.span_of(&cursor.rest()[..1]));
    if !count.is_multiple_of(ty.component_count()) {
        let message =
            format!("fields are named from the start of a {ty}, but one is under way here");
        return Err(Diagnostic::new(brace, message).help("name all of its fields, or none"));
    }
    if !list.data.can_afford(ty.component_count().div_ceil(8)) {
        let message = "the file's initializers stand for too many values";
        return Err(Diagnostic::new(brace, message).help("use `repeat` or a data file"));
    }
    let mut initializer = Initializer {
        list,
        items: vec![None; ty.component_count()],
    };
    initializer.value(cursor, &Member::whole(ty))?;
    let zero = || implied(0, brace);
    let items = initializer.items.into_iter();
    Ok(items.map(|item| item.unwrap_or_else(zero)).collect())
}

/// A value that has no text of its own.
fn implied(bits: u64, near: Span) -> Item {
    let unrounded = Default::default();
    Item {
        value: ItemValue::Literal { bits, unrounded },
        span: Span {
            end: near.start,
            ..near
        },
    }
}

struct Initializer<'r, 'a, 'd> {
    list: &'r mut ListReader<'a, 'd>,
    /// What has been set of each component.
    items: Vec<Option<Item>>,
}

impl Initializer<'_, '_, '_> {
    /// Each call of this goes one level further into the type, which bounds the recursion.
    fn value(&mut self, cursor: &mut Cursor, member: &Member) -> Parsed<()> {
        let start = *cursor;
        if member.item_count() > 0 && cursor.symbol("{") {
            return self.within_braces(cursor, member);
        }
        if cursor.rest().starts_with('"') {
            return self.string(cursor, member);
        }
        let scalar = member.ty.component(0).scalar;
        let is_struct = matches!(member.ty, Type::Struct(_));
        if is_struct && !cursor.rest().starts_with('_') {
            return Err(start.expected(&format!("`{{`, to start a {member}")));
        }
        let item = self.list.item(cursor, scalar)?;
        if member.item_count() == 0 {
            return self.set(member.first, item, cursor.span_since(&start));
        }
        // OpenCL C gives one value to each component of a vector. For an array, only `_` does so.
        if !member.array_shape.is_empty() && !matches!(item.value, ItemValue::Wildcard) {
            return Err(start.expected(&format!("`{{`, to start a {member}")));
        }
        let span = item.span;
        let each = Item {
            span: implied(0, span).span,
            ..item
        };
        for index in member.first..member.first + member.component_count() {
            self.set(index, each.clone(), span)?;
        }
        Ok(())
    }

    /// Reads all that follows a `{`, up to its `}`.
    fn within_braces(&mut self, cursor: &mut Cursor, member: &Member) -> Parsed<()> {
        // The item that a value without a name goes to. After a name, every value needs one.
        let mut next = Some(0);
        while !cursor.symbol("}") {
            if cursor.is_done() {
                return Err(cursor.expected("`}`"));
            }
            let inner = if is_field_next(cursor) || cursor.rest().starts_with('[') {
                next = None;
                let inner = designated(cursor, member)?;
                cursor.expect("=")?;
                inner
            } else {
                let Some(index) = next else {
                    let help = "put the values of an array or a vector in braces";
                    return Err(cursor.expected("`.NAME =` or `}`").help(help));
                };
                if index == member.item_count() {
                    return Err(cursor.expected(&format!("`}}`, since the {member} is full")));
                }
                next = Some(index + 1);
                member.item(index)
            };
            self.value(cursor, &inner)?;
            cursor.symbol(",");
        }
        Ok(())
    }

    fn string(&mut self, cursor: &mut Cursor, member: &Member) -> Parsed<()> {
        let start = *cursor;
        let Some(bytes) = cursor.read(quoted) else {
            return Err(start.expected("quoted text with C's escapes"));
        };
        let span = cursor.span_since(&start);
        let message = match member.array_shape[..] {
            [room] if member.ty.size() == 1 && bytes.len() <= room => {
                for (index, byte) in (member.first..).zip(bytes) {
                    self.set(index, implied(byte.into(), span), span)?;
                }
                return Ok(());
            }
            [_] if member.ty.size() == 1 => {
                format!(
                    "this text has {} bytes, which {member} cannot hold",
                    bytes.len()
                )
            }
            _ => format!("text is for an array of char or uchar, and this is {member}"),
        };
        Err(Diagnostic::new(span, message))
    }

    fn set(&mut self, index: usize, item: Item, span: Span) -> Parsed<()> {
        if self.items[index].replace(item).is_none() {
            return Ok(());
        }
        let name = self.list.kind.ty.component_name(index);
        Err(Diagnostic::new(span, format!("`{name}` is set twice")))
    }
}

/// Reads a way into `outer`, such as `.corners[2].x`.
fn designated(cursor: &mut Cursor, outer: &Member) -> Parsed<Member> {
    let mut member = outer.clone();
    for step in expr::steps(cursor, 0)? {
        member = match step {
            Step::Field(name) => member.field(&name)?,
            Step::Subscript(index) => match index.as_integer().map(usize::try_from) {
                Some(Ok(at)) if member.has_subscripts() && at < member.item_count() => {
                    member.item(at)
                }
                _ => {
                    let message = format!("this is no plain number that is an index of {member}");
                    return Err(Diagnostic::new(index.span, message));
                }
            },
        };
    }
    Ok(member)
}
