//! Turns one recorded launch into the arguments of a case.

use super::case::{CaseArgument, Given, MemoryUse, RecordedCase, Shared};
use super::memory::{self, MemoryRange};
use super::obstacle::Obstacle;
use super::output::Output;
use super::recording::{RecordedData, RecordedLaunch};
use super::tolerance::Slack;
use super::types::{Types, Typing};
use super::values::{Element, TypeOrigin, Values};
use crate::common::model::{Parameter, ParameterKind, Signature};
use crate::parent::tools::skeleton::target_of;
use kernlit_parser::{DataForm, spell_sampler};
use kernlit_recorder::ledger::{Argument, Object};

/// One memory argument as the spool has it.
struct Recorded<'a> {
    parameter: &'a Parameter,
    object: Object,
    place: MemoryRange,
    data: RecordedData,
}

impl RecordedCase {
    /// The error says why no case can ever be made of it.
    pub fn new(
        recorded: &RecordedLaunch,
        data: Vec<RecordedData>,
        kernel: &Signature,
        types: &Types,
        is_exact: bool,
    ) -> Result<Self, Obstacle> {
        let launch = &recorded.launch;
        if kernel.parameters.len() != launch.arguments.len() {
            return Err(Obstacle::OtherKernel);
        }
        let plain = |parameter| types.description.without_typedef(parameter);
        let parameters = Vec::from_iter(kernel.parameters.iter().map(plain));
        let mut case = RecordedCase {
            kernel: launch.kernel.clone(),
            number: launch.number,
            range: launch.range.clone(),
            shared: Vec::new(),
            arguments: Vec::new(),
            unfinished: recorded.outputs.clone().err(),
            has_lost_padding: false,
            notes: Vec::new(),
        };
        let (mut memories, mut data) = (Vec::new(), data.into_iter());
        for (parameter, argument) in parameters.iter().zip(&launch.arguments) {
            if let Some(what) = parameter.takes_what_cannot_be_made() {
                let parameter = parameter.to_string();
                return Err(Obstacle::CannotMake { parameter, what });
            }
            let place = argument.object().as_ref().and_then(MemoryRange::of);
            let own_data = place.as_ref().and_then(|_| data.next());
            let mut given = match (argument.object(), place, own_data) {
                (Some(object), Some(place), Some(data))
                    if parameter.kind != ParameterKind::Value =>
                {
                    memories.push(Recorded {
                        parameter,
                        object,
                        place,
                        data,
                    });
                    // It is filled in below, once all that it may overlap is known.
                    Given::Words(String::new(), None)
                }
                _ => without_memory(parameter, argument, types)?,
            };
            if let Given::Value(Values { element, bytes }) = &mut given {
                case.has_lost_padding |= element.clear_padding(bytes);
            }
            let target = target_of(parameter);
            case.arguments.push(CaseArgument { target, given });
        }
        let places = Vec::from_iter(memories.iter().map(|member| member.place.clone()));
        for group in memory::overlapping(&places) {
            let group = Vec::from_iter(group.iter().map(|&at| &memories[at]));
            case.add_memory(&group, types, is_exact)?;
        }
        Ok(case)
    }

    /// `group` are arguments that have bytes in common, or one that has them to itself.
    fn add_memory(
        &mut self,
        group: &[&Recorded],
        types: &Types,
        is_exact: bool,
    ) -> Result<(), Obstacle> {
        let ends = group
            .iter()
            .flat_map(|member| [member.place.bytes.start, member.place.bytes.end]);
        let start = ends.clone().min().unwrap_or(0);
        let length = ends.clone().max().unwrap_or(0) - start;
        let step = ends.map(|end| end - start).fold(0, common_divisor);
        // The type of what is written decides the tolerance.
        let written = group.iter().find(|member| !member.parameter.is_read_only);
        let leader = written.unwrap_or(&group[0]);
        let image = match &leader.object {
            Object::Image(image) => Some(memory::image_form(image).ok_or_else(|| {
                let parameter = leader.parameter.to_string();
                Obstacle::OddImage { parameter }
            })?),
            _ => None,
        };
        let element = match &image {
            Some(image) => image.pixel.clone(),
            None if types.typing == Typing::UnsetAsBytes
                && !leader.parameter.is_read_only
                && !leader.data.unset.is_empty() =>
            {
                Element::byte()
            }
            None => element_for(group, leader, step, types),
        };
        // What one parameter writes as integers must not get the tolerance of another's floats.
        let agrees_on_floats = |member: &&Recorded| {
            member.parameter.is_read_only || types.of_memory(member.parameter, step).has_floats()
        };
        let slack = match &image {
            _ if is_exact => Slack::None,
            Some(image) if image.has_levels => Slack::Levels,
            Some(_) if element.has_floats() => Slack::Floats,
            None if element.has_floats() && group.iter().all(agrees_on_floats) => Slack::Floats,
            _ => Slack::None,
        };
        // Padding holds whatever the host's memory did. A buffer that ends within a struct has it
        // too, although the header gives that buffer as bytes.
        let declared = types
            .declared(leader.parameter)
            .filter(|_| group.len() == 1);
        let padded = declared
            .filter(Element::has_padding)
            .unwrap_or_else(|| element.clone());
        let mut values = |mut bytes: Vec<u8>| {
            self.has_lost_padding |= padded.clear_padding(&mut bytes);
            let element = element.clone();
            Values { element, bytes }
        };
        let form_of = |values: &Values| match &image {
            Some(image) => image.form.clone(),
            None => DataForm::starting(format!("buffer {}", values.declaration())),
        };

        let name = format!("shared_{}", self.shared.len() + 1);
        if group.len() > 1 {
            let mut whole = vec![0; length];
            for member in group {
                whole[member.place.bytes.start - start..][..member.data.before.len()]
                    .copy_from_slice(&member.data.before);
            }
            let whole = values(whole);
            self.shared.push(Shared {
                name: name.clone(),
                form: form_of(&whole),
                before: whole,
                has_data: true,
            });
        }
        for member in group {
            let before = values(member.data.before.clone());
            let first = member.place.bytes.start - start;
            let form = if group.len() == 1 {
                form_of(&before)
            } else if before.bytes.len() == length {
                DataForm::starting(format!("@{name}"))
            } else {
                let from = first / element.layout.size;
                DataForm::starting(format!("@{name}[{from}:{}]", from + before.length()))
            };
            self.arguments[member.parameter.index].given = Given::Memory(Box::new(MemoryUse {
                form,
                shared: (group.len() > 1).then(|| (self.shared.len() - 1, first)),
                is_image: image.is_some(),
                is_output: !member.parameter.is_read_only,
                output: Output {
                    before,
                    unset: member.data.unset.clone(),
                    has_data: true,
                    after: member.data.after.clone().map(&mut values),
                    slack,
                    marks: Vec::new(),
                    is_unordered: false,
                    bound: Default::default(),
                },
            }));
        }
        Ok(())
    }
}

/// A pointer to a struct takes no buffer of another struct, but any pointer takes bytes.
fn element_for(group: &[&Recorded], leader: &Recorded, step: usize, types: &Types) -> Element {
    let element = types.of_memory(leader.parameter, step);
    let agrees = |member: &&Recorded| types.of_memory(member.parameter, step) == element;
    match element.origin == TypeOrigin::BuiltIn || group.iter().all(agrees) {
        true => element,
        false => Element::byte(),
    }
}

fn common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

/// An argument that is no buffer and no image.
fn without_memory(
    parameter: &Parameter,
    argument: &Argument,
    types: &Types,
) -> Result<Given, Obstacle> {
    use ParameterKind::{Buffer, Local, Sampler, Unknown, Value};
    let name = parameter.to_string();
    let null = || Given::Words("buffer uchar[1] NULL".into(), None);
    match (argument, parameter.kind) {
        (Argument::Size(_), Buffer) => Ok(null()),
        (Argument::Bytes { bytes, .. }, Buffer) if bytes.iter().all(|&it| it == 0) => Ok(null()),
        // Without a signature, this is either. The form with `NULL` stands for both.
        (Argument::Size(bytes), Unknown) if *bytes == size_of::<usize>() => Ok(null()),
        (Argument::Size(bytes), Local | Unknown) => {
            let element = types.of_memory(parameter, *bytes);
            let words = format!("local {element}[{}]", bytes / element.layout.size);
            Ok(Given::Words(words, Some(element)))
        }
        (
            Argument::Bytes {
                object:
                    Some(Object::Sampler {
                        is_normalized,
                        addressing,
                        filter,
                    }),
                ..
            },
            Sampler | Unknown,
        ) => {
            let words = spell_sampler(*is_normalized, *addressing, *filter);
            let words = words.ok_or(Obstacle::OddSampler { parameter: name })?;
            Ok(Given::Words(words, None))
        }
        (Argument::Bytes { bytes, .. }, Value | Unknown) if !bytes.is_empty() => {
            let element = types.of_value(parameter, bytes.len());
            Ok(Given::Value(Values {
                element: element.ok_or(Obstacle::HugeValue { parameter: name })?,
                bytes: bytes.clone(),
            }))
        }
        _ => Err(Obstacle::UnknownObject { parameter: name }),
    }
}
