//! The kernel that is rehearsed, with its knobs.

use super::Unsupported;
use crate::knobs::{Knob, Knobs};
use crate::layout::Layouts;
use clc::tree::{Declared, Function, StmtKind, Unit, VariableId};
use clc::types::{AddressSpace, Type, TypeKind};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The further scalars of a struct that is passed by value are zero.
const MAX_NUMBERS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Value,
    Buffer,
    Local,
    Image,
    Sampler,
}

pub struct Parameter<'a> {
    pub ty: &'a Type,
    pub role: Role,
    /// Its numbers, or else its data and then the sides of its image.
    pub knobs: std::ops::Range<usize>,
}

pub struct Subject<'a> {
    pub unit: &'a Unit,
    pub kernel: &'a Function,
    pub parameters: Vec<Parameter<'a>>,
    pub knobs: Vec<Knob>,
    /// Those that choose the data of an input.
    pub data: Knobs,
    pub layouts: Layouts<'a>,
    pub required_sub_group: Option<i64>,
    /// The definitions with each name.
    pub(super) functions: FxHashMap<&'a str, Vec<&'a Function>>,
    /// The variables outside the functions.
    pub(super) outer: FxHashMap<VariableId, &'a Declared>,
}

impl<'a> Subject<'a> {
    pub fn new(unit: &'a Unit, name: &str) -> Result<Self, Unsupported> {
        let mut functions: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for function in unit.functions.iter().filter(|own| own.body.is_some()) {
            functions.entry(&*function.name).or_default().push(function);
        }
        let kernel = functions.get(name).ok_or(Unsupported::NoKernel)?[0];
        let mut outer = FxHashMap::default();
        for declaration in &unit.declarations {
            if let StmtKind::Declaration(all) = &declaration.kind {
                outer.extend(all.iter().map(|declared| (declared.variable, declared)));
            }
        }
        let layouts = Layouts::new(unit);
        let mut knobs = Vec::from_iter((0..3).map(Knob::GroupSide));
        knobs.extend((0..3).map(Knob::GroupCount));
        let mut parameters = Vec::new();
        for &id in &kernel.signature.parameters {
            let (ty, first) = (&unit.variable(id).ty, knobs.len());
            let role = match &ty.kind {
                TypeKind::Pointer(target) if target.space == AddressSpace::Local => Role::Local,
                TypeKind::Pointer(_) => {
                    knobs.push(Knob::Data);
                    Role::Buffer
                }
                TypeKind::Image(_) => {
                    knobs.push(Knob::Data);
                    knobs.extend([Knob::ImageSide; 3]);
                    Role::Image
                }
                TypeKind::Sampler => Role::Sampler,
                _ => {
                    let layout = layouts.of(ty);
                    let parts = layout.parts.iter().take(MAX_NUMBERS);
                    knobs.extend(parts.map(|part| Knob::Number(part.scalar)));
                    Role::Value
                }
            };
            let knobs = first..knobs.len();
            parameters.push(Parameter { ty, role, knobs });
        }
        let data = knobs.iter().positions(|knob| *knob == Knob::Data);
        Ok(Subject {
            data: data.fold(Knobs::NONE, |all, knob| all | Knobs::of(knob)),
            unit,
            kernel,
            parameters,
            knobs,
            layouts,
            required_sub_group: required_sub_group(unit, kernel),
            functions,
            outer,
        })
    }
}

fn required_sub_group(unit: &Unit, kernel: &Function) -> Option<i64> {
    let head = &unit.tokens[kernel.tokens.start..kernel.body.as_ref()?.tokens.start];
    let is_attribute = |token: &clc::Token| token.text.contains("reqd_sub_group_size");
    let rest = &head[head.iter().position(is_attribute)? + 1..];
    let size = (1..=rest.len()).find_map(|end| unit.integer_of(&rest[..end]))?;
    (1..=256).contains(&size).then_some(size)
}
