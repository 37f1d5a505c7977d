//! One independent piece of a program: some code, its inputs, and the results that OpenCL allows.

use crate::grid::Grid;
use clc::Scalar;
use kernlit_parser::{HeaderKey, HeaderWriter, wrapped};
use std::collections::BTreeSet;
use std::fmt::Display;

/// Where a header's lists are wrapped.
const LINE_WIDTH: usize = 96;
/// The most that a pointer takes of the room for a kernel's parameters.
const POINTER_BYTES: usize = 8;

/// What decides the results that a device may give. It never changes what is drawn.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The float types whose denormals it may take for zero.
    pub flushed: Vec<Scalar>,
}

/// Something that not every device has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// An extension that works without a pragma.
    Extension(&'static str),
    /// An extension that a pragma must enable.
    EnabledExtension(&'static str),
    /// A feature of OpenCL C 3.0, without `__opencl_c_`. The program is then built as a language
    /// that has it.
    Feature(&'static str),
    /// OpenCL C 3.0, which most devices have in place of 2.0.
    Language3,
    /// The full profile. The embedded one has wider bounds, and may lack infinities and NaN.
    FullProfile,
}

/// It shares its kernel with others, so each name outside its body comes from `name`.
#[derive(Clone)]
pub struct Exercise {
    /// What makes its names differ from those of the others.
    suffix: String,
    pub(crate) grid: Grid,
    pub(crate) target: Target,
    /// Its lines for the `[test]` section.
    pub(crate) header: HeaderWriter,
    /// Its `[struct]` sections.
    pub(crate) structs: HeaderWriter,
    /// The lines of code before the kernel, such as types and functions.
    pub(crate) declarations: Vec<String>,
    pub(crate) parameters: Vec<String>,
    pub(crate) parameter_bytes: usize,
    /// The declarations that must stand in the kernel's outermost block, as `local` ones must.
    pub(crate) outermost: Vec<String>,
    /// What those take of local memory.
    pub(crate) local_bytes: usize,
    /// The lines of its own block.
    pub(crate) body: Vec<String>,
    pub(crate) uses_index: bool,
    pub(crate) needs: BTreeSet<Need>,
    pub(crate) ingredients: BTreeSet<String>,
    /// Those of the ingredients that alone make its cause. If it is empty, all do.
    pub(crate) gist: BTreeSet<String>,
}

impl Exercise {
    /// `number` counts the exercises of the program from 0.
    pub(crate) fn new(number: usize, grid: Grid, target: &Target) -> Self {
        Exercise {
            suffix: match number {
                0 => String::new(),
                _ => format!("_{number}"),
            },
            grid,
            target: target.clone(),
            header: HeaderWriter::default(),
            structs: HeaderWriter::default(),
            declarations: Vec::new(),
            parameters: Vec::new(),
            parameter_bytes: 0,
            outermost: Vec::new(),
            local_bytes: 0,
            body: Vec::new(),
            uses_index: false,
            needs: BTreeSet::new(),
            ingredients: grid.ingredients(),
            gist: BTreeSet::new(),
        }
    }

    pub fn needs(&self) -> &BTreeSet<Need> {
        &self.needs
    }

    /// A name that no other exercise of the program has.
    pub(crate) fn name(&self, stem: &str) -> String {
        format!("{stem}{}", self.suffix)
    }

    /// The name of a `uint` that holds [`Grid::global_index`].
    pub(crate) fn index(&mut self) -> &'static str {
        self.uses_index = true;
        "i"
    }

    /// Adds a line to the body.
    pub(crate) fn line(&mut self, code: impl Into<String>) {
        self.body.push(code.into());
    }

    /// Adds a buffer that the kernel reads, and gives its name. `data` is as a header has it.
    pub(crate) fn input(
        &mut self,
        stem: &str,
        ty: impl Display,
        length: u32,
        data: &str,
    ) -> String {
        let name = self.parameter(stem, &format!("global const {ty} *"), POINTER_BYTES);
        self.give(&name, &format!("buffer {ty}[{length}] {data}"));
        name
    }

    /// Adds a buffer that the kernel writes, and gives its name. It may have `data` to start with,
    /// and `expected` data with a tolerance.
    pub(crate) fn output(
        &mut self,
        stem: &str,
        ty: impl Display,
        length: u32,
        data: Option<&str>,
        expected: Option<&str>,
    ) -> String {
        let name = self.parameter(stem, &format!("global {ty} *"), POINTER_BYTES);
        if let Some(data) = data {
            self.give(&name, &format!("buffer {ty}[{length}] {data}"));
        }
        if let Some(expected) = expected {
            self.expect(&name, &format!("buffer {ty}[{length}] {expected}"));
        }
        name
    }

    /// Adds a parameter that is passed by value, and gives its name. A vector of three is as large
    /// as one of four.
    pub(crate) fn value(
        &mut self,
        stem: &str,
        ty: impl Display,
        size: usize,
        data: &str,
    ) -> String {
        // A driver may pad up to the parameter's alignment.
        let name = self.parameter(stem, &format!("{ty} "), (2 * size).max(POINTER_BYTES));
        self.give(&name, &format!("{ty} {data}"));
        name
    }

    /// Adds a parameter of any kind, and gives its name. `start` is its declaration up to that.
    pub(crate) fn parameter(&mut self, stem: &str, start: &str, bytes: usize) -> String {
        let name = self.name(stem);
        self.parameters.push(format!("{start}{name}"));
        self.parameter_bytes += bytes;
        name
    }

    /// Adds the `arg_in` of a parameter.
    pub(crate) fn give(&mut self, name: &str, argument: &str) {
        self.header.input(name, &wrapped_after(name, argument));
    }

    /// Adds its `arg_out`.
    pub(crate) fn expect(&mut self, name: &str, argument: &str) {
        self.header.output(name, &wrapped_after(name, argument));
    }

    /// Adds a condition on the outputs, for what a list of values cannot say.
    pub(crate) fn check(&mut self, condition: &str) {
        self.header.entry(HeaderKey::Check, condition);
    }

    /// Names a part of its formulas, and gives that name.
    pub(crate) fn define(&mut self, stem: &str, formula: &str) -> String {
        let name = self.name(stem);
        self.header
            .entry(HeaderKey::Let, format!("{name} = {formula}"));
        name
    }

    pub(crate) fn need(&mut self, need: Need) {
        self.needs.insert(need);
    }

    /// Needs what it takes to have variables of this type.
    pub(crate) fn computes_in(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::Half => self.need(Need::EnabledExtension("cl_khr_fp16")),
            Scalar::Double => self.need(Need::EnabledExtension("cl_khr_fp64")),
            Scalar::Long | Scalar::ULong => self.need(Need::FullProfile),
            _ => {}
        }
    }

    /// Names something that a driver's bug may need, in letters, digits, `_` and `-`.
    ///
    /// A failure is taken for a known one if it has all of that one's ingredients, and shrinking
    /// never adds any. So the simplest option of a choice should have none, two ways to write one
    /// thing should have the same, and each should be missing from a good share of the exercises.
    pub(crate) fn contains(&mut self, ingredient: impl Into<String>) {
        self.ingredients.insert(ingredient.into());
    }

    /// Names ingredients that tell a bug by themselves, if shrinking cannot drop them. The others
    /// are then only one of many ways to reach it, and are no part of its cause.
    pub(crate) fn is_told_by(&mut self, gist: impl IntoIterator<Item = impl Into<String>>) {
        self.gist.extend(gist.into_iter().map(Into::into));
        self.ingredients.extend(self.gist.clone());
    }

    /// The same for the first of these gists that it has whole, unless it has a gist already.
    pub(crate) fn is_told_by_first_of(&mut self, gists: &[&[&str]]) {
        let is_whole = |gist: &&&[&str]| gist.iter().all(|name| self.ingredients.contains(*name));
        if let Some(gist) = gists.iter().find(is_whole).filter(|_| self.gist.is_empty()) {
            self.is_told_by(gist.iter().copied());
        }
    }

    pub(crate) fn contains_if(&mut self, is_present: bool, ingredient: &str) {
        if is_present {
            self.contains(ingredient);
        }
    }
}

/// The shortest data that a header can give for these values.
pub(crate) fn listed<T: Display + PartialEq>(values: &[T]) -> String {
    let repeats_after = |period: &usize| values[*period..] == values[..values.len() - period];
    let words = |values: &[T]| itertools::join(values, " ");
    match (1..values.len()).find(repeats_after) {
        Some(period) => format!("repeat {}", words(&values[..period])),
        None => words(values),
    }
}

fn wrapped_after(name: &str, argument: &str) -> String {
    let used = "arg_out:  ".len() + name.len();
    wrapped(argument.split_whitespace(), used, LINE_WIDTH)
}

#[test]
fn values_that_repeat_are_listed_once() {
    assert_eq!(listed(&[4]), "4");
    assert_eq!(listed(&[1, 2, 3]), "1 2 3");
    assert_eq!(listed(&[1, 2, 1, 2, 1]), "repeat 1 2");
}
