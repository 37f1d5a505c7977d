//! Writes a specimen as a test file.

use super::data;
use super::specimen::{Argument, Launch, Specimen};
use crate::common::model::transcript::{ImageFormat, Passed, TranscribedMemory};
use crate::common::model::{SavedOutput, SavedOutputs, Shape, divides};
use crate::parent::tools::skeleton::target_of;
use itertools::Itertools;
use kernlit_parser::{
    DataForm, HeaderKey, HeaderSection, HeaderWriter, Type, WriteError, spell_format, spell_sampler,
};

/// Chooses among the programs of a test that has several.
const PROGRAM_MACRO: &str = "KERNLIT_PROGRAM";
const NO_FUSING: &str = "#pragma OPENCL FP_CONTRACT OFF\n";

/// What every version of a test has alike.
#[derive(Clone, Default)]
pub struct Frame {
    /// The comments with which the header starts.
    pub introduction: Vec<String>,
    /// Entries of `[config]`.
    pub needs: HeaderWriter,
    /// Entries of `[test]`.
    pub conditions: HeaderWriter,
    /// The names of the structs that the source has. The header declares any other.
    pub source_types: Vec<String>,
}

/// All of its file but the header.
pub fn source_of(specimen: &Specimen) -> String {
    let mut text = String::from(if specimen.forbids_fusing {
        NO_FUSING
    } else {
        ""
    });
    match &specimen.programs[..] {
        [only] => text += &only.code.text(),
        several => {
            for (index, program) in several.iter().enumerate() {
                text += &format!(
                    "#if {PROGRAM_MACRO} == {index}\n{}#endif\n",
                    program.code.text()
                );
            }
        }
    }
    text
}

/// Without the `right` outputs, each expectation is `?`, so that the test can never pass.
pub fn header_of(
    specimen: &Specimen,
    frame: &Frame,
    right: Option<&SavedOutputs>,
) -> Result<String, WriteError> {
    let mut header = HeaderWriter::default();
    frame
        .introduction
        .iter()
        .for_each(|line| header.comment(line));
    let mut writer = Writer {
        header,
        specimen,
        right,
    };
    writer.add_config(frame);
    if !specimen.launches.is_empty() {
        writer.add_test(frame);
    }
    writer.header.finish()
}

struct Writer<'a> {
    header: HeaderWriter,
    specimen: &'a Specimen,
    right: Option<&'a SavedOutputs>,
}

impl Writer<'_> {
    fn add_config(&mut self, frame: &Frame) {
        let (specimen, mut config) = (self.specimen, frame.needs.clone());
        if let [only] = &specimen.programs[..] {
            config.build_options(&only.options);
        }
        let folders = specimen.programs.iter().flat_map(|own| &own.folders);
        let folders = Vec::from_iter(folders.unique().cloned());
        if !folders.is_empty() {
            config.paths(HeaderKey::IncludeDirs, &folders);
        }
        let is_of_source = |ty: &&Type| frame.source_types.contains(&ty.to_string());
        let (of_source, declared): (Vec<_>, Vec<_>) =
            specimen.struct_types().into_iter().partition(is_of_source);
        if !of_source.is_empty() {
            config.entry(HeaderKey::Structs, of_source.iter().join(" "));
        }
        if !config.is_empty() || specimen.launches.is_empty() {
            self.header.section(HeaderSection::Config);
            self.header.append(&config);
        }
        let mut known = Vec::new();
        declared
            .into_iter()
            .for_each(|ty| self.declare(ty, &mut known));
    }

    fn declare<'t>(&mut self, ty: &'t Type, known: &mut Vec<&'t str>) {
        let Type::Struct(whole) = ty else { return };
        if known.contains(&whole.name.as_str()) {
            return;
        }
        known.push(&whole.name);
        whole
            .fields
            .iter()
            .for_each(|field| self.declare(&field.ty, known));
        self.header.section(HeaderSection::Struct(&whole.name));
        for field in &whole.fields {
            let shape =
                String::from_iter(field.array_shape.iter().map(|length| format!("[{length}]")));
            (self.header).entry(
                HeaderKey::Field,
                format!("{} {}{shape}", field.name, field.ty),
            );
        }
    }

    fn add_test(&mut self, frame: &Frame) {
        let specimen = self.specimen;
        self.header.section(HeaderSection::Test);
        self.header.append(&frame.conditions);
        for accepted in &specimen.acceptances {
            let name = accepted
                .name
                .iter()
                .map(|name| format!("({name})"))
                .join("");
            (self.header).entry(HeaderKey::Allow, format!("{}{name}", accepted.check));
        }
        for buffer in &specimen.buffers {
            let (memory, form) = (&buffer.memory, form_of(&buffer.memory, &buffer.memory.ty));
            let declared = match &memory.contents {
                Some(bytes) => form.around(&data::contents(&memory.ty, bytes)),
                None => form.start + &form.end,
            };
            let flag = buffer.flag.iter().map(|flag| format!(" {flag}")).join("");
            let declared = declared.trim_start_matches("buffer ");
            (self.header).entry(
                HeaderKey::Buffer,
                format!("{}{flag} {declared}", buffer.name),
            );
        }
        for (index, launch) in specimen.launches.iter().enumerate() {
            if specimen.launches.len() > 1 {
                self.header.section(HeaderSection::Launch);
            }
            self.add_launch(index, launch);
        }
    }

    fn add_launch(&mut self, index: usize, launch: &Launch) {
        let (range, programs) = (&launch.range, &self.specimen.programs);
        self.header.kernel_name(&launch.kernel);
        if programs.len() > 1 {
            let choice = format!("-D{PROGRAM_MACRO}={}", launch.program);
            (self.header).build_options(&clc::options::joined(
                &programs[launch.program].options,
                &choice,
            ));
        }
        let numbers = |size: &Shape| size[..range.dimensions].iter().join(" ");
        // Without it, ones at the end would not count.
        if range.dimensions > 1 && range.global[range.dimensions - 1] == 1 {
            self.header.entry(HeaderKey::Dimensions, range.dimensions);
        }
        self.header
            .entry(HeaderKey::GlobalSize, numbers(&range.global));
        let local = range.local.as_ref().map_or("NULL".into(), numbers);
        self.header.entry(HeaderKey::LocalSize, local);
        if let Some(offset) = &range.offset {
            self.header.entry(HeaderKey::GlobalOffset, numbers(offset));
        }
        if range
            .local
            .is_some_and(|local| !divides(local, range.global))
        {
            self.header.entry(HeaderKey::NonUniform, "require");
        }
        for (place, argument) in launch.arguments.iter().enumerate() {
            let right = self.right.and_then(|all| all.of(index, place));
            self.add_argument(place, argument, right);
        }
    }

    fn add_argument(&mut self, place: usize, argument: &Argument, right: Option<&SavedOutput>) {
        let given = &argument.given;
        let mut parameter = given.parameter.clone();
        parameter.index = place;
        let flag = given.flag.iter().map(|flag| format!(" {flag}")).join("");
        let target = target_of(&parameter) + &flag;
        let mut output_form = DataForm::default();
        let input = match &given.value {
            Passed::Plain { ty, bytes } => Some(format!("{ty} {}", data::value(ty, bytes))),
            Passed::Sampler(own) => spell_sampler(
                own.normalized_coords,
                own.addressing_mode.code,
                own.filter_mode.code,
            ),
            Passed::Local(bytes) => {
                let fits = |ty: &Type| bytes.is_multiple_of(ty.size() as u64);
                Some(match parameter.built_in_type().filter(fits) {
                    Some(ty) => format!("local {ty}[{}]", bytes / ty.size() as u64),
                    None => format!("local uchar[{bytes}]"),
                })
            }
            Passed::Null => Some("buffer uchar[1] NULL".into()),
            Passed::LocalOrNull(bytes) => Some(format!("buffer uchar[{bytes}] NULL")),
            Passed::Own(memory) => {
                output_form = form_of(
                    memory,
                    argument.compared.as_ref().map_or(&memory.ty, |own| &own.ty),
                );
                let contents = memory
                    .contents
                    .as_ref()
                    .map(|bytes| data::contents(&memory.ty, bytes));
                contents.map(|data| form_of(memory, &memory.ty).around(&data))
            }
            Passed::Named {
                buffer,
                part,
                contents,
            } => {
                let buffer = &self.specimen.buffers[*buffer];
                let (ty, mut start) = (&buffer.memory.ty, format!("@{}", buffer.name));
                if let Some(part) = part {
                    start += &format!("[{}:{}]", part.start / ty.size(), part.end / ty.size());
                }
                if let Some(overlay) = &given.overlay {
                    start += &format!(" {}", image_form(&overlay.format, overlay.along).start);
                    if overlay.pitch != overlay.along[0] {
                        start += &format!(" pitch {}", overlay.pitch);
                    }
                }
                output_form = DataForm::starting(start);
                match contents {
                    Some(bytes) => Some(output_form.around(&data::contents(ty, bytes))),
                    None => argument
                        .compared
                        .is_none()
                        .then(|| output_form.start.clone()),
                }
            }
        };
        input
            .iter()
            .for_each(|words| self.header.input(&target, words));
        if let Some(compared) = &argument.compared {
            let values = right.map_or("?".into(), |right| data::expected(compared, right));
            let lenient_about = right.filter(|_| self.specimen.is_lenient);
            let how = data::comparison(compared, lenient_about, parameter.image_kind().is_some());
            self.header
                .output(&target, &(output_form.around(&values) + &how));
        }
    }
}

/// The form of `memory`, if its bytes are taken as elements of `ty`.
fn form_of(memory: &TranscribedMemory, ty: &Type) -> DataForm {
    match &memory.image {
        Some(format) => image_form(format, memory.along),
        None => {
            let length = memory.length() as usize * memory.ty.size() / ty.size();
            DataForm::starting(format!("buffer {ty}[{length}]"))
        }
    }
}

fn image_form(format: &ImageFormat, along: Shape) -> DataForm {
    let extent = along.map(|length| length as usize);
    let spelling = spell_format(format.order.code, format.channel_type.code);
    let form = |spelling| {
        DataForm::of_any_image(&spelling, format.kind, &extent[..format.kind.axes().len()])
    };
    spelling.map(form).unwrap_or_default()
}
