//! Finds out what a typedef or a struct is.
//!
//! Drivers do not resolve such names, but their compilers do. So the program is built again with
//! one more kernel, which writes the answers into a buffer. That costs a build for each name.

use super::build::{Recipe, attempt};
use crate::common::model::{DeviceFacts, Range, TypeFacts};
use crate::common::quirks::oclgrind;
use crate::worker::opencl::{self, Context, KernelArgument, ProgramInput};
use crate::worker::trial::run::OpenDevice;
use kernlit_parser::{Scalar, Type};

/// The scalar types that need an extension.
const OPTIONAL: [(Scalar, &str); 2] = [
    (Scalar::Half, "cl_khr_fp16"),
    (Scalar::Double, "cl_khr_fp64"),
];

/// `None` if there is no source to add to, or the compiler will not say.
pub fn ask_compiler(device: &OpenDevice, recipe: &Recipe, name: &str) -> Option<TypeFacts> {
    let ProgramInput::Source(source) = &recipe.input else {
        return None;
    };
    let mut text = format!("{source}\n");
    let candidates = enable_all_types(&device.facts, &mut text);
    // At most one term is not zero, and it numbers the candidate from 1.
    let mut which = String::from("0");
    for (ty, number) in candidates.iter().zip(1..) {
        which += &format!(" + {number} * __builtin_types_compatible_p({name}, {ty})");
    }
    text += &format!(
        "kernel void kernlit_probe(global uint *out) \
         {{ out[0] = sizeof({name}); out[1] = {which}; }}"
    );
    let quiet = oclgrind::quiet_build_option(&device.facts);
    let options = format!("{}{quiet}", recipe.options.text);
    let [bytes, number] = run_probe(&device.context, text, &options).ok()?;
    let index = (number as usize).checked_sub(1);
    Some(match index.and_then(|index| candidates.get(index)) {
        Some(ty) => TypeFacts::Alias(ty.to_string()),
        None => TypeFacts::Opaque {
            bytes: bytes.into(),
        },
    })
}

/// Adds the pragmas for the device's optional types to `source`, and lists all types that it has.
fn enable_all_types(facts: &DeviceFacts, source: &mut String) -> Vec<Type> {
    let mut types: Vec<Type> = Type::all_built_in().collect();
    for (scalar, extension) in OPTIONAL {
        if facts.extensions.iter().any(|it| it == extension) {
            *source += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
        } else {
            types.retain(|ty| ty.component(0).scalar != scalar);
        }
    }
    types
}

fn run_probe(context: &Context, source: String, options: &str) -> opencl::Result<[u32; 2]> {
    const ONE_ITEM: Range = Range {
        dimensions: 1,
        global: [1; 3],
        local: None,
        offset: None,
    };
    let program = attempt(context, &ProgramInput::Source(source), options).program?;
    let kernel = program.kernel("kernlit_probe")?;
    let out = context.buffer(size_of::<[u32; 2]>())?;
    kernel.set(0, KernelArgument::Memory(&out))?;
    context.launch(&kernel, &ONE_ITEM)?.wait()?;
    let bytes = context.read(&out, 0, size_of::<[u32; 2]>())?;
    let (words, _) = bytes.as_chunks();
    Ok([0, 1].map(|index| u32::from_le_bytes(words[index])))
}
