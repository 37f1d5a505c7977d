//! Loads and stores the taints of what lies in variables and in memory.

use super::Rewriter;
use super::flow::Holder;
use super::origins::space_name;
use super::paths::{AccessPath, Lanes};
use super::taints::{SET, gathered, scattered};
use crate::findings::{Access, Usage};
use clc::tree::{Expr, VariableId};
use clc::types::{AddressSpace, Type, TypeKind};
use itertools::Itertools;

/// The fields after so many are not checked when their struct reaches global memory.
const MOST_FIELDS: usize = 64;

/// Some lanes of a value in memory. Its fields are code.
pub struct Spot {
    pub holder: Holder,
    /// An lvalue that starts where the value does.
    pub start: String,
    /// That of its object, which only [`Holder::Object`] needs.
    pub origin: String,
    /// The arguments for `KERNLIT_SHAPE`.
    pub shape: String,
    /// The lanes that must be set if the value goes into global memory.
    pub used: String,
}

impl Spot {
    /// So many elements where `start` points to. `pointer` is its type.
    pub fn of_elements(pointer: &Type, start: &str, origin: &str, count: usize) -> Self {
        let (start, lanes) = (format!("(*({start}))"), first_lanes(count));
        Spot {
            holder: Holder::Object(pointer.pointee().space),
            shape: format!("{count} * sizeof({start}), sizeof({start}), {lanes}, false"),
            origin: origin.into(),
            used: lanes,
            start,
        }
    }
}

fn first_lanes(count: usize) -> String {
    format!("{:#x}", (1u32 << count) - 1)
}

impl Rewriter<'_> {
    /// The variable that holds the taint of a plain one.
    pub(super) fn taint_variable(&mut self, id: VariableId) -> String {
        let name = format!("kernlit_taint_of_{}_{}", self.unit.variable(id).name, id.0);
        self.body.taints.insert(name.clone());
        name
    }

    pub(super) fn shadow_name(&self, id: VariableId) -> String {
        format!("kernlit_shadow_of_{}_{}", self.unit.variable(id).name, id.0)
    }

    /// The power of two of the bytes that one entry of a variable's shadow stands for.
    pub(super) fn grain_of(&self, id: VariableId) -> u32 {
        self.unit
            .smallest_scalar(&self.unit.variable(id).ty)
            .ilog2()
    }

    /// The size of the slices of a struct. `sample` is its type or one of its values.
    pub(super) fn slice_of(&self, ty: &Type, sample: &str) -> String {
        let scalar = self.unit.smallest_scalar(ty);
        format!("KERNLIT_SLICE(sizeof({sample}), {scalar})")
    }

    /// All of the lvalue `whole`, which has this type.
    pub(super) fn spot_of_whole(
        &self,
        holder: Holder,
        whole: &str,
        origin: &str,
        ty: &Type,
    ) -> Spot {
        let size = format!("sizeof({whole})");
        let shape = match ty.lanes() {
            _ if ty.is_record() => format!(
                "{size}, {}, KERNLIT_ALL_LANES, true",
                self.slice_of(ty, whole)
            ),
            Some(lanes) => format!(
                "{size}, sizeof({whole}.s0), {}, false",
                first_lanes(lanes.into())
            ),
            None => format!("{size}, {size}, 1, false"),
        };
        Spot {
            holder,
            start: whole.into(),
            origin: origin.into(),
            shape,
            used: self.used_lanes(ty, &format!("KERNLIT_TYPE({whole})")),
        }
    }

    fn spot_of(&self, path: &AccessPath, place: &Expr) -> Spot {
        let (whole, origin) = (&path.whole, path.origin.as_deref().unwrap_or_default());
        let mut spot = self.spot_of_whole(self.flow.holder(place), whole, origin, &place.ty);
        if let Some(lanes) = path.lanes.mask() {
            spot.shape = format!("sizeof({whole}), sizeof({whole}.s0), {lanes}, false");
            spot.used = lanes;
        }
        if let Some(gate) = &path.gate {
            let lanes = first_lanes(place.ty.lanes().unwrap_or(1).into());
            let lane = match place.ty.lanes() {
                Some(_) => format!("sizeof({whole}.s0)"),
                None => format!("sizeof({whole})"),
            };
            spot.used = format!("({gate} ? {lanes} : 0)");
            spot.shape = format!("sizeof({whole}), {lane}, {}, false", spot.used);
        }
        spot
    }

    /// The lanes of a value that are no padding. `name` is that of its type.
    pub(super) fn used_lanes(&self, ty: &Type, name: &str) -> String {
        if !ty.is_record() {
            return "KERNLIT_ALL_LANES".into();
        }
        let slice = self.slice_of(ty, name);
        let fields = self.extents_of_fields(ty, name).into_iter();
        let slices = fields.map(|extent| format!("kernlit_slices({extent}, {slice})"));
        format!("({})", slices.chain(["1".into()]).join(" | "))
    }

    /// The offset and the size of each innermost field of a struct, as two arguments.
    pub(super) fn extents_of_fields(&self, ty: &Type, name: &str) -> Vec<String> {
        let mut fields = Vec::new();
        self.add_fields(ty, String::new(), &mut fields);
        let extent = |(field, has_padding)| {
            let size = match has_padding {
                true => "1".into(),
                false => format!("sizeof((({name} *)0)->{field})"),
            };
            format!("__builtin_offsetof({name}, {field}), {size}")
        };
        fields.into_iter().map(extent).collect()
    }

    /// Adds the designator of each innermost field, and whether only its start is sure to be used.
    fn add_fields(&self, ty: &Type, designator: String, all: &mut Vec<(String, bool)>) {
        let (element, dimensions) = ty.innermost();
        let record = match element.kind {
            TypeKind::Record(record) => Some(&self.unit.records[record]),
            _ => None,
        };
        match record {
            _ if all.len() >= MOST_FIELDS => {}
            Some(record) if !record.is_union => {
                let first = designator + &"[0]".repeat(dimensions);
                for field in record
                    .fields
                    .iter()
                    .flatten()
                    .filter(|field| !field.overlaps)
                {
                    self.add_fields(&field.ty, format!("{first}.{}", field.name), all);
                }
            }
            _ if designator.is_empty() => {}
            _ => all.push((
                designator[1..].into(),
                record.is_some() || element.lanes() == Some(3),
            )),
        }
    }

    /// Code for the taint at `spot`, unless that is surely set.
    pub(super) fn load_at(&mut self, token: usize, spot: &Spot) -> Option<String> {
        let Spot {
            start,
            origin,
            shape,
            ..
        } = spot;
        match spot.holder {
            _ if !self.flow.may_hold_unset(spot.holder) => None,
            Holder::Shadowed(id) => Some(format!(
                "kernlit_load_private({}, {shape})",
                self.within_shadow(id, start)
            )),
            Holder::Object(space) => {
                let (space, site) = (space_name(space), self.site(token, Access::None));
                Some(format!(
                    "kernlit_load(kernlit, {space}, {origin}, kernlit_address(&{start}), {shape}, {site})"
                ))
            }
            Holder::Nothing | Holder::Plain(_) => None,
        }
    }

    /// Code that puts `taint` at `spot`, unless there is nothing to do.
    pub(super) fn store_at(
        &mut self,
        token: usize,
        spot: &Spot,
        taint: Option<&str>,
    ) -> Option<String> {
        if taint.is_none() && !self.flow.may_hold_unset(spot.holder) {
            return None;
        }
        let Spot {
            start,
            origin,
            shape,
            used,
            ..
        } = spot;
        let taint = taint.unwrap_or(SET);
        Some(match spot.holder {
            Holder::Nothing => self.loss_of(token, &format!("kernlit_among({taint}, {used})")),
            Holder::Plain(id) => format!("{} = {taint}", self.taint_variable(id)),
            Holder::Shadowed(id) => {
                format!(
                    "kernlit_store_private({}, {shape}, {taint})",
                    self.within_shadow(id, start)
                )
            }
            Holder::Object(AddressSpace::Global) => self.use_of(
                token,
                &format!("kernlit_among({taint}, {used})"),
                Usage::Store,
            ),
            Holder::Object(space) => {
                let (space, site) = (space_name(space), self.site(token, Access::None));
                format!(
                    "kernlit_store(kernlit, {space}, {origin}, kernlit_address(&{start}), {shape}, \
                     {taint}, {used}, {site})"
                )
            }
        })
    }

    /// The arguments for a variable's shadow, its grain, and the offset of `part` in it.
    fn within_shadow(&self, id: VariableId, part: &str) -> String {
        let (shadow, name) = (self.shadow_name(id), &self.unit.variable(id).name);
        let grain = self.grain_of(id);
        format!("KERNLIT_PRIVATE_SHADOW({shadow}), {grain}, KERNLIT_OFFSET({part}, {name})")
    }

    /// Code that leaves the note for the taint of `place`, if that may be unset in memory. It must
    /// run only if the access is allowed.
    pub(super) fn load_taint(&mut self, path: &mut AccessPath, place: &Expr) -> Option<String> {
        if !self.flow.may_hold_unset(self.flow.holder(place)) {
            return None;
        }
        let all = self.load_at(place.without_parentheses().at, &self.spot_of(path, place))?;
        let own = match &path.lanes {
            Lanes::All => all,
            Lanes::These(lanes) => gathered(&all, lanes),
            Lanes::At(_) => format!("kernlit_spread({all})"),
        };
        let note = self.note("taint", place);
        path.setup += &format!("{note} = {SET}; ");
        Some(format!("{note} = {own}"))
    }

    /// Code that gives `place` this taint, under the same condition.
    pub(super) fn store_taint(
        &mut self,
        path: &AccessPath,
        place: &Expr,
        taint: Option<String>,
    ) -> Option<String> {
        let holder = self.flow.holder(place);
        if taint.is_none() && !self.flow.may_hold_unset(holder) {
            return None;
        }
        let mut taint = taint.map(|own| match &path.lanes {
            Lanes::All => own,
            Lanes::These(lanes) => scattered(&own, lanes),
            Lanes::At(_) => format!("kernlit_spread({own})"),
        });
        if let (Holder::Plain(id), Some(lanes)) = (holder, path.lanes.mask()) {
            let all = first_lanes(self.unit.variable(id).ty.lanes().unwrap_or(16).into());
            let kept = format!(
                "kernlit_among({}, {all} & ~{lanes})",
                self.taint_variable(id)
            );
            let given = taint.unwrap_or(SET.into());
            taint = Some(format!(
                "kernlit_either({kept}, kernlit_among({given}, {lanes}))"
            ));
        }
        let spot = self.spot_of(path, place);
        self.store_at(place.without_parentheses().at, &spot, taint.as_deref())
    }
}
