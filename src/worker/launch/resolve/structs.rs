//! Holds a header's `[struct]` against the struct that the kernel has for the same argument.
//!
//! The sizes must agree, and so must each field that has the same name in both. A header need not
//! use the source's names, so a field that the source lacks is no mistake.

use super::binding::parameter_for;
use super::fit::differ_at_most_in_sign;
use super::{FieldFacts, ProgramFacts};
use crate::common::model::{Parameter, ParameterKind, TypeFacts};
use kernlit_parser::{Argument, ArgumentKind, Case, Diagnostic, Launch, StructType, Type};
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

/// Each field adds to the program that asks the compiler, so only this many of a struct count.
const MAX_FIELDS: usize = 1024;

/// What is to be asked of the compiler in one build.
#[derive(Default)]
pub struct TypeQuestions {
    /// The names of typedefs and structs.
    pub types: BTreeSet<String>,
    /// The names of typedefs of images.
    pub images: BTreeSet<String>,
    /// The names of structs, each with the path of a field.
    pub fields: BTreeSet<(String, String)>,
}

impl TypeQuestions {
    /// All that checking the structs of these cases takes. It is nothing if they use no struct.
    pub fn about_structs(cases: &[Case], program: &dyn ProgramFacts) -> Self {
        let mut questions = TypeQuestions::default();
        let mut seen = HashSet::new();
        for case in cases {
            for launch in &case.launches {
                for argument in launch.all_arguments() {
                    if let Some(layout) = struct_of(case, argument)
                        && let Some(name) = kernel_s_type_for(launch, argument, program)
                        && seen.insert((name.clone(), &layout.name))
                    {
                        for field in fields_of(layout) {
                            questions.fields.insert((name.clone(), field.path));
                        }
                        questions.types.insert(name);
                    }
                }
            }
        }
        questions
    }
}

/// A kernel or a parameter that does not exist is reported when its case runs.
fn kernel_s_type_for(
    launch: &Launch,
    argument: &Argument,
    program: &dyn ProgramFacts,
) -> Option<String> {
    let name = match &launch.kernel {
        Some(name) => &name.value,
        None => program.kernel_names().first()?,
    };
    let kernel = program.signature(name).ok()?;
    let parameter = parameter_for(argument, &kernel).ok()?;
    possible_struct(parameter).map(String::from)
}

/// The name of the type that the parameter has or points to, if that may be a struct.
fn possible_struct(parameter: &Parameter) -> Option<&str> {
    use ParameterKind::{Buffer, Local, Value};
    let name = parameter.element_type_name();
    let may_be_struct = matches!(parameter.kind, Value | Buffer | Local)
        && parameter.built_in_type().is_none()
        && name != "void"
        && parameter.type_name.matches('*').count() <= 1
        && !name.contains(['(', '[']);
    may_be_struct.then_some(name)
}

/// The header's struct that the argument is, or is an array of.
fn struct_of<'a>(case: &'a Case, argument: &'a Argument) -> Option<&'a Arc<StructType>> {
    let ty = match &argument.kind {
        ArgumentKind::Value { ty, .. } => ty,
        ArgumentKind::Buffer { array, .. } | ArgumentKind::Local(array) => &array.ty,
        ArgumentKind::Named { buffer, .. } => &case.buffers[*buffer].array.ty,
        ArgumentKind::Image { .. } | ArgumentKind::Sampler(_) | ArgumentKind::Zero => return None,
    };
    match ty {
        Type::Struct(layout) => Some(layout),
        Type::Vector { .. } => None,
    }
}

/// A field of a header's struct at any depth, or the first element of one that is an array.
struct HeaderField<'a> {
    path: String,
    /// In bytes, from the start of the outermost struct.
    offset: u64,
    bytes: u64,
    /// `None` for an array as a whole.
    ty: Option<&'a Type>,
}

fn fields_of(layout: &StructType) -> Vec<HeaderField<'_>> {
    let mut all = Vec::new();
    add_fields(layout, "", 0, &mut all);
    all
}

fn add_fields<'a>(layout: &'a StructType, outer: &str, start: u64, all: &mut Vec<HeaderField<'a>>) {
    for field in &layout.fields {
        if all.len() >= MAX_FIELDS {
            return;
        }
        let mut path = format!("{outer}{}", field.name);
        let (offset, bytes) = (start + field.offset as u64, field.ty.size() as u64);
        if !field.array_shape.is_empty() {
            all.push(HeaderField {
                path: path.clone(),
                offset,
                bytes: bytes * field.item_count() as u64,
                ty: None,
            });
            path += &"[0]".repeat(field.array_shape.len());
        }
        all.push(HeaderField {
            path: path.clone(),
            offset,
            bytes,
            ty: Some(&field.ty),
        });
        if let Type::Struct(inner) = &field.ty {
            add_fields(inner, &format!("{path}."), offset, all);
        }
    }
}

/// Checks an argument that is a struct or an array of them. Any other argument passes, and so does
/// one for a pointer to a built-in type.
pub fn check(
    case: &Case,
    program: &dyn ProgramFacts,
    parameter: &Parameter,
    argument: &Argument,
) -> Result<(), Diagnostic> {
    let (Some(layout), Some(name)) = (struct_of(case, argument), possible_struct(parameter)) else {
        return Ok(());
    };
    let Some(TypeFacts::Opaque { bytes, .. }) = program.type_facts(name) else {
        return Ok(());
    };
    let mistake = |difference: String| {
        let message = format!(
            "[struct {}] differs from `{name}` of {parameter}: {difference}",
            layout.name
        );
        Err(Diagnostic::new(argument.span, message).help(layout.describe_layout()))
    };
    let size = Type::Struct(layout.clone()).size() as u64;
    if size != bytes {
        return mistake(format!(
            "it has {size} bytes in the header, and {bytes} in the kernel"
        ));
    }
    for field in fields_of(layout) {
        if let Some(real) = program.field_facts(name, &field.path)
            && let Some(difference) = difference(&field, &real)
        {
            return mistake(format!("`{}` {difference}", field.path));
        }
    }
    Ok(())
}

fn difference(field: &HeaderField, real: &FieldFacts) -> Option<String> {
    let (ours, theirs) = match (field.ty, &real.ty) {
        _ if field.offset != real.offset => (
            format!("is at offset {}", field.offset),
            format!("at {}", real.offset),
        ),
        (Some(ours @ Type::Vector { .. }), Some(theirs))
            if !differ_at_most_in_sign(ours, theirs) =>
        {
            (format!("is {ours}"), theirs.to_string())
        }
        // An array or a struct may stand for a 3-vector without its padding.
        (_, Some(Type::Vector { width: 3, .. })) if field.bytes * 4 == real.bytes * 3 => {
            return None;
        }
        _ if field.bytes != real.bytes => {
            (format!("has {} bytes", field.bytes), real.bytes.to_string())
        }
        _ => return None,
    };
    Some(format!("{ours} in the header, and {theirs} in the kernel"))
}
