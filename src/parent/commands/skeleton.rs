//! Writes a first test for a program's kernels, from their signatures.
//!
//! Every expectation in it is `?`, so it cannot pass until someone has looked at the values.

use crate::common::model::{
    Description, Parameter, ParameterKind, Shape, Signature, TypeFacts, shape_name,
};
use kernlit_parser::{ImageKind, Type};

const ADVICE: &str = "\
# Set the sizes and inputs. Then replace each ? with the right values,
# or check what `kernlit run` shows and accept it with --bless.
";
const SAMPLER: &str =
    "sampler normalized_coords false addressing_mode CLAMP_TO_EDGE filter_mode NEAREST";

pub fn write(
    source_name: &str,
    source: &str,
    build_options: &str,
    description: &Description,
) -> String {
    let mut text = format!("/*!\n{ADVICE}");
    if !build_options.is_empty() {
        text += &format!("\n[config]\nbuild_options: {build_options}\n");
    }
    for (name, facts) in &description.types {
        if let TypeFacts::Opaque { bytes, .. } = facts {
            text += &struct_section(name, *bytes);
        }
    }
    for kernel in &description.kernels {
        text += &case(kernel, source, description);
    }
    text + &format!("!*/\n#include \"{source_name}\"\n")
}

/// A struct of the right size, whose fields the user has yet to write.
fn struct_section(type_name: &str, bytes: u64) -> String {
    let field = if bytes.is_multiple_of(4) {
        format!("words uint[{}]", bytes / 4)
    } else {
        format!("bytes uchar[{bytes}]")
    };
    let name = struct_name(type_name);
    format!("\n[struct {name}]\nfield: {field}    # replace this with the real fields\n")
}

/// `struct particle` becomes `particle`, and a name that the format has a use for gets a suffix.
fn struct_name(type_name: &str) -> String {
    let name = type_name.rsplit(' ').next().unwrap_or(type_name);
    let is_taken = Type::built_in(name).is_some()
        || ["buffer", "image", "local", "sampler"].contains(&&*name.to_lowercase());
    format!("{name}{}", if is_taken { "_struct" } else { "" })
}

fn case(kernel: &Signature, source: &str, description: &Description) -> String {
    let name = &kernel.name;
    let mut text = format!("\n[test]\nname: {name}\nkernel_name: {name}\n");
    let size = work_size(kernel, source);
    let last_axis = size.iter().rposition(|along| *along > 1);
    let dimensions = last_axis.unwrap_or(0) + 1;
    if dimensions > 1 {
        text += &format!("dimensions: {dimensions}\n");
    }
    let written = shape_name(size, dimensions).replace('x', " ");
    text += &format!("global_size: {written}\nlocal_size: {written}\n");

    // An integer is most often a count, or the side of a matrix.
    let count = size[..dimensions].iter().copied().min().unwrap_or(1);
    let mut has_output = false;
    for parameter in &kernel.parameters {
        let target = if parameter.name.is_empty() {
            parameter.index.to_string()
        } else {
            parameter.name.clone()
        };
        let parameter = &without_typedef(parameter, description);
        if let Some(what) = parameter.takes_what_cannot_be_made() {
            text += &format!("# {target} takes {what}, which kernlit cannot make\n");
            continue;
        }
        let argument = argument(parameter, description, count);
        text += &format!("arg_in:  {target} {}\n", argument.input);
        if let Some(output) = argument.output
            && !parameter.is_read_only
        {
            text += &format!("arg_out: {target} {output}\n");
            has_output = true;
        }
    }
    if !has_output {
        text += "expect_stdout: this kernel has no output, so put a line that it prints here\n";
    }
    text
}

/// A typedef of an image, a sampler or a queue is replaced by what it stands for.
fn without_typedef(parameter: &Parameter, description: &Description) -> Parameter {
    match description.types.get(&parameter.type_name) {
        Some(TypeFacts::Alias(name)) if Type::built_in(name).is_none() => parameter.with_type(name),
        _ => parameter.clone(),
    }
}

/// One small group, with as many dimensions as the kernel seems to use.
fn work_size(kernel: &Signature, source: &str) -> Shape {
    if let Some(required) = kernel.limits.required {
        return required;
    }
    let images = kernel.parameters.iter().filter_map(Parameter::image_kind);
    match images.map(|kind| kind.axes().len()).max() {
        Some(dimensions) => std::array::from_fn(|axis| if axis < dimensions { 2 } else { 1 }),
        None if body_of(&kernel.name, source).contains("_id(1)") => [4, 4, 1],
        None => [8, 1, 1],
    }
}

/// Roughly the source from the kernel's name to the next kernel.
fn body_of<'a>(kernel: &str, source: &'a str) -> &'a str {
    let is_named = |part: &&str| part.split('(').next().map(str::trim) == Some(kernel);
    source.split("kernel void").find(is_named).unwrap_or("")
}

/// The text after the parameter's name in its `arg_in`, and in its `arg_out` if it can have one.
struct Argument {
    input: String,
    output: Option<String>,
}

impl Argument {
    fn input(input: String) -> Self {
        let output = None;
        Argument { input, output }
    }
}

/// An integer gets the value `count`.
fn argument(parameter: &Parameter, description: &Description, count: u64) -> Argument {
    let declared = parameter.element_type_name();
    let facts = description.types.get(declared);
    let built_in = parameter.built_in_type().or_else(|| match facts {
        Some(TypeFacts::Alias(name)) => Type::built_in(name),
        _ => None,
    });
    let ty = match (&built_in, facts) {
        (Some(built_in), _) => built_in.to_string(),
        (None, Some(_)) => struct_name(declared),
        (None, None) => "uint".into(),
    };
    match (parameter.kind, built_in) {
        (ParameterKind::Value, Some(Type::Vector { scalar, width })) => {
            let value = if scalar.is_float() {
                "2.0".into()
            } else {
                // Even a `char` holds this.
                count.min(127).to_string()
            };
            Argument::input(format!("{ty} {}", vec![value; width].join(" ")))
        }
        (ParameterKind::Value, _) => Argument::input(format!("{ty} repeat 0")),
        (ParameterKind::Local, _) => Argument::input(format!("local {ty}[local]")),
        (ParameterKind::Sampler, _) => Argument::input(SAMPLER.into()),
        (ParameterKind::Image, _) if parameter.is_read_only => {
            Argument::input(image(parameter, "expr i"))
        }
        (ParameterKind::Image, _) => Argument {
            input: image(parameter, "repeat 0"),
            output: Some(image(parameter, "?")),
        },
        _ => Argument {
            input: format!("buffer {ty}[global] expr i"),
            output: Some(format!("buffer {ty}[global] ?")),
        },
    }
}

/// An image of floats, with two pixels along each axis.
fn image(parameter: &Parameter, data: &str) -> String {
    let kind = parameter.image_kind().unwrap_or(ImageKind::Plane);
    let (pixel, order) = if parameter.is_depth_image() {
        ("float", "DEPTH")
    } else {
        ("float4", "RGBA")
    };
    let mut text = format!("image {pixel} {data} \\\n    image_type {}", kind.name());
    for axis in kind.axes() {
        text += &format!(" {axis} 2");
    }
    text + &format!(" image_channel_order {order} image_channel_data_type FLOAT")
}
