//! Matches a launch's arguments to its kernel's parameters. A driver would crash on some mismatches.

use super::TypeFacts;
use kernlit_parser::{
    Argument, ArgumentKind, Data, Diagnostic, Direction, ImageKind, Launch, Target, Type,
};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    Value,
    Buffer,
    Local,
    Image,
    Sampler,
    /// The driver does not tell, as for most binaries.
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub index: usize,
    /// Empty if the driver does not tell, as is `type_name`.
    pub name: String,
    pub type_name: String,
    pub kind: ParameterKind,
    pub is_read_only: bool,
}

impl Parameter {
    /// The name that expressions know it by.
    pub fn short_name(&self) -> String {
        if self.name.is_empty() {
            format!("arg{}", self.index)
        } else {
            self.name.clone()
        }
    }

    /// The kind of image, unless the type is a typedef or one that kernlit cannot make.
    pub fn image_kind(&self) -> Option<ImageKind> {
        use ImageKind::*;
        [Line, Plane, Volume, LineArray, PlaneArray]
            .into_iter()
            .find(|kind| self.type_name == format!("image{}_t", kind.name()))
    }

    /// The type, or the type pointed to, unless it is a typedef or a struct.
    pub fn built_in_type(&self) -> Option<Type> {
        let name = self
            .type_name
            .trim_end_matches(['*', ' '])
            .replace("unsigned ", "u");
        // A typedef may be called `FLOAT` and be anything.
        Type::built_in(&name).filter(|ty| ty.to_string() == name)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "argument {}", self.index)?;
        if self.name.is_empty() {
            Ok(())
        } else {
            write!(f, " (`{}`)", self.name)
        }
    }
}

/// A parameter with what the header gives for it.
#[derive(Clone)]
pub struct Slot<'a> {
    pub parameter: Parameter,
    /// The `arg_in`, or else the `arg_out`.
    pub given: &'a Argument,
    pub output: Option<&'a Argument>,
}

impl Slot<'_> {
    /// Checks a value for a typedef or a struct, of which `resolve` tells more. Some drivers take a value of any size.
    pub fn check_named_type(
        &self,
        resolve: impl FnOnce(&str) -> Option<TypeFacts>,
    ) -> Result<(), Diagnostic> {
        let (
            Slot {
                parameter, given, ..
            },
            name,
        ) = (self, &self.parameter.type_name);
        let ArgumentKind::Value { ty, .. } = &given.kind else {
            return Ok(());
        };
        let is_named =
            parameter.kind == ParameterKind::Value && parameter.built_in_type().is_none();
        match is_named.then(|| resolve(name)).flatten() {
            Some(TypeFacts::Opaque { bytes }) if bytes != ty.size() as u64 => {
                Err(self.wrong_size(ty, Some(bytes)))
            }
            Some(TypeFacts::Alias(alias))
                if Type::built_in(&alias).is_some_and(|it| !differ_at_most_in_sign(ty, &it)) =>
            {
                Err(Diagnostic::new(
                    given.span,
                    format!(
                        "{parameter} is `{name}`, which is {alias}, but is given a value of type {ty}"
                    ),
                ))
            }
            _ => Ok(()),
        }
    }

    pub fn wrong_size(&self, ty: &Type, wanted: Option<u64>) -> Diagnostic {
        let Slot {
            parameter, given, ..
        } = self;
        let wanted = wanted.map_or("has another size".into(), |bytes| format!("has {bytes}"));
        let mistake = Diagnostic::new(
            given.span,
            format!(
                "{ty} has {} bytes, but `{}`, the type of {parameter}, {wanted}",
                ty.size(),
                parameter.type_name
            ),
        );
        if let Type::Struct(layout) = ty {
            mistake.help(layout.describe_layout())
        } else {
            mistake
        }
    }
}

pub fn bind<'a>(
    launch: &'a Launch,
    kernel: &str,
    parameters: &[Parameter],
) -> Result<Vec<Slot<'a>>, Diagnostic> {
    let mut chosen: Vec<[Option<&Argument>; 2]> = vec![[None; 2]; parameters.len()];
    for argument in &launch.arguments {
        let index = find(argument, kernel, parameters)?;
        if chosen[index][argument.direction as usize]
            .replace(argument)
            .is_some()
        {
            return Err(Diagnostic::new(
                argument.span,
                format!("{} is given twice", parameters[index]),
            ));
        }
    }
    for argument in launch.inherited.iter() {
        match find(argument, kernel, parameters) {
            Ok(index) => _ = chosen[index][argument.direction as usize].get_or_insert(argument),
            // An input that the launches share need not suit them all.
            Err(_)
                if argument.direction == Direction::In
                    && matches!(argument.target, Target::Name(_)) => {}
            Err(mistake) => return Err(mistake),
        }
    }
    let slot = |(parameter, [input, output]): (&Parameter, [Option<&'a Argument>; 2])| {
        let given = input.or(output).ok_or_else(|| {
            Diagnostic::new(launch.span, format!("{parameter} of `{kernel}` is missing"))
                .help(declaration(kernel, parameters))
        })?;
        input
            .zip(output)
            .map_or(Ok(()), |(input, output)| input.check_same_memory(output))?;
        check_kind(parameter, given)?;
        Ok(Slot {
            parameter: parameter.clone(),
            given,
            output,
        })
    };
    parameters.iter().zip(chosen).map(slot).collect()
}

pub fn declaration(kernel: &str, parameters: &[Parameter]) -> String {
    let listed: Vec<_> = parameters
        .iter()
        .map(|it| {
            format!("{} {}", it.type_name, it.short_name())
                .trim()
                .to_owned()
        })
        .collect();
    format!("the kernel is {kernel}({})", listed.join(", "))
}

fn find(argument: &Argument, kernel: &str, parameters: &[Parameter]) -> Result<usize, Diagnostic> {
    let found = match &argument.target {
        Target::Index(index) => parameters.get(*index as usize),
        Target::Name(name) => by_name(name, parameters.iter()),
    };
    found.map(|parameter| parameter.index).ok_or_else(|| {
        let mistake = Diagnostic::new(
            argument.span,
            format!("`{kernel}` has no parameter {}", argument.target),
        )
        .help(declaration(kernel, parameters));
        match &argument.target {
            Target::Name(_) if parameters.iter().any(|it| it.name.is_empty()) => {
                mistake.help("the driver does not tell this program's parameter names; use indices")
            }
            Target::Name(name) => {
                mistake.suggest(name, parameters.iter().map(|it| it.name.as_str()))
            }
            Target::Index(_) => mistake,
        }
    })
}

/// By the parameter's own name, or else as `argN`.
pub fn by_name<'a>(
    name: &str,
    mut parameters: impl Iterator<Item = &'a Parameter> + Clone,
) -> Option<&'a Parameter> {
    parameters
        .clone()
        .find(|it| it.name == name)
        .or_else(|| parameters.nth(name.strip_prefix("arg")?.parse().ok()?))
}

fn check_kind(parameter: &Parameter, argument: &Argument) -> Result<(), Diagnostic> {
    use ParameterKind::*;
    let given = match &argument.kind {
        ArgumentKind::Buffer { contents, .. }
            if contents.data == Data::Null && parameter.kind == Local =>
        {
            Local
        }
        ArgumentKind::Buffer { .. } | ArgumentKind::Named { .. } => Buffer,
        ArgumentKind::Value { .. } => Value,
        ArgumentKind::Local(_) => Local,
        ArgumentKind::Image { .. } => Image,
        ArgumentKind::Sampler(_) => Sampler,
    };
    let declared = parameter.built_in_type();
    let may_be_sampler = given == Sampler && parameter.kind == Value && declared.is_none();
    if parameter.kind != Unknown && parameter.kind != given && !may_be_sampler {
        let words = |kind| {
            [
                "a value",
                "a buffer",
                "local memory",
                "an image",
                "a sampler",
                "",
            ][kind as usize]
        };
        let message = format!(
            "{parameter} is `{}` and takes {}, but is given {}",
            parameter.type_name,
            words(parameter.kind),
            words(given)
        );
        return Err(Diagnostic::new(argument.span, message));
    }
    match (&argument.kind, declared) {
        (ArgumentKind::Value { ty, .. }, Some(declared))
            if !differ_at_most_in_sign(ty, &declared) =>
        {
            Err(Diagnostic::new(
                argument.span,
                format!("{parameter} is `{declared}`, but is given a value of type {ty}"),
            ))
        }
        (ArgumentKind::Image { spec, .. }, _)
            if parameter.image_kind().is_some_and(|kind| kind != spec.kind) =>
        {
            Err(Diagnostic::new(
                argument.span,
                format!(
                    "{parameter} is `{}`, but is given a {} image",
                    parameter.type_name,
                    spec.kind.name()
                ),
            ))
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
