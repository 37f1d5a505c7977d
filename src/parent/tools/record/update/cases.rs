//! Finds which cases of two tests are of the same launch.

use super::line::Line;
use super::pairing::partners;
use super::section::has_same_place;
use super::sheet::{Block, Sheet};
use kernlit_parser::HeaderKey;

/// A case, with the kernel that it launches.
pub struct CaseText<'a> {
    pub block: &'a Block,
    pub kernel: String,
    inputs: Vec<Input<'a>>,
}

/// One thing on which the outputs depend.
struct Input<'a> {
    line: &'a Line,
    value: Vec<String>,
}

impl<'a> CaseText<'a> {
    pub fn all_of(sheet: &'a Sheet) -> Vec<Self> {
        let input = |line: &'a Line| {
            let value = match line.argument() {
                Some(argument) if !line.is_expectation() => argument.data,
                _ if line.is(HeaderKey::GlobalSize) || line.is(HeaderKey::GlobalOffset) => {
                    line.words.clone()
                }
                _ => return None,
            };
            Some(Input { line, value })
        };
        let case = |block: &'a Block| CaseText {
            block,
            kernel: sheet.kernel_of(block),
            inputs: block.lines.iter().filter_map(input).collect(),
        };
        sheet.cases().map(case).collect()
    }

    pub fn name(&self) -> String {
        self.block.value(HeaderKey::Name).unwrap_or_default()
    }

    fn input_like(&self, other: &Input) -> Option<&Input<'a>> {
        self.inputs
            .iter()
            .find(|own| has_same_place(own.line, other.line))
    }

    fn has(&self, input: &Input) -> bool {
        self.input_like(input)
            .is_some_and(|own| own.value == input.value)
    }

    /// It may have further inputs.
    pub fn has_inputs_of(&self, other: &CaseText) -> bool {
        self.kernel == other.kernel && other.inputs.iter().all(|input| self.has(input))
    }

    /// Whether the two have the same inputs, apart from parameters that only one of them has.
    pub fn starts_like(&self, other: &CaseText) -> bool {
        self.has_inputs_of(other)
            || other.has_inputs_of(self)
            || (self.kernel == other.kernel && self.has_values_of(other))
    }

    /// Whether the two have the same inputs, whatever the kernel and its parameters are called.
    pub fn has_values_of(&self, other: &CaseText) -> bool {
        let mut pairs = self.inputs.iter().zip(&other.inputs);
        self.inputs.len() == other.inputs.len() && pairs.all(|(a, b)| a.value == b.value)
    }

    /// Whether the two have the same parameters and inputs, and different kernels.
    pub fn is_renamed_to(&self, other: &CaseText) -> bool {
        let has_argument = self
            .inputs
            .iter()
            .any(|input| input.line.target().is_some());
        self.kernel != other.kernel
            && has_argument
            && self.has_values_of(other)
            && other.inputs.iter().all(|input| self.has(input))
    }

    fn has_kernel_among(&self, all: &[CaseText]) -> bool {
        all.iter().any(|other| other.kernel == self.kernel)
    }

    pub fn is_copy_of(&self, other: &CaseText) -> bool {
        self.has_name_of(other) && self.has_inputs_of(other)
    }

    pub fn has_name_of(&self, other: &CaseText) -> bool {
        self.kernel == other.kernel && self.name() == other.name()
    }

    /// Whether the user has made another test of it, for which the recorded outputs do not hold.
    pub fn has_own_inputs(&self, base: &CaseText, new: Option<&CaseText>) -> bool {
        let is_own = |input: &Input| {
            base.input_like(input).is_some()
                && !base.has(input)
                && !new.is_some_and(|new| new.has(input))
        };
        self.block.sections().count() > 1 || self.inputs.iter().any(is_own)
    }
}

/// For each of `earlier`, the index of the case of `later` that has the same launch.
pub fn successors<'a>(earlier: &[CaseText<'a>], later: &[CaseText<'a>]) -> Vec<Option<usize>> {
    let is_same = |a: &CaseText, b: &CaseText| a.has_name_of(b) && a.starts_like(b);
    let is_renamed = |a: &CaseText, b: &CaseText| {
        a.is_renamed_to(b) && !a.has_kernel_among(later) && !b.has_kernel_among(earlier)
    };
    partners(
        earlier,
        later,
        &[
            &is_same,
            &CaseText::starts_like,
            &CaseText::has_name_of,
            &is_renamed,
        ],
    )
}

/// For each of the user's cases, the index of the recorded one that it comes from.
pub fn origins<'a>(edited: &[CaseText<'a>], base: &[CaseText<'a>]) -> Vec<Option<usize>> {
    let is_renamed = |own: &CaseText, base_case: &CaseText| {
        base_case.is_renamed_to(own) && !own.has_kernel_among(base)
    };
    partners(
        edited,
        base,
        &[
            &CaseText::is_copy_of,
            &CaseText::has_inputs_of,
            &CaseText::has_name_of,
            &is_renamed,
        ],
    )
}
