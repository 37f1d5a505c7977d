//! Matches a launch's arguments to its kernel's parameters.
//!
//! Drivers crash on some mismatches and pass others in silence, so every argument is checked here
//! against all that the driver tells of its parameter.

use super::ProgramFacts;
use crate::common::model::{Parameter, ParameterKind, Signature, TypeFacts};
use kernlit_parser::{Argument, ArgumentKind, Data, Diagnostic, Direction, Launch, Target, Type};

/// A *binding* is one parameter with the lines of the header that are about it.
#[derive(Clone)]
pub struct Binding<'a> {
    pub parameter: Parameter,
    /// The `arg_in`, or else the `arg_out`.
    pub given: &'a Argument,
    pub output: Option<&'a Argument>,
}

impl Binding<'_> {
    /// The index of the named buffer that the parameter is given, if it is given one.
    pub fn named_buffer(&self) -> Option<usize> {
        match self.given.kind {
            ArgumentKind::Named { buffer, .. } => Some(buffer),
            _ => None,
        }
    }

    /// Whether the test says what the argument holds before the launch, or may have.
    pub fn has_input(&self) -> bool {
        self.given.direction == Direction::In || self.named_buffer().is_some()
    }

    /// Whether an image must be made so that the kernel can write to it.
    pub fn is_written(&self) -> bool {
        self.output.is_some() || !self.parameter.is_read_only
    }
}

pub fn is_null(argument: &Argument) -> bool {
    let contents = argument.contents();
    contents.is_some_and(|contents| contents.data == Data::Null)
}

/// The `arg_in` and the `arg_out` that have been found for one parameter.
#[derive(Clone, Default)]
struct Lines<'a> {
    input: Option<&'a Argument>,
    output: Option<&'a Argument>,
}

impl<'a> Lines<'a> {
    fn place_for(&mut self, argument: &Argument) -> &mut Option<&'a Argument> {
        match argument.direction {
            Direction::In => &mut self.input,
            Direction::Out => &mut self.output,
        }
    }
}

/// One binding for each parameter of `kernel`, in order.
pub fn bind<'a>(
    launch: &'a Launch,
    kernel: &Signature,
    program: &dyn ProgramFacts,
) -> Result<Vec<Binding<'a>>, Diagnostic> {
    let mut bindings = Vec::new();
    for (parameter, lines) in kernel.parameters.iter().zip(lines_for(launch, kernel)?) {
        let Some(given) = lines.input.or(lines.output) else {
            let message = format!("{parameter} of `{}` is missing", kernel.name);
            return Err(Diagnostic::new(launch.span, message).help(kernel.declaration()));
        };
        if let (Some(input), Some(output)) = (lines.input, lines.output) {
            input.check_same_memory(output)?;
        }
        check_kind(parameter, given)?;
        check_built_in_type(parameter, given)?;
        bindings.push(Binding {
            parameter: parameter.clone(),
            given,
            output: lines.output,
        });
    }
    // This comes last, because it may cost a build.
    for binding in &bindings {
        check_named_type(&binding.parameter, binding.given, program)?;
    }
    Ok(bindings)
}

fn lines_for<'a>(launch: &'a Launch, kernel: &Signature) -> Result<Vec<Lines<'a>>, Diagnostic> {
    let mut all = vec![Lines::default(); kernel.parameters.len()];
    for argument in &launch.arguments {
        let parameter = parameter_for(argument, kernel)?;
        let place = all[parameter.index].place_for(argument);
        if place.replace(argument).is_some() {
            let message = format!("{parameter} is given twice");
            return Err(Diagnostic::new(argument.span, message));
        }
    }
    for argument in launch.inherited.iter() {
        // An input that the launches share by name need not suit them all.
        let is_optional =
            argument.direction == Direction::In && matches!(argument.target, Target::Name(_));
        match parameter_for(argument, kernel) {
            Ok(parameter) => {
                all[parameter.index]
                    .place_for(argument)
                    .get_or_insert(argument);
            }
            Err(_) if is_optional => {}
            Err(mistake) => return Err(mistake),
        }
    }
    Ok(all)
}

fn parameter_for<'k>(
    argument: &Argument,
    kernel: &'k Signature,
) -> Result<&'k Parameter, Diagnostic> {
    let found = match &argument.target {
        Target::Index(index) => kernel.parameters.get(*index as usize),
        Target::Name(name) => kernel.parameter_named(name),
    };
    if let Some(parameter) = found {
        return Ok(parameter);
    }
    let message = format!("`{}` has no parameter {}", kernel.name, argument.target);
    let mistake = Diagnostic::new(argument.span, message).help(kernel.declaration());
    let names = kernel.parameters.iter().map(|it| it.name.as_str());
    Err(match &argument.target {
        Target::Name(_) if names.clone().any(str::is_empty) => {
            mistake.help("the driver does not tell this program's parameter names; use indices")
        }
        Target::Name(name) => mistake.suggest(name, names),
        Target::Index(_) => mistake,
    })
}

fn check_kind(parameter: &Parameter, argument: &Argument) -> Result<(), Diagnostic> {
    use ParameterKind::*;
    let given = match &argument.kind {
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
        Unknown => "anything",
    };
    let message = format!(
        "{parameter} is `{}` and takes {}, but is given {}",
        parameter.type_name,
        words(parameter.kind),
        words(given)
    );
    Err(Diagnostic::new(argument.span, message))
}

fn check_built_in_type(parameter: &Parameter, argument: &Argument) -> Result<(), Diagnostic> {
    let message = match &argument.kind {
        ArgumentKind::Value { ty, .. } => match parameter.built_in_type() {
            Some(declared) if !differ_at_most_in_sign(ty, &declared) => {
                format!("{parameter} is `{declared}`, but is given a value of type {ty}")
            }
            _ => return Ok(()),
        },
        ArgumentKind::Image { spec, .. }
            if parameter.image_kind().is_some_and(|kind| kind != spec.kind) =>
        {
            let (declared, given) = (&parameter.type_name, spec.kind.name());
            format!("{parameter} is `{declared}`, but is given a {given} image")
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::new(argument.span, message))
}

/// Checks a value for a typedef or a struct, for which some drivers take a value of any size.
fn check_named_type(
    parameter: &Parameter,
    argument: &Argument,
    program: &dyn ProgramFacts,
) -> Result<(), Diagnostic> {
    let ArgumentKind::Value { ty, .. } = &argument.kind else {
        return Ok(());
    };
    if parameter.kind != ParameterKind::Value || parameter.built_in_type().is_some() {
        return Ok(());
    }
    let name = &parameter.type_name;
    match program.type_facts(name) {
        Some(TypeFacts::Opaque { bytes }) if bytes != ty.size() as u64 => {
            Err(parameter.wrong_size(argument.span, ty, Some(bytes)))
        }
        Some(TypeFacts::Alias(alias))
            if Type::built_in(&alias).is_some_and(|it| !differ_at_most_in_sign(ty, &it)) =>
        {
            let message = format!(
                "{parameter} is `{name}`, which is {alias}, but is given a value of type {ty}"
            );
            Err(Diagnostic::new(argument.span, message))
        }
        _ => Ok(()),
    }
}

fn differ_at_most_in_sign(given: &Type, declared: &Type) -> bool {
    let traits = |ty: &Type| match ty {
        Type::Vector { scalar, width } => Some((scalar.is_float(), scalar.size(), *width)),
        Type::Struct(_) => None,
    };
    traits(given) == traits(declared)
}
