//! Rewrites asynchronous copies, and the waits for them.
//!
//! The group's items make a copy at once, one checked element after another. Its marks say that it
//! is still going on until the next wait.

use super::access::{Touch, mode_for_padding};
use super::{Rewriter, in_expression};
use crate::findings::Access;
use clc::tree::{Expr, ExprKind};
use clc::types::{AddressSpace, Type};

impl Rewriter<'_> {
    pub(super) fn async_copy(&mut self, expr: &Expr, arguments: &[Expr]) -> String {
        self.body.notes.checked += 1;
        self.map.uses.async_copies = true;
        let prepared = self.prepare(arguments);
        let [to, from, count, stride @ .., event] = &prepared.arguments[..] else {
            unreachable!("the caller has counted the arguments");
        };
        let (at, result) = (self.new_name("at"), self.new_name("event"));
        // The stride is that of the side in global memory.
        let strided = match stride.first() {
            Some(stride) => format!("{at} * ({})", stride.code),
            None => at.clone(),
        };
        let element = arguments[0].ty.pointee();
        let (to_index, from_index) = match element.space {
            AddressSpace::Local => (&at, &strided),
            _ => (&strided, &at),
        };
        let target = format!("{} + {to_index}", to.code);
        let source = format!("{} + {from_index}", from.code);
        // Structs are copied through a cast, and a mode without a read lets their padding be unset.
        let mode = match points_to_structs(&arguments[1]) {
            true => "KERNLIT_BY_COPY".into(),
            false => format!(
                "KERNLIT_BY_COPY | KERNLIT_READ{}",
                mode_for_padding(&element)
            ),
        };
        let read = Touch::at(&source, &from.origin, &mode);
        let write = Touch::at(&target, &to.origin, "KERNLIT_BY_COPY | KERNLIT_WRITE");
        let read = read.check(self.site(expr.at, Access::Read));
        let write = write.check(self.site(expr.at, Access::Write));
        let (setup, count, event) = (&prepared.setup, &count.code, &event.code);
        in_expression(&format!(
            "{setup}for (size_t {at} = kernlit_first_to_copy(); \
             KERNLIT_ACTIVE && KERNLIT_GOES_ON && {at} < (size_t)({count}); \
             {at} += kernlit_copiers()) if ({read} && {write}) *({target}) = *({source}); \
             event_t {result} = {event}; {result};"
        ))
    }

    pub(super) fn wait(&mut self, expr: &Expr, arguments: &[Expr]) -> String {
        self.body.notes.checked += 1;
        let effect = |argument| format!("(void)({}), ", self.value(argument));
        let effects: String = arguments.iter().map(effect).collect();
        let site = self.site(expr.at, Access::None);
        format!("({effects}kernlit_wait(kernlit, {site}))")
    }
}

/// Whether `pointer` does so, or did before a cast.
fn points_to_structs(pointer: &Expr) -> bool {
    match &pointer.kind {
        ExprKind::Cast(inner) | ExprKind::Parenthesized(inner) => points_to_structs(inner),
        _ => pointer.ty.target().is_some_and(Type::is_record),
    }
}
