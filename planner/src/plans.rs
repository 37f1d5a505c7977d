//! A candidate with all that its rehearsal has shown, from which a test can be written.

use crate::data::{Data, Filling};
use crate::knobs::{Candidate, Knob, Knobs, STEPS_IN_ONE};
use crate::layout::round_up;
use crate::rehearsal::{Parameter, Rehearsal, Role, Subject, Usage, bits_of, pixel_offset, real};
use crate::search::Roles;
use clc::Scalar;
use clc::types::{Type, TypeKind};
use itertools::iproduct;

/// A table of settings with more values is left to `random`.
const MAX_SETTINGS: usize = 128;
/// The most values of a decisive input.
const MAX_DECISIVE: usize = 1 << 14;

/// One launch of a kernel.
#[derive(Clone, Debug)]
pub struct Plan {
    /// One number for each dimension that the kernel uses, as in `local`.
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    pub arguments: Vec<Argument>,
    /// Whether drivers may differ in its floats as they do in halves.
    pub is_coarse: bool,
    /// Whether a random input decides a branch or an address, so that other values for it could make
    /// the kernel do what no one has checked.
    pub is_steered_by_chance: bool,
    /// Whether a signed integer that comes from an input overflows, or nearly does.
    pub may_overflow: bool,
    /// Whether each group has one work-item, although the kernel tells the items of a group apart.
    pub has_lone_items: bool,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Value(Vec<Number>),
    Buffer(Memory),
    Image(Memory),
    Local(Memory),
    /// One that clamps to the edge, and takes the nearest pixel.
    Sampler,
}

impl Argument {
    pub fn memory(&self) -> Option<&Memory> {
        match self {
            Argument::Buffer(memory) | Argument::Image(memory) | Argument::Local(memory) => {
                Some(memory)
            }
            Argument::Value(_) | Argument::Sampler => None,
        }
    }

    pub fn memory_mut(&mut self) -> Option<&mut Memory> {
        match self {
            Argument::Buffer(memory) | Argument::Image(memory) | Argument::Local(memory) => {
                Some(memory)
            }
            Argument::Value(_) | Argument::Sampler => None,
        }
    }
}

/// One scalar of a value.
#[derive(Clone, Debug)]
pub struct Number {
    pub offset: usize,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Memory {
    pub element: Element,
    /// What the kernel takes the elements for, where a test can name that.
    pub as_struct: Option<Struct>,
    /// Its bytes, or the pixels along each side of an image.
    pub extent: Vec<u64>,
    /// `None` if the kernel reads none of it.
    pub data: Option<Data>,
    /// The values that the rehearsal has drawn for `data`, if it matters which they are.
    pub values: Vec<String>,
    pub is_written: bool,
    /// Whether a divisor or the end of a loop depends on it. A device must then get the very values
    /// that were rehearsed.
    pub is_decisive: bool,
    /// Whether rehearsals have shown that an output follows it. They are asked only about the random
    /// inputs of a plan that is steered by chance.
    pub is_seen_followed: bool,
    /// A wider absolute tolerance would hide floats in it that are merely small.
    pub widest_tolerance: Option<f64>,
}

/// A scalar or a vector.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub scalar: Scalar,
    pub lanes: usize,
}

#[derive(Clone, Debug)]
pub struct Struct {
    /// A typedef or a tag.
    pub name: String,
    pub bytes: u64,
    /// Each with its offset.
    pub scalars: Vec<(usize, Scalar)>,
}

impl Element {
    pub fn bytes(self) -> u64 {
        (self.scalar.size() * self.lanes.next_power_of_two()) as u64
    }
}

impl Plan {
    pub(crate) fn new(
        subject: &Subject,
        candidate: &Candidate,
        ran: &Rehearsal,
        roles: &Roles,
    ) -> Self {
        let is_used = |&dimension: &usize| {
            roles
                .ids
                .meets(Knobs::group_side(dimension) | Knobs::group_count(dimension))
                || candidate.global_size(dimension) > 1
        };
        let dimensions = 0..(0..3).rfind(is_used).unwrap_or(0) + 1;
        let global = dimensions
            .clone()
            .map(|along| candidate.global_size(along) as u64);
        let argument = |(index, parameter): (usize, &Parameter)| {
            let Some(usage) = ran.usage(index) else {
                return value_of(subject, parameter, candidate);
            };
            let mut memory = Memory::new(subject, parameter, candidate, usage, roles);
            let knob = parameter.knobs.start;
            if !memory.takes_its_data() {
                // Only a faulty plan has such data, but even its header must be valid.
                memory.data = Some(Data::Any);
            } else if memory.must_be_listed() && !memory.is_too_long_to_list() {
                memory.list_values(knob, candidate.filling(knob), exact_text);
            } else if parameter.role == Role::Buffer
                && roles.settings.has(knob)
                && memory.is_random()
                && memory.value_count() <= MAX_SETTINGS
            {
                memory.list_values(knob, candidate.filling(knob), short_text);
            }
            match parameter.role {
                Role::Image => Argument::Image(memory),
                Role::Local => Argument::Local(memory),
                _ => Argument::Buffer(memory),
            }
        };
        let mut plan = Plan {
            global: global.collect(),
            local: dimensions
                .map(|along| candidate.group_side(along) as u64)
                .collect(),
            arguments: subject
                .parameters
                .iter()
                .enumerate()
                .map(argument)
                .collect(),
            is_coarse: ran.notes.uses.is_coarse,
            is_steered_by_chance: false,
            may_overflow: ran.notes.may_overflow,
            has_lone_items: (0..3).all(|along| candidate.group_side(along) == 1)
                && (0..3).any(|along| roles.ids.meets(Knobs::group_side(along))),
        };
        let steers = |(index, _): (usize, &Memory)| {
            let knob = subject.parameters[index].knobs.start;
            roles.steering_data.has(knob)
        };
        let is_steered = plan.random_inputs().any(steers);
        plan.is_steered_by_chance = is_steered;
        plan
    }

    /// Each with the index of its parameter.
    pub fn random_inputs(&self) -> impl Iterator<Item = (usize, &Memory)> {
        let arguments = self.arguments.iter().enumerate();
        let memories = arguments.filter_map(|(index, own)| Some((index, own.memory()?)));
        memories.filter(|(_, memory)| memory.is_random())
    }
}

fn exact_text(scalar: Scalar, cell: i64) -> String {
    scalar.format(bits_of(scalar, cell))
}

fn short_text(scalar: Scalar, cell: i64) -> String {
    match scalar.is_float() {
        true => format!("{:.3}", real(cell)),
        false => exact_text(scalar, cell),
    }
}

fn value_of(subject: &Subject, parameter: &Parameter, candidate: &Candidate) -> Argument {
    if parameter.role == Role::Sampler {
        return Argument::Sampler;
    }
    let layout = subject.layouts.of(parameter.ty);
    let number = |(part, &value): (&crate::layout::Component, &i64)| Number {
        offset: part.offset as usize,
        text: match part.scalar.is_float() {
            true => format!("{:?}", value as f64 / STEPS_IN_ONE),
            false => value.to_string(),
        },
    };
    let values = &candidate.0[parameter.knobs.clone()];
    Argument::Value(layout.parts.iter().zip(values).map(number).collect())
}

impl Memory {
    pub(crate) fn new(
        subject: &Subject,
        parameter: &Parameter,
        candidate: &Candidate,
        usage: &Usage,
        roles: &Roles,
    ) -> Self {
        let target = parameter.ty.pointee();
        let declared = target.innermost().0;
        let is_image = parameter.role == Role::Image;
        let mut element = element_of(declared, usage);
        let record = match declared.kind {
            TypeKind::Record(record) if usage.record.is_none() => Some(record),
            _ => usage.record.filter(|_| !usage.is_off_record),
        };
        let as_struct = record.and_then(|record| named_struct(subject, record));
        // The device's random values are others, and may reach a little further.
        let widened = |length: i64| match follows_chance(subject, candidate, usage) {
            true => (length.max(1) as u64).next_power_of_two(),
            false => length.max(1) as u64,
        };
        let extent = if is_image {
            element.lanes = 4;
            let side = |axis: usize| match usage.is_measured {
                true => candidate.0[parameter.knobs.start + 1 + axis] as u64,
                // A pixel that is left over shows a test of the bounds that lets too many items by.
                false if usage.is_written() && usage.corner[axis] < candidate.global_size(axis) => {
                    widened(usage.corner[axis] + 1)
                }
                false => widened(usage.corner[axis]),
            };
            (0..3).map(side).collect()
        } else {
            let size = as_struct.as_ref().map_or(element.bytes(), |own| own.bytes) as i64;
            vec![widened(round_up(usage.end(), size) / size) * size as u64]
        };
        Memory {
            element,
            as_struct,
            extent,
            data: usage
                .is_read
                .then(|| candidate.filling(parameter.knobs.start).data()),
            values: Vec::new(),
            is_written: usage.is_written(),
            is_decisive: parameter.role != Role::Local && roles.decisive.has(parameter.knobs.start),
            is_seen_followed: false,
            widest_tolerance: None,
        }
    }

    /// The scalars of one element with their offsets, and its bytes.
    pub fn scalars(&self) -> (Vec<(usize, Scalar)>, usize) {
        let (scalar, lanes) = (self.element.scalar, 0..self.element.lanes);
        let lanes = lanes.map(|lane| (lane * scalar.size(), scalar));
        match &self.as_struct {
            Some(own) => (own.scalars.clone(), own.bytes as usize),
            None => (lanes.collect(), self.element.bytes() as usize),
        }
    }

    /// Takes it for plain elements instead, and says whether it held structs.
    pub fn drop_struct(&mut self) -> bool {
        let had_struct = self.as_struct.take().is_some();
        if had_struct {
            self.values.clear();
        }
        had_struct
    }

    /// Whether a device would draw values of its own for it.
    pub fn is_random(&self) -> bool {
        self.values.is_empty() && self.data.is_some_and(Data::is_random)
    }

    /// Whether the values that a device would draw could hang it, or make it divide by zero.
    pub fn must_be_listed(&self) -> bool {
        // A rehearsal does not number an image's components as a formula does.
        let has_other_indices =
            matches!(self.data, Some(Data::Indices(_))) && self.extent.len() > 1;
        self.is_decisive && (self.is_random() || (has_other_indices && self.values.is_empty()))
    }

    pub(crate) fn is_too_long_to_list(&self) -> bool {
        self.value_count() > MAX_DECISIVE
    }

    /// By what share of a float another right driver may differ. It is `None` without floats.
    pub fn relative_tolerance(&self, is_coarse: bool) -> Option<f64> {
        let scalars = self.scalars().0.into_iter().map(|(_, scalar)| scalar);
        let floats = scalars.filter(|scalar| scalar.is_float());
        Some(match floats.min_by_key(|scalar| scalar.size())? {
            _ if is_coarse => 5e-3,
            Scalar::Half => 2e-3,
            Scalar::Float => 1e-4,
            _ => 1e-10,
        })
    }

    fn value_count(&self) -> usize {
        let (scalars, bytes) = self.scalars();
        let elements = match self.extent[..] {
            [length] => length / bytes as u64,
            _ => self.extent.iter().product(),
        };
        (elements as usize).saturating_mul(scalars.len())
    }

    /// Lists what the `knob` with this `filling` puts into it.
    fn list_values(&mut self, knob: usize, filling: Filling, text: fn(Scalar, i64) -> String) {
        let (scalars, bytes) = self.scalars();
        let starts: Vec<i64> = match self.extent[..] {
            [width, height, depth] => iproduct!(0..depth, 0..height, 0..width)
                .map(|(z, y, x)| [x, y, z].into_iter().enumerate())
                .map(|pixel| {
                    pixel
                        .map(|(axis, along)| pixel_offset(axis, along as i64))
                        .sum()
                })
                .collect(),
            _ => (0..self.extent[0] as i64).step_by(bytes).collect(),
        };
        for (start, &(offset, scalar)) in iproduct!(starts, &scalars) {
            let cell = filling.cell(knob, start + offset as i64, scalar);
            self.values.push(text(scalar, cell));
        }
    }

    /// Whether its data can be written for all of its scalars.
    pub(crate) fn takes_its_data(&self) -> bool {
        match (self.data, &self.as_struct) {
            (None, _) => true,
            // An input of zeros would hide most mistakes.
            (Some(Data::Zeros), _) => self.is_written,
            (Some(Data::Indices(_)), Some(_)) => false,
            (Some(data), Some(own)) => own.scalars.iter().all(|&(_, scalar)| data.suits(scalar)),
            (Some(data), None) => data.suits(self.element.scalar),
        }
    }
}

/// Whether random values decide where it is accessed.
pub(crate) fn follows_chance(subject: &Subject, candidate: &Candidate, usage: &Usage) -> bool {
    let is_random = |knob: usize| {
        subject.knobs[knob] == Knob::Data && candidate.filling(knob).data().is_random()
    };
    (0..subject.knobs.len()).any(|knob| usage.placed_by.has(knob) && is_random(knob))
}

/// The narrowest float that is read keeps all floats finite, and is still random as integers. An
/// output of mixed types is compared as integers, since their bits may be any.
fn element_of(declared: &Type, usage: &Usage) -> Element {
    let narrowest = |scalars: &[Scalar], is_float| {
        let of_kind = scalars
            .iter()
            .filter(|scalar| scalar.is_float() == is_float);
        of_kind.min_by_key(|scalar| scalar.size()).copied()
    };
    let read = if usage.is_read {
        &usage.read_as[..]
    } else {
        &[]
    };
    let scalar = (narrowest(read, true))
        .or(narrowest(&usage.written_as, false))
        .or(narrowest(&usage.written_as, true))
        .or(narrowest(&usage.read_as, false))
        .or(declared.scalar())
        .unwrap_or(Scalar::UChar);
    let lanes = declared
        .lanes()
        .filter(|_| declared.scalar() == Some(scalar));
    let lanes = lanes.unwrap_or(1).into();
    Element { scalar, lanes }
}

fn named_struct(subject: &Subject, record: usize) -> Option<Struct> {
    let unit = subject.unit;
    let mut typedefs = unit.typedefs.iter();
    let typedef = typedefs.find(|own| matches!(own.ty.kind, TypeKind::Record(at) if at == record));
    let name = typedef.map(|own| own.at).or(unit.records[record].tag)?;
    let layout = subject.layouts.record(record);
    let is_inside = |function: &clc::tree::Function| function.tokens.contains(&name);
    let can_be_taken = !layout.parts.is_empty() && !unit.functions.iter().any(is_inside);
    can_be_taken.then(|| Struct {
        name: unit.tokens[name].text.to_string(),
        bytes: layout.size as u64,
        scalars: layout
            .parts
            .iter()
            .map(|part| (part.offset as usize, part.scalar))
            .collect(),
    })
}
