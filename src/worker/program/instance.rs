//! Gives each run the program as it was built.
//!
//! From OpenCL C 2.0 on, a program may have variables that last from one launch to the next, and
//! only a new build resets them. A program without any is built once.

use super::build::attempt;
use super::built::BuiltProgram;
use crate::common::model::DriverFailure;
use crate::common::quirks::{nvidia, oclgrind};
use crate::worker::opencl::{Program, ProgramInput};
use regex::Regex;
use std::cell::Cell;
use std::sync::LazyLock;

/// The source of the instances of one built program.
pub struct Instances {
    pub has_variables: bool,
    is_first_taken: Cell<bool>,
}

/// An *instance* is a program whose variables no earlier run has changed.
pub enum Instance<'a> {
    Original(&'a Program),
    Rebuilt(Program),
}

impl Instance<'_> {
    pub fn program(&self) -> &Program {
        match self {
            Instance::Original(program) => program,
            Instance::Rebuilt(program) => program,
        }
    }
}

impl Instances {
    pub fn of(built: &BuiltProgram) -> Self {
        Instances {
            has_variables: has_variables(built),
            is_first_taken: Cell::new(false),
        }
    }

    /// Those of the instrumented program. Its parser has told constants from variables.
    pub(super) fn for_instrumented(&self, declares_variables: bool) -> Self {
        Instances {
            has_variables: self.has_variables && declares_variables,
            is_first_taken: Cell::new(false),
        }
    }

    pub fn next<'a>(&self, built: &'a BuiltProgram) -> Result<Instance<'a>, DriverFailure> {
        if !self.has_variables || !self.is_first_taken.replace(true) {
            return Ok(Instance::Original(&built.program));
        }
        let (device, recipe) = (&built.device, &built.recipe);
        let quiet = oclgrind::quiet_build_option(&device.facts);
        let options = format!("{}{quiet}", recipe.options.text);
        let rebuilt = attempt(&device.context, &recipe.input, &options).program?;
        Ok(Instance::Rebuilt(rebuilt))
    }
}

fn has_variables(built: &BuiltProgram) -> bool {
    let (program, recipe) = (&built.program, &built.recipe);
    if nvidia::hides_variables(&built.device.facts) {
        // Fetching the binary takes time, and OpenCL C 1 allows no such variables.
        let mut options = recipe.options.text.split_whitespace();
        let language = options.rfind(|it| it.starts_with("-cl-std="));
        let is_version_1 = language.is_some_and(|it| it.starts_with("-cl-std=CL1"));
        return !is_version_1 && nvidia::binary_has_variables(&program.binary());
    }
    // Some drivers count constants too, which the source tells apart.
    program.variable_bytes() > 0
        && match &recipe.input {
            ProgramInput::Source(text) => may_declare_variables(text, &recipe.options.text),
            _ => true,
        }
}

/// It is false only for a source that plainly has nothing but functions, types and constants.
fn may_declare_variables(source: &str, options: &str) -> bool {
    static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
        let literals = r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
        Regex::new(&format!(r"//.*|/\*(?s:.*?)\*/|{literals}")).unwrap()
    });
    let joined = source.replace("\\\r\n", "").replace("\\\n", "");
    // A macro, a condition or an included file could hide a declaration.
    let could_hide = |text: &str| {
        let words = [
            "include", "endif", "static", "constant", "##", ";", "{", "}",
        ];
        words.iter().any(|word| text.contains(word))
    };
    let mut code = String::new();
    for line in NOT_CODE.replace_all(&joined, " ").lines() {
        if !line.trim_start().starts_with('#') {
            code += line;
            code.push(' ');
        } else if could_hide(line) {
            return true;
        }
    }
    could_hide(options) || has_variable(&code)
}

/// `code` has neither comments nor directives.
fn has_variable(code: &str) -> bool {
    // The text of the current declaration without what stands in braces, and the text that does.
    let (mut outside, mut inside) = (String::new(), String::new());
    let mut depth = 0;
    for c in code.chars() {
        match c {
            '{' => depth += 1,
            '}' if depth == 1 && outside.trim_end().ends_with(')') && !outside.contains('=') => {
                // That was a function's body.
                depth = 0;
                outside.clear();
            }
            '}' if depth == 1 => {
                depth = 0;
                outside += " {} ";
            }
            '}' => depth -= 1,
            ';' if depth == 0 => {
                if !is_type_or_constant(&outside) {
                    return true;
                }
                outside.clear();
            }
            _ if depth == 0 => outside.push(c),
            _ => inside.push(c),
        }
    }
    depth != 0 || inside.contains("static")
}

fn is_type_or_constant(declaration: &str) -> bool {
    let head = declaration.split('=').next().unwrap_or_default();
    let words: Vec<&str> = head.split_whitespace().collect();
    match words[..] {
        [] | ["typedef", ..] | ["struct" | "union" | "enum", .., "{}"] => true,
        // A pointer to constant memory is itself a variable.
        _ if declaration.contains('*') => false,
        _ => words
            .iter()
            .any(|it| matches!(*it, "constant" | "__constant")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = "kernel void k(global int *o) { int n = 1; printf(\"static;}\"); }";

    #[test]
    fn functions_types_and_constants_are_no_variables() {
        let source = format!(
            "/*! a; */ #define N 4\n// int b;\ntypedef struct {{ int a; }} t; struct s {{ t x; }};\n\
             __constant int table[N] = {{1, 2}}; static int f(void) {{ return ';'; }} {KERNEL}"
        );
        assert!(!may_declare_variables(&source, "-I . -DN=4"));
    }

    #[test]
    fn whatever_could_be_a_variable_counts_as_one() {
        for before in [
            "global int calls = 0;",
            "int table[2] = {1, 2};",
            "struct s { int a; } one;",
            "struct { int a; } one;",
            "#ifdef A\nconstant\n#endif\nint n = 1;",
            "constant int *global cursor;",
            "int f() { static global int n; return n++; }",
            "DECLARE(calls);",
            "#define COUNTER \\\n int calls;\nCOUNTER",
            "#include \"state.h\"",
        ] {
            assert!(
                may_declare_variables(&format!("{before}\n{KERNEL}"), ""),
                "{before}"
            );
        }
        assert!(may_declare_variables(KERNEL, "-include state.h"));
    }
}
