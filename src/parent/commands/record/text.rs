//! Writes recorded cases as a test file.

use super::case::{Case, Given};
use super::program::StoredProgram;
use super::store::Store;
use super::values::Origin;
use kernlit_parser::Scalar;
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
        self.text += &format!("kernel_name: {}\n{}", case.kernel, sizes(case));
        for shared in &case.shared {
            let declared = shared
                .form
                .around(&shared.before.data(store, &mut self.files)?);
            self.text += &format!(
                "buffer: {} {}\n",
                shared.name,
                declared.trim_start_matches("buffer ")
            );
        }
        for (index, argument) in case.arguments.iter().enumerate() {
            let input = match &argument.given {
                Given::Words(words, _) => words.clone(),
                Given::Value(values) => format!("{} {}", values.element.name, values.list()),
                Given::Memory(memory) if memory.shared.is_some() => memory.form.start.clone(),
                Given::Memory(memory) => memory
                    .form
                    .around(&memory.output.before.data(store, &mut self.files)?),
            };
            let target = &argument.target;
            self.text += &format!("arg_in:  {target} {input}\n");
            if let Given::Memory(memory) = &argument.given
                && memory.is_output
            {
                let is_index = target.starts_with(|c: char| c.is_ascii_digit());
                let name = if is_index {
                    format!("arg{index}")
                } else {
                    target.clone()
                };
                let output = memory.output.text(&name, store, &mut self.files)?;
                self.text += &format!(
                    "{}arg_out: {target} {}\n",
                    output.buffers,
                    memory.form.around(&output.data)
                );
            }
        }
        Ok(())
    }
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
