//! Writes recorded cases as a test file.

use super::case::{CaseArgument, Given, MemoryUse, RecordedCase};
use super::obstacle::Obstacle;
use super::output::OutputNames;
use super::program::StoredProgram;
use super::store::Store;
use super::values::{TypeOrigin, Values};
use itertools::Itertools;
use kernlit_parser::{DataForm, HeaderKey, HeaderSection, HeaderWriter, Scalar, WarningKind};
use kernlit_recorder::ledger::Range;
use std::collections::BTreeSet;
use std::io;

/// The text of a test, and the paths of the files that it needs.
pub struct WrittenTest {
    pub text: String,
    pub files: BTreeSet<String>,
}

/// A test while it is written.
struct Draft<'a> {
    header: HeaderWriter,
    files: BTreeSet<String>,
    store: &'a Store,
}

/// `device` is the one on which the application ran.
pub fn write(
    program: &StoredProgram,
    device: &str,
    cases: &[RecordedCase],
    store: &Store,
) -> Result<WrittenTest, Obstacle> {
    let mut header = HeaderWriter::default();
    header.comment(&format!("Recorded by `kernlit record` on {device}."));
    if let Some(caveat) = program.caveat {
        header.comment(caveat);
    }
    header.section(HeaderSection::Config);
    header.append(&program.config);
    add_needs(&mut header, cases);
    let files = program.files.iter().cloned().collect();
    let mut draft = Draft {
        header,
        files,
        store,
    };
    for (at, case) in cases.iter().enumerate() {
        let mut name = format!("{}, launch {}", case.kernel, case.number);
        // Each process counts its own launches.
        let is_alike =
            |other: &&RecordedCase| other.kernel == case.kernel && other.number == case.number;
        if let earlier @ 1.. = cases[..at].iter().filter(is_alike).count() {
            name += &format!(" of process {}", earlier + 1);
        }
        draft.add(&name, case)?;
    }
    let (text, files) = (draft.header.finish()?, draft.files);
    Ok(WrittenTest { text, files })
}

/// The rest of `[config]`, and the structs.
fn add_needs(header: &mut HeaderWriter, cases: &[RecordedCase]) {
    let mut memories = cases.iter().flat_map(RecordedCase::memories);
    if memories.any(|memory| memory.is_image) {
        header.entry(HeaderKey::NeedImageSupport, true);
    }
    let elements = || cases.iter().flat_map(RecordedCase::elements);
    let mut scalars = elements().flat_map(|element| element.layout.scalars());
    if scalars.any(|scalar| scalar == Scalar::Double) {
        header.entry(HeaderKey::RequireDeviceExtensions, "cl_khr_fp64");
    }
    let from = |origin| elements().filter(move |element| element.origin == origin);
    let names = BTreeSet::from_iter(from(TypeOrigin::Source).map(ToString::to_string));
    if !names.is_empty() {
        header.entry(HeaderKey::Structs, names.iter().join(" "));
    }
    let of_bytes =
        from(TypeOrigin::Bytes).map(|element| (element.to_string(), element.layout.size));
    for (name, size) in BTreeSet::from_iter(of_bytes) {
        header.section(HeaderSection::Struct(&name));
        header.entry(HeaderKey::Field, format!("recorded_bytes uchar[{size}]"));
    }
}

impl Draft<'_> {
    fn add(&mut self, name: &str, case: &RecordedCase) -> io::Result<()> {
        self.header.section(HeaderSection::Test);
        self.header.name(name);
        for note in &case.notes {
            self.header.comment(note);
        }
        self.header.kernel_name(&case.kernel);
        add_sizes(&mut self.header, &case.range);
        let allowed = allowed_warnings(case);
        if !allowed.is_empty() {
            self.header.entry(HeaderKey::Allow, allowed.join(" "));
        }
        for shared in &case.shared {
            let data = shared.has_data.then_some(&shared.before);
            self.add_named(&shared.name, &shared.form, data)?;
        }
        for CaseArgument { target, given } in &case.arguments {
            match given {
                Given::Words(words, _) => self.header.input(target, words),
                Given::Value(values) => {
                    let argument = format!("{} {}", values.element, values.list());
                    self.header.input(target, &argument);
                }
                Given::Memory(memory) => self.add_memory(case, target, memory)?,
            }
        }
        Ok(())
    }

    fn add_memory(
        &mut self,
        case: &RecordedCase,
        target: &str,
        memory: &MemoryUse,
    ) -> io::Result<()> {
        let stem = match target.starts_with(|c: char| c.is_ascii_digit()) {
            true => format!("arg{target}"),
            false => target.into(),
        };
        let built_in = |name: &str| match case.has_parameter(name) {
            true => format!("builtin_{name}"),
            false => name.into(),
        };
        let form = &memory.form;
        let target = &match memory.flag {
            Some(flag) => format!("{target} {flag}"),
            None => target.into(),
        };
        if memory.shared.is_some() {
            self.header.input(target, &form.start);
        } else if memory.output.has_data {
            let data = memory.output.before.data(self.store, &mut self.files)?;
            self.header.input(target, &form.around(&data));
        } else if !memory.is_output {
            // Only a named buffer can be an input without data.
            let name = format!("{stem}_unset");
            self.add_named(&name, form, None)?;
            self.header.input(target, &format!("@{name}"));
        }
        if memory.is_output {
            let names = OutputNames {
                stem: &stem,
                not_compared: built_in("_"),
                unwritten: built_in("unwritten"),
            };
            let output = memory.output.text(&names, self.store, &mut self.files)?;
            for buffer in output.buffers {
                self.header.entry(HeaderKey::Buffer, buffer);
            }
            self.header.output(target, &form.around(&output.data));
        }
        Ok(())
    }

    fn add_named(&mut self, name: &str, form: &DataForm, data: Option<&Values>) -> io::Result<()> {
        let declared = match data {
            Some(values) => form.around(&values.data(self.store, &mut self.files)?),
            None => format!("{}{}", form.start, form.end),
        };
        let declared = declared.trim_start_matches("buffer ");
        self.header
            .entry(HeaderKey::Buffer, format!("{name} {declared}"));
        Ok(())
    }
}

/// The kinds of warning that the case draws for what is meant.
fn allowed_warnings(case: &RecordedCase) -> Vec<&'static str> {
    let mut kinds = Vec::new();
    // The `i` of a formula is the built-in one.
    if case.has_parameter("i") && case.outputs().any(|output| !output.marks.is_empty()) {
        kinds.push(WarningKind::AmbiguousName.name());
    }
    // One output is `unwritten` throughout, beside another that is written.
    if case
        .outputs()
        .any(|output| output.is_untouched() && !output.has_data)
        && case.outputs().any(|output| output.checks_a_change())
    {
        kinds.push(WarningKind::ChecksNothing.name());
    }
    kinds
}

fn add_sizes(header: &mut HeaderWriter, range: &Range) {
    let numbers = |size: &Vec<usize>| size.iter().join(" ");
    if range.global.len() > 1 {
        header.entry(HeaderKey::Dimensions, range.global.len());
    }
    header.entry(HeaderKey::GlobalSize, numbers(&range.global));
    let local = range.local.as_ref().map_or("NULL".into(), numbers);
    header.entry(HeaderKey::LocalSize, local);
    if let Some(offset) = &range.offset {
        header.entry(HeaderKey::GlobalOffset, numbers(offset));
    }
    let mut pairs = range.global.iter().zip(range.local.iter().flatten());
    if pairs.any(|(global, local)| !global.is_multiple_of(*local)) {
        header.entry(HeaderKey::NonUniform, "require");
    }
}
