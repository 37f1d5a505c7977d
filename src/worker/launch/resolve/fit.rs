//! Whether one argument is of the kind and the type that its parameter takes.
//!
//! What the driver does not tell is not held against the argument.

use super::ProgramFacts;
use super::binding::is_null;
use crate::common::model::{Parameter, ParameterKind, TypeFacts};
use kernlit_parser::{Argument, ArgumentKind, Case, Diagnostic, ImageKind, ImageSpec, Span, Type};

/// Refuses a parameter that no argument can fit.
pub fn check_can_be_made(parameter: &Parameter, span: Span) -> Result<(), Diagnostic> {
    let Some(what) = parameter.takes_what_cannot_be_made() else {
        return Ok(());
    };
    let message = format!("{parameter} takes {what}, which kernlit cannot make");
    Err(Diagnostic::new(span, message))
}

/// A null pointer must not take the place of an output, which would then go unchecked.
fn check_takes_zero(parameter: &Parameter, span: Span) -> Result<(), Diagnostic> {
    let reason = match parameter.kind {
        ParameterKind::Value => return Ok(()),
        ParameterKind::Buffer if parameter.is_read_only => return Ok(()),
        ParameterKind::Buffer | ParameterKind::Local => "the kernel may write through it",
        ParameterKind::Unknown => {
            "the driver does not tell whether the kernel may write through it"
        }
        _ => "it is neither a value nor a pointer",
    };
    let message = format!("{parameter} is missing, and `other_args` gives it nothing: {reason}");
    let mistake = Diagnostic::new(span, message);
    Err(match parameter.kind {
        ParameterKind::Buffer => mistake.help(format!(
            "give it an `arg_out`, or write `arg_in: {} buffer char[0] NULL` if it is not used",
            parameter.short_name()
        )),
        _ => mistake,
    })
}

/// The image that the kernel would get.
pub fn image_given<'a>(case: &'a Case, argument: &'a Argument) -> Option<&'a ImageSpec> {
    let overlay = argument.overlay().map(|overlay| &overlay.image);
    overlay.or(case.image_of(argument))
}

fn check_kind(case: &Case, parameter: &Parameter, argument: &Argument) -> Result<(), Diagnostic> {
    use ParameterKind::*;
    let given = match &argument.kind {
        ArgumentKind::Zero => return check_takes_zero(parameter, argument.span),
        ArgumentKind::Named { .. } if image_given(case, argument).is_some() => Image,
        // piglit's way to give local memory.
        ArgumentKind::Buffer { .. } if is_null(argument) && parameter.kind == Local => Local,
        ArgumentKind::Buffer { .. } | ArgumentKind::Named { .. } => Buffer,
        ArgumentKind::Value { .. } => Value,
        ArgumentKind::Local(_) => Local,
        ArgumentKind::Image { .. } => Image,
        ArgumentKind::Sampler(_) => Sampler,
    };
    // A typedef of `sampler_t` looks like a value.
    let may_be_sampler =
        given == Sampler && parameter.kind == Value && parameter.built_in_type().is_none();
    if parameter.kind == Unknown || parameter.kind == given || may_be_sampler {
        return Ok(());
    }
    let words = |kind| match kind {
        Value => "a value",
        Buffer => "a buffer",
        Local => "local memory",
        Image => "an image",
        Sampler => "a sampler",
        Pipe => "a pipe",
        Queue => "a device queue",
        Unknown => "anything",
    };
    let message = format!(
        "{parameter} is `{}` and takes {}, but is given {}",
        parameter.type_name,
        words(parameter.kind),
        words(given)
    );
    let mistake = Diagnostic::new(argument.span, message);
    Err(match (&argument.kind, parameter.kind) {
        (ArgumentKind::Named { .. }, Image) => {
            mistake.help("to make an image from it, write `@NAME image FORMAT SIZE`")
        }
        _ => mistake,
    })
}

/// Checks all that the parameter's declaration shows.
pub fn check_declared(
    case: &Case,
    parameter: &Parameter,
    argument: &Argument,
) -> Result<(), Diagnostic> {
    check_kind(case, parameter, argument)?;
    let message = match (&argument.kind, image_given(case, argument)) {
        (ArgumentKind::Value { ty, .. }, _) => match parameter.built_in_type() {
            Some(declared) if !differ_at_most_in_sign(ty, &declared) => {
                format!("{parameter} is `{declared}`, but is given a value of type {ty}")
            }
            _ => return Ok(()),
        },
        (_, Some(spec)) if parameter.image_kind().is_some_and(|kind| kind != spec.kind) => {
            let (declared, given) = (&parameter.type_name, spec.kind.name());
            format!("{parameter} is `{declared}`, but is given a {given} image")
        }
        _ if argument.overlay().is_some()
            && parameter.image_kind() == Some(ImageKind::Line)
            && !parameter.is_buffer_image() =>
        {
            format!(
                "{parameter} is `{}`, but a 1d image of a buffer is an `image1d_buffer_t`",
                parameter.type_name
            )
        }
        (_, Some(spec)) if parameter.is_depth_image() && !spec.order.name.starts_with("DEPTH") => {
            let (declared, given) = (&parameter.type_name, spec.order.name);
            format!("{parameter} is `{declared}`, but is given an image of {given}, not DEPTH")
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::new(argument.span, message))
}

/// Checks the argument for a typedef or a struct, for which some drivers take anything.
pub fn check_named_type(
    case: &Case,
    parameter: &Parameter,
    argument: &Argument,
    program: &dyn ProgramFacts,
) -> Result<(), Diagnostic> {
    let name = &parameter.type_name;
    let facts = if parameter.is_image_typedef() {
        program.image_type(name).map(TypeFacts::Alias)
    } else if parameter.kind == ParameterKind::Value && parameter.built_in_type().is_none() {
        program.type_facts(name)
    } else {
        None
    };
    let Some(facts) = facts else {
        return Ok(());
    };
    let message = match (facts, &argument.kind) {
        (TypeFacts::Alias(alias), kind) => match (Type::built_in(&alias), kind) {
            (None, _) => {
                let plain = parameter.with_type(&alias);
                check_can_be_made(&plain, argument.span)?;
                return check_declared(case, &plain, argument);
            }
            (Some(declared), ArgumentKind::Value { ty, .. }) => {
                if differ_at_most_in_sign(ty, &declared) {
                    return Ok(());
                }
                format!("`{name}`, which is {alias}, but is given a value of type {ty}")
            }
            (Some(_), ArgumentKind::Zero) => return Ok(()),
            (Some(_), _) => format!("`{name}`, which is {alias}, but is given a sampler"),
        },
        (TypeFacts::Opaque { .. }, ArgumentKind::Zero) => return Ok(()),
        (TypeFacts::Opaque { bytes, .. }, ArgumentKind::Value { ty, .. }) => {
            if bytes == ty.size() as u64 {
                return Ok(());
            }
            return Err(parameter.wrong_size(argument.span, ty, Some(bytes)));
        }
        (TypeFacts::Opaque { .. }, _) => {
            format!("`{name}` and takes a value, but is given a sampler")
        }
    };
    let message = format!("{parameter} is {message}");
    Err(Diagnostic::new(argument.span, message))
}

pub fn differ_at_most_in_sign(given: &Type, declared: &Type) -> bool {
    let traits = |ty: &Type| match ty {
        Type::Vector { scalar, width } => Some((scalar.is_float(), scalar.size(), *width)),
        Type::Struct(_) => None,
    };
    traits(given) == traits(declared)
}
