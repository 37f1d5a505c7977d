//! Rewrites declarations, and gives their variables objects, taints and shadows.
//!
//! Where values are checked, every variable starts as zeros. A compiler could otherwise give an
//! unset one another value at each use, or drop a check along with the path on which it is read.

use super::Rewriter;
use super::conversions::Destination;
use super::flow::{Holder, has_initializer, has_specifier, names_itself};
use super::taints::SET;
use crate::findings::Access;
use crate::map::Subject;
use crate::runtime::layout::FIRST_VARIABLE_ID;
use clc::Splice;
use clc::tree::{Declared, Expr, Stmt, VariableId};
use clc::types::{AddressSpace, Field, Length, Type, TypeKind};
use kernlit_parser::Check;

/// The part of a variable that one value of its initializer goes into.
struct Slot {
    lvalue: String,
    ty: Type,
}

impl Slot {
    /// A value for only a part of its slot would shift all later ones.
    fn is_filled_by(&self, value: &Type) -> bool {
        let may_be_vector = value.scalar().is_none() && value.lanes().is_none();
        !self.ty.is_array()
            && self.ty.is_record() == value.is_record()
            && (self.ty.lanes() == value.lanes() || may_be_vector)
    }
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
                code = match self.flow.holder_of_variable(id) {
                    Holder::Plain(_) => self.initializing(declared, value, code, is_inferred),
                    Holder::Shadowed(_) if slot.is_some() => code,
                    _ => self.losing_taint(value, code),
                };
                if let Some(ahead) = ahead {
                    code = self.guarded(value, ahead, code);
                }
                if !placings.is_empty() && code != self.plain(value) && !self.is_null(value) {
                    code = format!("({}, {code})", std::mem::take(&mut placings).join(", "));
                }
                let tokens = value.tokens.clone();
                splices.push(Splice { tokens, code });
            }
            let more = match self.flow.holder_of_variable(id) {
                Holder::Plain(_) if !is_inferred => self.first_taint(declared),
                Holder::Shadowed(_) => self.first_shadow(declared, &slots),
                _ => String::new(),
            };
            let (end, zeros) = (declared.end, self.zeros(declared));
            splices.push(Splice {
                tokens: end..end + 1,
                code: format!("{zeros}{more}{}", self.tokens[end].text),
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
        let has_braces = !matches!(&values[..], [only] if only.tokens.end == declared.end);
        if !has_braces && !variable.ty.is_array() {
            return vec![slot(String::new(), &variable.ty)];
        }
        let is_list = self.is_plain_list(values);
        let slots: Vec<Slot> = match &variable.ty.kind {
            TypeKind::Array(element, length) if is_list => {
                let room = match length {
                    Length::Known(length) => *length as usize,
                    _ => values.len(),
                };
                let all = (0..room).map(|at| slot(format!("[{at}]"), element));
                all.take(values.len()).collect()
            }
            TypeKind::Record(record) => {
                let fields = self.unit.records[*record].fields.as_deref();
                let fields = fields.unwrap_or_default();
                let field_of = |(index, value)| match is_list {
                    true => fields.get(index).filter(|field: &&Field| !field.overlaps),
                    false => self.designated(fields, value),
                };
                let found = values.iter().enumerate().map_while(field_of);
                let of_field = |field: &Field| slot(format!(".{}", field.name), &field.ty);
                found.map(of_field).collect()
            }
            _ => Vec::new(),
        };
        let mut pairs = slots.iter().zip(values);
        match slots.len() == values.len() && pairs.all(|(slot, value)| slot.is_filled_by(&value.ty))
        {
            true => slots,
            false => Vec::new(),
        }
    }

    /// The words of so many tokens that stand just before `value`.
    fn words_before<const COUNT: usize>(&self, value: &Expr) -> [&str; COUNT] {
        std::array::from_fn(|at| &*self.tokens[value.tokens.start - COUNT + at].text)
    }

    /// Whether the values stand in one pair of braces, with nothing but commas between them.
    fn is_plain_list(&self, values: &[Expr]) -> bool {
        let opens = |first: &Expr| self.words_before(first) == ["=", "{"];
        let are_neighbours = |pair: &[Expr]| pair[0].tokens.end + 1 == pair[1].tokens.start;
        values.first().is_some_and(opens) && values.windows(2).all(are_neighbours)
    }

    /// The field that is named before `value`, as in `{.count = 1}`.
    fn designated<'f>(&self, fields: &'f [Field], value: &Expr) -> Option<&'f Field> {
        let ["{" | ",", ".", name, "="] = self.words_before(value) else {
            return None;
        };
        fields.iter().find(|field| *field.name == *name)
    }

    /// The initializer for a variable that has none.
    fn zeros(&self, declared: &Declared) -> &'static str {
        let of_values = [Check::Uninit, Check::Arith, Check::Overflow];
        let is_checked = of_values.into_iter().any(|check| self.checks(check));
        match self.unit.variable(declared.variable).ty.kind {
            _ if !is_checked || has_initializer(self.unit, declared) => "",
            TypeKind::Array(..) | TypeKind::Record(_) => " = {}",
            TypeKind::Plain(_) | TypeKind::Pointer(_) => " = 0",
            _ => "",
        }
    }

    /// Code for the taint of this variable before anything sets it.
    fn unset(&mut self, id: VariableId) -> String {
        let at = self.unit.variable(id).at;
        let site = self.site_about(at, Access::None, Subject::Declaration(id.0));
        let id = FIRST_VARIABLE_ID + id.0;
        format!("kernlit_unset(kernlit->state, {id}, {site})")
    }

    /// `code` stands for a value in the initializer of a plain variable. One whose type
    /// `is_inferred` gets its taint here, since no second declarator may follow it.
    fn initializing(
        &mut self,
        declared: &Declared,
        value: &Expr,
        code: String,
        is_inferred: bool,
    ) -> String {
        let own = self.taint_variable(declared.variable);
        if is_inferred {
            let taint = self.taint_or_set(value);
            self.followed_by(value, code, |_| format!("{own} = {taint}"))
        } else if names_itself(declared) {
            format!("({own} = {}, {code})", self.unset(declared.variable))
        } else {
            code
        }
    }

    /// What follows the declarator and the initializer of a plain variable. Only another declarator
    /// can run code there.
    fn first_taint(&mut self, declared: &Declared) -> String {
        let own = self.taint_variable(declared.variable);
        let taint = match &declared.values[..] {
            _ if !has_initializer(self.unit, declared) => Some(self.unset(declared.variable)),
            [only] => self.taint(only),
            lanes => self.of_items(&Vec::from_iter(lanes)),
        };
        let (name, taint) = (self.new_name("started"), taint.unwrap_or(SET.into()));
        format!(", *{name} = ({own} = {taint}, (__typeof__({name}))0)")
    }

    /// The same for a variable with a shadow.
    fn first_shadow(&mut self, declared: &Declared, slots: &[Slot]) -> String {
        let (id, variable) = (declared.variable, self.unit.variable(declared.variable));
        let taint = match has_initializer(self.unit, declared) {
            true => SET.into(),
            false => self.unset(id),
        };
        let mut steps = vec![self.filling(id, &taint)];
        for (slot, value) in slots.iter().zip(&declared.values) {
            if let Some(taint) = self.taint(value) {
                let spot = self.spot_of_whole(Holder::Shadowed(id), &slot.lvalue, "", &slot.ty);
                steps.extend(self.store_at(value.at, &spot, Some(&taint)));
            }
        }
        let (name, shadow, grain) = (&variable.name, self.shadow_name(id), self.grain_of(id));
        let steps = steps.join(", ");
        format!(", KERNLIT_WITH_SHADOW({name}, {shadow}, {grain}, ({steps}))")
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
