//! Has the compiler work out expressions about a program's types.
//!
//! The source is read again with one more kernel, the *probe*, which writes the values into a
//! buffer. An expression that the compiler refuses has no value, and costs one more build.

use super::build::{Recipe, attempt};
use crate::common::model::Range;
use crate::common::quirks::oclgrind;
use crate::worker::launch::run::OpenDevice;
use crate::worker::opencl::{self, Context, Program, ProgramInput};

/// Each expression is given line numbers of its own, so that an error shows which one it is about.
/// They lie beyond those of any real source.
const FIRST_LINE: usize = 100_000_000;
const LINES_EACH: usize = 1000;

/// A compiler may stop before it has listed every error, so a second try can fail as well.
const MAX_BUILDS: usize = 5;

/// Clang makes no code for a function that is internal and that nothing calls. Between these lines,
/// a source that takes minutes to build takes only the time to read it.
const UNUSED: [&str; 2] = [
    "#pragma clang attribute push (__attribute__((internal_linkage)), apply_to = function)\n",
    "#pragma clang attribute pop\n",
];

/// What a probe's program has on each side of the source.
pub struct Surroundings {
    pub before_source: String,
    pub after_source: String,
}

/// The value of each expression, if the compiler gives one.
pub fn evaluate(
    device: &OpenDevice,
    recipe: &Recipe,
    around: &Surroundings,
    expressions: &[String],
) -> Vec<Option<u32>> {
    let mut values = vec![None; expressions.len()];
    let ProgramInput::Source(source) = &recipe.input else {
        return values;
    };
    let quiet = oclgrind::quiet_build_option(&device.facts);
    let options = format!("{}{quiet}", recipe.options.text);
    let (before, after) = (&around.before_source, &around.after_source);
    let mut asked: Vec<usize> = (0..expressions.len()).collect();
    let mut unused = Some(UNUSED);
    for _ in 0..MAX_BUILDS {
        if asked.is_empty() {
            break;
        }
        let probe = probe(expressions, &asked);
        let [start, end] = unused.unwrap_or_default();
        let text = format!("{before}{start}#line 1\n{source}\n\n{end}{after}{probe}");
        let tried = attempt(&device.context, &ProgramInput::Source(text), &options);
        if let Ok(program) = &tried.program {
            let written = run(&device.context, program, asked.len()).unwrap_or_default();
            for (&index, value) in asked.iter().zip(written) {
                values[index] = Some(value);
            }
            break;
        }
        let (refused, count) = (refused_in(&tried.log), asked.len());
        asked.retain(|index| !refused.contains(index));
        // The compiler may lack the pragma, or the source may declare a built-in function again.
        if asked.len() == count && unused.take().is_none() {
            break;
        }
    }
    values
}

/// The kernel that writes the expressions with these indices, one after another.
fn probe(expressions: &[String], asked: &[usize]) -> String {
    let mut text = String::from("kernel void kernlit_probe(global uint *kernlit_out) {\n");
    for (slot, &index) in asked.iter().enumerate() {
        let (line, expression) = (FIRST_LINE + index * LINES_EACH, &expressions[index]);
        text += &format!("#line {line}\nkernlit_out[{slot}] = {expression};\n");
    }
    text + "}"
}

/// The indices of the expressions on whose lines the log has an error.
fn refused_in(log: &str) -> Vec<usize> {
    let mut refused = Vec::new();
    for error in log.lines().filter(|line| line.contains("error")) {
        for part in error.split(':') {
            if let Ok(line @ FIRST_LINE..) = part.parse() {
                refused.push((line - FIRST_LINE) / LINES_EACH);
            }
        }
    }
    refused
}

fn run(context: &Context, program: &Program, count: usize) -> opencl::Result<Vec<u32>> {
    let kernel = program.kernel("kernlit_probe")?;
    let bytes = context.output_of(&kernel, &Range::ONE_ITEM, count * size_of::<u32>())?;
    let (words, _) = bytes.as_chunks();
    Ok(words.iter().copied().map(u32::from_le_bytes).collect())
}
