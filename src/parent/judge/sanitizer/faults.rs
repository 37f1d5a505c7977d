//! The words for one faulty place.

use crate::common::model::SanitizerFault;
use crate::parent::judge::{TestText, Words};
use kernlit_reports::text::counted;
use kernlit_sanitizer::{
    Access, Actor, AddressSpace, Channels, Fault, Location, Object, Problem, Rival, SamplerMisuse,
    SourceLine, WorkItem,
};

pub fn fault(found: &SanitizerFault, text: &TestText) -> Words {
    let (fault, line) = (&found.fault, &found.fault.at.line);
    let mut message = format!("`{}` {}", found.kernel, headline(fault));
    let is_in_test = line.file == text.name();
    if !is_in_test {
        message += &format!(", at {}:{}", line.file, line.number);
    }
    if let Some(number) = found.launch {
        message += &format!(", in launch {number}");
    }
    let actor = match fault.problem {
        Problem::Race {
            is_by_copy: true, ..
        } => copy(&fault.item.group),
        _ => item(&fault.item),
    };
    let check = fault.problem.check().name();
    let mut detail = deed(&actor, verb(fault.access), &fault.at);
    if let Problem::Race { other, .. } = &fault.problem {
        detail += &deed(&rival(other), verb(other.access), &other.at);
    }
    detail.extend(explanation(fault).map(|sentence| sentence + "\n"));
    let at_least = if fault.is_count_cut { "at least " } else { "" };
    detail += &format!("seen {at_least}{}", counted(fault.count as usize, "time"));
    if found.places_left_out > 0 {
        let more = counted(found.places_left_out, "more place");
        detail += &format!("\n\nthe sanitizer has found {more}");
    }
    Words {
        message: format!("{message} [{check}]"),
        detail,
        line: is_in_test.then_some(line.number),
    }
}

/// What the kernel does wrong, as the end of a sentence about it.
fn headline(fault: &Fault) -> String {
    let does = verb(fault.access);
    match &fault.problem {
        Problem::BadIndex {
            array,
            index,
            length,
        } => format!(
            "{does} out of bounds: {array}[{index}], but `{array}` has {}",
            counted(*length as usize, "element")
        ),
        Problem::Outside {
            object,
            offset,
            size,
            object_bytes,
        } => format!(
            "{does} out of bounds: {}, but {} has {}",
            elements(object, *offset, *size),
            name(object),
            counted((object_bytes / object.element_bytes) as usize, "element")
        ),
        Problem::Null(Some(object)) => format!("{does} through {}, which is NULL", name(object)),
        Problem::Null(None) => format!("{does} through a null pointer"),
        Problem::Stray => format!("{does} through a pointer that lies outside every object"),
        Problem::OutsideImage {
            image,
            coordinate,
            extent,
        } => {
            let coordinate = tuple(coordinate.iter().map(|number| short_number(*number)));
            let extent = Vec::from_iter(extent.iter().map(u32::to_string)).join("x");
            let image = name(image);
            format!("{does} outside the image {image}: at {coordinate}, but it is {extent} pixels")
        }
        Problem::WrongSampler { image, misuse } => {
            format!("reads the image {} {}", name(image), with_sampler(*misuse))
        }
        Problem::WrongChannels {
            image,
            actual,
            assumed,
        } => {
            let (image, actual, assumed) = (name(image), channels(*actual), channels(*assumed));
            format!("{does} the image {image} as {assumed}, but it holds {actual}")
        }
        Problem::Misaligned {
            object,
            offset,
            alignment,
        } => format!(
            "{does} at byte {offset} of {} through a pointer that is not aligned to \
             {alignment} bytes",
            name(object)
        ),
        Problem::Divergent { .. } => "has a barrier that only some items of a group reach".into(),
        Problem::Race {
            object,
            offset,
            is_by_copy,
            other,
        } => {
            let (first, second) = match (is_by_copy, &other.actor) {
                (false, Actor::Copy(_)) => ("one work-item", "a copy"),
                (true, Actor::Item(_) | Actor::SubGroup(..)) => ("a copy", "a work-item"),
                (true, _) => ("one copy", "another"),
                (false, _) => ("one work-item", "another"),
            };
            let (place, other_does) = (elements(object, *offset as i64, 1), verb(other.access));
            let too = if other_does == does { " too" } else { "" };
            format!("has a race on {place}: {first} {does} it, and {second} {other_does} it{too}")
        }
        Problem::Unwritten { object, offset } => format!(
            "{does} local memory that no work-item has written: {}",
            elements(object, *offset as i64, 1)
        ),
    }
}

fn explanation(fault: &Fault) -> Option<String> {
    Some(match &fault.problem {
        Problem::Outside {
            offset,
            size,
            object_bytes,
            ..
        } => format!(
            "the access takes {} at offset {offset}, and the object has {object_bytes}",
            counted(*size as usize, "byte")
        ),
        Problem::Misaligned {
            offset, alignment, ..
        } if offset.unsigned_abs().is_multiple_of(*alignment) => format!(
            "the object itself is not aligned so; declare it \
             `__attribute__((aligned({alignment})))`"
        ),
        Problem::Misaligned { .. } => "`vload` and `vstore` need only a scalar's alignment".into(),
        Problem::Divergent { absent } => format!("{} does not reach it at that time", item(absent)),
        Problem::Race {
            object,
            other,
            is_by_copy,
            ..
        } => {
            let (Actor::Item(WorkItem { group, .. })
            | Actor::SubGroup(_, group)
            | Actor::Copy(group)) = &other.actor;
            let cause = match object.space {
                _ if *group != fault.item.group => "no barrier can order two work-groups",
                _ if matches!(other.actor, Actor::Copy(_)) => {
                    "a copy lasts until `wait_group_events`"
                }
                _ if object.is_image => "no barrier orders the two",
                AddressSpace::Local => "no barrier with CLK_LOCAL_MEM_FENCE orders the two",
                _ => "no barrier with CLK_GLOBAL_MEM_FENCE orders the two",
            };
            let mut advice = format!("{cause}\n");
            // Neither an image nor a copy has atomic operations.
            if !object.is_image && !is_by_copy && !matches!(other.actor, Actor::Copy(_)) {
                advice += "if it is a counter or a sum, update it with an atomic operation, \
                    such as `atomic_add`\n";
            }
            advice + "if either order will do, add `allow: races` to the header"
        }
        _ => return None,
    })
}

/// Who does what where, over the source line and that of any macro.
fn deed(actor: &str, does: &str, at: &Location) -> String {
    let quoted =
        |line: &SourceLine| format!("at {}:{}:\n    {}\n", line.file, line.number, line.text);
    let mut text = format!("{actor} {does} {}", quoted(&at.line));
    if let Some(line) = &at.in_macro {
        text += &format!("in a macro, {}", quoted(line));
    }
    text
}

fn verb(access: Access) -> &'static str {
    match access {
        Access::Read => "reads",
        Access::Write => "writes",
        Access::Update => "updates",
        Access::Atomic => "atomically accesses",
        Access::None => "waits",
    }
}

fn item(item: &WorkItem) -> String {
    let [global, local, group] = [&item.global, &item.local, &item.group].map(tuple);
    format!("work-item {global} (item {local} of group {group})")
}

fn rival(rival: &Rival) -> String {
    match &rival.actor {
        Actor::Item(other) => item(other),
        Actor::SubGroup(id, group) => format!("sub-group {id} of group {}", tuple(group)),
        Actor::Copy(group) => copy(group),
    }
}

fn copy(group: &[u64]) -> String {
    format!("an asynchronous copy of group {}", tuple(group))
}

/// One number stands alone, and several in parentheses.
fn tuple(numbers: impl IntoIterator<Item: ToString>) -> String {
    let numbers: Vec<String> = numbers.into_iter().map(|it| it.to_string()).collect();
    match &numbers[..] {
        [only] => only.clone(),
        _ => format!("({})", numbers.join(", ")),
    }
}

/// A coordinate was an `int` or a `float`.
fn short_number(number: f64) -> String {
    match number.fract() == 0.0 && number.abs() <= f64::from(u32::MAX) {
        true => number.to_string(),
        false => format!("{:?}", number as f32),
    }
}

fn name(object: &Object) -> String {
    let named = object.name.as_ref().map(|name| format!("`{name}`"));
    named.unwrap_or("a literal".into())
}

/// The elements that hold these bytes. Those of a table or an image are counted through all of its
/// rows.
fn elements(object: &Object, offset: i64, size: u64) -> String {
    let index_at = |byte: i128| byte.div_euclid(object.element_bytes.into());
    let first = index_at(offset.into());
    let last = index_at(i128::from(offset) + i128::from(size) - 1);
    let name = object.name.as_deref().unwrap_or("literal");
    match object.dimensions {
        _ if object.is_image => format!("pixel {first} of `{name}`"),
        0 if (first, last) == (0, 0) => format!("`{name}`"),
        0 | 1 if first == last => format!("{name}[{first}]"),
        0 | 1 => format!("{name}[{first}] to {name}[{last}]"),
        _ if first == last => format!("element {first} of `{name}`"),
        _ => format!("elements {first} to {last} of `{name}`"),
    }
}

fn with_sampler(misuse: SamplerMisuse) -> &'static str {
    match misuse {
        SamplerMisuse::NormalizedIntegers => {
            "at integer coordinates with a sampler for normalized ones, which is undefined"
        }
        SamplerMisuse::LinearAtIntegers => {
            "at integer coordinates with a linear filter, which is undefined"
        }
        SamplerMisuse::LinearOfIntegers => "as integers with a linear filter, which is undefined",
        SamplerMisuse::RepeatingUnnormalized => {
            "with a sampler that repeats but is not normalized, which is undefined"
        }
    }
}

fn channels(channels: Channels) -> &'static str {
    match channels {
        Channels::Float => "floats",
        Channels::Signed => "signed integers",
        Channels::Unsigned => "unsigned integers",
    }
}
