//! Finds out what a typedef or a struct is.
//!
//! Drivers do not resolve such names, but their compilers do. Each time that the compiler is asked
//! costs a build, so the answers are kept.

use super::build::Recipe;
use super::probe::{self, Surroundings};
use crate::common::model::{DeviceFacts, Parameter, TypeFacts};
use crate::worker::launch::resolve::{FieldFacts, TypeQuestions};
use crate::worker::launch::run::OpenDevice;
use crate::worker::opencl::ProgramInput;
use kernlit_parser::{Scalar, Type};
use std::collections::{BTreeSet, HashMap};

/// The scalar types that need an extension.
const OPTIONAL: [(Scalar, &str); 2] = [
    (Scalar::Half, "cl_khr_fp16"),
    (Scalar::Double, "cl_khr_fp64"),
];

/// What the compiler has said. An entry is `None` if it was asked, and would not say.
#[derive(Default)]
pub struct KnownTypes {
    pub types: HashMap<String, Option<TypeFacts>>,
    pub images: HashMap<String, Option<String>>,
    pub fields: HashMap<(String, String), Option<FieldFacts>>,
}

impl KnownTypes {
    /// Asks all of the questions that are new, in one build.
    pub fn learn(&mut self, device: &OpenDevice, recipe: &Recipe, mut questions: TypeQuestions) {
        questions.types.retain(|it| !self.types.contains_key(it));
        questions.images.retain(|it| !self.images.contains_key(it));
        questions.fields.retain(|it| !self.fields.contains_key(it));
        let mut expressions = Vec::new();
        for name in &questions.types {
            expressions.extend([
                format!("sizeof({name})"),
                format!("__alignof__({name})"),
                which_value(name),
            ]);
        }
        for name in &questions.images {
            expressions.push(which_image(name));
        }
        for (name, path) in &questions.fields {
            let field = format!("(({name} *)0)->{path}");
            expressions.extend([
                format!("__builtin_offsetof({name}, {path})"),
                format!("sizeof({field})"),
                which_value(&format!("__typeof__({field})")),
            ]);
        }
        if expressions.is_empty() {
            return;
        }

        let (preamble, candidates) = preamble(&device.facts);
        let paths = questions.fields.iter().map(|(_, path)| path);
        let steps = paths.flat_map(|path| path.split('.'));
        let names = BTreeSet::from_iter(steps.filter_map(|step| step.split('[').next()));
        let mut values = about_fields(device, recipe, &preamble, &names, expressions).into_iter();
        let mut next = || values.next().flatten().map(u64::from);
        for name in questions.types {
            let facts = match (next().zip(next()), numbered(candidates.iter(), next())) {
                (_, Some(alias)) => Some(TypeFacts::Alias(alias.clone())),
                (sizes, None) => sizes.map(|(bytes, align)| TypeFacts::Opaque { bytes, align }),
            };
            self.types.insert(name, facts);
        }
        for name in questions.images {
            let meaning = numbered(Parameter::image_types(), next());
            self.images.insert(name, meaning.map(String::from));
        }
        for field in questions.fields {
            let place = next().zip(next());
            let ty = numbered(candidates.iter(), next()).and_then(|name| Type::built_in(name));
            let facts = place.map(|(offset, bytes)| FieldFacts { offset, bytes, ty });
            self.fields.insert(field, facts);
        }
    }
}

/// Evaluates expressions in which `names` stand for fields, although macros may have them too.
///
/// A macro of the source may be defined after the struct, so it must not count. One of the driver
/// comes before the struct and has renamed the field, as PoCL's do for `min` or `step`, so it must.
fn about_fields(
    device: &OpenDevice,
    recipe: &Recipe,
    preamble: &str,
    names: &BTreeSet<&str>,
    mut expressions: Vec<String>,
) -> Vec<Option<u32>> {
    let (mut saved, mut undefined, mut restored) = (String::new(), String::new(), String::new());
    let mut has_drivers_macro = String::from("0");
    for name in names {
        saved += &format!("#pragma push_macro(\"{name}\")\n");
        undefined += &format!("#undef {name}\n");
        restored += &format!("#pragma pop_macro(\"{name}\")\n");
        has_drivers_macro += &format!(" || defined({name})");
    }
    expressions.push(format!("\n#if {has_drivers_macro}\n1\n#else\n0\n#endif\n"));
    let with_drivers_macros = Surroundings {
        before_source: saved,
        after_source: format!("{preamble}{undefined}{restored}"),
    };
    let mut values = probe::evaluate(device, recipe, &with_drivers_macros, &expressions);
    if values.pop() != Some(Some(1)) || !values.contains(&None) {
        return values;
    }

    // The source may have replaced the driver's macro before the struct.
    let without_macros = Surroundings {
        before_source: String::new(),
        after_source: format!("{preamble}{undefined}"),
    };
    let again = probe::evaluate(device, recipe, &without_macros, &expressions);
    let pairs = values.into_iter().zip(again);
    pairs.map(|(first, second)| first.or(second)).collect()
}

/// Whether the program may do arithmetic in `half`, and not only load and store it.
///
/// Some compilers allow that without the pragma, so the program is built with the extension off. It
/// has no such arithmetic if it still builds, and has not turned the extension on again.
pub fn may_compute_in_half(device: &OpenDevice, recipe: &Recipe) -> bool {
    let pragma = "pragma OPENCL EXTENSION cl_khr_fp16 : enable".split(' ');
    let enables = |text: &str| {
        let mut directives = clc::scan::directives(text, &["cl_khr_fp16"]).into_iter();
        directives.any(|tokens| tokens.iter().map(|token| &*token.text).eq(pragma.clone()))
    };
    if !matches!(&recipe.input, ProgramInput::Source(text) if !enables(text)) {
        return true;
    }
    let extension_off = Surroundings {
        before_source: "#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n".into(),
        after_source: String::new(),
    };
    let questions = ["1", "({ half kernlit_half = 1; 1; })"].map(String::from);
    probe::evaluate(device, recipe, &extension_off, &questions) != [Some(1), None]
}

/// Candidates are numbered from 1, so that 0 stands for none of them.
fn numbered<T>(mut candidates: impl Iterator<Item = T>, number: Option<u64>) -> Option<T> {
    candidates.nth((number? as usize).checked_sub(1)?)
}

/// The start of a choice that gives `number` if the two types are the same.
fn if_same(ty: &str, candidate: &str, number: usize) -> String {
    format!("__builtin_types_compatible_p({ty}, {candidate}) ? {number} : ")
}

/// The expression for the number of the preamble's candidate that `ty` is.
fn which_value(ty: &str) -> String {
    // With the typedef, a type that does not exist causes one error and not one for each candidate.
    format!("({{ typedef {ty} kernlit_type; KERNLIT_WHICH(kernlit_type); }})")
}

/// The source that enables the device's optional types and defines `KERNLIT_WHICH`, and the
/// candidates that this macro numbers.
fn preamble(facts: &DeviceFacts) -> (String, Vec<String>) {
    let mut text = String::new();
    let mut types: Vec<Type> = Type::all_built_in().collect();
    for (scalar, extension) in OPTIONAL {
        if facts.extensions.iter().any(|name| name == extension) {
            text += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
        } else {
            types.retain(|ty| ty.component(0).scalar != scalar);
        }
    }
    let mut candidates: Vec<String> = types.iter().map(Type::to_string).collect();
    candidates.push("sampler_t".into());
    let mut choices = String::new();
    for (candidate, number) in candidates.iter().zip(1..) {
        choices += &if_same("T", candidate, number);
    }
    // C has three kinds of `char`, and OpenCL C's plain one is signed.
    let plain_char = candidates.iter().position(|name| name == "char");
    choices += &if_same("T", "signed char", plain_char.unwrap_or_default() + 1);
    candidates.push("queue_t".into());
    let queue = if_same("T", "queue_t", candidates.len());
    text += &format!(
        "#if __OPENCL_C_VERSION__ == 200 \
         || (__OPENCL_C_VERSION__ > 200 && defined(__opencl_c_device_enqueue))\n\
         #define KERNLIT_WHICH(T) ({choices}{queue}0)\n\
         #else\n\
         #define KERNLIT_WHICH(T) ({choices}0)\n\
         #endif\n"
    );
    (text, candidates)
}

/// The expression for the number of the image type that `name` is. The access qualifier is part of
/// the type, and not every language has every type, so each candidate has its condition.
fn which_image(name: &str) -> String {
    let mut text = String::from("(\n");
    for (image, number) in Parameter::image_types().zip(1..) {
        let has_type = if image.contains("msaa") {
            "defined(cl_khr_gl_msaa_sharing)"
        } else if image.contains("depth") {
            "defined(cl_khr_depth_images)"
        } else {
            "1"
        };
        let has_writes = match image {
            "image3d_t" => "defined(cl_khr_3d_image_writes)",
            _ => "1",
        };
        let has_both = "(__OPENCL_C_VERSION__ == 200 \
            || (__OPENCL_C_VERSION__ > 200 && defined(__opencl_c_read_write_images)))";
        for (access, has_access) in [
            ("read_only", "1"),
            ("write_only", has_writes),
            ("read_write", has_both),
        ] {
            let choice = if_same(name, &format!("__{access} {image}"), number);
            text += &format!("#if {has_type} && {has_access}\n{choice}\n#endif\n");
        }
    }
    text + "0)"
}
