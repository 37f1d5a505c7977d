//! A recorded launch as a case: its arguments with their types, and what is expected of them.

use super::output::Output;
use super::recording::Unfinished;
use super::values::{Element, Values};
use kernlit_parser::{DataForm, MemoryFlag};
use kernlit_recorder::ledger::Range;

#[derive(Clone)]
pub struct RecordedCase {
    pub kernel: String,
    pub number: u64,
    pub range: Range,
    pub shared: Vec<Shared>,
    /// One for each parameter.
    pub arguments: Vec<CaseArgument>,
    /// Why its outputs are not known, if they are not.
    pub unfinished: Option<Unfinished>,
    /// Whether any padding that was left out held other bytes than zeros.
    pub has_lost_padding: bool,
    /// What the user should know of it. Each is a comment in the test too.
    pub notes: Vec<String>,
}

/// Memory that several arguments have, which becomes a named buffer.
#[derive(Clone)]
pub struct Shared {
    pub name: String,
    pub form: DataForm,
    pub before: Values,
    /// Whether the header gives `before`.
    pub has_data: bool,
}

#[derive(Clone)]
pub struct CaseArgument {
    /// The parameter's name, or else its index, as a header spells it.
    pub target: String,
    pub given: Given,
}

#[derive(Clone)]
pub enum Given {
    /// All that follows the target, for an argument that has no data.
    Words(String, Option<Element>),
    Value(Values),
    Memory(Box<MemoryUse>),
}

#[derive(Clone)]
pub struct MemoryUse {
    pub flag: Option<MemoryFlag>,
    pub form: DataForm,
    /// Its index among the case's shared memories, and its first byte there.
    pub shared: Option<(usize, usize)>,
    pub is_image: bool,
    /// Whether it gets an `arg_out`.
    pub is_output: bool,
    pub output: Output,
}

impl RecordedCase {
    /// Each buffer and image, after its target.
    pub fn named_memories(&self) -> impl Iterator<Item = (&str, &MemoryUse)> {
        let arguments = self.arguments.iter();
        arguments.filter_map(|argument| match &argument.given {
            Given::Memory(memory) => Some((&*argument.target, &**memory)),
            _ => None,
        })
    }

    pub fn memories(&self) -> impl Iterator<Item = &MemoryUse> {
        self.named_memories().map(|(_, memory)| memory)
    }

    /// Whether a parameter has this name, and so hides the built-in one in a formula.
    pub fn has_parameter(&self, name: &str) -> bool {
        self.arguments
            .iter()
            .any(|argument| argument.target == name)
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.memories()
            .filter(|memory| memory.is_output)
            .map(|memory| &memory.output)
    }

    /// Each with its parameter's index.
    pub fn outputs_mut(&mut self) -> impl Iterator<Item = (usize, &mut Output)> {
        self.arguments
            .iter_mut()
            .enumerate()
            .filter_map(|(index, argument)| match &mut argument.given {
                Given::Memory(memory) if memory.is_output => Some((index, &mut memory.output)),
                _ => None,
            })
    }

    /// A note for each output that varies from run to run.
    pub fn notes_on_varying(&self) -> Vec<String> {
        let memories = self.named_memories();
        Vec::from_iter(memories.filter_map(|(target, memory)| memory.output.note(target)))
    }

    /// The type of every argument that has one.
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.arguments.iter().filter_map(|it| match &it.given {
            Given::Words(_, element) => element.as_ref(),
            Given::Value(values) => Some(&values.element),
            Given::Memory(memory) => Some(&memory.output.before.element),
        })
    }
}
