//! Gives each run the program as it was built.
//!
//! From OpenCL C 2.0 on, a program may have variables that last from one launch to the next, and
//! only a new build resets them. A program without any is built once.

use super::SourceReader;
use super::build::attempt;
use super::built::BuiltProgram;
use crate::common::model::{DriverFailure, TestSource};
use crate::common::quirks::{nvidia, oclgrind};
use crate::worker::opencl::Program;
use clc::options::Options;
use clc::{Answers, Obstacle};
use std::rc::Rc;

impl BuiltProgram {
    /// An *instance* is a program whose variables no earlier run has changed.
    pub fn next_instance(&self) -> Result<Rc<Program>, DriverFailure> {
        if !self.has_variables || !self.has_run.replace(true) {
            return Ok(self.program.clone());
        }
        let (device, recipe) = (&self.device, &self.recipe);
        let quiet = oclgrind::quiet_build_option(&device.facts);
        let options = format!("{}{quiet}", recipe.options.text);
        let rebuilt = attempt(&device.context, &recipe.input, &options).program?;
        Ok(rebuilt.into())
    }
}

pub(super) fn has_variables(
    built: &BuiltProgram,
    test: &TestSource,
    reader: &mut SourceReader,
) -> bool {
    let (program, recipe) = (&built.program, &built.recipe);
    if nvidia::hides_variables(&built.device.facts) {
        // Fetching the binary takes time, and OpenCL C 1 allows no such variables.
        let language = Options::new(&recipe.options.text).language();
        let is_version_1 = language.is_some_and(|name| name.starts_with("CL1"));
        return !is_version_1 && nvidia::binary_has_variables(&program.binary());
    }
    // Some drivers count constants too, which the source tells apart.
    program.variable_bytes() > 0
        && (reader.read(test, built, may_declare_variables)).unwrap_or(true)
}

fn may_declare_variables(program: &clc::Program, answers: &Answers) -> Result<bool, Obstacle> {
    clc::parse(program, answers, |unit| {
        // What looks like a prototype may be a macro from the driver's environment.
        let mut functions = unit.functions.iter();
        unit.has_program_variables() || functions.any(|function| function.body.is_none())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = "kernel void k(global int *o) { int n = 1; printf(\"static;}\"); }";

    /// It is true of a source that cannot be read alone.
    fn may_declare_variables(source: &str, options: &str) -> bool {
        let program = clc::Program {
            name: "",
            source,
            preceding: &[],
            options,
            read_file: &|_| None,
        };
        super::may_declare_variables(&program, &Answers::default()).unwrap_or(true)
    }

    #[test]
    fn functions_types_and_constants_are_no_variables() {
        let source = format!(
            "/*! a; */ #define N 4\n// int b;\ntypedef struct {{ int a; }} t; struct s {{ t x; }};\n\
             __constant int table[N] = {{1, 2}}; constant t one = (t){{1}};\n\
             constant int *constant p = (constant int[]){{3}}; static int f(void) {{ return ';'; }} {KERNEL}"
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
            "global int *constant p = (global int[]){3};",
            "global int *constant p = &(int){3};",
            "typedef struct { global int *p; } s; constant s one = {(global int[]){3}};",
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
