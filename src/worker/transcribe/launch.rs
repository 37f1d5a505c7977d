//! Turns one resolved launch into plain data.

use super::usual_fills;
use crate::common::model::transcript::{
    Bytes, ImageFormat, Omission, Passed, Standard, TranscribedArgument, TranscribedLaunch,
    TranscribedMemory, TranscribedOutput, TranscribedOverlay, TranscribedSampler,
};
use crate::common::model::{Finding, Flushing};
use crate::worker::case::write_only_suspects;
use crate::worker::launch::resolve::{self, CaseContext};
use crate::worker::launch::types::{NewMemory, Observed, Output, Readback, Resolved, Value};
use crate::worker::launch::{check, run};
use crate::worker::values::array::Array;
use crate::worker::values::fill;
use kernlit_parser::{Data, ImageSpec};
use std::sync::Arc;

/// Without its checks and its premises. It has outputs only if it `is_checked`.
pub fn of(resolved: &Resolved, program: usize, is_checked: bool) -> TranscribedLaunch {
    let (indices, likely) = (0..resolved.arguments.len(), run::likely_type(resolved));
    let outputs = resolved.outputs.iter().filter(|_| is_checked);
    TranscribedLaunch {
        span: resolved.span,
        program,
        kernel: resolved.kernel.name.clone(),
        range: resolved.range,
        arguments: indices.map(|index| argument(resolved, index)).collect(),
        outputs: outputs.map(|it| output(resolved, it)).collect(),
        checks: Vec::new(),
        premises: Vec::new(),
        local_fills: Vec::from_iter(usual_fills().map(|it| fill::local_bytes(it, likely))),
    }
}

pub fn memory(new: &NewMemory) -> TranscribedMemory {
    TranscribedMemory {
        ty: new.extent.layout.ty.clone(),
        along: new.extent.along,
        image: new.image.map(|image| format(image.spec, image.is_written)),
        contents: new.contents.as_ref().map(bytes),
    }
}

fn bytes(array: &Arc<Array>) -> Bytes {
    array.bytes.clone().into()
}

fn format(spec: &ImageSpec, is_written: bool) -> ImageFormat {
    ImageFormat {
        kind: spec.kind,
        order: spec.order.into(),
        channel_type: spec.channel_type.into(),
        is_written,
    }
}

fn argument(resolved: &Resolved, index: usize) -> TranscribedArgument {
    let (argument, parameter) = (&resolved.arguments[index], resolved.parameter(index));
    let value = match &argument.value {
        Value::Plain(array) => Passed::Plain {
            ty: array.layout.ty.clone(),
            bytes: bytes(array),
        },
        Value::Sampler(sampler) => Passed::Sampler(TranscribedSampler {
            normalized_coords: sampler.normalized_coords,
            addressing_mode: sampler.addressing_mode.into(),
            filter_mode: sampler.filter_mode.into(),
        }),
        Value::Local(bytes) => Passed::Local(*bytes),
        Value::Null => Passed::Null,
        Value::LocalOrNull(bytes) => Passed::LocalOrNull(*bytes),
        Value::New(new) => Passed::Own(memory(new)),
        Value::Named(named) => Passed::Named {
            buffer: named.buffer,
            part: named.part.clone(),
            contents: named.contents.as_ref().map(bytes),
        },
        Value::SameAs(_) => unreachable!("only a launch on copies has such an argument"),
    };
    let is_own_output = matches!(value, Passed::Own(_)) && resolved.output_for(index).is_some();
    TranscribedArgument {
        parameter: parameter.clone(),
        value,
        flag: argument.flag,
        may_change: !resolved.is_read_only_by_flag(index)
            && (!parameter.is_read_only || is_own_output),
        overlay: argument.overlay.map(|overlay| TranscribedOverlay {
            format: format(overlay.spec, overlay.is_written),
            along: overlay.along,
            pixel_bytes: overlay.spec.pixel_size(),
            pitch: overlay.pitch,
        }),
    }
}

fn output(resolved: &Resolved, output: &Output) -> TranscribedOutput {
    let written = output.written;
    let is_named = matches!(resolved.arguments[output.index].value, Value::Named(_));
    let standard = match (&written.data, &output.expectation) {
        (Data::Reference(name), _) => Standard::Reference(name.value.clone()),
        (Data::Unchanged, _) if is_named => Standard::Unchanged,
        (_, None) => Standard::Pending,
        // Whoever reads the transcript knows whether its own device may flush.
        (_, Some(expected)) if written.ftz => {
            let flushed = expected.clone().with_ftz(|_| Flushing::Allowed);
            Standard::Values(flushed.written_out())
        }
        (_, Some(expected)) => Standard::Values(expected.written_out()),
    };
    TranscribedOutput {
        index: output.index,
        span: output.span,
        ty: output.extent.layout.ty.clone(),
        standard,
        tolerances: written.tolerances.clone(),
        unordered: written.unordered,
        ftz: written.ftz,
    }
}

/// What a run checks of this launch beyond its transcript. It is an error if a reference does not
/// suit the launch.
pub fn omissions(
    context: CaseContext,
    resolved: &Resolved,
    has_variables: bool,
) -> Result<Vec<Omission>, Finding> {
    let span_of = |index: usize| resolved.arguments[index].span;
    let suspects = write_only_suspects(resolved).into_iter().map(span_of);
    let mut all = Vec::from_iter(suspects.map(Omission::WriteOnly));
    let untouched = Observed {
        memories: Vec::from_iter(resolved.arguments.iter().map(|_| Readback::default())),
        finals: Vec::new(),
        times: Default::default(),
    };
    let broken = check::broken_flags(resolved, &untouched);
    all.extend(broken.iter().map(|flag| Omission::ImageFlag(flag.span)));
    for (index, argument) in resolved.arguments.iter().enumerate() {
        if argument.overlay.is_some() && run::is_reached_otherwise(resolved, index) {
            all.push(Omission::SharedOverlay(argument.span));
        }
    }
    for output in &resolved.outputs {
        if let Some(name) = output.reference() {
            resolve::reference_kernel(context, resolved, name)?;
            all.extend(has_variables.then_some(Omission::ReferenceWithVariables(output.span)));
        } else if output.written.data == Data::Pending {
            all.push(Omission::Pending(output.span));
        }
    }
    Ok(all)
}
