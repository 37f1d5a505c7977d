//! Writes the `[test]` for one kernel.

use super::body::Body;
use super::numbers::{NumberRole, Numbers};
use super::{can_name_all, header_name, target_of};
use crate::common::model::{
    Description, Parameter, ParameterKind, Shape, Signature, StructValue, shape_name,
};
use itertools::Itertools;
use kernlit_parser::{
    DataForm, FormatSpelling, HeaderKey, HeaderSection, HeaderWriter, ImageKind, Scalar, Type,
};

const SAMPLER: &str =
    "sampler normalized_coords false addressing_mode CLAMP_TO_EDGE filter_mode NEAREST";
/// A larger struct that is passed by value gets one value for all of its fields.
const MAX_NAMED_FIELDS: usize = 64;
const FIELDS_ON_A_LINE: usize = 5;

pub fn add(
    header: &mut HeaderWriter,
    kernel: &Signature,
    source: &Body,
    description: &Description,
) {
    let (name, body) = (&kernel.name, source.of(&kernel.name));
    let resolved = |parameter| description.without_typedef(parameter);
    let parameters: Vec<Parameter> = kernel.parameters.iter().map(resolved).collect();
    let size = kernel
        .limits
        .required
        .unwrap_or_else(|| work_size(&parameters, &body));
    let dimensions = size.iter().rposition(|along| *along > 1).unwrap_or(0) + 1;

    header.section(HeaderSection::Test);
    header.name(name);
    header.kernel_name(name);
    if dimensions > 1 {
        header.entry(HeaderKey::Dimensions, dimensions);
    }
    let mut group = size;
    if kernel.limits.required.is_none() && body.has_flat_groups() {
        group[1] = 1;
    }
    let [global, local] = [size, group].map(|it| shape_name(it, dimensions).replace('x', " "));
    header.entry(HeaderKey::GlobalSize, global);
    header.entry(HeaderKey::LocalSize, local);

    let mut writer = ArgumentWriter::new(&parameters, body, &size[..dimensions], description);
    let mut has_output = false;
    for parameter in &parameters {
        let target = target_of(parameter);
        if let Some(what) = parameter.takes_what_cannot_be_made() {
            header.comment(&format!("{target} takes {what}, which kernlit cannot make"));
            continue;
        }
        let argument = writer.argument(parameter);
        header.input(&target, &argument.input);
        if let Some(output) = argument.output.filter(|_| !parameter.is_read_only) {
            header.output(&target, &output);
            has_output = true;
        }
    }
    if !has_output {
        let advice = "this kernel has no output, so put a line that it prints here";
        header.entry(HeaderKey::ExpectStdout, advice);
    }
}

/// One small group, with as many dimensions as the kernel seems to use.
fn work_size(parameters: &[Parameter], body: &Body) -> Shape {
    let images = parameters.iter().filter_map(Parameter::image_kind);
    match images.map(|kind| kind.axes().len()).max() {
        Some(3) => [2, 2, 2],
        Some(2) => [4, 4, 1],
        None if body.uses_two_dimensions() => [4, 4, 1],
        _ => [8, 1, 1],
    }
}

/// The text after the parameter's name in its `arg_in`, and in its `arg_out` if it can have one.
struct ArgumentText {
    input: String,
    output: Option<String>,
}

struct ArgumentWriter<'a> {
    body: Body,
    description: &'a Description,
    numbers: Numbers,
    /// The shortest side of the range.
    side: u64,
    /// Whether a buffer needs a row of elements for each work-item, and not just one.
    has_rows: bool,
}

impl<'a> ArgumentWriter<'a> {
    fn new(
        parameters: &[Parameter],
        body: Body,
        size: &[u64],
        description: &'a Description,
    ) -> Self {
        let side = size.iter().copied().min().unwrap_or(1);
        let is_extent = |parameter: &&Parameter| {
            let is_integer = parameter.built_in_type().is_some_and(|ty| !is_float(&ty));
            parameter.kind == ParameterKind::Value
                && is_integer
                && NumberRole::of(&parameter.name) != NumberRole::Offset
        };
        let extents = parameters.iter().filter(is_extent).count();
        // A kernel that casts its pointers from bytes most likely has its strides in bytes too.
        let mut untyped = parameters.iter().filter(|parameter| is_untyped(parameter));
        let element = untyped.find_map(|pointer| body.cast_type(&pointer.name));
        Self {
            numbers: Numbers::new(side, element.map_or(1, |ty| ty.size() as u64)),
            has_rows: body.may_reach_far() || extents > size.len(),
            body,
            description,
            side,
        }
    }

    fn argument(&mut self, parameter: &Parameter) -> ArgumentText {
        let declared = parameter.element_type_name();
        let cast = is_untyped(parameter).then(|| self.body.cast_type(&parameter.name));
        let built_in = cast.flatten().or_else(|| parameter.built_in_type());
        let ty = match &built_in {
            Some(built_in) => built_in.to_string(),
            None if self.description.types.contains_key(declared) => header_name(declared),
            None => "uint".into(),
        };
        let fields = self.description.structs.get(declared).map(Vec::as_slice);
        let times = |factor: u64| match self.has_rows {
            true => format!(" * {factor}"),
            false => String::new(),
        };
        let (rows, local_rows) = (times(self.side.clamp(4, 16)), times(8));
        let mut output = None;
        let input = match parameter.kind {
            ParameterKind::Value => {
                format!("{ty} {}", self.values(&parameter.name, built_in, fields))
            }
            ParameterKind::Local => format!("local {ty}[local{local_rows}]"),
            ParameterKind::Sampler => SAMPLER.into(),
            ParameterKind::Image => return self.image(parameter),
            _ => {
                output = Some(format!("buffer {ty}[global{rows}] ?"));
                let data = self.data(parameter.index, built_in, fields);
                format!("buffer {ty}[global{rows}] {data}")
            }
        };
        ArgumentText { input, output }
    }

    /// For a parameter that is passed by value.
    fn values(&mut self, name: &str, ty: Option<Type>, fields: Option<&[StructValue]>) -> String {
        let mut number = |name: &str, scalar: Scalar| match scalar.is_float() {
            true => self.numbers.float(name),
            false => self.numbers.integer(name, scalar.size()),
        };
        match (ty, fields) {
            (Some(Type::Vector { scalar, width }), _) => {
                (0..width).map(|_| number(name, scalar)).join(" ")
            }
            (_, Some(fields)) if fields.len() <= MAX_NAMED_FIELDS && can_name_all(fields) => {
                let mut named = Vec::new();
                for StructValue { path, scalar, .. } in fields {
                    let value = number(path.trim_start_matches('.'), *scalar);
                    named.push(format!("{path} = {value}"));
                }
                let lines = named.chunks(FIELDS_ON_A_LINE).map(|line| line.join(", "));
                format!("{{ {} }}", Vec::from_iter(lines).join(",\n"))
            }
            (_, Some(_)) => "repeat 1".into(),
            _ => "repeat 0".into(),
        }
    }

    /// For a buffer. Any wide integer may be an index, so each stays within the shortest side.
    fn data(&self, index: usize, ty: Option<Type>, fields: Option<&[StructValue]>) -> String {
        let is_harmless = |scalar: Scalar| scalar.is_float() || scalar.size() == 1;
        let width = ty
            .as_ref()
            .map(Type::component_count)
            .or(fields.map(<[_]>::len));
        // `i` counts components, and with eight of them all elements would be alike.
        let place = match width {
            Some(width @ 2..) => format!("3 * (i / {width}) + i % {width}"),
            _ => "3 * i".into(),
        };
        match (ty, fields) {
            (Some(Type::Vector { scalar, .. }), _) if is_harmless(scalar) => "random".into(),
            (_, Some(all)) if all.iter().all(|field| is_harmless(field.scalar)) => "random".into(),
            // Random indices would repeat, and work-items that write to one place race.
            _ => format!("expr ({place} + {}) % {}", index + 1, self.side.max(2)),
        }
    }

    /// An image with one pixel for each work-item, unless the kernel requires its own group.
    fn image(&self, parameter: &Parameter) -> ArgumentText {
        let kind = parameter.image_kind().unwrap_or(ImageKind::Plane);
        let extent = vec![self.side as usize; kind.axes().len()];
        let form = if parameter.is_depth_image() {
            let format = FormatSpelling {
                short_name: None,
                order: "DEPTH",
                channel_type: "FLOAT",
                pixel: Type::of(Scalar::Float),
            };
            DataForm::of_any_image(&format, kind, &extent)
        } else {
            DataForm::of_image(self.body.image_format(&parameter.name), kind, &extent)
        };
        let data = if parameter.is_read_only {
            "random"
        } else {
            "repeat 0"
        };
        ArgumentText {
            input: form.around(data),
            output: Some(form.around("?")),
        }
    }
}

fn is_float(ty: &Type) -> bool {
    ty.component(0).scalar.is_float()
}

/// Whether it points to bytes, which may stand for anything.
fn is_untyped(parameter: &Parameter) -> bool {
    let is_byte = parameter.built_in_type().is_some_and(|ty| ty.size() == 1);
    parameter.kind == ParameterKind::Buffer && (is_byte || parameter.element_type_name() == "void")
}
