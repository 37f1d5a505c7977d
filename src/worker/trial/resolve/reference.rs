//! The trial in which a reference kernel supplies another trial's expected values.
//!
//! The reference works on copies, so it leaves no trace that the tested kernel could use.

use super::{CaseContext, LocalArgument, ReadNamed, arguments, launch};
use crate::common::model::{Finding, Parameter, ParameterKind, Signature};
use crate::worker::trial::types::{Argument, NewMemory, OutputStart, Trial, Value};
use crate::worker::values::array::Array;
use kernlit_parser::{Diagnostic, Spanned};
use std::collections::HashMap;
use std::sync::Arc;

/// `tested` with the kernel `name` in its place. Its outputs are those that name this reference.
pub fn reference_trial<'a>(
    context: CaseContext<'a>,
    tested: &Trial<'a>,
    name: &Spanned<String>,
    read: ReadNamed,
) -> Result<Trial<'a>, Finding> {
    if name.value == tested.kernel.name {
        let message = "a kernel cannot be its own reference: that would check nothing";
        return Err(Finding::mistake(name.span, message));
    }
    let kernel = launch::find_kernel(context, Some(name), name.span)?;
    check_same_parameters(&tested.kernel, &kernel, name)?;
    let mut local = Vec::new();
    for (index, argument) in tested.arguments.iter().enumerate() {
        if let Value::Local(bytes) = argument.value {
            let bytes = bytes.into();
            local.push(LocalArgument { index, bytes });
        }
    }
    arguments::check_local_memory(context, &kernel, &local)?;

    let mut outputs = tested.outputs.clone();
    outputs.retain(|output| output.reference().is_some_and(|it| it.value == name.value));
    for output in &mut outputs {
        // What an earlier launch has had counts as given, since its copy is.
        if let Value::Named { is_blank, .. } = tested.arguments[output.index].value {
            output.start = if is_blank {
                OutputStart::OwnFill
            } else {
                OutputStart::Given
            };
        }
    }
    Ok(Trial {
        kernel,
        arguments: with_named_buffers_copied(&tested.arguments, read)?,
        outputs,
        ..*tested
    })
}

/// `trial` as it would run now, but on copies of its named buffers and with nothing expected.
pub fn on_copies<'a>(trial: &Trial<'a>, read: ReadNamed) -> Result<Trial<'a>, Finding> {
    Ok(Trial {
        kernel: trial.kernel.clone(),
        arguments: with_named_buffers_copied(&trial.arguments, read)?,
        outputs: Vec::new(),
        ..*trial
    })
}

fn check_same_parameters(
    tested: &Signature,
    reference: &Signature,
    name: &Spanned<String>,
) -> Result<(), Diagnostic> {
    // A buffer may have any element type, but a value is passed as its bytes.
    let traits = |it: &Parameter| match it.kind {
        ParameterKind::Value => (it.kind, it.built_in_type()),
        _ => (it.kind, None),
    };
    let [ours, theirs] = [tested, reference].map(|kernel| kernel.parameters.iter().map(traits));
    if ours.eq(theirs) {
        return Ok(());
    }
    let message = format!(
        "the reference `{}` must have the same parameters as `{}`",
        reference.name, tested.name
    );
    let both = [tested.declaration(), reference.declaration()];
    Err(Diagnostic::new(name.span, message).help(both.join("\n")))
}

fn with_named_buffers_copied<'a>(
    arguments: &[Argument<'a>],
    read: ReadNamed,
) -> Result<Vec<Argument<'a>>, Finding> {
    let mut copies = arguments.to_vec();
    // A buffer that is passed twice must stay one buffer.
    let mut first_use = HashMap::new();
    for (index, copy) in copies.iter_mut().enumerate() {
        let Value::Named {
            buffer,
            extent,
            is_blank,
        } = copy.value.clone()
        else {
            continue;
        };
        let first = *first_use.entry(buffer).or_insert(index);
        if first != index {
            copy.value = Value::SameAs(first);
            continue;
        }
        let mut contents = None;
        if !is_blank {
            let (layout, bytes) = (extent.layout.clone(), read(buffer)?);
            contents = Some(Arc::new(Array { layout, bytes }));
        }
        copy.value = Value::New(NewMemory {
            extent,
            image: None,
            contents,
        });
    }
    Ok(copies)
}
