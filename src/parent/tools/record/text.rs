//! Writes recorded cases as a test file.

use super::case::{Case, CaseArgument, Given, Memory};
use super::memory::Form;
use super::output::Names;
use super::program::StoredProgram;
use super::store::Store;
use super::values::{Origin, Values};
use kernlit_parser::{Scalar, WarningKind, spell_kernel_name};
use kernlit_reports::text;
use std::collections::BTreeSet;
use std::io;

/// The text of a test, and the paths of the files that it needs.
pub struct TestText {
    pub text: String,
    pub files: BTreeSet<String>,
}

/// `device` is the one on which the application ran.
pub fn write(
    program: &StoredProgram,
    device: &str,
    cases: &[Case],
    store: &Store,
) -> io::Result<TestText> {
    let mut test = TestText {
        text: format!(
            "/*!\n{}",
            comment(&format!("Recorded by `kernlit record` on {device}."))
        ),
        files: program.files.iter().cloned().collect(),
    };
    test.text.extend(program.caveat.map(comment));
    test.text += &format!("\n[config]\n{}", program.config);
    test.text += &needs(cases);
    for (at, case) in cases.iter().enumerate() {
        // Each process counts its own launches.
        let is_alike = |it: &&Case| it.kernel == case.kernel && it.number == case.number;
        let name = match cases[..at].iter().filter(is_alike).count() {
            0 => format!("{}, launch {}", case.kernel, case.number),
            earlier => format!(
                "{}, launch {} of process {}",
                case.kernel,
                case.number,
                earlier + 1
            ),
        };
        test.text += &format!("\n[test]\nname: {name}\n");
        test.add(case, store)?;
    }
    test.text += "!*/\n";
    Ok(test)
}

/// A line that neither ends the header nor runs on into the next.
fn comment(words: &str) -> String {
    let line = text::line(words).replace("*/", "* /").replace("/*", "/ *");
    format!("# {}\n", line.trim_end_matches(['\\', ' ']))
}

/// The rest of `[config]`, and the structs.
fn needs(cases: &[Case]) -> String {
    let mut text = String::new();
    if cases
        .iter()
        .flat_map(|it| it.memories())
        .any(|it| it.is_image)
    {
        text += "need_image_support: true\n";
    }
    let elements = || cases.iter().flat_map(|it| it.elements());
    if elements()
        .flat_map(|it| it.scalars())
        .any(|it| it == Scalar::Double)
    {
        text += "require_device_extensions: cl_khr_fp64\n";
    }
    let from_source = BTreeSet::from_iter(
        elements()
            .filter(|it| it.origin == Origin::Source)
            .map(|it| &*it.name),
    );
    if !from_source.is_empty() {
        text += &format!("structs: {}\n", Vec::from_iter(from_source).join(" "));
    }
    let of_bytes = elements().filter(|it| it.origin == Origin::Bytes);
    for (name, bytes) in BTreeSet::from_iter(of_bytes.map(|it| (&it.name, it.bytes))) {
        text += &format!("\n[struct {name}]\nfield: recorded_bytes uchar[{bytes}]\n");
    }
    text
}

impl TestText {
    fn add(&mut self, case: &Case, store: &Store) -> io::Result<()> {
        self.text.extend(case.notes.iter().map(|it| comment(it)));
        let kernel = spell_kernel_name(&case.kernel);
        self.text += &format!("kernel_name: {kernel}\n{}", sizes(case));
        let allowed = allowed_warnings(case);
        if !allowed.is_empty() {
            self.text += &format!("allow: {}\n", allowed.join(" "));
        }
        for shared in &case.shared {
            let data = shared.has_data.then_some(&shared.before);
            self.add_named(&shared.name, &shared.form, data, store)?;
        }
        for CaseArgument { target, given } in &case.arguments {
            match given {
                Given::Words(words, _) => self.add_input(target, words),
                Given::Value(values) => {
                    self.add_input(
                        target,
                        &format!("{} {}", values.element.name, values.list()),
                    );
                }
                Given::Memory(memory) => self.add_memory(case, target, memory, store)?,
            }
        }
        Ok(())
    }

    fn add_memory(
        &mut self,
        case: &Case,
        target: &str,
        memory: &Memory,
        store: &Store,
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
        if memory.shared.is_some() {
            self.add_input(target, &form.start);
        } else if memory.output.has_data {
            let data = memory.output.before.data(store, &mut self.files)?;
            self.add_input(target, &form.around(&data));
        } else if !memory.is_output {
            // Only a named buffer can be an input without data.
            let name = format!("{stem}_unset");
            self.add_named(&name, form, None, store)?;
            self.add_input(target, &format!("@{name}"));
        }
        if memory.is_output {
            let names = Names {
                stem: &stem,
                not_compared: built_in("_"),
                unwritten: built_in("unwritten"),
            };
            let output = memory.output.text(&names, store, &mut self.files)?;
            let expected = form.around(&output.data);
            self.text += &format!("{}arg_out: {target} {expected}\n", output.buffers);
        }
        Ok(())
    }

    fn add_input(&mut self, target: &str, argument: &str) {
        self.text += &format!("arg_in:  {target} {argument}\n");
    }

    fn add_named(
        &mut self,
        name: &str,
        form: &Form,
        data: Option<&Values>,
        store: &Store,
    ) -> io::Result<()> {
        let declared = match data {
            Some(values) => form.around(&values.data(store, &mut self.files)?),
            None => format!("{}{}", form.start, form.end),
        };
        let declared = declared.trim_start_matches("buffer ");
        self.text += &format!("buffer: {name} {declared}\n");
        Ok(())
    }
}

/// The kinds of warning that the case draws for what is meant.
fn allowed_warnings(case: &Case) -> Vec<&'static str> {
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

fn sizes(case: &Case) -> String {
    let range = &case.range;
    let numbers = |size: &Vec<usize>| Vec::from_iter(size.iter().map(usize::to_string)).join(" ");
    let mut text = String::new();
    if range.global.len() > 1 {
        text += &format!("dimensions: {}\n", range.global.len());
    }
    let local = range.local.as_ref().map_or("NULL".into(), numbers);
    text += &format!(
        "global_size: {}\nlocal_size: {local}\n",
        numbers(&range.global)
    );
    text.extend(
        range
            .offset
            .iter()
            .map(|it| format!("global_offset: {}\n", numbers(it))),
    );
    let mut pairs = range.global.iter().zip(range.local.iter().flatten());
    if pairs.any(|(global, local)| !global.is_multiple_of(*local)) {
        text += "non_uniform: require\n";
    }
    text
}
