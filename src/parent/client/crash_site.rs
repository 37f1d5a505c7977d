//! Works out where a worker died, from its stack and from what it printed last.

use crate::common::model::{CodeOwner, Complaint, CrashSite, Frame};
use crate::common::quirks::pocl;
use crate::common::sys::LoadedFrame;
use cpp_demangle::{DemangleOptions, Symbol};
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

/// A fault in one of these libraries is its caller's. Each is the start of a file's name.
const RUNTIMES: [&str; 7] = [
    "libc.so",
    "libc-",
    "libpthread",
    "libstdc++",
    "libc++",
    "libgcc_s",
    "ld-musl",
];
/// These functions only report what their caller has found.
const REPORTERS: [&str; 3] = [
    "llvm::report_fatal_error",
    "llvm::report_bad_alloc_error",
    "llvm::llvm_unreachable_internal",
];
/// A library or a function with one of these in its name belongs to a compiler.
const COMPILERS: [&str; 9] = [
    "libLLVM",
    "clang",
    "llvm::",
    "SPIRV",
    "libnvidia-nvvm",
    "libnvidia-ptxjit",
    "libnvidia-compiler",
    "libigc",
    "libamd_comgr",
];

/// The forms of a complaint, with its `text`, and its `file` and `line` if it names them.
const COMPLAINTS: [&str; 7] = [
    // The C libraries of GNU, of Apple and Microsoft, and musl.
    r"(?<file>[^\s:]+):(?<line>\d+): .*(?<text>Assertion `.*' failed)",
    r"(?<text>Assertion failed: .*?),(?: function .*,)? file (?<file>.+), line (?<line>\d+)",
    r"(?<text>Assertion failed: .*) \((?<file>[^\s:]+): .*: (?<line>\d+)\)",
    r"(?<text>UNREACHABLE executed)(?: at (?<file>.+):(?<line>\d+))?",
    r"(?<text>LLVM ERROR: .*)",
    // Rust, in which some drivers are written.
    r"thread .* (?<text>panicked(?: at '.*')?)(?:,| at) (?<file>\S+):(?<line>\d+):\d+",
    // The runtimes of C and C++ name no source.
    r"(?<text>terminate called .*|\*\*\* .* detected \*\*\*|^(?:free|malloc|realloc)\(\): .*|^double free .*)",
];
/// A complaint is looked for in so many of the last lines. A stack dump of LLVM's may follow it.
const LAST_LINES: usize = 400;
const MAX_COMPLAINT_CHARS: usize = 200;

/// `stderr` is what the worker printed in its last request.
pub fn locate(stack: &[LoadedFrame], stderr: &str) -> CrashSite {
    let mut backtrace: Vec<Frame> = stack.iter().map(frame).collect();
    backtrace.dedup_by(|outer, inner| *outer == Frame::Kernel && *inner == Frame::Kernel);
    let reporting = backtrace.iter().take_while(|it| only_reports(it)).count();
    backtrace.drain(..reporting);
    let complaint = complaint(stderr);
    CrashSite {
        owner: owner(&backtrace, complaint.as_ref()),
        backtrace,
        complaint,
    }
}

fn frame(loaded: &LoadedFrame) -> Frame {
    // Most drivers compile a kernel straight into memory.
    let Some(path) = &loaded.library else {
        return Frame::Kernel;
    };
    if pocl::is_compiled_kernel(path, loaded.symbol.as_deref()) {
        return Frame::Kernel;
    }
    let (library, offset) = (file_name(path), loaded.offset);
    match loaded.symbol.as_deref().map(demangled) {
        Some(function) => Frame::Named { library, function },
        None => Frame::Unnamed { library, offset },
    }
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}

fn demangled(symbol: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    let parsed = Symbol::new(symbol)
        .ok()
        .filter(|_| symbol.starts_with("_Z"));
    let name = parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok());
    name.unwrap_or_else(|| symbol.into())
}

/// The library and the function, each of which may be empty.
fn names(frame: &Frame) -> [&str; 2] {
    match frame {
        Frame::Kernel => ["", ""],
        Frame::Named { library, function } => [library, function],
        Frame::Unnamed { library, .. } => [library, ""],
    }
}

fn only_reports(frame: &Frame) -> bool {
    let [library, function] = names(frame);
    RUNTIMES.iter().any(|start| library.starts_with(start)) || REPORTERS.contains(&function)
}

/// What a kernel or a compiler has called counts as theirs.
fn owner(backtrace: &[Frame], complaint: Option<&Complaint>) -> Option<CodeOwner> {
    let is_of_compiler = |name: &str| COMPILERS.iter().any(|mark| name.contains(mark));
    if backtrace.contains(&Frame::Kernel) {
        return Some(CodeOwner::Kernel);
    }
    let is_of_llvm = |it: &Complaint| {
        ["LLVM", "UNREACHABLE"]
            .iter()
            .any(|s| it.text.starts_with(s))
    };
    if backtrace.iter().flat_map(names).any(is_of_compiler) || complaint.is_some_and(is_of_llvm) {
        return Some(CodeOwner::Compiler);
    }
    let [library, _] = names(backtrace.first()?);
    // A worker is this very executable.
    let is_own = std::env::current_exe().is_ok_and(|own| file_name(&own) == library);
    Some(match is_own {
        true => CodeOwner::Kernlit,
        false => CodeOwner::Driver,
    })
}

/// The earliest one, since the others follow from it.
fn complaint(stderr: &str) -> Option<Complaint> {
    static FORMS: LazyLock<[Regex; COMPLAINTS.len()]> =
        LazyLock::new(|| COMPLAINTS.map(|form| Regex::new(form).unwrap()));
    let last_lines = stderr.lines().rev().take(LAST_LINES);
    let found = last_lines
        .filter_map(|line| FORMS.iter().find_map(|form| form.captures(line)))
        .last()?;
    let place = found.name("file").zip(found.name("line"));
    Some(Complaint {
        text: found["text"].chars().take(MAX_COMPLAINT_CHARS).collect(),
        source_line: place.map(|(file, line)| {
            let name = file.as_str().rsplit(['/', '\\']).next().unwrap_or_default();
            format!("{name}:{}", line.as_str())
        }),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(library: &str, symbol: &str, offset: u64) -> LoadedFrame {
        LoadedFrame {
            library: (!library.is_empty()).then(|| library.into()),
            symbol: (!symbol.is_empty()).then(|| symbol.into()),
            offset,
        }
    }

    #[test]
    fn each_form_of_complaint_is_quoted_with_its_source() {
        for (line, quoted) in [
            (
                "app: ./lib/a.cc:39: bool a::B::c(): Assertion `0 && \"no: edge\"' failed.",
                ": Assertion `0 && \"no: edge\"' failed at a.cc:39",
            ),
            (
                "Assertion failed: (n > 0), function f, file /x/a.c, line 3.",
                ": Assertion failed: (n > 0) at a.c:3",
            ),
            (
                r"Assertion failed: f(a, b), file C:\x\a.c, line 3",
                ": Assertion failed: f(a, b) at a.c:3",
            ),
            (
                "Assertion failed: n (a.c: f: 3)",
                ": Assertion failed: n at a.c:3",
            ),
            (
                "UNREACHABLE executed at /x/Cast.cpp:12!",
                ", in the driver's compiler: UNREACHABLE executed at Cast.cpp:12",
            ),
            (
                "thread '<unnamed>' panicked at 'no room', ../core/kernel.rs:7:9",
                ": panicked at 'no room' at kernel.rs:7",
            ),
            ("free(): invalid pointer", ": free(): invalid pointer"),
            ("a warning about an assertion", ""),
        ] {
            let printed = format!("before\n{line}\nafter\n");
            assert_eq!(locate(&[], &printed).to_string(), quoted);
        }
    }

    #[test]
    fn a_place_has_nothing_of_one_kernel_or_one_run() {
        let said = |line| locate(&[], line).place();
        let select = said("LLVM ERROR: Cannot select: 0x55d0: i32 = add");
        assert_eq!(select, said("LLVM ERROR: Cannot select: t7: i64 = add"));
        assert_ne!(select, said("LLVM ERROR: Broken function found"));

        let stopped = |frame| locate(&[at("/lib/libc.so.6", "memcpy", 1), frame], "").place();
        let in_memory = stopped(at("", "", 0x7f00));
        assert_eq!(in_memory, stopped(at("/cache/AB/CD/k/4-1-1/k.so", "", 9)));
        let unnamed = stopped(at("/a/libdriver.so", "", 9));
        assert_eq!(unnamed, stopped(at("/b/libdriver.so", "", 9)));
        assert_ne!(unnamed, stopped(at("/a/libdriver.so", "", 10)));
        assert_ne!(unnamed, in_memory);
        assert_ne!(in_memory, stopped(at("/opt/k/lib/k.so", "", 9)));
    }

    #[test]
    fn what_a_compiler_has_called_is_the_compilers() {
        let stack = [
            at("/lib/libc.so.6", "abort", 1),
            at("/lib/libLLVM.so", "_ZN4llvm18report_fatal_errorEPKcb", 2),
            at("/lib/libdriver.so", "_ZN6driver4Pass3runEi", 3),
            at("/lib/libLLVM.so", "", 4),
        ];
        let words = ", in the driver's compiler (driver::Pass::run in libdriver.so)";
        assert_eq!(locate(&stack, "").to_string(), words);
        assert_eq!(locate(&stack[..3], "").owner, Some(CodeOwner::Driver));
    }
}
