//! Answers for a program that no driver has built.
//!
//! `clc` reads the kernels from the source. Where it cannot, a header that gives each argument by
//! its index says as much as a driver does of a binary.

use super::alone::NO_LIMIT;
use crate::common::model::transcript::{ProgramCode, TranscribedProgram};
use crate::common::model::{
    DriverFailure, KernelLimits, Parameter, ParameterKind, Signature, SkipReason, TypeFacts,
};
use crate::common::sys::files;
use crate::worker::launch::resolve::{FieldFacts, LocalArgument, ProgramFacts};
use clc::tree::{Function, Unit, Variable};
use clc::types::{AddressSpace, Type, TypeKind};
use clc::{Answers, Obstacle, Questionnaire, SourceFile, Token};
use itertools::Itertools;
use kernlit_parser::{Case, Data, ImageSpec, Launch, NonUniform, Target};
use std::path::Path;
use std::rc::Rc;

/// Each answer may lead to further questions.
const MOST_QUESTIONNAIRES: usize = 100;

pub struct DeclaredProgram {
    names: Vec<String>,
    kernels: Vec<Signature>,
    pub has_variables: bool,
    has_non_uniform_groups: bool,
}

impl DeclaredProgram {
    /// It serves the launches of `case` that add these options.
    pub fn read(
        program: &TranscribedProgram,
        case: &Case,
        added: &str,
    ) -> Result<Self, SkipReason> {
        let launches = || {
            case.launches
                .iter()
                .filter(|it| it.added_options() == added)
        };
        let (kernels, has_variables) = match from_source(program) {
            Some(read) => read,
            None => {
                let kernels = launches().map(from_header).collect::<Option<Vec<_>>>();
                let reason = "only a driver can tell the kernel's parameters, unless the header \
                    has a `kernel_name` and gives each argument by its index";
                // A build for each round does no harm to a program without variables.
                (kernels.ok_or(SkipReason(reason.into()))?.concat(), true)
            }
        };
        let mut modes = launches().map(|launch| launch.work.non_uniform);
        Ok(DeclaredProgram {
            names: kernels.iter().map(|it| it.name.clone()).unique().collect(),
            kernels,
            has_variables,
            has_non_uniform_groups: modes.contains(&Some(NonUniform::Require)),
        })
    }
}

fn signature(name: &str, parameters: impl Iterator<Item = Parameter>) -> Signature {
    Signature {
        name: name.into(),
        parameters: parameters.collect(),
        limits: KernelLimits {
            max_group_size: NO_LIMIT,
            preferred_multiple: 1,
            required: None,
            own_local_memory: 0,
        },
    }
}

fn unknown_parameter(index: usize) -> Parameter {
    Parameter {
        index,
        name: String::new(),
        type_name: String::new(),
        kind: ParameterKind::Unknown,
        is_read_only: false,
        is_read_write: false,
        is_constant: false,
    }
}

/// The launch's kernel, and its references.
fn from_header(launch: &Launch) -> Option<Vec<Signature>> {
    let (mut names, mut count) = (vec![&launch.kernel.as_ref()?.value], 0);
    for argument in launch.all_arguments() {
        let Target::Index(index) = argument.target else {
            return None;
        };
        count = count.max(usize::from(u16::try_from(index).ok()?) + 1);
        if let Some(Data::Reference(name)) = argument.contents().map(|it| &it.data) {
            names.push(&name.value);
        }
    }
    let kernel = |name: &String| signature(name, (0..count).map(unknown_parameter));
    (launch.other_args.is_none()).then(|| names.into_iter().map(kernel).collect())
}

/// The kernels, and whether the program has variables. It is `None` if the source cannot be read,
/// or if a kernel's parameters depend on whether the driver defines some macro.
fn from_source(program: &TranscribedProgram) -> Option<(Vec<Signature>, bool)> {
    let ProgramCode::Source(source) = &program.code else {
        return None;
    };
    let folders = program
        .folders
        .iter()
        .map(|it| format!("-I \"{}\" ", it.display()));
    let read_file = |path: &Path| {
        let text = path.is_file().then(|| files::read_text(path).ok())??;
        Some(SourceFile::new(path.to_string_lossy(), text))
    };
    let program = clc::Program {
        name: "",
        source,
        preceding: &[],
        options: &(String::from_iter(folders) + &program.options),
        read_file: &read_file,
    };
    let (mut kernels, mut has_variables) = read_assuming(&program, "\n")?;
    let (others, has_other_variables) = read_assuming(&program, "(1)\n")?;
    has_variables |= has_other_variables;
    for other in others {
        match kernels.iter().find(|own| own.name == other.name) {
            Some(own) if own.parameters != other.parameters => return None,
            Some(_) => {}
            None => kernels.push(other),
        }
    }
    Some((kernels, has_variables))
}

/// `answer` is the line that a driver is taken to write for each macro that it is asked about.
fn read_assuming(program: &clc::Program, answer: &str) -> Option<(Vec<Signature>, bool)> {
    let mut answers = Answers::default();
    for _ in 0..MOST_QUESTIONNAIRES {
        let read = clc::parse(program, &answers, |unit| {
            let functions = unit.functions.iter();
            let kernels = functions.filter(|it| it.is_kernel && it.body.is_some());
            let kernels = kernels.map(|kernel| signature_of(unit, kernel));
            (kernels.collect(), unit.has_program_variables())
        });
        let Err(Obstacle::Unanswered(questions)) = read else {
            return read.ok();
        };
        let written = answer.repeat(questions.len()) + "\0";
        answers.learn(&Questionnaire::new(questions), written.as_bytes());
    }
    None
}

fn signature_of(unit: &Unit, kernel: &Function) -> Signature {
    let mut start = kernel.signature.tokens.start;
    let parameters = kernel.signature.parameters.iter().enumerate();
    let parameters = parameters.map(|(index, id)| {
        let variable = unit.variable(*id);
        let before_name = unit.tokens.get(start..variable.at).unwrap_or_default();
        start = variable.at + 1;
        parameter_of(index, variable, before_name)
    });
    signature(&kernel.name, parameters)
}

/// The tree has no qualifiers but address spaces, so the others are read from the `tokens`.
fn parameter_of(index: usize, variable: &Variable, tokens: &[Token]) -> Parameter {
    let before_star = tokens.iter().take_while(|token| !token.is("*"));
    let words = Vec::from_iter(before_star.map(|token| token.text.trim_start_matches('_')));
    let has = |word| words.contains(&word);
    let (kind, type_name) = match (&variable.ty.kind, variable.ty.target()) {
        _ if has("pipe") => (ParameterKind::Pipe, String::new()),
        (TypeKind::Sampler, _) => (ParameterKind::Sampler, "sampler_t".into()),
        (TypeKind::Image(_), _) => {
            let name = Parameter::image_types().find(|name| words.contains(name));
            (ParameterKind::Image, name.unwrap_or_default().into())
        }
        (_, Some(target)) if target.space == AddressSpace::Local => {
            (ParameterKind::Local, name_of(target) + "*")
        }
        (_, Some(target)) => (ParameterKind::Buffer, name_of(target) + "*"),
        (_, None) => (ParameterKind::Value, name_of(&variable.ty)),
    };
    let is_constant = (variable.ty.target()).is_some_and(|it| it.space == AddressSpace::Constant);
    Parameter {
        index,
        name: variable.name.to_string(),
        type_name,
        kind,
        is_read_only: match kind {
            ParameterKind::Image => !has("write_only") && !has("read_write"),
            ParameterKind::Buffer => is_constant || has("const"),
            _ => false,
        },
        is_read_write: has("read_write"),
        is_constant,
    }
}

/// It is empty unless the type is a scalar or a vector.
fn name_of(ty: &Type) -> String {
    let lanes = ty
        .lanes()
        .map(|lanes| lanes.to_string())
        .unwrap_or_default();
    (ty.scalar()
        .map(|scalar| format!("{}{lanes}", scalar.name())))
    .unwrap_or_default()
}

impl ProgramFacts for DeclaredProgram {
    fn kernel_names(&self) -> &[String] {
        &self.names
    }

    fn signature(&self, kernel: &str) -> Result<Rc<Signature>, DriverFailure> {
        let found = self.kernels.iter().find(|own| own.name == kernel);
        found.cloned().map(Rc::new).ok_or(DriverFailure {
            text: "the source has no such kernel".into(),
            is_refusal: true,
        })
    }

    fn type_facts(&self, _: &str) -> Option<TypeFacts> {
        None
    }

    fn image_type(&self, _: &str) -> Option<String> {
        None
    }

    fn field_facts(&self, _: &str, _: &str) -> Option<FieldFacts> {
        None
    }

    fn has_non_uniform_groups(&self) -> bool {
        self.has_non_uniform_groups
    }

    fn local_memory(&self, _: &str, _: &[LocalArgument]) -> Option<u64> {
        None
    }

    fn supports_image(&self, _: &ImageSpec, _: bool) -> bool {
        true
    }

    fn supports_read_write_image(&self, _: &ImageSpec) -> bool {
        true
    }

    fn may_compute_in_half(&self) -> bool {
        false
    }
}
