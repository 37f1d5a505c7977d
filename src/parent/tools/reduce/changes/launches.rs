//! Fewer launches, and fewer outputs.

use super::{Action, Changes, Owner};
use crate::common::model::SavedOutputs;
use crate::common::model::transcript::{Passed, TranscribedBuffer};
use crate::parent::tools::reduce::specimen::{Argument, Compared, Launch, Specimen};
use kernlit_reducer::halvings;

pub fn add(specimen: &Specimen, compares_values: bool, all: &mut Changes) {
    let launches = &specimen.launches;
    let outputs = Vec::from_iter(launches.iter().flat_map(|launch| {
        let compared = launch.arguments.iter().filter(|own| own.compared.is_some());
        compared.map(|own| (launch.number, own.name().to_owned()))
    }));
    for (number, name) in outputs
        .iter()
        .filter(|_| compares_values && outputs.len() > 1)
        .cloned()
    {
        let kept = Owner::Argument(number, name);
        all.edit(("output", kept.clone()), move |specimen| {
            let compared = kept.argument(specimen).and_then(|own| own.compared.take());
            specimen.launches.retain(|own| own.number <= number);
            compare_nothing(specimen);
            if let Some(argument) = kept.argument(specimen) {
                argument.compared = compared;
            }
        });
    }
    let last = launches.len().saturating_sub(1);
    for count in [last, last.div_ceil(2), 1].into_iter().filter(|_| last > 0) {
        all.add(("fold", launches[count].number), Action::Fold(count));
    }
    for count in [1, last.div_ceil(2), last].into_iter().filter(|_| last > 0) {
        all.edit(("end", launches[count].number), move |specimen| {
            specimen.launches.truncate(count);
            compare_nothing(specimen);
            let last = &mut specimen.launches[count - 1..];
            compare_last_writes(last, &specimen.buffers);
        });
    }
    let numbers = Vec::from_iter(launches.iter().map(|own| own.number));
    for gone in halvings(&numbers)
        .into_iter()
        .skip(1)
        .map(<[usize]>::to_vec)
    {
        all.edit(("launches", gone.clone()), move |specimen| {
            specimen.launches.retain(|own| !gone.contains(&own.number));
        });
    }
}

fn compare_nothing(specimen: &mut Specimen) {
    let all = specimen
        .launches
        .iter_mut()
        .flat_map(|own| &mut own.arguments);
    all.filter(|own| own.compared.is_some())
        .for_each(Argument::stop_comparing);
}

/// Makes an output of each named buffer, or each part of one, where it may be written last.
fn compare_last_writes(launches: &mut [Launch], buffers: &[TranscribedBuffer]) {
    let mut seen = Vec::new();
    for argument in launches.iter_mut().rev().flat_map(|own| &mut own.arguments) {
        if let Passed::Named { buffer, part, .. } = &argument.given.value
            && !argument.given.parameter.is_read_only
            && !seen.contains(&(*buffer, part.clone()))
        {
            seen.push((*buffer, part.clone()));
            argument.compared = Some(Compared::exactly(&buffers[*buffer].memory.ty));
        }
    }
}

/// The first `count` launches, with all that they leave to the others as their outputs.
pub fn prefix_of(specimen: &Specimen, count: usize) -> Specimen {
    let mut prefix = specimen.clone();
    prefix.launches.truncate(count);
    compare_nothing(&mut prefix);
    compare_last_writes(&mut prefix.launches, &prefix.buffers);
    prefix
}

/// The specimen without the launches of `prefix`, whose outputs were `left`.
pub fn with_state(specimen: &Specimen, prefix: &Specimen, left: &SavedOutputs) -> Specimen {
    let mut rest = specimen.clone();
    rest.launches.drain(..prefix.launches.len());
    for (index, launch) in prefix.launches.iter().enumerate() {
        for (place, argument) in launch.arguments.iter().enumerate() {
            let Passed::Named {
                buffer,
                part,
                contents,
            } = &argument.given.value
            else {
                continue;
            };
            let saved = left.of(index, place).map(|output| &output.bytes);
            let Some(bytes) = saved.or(contents.as_deref()) else {
                continue;
            };
            let memory = &mut rest.buffers[*buffer].memory;
            let size = memory.length() as usize * memory.ty.size();
            let whole = memory.contents.get_or_insert_with(|| vec![0; size].into());
            let from_part = whole
                .iter_mut()
                .skip(part.as_ref().map_or(0, |part| part.start));
            from_part.zip(bytes).for_each(|(byte, new)| *byte = *new);
        }
    }
    rest
}
