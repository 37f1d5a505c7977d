//! Injects faults between kernlit and a real driver, by way of `shim.c`.

use super::{Project, REPOSITORY, Said};
use std::ops::{Bound, RangeBounds};
use std::path::Path;

/// What a spoiled call does in place of its work.
#[derive(Clone, Copy)]
pub enum Fault {
    /// Fails with this OpenCL error code.
    Refuse(i32),
    /// Aborts the process.
    Crash,
    /// Prints to standard output, and then fails an assertion.
    Assert,
    /// Aborts the process if the call is about a program that the sanitizer has instrumented.
    CrashIfInstrumented,
    /// Aborts the process in a build without `-cl-opt-disable`.
    CrashIfOptimised,
    /// The same, if the source has a `continue`.
    CrashIfOptimisingContinue,
    /// Has such a build take `continue` for `break`.
    Miscompile,
    /// Has `clCreateProgramWithSource` take these words for those, but not for the sanitizer.
    Misread(&'static str, &'static str),
    /// Makes `litter.dot` in the working folder, and then aborts the process.
    Litter,
    /// Prints `the driver babbles` over and over, and never returns.
    Babble,
}

impl Project {
    /// Spoils some calls of an OpenCL function that `shim.c` wraps. Calls are counted from 1, over
    /// all commands and workers of the project. A project takes one fault.
    #[track_caller]
    pub fn with_fault(self, function: &str, calls: impl RangeBounds<u32>, fault: Fault) -> Self {
        let source = Path::new(REPOSITORY).join("tests/it/support/shim.c");
        let text = std::fs::read_to_string(&source).unwrap();
        assert!(
            text.contains(&format!("REAL({function})")),
            "shim.c has no wrapper for {function}"
        );
        let library = self.aside("shim.so");
        assert!(!library.exists(), "this project has a fault already");

        let first = match calls.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(&before) => before + 1,
            Bound::Unbounded => 1,
        };
        let last = match calls.end_bound() {
            Bound::Included(&last) => last,
            Bound::Excluded(&after) => after - 1,
            Bound::Unbounded => u32::MAX,
        };
        let fault = match fault {
            Fault::Refuse(code) => format!("refuse({code})"),
            Fault::Crash => "crash()".into(),
            Fault::Assert => "fail_assertion(0)".into(),
            Fault::CrashIfInstrumented => "crash_if_instrumented(program)".into(),
            Fault::CrashIfOptimised => "crash_if_optimised()".into(),
            Fault::CrashIfOptimisingContinue => "crash_if_optimising_continue(program)".into(),
            Fault::Litter => "litter_and_crash()".into(),
            Fault::Miscompile => "miscompile()".into(),
            Fault::Misread(words, as_those) => format!("misread({words:?}, {as_those:?})"),
            Fault::Babble => "babble()".into(),
        };
        let mut compiler = self.command_for("cc");
        compiler
            .args(["-shared", "-fPIC", "-o"])
            .args([&library, &source])
            .arg(format!("-DFUNCTION=\"{function}\""))
            .arg(format!("-DFIRST={first}"))
            .arg(format!("-DLAST={last}"))
            .arg(format!("-DCOUNTER=\"{}\"", self.aside("calls").display()))
            .arg(format!("-DFAULT={fault}"))
            // The functions that the shim does not wrap are found in the loader that it links.
            .args(["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"]);
        Said::from(compiler.output().unwrap()).expect(0, "");
        // opencl3 opens this library in place of the loader.
        self.with_variable("OPENCL_DYLIB_PATH", library)
    }

    /// Keeps what is given to the compiler, for [`Project::sources_compiled`], and spoils nothing.
    pub fn with_source_log(self) -> Self {
        self.with_fault("clBuildProgram", u32::MAX.., Fault::Crash)
    }

    pub fn sources_compiled(&self) -> Vec<String> {
        let all = std::fs::read_to_string(self.aside("calls.sources")).unwrap();
        all.split_terminator('\0').map(String::from).collect()
    }
}
