//! Rewrites an OpenCL C program so that it finds its own memory errors and races on any driver.
//!
//! This crate is a part of kernlit, and its interface may change with any release. It needs no
//! device. Its user builds the source, gives each launch a buffer for its state, and hands that
//! back:
//!
//! ```text
//! instrument(program)          -> Instrumented      preprocess, parse, rewrite
//! Instrumented::plan(launch)   -> Plan              the size and the header of the state
//! Plan::read(state)            -> faults and gaps
//! ```
//!
//! Each pointer is traced to the object that it was made from, so an access is held to that object
//! however far it strays. Whatever cannot be checked is given as a [`Gap`].

#![warn(missing_docs)]

mod constant;
mod findings;
mod launch;
mod map;
mod outline;
mod preprocess;
#[cfg(test)]
mod reading;
mod rewrite;
mod runtime;
mod syntax;
mod token;

pub use findings::*;
pub use launch::{Argument, Launch, Lessons, NoRoom, Plan, Reading, SamplerModes};
pub use map::Coverage;
pub use outline::{FieldOutline, StructOutline, outline_structs};
pub use preprocess::driver::{Answers, Question, Questionnaire};
pub use syntax::types::Space;

use kernlit_parser::Checks;
use map::ProgramMap;
use runtime::layout::Layout;
use std::path::Path;

/// Parsing and rewriting recurse as deeply as the code is nested.
const STACK_BYTES: usize = 512 << 20;

/// A program to be instrumented. The driver must have accepted it as it is.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    /// What findings call the main file.
    pub name: &'a str,
    /// The text of the main file.
    pub source: &'a str,
    /// The files that are read before it, in order.
    pub preceding: &'a [SourceFile],
    /// The options that it is built with.
    pub options: &'a str,
    /// Gives an included file, or `None` if there is no such file.
    pub read_file: &'a (dyn Fn(&Path) -> Option<SourceFile> + Sync),
    /// Bounds are watched in any case, since the other checks rest on them.
    pub checks: Checks,
    /// With them, races can be told among far more work-items and barriers.
    pub has_64_bit_atomics: bool,
}

/// One of a program's files.
#[derive(Clone, PartialEq, Eq)]
pub struct SourceFile {
    name: String,
    text: String,
}

impl SourceFile {
    /// `name` is what findings call it. One file must have one name, by whatever path it is
    /// reached.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        SourceFile {
            name: name.into(),
            text: text.into(),
        }
    }
}

/// Why a program is not instrumented.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    /// Its conditionals depend on the driver. Have a [`Questionnaire`] answer these, and try again.
    #[error("the driver does not say which macros it defines")]
    Unanswered(Vec<Question>),
    /// It is built with this option.
    #[error("the sanitizer cannot follow the build option `{0}`")]
    Option(String),
    /// Its source has something that cannot be read.
    #[error("the sanitizer cannot read {file}:{line}: {message}")]
    #[allow(missing_docs, reason = "the message shows what the fields are")]
    Unreadable {
        file: String,
        line: u32,
        message: String,
    },
    /// A struct has more fields than are worth asking a compiler about.
    #[error("a struct has more than {0} fields at all of its depths")]
    TooManyFields(usize),
    /// The thread that does the work could not start, or failed.
    #[error("the sanitizer failed on this source")]
    Failed,
}

/// A program with its checks. Each kernel has one more parameter at its end, for the state.
pub struct Instrumented {
    /// What goes before the program.
    runtime: String,
    rewritten: String,
    map: ProgramMap,
    layout: Layout,
}

/// Instruments `program`. `answers` are what its driver has said of its macros so far.
pub fn instrument(program: &Program, answers: &Answers) -> Result<Instrumented, Obstacle> {
    on_large_stack(|| instrument_here(program, answers))
}

/// The names of the kernels that reach a barrier, or another function that all items of a group
/// must reach.
pub fn kernels_with_barriers(
    program: &Program,
    answers: &Answers,
) -> Result<Vec<String>, Obstacle> {
    on_large_stack(|| {
        let preprocessed = preprocess::preprocess(program, answers)?;
        let (tokens, files) = (preprocessed.tokens, preprocessed.files);
        let unit = syntax::parse(&tokens).map_err(|problem| problem.among(&files))?;
        Ok(rewrite::kernels_with_barriers(&unit, &tokens))
    })
}

fn on_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Obstacle> + Send,
) -> Result<T, Obstacle> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let working = thread.spawn_scoped(scope, work);
        let done = working.ok().and_then(|working| working.join().ok());
        done.unwrap_or(Err(Obstacle::Failed))
    })
}

fn instrument_here(program: &Program, answers: &Answers) -> Result<Instrumented, Obstacle> {
    let preprocessed = preprocess::preprocess(program, answers)?;
    let (tokens, files) = (preprocessed.tokens, preprocessed.files);
    let unit = syntax::parse(&tokens).map_err(|problem| problem.among(&files))?;
    let (rewritten, mut map) = rewrite::rewrite(&unit, &tokens, program.checks);
    map.files = files;
    let layout = Layout::new(&map, program.has_64_bit_atomics);
    // The program is built with its own options, but their macros have been expanded already.
    // Warnings are turned off in the source, since one driver keeps `-w` for all later builds.
    let mut runtime = String::from("#pragma clang diagnostic ignored \"-Weverything\"\n");
    for name in &preprocessed.option_macros {
        if !name.starts_with("__opencl_c_") {
            runtime += &format!("#undef {name}\n");
        }
    }
    runtime += &runtime::source(&map, &layout);
    Ok(Instrumented {
        runtime,
        rewritten,
        map,
        layout,
    })
}

impl Instrumented {
    /// The whole source. Build it with the program's own options.
    pub fn source(&self) -> String {
        let Coverage { checked, unchecked } = self.map.coverage;
        format!(
            "// Instrumented by kernlit: {checked} checked, {unchecked} unchecked.\n\
             // The program itself follows the runtime.\n\n{}\n// The program.\n\n{}",
            self.runtime, self.rewritten
        )
    }

    /// The program without the runtime that goes before it.
    pub fn rewritten(&self) -> &str {
        &self.rewritten
    }

    /// Whether the program declares a variable in global memory, which lasts from launch to launch.
    pub fn has_variables(&self) -> bool {
        self.map.uses.global_variables
    }

    /// How much of the code that its kernels reach is checked.
    pub fn coverage(&self) -> Coverage {
        self.map.coverage
    }
}
