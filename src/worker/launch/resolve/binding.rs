//! Matches a launch's arguments to its kernel's parameters.
//!
//! Drivers crash on some mismatches and pass others in silence, so no launch is bound unless
//! each argument fits all that the driver tells of its parameter.

use super::{ProgramFacts, fit, structs};
use crate::common::model::{Parameter, Signature};
use kernlit_parser::{
    Argument, ArgumentKind, Case, Check, Data, Diagnostic, Direction, Launch, MemoryFlag, Target,
};

/// A *binding* is one parameter with the lines of the header that are about it.
#[derive(Clone)]
pub struct Binding<'a> {
    pub parameter: Parameter,
    /// The `arg_in`, or else the `arg_out`, or else what `other_args` gives.
    pub given: &'a Argument,
    pub output: Option<&'a Argument>,
    /// Whether the parameter is an `image1d_buffer_t`, perhaps behind a typedef.
    pub is_buffer_image: bool,
}

impl Binding<'_> {
    /// The flag of its lines or of its named buffer, unless the case accepts that it is broken.
    pub fn flag(&self, case: &Case) -> Option<MemoryFlag> {
        let of_named = self
            .named_buffer()
            .and_then(|buffer| case.buffers[buffer].flag);
        let of_output = self.output.and_then(|output| output.flag);
        let flag = self.given.flag.or(of_output).or(of_named)?;
        let is_accepted = case
            .settings
            .accepts(Check::Flags, &self.parameter.short_name());
        (self.is_given_memory() && !is_accepted).then_some(flag)
    }

    /// The index of the named buffer that the parameter is given, if it is given one.
    pub fn named_buffer(&self) -> Option<usize> {
        match self.given.kind {
            ArgumentKind::Named { buffer, .. } => Some(buffer),
            _ => None,
        }
    }

    /// Whether it is given all of the named buffer with this index.
    pub fn has_whole(&self, wanted: usize) -> bool {
        matches!(self.given.kind, ArgumentKind::Named { buffer, part: None, .. } if buffer == wanted)
    }

    /// Whether it is given a buffer or an image.
    pub fn is_given_memory(&self) -> bool {
        use ArgumentKind::{Buffer, Image, Named};
        matches!(self.given.kind, Buffer { .. } | Image { .. } | Named { .. })
            && !is_null(self.given)
    }

    /// Whether it is given a named buffer with data, to which that is set before the launch.
    pub fn sets_named_buffer(&self) -> bool {
        let is_input = self.given.direction == Direction::In;
        is_input && self.named_buffer().is_some() && self.given.contents().is_some()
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
    /// Keeps `argument` unless there is one of its direction, and says whether it did.
    fn add(&mut self, argument: &'a Argument) -> bool {
        let place = match argument.direction {
            Direction::In => &mut self.input,
            Direction::Out => &mut self.output,
        };
        let is_first = place.is_none();
        place.get_or_insert(argument);
        is_first
    }
}

/// One binding for each parameter of `kernel`, in order.
pub fn bind<'a>(
    case: &Case,
    program: &dyn ProgramFacts,
    launch: &'a Launch,
    kernel: &Signature,
) -> Result<Vec<Binding<'a>>, Diagnostic> {
    let mut bindings = Vec::new();
    for (parameter, lines) in kernel.parameters.iter().zip(lines_for(launch, kernel)?) {
        let place = lines.input.or(lines.output).map(|given| given.span);
        fit::check_can_be_made(parameter, place.unwrap_or(launch.span))?;
        let other = launch.other_args.as_deref();
        let Some(given) = lines.input.or(lines.output).or(other) else {
            let message = format!("{parameter} of `{}` is missing", kernel.name);
            return Err(Diagnostic::new(launch.span, message).help(kernel.declaration()));
        };
        if let (Some(input), Some(output)) = (lines.input, lines.output) {
            input.check_same_memory(output)?;
        }
        fit::check_declared(case, parameter, given)?;
        bindings.push(Binding {
            parameter: parameter.clone(),
            given,
            output: lines.output,
            is_buffer_image: parameter.is_buffer_image(),
        });
    }
    // This comes last, because it may cost a build.
    for binding in &mut bindings {
        let parameter = &binding.parameter;
        fit::check_named_type(case, parameter, binding.given, program)?;
        if parameter.is_image_typedef()
            && let Some(meaning) = program.image_type(&parameter.type_name)
        {
            binding.is_buffer_image = parameter.with_type(&meaning).is_buffer_image();
        }
        for argument in [Some(binding.given), binding.output].into_iter().flatten() {
            structs::check(case, program, &binding.parameter, argument)?;
        }
    }
    Ok(bindings)
}

fn lines_for<'a>(launch: &'a Launch, kernel: &Signature) -> Result<Vec<Lines<'a>>, Diagnostic> {
    let mut all = vec![Lines::default(); kernel.parameters.len()];
    add_section(&mut all, &launch.arguments, kernel, |_| false)?;
    // An input that the launches share by name need not suit them all.
    let is_named_input =
        |line: &Argument| line.direction == Direction::In && matches!(line.target, Target::Name(_));
    add_section(&mut all, &launch.inherited, kernel, is_named_input)?;
    add_section(&mut all, &launch.shared, kernel, |_| true)?;
    Ok(all)
}

/// Adds the `arguments` of a section wherever an inner one has given none. One that `is_optional`
/// is passed over if the kernel lacks its parameter.
fn add_section<'a>(
    all: &mut [Lines<'a>],
    arguments: &'a [Argument],
    kernel: &Signature,
    is_optional: impl Fn(&Argument) -> bool,
) -> Result<(), Diagnostic> {
    let mut of_section = vec![Lines::default(); kernel.parameters.len()];
    for argument in arguments {
        let parameter = match parameter_for(argument, kernel) {
            Ok(parameter) => parameter,
            Err(_) if is_optional(argument) => continue,
            Err(mistake) => return Err(mistake),
        };
        // Two lines may name one parameter in different ways, and one of them would then be lost.
        if !of_section[parameter.index].add(argument) {
            let message = format!("{parameter} is given twice");
            return Err(Diagnostic::new(argument.span, message));
        }
        all[parameter.index].add(argument);
    }
    Ok(())
}

pub fn parameter_for<'k>(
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
    let names = kernel.parameters.iter().map(|known| known.name.as_str());
    Err(match &argument.target {
        Target::Name(_) if names.clone().any(str::is_empty) => {
            mistake.help("the driver does not tell this program's parameter names; use indices")
        }
        Target::Name(name) => mistake.suggest(name, names),
        Target::Index(_) => mistake,
    })
}
