//! Has the compiler say where a program has undefined behaviour.
//!
//! The log of a successful build cannot tell: rusticl leaves it empty, NVIDIA's cache drops it, and
//! drivers add remarks of their own. So a program is first built *strictly*, with pragmas that turn
//! the chosen warnings into errors. Nearly every program passes that, and is then not built again.
//! One that does not is built as it is written, and if that works, the errors were those warnings.

use super::SourceReader;
use super::built::BuiltProgram;
use crate::common::model::{TestSource, Warning};
use clc::types::AddressSpace;
use regex::Regex;
use std::sync::LazyLock;

/// Clang's names for the warnings that are about undefined behaviour. Every driver that kernlit
/// knows is built on it, and any other compiler passes over the pragmas.
const GROUPS: [&str; 10] = [
    "array-bounds",
    "division-by-zero",
    "format-insufficient-args",
    "infinite-recursion",
    "integer-overflow",
    "null-dereference",
    "return-stack-address",
    "return-type",
    "uninitialized",
    "unsequenced",
];

/// Each case of a program repeats its warnings, so only the first few are kept.
const MAX_WARNINGS: usize = 3;

/// The source for the strict build. Its lines keep their numbers.
pub fn strict(source: &str) -> String {
    let mut text = String::from("#ifdef __has_warning\n");
    for group in GROUPS {
        // An older compiler lacks some of the names.
        text += &format!(
            "#if __has_warning(\"-W{group}\")\n#pragma clang diagnostic error \"-W{group}\"\n#endif\n"
        );
    }
    text + "#endif\n#line 1\n" + source
}

/// The errors in the `log` of a strict build, but for those in the log of an `ordinary` build with
/// the same options.
pub fn warnings_in(log: &str, ordinary: &str) -> Vec<Warning> {
    let known = Vec::from_iter(ordinary.lines().filter_map(error_on));
    let errors = log.lines().filter_map(error_on);
    let warnings = errors.filter(|error| !known.iter().any(|other| other.is_like(error)));
    warnings.collect()
}

/// Keeps the warnings that are worth showing.
pub(super) fn sift(program: &mut BuiltProgram, test: &TestSource, reader: &mut SourceReader) {
    excuse_local_variables(program, test, reader);
    program.undefined.truncate(MAX_WARNINGS);
}

/// The compiler does not know that another work-item may set a `local` variable.
fn excuse_local_variables(
    program: &mut BuiltProgram,
    test: &TestSource,
    reader: &mut SourceReader,
) {
    if !program
        .undefined
        .iter()
        .any(|warning| unset_variable(warning).is_some())
    {
        return;
    }
    let shared = reader.read(test, program, |source, answers| {
        clc::parse(source, answers, |unit| {
            let all = unit.variables.iter();
            let (local, other): (Vec<_>, Vec<_>) =
                all.partition(|own| own.space() == AddressSpace::Local);
            let only_local = local
                .iter()
                .filter(|own| !other.iter().any(|twin| twin.name == own.name));
            Vec::from_iter(only_local.map(|own| own.name.to_string()))
        })
    });
    let is_local = |name: &str| shared.iter().flatten().any(|own| own == name);
    (program.undefined).retain(|warning| !unset_variable(warning).is_some_and(is_local));
}

fn unset_variable(warning: &Warning) -> Option<&str> {
    let Warning::Undefined { message, .. } = warning else {
        return None;
    };
    let (name, rest) = message.strip_prefix("variable '")?.split_once('\'')?;
    rest.contains("uninitialized").then_some(name)
}

fn error_on(line: &str) -> Option<Warning> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        let place = r"(\S.*?:\d+:\d+)";
        // PoCL puts the word first, and adds the place within a macro.
        let start = format!("(?:error: {place}(?: <Spelling=.*?>)?|{place}: error)");
        Regex::new(&format!(r"^{start}: (.*?)(?: \[-W[^\]]*\])?$")).unwrap()
    });
    if !line.contains("error: ") {
        return None;
    }
    let (_, [place, message]) = ERROR.captures(line.trim_end())?.extract();
    Some(Warning::Undefined {
        place: place.into(),
        message: message.into(),
    })
}

#[test]
fn only_an_error_with_a_place_that_the_pragmas_caused_is_passed_on() {
    let chatter = "(): Warning: Function k is a kernel, so overriding noinline attribute.\n\
        a.cl:1:1: warning: unused variable 'e'\n\
        a.cl:9:1: error: an option of kernlit's breaks this\n\
        ptxas application ptx input, line 12; error   : Parsing error\n\
        fatal error: too many errors emitted, stopping now\n\
        1 error generated.\n";
    let log = format!(
        "{chatter}error: my a.cl:2:3 <Spelling=b.h:1:9>: one\n\
         ./b.h:4:5: error: two [-Werror,-Wreturn-type]\r\n./b.h:4:1: note: here\n"
    );
    let shown = |warning: &Warning| match warning {
        Warning::Undefined { place, message } => format!("{place} {message}"),
        other => panic!("{other:?}"),
    };
    let found = Vec::from_iter(warnings_in(&log, chatter).iter().map(shown));
    assert_eq!(found, ["my a.cl:2:3 one", "./b.h:4:5 two"]);
}
