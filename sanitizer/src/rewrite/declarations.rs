//! Rewrites declarations, and gives their variables objects, taints and shadows.
//!
//! A variable that may be used unset starts as zeros. A compiler could otherwise take any path on
//! which it is read for one that never runs, and drop the check with it.

use super::Rewriter;
use super::conversions::Destination;
use super::flow::{Holder, has_initializer, has_specifier};
use super::taints::SET;
use crate::findings::Access;
use crate::map::Subject;
use crate::runtime::layout::FIRST_VARIABLE_ID;
use clc::Splice;
use clc::tree::{Declared, Expr, Stmt, VariableId};
use clc::types::{AddressSpace, Type, TypeKind};

/// The part of a variable that one value of its initializer goes into.
struct Slot {
    lvalue: String,
    ty: Type,
}

impl Rewriter<'_> {
    /// Idle items pass one that `is_guarded` too, and get zeros for its values.
    pub(super) fn declaration(
        &mut self,
        statement: &Stmt,
        all: &[Declared],
        is_guarded: bool,
    ) -> String {
        let mut splices = Vec::new();
        // The code that gives local variables their objects, and has not been written yet.
        let mut placings = Vec::new();
        let is_inferred = has_specifier(self.unit, statement, "__auto_type");
        for declared in all {
            let (id, variable) = (declared.variable, self.unit.variable(declared.variable));
            if variable.space() == AddressSpace::Local {
                placings.push(self.placing(id));
            }
            // The compiler must still know the value of a constant.
            if !variable.is_automatic || variable.is_constant {
                continue;
            }
            let slots = self.slots(declared);
            for (index, value) in declared.values.iter().enumerate() {
                let ahead = is_guarded.then(|| self.hoist(value));
                let mut code = match self.companion_of(id) {
                    Some(origin) => self.bound(value, &origin),
                    None => self.stored(value),
                };
                let slot = slots.get(index);
                let destination = match slot {
                    Some(slot) => Destination::named(&slot.ty, &slot.lvalue),
                    None => Destination::of(variable.ty.innermost().0),
                };
                if !is_inferred {
                    code = self.converted(destination, value, code);
                }
                code = self.with_first_taint(declared, value, slot.is_some(), code);
                if let Some(ahead) = ahead {
                    code = self.guarded(value, ahead, code);
                }
                if !placings.is_empty() && code != self.plain(value) && !self.is_null(value) {
                    code = format!("({}, {code})", std::mem::take(&mut placings).join(", "));
                }
                let tokens = value.tokens.clone();
                splices.push(Splice { tokens, code });
            }
            let (end, more) = (declared.end, self.after_declarator(declared, &slots));
            splices.push(Splice {
                tokens: end..end + 1,
                code: format!("{more}{}", self.tokens[end].text),
            });
        }
        let text = self.printer.spliced(statement.tokens.clone(), splices);
        let placings = String::from_iter(placings.iter().map(|placing| format!("{placing};\n")));
        format!("{text}\n{placings}")
    }

    fn placing(&mut self, id: VariableId) -> String {
        let variable = self.unit.variable(id);
        let scalar = self.unit.smallest_scalar(&variable.ty);
        self.body.notes.local_scalars.push(scalar);
        let (origin, site) = (self.object_of(id), self.site(variable.at, Access::None));
        let code = format!(
            "{origin} = kernlit_local(kernlit, {}, {site})",
            self.extent_of(id)
        );
        self.body.origins.insert(origin);
        code
    }

    /// One for each value, or none if only the compiler can tell where the values go.
    fn slots(&self, declared: &Declared) -> Vec<Slot> {
        let (variable, values) = (self.unit.variable(declared.variable), &declared.values);
        let slot = |part: String, ty: &Type| Slot {
            lvalue: format!("{}{part}", variable.name),
            ty: ty.clone(),
        };
        let Some(first) = values.first() else {
            return Vec::new();
        };
        let word_before = |value: &Expr, back: usize| &*self.tokens[value.tokens.start - back].text;
        if values.len() == 1 && first.tokens.end == declared.end {
            let is_string = variable.ty.is_array();
            return Vec::from_iter((!is_string).then(|| slot(String::new(), &variable.ty)));
        }
        let is_flat = word_before(first, 2) == "="
            && word_before(first, 1) == "{"
            && values[1..].iter().all(|value| word_before(value, 1) == ",");
        let parts = match &variable.ty.kind {
            TypeKind::Array(element, _) if is_flat => {
                Vec::from_iter((0..values.len()).map(|at| slot(format!("[{at}]"), element)))
            }
            TypeKind::Record(record) => {
                let fields = Vec::from_iter(self.unit.records[*record].fields.iter().flatten());
                let field_of = |(index, value): (usize, &Expr)| match is_flat {
                    true => fields.get(index).copied(),
                    false => {
                        let is_named = matches!(
                            [4, 3, 1].map(|back| word_before(value, back)),
                            ["{" | ",", ".", "="]
                        );
                        let name = word_before(value, 2);
                        fields
                            .iter()
                            .copied()
                            .find(|field| is_named && *field.name == *name)
                    }
                };
                let found = values.iter().enumerate().map_while(field_of);
                found
                    .map(|field| slot(format!(".{}", field.name), &field.ty))
                    .collect()
            }
            _ => Vec::new(),
        };
        // A value for only a part of its slot would shift all later ones.
        let fills = |(slot, value): (&Slot, &Expr)| {
            !slot.ty.is_array()
                && slot.ty.is_record() == value.ty.is_record()
                && slot.ty.lanes()
                    == value
                        .ty
                        .lanes()
                        .or(slot.ty.lanes().filter(|_| value.ty.scalar().is_none()))
        };
        let is_sure = parts.len() == values.len() && parts.iter().zip(values).all(fills);
        if is_sure { parts } else { Vec::new() }
    }

    /// `code` stands for one value of an initializer.
    fn with_first_taint(
        &mut self,
        declared: &Declared,
        value: &Expr,
        has_slot: bool,
        code: String,
    ) -> String {
        match self.flow.holder_of_variable(declared.variable) {
            Holder::Shadowed(_) if has_slot => code,
            // The values of a vector in braces are all there is to it, so the last sees to them.
            Holder::Plain(id) => {
                let is_last = declared
                    .values
                    .last()
                    .is_some_and(|last| last.tokens == value.tokens);
                let taint = match &declared.values[..] {
                    _ if !is_last => return code,
                    [only] => self.taint(only),
                    all => self.of_items(&Vec::from_iter(all)),
                };
                let own = self.taint_variable(id);
                match taint {
                    Some(taint) => self.followed_by(value, code, |_| format!("{own} = {taint}")),
                    None if self.is_null(value) && self.unit.variable(id).ty.is_pointer() => {
                        format!(
                            "({own} = {SET}, (KERNLIT_TYPE({})){code})",
                            self.unit.variable(id).name
                        )
                    }
                    None => format!("({own} = {SET}, {code})"),
                }
            }
            _ => self.losing_taint(value, code),
        }
    }

    /// What follows a variable's declarator and its initializer.
    fn after_declarator(&mut self, declared: &Declared, slots: &[Slot]) -> String {
        let (id, variable) = (declared.variable, self.unit.variable(declared.variable));
        let holder = self.flow.holder_of_variable(id);
        let unset =
            (holder != Holder::Nothing && !has_initializer(self.unit, declared)).then(|| {
                let site = self.site_about(variable.at, Access::None, Subject::Declaration(id.0));
                format!(
                    "kernlit_unset(kernlit->state, {}, {site})",
                    FIRST_VARIABLE_ID + id.0
                )
            });
        match (holder, unset) {
            (Holder::Plain(_), Some(unset)) => {
                let (own, name) = (self.taint_variable(id), &variable.name);
                format!(" = ({own} = {unset}, (KERNLIT_TYPE({name}))0)")
            }
            (Holder::Shadowed(_), unset) => {
                let zeros = match variable.ty.kind {
                    _ if unset.is_none() => "",
                    TypeKind::Plain(_) => " = 0",
                    _ => " = {}",
                };
                let mut start = vec![self.filling(id, unset.as_deref().unwrap_or(SET))];
                for (slot, value) in slots.iter().zip(&declared.values) {
                    if let Some(taint) = self.taint(value) {
                        let spot = self.spot_of_whole(holder, &slot.lvalue, "", &slot.ty);
                        start.extend(self.store_at(value.at, &spot, Some(&taint)));
                    }
                }
                let (name, shadow, grain) =
                    (&variable.name, self.shadow_name(id), self.grain_of(id));
                format!(
                    "{zeros}, KERNLIT_WITH_SHADOW({name}, {shadow}, {grain}, ({}))",
                    start.join(", ")
                )
            }
            _ => String::new(),
        }
    }

    fn filling(&self, id: VariableId, taint: &str) -> String {
        let (name, shadow) = (&self.unit.variable(id).name, self.shadow_name(id));
        let grains = format!("KERNLIT_GRAINS({name}, {})", self.grain_of(id));
        format!("kernlit_fill(KERNLIT_PRIVATE_SHADOW({shadow}), {grains}, {taint})")
    }

    /// The statements at a function's start for a parameter that is `given` with this taint.
    pub(super) fn taking_taint(&mut self, id: VariableId, given: Option<&str>) -> String {
        let (variable, holder) = (self.unit.variable(id), self.flow.holder_of_variable(id));
        let mut code = String::new();
        if holder == Holder::Shadowed(id) {
            let (name, shadow, grain) = (&variable.name, self.shadow_name(id), self.grain_of(id));
            code += &format!("ushort {shadow}[KERNLIT_GRAINS({name}, {grain})];\n");
            code += &format!("{};\n", self.filling(id, SET));
        }
        if given.is_some() && !variable.name.is_empty() {
            let spot = self.spot_of_whole(holder, &variable.name, "", &variable.ty);
            code.extend(
                self.store_at(variable.at, &spot, given)
                    .map(|store| store + ";\n"),
            );
        }
        code
    }
}
