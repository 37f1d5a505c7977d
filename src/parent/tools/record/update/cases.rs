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
        self.has_inputs_of(other) || other.has_inputs_of(self)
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
    partners(
        earlier,
        later,
        &[&is_same, &CaseText::starts_like, &CaseText::has_name_of],
    )
}

/// How surely two recorded tests are of one program. More is surer, and `None` means not at all.
pub fn likeness(earlier: &Sheet, later: &Sheet) -> Option<[usize; 4]> {
    let [old, new] = [earlier, later].map(CaseText::all_of);
    let count = |is_alike: &dyn Fn(&CaseText, &CaseText) -> bool| {
        old.iter()
            .filter(|case| new.iter().any(|other| is_alike(case, other)))
            .count()
    };
    let options = |sheet: &Sheet| sheet.config().value(HeaderKey::BuildOptions);
    let of_same_kernel = count(&|a, b| a.kernel == b.kernel);
    (of_same_kernel > 0).then(|| {
        let has_same_options = options(earlier) == options(later);
        let same_launches = count(&|a, b| a.has_name_of(b) && a.starts_like(b));
        [
            has_same_options.into(),
            same_launches,
            count(&|a, b| a.starts_like(b)) + count(&|a, b| a.has_name_of(b)),
            of_same_kernel,
        ]
    })
}
