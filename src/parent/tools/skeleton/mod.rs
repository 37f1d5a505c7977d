//! Writes a first test for a program's kernels.
//!
//! The planner searches for each kernel's cases on the host, and the device then confirms them.
//! Every expectation is `?`, so the test cannot pass until someone has looked at the values.

mod case;
mod confirming;
mod draft;
mod drafter;
mod outputs;

pub use draft::Draft;
pub use drafter::{Drafter, NoKernels};

use crate::common::model::{
    Description, Parameter, ParameterKind, StructValue, TypeFacts, without_tag,
};
use case::PlannedCase;
use itertools::Itertools;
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

pub fn write(
    build: &Build,
    description: &Description,
    drafts: &[Draft],
) -> Result<String, WriteError> {
    let mut header = HeaderWriter::default();
    header.comment("Look over the sizes and inputs. Then replace each ? with the right values,");
    header.comment("or check what `kernlit run` shows and accept it with --bless.");
    let cases = Vec::from_iter(drafts.iter().flat_map(Draft::cases));
    add_start(&mut header, build, description, &cases);
    for draft in drafts {
        for (index, case) in draft.cases().iter().enumerate() {
            let comments = if index == 0 {
                draft.doubts()
            } else {
                Vec::new()
            };
            case.add_to(&mut header, index, &comments, description);
        }
    }
    header.finish()
}

/// Adds all that stands before the `cases`.
fn add_start(
    header: &mut HeaderWriter,
    build: &Build,
    description: &Description,
    cases: &[&PlannedCase],
) {
    build.add_config(header);
    let (mut from_source, mut unknown) = (Vec::new(), Vec::new());
    for (name, facts) in &description.types {
        let mut parameters = cases.iter().flat_map(|case| &case.kernel.parameters);
        let is_passed = |parameter: &Parameter| {
            parameter.kind == ParameterKind::Value && parameter.element_type_name() == name
        };
        match facts {
            TypeFacts::Opaque { bytes, .. } if parameters.any(is_passed) => {
                match description.structs.contains_key(name) {
                    true => from_source.push(header_name(name)),
                    false => unknown.push((name, *bytes)),
                }
            }
            _ => {}
        }
    }
    from_source.extend(cases.iter().flat_map(|case| case.structs()));
    if !from_source.is_empty() {
        header.entry(HeaderKey::Structs, from_source.iter().unique().join(" "));
    }
    for (name, bytes) in unknown {
        add_struct(header, name, bytes);
    }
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
