//! Writes a program as a test file.

use crate::exercise::{Exercise, Need};
use crate::program::{Kernel, Place, Program};
use itertools::Itertools;
use kernlit_parser::{HeaderKey, HeaderSection, HeaderWriter, WriteError, wrapped};
use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

pub(crate) const INDENT: &str = "    ";
const LINE_WIDTH: usize = 116;

/// What a test file has around its program.
#[derive(Clone, Default)]
pub struct Frame {
    /// Sentences for the reader, each on a line.
    pub comments: Vec<String>,
    pub build_options: String,
    pub timeout: Option<Duration>,
    pub tags: Vec<String>,
}

pub struct Written {
    pub text: String,
    /// All of the text that its build depends on.
    pub program: String,
    /// Where each exercise has its lines in the header.
    places: Vec<(Range<usize>, Place)>,
}

impl Written {
    /// The exercise whose line of the header holds this byte of the text.
    pub fn place_at(&self, offset: usize) -> Option<Place> {
        let mut places = self.places.iter();
        places.find_map(|(bytes, place)| bytes.contains(&offset).then_some(*place))
    }
}

impl Program {
    /// Only what the `frame` holds can be refused.
    pub fn write(&self, frame: &Frame) -> Result<Written, WriteError> {
        let needs = BTreeSet::from_iter(self.exercises().flat_map(|own| own.needs.clone()));
        let mut header = HeaderWriter::default();
        for comment in &frame.comments {
            header.comment(comment);
        }
        header.section(HeaderSection::Config);
        if !frame.tags.is_empty() {
            header.entry(HeaderKey::Tags, frame.tags.join(" "));
        }
        if let Some(timeout) = frame.timeout {
            header.entry(HeaderKey::Timeout, format!("{}ms", timeout.as_millis()));
        }
        header.build_options(&frame.build_options);
        let mut source = String::new();
        require(&needs, &mut header, &mut source);
        let config = header.clone().into_lines("")?;

        for own in self.exercises() {
            header.append(&own.structs);
        }
        let mut places = Vec::new();
        for (index, kernel) in self.kernels.iter().enumerate() {
            let name = match self.kernels.len() {
                1 => "test".into(),
                _ => format!("test_{index}"),
            };
            header.section(HeaderSection::Test);
            if self.kernels.len() > 1 {
                header.kernel_name(&name);
            }
            let grid = &kernel.grid;
            if grid.dimensions > 1 {
                header.entry(HeaderKey::Dimensions, grid.dimensions);
            }
            header.entry(HeaderKey::GlobalSize, grid.written(grid.global()));
            header.entry(HeaderKey::LocalSize, grid.written(grid.local));
            let mut start = header.clone().finish()?.len() - "!*/\n".len();
            for (exercise, own) in kernel.exercises.iter().enumerate() {
                let end = start + own.header.clone().into_lines("")?.len();
                let kernel = index;
                places.push((start..end, Place { kernel, exercise }));
                header.append(&own.header);
                start = end;
            }
            source += &kernel_source(&name, kernel);
        }
        Ok(Written {
            text: header.finish()? + &source,
            program: config + &source,
            places,
        })
    }
}

fn require(needs: &BTreeSet<Need>, header: &mut HeaderWriter, source: &mut String) {
    let (mut extensions, mut features) = (Vec::new(), Vec::new());
    for need in needs {
        match *need {
            Need::Extension(name) => extensions.push(name),
            Need::EnabledExtension(name) => {
                extensions.push(name);
                *source += &format!("#pragma OPENCL EXTENSION {name} : enable\n");
            }
            Need::Feature(name) => features.push(name),
            Need::Language3 => {
                header.entry(HeaderKey::ClcVersionMin, 30);
            }
            Need::FullProfile => {}
        }
    }
    if !extensions.is_empty() {
        header.entry(HeaderKey::RequireDeviceExtensions, extensions.join(" "));
    }
    if !features.is_empty() {
        header.entry(HeaderKey::RequireDeviceFeatures, features.join(" "));
    }
}

fn kernel_source(name: &str, kernel: &Kernel) -> String {
    let all = |lines: fn(&Exercise) -> &Vec<String>| kernel.exercises.iter().flat_map(lines);
    let mut body = Vec::from_iter(all(|own| &own.outermost).cloned());
    if kernel.exercises.iter().any(|own| own.uses_index) {
        body.push(format!("uint i = {};", kernel.grid.global_index()));
    }
    match kernel.exercises.as_slice() {
        [only] => body.extend_from_slice(&only.body),
        several => body.extend(several.iter().flat_map(|own| block("{", &own.body))),
    }
    let start = format!("kernel void {name}(");
    let parameters = all(|own| &own.parameters).join(",\n");
    let parameters = wrapped(parameters.lines(), start.len(), LINE_WIDTH);
    let parameters = parameters.replace('\n', &format!("\n{INDENT}{INDENT}"));
    let function = block(&format!("{start}{parameters}) {{"), &body);
    all(|own| &own.declarations).chain(&function).join("\n") + "\n"
}

/// `start`, which ends in an opening brace, with `lines` indented after it and the closing brace.
pub(crate) fn block(start: &str, lines: &[String]) -> Vec<String> {
    let inner = lines.iter().map(|line| format!("{INDENT}{line}"));
    itertools::chain!([start.into()], inner, ["}".into()]).collect()
}
