//! Turns one recorded launch into the arguments of a case.

use super::case::{CaseArgument, Given, MemoryUse, RecordedCase, Shared};
use super::memory::{self, ImageForm, MemoryRange};
use super::obstacle::Obstacle;
use super::output::Output;
use super::recording::{RecordedData, RecordedLaunch};
use super::tolerance::Slack;
use super::types::{Types, Typing};
use super::values::{Element, TypeOrigin, Values};
use crate::common::model::{Parameter, ParameterKind, Signature};
use crate::parent::tools::skeleton::target_of;
use kernlit_parser::{DataForm, MemoryFlag, spell_sampler};
use kernlit_recorder::ledger::{Argument, Object, Permission};

/// One memory argument as the spool has it.
struct Recorded<'a> {
    parameter: &'a Parameter,
    object: Object,
    place: MemoryRange,
    data: RecordedData,
    flag: Option<MemoryFlag>,
    /// `None` for a buffer.
    image: Option<ImageForm>,
}

impl Recorded<'_> {
    fn odd_image(&self) -> Obstacle {
        let parameter = self.parameter.to_string();
        Obstacle::OddImage { parameter }
    }

    /// The type of its elements, in memory whose parts all start and end at multiples of `step`.
    fn element(&self, step: usize, types: &Types) -> Element {
        match &self.image {
            Some(image) if step.is_multiple_of(image.pixel.layout.size) => image.pixel.clone(),
            Some(_) => Element::byte(),
            None => types.of_memory(self.parameter, step),
        }
    }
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
        let (mut memories, mut data) = (Vec::new(), data.into_iter().enumerate());
        for (parameter, argument) in parameters.iter().zip(&launch.arguments) {
            if let Some(what) = parameter.takes_what_cannot_be_made() {
                let parameter = parameter.to_string();
                return Err(Obstacle::CannotMake { parameter, what });
            }
            let place = argument.object().as_ref().and_then(MemoryRange::of);
            let own_data = place.as_ref().and_then(|_| data.next());
            let mut given = match (argument.object(), place, own_data) {
                (Some(object), Some(place), Some((number, data)))
                    if parameter.kind != ParameterKind::Value =>
                {
                    let mut member = Recorded {
                        parameter,
                        object,
                        place,
                        data,
                        flag: launch.permissions.get(number).and_then(flag_of),
                        image: None,
                    };
                    if let Object::Image(image) = &object {
                        member.image = Some(memory::image_form(image).ok_or(member.odd_image())?);
                    }
                    memories.push(member);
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
        let span = ends.clone().min().unwrap_or(0)..ends.clone().max().unwrap_or(0);
        let step = ends.map(|end| end - span.start).fold(0, common_divisor);
        // The type of what is written decides the tolerance.
        let writers = || group.iter().filter(|member| !member.parameter.is_read_only);
        let leader = writers().next().unwrap_or(&group[0]);
        // Without a signature, only an overlay says that an image is made from a buffer.
        let is_named = group.len() > 1
            || (memory::is_buffer_image(&leader.object)
                && leader.parameter.kind == ParameterKind::Unknown);
        let has_backing = |member: &&Recorded| matches!(member.object, Object::Image(image) if image.backing.is_some());
        let has_overlays = is_named && group.iter().any(has_backing);
        // The image that the memory is declared as.
        let image = leader.image.as_ref().filter(|_| !has_overlays);
        let element = match image {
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
        let has_levels = |member: &&Recorded| {
            member
                .image
                .as_ref()
                .is_some_and(|own| own.has_levels && own.pixel == element)
        };
        let has_floats = |member: &&Recorded| match &member.image {
            Some(image) => image.pixel.has_floats(),
            None => types.of_memory(member.parameter, step).has_floats(),
        };
        let slack = if is_exact {
            Slack::None
        } else if has_levels(leader) && writers().all(has_levels) {
            Slack::Levels
        } else if element.has_floats() && writers().all(has_floats) {
            Slack::Floats
        } else {
            Slack::None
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
        let form_of = |values: &Values| match image {
            Some(image) => image.form.clone(),
            None => DataForm::starting(format!("buffer {}", values.declaration())),
        };

        let name = format!("shared_{}", self.shared.len() + 1);
        let members = Vec::from_iter(group.iter().map(|member| (&member.place, &member.data)));
        let whole = is_named.then(|| memory::joined(&members, &span));
        if let Some(whole) = &whole {
            let before = values(whole.before.clone());
            self.shared.push(Shared {
                name: name.clone(),
                form: form_of(&before),
                before,
                has_data: true,
            });
        }
        for member in group {
            let bytes = &member.place.bytes;
            let part = bytes.start - span.start..bytes.end - span.start;
            let of_whole = whole.as_ref().map(|whole| memory::part_of(whole, &part));
            let data = of_whole.as_ref().unwrap_or(&member.data);
            let before = values(data.before.clone());
            let mut form = if !is_named {
                form_of(&before)
            } else if part.len() == span.len() {
                DataForm::starting(format!("@{name}"))
            } else {
                let from = part.start / element.layout.size;
                DataForm::starting(format!("@{name}[{from}:{}]", from + before.length()))
            };
            if let Some(own) = member.image.as_ref().filter(|_| has_overlays) {
                form.start += &format!(" {}", own.overlay.as_ref().ok_or(member.odd_image())?);
            }
            self.arguments[member.parameter.index].given = Given::Memory(Box::new(MemoryUse {
                flag: member.flag,
                form,
                shared: is_named.then(|| (self.shared.len() - 1, part.start)),
                is_image: member.image.is_some(),
                is_output: !member.parameter.is_read_only,
                output: Output {
                    before,
                    unset: data.unset.clone(),
                    has_data: true,
                    after: data.after.clone().map(&mut values),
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

fn flag_of(permission: &Permission) -> Option<MemoryFlag> {
    match permission {
        Permission::ReadWrite => None,
        Permission::ReadOnly => Some(MemoryFlag::ReadOnly),
        Permission::WriteOnly => Some(MemoryFlag::WriteOnly),
    }
}

/// A pointer to a struct takes no buffer of another struct, but any pointer takes bytes.
fn element_for(group: &[&Recorded], leader: &Recorded, step: usize, types: &Types) -> Element {
    let element = leader.element(step, types);
    let agrees = |member: &&Recorded| member.element(step, types) == element;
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
