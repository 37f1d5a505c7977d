//! Writes a first test for a program's kernels, from their signatures.

use crate::common::model::shape_name;
use crate::worker::execute::{Description, KernelDescription, Parameter, ParameterKind, TypeFacts};
use kernlit_parser::{ImageKind, Type};

pub fn write(
    source_name: &str,
    source: &str,
    build_options: &str,
    description: &Description,
) -> String {
    let mut text = String::from(
        "/*!\n# Set the sizes and inputs. Then replace each ? with the right values,\n\
         # or check what `kernlit run` shows and accept it with --bless.\n",
    );
    if !build_options.is_empty() {
        text += &format!("\n[config]\nbuild_options: {build_options}\n");
    }
    for (name, facts) in &description.types {
        if let TypeFacts::Opaque { bytes } = facts {
            let field = if bytes % 4 == 0 {
                format!("words uint[{}]", bytes / 4)
            } else {
                format!("bytes uchar[{bytes}]")
            };
            text += &format!(
                "\n[struct {}]\nfield: {field}    # replace this with the real fields\n",
                struct_name(name)
            );
        }
    }
    text.extend(
        description
            .kernels
            .iter()
            .map(|kernel| case(kernel, source, description)),
    );
    text + &format!("!*/\n#include \"{source_name}\"\n")
}

/// `struct particle` becomes `particle`, and a name that the format has a use for gets a suffix.
fn struct_name(type_name: &str) -> String {
    let name = type_name.rsplit(' ').next().unwrap_or(type_name);
    let is_taken = Type::built_in(name).is_some()
        || ["buffer", "image", "local", "sampler"].contains(&&*name.to_lowercase());
    format!("{name}{}", if is_taken { "_struct" } else { "" })
}

/// Roughly: from the kernel's name to the next kernel.
fn body_of<'a>(kernel: &str, source: &'a str) -> &'a str {
    source
        .split("kernel void")
        .find(|part| {
            part.split('(')
                .next()
                .is_some_and(|name| name.trim() == kernel)
        })
        .unwrap_or_default()
}

fn case(kernel: &KernelDescription, source: &str, description: &Description) -> String {
    let KernelDescription {
        name,
        parameters,
        required_size,
    } = kernel;
    let mut text = format!("\n[test]\nname: {name}\nkernel_name: {name}\n");
    let of_images = parameters
        .iter()
        .filter_map(Parameter::image_kind)
        .map(|kind| kind.axes().len())
        .max();
    let size = required_size.unwrap_or(match of_images {
        Some(dimensions) => std::array::from_fn(|axis| if axis < dimensions { 2 } else { 1 }),
        None if body_of(name, source).contains("_id(1)") => [4, 4, 1],
        None => [8, 1, 1],
    });
    let dimensions = size
        .iter()
        .rposition(|along| *along > 1)
        .map_or(1, |last| last + 1);
    if dimensions > 1 {
        text += &format!("dimensions: {dimensions}\n");
    }
    text += &format!(
        "global_size: {0}\nlocal_size: {0}\n",
        shape_name(size, dimensions).replace('x', " ")
    );
    // An integer is most often a count, or the side of a matrix.
    let count = size[..dimensions].iter().copied().min().unwrap_or(1);
    let lines: String = parameters
        .iter()
        .map(|parameter| arguments(parameter, description, count))
        .collect();
    let reminder = if lines.contains("arg_out") {
        ""
    } else {
        "expect_stdout: this kernel has no output, so put a line that it prints here\n"
    };
    text + &lines + reminder
}

fn arguments(parameter: &Parameter, description: &Description, count: u64) -> String {
    let target = if parameter.name.is_empty() {
        parameter.index.to_string()
    } else {
        parameter.name.clone()
    };
    let bare = parameter.type_name.trim_end_matches(['*', ' ']);
    let (built_in, facts) = (parameter.built_in_type(), description.types.get(bare));
    let built_in = built_in.or_else(|| {
        if let Some(TypeFacts::Alias(name)) = facts {
            Type::built_in(name)
        } else {
            None
        }
    });
    let ty = built_in.as_ref().map_or_else(
        || {
            if facts.is_some() {
                struct_name(bare)
            } else {
                "uint".into()
            }
        },
        Type::to_string,
    );
    let input = |rest: String| format!("arg_in:  {target} {rest}\n");
    let output = |rest: String| {
        if parameter.is_read_only {
            String::new()
        } else {
            format!("arg_out: {target} {rest}\n")
        }
    };
    match (parameter.kind, &built_in) {
        (ParameterKind::Value, Some(Type::Vector { scalar, width })) => {
            let value = if scalar.is_float() {
                "2.0".into()
            } else {
                count.min(127).to_string()
            };
            input(format!("{ty} {}", vec![value; *width].join(" ")))
        }
        (ParameterKind::Value, _) => input(format!("{ty} repeat 0")),
        (ParameterKind::Local, _) => input(format!("local {ty}[local]")),
        (ParameterKind::Sampler, _) => input(
            "sampler normalized_coords false addressing_mode CLAMP_TO_EDGE filter_mode NEAREST"
                .into(),
        ),
        (ParameterKind::Image, _) => {
            let kind = parameter.image_kind().unwrap_or(ImageKind::Plane);
            let extent: String = kind
                .axes()
                .iter()
                .map(|axis| format!(" {axis} 2"))
                .collect();
            let image = |data: &str| {
                format!(
                    "image float4 {data} \\\n    image_type {}{extent} image_channel_order RGBA image_channel_data_type FLOAT",
                    kind.name()
                )
            };
            input(image(if parameter.is_read_only {
                "expr i"
            } else {
                "repeat 0"
            })) + &output(image("?"))
        }
        (ParameterKind::Buffer | ParameterKind::Unknown, _) => {
            input(format!("buffer {ty}[global] expr i")) + &output(format!("buffer {ty}[global] ?"))
        }
    }
}
