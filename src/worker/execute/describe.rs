//! Finds out a program's kernels, and what the typedefs and structs among their parameters are.

use super::build::{self, Built};
use super::{Executor, Parameter, ParameterKind};
use crate::common::model::{DeviceFacts, Shape};
use crate::worker::opencl::{Context, KernelArgument, ProgramInput, Range};
use kernlit_parser::{Scalar, Type};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Description {
    pub kernels: Vec<KernelDescription>,
    /// By the name that parameters use.
    pub types: BTreeMap<String, TypeFacts>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct KernelDescription {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub required_size: Option<Shape>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TypeFacts {
    /// A typedef of this built-in type.
    Alias(String),
    Opaque {
        bytes: u64,
    },
}

pub(super) fn describe(executor: &Executor, built: &Built) -> Description {
    let kernel = |name: &String| {
        let kernel = built.program.kernel(name).ok()?;
        Some(KernelDescription {
            name: name.clone(),
            parameters: built.parameters(name, &kernel).ok()?.to_vec(),
            required_size: kernel.limits().required,
        })
    };
    let kernels: Vec<_> = built.kernel_names().iter().filter_map(kernel).collect();
    let has_data = |it: &&Parameter| {
        matches!(
            it.kind,
            ParameterKind::Value | ParameterKind::Buffer | ParameterKind::Local
        )
    };
    let unknown = kernels
        .iter()
        .flat_map(|kernel| &kernel.parameters)
        .filter(has_data)
        .filter(|it| it.built_in_type().is_none());
    let mut types = BTreeMap::new();
    for name in unknown
        .map(|it| it.type_name.trim_end_matches(['*', ' ']))
        .filter(|name| *name != "void")
    {
        if !types.contains_key(name) {
            types.extend(
                built
                    .type_facts(&executor.context, &executor.facts, name)
                    .map(|facts| (name.to_owned(), facts)),
            );
        }
    }
    Description { kernels, types }
}

/// Drivers do not resolve typedefs, but their compilers will say.
pub(super) fn probe(
    context: &Context,
    facts: &DeviceFacts,
    built: &Built,
    name: &str,
) -> Option<TypeFacts> {
    let ProgramInput::Source(source) = &built.input else {
        return None;
    };
    let has = |extension: &str| facts.extensions.iter().any(|it| it == extension);
    let is_available = |ty: &Type| match ty.component(0).scalar {
        Scalar::Half => has("cl_khr_fp16"),
        Scalar::Double => has("cl_khr_fp64"),
        _ => true,
    };
    let candidates: Vec<Type> = Type::all_built_in().filter(is_available).collect();
    let tests: String = candidates
        .iter()
        .zip(1..)
        .map(|(ty, number)| format!(" + {number} * __builtin_types_compatible_p({name}, {ty})"))
        .collect();
    let enable = ["cl_khr_fp16", "cl_khr_fp64"]
        .iter()
        .filter(|it| has(it))
        .map(|it| format!("#pragma OPENCL EXTENSION {it} : enable\n"));
    let text = format!(
        "{source}\n{}kernel void kernlit_probe(global uint *out) {{ out[0] = sizeof({name}); out[1] = 0{tests}; }}",
        enable.collect::<String>()
    );
    // Any warning would count as a finding on Oclgrind. Elsewhere `-w` may outlast this build.
    let quiet = if facts.is_oclgrind() { " -w" } else { "" };
    let program = build::attempt(
        context,
        &ProgramInput::Source(text),
        &format!("{}{quiet}", built.options.text),
    )
    .program
    .ok()?;
    let (kernel, out) = (
        program.kernel("kernlit_probe").ok()?,
        context.buffer(8).ok()?,
    );
    kernel.set(0, KernelArgument::Memory(&out)).ok()?;
    context
        .launch(
            &kernel,
            &Range {
                dimensions: 1,
                global: [1; 3],
                local: None,
                offset: None,
            },
        )
        .ok()?
        .wait()
        .ok()?;
    let answer = u64::from_le_bytes(context.read(&out, 0, 8).ok()?.try_into().ok()?);
    let alias = ((answer >> 32) as usize)
        .checked_sub(1)
        .and_then(|index| candidates.get(index));
    Some(alias.map_or(
        TypeFacts::Opaque {
            bytes: answer & 0xffff_ffff,
        },
        |ty| TypeFacts::Alias(ty.to_string()),
    ))
}
