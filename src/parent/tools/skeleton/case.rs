//! Writes one `[test]` from a plan.

use super::outputs::Expecting;
use super::{can_name_all, header_name, target_of};
use crate::common::model::{
    Description, Parameter, ParameterKind, Signature, StructValue, without_tag,
};
use itertools::Itertools;
use kernlit_parser::{
    DataForm, FormatSpelling, HeaderKey, HeaderSection, HeaderWriter, ImageKind, Scalar, Type,
    wrapped,
};
use kernlit_planner::{Argument, Data, Element, Memory, Number, Plan};
use std::collections::BTreeMap;

const SAMPLER: &str =
    "sampler normalized_coords false addressing_mode CLAMP_TO_EDGE filter_mode NEAREST";
/// What an output holds beforehand if the kernel does not write all of it.
const BACKGROUND: &str = "repeat 7";
const FIELDS_ON_A_LINE: usize = 5;
const LINE_WIDTH: usize = 100;
/// About how much of its first line stands before a list.
const USED_BY_KEY: usize = 40;
/// The work-items of a guessed case, which is also each of its integers.
const GUESSED_SIZE: u64 = 8;

#[derive(Clone)]
pub struct PlannedCase {
    /// Its parameters are without the typedefs of built-in types.
    pub kernel: Signature,
    pub plan: Plan,
    /// What the device has shown of each output, by its parameter's index.
    pub outputs: BTreeMap<usize, Expecting>,
}

impl PlannedCase {
    pub fn new(kernel: &Signature, plan: Plan, description: &Description) -> Self {
        let mut kernel = kernel.clone();
        for parameter in &mut kernel.parameters {
            *parameter = description.without_typedef(parameter);
        }
        let outputs = BTreeMap::new();
        let mut case = PlannedCase {
            kernel,
            plan,
            outputs,
        };
        let is_refused = |name: &str| {
            let mut known = description
                .types
                .keys()
                .filter(|own| without_tag(own) == name);
            header_name(name) != name || known.any(|own| !description.structs.contains_key(own))
        };
        for memory in case.memories() {
            if memory
                .as_struct
                .as_ref()
                .is_some_and(|own| is_refused(&own.name))
            {
                memory.drop_struct();
            }
        }
        case
    }

    /// For a kernel of which only the signature is known.
    pub fn guessed(kernel: &Signature, description: &Description) -> Self {
        let argument = |parameter: &Parameter| {
            let parameter = description.without_typedef(parameter);
            let ty = parameter.built_in_type().unwrap_or(Type::of(Scalar::UChar));
            let (scalar, lanes) = (ty.component(0).scalar, ty.component_count());
            let size = description
                .size_of(parameter.element_type_name())
                .unwrap_or(ty.size() as u64);
            let memory = |element, extent| Memory {
                element,
                as_struct: None,
                extent,
                data: Some(Data::Any),
                values: Vec::new(),
                is_written: !parameter.is_read_only,
                is_decisive: false,
                is_seen_followed: false,
                widest_tolerance: None,
            };
            let rows = memory(
                Element { scalar, lanes },
                vec![size.max(1) * GUESSED_SIZE.pow(2)],
            );
            let pixel = Element {
                scalar: Scalar::Float,
                lanes: 4,
            };
            let number = |lane| Number {
                offset: lane * scalar.size(),
                text: GUESSED_SIZE.to_string(),
            };
            match parameter.kind {
                ParameterKind::Value => Argument::Value((0..lanes).map(number).collect()),
                ParameterKind::Sampler => Argument::Sampler,
                ParameterKind::Local => Argument::Local(rows),
                ParameterKind::Image => Argument::Image(memory(pixel, vec![GUESSED_SIZE; 3])),
                _ => Argument::Buffer(rows),
            }
        };
        let size = kernel.limits.required.map_or(vec![GUESSED_SIZE], Vec::from);
        let plan = Plan {
            global: size.clone(),
            local: size,
            arguments: kernel.parameters.iter().map(argument).collect(),
            is_coarse: false,
            is_steered_by_chance: true,
            has_lone_items: false,
            may_overflow: false,
        };
        PlannedCase::new(kernel, plan, description).unconfirmed()
    }

    /// The same without a device's word. All inputs are random, so that blessing sees if it is empty.
    pub fn unconfirmed(mut self) -> Self {
        for (index, argument) in self.plan.arguments.iter_mut().enumerate() {
            match argument.memory_mut() {
                Some(output) if output.is_written => {
                    let expecting = Expecting::guessed(output, self.plan.is_coarse);
                    self.outputs.insert(index, expecting);
                }
                Some(input) => _ = input.data.get_or_insert(Data::Any),
                None => {}
            }
        }
        self
    }

    pub fn memories(&mut self) -> impl Iterator<Item = &mut Memory> {
        self.plan
            .arguments
            .iter_mut()
            .filter_map(Argument::memory_mut)
    }

    pub fn has_output(&self) -> bool {
        self.plan.arguments.iter().any(|argument| {
            matches!(argument, Argument::Buffer(own) | Argument::Image(own) if own.is_written)
        })
    }

    /// The name of an input that a device must not draw, but that has no list of values.
    pub fn unlisted_input(&self) -> Option<String> {
        let (index, _) = self
            .plan
            .random_inputs()
            .find(|(_, input)| input.must_be_listed())?;
        Some(self.kernel.parameters[index].short_name())
    }

    /// The structs that its memory holds.
    pub fn structs(&self) -> impl Iterator<Item = String> {
        let memories = self.plan.arguments.iter().filter_map(Argument::memory);
        memories.filter_map(|memory| Some(memory.as_struct.as_ref()?.name.clone()))
    }

    /// `index` is its place among the cases of its kernel.
    pub fn add_to(
        &self,
        header: &mut HeaderWriter,
        index: usize,
        comments: &[String],
        description: &Description,
    ) {
        let (name, plan) = (&self.kernel.name, &self.plan);
        header.section(HeaderSection::Test);
        for comment in comments {
            wrapped(comment.split(' '), 0, LINE_WIDTH)
                .lines()
                .for_each(|line| header.comment(line));
        }
        match index {
            0 => header.name(name),
            _ => header.name(&format!("{name} {}", index + 1)),
        }
        header.kernel_name(name);
        if plan.global.len() > 1 {
            header.entry(HeaderKey::Dimensions, plan.global.len());
        }
        header.entry(HeaderKey::GlobalSize, plan.global.iter().join(" "));
        header.entry(HeaderKey::LocalSize, plan.local.iter().join(" "));
        for (parameter, argument) in self.kernel.parameters.iter().zip(&plan.arguments) {
            let target = target_of(parameter);
            if let Some(what) = parameter.takes_what_cannot_be_made() {
                header.comment(&format!("{target} takes {what}, which kernlit cannot make"));
                continue;
            }
            match argument {
                Argument::Value(numbers) => {
                    header.input(&target, &value(parameter, numbers, description))
                }
                Argument::Sampler => header.input(&target, SAMPLER),
                Argument::Local(memory) => {
                    header.input(&target, &format!("local {}", array(memory)))
                }
                Argument::Buffer(memory) | Argument::Image(memory) => {
                    self.add_memory(header, parameter, memory);
                }
            }
        }
        if !self.has_output() {
            let advice = "this kernel has no output, so put a line that it prints here";
            header.entry(HeaderKey::ExpectStdout, advice);
        }
    }

    fn add_memory(&self, header: &mut HeaderWriter, parameter: &Parameter, memory: &Memory) {
        let form = match parameter.kind {
            ParameterKind::Image => image_form(parameter, memory),
            _ => DataForm::starting(format!("buffer {}", array(memory))),
        };
        let (target, seen) = (target_of(parameter), self.outputs.get(&parameter.index));
        let data = match memory.data {
            _ if !memory.values.is_empty() => {
                Some(wrapped(&memory.values, USED_BY_KEY, LINE_WIDTH))
            }
            Some(Data::Any) => Some("random".into()),
            Some(Data::Range(low, high)) => Some(format!("random range {low} {high}")),
            Some(Data::Indices(count)) => Some(format!(
                "expr ({} * i + {}) % {count}",
                Data::STEP,
                Data::START
            )),
            Some(Data::Zeros) => Some("repeat 0".into()),
            None if !memory.is_written => Some("repeat 0".into()),
            None => seen
                .is_some_and(|seen| seen.has_gaps)
                .then(|| BACKGROUND.into()),
        };
        if let Some(data) = data {
            header.input(&target, &form.around(&data));
        }
        if memory.is_written {
            let tolerance = seen.map_or("", |seen| &seen.tolerance);
            header.output(&target, &(form.around("?") + tolerance));
        }
    }
}

/// Such as `float4[12]`.
fn array(memory: &Memory) -> String {
    let Element { scalar, lanes } = memory.element;
    let (name, bytes) = match &memory.as_struct {
        Some(own) => (own.name.clone(), own.bytes),
        None if lanes == 1 => (scalar.name().into(), memory.element.bytes()),
        None => (format!("{}{lanes}", scalar.name()), memory.element.bytes()),
    };
    format!("{name}[{}]", memory.extent[0].div_ceil(bytes))
}

/// The type and the values of a parameter that is passed by value.
fn value(parameter: &Parameter, numbers: &[Number], description: &Description) -> String {
    let (declared, texts) = (
        parameter.element_type_name(),
        numbers.iter().map(|number| &number.text),
    );
    if let Some(built_in) = parameter.built_in_type() {
        return format!("{built_in} {}", texts.format(" "));
    }
    let Some(fields) = description.structs.get(declared) else {
        let ty = if description.types.contains_key(declared) {
            header_name(declared)
        } else {
            "uint".into()
        };
        return format!(
            "{ty} repeat {}",
            texts.exactly_one().map_or("0", String::as_str)
        );
    };
    let is_named = can_name_all(fields);
    let field = |StructValue { path, offset, .. }: &StructValue| {
        let number = numbers.iter().find(|number| number.offset == *offset);
        match (number, is_named) {
            (Some(number), true) => Some(format!("{path} = {}", number.text)),
            (_, false) => Some(number.map_or("0", |number| &number.text).to_owned()),
            (None, true) => None,
        }
    };
    let all = Vec::from_iter(fields.iter().filter_map(field));
    let mut lines = all.chunks(FIELDS_ON_A_LINE).map(|line| line.join(", "));
    format!("{} {{ {} }}", header_name(declared), lines.join(",\n"))
}

fn image_form(parameter: &Parameter, memory: &Memory) -> DataForm {
    let kind = parameter.image_kind().unwrap_or(ImageKind::Plane);
    let extent = Vec::from_iter(
        memory
            .extent
            .iter()
            .take(kind.axes().len())
            .map(|&side| side as usize),
    );
    if parameter.is_depth_image() {
        let format = FormatSpelling {
            short_name: None,
            order: "DEPTH",
            channel_type: "FLOAT",
            pixel: Type::of(Scalar::Float),
        };
        return DataForm::of_any_image(&format, kind, &extent);
    }
    let format = match memory.element.scalar {
        Scalar::Int => "rgba32i",
        Scalar::UInt => "rgba32ui",
        Scalar::Half => "rgba16f",
        _ => "rgba32f",
    };
    DataForm::of_image(format, kind, &extent)
}
