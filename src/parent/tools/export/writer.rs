//! Gathers the pieces of `main.c` and the files beside it.

use super::c_text::{self, Fields, braces};
use super::fixed::{self, Need};
use super::{Exported, ExportedFile, Original};
use crate::common::model::Parsed;
use crate::common::model::transcript::Transcript;
use kernlit_parser::{Config, Span, Type};
use std::collections::{HashMap, HashSet};

/// A driver may search the folder for includes, so no kernel must have a header of this name.
const RUNNER: &str = "kernlit_runner.h";

const MAIN: &str = "\
int main(int argc, char **argv)
{
    return run_case(&this_case, argc, argv);
}
";

pub struct CWriter<'a> {
    pub original: &'a Original<'a>,
    pub transcript: &'a Transcript,
    pub parsed: &'a Parsed,
    pub needs: HashSet<Need>,
    /// The case's tables and conditions. Each comes after those that it names.
    pub tables: String,
    /// Those of its `struct test_case`.
    pub case: Fields,
    /// The runner's definitions that are not in `c/`, such as the fills.
    pub runner_tables: String,
    /// Those that have a table, each with its name.
    pub types: Vec<(Type, String)>,
    /// The most counters that one condition has.
    pub counters: usize,
    pub files: Vec<ExportedFile>,
    /// What the program does not check, in words.
    pub omissions: Vec<String>,
    pub warnings: Vec<String>,
    /// How often each stem has given a name.
    names: HashMap<String, usize>,
}

impl<'a> CWriter<'a> {
    pub fn new(original: &'a Original, transcript: &'a Transcript, parsed: &'a Parsed) -> Self {
        CWriter {
            original,
            transcript,
            parsed,
            needs: HashSet::new(),
            tables: String::new(),
            case: Fields::default(),
            runner_tables: String::new(),
            types: Vec::new(),
            counters: 0,
            files: Vec::new(),
            omissions: Vec::new(),
            warnings: Vec::new(),
            names: HashMap::new(),
        }
    }

    pub fn config(&self) -> &'a Config {
        &self.parsed.file.variants[self.original.job.variant].config
    }

    /// Such as `tests/add.cl:7`.
    pub fn place(&self, span: Span) -> String {
        let line = self.parsed.source.line(span.start as usize);
        format!("{}:{line}", self.original.job.test.name)
    }

    /// Notes the need if `is_needed`, and returns that.
    pub fn need(&mut self, need: Need, is_needed: bool) -> bool {
        self.needs.extend(is_needed.then_some(need));
        is_needed
    }

    /// The stem with a number, so that it differs from every other name.
    pub fn new_name(&mut self, stem: &str) -> String {
        let count = self.names.entry(stem.into()).or_default();
        *count += 1;
        format!("{stem}_{count}")
    }

    pub fn define(&mut self, declaration: &str, value: &str) {
        self.tables += &format!("static {declaration} = {value};\n");
    }

    /// Defines a constant of this type under a new name, and gives its address.
    pub fn constant(&mut self, ty: &str, stem: &str, value: &str) -> String {
        let name = self.new_name(stem);
        self.define(&format!("const {ty} {name}"), value);
        format!("&{name}")
    }

    /// Defines an array under a new name, and gives that. C has no empty arrays.
    pub fn array(&mut self, ty: &str, stem: &str, items: &[String]) -> Option<String> {
        let name = (!items.is_empty()).then(|| self.new_name(stem))?;
        self.define(&format!("{ty} {name}[]"), &braces(items));
        Some(name)
    }

    pub fn define_in_runner(&mut self, declaration: &str, value: &str) {
        self.runner_tables += &format!("static {declaration} = {value};\n");
    }

    /// Defines an array, and sets the case's field of the same `name` to it.
    pub fn add_to_case(&mut self, ty: &str, name: &str, items: &[String]) {
        self.define(&format!("{ty} {name}[]"), &braces(items));
        self.case.list(name, Some(name.into()));
    }

    /// The same for an array of strings, unless it is empty.
    pub fn strings(&mut self, need: Need, name: &str, texts: &[impl AsRef<str>]) {
        if self.need(need, !texts.is_empty()) {
            let items = Vec::from_iter(texts.iter().map(|text| c_text::string(text.as_ref())));
            self.add_to_case("const char *const", name, &items);
        }
    }

    pub fn finish(mut self) -> Exported {
        self.tables.push('\n');
        self.define("const struct test_case this_case", &self.case.block());
        let code = format!("{}\n{MAIN}", self.tables);
        let runner = fixed::runner(&self.needs, &self.runner_tables, &code);
        let main = format!("{}#include \"{RUNNER}\"\n\n{code}", self.heading());
        for (name, text) in [(RUNNER, runner), ("main.c", main)] {
            let (name, bytes) = (name.into(), text.into());
            self.files.push(ExportedFile { name, bytes });
        }
        for omission in self.omissions {
            let warning =
                format!("the program never exits with 0, since it cannot check {omission}");
            self.warnings.push(warning);
        }
        Exported {
            files: self.files,
            warnings: self.warnings,
        }
    }
}
