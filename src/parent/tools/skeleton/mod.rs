//! Writes a first test for a program's kernels, from their signatures.
//!
//! Every expectation in it is `?`, so it cannot pass until someone has looked at the values.

pub mod body;
mod case;
mod numbers;

use crate::common::model::{Description, Parameter, StructValue, TypeFacts, without_tag};
use kernlit_parser::{HeaderKey, HeaderSection, HeaderWriter, WriteError, is_name, is_reserved};

/// How a test gets its program. The paths count from the test's folder.
pub struct Build {
    pub sources: Vec<String>,
    pub include_dirs: Vec<String>,
    pub options: String,
}

impl Build {
    /// A test that has no case of its own, and builds the program as the finished one will.
    pub fn empty_test(&self) -> Result<String, WriteError> {
        let mut header = HeaderWriter::default();
        self.add_config(&mut header);
        header.section(HeaderSection::Test);
        header.finish()
    }

    fn add_config(&self, header: &mut HeaderWriter) {
        header.section(HeaderSection::Config);
        header.paths(HeaderKey::Sources, &self.sources);
        if !self.include_dirs.is_empty() {
            header.paths(HeaderKey::IncludeDirs, &self.include_dirs);
        }
        header.build_options(&self.options);
    }
}

/// `code` is the text of all sources.
pub fn write(
    build: &Build,
    code: &str,
    mut description: Description,
) -> Result<String, WriteError> {
    let can_be_named = |name: &String| header_name(name) == without_tag(name);
    description.structs.retain(|name, _| can_be_named(name));
    let mut header = HeaderWriter::default();
    header.comment("Set the sizes and inputs. Then replace each ? with the right values,");
    header.comment("or check what `kernlit run` shows and accept it with --bless.");
    build.add_config(&mut header);
    let (mut from_source, mut unknown) = (Vec::new(), Vec::new());
    for (name, facts) in &description.types {
        let mut parameters = description.kernels.iter().flat_map(|it| &it.parameters);
        let is_used = parameters.any(|parameter| parameter.element_type_name() == name);
        match facts {
            TypeFacts::Opaque { .. } if is_used && description.structs.contains_key(name) => {
                from_source.push(header_name(name));
            }
            TypeFacts::Opaque { bytes, .. } if is_used => unknown.push((name, *bytes)),
            _ => {}
        }
    }
    if !from_source.is_empty() {
        header.entry(HeaderKey::Structs, from_source.join(" "));
    }
    for (name, bytes) in unknown {
        add_struct(&mut header, name, bytes);
    }
    let source = body::Body::whole(code);
    for kernel in &description.kernels {
        case::add(&mut header, kernel, &source, &description);
    }
    header.finish()
}

/// A struct of the right size, whose fields the user has yet to write.
fn add_struct(header: &mut HeaderWriter, name: &str, bytes: u64) {
    if bytes == 0 {
        header.empty_line();
        return header.comment(&format!(
            "`{name}` has no fields, so kernlit cannot make one"
        ));
    }
    header.section(HeaderSection::Struct(&header_name(name)));
    if bytes.is_multiple_of(4) {
        header.entry(HeaderKey::Field, format!("words uint[{}]", bytes / 4));
    } else {
        header.entry(HeaderKey::Field, format!("bytes uchar[{bytes}]"));
    }
    header.remark("replace this with the real fields");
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
    // A header allows neither the `$` that compilers do, nor the brackets of an array's type.
    let name = &*without_tag(type_name).replace(['$', '[', ']', ' '], "_");
    format!("{name}{}", if is_reserved(name) { "_struct" } else { "" })
}
