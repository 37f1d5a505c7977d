//! Writes a first test for a program's kernels, from their signatures.
//!
//! Every expectation in it is `?`, so it cannot pass until someone has looked at the values.

pub mod body;
mod case;
mod numbers;

use crate::common::model::{Description, Parameter, StructValue, TypeFacts, without_tag};
use kernlit_parser::{Type, is_name, spell_build_options};

const ADVICE: &str = "\
# Set the sizes and inputs. Then replace each ? with the right values,
# or check what `kernlit run` shows and accept it with --bless.
";

/// How a test gets its program. The paths count from the test's folder.
pub struct Build {
    pub sources: Vec<String>,
    pub include_dirs: Vec<String>,
    pub options: String,
}

impl Build {
    /// The section, as far as it is about the program.
    pub fn config(&self) -> String {
        let mut text = format!("[config]\nsources: {}\n", listed(&self.sources));
        if !self.include_dirs.is_empty() {
            text += &format!("include_dirs: {}\n", listed(&self.include_dirs));
        }
        if !self.options.is_empty() {
            text += &format!("build_options: {}\n", spell_build_options(&self.options));
        }
        text
    }
}

fn listed(paths: &[String]) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._-/:+".contains(c);
    let written = paths.iter().map(|path| match path.chars().all(is_plain) {
        true => path.clone(),
        false => format!("\"{path}\""),
    });
    Vec::from_iter(written).join(" ")
}

/// `code` is the text of all sources.
pub fn write(build: &Build, code: &str, mut description: Description) -> String {
    let can_be_named = |name: &String| header_name(name) == without_tag(name);
    description.structs.retain(|name, _| can_be_named(name));
    let mut text = format!("/*!\n{ADVICE}\n{}", build.config());
    let (mut from_source, mut sections) = (Vec::new(), String::new());
    for (name, facts) in &description.types {
        let mut parameters = description.kernels.iter().flat_map(|it| &it.parameters);
        let is_used = parameters.any(|it| it.element_type_name() == name);
        match facts {
            TypeFacts::Opaque { .. } if is_used && description.structs.contains_key(name) => {
                from_source.push(header_name(name));
            }
            TypeFacts::Opaque { bytes, .. } if is_used => sections += &struct_section(name, *bytes),
            _ => {}
        }
    }
    if !from_source.is_empty() {
        text += &format!("structs: {}\n", from_source.join(" "));
    }
    text += &sections;
    for kernel in &description.kernels {
        text += &case::write(kernel, code, &description);
    }
    text + "!*/\n"
}

/// A struct of the right size, whose fields the user has yet to write.
fn struct_section(type_name: &str, bytes: u64) -> String {
    if bytes == 0 {
        return format!("\n# `{type_name}` has no fields, so kernlit cannot make one\n");
    }
    let field = if bytes.is_multiple_of(4) {
        format!("words uint[{}]", bytes / 4)
    } else {
        format!("bytes uchar[{bytes}]")
    };
    let name = header_name(type_name);
    format!("\n[struct {name}]\nfield: {field}    # replace this with the real fields\n")
}

/// What a header calls a parameter, which is its name if it can, and otherwise its index.
pub fn target_of(parameter: &Parameter) -> String {
    match is_name(&parameter.name) {
        true => parameter.name.clone(),
        false => parameter.index.to_string(),
    }
}

/// Whether a header can set each of these fields by its name.
pub fn can_name_all(fields: &[StructValue]) -> bool {
    fields.iter().all(|field| !field.path.contains('$'))
}

/// What a header calls a struct. A name that the format has a use for gets a suffix.
pub fn header_name(type_name: &str) -> String {
    // Compilers allow a `$` in a name, and a header does not.
    let name = &*without_tag(type_name).replace('$', "_");
    let is_taken = Type::built_in(name).is_some()
        || ["buffer", "image", "local", "sampler"].contains(&&*name.to_lowercase());
    format!("{name}{}", if is_taken { "_struct" } else { "" })
}
