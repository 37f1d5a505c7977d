//! Rewrites asynchronous copies, and the waits for them.
//!
//! The group's items make a copy at once, one checked element after another. Its marks say that it
//! is still going on until something waits for its event.

use super::flow::Holder;
use super::guards::{Touch, mode_for_padding, mode_of};
use super::holders::Spot;
use super::meetings::Compared;
use super::{Rewriter, in_expression};
use crate::findings::{Access, Uniform, Usage};
use crate::map::Subject;
use clc::tree::{Expr, ExprKind};
use clc::types::{AddressSpace, Type};
use itertools::Itertools;

impl Rewriter<'_> {
    pub(super) fn async_copy(&mut self, expr: &Expr, arguments: &[Expr]) -> String {
        self.body.notes.checked += 1;
        let prepared = self.prepare(arguments);
        let [to, from, count, stride @ .., given] = &prepared.arguments[..] else {
            unreachable!("the caller has counted the arguments");
        };
        let mut setup = prepared.setup.clone();
        // Only after a barrier do all items know the copy's event, and so tell its marks from old
        // ones.
        if self.watches_barriers() {
            let mut compared = vec![
                Compared(
                    Uniform::Destination,
                    format!("kernlit_address({})", to.code),
                ),
                Compared(Uniform::Source, format!("kernlit_address({})", from.code)),
                Compared(Uniform::Count, count.code.clone()),
            ];
            compared.extend(
                stride
                    .iter()
                    .map(|own| Compared(Uniform::Stride, own.code.clone())),
            );
            setup += &format!("{}; ", self.barrier(expr, "0", &compared));
        }
        let (at, event) = (self.new_name("at"), self.new_name("event"));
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
        let mode = format!(
            "KERNLIT_BY_COPY | KERNLIT_READ{}",
            mode_for_padding(&element)
        );
        let read = Touch::at(&source, &from.origin, &mode);
        let write = Touch::at(&target, &to.origin, "KERNLIT_BY_COPY | KERNLIT_WRITE");
        let [read, write] =
            [(read, Access::Read), (write, Access::Write)].map(|(touch, access)| {
                let value = event.clone();
                Touch { value, ..touch }.check(&self.site_about(expr.at, access, Subject::Copy))
            });
        let [loaded, stored] = [(1, &source), (0, &target)].map(|(side, pointer)| {
            let holder = Holder::Object(arguments[side].ty.pointee().space);
            let origin = &prepared.arguments[side].origin;
            self.spot_of_whole(holder, &format!("(*({pointer}))"), origin, &element)
        });
        let mut taint = self.load_at(expr.at, &loaded);
        // Structs are copied through a cast, and their padding may be unset.
        if let Some(structs) = pointer_to_structs(&arguments[1])
            && taint.is_some()
        {
            let (ty, size) = (structs.ty.pointee(), format!("sizeof(*({source}))"));
            let name = format!("KERNLIT_TYPE(*({}))", self.plain(structs));
            let own = format!("({from_index}) * {size} % sizeof({name}), {size}");
            let fields = self.extents_of_fields(&ty, &name).into_iter();
            let starts = fields.chain(["0, 1".into()]);
            let is_field = starts
                .map(|field| format!("kernlit_overlap({own}, {field})"))
                .join(" || ");
            // An element may hold both a field and padding, so it is unset only if all of it is.
            let shape = format!("{size}, {size}, 1, true");
            let whole = self.load_at(expr.at, &Spot { shape, ..loaded });
            taint = whole.map(|whole| format!("({is_field} ? {whole} : 0)"));
        }
        let store = self
            .store_at(expr.at, &stored, taint.as_deref())
            .unwrap_or_default();
        let is_set = self.use_as_address(expr.at, &Vec::from_iter(arguments));
        let (is_set, site) = (
            is_set.unwrap_or("true".into()),
            self.site(expr.at, Access::None),
        );
        let (count, given) = (&count.code, &given.code);
        in_expression(&format!(
            "{setup}event_t {event} = kernlit_start_copy(kernlit, {given}, {site}); \
             if ({is_set}) for (size_t {at} = kernlit_first_to_copy(); \
             KERNLIT_ACTIVE && KERNLIT_GOES_ON && {at} < (size_t)({count}); \
             {at} += kernlit_copiers()) if ({read} && {write}) {{ *({target}) = *({source}); {store}; }} \
             {event};"
        ))
    }

    pub(super) fn wait(&mut self, expr: &Expr, arguments: &[Expr]) -> String {
        self.body.notes.checked += 1;
        let prepared = self.prepare(arguments);
        let (count, list) = (&prepared.arguments[0].code, &prepared.arguments[1]);
        let at = self.new_name("at");
        let pointer = format!("{} + {at}", list.code);
        let touch = Touch::at(&pointer, &list.origin, mode_of(Access::Read));
        let mut checks = Vec::from_iter(self.use_as_address(expr.at, &Vec::from_iter(arguments)));
        checks.push(touch.check(&self.site(expr.at, Access::Read)));
        let (event, ty) = (format!("(*({pointer}))"), arguments[1].ty.pointee());
        let spot = self.spot_of_whole(Holder::Object(ty.space), &event, &list.origin, &ty);
        if let Some(taint) = self.load_at(expr.at, &spot) {
            checks.push(self.use_of(expr.at, &taint, Usage::Branch));
        }
        let compared = Compared(Uniform::Events, "kernlit->pending".into());
        let (checks, barrier) = (checks.join(" && "), self.barrier(expr, "0", &[compared]));
        in_expression(&format!(
            "{}for (int {at} = 0; KERNLIT_ACTIVE && KERNLIT_GOES_ON && {at} < (int)({count}); {at}++) \
             if ({checks}) kernlit_wait_for(kernlit, {event}); {barrier};",
            prepared.setup
        ))
    }
}

/// `pointer` without its casts, if it then points to structs.
fn pointer_to_structs(pointer: &Expr) -> Option<&Expr> {
    match &pointer.kind {
        ExprKind::Cast(inner) | ExprKind::Parenthesized(inner) => pointer_to_structs(inner),
        _ => Some(pointer).filter(|own| own.ty.target().is_some_and(Type::is_record)),
    }
}
